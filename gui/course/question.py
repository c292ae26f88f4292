"""A step's question, and what is said to the answer."""

import math
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QSizePolicy

from engine.api.errors import UserError
from engine.api.facts import Facts
from engine.api.prose import fill, plain, written
from engine.api.settings import parse_number
from engine.api.steps import Question, number_of
from gui import theme
from gui.answers import keep_draft, last_words
from gui.course.tutor import Tutor
from gui.widgets.controls import Note, Panel, TextField, button, column, label, pad, restyle, row
from gui.widgets.prose import ProseLabel

SIZE = 14


class ChoiceButton(QPushButton):
    """A button whose words wrap, and may hold maths."""

    def __init__(self) -> None:
        super().__init__(autoDefault=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setProperty("role", "choice")
        self.words, self.mark = ProseLabel(size=SIZE), label(bold=True)
        self.words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._layout = row(self.words, self.mark, spacing=4, grow=self.words)
        pad(self._layout, 10, 4, 8, 5)
        self.setLayout(self._layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._layout.minimumSize()

    def display(self, text: str, state: str) -> None:
        """`state` is chosen, right, wrong or nothing."""
        if text != self.words.prose:
            self.words.display(text)
            self.setAccessibleName(plain(text))
        self.mark.setText({"right": "✓", "wrong": "✗"}.get(state, ""))
        restyle(self.mark, "role", "good" if state == "right" else "problem")
        restyle(self, "state", state)


class QuestionBox(Panel):
    def __init__(self, tutor: Tutor, question: Question) -> None:
        super().__init__("question")
        self._tutor, self._question = tutor, question
        assert tutor.lesson
        self.text = ProseLabel(size=SIZE, terms=tutor.lesson.terms)
        self.choices = [ChoiceButton() for _ in question.choices]
        self._problem = Note()
        layout = column(self.text, *self.choices)
        for index, choice in enumerate(self.choices):
            choice.clicked.connect(partial(self._choose, index))
        given = tutor.visit.given[-1] if tutor.visit.given else ""
        if question.answer is not None:
            self.number = TextField("Your answer", "a number")
            self.number.setText(given if isinstance(given, str) else written(given, ".9g"))
            self.number.returnPressed.connect(self._check)
            layout.addLayout(row(self.number, button("Answer", self._check)))
        elif not question.choices:
            assert tutor.step
            typed = last_words(tutor.preferences, tutor.lesson, tutor.step.title)
            draft = partial(keep_draft, tutor.preferences, tutor.lesson, tutor.step.title)
            self.words = QPlainTextEdit(typed, tabChangesFocus=True, placeholderText="In your own words")
            self.words.textChanged.connect(lambda: draft(plain(self.text.prose), self.words.toPlainText()))
            self.words.setAccessibleName("Your answer")
            self.words.setFixedHeight(theme.px(76))
            layout.addWidget(self.words)
            layout.addWidget(button("Keep my answer", self._keep))
        layout.addWidget(self._problem)
        pad(layout, 10, 8, 10, 10)
        self.setLayout(layout)

    def display(self, facts: Facts) -> None:
        question, visit, marked_by = self._question, self._tutor.visit, self._tutor.marked_by
        facts = visit.asked or facts
        self.text.display("**Predict.** " * question.predict + fill(question.text, facts))
        for index, (made, choice) in enumerate(zip(self.choices, question.choices, strict=True)):
            state = "chosen" * (visit.given[-1:] == [index])
            if marked_by and (right := question.mark(index, marked_by)[0]) is not None:
                state = "right" if right else "wrong" * bool(state)
            made.display(fill(choice.text, facts), state)

    def _choose(self, index: int, *_: object) -> None:
        self._tutor.answer(index)

    def _check(self) -> None:
        try:
            text = self.number.text().strip()
            value = parse_number(text.removesuffix("%"))
            if not math.isfinite(value):
                raise UserError("Type a number such as 0.25.")
        except UserError as problem:
            self._problem.display(str(problem) if text else "Type a number first.")
            return
        self._problem.display("")
        # “1,000” is a thousand to some and one to others, and 25% is 25 or 0.25. Either may be meant.
        readings = [value, value / 100] if text.endswith("%") else [value]
        if text.count(",") == 1 and len(text.partition(",")[2]) == 3 and not text.startswith("0"):
            readings.insert(0, value * 1000)
        facts = self._tutor.marked_by or self._tutor.facts()
        self._tutor.answer(
            next((each for each in readings if self._question.mark(each, facts)[0]), readings[0])
        )

    def _keep(self) -> None:
        if words := self.words.toPlainText().strip():
            self._tutor.answer(words)


class Verdict(Panel):
    """Right or wrong, the answer gets its reason."""

    def __init__(self, tutor: Tutor, question: Question) -> None:
        super().__init__("verdict")
        self._tutor, self._question = tutor, question
        assert tutor.lesson
        self.text = ProseLabel(size=SIZE, terms=tutor.lesson.terms)
        self.right: bool | None = None
        layout = column(self.text)
        pad(layout, 11, 0, 0, 1)
        self.setLayout(layout)
        self.hide()

    def display(self) -> None:
        question, given, facts = self._question, self._tutor.visit.given, self._tutor.marked_by
        self.setVisible(bool(given and facts))
        if not (given and facts):
            return
        self.right, reply = question.mark(given[-1], facts)
        if self.right is None:
            opening = "Kept." if isinstance(given[-1], str) else "It turned out another way."
        elif self.right:
            opening = "Yes."
        else:
            opening = "Not this time." if question.predict else "Not quite."
        reply, reason = fill(reply, facts), fill(question.reason, facts)
        if self.right is False and not question.choices:
            reply += f" The answer is **{written(number_of(question.answer, facts))}**."
        # The reason is about the right answer, and must not read as more about the wrong one.
        gap = "\n\n" if reply and not self.right else " "
        self.text.display(f"**{opening}** {reply}{gap}{reason}")
        restyle(self, "state", {True: "right", False: "wrong", None: ""}[self.right])
