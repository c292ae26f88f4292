"""A recurrent model held still, so that its units can be read or ablated. Training never sees it."""

from collections.abc import Collection
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from engine.api.arrays import Floats, Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.recurrent import ColourScale
from engine.api.roles import GATES, STATES
from engine.data.texts.vocabulary import END
from engine.experiments.neural import NeuralRun
from engine.graph.recorder import Node, Recorder
from engine.graph.tape import State, Tape
from engine.models.predictor import NeuralPredictor
from engine.models.recurrent import Recurrent

SCALES = {"sigmoid": ColourScale(1, False), "step": ColourScale(1, False), "tanh": ColourScale(1, True)}
WORK = 100_000_000
"""Multiplications between yields."""
STEPS = 32
SEQUENCE_LENGTH = 256
RUN_UP = 48
"""Tokens read before a stretch, so that its state has a past."""
ALL = slice(None)


@torch.no_grad()
def record(model: Recurrent, ids: Ints) -> Recorder:
    """A pass over a segment's start and then these tokens."""
    model(tape := Recorder(), torch.tensor([END, *ids], device=model.device)[:, None], model.start(1))
    return tape


def signal_nodes(tape: Recorder) -> list[Node]:
    """The states, gates and candidates of every layer, each once."""
    nodes = (node for role in (*STATES, *GATES, "candidate") for node in tape.with_role(role))
    return list({node.name: node for node in nodes if node.operation}.values())


class Probe:
    """Units are numbered through all the layers: the first layer's, then the second's."""

    def __init__(self, run: NeuralRun, signal: str = "") -> None:
        model = run.model()
        if not isinstance(model, Recurrent):
            raise UserError("This model has no hidden state that it carries along. Select a recurrent one.")
        self.model, self.corpus, self.step = model, run.corpus, run.step
        self.units = model.config.depth * model.config.hidden
        self._nodes: dict[str, list[Node]] = {}
        """Each signal's node in every layer."""
        for node in signal_nodes(record(model, np.zeros(0, int))):
            self._nodes.setdefault(node.name.rpartition(".")[2], []).append(node)
        self.signals = {name: f"{nodes[0].role} {name}" for name, nodes in self._nodes.items()}
        self.signal = signal if signal in self.signals else next(iter(self.signals))

    def predictor(self, ablated: Collection[int] = ()) -> NeuralPredictor:
        """`ablated` units of the state are held at zero, so that nothing above or after hears them."""
        keep = torch.ones(self.units, device=self.model.device)
        keep[list(ablated)] = 0
        hooks = {
            node.name: mask.mul
            for nodes in self._nodes.values()
            for node, mask in zip(nodes, keep.chunk(len(nodes)), strict=True)
            if node.role in STATES
        }
        return NeuralPredictor(self.model, self.corpus.restarts, Tape(hooks=hooks) if ablated else None)

    def scale(self, values: Floats) -> ColourScale:
        """The signal's own range where it has one, or else a power of two that covers these values."""
        made_by = self._nodes[self.signal][0].operation
        assert made_by
        if fixed := SCALES.get(made_by.name):
            return fixed
        largest = max(float(np.abs(values).max(initial=0)), 1.0)
        return ColourScale(float(2 ** np.ceil(np.log2(largest))), made_by.name != "relu")

    def affordable(self, most: int) -> int:
        """How many tokens, up to `most`, can be read in a moment."""
        return min(max(50 * WORK // self.model.inner_size, 1000), most)

    def read(self, ids: Ints) -> Job[Floats]:
        """(tokens, units): the signal after each token of a text. In a list, each item starts afresh."""
        inputs = np.append(END, ids)
        starts = np.flatnonzero(inputs == END).tolist() if self.corpus.restarts else [0]
        parts = []
        for start, stop in pairwise([*starts, len(inputs)]):
            parts.append((yield from self._read_batch(inputs[start:stop, None], ALL))[:, 0])
        return np.concatenate(parts)[1:]

    def scan(self, ids: Ints, units: slice = ALL) -> Job[tuple[Ints, Floats]]:
        """Places in a long text, and the signal at each. Its items, or stretches of it, go side by side."""
        if self.corpus.restarts:
            stops = np.append(np.flatnonzero(ids == END), len(ids))
            starts, lead = np.append(0, stops[:-1] + 1), 1
        else:
            starts, lead = np.arange(0, len(ids), SEQUENCE_LENGTH), RUN_UP
            stops = np.minimum(starts + SEQUENCE_LENGTH, len(ids))
        found, values = [], []
        batch_size = min(max(WORK // self.model.inner_size, 1), 512)
        for first in range(0, len(starts), batch_size):
            start, stop = starts[first : first + batch_size], stops[first : first + batch_size]
            places = (
                np.maximum(start - lead, -1)
                + np.arange(lead + min((stop - start).max(), SEQUENCE_LENGTH))[:, None]
            )
            inputs = np.where(places < 0, END, ids.take(places, mode="clip"))
            wanted = (places >= start) & (places < stop)
            found.append(places[wanted])
            values.append((yield from self._read_batch(inputs, units))[wanted])
        return np.concatenate(found), np.concatenate(values)

    def _read_batch(self, inputs: Ints, units: slice) -> Job[Floats]:
        """(time, batch, units) for (time, batch) ids, each sequence from a fresh state."""
        batch_size = inputs.shape[1]
        steps = min(max(WORK // (batch_size * self.model.inner_size), 1), STEPS)
        state, parts = self.model.start(batch_size), []
        for start in range(0, len(inputs), steps):
            values, state = self._watch(inputs[start : start + steps], state)
            parts.append(values[..., units].cpu().numpy().copy())
            yield Progress("Reading", start / len(inputs))
        return np.concatenate(parts)

    @torch.no_grad()
    def _watch(self, inputs: Ints, state: State) -> tuple[Tensor, State]:
        """(time, batch, units) of the signal, and the state afterwards."""
        seen: dict[str, list[Tensor]] = {node.name: [] for node in self._nodes[self.signal]}
        tape = Tape(hooks={name: partial(_keep, values) for name, values in seen.items()})
        _, state = self.model(tape, torch.tensor(inputs, dtype=torch.long, device=self.model.device), state)
        return torch.cat([torch.stack(values[-len(inputs) :]) for values in seen.values()], -1), state


def _keep(values: list[Tensor], value: Tensor) -> Tensor:
    values.append(value)
    return value
