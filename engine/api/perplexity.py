"""Questions about how well language models bet on one sentence."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.api.requests import Request
from engine.api.sampling import Guess


@dataclass(frozen=True)
class Round:
    """One token of a sentence, hidden among decoys."""

    before: str
    options: tuple[str, ...]
    true: int
    bets: Mapping[str, tuple[float, ...]]
    """By model: its probabilities for the options, scaled to add up to 1."""


@dataclass(frozen=True)
class Game:
    rounds: tuple[Round, ...]
    held_out: bool


class DealGame(Request[Game]):
    """On the held-out sentence numbered `pick`, for every model with the selected one's tokeniser."""

    pick: int


@dataclass(frozen=True)
class ScoredToken:
    label: str
    bits: float
    """Its surprise, spelling included. NaN where the model is undefined."""
    id: int
    guesses: tuple[Guess, ...]


@dataclass(frozen=True)
class ScoredSentence:
    text: str
    tokens: tuple[ScoredToken, ...]
    note: str


class ScoreSentence(Request[ScoredSentence]):
    """By the selected model."""

    text: str
    """If blank, a held-out sentence."""
