"""Undo's budget counts what its steps really hold, and what is freed goes back to the system."""

import gc
import time
from types import FunctionType, ModuleType

import numpy as np
import pytest

from engine.api import requests
from engine.api.config import Config
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.api.stepper import PassOptions, TakeUpdate
from engine.data.document import Document
from engine.data.source import Source
from engine.experiments.experiment import build
from engine.lab.dispatch import answer
from engine.lab.lab import Lab
from engine.training.trainer import Checkpoint
from engine.worker import Worker
from tests.engine.samples import prose, reviews
from tests.memory import allocated_megabytes, resident_megabytes

WIDE = "".join(",".join(map(str, row)) + "\n" for row in np.random.default_rng(0).random((800, 80)).round(2))


def array_bytes(root):
    """Of every array that can be reached from it."""
    found, waiting = {}, [root]
    while waiting:
        if id(each := waiting.pop()) not in found and not isinstance(each, type | ModuleType | FunctionType):
            found[id(each)] = each
            waiting += gc.get_referents(each)
    return sum(each.nbytes for each in found.values() if isinstance(each, np.ndarray))


@pytest.mark.parametrize(
    ("model", "text"), [("mlp", ""), ("mlp", WIDE), ("pooled", reviews()), ("rnn", prose())], ids=range(4)
)
def test_a_run_that_is_put_aside_owns_up_to_its_arrays(model, text):
    source = Source("data", (Document("data.txt", text.encode()),)) if text else None
    label = {"label": "80"} if text == WIDE else {}
    run = finish(build([Config(model=model, source="own" if text else "gate", **label)], source)).run
    for _ in range(40):
        run.schedule.next_evaluation = run.step
        finish(run.update())
    run.park()
    assert array_bytes(run) <= sum(run.holdings().values()) <= 2 * array_bytes(run) + 400_000


def lab_at(lesson, *asked):
    lab = Lab()
    for request in (requests.OpenLesson(lesson_named(lesson)), *asked):
        finish(answer(lab, request))
    return lab


def test_a_run_that_only_undo_holds_has_no_trainer():
    lab = lab_at("xor", requests.OneUpdate())
    first = lab.experiment
    other = first.reset()
    for experiment in (other, first):
        lab.replace(experiment, "Switch")
    finish(first.run.update())
    lab.undo()
    assert lab.experiment is other and isinstance(first.run._latest, Checkpoint)


def test_the_steppers_update_runs_the_clock():
    run = lab_at("window", TakeUpdate(PassOptions())).experiment.run
    assert run.step == 1 and run.seconds > 0


@pytest.mark.skipif(not allocated_megabytes(), reason="It needs glibc.")
def test_an_idle_lab_gives_freed_memory_back(monkeypatch):
    monkeypatch.setattr("engine.worker.RELEASE_INTERVAL", 0)
    # The few that stay keep the heap from shrinking by itself.
    arrays = [np.ones(10_000) for _ in range(2000)][99::100]
    worker, before = Worker(), resident_megabytes()
    worker.start()
    for ticket in (1, 2):  # The second is answered only after the lab has been idle.
        worker.submit(ticket, requests.GetStatus())
        while not worker.replies():
            time.sleep(0.01)
    worker.stop()
    worker.join()
    assert len(arrays) == 20 and resident_megabytes() < before - 80
