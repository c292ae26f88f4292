"""A stack of linear layers, multiplied out into one matrix."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from engine.api.grid import Symbol
from engine.api.points.depth import Collapse, GetCollapse
from gui import theme
from gui.views.points.figures import listed
from gui.views.points.marks import round_limit
from gui.views.view import PictureView, Table
from gui.widgets.painter import Painter, text_width
from gui.wording import number


class CollapseView(PictureView[Collapse]):
    title = "Layers multiplied out"
    needs = "layers"
    interval = 0.1
    asks = GetCollapse()

    def display(self, answer: Collapse) -> None:
        self.hinted.emit(f"of “{answer.title}”; rows are units, columns their inputs")
        self.context.report(collapsed=answer.linear)

    def paint(self, painter: Painter, rect: QRectF, answer: Collapse) -> None:
        line = theme.px(17)
        matrices = [
            (str(Symbol(name)), values) for name, values in (*answer.factors[::-1], ("M", answer.matrix))
        ]
        gap = theme.px(16)
        columns, rows = sum(each.shape[1] for _, each in matrices), max(len(each) for _, each in matrices)
        cell = min((rect.width() - gap * (len(matrices) + 1)) / columns, rect.height() * 0.3 / rows)
        x, middle = (
            (rect.width() - cell * columns - gap * (len(matrices) - 1)) / 2,
            line + 4 + rows * cell / 2,
        )
        limit = max(round_limit(values) for _, values in answer.factors)
        for index, (name, values) in enumerate(matrices):
            place = QRectF(x, middle - len(values) * cell / 2, values.shape[1] * cell, len(values) * cell)
            self._paint_matrix(painter, place, name, values, limit)
            painter.text(QRectF(place.center().x() - 20, 0, 40, line), name, size=13, bold=name == "M")
            sign = "=" if index == len(matrices) - 2 else "×" if index < len(matrices) - 2 else ""
            painter.text(QRectF(place.right(), middle - line / 2, gap, line), sign, theme.colour.muted)
            x = place.right() + gap
        top = line + 8 + rows * cell
        painter.colour_scale(QRectF(rect.width() - theme.px(130), top, theme.px(130), line), limit)
        self._paint_maps(painter, rect.adjusted(0, top + line + 2, 0, 0), answer)

    def _paint_matrix(self, painter: Painter, place: QRectF, name: str, values: Floats, limit: float) -> None:
        def describe(down: int, across: int) -> str:
            return f"{name}[{down + 1}, {across + 1}] = {number(values.item(down, across), 4)}"

        painter.heatmap(place, values, limit)
        self.canvas.cells(place, name, values.shape, describe)

    def _paint_maps(self, painter: Painter, rect: QRectF, answer: Collapse) -> None:
        line = theme.px(17)
        side = max(min(rect.height() - 2 * line, rect.width() * 0.33), 8)
        limit = round_limit(answer.network_map)
        maps = answer.network_map, answer.matrix_map
        titles = f"z from {len(answer.factors)} layers", "z = Mx + m"
        for index, (title, values) in enumerate(zip(titles, maps, strict=True)):
            wide = max(side, text_width(titles[0], 12))
            place = QRectF(index * (wide + theme.px(34)) + (wide - side) / 2, rect.top() + line, side, side)
            painter.heatmap(place, values, limit, smooth=True)
            painter.text(QRectF(place.center().x() - wide, rect.top(), 2 * wide, line), title, size=12)
        between = QRectF(wide, place.top(), theme.px(34), side)
        painter.text(between, "=" if answer.linear else "≠", size=20, bold=True)
        below = QRectF(0, place.bottom() + 1, 2 * wide + theme.px(34), line)
        axes = "{} across, {} up".format(*answer.axes)[:30]
        painter.caption(below, axes)
        scale = below.adjusted(text_width(axes, 11) + 12, 0, 0, 0)
        painter.colour_scale(scale, limit)
        size = answer.matrix.size + answer.bias.size
        gap = number(answer.difference)
        words = (
            f"The activations bend the layers, so no one matrix can stand for them: the gap reaches {gap}."
        )
        if answer.linear:
            words = (
                f"With no bend between layers, {answer.parameters:,} parameters can do no more than "
                f"{size:,}. The two pictures differ only by rounding."
            )
        if answer.matrix.size <= 4:
            matrix, bias = listed(answer.matrix.ravel()), listed(answer.bias)
            words += f"\n\nM = ({matrix}),  m = {bias}"
        beside = QRectF(QPointF(below.right() + 24, rect.top()), QPointF(rect.right(), below.bottom()))
        painter.text(beside, words, align="left", size=14, wrap=True)

    def tabulate(self, answer: Collapse) -> Table:
        rows = np.column_stack([answer.matrix, answer.bias]).tolist()
        return [(*(f"input {at + 1}" for at in range(len(rows[0]) - 1)), "bias"), *rows]
