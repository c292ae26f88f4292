"""Every head at once: as thumbnails, and ranked by what it does."""

from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from engine.analysis.attention.probe import WORK
from engine.analysis.attention.reading import followed, reading
from engine.analysis.attention.repeats import habits
from engine.analysis.shared_job import remembered
from engine.api.attention import GetHeads, HeadRanking, Heads
from engine.api.jobs import Job, Progress, reporting
from engine.experiments.run import Run
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

PIXELS = 400
"""About how many fit across all the thumbnails together."""
TRIAL_WORK = 5 * WORK
"""The most multiplications in one block's pass, as heads are switched off side by side."""


@handles(GetHeads)
def heads(lab: Lab, request: GetHeads) -> Job[Heads]:
    run, subject = lab.experiment.run, request.subject
    read = yield from reading(run, subject)
    config, length = read.probe.config, len(read.starts)
    square = -(-length // max(int(PIXELS / (config.depth * config.heads) ** 0.5), 8))
    layers = []
    for layer in range(config.depth):
        patterns = read.patterns(layer)
        patterns[:, :, 0] = 0  # Idle heads rest on the start token, which would hide what busy ones do.
        layers.append(functional.max_pool2d(patterns, square, ceil_mode=True).numpy())
        yield from read.probe.spent(patterns.numel() * 10 * config.d)
    result = Heads(np.stack(layers))
    if request.search is None:
        return result

    def so_far(progress: Progress) -> Progress:
        return replace(progress, partial=replace(result, ranking=progress.partial))

    if request.search == "effect":
        job = remembered(run, "effects", lambda: effects(run, request), (subject, request.focus))
        return replace(result, ranking=(yield from job.wait(so_far)))
    found = yield from remembered(run, "habits", lambda: habits(run, subject.off), subject.off).wait(so_far)
    return replace(result, ranking=HeadRanking(request.search, found[request.search], ""))


def effects(run: Run, request: GetHeads) -> Job[HeadRanking]:
    """How the followed token's probability changes when each head alone is switched off."""
    read = yield from reading(run, request.subject)
    id_, _ = yield from followed(run, request.subject, request.focus)
    probe, place = read.probe, read.place(request.focus.place)
    (done, position), (depth, count) = read.window(place), probe.keep.shape
    angles = None if done.angles is None else done.angles[:, : position + 1]
    before = read.chances(read.log_probs(place), id_)
    ranking = HeadRanking("effect", np.full((depth, count), np.nan), run.vocabulary.label(id_))
    together = max(TRIAL_WORK * depth // ((position + 1) * probe.model.inner_size), 1)

    def so_far() -> Progress:
        fraction = float(np.isfinite(ranking.scores).mean()) ** 2
        return Progress("Switching off each head", fraction, replace(ranking, scores=ranking.scores.copy()))

    # The layers below a head need not be run again, so the last layers are the quickest, and come first.
    for layer in reversed(range(depth)):
        trials = probe.keep[layer] * (1 - torch.eye(count, device=probe.keep.device))
        for first in range(0, count, together):
            keep = trials[first : first + together]
            tape, x = probe.tape({layer: keep}), done.streams[layer][: position + 1].expand(-1, len(keep), -1)
            for later in range(layer, depth):
                x = yield from reporting(probe.through(tape, later, x, angles), so_far())
            after = read.chances(probe.log_probs(x[-1]), id_)
            ranking.scores[layer, first : first + together] = after - before
    return ranking
