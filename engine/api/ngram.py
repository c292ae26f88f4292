"""Questions about an n-gram's counts. The n-gram is the selected model, or else the experiment's first."""

from dataclasses import dataclass

from engine.api.arrays import Ints
from engine.api.chain import Link
from engine.api.config import Config
from engine.api.embeddings import Neighbour
from engine.api.requests import Request, Write
from engine.api.sampling import Guess


@dataclass(frozen=True)
class Counted:
    """The counts behind one token of a sentence."""

    id: int
    label: str
    links: tuple[Link, ...]
    """From order 1 up."""
    rare: float
    """What the counts give the rare token in its place."""
    log_spelling: float
    """log S(word) for a rare token, and otherwise 0."""
    log_scored: float
    """Its log-probability by the scoring rule."""


@dataclass(frozen=True)
class Explanation:
    title: str
    config: Config
    tokens: tuple[Counted, ...]
    labels: dict[int, str]
    """Of every id in the links."""
    rare_id: int
    unseen: float | None
    """Where training shows no rare token, the probability that the scoring rule gives it."""
    vocabulary: int


class ExplainCounts(Request[Explanation]):
    text: str
    """If empty, a held-out sentence."""


@dataclass(frozen=True)
class CountTable:
    order: int
    highest_order: int
    contexts: tuple[str, ...]
    words: tuple[str, ...]
    counts: Ints
    """(contexts, words)"""
    totals: Ints
    """Of each context, with the words that the table has no room for."""
    whole: bool
    """Whether it holds every n-gram of its order."""


class TabulateCounts(Request[CountTable]):
    order: int


@dataclass(frozen=True)
class Swap:
    """The context with one word replaced by a neighbour."""

    neighbour: Neighbour
    phrase: str
    count: int
    followers: tuple[Guess, ...]


@dataclass(frozen=True)
class Sparsity:
    phrase: str
    """What was read: the typed text, or an example."""
    context: tuple[str, ...]
    """The part of it that the n-gram sees."""
    count: int
    raw: tuple[Guess, ...]
    ngram: str
    smoothed: tuple[Guess, ...] | None
    """None if the n-gram is itself unsmoothed."""
    network: str
    """Empty if the experiment has none with the n-gram's tokeniser."""
    learned: tuple[Guess, ...]
    swapped: int
    """The place in the context that the swaps are about."""
    swaps: tuple[Swap, ...]


class TrySparsity(Request[Sparsity]):
    text: str
    """If empty, a held-out context that training never saw."""
    swapped: int | None
    """By default, the word with the nearest neighbour that makes a context which was seen."""


@dataclass(frozen=True)
class Census:
    """The training text counted at every order. Each tuple runs from order 1."""

    tokens: int
    whole: bool
    """False where only the start of a huge text was counted."""
    vocabulary: int
    stored: tuple[int, ...]
    nbytes: tuple[int, ...]
    """Of the model of that order, its lower orders included."""
    unseen: tuple[float, ...]
    """The share of held-out n-grams. Empty if nothing is held out."""


class TakeCensus(Request[Census]):
    pass


@dataclass(frozen=True)
class Storage:
    census: Census
    window: dict[int, int]
    """A window network's bytes, by the length of its context."""
    recurrent: int
    hidden: int


class MeasureStorage(Request[Storage]):
    pass


class ExportArpa(Write):
    pass
