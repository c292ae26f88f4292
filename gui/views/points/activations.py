"""Each activation with its derivative, and the point where the unit now stands on it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.points.unit import GetUnit, Unit
from engine.api.requests import Configure, SetWeight
from gui import theme
from gui.views.view import AnswerView, PictureView, Table
from gui.widgets.form import SPELLED
from gui.widgets.frame import Frame, Scale, paint_lines, tick_text
from gui.widgets.painter import Painter
from gui.wording import number

RANGES = {"step": (0, 1), "sigmoid": (0, 1), "tanh": (-1, 1), "relu": (0, 6), "linear": (-6, 6)}


def paint_curve(painter: Painter, rect: QRectF, unit: Unit, name: str, sloped: bool = True) -> None:
    curve, (low, high), reach = unit.curves[name], RANGES[name], float(unit.along[-1])
    plot = rect.adjusted(theme.px(22), 6, -6, -theme.px(16))
    frame, here = (
        Frame(plot, np.array([-reach, low]), np.array([reach, high])),
        float(np.clip(unit.z, -reach, reach)),
    )
    across, up = ({at: tick_text(at) for at in ends} for ends in ((-reach, reach), (low, 0, high)))
    frame.paint_axes(painter, Scale(names=across | {0: "z"}), Scale(names=up), grid=True)
    painter.line(*frame.upright(0), theme.colour.border)
    painter.line(*frame.upright(here), theme.colour.faint, dashed=True)
    for values, now, colour, width in (
        (curve.slopes, curve.slope, theme.colour.backward, 1.5 * theme.scale),
        (curve.values, curve.value, theme.colour.accent, 2.2 * theme.scale),
    )[0 if sloped else 1 :]:
        paint_lines(
            painter, frame.pixels(np.column_stack([unit.along, values]))[None], colour, width, "smooth"
        )
        # A hollow point has left the plot.
        fill, edge = (colour, theme.colour.card) if here == unit.z else (theme.colour.card, colour)
        painter.dot(frame.point((here, np.clip(now, low, high))), 2 + 1.5 * width, fill, edge, 1.5)


class NeuronView(AnswerView[Unit]):
    """A view of the one unit, on the typed example."""

    needs = "unit"

    def request(self) -> GetUnit:
        return GetUnit(self.context.selection.get("example", ""))


class ActivationsView(NeuronView, PictureView[Unit]):
    title = "Activations"
    hint = "each at the same z, with its slope in violet; click one to use it"

    def tabulate(self, answer: Unit) -> Table:
        curves = answer.curves
        header = ["z", *(f"{name}{part}" for name in curves for part in ("", " slope"))]
        columns = [answer.along, *(part for c in curves.values() for part in (c.values, c.slopes))]
        return [header, *np.column_stack(columns).tolist()]

    def paint(self, painter: Painter, rect: QRectF, unit: Unit) -> None:
        width, line = rect.width() / len(unit.curves), theme.px(17)
        for index, (name, curve) in enumerate(unit.curves.items()):
            card = QRectF(index * width, 0, width, rect.height()).adjusted(2, 1, -2, -1)
            chosen = name == unit.activation
            if chosen or self.canvas.hovered == name:
                painter.box(card, None, theme.colour.accent if chosen else theme.colour.faint, 8, 1.5)
            head = QRectF(card.x(), card.y() + 4, card.width(), line)
            painter.text(
                head, SPELLED.get(name, name), theme.colour.accent if chosen else None, size=13, bold=True
            )
            paint_curve(painter, card.adjusted(4, line + 6, -4, -2 * line - 4), unit, name)
            head.moveBottom(card.bottom() - 4)
            painter.text(head, f"slope {number(curve.slope)}", theme.colour.backward)
            painter.text(head.translated(0, -line), f"y = {number(curve.value)}")
            self.canvas.spot(card, name, click=partial(self._use, name))

    def _use(self, name: str, _: QPointF) -> None:
        """A new activation makes a new model, which is given the weights that the user had set."""
        if not (unit := self.answer) or name == unit.activation:
            return

        def keep_weights(_: object) -> None:
            for index, weight in enumerate(unit.w.tolist()):
                self.context.send(SetWeight("w", (0, index), weight, undoable=False))
            self.context.send(SetWeight("b", (0,), unit.b, undoable=False))

        self.context.send(Configure({"activation": name}), keep_weights)
