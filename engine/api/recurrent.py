"""Questions about the units of a recurrent language model.

Units are numbered through all its layers. A request's `signal` is a symbol; by default, the hidden state's.
"""

from dataclasses import dataclass

from engine.api.arrays import Bools, Floats
from engine.api.requests import Request
from engine.api.scores import Score


@dataclass(frozen=True)
class Passage:
    """A text as a model reads it."""

    text: str
    """On one line, with ¶ for a segment end. Typing it gives the same tokens."""
    labels: tuple[str, ...]
    pieces: tuple[str, ...]
    """Each token as it stands in running text, with any space before it."""
    unseen: tuple[bool, ...]
    """Which tokens the model knows only as the rare token."""
    note: str = ""
    """What was left out, or read as the rare token."""


@dataclass(frozen=True)
class ColourScale:
    limit: float
    signed: bool


@dataclass(frozen=True, eq=False)
class Signal:
    """One of a cell's vectors, along a text."""

    passage: Passage
    signal: str
    signals: dict[str, str]
    """Every vector that the cell computes with one number a unit: its symbol, and its title."""
    values: Floats
    """(tokens, units): the signal just after each token was read."""
    scale: ColourScale


@dataclass(frozen=True, eq=False)
class HiddenStates(Signal):
    log_probs: Floats
    """Of each token, given those before it."""
    step: int
    depth: int


class GetHiddenStates(Request[HiddenStates]):
    text: str = ""
    """If blank, the held-out sentence numbered `pick`."""
    pick: int = 0
    signal: str = ""


@dataclass(frozen=True, eq=False)
class UnitText(Signal):
    quoted: Bools
    """Which tokens stand inside a quotation."""


class GetUnitText(Request[UnitText]):
    """The held-out passage numbered `pick`, with what every unit does along it."""

    pick: int = 0
    signal: str = ""


QUOTATIONS = "quotations"


@dataclass(frozen=True)
class Tracker:
    unit: int
    separation: float
    """The share of pairs of a marked and an unmarked token that the unit puts in the same order."""
    higher: bool
    """Whether the marked token is the higher in those."""
    inside: float
    outside: float
    """The unit's mean value on marked tokens, and on the others."""


@dataclass(frozen=True)
class Trackers:
    best: tuple[Tracker, ...]
    marked: int
    tokens: int


class FindTrackers(Request[Trackers]):
    marked: tuple[int, ...] | str
    """Tokens of the passage numbered `pick`, or QUOTATIONS for those all over the text."""
    pick: int = 0
    signal: str = ""


@dataclass(frozen=True)
class Excerpt:
    pieces: tuple[str, ...]
    """A token of the text, last, with those that lead up to it."""
    values: tuple[float, ...]


@dataclass(frozen=True)
class Extremes:
    unit: int
    highest: tuple[Excerpt, ...]
    lowest: tuple[Excerpt, ...]
    scale: ColourScale
    tokens: int
    """How many of the training text's were searched."""


class GetExtremes(Request[Extremes]):
    unit: int
    signal: str = ""


@dataclass(frozen=True)
class Change:
    pieces: tuple[str, ...]
    """The token that was to be predicted, last, with those that lead up to it."""
    before: float
    after: float
    """Its probability with every unit, and without the ablated ones."""


@dataclass(frozen=True)
class Ablation:
    units: tuple[int, ...]
    before: Score
    after: Score
    changes: tuple[Change, ...]
    """The tokens that lose most consistently over all the text, each at its worst place."""


class Ablate(Request[Ablation]):
    """Score held-out text with these units held at zero. The model itself is not changed."""

    units: tuple[int, ...]
