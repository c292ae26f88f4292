"""Runs of distinct random tokens, each said twice: where heads look in them, and who can copy them."""

from functools import partial

import numpy as np
import torch

from engine.analysis.attention.probe import WORK, Probe
from engine.analysis.shared_job import remembered
from engine.api.arrays import Floats, Ints
from engine.api.attention import Copier, GetCopying, Search
from engine.api.errors import UserError
from engine.api.jobs import Job
from engine.data.builtin.repeats import LENGTHS
from engine.data.texts.vocabulary import RARE, Vocabulary
from engine.experiments.run import Run
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

LONGEST = 50
MOST_RUNS = 20
"""Of one length."""
EXAMPLE = 7

Off = frozenset[tuple[int, ...]]


def said_twice(probe: Probe, vocabulary: Vocabulary, length: int) -> Ints:
    """(1 + 2 · length, batch) ids, after the start token. A small model or vocabulary gets shorter runs."""
    known = np.sort(vocabulary.learned)
    length = min(length, (probe.config.context - 1) // 2, len(known))
    if length < 2:
        raise UserError("Repeating a run takes a context of 5 or more, and two different tokens or more.")
    count = min(max(WORK // (2 * length * probe.model.inner_size), 1), MOST_RUNS)
    chance = np.random.default_rng(length)
    runs = [
        np.append(vocabulary.start, np.tile(chance.choice(known, length, replace=False), 2))
        for _ in range(count)
    ]
    return np.stack(runs, 1)


def habits(run: Run, off: Off = frozenset()) -> Job[dict[Search, Floats]]:
    """(layer, head): the mean attention to one place.

    A previous-token head looks one back. An induction head looks at what followed this token the first time.
    """
    probe = Probe(run, off)
    # A model of a list may never have been trained on the last places of its context.
    ids = said_twice(probe, run.vocabulary, min(LONGEST, max(probe.config.context // 3, 2)))
    length, done = len(ids) // 2, (yield from probe.read(torch.tensor(ids, dtype=torch.long)))
    previous, induction = [], []
    for layer in range(probe.config.depth):
        patterns = probe.patterns(done, layer).mean(0).cpu()
        previous.append(patterns.diagonal(-1, 1, 2)[:, 1:].mean(1))
        induction.append(patterns.diagonal(1 - length, 1, 2)[:, -length:].mean(1))
        yield from probe.spent(patterns.numel() * ids.shape[1] * 10 * probe.config.d)
    return {"previous": torch.stack(previous).numpy(), "induction": torch.stack(induction).numpy()}


@handles(GetCopying)
def copying(lab: Lab, request: GetCopying) -> Job[tuple[Copier, ...]]:
    experiment, found = lab.experiment, []
    for run, title in zip(experiment.runs, experiment.titles(), strict=True):
        if "attention" in run.config.traits:
            about = title, request.off if run is experiment.run else frozenset()
            found.append((yield from remembered(run, "copying", partial(copier, run, *about), about).wait()))
    return tuple(found)


def copier(run: Run, title: str = "", off: Off = frozenset()) -> Job[Copier]:
    probe, label = Probe(run, off), run.vocabulary.label
    right = []
    for length in sorted(LENGTHS, key=lambda length: length == EXAMPLE):
        ids = said_twice(probe, run.vocabulary, length)
        done = yield from probe.read(torch.tensor(ids[:-1], dtype=torch.long))
        guessed = yield from likeliest(probe, run.vocabulary, done.streams[-1])
        right.append((guessed == ids[1:])[len(guessed) // 2 + 1 :].ravel())
    marks = np.concatenate(right)
    example, guesses = (tuple(map(label, each[:, 0].tolist())) for each in (ids[1:], guessed))
    return Copier(title, float(marks.mean()), len(marks), example, guesses)


def likeliest(probe: Probe, vocabulary: Vocabulary, stream: torch.Tensor) -> Job[Ints]:
    """(position, batch) ids, a few at a time: all the logits of a large vocabulary fill a gigabyte."""
    work, found = len(vocabulary) * probe.config.hidden, []
    for rows in torch.split(stream.flatten(0, 1), max(WORK // work, 1)):
        log_probs = probe.log_probs(rows)
        if vocabulary.unseen_probability is not None:
            log_probs[:, RARE] = -np.inf  # By the scoring rule, the model's own figure does not count.
        found.append(log_probs.argmax(-1))
        yield from probe.spent(len(rows) * work)
    return np.concatenate(found).reshape(stream.shape[:2])
