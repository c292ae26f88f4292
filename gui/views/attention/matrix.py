"""One head's attention pattern, with a row for each query and a column for each key."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.attention import GetPattern, Pattern
from gui import theme
from gui.context import Context
from gui.views.attention.choices import AttentionView
from gui.views.attention.marks import bare, ink_on, paint_key, paint_slanted, quoted, strength
from gui.views.view import PictureView, Table
from gui.widgets.columns import band, nearby, stacked
from gui.widgets.controls import toggle
from gui.widgets.painter import Painter, text_width
from gui.wording import number

SMALLEST, LARGEST = 9.5, 46
"""The side of a cell that has a label."""
ARITHMETIC = "attention-arithmetic"


class MatrixView(AttentionView[Pattern], PictureView[Pattern]):
    title = "Head"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.off_switch = toggle(
            "Switch off", lambda: self.switch(self.head), "Hold this head's output at zero"
        )
        self.controls = (self.off_switch,)

    def request(self) -> GetPattern:
        return GetPattern(self.subject, self.head)

    def follow(self) -> None:
        self.off_switch.setChecked(self.head in self.off)

    def display(self, answer: Pattern) -> None:
        self.hinted.emit(f"{answer.head}{', off' * self.is_off(answer.head)}")

    def tabulate(self, answer: Pattern) -> Table:
        labels = answer.passage.labels
        rows = zip(labels, answer.weights.tolist(), strict=True)
        return [("query", *labels), *((label, *weights) for label, weights in rows)]

    def _cell(self, answer: Pattern) -> tuple[int, int]:
        last, place, key = len(answer.weights) - 1, self.picked("place"), self.picked("key")
        place = last if place is None else min(place, last)
        return place, int(answer.weights[place].argmax()) if key is None else min(key, last)

    def paint(self, painter: Painter, rect: QRectF, answer: Pattern) -> None:
        place, key = self._cell(answer)
        foot = theme.px(46 if rect.height() > theme.px(300) else 28)
        self._paint_formula(painter, band(rect, rect.height() - foot, foot), answer, place, key)
        rect, everything = rect.adjusted(0, 0, 0, -foot - theme.px(6)), range(len(answer.weights))
        if self._side(rect, answer, everything, everything)[0] >= theme.px(SMALLEST):
            grid = self._paint_labelled(painter, rect, answer, everything, everything)
            corner = QRectF(grid.right() - theme.px(84), grid.y() + theme.px(8), theme.px(80), theme.px(14))
            if grid.width() > theme.px(150):
                paint_key(painter, corner)
                for line, words in enumerate(("rows look", "at columns"), 1):
                    painter.caption(corner.translated(0, line * corner.height()), words, "right")
            return
        # The mask leaves the upper right empty, so that is where the magnified part goes.
        side = min(rect.width(), rect.height() - theme.px(15))
        grid = QRectF(rect.x(), rect.y(), side, side)
        self._paint_cells(painter, grid, answer, everything, everything)
        under = QRectF(grid.x(), grid.bottom() + 1, side, theme.px(14))
        painter.caption(under, f"{len(everything)} tokens; click to magnify")
        paint_key(painter, under.adjusted(side - theme.px(70), 0, 0, 0))
        reach = min((rect.width() - theme.px(6)) / 2, side * 0.8)
        lens = QRectF(rect.right() - reach, rect.y(), reach, reach)
        count = min(max(int((reach - theme.px(52)) / theme.px(13)), 3), len(everything))
        rows, columns = (nearby(middle, count, len(everything)) for middle in (place, key))
        cell = side / len(everything)
        part = QRectF(grid.x() + columns[0] * cell, grid.y() + rows[0] * cell, count * cell, count * cell)
        painter.line(part.topRight(), lens.bottomLeft(), theme.colour.faint, dashed=True)
        painter.box(part, None, theme.colour.ink, 1, 1.2)
        painter.box(lens.adjusted(0, 0.5, -0.5, 0), theme.colour.card, theme.colour.border, 6)
        self._paint_labelled(painter, lens.adjusted(3, 3, -3, -4), answer, rows, columns)

    def _side(self, rect: QRectF, answer: Pattern, rows: range, columns: range) -> tuple[float, float, float]:
        """Of a cell, with the room for labels on the left and on top."""
        left, top = (
            min(
                max(text_width(bare(answer.passage.labels[each]), 11, True) for each in some[:60]),
                theme.px(64),
            )
            for some in (rows, columns)
        )
        left, top = (
            min(left + 6, rect.width() * 0.28),
            min(max(top * 0.87 + 8, theme.px(17)), rect.height() * 0.26),
        )
        room = min(rect.width() - left - top * 0.25, rect.height() - top)
        return min(room / len(rows), theme.px(LARGEST)), left, top

    def _paint_labelled(
        self, painter: Painter, rect: QRectF, answer: Pattern, rows: range, columns: range
    ) -> QRectF:
        side, left, top = self._side(rect, answer, rows, columns)
        spare = max(rect.width() - left - top * 0.25 - side * len(columns), 0) / 2
        grid = QRectF(rect.x() + spare + left, rect.y() + top, side * len(columns), side * len(rows))
        self._paint_cells(painter, grid, answer, rows, columns)
        (place, key), labels = self._cell(answer), answer.passage.labels
        size, letters = min(round(side / theme.scale - 1), 11), self.status.run.config.tokens == "char"
        for index, (row, column_) in enumerate(zip(rows, columns, strict=True)):
            name = QRectF(grid.x() - left, grid.y() + index * side, left - 5, side)
            painter.text(name, bare(labels[row]), None, "right", size, row == place)
            foot = QPointF(grid.x() + (index + 0.5) * side, grid.y() - 4)
            paint_slanted(painter, foot, bare(labels[column_]), top / 0.87 - 5, size, column_ == key, letters)
            painter.line(
                name.topLeft() + QPointF(left, 0), QPointF(grid.right(), name.y()), theme.colour.card
            )
            edge = QPointF(grid.x() + index * side, grid.y())
            painter.line(edge, edge + QPointF(0, grid.height()), theme.colour.card)
            for across, each in enumerate(columns if side >= theme.px(27) else ()):
                if (weight := float(answer.weights[row, each])) >= 0.005:
                    cell = QRectF(grid.x() + across * side, name.y(), side, side)
                    painter.text(cell, f"{weight:.2f}", ink_on(weight), size=10)
        line = band(grid, rows.index(place) * side, side)
        painter.box(line, None, theme.colour.ink, 2, 1)
        painter.box(
            QRectF(grid.x() + columns.index(key) * side, line.y(), side, side), None, theme.colour.ink, 2, 2
        )
        return grid

    def _paint_cells(
        self, painter: Painter, grid: QRectF, answer: Pattern, rows: range, columns: range
    ) -> None:
        down, across = np.ix_(rows, columns)
        colours = theme.diverging(strength(answer.weights[down, across]))
        colours[(across > down) | (across < answer.starts[down])] = theme.rgb(theme.colour.card)
        painter.pixels(grid, colours, smooth=grid.width() < len(columns))
        self.canvas.cells(
            grid,
            "cells" if len(rows) == len(answer.weights) else "magnified",
            (len(rows), len(columns)),
            lambda down, across: self._describe(answer, rows[down], columns[across], 4),
            lambda down, across: self.pick(rows[down], columns[across]),
        )

    def _describe(self, answer: Pattern, place: int, key: int, digits: int) -> str:
        query, other = (quoted(answer.passage.labels[each]) for each in (place, key))
        if answer.starts[place] <= key <= place:
            return f"{query} gives {other} {number(float(answer.weights[place, key]), digits)}"
        return f"{other} is {'later than' if key > place else 'outside the context of'} {query}: 0"

    def _paint_formula(self, painter: Painter, rect: QRectF, answer: Pattern, place: int, key: int) -> None:
        """It leads to the page that works the weight out, unless that is this one."""
        lesson, step = self.status.lesson, self.context.step
        usual = lesson.page_of(step) if step else lesson.pages[0]
        here = self.context.selection.get("page") or usual.title
        pages = [page.title for page in lesson.pages if any(ARITHMETIC in row.views for row in page.rows)]
        leads = bool(pages) and here not in pages
        painter.box(rect, theme.colour.accent_soft, radius=6)
        how = "Why? ›" * leads
        inside = rect.adjusted(theme.px(8), 0, -theme.px(8), 0)
        painter.text(inside, how, theme.colour.accent, "right", bold=True)
        inside.adjust(0, 0, -text_width(how, bold=True) - 4, 0)
        lines = [self._describe(answer, place, key, 3)]
        if rect.height() > theme.px(40):
            lines.insert(0, f"each row is softmax(q · k / √{answer.d})")
        for words, line in stacked(inside.adjusted(0, theme.px(4), 0, -theme.px(4)), lines, 20):
            last = words is lines[-1]
            painter.text(line, words, None if last else theme.colour.muted, "left" if leads else "centre")
        if leads:
            self.canvas.spot(rect, "why", "Work this weight out", self.selecting(page=pages[0]))
