"""The training step: a model's live weights, its optimiser, and all else that the next update depends on."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from engine.api.arrays import Floats, Ints, Tree
from engine.api.aside import as_job, has_callers
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import Job
from engine.graph.tape import State, Tape
from engine.models.model import Model
from engine.models.objective import loss_of
from engine.tasks.task import Batch, Task
from engine.training.candidates import Sampler
from engine.training.devices import choose_threads
from engine.training.effort import computed_aside, is_large, updates_slowly
from engine.training.factored import FactoredTape, can_factor
from engine.training.optimiser import Optimiser, rate_multiple
from engine.training.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A trainer at one update. Training resumes from it exactly."""

    step: int
    optimiser: str
    tensors: dict[str, Snapshot]
    """The weights, their running average if there is one, and the optimiser's moments and counts."""
    hidden_state: list[Floats]
    generator: Ints

    @property
    def predicting(self) -> Snapshot:
        return self.tensors["average"] or self.tensors["weights"]

    @classmethod
    def from_tree(cls, tree: Tree) -> "Checkpoint":
        tensors = {group: Snapshot(arrays) for group, arrays in tree["tensors"].items()}
        return cls(int(tree["step"]), tree["optimiser"], tensors, tree["hidden_state"], tree["generator"])


class Setup(NamedTuple):
    """A batch made ready for one update: everything that is drawn at random before the pass."""

    tape: Tape
    batch: Batch
    leaves: dict[str, Tensor]
    """What the gradient is taken against: each trained parameter, or the rows of it that were sampled."""
    rows: Tensor | None = None
    correction: Tensor | None = None


