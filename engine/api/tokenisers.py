"""Questions about how a text is cut into tokens."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.api.arrays import Ints
from engine.api.preview import Tokens
from engine.api.recurrent import Passage
from engine.api.requests import Request


@dataclass(frozen=True)
class Cutting:
    """A sentence as one model's tokeniser cuts it."""

    title: str
    tokens: Tokens
    passage: Passage
    ids: tuple[int, ...]
    vocabulary: int
    length: int
    """Of the training text, in tokens."""


class GetCuttings(Request[tuple[Cutting, ...]]):
    """One for each tokeniser in the experiment. With no text, of a held-out sentence."""

    text: str


class Merge(NamedTuple):
    left: str
    right: str
    made: str
    times: int
    """How often the pair stood side by side in the training text, when its turn came."""


@dataclass(frozen=True, eq=False)
class Merging:
    """Byte-pair encoding, stopped after some of its merges."""

    done: int
    nearby: dict[int, Merge]
    """The latest merges and the next few, by number from 1."""
    text: str
    labels: tuple[str, ...]
    made_by: tuple[int, ...]
    """For each token of the text, the number of its merge. 0 for a single byte."""
    next_change: int | None
    """The number of the next merge that applies to this text."""
    lengths: Ints
    """Of the training text in tokens, after each number of merges from 0."""
    smallest: int
    """The vocabulary's size before any merge."""
    title: str
    others: tuple[Cutting, ...]


class GetMerging(Request[Merging]):
    text: str
    merges: int


@dataclass(frozen=True)
class Token:
    id: int
    label: str
    special: bool
    """Whether it is a mark for the model, and no piece of ordinary text."""


class GetTokens(Request[tuple[Token, ...]]):
    """All that the selected model reads for a text, from its start token on."""

    text: str
