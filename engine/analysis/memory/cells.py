"""Every value inside a recurrent cell as it reads, taken from the tape."""

import numpy as np
import torch

from engine.analysis.examples import or_example
from engine.analysis.passages import typed
from engine.analysis.recurrent.probe import Probe, record, signal_nodes
from engine.api import memory as api
from engine.api.arrays import Floats, Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.recurrent import Passage
from engine.api.roles import Role
from engine.data.builtin.memory import COLOURS
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import END, RARE, SPECIAL
from engine.graph.recorder import Recorder
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.models.elman import ElmanCell

PAPER_TOKENS = 8
CELL_TOKENS = 60


def _read(corpus: Corpus, text: str, most: int) -> tuple[Passage, Ints]:
    passage, ids = typed(corpus.vocabulary, or_example(corpus, text), most)
    if not len(ids):
        raise UserError("Type a few words.")
    return passage, ids


def _over_time(tape: Recorder, name: str) -> Floats:
    """(time, units)"""
    steps = [node.value for node in tape.nodes.values() if node.name == name and node.operation]
    return torch.cat(steps).cpu().numpy()


@handles(api.WorkElman)
def work_elman(lab: Lab, request: api.WorkElman) -> api.ElmanSteps:
    model = Probe(lab.neural).model
    cell = model.cells[0]
    if not isinstance(cell, ElmanCell) or max(cell.hidden.size, cell.inputs.size) > api.ON_PAPER:
        raise UserError(
            f"To work on paper, select an RNN and set Hidden units and Embedding to {api.ON_PAPER} or less."
        )
    passage, ids = _read(lab.neural.corpus, request.text, PAPER_TOKENS)
    tape, width = record(model, ids), cell.inputs.size
    joined, sums, states = (_over_time(tape, f"layers.0.{name}") for name in "xah")
    weights = cell.W.detach().cpu().numpy()
    bias = np.zeros(len(weights)) if cell.b is None else cell.b.detach().cpu().numpy()
    return api.ElmanSteps(
        passage, model.config.activation, weights[:, :width], weights[:, width:], bias,
        states[0], joined[1:, :width], sums[1:], states[1:],
    )  # fmt: skip


@handles(api.WatchCell)
def watch_cell(lab: Lab, request: api.WatchCell) -> Job[api.CellSteps]:
    model, corpus = Probe(lab.neural).model, lab.neural.corpus
    passage, ids = _read(corpus, request.text, CELL_TOKENS)
    values = _by_role(record(model, ids))
    if not {"cell state", "forget gate", "input gate", "output gate", "candidate"} <= values.keys():
        raise UserError("This model has no cell state with three gates. Select an LSTM.")
    yield Progress("Reading")
    rivals = [*corpus.vocabulary.ids(COLOURS).tolist(), SPECIAL, END]
    rival = next(id_ for id_ in rivals if id_ not in (RARE, *ids[:1]))
    other = _by_role(record(model, np.append(rival, ids[1:])))["cell state"]
    own = np.tanh(values["cell state"][1:])
    keeping = np.abs(own - np.tanh(other[1:])).min(axis=0) / (1 + np.ptp(own, axis=0))
    return api.CellSteps(passage, values, corpus.vocabulary.label(rival), other, int(keeping.argmax()))


def _by_role(tape: Recorder) -> dict[Role, Floats]:
    """Units are numbered through all the layers."""
    found: dict[Role | None, dict[str, Floats]] = {}
    for node in signal_nodes(tape):
        found.setdefault(node.role, {})[node.name] = _over_time(tape, node.name)
    return {role: np.hstack(list(layers.values())) for role, layers in found.items() if role}
