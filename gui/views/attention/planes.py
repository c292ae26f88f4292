"""The four words' keys and values as points in a plane, to be dragged."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from engine.api.attention import Arithmetic, PaperHead, Word
from gui import theme
from gui.context import Context
from gui.views.attention.marks import ink_on, quoted, shade
from gui.views.attention.paper import REACH, PaperView, pair
from gui.widgets.columns import band, columns, side_by_side, stacked
from gui.widgets.controls import button
from gui.widgets.frame import Frame
from gui.widgets.painter import Painter, around, text_width
from gui.wording import rounded

SWITCHES = {
    "unmasked": ("No mask", "Let each word look at later words too"),
    "placed": ("Positions", "Add (0, its place) to each key"),
    "swapped": ("Swap", "Let “dogs” and “cats” change places"),
}
SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 1), (-0.8, 1), (0.8, -1), (-0.8, -1), (0, 2), (0, -2))
"""Where a label may stand from its point, the best first."""


class Label(NamedTuple):
    at: Floats
    text: str
    colour: str
    bold: bool = False


def paint_plane(painter: Painter, rect: QRectF, title: str) -> Frame:
    """Both axes have the same scale, so that angles are true."""
    painter.caption(band(rect, 0, theme.px(18)), title, "centre")
    area = rect.adjusted(1, theme.px(20), -1, -1)
    size = np.maximum([area.width(), area.height()], 1)
    half = (REACH + 0.5) * size / size.min()
    frame = Frame(area, -half, half)
    painter.box(area, theme.colour.field, theme.colour.border, 6)
    for axis in (0, 1):
        for at in range(-min(int(half[axis]), 20), min(int(half[axis]), 20) + 1):
            ends = np.array([-half, half])
            ends[:, axis] = at
            colour = theme.colour.grid if at else theme.colour.faint
            painter.line(frame.point(ends[0]), frame.point(ends[1]), colour)
    return frame


def point_in(frame: Frame, vector: Floats) -> QPointF:
    return frame.point(np.clip(vector, frame.low, frame.high))


def paint_labels(painter: Painter, frame: Frame, labels: Sequence[Label], clear: Sequence[Floats]) -> None:
    """Each on the side of its point where it least covers the points, the other labels and `clear`."""
    points = [point_in(frame, each) for each in (*(label.at for label in labels), *clear)]
    taken = [around(at.x(), at.y(), theme.px(14), theme.px(14)) for at in points]

    def cost(box: QRectF) -> float:
        covered = (box.intersected(other) for other in taken)
        return round(sum(part.width() * part.height() for part in covered)) + 1e4 * (
            not frame.rect.contains(box)
        )

    for label, at in zip(labels, points, strict=False):
        wide, tall, gap = text_width(label.text, 12, label.bold) + 4, theme.px(14), theme.px(11)
        boxes = (
            around(at.x() + x * (wide / 2 + gap), at.y() + y * (tall / 2 + gap), wide, tall) for x, y in SIDES
        )
        taken.append(box := min(boxes, key=cost))
        painter.text(box, label.text, label.colour, bold=label.bold)


class VectorsView(PaperView):
    title = "One head, by hand"
    hint = "drag a dot or the arrow"
    usual_size = (680, 340)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.switches = {name: self.toggling(name, text, help) for name, (text, help) in SWITCHES.items()}
        self.restore = button("Put back", lambda: context.select(moved=()), "small", "Undo all the dragging")
        self.controls = (*self.switches.values(), self.restore)

    def readouts(self) -> Sequence[tuple[str, str]]:
        """The lesson's model has no part in this picture, so its scores would mislead."""
        if not self.answer:
            return ()
        return ("Query", pair(self.answer.worked.q)), ("Output", pair(self.answer.worked.output))

    def follow(self) -> None:
        self.restore.setEnabled(bool(self.context.selection.get("moved")))

    def paint(self, painter: Painter, rect: QRectF, answer: PaperHead) -> None:
        worked, places = answer.worked, range(len(answer.pattern))
        if rect.height() > 0.5 * rect.width():
            rect = band(rect, 0, min(rect.height(), 0.5 * rect.width() + theme.px(100)))
            line = around(rect.center().x(), rect.y() + theme.px(24), 0.8 * rect.width(), theme.px(40))
            chips = list(side_by_side(line, places, 0))
            keys, values = columns(rect.adjusted(0, theme.px(54), 0, 0), (1, 1), theme.px(12))
        else:
            words, keys, values = columns(rect, (1, 2.8, 2.8), theme.px(12))
            painter.caption(band(words, 0, theme.px(18)), "each word’s weight", "centre")
            chips = stacked(words.adjusted(0, theme.px(18), 0, 0), places, 46)
        for place, chip in chips:
            text, weight, asks = worked.labels[place], float(worked.weights[place]), place == worked.query
            chip.adjust(3, 3, -3, -3)
            rim = theme.colour.good if asks else theme.colour.border
            painter.box(chip, shade(weight), rim, 6, 1 + 1.5 * asks)
            painter.text(chip.adjusted(8, 0, -8, 0), text, ink_on(weight), "left", 14, asks)
            painter.text(chip.adjusted(8, 0, -8, 0), rounded(weight), ink_on(weight), "right")
            self.canvas.spot(
                chip, text, f"Its weight. Click to let {quoted(text)} ask", self.selecting(asker=place)
            )
        self._paint_keys(painter, keys, worked)
        self._paint_values(painter, values, worked)

    def _paint_keys(self, painter: Painter, rect: QRectF, worked: Arithmetic) -> None:
        asking, q, green = worked.labels[worked.query], worked.q, theme.colour.good
        frame = paint_plane(painter, rect, f"Keys, and the query of {quoted(asking)}")
        for score in range(-15, 16, 3):  # Keys on one of these lines get the same score.
            if (ends := frame.crossing((q[0], q[1], -score))) is not None:
                colour = theme.tint(green, 0.3 if score else 0.6)
                painter.line(frame.point(ends[0]), frame.point(ends[1]), colour, dashed=bool(score))
        labels = self._paint_dots(painter, frame, worked, "key", worked.keys)
        if q.any():
            painter.arrow(frame.point((0, 0)), frame.point(q), green, 2.5 * theme.scale)
        else:
            painter.dot(frame.point(q), theme.px(4), green)
        self._handle(frame, "query", asking, q)
        query = Label(q, f"query {pair(q)}", green, True)
        paint_labels(painter, frame, [query, *labels], [q * share for share in np.arange(0, 1, 0.125)])

    def _paint_values(self, painter: Painter, rect: QRectF, worked: Arithmetic) -> None:
        frame = paint_plane(painter, rect, "Values, and their weighted mean")
        output = frame.point(worked.output)
        for value, weight in zip(worked.values, worked.weights.tolist(), strict=True):
            pull = theme.tint(theme.colour.positive, (0.2 + 0.4 * weight) * bool(weight))
            painter.line(frame.point(value), output, pull, theme.scale * (0.5 + 8 * weight))
        self.canvas.spot(
            around(output.x(), output.y(), 14, 14),
            "output",
            f"{pair(worked.output)}: each value pulls on it by its weight",
        )
        labels = self._paint_dots(painter, frame, worked, "value", worked.values)
        painter.dot(output, theme.px(5), theme.colour.card, theme.colour.ink, 2.5)
        mean = Label(worked.output, "output", theme.colour.ink, True)
        paint_labels(painter, frame, [*labels, mean], list((worked.values + worked.output) / 2))

    def _paint_dots(
        self, painter: Painter, frame: Frame, worked: Arithmetic, kind: str, vectors: Floats
    ) -> list[Label]:
        """The heavier, the larger. Masked words are grey."""
        labels = []
        for place, (text, vector) in enumerate(zip(worked.labels, vectors, strict=True)):
            masked, radius = np.isneginf(worked.masked[place]), theme.px(5 + 6 * worked.weights[place])
            fill = theme.colour.faint if masked else theme.colour.positive
            painter.dot(point_in(frame, vector), radius, fill, theme.colour.card, 1.5)
            self._handle(frame, kind, text, vector, place * (kind == "key" and self.request().placed))
            labels.append(
                Label(vector, f"{text} {pair(vector)}", theme.colour.muted if masked else theme.colour.ink)
            )
        return labels

    def _handle(self, frame: Frame, kind: str, text: str, vector: Floats, added: int = 0) -> None:
        at, side = point_in(frame, vector), theme.px(22)
        move = partial(self._drag, frame, kind, text, added)
        self.canvas.spot(
            around(at.x(), at.y(), side, side), (kind, text), f"The {kind} of {quoted(text)}", drag=move
        )

    def _drag(self, frame: Frame, kind: str, text: str, added: int, point: QPointF) -> None:
        x, y = np.clip(frame.value(point) - (0, added), -REACH, REACH).round(1).tolist()
        others = (
            (each, word.text, *getattr(word, each))
            for word in self.request().words
            for each in Word._fields[1:]
            if (each, word.text) != (kind, text)
        )
        self.context.select(moved=(*others, (kind, text, x, y)))
