"""Labelled bars, such as a model's best guesses."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF

from gui import theme
from gui.widgets.painter import Colour, Painter, text_width


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    colour: Colour | None = None
    """Set on the bars that should stand out."""


def paint_bars(painter: Painter, rect: QRectF, bars: Sequence[Bar], full: float = 0) -> list[QRectF]:
    """Bars from the top down, with `full` or the largest value at full length. Returns their rows."""
    if not bars:
        return []
    pitch = min(rect.height() / len(bars), theme.px(26))
    left = min(max(text_width(bar.label, bold=True) for bar in bars) + 10, rect.width() * 0.5)
    room = max(rect.width() - left - max(text_width(bar.text, 11) for bar in bars) - 8, 1)
    full = full or max(bar.value for bar in bars) or 1
    rows = [QRectF(rect.x(), rect.y() + index * pitch, rect.width(), pitch) for index in range(len(bars))]
    for bar, row in zip(bars, rows, strict=True):
        painter.text(
            QRectF(row.x(), row.y(), left - 8, pitch), bar.label, align="right", bold=bool(bar.colour)
        )
        drawn = QRectF(row.x() + left, row.y() + pitch * 0.16, max(room * bar.value / full, 1), pitch * 0.68)
        painter.box(drawn, bar.colour or theme.colour.faint, radius=3)
        after = row.adjusted(drawn.right() + 6 - row.x(), 0, 0, 0)
        painter.text(after, bar.text, theme.colour.muted, "left", 11)
    return rows
