"""What a single unit computes."""

from typing import get_args

import torch
from torch import Tensor

from engine.api.config import Activation
from engine.api.errors import UserError
from engine.api.points.unit import ActivationCurve, GetUnit, Unit
from engine.data.tables.points import Points
from engine.graph.operations import ACTIVATIONS
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.tasks.examples import logits
from engine.tasks.task import split_target
from engine.trace.passes import read_example

REACH = 6


@handles(GetUnit)
def unit(lab: Lab, request: GetUnit) -> Unit:
    run = lab.neural
    trainer, points = run.trainer, run.data
    if "unit" not in run.config.kind.traits or not isinstance(points, Points):
        raise UserError("This view shows a single unit. Choose the perceptron.")
    example = read_example(trainer, request.example)
    z = logits(trainer.model, example.batch.inputs)[0]
    weight, bias = (each.numpy(force=True) for each in trainer.model.parameters())
    along = torch.arange(-20 * REACH, 20 * REACH + 1) / 20
    return Unit(
        names=example.inputs,
        x=example.batch.inputs[0].numpy(),
        scale=points.scale,
        offset=points.offset,
        target=split_target(example.text)[1],
        w=weight[0].copy(),
        b=bias.item(),
        z=z.item(),
        activation=trainer.model.output,
        along=along.numpy(),
        curves={name: _curve(name, torch.cat([along, z])) for name in get_args(Activation)},
    )


def _curve(name: str, z: Tensor) -> ActivationCurve:
    y = ACTIVATIONS[name].compute(z.requires_grad_())
    values, slopes = y.detach().numpy(), torch.autograd.grad(y.sum(), z)[0].numpy()
    return ActivationCurve(values[:-1], slopes[:-1], float(values[-1]), float(slopes[-1]))
