"""An RNN that is small enough to work on paper: its weights, and each step's arithmetic."""

from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from engine.api.memory import ON_PAPER, ElmanSteps, WorkElman
from engine.api.requests import AddModel
from gui import theme
from gui.context import Context
from gui.views.view import Table, TypedView
from gui.widgets.columns import band, side_by_side
from gui.widgets.controls import button
from gui.widgets.painter import Painter, around, text_width
from gui.wording import number, rounded

CELL = 46
ROW = 24


class ElmanPaperView(TypedView[ElmanSteps]):
    title = "An RNN on paper"
    hint = "point at a sum for its arithmetic"
    needs = "text recurrent -gated"
    box = "sentence", "Type a few words and press Enter", "token"
    usual_size = 720, 400

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        small = AddModel({"model": "rnn", "hidden": 2, "embedding": 2})
        self.add = button("Add a two-unit RNN", partial(context.send, small), "primary")
        self.controls = (self.add,)

    @property
    def _too_large(self) -> bool:
        config = self.status.run.config
        return max(config.hidden, config.embedding) > ON_PAPER

    def follow(self) -> None:
        self.add.setVisible(self._too_large)
        if self._too_large and self.answer:
            self.draw(None)

    def placeholder(self) -> str:
        limit = f"Add a small one, or set Hidden units and Embedding to {ON_PAPER} or less."
        return f"This RNN has too many numbers to work by hand.\n{limit}" if self._too_large else ""

    def request(self) -> WorkElman | None:
        return None if self._too_large else WorkElman(self.context.selection.get("sentence", ""))

    def display(self, answer: ElmanSteps) -> None:
        self.note.display(answer.passage.note)

    def tabulate(self, answer: ElmanSteps) -> Table:
        parts = {"e": answer.vectors, "a": answer.sums, "h": answer.states}
        head = [f"{name} {at + 1}" for name, values in parts.items() for at in range(values.shape[1])]
        rows = zip(answer.passage.labels, np.hstack(list(parts.values())).tolist(), strict=True)
        return [("token", *head), *((label, *values) for label, values in rows)]

    def paint(self, painter: Painter, rect: QRectF, answer: ElmanSteps) -> None:
        units, width = answer.from_word.shape
        pitch = min(theme.px(ROW), (rect.height() - theme.px(140)) / (3 * units + width))
        top = band(rect, theme.px(6), pitch * units + theme.px(20))
        self._paint_rule(painter, top, answer, pitch)
        y, gutter = top.bottom() + theme.px(22), theme.px(112)
        painter.line(QPointF(0, y - theme.px(10)), QPointF(rect.right(), y - theme.px(10)), theme.colour.grid)
        labels = ("before", *answer.passage.labels)
        steps = QRectF(gutter, y, min(rect.width() - gutter, len(labels) * theme.px(110)), theme.px(26))
        places = [cell.center().x() for _, cell in side_by_side(steps, labels, 0)]
        for x, label in zip(places[1:], labels[1:], strict=True):
            chip = around(x, steps.center().y(), steps.width() / len(labels) - 8, steps.height())
            painter.box(chip, theme.colour.field, theme.colour.border, 6)
            painter.text(chip, label, size=14)
        y = steps.bottom() + theme.px(14)
        rows = {
            "word vector e": answer.vectors,
            "sum a": answer.sums,
            f"state h = {answer.activation}(a)": np.vstack([answer.start, answer.states]),
        }
        tops = []
        for title, values in rows.items():
            tall = pitch * values.shape[1]
            painter.text(QRectF(0, y, gutter + 20, tall), title, theme.colour.muted, "left", 12.5)
            for x, vector in zip(places[-len(values) :], values, strict=True):
                self._paint_grid(painter, QPointF(x - theme.px(CELL) / 2, y), vector[:, None], pitch)
            tops.append(y)
            y += tall + theme.px(18)
        half = theme.px(CELL) / 2
        for step, (before, x) in enumerate(pairwise(places)):
            start = QPointF(before + half + 2, tops[2] + pitch * units / 2)
            painter.line(
                start, end := QPointF(x - half - 4, tops[1] + pitch * units / 2), theme.colour.muted, 1.4
            )
            painter.dot(end, 2.5, theme.colour.muted)
            for below in tops[1:]:
                painter.line(QPointF(x, below - theme.px(16)), QPointF(x, below - 4), theme.colour.muted, 1.4)
                painter.dot(QPointF(x, below - 4), 2.5, theme.colour.muted)
            for unit in range(units):
                cell = QRectF(x - half, tops[1] + unit * pitch, 2 * half, pitch)
                self.canvas.spot(cell, (step, unit), _arithmetic(answer, step, unit))

    def _paint_rule(self, painter: Painter, rect: QRectF, answer: ElmanSteps, pitch: float) -> None:
        terms = (
            ("a  =", answer.from_word, "word weights"),
            ("× e   +", answer.from_state, "feedback weights"),
            ("× last h   +", answer.bias[:, None], "bias"),
        )
        x, tall = rect.x(), pitch * len(answer.bias)
        for sign, values, name in terms:
            width = text_width(sign, 16) + 24
            painter.text(QRectF(x, rect.y(), width, tall), sign, size=16)
            grid = self._paint_grid(painter, QPointF(x + width, rect.y()), values, pitch)
            painter.caption(band(grid, tall + 2, theme.px(16)).adjusted(-30, 0, 30, 0), name, "centre")
            x = grid.right()

    def _paint_grid(self, painter: Painter, corner: QPointF, values: Floats, pitch: float) -> QRectF:
        wide = theme.px(CELL)
        for line, place in np.ndindex(values.shape):
            value = float(values[line, place])
            cell = QRectF(corner.x() + place * wide, corner.y() + line * pitch, wide, pitch)
            painter.box(cell, theme.tint(theme.signed(value), 0.5 * min(abs(value), 1)), theme.colour.border)
            painter.text(cell, rounded(value), size=13)
        return QRectF(corner.x(), corner.y(), wide * values.shape[1], pitch * len(values))


def _arithmetic(answer: ElmanSteps, step: int, unit: int) -> str:
    def products(weights: Floats, values: Floats) -> str:
        return " + ".join(f"{rounded(a)} × {rounded(b)}" for a, b in zip(weights[unit], values, strict=True))

    last = answer.states[step - 1] if step else answer.start
    return (
        f"from the word: {products(answer.from_word, answer.vectors[step])}\n"
        f"from the last state: {products(answer.from_state, last)}\n"
        f"bias: {rounded(answer.bias[unit])}\nin all: {number(float(answer.sums[step, unit]))}"
    )
