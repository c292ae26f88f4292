"""One unit whose inputs, weights and bias can be dragged."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPen

from engine.api.grid import LOW
from engine.api.points.unit import Unit
from engine.api.requests import SetWeight
from gui import theme
from gui.context import Context
from gui.views.points.activations import NeuronView, paint_curve
from gui.views.stepper.cells import cell_colour
from gui.views.view import Table
from gui.widgets.controls import column
from gui.widgets.diagram import curve, left_of, right_of
from gui.widgets.form import SPELLED
from gui.widgets.painter import Painter, around
from gui.wording import number

REACH = {"x": 2.0, "w": 5.0, "b": 5.0}
NOTCH = 0.05
MOST_INPUTS = 4
FLAT = 0.01
"""A squashing activation with less slope than this is saturated."""


class Knob(NamedTuple):
    name: str
    place: int


class UnitView(NeuronView):
    title = "One neuron"
    hint = "drag the inputs, the weights and the bias"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = self.picture(
            "One neuron. Up and Down choose a slider; Left and Right move it", self._paint
        )
        self.setLayout(column(self.canvas))

    def display(self, answer: Unit) -> None:
        saturated = answer.activation in ("sigmoid", "tanh") and answer.curve.slope < FLAT
        warning = "saturated: the slope is almost 0, so y hardly answers to z"
        self.hinted.emit(warning if saturated else self.hint)
        self.context.report(unit_y=answer.curve.value, unit_saturated=saturated)

    def tabulate(self, unit: Unit) -> Table:
        inputs = zip(unit.names, unit.x.tolist(), unit.w.tolist(), strict=True)
        ends = [["bias", 1, unit.b], ["z", unit.z, None], ["y", unit.curve.value, None]]
        return [["name", "value", "weight"], *inputs, *ends]  # type: ignore[list-item]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        by = {Qt.Key.Key_Left.value: -2, Qt.Key.Key_Right.value: 2}.get(event.key())
        if by and self.answer and isinstance(knob := self.canvas.hovered, Knob):
            self._set(knob, _value(self.answer, knob) + by * NOTCH, first=not event.isAutoRepeat())
        else:
            super().keyPressEvent(event)

    def _set(self, knob: Knob, value: float, first: bool) -> None:
        assert self.answer
        unit, reach = self.answer, REACH[knob.name]
        value = round(min(max(value, -reach), reach) / NOTCH) * NOTCH
        if knob.name == "x":
            x = unit.x.astype(float)
            x[knob.place] = value
            typed = ", ".join(f"{each:.6g}" for each in x * unit.scale + unit.offset)
            self.context.select(example=f"{typed} → {unit.target}")
        else:
            index = (0, knob.place) if knob.name == "w" else (0,)
            self.context.send(SetWeight(knob.name, index, value, undoable=first))

    def _paint(self, painter: Painter, rect: QRectF, unit: Unit) -> None:
        line = QRectF(rect.x(), rect.bottom() - theme.px(32), rect.width(), theme.px(32))
        body, width = rect.adjusted(0, theme.px(20), 0, -theme.px(38)), rect.width()
        count, guided = min(len(unit.x), MOST_INPUTS), bool(self.context.step)
        clues = dict(enumerate(self.context.selection.get("clues", ()) if guided else ()))
        pitch = body.height() / (count + 1)
        radius, middle = theme.px(33), body.center().y()
        total, out = (around(width * x, middle, 2 * radius, 2 * radius) for x in (0.565, 0.952))
        plot = around(width * 0.765, middle, width * 0.24, min(body.height(), width * 0.26))

        for row in range(count + 1):
            y, weight = body.top() + (row + 0.5) * pitch, Knob("w", row) if row < count else Knob("b", 0)
            first, second = (
                around(width * x, y, width * 0.175, min(pitch - 4, theme.px(52))) for x in (0.09, 0.3)
            )
            term = _value(unit, weight) * (float(unit.x[row]) if row < count else 1)
            wire = curve(right_of(second), left_of(total))
            painter.strokePath(wire, QPen(theme.tint(theme.signed(term), 0.75), 1.5 + 2 * min(abs(term), 4)))
            painter.tag(wire.pointAtPercent(0.4), [(number(term, 2, sign=True), theme.colour.ink)])
            if row < count:
                self._slider(painter, first, Knob("x", row), f"{unit.names[row]} {clues.get(row, '')}")
                painter.text(around(width * 0.195, y, 20, 20), "×", theme.colour.muted, size=16)
            self._slider(painter, second, weight, f"w{row + 1}".translate(LOW) if row < count else "b")

        painter.line(right_of(total), left_of(out), theme.colour.faint, 2)
        painter.box(plot, theme.colour.card, theme.colour.border, 8)
        paint_curve(painter, plot.adjusted(4, 6, -4, -2), unit, unit.activation, sloped=not guided)
        for circle, name, value in ((total, "z", unit.z), (out, "y", unit.curve.value)):
            painter.box(circle, cell_colour(value, 4 if name == "z" else 1), theme.colour.faint, radius)
            painter.text(circle.translated(0, -theme.px(11)), name, size=13, bold=True)
            painter.text(circle.translated(0, theme.px(7)), number(value), size=14)
        name = SPELLED.get(unit.activation, unit.activation)
        titles = {0.09: "inputs", 0.3: "weights and bias", 0.565: "sum", 0.765: name, 0.952: "output"}
        for x, title in titles.items():
            painter.text(
                around(width * x, theme.px(9), theme.px(160), 16), title, theme.colour.muted, bold=True
            )
        painter.box(line, theme.colour.accent_soft, radius=6)
        painter.text(line, _arithmetic(unit, name), size=13.5)

    def _slider(self, painter: Painter, rect: QRectF, knob: Knob, name: str) -> None:
        assert self.answer
        value, reach, hovered = _value(self.answer, knob), REACH[knob.name], self.canvas.hovered == knob
        painter.box(rect, theme.colour.field, theme.colour.accent if hovered else theme.colour.border, 8)
        head = QRectF(rect.x() + 10, rect.y() + 2, rect.width() - 20, rect.height() * 0.5)
        painter.text(head.adjusted(0, 0, -theme.px(44), 0), name, align="left", size=14, bold=True)
        painter.text(head, number(value, 2), align="right", size=14)
        middle, half = QPointF(rect.center().x(), rect.y() + rect.height() * 0.72), head.width() / 2 - 2
        handle = middle + QPointF(half * min(max(value / reach, -1), 1), 0)
        track = theme.px(4)
        painter.line(middle - QPointF(half, 0), middle + QPointF(half, 0), theme.colour.border, track)
        painter.line(middle, handle, theme.signed(value), track)
        painter.dot(handle, theme.px(7.5), theme.signed(value), theme.colour.card, 1.5)

        def move(first: bool, at: QPointF) -> None:
            self._set(knob, (at.x() - middle.x()) / half * reach, first)

        self.canvas.spot(rect, knob, click=partial(move, True), drag=partial(move, False))


def _value(unit: Unit, knob: Knob) -> float:
    return unit.b if knob.name == "b" else float((unit.x if knob.name == "x" else unit.w)[knob.place])


def _arithmetic(unit: Unit, activation: str) -> str:
    def factor(value: float) -> str:
        return f"({number(value, 2)})" if value < 0 else number(value, 2)

    terms = [f"{factor(x)} × {factor(w)}" for x, w in zip(unit.x.tolist()[:2], unit.w.tolist(), strict=False)]
    terms += [f"{len(unit.x) - 2} more"] * (len(unit.x) > 2)
    z = f"z = {' + '.join(terms)} + {factor(unit.b)} = {number(unit.z)}"
    return f"{z}          y = {activation}({number(unit.z)}) = {number(unit.curve.value)}"
