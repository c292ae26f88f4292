"""The sentiment lesson, played through its widgets."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.api.lesson import lesson_named
from engine.api.requests import OpenLesson, SelectModel
from gui import theme


def answers(view):
    return [view.answer.classes[reading.probabilities.argmax()] for reading in view.answer.classifications]


def test_shuffling_leaves_the_mean_where_it_was(launch):
    user = launch("sentiment")
    view = user.view("classify")
    assert view.answer.classifications[0].summary.tolist() == [3, 1, 0]
    assert user.count(view.canvas, theme.colour.positive) > 1000, "“great” is lit as a positive word"

    mean = view.answer.classifications[1].summary
    user.press("Shuffle")
    assert view.answer.tokens != ("dessert", "was", "great")
    assert (view.answer.classifications[1].summary == mean).all()
    assert user.context.facts["pooled_still"]


def explore(user):
    user.train_to(900)
    user.context.send(SelectModel(0))
    user.context.select(page="Classify", cell=None, sentence="bad, not great", earlier="great, not bad")
    user.settle()
    view = user.view("classify")
    assert user.context.facts["order_matters"] and not user.context.facts["swapped_good_and_bad"]
    user.press("good, not bad")
    first = answers(view)
    user.press("bad, not good")
    assert (first[2], answers(view)[2]) == ("positive", "negative")
    assert first[:2] == answers(view)[:2]
    features, pooled, ordered = (reading.score.accuracy for reading in view.answer.classifications)
    assert 0.6 < features < pooled < 0.88 < ordered

    user.press("Mistakes")
    confusion = user.view("confusion")
    assert round(confusion.answer.baseline, 2) == 0.33
    user.click(confusion.canvas, (1, 0, 2))
    listing = user.view("confusion-cell").listing
    assert user.status.run.title == "Pooled"
    assert len(listing.lines) == confusion.answer.counts[1][0, 2] > 0
    mistake = listing.lines[0].text
    user.click(listing.canvas, 0)
    view = user.view("classify")
    assert (view.field.text(), answers(view)[1]) == (mistake, "positive")

    user.press("Word vectors")
    user.press("Train a language model")
    two = user.view("two-tasks").answer
    signs = [
        [two.polarity.get(each.label) for each in side.neighbours[:8]]
        for side in (two.classifier, two.language)
    ]
    assert two.word == "good"
    assert -1 not in signs[0]
    assert -1 in signs[1], "words of blame stand in the same places as “good”"
    assert user.context.facts["compared_neighbours"]

    view = user.view("two-tasks")
    user.press(view.transfer)
    view.origin.frozen.click()
    user.settle()
    user.press("One update")
    assert user.status.run.vectors.frozen
    borrowed, source_run = view.answer.classifier.neighbours, two.language.neighbours
    assert [each.label for each in borrowed] == [each.label for each in source_run]
    assert not user.problems


def test_dragging_a_word_reorders_the_sentence(launch):
    user = launch("sentiment")
    view = user.view("classify")
    start, end = user.spot(view.canvas, ("word", 0)), user.spot(view.canvas, ("word", 2))
    QTest.mousePress(view.canvas, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(view.canvas, end)
    QTest.mouseRelease(view.canvas, Qt.MouseButton.LeftButton, pos=end)
    user.settle()
    assert view.field.text() == "was great dessert"
    assert [reading.moved > 0 for reading in view.answer.classifications] == [False, False, True]


def test_a_table_of_many_classes_works_on_every_page(launch, tmp_path):
    path = tmp_path / "topics.csv"
    rows = (f'"The <b>thing{n % 12}</b>, again {n}",topic {n % 12},{n % 2}\n' for n in range(240))
    path.write_text("body,label,odd\n" + "".join(rows))
    user = launch("sentiment", path)
    user.use_columns()
    table = user.view("labelled")
    assert table.answer.counts.sum(1).tolist() == [20] * 12
    user.train_to(150)
    user.press("Mistakes")
    counts = user.view("confusion").answer.counts[1]
    assert np.trace(counts) == counts.sum() == 24
    for page in ("Classify", "Word vectors", "One pass", "Text"):
        user.press(page)
        assert not any(card.message.text() for card in user.window.workspace.cards)
    user.press(user.view("labelled").change)
    user.use_columns(odd="Label")
    assert user.view("labelled").answer.classes == ("0", "1")
    assert not user.problems


def test_the_keyboard_goes_down_a_long_list(launch):
    user = launch("sentiment")
    user.press("Text")
    listing = user.view("labelled").listing
    listing.canvas.repaint()
    for _ in range(50):
        QTest.keyClick(listing.canvas, Qt.Key.Key_Down)
    assert listing.canvas.visibleRegion().contains(user.spot(listing.canvas, 49))
    wanted = listing.lines[49].text
    QTest.keyClick(listing.canvas, Qt.Key.Key_Return)
    user.settle()
    assert user.view("classify").field.text() == wanted


def test_untrained_vectors_show_their_chance_neighbours(launch):
    user = launch("sentiment")
    user.press("Word vectors")
    view = user.view("two-tasks")
    nearest = view.answer.classifier.neighbours[0].label
    user.click(view.sides[0], (0, nearest))
    assert view.answer.word == nearest and not view.answer.classifier.trained


def test_the_language_model_that_is_chosen_gives_the_neighbours(launch):
    user = launch("rnn")
    user.press("One update")
    user.context.send(OpenLesson(lesson_named("sentiment")))
    user.settle()
    user.press("Word vectors")
    view = user.view("two-tasks")
    assert view.answer.language is None
    source = view.answer.vector_sources[0]
    user.choose(view.language, source.title)
    assert view.language.value == source and view.answer.language.trained
