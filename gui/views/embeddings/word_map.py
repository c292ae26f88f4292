"""A live map of the word vectors, on which similar words lie together."""

from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPen, QWheelEvent

from engine.api.arrays import Floats
from engine.api.embeddings import GetWordMap, WordMap
from engine.api.jobs import Progress
from gui import theme
from gui.context import Context
from gui.views.embeddings.labels import Board, Label, place_labels
from gui.views.embeddings.origin import VectorOrigin
from gui.views.view import AnswerView, Table
from gui.widgets.controls import button, column
from gui.widgets.painter import Painter, text_width

MOST_ZOOM = 40
REACH = 12
"""How near to a point the pointer must be."""


def _type_size(answer: WordMap, lit: bool) -> int:
    """An alphabet leaves room for larger labels than a vocabulary does."""
    return (17 if len(answer.labels) < 100 else 11) + lit


@lru_cache(maxsize=2048)
def _extent(label: str, size: int, lit: bool, scale: float) -> tuple[int, int]:
    width = text_width(label, size, lit) + (8 if lit else 2) * scale
    return round(min(width, 12 * size * scale)), round((size + 4 * lit) * scale)


class WordMapView(AnswerView[WordMap]):
    title = "Map of the words"
    needs = "embeddings"
    interval = 0.1
    share = 0.2

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.zoom: float = context.selection.get("map_zoom", 1.0)
        self.centre: Floats = context.selection.get("map_centre", np.full(2, 0.5))
        """The middle of the view, where the whole map runs from 0 to 1."""
        self.labels: dict[int, QRectF] = {}
        self._sides: dict[int, int] = {}
        self.points: list[QPointF] = []
        self._grabbed = QPointF()
        self._focus: int | None = None
        self.closer = button("+", lambda: self._zoom_to_word(2), "small", "Zoom in on the chosen word")
        self.further = button("−", lambda: self._zoom(0.5, self.centre), "small", "Zoom out")
        self.fit = button("Fit", lambda: self._zoom(0, self.centre), "small", "Show the whole map")
        self.canvas = self.picture("Map of the words", self._paint)
        self.origin = VectorOrigin(context)
        self.controls = self.closer, self.further, self.fit
        self.setLayout(column(self.canvas, self.origin, spacing=6))

    def follow(self) -> None:
        self.origin.follow()

    def request(self) -> GetWordMap:
        word, exact = self.context.selection.get("word", ""), self.context.selection.get("exact", False)
        return GetWordMap(word, settle=not self.status.training, exact=exact)

    def advance(self, progress: Progress) -> None:
        if progress.partial:
            self.draw(progress.partial)

    def display(self, answer: WordMap) -> None:
        moved, self._focus = self._focus not in (None, answer.ids[answer.focus]), answer.ids[answer.focus]
        if moved and np.abs(self._unit_points()[answer.focus] - self.centre).max() > 0.45 / self.zoom:
            self._zoom_to_word(1)
        some = answer.laid_out < answer.words
        self.hinted.emit(f"the {answer.laid_out} commonest (t-SNE)" if some else "near means alike (t-SNE)")

    def tabulate(self, answer: WordMap) -> Table:
        x, y = answer.points.T.tolist()
        return [("word", "count", "x", "y"), *zip(answer.labels, answer.counts.tolist(), x, y, strict=True)]

    def wheelEvent(self, event: QWheelEvent) -> None:
        at = self.canvas.mapFrom(self, event.position())
        offset = np.array([at.x() / self.canvas.width(), at.y() / self.canvas.height()]) - 0.5
        zoom = min(max(self.zoom * 1.002 ** event.angleDelta().y(), 1), MOST_ZOOM)
        self._zoom(zoom / self.zoom, self.centre + offset / self.zoom - offset / zoom)

    def _zoom_to_word(self, factor: float) -> None:
        if self.answer:
            self._zoom(factor, self._unit_points()[self.answer.focus])

    def _zoom(self, factor: float, centre: Floats) -> None:
        self.zoom = min(max(self.zoom * factor, 1), MOST_ZOOM)
        self.centre = np.clip(centre, 0.5 / self.zoom**2, 1 - 0.5 / self.zoom**2)
        self.context.selection |= {"map_zoom": self.zoom, "map_centre": self.centre}
        self.context.report(zoom=self.zoom)
        self.canvas.update()

    def _unit_points(self) -> Floats:
        assert self.answer
        points = self.answer.points
        low, high = points.min(0), points.max(0)
        unit: Floats = 0.5 + (points - (low + high) / 2) / np.maximum(high - low, 1e-6) * (0.92, 0.95)
        return unit

    def _grab(self, at: QPointF) -> None:
        self._grabbed = at
        if (index := self._index_at(at)) is not None:
            self._choose(index, at)

    def _pan(self, at: QPointF) -> None:
        shift, self._grabbed = at - self._grabbed, at
        moved = np.array([shift.x() / self.canvas.width(), shift.y() / self.canvas.height()])
        self._zoom(1, self.centre - moved / self.zoom)

    def _choose(self, index: int, _: QPointF) -> None:
        assert self.answer
        self.context.select(word=self.answer.labels[index], exact=True)
        self.context.report(clicked_map=True)

    def _index_at(self, at: QPointF) -> int | None:
        distances = [(point - at).manhattanLength() for point in self.points]
        return int(np.argmin(distances)) if min(distances) < REACH else None

    def _tip(self, index: int | None) -> str:
        if index is None or not self.answer:
            return ""
        return f"{self.answer.labels[index]}\nseen {self.answer.counts[index]:,} times in the training text"

    def _place(self, answer: WordMap, room: QSizeF) -> None:
        if not self.is_new("places", (answer, self.zoom, *self.centre.tolist(), room)):
            return
        shares = (self._unit_points() - self.centre) * self.zoom + 0.5
        pixels = shares * (room.width(), room.height())
        self.points, at = [QPointF(*point) for point in pixels.tolist()], pixels.round().astype(int).tolist()
        seen = dict.fromkeys(np.flatnonzero((np.abs(shares - 0.5) < 0.5).all(1)).tolist())
        lit = [index for index in (answer.focus, *answer.near) if index in seen]
        # Labels that are on show go first, so that they do not flicker.
        others = [index for index in (*self.labels, *seen) if index in seen and index not in lit]
        board = Board(int(room.width()), int(room.height()))
        labels: dict[int, tuple[int, Label]] = {}
        for indices, important in ((lit, True), (others, False)):
            size = _type_size(answer, important)
            wanted = {
                i: Label(at[i][0], at[i][1], *_extent(answer.labels[i], size, important, theme.scale))
                for i in indices
            }
            labels |= place_labels(board, wanted, self._sides, important)
        self._sides = {index: side for index, (side, _) in labels.items()}
        self.labels = {index: QRectF(*label) for index, (_, label) in labels.items()}

    def _paint(self, painter: Painter, rect: QRectF, answer: WordMap) -> None:
        self._place(answer, rect.size())
        colour = theme.colour
        painter.box(rect.adjusted(0.5, 0.5, -0.5, -0.5), colour.field, colour.grid, 6)
        self.canvas.spot(rect, "map", lambda at: self._tip(self._index_at(at)), self._grab, self._pan)
        painter.setPen(QPen(QColor(colour.faint), theme.px(3.5), c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(self.points)
        lit = (*answer.near, answer.focus)
        for index, box in self.labels.items():
            if index not in lit:
                ink = colour.accent if self.canvas.hovered == index else colour.ink
                painter.text(box, answer.labels[index], ink, size=_type_size(answer, False))
            self.canvas.spot(box, index, self._tip(index), partial(self._choose, index))
        for index in lit:
            point = self.points[index]
            painter.line(self.points[answer.focus], point, theme.tint(colour.accent, 0.35))
            if index in self.labels:
                painter.line(point, self.labels[index].center(), theme.tint(colour.accent, 0.35))
            painter.dot(point, 3, colour.accent, colour.card)
        for index in filter(self.labels.__contains__, lit):
            chosen, box = index == answer.focus, self.labels[index]
            ink = colour.on_accent if chosen else colour.accent
            painter.box(box, colour.accent if chosen else colour.accent_soft, radius=4)
            painter.text(box, answer.labels[index], ink, size=_type_size(answer, True), bold=True)