class Trainer:
    def __init__(self, config: Config, task: Task, architecture: Model, device: torch.device) -> None:
        """The weights have no values until `initialise` or `restore`.

        A model that already has some lends them. Then it can give gradients, but must never update.
        """
        torch.set_flush_denormal(True)
        choose_threads(config)
        self.config, self.task, self.device = config, task, device
        weights = architecture.weights.items()
        self.model = architecture.with_weights(
            {
                name: torch.empty(each.shape, device=device) if each.is_meta else each.data
                for name, each in weights
            }
        )
        self.average = self.model.clone() if config.average else self.model
        """The weights that predict: a running average of the model's, or the model itself."""
        self.optimiser = Optimiser(self.model, config.optimiser)
        self.generator = torch.Generator().manual_seed(config.seed)
        self.sampler = None
        if task.vocabulary and 0 < config.samples < len(task.vocabulary):
            if config.one_hot:  # The sampler renumbers the words, which would scramble the input.
                raise UserError("One-hot input needs the whole vocabulary. Set Sampled words to 0.")
            self.sampler = Sampler(task.vocabulary.counts, config.samples)
        self.step = 0
        self.hidden_state: State = ()
        self.snapshots: dict[str, Snapshot] = {}
        """The copies made since the last change. Whoever changes a weight from outside must clear it."""
        self._lent = False
        """Whether a snapshot or another thread shares its tensors, so that it must not write to them."""
        self._outworn: dict[str, object] = {}
        """Tensors that are needed no more. Freeing them takes long, so the next update does it aside."""
        self._slow: dict[tuple[int, int], bool] = {}

    def initialise(self) -> None:
        # On the CPU, so that a seed means the same on every device.
        fresh = self.model.with_weights({name: each.data.cpu() for name, each in self.model.weights.items()})
        fresh.initialise(self.generator)
        self.task.adjust_start(fresh)
        for model in (self.model, self.average):
            model.load_state_dict(fresh.state_dict())

    def retune(self, config: Config, task: Task) -> None:
        self.config, self.task, self._slow = config, task, {}
        if config.optimiser != self.optimiser.rule:
            self.optimiser, self.snapshots = Optimiser(self.model, config.optimiser), {}

    def advance(self, rate: float) -> Job[float]:
        """Learn from the next batch. Returns its loss, which a sampled softmax only estimates."""
        batch = self.task.batch(self.step)
        loss, state = yield from self.update(batch, self.hidden_state if batch.continues else (), rate)
        self.hidden_state = state if batch.continues else ()
        return loss

    def update(
        self, batch: Batch, state: State, rate: float, plain: bool = False
    ) -> Job[tuple[float, State]]:
        """Learn from any batch, starting from `state` or, if that is empty, a fresh one.

        In the lab a slow update is made aside, by a twin, whose place it then takes. That costs a copy, but
        nothing changes until after the last yield, so the update can be paused or dropped half-way.
        """
        if not (self._lent or (has_callers() and self._is_slow(batch))):
            return self._learn(batch, state, rate, plain)
        self._lent = True
        twin = self._twin()

        def learn() -> tuple[float, State]:
            twin._outworn.clear()
            twin.own_tensors()
            return twin._learn(batch, state, rate, plain)

        result = yield from computed_aside("Updating", self.config, lambda: as_job(learn))
        twin._outworn = {"live": (self.model, self.average, self.optimiser)}
        vars(self).update(vars(twin))
        return result

    def _is_slow(self, batch: Batch) -> bool:
        shape = 1 if batch.inputs.is_floating_point() else len(batch.inputs), batch.size
        if shape not in self._slow:
            self._slow[shape] = self.device.type == "cpu" and updates_slowly(self.config, self.model, *shape)
        return self._slow[shape] or (self._lends and self._average_share(self.step + 1) > 0)

    @property
    def _lends(self) -> bool:
        """Whether its snapshots share its memory, and it is the next change that pays for a copy."""
        return is_large(self.model) and self.device.type == "cpu"

    def _twin(self) -> "Trainer":
        """Another trainer on the same memory."""
        twin = copy(self)
        twin.model = self.model.with_weights(self.optimiser.weights)
        averages = self._tensors()["average"]
        twin.average = self.average.with_weights(averages) if averages else twin.model
        twin.optimiser = copy(self.optimiser)
        return twin

    def own_tensors(self) -> None:
        """Whoever changes a weight in place must call this first."""
        if self._lent:
            self._replace_tensors(lambda _, __, tensor: tensor.clone())
            self._lent = False

    def free_later(self, *copies: object) -> None:
        """Hold these earlier copies of a large model until the next update, in case nobody else does."""
        if self._lends:
            self._outworn["copies"] = copies

    def put_back(self, weights: Snapshot) -> None:
        """Go back to these weights, and keep all else."""
        if self._lends:
            old, self._lent = weights.tensors(self.device), True
            self._replace_tensors(lambda group, name, tensor: old[name] if group == "weights" else tensor)
        else:
            self.own_tensors()
            weights.copy_into(self.model.weights)

    def _replace_tensors(self, new: Callable[[str, str, Tensor], Tensor]) -> None:
        tensors = {
            group: {name: new(group, name, tensor) for name, tensor in named.items()}
            for group, named in self._tensors().items()
        }
        for model, group in ((self.model, "weights"), (self.average, "average")):
            for name, tensor in tensors[group].items():
                model.weights[name].data = tensor
        del tensors["average"]
        vars(self.optimiser).update(tensors)

    def _learn(self, batch: Batch, state: State, rate: float, plain: bool) -> tuple[float, State]:
        choose_threads(self.config)
        generator = self.generator.clone_state()
        setup = self.set_up(batch, generator, plain)
        state = state or self.model.start(batch.size)
        rate *= rate_multiple(self.config, batch.targets)
        if can_factor(self.config, batch.inputs.numel()):
            loss, state = self._descend_in_place(setup.batch, state, rate)
        else:
            loss, gradients, state = self.gradients(setup, state)
            self.optimiser.step(gradients, setup.rows, rate, self.config)
        self.step, self.generator, self.snapshots = self.step + 1, generator, {}
        if share := self._average_share(self.step):
            recent = [weight.data for weight in self.average.weights.values()]
            torch._foreach_lerp_(recent, list(self.optimiser.weights.values()), share)
        return loss, state

    def _descend_in_place(self, batch: Batch, state: State, rate: float) -> tuple[float, State]:
        assert self.task.vocabulary
        tape = FactoredTape(len(self.task.vocabulary))
        loss, state = loss_of(tape, self.model, *batch[:2], state)
        tape.descend(loss, rate)
        return loss.item(), tuple(map(Tensor.detach, state))

    def gradients(self, setup: Setup, state: State) -> tuple[float, dict[str, Tensor], State]:
        """The batch's mean loss, its gradient for each leaf, and the state after the batch."""
        loss, state = loss_of(setup.tape, self.model, *setup.batch[:2], state, setup.correction)
        total = torch.autograd.grad(loss, list(setup.leaves.values()), materialize_grads=True)
        return loss.item(), dict(zip(setup.leaves, total, strict=True)), tuple(map(Tensor.detach, state))

    def _average_share(self, step: int) -> float:
        """The average leans on the last fifth of the run. A large model joins it less often, to save time."""
        if self.average is self.model:
            return 0.0
        interval = 1 + min(self.model.size // 1_000_000, step // 20)
        return 0.0 if step % interval else 5 * interval / (step + 4)

    def set_up(self, batch: Batch, generator: torch.Generator, plain: bool = False) -> Setup:
        """A `plain` pass has neither dropout nor a sampled softmax."""
        weights = self.model.weights
        leaves: dict[str, Tensor] = {name: each for name, each in weights.items() if each.requires_grad}
        rows = correction = None
        overrides: dict[Tensor, Tensor] = {}
        if self.sampler and not plain:
            rows, correction, batch = self.sampler.draw(batch, generator)
            rows, correction = rows.to(self.device), correction.to(self.device)
            for table in map(weights.__getitem__, self.model.vocabulary_parameters):
                overrides[table] = table.data.index_select(0, rows).requires_grad_(table.requires_grad)
            leaves = {name: overrides.get(leaf, leaf) for name, leaf in leaves.items()}
        batch = Batch(batch.inputs.to(self.device), batch.targets.to(self.device), batch.continues)
        tape = Tape(0.0 if plain else self.dropout, generator, overrides)
        return Setup(tape, batch, leaves, rows, correction)

    @property
    def dropout(self) -> float:
        """The share that the next update drops."""
        if not (ramp := self.config.dropout_ramp):
            return self.config.dropout
        return self.config.dropout * min(max((self.step / self.task.steps_per_epoch - 1) / ramp, 0), 1)

    def finite(self) -> bool:
        return bool(sum(weight.sum() for weight in self.optimiser.weights.values()) * 0 == 0)

    def snapshot(self, group: str) -> Snapshot:
        if group not in self.snapshots:
            self.snapshots[group] = Snapshot.of(self._tensors()[group], copy=not self._lends)
            self._lent |= self._lends
        return self.snapshots[group]

    @property
    def predicting(self) -> Snapshot:
        return self.snapshot("weights" if self.average is self.model else "average")

    def checkpoint(self) -> Checkpoint:
        tensors = {group: self.snapshot(group) for group in self._tensors()}
        state = [part.cpu().numpy().copy() for part in self.hidden_state]
        return Checkpoint(self.step, self.optimiser.rule, tensors, state, self.generator.get_state().numpy())

    def restore(self, checkpoint: Checkpoint) -> None:
        self.own_tensors()
        self.optimiser, self.snapshots = Optimiser(self.model, self.config.optimiser), {}
        for group, tensors in self._tensors().items():
            # Another rule's moments would mean nothing to this one.
            if group not in self.optimiser.tensors() or checkpoint.optimiser == self.optimiser.rule:
                checkpoint.tensors[group].copy_into(tensors)
                self.snapshots[group] = checkpoint.tensors[group]
        self.step = checkpoint.step
        self.hidden_state = tuple(torch.tensor(part, device=self.device) for part in checkpoint.hidden_state)
        self.generator.set_state(torch.tensor(checkpoint.generator))

    def _tensors(self) -> dict[str, dict[str, Tensor]]:
        average = {} if self.average is self.model else self.average.state_dict()
        return {"weights": self.optimiser.weights, "average": average, **self.optimiser.tensors()}
