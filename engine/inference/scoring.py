"""The one scoring rule: a score is the probability of the text itself, so nothing left out is free."""

import math
from dataclasses import dataclass
from itertools import starmap
from weakref import WeakKeyDictionary

import numpy as np

from engine.api.arrays import Floats, Ints
from engine.api.aside import is_aside
from engine.api.jobs import Job, Progress, reporting
from engine.api.scores import Score, Split
from engine.data.texts.corpus import Corpus
from engine.data.texts.spacing import Context, events
from engine.data.texts.splits import sample
from engine.data.texts.tokens import blocks_of
from engine.data.texts.vocabulary import RARE, Vocabulary
from engine.inference.predictor import Piecewise, Predictor
from engine.inference.spelling import spelling_of
from engine.ngram.model import Ngram

SAMPLE_BYTES = {"train": 8_000, "valid": 18_000, "test": 18_000}
"""How much of a split the live curves score. It is the same text for every tokeniser."""
SAMPLE_WORDS = 40_000
"""A larger vocabulary shrinks those samples, so that scoring them gets no dearer. A pretrained model
is scored only once, so it gets the usual ones.
"""
PRETRAINED_CHUNK = 512
"""Tokens that a pretrained model reads at once. With fewer, more time goes on fetching its weights."""


@dataclass(frozen=True, eq=False)
class Encoded:
    """A text cut into tokens, with the cost of all that they leave out. Each array has a number a token."""

    ids: Ints
    ends: Ints
    """Where in the text each ends, in characters."""
    spelling: Floats
    """log S(word) for a rare token, and otherwise 0."""
    omitted: Floats
    """The log-probability of the gap before it, and of its capitals if they were folded."""
    bytes: int
    sampled: bool = False
    """Whether the text is only a sample of a split."""


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's log-probability for each token of a text."""

    encoded: Encoded
    closed: Floats
    """The model's own, with the rare token as a plain word."""
    log_probs: Floats
    """By the rule, spelling included."""

    @property
    def bits(self) -> Floats:
        """With the spacing too, so that they add up to the cost of the text."""
        return -(self.log_probs + self.encoded.omitted) / math.log(2)

    @property
    def score(self) -> Score:
        encoded, loss, closed = self.encoded, -float(self.log_probs.mean()), -float(self.closed.mean())
        return Score(
            loss, len(encoded.ids), None, encoded.sampled, float(self.bits.sum()) / encoded.bytes, closed
        )


def encode(vocabulary: Vocabulary, text: bytes, sampled: bool = False) -> Job[Encoded]:
    context, log_prob = Context(), vocabulary.spacing.log_prob
    parts: list[tuple[Ints, Ints, Floats, Floats]] = [
        (np.zeros(0, np.int32), np.zeros(0, int), np.zeros(0), np.zeros(0))
    ]
    for block in blocks_of(text):
        words, lengths, gaps, cases = vocabulary.cut(block)
        ids, omitted = vocabulary.ids(words), np.zeros(len(words))
        if words and (gaps or cases):
            costs = np.fromiter(starmap(log_prob, events(context, words, gaps, cases)), float)
            omitted = costs.reshape(len(words), -1).sum(1)
        yield Progress("Cutting into tokens", (len(parts) - 1) * len(block) / len(text))
        parts.append((ids, np.array(lengths, np.int64), spelling_costs(vocabulary, words, ids), omitted))
    ids, widths, spelling, omitted = map(np.concatenate, zip(*parts, strict=True))
    return Encoded(ids, widths.cumsum(), spelling, omitted, len(text), sampled)


def spelling_costs(vocabulary: Vocabulary, words: list[str], ids: Ints) -> Floats:
    costs, rare = np.zeros(len(ids)), np.flatnonzero(ids == vocabulary.rare)
    costs[rare] = spelling_of(vocabulary).log_probs([words[place] for place in rare.tolist()])
    return costs


