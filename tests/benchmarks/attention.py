"""A transformer's heads. Parts: induction, and live, which needs an X server."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from tempfile import TemporaryDirectory

from engine.analysis.attention.repeats import copier
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.experiments.experiment import build
from tests.benchmarks.common import header, row, verdict, wanted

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


def alone(lesson):
    return lesson.model_copy(update={"models": ({**lesson.models[0], "steps": LIVE_UPDATES},)})


def headless_seconds():
    run = finish(build(alone(lesson_named("transformer")).configs())).run
    while not run.finished:
        run.work()
    return run.seconds


def live_seconds(page):
    """By the wall clock, and of those the seconds that went on training."""
    from engine.api.requests import OpenLesson, Train
    from tests.benchmarks.window import session

    with TemporaryDirectory() as os.environ["NEXTWORD_HOME"], session("neuron") as user:
        user.heart.stop()  # It measures stalls, by waking the window 200 times a second.
        user.do(OpenLesson(alone(lesson_named("transformer"))))
        user.context.select(page=page, find="induction")
        user.wait()
        seconds = user.do(Train(True), lambda: user.context.status.run.finished)
        return seconds, user.context.status.run.seconds


def afresh(function, *arguments):
    """In a process of its own, as the command and the window each have."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def live(options):
    """The lesson's transformer alone, for the same updates. Each page lies between two headless runs."""
    found = {page: [] for page in ("Attention", "One head", "Long text", "Cache")}
    after = afresh(headless_seconds)
    for _ in range(options.repeats):
        for page, runs in found.items():
            before, (seconds, training) = after, afresh(live_seconds, page)
            after = afresh(headless_seconds)
            runs.append(((before + after) / 2 / seconds, training / seconds, abs(after / before - 1)))
    header("Page that is live", "Of headless speed", "Target", "", "Time in training", "Drift of headless")
    for page, runs in found.items():
        speed, training, drift = map(median, zip(*runs, strict=True))
        row(page, f"{speed:.0%}", "85%", verdict(speed >= 0.85), f"{training:.0%}", f"{drift:.0%}")


def run(options):
    if wanted(options, "induction"):
        induction()
    if wanted(options, "live"):
        live(options)
