"""One example's pass, as the next update would run it, with the trainer left as it was."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from engine.api.jobs import finish
from engine.api.roles import Role
from engine.api.stepper import PassOptions
from engine.graph.parameter import Parameter
from engine.graph.recorder import Recorder
from engine.graph.rules import Operation
from engine.graph.tape import State, Tape
from engine.models.objective import loss_of
from engine.models.recurrent import Recurrent
from engine.tasks.task import Example
from engine.training.trainer import Setup, Trainer


class Tracer(Recorder):
    """Autograd follows the values but not the weights, which would cost a whole gradient for each use."""

    def apply(self, operation: Operation, name: str, *inputs: Tensor, role: Role | None = None) -> Tensor:
        value = super().apply(operation, name, *inputs, role=role)
        if not value.requires_grad and any(isinstance(each, Parameter) for each in inputs):
            value.requires_grad_()
        return value


def read_example(trainer: Trainer, text: str) -> Example:
    return trainer.task.example(text if text.strip() else trainer.task.pick(0), trainer.model)


@dataclass(frozen=True)
class Pass:
    trainer: Trainer
    example: Example
    plain: bool
    generator: torch.Generator
    """The random state, so that every repeat draws the same candidates and dropout masks."""

    @classmethod
    def of(cls, trainer: Trainer, options: PassOptions) -> Self:
        example = read_example(trainer, options.example)
        return cls(trainer, example, not options.as_trained, trainer.generator.clone_state())

    def set_up(self) -> Setup:
        return self.trainer.set_up(self.example.batch, self.generator.clone_state(), self.plain)

    @torch.no_grad()
    def state(self) -> State:
        """The state after the earlier words, which truncated backpropagation does not reach."""
        model, earlier = self.trainer.model, self.example.earlier
        if isinstance(model, Recurrent) and earlier is not None and len(earlier):
            return model.forward(Tape(), earlier.to(self.trainer.device), model.start(1))[1]
        return model.start(1)

    def loss(self, setup: Setup, tape: Tape, state: State) -> Tensor:
        return loss_of(tape, self.trainer.model, *setup.batch[:2], state, setup.correction)[0]

    def record(self) -> tuple[Setup, Recorder]:
        setup = self.set_up()
        tracer = Tracer(setup.tape)
        tracer.overrides = {
            weight: setup.tape.overrides.get(weight, weight).detach()
            for weight in self.trainer.model.parameters()
        }
        # The state is a leaf, so that the gradient that is dropped at the cut-off can be shown.
        self.loss(setup, tracer, tuple(part.clone().requires_grad_() for part in self.state()))
        return setup, tracer

    def gradients(self) -> dict[str, Tensor]:
        """Each weight's gradient, just as the update finds them."""
        return self.trainer.gradients(self.set_up(), self.state())[1]

    def take_update(self, rate: float) -> None:
        finish(self.trainer.update(self.example.batch, self.state(), rate, self.plain))
