"""The fast paths give the plain equations' numbers, and the defaults learn."""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from engine.api.config import Config
from engine.api.jobs import finish
from engine.data.datasets import load
from engine.data.source import read_source
from engine.experiments.creating import new_run, restore_run
from engine.graph import kernels
from engine.graph.recorder import Recorder
from engine.models.objective import loss_of
from engine.training.dynamic import SEQUENCE_LENGTH
from engine.training.optimiser import RMS_EPSILON, RMS_MEMORY
from engine.training.recipes import resolve
from engine.training.schedules.schedule import FastSchedule, MikolovSchedule, Position
from tests.engine.samples import STACKS, log_probs

MODELS = ("window", "rnn", "lstm")
OWN = Config().changed(source="own")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def read(path):
    return finish(load(OWN, read_source([path])))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Pairs of words, of which the first decides the second."""
    numbers = np.random.default_rng(0).zipf(1.2, (1500, 5)) % 1000
    path = tmp_path_factory.mktemp("text") / "pairs.txt"
    path.write_text("\n".join(" ".join(f"a{n} b{n}" for n in line) for line in numbers))
    return read(path)


def trained(corpus, **settings):
    run = new_run(OWN.changed(**settings), corpus)
    while not run.finished:
        run.work()
    return run


def assert_same_with_gradients(fast, plain, leaves):
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    push = torch.linspace(0.5, 1.5, plain.numel()).view_as(plain)
    gradients = (torch.autograd.grad(value, leaves, push) for value in (fast, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("words", [7, 333, 5000])
def test_output_kernels_equal_torch(words):
    torch.manual_seed(0)
    leaves = [(torch.randn(shape) / 3).requires_grad_() for shape in ((words, 64), (200, 64), (words,))]
    weight, h, bias = leaves
    targets = torch.randint(words, (200,))
    assert_same_with_gradients(kernels.affine(*leaves), functional.linear(h, weight, bias), leaves)
    with torch.no_grad():
        plain = functional.linear(h, weight, bias).log_softmax(1)[range(200), targets]
        torch.testing.assert_close(finish(kernels.target_log_probs(*leaves, targets)), plain)
    targets[::3] = -100
    plain = functional.cross_entropy(functional.linear(h, weight, bias), targets)
    assert_same_with_gradients(kernels.softmax_loss(*leaves, targets), plain, leaves)


def test_tanh_recurrence_has_the_right_gradient():
    leaves = [torch.randn(shape).double().requires_grad_() for shape in ((3, 3), (4, 2, 3), (2, 3))]
    assert torch.autograd.gradcheck(kernels.tanh_recurrence, leaves)


@pytest.mark.parametrize(("model", "depth"), STACKS)
def test_training_computes_what_the_recorder_shows(corpus, model, depth):
    settings = {"steps": 3, "samples": 100, "dropout": 0.2, "device": "cpu"}
    if model == "transformer":  # Of its many ReLUs, one may lie so near 0 that rounding decides its slope.
        settings["mlp"] = "gelu"
    trainer = trained(corpus, model=model, depth=depth, **settings).trainer
    batch, state = trainer.task.batch(3), trainer.hidden_state
    setup = trainer.set_up(batch, torch.Generator())
    losses = []
    for tape in (setup.tape, Recorder(setup.tape)):
        tape.generator.manual_seed(1)
        losses.append(loss_of(tape, trainer.model, *setup.batch[:2], state, setup.correction)[0])
    assert_same_with_gradients(*losses, list(setup.leaves.values()))


def test_weight_decay_spares_the_biases_of_a_model_of_words_alone(corpus):
    run = new_run(OWN.changed(model="lstm"), corpus)
    decays = run.trainer.optimiser.decays
    assert decays("E", run.config) and not decays("c", run.config)
    assert decays("c", run.config.changed(tokens="char"))
    assert decays("c", Config(model="mlp", weight_decay=0.1))


def test_updating_some_rows_equals_updating_all_with_zeros(corpus):
    trainer = new_run(OWN.changed(hidden=4, weight_decay=2, device="cpu"), corpus).trainer
    optimiser, rate = trainer.optimiser, 0.01
    expected = optimiser.weights["E"].clone()
    second = torch.zeros(len(expected), 1)
    for step, rows in enumerate(map(torch.tensor, ([0, 1], [1, 2], [2], [0, 1, 2])), 1):
        gradient = torch.zeros_like(expected)
        gradient[rows] = torch.randn(len(rows), 4)
        optimiser.step({"E": gradient[rows]}, rows, rate, trainer.config)
        second = RMS_MEMORY * second + (1 - RMS_MEMORY) * gradient.square().mean(1, keepdim=True)
        scaled = gradient * (1 - RMS_MEMORY**step) ** 0.5 / (second.sqrt() + RMS_EPSILON)
        expected = (1 - rate * 2) * expected - rate * Config().word_rate * scaled
    torch.testing.assert_close(optimiser.weights["E"][:3], expected[:3])


@pytest.mark.parametrize(("model", "depth"), [("window", 1), ("rnn", 1), ("lstm", 1), ("lstm", 2)])
def test_a_resumed_run_equals_an_unbroken_one(corpus, model, depth):
    settings = {"model": model, "depth": depth, "hidden": 32, "samples": 50, "device": "cpu"}
    state = copy.deepcopy(trained(corpus, steps=33, **settings).state())
    state["experiment"]["steps"], state["finished"] = 70, ""
    resumed = restore_run(state, corpus, "cpu")
    while not resumed.finished:
        resumed.work()
    np.testing.assert_equal(
        vars(resumed.checkpoint()), vars(trained(corpus, steps=70, **settings).checkpoint())
    )


def test_the_optimiser_can_change_mid_run_and_on_resuming(corpus):
    run = trained(corpus, hidden=8, steps=2)
    before = run.state()
    run.retune(run.chosen.changed(optimiser="adam"), corpus)
    finish(run.trainer.advance(0.01))
    assert run.trainer.optimiser.first["layers.0.W"].any()
    run.restore(before)
    assert run.trainer.step == 2
    assert not run.trainer.optimiser.first["layers.0.W"].any()


def test_a_time_limit_sizes_the_model_and_a_step_limit_does_not(corpus, tmp_path):
    def resolved(**settings):
        return new_run(OWN.changed(**settings), corpus).config

    assert resolved(steps=5).changed(steps=None) == resolved(epochs=900).changed(epochs=None) == resolved()
    letters = np.random.default_rng(0).choice(list("abcdef"), (2000, 100))
    (tmp_path / "long.txt").write_text("\n".join(map(" ".join, letters)))
    book = read(tmp_path / "long.txt")
    short, long = (resolve(OWN.changed(seconds=seconds), book) for seconds in (0.05, 600))
    assert short.hidden < long.hidden
    # The Elman network's steps shrink as a time limit widens it.
    assert long.rate * long.hidden == pytest.approx(short.rate * short.hidden, rel=0.05)


def test_the_recipes_dropout_waits_for_the_second_epoch_and_a_chosen_one_does_not(corpus):
    run = new_run(OWN.changed(hidden=8, batch=2), corpus)
    trainer, shares = run.trainer, []
    for epoch in (0, 1, 3, 5, 50):
        trainer.step = epoch * trainer.task.steps_per_epoch
        shares.append(trainer.set_up(trainer.task.batch(0), torch.Generator()).tape.dropout_rate)
    assert shares == pytest.approx([share * run.config.dropout for share in (0, 0, 0.5, 1, 1)])
    assert run.config.dropout > 0
    trainer.step = 0
    run.retune(run.chosen.changed(dropout=0.4), corpus)
    assert trainer.dropout == 0.4


def test_a_run_begun_under_other_defaults_keeps_them_when_extended(corpus):
    state = trained(corpus, hidden=8, steps=2).state()
    state["experiment"] |= {"rate": 0.00123, "dropout_ramp": 0}
    run = restore_run(state, corpus)
    run.retune(run.chosen.changed(steps=9), corpus)
    assert (run.config.rate, run.config.dropout_ramp, run.config.steps) == (0.00123, 0, 9)


@pytest.mark.parametrize("model", MODELS)
def test_dynamic_scoring_learns_only_from_what_it_has_scored(corpus, model):
    run = trained(corpus, model=model, hidden=32, steps=60)
    ids = np.tile(corpus.test[:100], 4)
    static, dynamic = log_probs(run, ids), log_probs(run, ids, dynamic=True)
    np.testing.assert_allclose(dynamic[:SEQUENCE_LENGTH], static[:SEQUENCE_LENGTH], atol=1e-3)
    assert dynamic[100:].mean() > static[100:].mean() + 0.02
    altered = np.concatenate([ids[:130], ids[130:][::-1]])
    np.testing.assert_allclose(log_probs(run, altered, dynamic=True)[:130], dynamic[:130], atol=1e-4)
    np.testing.assert_array_equal(log_probs(run, ids), static)


def test_dynamic_scoring_of_a_list_restarts_at_each_item(tmp_path, monkeypatch):
    letters = np.random.default_rng(0).choice(list("abcdef"), (400, 5))
    (tmp_path / "list.txt").write_text("\n".join(map("".join, letters)))
    items = read(tmp_path / "list.txt")
    run = trained(items, model="lstm", hidden=8, steps=20)
    monkeypatch.setattr("engine.training.dynamic.RATE", 0)
    monkeypatch.setattr("engine.training.dynamic.WORD_RATE", 0)
    static, dynamic = (log_probs(run, items.test, dynamic) for dynamic in (False, True))
    assert items.restarts
    np.testing.assert_allclose(dynamic, static, atol=1e-3)


def test_mikolovs_schedule_halves_then_stops():
    schedule, seen = MikolovSchedule(), []
    for epoch, loss in enumerate([6, 5, 4.99, 4.8, 4.9], 1):
        goes_back = schedule.record(OWN, Position(epoch * 100, 0, 100, 50), loss)
        seen.append((schedule.scale, goes_back, schedule.flat))
    assert seen[:4] == [(1, False, False), (1, False, False), (0.5, False, False), (0.25, False, False)]
    assert seen[4][1:] == (True, True)


@pytest.mark.parametrize(
    ("losses", "cuts"),
    [
        ([4, 4, 4, 3.98, 3.98, 3.98], 1),
        ([4, 4, 4, 3.9, 3.9, 3.9, 3.88, 3.88, 3.88], 2),
        ([4, 4, 3.99, 3.99, 3.98, 3.98, 3.98, 3.98, 3.98], 1),
    ],
    ids=["a small gain", "a large gain", "slow progress"],
)
def test_on_a_long_text_the_rate_is_cut_for_as_long_as_that_pays(losses, cuts):
    schedule = FastSchedule()
    for epoch, loss in enumerate(losses, 1):
        assert not schedule.flat
        schedule.record(OWN, Position(epoch * 2400, 0, 2400, 30_000), loss)
    assert schedule.flat and schedule.scale == pytest.approx(3**-cuts)


@pytest.mark.parametrize("model", ["window", "rnn"])
def test_defaults_beat_kn5_on_a_small_book(shared_data, model):
    book = read(shared_data / "books" / "alice.txt")
    ours, kn5 = trained(book, model=model, epochs=8), trained(book, model="ngram")
    assert finish(ours.score("valid")).loss < finish(kn5.score("valid")).loss


@needs_cuda
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [*MODELS, "gru", "transformer"])
def test_a_gpu_gives_the_same_model_and_it_moves_to_the_cpu(corpus, model):
    cpu, gpu = (trained(corpus, model=model, steps=10, samples=100, device=name) for name in ("cpu", "cuda"))
    assert gpu.trainer.model.device.type == "cuda"
    expected = finish(cpu.score("test")).loss
    for run in (gpu, restore_run(gpu.state(), corpus, "cpu"), restore_run(cpu.state(), corpus, "cuda")):
        assert finish(run.score("test")).loss == pytest.approx(expected, rel=1e-3)
        assert np.isfinite(finish(run.trainer.advance(0.001)))


@needs_cuda
def test_auto_picks_a_gpu_only_for_a_large_model(corpus):
    small, large = (new_run(OWN.changed(model="lstm", hidden=hidden), corpus) for hidden in (32, 1024))
    assert (small.trainer.device.type, large.trainer.device.type) == ("cpu", "cuda")
