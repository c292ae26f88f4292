"""Questions about a transformer's heads. Layers and heads count from 0, and place 0 is the start token."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.api.arrays import Floats, Ints
from engine.api.recurrent import Passage
from engine.api.requests import Request
from engine.api.sampling import Guess

MOST_TOKENS = 256
START = "⟨start⟩"

Search = Literal["previous", "induction", "effect"]


class Head(NamedTuple):
    layer: int
    number: int

    def __str__(self) -> str:
        return f"L{self.layer}H{self.number}"


@dataclass(frozen=True)
class Subject:
    """What the model reads, and which of its parts are switched off as it does."""

    text: str = ""
    """If there is none, a held-out sentence."""
    written: tuple[str, ...] = ()
    """Tokens that the model has added to it."""
    off: frozenset[tuple[int, ...]] = frozenset()
    """Heads, and whole layers as (layer,). What they would add to the residual stream is held at zero."""


@dataclass(frozen=True)
class Focus:
    """One prediction."""

    place: int | None = None
    """Of the token that it is made at. By default, the last."""
    followed: str | None = None
    """A token that might come next. By default, the likeliest with nothing switched off."""


@dataclass(frozen=True, eq=False)
class Pattern:
    passage: Passage
    typed: int
    """How many of its tokens the model did not write."""
    head: Head
    weights: Floats
    """(query, key). Each row adds up to 1."""
    starts: Ints
    """For each query, the first key in its context."""
    d: int
    """The length of a query."""


class GetPattern(Request[Pattern]):
    subject: Subject
    head: Head


@dataclass(frozen=True)
class Option:
    word: str
    guess: Guess
    intact: float
    """Its probability with nothing switched off."""


@dataclass(frozen=True, eq=False)
class Look:
    pattern: Pattern
    place: int
    options: tuple[Option, ...]
    """The likeliest next tokens, and the followed one."""
    followed: Option


class GetLook(Request[Look]):
    subject: Subject
    head: Head
    focus: Focus


@dataclass(frozen=True, eq=False)
class HeadRanking:
    search: Search
    scores: Floats
    """(layer, head). NaN until measured."""
    about: str
    """The followed token, for an effect."""

    def best(self, count: int) -> list[Head]:
        """By size, since a head's effect may be either way."""
        layers, heads = self.scores.shape
        measured = (Head(*divmod(index, heads)) for index in range(layers * heads))
        ranked = (head for head in measured if abs(self.scores[head]) >= 0)
        return sorted(ranked, key=lambda head: -abs(self.scores[head]))[:count]


@dataclass(frozen=True, eq=False)
class Heads:
    thumbnails: Floats
    """(layer, head, query, key). On a long text, each is the largest weight in its square of the pattern."""
    ranking: HeadRanking | None = None


class GetHeads(Request[Heads]):
    """Streams: each progress report carries the heads that have been measured."""

    subject: Subject
    search: Search | None = None
    focus: Focus = Focus()


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """How one query's weights and output come about. Rows are the keys of its window."""

    labels: tuple[str, ...]
    first: int
    """The place of row 0."""
    query: int
    """Its own row."""
    q: Floats
    keys: Floats
    values: Floats
    scores: Floats
    """q·k / √d"""
    masked: Floats
    weights: Floats
    output: Floats
    rotated: bool = False
    """Whether q and k have been turned by their positions."""


class GetArithmetic(Request[Arithmetic]):
    subject: Subject
    head: Head
    place: int | None


Vector = tuple[float, float]


class Word(NamedTuple):
    text: str
    query: Vector
    key: Vector
    value: Vector


@dataclass(frozen=True, eq=False)
class PaperHead:
    """One head that is small enough to check by hand."""

    pattern: Floats
    worked: Arithmetic
    masked: bool


class GetPaperHead(Request[PaperHead]):
    words: tuple[Word, ...]
    place: int
    masked: bool
    placed: bool
    """Whether each key has (0, its place) added to it, as a position's vector would."""


@dataclass(frozen=True)
class Lens:
    at: str
    likeliest: tuple[tuple[Guess, ...], ...]
    """Before the first layer, then after each."""
    followed: tuple[Guess, ...]


class GetLens(Request[Lens]):
    subject: Subject
    focus: Focus


class Continue(Request[tuple[str, ...]]):
    """Answers with all the written tokens, old and new."""

    subject: Subject
    count: int
    first: str | None = None
    """The token to begin with."""


@dataclass(frozen=True)
class Copier:
    title: str
    accuracy: float
    """How often its top guess is right in a run's repeat, after the first token, which nothing foretells."""
    guesses: int
    example: tuple[str, ...]
    """One run, said twice."""
    guessed: tuple[str, ...]
    """What it expected in each of those places."""


class GetCopying(Request[tuple[Copier, ...]]):
    """Of every transformer, on fresh runs of random tokens."""

    off: frozenset[tuple[int, ...]] = frozenset()
    """In the selected one."""


@dataclass(frozen=True, eq=False)
class Memory:
    """What one model keeps of the text in order to go on."""

    title: str
    labels: tuple[str, ...]
    """The tokens that it has a column for."""
    parts: dict[str, Floats]
    """Each (number, column): one head's keys and values, or a recurrent model's whole state."""
    sizes: Ints
    """How many numbers it holds in all, after each token of the text."""


@dataclass(frozen=True)
class Memories:
    passage: Passage
    head: Head
    cache: Memory
    state: Memory | None
    """Of a recurrent model beside it."""


class GetMemories(Request[Memories]):
    subject: Subject
    head: Head
