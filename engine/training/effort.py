"""Which work is too long for the lab's own thread. The numbers come out the same on either.

Effort is counted in multiplications, with everything else as so many of them as would take as long.
"""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor

from engine.api.aside import aside, give_way
from engine.api.config import Config
from engine.api.jobs import Job
from engine.api.roles import MATRICES
from engine.models.model import Model
from engine.training.devices import choose_threads
from engine.training.optimiser import NEWTON_SCHULZ

T = TypeVar("T")

QUICK = 7_500_000_000
"""About 60 ms on two cores."""
LARGE = 8_000_000
"""Parameters. With more, even copying the weights and their moments is not quick."""
FETCH = 16
"""Fetching a matrix takes as long as multiplying this many vectors by it."""
PER_WEIGHT, PER_TOKEN, PER_STEP = 300, 50_000, 20_000_000
"""The optimiser's arithmetic; and in each layer, the activations and Python's calls for one time step."""


def is_large(model: Model) -> bool:
    return model.size > LARGE


def updates_slowly(config: Config, model: Model, steps: int, batch_size: int) -> bool:
    traits, tokens = config.traits, steps * batch_size
    # About half of a batch's tokens are distinct words.
    rows = tokens // 2 + config.samples if config.samples else None
    products = effort = 0
    for name, weight in model.weights.items():
        used = (weight[:rows] if name in model.vocabulary_parameters else weight).numel()
        effort += PER_WEIGHT * used
        if weight.role != "embedding table" or (config.tied and "text" in traits):
            products += used
        if config.optimiser == "muon" and weight.role in MATRICES:
            effort += NEWTON_SCHULZ * min(weight.shape) * (2 * used + min(weight.shape) ** 2)
    if "recurrent" in traits:
        effort += steps * config.depth * PER_STEP
        tokens = steps * max(batch_size, FETCH)
    if "attention" in traits:
        products += 5 * steps * config.hidden * config.depth  # Two products, each too small for full speed.
    # Each product of the forward pass has two in the backward pass.
    return effort + tokens * (3 * products + PER_TOKEN * config.depth) > QUICK


def scores_slowly(config: Config, model: Model) -> bool:
    deep = "recurrent" in config.traits and config.depth > 3
    long = "attention" in config.traits and updates_slowly(config, model, config.context, 1)
    return is_large(model) or deep or long


def computed_aside(label: str, config: Config, start: Callable[[], Job[T]]) -> Job[T]:
    """`aside`, on a thread that computes just as the lab's does, and gives way all through a pass."""

    def job() -> Job[T]:
        torch.set_flush_denormal(True)
        choose_threads(config)
        with torch.autograd.graph.saved_tensors_hooks(_giving_way, _giving_way):
            return (yield from start())

    return aside(label, job())


def _giving_way(saved: Tensor) -> Tensor:
    give_way()
    return saved.detach()
