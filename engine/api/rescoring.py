"""Choosing among a recogniser's hypotheses with a language model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.api.arrays import Floats, Ints
from engine.api.requests import Request

WEIGHTS = (0.0, *(float(f"{10 ** (tenths / 10):.2g}") for tenths in range(-20, 21)))
"""The language model's weights that are tried: 0, and then 0.01 to 100 in equal ratios."""


@dataclass(frozen=True, eq=False)
class NBest:
    """What a recogniser made of one utterance."""

    id: str
    hypotheses: tuple[str, ...]
    scores: Floats
    """The recogniser's log-probability of each."""
    reference: str = ""
    """What was really said, if that is known."""

    def totals(self, log_probs: Floats, weight: float | Floats) -> Floats:
        return self.scores + weight * log_probs

    def best(self, log_probs: Floats, weight: float) -> int:
        return int(np.argmax(self.totals(log_probs, weight)))


@dataclass(frozen=True, eq=False)
class Lists:
    name: str
    lists: tuple[NBest, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edits:
    """The fewest changes between a hypothesis and its reference."""

    words: tuple[tuple[str, str], ...]
    """Each of the hypothesis beside that of the reference. Where one has no partner, that is empty."""
    count: int


@dataclass(frozen=True, eq=False)
class Rescored:
    """Some lists, as each model scores them."""

    lists: tuple[NBest, ...]
    log_probs: Mapping[str, list[Floats]]
    """By model, then list, then hypothesis."""
    errors: list[Ints]
    """The word errors of each hypothesis. None is counted in a list with no reference."""
    words: int
    """In all the references."""

    def wer(self, model: str, weight: float) -> float | None:
        pairs = zip(self.lists, self.log_probs[model], strict=True)
        return self._rate([each.best(own, weight) for each, own in pairs])

    @property
    def before(self) -> float | None:
        """The word error rate of the recogniser's own choices."""
        return self._rate([int(each.scores.argmax()) for each in self.lists])

    @property
    def oracle(self) -> float | None:
        """That of always choosing the hypothesis with the fewest errors."""
        return self._rate([int(errors.argmin()) for errors in self.errors])

    def _rate(self, chosen: list[int]) -> float | None:
        total = sum(int(errors[place]) for errors, place in zip(self.errors, chosen, strict=True))
        return total / self.words if self.words else None


@dataclass(frozen=True)
class Outcome:
    """One model's word error rates."""

    curve: tuple[float, ...]
    """On the tuning lists, at each of `WEIGHTS`."""
    weight: float
    """The best of those."""
    test: float | None
    """On the test lists, at that weight."""

    @property
    def tuned(self) -> float:
        return min(self.curve)


@dataclass(frozen=True)
class Comparison:
    name: str
    """Of the lists. Simulated ones say so."""
    counts: tuple[int, int]
    """How many lists tune, and how many test."""
    before: tuple[float, float | None]
    oracle: tuple[float, float | None]
    """Each on the tuning lists and on the test lists."""
    models: Mapping[str, Outcome]
    mixture: Mapping[str, float]
    """Each model's share of the mixture, if there is one."""


@dataclass(frozen=True, eq=False)
class OneList:
    name: str
    place: int
    count: int
    nbest: NBest
    edits: tuple[Edits, ...]
    """With no reference, they are the differences from the recogniser's own choice."""
    log_probs: Mapping[str, Floats]


@dataclass(frozen=True)
class Candidate:
    text: str
    tokens: tuple[str, ...]
    log_probs: tuple[float, ...]
    share: float
    """Of the probability of all the candidates."""


@dataclass(frozen=True)
class Ranking:
    text: str
    models: Mapping[str, tuple[Candidate, ...]]


class OpenLists(Request[Lists]):
    path: Path


class GetList(Request[OneList]):
    lists: Lists | None
    """None for simulated ones."""
    place: int


class CompareRescoring(Request[Comparison]):
    lists: Lists | None
    test: bool = False


class RankCandidates(Request[Ranking]):
    text: str
    """Such as “their/there books”, or whole candidates with | between them."""
