"""Every model's score on the text that it learned from, beside its score on held-out text."""

import math

from PySide6.QtCore import QPointF, QRectF

from engine.api.scores import Score
from engine.api.status import RunStatus
from gui import theme
from gui.context import Context
from gui.views.comparison.measures import BITS, measure_for
from gui.views.view import Table, View
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns, stacked
from gui.widgets.controls import column
from gui.widgets.painter import Painter

SHARES = (20, 40, 40)


class HeldOutView(View):
    title = "Seen and unseen"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = Canvas("Scores on training and held-out text", self._paint, (700, 260))
        self.cover = self.toggling("covered", "Cover", "Hide the held-out scores, to guess them")
        self.controls = [self.cover]
        self.setLayout(column(self.canvas))

    @property
    def covered(self) -> bool:
        return bool(self.context.selection.get("covered"))

    def follow(self) -> None:
        measure = measure_for(self.status.runs)
        self.hinted.emit(f"{measure.name}{', on a log scale' * (measure is not BITS)}; lower is better")
        self.canvas.update()

    def _scores(self) -> list[tuple[RunStatus, Score | None, Score | None]]:
        return [
            (run, run.evaluation.train, run.evaluation.valid) for run in self.status.runs if run.evaluation
        ]

    def table(self) -> Table:
        measure = measure_for(self.status.runs)
        rows: Table = [
            (run.title, *(measure.value(each) if each else None for each in two))
            for run, *two in self._scores()
        ]
        return [("model", f"training {measure.name}", f"validation {measure.name}"), *rows]

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        measure, scores, head = measure_for(self.status.runs), self._scores(), theme.px(34)

        def length(score: Score) -> float:
            return measure.value(score) if measure is BITS else math.log(measure.value(score))

        lengths = [length(each) for _, *two in scores for each in two if each]
        full = max([1, *filter(math.isfinite, lengths)])
        full *= 1.1 if all(map(math.isfinite, lengths)) else 1.6
        _, *halves = columns(rect, SHARES, 24)
        for half, title in zip(halves, ("On its training text", "On held-out text"), strict=True):
            painter.text(band(half, 0, head), title, None, "left", 14, bold=True)
        rows = stacked(rect.adjusted(0, head, 0, 0), scores, 92)
        for (run, *two), strip in rows:
            name, *cells = columns(strip, SHARES, 24)
            painter.line(strip.topLeft(), strip.topRight(), theme.colour.grid)
            painter.name(name, run.title, self.colour_of(run.title))
            for score, cell in zip(two[: 2 - self.covered], cells, strict=False):
                figure, meter = columns(cell, (22, 78))
                endless = bool(score and math.isinf(length(score)))
                ink = theme.colour.problem if endless else None
                painter.text(figure, "∞" if endless else measure.text(score), ink, "right", 15, bold=True)
                if score:
                    if endless:
                        y = meter.center().y()
                        painter.arrow(QPointF(meter.x(), y), QPointF(meter.right(), y), theme.colour.ink, 2)
                        painter.caption(meter.translated(0, -theme.px(12)), "without end", "centre")
                    else:
                        painter.meter(meter, length(score) / full, self.colour_of(run.title))
                    sample = "a sample of " * score.sampled
                    self.canvas.spot(cell, (run.title, cell.x()), f"On {sample}{score.count:,} tokens")
        if self.covered and rows:
            hidden = band(halves[1], head + 4, rows[-1][1].bottom() - head - 8)
            painter.box(hidden, theme.colour.grid, radius=8)
            painter.note(hidden, "Covered")
