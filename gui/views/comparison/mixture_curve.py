"""Two models mixed by hand: perplexity at every weight."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPen

from engine.api.comparison import SLIDER_STEPS, Entry, FitMixture
from engine.api.generation import Ensemble
from engine.api.scores import SPLITS
from gui import theme
from gui.context import Context
from gui.views.comparison.comparing import ComparingView
from gui.views.view import Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band
from gui.widgets.controls import STRETCH, Choice, column, label, row, slider
from gui.widgets.painter import Align, Painter, around, text_width
from gui.wording import perplexity

LEAST_SPAN = 0.01
"""Of loss over the picture's height, or two like models would show only their rounding errors."""
HANDLE = 7
"""The picture is inset by half the slider's handle, so that the marker stands over it."""


def slider_step(view: ComparingView[Any]) -> int:
    return int(view.context.selection.get("mix_step", SLIDER_STEPS // 2))


def by_hand(view: ComparingView[Any]) -> Ensemble | None:
    """The slider's mixture. At first it is half an n-gram and half the best of the others."""
    titles, selection = view.mixable, view.context.selection
    if len(titles) < 2:
        return None
    counted = [run.title for run in view.status.runs if "counts" in run.traits]
    first = next(title for title in (selection.get("mix_first"), *counted, *titles) if title in titles)
    losses = {run.title: run.best.score.loss for run in view.status.runs if run.best and run.best.score}
    others = [title for title in titles if title != first]
    second = selection.get("mix_second", "")
    if second not in others:
        second = min(others, key=lambda title: losses.get(title, np.inf))
    weight = slider_step(view) / SLIDER_STEPS
    return Ensemble("Mixed by hand", (first, second), (1 - weight, weight))


class MixtureCurveView(ComparingView[Entry]):
    title = "Mix two"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.choices = [Choice("First model", {}), Choice("Second model", {})]
        for key, choice in zip(("mix_first", "mix_second"), self.choices, strict=True):
            choice.setFixedSize(theme.px(120), theme.px(26))
            choice.chosen.connect(partial(self._choose, key))
        self.weights = label(bold=True), label(bold=True)
        self.slider = slider("Weight of the second model", SLIDER_STEPS, self.step, self._move)
        self.curve = Canvas("Perplexity of the mixture", self._paint)
        ends = row(self.choices[0], self.weights[0], STRETCH, self.weights[1], self.choices[1], spacing=6)
        self.controls = (self.test_button(),)
        self.setLayout(column(self.curve, self.slider, ends, spacing=3))

    @property
    def step(self) -> int:
        return slider_step(self)

    def follow(self) -> None:
        ensemble = by_hand(self)
        self.slider.setEnabled(bool(ensemble))
        self.slider.setValue(self.step)
        for side, choice in enumerate(self.choices):
            choice.offer({title: title for title in self.mixable})
            if ensemble and ensemble.weights:
                choice.display(ensemble.members[side])
                self.weights[side].setText(f"{ensemble.weights[side]:.2f}")
        self.curve.update()

    def request(self) -> FitMixture | None:
        ensemble = by_hand(self)
        return FitMixture(ensemble.members, self.dynamic, self.quick, self.tested) if ensemble else None

    def display(self, answer: Entry) -> None:
        sampled = any(score.sampled for score in answer.scores.values())
        text = f"{SPLITS[next(iter(answer.curves))]} {'sample' if sampled else 'text'}"
        self.hinted.emit(f"{self.age}{'dynamic ' * answer.dynamic}perplexity on the {text}")
        self._report()

    def tabulate(self, answer: Entry) -> Table:
        losses, kind, (_, second) = answer.curves, "dynamic " * answer.dynamic, answer.weights
        head = (f"weight of {second}", *(f"{kind}{SPLITS[split]} perplexity" for split in losses))
        rows = np.column_stack([np.linspace(0, 1, SLIDER_STEPS + 1), *map(np.exp, losses.values())])
        return [head, *rows.tolist()]

    def _choose(self, key: str, title: str) -> None:
        ensemble = by_hand(self)
        if ensemble:
            pair = dict(zip(("mix_first", "mix_second"), ensemble.members, strict=True))
            swapped = {name: pair[key] if old == title else old for name, old in pair.items()}
            self.context.select(**(swapped | {key: title}))

    def _move(self, step: int) -> None:
        self.context.select(mix_step=step)
        self._report()

    def _report(self) -> None:
        losses = self.answer.curves.get("valid") if self.answer else None
        members = self.answer.weights if self.answer else {}
        trained = all(run.trained for run in self.status.runs if run.title in members)
        if losses is not None and trained and "mix_step" in self.context.selection:
            # A model mixed with its twin gains only a rounding error.
            self.context.report(mix_beats_both=bool(losses[self.step] < losses[[0, -1]].min() - 1e-4))

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not (answer := self.answer) or len(self.mixable) < 2:
            painter.note(rect, self.too_few if len(self.mixable) < 2 else "Scoring both models…")
            return
        shown = (each for each in answer.curves.items() if self.tested or each[0] != "test")
        figures = {split: np.exp(losses.round(6)) for split, losses in shown}
        values = next(iter(figures.values()))
        now = "   ".join(f"{SPLITS[split]} {perplexity(each[self.step])}" for split, each in figures.items())
        painter.text(band(rect, 0, theme.px(22)), "Dynamic: " * answer.dynamic + now, size=14, bold=True)

        area = rect.adjusted(theme.px(HANDLE), theme.px(44), -theme.px(HANDLE), -theme.px(24))
        heights = np.log(values)
        heights = (heights - heights.min()) / max(np.ptp(heights), LEAST_SPAN)
        xs = np.linspace(area.left(), area.right(), len(values)).tolist()
        points = list(map(QPointF, xs, (area.bottom() - heights * area.height()).tolist()))
        alone = min(points[0], points[-1], key=lambda point: -point.y()).y()
        below = QRectF(area.left(), alone, area.width(), rect.bottom() - alone)
        painter.box(below, theme.colour.field)
        painter.line(below.topLeft(), below.topRight(), theme.colour.faint, dashed=True)
        # A thin band has the curve at one end, so its caption goes to the other.
        worse: Align = "left" if values[0] > values[-1] else "right"
        side: Align = "centre" if below.height() > theme.px(64) else worse
        caption = band(below, 2, theme.px(16)).adjusted(4, 0, -4, 0)
        painter.caption(caption, "below this line, it beats both", side)

        first, second = answer.weights
        colours = self.colour_of(first), self.colour_of(second)
        blend = QLinearGradient(area.topLeft(), area.topRight())
        blend.setStops([(0, QColor(colours[0])), (1, QColor(colours[1]))])
        painter.setPen(QPen(blend, 2.5 * theme.scale, c=Qt.PenCapStyle.RoundCap))
        painter.drawPolyline(points)
        for end, title, colour in zip((0, -1), (first, second), colours, strict=True):
            lowest = end % len(values) == values.argmin()
            place = band(rect, points[end].y() + theme.px(7 if lowest else -22), theme.px(16))
            words = f"{title} {perplexity(values[end])}"
            painter.text(place, words, colour, "right" if end else "left", bold=True)
        self._paint_marks(painter, rect, points, int(values.argmin()), perplexity(values.min()))

        def step_at(at: QPointF) -> int:
            return min(max(round((at.x() - area.left()) / area.width() * SLIDER_STEPS), 0), SLIDER_STEPS)

        def tip(at: QPointF) -> str:
            weight = step_at(at) / SLIDER_STEPS
            mixed = f"{1 - weight:.2f} × {first} + {weight:.2f} × {second}"
            return f"P = {mixed}\nperplexity {values[step_at(at)]:,.3f}"

        def move(at: QPointF) -> None:
            self.slider.setValue(step_at(at))

        self.curve.spot(rect, "curve", tip, move, move)
        bottom = points[values.argmin()]
        self.curve.spot(around(bottom.x(), bottom.y(), 6, 6), "lowest", tip, move, move)

    def _paint_marks(
        self, painter: Painter, rect: QRectF, points: list[QPointF], best: int, figure: str
    ) -> None:
        here = points[self.step]
        painter.line(here, QPointF(here.x(), rect.bottom()), theme.colour.accent, 1.2)
        words = f"lowest {figure} at {best / SLIDER_STEPS:.2f}"
        width = text_width(words, 11) + 6
        left = min(max(points[best].x() - width / 2, 0), rect.right() - width)
        place = QRectF(left, points[best].y() + theme.px(7), width, theme.px(15))
        if 0 < best < SLIDER_STEPS:
            painter.box(place, theme.colour.field)
            painter.caption(place, words, "centre")
        painter.dot(points[best], theme.px(3), theme.colour.ink, theme.colour.card)
        painter.dot(here, theme.px(5.5), theme.colour.accent, theme.colour.card)
