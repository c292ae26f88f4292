"""Large work is done aside: the lab's own thread stays free, and the numbers stay the same."""

import threading
from collections import Counter

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from engine.api.aside import as_job, aside, give_way
from engine.api.config import Config
from engine.api.jobs import finish
from engine.api.requests import Reset, SetWeight, Train, Undo
from engine.lab.dispatch import answer
from engine.models.model import architecture
from engine.training import effort, trainer
from tests.engine.hand import Hand
from tests.engine.samples import NEURAL, experiment_of


@pytest.fixture
def enlarge(monkeypatch):
    """From the call on, every model counts as large. The test's thread stands in for the lab's."""
    monkeypatch.setattr(trainer, "has_callers", lambda: True)
    return lambda: [monkeypatch.setattr(effort, name, 0) for name in ("QUICK", "LARGE")]


class Calls(TorchFunctionMode):
    """Counts the calls to torch on this thread alone."""

    def __init__(self):
        super().__init__()
        self.names = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.names[function.__name__] += 1
        return function(*args, **kwargs or {})


def state(run):
    return vars(run.checkpoint())


@pytest.mark.parametrize("model", NEURAL)
def test_updates_made_aside_give_the_same_bits(model, enlarge):
    usual = experiment_of(model, 4).run
    enlarge()
    np.testing.assert_equal(state(experiment_of(model, 4).run), state(usual))


@pytest.mark.parametrize("model", ["rnn", "lstm", "transformer"])
def test_the_labs_thread_neither_multiplies_nor_copies_a_large_model(model, enlarge):
    enlarge()
    run = experiment_of(model, 1).run
    with Calls() as calls:
        finish(run.update())
        finish(run.settle())
        finish(run.score("test"))
        finish(run.predictor())
        copy = run.copy()
    heavy = {"linear", "matmul", "addmm_", "baddbmm", "lstm", "grad", "clone", "copy_", "_foreach_lerp_"}
    assert calls.names and not heavy & calls.names.keys()
    assert np.shares_memory(copy.checkpoint().tensors["weights"]["E"], run.trainer.optimiser.weights["E"])


def test_a_command_makes_a_slow_update_itself_and_pays_for_no_copy(monkeypatch):
    monkeypatch.setattr(effort, "QUICK", 0)
    run = experiment_of("lstm", 1).run
    model = run.trainer.model
    finish(run.update())
    assert run.step == 2 and run.trainer.model is model


@pytest.mark.parametrize(
    ("settings", "steps", "batch", "slow"),
    [
        ({"model": "lstm", "hidden": 128}, 16, 32, False),
        ({"model": "lstm", "hidden": 4096}, 1, 1, True),
        ({"model": "rnn", "hidden": 1024, "optimiser": "muon"}, 1, 1, True),
        ({"model": "gru", "hidden": 2, "embedding": 2, "depth": 24}, 256, 1, True),
        ({"model": "gru", "hidden": 2, "embedding": 2}, 32, 8192, True),
        ({"model": "transformer", "hidden": 64, "heads": 2, "depth": 3, "context": 2048}, 2048, 1, True),
    ],
)
def test_size_in_any_direction_makes_an_update_slow(settings, steps, batch, slow):
    config = Config().changed(**settings)
    assert effort.updates_slowly(config, architecture(config, 30), steps, batch) is slow


def test_a_half_made_update_changes_nothing_and_is_finished_or_dropped_alike(enlarge):
    unbroken = experiment_of("lstm", 2, dropout=0.3).run
    before = state(unbroken)
    finish(unbroken.update())
    enlarge()
    run = experiment_of("lstm", 2, dropout=0.3).run
    finish(run.catch_up())
    assert run.work().label == "Updating"
    finish(run.settle())
    run.trainer.snapshots = {}
    np.testing.assert_equal(state(run), before)
    for each in (run.copy(), run):
        finish(each.update())
        np.testing.assert_equal(state(each), state(unbroken))


def test_pause_reset_and_edits_of_a_large_model_leave_what_was_shown_alone(enlarge):
    stayed = Hand("playground").train(3).weights
    enlarge()
    hand = Hand("playground").train(2)
    lab, run, shown = hand.lab, hand.run, hand.weights
    hand(Train(True))
    assert run.work().label == "Updating"
    hand(Train(False))
    assert lab.work() is None and (run.step, hand.weights) == (2, shown)
    name = next(iter(shown))
    hand(SetWeight(name, (0, 0), 9.0, undoable=True))
    hand(Undo())
    assert hand.weights == shown
    lab.current.start, lab.training = None, True
    resetting = answer(lab, Reset())
    assert next(resetting) and not lab.training
    finish(resetting)
    assert hand.run.step == 0
    hand(Undo())
    assert hand.train(3).weights == stayed


def test_closing_the_lab_ends_a_half_made_update(enlarge):
    enlarge()
    hand = Hand("playground").train(1)
    before = set(threading.enumerate())
    assert hand.run.work().label == "Updating"
    threads = set(threading.enumerate()) - before
    hand.lab.close()
    for thread in threads:
        thread.join()
    assert not hand.run.busy and hand.run.step == 1


def test_going_back_to_the_best_weights_leaves_them_alone(enlarge):
    enlarge()
    run = experiment_of("rnn", 2).run
    best = {name: weight.copy() for name, weight in run.best.items()}
    run.trainer.put_back(run.best)
    torch.testing.assert_close(run.trainer.model.state_dict(), run.best.tensors(run.device))
    finish(run.trainer.advance(0.1))
    np.testing.assert_equal(dict(run.best), best)


def test_work_aside_is_held_between_turns_and_ends_when_dropped():
    steps, threads, go = [], [], threading.Event()

    def work():
        threads.append(threading.current_thread())
        go.wait()
        give_way()
        steps.append(1)

    job = aside("Working", as_job(work))
    while not threads:
        next(job)
    go.set()
    threads[0].join(0.05)
    assert threads[0].is_alive()
    job.close()
    threads[0].join()
    assert not steps
    with pytest.raises(ZeroDivisionError):
        finish(aside("Working", as_job(lambda: 1 / 0)))
