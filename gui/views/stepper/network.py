"""A model with no time steps, from left to right, with the numbers of one pass in its units."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.numbers import on_paper
from engine.api.stepper import Quantity, Trace
from gui import theme
from gui.views.stepper.cells import brief, cell_colour, paint_number
from gui.views.stepper.playhead import limit_of
from gui.views.stepper.stage import Stage
from gui.widgets.columns import band, columns
from gui.widgets.diagram import (
    MOST_UNITS,
    Column,
    Index,
    Shape,
    Weights,
    Wiring,
    arrange,
    curve,
    left_of,
    paint_shape,
    right_of,
)
from gui.widgets.painter import around, text_width

MOST_WORDS = 10
CAPTIONS = {
    "tokens": "the words", "embedding table": "word table", "embedding": "vectors", "flatten": "joined",
    "hidden weights": "weights", "hidden layer": "hidden layer", "output weights": "weights",
    "logits": "scores", "output": "bets",
}  # fmt: skip
"""By role, or else by operation."""


class Layer(NamedTuple):
    keys: tuple[str, ...]
    """Its weighted sum and its activation, and whatever else is made before the next weights."""
    weight: str = ""
    bias: str = ""

    @property
    def strips(self) -> tuple[str, ...]:
        """What stands side by side when it is a block."""
        return (self.bias, *self.keys) if self.bias else self.keys


def layers_of(trace: Trace) -> list[Layer]:
    layers: list[Layer] = []
    for each in trace.quantities.values():
        weights = [key for key in each.inputs if trace.quantities[key].kind == "parameter"]
        if each.role in ("tokens", "input") or each.operation in ("affine", "lookup"):
            layers.append(Layer((each.key,), *weights))
        elif each.kind == "computed" and each.role != "loss" and not weights:
            layers[-1] = layers[-1]._replace(keys=(*layers[-1].keys, each.key))
    return layers


class Network:
    def __init__(self, stage: Stage, rect: QRectF) -> None:
        self.stage, self.playhead, self.painter = stage, stage.playhead, stage.painter
        self.layers, self.rect = layers_of(stage.playhead.trace), rect
        self.captioned = bool(self.playhead.with_role("tokens")) and rect.width() > theme.px(640)
        self.body = rect.adjusted(0, theme.px(20 + 13 * self.captioned), 0, 0)
        self.tall = self.body.height() - theme.px(28)
        """Of the tallest block, with its size written under it."""
        self.pitch = (rect.width() - theme.px(150)) / (len(self.layers) - 0.65)
        sizes = [self.playhead[layer.keys[0]].value.rows.size for layer in self.layers]
        most = MOST_UNITS if self.pitch > theme.px(170) else 6 if self.pitch > theme.px(110) else 3
        most *= not self.playhead.with_role("tokens")
        room = min(self.body.height() / max(sizes) / theme.px(64), self.pitch / theme.px(215))
        self.zoom = 1 if max(sizes) > most else min(max(room, 1), 1.7)
        """A small network's numbers are written larger."""
        shapes = [
            self._shape(layer, size, size > most) for layer, size in zip(self.layers, sizes, strict=True)
        ]
        self.loss = around(rect.right() - self._px(36), self.body.center().y(), self._px(66), self._px(28))
        body = self.body.adjusted(0 if shapes[0].block else self._px(30), 0, 0, 0)
        body.setRight(self.loss.left() - (theme.px(14) if shapes[-1].block else self.pitch * 0.25))
        self.columns, self.wirings = arrange(body, shapes, theme.px(36))
        if not any(wiring.matrix for wiring in self.wirings):  # In a tall card, the titles come down to it.
            top = min(column.bounds.top() for column in self.columns) - self._px(70)
            self.rect = rect.adjusted(0, max(top - rect.top(), 0), 0, 0)

    def paint(self) -> None:
        stage, loss = self.stage, self.playhead.loss.key
        for cell in self.columns[-1].cells:
            stage.link(curve(right_of(cell), left_of(self.loss)), self.layers[-1].keys, [loss])
        for wiring, before, layer in zip(self.wirings, self.layers, self.layers[1:], strict=False):
            self._weights(wiring, (before.keys[-1], layer.weight), layer)
        for layer, column in zip(self.layers, self.columns, strict=True):
            (self._block if column.shape.block else self._units)(layer, column)
        if self.captioned:
            self._paint_captions()
        stage.loss(loss, self.loss, self.zoom)
        self._title(self.loss, loss, "loss L")
        if target := self.playhead.with_role("target"):
            text = target.words[0] if target.words else on_paper(target.value.values.item(), 3)
            below = self.loss.adjusted(-6, self._px(30), 6, self._px(30))
            self.painter.text(
                below, f"target t = {text}", theme.colour.muted, size=10.5 * self.zoom, wrap=True
            )

    def _px(self, size: float) -> int:
        return theme.px(size * self.zoom)

    def _title(self, over: QRectF, key: str, text: str = "", y: float = 0) -> None:
        size = 13 * min(self.zoom, 1.25) if self.pitch > theme.px(90) else 10.5
        self.stage.title(
            around(over.center().x(), y or self.rect.top() + theme.px(8), 200, 16), key, text, size
        )

    def _paint_captions(self) -> None:
        """What the letters above stand for. A caption that would run into the one before is left out."""
        parts = [(column.bounds, layer.keys) for layer, column in zip(self.layers, self.columns, strict=True)]
        parts += [
            (each.gap, (layer.weight,)) for each, layer in zip(self.wirings, self.layers[1:], strict=True)
        ]
        taken = -math.inf
        for over, keys in sorted(parts, key=lambda part: part[0].center().x()):
            found = (CAPTIONS.get(self.playhead[key].role or self.playhead[key].operation) for key in keys)
            text = " → ".join(filter(None, found))
            width = text_width(text, 10.5) + theme.px(5)
            place = around(over.center().x(), self.rect.top() + theme.px(23), width, theme.px(14))
            if text and place.left() >= taken:
                self.stage.small(place, text)
                taken = place.right()

    def _shape(self, layer: Layer, units: int, block: bool) -> Shape:
        if block:
            longest = max(self.playhead[key].value.rows.size for key in layer.keys)
            height = min(self.tall, max(longest * theme.px(24), self.tall / 3))
            return Shape(units, sum(map(self._width, layer.strips)), height, block)
        pitch = min(self.body.height() / units, self._px(92))
        height = min(self._px(26), pitch - 3 if pitch < theme.px(46) else pitch - self._px(31))
        return Shape(units, min(self._px(54), self.pitch * 0.29) * len(layer.keys), height)

    def _width(self, key: str) -> float:
        """Of one of a block's strips."""
        quantity = self.playhead[key]
        if quantity.words or (quantity.role == "output" and quantity.value.rows.labels):
            return self.rect.width() * (0.135 if quantity.words else 0.18)
        return min(theme.px(28), max(self.pitch * 0.15, theme.px(14)))

    def _weights(self, wiring: Wiring, sources: tuple[str, str], layer: Layer) -> None:
        stage, playhead, key = self.stage, self.playhead, layer.weight
        weight = playhead.value(key)
        assert weight
        # Among many layers there is room for a matrix's name only just above it.
        block = self._matrix(wiring, key)
        self._title(wiring.gap, key, y=0 if self.pitch > theme.px(90) else block.top() - 10)
        if wiring.matrix:
            for cell in self._cells(sources[0], wiring.before):
                stage.link(curve(right_of(cell), left_of(block)), sources, layer.keys[:1])
            for cell in self._cells(layer.keys[0], wiring.after):
                stage.link(curve(right_of(block), left_of(cell)), sources, layer.keys[:1])
            stage.block(key, block)
            paint_shape(self.painter, block, wiring.gap.width(), weight.rows.size, weight.columns.size)
            return
        live = stage.carries(sources, layer.keys[:1])
        if live or key in (*stage.current, stage.canvas.view.selected):
            wiring.paint_halo(self.painter, stage.glow)
        if live and stage.flow is not None:
            for x, y in wiring.along(np.array([stage.flow])).reshape(-1, 2).tolist():
                stage.travel(QPointF(x, y))
        weights = Weights(
            key,
            weight.values,
            lambda index: playhead.describe(key, *index),
            lambda *_: stage.canvas.view.select(key),
            lambda index: self._label(key, index),
        )
        full = max(limit_of(weight.values), 1)
        # Where edges cross, two labels stand side by side.
        fitting = wiring.gap.width() / theme.scale / (11 if min(weight.shape) > 1 else 6)
        wiring.paint_edges(
            self.painter, stage.canvas, weights, full, size=max(min(10.5 * self.zoom, fitting), 8)
        )

    def _matrix(self, wiring: Wiring, key: str) -> QRectF:
        """Wide or tall as the matrix is, within reason, and taller once its gradient stands under it."""
        rect, grid = wiring.matrix or wiring.gap, self.playhead[key].value
        aspect = min(max(math.sqrt(grid.rows.size / grid.columns.size), 0.45), 6)
        width = min(rect.width(), max(wiring.gap.width() * 0.72, theme.px(40)))  # The wires need room too.
        width /= max(aspect, 1) ** 0.3
        height = width * aspect * (1 + self.playhead.has_gradient(key))
        return around(rect.center().x(), rect.center().y(), width, min(height, self.tall))

    def _label(self, key: str, index: Index) -> list[tuple[str, str]]:
        """A weight's number and, once it has arrived, its gradient."""
        value, gradient = self.playhead.value(key), self.playhead.gradient(key)
        assert value
        lines = [(brief(value.values[index]), theme.colour.good if value.symbol.new else theme.colour.ink)]
        return [*lines, (f"∂ {brief(gradient.values[index])}", theme.colour.backward)] if gradient else lines

    def _units(self, layer: Layer, column: Column) -> None:
        roomy = column.spare >= theme.px(28) and column.shape.width > theme.px(40) * len(layer.keys)
        axis, shares = self.playhead[layer.keys[0]].value.rows, [1] * len(layer.keys)
        for key, part in zip(layer.keys, columns(column.bounds, shares, 2), strict=True):
            self._title(part, key)
        for row, cell in enumerate(column.cells):
            for key, part in zip(layer.keys, columns(cell, shares, 2), strict=True):
                self._unit(key, row, part, roomy)
            if layer.bias:
                self._bias(layer.bias, row, cell, roomy)
            if axis.labels:
                self._name(axis.label(row), cell, column, is_input=not layer.weight)

    def _bias(self, key: str, row: int, cell: QRectF, roomy: bool) -> None:
        """Written above its unit where there is room, and otherwise a dot at its corner."""
        stage, symbol = self.stage, str(self.playhead[key].symbol)
        if not roomy:
            self._unit(key, row, QRectF(cell.left() - 7, cell.top() - 1, 8, 8), False)
            stage.small(around(cell.left() - 5, cell.top() - theme.px(7), 40, 12), "" if row else symbol)
            return
        (number, colour), *gradient = self._label(key, (row, 0))
        texts = [(f"{symbol} {number}", colour), *gradient]
        wide = min(sum(text_width(text, 10.5 * self.zoom) + 6 for text, _ in texts), cell.width() + 8)
        line = around(cell.center().x(), cell.top() - self._px(8), wide, self._px(13))
        for (text, colour), part in zip(
            texts, columns(line, [len(text) for text, _ in texts], 0), strict=True
        ):
            paint_number(self.painter, part.adjusted(-3, 0, 3, 0), text, 10.5 * self.zoom, colour)
        stage.ring(line.adjusted(-2, 2, 2, -2), key)
        stage.canvas.tensor_spot(line, key, (key, row), self.playhead.describe(key, row))

    def _name(self, name: str, cell: QRectF, column: Column, is_input: bool) -> None:
        """An input's to its left or, if too long, above it. An output's to its right, clear of its wire."""
        place, size = QRectF(0, cell.y(), cell.left() - theme.px(6), cell.height()), min(11 * self.zoom, 14)
        if not is_input:
            side = 1 if cell.center().y() > column.bounds.center().y() else -1
            place = QRectF(cell.right() + 4, cell.y() + side * theme.px(9), theme.px(60), cell.height())
        elif text_width(name, size) > place.width() and column.spare > theme.px(16):
            place = QRectF(0, cell.top() - theme.px(16), cell.right() + theme.px(4), theme.px(14))
        self.painter.text(place, name, theme.colour.muted, "right" if is_input else "left", size)

    def _unit(self, key: str, row: int, rect: QRectF, roomy: bool) -> None:
        value, gradient = self.playhead.value(key), self.playhead.gradient(key)
        fill = (
            cell_colour(value.values[row, 0], max(limit_of(value.values), 1)) if value else theme.colour.field
        )
        radius = min(rect.height() / 2, 9)
        self.painter.box(rect, fill, theme.colour.backward if gradient else theme.colour.faint, radius)
        if rect.width() > theme.px(30) and rect.height() > theme.px(12):
            text = brief(value.values[row, 0]) if value else "?"
            paint_number(self.painter, rect, text, round(11.5 * self.zoom) if roomy else 10)
        if gradient and roomy:
            below, text = band(rect, rect.height() + 3, self._px(12)), f"∂ {brief(gradient.values[row, 0])}"
            paint_number(
                self.painter, below.adjusted(-2, 0, 2, 0), text, 10.5 * self.zoom, theme.colour.backward
            )
        self.stage.ring(rect.adjusted(1.5, 1.5, -1.5, -1.5), key, radius=radius + 1)
        self.stage.canvas.tensor_spot(rect, key, (key, row), self.playhead.describe(key, row))

    def _cells(self, key: str, column: Column) -> list[QRectF]:
        """The column's own, unless the quantity has a vector for each word: then one for each of those."""
        count, top = (
            min(self.playhead[key].value.shape[1], MOST_WORDS),
            (column.bounds.height() - self.tall) / 2,
        )
        pitch = self.tall / count
        words = [band(column.bounds, top + index * pitch, pitch - 3) for index in range(count)]
        return words if count > 1 else column.cells

    def _block(self, layer: Layer, column: Column) -> None:
        """Words and answers are spelled out."""
        strips = columns(column.bounds, [*map(self._width, layer.strips)], min(theme.px(6), self.pitch / 24))
        for key, strip in zip(layer.strips, strips, strict=True):
            quantity, cells = self.playhead[key], self._cells(key, column)
            rows, whole = quantity.value.rows, band(strip, (strip.height() - self.tall) / 2, self.tall)
            answers = quantity.role == "output" and rows.labels
            self._title(
                strip,
                key,
                "one-hot w" if quantity.words else f"y = {quantity.operation}(z)" if answers else "",
            )
            paint_shape(self.painter, whole, 0, rows.size)
            if answers:
                self.stage.guesses(quantity, whole)
            for word, cell in enumerate([] if answers else cells, quantity.value.shape[1] - len(cells)):
                box = QRectF(strip.x(), cell.y(), strip.width(), cell.height())
                if quantity.words:
                    self._word(quantity, word, box)
                else:
                    self.stage.block(key, box, column=word)

    def _word(self, quantity: Quantity, column: int, box: QRectF) -> None:
        """The word, and its one-hot vector as a bar with one tick."""
        rows, key, painter = quantity.value.rows, quantity.key, self.painter
        box = around(box.center().x(), box.center().y(), box.width(), min(box.height(), theme.px(24)))
        pill, bar = columns(box, [3, 1], 3)
        bar = band(bar, bar.height() / 2 - 6, 12)
        painter.box(pill, theme.colour.page, theme.colour.border, pill.height() / 2)
        painter.text(pill.adjusted(2, 0, -2, 0), quantity.words[column], size=12)
        painter.box(bar, theme.colour.zero, theme.colour.border)
        place = rows.kept[quantity.value.values[:, column].argmax()]
        # Common words have the first places, so a linear scale would put every tick at the left end.
        along = math.log1p(place) / math.log1p(rows.size)
        painter.box(QRectF(bar.x() + along * (bar.width() - 4), bar.y(), 4, 12), theme.colour.positive)
        self.stage.ring(bar, key)
        tip = f"“{quantity.words[column]}”: 1 at place {place + 1:,} of {rows.size:,}, and 0 everywhere else"
        self.stage.canvas.tensor_spot(box, key, (key, column), tip)
