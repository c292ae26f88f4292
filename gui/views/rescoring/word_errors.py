"""The word error rate at every weight of the language model."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.rescoring import WEIGHTS, CompareRescoring, Comparison
from gui import theme
from gui.context import Context
from gui.views.rescoring.base import ListsView, rate
from gui.views.view import Table
from gui.widgets.chart import Curve, LineChart
from gui.widgets.controls import column
from gui.widgets.frame import Scale
from gui.widgets.painter import Painter

PLACES = np.array([-3, *range(1, len(WEIGHTS))])
"""On the axis. 0 stands apart, since the others go up in equal ratios."""
TICKS = {float(PLACES[WEIGHTS.index(weight)]): f"{weight:g}" for weight in (0, 0.01, 0.1, 1, 10, 100)}


class WeightChart(LineChart):
    """Its upright line is the weight, and can be dragged."""

    def __init__(self, move: Callable[[int], None]) -> None:
        super().__init__(Scale("weight of the language model", names=TICKS), Scale("word errors, %"))
        self.notch, self._move = 0, move

    def paint_curves(self, painter: Painter) -> None:
        if not self.curves:
            return
        painter.line(*self.frame.upright(PLACES[self.notch]), theme.colour.accent, 2)
        for curve in reversed(self.curves):
            self.paint_curve(painter, curve)
            if curve.style == "solid":
                at = self.frame.point(curve.points[self.notch])
                painter.dot(at, theme.px(5), curve.colour, theme.colour.card)
        area, half = self.frame.rect, self.frame.rect.width() / np.ptp(PLACES) / 2
        self.spot(area, "chart", self.describe, self._drag, self._drag)
        for notch, place in enumerate(PLACES):
            strip = QRectF(self.frame.point((place, 0)).x() - half, area.top(), 2 * half, area.height())
            self.spot(strip, notch, self.describe, self._drag, self._drag)

    def describe(self, at: QPointF) -> str:
        notch = self._notch_at(at)
        rates = (f"{curve.name}: {curve.points[notch][1]:.2f}%" for curve in self.curves)
        return "\n".join([f"weight {WEIGHTS[notch]:g}", *rates])

    def _notch_at(self, at: QPointF) -> int:
        return int(np.abs(PLACES - self.frame.value(at)[0]).argmin())

    def _drag(self, at: QPointF) -> None:
        self._move(self._notch_at(at))


class WordErrorsView(ListsView[Comparison]):
    title = "Word error rate"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.chart = WeightChart(self.set_notch)
        self.chart.display([], (PLACES[0], PLACES[-1]), (0, 1))
        self.chart.note = self.placeholder()
        self.setLayout(column(self.chart))

    def request(self) -> CompareRescoring:
        return CompareRescoring(self.lists)

    def draw(self, answer: Comparison | None) -> None:
        self.chart.note = ""
        self.chart.display([], (PLACES[0], PLACES[-1]), (0, 1))
        super().draw(answer)

    def follow(self) -> None:
        if self.answer and self.notch != self.chart.notch:
            self.display(self.answer)
        if self.answer:
            outcome = self.answer.models.get(self.status.run.title) or next(iter(self.answer.models.values()))
            self.tell(wer_tuned=outcome.tuned, wer_heaviest=outcome.curve[-1])
            self.tell(errors_mended=1 - outcome.tuned / outcome.curve[0] if outcome.curve[0] else 0)

    def display(self, answer: Comparison) -> None:
        self.hinted.emit(f"{answer.name}; {answer.counts[0]:,} tuning lists. Drag the blue line")
        self.chart.notch = self.notch
        own = {run.title for run in self.status.runs}
        curves = [
            Curve(title, PLACES, 100 * np.array(each.curve), self.colour_of(title))._replace(
                label=f"{title} {rate(each.curve[self.notch])}",
                width=2.5 if title in own else 5,  # A mixture may lie right under its best model.
            )
            for title, each in answer.models.items()
        ]
        for name, level, colour, style in (
            ("recogniser alone", answer.before[0], theme.colour.muted, "dashed"),
            ("oracle", answer.oracle[0], theme.colour.good, "dotted"),
        ):
            heights = np.full(len(PLACES), 100 * level)
            curves.append(Curve(name, PLACES, heights, colour, style, 1.5, f"{name} {rate(level)}"))
        top = max(max(each.curve) for each in answer.models.values())
        self.chart.display(curves, (PLACES[0], PLACES[-1]), (0, 108 * top or 1))

    def tabulate(self, answer: Comparison) -> Table:
        curves = (each.curve for each in answer.models.values())
        return [("weight", *answer.models), *zip(WEIGHTS, *curves, strict=True)]
