"""QPainter with the few marks that every picture is made of."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPaintDevice, QPainter, QPen

from engine.api.arrays import Floats
from engine.api.grid import ACCENTS
from engine.api.numbers import formatted
from gui import theme
from gui.widgets.direction import isolated

Colour = QColor | str
Align = Literal["left", "centre", "right"]

_FLAGS = Qt.AlignmentFlag
_ALIGN = {"left": _FLAGS.AlignLeft, "centre": _FLAGS.AlignHCenter, "right": _FLAGS.AlignRight}


@lru_cache
def _flags(align: Align, wrap: bool) -> int:
    fitting = Qt.TextFlag.TextWordWrap if wrap else Qt.TextFlag.TextDontClip
    return int(_ALIGN[align] | _FLAGS.AlignVCenter | _FLAGS.AlignAbsolute | fitting)


@lru_cache(maxsize=64)
def _face(size: float, bold: bool, scale: float) -> tuple[QFont, QFontMetricsF]:
    font = theme.font(size, bold)
    return font, QFontMetricsF(font)


def text_width(text: str, size: float = 12, bold: bool = False) -> float:
    return _face(size, bold, theme.scale)[1].horizontalAdvance(text)


def tail(text: str, width: float, size: float = 12) -> str:
    """As much of a context's end as fits, since that is the part which matters."""
    return isolated(_face(size, False, theme.scale)[1].elidedText(text, Qt.TextElideMode.ElideLeft, width))


def around(x: float, y: float, width: float, height: float) -> QRectF:
    return QRectF(x - width / 2, y - height / 2, width, height)


def cell_at(rect: QRectF, point: QPointF, rows: int, columns: int) -> tuple[int, int]:
    """The row and column of a heatmap that lie nearest the point."""
    row = int((point.y() - rect.top()) / rect.height() * rows)
    column = int((point.x() - rect.left()) / rect.width() * columns)
    return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)


class Painter(QPainter):
    def __init__(self, device: QPaintDevice) -> None:
        super().__init__(device)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)

    def __enter__(self) -> "Painter":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def text(
        self,
        rect: QRectF,
        text: str,
        colour: Colour | None = None,
        align: Align = "centre",
        size: float = 12,
        bold: bool = False,
        wrap: bool = False,
    ) -> None:
        """Centred on the rectangle's height. Unless it may wrap, it is shortened to fit the width."""
        font, metrics = _face(size, bold, theme.scale)
        self.setFont(font if ACCENTS.keys().isdisjoint(text) else theme.for_symbols(font))
        self.setPen(QColor(colour or theme.colour.ink))
        if wrap:
            self.drawText(rect, _flags(align, wrap), text)
        else:
            shortened = metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width() + 1)
            self.drawText(rect, _flags(align, wrap), shortened)

    def caption(self, rect: QRectF, text: str, align: Align = "left") -> None:
        self.text(rect, text, theme.colour.muted, align, 11)

    def note(self, rect: QRectF, text: str) -> None:
        """A message in place of a picture."""
        self.text(rect, text, theme.colour.muted, size=13, wrap=True)

    def name(self, rect: QRectF, name: str, colour: Colour, bold: bool = False) -> None:
        """A model's name after a dot of its colour."""
        size = theme.px(9)
        self.dot(QPointF(rect.x() + size / 2 + 1, rect.center().y()), size / 2, colour)
        self.text(rect.adjusted(size + 7, 0, 0, 0), name, align="left", size=12.5, bold=bold)

    def meter(self, rect: QRectF, share: float, colour: Colour) -> None:
        """A bar over a share of the rectangle's width."""
        height = min(rect.height() * 0.55, theme.px(14))
        bar = QRectF(rect.x(), rect.center().y() - height / 2, share * rect.width(), height)
        self.box(bar, colour, radius=min(3, bar.width() / 2))

    def share(self, rect: QRectF, share: float, colour: Colour) -> None:
        """A meter on a pale track that stands for the whole."""
        self.meter(rect, 1, theme.colour.grid)
        self.meter(rect, share, colour)

    def box(
        self,
        rect: QRectF,
        fill: Colour | None,
        border: Colour | None = None,
        radius: float = 0,
        width: float = 1,
    ) -> None:
        self.setPen(QPen(QColor(border), width) if border else QPen(Qt.PenStyle.NoPen))
        self.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
        self.drawRoundedRect(rect, radius, radius)

    def dot(
        self, at: QPointF, radius: float, fill: Colour | None, rim: Colour | None = None, width: float = 1
    ) -> QRectF:
        self.box(place := around(at.x(), at.y(), 2 * radius, 2 * radius), fill, rim, radius, width)
        return place

    def tag(self, at: QPointF, lines: Sequence[tuple[str, Colour]], size: float = 12) -> QRectF:
        """Short lines, each in its colour, on a label that hides what is behind it."""
        wide, tall = max(text_width(text, size) for text, _ in lines) + 8, theme.px(size + 2.5)
        place = around(at.x(), at.y(), wide, tall * len(lines) + 2)
        self.box(place, theme.colour.card, theme.colour.border, 4)
        for index, (text, colour) in enumerate(lines):
            self.text(QRectF(place.x(), place.y() + 1 + index * tall, wide, tall), text, colour, size=size)
        return place

    @contextmanager
    def clipped(self, rect: QRectF) -> Iterator[None]:
        self.save()
        self.setClipRect(rect)
        yield
        self.restore()

    def line(
        self, start: QPointF, end: QPointF, colour: Colour, width: float = 1, dashed: bool = False
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        self.setPen(QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap))
        self.drawLine(start, end)

    def arrow(self, start: QPointF, end: QPointF, colour: Colour, width: float = 1) -> None:
        self.line(start, end, colour, width)
        for turn in (-28, 28):
            barb = QLineF.fromPolar(theme.px(4 + 2.5 * width), QLineF(end, start).angle() + turn)
            self.line(end, end + barb.p2(), colour, width)

    def pixels(self, rect: QRectF, rgb: NDArray[np.uint8], smooth: bool = False) -> None:
        """A (rows, columns, 3) image stretched over the rectangle, first row on top."""
        rows, columns, _ = rgb.shape
        data = rgb.tobytes()
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        self.drawImage(rect, QImage(data, columns, rows, 3 * columns, QImage.Format.Format_RGB888))

    def heatmap(self, rect: QRectF, values: ArrayLike, limit: float = 1.0, smooth: bool = False) -> None:
        self.pixels(rect, theme.diverging(values, limit), smooth)
        self.box(rect, None, theme.colour.border)

    def colour_scale(
        self,
        rect: QRectF,
        limit: float = 1.0,
        ends: Sequence[str] = (),
        signed: bool = True,
        strength: Callable[[Floats], Floats] = lambda values: values,
    ) -> None:
        """The key to a heatmap, with its two ends labelled inside the rectangle."""
        spec = ",.0f" if 10 <= limit < 1e5 else ".2g"
        low, high = ends or (formatted(-limit * signed, spec), formatted(limit, "+" * signed + spec))
        self.caption(rect, low)
        self.caption(rect, high, "right")
        inset = (rect.height() - theme.px(8)) / 2
        bar = rect.adjusted(text_width(low, 11) + 5, inset, -text_width(high, 11) - 5, -inset)
        self.heatmap(bar, strength(np.linspace(-1 if signed else 0, 1, 64))[None], smooth=True)
