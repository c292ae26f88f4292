"""A word's vector and its nearest neighbour's, as two arrows at their true angle."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.embeddings import GetNeighbours, Neighbourhood
from gui import theme
from gui.views.view import PictureView, Table
from gui.widgets.columns import band
from gui.widgets.painter import Painter, around
from gui.wording import number

LANDMARKS = {0: "same way: 1", 90: "right angle: 0", 180: "opposed: −1"}


class AngleView(PictureView[Neighbourhood]):
    title = "Two words as arrows"
    hint = "a word and its nearest, on the plane that holds both"
    needs = "embeddings"
    interval = 0.3
    usual_size = 520, 340

    def request(self) -> GetNeighbours:
        selection = self.context.selection
        return GetNeighbours(selection.get("word", ""), selection.get("exact", False))

    def tabulate(self, answer: Neighbourhood) -> Table:
        rows = ((answer.word, each.label, each.similarity) for each in answer.neighbours[:1])
        return [("word", "nearest", "cosine"), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: Neighbourhood) -> None:
        lengths = np.linalg.norm(answer.vectors[:2], axis=1)
        if not answer.neighbours or not lengths.all():
            painter.note(rect, "There are no two arrows to compare.")
            return
        nearest, muted = answer.neighbours[0], theme.colour.muted
        angle = math.degrees(math.acos(np.clip(nearest.similarity, -1, 1)))
        radius = min(rect.width() / 2 - theme.px(44), rect.height() - theme.px(130))
        zero = rect.center() + QPointF(0, radius / 2 - theme.px(20))

        def at(degrees: float, length: float) -> QPointF:
            return zero + QPointF(math.cos(math.radians(degrees)), -math.sin(math.radians(degrees))) * length

        def name(place: QPointF, down: int, text: str, colour: str, size: int) -> None:
            box = around(place.x(), place.y() + theme.px(down), theme.px(160), theme.px(20))
            painter.text(box, text, colour, size=size, bold=colour != muted)

        for degrees, text in LANDMARKS.items():
            painter.line(zero, at(degrees, radius), theme.colour.faint, dashed=True)
            name(at(degrees, radius), -12 if degrees == 90 else 14, text, muted, 12)
        for degrees in range(int(angle)):
            painter.line(at(degrees, radius / 5), at(degrees + 1, radius / 5), muted, 1.5)
        first, second = 0.78 * radius * lengths / lengths.max()
        for tip, down, word, colour in (
            (at(0, first), 32, f"a: {answer.word}", theme.colour.accent),
            (at(angle, second), -16, f"b: {nearest.label}", theme.colour.good),
        ):
            painter.arrow(zero, tip, colour, 3)
            name(tip, down, word, colour, 15)
        sums = band(rect, zero.y() - rect.y() + theme.px(56), theme.px(28))
        painter.text(
            sums, f"The angle is {angle:.0f}°, and its cosine {number(nearest.similarity, 2)}", size=16
        )
