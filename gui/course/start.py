"""The start page, which is also the Contents: what this is, and the course as a map with progress."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.api.generation import GuessNext
from engine.api.lesson import Lesson, course, lessons
from engine.api.sampling import Guess
from gui import theme
from gui.context import Context
from gui.course.tutor import Tutor
from gui.widgets.banner import Banner
from gui.widgets.bars import guess_bar, paint_bars
from gui.widgets.canvas import Canvas, calling
from gui.widgets.controls import STRETCH, Panel, TextField, button, column, label, pad, row
from gui.widgets.painter import Painter, around
from gui.widgets.prose import ProseLabel

ABOUT = (
    "A [[language model]] does one thing: it bets on the next word. This course builds that bet up from "
    "a single neuron to GPT-2, in lessons of under ten minutes. Every picture and number comes from a real "
    "model, running on this computer."
)
PROMPT = "The students opened their"
MOST_OWN = 6


class FirstGuess(Panel):
    """A language model to play with before anything has been explained."""

    def __init__(self, context: Context) -> None:
        super().__init__("card")
        self._context = context
        self.guesses: Sequence[Guess] = ()
        self.prompt = TextField("The start of a sentence")
        self.prompt.setFont(theme.font(15))
        self.prompt.setMaxLength(2000)
        self.prompt.textChanged.connect(lambda text: context.send(GuessNext(text), self._show))
        self.prompt.setText(PROMPT)
        self.canvas = Canvas("Its bets on the next word", self._paint)
        title = row(
            label("What comes next?", size=14, bold=True),
            label("type, or click a word", "muted", 12),
            STRETCH,
        )
        source = label("The bets of a small model that has read some made-up stories.", "muted", 11)
        layout = column(title, self.prompt, self.canvas, source, spacing=5, grow=self.canvas)
        pad(layout, 16, 10, 16, 9)
        self.setLayout(layout)

    def _show(self, guesses: Sequence[Guess]) -> None:
        self.guesses = guesses
        self.canvas.update()

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not self.guesses:
            painter.note(rect, "Reading the stories…")
        bars = [
            guess_bar(guess, theme.colour.accent if guess is self.guesses[0] else None)._replace(
                click=partial(self._append, guess.label)
            )
            for guess in self.guesses
        ]
        paint_bars(painter, rect, bars, canvas=self.canvas)

    def _append(self, word: str, _: QPointF) -> None:
        text = self.prompt.text().rstrip()
        joined = not text or text.endswith("“") or not (word[0].isalnum() or word == "“")
        self.prompt.setText(text + " " * (not joined) + word)


class Route(Canvas):
    """One part of the course: its lessons as stops on a line, each with a ring of progress."""

    def __init__(
        self, name: str, stops: Sequence[tuple[Lesson, str]], tutor: Tutor, here: Lesson | None
    ) -> None:
        super().__init__(name, self._paint_stops)
        self._stops, self._here, self._open = stops, here, tutor.study
        self.progress = {lesson.id: tutor.progress(lesson) for lesson, _ in stops}

    def _paint_stops(self, painter: Painter, rect: QRectF) -> None:
        colour, pitch = theme.colour, min(rect.height() / max(len(self._stops), 6), theme.px(64))
        radius, x = theme.px(12), theme.px(20)
        rows = [QRectF(0, at * pitch, rect.width(), pitch) for at in range(len(self._stops))]
        for (lesson, _), place in zip(self._stops, rows, strict=True):
            if lesson is self._here or self.hovered == lesson.id:
                fill = colour.accent_soft if lesson is self._here else colour.grid
                painter.box(place.adjusted(0, 2, 0, -2), fill, radius=8)
        painter.line(QPointF(x, rows[0].center().y()), QPointF(x, rows[-1].center().y()), colour.border, 2)
        numbers = {name: str(number) for number, name in enumerate(lessons(), 1)}
        for (lesson, question), place in zip(self._stops, rows, strict=True):
            share, middle = self.progress[lesson.id], place.center().y()
            done = share == 1
            ring = painter.dot(
                QPointF(x, middle),
                radius,
                colour.good if done else colour.card,
                colour.good if done else colour.border,
                2,
            )
            if 0 < share < 1:
                painter.setPen(QPen(QColor(colour.good), 3, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
                painter.drawArc(ring, 90 * 16, -round(share * 360 * 16))
            mark = "✓" if done else numbers[lesson.id]
            painter.text(ring, mark, colour.card if done else colour.muted, size=11, bold=True)
            words = around(0, middle, 0, theme.px(17))
            words.setLeft(x + radius + theme.px(9))
            words.setRight(place.right() - 2)
            ink = colour.accent if lesson is self._here else colour.ink
            painter.text(words.translated(0, -theme.px(8)), lesson.title, ink, "left", 13, bold=True)
            painter.text(words.translated(0, theme.px(9)), question, colour.muted, "left", 11)
            self.spot(place, lesson.id, click=calling(self._open, lesson))


class StartPage(Panel):
    def __init__(
        self, tutor: Tutor, on_file: Callable[[], object], on_glossary: Callable[[], object]
    ) -> None:
        super().__init__("workspace")
        self.setAccessibleName("Contents")
        self._tutor = tutor
        first, left_at = next(iter(lessons().values())), tutor.left_at()
        here = left_at[0] if left_at else first
        if left_at:
            self.begin = button("Continue", partial(tutor.study, here), "primary")
            beside = f"“{here.title}”, step {left_at[1] + 1} of {len(here.steps)}"
        else:
            self.begin = button("Start at the beginning", partial(tutor.study, first), "primary")
            beside = "No earlier knowledge is needed."
        own = button("Open your own text", on_file, help="Or drop a file anywhere on this window")
        free = button("Explore freely", self._explore, help="Every page and every setting, with no guide")
        buttons = [self.begin, own, free, button("Glossary", on_glossary)]
        for each in buttons:
            each.setFixedHeight(theme.px(38))
        words = column(
            label("Nextword", size=34, bold=True),
            ProseLabel(ABOUT, 16),
            STRETCH,
            row(*buttons, STRETCH),
            label(beside, "muted", 12),
        )
        self.first_guess = FirstGuess(tutor.context)
        self.first_guess.setFixedSize(theme.px(440), theme.px(214))
        parts, self.routes = row(spacing=10), list[Route]()
        for part in course():
            stops = [(lessons()[name], asks) for name, asks in part.lessons.items() if name in lessons()]
            parts.addWidget(self._part(part.title, part.about, stops, here), 1)
        top = row(words, self.first_guess, spacing=48)
        layout = column(top, spacing=20)
        layout.addLayout(parts, 1)
        if mine := [each for each in tutor.known().values() if each.id not in lessons()][-MOST_OWN:]:
            layout.setSpacing(theme.px(12))
            layout.addLayout(row(label("Your lessons", size=14, bold=True), *map(self._own, mine), STRETCH))
        pad(layout, 24, 22, 24, 22)
        self.setLayout(layout)
        self.banner = Banner(tutor.context, self)

    def _own(self, lesson: Lesson) -> QWidget:
        title = "✓ " * (self._tutor.progress(lesson) == 1) + lesson.title
        short = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, theme.px(140))
        return button(short, partial(self._tutor.study, lesson), help=lesson.title)

    def _part(self, title: str, about: str, stops: Sequence[tuple[Lesson, str]], here: Lesson) -> QWidget:
        self.routes.append(Route(title, stops, self._tutor, here))
        note = label(about, "muted", 12, wrap=True)
        note.setAlignment(Qt.AlignmentFlag.AlignTop)
        note.setFixedHeight(theme.px(32))
        head = column(label(title, size=16, bold=True), note, spacing=2)
        pad(head, 7, 0, 0, 0)
        card, layout = Panel("card"), column(head, self.routes[-1], spacing=2, grow=self.routes[-1])
        pad(layout, 6, 12, 6, 8)
        card.setLayout(layout)
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        return card

    def _explore(self) -> None:
        self._tutor.guide(False)
        self._tutor.show_contents(False)
