"""Every step of every lesson, played through the widgets. docs/lessons.md says how to get pictures."""

import os
from collections import Counter
from pathlib import Path

import pytest

from engine.api.glossary import glossary, look_up
from engine.api.lesson import lessons
from engine.api.prose import paragraphs, plain, spans
from gui.answers import answers
from gui.pace import FRAME_MS
from gui.views import VIEWS
from gui.widgets.formula import typeset
from tests.gui.lessons import (
    test_compare,
    test_embeddings,
    test_long_range,
    test_rnn,
    test_sentiment,
    test_window,
)
from tests.gui.student import Student

GUIDED = [name for name, lesson in lessons().items() if lesson.steps]
AFTERWARDS = {
    "sentiment": test_sentiment.explore,
    "window": test_window.explore,
    "embeddings": test_embeddings.explore,
    "rnn": test_rnn.explore,
    "long-range": test_long_range.explore,
    "compare": test_compare.explore,
}
"""Checks of the free workspace that need trained models, and so go on from the lesson's last step."""


def prose_of(lesson):
    for step in lesson.steps:
        yield from (step.text, step.next)
        if step.task:
            yield from (step.task.text, step.task.then)
        if question := step.question:
            yield from (question.text, question.reason, *(each.text for each in question.choices))
            yield from (each.reply for each in (*question.choices, *question.mistakes))


def check_markup(texts):
    for span in (span for text in texts for each in paragraphs(text) for span in spans(each)):
        if span.kind == "term":
            assert look_up(span.term), f"“{span.term}” is not in the glossary"
        elif span.kind in ("maths", "display"):
            assert typeset(span.text, "black").isValid(), span.text


@pytest.mark.parametrize("name", GUIDED)
def test_a_lesson_plays(launch, monkeypatch, name):
    monkeypatch.setitem(FRAME_MS, "points", 100)  # Painting would take most of the time.
    folder = os.environ.get("NEXTWORD_SHOTS")
    user = launch(name, theme=os.environ.get("NEXTWORD_THEME", "light"))
    if seed := os.environ.get("NEXTWORD_SEED"):
        user.context.configure(seed=int(seed))
        user.settle()
    student, lesson = Student(user), lessons()[name]

    def look(moment):
        if folder:
            user.qtbot.wait(80)
            Path(folder).mkdir(exist_ok=True)
            user.window.grab().save(f"{folder}/{name}-{student.tutor.index + 1}-{moment}.png")

    steps = [step.given(user.status.not_downloaded) for step in lesson.steps]
    for step in steps:
        assert student.tutor.step == step
        student.play(look)
        assert not user.problems, step.title
        if step is not steps[-1]:
            student.press(student.guide.forward)
    (kept,) = answers(user.window.preferences)
    assert [each.step for each in kept.answers] == [step.title for step in steps if step.question]
    if name in AFTERWARDS:
        user.press("Explore freely")
        AFTERWARDS[name](user)
        assert not user.problems


@pytest.mark.parametrize("name", GUIDED)
def test_a_lesson_has_the_form(qapp, name):
    lesson = lessons()[name]
    assert 5 <= len(lesson.steps) <= 9 and lesson.questions >= 2
    assert len({step.title for step in lesson.steps}) == len(lesson.steps)
    assert lesson.steps[-1].next or name == list(lessons())[-1]
    for step in lesson.steps:
        assert lesson.page_of(step).views <= VIEWS.keys(), step.title
        assert step.show or not step.task, f"{step.title}: a task needs its “Show me”"
        assert not step.question or step.question.reason, step.title
    check_markup(prose_of(lesson))


def test_the_glossary_says_each_thing_once(qapp):
    names = Counter(name.casefold() for term in glossary() for name in (term.name, *term.also))
    assert not [name for name, count in names.items() if count > 1]
    assert all(len(plain(term.means).split()) <= 60 for term in glossary())
    check_markup(f"{term.means} ${term.symbol or 'x'}$" for term in glossary())
