"""What the views of the sentence classifiers ask for."""

from dataclasses import dataclass

from engine.api.arrays import Bools, Floats, Ints
from engine.api.embeddings import Neighbour, VectorSource
from engine.api.requests import Command, Request
from engine.api.scores import Score, Split


@dataclass(frozen=True, eq=False)
class Classification:
    """How one classifier takes a sentence."""

    parts: Floats
    """(tokens, width): each token's features, its vector, or the state after it."""
    summary: Floats
    """The one vector that stands for the sentence: the parts' sum, their mean, or the last."""
    scores: Floats
    """Of each class, before the softmax."""
    probabilities: Floats
    moved: float | None
    """How far the summary lies from the earlier sentence's, if that had these words in another order."""
    changed_class: bool
    score: Score | None
    """On the validation split, or the training split if nothing is held out."""


@dataclass(frozen=True, eq=False)
class Classified:
    tokens: tuple[str, ...]
    unknown: Bools
    """Which tokens have no vector of their own."""
    features: tuple[str, ...]
    classes: tuple[str, ...]
    classifications: tuple[Classification, ...]
    """One for each model in the experiment."""


class Classify(Request[Classified]):
    text: str
    """Empty for a sentence of the data."""
    earlier: str = ""


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: tuple[str, ...]
    counts: tuple[Ints, ...]
    """For each model in the experiment: (true class, predicted class)."""
    split: Split
    sampled: bool
    baseline: float
    """The accuracy, on the same sentences, of always guessing the commonest training class."""


class GetConfusion(Request[Confusion]):
    split: Split
    """The training split stands in for an empty one."""
    quick: bool = False


@dataclass(frozen=True)
class Prediction:
    text: str
    label: int
    predicted: int
    probability: float
    """Of the predicted class."""


@dataclass(frozen=True)
class ConfusionCell:
    classes: tuple[str, ...]
    count: int
    sentences: tuple[Prediction, ...]
    """The first of them, surest first."""


class GetCell(Request[ConfusionCell]):
    """The sentences in one cell of the active model's confusion matrix, or else all its mistakes."""

    split: Split
    cell: tuple[int, int] | None = None
    quick: bool = False


@dataclass(frozen=True, eq=False)
class Labelled:
    """What a table became."""

    classes: tuple[str, ...]
    counts: Ints
    """(classes, splits)"""
    inputs: tuple[str, ...]
    label: str
    vocabulary: int
    notes: tuple[str, ...]
    first: tuple[tuple[str, int], ...]
    """The first rows' texts and classes."""


class GetLabelled(Request[Labelled]):
    pass


@dataclass(frozen=True)
class TaskNeighbours:
    """A word's neighbours in one model."""

    model: str
    trained: bool
    neighbours: tuple[Neighbour, ...]
    """Empty if the model does not know the word."""


@dataclass(frozen=True)
class TwoTasks:
    word: str
    classifier: TaskNeighbours
    language: TaskNeighbours | None
    """None until there is a language model."""
    vector_sources: tuple[VectorSource, ...]
    polarity: dict[str, int]
    """+1 or −1 for those of the words that the lexicon lists."""
    suggestions: tuple[str, ...]


class GetTwoTasks(Request[TwoTasks]):
    word: str
    """Empty for the first suggestion."""
    vector_source: VectorSource | None = None
    """A language model from another lesson, in place of that of these sentences."""


class LearnLanguage(Command[None]):
    """Train a small language model on the training sentences, without their labels."""


class TransferLanguage(Command[str]):
    """Start the classifier afresh from that language model's word vectors."""
