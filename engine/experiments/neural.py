"""A neural model's run: updates, validation, the best weights so far, and recovery from divergence."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import asdict
from functools import partial
from typing import Self, TypeVar

import numpy as np
from pydantic import TypeAdapter

from engine.api.arrays import Floats, Tree
from engine.api.aside import as_job
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import Job
from engine.api.scores import Evaluation, Score, Split
from engine.data.datasets import Data, sizes_of
from engine.data.texts.corpus import Corpus
from engine.data.vectors.pretrained import WordVectors
from engine.experiments.checkpoints import ARRAY_BYTES, CHECKPOINT_BYTES, Milestone, Timeline
from engine.experiments.run import Diverged, Run
from engine.experiments.weight_history import WeightHistory
from engine.inference.scoring import Encoded, Scored, score_text, scored
from engine.models.language import LanguageModel
from engine.models.model import Model, architecture
from engine.models.predictor import NeuralPredictor
from engine.tasks.families import task_for
from engine.training.budget import check_size
from engine.training.devices import choose_device
from engine.training.divergence import PATIENCE, is_sound, is_wild, training_loss
from engine.training.dynamic import dynamic_log_probs
from engine.training.effort import computed_aside, scores_slowly
from engine.training.schedules import schedule_for
from engine.training.schedules.schedule import Position
from engine.training.snapshot import Snapshot
from engine.training.trainer import Checkpoint, Trainer

T = TypeVar("T")

HISTORY = 600
"""Beyond this many evaluations, every other one is dropped, but never the best."""


class NeuralRun(Run):
    """It has a trainer only while it needs one. Put aside for Undo, it is just a checkpoint."""

    _last_good: Checkpoint
    """What to go back to if training diverges."""

    def __init__(self, chosen: Config, config: Config, data: Data, vectors: WordVectors | None) -> None:
        super().__init__(chosen, config, data, vectors)
        self.architecture = architecture(config, *sizes_of(data))
        check_size(config, data, self.architecture)
        self.device = choose_device(config, self.architecture)
        self.task = task_for(config, data, self.architecture)
        if vectors and (table := self.architecture.named_by_role("embedding table")):
            self.architecture.weights[table].requires_grad_(not vectors.frozen)
            self.coverage = vectors.coverage(self.vocabulary, vectors.match(self.vocabulary)[0])
        self._latest: Trainer | Checkpoint = Trainer(config, self.task, self.architecture, self.device)
        self.schedule = schedule_for(config)()
        self.best = Snapshot()
        self.best_loss = math.inf
        self.loss: float | None = None
        """The present weights' validation loss, once it is known."""
        self.timeline = Timeline()
        self.weight_history = WeightHistory()
        self.edited_at = 0
        """The update at which the user last changed the weights or the data."""
        self.overflowed = 0.0
        """The learning rate at which training last blew up, if it has."""
        self.highest_rate = 0.0
        """Of the learning rates that it has trained at since it was last edited or rewound."""
        self.start_loss: float | None = None
        """The training loss when the weights or the data were last set by hand, or else at the start."""
        self.slow = self.device.type == "cpu" and scores_slowly(config, self.architecture)
        self._epoch_offset = 0.0
        self._frozen: tuple[Snapshot, Model] | None = None

    def initialise(self) -> None:
        trainer = self.trainer
        trainer.initialise()
        if self.vectors and (name := self.architecture.named_by_role("embedding table")):
            ids, rows = self.vectors.match(self.vocabulary)
            for table in (trainer.model.weights[name].data, trainer.average.weights[name].data):
                table[ids] = table.new_tensor(self.vectors.matrix[rows])
        self._last_good = trainer.checkpoint()

    @property
    def trainer(self) -> Trainer:
        if isinstance(checkpoint := self._latest, Checkpoint):
            trainer = Trainer(self.config, self.task, self.architecture, self.device)
            trainer.restore(checkpoint)
            self._latest = trainer
        assert isinstance(self._latest, Trainer)
        return self._latest

    @property
    def step(self) -> int:
        return self._latest.step

    @property
    def parameters(self) -> int:
        return self.architecture.size

    @property
    def rate(self) -> float:
        """The learning rate of the next update."""
        return self.schedule.rate(self.config, self.step, self.seconds)

    @property
    def behind(self) -> bool:
        return not self.data.absent and (self.step >= self.schedule.next_evaluation or not self.history)

    @property
    def stops_by_itself(self) -> bool:
        config = self.config
        return config.stop == "flat" and not (config.steps or config.epochs or config.seconds)

    def position(self) -> tuple[int, float, float]:
        step, task = self.step, self.task
        return step, max(0.0, self._epoch_offset + step / task.steps_per_epoch), step * task.examples_per_step

    def count_epochs_from(self, step: int, epoch: float) -> None:
        """Painting points changes an epoch's length, but not how many have passed."""
        self._epoch_offset = epoch - step / self.task.steps_per_epoch

    def touch(self) -> None:
        """Say that the weights have changed."""
        self.revision += 1
        self.loss = self._job = None
        self._frozen = None
        self.trainer.snapshots = {}

    def edited(self) -> None:
        """Say that the user changed the weights or the data, which outdates the best so far."""
        self.touch()
        self.best, self.best_loss, self.start_loss = Snapshot(), math.inf, None
        self.edited_at, self.highest_rate = self.step, 0.0
        self.resume()
        self.schedule.next_evaluation = self.step

    def model(self, best: bool = False) -> Model:
        """A copy that later training leaves alone: the present weights or, if asked or finished, the best."""
        weights = self.best if self._uses_best(best) else self._latest.predicting
        if not self._frozen or self._frozen[0] is not weights:
            self._frozen = weights, self.architecture.with_weights(weights.tensors(self.device))
        return self._frozen[1]

    def evaluation(self, best: bool = False) -> Evaluation | None:
        # The pictures of a network on points can be edited, so they always show the present weights.
        if not self._uses_best(best) or "points" in self.config.traits:
            return super().evaluation()
        return min(
            self.history,
            key=lambda evaluation: abs(
                self.schedule.monitored_metric(self.config, evaluation) - self.best_loss
            ),
        )

    def _uses_best(self, asked: bool) -> bool:
        if self.loss is None:
            return asked and bool(self.best)
        return bool((asked or self.finished) and self.best and self.best_loss < self.loss)

    def predictor(self, best: bool = False) -> Job[NeuralPredictor]:
        restarts, model = self.corpus.restarts, self.model(best)
        assert isinstance(model, LanguageModel)
        return (yield from self._scoring(lambda: as_job(partial(NeuralPredictor, model, restarts))))

    def score(self, split: Split, quick: bool = False) -> Job[Score | None]:
        return self._scoring(partial(self.task.score, self.model(), split, quick))

    def score_text(self, encoded: Encoded, dynamic: bool = False, best: bool = False) -> Job[Scored]:
        if not dynamic:
            predictor = yield from self.predictor(best)
            return (yield from self._scoring(partial(score_text, predictor, self.vocabulary, encoded)))
        own = yield from self._scoring(partial(dynamic_log_probs, self.model(best), self.corpus, encoded.ids))
        return scored(own, encoded, self.vocabulary)

    def _scoring(self, start: Callable[[], Job[T]]) -> Job[T]:
        return computed_aside("Scoring", self.config, start) if self.slow else start()

    def word_table(self) -> Floats:
        if not (name := self.architecture.named_by_role("embedding table")):
            raise UserError(
                "This model has no table of word vectors. Select one that has, with one-hot input off."
            )
        table: Floats = self.model().weights[name].numpy(force=True)
        return table

    def settle(self) -> Job[None]:
        """Score the present weights. The schedule never hears of it, so the run goes on as it would have."""
        yield from self.catch_up()
        while self.loss is None and not self.data.absent:
            revision = self.revision
            evaluation = yield from self._measure()
            if revision == self.revision:
                self.loss = self._sound(evaluation)
                self._chart(evaluation)

    def resume(self) -> None:
        if self.finished:
            self.finished = ""
            self.revision += 1
        self.schedule.reopen(self.step)

    def retune(self, chosen: Config, data: Data) -> None:
        new_data, (step, epoch, _) = data is not self.data, self.position()
        super().retune(chosen, data)
        self.task = task_for(self.config, data, self.architecture)
        self.trainer.retune(self.config, self.task)
        self._job = None  # A half-made update has the old settings.
        if new_data:
            self.count_epochs_from(step, epoch)
            self.edited()

    def _advance(self) -> Job[None]:
        if self.behind:
            yield from self._evaluate()
        elif not self._limit():
            if not self.step:
                self.seconds = 0.0  # The clock runs from the first update.
            self.highest_rate = max(self.highest_rate, self.config.rate)
            loss = yield from self.trainer.advance(self.rate)
            self.touch()
            if not math.isfinite(loss):
                raise self._go_back()
        if not self.behind and (reason := self._limit()):
            if self.loss is None:
                evaluation = yield from self._measure()
                self.loss = self._sound(evaluation)
                self._chart(evaluation)
            if self._blown_up(self.history[-1:]):
                raise self._go_back()
            self.finished = reason
            self.revision += 1

    def _limit(self) -> str:
        """Why training should stop now, if it should."""
        config = self.config
        step, epoch, _ = self.position()
        if config.steps and step >= config.steps:
            return f"Reached the limit of {config.steps:,} updates."
        if config.epochs and epoch >= config.epochs:
            return f"Reached the limit of {config.epochs:g} epochs."
        if config.seconds and step and self.seconds >= config.seconds:
            return f"Reached the limit of {config.seconds:g} seconds."
        if self.schedule.reason and config.stop == "flat":
            return self.schedule.reason
        if self.schedule.flat and self.stops_by_itself:
            return "Stopped because the score no longer improves. The best weights are kept."
        return ""

    def _measure(self) -> Job[Evaluation]:
        # Safe without a copy, since any change to the weights drops this job or its result.
        model, task = self.trainer.average, self.task
        if self.slow:  # Another thread may go on reading for a moment after that.
            model = self.architecture.with_weights(self.trainer.predicting.tensors(self.device))
        train = yield from self._scoring(partial(task.score, model, "train", quick=True))
        valid = yield from self._scoring(partial(task.score, model, "valid", quick=True))
        return Evaluation(*self.position()[:2], self.seconds if self.step else 0.0, train, valid)

    def _evaluate(self) -> Job[None]:
        evaluation = yield from self._measure()
        trainer = self.trainer
        self.loss = self._sound(evaluation)
        self._chart(evaluation)
        if self.start_loss is None:
            self.start_loss = training_loss(evaluation)
        if self._blown_up(self.history[-PATIENCE:]):
            raise self._go_back()
        trainer.free_later(self.best, self._last_good)
        if self.loss < self.best_loss:
            self.best, self.best_loss = trainer.predicting, self.loss
        words = len(self.data.vocabulary) if isinstance(self.data, Corpus) else 0
        now = Position(trainer.step, self.seconds, trainer.task.steps_per_epoch, words)
        self.schedule.observe(trainer, evaluation)
        if self.schedule.record(self.config, now, self.loss):
            trainer.put_back(self.best)
            self.touch()
        checkpoint = trainer.checkpoint()
        if is_sound(evaluation, self.start_loss):
            self._last_good = checkpoint
        self.weight_history.record(trainer.step, checkpoint.tensors["weights"])
        if not words:
            self.timeline = self.timeline.extended(
                Milestone(evaluation, checkpoint, vars(self.schedule).copy())
            )

    def _sound(self, evaluation: Evaluation) -> float:
        """The evaluation's loss, unless the weights have blown up."""
        loss = evaluation.score.loss if evaluation.score else 0.0
        if not math.isfinite(loss) or not self.trainer.finite():
            raise self._go_back()
        return self.schedule.monitored_metric(self.config, evaluation)

    def _blown_up(self, evaluations: Sequence[Evaluation]) -> bool:
        return self.start_loss is not None and is_wild(evaluations, self.start_loss, self.config)

    def _chart(self, evaluation: Evaluation) -> None:
        earlier = [old for old in self.history if old.step < evaluation.step]
        if len(earlier) >= HISTORY:
            monitored_metric = partial(self.schedule.monitored_metric, self.config)
            # Only the first of equals, for on a truth table all are equal and none would ever go.
            best = next((old for old in earlier if monitored_metric(old) == self.best_loss), None)
            earlier = [old for index, old in enumerate(earlier) if not index % 2 or old is best]
        self.history = [*earlier, evaluation]
        self.revision += 1

    def _go_back(self) -> Diverged:
        self.trainer.restore(self._last_good)
        self.overflowed = self.config.rate
        self.history = [evaluation for evaluation in self.history if evaluation.step <= self.step]
        self.schedule.next_evaluation = self.step + 1
        self.touch()
        return Diverged(
            "Training diverged: the updates overshot until the loss blew up. The weights are back "
            f"as they were after update {self.step:,}. Lower the learning rate and train on."
        )

    def checkpoint(self) -> Checkpoint:
        if isinstance(self._latest, Checkpoint):
            return self._latest
        return self._latest.checkpoint() if self._latest.finite() else self._last_good

    def copy(self) -> Self:
        other = super().copy()
        other.schedule, other.weight_history = copy(self.schedule), copy(self.weight_history)
        other.timeline = Timeline(self.timeline.milestones)
        other.park()
        return other

    def park(self) -> None:
        super().park()
        self._latest, self._frozen = self.checkpoint(), None

    def holdings(self) -> dict[int, int]:
        checkpoints = [self._last_good, *(each.checkpoint for each in self.timeline.milestones)]
        checkpoints += [self._latest] if isinstance(self._latest, Checkpoint) else []
        snapshots = [self.best, *(each for checkpoint in checkpoints for each in checkpoint.tensors.values())]
        return (
            super().holdings()
            | {id(each): each.nbytes + ARRAY_BYTES * len(each) for each in snapshots}
            | dict.fromkeys(map(id, checkpoints), CHECKPOINT_BYTES)
            | self.weight_history.holdings()
        )

    def state(self) -> Tree:
        return super().state() | {
            "trainer": vars(self.checkpoint()),
            "schedule": asdict(self.schedule),
            "best": self.best,
            "best_loss": self.best_loss,
            "loss": self.loss,
            "start_loss": self.start_loss,
        }

    def restore(self, state: Tree) -> None:
        super().restore(state)
        self._last_good = Checkpoint.from_tree(state["trainer"])
        shapes = {name: weight.shape for name, weight in self._last_good.tensors["weights"].items()}
        if self.config.kind.own and shapes != {
            name: w.shape for name, w in self.architecture.weights.items()
        }:
            raise UserError(
                f"The cell “{self.config.model}” had other weights when it was trained. Go back to that "
                "version of its code, or train it afresh."
            )
        self.trainer.restore(self._last_good)
        if self.history:
            self.count_epochs_from(self.history[-1].step, self.history[-1].epoch)
        self.schedule = TypeAdapter(type(self.schedule)).validate_python(state["schedule"])
        self.best, self.best_loss = Snapshot(state["best"]), float(state["best_loss"])
        self.loss = None if state["loss"] is None else float(state["loss"])
        self.start_loss = None if state["start_loss"] is None else float(state["start_loss"])
        if not self.trainer.finite() or not all(np.isfinite(weight).all() for weight in self.best.values()):
            raise ValueError("its weights are not finite")
