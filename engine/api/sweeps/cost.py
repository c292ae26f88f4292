"""How long a sweep will take: a guess from the models' sizes, corrected by the runs that have finished."""

from collections.abc import Iterable

from engine.api.config import Config
from engine.api.sweeps.plan import Plan, Trial
from engine.api.sweeps.results import Sweep

START_SECONDS = 3
"""For a worker to load torch."""
MULTIPLICATION = 8e-11
"""Seconds on one ordinary core, with its share of the backward pass."""


def guess(plan: Plan, config: Config) -> float:
    """Seconds for one run."""
    if not config.learns:
        return 0.1 + 1e-6 * config.order * plan.examples
    text = config.kind.family == "text"
    batch = min(config.batch * (config.sequence_length if text else 1), plan.examples or 1)
    epoch = max(plan.examples / batch, 1)
    update = (
        1e-3 + batch * (3e-6 + MULTIPLICATION * _multiplications(config, plan.vocabulary)) if text else 7e-4
    )
    limits = [config.steps * update, config.epochs * epoch * update, config.seconds]
    # Nothing tells when validation will go flat. Narrow language models go on improving for longest.
    flat = 20 * epoch * max(1, 128 / min(config.hidden, config.embedding)) ** 0.6 if text else 3000
    return (1 if text else 0.1) + min(filter(None, limits), default=flat * update)


def _multiplications(config: Config, vocabulary: int) -> int:
    """For one token."""
    hidden, width = config.hidden, config.embedding
    if config.applies("window"):
        inner = config.window * width * hidden
    elif "recurrent" in config.traits:
        inner = config.kind.gates * hidden * (width + hidden * (2 * config.depth - 1))
    else:
        inner = 12 * hidden * hidden * config.depth
    words = min(vocabulary, config.samples + 300) if config.samples else vocabulary
    return inner + (width * (hidden + words) if config.tied else hidden * words)


def seconds_left(sweep: Sweep, workers: int, under_way: Iterable[tuple[Trial, float]] = ()) -> float:
    """`under_way` are the runs that have begun, each with the seconds that it has had."""
    plan, spent = sweep.plan, {trial.key: seconds for trial, seconds in under_way}
    guesses = [guess(plan, point.config) for point in sweep.points]
    took = [
        spread and spread.mean + 0.1 for spread in (each.spread("train_seconds") for each in sweep.points)
    ]
    known = [(seconds, guessed) for seconds, guessed in zip(took, guesses, strict=True) if seconds]
    correction = sum(pair[0] for pair in known) / sum(pair[1] for pair in known) if known else 1
    left = []
    for index, (trial, run) in enumerate(zip(plan.trials, sweep.records, strict=True)):
        if not run:
            point, had = index % len(guesses), spent.get(trial.key, 0)
            left.append(max((took[point] or guesses[point] * correction) - had, had / 10))
    return max(sum(left) / max(workers, 1), max(left)) + START_SECONDS * (not spent) if left else 0.0
