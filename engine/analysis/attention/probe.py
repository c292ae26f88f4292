"""A transformer held still and run one block at a time, so that it can be watched or ablated."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

import torch
from torch import Tensor

from engine.api.arrays import Floats
from engine.api.attention import Head
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.roles import Role
from engine.experiments.run import Run
from engine.graph import attention as ops
from engine.graph.tape import Layer, Tape
from engine.models.transformer import Angles, Block, Transformer

WORK = 500_000_000
"""Multiplications between yields."""


class Switches(Tape):
    """Zeroes what some heads and layers add to the residual stream. Hooks would rule out the fused path."""

    def __init__(self, keep: dict[int, Tensor], layers_off: Iterable[int] = ()) -> None:
        """`keep` gives a layer's heads, side by side, a factor of 0 or 1 for each sequence or for all."""
        super().__init__()
        self.keep, self.layers_off = keep, set(layers_off)
        self.projections: tuple[Tensor, ...] = ()
        """Q, K and V of the latest block."""

    def affines(self, names: Iterable[str], layers: tuple[Layer, ...], x: Tensor) -> Iterable[Tensor]:
        self.projections = tuple(super().affines(names, layers, x))
        return self.projections

    def affine(
        self, name: str, weight: Tensor, x: Tensor, bias: Tensor | None = None, role: Role | None = None
    ) -> Tensor:
        if role not in ("attention output", "MLP output"):
            return super().affine(name, weight, x, bias, role)
        layer = int(self.scopes[0].removeprefix("blocks."))
        if role == "attention output" and layer in self.keep:
            x = x * self.keep[layer]
        return super().affine(name, weight, x, bias, role) * (layer not in self.layers_off)


@dataclass(eq=False)
class WindowPass:
    """One window of tokens on its way through the model."""

    angles: Angles
    streams: list[Tensor]
    """(position, batch, width): before the first block, then after each."""
    projections: list[tuple[Tensor, ...]] = field(default_factory=list)


class Probe:
    def __init__(self, run: Run, off: frozenset[tuple[int, ...]] = frozenset()) -> None:
        model = run.model() if "attention" in run.config.traits else None
        if not isinstance(model, Transformer):
            raise UserError("This model has no attention. Select a transformer.")
        self.model, self.config = model, model.config
        self.blocks = cast("list[Block]", list(model.blocks))
        keep = torch.ones(self.config.depth, self.config.heads, device=model.device)
        for part in off:
            if all(index < size for index, size in zip(part, keep.shape, strict=False)):
                keep[part] = 0
        self.keep = keep
        self.layers_off = [part[0] for part in off if len(part) == 1]
        self._work = 0

    def nearest(self, head: Head) -> Head:
        """A head that was chosen in a larger model may not be in this one."""
        return Head(min(head.layer, self.config.depth - 1), min(head.number, self.config.heads - 1))

    def tape(self, trial: dict[int, Tensor] | None = None) -> Switches:
        """`trial` holds a layer's (batch, head) factors, to switch off another head in each sequence."""
        keep = {layer: row for layer, row in enumerate(self.keep) if not row.all()} | (trial or {})
        wide = {layer: row.repeat_interleave(self.config.d, -1) for layer, row in keep.items()}
        return Switches(wide, self.layers_off)

    def read(self, ids: Tensor) -> Job[WindowPass]:
        """(position, batch) ids that fit in the context."""
        tape = self.tape()
        with torch.inference_mode():
            x, angles = self.model.enter(tape, ids.to(self.model.device))
        result = WindowPass(angles, [x])
        for layer in range(self.config.depth):
            x = yield from self.through(tape, layer, x, angles)
            result.streams.append(x)
            result.projections.append(tape.projections)
        return result

    def through(self, tape: Tape, layer: int, x: Tensor, angles: Angles) -> Job[Tensor]:
        with torch.inference_mode(), tape.scope(f"blocks.{layer}"):
            after: Tensor = self.blocks[layer](tape, x, angles, None)
        yield from self.spent(x[..., 0].numel() * self.model.inner_size // self.config.depth)
        return after

    def spent(self, work: int) -> Job[None]:
        self._work += work
        if self._work > WORK:
            self._work = 0
            yield Progress("Reading")

    @torch.inference_mode()
    def patterns(self, done: WindowPass, layer: int) -> Tensor:
        """(batch, head, query, key), by the model's own operations, with the heads taken for a batch."""
        q, k = (torch.unflatten(each, 2, (-1, self.config.d)) for each in done.projections[layer][:2])
        k = k.repeat_interleave(self.config.heads // k.shape[2], 2)
        q, k = q.flatten(1, 2), k.flatten(1, 2)
        if done.angles is not None:
            q, k = ops.rotated(q, done.angles), ops.rotated(k, done.angles)
        pattern: Tensor = ops.ATTEND.compute(ops.MASK.compute(ops.SCORES.compute(q, k)))
        return pattern.reshape(len(q), -1, self.config.heads, len(q)).permute(1, 2, 0, 3)

    @torch.inference_mode()
    def log_probs(self, x: Tensor) -> Floats:
        """(row, token) for (row, width) vectors of the residual stream, each given the final norm."""
        tape = Tape()
        return self.model.logits(tape, self.model.norm(tape, "n", x)).log_softmax(-1).cpu().numpy()
