"""How tokens and attention weights are drawn."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from engine.api.arrays import Floats
from gui import theme
from gui.widgets.painter import Painter

SPACE = "␣"


def bare(label: str) -> str:
    """A subword without the space before it."""
    return label.lstrip(SPACE) or label


def quoted(label: str) -> str:
    return f"“{bare(label)}”"


def strength(weights: ArrayLike) -> Floats:
    """Of the colour. A weight of 0.05 matters in a long row, and would not show on an even scale."""
    shown: Floats = np.asarray(weights) ** 0.7
    return shown


def shade(weight: float) -> QColor:
    return theme.heat(float(strength(weight)))


def ink_on(weight: float) -> str:
    return theme.colour.on_accent if weight > 0.55 else theme.colour.ink


def paint_key(painter: Painter, rect: QRectF) -> None:
    painter.colour_scale(rect, ends=("0", "1"), signed=False, strength=strength)


def paint_slanted(
    painter: Painter, foot: QPointF, text: str, length: float, size: float, bold: bool, letters: bool
) -> None:
    """A column's label, which rises from its foot. Where tokens are `letters`, they can stand upright."""
    colour = theme.colour.ink
    if letters and len(text) == 1:
        place = QRectF(foot.x() - 10, foot.y() - theme.px(12), 20, theme.px(13))
        painter.text(place, text, colour, size=size, bold=bold)
        return
    painter.save()
    painter.translate(foot)
    painter.rotate(-60)
    painter.text(QRectF(0, -10, length, 20), text, colour, "left", size, bold)
    painter.restore()
