"""Each recipe's update is the one that its source describes."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from engine.api.config import Config
from engine.api.jobs import finish
from engine.data.document import Document
from engine.data.source import Source
from engine.experiments.experiment import build
from engine.graph.tape import Tape
from engine.models.model import stacked
from engine.tasks.task import Batch
from engine.training.candidates import Sampler
from tests.engine.samples import prose

NAMES = "\n".join("".join(np.random.default_rng(n).choice(list("abcdef"), 2 + n % 7)) for n in range(200))


def run_of(text=None, **settings):
    config = Config().changed(source="own", device="cpu", hidden=6, **settings)
    return finish(build([config], Source("a.txt", (Document("a.txt", (text or prose()).encode()),)))).run


def logits(model, batch):
    tape = Tape()
    return model.logits(tape, stacked(model(tape, batch.inputs, model.start(batch.size))[0]))


@pytest.mark.parametrize("text", [prose(), NAMES], ids=["prose", "list"])
@pytest.mark.parametrize(("bptt", "batch_size"), [(1, 1), (5, 1), (1, 3), (5, 4)])
def test_mikolovs_rate_is_for_each_word(text, bptt, batch_size):
    run = run_of(text, recipe="mikolov", bptt=bptt, batch=batch_size)
    before, batch = run.trainer.model.clone(), run.task.batch(0)
    functional.cross_entropy(logits(before, batch), batch.targets.flatten(), reduction="sum").backward()
    finish(run.trainer.advance(run.rate))
    for name, weight in before.weights.items():
        torch.testing.assert_close(run.trainer.model.weights[name].data, weight.data - 0.1 * weight.grad)


@pytest.mark.parametrize("samples", [0, 3])
def test_bengios_decay_spares_the_biases(samples):
    trainer = run_of(model="window", recipe="bengio", samples=samples, weight_decay=0.5).trainer
    zeros = {name: torch.zeros_like(weight.data.fill_(1)) for name, weight in trainer.model.weights.items()}
    if samples:
        zeros |= {name: zeros[name][:1] for name in trainer.model.vocabulary_parameters}
    for word in (0, 1):  # When sampled, word 1 sits out an update and then catches up.
        trainer.optimiser.step(zeros, torch.tensor([word]) if samples else None, 0.2, trainer.config)
    found = {name: weight[1].mean().item() for name, weight in trainer.model.symbols.items()}
    assert found == pytest.approx({"E": 0.81, "W": 0.81, "U": 0.81, "b": 1, "c": 1})


def test_the_sampled_loss_is_cross_entropy_over_the_candidates_less_log_q():
    run = run_of(model="window", recipe="bengio", samples=4, batch=2, window=3)
    trainer, batch = run.trainer, run.task.batch(0)
    setup = trainer.set_up(batch, torch.Generator())
    rows, counts = setup.rows, torch.tensor(run.vocabulary.counts + 1.0)
    assert {*batch.inputs.flatten().tolist(), *batch.targets.flatten().tolist()} <= {*rows.tolist()}
    assert len(rows) < len(counts)
    p, q = counts / counts.sum(), counts**0.75 / (counts**0.75).sum()
    included = 1 - (1 - p) ** 2 * (1 - q) ** 4
    z = logits(trainer.model, batch) - included.log()
    expected = (z[:, rows].logsumexp(1) - z[range(2), batch.targets[0]]).mean()
    assert trainer.gradients(setup, ())[0] == pytest.approx(expected.item(), rel=1e-5)


def test_q_is_how_often_a_word_is_a_target_or_drawn():
    counts, trials = 1000 // np.arange(1, 41), 3000
    sampler, generator = Sampler(counts, 5), torch.Generator().manual_seed(0)
    chances, seen, claimed = (counts + 1) / (counts + 1).sum(), torch.zeros(40), torch.zeros(40)
    for targets in torch.tensor(np.random.default_rng(0).choice(40, (trials, 4, 2), p=chances)):
        rows, correction, _ = sampler.draw(Batch(targets, targets), generator)
        seen[rows] += 1 / trials
        claimed[rows] = (-correction).exp()
    torch.testing.assert_close(seen, claimed, atol=0.03, rtol=0)
