"""Search for a word, and see its vector above those of its nearest neighbours."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.embeddings import GetNeighbours, Neighbourhood
from gui import theme
from gui.context import Context
from gui.views.view import Table, View
from gui.widgets.canvas import Canvas
from gui.widgets.controls import Note, TextField, column
from gui.widgets.painter import Painter, text_width
from gui.wording import number

MOST_NUMBERS = 64


class NeighboursView(View):
    title = "Nearest words"
    needs = "embeddings"
    interval = 0.3

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.answer: Neighbourhood | None = None
        self.search = TextField("Word", "Search for a word")
        self.search.textEdited.connect(lambda text: context.select(word=text))
        self.note = Note()
        self.canvas = Canvas("Nearest words", self._paint)
        self.setLayout(column(self.search, self.note, self.canvas, spacing=6))
        self.failed.connect(self._clear)

    def follow(self) -> None:
        if (word := self.context.selection.get("word", "")) != self.search.text():
            self.search.setText(word)

    def request(self) -> GetNeighbours:
        return GetNeighbours(self.context.selection.get("word", ""))

    def draw(self, answer: Neighbourhood) -> None:
        self.answer = answer
        self.note.display(answer.note)
        self.canvas.update()
        closest = answer.neighbours[0].label if answer.neighbours else ""
        self.context.report(found_word=answer.word, nearest_word=closest)

    def table(self) -> Table | None:
        if not (answer := self.answer):
            return None
        numbers = [f"e {place + 1}" for place in range(answer.vectors.shape[1])]
        rows = zip(self._rows(answer), answer.vectors.tolist(), strict=True)
        body: Table = [[*row, *vector] for row, vector in rows]
        return [["word", "cosine", *numbers], *body]

    def _clear(self, problem: str) -> None:
        if problem:
            self.answer = None
            self.canvas.update()

    def _rows(self, answer: Neighbourhood) -> list[tuple[str, float]]:
        return [(answer.word, 1.0), *((each.label, each.similarity) for each in answer.neighbours)]

    def _choose(self, word: str, _: QPointF) -> None:
        self.context.select(word=word)

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not (answer := self.answer):
            return
        head, pitch, muted = theme.px(18), theme.px(23), theme.colour.muted
        rows = self._rows(answer)[: max(int((rect.height() - 2 * head) / pitch), 2)]
        vectors = answer.vectors[: len(rows), :MOST_NUMBERS]
        limit = float(f"{np.quantile(np.abs(vectors), 0.97):.1g}") or 1
        left = min(
            max(theme.px(70), *(text_width(word, bold=True) + 8 for word, _ in rows)), rect.width() * 0.4
        )
        strip = QRectF(left, 0, rect.width() - left - theme.px(40), head)
        shown, length = vectors.shape[1], answer.vectors.shape[1]
        painter.text(
            strip,
            f"its {length} numbers" if shown == length else f"{shown} of {length} numbers",
            muted,
            size=11,
        )
        painter.text(QRectF(0, 0, rect.width(), head), "cosine", muted, "right", 11)
        for place, (word, cosine) in enumerate(rows):
            line = QRectF(0, head + place * pitch, rect.width(), pitch)
            cells = QRectF(left, line.y() + 3, strip.width(), pitch - 6)
            if self.canvas.hovered == word or not place:
                painter.box(line, theme.colour.grid if place else theme.colour.accent_soft, radius=4)
            ink = None if place else theme.colour.accent
            painter.text(QRectF(0, line.y(), left - 6, pitch), word, ink, "right", bold=not place)
            painter.heatmap(cells, vectors[place, None], limit)
            if place:
                painter.text(line.adjusted(0, 0, -3, 0), number(cosine, 2), align="right")
            self.canvas.spot(line, word, partial(self._tip, place, cells, shown), partial(self._choose, word))
        painter.colour_scale(
            QRectF(left - 20, head + len(rows) * pitch + 2, strip.width() + 40, head - 2), limit
        )

    def _tip(self, place: int, cells: QRectF, shown: int, at: QPointF) -> str:
        assert self.answer
        word, cosine = self._rows(self.answer)[place]
        lines = [
            word,
            f"cosine: {number(cosine, 4)}" if place else f"seen {self.answer.count:,} times in training",
        ]
        if cells.left() <= at.x() < cells.right():
            index = int((at.x() - cells.left()) / cells.width() * shown)
            lines.append(f"number {index + 1}: {number(float(self.answer.vectors[place, index]), 4)}")
        return "\n".join(lines)
