"""How much each earlier word matters to a prediction, measured by changing it."""

import numpy as np

from engine.analysis.examples import sentence
from engine.analysis.passages import one_line, typed
from engine.api import long_range as api
from engine.api.arrays import Floats, Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.recurrent import Passage
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import Vocabulary
from engine.experiments.choosing import alike, smoothed
from engine.experiments.experiment import Experiment
from engine.experiments.run import Run
from engine.inference.predictor import Predictor
from engine.inference.sampling import after, likeliest
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

MOST_TOKENS = 200
MOST_WEIGHED = 40
GUESSES = 6
SUBSTITUTES = 4
"""How many other tokens take each one's place in turn."""


def _compared(experiment: Experiment) -> dict[str, Run]:
    """A changed word mostly leaves unsmoothed counts with nothing to predict."""
    if not (runs := smoothed(alike(experiment))):
        raise UserError("This needs a neural model, or an n-gram that is counted and smoothed. Add one.")
    return runs


def context_length(run: Run) -> int | None:
    """How many tokens back the model sees. A recurrent one has no limit."""
    settings = run.config
    if settings.applies("window"):
        return settings.window
    if "attention" in settings.traits:
        return settings.context
    return settings.order - 1 if settings.applies("order") else None


def next_token(predictor: Predictor, vocabulary: Vocabulary, ids: Ints) -> Job[Floats]:
    """Every token's probability. The last is read alone, so that equal contexts round alike too."""
    state = predictor.read(ids[-1:], (yield from after(predictor, vocabulary, ids[:-1])))
    yield Progress("Predicting")
    return np.exp(predictor.predict(state), dtype=float)


def total_variation(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).sum() / 2)


@handles(api.CompareEdit)
def compare_edit(lab: Lab, request: api.CompareEdit) -> Job[api.Reactions]:
    corpus = lab.experiment.run.corpus
    vocabulary = corpus.vocabulary
    original, old = _context(corpus, request.original, MOST_TOKENS)
    text = request.edited if request.edited.strip() else _first_changed(vocabulary, original)
    edited, new = _context(corpus, text, MOST_TOKENS)
    reactions = []
    for title, run in _compared(lab.experiment).items():
        predictor = yield from run.predictor()
        before = yield from next_token(predictor, vocabulary, old)
        now = yield from next_token(predictor, vocabulary, new)
        ids = likeliest(np.maximum(before, now), GUESSES).tolist()
        shifts = tuple(api.Shift(vocabulary.label(id_), float(before[id_]), float(now[id_])) for id_ in ids)
        reactions.append(api.Reaction(title, total_variation(before, now), shifts, context_length(run)))
    shared = min(len(old), len(new))
    differs = np.append(old[::-1][:shared] != new[::-1][:shared], len(old) != len(new))
    return api.Reactions(original, edited, int(differs.argmax() + differs.any()), tuple(reactions))


@handles(api.GetInfluences)
def influences(lab: Lab, request: api.GetInfluences) -> Job[api.Influences]:
    corpus = lab.experiment.run.corpus
    vocabulary = corpus.vocabulary
    passage, ids = _context(corpus, request.text, MOST_WEIGHED)
    substitutes = _typical(vocabulary)
    found = []
    for title, run in _compared(lab.experiment).items():
        predictor = yield from run.predictor()
        usual = yield from next_token(predictor, vocabulary, ids)
        shares = np.zeros(len(ids))
        for place, id_ in enumerate(ids):
            others = substitutes[substitutes != id_][:SUBSTITUTES]
            for other in others:
                changed = np.where(np.arange(len(ids)) == place, other, ids).astype(ids.dtype)
                now = yield from next_token(predictor, vocabulary, changed)
                shares[place] += total_variation(usual, now) / len(others)
        found.append(api.Influence(title, tuple(shares.tolist()), context_length(run)))
    return api.Influences(passage, tuple(found))


def _typical(vocabulary: Vocabulary) -> Ints:
    """Words at even steps through the frequencies, from the commonest to fairly rare ones."""
    running = vocabulary.counts[vocabulary.ordinary].cumsum()
    steps = (np.arange(SUBSTITUTES + 1) + 0.5) / (SUBSTITUTES + 1)
    return vocabulary.ordinary.take(np.unique(running.searchsorted(steps * running[-1])))


def _context(corpus: Corpus, text: str, most: int) -> tuple[Passage, Ints]:
    if not text.strip():
        # A sentence broken off part way leaves something to predict.
        whole, ids = typed(corpus.vocabulary, sentence(corpus, 0), most)
        length = int(np.append(ids == corpus.vocabulary.end, True).argmax())
        text = one_line(whole.pieces[: max(min(length, 2 * len(ids) // 3), 1)])
    passage, ids = typed(corpus.vocabulary, text, most, from_end=True)
    if not len(ids):
        raise UserError("Type the start of a sentence.")
    return passage, ids


def _first_changed(vocabulary: Vocabulary, original: Passage) -> str:
    """The text with a common word in the place of its first."""
    pieces = list(original.pieces)
    place = next((at for at, piece in enumerate(pieces) if piece.strip().isalpha()), 0)
    word = pieces[place].strip()
    common = (
        other.strip()
        for other in map(vocabulary.word, vocabulary.ordinary[:500].tolist())
        if other.strip().isalpha() and other.strip() != word
    )
    alike = min(common, key=lambda other: other[0].isupper() != word[:1].isupper(), default=word)
    pieces[place] = pieces[place].replace(word, alike)
    return one_line(pieces)
