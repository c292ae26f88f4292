"""The attention and tokeniser views, worked by hand. test_course.py plays their lessons."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.api.attention import Head
from gui.views.comparison.leaderboard import unscored


def test_heads_cells_switches_and_long_texts(launch):
    user = launch("transformer")
    user.context.configure(recipe="textbook", context=256)
    user.settle()
    arcs, heads, matrix = (user.view(f"attention-{name}") for name in ("arcs", "heads", "matrix"))
    user.click(heads.canvas, Head(1, 1))
    user.click(arcs.canvas, 5)
    assert (matrix.answer.head, arcs.answer.place, user.view("logit-lens").answer.at) == ((1, 1), 5, ",")
    other = arcs.answer.options[2]
    user.click(arcs.canvas, other.word)
    assert user.view("logit-lens").answer.followed[-1].probability == pytest.approx(other.intact, abs=1e-6)

    user.choose(heads.finder, "Effect on the guess")
    (best,) = (ranking := heads.answer.ranking).best(1)
    user.press("Switch off")
    followed = arcs.answer.followed
    assert matrix.answer.head == best
    assert followed.guess.probability - followed.intact == pytest.approx(ranking.scores[best], abs=1e-6)
    user.click(heads.canvas, (0,))
    assert arcs.subject.off == {best, (0,)}
    user.press("All on")
    assert arcs.answer.followed.guess.probability == pytest.approx(arcs.answer.followed.intact)

    user.click(matrix.canvas, "why")
    worked = user.view("attention-arithmetic").answer
    assert worked.weights == pytest.approx(user.view("attention-matrix").answer.weights[5], abs=1e-6)

    user.press("Long text")
    for _ in range(4):
        user.press("Write 50")
    user.press("Attention")
    arcs, matrix = user.view("attention-arcs"), user.view("attention-matrix")
    assert len(matrix.answer.weights) == matrix.answer.typed + 200
    user.click(matrix.canvas, "cells")
    assert 95 < arcs.answer.place < 115 and user.spot(matrix.canvas, "magnified")
    user.spot(arcs.canvas, 0)
    assert all(arcs.canvas.rect().toRectF().contains(spot.centre) for spot in arcs.canvas.spots)
    user.type(arcs.prompt, "The girls")
    assert arcs.answer.pattern.passage.labels[1:] == ("The", "girls") and arcs.answer.place == 2
    user.press("Continue")
    assert len(arcs.answer.pattern.weights) == 13

    user.press("Cache")
    cache = user.view("key-value-cache")
    user.press("Keep writing")
    user.wait(lambda: len(cache.answer.cache.labels) > 15)
    user.press("Race")
    assert not user.problems


def test_dragging_the_query_moves_the_weights(launch):
    user = launch("attention")
    view = user.view("paper-vectors")
    assert view.answer.worked.weights == pytest.approx([0.485, 0.029, 0.485, 0.002], abs=1e-3)
    start, goal = (user.spot(view.canvas, key) for key in (("query", "that"), ("key", "chase")))
    QTest.mousePress(view.canvas, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(view.canvas, goal)
    QTest.mouseRelease(view.canvas, Qt.MouseButton.LeftButton, pos=goal)
    user.settle()
    worked = user.view("paper-working").answer.worked
    assert worked.q.tolist() == [-1, 1] and worked.labels[worked.weights.argmax()] == "chase"
    user.press("Put back")
    assert view.answer.worked.q.tolist() == [2, 1]


def test_merges_come_one_at_a_time(launch):
    user = launch("tokens")
    user.press("Merges")
    view = user.view("merges")
    assert len(view.answer.labels) == len(view.answer.text)
    user.press("Next merge")
    assert view.answer.done == view.slider.value() == 1
    before = len(view.answer.labels)
    user.press("Next in this sentence")
    assert len(view.answer.labels) < before and view.answer.done in view.answer.made_by


def test_a_network_is_not_called_untrained_while_it_awaits_its_first_check(launch):
    user = launch("transformer")
    user.turn_to("Race")
    board = user.view("scoreboard")
    line = board.lines[0]
    assert line.untrained and unscored(line) == "untrained"
    assert unscored(replace(line, runs=(replace(line.runs[0], step=40),))) == "40 updates"
