"""The live diagram of a network on points: each unit is a picture of what it computes."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor

from engine.api.arrays import Floats
from engine.api.points.network import FEATURE_TITLES, GetNetwork, Layer, Network
from engine.api.requests import Train
from gui import theme
from gui.context import Context
from gui.views.points import layer_controls
from gui.views.points.figures import short
from gui.views.points.layer_controls import LayerControls
from gui.views.points.marks import class_shades
from gui.views.points.weights import WeightEditor, describe, paint_weights, shade_of
from gui.views.view import PictureView, Table
from gui.widgets.controls import button
from gui.widgets.diagram import MOST_UNITS, MOST_WRITTEN, Column, Shape, Wiring, arrange, paint_shape
from gui.widgets.painter import Painter, around, text_width
from gui.wording import number


def thumbnails(maps: Floats, activation: str = "") -> NDArray[np.uint8]:
    """Bounded units are drawn to scale. The others each fill the range of colours."""
    if activation in ("sigmoid", "tanh", "step", "softmax"):
        return theme.diverging(maps)
    return theme.diverging(maps / np.maximum(np.abs(maps).max((1, 2), keepdims=True), 1e-30))


def mosaic(shape: Shape) -> tuple[int, int]:
    """The rows and columns that give a block's pictures the most room."""
    grids = ((math.ceil(shape.units / across), across) for across in range(1, shape.units + 1))
    return max(grids, key=lambda grid: min(shape.height / grid[0], shape.width / grid[1]))


def shapes_for(room: QRectF, sizes: tuple[int, ...]) -> list[Shape]:
    """Square pictures, with a line of text under each where they are not too many."""
    wide = room.width() / len(sizes) * (0.52 if len(sizes) < 4 else 0.45)
    largest = min(wide, max(theme.px(72), min(room.height() / 4.5, theme.px(110))))
    crowd = max((size for size in sizes[1:] if size <= MOST_UNITS), default=1)
    shapes = []
    for size in sizes:
        # A long list of inputs on offer does not shrink the units, nor they the blocks.
        pitch = room.height() / max(size, crowd)
        side = max(math.floor(min(largest, pitch - theme.px(19 if pitch >= theme.px(48) else 4))), 6)
        shape = Shape(size, side, side)
        if size > MOST_UNITS:
            rows, across = mosaic(shape := Shape(size, largest, room.height() - theme.px(18), block=True))
            tile = min(shape.height / rows, shape.width / across)
            shape = shape._replace(width=across * tile, height=rows * tile)
        shapes.append(shape)
    return shapes


