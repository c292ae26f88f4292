"""The left of the window while a lesson guides: one step at a time."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QWidget

from engine.api.facts import evaluate
from engine.api.lesson import Lesson, lessons
from engine.api.prose import fill
from engine.api.steps import Step
from gui import theme
from gui.answers import answers_in, keep_notes
from gui.course.question import SIZE, QuestionBox, Verdict
from gui.course.tutor import Tutor
from gui.widgets.canvas import Canvas
from gui.widgets.controls import STRETCH, Panel, button, column, label, pad, restyle, row, scrolling
from gui.widgets.icons import icon
from gui.widgets.painter import Painter
from gui.widgets.prose import ProseLabel
from gui.wording import tip

WIDTH = 372
MARGIN = 18
TALL = 740
"""From this height on, the longest step leaves room for wider gaps."""


def contents_button(tutor: Tutor) -> QPushButton:
    made = button("Contents", partial(tutor.show_contents, True), help="The map of the course (Ctrl+Home)")
    made.setIcon(icon("menu", theme.colour.ink))
    return made


class StepPage(QWidget):
    """A prediction comes before the task, and any other question after it."""

    def __init__(self, tutor: Tutor, lesson: Lesson, step: Step) -> None:
        super().__init__()
        self._tutor, self._step = tutor, step
        question = step.question
        self.text, self.then = ProseLabel(terms=lesson.terms), ProseLabel(size=SIZE, terms=lesson.terms)
        self.question = QuestionBox(tutor, question) if question else None
        self.verdict = Verdict(tutor, question) if question else None
        self.task, self.tick = ProseLabel(size=SIZE, terms=lesson.terms), label(size=SIZE, bold=True)
        self.tick.setFixedSize(theme.px(14), theme.px(19))
        self.show_me = button(step.show.label if step.show else "", tutor.show, "show")
        self.next = ProseLabel(terms=lesson.terms)
        chooses_tokens = any("tokens" in each for each in (lesson.settings, *lesson.models))
        self._about_words = lesson.id in lessons() and not chooses_tokens and "word" in step.text
        self.letters = label(
            "This text is cut into letters, so for “word” read “letter”.", "muted", 12, wrap=True
        )
        self.waiting = ProseLabel(size=SIZE, colour=theme.colour.accent)
        self._doing = QWidget()
        task = row(column(self.tick, STRETCH), self.task, spacing=5, grow=self.task)
        self._doing.setLayout(column(task, row(self.show_me, STRETCH), self.then))
        first = question and question.predict
        parts = (self.question, self._doing) if first else (self._doing, self.question)
        heading = label(step.title, size=16, bold=True, wrap=True)
        below = filter(None, (*parts, self.waiting, self.verdict, self.next))
        self._layout = layout = column(heading, self.letters, self.text, *below)
        if tutor.index == len(lesson.steps) - 1:
            layout.addWidget(self._notes(lesson))
        layout.addStretch(1)
        pad(layout, MARGIN, 2, MARGIN - 2, 2)
        self.setLayout(layout)

    def spread(self, roomy: bool) -> None:
        self._layout.setSpacing(theme.px(15 if roomy else 10))
        if self.question and (inside := self.question.layout()):
            inside.setSpacing(theme.px(8 if roomy else 5))

    def _notes(self, lesson: Lesson) -> QWidget:
        preferences = self._tutor.preferences
        self.notes = QPlainTextEdit(answers_in(preferences, lesson).notes, tabChangesFocus=True)
        self.notes.setAccessibleName("Notes")
        self.notes.setPlaceholderText(
            "Your notes. They are kept with your answers, for the report in the File menu."
        )
        self.notes.setFixedHeight(theme.px(64))
        self.notes.textChanged.connect(lambda: keep_notes(preferences, lesson, self.notes.toPlainText()))
        return self.notes

    def display(self) -> None:
        tutor, step = self._tutor, self._step
        facts, outcome = tutor.facts(), tutor.visit.outcome
        predicts = bool(step.question and step.question.predict)
        # A prediction is about the state that the text describes, so the text stays as it was then.
        self.text.display(fill(step.text, (predicts and tutor.visit.asked) or facts))
        self.next.display(step.next and f"**Next.** {fill(step.next, facts)}")
        self.letters.setVisible(self._about_words and facts["own_data"] and facts["tokens"] == "char")
        training = tutor.busy and facts["training"]
        done = facts["updates"] // 10 * 10  # Each new figure lays the page out again.
        self.waiting.display(f"Training for this step. Updates so far: **{done:,}**" * training)
        # Once a question has been marked, its reason needs the room.
        over = bool(tutor.visit.given and tutor.marked_by)
        self._doing.setVisible(bool(step.task or step.show) and not (over and predicts))
        self.tick.setVisible(bool(step.task) and not tutor.must_predict)
        if step.task:
            done = bool(outcome and evaluate(step.task.done, outcome))
            self.task.display("" if tutor.must_predict else fill(step.task.text, outcome or facts))
            self.tick.setText("✓" if done else "○")
            restyle(self.tick, "role", "good" if done else "muted")
            self.then.display(fill(step.task.then, outcome) if outcome and done and not over else "")
        self.show_me.setVisible(bool(step.show) and not (step.task and outcome))
        self.show_me.setEnabled(not (tutor.busy or tutor.must_predict))
        if self.question and self.verdict:
            due = predicts or not step.task or bool(outcome)
            self.question.setVisible(due and (bool(tutor.visit.given) or not training))
            self.question.setEnabled(not tutor.busy)
            self.question.display(facts)
            self.verdict.display()


class Guide(Panel):
    def __init__(self, tutor: Tutor) -> None:
        super().__init__("sidebar")
        self.setFixedWidth(theme.px(WIDTH))
        self.setAccessibleName("Guide")
        self._tutor = tutor
        self.page: StepPage | None = None
        self._seen: set[int] = set()
        self._reached: object = None
        self.place, self.title = label(role="muted", size=12), label(size=20, bold=True, wrap=True)
        self.progress = Canvas("Steps", self._paint_progress)
        self.progress.setFixedHeight(theme.px(16))
        self.area = scrolling(QWidget())
        self.back = button("Back", partial(self.turn, -1))
        self.forward = button("Next", partial(self.turn, 1), "primary")
        free = button("Explore freely", partial(tutor.guide, False), "tab", "Every page and every setting")
        head = column(row(contents_button(tutor), STRETCH, self.place), self.title, self.progress, spacing=8)
        foot = row(self.back, STRETCH, free, self.forward, spacing=6)
        for part in (head, foot):
            pad(part, MARGIN, 0, MARGIN, 0)
        layout = column(head, self.area, foot, spacing=6, grow=self.area)
        pad(layout, 0, 12, 1, 12)
        self.setLayout(layout)
        self._scroll = QTimer(self, singleShot=True, interval=30)
        self._scroll.timeout.connect(self._show_latest)
        tutor.moved.connect(self._build)
        tutor.changed.connect(self._display)
        self._build()

    def turn(self, by: int) -> None:
        tutor = self._tutor
        if not (tutor.lesson and tutor.step):
            return
        if 0 <= tutor.index + by < len(tutor.lesson.steps):
            tutor.context.notify("")
            tutor.go(tutor.index + by)
        elif lesson := tutor.neighbour(by):
            tutor.open(lesson, 0 if by > 0 else max(len(lesson.steps) - 1, 0))
        elif by > 0:
            tutor.show_contents(True)

    def _build(self) -> None:
        tutor, self.page = self._tutor, None
        if self.area.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()  # Or else it would pass to Train or Reset.
        if old := self.area.takeWidget():
            old.deleteLater()
        if not (lesson := tutor.lesson) or not tutor.step:
            return
        last, following = tutor.index == len(lesson.steps) - 1, tutor.neighbour(1)
        self.title.setText(lesson.title)
        self.back.setEnabled(bool(tutor.index or tutor.neighbour(-1)))
        self.forward.setText("Next" if not last else "Next lesson" if following else "Finish")
        self._seen = tutor.seen(lesson)
        self.progress.update()
        self.page = StepPage(tutor, lesson, tutor.step)
        self._spread()
        self.area.setWidget(self.page)
        self._reached = None
        self._display()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._spread()

    def _spread(self) -> None:
        if self.page:
            self.page.spread(self.height() >= theme.px(TALL))

    def _display(self) -> None:
        tutor = self._tutor
        if self.page and tutor.lesson and tutor.context.status:
            self.place.setText(
                f"{tutor.lesson.section} · step {tutor.index + 1} of {len(tutor.lesson.steps)}"
            )
            self.page.display()
            visit = tutor.visit
            before, self._reached = self._reached, (len(visit.given), bool(visit.outcome))
            if before not in (None, self._reached):
                self._scroll.start()

    def _show_latest(self) -> None:
        bar = self.area.verticalScrollBar()
        bar.setValue(bar.maximum())

    def _paint_progress(self, painter: Painter, rect: QRectF) -> None:
        tutor = self._tutor
        steps = tutor.lesson.steps if tutor.lesson else ()
        for index, step in enumerate(steps):
            width = (rect.width() + 4) / len(steps)
            place = QRectF(index * width, 0, width - 4, rect.height())
            now, pointed = index == tutor.index, self.progress.hovered == index
            rim = (rect.height() - theme.px(8 if now or pointed else 5)) / 2
            seen = theme.tint(theme.colour.accent, 1 if now else 0.5)
            painter.box(
                place.adjusted(0, rim, 0, -rim),
                seen if index in self._seen else theme.colour.border,
                radius=3,
            )
            self.progress.spot(place, index, click=partial(self._jump, index))
            if pointed:
                self.progress.setToolTip(tip(f"{index + 1}. {step.title}"))

    def _jump(self, index: int, _: QPointF) -> None:
        self._tutor.go(index)
