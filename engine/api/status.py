"""Where the lab stands: the small snapshot that the window pulls before every redraw."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.api.config import Config
from engine.api.scores import Evaluation, Score, Split

if TYPE_CHECKING:  # Most commands need no lessons, and start sooner without.
    from engine.api.lesson import Lesson


@dataclass(frozen=True)
class Coverage:
    """How much of the vocabulary starts from loaded word vectors."""

    name: str
    frozen: bool
    found: int
    words: int
    share: float
    """Of the training tokens that are ordinary words."""

    def __str__(self) -> str:
        return (
            f"The vectors from {self.name} cover {self.found:,} of {self.words:,} words, or {self.share:.1%} "
            f"of their uses. They {'are frozen' if self.frozen else 'will be tuned'}."
        )


@dataclass(frozen=True)
class RunStatus:
    """One model in the experiment."""

    title: str
    chosen: Config
    """The settings that someone chose."""
    config: Config
    """Those, with the rest as the recipe filled them in."""
    parameters: int
    """Weights, or stored n-grams."""
    step: int
    epoch: float
    seconds: float
    examples: float
    """Examples or tokens trained on so far."""
    history: tuple[Evaluation, ...]
    evaluation: Evaluation | None
    """The latest or, once a finished run answers with its best weights, theirs."""
    best: Evaluation | None
    """Of a language model's best weights so far, by which models are compared."""
    finished: str
    """Why training has stopped for good, or nothing."""
    vectors: Coverage | None = None
    repeated: Mapping[str, float] = field(default_factory=dict)
    """By held-out split: the share of it that repeats the training data."""
    baselines: Mapping[str, float] = field(default_factory=dict)
    """By split: the accuracy of always guessing the commonest training class."""

    @property
    def traits(self) -> frozenset[str]:
        return self.config.traits

    @property
    def learns(self) -> bool:
        return self.config.learns

    @property
    def trained(self) -> bool:
        """For a language model: counted, pretrained, or better after some update than it was at the start."""
        return self.best is not None and (self.best.step > 0 or not self.learns)

    @property
    def by_mistakes(self) -> bool:
        """Whether they measure it. The perceptron's loss says little, as shrinking the weights shrinks it."""
        return "unit" in self.traits and self.config.activation == "step"

    @property
    def score(self) -> Score | None:
        """The validation score, or training score where nothing is held out."""
        return self.evaluation.score if self.evaluation else None

    @property
    def split(self) -> Split:
        """What `score` is measured on, or will be."""
        none_held_out = self.baselines and "valid" not in self.baselines
        return "train" if none_held_out or (self.evaluation and not self.evaluation.valid) else "valid"


@dataclass(frozen=True)
class Status:
    lesson: "Lesson"
    data: str
    """The name of the data."""
    opened: str
    """The name of the user's own data, if this lesson has any to go back to."""
    runs: tuple[RunStatus, ...]
    active: int
    generation: int
    """Changes when a model or the data is replaced, which outdates every answer on its way."""
    revision: int
    """Changes with anything that a view might draw."""
    training: bool
    working: str
    """What the lab is doing unasked, such as counting n-grams."""
    speed: float
    undo: str
    """What Undo would take back."""
    left_out: tuple[str, ...] = ()
    """Pretrained models that belong here, but were not on this computer when it was opened."""
    not_downloaded: frozenset[str] = frozenset()
    """Of the pretrained models that the lesson's steps need."""
    has_data: bool = True
    """False for a model that was saved without it."""
    restored: Mapping[str, str] | None = None
    """What had been typed in the views of work that was just restored."""
    offered: str = ""
    """The name of data that was opened in another lesson, and that this one could use."""

    @property
    def run(self) -> RunStatus:
        return self.runs[self.active]
