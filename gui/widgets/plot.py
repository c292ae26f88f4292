"""A pyqtgraph plot in the app's style, under its legend. Each curve's item is made once."""

import html
import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QCursor, QPainter, QPainterPath, QTransform
from PySide6.QtWidgets import QToolTip, QWidget

from engine.api.grid import formatted
from gui import theme
from gui.widgets.controls import column
from gui.widgets.legend import Curve, Legend
from gui.wording import number, tip


class LogAxis(pg.AxisItem):  # type: ignore[misc]
    """Labels natural logarithms with round values of what they are the logarithms of."""

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = max(minVal, -200), min(maxVal, 200)
        if low >= high:  # The whole range lies beyond any number worth a label.
            return []
        most = max(size // theme.px(34), 2)
        if high - low < 1:
            even = super().tickValues(math.exp(low), math.exp(high), size)[0][1]
            return [(1, [math.log(value) for value in even if value > 0])]
        decades = range(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
        for leads in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            logs = (math.log(lead * 10.0**decade) for decade in decades for lead in leads)
            ticks = [tick for tick in logs if low <= tick <= high]
            if len(ticks) <= most:
                break
        return [(1, ticks[:: math.ceil(len(ticks) / most) or 1])]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [formatted(math.exp(value), ",.5g") for value in values]


class Line(pg.PlotCurveItem):  # type: ignore[misc]
    def paint(self, painter: QPainter, *_: object) -> None:
        """In pixels. Drawn in the data's units, an SVG's lines swell in many programs that open it."""
        transform = painter.worldTransform()
        path = transform.map(self.getPath())
        painter.setWorldTransform(QTransform())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(path, pen := self.opts["pen"])
        if len(self.xData) == 1:  # An untrained model has only its starting point.
            dot = QPainterPath()
            dot.addEllipse(transform.map(QPointF(self.xData[0], self.yData[0])), theme.px(5), theme.px(5))
            painter.fillPath(dot, pen.color())


class Plot(QWidget):
    def __init__(self, x_title: str, y_title: str, log_y: bool = False) -> None:
        """With `log_y`, curves' heights are given as natural logarithms."""
        super().__init__()
        self.setAccessibleName(f"{y_title} against {x_title}")
        self._log_y = log_y
        axes = {"left": LogAxis("left")} if log_y else {}
        self.graphics = pg.PlotWidget(background=theme.colour.card, axisItems=axes, enableMenu=False)
        self.graphics.setMinimumSize(120, 80)
        self.graphics.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.graphics.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.item = self.graphics.getPlotItem()
        self.box = self.item.getViewBox()
        self.item.hideButtons()
        self.item.layout.setContentsMargins(1, theme.px(8), theme.px(4), 1)  # Room for the end ticks' labels.
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.title_axis("bottom", x_title)
        self.title_axis("left", y_title)
        self.item.getAxis("left").setGrid(110)
        self.item.getAxis("left").setWidth(theme.px(52))
        self.item.getAxis("bottom").setHeight(theme.px(36))
        self.curves: Sequence[Curve] = ()
        self.legend = Legend()
        self._items: dict[str, Line] = {}
        self._note = pg.TextItem(color=theme.colour.muted, anchor=(0.5, 0.5))
        self._note.setFont(theme.font(12))
        self.box.addItem(self._note, ignoreBounds=True)
        self.graphics.scene().sigMouseMoved.connect(self._point_at)
        self.setLayout(column(self.legend, self.graphics, spacing=0))

    def title_axis(self, side: str, title: str) -> None:
        axis = self.item.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(theme.colour.border, width=round(self.devicePixelRatio()))
        axis.setTextPen(theme.colour.muted)
        axis.setStyle(tickFont=theme.font(11), tickLength=0, maxTickLevel=0, tickTextOffset=theme.px(4))
        axis.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 0.8)])
        axis.setTickDensity(1.2)
        axis.setZValue(-1000)
        self.item.setLabel(
            side, html.escape(title), color=theme.colour.muted, **{"font-size": f"{theme.px(11)}px"}
        )

    def display(
        self, curves: Sequence[Curve], x_range: tuple[float, float], y_range: tuple[float, float]
    ) -> None:
        self.curves = curves
        self.legend.display(curves)
        for name in self._items.keys() - {curve.name for curve in curves}:
            self.box.removeItem(self._items.pop(name))
        for curve in curves:
            if curve.name not in self._items:
                self._items[curve.name] = Line()
                self.box.addItem(self._items[curve.name], ignoreBounds=True)
            x, y = np.asarray(curve.x, float), np.asarray(curve.y, float)
            self._items[curve.name].setData(x, y, pen=curve.pen, connect="finite")
        self.box.setRange(xRange=x_range, yRange=y_range, padding=0)
        self._note.setPos(np.mean(x_range), np.average(y_range, weights=(2, 1)))

    def show_note(self, text: str) -> None:
        """Words in the middle, for a plot that has little to show yet."""
        self._note.setText(text)

    def _point_at(self, position: QPointF) -> None:
        """Name the nearest point of any curve."""
        at = self.box.mapSceneToView(position)
        per_x, per_y = self.box.viewPixelSize()
        best, words = 20.0, ""
        for curve in self.curves:
            x, y = np.asarray(curve.x, float), np.asarray(curve.y, float)
            distances = np.nan_to_num(np.hypot((x - at.x()) / per_x, (y - at.y()) / per_y), nan=np.inf)
            if len(x) and distances.min() < best:
                best, near = distances.min(), distances.argmin()
                point = {"bottom": x[near], "left": np.exp(y[near]) if self._log_y else y[near]}
                words = curve.name + "".join(
                    f"\n{html.unescape(self.item.getAxis(side).labelText)}: {number(value)}"
                    for side, value in point.items()
                )
        QToolTip.showText(QCursor.pos(), tip(words), self)
