"""The three ways to state a language model's score, and which models each can compare."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from engine.api.config import Config
from engine.api.scores import Score, Split
from engine.api.status import RunStatus
from gui.wording import number, percent, perplexity

NEGLIGIBLE = 0.02
"""A share of held-out text that repeats the training text."""


class Measure(NamedTuple):
    name: str
    help: str
    of: Callable[[Score], float | None]
    written: Callable[[float], str]
    scale: Callable[[Config], Hashable]
    """Equal for models whose figures can be compared."""

    def value(self, score: Score) -> float:
        value = self.of(score)
        return math.inf if value is None or math.isnan(value) else value

    def text(self, score: Score | None) -> str:
        return self.written(self.value(score)) if score and self.of(score) is not None else "–"

    def compares(self, runs: Sequence[RunStatus]) -> bool:
        return len({self.scale(run.config) for run in runs}) == 1


PERPLEXITY = Measure(
    "perplexity",
    "Perplexity: as unsure as a choice among this many tokens. It compares models that cut the text alike.",
    lambda score: score.perplexity,
    perplexity,
    lambda config: config.tokeniser if config.tokens == "bpe" else (config.tokens, config.lowercase),
)
BITS = Measure(
    "bits per byte",
    "Bits per byte: the cost of the whole text, spacing included, over its size. It compares any models.",
    lambda score: score.bits_per_byte,
    number,
    lambda _: None,
)
CLOSED = Measure(
    "closed perplexity",
    "Closed perplexity: rare words count as one word and are not spelled. It is what most papers report.",
    lambda score: score.closed_perplexity,
    perplexity,
    lambda config: config.tokeniser,
)
MEASURES = (PERPLEXITY, BITS, CLOSED)


def measure_for(runs: Sequence[RunStatus]) -> Measure:
    """Where perplexity compares them all, it puts them in the same order as bits per byte."""
    return PERPLEXITY if PERPLEXITY.compares(runs) else BITS


def repeated(run: RunStatus, split: Split) -> float:
    """The share of a split that repeats the training text, or 0 if it is negligible."""
    share = run.repeated.get(split, 0)
    return share if share >= NEGLIGIBLE else 0


def explained(run: RunStatus, score: Score | None) -> str:
    """A line for each of a model's figures."""
    lines = [f"{measure.text(score)}  {measure.help}" for measure in MEASURES]
    if score and score.sampled:
        lines.append("≈ marks figures from a fixed sample of the text.")
    if share := repeated(run, "valid"):
        lines.append(
            f"{percent(share)} of the validation text repeats the training text, which makes it easier."
        )
    return "\n\n".join(lines)
