"""The window around the cards: its type, its keyboard, and what it tells the user."""

from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from engine.api.catalogue import SOURCES
from engine.api.jobs import Progress
from engine.api.requests import OpenText, SelectModel
from gui import theme
from gui.export import svg
from gui.figure import Figure
from gui.widgets.banner import Banner
from gui.widgets.painter import text_width
from gui.wording import number, probability

HEBREW = "הילד ראה ספר (בשוק), ואז שאל: מה זה?!\n" * 30


def test_progress_that_ends_out_of_sight_is_taken_away(launch):
    user = launch("neuron")
    banner = user.window.findChild(Banner)
    banner.parentWidget().hide()
    user.context.progressed.emit(10**6, Progress("Counting", 0.5))
    user.wait(lambda: not banner.isHidden())
    user.context.progressed.emit(10**6, None)
    assert banner.isHidden()


def test_a_message_covers_no_control(launch):
    user = launch("transformer")
    workspace = user.window.workspace
    banner, buttons = workspace.banner, workspace.findChildren(QAbstractButton)
    for words in ("Saved.", "Back at the start. Undo (Ctrl+Z) brings back what was there.", "Long. " * 50):
        user.context.notify(words, problem=True)
        user.settle()
        assert banner.isVisible() and workspace.rect().contains(banner.geometry())
        for each in buttons:
            place = each.rect().translated(each.mapTo(workspace, each.rect().topLeft()))
            assert each is banner.dismiss or not (each.isVisible() and place.intersects(banner.geometry()))


def at_the_keyboard(user):
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)

    def press(key, *modifiers):
        QTest.keyClick(QApplication.focusWidget(), key, *modifiers)
        user.settle()

    return press


def open_text(user, text, page):
    user.context.send(OpenText(text))
    user.settle()
    user.press(page)


def test_type_grows_with_the_window_and_the_enlarged_card_stays(launch):
    user = launch("rnn")
    user.press(user.view("perplexity").parent().expand)
    for size, pixels in {(1920, 1080): 18, (1000, 620): 10, (1440, 860): 13}.items():
        user.window.resize(*size)
        user.settle()
        assert user.window.transport.train.font().pixelSize() == pixels
        assert [view.title for view in user.window.workspace.views] == ["Score"]
    room = user.window.settings.rows["source"].control.width() - 24
    assert all(text_width(title, 13) <= room for family in SOURCES.values() for title in family.values())


@pytest.mark.parametrize("shift", [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier])
def test_no_plain_key_discards_training_and_a_reset_says_the_way_back(launch, shift):
    user = launch("xor")
    press = at_the_keyboard(user)
    for letter in "URNABCDEFGHIJKLMOPQSTVWXYZ":
        press(getattr(Qt.Key, f"Key_{letter}"))
    assert user.status.run.step == 1 and not user.status.undo
    press(Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier | shift)
    message = user.window.workspace.banner.message
    assert user.status.run.step == 0 and message.isVisible() and "Undo" in message.text()
    press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert user.status.run.step == 1


def test_the_settings_can_be_worked_by_keyboard(launch):
    user = launch("rnn")
    press, settings = at_the_keyboard(user), user.window.settings
    settings.folder.setFocus()
    press(Qt.Key.Key_Return)
    assert settings.advanced and settings.folder.hasFocus()
    settings.rows["tied"].control.setFocus()
    press(Qt.Key.Key_Return)
    assert not user.status.run.config.tied
    choice = settings.rows["activation"].control
    choice.setFocus()
    press(Qt.Key.Key_Down)
    assert choice.view().isVisible() and user.status.run.config.activation == "tanh"
    choice.hidePopup()
    user.view("generate").prompt.setFocus()
    press(Qt.Key.Key_PageDown, Qt.KeyboardModifier.ControlModifier)
    assert user.window.workspace.hasFocus(), "turning the page must not hand the keys to a setting"


def test_visiting_a_long_list_by_keyboard_scrolls_it(launch):
    user = launch("compare")
    user.press("Word by word")
    places = user.view("disagreements").list
    places.repaint()
    for _ in range(15):
        QTest.keyClick(places, Qt.Key.Key_Down)
    assert places.hovered == 14 and places.visibleRegion().contains(places.pointer.toPoint())


def test_things_to_try_about_the_stories_wait_while_another_text_is_open(launch):
    user = launch("embeddings")

    def offered():
        return " ".join(each.text() for each in user.window.sidebar.findChildren(QLabel) if each.isVisible())

    open_text(user, HEBREW, "Map")
    assert "Monday" not in offered() and "Zoom the map" in offered()
    user.set("source", "Stories (synthetic)")
    assert "Monday" in offered()


def test_right_to_left_text_keeps_its_order_in_chips_and_in_svg(launch):
    user = launch("ngram")
    open_text(user, HEBREW, "Sparsity")
    lefts = [user.spot(user.view("swaps").canvas, place).x() for place in range(3)]
    assert lefts == sorted(lefts, reverse=True)
    user.press("Text")
    runs = list(ElementTree.fromstring(svg(Figure(user.view("preview").parent()))).itertext())
    marks = [run for run in runs if "?!" in run or ")," in run]
    assert marks and all(run.startswith("\N{RIGHT-TO-LEFT ISOLATE}") for run in marks)
    assert "Encoding" in runs


def test_a_list_fills_its_card_and_the_alternatives_have_room(launch):
    user = launch("rnn", size=(1440, 860))
    open_text(user, "\n".join(a + b + c for a in "bdgkm" for b in "aeiou" for c in "lnrst"), "Text")
    assert user.view("preview").text.document().blockCount() == 1
    user.turn_to("Train")
    view = user.view("generate")
    view.text.clicked.emit(1)
    user.settle()
    view.alternatives.repaint()
    assert min(spot.shape.height() for spot in view.alternatives.spots) >= theme.px(16)


def test_numbers_are_written_one_way():
    written = [number(-1234.5, 1), number(2e-7), number(3e12), probability(2e-7, 2), number(float("-inf"))]
    assert written == ["−1,234.5", "2.0e−7", "3.0e12", "2.0e−7", "−∞"]


@pytest.mark.parametrize(
    ("page", "name", "start"), [("Cache", "key-value-cache", "more"), ("One pass", "pass", "play")]
)
def test_what_is_playing_plays_on_after_a_change_of_size(launch, page, name, start):
    user = launch("transformer")
    user.turn_to(page)
    before = user.view(name)
    getattr(before, start).click()
    user.window.resize(1920, 1080)
    user.wait(lambda: user.view(name) is not before)
    selected = dict(user.context.selection)
    assert user.view(name).playing
    user.wait(lambda: user.context.selection != selected)


def test_the_page_on_paper_offers_a_model_that_fits_it(launch):
    user = launch("lstm")
    user.turn_to("On paper")
    user.press("Add a two-unit RNN")
    paper = user.view("rnn-paper")
    assert paper.answer.states.shape[1] == 2 and not paper.add.isVisible()
    user.context.send(SelectModel(0))
    user.settle()
    assert user.view("rnn-paper").answer is None and not user.problems


def test_a_pause_says_nothing_of_the_selected_ngram(launch):
    user, said = launch("ngram"), []
    user.context.noticed.connect(lambda text, _: said.append(text))
    user.train(lambda status: status.runs[1].step > 5)
    assert not user.status.run.learns and not any(said)
