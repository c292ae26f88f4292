"""The screens around the lessons: the start page, the glossary, kept answers and a teacher's own steps."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine.api.lesson import lesson_named
from engine.api.recovery import FindEarlierWork
from gui.answers import answers
from gui.course.glossary import GlossaryDialog
from gui.lesson_dialog import LessonDialog
from gui.widgets.controls import Choice, Tick
from tests.engine.samples import prose
from tests.gui.student import Student
from tests.gui.test_taking_out import act, save_in_dialog


def test_a_newcomer_starts_answers_and_comes_back(launch):
    user = launch(None, resume=True)
    guess = user.window.start.first_guess
    first = guess.guesses[0].label
    user.click(guess.canvas, (0, first))
    assert guess.prompt.text().endswith(f" {first}") and guess.guesses[0].label != first
    user.press("Start at the beginning")
    student = Student(user)
    assert not user.window.start and not user.window.settings.isVisible()
    student.go("Weigh the clues, and add")
    student.answer("0,9")
    assert not student.page.verdict.isVisible(), "a prediction waits for its outcome"
    user.window.choose_theme("dark")
    student.settle()
    student.press(student.page.show_me)
    assert "Mind the sign" in student.words and "The answer is 0.1." in student.words
    student.answer(0.1)
    student.go("What you have learned")
    student.page.notes.setPlainText("Weights, <b>then</b> bias")
    student.go("How bad was the bet?")
    user.window.close()

    user = launch(None, resume=True)
    assert user.window.tutor.step.title == "How bad was the bet?"
    (kept,) = answers(user.window.preferences)
    (answer,) = kept.answers
    assert (answer.replies, answer.right, kept.notes) == (("0.9", "0.1"), False, "Weights, <b>then</b> bias")
    user.press("Contents")
    assert user.window.start.routes[0].progress["neuron"] == 3 / 7
    user.click(user.window.start.routes[0], "xor")
    assert user.status.lesson.id == "xor" and not user.window.start


def test_a_dropped_text_goes_straight_to_work_and_is_offered_in_other_lessons(launch, tmp_path):
    (path := tmp_path / "mine.txt").write_text(prose(), "utf-8")
    user = launch(None, resume=True)
    user.window.documents.open([path])
    user.settle()
    assert not user.window.start and user.view("preview") and user.window.settings.isVisible()
    user.window.tutor.open(lesson_named("ngram"))
    user.settle()
    assert user.status.data != "mine.txt"
    user.set("source", "mine.txt")
    assert (user.status.lesson.id, user.status.data, user.status.offered) == ("ngram", "mine.txt", "")

    user.window.tutor.study(lesson_named("neuron"))
    Student(user)
    user.window.documents.open([path])
    user.settle()
    assert user.status.data == "mine.txt" and not user.window.tutor.step


def test_a_task_ticks_by_hand_and_every_word_explains_itself(launch):
    user = launch("neuron")
    student = Student(user)
    canvas = user.view("unit").canvas
    at = user.spot(canvas, ("w", 0))
    at.setX(at.x() + 60)
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=at)
    student.settle()
    assert student.page.tick.text() == "✓" and "The clue did not change" in student.words
    assert 'href="weight"' in student.page.task.text()

    user.window.workspace.turn(1)
    student.settle()
    user.press("◂ Back to the step")
    assert [card.name for card in user.window.workspace.cards] == ["unit"]

    assert not user.window.transport.shown, "no number has been taught yet"
    student.go("How bad was the bet?")
    assert [title for title, _ in user.window.transport.shown] == ["Training loss"]
    student.go("Which way is downhill?")
    assert "where the neuron stands: −0.401" in student.words
    numbers = user.window.transport._numbers
    user.hover(numbers, "Training loss")
    assert "how bad the predictions are" in numbers.toolTip()
    act(user, "Glossary")
    dialog = user.window.findChild(GlossaryDialog)
    for query, name in {"η": "learning rate", "Weights": "weight", "SGD": "gradient descent"}.items():
        dialog.query.setText(query)
        assert dialog.found[0].name == name
    dialog.query.setText("epoch")
    user.press(dialog.lesson)
    assert user.status.lesson.id == "playground"


@pytest.mark.parametrize("own", [False, True])
def test_only_what_the_reader_did_is_unsaved_work(launch, own):
    user = launch("neuron", recovery=True)
    student = Student(user)
    student.press(student.page.show_me)
    if own:
        user.press("One update")
    student.go("What you have learned")
    assert user.status.run.step
    user.window.close()

    user = launch("neuron", recovery=True)
    found = []
    user.context.send(FindEarlierWork(), found.extend)
    user.settle()
    assert bool(found) == own


def test_a_teacher_writes_a_task_and_a_question_in_the_window(launch, tmp_path):
    user = launch("xor")
    act(user, "Save as lesson")
    dialog = user.window.findChild(LessonDialog)

    def field(kind, name):
        user.settle()
        return next(
            each for each in dialog.findChildren(kind) if each.isVisible() and each.accessibleName() == name
        )

    user.press("Steps and questions")
    user.press("Add a step")
    field(QPlainTextEdit, "Words").setPlainText("<b>The</b> [[loss]] after {updates} updates")
    user.choose(field(Choice, "Card to light"), "XOR: Loss")
    user.choose(field(Choice, "Question"), "A choice")
    for name, text in {"The question": "Why?", "Choice 1": "a", "Choice 2": "b", "The reason": "So."}.items():
        QTest.keyClicks(field(QLineEdit, name), text)
    user.press("Save…")
    assert "Step 1" in dialog.problem.text() and "one that is right" in dialog.problem.text()
    dialog.reject()
    assert dialog.isVisible(), "one Esc must not lose the steps"
    field(Tick, "Choice 2 is right").click()
    user.choose(field(Choice, "On opening: setting"), "Activation")
    user.choose(field(Choice, "Show me: setting"), "Learning rate")
    typed = {"On opening: value": "tanh", "Show me: value": "-1", "Show me: updates": "3", "What to do": "Go"}
    for name, text in typed.items():
        QTest.keyClicks(field(QLineEdit, name), text)
    user.press("Save…")
    assert "Step 1: Learning rate cannot be -1" in dialog.problem.text()
    field(QLineEdit, "Show me: value").selectAll()
    QTest.keyClicks(field(QLineEdit, "Show me: value"), "0,25")
    user.press("Save…")
    save_in_dialog(user, tmp_path / "mine.nwlesson")

    student = Student(launch("neuron", tmp_path / "mine.nwlesson"))
    assert [card.name for card in student.user.window.workspace.cards if card.lit] == ["loss"]
    assert student.user.status.run.config.activation == "tanh" and not student.tutor.visit.outcome
    student.press(student.page.show_me)
    assert student.tutor.visit.outcome["rate"] == 0.25
    student.answer(1)
    assert "<b>The</b> loss after 3 updates" in student.words and "Yes. So." in student.words


def test_only_the_latest_visits_keep_their_facts(launch, monkeypatch):
    monkeypatch.setattr("gui.course.tutor.MOST_VISITS", 2)
    user, visits = launch("xor"), []
    tutor = user.window.tutor
    tutor.guide(True)
    for step in (0, 1, 0, 2, 0, 1):
        tutor.go(step)
        visits.append(tutor.visit)
    assert visits[0] is visits[4] and visits[1] is not visits[5]


def test_a_question_waits_while_its_step_trains(launch):
    user = launch("sentiment")
    student = Student(user)
    student.tutor.go(3)
    user.wait(lambda: "Training for this step" in student.words)
    assert not student.page.question.isVisible()
    student.settle()
    assert student.page.question.isVisible() and "Training for this step" not in student.words


def test_an_answer_in_words_is_never_lost_for_not_being_kept(launch, tmp_path):
    (path := tmp_path / "homework.toml").write_text(
        """title = "Homework"
        text = "About XOR."
        models = [{ model = "mlp", source = "xor" }]
        pages = [{ title = "Loss", rows = [{ views = { loss = 1 } }] }]
        steps = [{ title = "Why", text = "Think.", question = { text = "Why so?" } }]"""
    )
    student = Student(user := launch("xor", path))
    QTest.keyClicks(student.page.question.words, "It bends")
    user.window.resize(1920, 1080)
    student.settle()
    assert student.page.question.words.toPlainText() == "It bends"
    user.press("Finish")
    user.press("Homework")
    student.settle()
    assert student.page.question.words.toPlainText() == "It bends"
    act(user, "Save a report")
    user.settle()
    assert save_in_dialog(user, tmp_path / "a.html").decode().count("It bends") == 1
    user.press("Keep my answer")
    (kept,) = answers(user.window.preferences)
    assert kept.answers[0].replies == ("It bends",) and not kept.drafts


@pytest.mark.parametrize("steps", [0, 6])
def test_a_shorter_lesson_opens_while_a_late_step_is_training(launch, qtbot, steps):
    user = launch("transformer")
    tutor, context = user.window.tutor, user.context
    tutor.guide(True)
    tutor.go(7)
    qtbot.waitUntil(lambda: tutor.busy and context.status.training, timeout=60_000)
    # As if the new lesson had arrived in a status that was still training.
    lesson = lesson_named("xor").model_copy(update={"steps": lesson_named("xor").steps[:steps]})
    context._follow(context.status, replace(context.status, lesson=lesson))
    assert tutor.index == 0 and tutor.step == next(iter(lesson.steps), None)
