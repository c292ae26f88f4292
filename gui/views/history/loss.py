"""The learning curves of classifiers and regressors. Dragging along them rewinds the run."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent

from engine.api.arrays import Floats
from engine.api.history import EarlierRun, GetEarlierRuns, Rewind
from engine.api.scores import EXPORTED, SPLITS, Evaluation
from gui import theme
from gui.context import Context
from gui.views.view import Table, View
from gui.widgets.chart import Curve, LineChart
from gui.widgets.controls import column
from gui.widgets.frame import Scale
from gui.widgets.painter import Painter, text_width
from gui.wording import accuracy, number


def learning_curve(history: tuple[Evaluation, ...], mistakes: bool, training: bool = False) -> Floats:
    """(2, n): updates and values."""
    scores = ((evaluation.step, evaluation.train if training else evaluation.score) for evaluation in history)
    points = [
        (step, score.count * (1 - (score.accuracy or 0)) if mistakes else score.loss)
        for step, score in scores
        if score
    ]
    return np.array(points, float).reshape(-1, 2).T


class LossView(View):
    title = "Loss"
    hint = "drag to rewind"
    needs = "points|sentences"
    interval = 0.5
    asks = GetEarlierRuns()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.chart = RewindChart(self)
        context.reported.connect(self.chart.update)
        self.setLayout(column(self.chart))

    def draw(self, answer: tuple[EarlierRun, ...]) -> None:
        mistakes = self.status.run.by_mistakes
        # Earlier runs are mostly other steps' doing, unless this one offers a setting to compare.
        if (step := self.context.step) and not step.settings:
            answer = tuple(run for run in answer if run.label == "before rewinding")
        curves = ((run.label, *learning_curve(run.history, mistakes)) for run in answer)
        self.chart.earlier = [
            Curve(name, x, y, theme.colour.faint, width=1) for name, x, y in curves if len(x)
        ]
        self._display()

    def follow(self) -> None:
        if self.is_new("scores", (self.status.generation, [run.history[-1:] for run in self.status.runs])):
            self._display()

    def _curves(self, mistakes: bool) -> Iterator[Curve]:
        status, alone = self.status, len(self.status.runs) == 1
        colours = [theme.colour.ink] if alone else theme.run_colours(status)
        for run, colour in zip(status.runs, colours, strict=True):
            held_out = bool(run.history and run.history[-1].valid)
            names = [run.title if not alone else "validation" if held_out else "training"]
            if held_out and run is status.run:
                names.append("training" if alone else f"{run.title}, training")
            for name, training in zip(names, (False, True), strict=False):
                x, y = learning_curve(run.history, mistakes, training)
                style, width = ("dashed", 1) if training else ("solid", 2)
                if len(x):
                    yield Curve(
                        name, x, y, colour, style, width, f"{name} {number(y[-1], 0 if mistakes else 3)}"
                    )

    def _display(self) -> None:
        run, chart, counted = self.status.run, self.chart, self.status.run.by_mistakes
        curves = list(self._curves(counted))
        lines, earlier = (
            [each.points for each in some if len(each.points)] for some in (curves, chart.earlier)
        )
        end = max([10.0, *(line[-1, 0] for line in (*lines, *earlier))]) * 1.02
        # A spike may leave the picture, so that it does not flatten the rest.
        tops = [min(y.max(), 2 * max(y[0], np.median(y), y[-1])) for y in (line[:, 1] for line in lines)]
        top = 1.08 * float(max([*tops, *(line[0, 1] for line in earlier)], default=0)) or 1.0
        perfect = run.score and not run.score.loss and not counted
        note = "Nothing is left to learn." if perfect else "Press Train." if lines else "Add points first."
        chart.note = "" if run.step or earlier else note
        chart.up = Scale("cases wrong" if counted else "loss", whole=counted)
        chart.display(curves, (0, end), (0, top))

    def table(self) -> Table:
        rows = [
            (
                run.title,
                at.step,
                at.epoch,
                EXPORTED[split],
                each.loss,
                each.accuracy,
                run.baselines.get(split),
            )
            for run in self.status.runs
            for at in run.history
            for split, each in at.scores.items()
        ]
        return [("model", "update", "epoch", "split", "loss", "accuracy", "baseline accuracy"), *rows]


class RewindChart(LineChart):
    """It also shows the earlier runs, and marks the update that the model is at."""

    def __init__(self, view: View) -> None:
        super().__init__(Scale("updates", whole=True), Scale("loss"))
        self.view = view
        self.earlier: list[Curve] = []
        self._rewinding = 0

    def paint_curves(self, painter: Painter) -> None:
        for curve in self.earlier:
            self.paint_curve(painter, curve)
        super().paint_curves(painter)
        frame, status = self.frame, self.view.status
        if status.run.history and status.run.step and not status.training:
            painter.line(*frame.upright(status.run.history[-1].step), theme.colour.accent, 1.4)
        step = self.view.context.step
        if (blamed := self.view.context.facts.get("blamed_step")) and (not step or step.diagnosis):
            painter.line(*frame.upright(blamed), theme.colour.problem, 1.4, dashed=True)
        self._name_earlier(painter, frame.rect)
        self.spot(frame.rect.adjusted(-6, 0, 6, 0), "curve", self.describe, self._rewind, self._rewind)

    def _name_earlier(self, painter: Painter, area: QRectF) -> None:
        """Each name goes in the free place nearest to the end of its curve."""
        tall, taken = theme.px(13), list[QRectF]()
        for curve in (each for each in self.earlier if len(each.points)):
            end = self.frame.point(curve.points[-1])
            wide = min(text_width(curve.name, 10.5) + 4, area.width())
            tops = np.arange(area.top(), area.bottom() - tall, 2)
            slots = (
                QRectF(max(end.x() - wide, area.left()), top, wide, tall)
                for top in tops[np.abs(tops + tall + 2 - end.y()).argsort()].tolist()
            )
            if slot := next((slot for slot in slots if not any(map(slot.intersects, taken))), None):
                taken.append(slot)
                painter.box(slot, theme.tint(theme.colour.card, 0.7))
                painter.text(slot, curve.name, theme.colour.muted, size=10.5)

    def describe(self, at: QPointF) -> str:
        step, history = self.frame.value(at)[0], self.view.status.run.history
        if not history or step > history[-1].step * 1.05 + 1:
            return ""
        evaluation = min(history, key=lambda evaluation: abs(evaluation.step - step))
        words = [f"Update {evaluation.step:,}, epoch {evaluation.epoch:,.1f}"]
        baselines = self.view.status.run.baselines
        for split, score in evaluation.scores.items():
            words.append(f"{SPLITS[split]} {number(score.loss, 4)}")
            if score.accuracy is not None:
                words.append(f"    {accuracy(score.accuracy, baselines.get(split, 0))} by guessing")
        return "\n".join(words)

    def _rewind(self, point: QPointF) -> None:
        self._go_to(round(self.frame.value(point)[0]))

    def _go_to(self, step: int) -> None:
        if self.view.status.run.step or self._rewinding:
            back = max(step, 0) < self.view.status.run.step
            self._rewinding = self.view.context.send(
                Rewind(max(step, 0)), lambda _: self.view.context.report(rewound=True) if back else None
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}.get(event.key())
        if move:
            self._go_to(self.view.status.run.step + move * max(round(self.frame.high[0] / 25), 1))
        else:
            super().keyPressEvent(event)
