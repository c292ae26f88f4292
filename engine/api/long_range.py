"""Questions about how far back each language model in the experiment looks."""

from dataclasses import dataclass

from engine.api.recurrent import Passage
from engine.api.requests import Request


@dataclass(frozen=True)
class Shift:
    label: str
    before: float
    after: float


@dataclass(frozen=True)
class Reaction:
    title: str
    moved: float
    """The share of the next token's probability that went to other tokens: the total variation distance."""
    shifts: tuple[Shift, ...]
    """The likeliest next tokens, before or after the edit."""
    context_length: int | None
    """How many tokens back the model sees, where that has a limit."""


@dataclass(frozen=True)
class Reactions:
    original: Passage
    edited: Passage
    back: int
    """Where the last difference is, counting the last token as 1. It is 0 if the model reads both alike."""
    models: tuple[Reaction, ...]


class CompareEdit(Request[Reactions]):
    original: str
    """If blank, the start of a held-out sentence."""
    edited: str
    """If blank, the original with an early word changed."""


@dataclass(frozen=True)
class Influence:
    title: str
    moved: tuple[float, ...]
    """For each token, the mean share of probability that moves when another takes its place."""
    context_length: int | None


@dataclass(frozen=True)
class Influences:
    passage: Passage
    models: tuple[Influence, ...]


class GetInfluences(Request[Influences]):
    text: str


@dataclass(frozen=True)
class Agreement:
    distances: tuple[int, ...]
    """How many words stand between the subject and its verb."""
    cases: tuple[int, ...]
    """The number of sentences at each distance."""
    accuracy: dict[int, tuple[float, ...]]
    """By model, at each distance: how often the right verb is likelier than the wrong one."""
    note: str
    """Why there is no test on this text, or what weakens it."""


class GetAgreement(Request[Agreement]):
    pass
