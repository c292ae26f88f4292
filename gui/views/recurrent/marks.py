"""What the views of a recurrent model's units share: shades, and the choice of unit."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from engine.api.config import Config
from engine.api.recurrent import ColourScale
from gui import theme
from gui.context import Context
from gui.widgets.controls import Choice
from gui.widgets.direction import isolated, right_to_left
from gui.widgets.painter import Colour, Painter, text_width

STRONGEST = 0.55
"""The opacity of a shade behind text, which must stay legible."""


def shade(value: float, scale: ColourScale) -> QColor:
    return theme.tint(theme.signed(value), STRONGEST * min(abs(value) / scale.limit, 1))


def narrowed(scale: ColourScale, values: Sequence[float]) -> ColourScale:
    """Halved while it still covers these values. An unbounded unit looks blank on a louder one's scale."""
    if scale.limit >= 2 * max([1, *map(abs, values)]):
        return narrowed(ColourScale(scale.limit / 2, scale.signed), values)
    return scale


class SignalChoice(Choice):
    """The hidden state or, where the cell has them, its gates and memory."""

    def __init__(self, context: Context) -> None:
        super().__init__("What to show", {}, 122)
        self.chosen.connect(lambda name: context.select(signal=name))
        self.hide()

    def show_signals(self, signals: Mapping[str, str], signal: str) -> None:
        self.offer(signals)
        self.display(signal)
        self.setVisible(len(signals) > 1)


def unit_count(config: Config) -> int:
    return config.hidden * config.depth


def unit_title(config: Config, unit: int) -> str:
    """Units are numbered through all the layers, and named within their own."""
    layer, place = divmod(unit, config.hidden)
    return f"unit {place + 1}" + f" of layer {layer + 1}" * (config.depth > 1)


def chosen_unit(context: Context) -> int:
    """The user's choice, or else the one that the heatmap showed."""
    unit: int = context.selection.get("unit", context.selection.get("steady_unit", 0))
    return unit if context.status and unit < unit_count(context.status.run.config) else 0


def paint_lead_up(
    painter: Painter, rect: QRectF, pieces: Sequence[str], shades: Sequence[Colour | None]
) -> None:
    """A token in bold at the end of the line, and as many of those before it as fit."""
    mirrored, used = right_to_left([piece.strip() for piece in pieces]), 0.0
    for back, (piece, fill) in enumerate(zip(reversed(pieces), reversed(shades), strict=True)):
        word = piece.lstrip(" ") or piece
        width = min(text_width(word, bold=not back) + 1, rect.width())
        if used + width > rect.width():
            return
        left = rect.left() + used if mirrored else rect.right() - used - width
        box = QRectF(left, rect.top() + 1, width, rect.height() - 2)
        painter.box(box.adjusted(-0.5, 0, 0.5, 0), fill, radius=2)
        painter.text(box, isolated(word, mirrored), bold=not back)
        used += width + text_width(" ") * (word != piece)
