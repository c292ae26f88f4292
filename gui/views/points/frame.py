"""A rectangle of a canvas with two number axes.

Unlike a `Plot`, it shares its canvas with spots, so what lies in it can be dragged and reached by keyboard.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPen

from engine.api.arrays import Floats
from gui import theme
from gui.views.points.figures import tick_text
from gui.widgets.painter import Colour, Painter, text_width

FAR = 1e5
"""Pixels. Anything further is drawn as if it were here, as Qt is slow with huge coordinates."""
SMOOTH = 100
"""Up to this many coordinates make one wide stroke. More are far quicker piece by piece."""

Ticks = Mapping[float, str]


def ticks(low: float, high: float, most: float, finest: float = 0) -> Ticks:
    """Round values between the two, at most about `most` of them."""
    rough = max((high - low) / max(most, 1.5), finest)
    if not 0 < rough < math.inf:
        return {}
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * lead for lead in (1, 2, 5, 10) if power * lead >= rough * 0.999)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return {count * step: tick_text(count * step) for count in counts}


@dataclass(frozen=True, eq=False)
class Frame:
    rect: QRectF
    low: Floats
    high: Floats

    def pixels(self, at: ArrayLike) -> Floats:
        share = (np.asarray(at, float) - self.low) / (self.high - self.low)
        size, corner = (self.rect.width(), -self.rect.height()), (self.rect.left(), self.rect.bottom())
        placed: Floats = np.clip(share * size + corner, -FAR, FAR)
        return placed

    def point(self, at: ArrayLike) -> QPointF:
        return QPointF(*self.pixels(at).tolist())

    def value(self, point: QPointF) -> Floats:
        rect = self.rect
        share = (point.x() - rect.left()) / rect.width(), (rect.bottom() - point.y()) / rect.height()
        value: Floats = self.low + share * (self.high - self.low)
        return value

    def crossing(self, line: tuple[float, float, float]) -> Floats | None:
        """(2, 2): the ends of the part of a·u + b·v + c = 0 that lies inside, if any does."""
        normal = np.array(line[:2])
        if not normal.any():
            return None
        foot, along = -line[2] * normal / (normal @ normal), np.array([-normal[1], normal[0]])
        with np.errstate(all="ignore"):
            reach = np.sort((np.stack([self.low, self.high]) - foot) / along, axis=0)
        start, stop = reach[0].max(), reach[1].min()
        return foot + np.outer([start, stop], along) if start < stop else None

    def paint_axes(
        self, painter: Painter, names: tuple[str, str], across: Ticks | None = None, up: Ticks | None = None,
        lines: bool = False,
    ) -> None:  # fmt: skip
        """Ticks below and to the left, at round values unless they are given, and the axes' names beyond."""
        rect, muted, tall, gap = self.rect, theme.colour.muted, theme.px(14), theme.px(6)
        (left, bottom), (right, top) = self.low.tolist(), self.high.tolist()
        for value, text in (across or ticks(left, right, rect.width() / theme.px(52))).items():
            x = rect.left() + rect.width() * (value - left) / (right - left)
            x = min(x, rect.right() + 4 - text_width(text, 11) / 2)
            painter.text(QRectF(x - 50, rect.bottom() + 2, 100, tall), text, muted, size=11)
        up = up or (ticks(bottom, top, rect.height() / theme.px(26)) if names[1] else {})
        for value, text in up.items():
            y = rect.bottom() - rect.height() * (value - bottom) / (top - bottom)
            painter.text(QRectF(rect.left() - gap - 100, y - tall / 2, 100, tall), text, muted, "right", 11)
            if lines:
                painter.fillRect(QRectF(rect.left(), round(y), rect.width(), 1), QColor(theme.colour.grid))
        below = QRectF(rect.left() - 20, rect.bottom() + tall + 1, rect.width() + 40, tall)
        painter.text(below, names[0], muted, size=11.5)
        widest = max((text_width(text, 11) for text in up.values()), default=0)
        painter.save()
        painter.translate(max(rect.left() - widest - gap - 4 - tall, 0), rect.bottom())
        painter.rotate(-90)
        painter.text(QRectF(-10, 0, rect.height() + 20, tall), names[1], muted, size=11.5)
        painter.restore()


def paint_lines(
    painter: Painter,
    lines: Floats,
    colour: Colour,
    width: float = 1,
    dashed: bool = False,
    smooth: bool = False,
) -> None:
    """(lines, points, 2) in pixels, in one call, as each call to Qt has to win back Python's lock."""
    if not lines.size:
        return
    pen = QPen(QColor(colour), width)
    if dashed:
        pen.setDashPattern([4, 3])
    painter.setPen(pen)
    if dashed or smooth or (width > 1 and lines.size <= SMOOTH):
        joined = np.ones(lines.shape[:2], np.int32)
        joined[:, -1] = 0
        path = pg.arrayToQPath(lines[..., 0].ravel(), lines[..., 1].ravel(), joined.ravel())
        painter.strokePath(path, pen)
        return
    pieces = PrimitiveArray(QLineF, 4)
    pieces.resize(len(lines) * (lines.shape[1] - 1))
    pieces.ndarray()[:] = np.concatenate([lines[:, :-1], lines[:, 1:]], -1).reshape(-1, 4)
    painter.drawLines(*pieces.drawargs())
