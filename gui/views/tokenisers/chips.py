"""Tokens as boxes, in as many lines as they need."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from gui import theme
from gui.widgets.columns import flowed
from gui.widgets.painter import Colour, Painter, text_width

SIZES = (26, 21, 17, 15, 13, 11)
NAMES = {"word": "Words", "char": "Characters", "whitespace": "As spaced", "bpe": "Subwords"}


def paint_chips(
    painter: Painter, rect: QRectF, labels: Sequence[str], fills: Sequence[Colour], ids: Sequence[int] = ()
) -> list[QRectF]:
    """In the largest type that fits, over their ids if that is large. Returns the boxes that were drawn."""
    natural = [text_width(label, SIZES[0]) for label in labels]
    for size in SIZES:
        gap, below = theme.px(3), theme.px(14) * (bool(ids) and size >= 15)
        widths = [width * size / SIZES[0] + theme.px(size * 0.55) for width in natural]
        if below:
            widths = [
                max(width, theme.px(7.5 * len(str(id_)) + 3)) for width, id_ in zip(widths, ids, strict=True)
            ]
        chips = flowed(rect, widths, theme.px(size * 1.7), gap, below + gap)
        if not chips or chips[-1].bottom() + below <= rect.bottom():
            break
    else:
        chips = [chip for chip in chips if chip.bottom() <= rect.bottom() - theme.px(14)]
        under = rect.adjusted(0, rect.height() - theme.px(14), 0, 0)
        painter.caption(under, f"and {len(labels) - len(chips):,} more", "right")
    for chip, label, fill in zip(chips, labels, fills, strict=False):
        painter.box(chip, fill, radius=4)
        painter.text(chip, label, size=size)
    for chip, id_ in zip(chips, ids if below else (), strict=False):
        painter.caption(QRectF(chip.x(), chip.bottom(), chip.width(), below), str(id_), "centre")
    return chips
