"""The lesson on recurrent memory."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.api.recurrent import ColourScale
from engine.api.requests import OpenText
from gui import theme
from gui.views.recurrent.marks import narrowed
from gui.views.recurrent.order import arrange


def explore(user):
    user.context.select(marked=(), ablated=())
    user.settle()
    heatmap = user.view("hidden-state")
    assert user.count(heatmap.canvas, theme.colour.positive, 40) > 500
    assert user.count(heatmap.canvas, theme.colour.negative, 40) > 500

    writer = user.view("generate")
    user.press(writer.go)
    QTest.mouseClick(writer.text.viewport(), Qt.MouseButton.LeftButton, pos=writer.text.centre(2))
    token = writer.answer.samples[0].tokens[1]
    user.click(
        writer.alternatives, next(g.id for g in token.alternatives if not g.rare and g != token.choice)
    )

    user.press("Units")
    user.press("Inside quotations")
    best = user.view("unit-search").answer.best[0]
    assert best.separation > 0.7
    assert user.view("unit-text").number.text() == str(best.unit + 1)
    assert user.view("unit-extremes").answer.unit == best.unit
    ablation, score = user.view("unit-silencing"), user.status.run.score
    user.press(ablation.one)
    assert ablation.answer.units == (best.unit,)
    assert not user.context.facts["silenced_all_found"]
    user.press("All found")
    assert ablation.answer.after.loss > ablation.answer.before.loss
    assert "”" in [change.pieces[-1] for change in ablation.answer.changes]
    assert user.status.run.score == score
    assert all(view.table() for view in user.window.workspace.views)
    assert not user.untried
    assert not user.problems


def test_the_heatmap_follows_typing_and_the_pointer(launch):
    user = launch("rnn")
    view = user.view("hidden-state")
    assert view.sentence.text() == view.answer.passage.text != ""
    user.type(view.sentence, "The zebra opened their books")
    assert view.answer.passage.labels == ("The", "zebra", "opened", "their", "books")
    assert "zebra" in view.note.text()

    view.canvas.repaint()
    order = view.order.copy()
    unit = int(order[3])
    user.click(view.canvas, ("unit", unit))
    assert user.context.selection["unit"] == unit
    at = user.spot(view.canvas, ("unit", unit))
    at.setX(user.spot(view.canvas, ("token", 2)).x())
    value = view.answer.values[2, unit]
    assert f"{abs(value):.4f}" in view.canvas.spot_at(at.toPointF()).tip(at.toPointF())
    view.canvas.point_at(None)
    assert np.array_equal(user.pixels(view.canvas)[at.y(), at.x()], theme.diverging(value))

    user.press("One update")
    view.canvas.repaint()
    assert np.array_equal(view.order, order)

    user.type(view.sentence, "the students opened their books " * 20)
    view.canvas.repaint()
    assert view.grid.bar.isVisible()
    user.set("model", "LSTM")
    view = user.view("hidden-state")
    user.choose(view.signal, "forget gate f")
    assert view.answer.values.min() > 0


def test_dragging_marks_words_and_hebrew_reads_from_the_right(launch):
    user = launch("rnn")
    user.context.send(OpenText("הילד הלך אל הים וראה ספינה גדולה מאוד ואחר כך חזר הביתה אל אמא שלו.\n" * 40))
    user.settle()
    user.press(user.window.workspace.tabs.button(0))
    canvas = user.view("hidden-state").canvas
    assert user.spot(canvas, ("token", 0)).x() > user.spot(canvas, ("token", 1)).x()

    user.press("Units")
    text = user.view("unit-text").text
    QTest.mousePress(text.viewport(), Qt.MouseButton.LeftButton, pos=text.centre(2))
    QTest.mouseMove(text.viewport(), text.centre(4) + QPoint(1, 0))
    QTest.mouseRelease(text.viewport(), Qt.MouseButton.LeftButton, pos=text.centre(4))
    user.settle()
    assert user.context.selection["marked"] == (2, 3, 4)
    assert user.view("unit-search").answer.marked == 3
    user.press("Unmark")
    assert user.view("unit-search").answer is None

    QTest.keyClick(text, Qt.Key.Key_Down)
    for _ in range(2):
        QTest.keyClick(text, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClick(text, Qt.Key.Key_Return)
    assert user.context.selection["marked"] == (0, 1, 2)


def test_another_word_can_be_chosen_by_keyboard(launch):
    user = launch("rnn")
    writer = user.view("generate")
    for _ in range(2):
        QTest.keyClick(writer.text, Qt.Key.Key_Down)
    assert writer.text.selected == 2
    wanted = writer.answer.samples[0].tokens[1].alternatives[0].id
    user.settle()
    writer.alternatives.repaint()
    QTest.keyClick(writer.alternatives, Qt.Key.Key_Down)
    QTest.keyClick(writer.alternatives, Qt.Key.Key_Return)
    user.settle()
    assert writer.answer.samples[0].tokens[1].choice.id == wanted
    assert user.context.facts["chose_word"]

    user.press("One update")
    writer.text.setFocus()
    QTest.keyClick(writer.text, Qt.Key.Key_R)
    user.settle()
    assert writer.prompt.text().endswith("studentsr") and user.status.run.step == 1


def test_the_advice_to_train_goes_once_it_is_taken(launch):
    user = launch("rnn")
    banner = user.window.workspace.banner
    user.context.notify("Opened a.txt. Press Train.")
    assert banner.isVisible()
    user.train(lambda status: status.run.step)
    assert not banner.isVisible()


def test_similar_units_end_up_side_by_side():
    random = np.random.default_rng(0)
    kinds = random.permutation(np.arange(40) % 4)
    values = random.normal(size=(20, 4))[:, kinds] + random.normal(size=(20, 40)) / 10
    assert np.count_nonzero(np.diff(kinds[arrange(values, 40, None)])) == 3


def test_names_that_are_only_copied_are_underlined(launch):
    user = launch("rnn")
    names = ["a", "b", "c", "ab", "ba", "ca", "cb", "abc"]  # So short that even chance writes some.
    user.context.send(OpenText("\n".join(names)))
    user.settle()
    user.press(user.window.workspace.tabs.button(0))
    tokens = user.view("generate").text.tokens
    written = "".join(token.text for token in tokens).split("\n")[:-1]
    underlined = "".join(token.text for token in tokens if token.underline)
    assert underlined == "".join(name for name in written if name in names) != ""
    assert set(written) - {*names, ""}


def test_a_new_model_starts_with_no_unit_silenced_and_each_on_its_own_scale(launch):
    user = launch("rnn")
    user.press("Units")
    user.press(user.view("unit-silencing").one)
    assert user.view("unit-silencing").answer
    user.set("activation", "ReLU")
    assert user.view("unit-silencing").answer is None
    assert narrowed(ColourScale(16, False), [0, 2.5]) == ColourScale(4, False)
    assert narrowed(ColourScale(1, True), [-0.1]) == ColourScale(1, True)
