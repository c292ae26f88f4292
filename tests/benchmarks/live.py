"""Training in the window, with a page live, against the same updates with no window."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from tempfile import TemporaryDirectory

from engine.api.jobs import finish
from engine.api.requests import OpenFiles, OpenLesson, Train
from engine.data.source import read_source
from engine.experiments.experiment import build
from tests.benchmarks.common import header, row, verdict


def one_learner(lesson, updates):
    """The lesson's first model, for so many updates, and its n-grams."""
    counted = [model for model in lesson.models if model["model"] == "ngram"]
    return lesson.model_copy(update={"models": ({**lesson.models[0], "steps": updates}, *counted)})


def headless_seconds(lesson, files):
    config = lesson.configs()[0]
    job = build([config.changed(source="own")], read_source(files)) if files else build([config])
    run = finish(job).run
    while not run.finished:
        run.work()
    return run.seconds


def live_seconds(lesson, files, selection):
    """By the wall clock, and of those the seconds that went on training."""
    from tests.benchmarks.window import session

    with TemporaryDirectory() as os.environ["NEXTWORD_HOME"], session("neuron") as user:
        user.heart.stop()  # It measures stalls, by waking the window 200 times a second.
        user.do(OpenLesson(lesson))
        if files:
            user.do(OpenFiles(files))
        user.context.select(**selection)
        user.wait()
        seconds = user.do(Train(True), lambda: user.context.status.run.finished)
        return seconds, user.context.status.run.seconds


def afresh(function, *arguments):
    """In a process of its own, as the command and the window each have."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def against_headless(lesson, pages, repeats, files=(), **selection):
    """Each page lies between two headless runs, since the machine's speed drifts."""
    found = {page: [] for page in pages}
    after = afresh(headless_seconds, lesson, files)
    for _ in range(repeats):
        for page, runs in found.items():
            seconds, training = afresh(live_seconds, lesson, files, {"page": page, **selection})
            before, after = after, afresh(headless_seconds, lesson, files)
            runs.append(((before + after) / 2 / seconds, training / seconds, abs(after / before - 1)))
    header("Page that is live", "Of headless speed", "Target", "", "Time in training", "Drift of headless")
    for page, runs in found.items():
        speed, training, drift = map(median, zip(*runs, strict=True))
        row(page, f"{speed:.0%}", "85%", verdict(speed >= 0.85), f"{training:.0%}", f"{drift:.0%}")
