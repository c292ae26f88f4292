"""What a user is in the middle of is neither lost nor acted on too soon."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from engine.api.lesson import lesson_named
from engine.api.requests import OpenLesson
from gui import theme
from gui.course.glossary import GlossaryDialog
from gui.views.stepper.numbers import Numbers
from gui.widgets.controls import TextField


def begin(user, box, text):
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    box.setFocus()
    box.selectAll()
    go_on(user, text)


def go_on(user, text):
    QTest.keyClicks(QApplication.focusWidget(), text)
    user.settle()


def rescale(user):
    before = theme.scale
    user.window.resize(*((1280, 720) if before > 1 else (1920, 1080)))
    user.settle()
    assert theme.scale != before


def boxes(user):
    found = [box for kind in (TextField, QPlainTextEdit) for box in user.window.workspace.findChildren(kind)]
    return [box for box in found if box.isVisible() and box.isEnabled()]


@pytest.mark.parametrize("lesson", ["rnn", "ngram", "sentiment", "long-range"])
def test_every_box_keeps_its_text_and_cursor_when_the_type_changes_size(launch, lesson):
    user, tried = launch(lesson), 0
    for page in user.status.lesson.pages:
        user.turn_to(page.title)
        for index in range(len(boxes(user))):
            begin(user, boxes(user)[index], "14")
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Left)
            rescale(user)
            go_on(user, "0")
            box = boxes(user)[index]
            assert (box.text() if isinstance(box, TextField) else box.toPlainText()) == "104"
            tried += 1
    assert tried


def test_a_setting_waits_until_it_is_finished_and_a_button_finishes_it(launch):
    user = launch("rnn")
    begin(user, user.window.settings.rows["hidden"].control, "2")
    rescale(user)
    away = QFocusEvent(QEvent.Type.FocusOut, Qt.FocusReason.ActiveWindowFocusReason)
    go_on(user, "4")
    QApplication.sendEvent(QApplication.focusWidget(), away)
    user.settle()
    assert user.status.run.config.hidden == 128
    user.press("One update")
    assert (user.status.run.config.hidden, user.status.run.step) == (24, 1)


def test_a_prompt_outlasts_a_visit_to_another_page(launch):
    user = launch("rnn")
    begin(user, user.view("generate").prompt, "The cook")
    user.press("Text")
    user.press(user.window.workspace.tabs.button(0))
    assert user.view("generate").prompt.text() == "The cook"


def test_only_enter_hands_in_an_answer_and_enter_again_goes_on(launch):
    user = launch("backprop")
    user.press("Practice")
    user.press("Next ▸")
    begin(user, user.view("step").answer, "0.")
    user.press("Hint")
    rescale(user)
    go_on(user, "9\r")
    step = user.view("step")
    assert "Right" in step.arithmetic.text() and step.playhead.part.span.start == 1
    go_on(user, "\r")
    assert step.playhead.part.span.start == 2 and step.answer.hasFocus() and not step.answer.text()


def test_the_zoom_and_the_list_of_lessons_outlast_a_change_of_size(launch):
    user = launch("embeddings")
    own = lesson_named("xor").model_copy(update={"id": "mine", "title": "Mine"})
    for lesson in (own, lesson_named("embeddings")):
        user.context.send(OpenLesson(lesson))
        user.settle()
    user.press("+")
    centre = user.view("word-map").centre.tolist()
    rescale(user)
    assert (user.view("word-map").zoom, user.view("word-map").centre.tolist()) == (2, centre)
    assert user.window.sidebar.list.findItems("Mine", Qt.MatchFlag.MatchExactly)


def test_a_change_of_size_closes_nothing_that_was_opened(launch):
    user = launch("rnn")
    user.press("Advanced")
    user.view("generate").text.clicked.emit(3)
    user.press(user.view("generate").parent().expand)
    user.window.show_glossary()
    user.context.notify("That file is empty.", problem=True)
    rescale(user)
    view, workspace = user.view("generate"), user.window.workspace
    assert user.window.settings.advanced and workspace.views == [view]
    assert view.text.selected == 3 and view.alternatives.isVisible()
    assert workspace.banner.notice == ("That file is empty.", True)
    glossary = user.window.findChild(GlossaryDialog)
    assert glossary.isVisible()
    glossary.close()
    user.press("Another")
    assert view.text.selected is None and not view.alternatives.isVisible()


def test_the_numbers_of_a_pass_stay_open_at_their_cell(launch):
    user = launch("backprop")
    user.view("step").select("W")
    user.view("step").open_numbers()
    numbers = user.window.findChild(Numbers)
    numbers.cells.setCurrentIndex(numbers.model.index(1, 1))
    before = numbers.place
    rescale(user)
    numbers = user.window.findChild(Numbers)
    assert numbers.isVisible() and numbers.place[:3] == before[:3] and before.cell == (1, 1)
    numbers.close()
    rescale(user)
    assert not user.window.findChild(Numbers)


def test_the_numbers_follow_the_pass_while_another_card_fills_the_window(launch):
    user = launch("backprop")
    workspace, step, hidden = user.window.workspace, user.view("step"), user.view("pass")
    hidden.open_numbers()
    workspace.expand(next(card for card in workspace.cards if card.view is step))
    user.press("One update")
    assert user.window.findChild(Numbers).trace is step.trace is not hidden.trace
    rescale(user)
    assert user.window.findChild(Numbers).isVisible()


def test_the_top_bar_finishes_its_score_after_the_window_is_rebuilt(launch, qtbot):
    user = launch("rnn")
    user.train_to(5)
    with qtbot.captureExceptions() as caught:
        # It takes the question back, and then puts it again.
        for page in ("One pass", "Train"):
            user.settle()
            user.context.select(page=page)
        user.window.choose_theme("dark")
        user.settle()
    assert not caught
    assert "≈" not in dict(user.window.transport.shown)["Validation perplexity"]


def test_a_message_does_not_follow_to_the_next_lesson(launch):
    user = launch("xor")
    user.press("Reset")
    assert user.window.workspace.banner.isVisible()
    user.window.sidebar.turn(1)
    user.settle()
    assert user.window.workspace.banner.isHidden()
