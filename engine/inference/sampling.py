"""Drawing a continuation from any predictor."""

import math
from collections.abc import Iterator, Sequence
from typing import SupportsFloat

import numpy as np

from engine.api.arrays import Floats, Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.sampling import Guess, Sampling
from engine.data.texts.detokeniser import Detokeniser
from engine.data.texts.vocabulary import RARE, Vocabulary, tidied
from engine.inference.predictor import Predictor, State
from engine.inference.scoring import by_rule, chunk_size
from engine.inference.spelling import spelling_of

BLOCK = 256


class Prompt:
    """Typed text, ready to be continued."""

    def __init__(self, vocabulary: Vocabulary, text: str, sampling: Sampling | None = None) -> None:
        self._vocabulary, self._sampling, self._place = vocabulary, sampling or Sampling(), 0
        # A word or subword brings its own space, so a last one is dropped, unless it is indentation.
        exact = vocabulary.tokens == "char" or vocabulary.pretrained or text.rstrip(" ").endswith("\n")
        self.text = text if exact else text.rstrip(" ")
        words = vocabulary.split(self.text)
        self.ids = vocabulary.ids(words)
        self.unseen = tuple(
            dict.fromkeys(word for word, id_ in zip(words, self.ids, strict=True) if id_ == vocabulary.rare)
        )
        self._detokeniser = Detokeniser(vocabulary, tidied(self.text))

    def add(self, id_: int) -> tuple[str, str]:
        """The next token, and how it stands in the text. For the rare token, a word is spelled."""
        vocabulary, self._place = self._vocabulary, self._place + 1
        word = vocabulary.word(id_)
        if id_ == vocabulary.rare:
            chance = np.random.default_rng([self._sampling.seed, self._place])
            word = spelling_of(vocabulary).draw(vocabulary, chance, self._sampling.temperature)
        piece = self._detokeniser.add(word, last=self._place == self._sampling.length)
        return piece if vocabulary.lossless else word, piece


def after(predictor: Predictor, vocabulary: Vocabulary, ids: Ints) -> Job[State]:
    """The state once a prompt has been read."""
    state = predictor.start()
    size = chunk_size(predictor, vocabulary)
    for start in range(0, len(ids), size):
        if start:
            yield Progress("Reading the prompt", start / len(ids))
        state = predictor.read(ids[start : start + size], state)
    return state


def continuation(
    predictor: Predictor, vocabulary: Vocabulary, state: State, sampling: Sampling, chosen: Sequence[int] = ()
) -> Iterator[tuple[int, Floats]]:
    """Each token in turn, with the model's own log-probabilities at its place."""
    chances = np.random.default_rng(sampling.seed).random(max(sampling.length, len(chosen)))
    handicap = rare_handicap(vocabulary, sampling)
    for place, chance in enumerate(chances):
        log_probs = predictor.predict(state)
        id_ = chosen[place] if place < len(chosen) else draw(log_probs, sampling, chance, handicap)
        yield id_, log_probs
        if id_ in vocabulary.stops:
            return
        state = predictor.read(np.array([id_]), state)


def rare_handicap(vocabulary: Vocabulary, sampling: Sampling) -> float:
    """The rare token is many unlikely words, and cooling or cutting off the tail hits each of those harder.

    Where training showed none, the model has no idea where one fits, so it is never drawn.
    """
    if vocabulary.rare is None:
        return 0.0
    cooling = 1.0 if sampling.top_k or sampling.top_p < 1 else max(1 - sampling.temperature, 0)
    if not vocabulary.rare_words or sampling.temperature < 1e-6:
        return math.inf
    return cooling * math.log(len(vocabulary.rare_words) + 1)


def draw(log_probs: Floats, sampling: Sampling, chance: float, handicap: float = math.inf) -> int:
    """The token that a uniform `chance` lands on."""
    scores = log_probs.copy()
    scores[RARE] -= handicap
    best = int(scores.argmax())
    _check_defined(highest := float(scores[best]))
    if sampling.temperature < 1e-6:
        return best
    weights = scores - highest
    with np.errstate(over="ignore"):  # Cooling can take a hopeless word to −inf.
        weights /= min(sampling.temperature, 1e6)
    np.exp(weights, out=weights)
    ids = None
    if sampling.top_k or sampling.top_p < 1:
        ids = likeliest(scores, sampling.top_k or len(scores))
        weights = weights[ids]
        running = weights.cumsum(dtype=np.float64)
        weights = weights[: running.searchsorted(sampling.top_p * running[-1]) + 1]
    place = _landing(weights, chance)
    return place if ids is None else int(ids[place])


def _check_defined(highest: float) -> None:
    if math.isnan(highest):
        raise UserError(
            "The hidden state overflowed on this text. Choose a bounded activation, such as tanh."
        )
    if math.isinf(highest):
        raise UserError("Unsmoothed counts have no word to offer after this context. Choose a smoothing.")


def next_log_probs(predictor: Predictor, vocabulary: Vocabulary, state: State) -> Floats:
    """Of every token, by the scoring rule."""
    own = predictor.predict(state).astype(float)
    _check_defined(float(own.max()))
    return by_rule(own, float(own[RARE]), np.arange(len(own)), vocabulary)


def _landing(weights: Floats, chance: float) -> int:
    """Where `chance` of the total falls. Words come commonest first, so that is mostly in the first block."""
    left, start = chance * float(weights.sum()), 0
    while start < len(weights):
        stop = max(BLOCK, 3 * start)
        running = weights[start:stop].cumsum(dtype=np.float64)
        if left < running[-1]:
            return start + int(running.searchsorted(left, side="right"))
        left, start = left - running[-1], stop
    return int(np.flatnonzero(weights)[-1])  # Rounding can leave a hair over.


def likeliest(log_probs: Floats, count: int) -> Ints:
    """The ids of the `count` likeliest tokens, the likeliest first."""
    ids = np.argpartition(-log_probs, min(count, len(log_probs)) - 1)[:count]
    return ids[np.lexsort((ids, -log_probs[ids]))]


def guess_of(vocabulary: Vocabulary, id_: int, probability: SupportsFloat) -> Guess:
    return Guess(id_, vocabulary.label(id_), float(probability), id_ == vocabulary.rare)


def guesses(vocabulary: Vocabulary, log_probs: Floats, count: int, also: int) -> tuple[Guess, ...]:
    """The likeliest tokens, with `also` in the last place if it is not among them."""
    log_probs = by_rule(log_probs, float(log_probs[RARE]), np.arange(len(log_probs)), vocabulary)
    ids = likeliest(log_probs, count).tolist()
    if also not in ids:
        ids[-1] = also
    return tuple(guess_of(vocabulary, id_, np.exp(log_probs[id_])) for id_ in ids)


def possible_guesses(vocabulary: Vocabulary, log_probs: Floats, count: int, also: int) -> tuple[Guess, ...]:
    """`guesses` for unsmoothed counts too, which rule out most tokens, and after an unseen context all."""
    best = guesses(vocabulary, log_probs, count, also) if np.isfinite(log_probs.max()) else ()
    return tuple(guess for guess in best if guess.probability or guess.id == also)
