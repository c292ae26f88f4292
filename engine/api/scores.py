"""How well a model does."""

import math
from dataclasses import dataclass
from typing import Literal

Split = Literal["train", "valid", "test"]
SPLITS = {"train": "training", "valid": "validation", "test": "test"}
EXPORTED = SPLITS | {"train": "train"}
"""As tables of learning curves name them."""


@dataclass(frozen=True)
class Score:
    loss: float
    """The mean loss. For a language model, −log P of a token, spelling included."""
    count: int
    accuracy: float | None = None
    sampled: bool = False
    """Whether it covers only a fixed sample of the split."""
    bits_per_byte: float | None = None
    """For a language model: the cost of the whole text, spacing included. It compares any two models."""
    closed_loss: float | None = None
    """With the model's own rare token taken for a plain word, as other toolkits score."""

    @property
    def perplexity(self) -> float:
        return _exp(self.loss)

    @property
    def closed_perplexity(self) -> float | None:
        return None if self.closed_loss is None else _exp(self.closed_loss)


def _exp(loss: float) -> float:
    return math.exp(loss) if loss < 700 else math.inf


@dataclass(frozen=True)
class Evaluation:
    """One point on the learning curves."""

    step: int
    epoch: float
    seconds: float
    train: Score | None
    valid: Score | None

    @property
    def scores(self) -> dict[str, Score]:
        """By split, for those that were scored."""
        return {split: score for split, score in (("train", self.train), ("valid", self.valid)) if score}

    @property
    def score(self) -> Score | None:
        """What progress is judged by: the validation score, where anything is held out."""
        return self.valid or self.train
