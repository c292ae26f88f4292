"""Where the parts of the network diagram go. It depends on sizes alone, so it outlasts many frames."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from gui import theme

MOST_UNITS = 10
"""A layer with more becomes a block."""
MOST_EDGES = 100
"""Two layers with more between them are joined by their matrix."""
THICKET = 240
"""In a network with more edges than this, only its narrow ends keep theirs."""
PIECES = 16


@dataclass(frozen=True, eq=False)
class Column:
    centre: float
    bounds: QRectF
    cells: tuple[QRectF, ...]
    across: int = 0
    """Units in each row of a block. 0 for a layer whose units stand apart."""
    labelled: bool = False
    """Whether there is room for a line of text under each unit."""


@dataclass(frozen=True, eq=False)
class Links:
    """The weights into one layer."""

    rect: QRectF
    curves: Floats | None
    """(units, inputs, points, 2), or None where they are drawn as a matrix in `rect`."""
    spread: bool = False
    """Whether the matrix's rows stand apart, each beside the unit that it feeds."""

    def nearest(self, point: QPointF) -> tuple[int, int] | None:
        assert self.curves is not None
        start, along = self.curves[:, :, :-1], np.diff(self.curves, axis=2)
        to_point = np.array([point.x(), point.y()]) - start
        share = np.clip((to_point * along).sum(-1) / (along * along).sum(-1), 0, 1)
        distances = np.linalg.norm(to_point - share[..., None] * along, axis=-1).min(-1)
        unit, source = np.unravel_index(distances.argmin(), distances.shape)
        return (int(unit), int(source)) if distances.min() < 9 else None


@dataclass(frozen=True, eq=False)
class Diagram:
    columns: tuple[Column, ...]
    links: tuple[Links, ...]
    pitch: float
    """Between columns."""


def arrange(rect: QRectF, sizes: tuple[int, ...], used: tuple[int, ...], margin: float) -> Diagram:
    """`sizes` counts each column's units, of which only the `used` inputs are wired up.

    `margin` is the room to the left of the inputs, for their names.
    """
    wide = (rect.width() - margin) / len(sizes) * (0.52 if len(sizes) < 4 else 0.45)
    side = _side(rect.height(), wide, sizes[1:])
    # A long list of inputs on offer does not shrink the units, nor they the blocks.
    sides = [side if size <= MOST_UNITS else _side(rect.height(), wide, ()) for size in sizes]
    sides[0] = min(sides[0], _side(rect.height(), wide, sizes[:1]))
    edge = max(sides[-1] / 2 + 2, theme.px(30))
    first, last = rect.left() + margin + sides[0] / 2, rect.right() - edge
    pitch = min((last - first) / (len(sizes) - 1), theme.px(330))
    first += (last - first - pitch * (len(sizes) - 1)) / 2
    columns = tuple(
        _column(QRectF(round(first + index * pitch - side / 2), rect.top(), side, rect.height()), size)
        for index, (size, side) in enumerate(zip(sizes, sides, strict=True))
    )
    wired = [used, *(range(size) for size in sizes[1:-1])]
    edges = sum(len(sources) * size for sources, size in zip(wired, sizes[1:], strict=True))
    most = MOST_EDGES if edges <= THICKET else MOST_EDGES // 4
    links = tuple(
        _links(before, [before.cells[index] for index in sources], after, most)
        for before, sources, after in zip(columns, wired, columns[1:], strict=False)
    )
    return Diagram(columns, links, pitch)


def _side(height: float, widest: float, sizes: tuple[int, ...]) -> int:
    """Of a unit's picture, leaving a line of text under each where they are not too many."""
    pitch = height / max((size for size in sizes if size <= MOST_UNITS), default=1)
    largest = max(theme.px(72), min(height / 4.5, theme.px(110)))
    return max(math.floor(min(largest, widest, pitch - theme.px(19 if pitch >= theme.px(48) else 4))), 6)


def _column(room: QRectF, size: int) -> Column:
    side, middle = room.width(), room.center()
    if size <= MOST_UNITS:
        pitch = min(room.height() / size, side * 2.1)
        labelled = pitch - side >= theme.px(15)
        top = middle.y() - (pitch * (size - 1) + side + labelled * theme.px(14)) / 2
        cells = tuple(QRectF(room.left(), round(top + index * pitch), side, side) for index in range(size))
        return Column(middle.x(), cells[0].united(cells[-1]), cells, labelled=labelled)
    tall = room.height() - theme.px(16)
    across = max(range(1, size + 1), key=lambda count: min(side / count, tall / math.ceil(size / count)))
    rows = math.ceil(size / across)
    cell = min(side / across, tall / rows)
    bounds = QRectF(
        middle.x() - across * cell / 2, room.top() + (tall - rows * cell) / 2, across * cell, rows * cell
    )
    cells = tuple(
        QRectF(bounds.left() + index % across * cell, bounds.top() + index // across * cell, cell, cell)
        for index in range(size)
    )
    return Column(middle.x(), bounds, cells, across)


def _links(before: Column, sources: list[QRectF], after: Column, most: int) -> Links:
    both = before.bounds.united(after.bounds)
    left, right = before.bounds.right(), after.bounds.left()
    if before.across or after.across or len(sources) * len(after.cells) > most:
        room = (right - left) * 0.8
        wide = min(room, (len(sources) + 1) * theme.px(12))
        tall = min(max(room, theme.px(64)), len(after.cells) * theme.px(12))
        if spread := not after.across and len(after.cells) > 1:
            tall = len(after.cells) * (after.cells[-1].y() - after.cells[0].y()) / (len(after.cells) - 1)
        matrix = QRectF((left + right - wide) / 2, after.bounds.center().y() - tall / 2, wide, tall)
        return Links(matrix, None, spread)
    starts = np.array([cell.center().y() for cell in sources])[None, :, None]
    ends = np.array([cell.center().y() for cell in after.cells])[:, None, None]
    along = np.linspace(0, 1, PIECES + 1)
    y = starts + (ends - starts) * along**2 * (3 - 2 * along)
    x = np.broadcast_to(left + (right - left) * (1.2 * along - 0.6 * along**2 + 0.4 * along**3), y.shape)
    return Links(QRectF(left, both.top(), right - left, both.height()), np.stack([x, y], -1))
