"""The graph of a recurrent pass, folded: a column for each word, and in it a box for each layer."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from engine.api.grid import Symbol
from engine.api.roles import GATES, STATES
from engine.api.stepper import Quantity, scope_title
from gui import theme
from gui.views.stepper.stage import Stage
from gui.widgets.columns import band, columns, nearby
from gui.widgets.painter import around, tail, text_width

NARROWEST = 68
"""With less for each word, only the words around the step are drawn."""


class Unrolled:
    def __init__(self, stage: Stage, rect: QRectF) -> None:
        self.stage, self.playhead, self.painter, self.rect = stage, stage.playhead, stage.painter, rect
        self.last = self.playhead.trace.times
        self.cells: dict[tuple[int, str], list[Quantity]] = {}
        """By time step and scope. A classifier's output stands over its last word."""
        for each in self.playhead.trace.quantities.values():
            if each.kind != "parameter" and each.scope:
                time = self.last if each.time is None else each.time
                self.cells.setdefault((time, each.scope), []).append(each)
        self.scopes = [scope for time, scope in self.cells if time == self.last]
        self.layers = self.scopes[1:-1]
        self.ends = theme.px(38)
        """The height of the input's row, and of the output's."""
        self.pitch = (rect.height() - 2 * self.ends) / len(self.layers)
        self.cut = rect.left() + min(rect.width() * 0.29, theme.px(330))
        room = rect.right() - self.cut - 4
        count = min(self.last, max(int(room / theme.px(NARROWEST)), 1))
        self.first = 1 + nearby(self.playhead.time - 1, count, self.last).start
        self.times, self.width = range(self.first, self.first + count), min(room / count, theme.px(220))
        self.gap = max(self.width / 4, theme.px(16))
        """Between two words' boxes, where the state's arrow lies."""

    def paint(self) -> None:
        for time in self.times:
            self._wires(time)
        for scope in self.scopes:
            self._shared(scope)
        self._before()
        for time in self.times:
            self._input(time)
            for scope in self.layers:
                self._layer(time, scope)
            if (time, self.scopes[-1]) in self.cells:
                self._prediction(time)
        self.stage.canvas.unfolds = None

    def _box(self, time: int, scope: str) -> QRectF:
        x, width = self.cut + 4 + (time - self.first + 0.5) * self.width, self.width - self.gap
        if time < self.first:
            x, width = self.cut - theme.px(26), theme.px(40)
        if scope in self.layers:
            y = self.rect.bottom() - self.ends - (self.layers.index(scope) + 0.5) * self.pitch
            return around(x, y, width, min(self.pitch - min(self.pitch / 5, theme.px(14)), theme.px(210)))
        y = self.rect.bottom() - self.ends / 2 if scope == self.scopes[0] else self.rect.top() + self.ends / 2
        return around(x, y, width + (theme.px(9) if time < self.first else self.gap - 5), self.ends - 3)

    def _keys(self, time: int, scope: str) -> list[str]:
        return [each.key for each in self.cells.get((time, scope), ())]

    def _wires(self, time: int) -> None:
        for below, scope in zip(self.scopes, self.scopes[1:], strict=False):
            start, end = self._box(time, below), self._box(time, scope)
            if ends := self._keys(time, scope):
                path = QPainterPath(QPointF(start.center().x(), start.top()))
                path.lineTo(end.center().x(), end.bottom())
                self.stage.link(path, self._keys(time, below), ends)
            if scope in self.layers:
                self._state_arrows(time, scope)

    def _state_arrows(self, time: int, scope: str) -> None:
        """An arrow for each state that the word before hands on."""
        left, right = self._box(time - 1, scope).right() + 2, self._box(time, scope).left() - 3
        for (state, *_), place in zip(self._rows(time - 1, scope), self._places(time, scope), strict=False):
            if state.role in STATES:
                y = place.center().y()
                self.stage.arrow(QPointF(left, y), QPointF(right, y), [state.key], self._keys(time, scope))

    def _rows(self, time: int, scope: str) -> list[list[Quantity]]:
        """From the top down: the state, then the gates side by side, as far as there is room."""
        cell = [each for each in self.cells[time, scope] if each.kind == "computed" or each.role in STATES]
        gates = [each for each in cell if each.role in (*GATES, "candidate")]
        plain = [[each] for each in reversed(cell) if not each.role and each.operation != "dropout"]
        rows = [[each] for role in STATES for each in cell if each.role == role]
        rows += [gates] if gates else plain
        return rows[: max(int(self._box(time, scope).height() / theme.px(13)), 1)]

    def _places(self, time: int, scope: str) -> list[QRectF]:
        """Every box has the rows of the last word's."""
        box, count = self._box(time, scope).adjusted(4, 2, -4, -2), len(self._rows(self.last, scope))
        pitch = box.height() / count
        height = min(pitch - 2, max(theme.px(24), 0.6 * pitch))
        return [band(box, (row + 0.5) * pitch - height / 2, height) for row in range(count)]

    def _frame(self, time: int, scope: str) -> QRectF:
        box, part = self._box(time, scope), self.playhead.part
        self.stage.frame(box, part.time == time and part.scope in (None, scope))
        self.stage.fold(box, scope, time)
        return box

    def _layer(self, time: int, scope: str) -> None:
        if time >= self.first:
            self._frame(time, scope)
        for row, place in zip(self._rows(time, scope), self._places(time, scope), strict=False):
            if time >= self.first or row[0].role in STATES:
                for each, part in zip(row, columns(place, [1] * len(row), 3), strict=True):
                    self.stage.block(each.key, part, lying=True, ringed=False)

    def _input(self, time: int) -> None:
        box, cell = self._frame(time, self.scopes[0]), self.cells[time, self.scopes[0]]
        word = QRectF(box.x(), box.center().y() - 2, box.width(), box.height() / 2 + 1)
        for each in cell:
            if each.role == "tokens":
                size = 12.5 if text_width(each.words[0], 12.5) < box.width() else 10
                self.painter.text(word, each.words[0], size=size)
            elif each.role == "embedding":
                strip = QRectF(box.x() + 8, box.y() + 4, box.width() - 16, box.height() / 2 - 6)
                self.stage.block(each.key, strip, lying=True, ringed=False)

    def _prediction(self, time: int) -> None:
        """The right answer's probability, and beneath it the model's own best guess."""
        box = self._frame(time, self.scopes[-1])
        roles = {each.role: each for each in self.cells[time, self.scopes[-1]]}
        known = self.playhead.value(roles["output"].key)
        y, right = known or roles["output"].value, int(roles["target"].value.values.argmax())
        chances = y.values[:, 0]
        for line, row in enumerate((right, int(chances.argmax()))):
            colour = theme.colour.muted if line else theme.colour.good
            place = QRectF(box.x() + 3, box.y() + 3 + line * theme.px(14), box.width() - 6, theme.px(15))
            chance = (f"{chances[row]:.2f}".lstrip("0") if chances[row] >= 0.01 else "<.01") if known else "?"
            if time == self.first or (time - 1, self.scopes[-1]) not in self.cells:
                key = QRectF(0, place.y(), box.left() - theme.px(8), place.height())
                self.painter.text(key, "best guess" if line else "right answer", colour, "right", 11)
            if not line or (known and row != right):
                self.painter.text(place, chance, colour, "right", 10)
                name, word = place.adjusted(0, 0, -text_width(chance, 10) - 1, 0), y.rows.label(row)
                size = 11.5 if text_width(word, 11.5, not line) <= name.width() else 9.5
                self.painter.text(name, word, colour, "left", size, bold=not line and size > 10)

    def _shared(self, scope: str) -> None:
        """At the left: the scope's name, the weights that every word shares, and what its rows are."""
        keys = dict.fromkeys(key for each in self.cells[self.last, scope] for key in each.inputs)
        weights = [self.playhead[key] for key in keys if self.playhead[key].kind == "parameter"]
        weights.sort(key=lambda each: each.value.columns.size == 1)
        box, left, muted = self._box(self.first - 1, scope), self.rect.left(), theme.colour.muted
        places = self._places(self.first - 1, scope) if scope in self.layers else ()
        for row, place in zip(self._rows(self.last, scope), places, strict=False):
            names = " ".join(each.symbol.name[0] for each in row)
            label = place.translated(-place.width() - 6 if row[0].role in STATES else 4, 0).adjusted(
                -20, 0, 0, 0
            )
            self.painter.text(label, names, None, "right", 11, bold=True)
        name = QRectF(left, box.center().y() - 8, theme.px(44), 16)
        self.painter.text(name, scope_title(scope), muted, "left", 11)
        shares = [1 if each.value.columns.size > 1 else 0.4 for each in weights]
        unit = min((box.left() - name.right() - theme.px(18)) / max(sum(shares), 1), theme.px(44))
        height = min(box.height() - 2, theme.px(44))
        room = QRectF(name.right(), box.center().y() - height / 2, unit * sum(shares) - 3, height)
        room.setTop(room.top() + theme.px(13) * (named := height > theme.px(28)))
        ringed = self.playhead.part.time is None or not self.playhead.part.parts
        labels: dict[str, QRectF] = {}
        for each, place in zip(weights, columns(room, shares, 3), strict=True):
            self.stage.block(each.key, place, ringed=ringed)
            symbol = Symbol(each.symbol.name.partition("^")[0]).short
            text = symbol[0] if each.value.columns.size == 1 else symbol  # The gates' biases share one name.
            labels[text] = labels.get(text, place).united(place)
        for text, place in labels.items() if named else ():
            self.stage.small(band(place, -theme.px(13), theme.px(12)).adjusted(-4, 0, 4, 0), text)

    def _before(self) -> None:
        """What came before the first column: the state, and the cut-off if that is where it lies."""
        trace, rect = self.playhead.trace, self.rect
        for scope in self.layers:
            self._layer(self.first - 1, scope)
        read = (each.words[0] for each in trace.quantities.values() if each.role == "tokens")
        words = " ".join([*trace.earlier, *read][: len(trace.earlier) + self.first - 1])
        line = QRectF(self.cut - theme.px(104), rect.bottom() - theme.px(19), theme.px(100), theme.px(18))
        self.painter.text(line, tail(words, line.width()), theme.colour.muted, "right")
        note = band(line, -theme.px(15), theme.px(15)).adjusted(-theme.px(20), 0, 0, 0)
        # A classifier starts each sentence afresh, so nothing is cut off.
        if self.first == 1 and self.cells[0, self.layers[0]][0].gradient and self.playhead.backward:
            top, bottom = QPointF(self.cut, rect.top()), QPointF(self.cut, rect.bottom())
            self.painter.line(top, bottom, theme.colour.backward, 1.3, dashed=True)
            self.painter.text(note, "gradient’s cut-off", theme.colour.backward, "right", 11)
        elif len(self.times) < self.last:
            shown = f"words {self.first}–{self.times[-1]} of {self.last}"
            self.painter.caption(note, shown, "right")
