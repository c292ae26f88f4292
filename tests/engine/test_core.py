"""The tape, models on their own, and checkpoints."""

import numpy as np
import pytest
import torch

from engine.api.jobs import finish
from engine.api.requests import Reset, Undo
from engine.graph.recorder import Recorder
from engine.graph.tape import Tape
from engine.models.lstm import LSTM
from engine.models.recurrent import RecurrentConfig
from engine.training.trainer import Checkpoint
from tests.engine.hand import Hand
from tests.engine.samples import experiment_of

IDS = torch.tensor([[2], [3]])


def two_layers():
    model = LSTM(RecurrentConfig(embedding=3, hidden=4, depth=2), vocabulary_size=7)
    model.initialise(torch.Generator().manual_seed(0))
    return model


def test_a_model_needs_only_its_config_and_a_vocabulary_size_and_names_its_values_by_scope():
    model, tape = two_layers(), Recorder()
    steps, _ = model(tape, IDS, model.start(1))
    model.logits(tape, steps[-1])
    cell = ["x", "a_i", "i", "a_f", "f", "a_g", "g", "a_o", "o", "k", "n", "C", "u", "h"]
    layers = [f"layers.{layer}.{name}" for layer in (0, 1) for name in cell]
    assert [name for name, time in tape.nodes if time == 2] == ["input.w", "input.e", *layers, "output.z"]
    forget = tape.nodes["layers.1.f", 2]
    assert (forget.role, forget.axes, model.symbol(forget.name)) == (
        "forget gate",
        ("batch", "hidden"),
        "f^2",
    )
    assert tape.nodes["layers.0.x", 1].axes == ("batch", "embedding+hidden")
    assert tape.with_role("logits")[0].axes == ("batch", "vocabulary")
    assert model.vocabulary_parameters == ("E", "U", "c")


def test_a_repeated_name_is_an_error():
    tape, x = Recorder(), torch.ones(1, 2)
    tape.activate("a", "tanh", x)
    with tape.scope("other"):
        tape.activate("a", "tanh", x)
    with pytest.raises(ValueError, match="two values a"):
        tape.activate("a", "tanh", x)


def test_a_hook_replaces_one_value_and_does_not_linger():
    model = two_layers()
    usual = model(Tape(), IDS, model.start(1))[1]
    shut = model(Tape(hooks={"layers.1.o": torch.zeros_like}), IDS, model.start(1))[1]
    torch.testing.assert_close(shut[:2], usual[:2])
    assert not shut[2].any() and usual[2].any()
    torch.testing.assert_close(model(Tape(), IDS, model.start(1))[1], usual)


def test_the_best_weights_the_model_in_use_and_a_copy_share_one_snapshot():
    run = experiment_of("rnn", 0).run
    assert run.best is run.checkpoint().predicting is run.copy().checkpoint().predicting
    assert np.shares_memory(run.word_table(), run.best["E"])
    kept = run.best["E"].copy()
    finish(run.update())
    assert np.array_equal(run.best["E"], kept) and not np.array_equal(run.word_table(), kept)


def test_a_run_in_undo_is_only_a_checkpoint_and_trains_on_as_if_it_had_stayed():
    hand, stayed = Hand("playground").train(20), Hand("playground").train(40)
    run = hand.run
    hand(Reset())
    assert isinstance(run._latest, Checkpoint) and run.model().size == run.parameters
    hand(Undo())
    assert hand.train(40).weights == stayed.weights
