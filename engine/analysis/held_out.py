"""Each model's scores for the held-out text, worked out once for all the views that need them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine.analysis.shared_job import remembered
from engine.api.arrays import Floats, Ints
from engine.api.jobs import Job
from engine.api.scores import SPLITS, Split
from engine.data.texts.corpus import Corpus
from engine.experiments.run import Run
from engine.inference.mixture import fit_weights
from engine.inference.scoring import Scored, encode_split, quick_size

MOST_BYTES = 400_000
MOST_WORK = 6_000_000_000
"""Bytes times words in the vocabulary. A split well beyond either bound is sampled, and its scores say so."""
PRETRAINED_BYTES = 40_000
"""Some seconds of GPT-2's time."""


def splits_of(corpus: Corpus, test: bool = False) -> list[Split]:
    """The validation text, or else the training text. The test text follows only if it is asked for."""
    first: Split = "valid" if len(corpus.valid) else "train"
    return [first, "test"] if test and len(corpus.test) else [first]


def held_out(corpus: Corpus) -> Ints:
    """The text that examples are taken from."""
    ids: Ints = getattr(corpus, splits_of(corpus)[0])
    return ids


def shared_size(runs: Iterable[Run], split: Split, quick: bool) -> int:
    """How many bytes of a split these models are all judged on."""
    return min(quick_size(run.corpus, split) if quick else _full_size(run) for run in runs)


def _full_size(run: Run) -> int:
    return PRETRAINED_BYTES if run.config.pretrained else min(MOST_BYTES, MOST_WORK // len(run.vocabulary))


def scored_by(
    runs: Mapping[str, Run],
    split: Split,
    size: int,
    dynamic: bool = False,
    so_far: Any = None,
    best: bool = True,
) -> Job[list[Scored]]:
    """One for each run, at its `best` weights so far or its present ones. Progress reports carry `so_far`."""
    rows = []
    for title, run in runs.items():
        adapts = dynamic and run.chosen.learns
        job = remembered(
            run, ("scored", split, size, adapts, best), partial(_score, run, split, size, adapts, best)
        )
        label = f"Scoring {title}{' dynamically' * adapts} on the {SPLITS[split]} text"
        rows.append((yield from job.wait(partial(replace, label=label, partial=so_far))))
    return rows


def _score(run: Run, split: Split, size: int, dynamic: bool, best: bool) -> Job[Scored]:
    encoded = yield from encode_split(run.corpus, split, size)
    return (yield from run.score_text(encoded, dynamic, best=best))


def weights_from(valid: list[Scored] | None, count: int) -> Floats:
    """Mixture weights from the validation text. Without one they are equal: no other text may choose them."""
    if valid and count > 1:
        return fit_weights([each.log_probs for each in valid])
    return np.full(count, 1 / count)
