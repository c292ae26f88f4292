"""A thing to try ticks only when the thing itself has happened. Each lesson's own test earns every tick."""

import pytest

from engine.api.lesson import lessons
from engine.api.requests import AddModel, OpenText, SelectModel, SetSpeed, SetWeight
from gui.pace import FRAME_MS
from tests.gui.lessons.test_gates import drag as drag_line
from tests.gui.lessons.test_neuron import drag

TRAINING_IS_THE_TASK = ("Train", "Sparsity: train", "Get 80%")


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    """Painting at the usual rate would take most of these tests' time."""
    monkeypatch.setitem(FRAME_MS, "points", 150)


def ticked(user, words):
    (text,) = (each.text for each in user.status.lesson.tries if words in each.text)
    return text not in user.untried


def send(user, *requests):
    for request in requests:
        user.context.send(request)
        user.settle()


def configure(user, **changes):
    user.context.configure(**changes)
    user.settle()


@pytest.mark.parametrize("lesson", [name for name, lesson in lessons().items() if lesson.tries])
def test_nothing_ticks_on_opening_or_by_training_alone(launch, lesson):
    user = launch(lesson)
    user.window.setUpdatesEnabled(False)  # Views report what they are told, painted or not.

    def look_around(models):
        for index in reversed(range(models)):
            send(user, SelectModel(index))
            for page in reversed(user.status.lesson.pages):
                user.context.select(page=page.title)
                user.settle()
        return user.window.sidebar.done

    assert not look_around(1)
    if "text" in user.status.run.traits:
        send(user, SetSpeed(0))
        user.train(lambda status: max(run.step for run in status.runs) >= 120)
    else:
        user.train_to(600)
    done = look_around(len(user.status.runs))
    assert not {text for text in done if not text.startswith(TRAINING_IS_THE_TASK)}


@pytest.mark.parametrize("knob", ["x", "b"])
def test_only_a_weight_is_a_weight(launch, knob):
    user = launch("neuron")
    send(user, SetWeight("w", (0, 0), 1.5))
    drag(user, user.view("unit").canvas, (knob, 0), 200)
    assert user.view("unit").answer.curve.value > 0.9
    send(user, SetWeight("w", (0, 0), 1.6))
    assert not ticked(user, "Drag a weight")


def test_tanh_is_not_the_sigmoid(launch):
    user = launch("neuron")
    user.click(user.view("activations").canvas, "tanh")
    send(user, SetWeight("b", (0,), 3))
    assert user.context.facts["unit_saturated"] and not ticked(user, "Saturate")


def test_the_loss_must_fall(launch):
    user = launch("neuron")
    user.click(user.view("activations").canvas, "relu")
    send(user, SetWeight("b", (0,), -5))
    user.press("One pass")
    user.click(user.view("pass").timeline, user.view("step").trace.outline.span[-1])
    user.press("Take this update")
    assert user.context.facts["update_taken"] and not ticked(user, "loss falls")


def test_a_gate_set_by_hand_was_not_learned(launch):
    user = launch("gates")
    user.press("One update")
    send(user, SetWeight("w", (0, 0), 1), SetWeight("w", (0, 1), 1), SetWeight("b", (0,), -1))
    user.press("One update")
    assert user.status.run.score.accuracy == 1 and not ticked(user, "AND is learned")


def test_a_line_that_training_fitted_was_not_dragged_there(launch):
    user = launch("gates")
    user.press("OR")
    drag_line(user, "line", (0.9, 0.9))
    user.train_to(1000)
    assert user.status.run.score.accuracy == 1 and not ticked(user, "drag the line")


def test_an_input_is_no_hidden_unit(launch):
    user = launch("xor")
    user.hover(user.view("network").canvas, ("unit", 0, 0))
    assert user.context.facts["unit_enlarged"] and not ticked(user, "hidden unit")


