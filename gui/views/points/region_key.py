"""The colours of the decision regions, and the key to them, whose classes are also the brushes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF

from engine.api.points.network import Regions
from gui import theme
from gui.views.points import marks
from gui.widgets.canvas import Canvas, calling
from gui.widgets.frame import paint_marker, tick_text
from gui.widgets.painter import Painter, text_width
from gui.wording import percent

WASH = 0.6
"""Regions are paler than the points on them."""
ROW = 19


def _limit(answer: Regions) -> float:
    return marks.round_limit(answer.values if answer.unit else answer.dots.targets)


def shades(answer: Regions) -> NDArray[np.uint8]:
    classes = len(answer.dots.classes)
    if answer.winners is not None:
        return marks.class_shades(answer.winners, WASH * (answer.values - 1 / classes) / (1 - 1 / classes))
    signed = 2 * answer.values - 1 if classes and not answer.unit else answer.values / _limit(answer)
    return theme.diverging(np.clip(signed, -1, 1) * (WASH if classes else 1))


def key_rows(names: Sequence[str], room: float) -> list[list[tuple[int, str, float]]]:
    """Each class with its place and width, on as many rows as their whole names need."""
    rows: list[list[tuple[int, str, float]]] = [[]]
    for index, name in enumerate(names[:8]):
        name = f"class {name}" if name.isdigit() and len(names) <= 3 else name
        width = min(text_width(name, 11.5) + theme.px(30), room)
        if sum(each for *_, each in rows[-1]) + width > room:
            rows.append([])
        rows[-1].append((index, name, width))
    return rows


def paint_key(
    painter: Painter, canvas: Canvas, rect: QRectF, answer: Regions, crossed: bool, brush: int | None,
    pick: Callable[[int], object],
) -> None:  # fmt: skip
    dots, muted, tall = answer.dots, theme.colour.muted, theme.px(ROW)
    names = dots.classes or (("low", "high") if brush is not None else ())
    for down, row in enumerate(key_rows(names, rect.width())):
        x = rect.center().x() - sum(width for *_, width in row) / 2
        for index, name, width in row:
            place = QRectF(x, rect.top() + down * tall, width, tall)
            if index == brush:
                painter.box(place.adjusted(1, 0, -1, 0), theme.colour.accent_soft, radius=5)
            centre = QPointF(x + theme.px(12), place.center().y())
            shape = index if dots.classes else 1
            paint_marker(painter, centre, shape, theme.px(10), theme.class_colour(index))
            painter.text(place.adjusted(theme.px(22), 0, 0, 0), name, align="left", size=11.5)
            if brush is not None:
                canvas.spot(place, ("brush", index), f"Paint with this: {name}", calling(pick, index))
            x += width

    rect = rect.adjusted(0, rect.height() - 2 * tall, 0, 0)
    notes = ["✕ wrong"] * bool(crossed and dots.classes) + ["○ held out"] * bool(dots.held_out.any())
    notes += [f"{percent(len(dots.at) / dots.total)} drawn"] if len(dots.at) < dots.total else []
    if answer.learned_from is not None:
        # The rule's answer is 0 or 1, so its marks need a key more than its colours do.
        notes += ["◯ last case", *["- - line before it"] * bool(answer.line_before)]
        painter.text(rect.adjusted(0, tall + 2, 0, 0), "    ".join(notes), muted, size=11)
        return
    note = "   ".join(notes)
    wide = min(text_width(note, 11) + 14 * bool(note), rect.width() / 2)
    bar = min(theme.px(150), rect.width() - wide)
    line = QRectF(rect.center().x() - (wide + bar) / 2, rect.top() + tall + 2, wide, tall - 2)
    painter.text(line, note, muted, "left", 11)
    line = QRectF(line.right(), line.top(), bar, line.height())
    if answer.winners is not None:
        painter.text(line, "paler: less sure", muted, "centre", 11)
        return
    limit = _limit(answer)
    low, high = ("y = 0", "1") if dots.classes and not answer.unit else (tick_text(-limit), tick_text(limit))
    if not dots.classes and not answer.unit:
        low, high = (tick_text(float(f"{dots.in_table(end):.3g}")) for end in (-limit, limit))
    painter.colour_scale(line, ends=(low, high), strength=lambda y: y * (WASH if dots.classes else 1))
