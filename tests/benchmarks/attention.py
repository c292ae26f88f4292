"""A transformer's heads. Parts: induction, and live, which needs an X server."""

from engine.analysis.attention.repeats import copier
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.experiments.experiment import build
from tests.benchmarks.common import header, row, verdict, wanted
from tests.benchmarks.live import against_headless, one_learner

SECONDS, GOAL, SEEDS = 10, 0.9, 10
LIVE_UPDATES = 600


def induction():
    """As in the window, the two models take turns. The control then trains alone for the whole time."""
    header("Seed", "Seconds to 90%, for both", "Updates", "Two layers", f"One layer after {SECONDS} s")
    passed = controls = 0
    for seed in range(SEEDS):
        runs = finish(build([each.changed(seed=seed) for each in lesson_named("induction").configs()])).runs
        (two, one), accuracy = runs, 0
        while accuracy <= GOAL and two.seconds + one.seconds < SECONDS:
            goal = two.step + 25
            while two.step < goal:
                min(runs, key=lambda run: run.seconds).work()
            accuracy = finish(copier(two)).accuracy
        seconds = two.seconds + one.seconds
        while one.seconds < SECONDS and not one.finished:
            one.work()
        control = finish(copier(one)).accuracy
        passed, controls = passed + (accuracy > GOAL and seconds <= SECONDS), controls + (control > GOAL)
        row(seed, seconds, two.step, f"{accuracy:.0%}", f"{control:.0%}")
    print(f"{passed} of {SEEDS} pass, and {controls} controls: {verdict(passed >= 9 and not controls)}")


def run(options):
    if wanted(options, "induction"):
        induction()
    if wanted(options, "live"):
        lesson = one_learner(lesson_named("transformer"), LIVE_UPDATES)
        pages = ("Attention", "One head", "Long text", "Cache")
        against_headless(lesson, pages, options.repeats, find="induction")
