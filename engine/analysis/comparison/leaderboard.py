"""The scoreboard, and mixtures of the models on it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from engine.analysis.comparison.verdict import verdict
from engine.analysis.held_out import scored_by, shared_size, splits_of, weights_from
from engine.analysis.shared_job import remembered
from engine.api import comparison
from engine.api.arrays import Floats
from engine.api.comparison import MIXTURE, SLIDER_STEPS, Entry, Leaderboard
from engine.api.jobs import Job, Progress
from engine.api.pretrained import ScorePretrained
from engine.api.scores import Score, Split
from engine.experiments.choosing import is_neural, named, ready_runs, titled
from engine.experiments.pretrained import PretrainedRun
from engine.experiments.run import Run
from engine.inference.mixture import mix, mix_scored
from engine.inference.scoring import Scored
from engine.lab.dispatch import handles
from engine.lab.lab import Lab


@handles(ScorePretrained)
def score_pretrained(lab: Lab, _: object = None) -> Job[None]:
    for title, run in titled(lab.experiment).items():
        if isinstance(run, PretrainedRun) and _awaits_scoring(run):
            job = remembered(run, "evaluation", run.evaluate)
            yield from job.wait(partial(replace, label=f"Scoring {title}"))


@handles(comparison.GetLeaderboard)
def leaderboard(lab: Lab, request: comparison.GetLeaderboard) -> Job[Leaderboard]:
    ready = ready_runs(lab.experiment)
    trained = {
        title: run for title, run in ready.items() if run.status(title).trained or _awaits_scoring(run)
    }
    networks = {title: run for title, run in trained.items() if run.chosen.learns}
    members = named(lab.experiment, [title for title in request.members if title in trained])
    validated = bool(len(lab.experiment.run.corpus.valid))
    rows: list[tuple[bool, Mapping[str, Run]]] = []
    for dynamic in (False, True) if request.dynamic and networks else (False,):
        rows += [(dynamic, {title: run}) for title, run in (networks if dynamic else trained).items()]
        if len(members) > 1 and validated and (not dynamic or members.keys() & networks):
            rows.append((dynamic, members))
    entries: tuple[Entry, ...] = ()
    done: dict[int, Entry] = {}
    for place, (dynamic, runs) in sorted(enumerate(rows), key=lambda each: _cost(*each[1])):
        if any(map(_awaits_scoring, runs.values())):
            yield Progress("Scoring", partial=entries)
            yield from score_pretrained(lab)
        done[place] = yield from _entry(lab, runs, dynamic, request.test, so_far=entries)
        entries = tuple(done[each] for each in sorted(done))
    if len(trained) < 2 or not validated:
        return Leaderboard(entries)
    size = shared_size(lab.experiment.runs, "valid", quick=False)
    scored = yield from scored_by(trained, "valid", size, so_far=entries)
    return Leaderboard(entries, (yield from verdict(trained, scored)))


def _awaits_scoring(run: Run) -> bool:
    return isinstance(run, PretrainedRun) and not (run.history or run.data.absent)


def _cost(dynamic: bool, runs: Mapping[str, Run]) -> tuple[bool, int, int]:
    """Only to put rows in order. A mixture follows its members, whose scores it reuses."""
    return dynamic, sum(run.parameters for run in runs.values() if is_neural(run)), len(runs)


@handles(comparison.GetFullScore)
def full_score(lab: Lab, _: object) -> Job[Score]:
    run = lab.experiment.run
    (split,) = splits_of(run.corpus)
    size = shared_size(lab.experiment.runs, split, quick=False)
    best = run.evaluation() is run.evaluation(best=True)  # Then the scoreboard shares the work.
    (scored,) = yield from scored_by({"the model": run}, split, size, best=best)
    return scored.score


@handles(comparison.BeatsNgrams)
def beats_ngrams(lab: Lab, request: comparison.BeatsNgrams) -> Job[bool]:
    ready = ready_runs(lab.experiment)
    counted = {title: run for title, run in ready.items() if not is_neural(run)}
    run = ready.get(request.title)
    if not (
        run and counted and is_neural(run) and run.status(request.title).trained and len(run.corpus.valid)
    ):
        return False
    runs, size = {request.title: run} | counted, shared_size(lab.experiment.runs, "valid", request.quick)
    found = yield from verdict(runs, (yield from scored_by(runs, "valid", size)))
    return found.leaders == (request.title,)


@handles(comparison.FitMixture)
def fit_mixture(lab: Lab, request: comparison.FitMixture) -> Job[Entry | None]:
    runs = named(lab.experiment, request.members)
    if len(runs) < 2:
        return None
    return (yield from _entry(lab, runs, request.dynamic, request.test, request.quick, curve=len(runs) == 2))


def _entry(
    lab: Lab,
    runs: Mapping[str, Run],
    dynamic: bool,
    test: bool,
    quick: bool = False,
    so_far: object = None,
    curve: bool = False,
) -> Job[Entry]:
    title, run = next(iter(runs.items()))
    # Each split is read once, so the weights are fitted to the very scores that they mix, even in training.
    rows: dict[Split, list[Scored]] = {}
    for split in splits_of(run.corpus, test):
        rows[split] = yield from scored_by(
            runs, split, shared_size(lab.experiment.runs, split, quick), dynamic, so_far
        )
    weights = weights_from(rows.get("valid"), len(runs))
    scores = {split: mix_scored(each, weights).score for split, each in rows.items()}
    dynamic = dynamic and any(each.chosen.learns for each in runs.values())
    if len(runs) == 1:
        return Entry(title, dynamic, scores, {})
    curves = {}
    for split in rows if curve else ():
        curves[split] = yield from _curve([each.log_probs for each in rows[split]])
    return Entry(MIXTURE, dynamic, scores, dict(zip(runs, weights.tolist(), strict=True)), curves)


def _curve(pair: list[Floats]) -> Job[Floats]:
    losses = np.empty(SLIDER_STEPS + 1)
    for step, weight in enumerate(np.linspace(0, 1, SLIDER_STEPS + 1)):
        losses[step] = -mix(pair, np.array([1 - weight, weight])).mean()
        yield Progress("Mixing", step / SLIDER_STEPS)
    return losses
