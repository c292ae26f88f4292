"""Labelled bars, such as a model's best guesses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from engine.api.sampling import Guess
from gui import theme
from gui.widgets.canvas import Canvas
from gui.widgets.columns import stacked
from gui.widgets.painter import Colour, Painter, text_width
from gui.wording import probability


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    colour: Colour | None = None
    """Set on the bars that should stand out."""
    tip: str = ""
    click: Callable[[QPointF], object] | None = None


def guess_bar(guess: Guess, colour: Colour | None, digits: int = 2) -> Bar:
    tip = f"P({guess.label}) = {probability(guess.probability, 4)}"
    tip += "\nAll the rare words share this." * guess.rare
    return Bar(guess.label, guess.probability, probability(guess.probability, digits), colour, tip)


def paint_bars(
    painter: Painter, rect: QRectF, bars: Sequence[Bar], full: float = 0, canvas: Canvas | None = None
) -> list[QRectF]:
    """Bars from the top down, with `full` or the largest value at full length. Returns their rows.

    Each bar becomes a spot of the `canvas`, if one is given.
    """
    if not bars:
        return []
    rows = stacked(rect, bars, 26)
    pitch = rows[0][1].height()
    left = min(max(text_width(bar.label, bold=True) for bar in bars) + 10, rect.width() * 0.5)
    room = max(rect.width() - left - max(text_width(bar.text, 11) for bar in bars) - 8, 1)
    full = full or max(bar.value for bar in bars) or 1
    for bar, row in rows:
        name = QRectF(row.x(), row.y(), left - 8, pitch)
        painter.text(name, bar.label, align="right", bold=bool(bar.colour))
        drawn = QRectF(row.x() + left, row.y() + pitch * 0.16, max(room * bar.value / full, 1), pitch * 0.68)
        painter.box(drawn, bar.colour or theme.colour.faint, radius=3)
        after = row.adjusted(drawn.right() + 6 - row.x(), 0, 0, 0)
        painter.caption(after, bar.text)
        if canvas:
            canvas.spot(row, (rect.x(), bar.label), bar.tip, bar.click)
    return [row for _, row in rows]


def paint_upright(painter: Painter, cell: QRectF, height: float, colour: Colour) -> QRectF:
    """A bar that stands at the foot of a token's column. Returns its rectangle."""
    width, height = min(cell.width() * 0.7, theme.px(22)), max(height, 1)
    bar = QRectF(cell.center().x() - width / 2, cell.bottom() - height, width, height)
    painter.box(bar, colour, radius=2)
    return bar
