"""How far back the gradient reaches, and how long a wait a model's memory survives."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from engine.analysis.held_out import held_out
from engine.api import memory as api
from engine.api.arrays import Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.roles import Role
from engine.data.builtin.memory import COLOURS, LONGEST_WAIT, question
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import END, RARE
from engine.experiments.choosing import alike, smoothed
from engine.experiments.neural import NeuralRun
from engine.graph.tape import Tape
from engine.inference.sampling import after
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.models.recurrent import Recurrent

FARTHEST = 50


def _is_memory_test(lab: Lab) -> bool:
    run = lab.experiment.run
    return run.config.source == "memory" and RARE not in run.vocabulary.ids(COLOURS)


@handles(api.GetGradientReach)
def gradient_reach(lab: Lab, _: api.GetGradientReach) -> Job[api.GradientReach]:
    experiment, corpus = lab.experiment, lab.experiment.run.corpus
    if _is_memory_test(lab):
        ids = corpus.vocabulary.encode(f"{question(COLOURS[0], FARTHEST - 1)} {COLOURS[0]}")
    else:
        ids = _held_out_sequence(corpus)
    curves = []
    for title, run in alike(experiment).items():
        if isinstance(run, NeuralRun) and isinstance(model := run.model(), Recurrent):
            curves += [api.GradientNorms(title, *each) for each in gradient_norms(model, ids).items()]
            yield Progress("Following the gradient")
    if not curves:
        raise UserError("This needs a recurrent model. Add one.")
    return api.GradientReach(corpus.vocabulary.label(int(ids[-1])), tuple(curves))


def _held_out_sequence(corpus: Corpus) -> Ints:
    """Held-out tokens that a model reads without starting afresh, ending in a word if they can."""
    ids = held_out(corpus)[:3000]
    if corpus.restarts:
        ids = max(np.split(ids, np.flatnonzero(ids == END) + 1), key=len)
    words = (at for at in range(FARTHEST + 1, len(ids)) if corpus.vocabulary.words[ids[at]].strip().isalpha())
    return ids[: next(words, FARTHEST + 1) + 1][-FARTHEST - 2 :]


@torch.enable_grad()
def gradient_norms(model: Recurrent, ids: Ints) -> dict[Role, tuple[float, ...]]:
    """Of the last token's loss, at each part of the top layer's state, the latest first."""
    parts, top = model.cells[-1].state, f"layers.{len(model.cells) - 1}"
    taps: dict[str, list[Tensor]] = {name: [] for name in parts}
    tape = Tape(hooks={f"{top}.{name}": partial(_tap, kept) for name, kept in taps.items()})
    steps, _ = model(tape, torch.tensor([END, *ids[:-1]], device=model.device)[:, None], model.start(1))
    # In double precision, as a model that is all but sure would otherwise have no loss left to follow.
    loss = -model.logits(tape, steps[-1]).cpu().double().log_softmax(1)[0, int(ids[-1])]
    norms = {}
    for name, kept in taps.items():
        gradients = torch.autograd.grad(loss, kept[:1:-1] or kept, retain_graph=True, materialize_grads=True)
        norms[parts[name]] = tuple(float(each.cpu().double().norm()) for each in gradients)
    return norms


def _tap(kept: list[Tensor], value: Tensor) -> Tensor:
    """Adds a zero, whose gradient is the value's own."""
    kept.append(torch.zeros_like(value, requires_grad=True))
    return value + kept[-1]


@handles(api.GetRecall)
def recall(lab: Lab, _: api.GetRecall) -> Job[api.Recall | None]:
    if not _is_memory_test(lab):
        return None
    experiment, vocabulary = lab.experiment, lab.experiment.run.vocabulary
    colours, (tick, say) = vocabulary.ids(COLOURS), vocabulary.encode(question("", 1))[:, None]
    shares = {}
    for title, run in smoothed(alike(experiment)).items():
        predictor, right = (yield from run.predictor()), np.zeros(FARTHEST + 1)
        for place in range(len(colours)):
            state = yield from after(predictor, vocabulary, colours[place : place + 1])
            for wait in range(FARTHEST + 1):
                bets = torch.tensor(predictor.predict(predictor.read(say, state))[colours]).softmax(0)
                right[wait] += float(bets[place]) / len(colours)
                state = predictor.read(tick, state)
            yield Progress("Testing")
        shares[title] = tuple(right.tolist())
    return api.Recall(shares, 1 / len(COLOURS), LONGEST_WAIT)
