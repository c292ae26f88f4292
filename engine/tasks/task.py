"""What a family of data gives to training: batches, and a score for each split."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from torch import Tensor

from engine.api.arrays import Ints
from engine.api.jobs import Job
from engine.api.scores import Score, Split
from engine.data.texts.vocabulary import Vocabulary
from engine.models.model import Model


class Batch(NamedTuple):
    inputs: Tensor
    targets: Tensor
    continues: bool = False
    """Whether it runs on from the batch before, and so takes over its state."""

    @property
    def size(self) -> int:
        return self.targets.shape[-1]


ARROW = "→"


class Example(NamedTuple):
    """One example, ready to be stepped through."""

    batch: Batch
    """Of one, with no padding."""
    text: str
    """With its target, as `Task.example` would read it."""
    note: str = ""
    """Anything surprising in how it was read, such as unknown words."""
    inputs: tuple[str, ...] = ()
    """A name for each number in x, where the model is given a vector."""
    classes: tuple[str, ...] = ()
    """A name for each output of a softmax over classes."""
    earlier: Tensor | None = None
    """(time, 1): words that a recurrent model reads first, which the gradient does not reach."""


def split_target(text: str) -> tuple[str, str]:
    """What stands before and after the last arrow, typed as → or ->."""
    before, arrow, target = text.replace("->", ARROW).rpartition(ARROW)
    return (before.strip(), target.strip()) if arrow else (text.strip(), "")


class Task(ABC):
    steps_per_epoch: float
    examples_per_step: float
    vocabulary: Vocabulary | None = None

    def adjust_start(self, model: Model) -> None:  # noqa: B027
        """Suit a new model's random weights to the data."""

    @abstractmethod
    def batch(self, step: int) -> Batch:
        """A function of the step alone, so that a resumed run needs no position."""

    @abstractmethod
    def score(self, model: Model, split: Split, quick: bool) -> Job[Score | None]:
        """None for an empty split. A `quick` score may cover only a fixed sample."""

    @abstractmethod
    def example(self, text: str, model: Model) -> Example:
        """Read “input → target” (see `split_target`), or raise a UserError that says what to type.

        Where the target is left out, the data supplies one.
        """

    @abstractmethod
    def pick(self, number: int) -> str:
        """A training example as `example` reads it. Any number from 0 up gives one."""


def shuffled_batch(count: int, size: int, seed: int, step: int) -> Ints:
    """Which of `count` examples a step takes, when each epoch takes them all in a new order."""
    epoch, turn = divmod(step, -(-count // size))
    return _order(count, seed, epoch)[turn * size : (turn + 1) * size]


@lru_cache(maxsize=8)
def _order(count: int, seed: int, epoch: int) -> Ints:
    return np.random.default_rng([seed, epoch]).permutation(count)
