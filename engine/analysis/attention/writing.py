"""A transformer writing on, and what it and a recurrent model keep in order to."""

from dataclasses import replace

import numpy as np
import torch

from engine.analysis.attention.probe import Probe
from engine.analysis.attention.reading import tokens_of, window_starts
from engine.api.attention import Continue, GetMemories, Memories, Memory, Subject
from engine.api.jobs import Job, Progress
from engine.api.sampling import Sampling
from engine.experiments.run import Run
from engine.inference.predictor import Predictor
from engine.inference.sampling import after, continuation
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.models.context import KeyValues
from engine.models.predictor import NeuralPredictor, Prefix


def _predictor(run: Run, subject: Subject) -> Job[Predictor]:
    if not subject.off:
        return (yield from run.predictor())
    probe = Probe(run, subject.off)
    return NeuralPredictor(probe.model, run.restarts, probe.tape(), run.vocabulary.start)


@handles(Continue)
def write_on(lab: Lab, request: Continue) -> Job[tuple[str, ...]]:
    run, vocabulary, written = lab.experiment.run, lab.experiment.run.vocabulary, [*request.subject.written]
    predictor = yield from _predictor(run, request.subject)
    state = yield from after(predictor, vocabulary, tokens_of(run, request.subject).ids[1:])
    sampling = Sampling(length=request.count, seed=len(written))
    chosen = [] if request.first is None else vocabulary.ids([request.first]).tolist()
    for done, (id_, _) in enumerate(continuation(predictor, vocabulary, state, sampling, chosen), 1):
        written.append(vocabulary.word(id_))
        if done < request.count:
            yield Progress("Writing", done / request.count)
    return tuple(written)


@handles(GetMemories)
def memories(lab: Lab, request: GetMemories) -> Job[Memories]:
    experiment, subject = lab.experiment, request.subject
    run, titles = experiment.run, experiment.titles()
    probe, tokens = Probe(run), tokens_of(run, subject)
    head = probe.nearest(request.head)
    prefix: Prefix = yield from after((yield from _predictor(run, subject)), run.vocabulary, tokens.ids[1:])
    kept: KeyValues = prefix.cache[1]
    shared = head.number // probe.blocks[head.layer].attention.group
    keys, values = kept.blocks[head.layer][:, 0, shared, : kept.length].mT.cpu().numpy().copy()
    each = kept.blocks[..., 0, :].numel()
    held = np.arange(len(tokens.ids)) + 1 - window_starts(tokens.ids, probe.model.windows, run.restarts)
    labels = tokens.passage.labels[-kept.length :]
    cache = Memory(titles[experiment.active], labels, {"keys": keys, "values": values}, held * each)
    for other, title in zip(experiment.runs, titles, strict=True):
        if "recurrent" in other.config.traits:
            # It may cut the text into other tokens.
            text = replace(subject, text="".join(tokens.passage.pieces), written=())
            ids = tokens.ids if other.vocabulary == run.vocabulary else tokens_of(other, text).ids
            prefix = yield from after((yield from other.predictor()), other.vocabulary, ids[1:])
            state = torch.cat([part.flatten() for part in prefix.cache]).cpu().numpy()
            sizes = np.full(len(tokens.ids), len(state))
            return Memories(tokens.passage, head, cache, Memory(title, (), {"state": state[:, None]}, sizes))
    return Memories(tokens.passage, head, cache, None)
