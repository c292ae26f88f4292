"""One unit of an LSTM as a diagram with live gates, above its values along a sentence."""

import math

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from engine.api.memory import CellSteps, WatchCell
from engine.api.roles import GATES, Role
from gui import theme
from gui.context import Context
from gui.views.recurrent.marks import unit_count, unit_title
from gui.views.view import Table, TypedView
from gui.widgets.columns import band
from gui.widgets.controls import Choice
from gui.widgets.painter import Painter, around
from gui.widgets.token_grid import Cell, Series, TokenGrid
from gui.wording import number, rounded

PARTS: dict[Role, tuple[str, str]] = {
    "forget gate": ("f", "The share of the old cell state that is kept"),
    "input gate": ("i", "The share of the candidate that is written"),
    "candidate": ("g", "What this word offers to write"),
    "cell state": ("C", "f × last C + i × g"),
    "output gate": ("o", "The share of the cell state that is shown"),
    "hidden state": ("h", "o × tanh(C), from which the next word is predicted"),
}
MET: dict[Role, int] = {"input gate": 2, "candidate": 2, "output gate": 3, "hidden state": 3}
"""How many gates a reader must have met for each part to be shown."""


class CellView(TypedView[CellSteps]):
    title = "Inside the cell"
    needs = "text gated"
    interval = 0.3
    box = "sentence", "Type a few words and press Enter", "token"
    usual_size = 740, 290

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.units = Choice("Unit", {}, 176)
        self.units.chosen.connect(lambda unit: context.select(cell_unit=unit))
        self.grid = TokenGrid("Gates and states at each token")
        self.grid.clicked.connect(lambda token: context.select(token=token))
        self.controls = (self.units,)
        self.body.addWidget(self.grid)

    def request(self) -> WatchCell:
        return WatchCell(self.context.selection.get("sentence", ""))

    def _where(self, answer: CellSteps) -> tuple[int, int]:
        """The token and the unit on show."""
        selection = self.context.selection
        unit = selection.get("cell_unit", -1)
        token = min(selection.get("token") or 0, len(answer.passage.labels) - 1)
        return token, unit if 0 <= unit < answer.values["cell state"].shape[1] else answer.keeper

    def _met(self, role: Role) -> bool:
        gates = self.context.selection.get("gates_met") if self.context.step else 0
        return not gates or MET.get(role, 1) <= gates

    def follow(self) -> None:
        if not (answer := self.answer):
            return
        (token, unit), config = self._where(answer), self.status.run.config
        names = {each: unit_title(config, each) for each in range(unit_count(config))}
        self.units.offer({-1: "Best at remembering"} | names)
        self.units.display(self.context.selection.get("cell_unit", -1))
        self.hinted.emit(f"{unit_title(config, unit)}; click a word below")
        own = {role: answer.values[role][1:, unit].tolist() for role in PARTS}
        series = [
            Series(f"{role} {symbol}", [Cell(rounded(each), _shade(role, each), tip) for each in own[role]])
            for role, (symbol, tip) in PARTS.items()
            if self._met(role)
        ]
        other, tip = answer.rival_cell[1:, unit].tolist(), f"Had the first token been “{answer.rival}”"
        cells = [Cell(rounded(each), _shade("cell state", each), tip) for each in other]
        if not (self.context.step and self.context.selection.get("gates_met")):
            series.insert(4, Series(f"C after “{answer.rival}”", cells))
        self.grid.display_series(answer.passage.labels, series, token)
        facts = {symbol: tuple(own[role]) for role, (symbol, _) in PARTS.items()}
        self.tell(cell_token=token, cell=facts | {"other_C": tuple(other)})

    def display(self, answer: CellSteps) -> None:
        self.note.display(answer.passage.note)

    def tabulate(self, answer: CellSteps) -> Table:
        unit = self._where(answer)[1]
        columns = (answer.values[role][1:, unit].tolist() for role in PARTS)
        return [("token", *PARTS), *zip(answer.passage.labels, *columns, strict=True)]

    def paint(self, painter: Painter, rect: QRectF, answer: CellSteps) -> None:
        token, unit = self._where(answer)
        now = {role: float(answer.values[role][token + 1, unit]) for role in PARTS}
        f, i, g, cell, _, h = now.values()
        old = float(answer.values["cell state"][token, unit])

        def at(x: float, y: float) -> QPointF:
            return QPointF(rect.x() + x * rect.width(), rect.y() + y * rect.height())

        keep, add, write, show = at(0.22, 0.14), at(0.45, 0.14), at(0.45, 0.42), at(0.74, 0.42)
        first, last, fork, out = at(0.07, 0.14), at(0.93, 0.14), at(0.74, 0.14), at(0.93, 0.42)
        gates: dict[Role, tuple[QPointF, QPointF]] = {
            "forget gate": (at(0.22, 0.69), keep),
            "input gate": (at(0.38, 0.69), write),
            "candidate": (at(0.52, 0.69), write),
            "output gate": (at(0.74, 0.69), show),
        }
        reads = QRectF(at(0.15, 0.89), at(0.81, 0.99))
        gates = {role: wire for role, wire in gates.items() if self._met(role)}
        for place, valve in gates.values():
            painter.line(QPointF(place.x(), reads.top()), place, theme.colour.faint, 1.5)
            painter.line(place, valve, theme.colour.faint, 1.5)
        painter.box(reads, theme.colour.field, theme.colour.border, 6)
        word = answer.passage.labels[token]
        painter.text(
            reads,
            f"{'each is ' * (len(gates) > 1)}a neuron that reads the word “{word}” and the last h",
            size=12.5,
        )
        flows = [(first, keep, old, ""), (keep, add, f * old, "kept"), (add, last, cell, "")]
        valves = [(keep, "×")]
        places = {role: place for role, (place, _) in gates.items()}
        places["cell state"] = last
        if "input gate" in gates:
            flows += [(write, add, i * g, "written")]
            valves += [(add, "+"), (write, "×")]
        if "output gate" in gates:
            flows += [(fork, show, math.tanh(cell), "tanh"), (show, out, h, "")]
            valves += [(show, "×")]
            places["hidden state"] = out
        for start, end, value, name in flows:
            painter.line(start, end, theme.signed(value), 1.5 + 8 * math.tanh(abs(value)))
            if name:
                beside = QPointF(0, -theme.px(17)) if start.y() == end.y() else QPointF(theme.px(48), 0)
                middle = (start + end) / 2 + beside
                painter.text(
                    around(middle.x(), middle.y(), theme.px(90), theme.px(16)), f"{name} {rounded(value)}"
                )
        for place, sign in valves:
            painter.text(
                painter.dot(place, theme.px(13), theme.colour.card, theme.colour.ink, 1.5), sign, size=18
            )
        self._paint_value(painter, first, "cell state", "last C", old)
        for role, place in places.items():
            self._paint_value(painter, place, role, f"{role} {PARTS[role][0]}", now[role])

    def _paint_value(self, painter: Painter, at: QPointF, role: Role, name: str, value: float) -> None:
        """A gate is filled as far as it is open."""
        box = around(at.x(), at.y(), theme.px(96), theme.px(50))
        painter.box(box, theme.colour.card, radius=7)
        with painter.clipped(band(box, box.height() * (1 - value), box.height()) if role in GATES else box):
            painter.box(box, _shade(role, 1 if role in GATES else value), radius=7)
        painter.box(box, None, theme.colour.muted, 7)
        painter.text(band(box, 4, theme.px(16)), name, size=11.5)
        painter.text(box.adjusted(0, theme.px(18), 0, 0), rounded(value), size=17, bold=True)
        self.canvas.spot(box, name, f"{name} = {number(value, 4)}\n{PARTS[role][1]}")


def _shade(role: Role, value: float) -> QColor:
    return theme.tint(theme.colour.good if role in GATES else theme.signed(value), 0.4 * min(abs(value), 1))
