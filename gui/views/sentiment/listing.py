"""A scrolling list of sentences. A click on one takes it to the classifiers."""

from collections.abc import Sequence
from functools import partial
from textwrap import fill
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QWidget

from gui import theme
from gui.context import Context
from gui.views.sentiment.classes import choose_sentence
from gui.widgets.canvas import Canvas
from gui.widgets.controls import column, scrolling
from gui.widgets.painter import Painter, text_width

PITCH = 24


class Line(NamedTuple):
    text: str
    tag: str
    colour: str
    detail: str


def _tip(line: Line, _: QPointF) -> str:
    return f"{fill(line.text[:600], 52, max_lines=4)}\n{line.detail}"


class Listing(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._empty = ""
        self.lines: Sequence[Line] = ()
        self.canvas = Canvas("Sentences", self._paint)
        self.setLayout(column(scrolling(self.canvas)))

    def display(self, lines: Sequence[Line], empty: str = "") -> None:
        self.lines, self._empty = lines, empty
        self.canvas.setMinimumHeight(len(lines) * theme.px(PITCH))
        self.canvas.update()

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not self.lines:
            painter.note(rect, self._empty)
            return
        pitch, seen = theme.px(PITCH), self.canvas.visibleRegion().boundingRect()
        widest = max(text_width(tag, 12.5) for tag in {line.tag for line in self.lines})
        tags = min(widest + theme.px(22), rect.width() / 3)
        for index, line in enumerate(self.lines):
            place = QRectF(0, index * pitch, rect.width() - 4, pitch)
            self.canvas.spot(place, index, partial(_tip, line), partial(self._open, line.text))
            if not place.intersects(seen.toRectF()):
                continue
            if index % 2 or self.canvas.hovered == index:
                shade = theme.colour.accent_soft if self.canvas.hovered == index else theme.colour.field
                painter.box(place, shade, radius=4)
            painter.text(place.adjusted(6, 0, -tags - 8, 0), line.text[:300], align="left", size=13)
            painter.name(place.adjusted(place.width() - tags, 0, 0, 0), line.tag, line.colour)

    def _open(self, text: str, _: QPointF) -> None:
        choose_sentence(self._context, text)
        self._context.select(page=self._context.status.lesson.pages[0].title if self._context.status else "")
