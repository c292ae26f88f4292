"""Who wins, and whether another validation text of the same kind could well have said otherwise."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.analysis.comparison.aligning import bits_between, common_ends
from engine.api.arrays import Floats, Ints
from engine.api.comparison import Verdict
from engine.api.jobs import Job, Progress
from engine.data.texts.vocabulary import END
from engine.experiments.neural import NeuralRun
from engine.experiments.run import Run
from engine.inference.scoring import Encoded, Scored

RESAMPLES = 2000
DOUBT = 0.025
"""A lead is clear if it is lost in less than this share of the resamples: its 95% interval excludes 0."""
FEWEST_BLOCKS, ENOUGH_BLOCKS, MOST_BLOCKS = 6, 20, 1000
"""Five tosses of a coin all come up heads more often than `DOUBT`."""
LONGEST_BLOCK = 1000
"""In characters."""
GAIN = 0.007
"""Of loss, or 0.7% of perplexity."""


def is_improving(run: Run) -> bool:
    """Whether the last quarter of its updates made a real gain, or it was paused at its very best."""
    best = run.evaluation(best=True)
    if not isinstance(run, NeuralRun) or run.schedule.flat or not (best and best.score):
        return False
    earlier = [each.score.loss for each in run.history if each.score and each.step <= 0.75 * run.step]
    return best.score.loss < min(earlier, default=math.inf) - GAIN or (
        not run.finished and best is run.history[-1]
    )


def verdict(runs: Mapping[str, Run], scored: Sequence[Scored]) -> Job[Verdict]:
    cuts = blocks([each.encoded for each in scored], next(iter(runs.values())).vocabulary.end)
    costs = {
        title: bits_between(each.bits, each.encoded.ends, cuts)
        for title, each in zip(runs, scored, strict=True)
    }
    ranked = sorted(costs, key=lambda title: np.nan_to_num(costs[title].sum(), nan=math.inf))
    leaders = ranked[:1]
    for title in ranked[1:]:
        if not clearly_lower(costs[ranked[0]], costs[title]):
            leaders.append(title)
        yield Progress("Resampling")
    return Verdict(tuple(ranked), tuple(leaders), tuple(each for each in ranked if is_improving(runs[each])))


def blocks(texts: Sequence[Encoded], end: int = END) -> Ints:
    """Where each block to resample ends: at the segments' ends, and within any that are long or few."""
    common, first = common_ends(texts), texts[0]
    length = int(common[-1])
    longest = max(min(LONGEST_BLOCK, length // ENOUGH_BLOCKS), 1)
    ends = np.append(first.ends[first.ids == end], length)
    within = (
        np.linspace(start, stop, -((start - stop) // longest), endpoint=False)[1:]
        for start, stop in zip(np.append(0, ends), ends, strict=False)
        if stop - start > longest
    )
    cuts = np.unique(common[np.searchsorted(common, np.concatenate([ends, *within]))])
    return cuts[:: -math.ceil(len(cuts) / MOST_BLOCKS)][::-1]


def clearly_lower(own: Floats, other: Floats) -> bool:
    """A paired bootstrap over the blocks' costs. It is seeded, so the same scores give the same verdict."""
    if not np.isfinite([own, other]).all():
        return bool(np.isfinite(own).all())
    leads = np.random.default_rng(0).choice(other - own, (RESAMPLES, len(own))).sum(axis=1)
    return len(own) >= FEWEST_BLOCKS and bool(np.mean(leads <= 0) < DOUBT)
