"""The basic schedule, and those for texts and sentences."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from engine.api.config import Config
from engine.api.scores import Evaluation
from engine.inference.scoring import SAMPLE_WORDS
from engine.training.trainer import Trainer


class Position(NamedTuple):
    """Where a run stands."""

    step: int
    seconds: float
    steps_per_epoch: float
    words: int
    """The size of the vocabulary, if any, which decides what a validation costs."""


@dataclass
class Schedule:
    """A constant rate until validation goes flat.

    Only under a time limit does a schedule depend on how long the run will be, so runs can be extended.
    """

    next_evaluation: int = 0
    scale: float = 1.0
    level: float = math.inf
    """The loss at the last real improvement."""
    level_step: int = 0
    stalls: int = 0
    reason: str = ""
    """Why there is nothing more to learn, where the model's own rule can tell."""

    def monitored_metric(self, config: Config, evaluation: Evaluation) -> float:
        """What the best weights are chosen by. Lower is better."""
        return evaluation.score.loss if evaluation.score else 0.0

    def observe(self, trainer: Trainer, evaluation: Evaluation) -> None:
        """A look at the model itself after each validation, which may set `reason`."""

    def rate(self, config: Config, step: int, seconds: float) -> float:
        return config.rate * self.scale

    def record(self, config: Config, now: Position, loss: float) -> bool:
        """Take note of a validation loss. Returns whether the weights should go back to the best so far."""
        self.next_evaluation = now.step + self.gap(config, now)
        if self.improves(loss):
            self.level, self.level_step = loss, now.step
        elif (
            now.step - self.level_step >= self.patience(now) and not config.seconds and config.stop == "flat"
        ):
            self.level_step = now.step
            self.stall()
        return False

    def improves(self, loss: float) -> bool:
        return loss < self.level * 0.999 - 1e-4

    def gap(self, config: Config, now: Position) -> int:
        """Updates until the next validation."""
        return max(1, min(now.step // 30, 200))

    def patience(self, now: Position) -> float:
        """How many updates without improvement make a stall."""
        return max(3 * now.steps_per_epoch, 500, now.step / 3)

    def stall(self) -> None:
        self.stalls += 1

    def reopen(self, step: int) -> None:
        """Give a run that had gone flat another chance."""
        self.reason = ""
        if self.flat:
            self.level, self.level_step, self.stalls = math.inf, step, 0

    @property
    def flat(self) -> bool:
        return self.stalls >= 2


class SentencesSchedule(Schedule):
    """A validation costs as much as many updates, and word vectors overfit within a few epochs."""

    def observe(self, trainer: Trainer, evaluation: Evaluation) -> None:
        # Where the classes separate cleanly the loss would creep down for minutes, to no purpose.
        scores = [score for score in (evaluation.train, evaluation.valid) if score]
        limited = trainer.config.steps or trainer.config.epochs or trainer.config.seconds
        sure = not limited and all(score.accuracy == 1 and score.loss < 0.1 for score in scores)
        self.reason = "Stopped because every sentence checked is right, by a wide margin." if sure else ""

    def gap(self, config: Config, now: Position) -> int:
        return int(min(max(2, now.step / 10, now.steps_per_epoch / 20), 250))

    def patience(self, now: Position) -> float:
        return max(min(3 * now.steps_per_epoch, 2000), 150, now.step / 5)


class TextSchedule(Schedule):
    """Validating a language model is dear, so it is done less often. A stall cuts the rate."""

    def improves(self, loss: float) -> bool:
        """By at least 0.7% of perplexity."""
        return loss < self.level - 0.007

    def gap(self, config: Config, now: Position) -> int:
        cost = max(
            6.25, min(now.words, SAMPLE_WORDS) / 400
        )  # About as many updates as a validation is worth.
        if config.seconds and now.step and now.seconds:
            wait = max(2, cost / 12, config.seconds / 20)
            return math.ceil(min(wait * now.step / now.seconds, 5 * now.step))
        if config.seconds:
            return int(max(150, 6 * cost))
        # The curve bends most at first, so it gets its points closest together there.
        return int(min(max(min(4 * cost, 100), now.step * min(cost / 18.75, 1)), max(400, 16 * cost)))

    def patience(self, now: Position) -> float:
        return max(min(now.steps_per_epoch, 5000), 100, now.step / 6)

    def stall(self) -> None:
        super().stall()
        if not self.flat:
            self.scale /= 3


@dataclass
class FastSchedule(TextSchedule):
    """A short warm-up and, under a time limit, a straight line down to zero."""

    level_at_cut: float = 0.0
    """The loss when the rate was last cut."""

    def patience(self, now: Position) -> float:
        """Its high rate soon brings most of the gain, and the rest comes slowly."""
        epoch = now.steps_per_epoch
        return max(min(max(4 * epoch, now.step / 3), 2000), min(2 * epoch, 5000), super().patience(now))

    def stall(self) -> None:
        """A cut that gained 4% of perplexity earns another. On a long text the first one does."""
        if self.level < self.level_at_cut - 0.04:
            self.stalls = 0
        self.level_at_cut = self.level
        super().stall()

    def rate(self, config: Config, step: int, seconds: float) -> float:
        left = max(0.0, 1 - seconds / config.seconds) if config.seconds else 1.0
        if config.optimiser == "muon":  # It gains from staying at its full rate for longer.
            left = min(1.0, left / 0.6)
        return super().rate(config, step, seconds) * min(1, (step + 1) / 20) * left


class MikolovSchedule(Schedule):
    """Halve the rate each epoch once one gains under 0.3%. Other evaluations only draw the curves."""

    def monitored_metric(self, config: Config, evaluation: Evaluation) -> float:
        """The paper's log-likelihood has no cost of spelling in it, which would shrink each gain's share."""
        return (evaluation.score.closed_loss or evaluation.score.loss) if evaluation.score else 0.0

    def record(self, config: Config, now: Position, loss: float) -> bool:
        epoch = math.ceil(now.steps_per_epoch)
        worse = False
        if now.step >= self.level_step + epoch:
            worse = loss > self.level
            self.stalls += loss > self.level * 0.997
            if self.stalls:
                self.scale /= 2
            self.level, self.level_step = min(loss, self.level), now.step
        self.next_evaluation = min(self.level_step + epoch, now.step + max(1000, min(now.step // 2, 10_000)))
        return worse
