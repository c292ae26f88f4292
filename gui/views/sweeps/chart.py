"""A sweep's curves with their error bars, filling in as its runs finish."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.numbers import plural
from engine.api.sweeps import wording
from engine.api.sweeps.curves import Chart, Mark, chart_of
from engine.api.sweeps.requests import SweepStatus
from engine.api.sweeps.results import Sweep
from gui import theme
from gui.views.sweeps.base import OPEN, SweepView, curve_colours
from gui.views.view import PictureView
from gui.widgets.canvas import calling
from gui.widgets.chart import Curve, paint_legend
from gui.widgets.columns import band
from gui.widgets.frame import Frame, Scale, paint_lines, paint_marker
from gui.widgets.painter import Painter, around, text_width

NOTHING_YET = (
    "Press Run. Each model is trained once for every value and seed, and the curves fill in here as the "
    "runs finish."
)


class SweepChartView(SweepView, PictureView[SweepStatus]):
    title = "Curves"

    def display(self, answer: SweepStatus) -> None:
        if sweep := self.pictured:
            bars = "mean ± s.d. of " * (sweep.plan.seeds > 1)
            seeds = bars + plural(sweep.plan.seeds, "seed")
            self.hinted.emit(", ".join(filter(None, [seeds, wording.budget(sweep)])))
            self.canvas.setAccessibleDescription(wording.verdict(sweep))

    def paint(self, painter: Painter, rect: QRectF, answer: SweepStatus) -> None:
        if not (sweep := self.pictured):
            painter.note(rect, NOTHING_YET)
            return
        chart = chart_of(sweep)
        colours = curve_colours(chart)
        legend = [
            Curve(series.name, (), (), colour, "dashed" if series.level else "solid", 2, series.name, shape)
            for shape, (series, colour) in enumerate(zip(chart.series, colours, strict=True))
            if series.name
        ]
        top = paint_legend(painter, band(rect, 0, rect.height() / 3), legend) + theme.px(10)
        area = rect.adjusted(theme.px(56), top, -theme.px(6), -theme.px(32))
        low, high = (math.log(end) if chart.log else end for end in (chart.low, chart.high))
        percent = 100 if sweep.measure == "accuracy" else 1
        frame = Frame(area, np.array([0, low * percent]), np.array([1, high * percent]))
        empty = not any(mark.seeds for series in chart.series for mark in series.marks)
        up = Scale(chart.up + " (%)" * (percent > 1), chart.log, names={low: ""} if empty else None)
        frame.paint_axes(painter, Scale(chart.across, names=_spaced(chart, area.width())), up, grid=True)
        painter.line(area.bottomLeft(), area.bottomRight(), theme.colour.border)
        if empty:
            waiting = "The first runs are under way…" * (answer.state == "running")
            note = (wording.verdict(sweep) or waiting) if sweep is answer.sweep else NOTHING_YET
            painter.note(area.adjusted(theme.px(20), 0, -theme.px(20), 0), note)

        def place(x: float, score: float) -> QPointF:
            return QPointF(
                area.left() + x * area.width(), area.bottom() - chart.height(score) * area.height()
            )

        for series, colour in zip(chart.series, colours, strict=True):
            for piece in series.pieces if chart.joined or series.level else ():
                line = np.array([[place(*each).toTuple() for each in piece]])
                paint_lines(painter, line, colour, 2 * theme.scale, "dashed" if series.level else "solid")
        for shape, (series, colour) in enumerate(zip(chart.series, colours, strict=True)):
            for mark in series.marks:
                point, x = sweep.points[mark.point], area.left() + mark.x * area.width()
                for trial, score in mark.seeds:
                    at = place(mark.x, score)
                    painter.dot(at, 3.5 * theme.scale, theme.tint(colour, 0.55))
                    tip = f"{wording.label(point.varied)}, seed {sweep.plan.trials[trial].config.seed}\n"
                    tip += f"{chart.up} {wording.number(score, sweep.measure)}\n{OPEN}"
                    self.canvas.spot(
                        around(x, at.y(), 9, 7), ("run", trial), tip, calling(self.open_run, trial)
                    )
                if mark.spread:
                    ends = place(mark.x, mark.spread.low), place(mark.x, mark.spread.high)
                    _paint_bar(painter, ends, colour)
                    self._paint_mean(painter, sweep, mark, place(mark.x, mark.spread.mean), shape, colour)
                elif point.runs:
                    self._paint_failure(painter, sweep, mark, QPointF(x, area.top()), colour)
                if mark.point in answer.under_way:
                    painter.dot(QPointF(x, area.bottom()), 3.5 * theme.scale, theme.colour.card, colour, 1.6)
                    tip = f"Training {wording.label(point.varied)}"
                    self.canvas.spot(around(x, area.bottom(), 10, 10), ("training", mark.point), tip)

    def _paint_mean(
        self, painter: Painter, sweep: Sweep, mark: Mark, at: QPointF, shape: int, colour: str
    ) -> None:
        point, key = sweep.points[mark.point], ("point", mark.point)
        if point is sweep.best and not sweep.missing:
            painter.dot(at, theme.px(11), theme.tint(colour, 0.14), theme.tint(colour, 0.5))
        paint_marker(painter, at, shape, theme.px(13 if self.canvas.hovered == key else 10), colour)
        score = f"{wording.measure_title(sweep)} {wording.score_text(sweep, point)}"
        tip = f"{wording.label(point.varied)}\n{score}"
        place = around(at.x(), at.y(), theme.px(12), theme.px(11))
        self.canvas.spot(place, key, f"{tip}\n{OPEN}", calling(self.open_run, mark.seeds[0][0]))

    def _paint_failure(self, painter: Painter, sweep: Sweep, mark: Mark, at: QPointF, colour: str) -> None:
        point, place = sweep.points[mark.point], around(at.x(), at.y(), 16, 16)
        painter.text(place, "×", colour, size=17, bold=True)
        tip = f"{wording.label(point.varied)}: {wording.score_text(sweep, point)}"
        self.canvas.spot(place, ("point", mark.point), tip)


def _paint_bar(painter: Painter, ends: tuple[QPointF, QPointF], colour: str) -> None:
    if ends[0].y() - ends[1].y() > 1:
        cap, width = QPointF(theme.px(5), 0), 1.4 * theme.scale
        for start, end in (ends, *((end - cap, end + cap) for end in ends)):
            painter.line(start, end, colour, width)


def _spaced(chart: Chart, width: float) -> dict[float, str]:
    """As many of the ticks as have room."""
    kept: dict[float, str] = {}
    free = -math.inf
    for x, text in sorted(chart.ticks.items()):
        if x * width - (half := text_width(text, 11) / 2 + 3) >= free:
            kept[x], free = text, x * width + half
    return kept
