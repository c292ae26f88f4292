"""A sentence's tokens as columns that can be picked, with labelled rows of numbers under them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QWidget

from gui import theme
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, paint_name
from gui.widgets.controls import column
from gui.widgets.painter import Colour, Painter, text_width
from gui.widgets.token_row import TokenRow


class Cell(NamedTuple):
    text: str
    shade: Colour | None = None
    tip: str = ""
    alarming: bool = False


class Series(NamedTuple):
    name: str
    cells: Sequence[Cell]
    colour: Colour | None = None
    total: str = ""


class TokenGrid(QWidget):
    def __init__(self, name: str, pick: Callable[[int], object], corner: str = "", total: str = "") -> None:
        """`corner` heads the rows' names, and `total` the column of their totals."""
        super().__init__()
        self._pick, self._corner, self._total = pick, corner, total
        self.canvas = Canvas(name, self._paint)
        self.tokens = TokenRow(self.canvas.update)
        self.series: Sequence[Series] = ()
        self.picked = 0
        self._reveal = False
        self.setLayout(column(self.canvas, self.tokens, spacing=1))

    def display(self, labels: Sequence[str], series: Sequence[Series], picked: int) -> None:
        self._reveal |= (picked, labels) != (self.picked, self.tokens.labels)
        self.series, self.picked = series, picked
        widest = max((text_width(cell.text, 11) for each in series for cell in each.cells), default=0)
        self.tokens.display(labels, widest + theme.px(8))
        self.setFixedHeight(theme.px(24 + min(len(series), 5) * 22 + 10))
        self.canvas.update()

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not self.series:
            return
        head = theme.px(24)
        pitch = (rect.height() - head - 1) / len(self.series)
        names = max(text_width(each.name, 12.5) + theme.px(26 if each.colour else 10) for each in self.series)
        left = min(max(names, text_width(self._corner, 11) + 10), rect.width() * 0.25)
        right = text_width(self._total, 11) + 10 if self._total else 1
        area = rect.adjusted(left, 1, -right, 0)
        painter.text(QRectF(0, 0, left, head), self._corner, theme.colour.muted, "left", 11)
        painter.text(band(rect, 0, head), self._total, theme.colour.muted, "right", 11)
        for line, each in enumerate(self.series):
            strip = band(rect, head + line * pitch, pitch)
            name = QRectF(0, strip.y(), left, pitch)
            if each.colour:
                paint_name(painter, name, each.name, each.colour)
            else:
                painter.text(name, each.name, theme.colour.muted, "left")
            painter.text(strip, each.total, align="right", bold=True)
        self._scroll_to_picked(area)
        painter.setClipRect(area.adjusted(-1, -1, 1, 1))
        for index, place in self.tokens.columns(area).items():
            self._paint_column(painter, place, index, head, pitch)
        painter.setClipping(False)

    def _scroll_to_picked(self, area: QRectF) -> None:
        seen = self.tokens.columns(area)
        if self._reveal and seen and not (self.picked in seen and area.contains(seen[self.picked])):
            self.tokens.setValue(
                round(self.tokens.maximum() * self.picked / max(len(self.tokens.labels) - 1, 1))
            )
        self._reveal = False

    def _paint_column(self, painter: Painter, place: QRectF, index: int, head: int, pitch: float) -> None:
        picked = index == self.picked
        self.tokens.paint_token(
            painter, band(place, 0, head - 3), index, theme.colour.accent_soft if picked else None, False
        )
        self.canvas.spot(band(place, 0, head), index, click=partial(self._click, index))
        for line, each in enumerate(self.series):
            cell, box = each.cells[index], band(place, head - 1 + line * pitch, pitch)
            fill = theme.colour.problem_soft if cell.alarming else cell.shade
            painter.box(box.adjusted(1, 1, -1, -1), fill, radius=3)
            painter.text(box, cell.text, theme.colour.problem if cell.alarming else None, size=11)
            self.canvas.spot(box, (index, line), cell.tip, partial(self._click, index))
        if picked:
            painter.box(place.adjusted(0, 0, 0, -1), None, theme.colour.accent, 5, 1.6)

    def _click(self, index: int, _: QPointF) -> None:
        self._pick(index)
