"""A plot's curves and their key, which has room of its own and so never covers one."""

from collections.abc import Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen, QResizeEvent

from gui import theme
from gui.widgets.canvas import Canvas
from gui.widgets.painter import Colour, Painter, text_width

LINE, SAMPLE, GAP = 17, 21, 11
STYLES = {"solid": Qt.PenStyle.SolidLine, "dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


class Curve(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    colour: Colour
    style: str = "solid"
    width: float = 2
    label: str = ""
    """For the legend, in place of its name."""

    @property
    def pen(self) -> QPen:
        return QPen(QColor(self.colour), self.width * theme.scale, STYLES[self.style], Qt.PenCapStyle.FlatCap)


class Legend(Canvas):
    def __init__(self) -> None:
        super().__init__("Legend", self._paint_entries, inert=True)
        self.curves: Sequence[Curve] = ()
        self._widths: dict[str, float] = {}

    def display(self, curves: Sequence[Curve]) -> None:
        self.curves = curves = [curve._replace(label=curve.label or curve.name) for curve in curves]
        # An entry never narrows, so that live figures do not shuffle the others.
        self._widths = {
            curve.name: max(text_width(curve.label, bold=True), self._widths.get(curve.name, 0))
            for curve in curves
        }
        self.setAccessibleDescription(", ".join(curve.label for curve in curves))
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(round(max((place.bottom() for place in self._places()), default=0)))

    def _places(self) -> list[QRectF]:
        places: list[QRectF] = []
        for width in self._widths.values():
            place = QRectF(0, 0, min(theme.px(SAMPLE) + width, self.width()), theme.px(LINE))
            if places:
                place.moveTo(places[-1].right() + theme.px(GAP), places[-1].top())
            if place.right() > self.width():
                place.moveTo(0, place.bottom())
            places.append(place)
        return places

    def _paint_entries(self, painter: Painter, _: QRectF) -> None:
        sample = theme.px(SAMPLE)
        for curve, place in zip(self.curves, self._places(), strict=True):
            start = QPointF(place.x(), place.center().y())
            painter.setPen(curve.pen)
            painter.drawLine(start, start + QPointF(0.8 * sample, 0))
            painter.text(place.adjusted(sample, 0, 0, 0), curve.label, curve.colour, "left", bold=True)
