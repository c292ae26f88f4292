"""Tables and side-by-side panels on a canvas."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from PySide6.QtCore import QRectF

from gui import theme
from gui.widgets.painter import Align, Painter

T = TypeVar("T")

ALIGNS: dict[str, Align] = {"<": "left", "^": "centre", ">": "right"}


def columns(rect: QRectF, shares: Sequence[float], gap: float = 10) -> list[QRectF]:
    """The rectangle cut into columns with these shares of its width."""
    unit = (rect.width() + gap) / (sum(shares) or 1)
    edges = pairwise(accumulate(shares, initial=0))
    return [QRectF(rect.x() + a * unit, rect.y(), (b - a) * unit - gap, rect.height()) for a, b in edges]


def band(rect: QRectF, top: float, height: float) -> QRectF:
    """A full-width strip, `top` below the rectangle's own."""
    return QRectF(rect.x(), rect.y() + top, rect.width(), height)


def side_by_side(rect: QRectF, items: Sequence[T], gap: float = 10) -> Iterator[tuple[T, QRectF]]:
    """Each item with its equal share of the width."""
    return zip(items, columns(rect, [1] * len(items), gap), strict=True)


def stacked(rect: QRectF, items: Sequence[T], tallest: float) -> list[tuple[T, QRectF]]:
    """Each item with its equal share of the height, from the top down."""
    pitch = min(rect.height() / max(len(items), 1), theme.px(tallest))
    return [(item, band(rect, index * pitch, pitch)) for index, item in enumerate(items)]


def flowed(rect: QRectF, widths: Iterable[float], height: float, gap: float, leading: float) -> list[QRectF]:
    """Boxes set like words, `gap` apart and with `leading` between lines. They may run off the bottom."""
    boxes, x, y = [], rect.left(), rect.top()
    for width in widths:
        if x + width > rect.right() + 0.5 and x > rect.left():
            x, y = rect.left(), y + height + leading
        boxes.append(QRectF(x, y, min(width, rect.width()), height))
        x += width + gap
    return boxes


def nearby(index: int, count: int, length: int) -> range:
    """`count` of `length` places, with `index` as near their middle as the ends allow."""
    first = min(max(index - count // 2, 0), length - count)
    return range(first, first + count)


def paint_header(
    painter: Painter, rect: QRectF, shares: Sequence[float], titles: Sequence[str], aligns: str
) -> None:
    """`aligns` has a <, ^ or > for each title, as in `format`."""
    for cell, title, align in zip(columns(rect, shares), titles, aligns, strict=True):
        painter.text(cell, title, theme.colour.muted, ALIGNS[align], 11, wrap="\n" in title)
    painter.line(rect.bottomLeft(), rect.bottomRight(), theme.colour.border)
