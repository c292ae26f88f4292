"""Search for a word, and see its vector above those of its nearest neighbours."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.embeddings import GetNeighbours, Neighbourhood
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.controls import Note, TextField, column
from gui.widgets.painter import Painter, text_width
from gui.wording import number

MOST_NUMBERS = 64


class NeighboursView(AnswerView[Neighbourhood]):
    title = "Nearest words"
    needs = "embeddings"
    interval = 0.3

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.search = TextField("Word", "Search for a word")
        self.search.textEdited.connect(lambda text: context.select(word=text, exact=False))
        self.note = Note()
        self.canvas = self.picture("Nearest words", self._paint)
        self.setLayout(column(self.search, self.note, self.canvas, spacing=6))

    def follow(self) -> None:
        if (word := self.context.selection.get("word", "")) != self.search.text():
            self.search.setText(word)

    def request(self) -> GetNeighbours:
        selection = self.context.selection
        return GetNeighbours(selection.get("word", ""), selection.get("exact", False))

    def display(self, answer: Neighbourhood) -> None:
        self.note.display(answer.note)
        closest = answer.neighbours[0].label if answer.neighbours else ""
        self.context.report(found_word=answer.word.lstrip("␣"), nearest_word=closest.lstrip("␣"))

    def tabulate(self, answer: Neighbourhood) -> Table:
        numbers = [f"e {place + 1}" for place in range(answer.vectors.shape[1])]
        rows = zip(self._rows(answer), answer.vectors.tolist(), strict=True)
        body: Table = [[*row, *vector] for row, vector in rows]
        return [["word", "cosine", *numbers], *body]

    def _rows(self, answer: Neighbourhood) -> list[tuple[str, float]]:
        return [(answer.word, 1.0), *((each.label, each.similarity) for each in answer.neighbours)]

    def _paint(self, painter: Painter, rect: QRectF, answer: Neighbourhood) -> None:
        head, pitch = theme.px(18), theme.px(23)
        rows = self._rows(answer)[: max(int((rect.height() - 2 * head) / pitch), 2)]
        vectors = answer.vectors[: len(rows), :MOST_NUMBERS]
        limit = float(f"{np.quantile(np.abs(vectors), 0.97):.1g}") or 1
        left = min(
            max(theme.px(70), *(text_width(word, bold=True) + 8 for word, _ in rows)), rect.width() * 0.4
        )
        strip = QRectF(left, 0, rect.width() - left - theme.px(40), head)
        shown, length = vectors.shape[1], answer.vectors.shape[1]
        numbers = f"its {length} numbers" if shown == length else f"{shown} of {length} numbers"
        painter.caption(strip, numbers, "centre")
        painter.caption(QRectF(0, 0, rect.width(), head), "cosine", "right")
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
            tip = partial(self._tip, answer, place, cells, shown)
            self.canvas.spot(line, word, tip, self.selecting(word=word, exact=True))
        painter.colour_scale(
            QRectF(left - 20, head + len(rows) * pitch + 2, strip.width() + 40, head - 2), limit
        )

    def _tip(self, answer: Neighbourhood, place: int, cells: QRectF, shown: int, at: QPointF) -> str:
        word, cosine = self._rows(answer)[place]
        lines = [
            word,
            f"cosine: {number(cosine, 4)}" if place else f"seen {answer.count:,} times in the training text",
        ]
        if cells.left() <= at.x() < cells.right():
            index = int((at.x() - cells.left()) / cells.width() * shown)
            lines.append(f"number {index + 1}: {number(float(answer.vectors[place, index]), 4)}")
        return "\n".join(lines)
