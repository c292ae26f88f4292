"""Each classifier's confusion matrix. A cell opens the sentences behind it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.requests import SelectModel
from engine.api.scores import SPLITS
from engine.api.sentiment import Confusion, GetConfusion
from gui import theme
from gui.context import Context
from gui.views.sentiment.classes import chosen_split, models_on_show
from gui.views.view import PictureView, Table
from gui.widgets.controls import Choice
from gui.widgets.painter import Painter, cell_at, text_width
from gui.wording import GUESSING, accuracy, percent

DARKEST = 0.6
"""The opacity of a cell that holds all of its class, which leaves its count readable."""


class ConfusionView(PictureView[Confusion]):
    title = "Confusion matrix"
    needs = "sentences"
    interval = 0.3
    usual_size = 780, 260

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        splits = {split: SPLITS[split].capitalize() for split in ("valid", "test", "train")}
        self.split = Choice("Sentences to judge", splits)
        self.split.chosen.connect(lambda split: context.select(split=split))
        self.controls = (self.split,)

    def follow(self) -> None:
        self.canvas.update()

    def request(self) -> GetConfusion:
        return GetConfusion(chosen_split(self.context), self.status.training)

    def display(self, answer: Confusion) -> None:
        self.split.display(answer.split)
        count = f"{'a sample of ' * answer.sampled}{answer.counts[0].sum():,} sentences"
        if repeated := self.status.run.repeated.get(answer.split):
            count += f", {percent(repeated)} of them repeats of training"
        self.hinted.emit(f"{count}; shaded by share of the row; click a cell to read them")

    def tabulate(self, answer: Confusion) -> Table:
        rows = [
            (run.title, name, *counts)
            for run, matrix in zip(self.status.runs, answer.counts, strict=False)
            for name, counts in zip(answer.classes, matrix.tolist(), strict=True)
        ]
        return [("model", "true class", *(f"predicted {name}" for name in answer.classes)), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: Confusion) -> None:
        status = self.status
        if len(answer.counts) != len(status.runs):
            return
        longest = max(map(text_width, answer.classes))
        margin = min(longest + theme.px(16), theme.px(130)) + theme.px(30)
        shown = models_on_show(
            status, (rect.width() - margin) / theme.px(16 + 40 * max(len(answer.classes), 4))
        )
        width = (rect.width() - margin) / len(shown)
        top, height = theme.px(26), rect.height() - theme.px(26 + 38)
        # Where the names do not fit under the columns, numbers stand for them.
        numbered = longest > (width - 14) / len(answer.classes) and longest > theme.px(22)
        names = [str(at) if numbered else name for at, name in enumerate(answer.classes, 1)]
        for place, index in enumerate(shown):
            area = QRectF(margin + place * width, top, width - 14, height)
            self._paint_matrix(painter, area, answer, index, names)
        pitch = height / len(answer.classes)
        for at in range(0, len(answer.classes), int(theme.px(13) // pitch) + 1):
            label = QRectF(theme.px(20), top + at * pitch, margin - theme.px(26), pitch)
            painter.text(label, f"{at + 1}. " * numbered + answer.classes[at], align="right")
        painter.rotate(-90)
        painter.caption(QRectF(-top - height, 0, height, theme.px(16)), "true class", "centre")
        painter.rotate(90)

    def _paint_matrix(
        self, painter: Painter, rect: QRectF, answer: Confusion, index: int, names: Sequence[str]
    ) -> None:
        counts, classes, colour = answer.counts[index], answer.classes, theme.colour
        ink, title = theme.run_colours(self.status)[index], self.status.runs[index].title
        width, height = rect.width() / len(classes), rect.height() / len(classes)
        above = QRectF(rect.x(), 0, rect.width(), theme.px(22))
        painter.text(above, title, ink, "left", 13, bold=True)
        beside = above.adjusted(text_width(title, 13, True) + 6, 0, 0, 0)
        words = accuracy(counts.trace() / counts.sum(), answer.baseline)
        painter.text(beside, words, colour.muted, "right")
        self.canvas.spot(beside, ("accuracy", index), f"Its accuracy, vs {GUESSING}")
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        paper = theme.rgb(colour.field)
        painter.pixels(
            rect, (paper + (theme.rgb(ink) - paper) * DARKEST * shares[..., None]).astype(np.uint8)
        )

        def box(true: int, predicted: int) -> QRectF:
            return QRectF(rect.x() + predicted * width, rect.y() + true * height, width, height)

        def tip(point: QPointF) -> str:
            true, predicted = cell = cell_at(rect, point, *counts.shape)
            share = f"{counts[cell]:,} of the {counts[true].sum():,} labelled {classes[true]}"
            return f"{title} says {classes[predicted]}\nfor {share} ({shares[cell]:.0%})"

        def click(point: QPointF) -> None:
            self._open(index, cell_at(rect, point, *counts.shape))

        self.canvas.spot(rect, index, tip, click)
        for true, predicted in np.ndindex(counts.shape) if height >= theme.px(12) else ():
            cell, count = box(true, predicted), counts[true, predicted]
            painter.box(cell, None, colour.card, width=2)
            size = min(16, height / theme.scale - 3, width / theme.scale / 2.5)
            painter.text(
                cell, f"{count:,}", colour.ink if count else colour.muted, size=size, bold=true == predicted
            )
            self.canvas.spot(cell, (index, true, predicted), tip, click)
        every = int(theme.px(22) // width) + 1
        for at in range(0, len(classes), every):
            below = QRectF(
                rect.x() + (at + (1 - every) / 2) * width, rect.bottom() + 2, width * every, theme.px(18)
            )
            painter.text(below, names[at])
        axis = QRectF(rect.x(), rect.bottom() + theme.px(20), rect.width(), theme.px(16))
        painter.caption(axis, "predicted class", "centre")
        chosen = self.context.selection.get("cell")
        if chosen and max(chosen) < len(classes) and index == self.status.active:
            painter.box(box(*chosen), None, colour.ink, 2, 2)

    def _open(self, index: int, cell: tuple[int, int]) -> None:
        """A second click on the open cell closes it."""
        again = index == self.status.active and cell == self.context.selection.get("cell")
        self.context.select(cell=None if again else cell)
        if index != self.status.active:
            self.context.send(SelectModel(index))
