"""One sigmoid neuron's loss on its example: against its bet, and against its first weight."""

import numpy as np
from numpy.typing import ArrayLike

from engine.api.arrays import Floats
from engine.api.points.unit import Unit
from gui import theme
from gui.views.chart import ChartView
from gui.views.points.activations import NeuronView
from gui.views.view import Table
from gui.widgets.chart import Curve, LineChart
from gui.widgets.frame import Scale
from gui.widgets.painter import Painter
from gui.wording import number

REACH = 5.0


def _loss(unit: Unit, bets: ArrayLike) -> Floats:
    on_target = np.asarray(bets, float) if unit.target == "1" else 1 - np.asarray(bets, float)
    losses: Floats = -np.log(on_target.clip(1e-30))
    return losses


class MarkedChart(LineChart):
    """A curve of one point is drawn as a large dot."""

    def paint_curves(self, painter: Painter) -> None:
        for curve in reversed(self.curves):
            if len(curve.points) == 1:
                painter.dot(
                    self.frame.point(curve.points[0]), theme.px(7), curve.colour, theme.colour.card, 2
                )
            else:
                self.paint_curve(painter, curve)


class CostView(NeuronView, ChartView[Unit]):
    title = "What a bet costs"
    hint = "drag a slider, and the dot follows"
    across, up, span = Scale("the bet y"), Scale("loss"), (0.0, 1.0)
    chart_type = MarkedChart

    def curves(self, unit: Unit) -> list[Curve]:
        bets = unit.curve.values
        return [Curve("loss", bets, _loss(unit, bets), theme.colour.ink), self._now(unit, unit.curve.value)]

    def _now(self, unit: Unit, at: float) -> Curve:
        loss = float(_loss(unit, unit.curve.value))
        return Curve("now", [at], [loss], theme.colour.accent, width=5, label=f"now {number(loss)}")

    def display(self, answer: Unit) -> None:
        bets = answer.activation == "sigmoid" and answer.target in ("0", "1")
        self.chart.note = "" if bets else "This needs the sigmoid, and a target of 0 or 1."
        self.chart.display(self.curves(answer)[::-1] if bets else [], self.span, (0, 5))

    def tabulate(self, answer: Unit) -> Table:
        rows = (row for each in self.chart.curves[-1:] for row in each.points.tolist())
        return [(self.across.title, "loss"), *rows]


class HillView(CostView):
    title = "The hill"
    hint = "the loss at every value of w₁; drag w₁, and the dot follows"
    across, span = Scale("the weight w₁"), (-REACH, REACH)

    def curves(self, unit: Unit) -> list[Curve]:
        x, w, y = float(unit.x[0]), float(unit.w[0]), unit.curve.value
        weights = np.linspace(*self.span, 101)
        losses = _loss(unit, (1 + np.tanh((unit.z + (weights - w) * x) / 2)) / 2)
        slope, near = (y - float(unit.target)) * x, np.array([-1.5, 1.5])
        self.context.report(unit_gradient=slope)
        tangent = w + near, _loss(unit, y) + slope * near
        return [
            Curve("loss", weights, losses, theme.colour.ink),
            Curve("slope", *tangent, theme.colour.backward, width=3, label=f"slope {number(slope)}"),
            self._now(unit, w),
        ]
