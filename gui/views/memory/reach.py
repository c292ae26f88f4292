"""Two charts against distance: the gradient that gets back so far, and the memory that lasts so long."""

from statistics import fmean

import numpy as np

from engine.api.memory import GetGradientReach, GetRecall, GradientReach, Recall
from gui import theme
from gui.context import Context
from gui.facts import model_key
from gui.views.chart import ChartView
from gui.views.view import Table
from gui.widgets.chart import Curve
from gui.widgets.frame import DECADE, Scale

LOWEST = -12 * DECADE


class GradientReachView(ChartView[GradientReach]):
    title = "How far back the gradient gets"
    needs = "text"
    interval = 1.0
    asks = GetGradientReach()
    across, up = Scale("tokens back", whole=True), Scale("relative size", log=True)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.one = self.toggling("one_model", "Selected only", "Leave out the other models")
        self.one.toggled.connect(lambda: self.draw(self.answer))
        self.controls = (self.one,)

    def display(self, answer: GradientReach) -> None:
        curves, kept = [], {}
        wanted = {run.title: run for run in ([self.status.run] if self.one.isChecked() else self.status.runs)}
        for each in (each for each in answer.curves if each.title in wanted):
            with np.errstate(divide="ignore", invalid="ignore"):
                shares = np.divide(each.norms, each.norms[0])
                heights = np.log(shares)
            alone = sum(other.title == each.title for other in answer.curves) == 1
            style = "solid" if alone or each.role == "cell state" else "dashed"
            name = f"{each.title}, {each.role}"
            curves.append(Curve(name, range(len(shares)), heights, self.colour_of(each.title), style))
            kept[model_key(wanted[each.title])] = tuple(shares.tolist())  # The cell state's, if it has one.
        every = np.concatenate([[0], *(curve.points[:, 1] for curve in curves)])
        far = max(len(each.norms) for each in answer.curves) - 1
        self.chart.display(curves, (0, max(far, 1)), (max(every.min(), LOWEST) - 1, every.max() + 1))
        self.hinted.emit(f"of the loss on one token, “{answer.target}”")
        self.context.report(gradient_left=kept)

    def tabulate(self, answer: GradientReach) -> Table:
        names = (f"{each.title}, {each.role}" for each in answer.curves)
        rows = enumerate(zip(*(each.norms for each in answer.curves), strict=True))
        return [("tokens back", *names), *((back, *norms) for back, norms in rows)]


class RecallView(ChartView[Recall | None]):
    title = "The memory test"
    needs = "text"
    interval = 0.5
    share = 0.1
    asks = GetRecall()
    across, up = Scale("ticks to wait", whole=True), Scale("% on the right colour")

    def draw(self, answer: Recall | None) -> None:
        super().draw(answer)
        if not answer:
            self.chart.note = "Choose Memory test as the text, with words as the tokens."
            self.chart.display([], (0, 1), (0, 100))
            return
        shares, runs = answer.shares, [run for run in self.status.runs if run.title in answer.shares]
        far = max(map(len, shares.values()), default=2) - 1
        chance, edge = 100 * answer.chance, answer.trained_to
        curves = [
            Curve(title, range(far + 1), np.multiply(each, 100), self.colour_of(title), width=2.5)
            for title, each in shares.items()
        ]
        curves.append(Curve("chance", [0, far], [chance, chance], theme.colour.muted, "dashed", 1))
        self.chart.note = ""
        self.chart.display(curves, (0, far), (0, 103))
        self.hinted.emit(f"which colour came before the ticks? Training has waits of up to {edge}")
        self.context.report(recall={model_key(run): fmean(shares[run.title][: edge + 1]) for run in runs})

    def tabulate(self, answer: Recall | None) -> Table | None:
        if not answer:
            return None
        rows = enumerate(zip(*answer.shares.values(), strict=True))
        return [("wait", *answer.shares), *((wait, *shares) for wait, shares in rows)]
