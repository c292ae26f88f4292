"""Questions about how recurrent models hold on to what they have read."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.api.arrays import Floats
from engine.api.recurrent import Passage
from engine.api.requests import Request
from engine.api.roles import Role

ON_PAPER = 4
"""The most units, and numbers in a word's vector, that can be worked by hand."""


@dataclass(frozen=True, eq=False)
class ElmanSteps:
    passage: Passage
    activation: str
    from_word: Floats
    from_state: Floats
    """With `from_word`, the two halves of W."""
    bias: Floats
    start: Floats
    """The state before the first token."""
    vectors: Floats
    sums: Floats
    states: Floats
    """Each of these three has a row for each token."""


class WorkElman(Request[ElmanSteps]):
    """The first layer of the selected RNN, which must be tiny."""

    text: str


@dataclass(frozen=True, eq=False)
class CellSteps:
    passage: Passage
    values: Mapping[Role, Floats]
    """(1 + tokens, units), starting with the step before the first token."""
    rival: str
    rival_cell: Floats
    """The cell state, had the first token been `rival`."""
    keeper: int
    """The unit that tells the two apart best all the way along, and changes least."""


class WatchCell(Request[CellSteps]):
    """The gates and states of the selected LSTM."""

    text: str


@dataclass(frozen=True)
class GradientNorms:
    title: str
    role: Role
    norms: tuple[float, ...]
    """The length of the last token's loss's gradient at this part of the state, 0, 1, 2, … tokens earlier."""


@dataclass(frozen=True)
class GradientReach:
    target: str
    curves: tuple[GradientNorms, ...]


class GetGradientReach(Request[GradientReach]):
    """For the top layer of every recurrent model with the selected one's tokeniser."""


@dataclass(frozen=True)
class Recall:
    shares: Mapping[str, tuple[float, ...]]
    """By model, after a wait of 0, 1, 2, … tokens: the right colour's share of its bet on the colours."""
    chance: float
    trained_to: int
    """The longest wait in the training text."""


class GetRecall(Request[Recall | None]):
    """None unless the text is the memory test."""
