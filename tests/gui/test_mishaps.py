"""The window explains, and carries on with nothing lost."""

import math
from functools import partial

import pytest
import shiboken6
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QLabel

from engine.api import requests
from engine.api.history import Rewind
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.lab import dispatch
from engine.lab.lab import Lab
from engine.training.trainer import Trainer
from gui.widgets.frame import Scale
from tests.engine.samples import points


def send(user, request):
    user.context.send(request)
    user.settle()


def test_no_output_overwrites_an_opened_file(launch, tmp_path):
    table = tmp_path / "points.csv"
    table.write_text(points())
    user = launch("xor", table)
    user.use_columns()
    send(user, requests.OpenLesson(lesson_named("neuron")))
    send(user, requests.SaveModel(table))
    send(user, requests.WriteFile(tmp_path / "." / "points.csv", b"x,y"))
    assert ["one of the inputs" in problem for problem in user.problems] == [True, True]
    assert table.read_text() == points()


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "not enough memory"),
        (ZeroDivisionError(), "errors.log"),
        (SystemExit(), "errors.log"),
    ],
    ids=["python", "torch", "bug", "exit"],
)
def test_any_failure_on_the_worker_leaves_the_app_usable(launch, monkeypatch, home, error, message):
    class Doomed(requests.Request):
        pass

    def fail(*_):
        raise error

    user = launch("neuron")
    with monkeypatch.context() as patch:
        patch.setitem(dispatch._handlers, Doomed, fail)
        patch.setattr(Trainer, "advance", fail)
        send(user, Doomed())
        user.train(lambda status: False)
    assert [message in problem for problem in user.problems] == [True, True]
    user.press("One update")
    assert user.status.run.step == 1
    if message == "errors.log":
        (home / message).unlink()


def test_divergence_pauses_goes_back_and_explains(launch):
    user = launch("xor")
    user.context.configure(source="hills", activation="linear", optimiser="sgd", rate=0.01)
    send(user, requests.SetSpeed(0))
    user.train(lambda status: status.run.step > 30)
    before = user.status.run
    user.context.configure(rate=1000)
    user.train(lambda status: False)
    (problem,) = user.problems
    assert "diverged" in problem and not user.status.training
    assert user.status.run.step > 25 and user.status.run.score.loss < 2 * before.score.loss


def test_a_lower_rate_is_still_offered_after_rewinding_past_a_divergence(launch):
    user = launch("playground")
    user.context.configure(stop="never")
    user.train_to(100)
    user.context.configure(rate=20)
    user.train_to(160)
    send(user, Rewind(70))
    strip = user.window.workspace.diagnosis
    assert strip.isVisible() and strip.finding.kind == "diverged"
    user.press(strip.remedy)
    user.context.pause()
    user.settle()
    assert user.status.run.config.rate < 1 and not strip.isVisible()


def test_a_view_that_fails_to_draw_costs_no_other_its_answer(launch, qtbot):
    user, answers = launch("neuron"), []
    with qtbot.captureExceptions() as caught:
        user.context.client.ask(requests.GetStatus(), lambda _: 1 / 0)
        user.context.client.ask(requests.GetStatus(), answers.append)
        user.wait(lambda: answers)
    assert len(caught) == 1


def test_a_question_about_one_model_is_never_answered_about_another(launch):
    user, replies = launch("neuron"), []
    user.context.send(requests.Reset())
    user.context.client.ask(requests.GetStatus(), replies.append, user.status.generation)
    user.settle()
    assert [(reply.outdated, reply.value) for reply in replies] == [(True, None)]


def test_the_lesson_that_was_chosen_last_is_the_one_that_opens(launch):
    user = launch("xor")
    user.context.send(requests.OpenLesson(lesson_named("rnn")))
    send(user, requests.OpenLesson(lesson_named("neuron")))
    assert user.status.lesson.id == "neuron"


def test_a_token_of_any_length_is_shown_cut_short(launch):
    user = launch("rnn")
    send(user, requests.OpenText(f"{'x' * 5000} and so on. " * 3))
    assert user.view("preview").text.toPlainText().startswith(f"{'x' * 200}… and so on.")


@pytest.mark.parametrize("country", ["de_DE", "en_GB"])
def test_numbers_are_read_alike_in_any_locale(launch, request, country):
    request.addfinalizer(partial(QLocale.setDefault, QLocale()))
    QLocale.setDefault(QLocale(country))
    user = launch("xor")
    for typed in ("0.003", "0,003", "3e-3"):
        user.set("rate", 1)
        user.set("rate", typed)
        assert user.status.run.config.rate == 0.003


def test_an_answer_for_a_view_that_has_closed_is_dropped(launch):
    user, gone = launch("neuron"), QLabel()
    user.context.send(requests.OpenText(points(), plain=True), gone.setText)
    shiboken6.delete(gone)
    user.settle()
    assert user.status.data == "Pasted text"


def test_undo_is_bounded_across_lessons_and_each_keeps_its_last_step(monkeypatch):
    monkeypatch.setattr("engine.experiments.checkpoints.BUDGET", 1)
    lab = Lab()
    for name in ("xor", "neuron"):
        for request in (requests.OpenLesson(lesson_named(name)), requests.Reset(), requests.Reset()):
            finish(dispatch.answer(lab, request))
    assert [len(lab.checkpoints.steps(name)) for name in lab.lessons] == [1, 1]


def test_an_astronomical_loss_is_labelled_by_powers_of_ten(qapp):
    assert list(Scale(log=True).ticks(800, 900, 3).values()) == ["10³⁶⁰", "10³⁸⁰"]


def test_a_log_axis_has_round_ticks_at_any_span():
    def labels(low, high):
        return list(Scale(log=True).ticks(math.log(low), math.log(high), 6).values())

    assert labels(3.9, 4.7) == ["4", "4.2", "4.4", "4.6"]
    assert labels(4, 120) == ["5", "10", "20", "50", "100"]
    assert labels(1e-7, 2) == ["10⁻⁶", "10⁻⁴", "10⁻²", "1"]
