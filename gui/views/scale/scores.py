"""Every network on this text, placed by its size and its score, both as measured here."""

import math

from PySide6.QtCore import QPointF, QRectF

from engine.api.jobs import Progress
from engine.api.scores import SPLITS
from engine.api.status import RunStatus
from gui import theme
from gui.context import Context
from gui.views.comparison.measures import BITS
from gui.views.pretrained.scoring import ScoresView
from gui.views.view import Table
from gui.widgets.chart import Curve, LineChart
from gui.widgets.controls import column
from gui.widgets.frame import Scale, paint_marker
from gui.widgets.painter import Painter, text_width
from gui.wording import amount


class NamedPoints(LineChart):
    """A curve of one point is named beside it, and so needs no place in the legend."""

    points: tuple[Curve, ...] = ()

    def paint_curves(self, painter: Painter) -> None:
        super().paint_curves(painter)
        taken: list[QRectF] = []
        for point in sorted(self.points, key=lambda each: -each.points[0, 1]):
            at = QPointF(*self.frame.pixels(point.points[0]))
            paint_marker(painter, at, 1, theme.px(14), point.colour)
            width, height = text_width(point.label, 13, True) + 4, theme.px(17)
            left = at.x() + width + theme.px(12) > self.frame.rect.right()
            place = QRectF(
                at.x() + (-width - theme.px(12) if left else theme.px(12)), at.y() - height / 2, width, height
            )
            while any(map(place.intersects, taken)):
                place.translate(0, 2)
            taken.append(place)
            painter.box(place, theme.colour.card)
            painter.text(place, point.label, point.colour, size=13, bold=True)
            size = amount(math.exp(point.points[0, 0]))
            self.spot(
                place, point.name, f"{point.name}\n{size} weights\n{point.points[0, 1]:.3f} bits per byte"
            )


class SizeAndScoreView(ScoresView):
    title = "Size and score"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.chart = NamedPoints(Scale("weights", log=True), Scale(BITS.name))
        self.setLayout(column(self.chart))

    @property
    def _scored(self) -> list[tuple[RunStatus, float]]:
        scores = ((run, run.best.score) for run in self.status.runs if run.best and run.trained)
        return [
            (run, BITS.value(score)) for run, score in scores if score and math.isfinite(BITS.value(score))
        ]

    def advance(self, progress: Progress) -> None:
        self.chart.note = f"{progress.label}… {progress.fraction or 0:.0%}"
        self.chart.update()

    def follow(self) -> None:
        scored = self._scored
        if not self.is_new("scores", ([(run.title, bits) for run, bits in scored], len(self.status.runs))):
            return
        sizes = [math.log(run.parameters) for run in self.status.runs if "neural" in run.traits]
        across = min(sizes, default=9) - 1, max([*sizes, math.log(2e8)]) + 1.2
        lines, points = [], []
        for run, bits in scored:
            colour, name = self.colour_of(run.title), f"{run.title}: {bits:.2f}"
            if "neural" in run.traits:
                points.append(Curve(run.title, [math.log(run.parameters)], [bits], colour, label=name))
            else:
                lines.append(Curve(run.title, across, [bits, bits], colour, "dashed", 1.6, name))
        self.chart.points, self.chart.note = tuple(points), "" if points else "Press Train."
        self.chart.display(lines, across, (0, 1.15 * max((bits for _, bits in scored), default=2)))
        self.hinted.emit(f"on the same {SPLITS[self.status.run.split]} text; lower is better")

    def table(self) -> Table:
        rows = [(run.title, run.parameters, bits) for run, bits in self._scored]
        return [("model", "weights or stored n-grams", BITS.name), *rows]