class NetworkView(PictureView[Network]):
    title = "Network"
    hint = "click a weight"
    needs = "points"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas.pointed.connect(self._point_at)
        self.editor = WeightEditor(context, self.canvas)
        self.reseed = button("New seed", self._reseed, "small", "Start again from other random weights")
        self._heads = LayerControls(context, self.canvas)
        self._arranged: tuple[object, list[Column], list[Wiring]] | None = None
        context.reported.connect(self.canvas.update)
        self.controls = (self.reseed,)

    def follow(self) -> None:
        preset = self.status.lesson.settings.get("init") == "preset"
        self.reseed.setText("Re-learn from random" if preset else "New seed")

    def request(self) -> GetNetwork:
        return GetNetwork(self.context.selection.get("axes"))

    def rest(self) -> None:
        self.context.selection.pop("pointed_unit", None)
        super().rest()

    def _reseed(self) -> None:
        config = self.status.run.config
        # A preset's output ReLU would pass no gradient from most random starts.
        random = {"init": None, "output": None} if config.init in ("preset", "zeros") else {}
        self.context.configure(seed=config.seed + 1, **random)
        if self.status.lesson.settings.get("init") == "preset":
            self.context.send(Train(True))

    def _point_at(self, key: object) -> None:
        unit = key[1:] if isinstance(key, tuple) and key[0] == "unit" else None
        if unit != self.context.selection.get("pointed_unit"):
            self.context.select(pointed_unit=unit)

    def paint(self, painter: Painter, rect: QRectF, network: Network) -> None:
        config, hidden = self.status.run.config, self.status.lesson.hide
        plain = "features" in hidden or (self.context.step and self.context.selection.get("plain_inputs"))
        offered = () if plain else tuple(network.feature_maps)
        names = tuple(FEATURE_TITLES[name] for name in offered) or network.inputs
        used = tuple(offered.index(name) for name in config.features) if offered else tuple(range(len(names)))
        if len(used) != len(network.inputs):
            return  # The features have changed, and the new network is on its way.
        key = QRectF(0, rect.bottom() - theme.px(15), rect.width(), theme.px(15))
        room = QRectF(0, theme.px(layer_controls.HEIGHT), rect.width(), 0)
        room.setBottom(key.top() - theme.px(7))
        columns, wirings = self._arrangement(room, network, names, used)

        pointed = self.context.selection.get("pointed_unit") or (-1, None)
        sources = network.inputs
        for depth, (wiring, layer) in enumerate(zip(wirings, network.layers, strict=True)):
            lit = [pointed[1] if pointed[0] == at else None for at in (depth + 1, depth)]
            paint_weights(painter, self.editor, wiring, layer, sources, lit)
            sources = layer.names
        maps = np.stack(list(network.feature_maps.values())) if offered else network.input_maps
        self._paint_inputs(painter, columns[0], maps, names, used, offered)
        for depth, wiring in enumerate(wirings, 1):
            self._paint_layer(painter, wiring, depth, network)
        centres = [column.bounds.center().x() for column in columns]
        self._heads.paint(painter, centres, network, config.applies("layers"))
        self._paint_key(painter, key, any(wiring.matrix for wiring in wirings), network)

    def _arrangement(
        self, room: QRectF, network: Network, names: tuple[str, ...], used: tuple[int, ...]
    ) -> tuple[list[Column], list[Wiring]]:
        sizes = (len(names), *(len(layer.names) for layer in network.layers))
        if self._arranged is None or self._arranged[0] != (room, names, used, sizes):
            margin = min(max(text_width(name, 12) for name in names[:10]) + 8, room.width() / 6)
            first, *others = shapes_for(inner := room.adjusted(margin, 0, 0, 0), sizes)
            # The output's heading needs its room, and a short network is not stretched.
            inner.adjust(0, 0, -max(theme.px(30) - others[-1].width / 2, 2), 0)
            spare = max(inner.width() - theme.px(330) * len(others) - first.width, 0) / 2
            shapes = [first._replace(wired=used), *others]
            self._arranged = (
                (room, names, used, sizes),
                *arrange(inner.adjusted(spare, 0, -spare, 0), shapes, theme.px(12)),
            )
        return self._arranged[1:]

    def _paint_pictures(self, painter: Painter, place: Column, pictures: NDArray[np.uint8]) -> list[QRectF]:
        """Returns where each went."""
        if not place.shape.block:
            for cell, picture in zip(place.cells, pictures, strict=True):
                painter.pixels(cell, picture, smooth=True)
            return place.cells
        (count, side, *_), (rows, across), bounds = pictures.shape, mosaic(place.shape), place.bounds
        tiles = np.empty((rows * across, side + 2, side + 2, 3), np.uint8)
        tiles[:] = theme.rgb(theme.colour.card)
        tiles[:count, 1:-1, 1:-1] = pictures
        image = tiles.reshape(rows, across, side + 2, side + 2, 3).swapaxes(1, 2)
        painter.pixels(bounds, image.reshape(-1, across * (side + 2), 3), smooth=True)
        painter.box(bounds.adjusted(-1, -1, 1, 1), None, theme.colour.muted, 2)
        paint_shape(painter, bounds, 0, count)
        tile, (x, y) = bounds.width() / across, (bounds.x(), bounds.y())
        return [QRectF(x + at % across * tile, y + at // across * tile, tile, tile) for at in range(count)]

    def _paint_inputs(
        self, painter: Painter, place: Column, maps: Floats, names: tuple[str, ...], used: tuple[int, ...],
        offered: tuple[str, ...],
    ) -> None:  # fmt: skip
        cells = self._paint_pictures(painter, place, thumbnails(maps))
        for index, (cell, name) in enumerate(zip(cells, names, strict=True)):
            on = index in used
            if not place.shape.block:
                veil = None if on else theme.tint(theme.colour.card, 0.72)
                painter.box(cell, veil, theme.colour.ink if on else theme.colour.border)
                left = QRectF(0, cell.top(), cell.left() - 5, cell.height())
                painter.text(left, name, theme.colour.ink if on else theme.colour.muted, "right")
            key = ("unit", 0, used.index(index)) if on else ("feature", index)
            if offered:
                tip = f"{name}: click to {'leave it out' if on else 'feed it in'}"
                self.canvas.spot(cell, key, tip, partial(self._toggle, offered, offered[index]))
            else:
                self.canvas.spot(cell, key, name)

    def _toggle(self, offered: tuple[str, ...], name: str, _: QPointF) -> None:
        chosen = {name}.symmetric_difference(self.status.run.config.features)
        if chosen:
            self.context.configure(features=tuple(each for each in offered if each in chosen))
        else:
            self.context.notify("The network needs at least one input. Turn another on first.")

    def _paint_layer(self, painter: Painter, wiring: Wiring, depth: int, network: Network) -> None:
        place, layer = wiring.after, network.layers[depth - 1]
        if layer.activation == "softmax":
            pictures = class_shades(np.arange(len(layer.names))[:, None, None], layer.maps)
        elif layer is network.layers[-1] and len(network.classes) == 2:
            pictures = theme.diverging(2 * layer.maps - 1)
        else:
            pictures = thumbnails(layer.maps, layer.activation)
        cells = self._paint_pictures(painter, place, pictures)
        shades = shade_of(layer.bias.values).tolist()
        pitch = wiring.gap.width() + place.shape.width
        room = pitch if place.spare >= theme.px(15) and pitch > theme.px(70) else 0
        blamed = self.context.facts.get("blamed_units", ())
        for index, cell in enumerate(cells):
            key = ("unit", depth, index)
            self.canvas.spot(cell, key, partial(self._describe_unit, layer, index))
            if layer.dead[index]:
                painter.fillRect(cell, QBrush(QColor(theme.colour.faint), Qt.BrushStyle.BDiagPattern))
                if cell.width() >= text_width("dead", 11, bold=True):
                    painter.text(cell, "dead", theme.colour.problem, size=11, bold=True)
            if layer.names[index] in blamed or key == self.canvas.hovered:
                rim = theme.colour.ink if key == self.canvas.hovered else theme.colour.problem
                painter.box(cell, None, rim, width=2.5)
            elif not place.shape.block:
                painter.box(cell, None, theme.colour.ink)
            if not place.shape.block:
                self._paint_bias(painter, cell, layer, index, room, QColor(*shades[index]))

    def _paint_bias(
        self, painter: Painter, cell: QRectF, layer: Layer, index: int, room: float, shade: QColor
    ) -> None:
        """Written out where there is `room` under the unit, and otherwise as a dot."""
        value, name = layer.bias.values.item(index), layer.names[index]
        if room and layer.activation == "softmax":
            below = QRectF(cell.center().x() - theme.px(34), cell.bottom() + 2, theme.px(64), theme.px(13))
            # A class's name matters more than the “y:” before it.
            whole = text_width(name, 11) <= below.width()
            painter.caption(below, name if whole else name.removeprefix("y: "), "centre")
        if room and layer.activation != "softmax":
            # Where the weights carry their numbers, the bias looks like one of them, and as clickable.
            chip = layer.weight.values.size <= MOST_WRITTEN and cell.width() >= theme.px(56)
            named = text_width(f"{name}  b +0.00", 11) < room * 0.7
            text = f"{name}{':' * chip}  " * named + f"b {'= ' * chip}{short(value)}"
            x = min(cell.center().x(), self.canvas.width() - text_width(text, 11) / 2 - 5)
            place = around(x, cell.bottom() + theme.px(8 + 2 * chip), text_width(text, 11) + 4, theme.px(13))
            if chip:
                painter.tag(place.center(), [(text, theme.colour.ink)], 11)
            else:
                painter.box(place, theme.tint(theme.colour.card, 0.8), radius=4)
                painter.caption(place, text, "centre")
        else:
            place = painter.dot(
                cell.bottomRight() - QPointF(0, 3), theme.px(3.5), shade, theme.colour.ink, 0.8
            )
            place.adjust(-2, -2, 2, 2)
        edit = partial(self.editor.open, layer, (index,))
        self.canvas.spot(place, (layer.bias.name, index), describe(layer, (), (index,)), edit)

    def _describe_unit(self, layer: Layer, index: int, _: QPointF) -> str:
        low, high = float(layer.maps[index].min()), float(layer.maps[index].max())
        dead = "\nDead: off for every training point" * bool(layer.dead[index])
        return f"{layer.names[index]}: from {number(low, 2)} to {number(high, 2)}{dead}"

    def _paint_key(self, painter: Painter, rect: QRectF, matrices: bool, network: Network) -> None:
        wide = theme.px(150)
        painter.colour_scale(rect.adjusted(rect.width() - wide, 0, 0, 0), ends=("negative", "positive"))
        words = f"Lines{' and cells' * matrices}: weights. b, or a dot: the bias."
        if any(layer.dead.any() for layer in network.layers):
            words = "Hatched units are dead: off for every training point."
        painter.caption(rect.adjusted(0, 0, -wide - 8, 0), words)

    def tabulate(self, answer: Network) -> Table:
        rows: list[tuple[str | float, ...]] = [("from", "to", "weight", "gradient")]
        sources = answer.inputs
        for layer in answer.layers:
            values = np.column_stack([layer.weight.values, layer.bias.values])
            gradients = np.column_stack([layer.weight.gradients, layer.bias.gradients])
            for (unit, source), value in np.ndenumerate(values):
                ends = (*sources, "bias")[source], layer.names[unit]
                rows.append((*ends, float(value), gradients.item(unit, source)))
            sources = layer.names
        return rows
