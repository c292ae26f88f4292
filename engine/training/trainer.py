"""One model, and the ordinary training step."""

from pkgutil import resolve_name
from typing import NamedTuple

import torch
from torch import Tensor

from engine.api.arrays import Tree
from engine.api.experiment import Experiment
from engine.api.problem import Problem
from engine.data.corpus import Corpus
from engine.data.datasets import FAMILIES, Data
from engine.graph.tape import State, Tape
from engine.models.model import Model
from engine.tasks.task import Batch, Task
from engine.training.candidates import Sampler
from engine.training.devices import choose_device, choose_threads
from engine.training.objective import loss_of
from engine.training.optimiser import Optimiser
from engine.training.tensors import from_arrays, to_arrays


class Setup(NamedTuple):
    """A batch made ready for one update: everything that is drawn at random before the pass."""

    tape: Tape
    batch: Batch
    leaves: dict[str, Tensor]
    """What the gradient is taken against: each trained parameter, or its stand-in."""
    rows: Tensor | None = None
    correction: Tensor | None = None


class Trainer:
    def __init__(self, experiment: Experiment, data: Data) -> None:
        torch.set_flush_denormal(True)
        choose_threads(experiment)
        self.generator = torch.Generator().manual_seed(experiment.seed)
        self.model: Model = resolve_name(experiment.kind.code)(experiment, data, self.generator)
        self.device = choose_device(experiment, self.model)
        self.model.to(self.device)
        self.average = self.model.clone() if experiment.average else self.model
        """The weights that predict: a running average of the model's, or the model itself."""
        self.parameters = dict(self.model.named_parameters())
        self.optimiser = Optimiser(self.model, experiment.optimiser)
        self.sampler = None
        if isinstance(data, Corpus) and 0 < experiment.samples < len(data.vocabulary):
            if experiment.one_hot:  # The sampler renumbers the words, which would scramble the input.
                raise Problem("One-hot input needs the whole vocabulary. Set Sampled words to 0.")
            self.sampler = Sampler(
                data.vocabulary.expected_counts(experiment.word_dropout), experiment.samples
            )
        self.retune(experiment, data)
        self.step = 0
        self.carried: State = ()

    def retune(self, experiment: Experiment, data: Data) -> None:
        self.experiment = experiment
        if experiment.optimiser != self.optimiser.rule:
            self.optimiser = Optimiser(self.model, experiment.optimiser)
        self.task: Task = resolve_name(FAMILIES[experiment.kind.family].task)(experiment, data, self.model)

    def advance(self, rate: float) -> float:
        """Learn from the next batch. Returns its loss, which a sampled softmax only estimates."""
        batch = self.task.batch(self.step)
        loss, state = self.update(batch, self.carried if batch.continues else (), rate)
        self.carried = tuple(part.detach() for part in state) if batch.continues else ()
        return loss

    def update(self, batch: Batch, state: State, rate: float) -> tuple[float, State]:
        """Learn from any batch, starting from `state` or, if that is empty, a fresh one."""
        choose_threads(self.experiment)
        setup = self.set_up(batch, self.generator)
        state = state or self.model.start(batch.inputs.shape[-1])
        loss, state = loss_of(setup.tape, self.model, setup.batch, state, setup.correction)
        gradients = torch.autograd.grad(loss, list(setup.leaves.values()), materialize_grads=True)
        self.optimiser.step(
            dict(zip(setup.leaves, gradients, strict=True)), setup.rows, rate, self.experiment
        )
        self.step += 1
        if self.average is not self.model:
            self._update_average()
        return loss.item(), state

    def _update_average(self) -> None:
        """It leans on the last fifth of the run. A large model joins it less often, to save time."""
        weights = list(self.optimiser.weights.values())
        interval = 1 + min(sum(map(torch.numel, weights)) // 1_000_000, self.step // 20)
        if self.step % interval == 0:
            recent = [parameter.data for parameter in self.average.parameters()]
            torch._foreach_lerp_(recent, weights, 5 * interval / (self.step + 4))

    def set_up(self, batch: Batch, generator: torch.Generator) -> Setup:
        leaves: dict[str, Tensor] = {name: p for name, p in self.parameters.items() if p.requires_grad}
        rows = correction = None
        stand_ins: dict[Tensor, Tensor] = {}
        if self.sampler:
            rows, correction, batch = self.sampler.draw(batch, generator)
            rows, correction = rows.to(self.device), correction.to(self.device)
            for name, table in self.parameters.items():
                if name in self.model.by_word:
                    stand_ins[table] = table.data.index_select(0, rows).requires_grad_(table.requires_grad)
            leaves = {name: stand_ins.get(leaf, leaf) for name, leaf in leaves.items()}
        batch = Batch(batch.inputs.to(self.device), batch.targets.to(self.device), batch.continues)
        return Setup(Tape(self.experiment.dropout, generator, stand_ins), batch, leaves, rows, correction)

    def finite(self) -> bool:
        return bool(sum(weight.sum() for weight in self.optimiser.weights.values()) * 0 == 0)

    def state(self) -> Tree:
        """A copy of all that the next update depends on."""
        return {
            "step": self.step,
            "optimiser": self.optimiser.rule,
            "tensors": {group: to_arrays(tensors) for group, tensors in self._tensors().items()},
            "carried": [part.cpu().numpy().copy() for part in self.carried],
            "generator": self.generator.get_state().numpy(),
        }

    def restore(self, state: Tree) -> None:
        self.optimiser = Optimiser(self.model, self.experiment.optimiser)
        for group, tensors in self._tensors().items():
            # Another rule's moments would mean nothing to this one.
            if group not in self.optimiser.tensors() or state["optimiser"] == self.optimiser.rule:
                from_arrays(tensors, state["tensors"][group])
        self.step = int(state["step"])
        self.carried = tuple(torch.tensor(part, device=self.device) for part in state["carried"])
        self.generator.set_state(torch.tensor(state["generator"]))

    def _tensors(self) -> dict[str, dict[str, Tensor]]:
        average = {} if self.average is self.model else self.average.state_dict()
        return {"weights": self.model.state_dict(), "average": average, **self.optimiser.tensors()}
