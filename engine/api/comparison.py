"""Questions about all the language models in the experiment at once. Models go by their titles."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.api.arrays import Floats
from engine.api.config import Config
from engine.api.requests import Request
from engine.api.sampling import Guess
from engine.api.scores import Score, Split

MIXTURE = "Mixture"
ONE_TOKENISER = "Only models with one tokeniser can be mixed, since they must predict the same tokens."
SLIDER_STEPS = 100

Scores = Mapping[Split, Score]
"""On the validation text, or else the training text. Then on the test text, if that was asked for."""


def mixable(config: Config) -> bool:
    """Unsmoothed counts have no distribution to offer after an unseen context."""
    return config.smoothing != "none"


@dataclass(frozen=True)
class Entry:
    """A model's or a mixture's line on the scoreboard."""

    title: str
    dynamic: bool
    scores: Scores
    weights: Mapping[str, float]
    """Of a mixture's members. Empty for a single model."""
    curves: Mapping[Split, Floats] = field(default_factory=dict, compare=False)
    """The loss as the second of two members' weight goes from 0 to 1 in `SLIDER_STEPS` steps."""


@dataclass(frozen=True)
class Verdict:
    """Among the single, static, trained models, by their bits on the validation text."""

    ranked: tuple[str, ...]
    """The best first."""
    leaders: tuple[str, ...]
    """The best, and any that are too close to it to call."""
    improving: tuple[str, ...]


@dataclass(frozen=True)
class Leaderboard:
    entries: tuple[Entry, ...]
    verdict: Verdict | None = None
    """None without two trained models and a validation text."""


class GetLeaderboard(Request[Leaderboard]):
    """Every trained model, then a mixture. The cheapest are scored first, and progress reports carry them."""

    members: tuple[str, ...] = ()
    """Of the mixture. Untrained ones are left out."""
    dynamic: bool = False
    """Whether to add each network's and the mixture's dynamic scores."""
    test: bool = False


class GetFullScore(Request[Score]):
    """The active model's score as it is now, on as much of the held-out text as the scoreboard reads."""


class BeatsNgrams(Request[bool]):
    """Whether a trained network is clearly ahead of every n-gram, by the rule of the verdict."""

    title: str
    quick: bool


class FitMixture(Request[Entry | None]):
    """A mixture of two comes with its curves."""

    members: tuple[str, ...]
    dynamic: bool
    quick: bool
    """Whether a sample of the validation text will do."""
    test: bool = False


@dataclass(frozen=True)
class Place:
    """A word of the held-out text, by its characters."""

    start: int
    stop: int
    quick: bool


@dataclass(frozen=True)
class Surprise:
    """One token, or the several that spell one character."""

    pieces: range
    """Those of the text that it covers."""
    bits: float
    """Spelling and spacing included. Infinite for a probability of 0, NaN where the model is undefined."""
    ids: tuple[int, ...]
    rare: bool
    guesses: tuple[Guess, ...]
    """For its first token."""


@dataclass(frozen=True)
class Surprisal:
    pieces: tuple[str, ...]
    """The text, cut wherever any model cuts it."""
    models: Mapping[str, tuple[Surprise, ...]]
    focus: int
    """The piece that was asked about, or else where the models differ most."""
    source: Split | None
    """Where the sentence is from, unless it was typed."""
    shortened: bool


class ReadSentence(Request[Surprisal]):
    """The text around a place if there is one, else the typed text, else a held-out sentence."""

    text: str
    place: Place | None = None


@dataclass(frozen=True)
class Disagreement:
    place: Place
    before: str
    word: str
    bits: Mapping[str, float]


@dataclass(frozen=True)
class Disagreements:
    split: Split
    searched: int
    """Words."""
    places: tuple[Disagreement, ...]


class FindDisagreements(Request[Disagreements]):
    winner: str
    """Rank by this model's lead over all others. If empty, by the gap between the best and the worst."""
    quick: bool
