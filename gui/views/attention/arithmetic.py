"""One query worked through: q·k, the scale, the mask, the softmax and the weighted values."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from engine.api.attention import Arithmetic, GetArithmetic
from engine.api.numbers import formatted, plural
from gui import theme
from gui.views.attention.choices import AttentionView
from gui.views.attention.marks import bare, ink_on, quoted, shade
from gui.views.view import PictureView, Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns, paint_header
from gui.widgets.painter import Painter
from gui.wording import number, rounded

SHARES = (2.1, 1.35, 1.35, 1.35, 1.7, 1.45, 3.4)
MOST_WRITTEN = 4
"""A longer vector is drawn as a strip of colours."""


def paint_vector(
    painter: Painter, canvas: Canvas, rect: QRectF, name: str, vector: Floats, limit: float
) -> None:
    rect = rect.adjusted(0, 2, 0, -2)
    painter.heatmap(rect, vector[None], limit * (2 if len(vector) <= MOST_WRITTEN else 1))
    for value, cell in zip(vector.tolist(), columns(rect, [1] * len(vector), 0), strict=True):
        if len(vector) <= MOST_WRITTEN:
            painter.text(cell, rounded(value))

    def tip(_: int, index: int) -> str:
        scale = f"full colour is ±{number(limit, 2)}" if len(vector) > MOST_WRITTEN else ""
        return f"{name}[{index}] = {number(float(vector[index]), 4)}\n{scale}".strip()

    canvas.cells(rect, (name, rect.y()), (1, len(vector)), tip)


def table_of(answer: Arithmetic) -> Table:
    steps = answer.keys @ answer.q, answer.scores, answer.masked, answer.weights
    rows = zip(answer.labels, *(step.tolist() for step in steps), strict=True)
    return [("key", "q·k", "scaled", "masked", "weight"), *rows]


def paint_rows(
    painter: Painter,
    canvas: Canvas,
    rect: QRectF,
    answer: Arithmetic,
    key: int,
    click: Callable[[int], Callable[[QPointF], object]] | None = None,
) -> None:
    """A row for each key that there is room for: the chosen one, the heaviest, and one that is masked."""
    count, d = answer.keys.shape
    room = max(int(rect.height() / theme.px(19)) - 2, 3)
    wanted = [
        key,
        *[answer.query + 1] * (answer.query + 1 < count),
        *np.argsort(-answer.weights, kind="stable"),
    ]
    shown = sorted([*dict.fromkeys(map(int, wanted))][: count if count <= room else room - 1])
    rest = np.setdiff1d(np.arange(count), shown)
    pitch = min(rect.height() / (len(shown) + bool(len(rest)) + 2), theme.px(30))
    with np.errstate(over="ignore"):
        powers = np.exp(answer.masked.astype(float))
    weighted = answer.weights[:, None] * answer.values
    limit = float(max(np.abs(weighted).max(), np.abs(answer.output).max()))
    usual = 0.1 < powers.sum() < 1000

    def power(value: float) -> str:
        return rounded(value) if usual or not value else formatted(value, ".1e")

    line, titles = band(rect, 0, pitch), ("key", "q · k", f"÷ √{d}", "mask", "exp", "weight", "× its value")
    paint_header(painter, line, SHARES, titles, "<>>>>>^")
    for row in shown:
        line = band(line, pitch, pitch)
        name, *cells, share, strip = columns(line, SHARES)
        weight, masked = float(answer.weights[row]), answer.masked[row] == -math.inf
        ink = theme.colour.muted if masked else theme.colour.ink
        if row == key:
            painter.box(line.adjusted(-3, 0, 3, 0), theme.colour.accent_soft, radius=4)
        painter.text(name, bare(answer.labels[row]), ink, "left", bold=row == key)
        steps = answer.keys[row] @ answer.q, answer.scores[row], answer.masked[row]
        for cell, text in zip(cells, (*map(rounded, steps), power(powers[row])), strict=True):
            painter.text(cell.adjusted(-9, 0, 0, 0), text, ink, "right")
        painter.box(share.adjusted(-4, 2, 4, -2), shade(weight), radius=3)
        painter.text(share.adjusted(-4, 0, 0, 0), rounded(weight, 3), ink_on(weight), "right", bold=True)
        tip = "It comes later, so the mask hides it" if masked else f"weight {number(weight, 4)}"
        canvas.spot(line, row, tip, click(answer.first + row) if click else None)
        paint_vector(
            painter, canvas, strip, f"weight × v of {quoted(answer.labels[row])}", weighted[row], limit
        )
    sums = [(plural(len(rest), "other"), rest)] * bool(len(rest)) + [("sum", np.arange(count))]
    for title, rows in sums:
        line, whole = band(line, pitch, pitch), title == "sum"
        name, *_, total, share, strip = columns(line, SHARES)
        if whole:
            painter.line(line.topLeft(), line.topRight(), theme.colour.border)
        painter.text(name, title, None if whole else theme.colour.muted, "left", bold=whole)
        painter.text(total.adjusted(-14, 0, 0, 0), power(powers[rows].sum()), align="right")
        painter.text(share.adjusted(-4, 0, 0, 0), rounded(answer.weights[rows].sum(), 3), align="right")
        vector = answer.output if whole else weighted[rows].sum(0)
        paint_vector(painter, canvas, strip, "the head's output" if whole else "their sum", vector, limit)


class ArithmeticView(AttentionView[Arithmetic], PictureView[Arithmetic]):
    title = "One weight, worked out"

    def request(self) -> GetArithmetic:
        return GetArithmetic(self.subject, self.head, self.picked("place"))

    def display(self, answer: Arithmetic) -> None:
        self.hinted.emit("q and k include their positions" * answer.rotated)

    def tabulate(self, answer: Arithmetic) -> Table:
        return table_of(answer)

    def paint(self, painter: Painter, rect: QRectF, answer: Arithmetic) -> None:
        rect, pitch = rect.adjusted(3, 0, -3, -1), theme.px(19)
        key = -1 if (picked := self.picked("key")) is None else picked - answer.first
        key = key if 0 <= key < len(answer.keys) else int(answer.weights.argmax())
        k, product = answer.keys[key], answer.q * answer.keys[key]
        limit = float(np.abs([answer.q, k]).max())
        strips = (
            (f"query of {quoted(answer.labels[answer.query])}", "q", answer.q, limit),
            (f"key of {quoted(answer.labels[key])}", "k", k, limit),
            ("multiplied", "q × k", product, float(np.abs(product).max())),
        )
        for index, (title, letter, vector, full) in enumerate(strips):
            name, strip, after = columns(band(rect, index * pitch, pitch), (3.2, 6.6, 2.9))
            painter.text(name, title, align="left")
            paint_vector(painter, self.canvas, strip, letter, vector, full)
            if vector is product:
                painter.text(after, f"sum {rounded(product.sum())}", align="left", bold=True)
            elif vector is k:
                painter.colour_scale(after, limit)
            else:
                painter.caption(after, f"{len(vector)} numbers")
        below = rect.adjusted(0, 3 * pitch + 4, 0, 0)
        paint_rows(painter, self.canvas, below, answer, key, lambda place: self.selecting(key=place))