def test_the_preset_weights_are_not_relearned(launch):
    user = launch("xor")
    configure(user, output="auto")
    user.train_to(600)
    assert user.status.run.score.accuracy == 1 and not ticked(user, "all four")
    send(user, SetWeight("b", (1,), -50))
    user.train_to(1200)
    assert not ticked(user, "dead unit")


def test_a_forward_answer_is_no_gradient_and_the_start_is_not_the_end(launch):
    user = launch("backprop")
    step = user.view("step")
    user.press("One update")
    user.press("Practice")
    user.click(user.view("pass").timeline, 1)
    user.type(step.answer, f"{step.playhead.step.result.values[step.cell]:.3f}")
    user.click(user.view("pass").timeline, 10)
    assert user.context.facts["answered_right"] and user.context.facts["step_phase"] == "backward"
    assert not ticked(user, "Practice") and not ticked(user, "take the update")


def test_the_end_of_the_curve_is_no_rewind(launch):
    user = launch("playground")
    user.train_to(20)
    user.view("loss").chart._go_to(user.status.run.step)
    user.settle()
    assert not ticked(user, "rewind")


def test_a_few_points_are_not_the_spirals(launch):
    user = launch("playground")
    configure(user, source="spirals", size=10, rate=0.05, seed=3)
    user.train_to(150)
    assert user.status.run.evaluation.train.accuracy == 1 and not ticked(user, "spirals")


def test_a_zero_must_be_found_and_three_sentences_counted(launch):
    user = launch("ngram")
    user.set("smoothing", "None")
    user.click(user.view("counts").grid.canvas, 1)  # Undefined, which is not 0.
    assert not ticked(user, "None")
    user.click(user.view("counts").grid.canvas, 3)
    user.set("smoothing", "Add-k")
    assert not ticked(user, "Add-k")
    send(user, OpenText("one short line"))
    user.press("On paper")
    user.view("paste").text.setPlainText("another short line")
    user.press("Count these")
    assert user.context.facts["counted_own"] and not ticked(user, "three sentences")


@pytest.mark.parametrize("way", ["the n-gram", "characters"])
def test_another_models_perplexity_does_not_count(launch, way):
    user = launch("window")
    if way == "characters":
        configure(user, tokens="char")
        user.train(lambda status: status.run.score.perplexity < 30)
    else:
        send(user, SelectModel(1))
    assert user.status.run.score.perplexity < 30 and not ticked(user, "perplexity")


def test_its_own_word_is_not_another(launch):
    user = launch("rnn")
    writer = user.view("generate")
    tokens = writer.answer.samples[0].tokens
    place = next(
        at for at, each in enumerate(tokens) if each.choice in each.alternatives and not each.choice.rare
    )
    writer._inspect(place + 1)
    user.click(writer.alternatives, tokens[place].choice.id)
    assert user.context.selection["chosen"] and not ticked(user, "choose another")


def test_a_wider_window_is_no_edit(launch):
    user = launch("long-range")
    configure(user, window=8)
    user.train(lambda _: user.context.facts.get("window_moved", 0) > 0.01)
    assert not ticked(user, "last word")


def test_a_tie_does_not_beat_both(launch):
    user = launch("compare")
    user.press("One update")
    send(user, AddModel({"model": "ngram"}))
    user.context.select(page="Mix", mix_first="5-gram", mix_second="5-gram (2)")
    user.settle()
    for step in range(1, 100, 7):
        user.view("mix-two").slider.setValue(step)
    assert "mix_beats_both" in user.context.facts and not ticked(user, "beats both")


def test_it_is_the_rnn_that_must_be_widened_on_any_page(launch):
    user = launch("scale")
    send(user, SelectModel(1))
    configure(user, model="window", hidden=2000)
    assert user.status.run.parameters > 1_000_000 and not ticked(user, "Widen")
    user.press("Calculator")
    send(user, SelectModel(0))
    configure(user, hidden=1000)
    assert ticked(user, "Widen")
