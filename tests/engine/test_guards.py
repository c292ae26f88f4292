"""The guards on training refuse what they should, and nothing else."""

import os
from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.api import limits
from engine.api.errors import UserError
from engine.api.jobs import finish
from engine.api.sampling import Sampling
from engine.data.source import read_source
from engine.data.vectors.formats import read_vectors
from engine.graph import kernels
from engine.inference.sampling import continuation
from engine.training import budget
from tests.engine.samples import LANGUAGE, NEURAL, experiment_of, log_probs
from tests.memory import allocated_megabytes


def test_a_model_that_would_not_fit_this_computer_is_refused(monkeypatch):
    monkeypatch.setattr(budget, "physical_memory", lambda: 10**9)
    with pytest.raises(UserError, match=r"this computer allows 1\.0 GB"):
        experiment_of("lstm", 0, hidden=4096)


@pytest.mark.skipif(not hasattr(os, "sysconf"), reason="Windows has no check")
@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/pod/app", {"pod/memory.max": "500000000", "pod/app/memory.max": "max"}),
        ("5:cpu:/\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": "500000000"}),
    ],
)
def test_a_containers_limit_on_memory_counts(tmp_path, monkeypatch, groups, files):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr("engine.api.home.GROUPS", tmp_path)
    monkeypatch.setattr("engine.api.home.OWN_GROUPS", tmp_path / "own")
    with pytest.raises(UserError, match=r"allows 0\.5 GB"):
        experiment_of("lstm", 0, hidden=4096)


@pytest.mark.parametrize("limit", ["TABLE_BYTES", "INPUT_COLUMNS", "CLASSES"])
def test_a_table_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(UserError, match=r"limit|most|too (many|large)"):
        experiment_of("mlp", 0)


def test_a_folder_or_a_word_vector_past_its_limit_is_refused(monkeypatch, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text("the 1 2 3\ncat 4 5 6\n")
    monkeypatch.setattr(limits, "FILES", 1)
    monkeypatch.setattr(limits, "VECTOR_LENGTH", 2)
    with pytest.raises(UserError, match="over 1 files"):
        read_source([tmp_path])
    with pytest.raises(UserError, match="limit"):
        finish(read_vectors(tmp_path / "a"))


def train_to(run, step):
    while (run.position()[0] < step or run.behind) and not run.finished:
        run.work()


def test_a_passing_spike_is_tolerated():
    run = experiment_of("mlp", 10, activation="linear").run
    finish(run.catch_up())
    good = run.trainer.checkpoint()
    for weight in run.trainer.model.state_dict().values():
        weight.mul_(-1e4)
    train_to(run, 11)
    assert run.history[-1].train.loss > 1e5
    run.trainer.restore(replace(good, step=11))
    train_to(run, 30)


def test_huge_weights_that_were_typed_in_are_no_divergence():
    run = experiment_of("mlp", 10, activation="linear").run
    for weight in run.trainer.model.state_dict().values():
        weight.mul_(-1e4)
    run.edited()
    train_to(run, 30)
    assert run.history[-1].train.loss > 1e5


def test_weights_that_are_not_finite_are_never_saved():
    run = experiment_of("rnn").run
    next(iter(run.trainer.model.state_dict().values())).fill_(np.nan)
    assert run.copy().trainer.finite()


@pytest.mark.parametrize("model", NEURAL)
def test_pausing_looking_and_sampling_change_nothing(model):
    left_alone, watched = experiment_of(model, 0).run, experiment_of(model, 0).run
    train_to(left_alone, 12)
    for step in (3, 7, 12):
        train_to(watched, step)
        finish(watched.settle())
        finish(watched.score("test"))
        watched.copy()
        if model in LANGUAGE:
            predictor = finish(watched.predictor())
            list(continuation(predictor, watched.vocabulary, predictor.start(), Sampling(length=5)))
            log_probs(watched, watched.data.test, dynamic=True)
    np.testing.assert_equal(vars(watched.checkpoint()), vars(left_alone.checkpoint()))


@pytest.mark.skipif(not kernels.ONEDNN or not allocated_megabytes(), reason="It needs oneDNN and glibc.")
def test_compiled_kernels_do_not_pile_up():
    weight, x = torch.ones(256, 128), torch.ones(1000, 128)
    sizes = []
    for first in (100, 400, 700):
        for tokens in range(first, first + 300):
            kernels.product(x[:tokens], weight)
        sizes.append(allocated_megabytes())
    assert sizes[-1] - sizes[0] < 10