_encoded: WeakKeyDictionary[Corpus, dict[tuple[Split, int], Encoded]] = WeakKeyDictionary()


def encode_split(corpus: Corpus, split: Split, most: int | None = None) -> Job[Encoded]:
    """All of a split or, if it is much longer than `most` bytes, an even sample."""
    whole: bytes = getattr(corpus.text, split)
    size = most if most and len(whole) > 1.5 * most else len(whole)
    kept = _encoded.setdefault(corpus, {})
    if (split, size) not in kept:
        kept[split, size] = yield from encode(corpus.vocabulary, sample(whole, size), size < len(whole))
    return kept[split, size]


def encode_about(corpus: Corpus, split: Split, tokens: int) -> Job[Encoded]:
    """A sample of about so many tokens."""
    return encode_split(corpus, split, tokens * len(corpus.text.train) // len(corpus.train))


def quick_size(corpus: Corpus, split: Split) -> int:
    share = 1 if corpus.vocabulary.pretrained else min(1, SAMPLE_WORDS / len(corpus.vocabulary))
    return int(SAMPLE_BYTES[split] * share)


def chunk_size(predictor: Predictor, vocabulary: Vocabulary) -> int:
    """Tokens to take at once: few enough that their logits stay in the cache and the job yields often."""
    if vocabulary.pretrained:
        return PRETRAINED_CHUNK
    if isinstance(predictor, Ngram):  # It only looks its answers up.
        return 8192
    affordable = 1024 if is_aside() else 400_000_000 // predictor.cost
    # A fused kernel first repacks the weights, which a handful of tokens does not repay.
    fewest = min(max(16_000_000 // len(vocabulary), 64), 256)
    return min(max(2_000_000 // len(vocabulary), fewest), 1024, affordable) if affordable >= 16 else 1


def own_log_probs(predictor: Predictor, vocabulary: Vocabulary, ids: Ints) -> Job[Floats]:
    """(2, tokens), as `Predictor.score` gives them, for every token of a text, the first included."""
    log_probs = np.empty((2, len(ids)))
    state = predictor.start()
    size = chunk_size(predictor, vocabulary)
    for start in range(0, len(ids), size):
        chunk, progress = slice(start, start + size), Progress("Scoring", start / len(ids))
        if vocabulary.pretrained and isinstance(predictor, Piecewise):  # Its chunk takes about a second.
            log_probs[:, chunk], state = yield from reporting(predictor.scoring(ids[chunk], state), progress)
        else:
            log_probs[:, chunk], state = predictor.score(ids[chunk], state)
        yield progress
    return log_probs


def by_rule(own: Floats, rare: Floats | float, ids: Ints, vocabulary: Vocabulary) -> Floats:
    """Where training shows no rare token, a model cannot have learned its chance, so all get the same one.

    `own` are the model's log-probabilities for `ids`, and `rare` its own for the rare token in their place.
    """
    if (chance := vocabulary.unseen_probability) is None:
        return own
    with np.errstate(divide="ignore"):
        scaled = own + np.log1p(-chance) - np.log(np.maximum(-np.expm1(rare), 1e-300))
        ruled: Floats = np.where(ids == RARE, np.log(chance), np.minimum(scaled, np.log1p(-chance)))
    return ruled


def scored(own: Floats, encoded: Encoded, vocabulary: Vocabulary) -> Scored:
    return Scored(encoded, own[0], by_rule(own[0], own[1], encoded.ids, vocabulary) + encoded.spelling)


def score_text(predictor: Predictor, vocabulary: Vocabulary, encoded: Encoded) -> Job[Scored]:
    return scored((yield from own_log_probs(predictor, vocabulary, encoded.ids)), encoded, vocabulary)


def score_split(predictor: Predictor, corpus: Corpus, split: Split, quick: bool) -> Job[Score | None]:
    encoded = yield from encode_split(corpus, split, quick_size(corpus, split) if quick else None)
    return (yield from score_text(predictor, corpus.vocabulary, encoded)).score if encoded.bytes else None
