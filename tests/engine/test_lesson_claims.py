"""The numbers behind the lessons on words and memory, and what those lessons expect of training."""

import os

import numpy as np
import pytest
import torch

from engine.analysis.memory.reach import gradient_norms
from engine.api.embeddings import GetNeighbours
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.api.long_range import GetAgreement, GetInfluences
from engine.api.memory import GetGradientReach, GetRecall, WatchCell, WorkElman
from engine.api.ngram import TrySparsity
from engine.api.perplexity import DealGame, ScoreSentence
from engine.api.requests import Configure, OpenLesson, SelectModel, Train
from engine.data.texts.vocabulary import END
from engine.graph.tape import Tape
from engine.inference.scoring import encode
from engine.lab.dispatch import answer
from engine.lab.lab import Lab

SEEDS = range(int(os.environ.get("NEXTWORD_SEEDS", 0)))


class Reader:
    def __init__(self, lesson, models=None, **settings):
        self.lab, lesson = Lab(), lesson_named(lesson)
        changes = {"settings": lesson.settings | settings, "models": lesson.models[:models]}
        self.ask(OpenLesson(lesson.model_copy(update=changes)))

    def ask(self, request):
        found = finish(answer(self.lab, request))
        while self.lab.work() is not None:
            pass
        return found

    def train(self, updates):
        self.ask(Train(True, updates, 0))
        self.ask(Train(False))


def test_the_game_and_the_sum_are_the_models_own():
    reader = Reader("perplexity")
    run, text = reader.lab.experiment.run, "It was a cold zebra"
    scored = finish(run.score_text(finish(encode(run.vocabulary, text.encode()))))
    bits = [token.bits for token in reader.ask(ScoreSentence(text)).tokens]
    assert 2 ** np.mean(bits) == pytest.approx(scored.score.perplexity, rel=1e-4)

    first = reader.ask(DealGame(0)).rounds[0]
    chances = [
        2 ** -reader.ask(ScoreSentence(f"{first.before} {word}")).tokens[-1].bits for word in first.options
    ]
    assert len(set(first.options)) == 4 and list(first.bets) == ["4-gram", "2-gram", "1-gram"]
    assert first.bets["4-gram"] == pytest.approx(np.divide(chances, sum(chances)), rel=1e-3)


def test_the_cells_follow_their_equations():
    reader = Reader("lstm", hidden=3, embedding=2)
    reader.train(3)
    paper = reader.ask(WorkElman("red tick say"))
    last = np.vstack([paper.start, paper.states[:-1]])
    sums = paper.vectors @ paper.from_word.T + last @ paper.from_state.T + paper.bias
    assert paper.sums == pytest.approx(sums, abs=1e-6) and paper.states == pytest.approx(
        np.tanh(sums), abs=1e-6
    )

    reader.ask(SelectModel(1))
    cell = reader.ask(WatchCell("red tick say"))
    now, old = {role: each[1:] for role, each in cell.values.items()}, cell.values["cell state"][:-1]
    assert now["cell state"] == pytest.approx(now["forget gate"] * old + now["input gate"] * now["candidate"])
    assert cell.rival_cell == pytest.approx(reader.ask(WatchCell("blue tick say")).values["cell state"])
    assert [len(each.norms) for each in reader.ask(GetGradientReach()).curves] == [51] * 3


def test_the_gradient_at_a_cell_state_matches_a_nudge():
    run = Reader("lstm", hidden=1, embedding=2).lab.experiment.runs[1]
    model, ids = run.model().clone().double(), np.append(END, run.vocabulary.encode("red tick tick say red"))
    model.start = lambda size: (torch.zeros(size, 1).double(),) * 2

    def loss(nudge):
        nudges = iter([0, 0, nudge, 0, 0, 0])  # The start, then after the segment's start and each token.
        tape = Tape(hooks={"layers.0.C": lambda value: value + next(nudges)})
        steps, _ = model(tape, torch.tensor(ids[:-1]).long()[:, None], model.start(1))
        return -model.logits(Tape(), steps[-1]).log_softmax(1)[0, ids[-1]].item()

    slope = abs(loss(1e-4) - loss(-1e-4)) / 2e-4
    assert gradient_norms(model, ids[1:])["cell state"][3] == pytest.approx(slope, rel=1e-3) and slope


@pytest.mark.parametrize("seed", SEEDS)
def test_with_rmsprop_only_the_lstm_passes_the_memory_test(seed):
    reader = Reader("lstm", seed=seed)
    reader.train(700)
    rnn, lstm = (np.mean(each[:31]) for each in reader.ask(GetRecall()).shares.values())
    assert rnn < 0.5 and lstm > 0.8
    rnn, _, cell = (each.norms[-1] / each.norms[0] for each in reader.ask(GetGradientReach()).curves)
    assert rnn < 0.01 and cell > 0.1


@pytest.mark.parametrize("seed", SEEDS)
def test_with_muon_the_rnn_passes_the_memory_test_too(seed):
    reader = Reader("lstm", models=1, seed=seed, optimiser="muon", rate=0.003)
    reader.train(700)
    (shares,) = reader.ask(GetRecall()).shares.values()
    assert np.mean(shares[:31]) > 0.7


@pytest.mark.parametrize("seed", SEEDS)
def test_muon_speeds_the_rnn_up(seed):
    losses = []
    for optimiser in ("muon", "rmsprop"):
        reader = Reader("rnn", models=1, seed=seed, optimiser=optimiser)
        reader.train(300)
        losses.append(reader.lab.status().run.score.loss)
    assert losses[0] < losses[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_rnns_memory_and_gradient_fade(seed):
    reader = Reader("long-range", seed=seed)
    reader.train(600)
    window, rnn, _ = reader.ask(GetAgreement()).accuracy.values()
    assert set(window[4:]) == {0.5} and np.mean(rnn[-3:]) < np.mean(rnn[:4]) - 0.1
    for model in reader.ask(GetInfluences("Tom went to the harbour. The boy beside the old pier")).models[1:]:
        assert np.mean(model.moved[:4]) < np.mean(model.moved[-4:]) / 2
    norms = reader.ask(GetGradientReach()).curves[0].norms
    assert norms[-1] < 0.1 * norms[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_words_that_are_used_alike_gather(seed):
    reader = Reader("embeddings", seed=seed)
    reader.train(300)
    for word, like in {"Monday": "Friday", "big": "small", "two": "six", "Tom": "Leo", "red": "blue"}.items():
        assert like in [each.label for each in reader.ask(GetNeighbours(word)).neighbours[:12]], word
    unseen = reader.ask(TrySparsity("After the lesson began, the pupils opened their", None))
    assert unseen.learned[0].probability > 2 * unseen.smoothed[0].probability


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("lesson", "updates"), [("window", 300), ("rnn", 500)])
def test_a_network_passes_the_counts(lesson, updates, seed):
    reader = Reader(lesson, seed=seed)
    reader.ask(Configure({"recipe": "fast", "embedding": None, "hidden": None}))
    reader.train(updates)
    network, counts = reader.lab.status().runs
    assert network.score.loss < counts.score.loss
