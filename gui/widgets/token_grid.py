"""A sentence's tokens as columns, with rows of numbers or any other picture along them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainterPath, QPen, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from gui import theme
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, stacked
from gui.widgets.controls import column
from gui.widgets.direction import isolated, right_to_left
from gui.widgets.painter import Colour, Painter, text_width

SIZE = 12
WIDEST = 110


class Cell(NamedTuple):
    text: str
    shade: Colour | None = None
    tip: str = ""
    alarming: bool = False
    span: int = 1
    """How many columns it covers."""


class Series(NamedTuple):
    name: str
    cells: Sequence[Cell]
    colour: Colour | None = None
    total: str = ""


class TokenGrid(QWidget):
    """Lays the columns out in reading order, with a scroll bar when they do not fit."""

    clicked = Signal(int)

    def __init__(self, canvas: Canvas | str, corner: str = "", total: str = "") -> None:
        """A `canvas` paints its own picture along the `columns`. Given a name instead, it shows series.

        `corner` heads the series' names, and `total` the column of their totals.
        """
        super().__init__()
        self._corner, self._total = corner, total
        self.canvas = Canvas(canvas, self._paint_series) if isinstance(canvas, str) else canvas
        self.bar = QScrollBar(Qt.Orientation.Horizontal)
        self.bar.setSingleStep(30)
        self.bar.setAccessibleName("Scroll along the text")
        self.bar.valueChanged.connect(lambda _: self.canvas.update())
        policy = self.bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.bar.setSizePolicy(policy)
        self.bar.hide()
        self.setLayout(column(self.canvas, self.bar, spacing=0))
        self.labels: Sequence[str] = ()
        self.series: Sequence[Series] = ()
        self.picked = 0
        self._mirrored = self._reveal = False
        self._needs = self._widths = np.zeros(0)

    def display(self, labels: Sequence[str], least: ArrayLike = 0) -> None:
        """No column is narrower than `least`, or than its own entry there."""
        if labels != self.labels or np.greater(least, self._needs).any():
            self.labels, self._mirrored = labels, right_to_left(labels)
            margin = theme.px(8 if any(len(label) > 2 for label in labels) else 4)
            needs = [min(text_width(label, SIZE) + margin, theme.px(WIDEST)) for label in labels]
            self._needs = np.maximum(needs, np.maximum(theme.px(13), least))
            self.bar.setLayoutDirection(Qt.LayoutDirection(int(self._mirrored)))
        self.canvas.update()

    def display_series(self, labels: Sequence[str], series: Sequence[Series], picked: int) -> None:
        self._reveal |= (picked, labels) != (self.picked, self.labels)
        self.series, self.picked = series, picked
        needs = [
            [
                (text_width(cell.text, 11) + theme.px(6)) / cell.span
                for cell in each.cells
                for _ in range(cell.span)
            ]
            for each in series
        ]
        self.display(labels, np.max(needs, axis=0) if needs else 0)
        self.setFixedHeight(theme.px(24 + min(len(series) * 22, 126) + 9))

    def columns(self, rect: QRectF) -> dict[int, QRectF]:
        """The columns in sight, by token index. Their widths are as even as the longest tokens allow."""
        if not len(self._needs):
            return {}
        evens = np.linspace(0, theme.px(WIDEST), 8 * WIDEST)
        fitting = evens[np.maximum(self._needs, evens[:, None]).sum(1) <= rect.width()]
        self._widths = widths = np.maximum(self._needs, fitting[-1] if len(fitting) else theme.px(18))
        self.bar.setMaximum(max(round(widths.sum() - rect.width()), 0))
        self.bar.setPageStep(round(rect.width()))
        self.bar.setVisible(self.bar.maximum() > 0)
        edges = np.append(0, widths.cumsum()).round() - self.bar.value()
        found = {}
        for index in np.flatnonzero((edges[1:] > 0) & (edges[:-1] < rect.width())).tolist():
            start, stop = edges[index : index + 2].tolist()
            left = rect.right() - stop if self._mirrored else rect.left() + start
            found[index] = QRectF(left, rect.top(), stop - start, rect.height())
        return found

    def paint_token(
        self, painter: Painter, rect: QRectF, index: int, fill: Colour | None, unseen: bool = False
    ) -> None:
        alarm = theme.colour.problem if unseen else None
        painter.box(rect.adjusted(1, 0, -1, 0), fill or theme.colour.grid, alarm, radius=4)
        painter.text(rect, isolated(self.labels[index], self._mirrored), alarm, size=SIZE)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.bar.setValue(self.bar.value() - event.angleDelta().x() - event.angleDelta().y())

    def _paint_series(self, painter: Painter, rect: QRectF) -> None:
        if not self.series:
            return
        head = theme.px(24)
        names = max(text_width(each.name, 12.5) + theme.px(26 if each.colour else 10) for each in self.series)
        left = min(max(names, text_width(self._corner, 11) + 10), rect.width() * 0.25)
        right = max(text_width(each.total, bold=True) for each in self.series) + 10 if self._total else 1
        area = rect.adjusted(left, 1, -right, 0)
        painter.caption(QRectF(0, 0, left, head), self._corner)
        painter.caption(band(rect, 0, head), self._total, "right")
        for each, strip in stacked(rect.adjusted(0, head, 0, -1), self.series, 30):
            name = QRectF(0, strip.y(), left, strip.height())
            if each.colour:
                painter.name(name, each.name, each.colour)
            else:
                painter.text(name, each.name, theme.colour.muted, "left")
            painter.text(strip, each.total, align="right", bold=True)
        self._scroll_to_picked(area)
        painter.setClipRect(area.adjusted(-1, -1, 1, 1))
        if seen := self.columns(area):
            self._paint_columns(painter, seen, head)
        painter.setClipping(False)

    def _scroll_to_picked(self, area: QRectF) -> None:
        seen = self.columns(area)
        if self._reveal and seen:
            self.bar.setValue(round(self._widths[: self.picked].sum() - area.width() / 2))
        self._reveal = False

    def _paint_columns(self, painter: Painter, seen: dict[int, QRectF], head: int) -> None:
        outline = QPainterPath()
        for index, place in seen.items():
            shade = theme.colour.accent_soft if index == self.picked else None
            self.paint_token(painter, band(place, 0, head - 3), index, shade)
            self.canvas.spot(band(place, 0, head), index, click=partial(self._click, index))
            if shade:
                outline.addRect(band(place, 0, head))
        rows = stacked(next(iter(seen.values())).adjusted(0, head - 1, 0, -1), self.series, 30)
        for each, strip in rows:
            stop = 0
            for cell in each.cells:
                start, stop = stop, stop + cell.span
                own = [index for index in range(start, stop) if index in seen]
                if not own:
                    continue
                across = seen[own[0]].united(seen[own[-1]])
                box = QRectF(across.x(), strip.y(), across.width(), strip.height())
                fill = theme.colour.problem_soft if cell.alarming else cell.shade
                painter.box(box.adjusted(1, 1, -1, -1), fill, radius=3)
                painter.text(box, cell.text, theme.colour.problem if cell.alarming else None, size=11)
                for index in own:
                    part = band(seen[index], strip.y() - seen[index].y(), strip.height())
                    self.canvas.spot(part, (index, each.name), cell.tip, partial(self._click, index))
                if self.picked in own:
                    outline.addRect(box.adjusted(0, -0.5, 0, 0))
        outline.setFillRule(Qt.FillRule.WindingFill)
        pen = QPen(QColor(theme.colour.accent), 1.6, j=Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(outline.simplified(), pen)

    def _click(self, index: int, _: QPointF) -> None:
        self.picked = index  # It is in sight already, so nothing need scroll.
        self.clicked.emit(index)
