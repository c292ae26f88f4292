"""How a pass folds into steps, what each shows, and when it is worked out."""

import gc
import weakref

import numpy as np
import pytest

from engine.api.catalogue import MODELS
from engine.api.jobs import finish
from engine.api.stepper import GetTrace, PassOptions, PickExample, TakeUpdate
from tests.engine.samples import STACKS
from tests.engine.tracing import ask, lab_with, steps_of, traced_whole, train


def test_only_the_context_columns_of_e_move_and_a_repeated_word_adds():
    trace = traced_whole(lab_with({"model": "window", "recipe": "textbook"}), "the cat and the -> dog")
    table, fetched = trace.quantities["E"], trace.quantities["v"].gradient.values
    labels = table.value.columns.labels
    moved = (table.new.values != table.value.values).any(axis=0)
    assert {labels[place] for place in np.flatnonzero(moved)} == {"the", "cat", "and"}
    np.testing.assert_allclose(table.gradient.values[:, labels.index("the")], fetched[:, 0] + fetched[:, 3])


def test_a_recurrent_pass_folds_into_words_then_layers_then_operations():
    lab = lab_with({"model": "lstm", "depth": 2})
    sentence = "the students opened their books and the teacher said the boys were near the old pier"
    words = sentence.split()
    outline = traced_whole(lab, f"{sentence} -> .").outline
    titles = [part.title for part in outline.parts]
    assert titles == ["start", *words, "L", *reversed(words), "cut-off", "sums", "update", "L′"]
    assert [part.title for part in outline.parts[3].parts] == ["input", "layer 1", "layer 2", "output"]
    assert [part.title for part in outline.parts[-5].parts] == ["output", "layer 2", "layer 1", "input"]
    assert "f^2@3" in [part.key for part in outline.parts[3].parts[2].parts]


def test_shares_and_the_update_wait_until_a_step_needs_them(monkeypatch):
    lab = lab_with({"model": "rnn"})
    monkeypatch.setattr("engine.trace.build.work_out_update", None)
    first = ask(lab, GetTrace())
    assert first.loss_after is None and not any(each.shares for each in first.quantities.values())
    backward = next(part for part in first.outline.parts if part.phase == "backward")
    assert ask(lab, GetTrace(index=backward.span.start)).quantities["W"].shares


def test_the_last_examples_gradients_are_freed_without_the_collector():
    lab = lab_with({"model": "transformer"})
    traced_whole(lab)
    weight = weakref.ref(next(iter(lab.experiment.run.memo["tracing"][1].graph.weights.values())))
    gc.disable()
    try:
        traced_whole(lab, ask(lab, PickExample(1)))
        assert weight() is None
    finally:
        gc.enable()


def test_the_trace_says_which_update_it_shows():
    lab = lab_with({"model": "rnn", "samples": 20, "dropout": 0.3})
    train(lab, 4)
    plain, trained = (traced_whole(lab, as_trained=each) for each in (False, True))
    assert plain.update.startswith("Update 5, on this example alone, in the plain equations")
    assert "dropout 0.3 and a softmax over" in trained.update and lab.neural.step == 4
    assert len(plain.output) == len(lab.neural.vocabulary) > len(trained.output)


@pytest.mark.parametrize(
    ("model", "depth"), [each for each in STACKS if "recurrent" in MODELS[each[0]].traits]
)
def test_the_last_step_also_shows_the_state_at_the_cut_off_under_the_new_weights(model, depth):
    lab = lab_with({"model": model, "depth": depth, "recipe": "textbook", "bptt": 2, "rate": 1.0})
    trace = traced_whole(lab, "the students opened their -> books")
    ask(lab, TakeUpdate(PassOptions(trace.example)))
    states = [each for each in traced_whole(lab, trace.example).quantities.values() if each.time == 0]
    assert len(states) >= depth
    for state in states:
        assert (trace.quantities[state.key].value.values != state.value.values).any()
        np.testing.assert_array_equal(trace.quantities[state.key].new.values, state.value.values)


def test_the_gradient_is_cut_off_after_the_steps_that_training_takes():
    lab = lab_with({"model": "rnn", "recipe": "textbook", "bptt": 2})
    trace = traced_whole(lab, "the students opened their -> books")
    assert (trace.earlier, trace.times, len(trace.gradient_norms)) == (("¶", "the", "students"), 2, 3)
    error = next(step for step in steps_of(lab, trace.example) if step.error)
    np.testing.assert_allclose(error.error.values, -2 * error.result.values, atol=1e-7)
    predictor = finish(lab.neural.predictor())
    ids = lab.neural.corpus.vocabulary.encode("the students opened their books")
    surprises = -predictor.score(ids, predictor.start())[0][0]
    assert trace.loss == pytest.approx(surprises[-2:].mean(), rel=1e-5)
