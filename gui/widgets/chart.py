"""A line chart under its legend. Every point answers the pointer and the keyboard."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from gui import theme
from gui.widgets.canvas import Canvas
from gui.widgets.columns import flowed
from gui.widgets.frame import Frame, Scale, paint_lines, paint_marker
from gui.widgets.painter import Painter, around, text_width

STOPS = 16
"""About as many points of one curve as the arrow keys visit."""


class Curve(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str
    style: str = "solid"
    width: float = 2
    label: str = ""
    """For the legend, in place of its name."""
    marker: int | None = None
    """The shape on each of its points, if any."""

    @property
    def points(self) -> Floats:
        points = np.column_stack([self.x, self.y]).astype(float)
        return points.compress(np.isfinite(points[:, 1]), axis=0)


def paint_legend(
    painter: Painter, rect: QRectF, curves: Sequence[Curve], widths: Iterable[float] | None = None
) -> float:
    """A legend, as far as there is room. `widths` are those of the labels. Returns its height."""
    sample, bottom = theme.px(21), rect.top() + theme.px(17)
    widths = widths or (text_width(curve.label, bold=True) for curve in curves)
    places = flowed(rect, (sample + width for width in widths), theme.px(17), theme.px(11), 0)
    for curve, place in zip(curves, places, strict=True):
        if place.top() > rect.bottom():
            break
        y, bottom = place.center().y(), place.bottom()
        line = np.array([[(place.x(), y), (place.x() + 0.8 * sample, y)]])
        paint_lines(painter, line, curve.colour, curve.width * theme.scale, curve.style)
        if curve.marker is not None:
            paint_marker(painter, QPointF(*line[0].mean(0)), curve.marker, theme.px(9), curve.colour)
        painter.text(place.adjusted(sample, 0, 0, 0), curve.label, curve.colour, "left", bold=True)
    return bottom - rect.top()


class LineChart(Canvas):
    def __init__(self, across: Scale, up: Scale, right: Scale | None = None) -> None:
        """`right` is another way to read the heights."""
        super().__init__(f"{up.title} against {across.title}", self.paint)
        self.setMinimumSize(120, 80)
        self.across, self.up, self.right = across, up, right
        self.curves: Sequence[Curve] = ()
        self.note = ""
        """Words in the middle, for a chart that has little to show yet."""
        self.frame = Frame(QRectF(), np.zeros(2), np.ones(2))
        self._widths: dict[str, float] = {}

    def display(self, curves: Sequence[Curve], x: tuple[float, float], y: tuple[float, float]) -> None:
        """`x` and `y` are the ranges on show."""
        self.curves = [curve._replace(label=curve.label or curve.name) for curve in curves]
        self.frame = Frame(self.frame.rect, *np.array([x, y], float).T)
        # An entry of the legend never narrows, so that live figures do not shuffle the others.
        self._widths = {
            curve.name: max(text_width(curve.label, bold=True), self._widths.get(curve.name, 0))
            for curve in self.curves
        }
        self.setAccessibleDescription(", ".join(curve.label for curve in self.curves))
        self.update()

    def paint(self, painter: Painter, rect: QRectF) -> None:
        top = paint_legend(painter, rect, self.curves, [self._widths[curve.name] for curve in self.curves])
        top, right = top + theme.px(9), theme.px(44 if self.right else 8)
        area = rect.adjusted(theme.px(54 if self.up.log else 46), top, -right, -theme.px(30))
        self.frame = Frame(area, self.frame.low, self.frame.high)
        self.frame.paint_axes(painter, self.across, self.up, self.right, grid=True)
        self.spot(area, "chart", self.describe)
        with painter.clipped(area.adjusted(-5, -5, 5, 5)):
            self.paint_curves(painter)
        painter.note(area.adjusted(0, area.height() / 2, 0, 0), self.note)

    def paint_curves(self, painter: Painter) -> None:
        for curve in reversed(self.curves):
            pixels = self.paint_curve(painter, curve)
            if curve.style == "solid" and curve.marker is None and len(pixels):
                painter.dot(QPointF(*pixels[-1]), theme.px(4), curve.colour)
            for index in range(len(pixels))[:: -(len(pixels) // STOPS + 1)][::-1]:
                if self.frame.rect.contains(at := QPointF(*pixels[index])):
                    self.spot(around(at.x(), at.y(), 4, 4), (curve.name, index), self.describe)

    def paint_curve(self, painter: Painter, curve: Curve) -> Floats:
        """Returns the pixels that it joined: a point for each two columns of them, and the last."""
        pixels = self.frame.pixels(curve.points)
        kept = np.diff(pixels[:, 0] // 2, prepend=-math.inf) != 0
        kept[-1:] = True
        pixels = pixels.compress(kept, axis=0)
        paint_lines(painter, pixels[None], curve.colour, curve.width * theme.scale, curve.style)
        for x, y in pixels.tolist() if curve.marker is not None else ():
            paint_marker(painter, QPointF(x, y), curve.marker or 0, theme.px(9), curve.colour)
        return pixels

    def describe(self, at: QPointF) -> str:
        """The nearest point of any curve."""
        reach, words = 20.0, ""
        for curve in self.curves:
            distances = np.hypot(*(self.frame.pixels(points := curve.points) - (at.x(), at.y())).T)
            if distances.min(initial=math.inf) < reach:
                reach, (x, y) = distances.min(), points[distances.argmin()]
                read = ((self.across, x), (self.up, y), (self.right, y))
                words = "\n".join([curve.name, *(scale.read(value) for scale, value in read if scale)])
        return words
