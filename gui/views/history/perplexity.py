"""Every language model's learning curves, in a measure that can compare them."""

import math
from operator import attrgetter

import numpy as np

from engine.api.scores import EXPORTED, Score
from engine.api.status import RunStatus
from gui.context import Context
from gui.views.comparison.measures import BITS, MEASURES, PERPLEXITY, measure_for
from gui.views.pretrained.scoring import ScoresView
from gui.views.view import Table
from gui.widgets.chart import Curve, LineChart
from gui.widgets.controls import Choice, column
from gui.widgets.frame import Scale
from gui.wording import tip

OPENING = 0.15
"""For this share of the time a curve may lie above the picture, so that its first fall flattens no other."""
HEADROOM = 0.7, 2.5
"""The least and most height shown above the best, if any curve has been that high."""


class PerplexityView(ScoresView):
    title = "Score"
    hint = "lower is better"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.measure = PERPLEXITY
        self.choice = Choice("Measure", {each: each.name.capitalize() for each in MEASURES}, 116)
        self.choice.chosen.connect(lambda measure: context.select(**{self._key: measure.name}))
        self.chart = LineChart(Scale("seconds of training"), Scale("perplexity", log=True), Scale("loss"))
        self.controls = (self.choice,)
        self.setLayout(column(self.chart))

    @property
    def _key(self) -> str:
        """A choice made for models that are alike does not hold once they differ."""
        return f"instead of {measure_for(self.status.runs).name}"

    def follow(self) -> None:
        status = self.status
        chosen = self.context.selection.get(self._key)
        measure = next((each for each in MEASURES if each.name == chosen), measure_for(status.runs))
        latest = [(run.history[-1:], run.evaluation) for run in status.runs]
        if not self.is_new("scores", (status.generation, status.active, measure, latest)):
            return
        self.measure = measure
        self.choice.display(measure)
        self.choice.setToolTip(tip(measure.help))
        # Loss is the logarithm of perplexity, so one chart shows both.
        self.chart.up = Scale(measure.name, log=measure is not BITS)
        self.chart.right = Scale("loss") if measure is PERPLEXITY else None
        runs = [run for run in status.runs if measure.compares([run, status.run])]
        learners = [run for run in runs if run.learns and run.history]
        end = max([1.0, *(run.history[-1].seconds for run in learners)]) * 1.02
        curves = []
        for run in runs:
            curves += self._curves(run, end, with_train=run is status.run or len(learners) == 1)
        self.chart.display(curves, (-end / 60, end), self._range(runs, curves, end))
        self.chart.note = "Press Train." if learners and not any(run.step for run in learners) else ""
        if score := status.run.score:
            others = "; models with other tokens are left out" * (len(runs) < len(status.runs))
            self.hinted.emit(self._caption(status.run, score.sampled) + others)

    def _height(self, score: Score) -> float:
        value = self.measure.value(score)
        return value if self.measure is BITS else math.log(value)

    def _range(self, runs: list[RunStatus], curves: list[Curve], end: float) -> tuple[float, float]:
        points = np.concatenate([np.zeros((0, 2)), *(curve.points for curve in curves)])
        seconds, losses = points[np.isfinite(points[:, 1])].T
        latest = list(filter(math.isfinite, (self._height(run.score) for run in runs if run.score)))
        if not latest:
            return 0, 1
        low, best, late = losses.min(), min(latest), losses[seconds >= OPENING * end].max(initial=0)
        high = max(min(best + np.clip(late - best, *HEADROOM), losses.max()), low + 0.2, *latest)
        scores = (run.score for run in runs if run.learns and run.score)
        # While every network is far behind there is no close race to flatten, so the whole fall is shown.
        behind = min(map(self._height, scores), default=best) - best
        high = max(high, min(best + 4 * behind, losses.max()))
        if not any(run.step for run in runs):
            low = min(low, high - HEADROOM[1])  # Room to fall into.
        margin = (high - low) * 0.09
        return max(low - margin, 0), high + margin

    def _caption(self, run: RunStatus, sampled: bool) -> str:
        if not run.history[-1].valid:
            return "training text"
        return "held-out sample" if sampled else "validation text"

    def _curves(self, run: RunStatus, end: float, with_train: bool) -> list[Curve]:
        if not run.score:
            return []
        colour = self.colour_of(run.title)
        label = f"{run.title}{':' * run.title[-1].isdigit()} {self.measure.text(run.score)}"
        if not run.learns:
            return [Curve(run.title, [0, end], [self._height(run.score)] * 2, colour, "dashed", 1.6, label)]
        seconds = [evaluation.seconds if evaluation.step else 0 for evaluation in run.history]
        losses = [self._height(evaluation.score) for evaluation in run.history if evaluation.score]
        curves = [Curve(run.title, seconds, losses, colour, label=label)]
        last = run.evaluation
        if with_train and last and last.valid and last.train and last.step:
            train = [self._height(evaluation.train) for evaluation in run.history if evaluation.train]
            name = f"{run.title}, training text"
            label = f"training {self.measure.text(last.train)}"
            curves.append(Curve(name, seconds, train, colour, "dotted", 1.8, label))
        return curves

    def table(self) -> Table:
        head = ("model", "update", "epoch", "seconds", "text", "loss", "perplexity", "tokens")
        figures = attrgetter("loss", "perplexity", "count", "bits_per_byte", "closed_perplexity")
        rows: Table = [
            (run.title, each.step, each.epoch, each.seconds, EXPORTED[split], *figures(score))
            for run in self.status.runs
            for each in run.history
            for split, score in each.scores.items()
        ]
        return [(*head, "bits per byte", "closed perplexity"), *rows]
