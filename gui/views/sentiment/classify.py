"""One sentence through every classifier, side by side, with its words free to be reordered."""

import random
import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF

from engine.api.requests import SelectModel
from engine.api.sentiment import Classified, Classify
from gui import theme
from gui.context import Context
from gui.views.sentiment.classes import choose_sentence, models_on_show
from gui.views.sentiment.column import Column, Rows
from gui.views.view import AnswerView, Table
from gui.widgets.canvas import calling
from gui.widgets.controls import STRETCH, TextField, button, column, label, row
from gui.widgets.painter import Painter, text_width

SAMPLES = ("dessert was great", "good, not bad", "bad, not good", "the film was in French")
NARROWEST = 170
"""Of one model's column."""


def joined(tokens: Sequence[str]) -> str:
    """Text that splits into just these tokens again."""
    return re.sub(r"(?<=[^\W\d]) ([,.!?;:])(?= |$)", r"\1", " ".join(tokens))


class ClassifyView(AnswerView[Classified]):
    title = "One sentence, side by side"
    hint = "drag a word to move it"
    needs = "sentences"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._held: tuple[tuple[str, ...], int] = ((), 0)
        """The words as they stood when a drag began, and which of them is being dragged."""
        self._settled: str = context.selection.get("sentence", "")
        """The sentence before the one that is being typed."""
        self.field = TextField("Sentence", "Type a sentence")
        self.field.setFont(theme.font(15))
        self.field.textEdited.connect(lambda text: choose_sentence(context, text, self._settled))
        self.field.committed.connect(self._choose)
        shuffle = button("Shuffle", self._shuffle, help="Put the same words in another order")
        samples = [button(text, partial(self._choose, text), "small") for text in SAMPLES]
        self.canvas = self.picture("The classifiers", self._paint, (780, 520))
        layout = column(row(self.field, shuffle), spacing=6)
        if "made" in self.status.run.traits:
            layout.addLayout(row(label("Try", "muted", 12), *samples, STRETCH, spacing=6))
        layout.addWidget(self.canvas, 1)
        self.setLayout(layout)

    def follow(self) -> None:
        if text := self.context.selection.get("sentence", ""):
            self.field.display(text)

    def request(self) -> Classify:
        selection = self.context.selection
        return Classify(selection.get("sentence", ""), selection.get("earlier", ""))

    def display(self, answer: Classified) -> None:
        if len(answer.classifications) != len(self.status.runs):
            return
        if not self.field.text():
            self._settled = joined(answer.tokens)
            self.field.setPlaceholderText(f"Type a sentence, such as: {self._settled[:200]}")
        pairs = list(zip(self.status.runs, answer.classifications, strict=True))
        asked = self.request()
        both = {joined(text.lower().split()).rstrip(".") for text in (asked.text, asked.earlier)}
        self.context.report(
            swapped_good_and_bad=both == set(SAMPLES[1:3]),
            pooled_still=any("pooling" in run.traits and seen.moved == 0 for run, seen in pairs),
            order_matters=any(
                run.step and seen.changed_class and seen.probabilities.max() > 0.7 for run, seen in pairs
            ),
        )

    def tabulate(self, answer: Classified) -> Table:
        rows: list[Sequence[str | float]] = [("model", "what", "token or class", "place", "value")]
        for run, seen in zip(self.status.runs, answer.classifications, strict=False):
            for token, part in zip(answer.tokens, seen.parts.tolist(), strict=False):
                rows += [(run.title, "token", token, *item) for item in enumerate(part, 1)]
            rows += [(run.title, "sentence", "", *item) for item in enumerate(seen.summary.tolist(), 1)]
            outputs = zip(answer.classes, seen.probabilities.tolist(), strict=True)
            rows += [(run.title, "probability", name, "", value) for name, value in outputs]
        return rows

    def _choose(self, text: str, earlier: str = "") -> None:
        earlier, self._settled = earlier or self._settled, text
        self.field.setText(text)
        choose_sentence(self.context, text, earlier)

    def _shuffle(self) -> None:
        tokens = list(self.answer.tokens) if self.answer else []
        order = tokens.copy()
        while order == tokens and len(set(tokens)) > 1:
            random.shuffle(order)
        self._choose(joined(order), joined(tokens))

    def _hold(self, index: int, _: QPointF) -> None:
        assert self.answer
        self._held = self.answer.tokens, index

    def _drag(self, rows: Rows, point: QPointF) -> None:
        tokens, index = self._held
        order = list(tokens)
        order.insert(rows.at(point.y()), order.pop(index))
        if joined(order) != self.field.text():
            self._choose(joined(order), joined(tokens))

    def _paint(self, painter: Painter, rect: QRectF, answer: Classified) -> None:
        status = self.status
        if len(answer.classifications) != len(status.runs):
            return
        margin = min(max(text_width(token, 13) for token in answer.tokens[:40]) + 26, theme.px(130))
        margin = max(margin, theme.px(76))
        shown = models_on_show(status, (rect.width() - margin) / theme.px(NARROWEST))
        width = min((rect.width() - margin) / len(shown), theme.px(560))
        rows = Rows.within(rect.adjusted(0, 4, 0, -1), len(answer.tokens), len(answer.classes))
        colours = theme.run_colours(status)
        for place, index in enumerate(shown):
            area = QRectF(rect.x() + margin + place * width, rect.y() + 4, width, rect.height() - 5)
            area.adjust(7, 0, -1, 0)
            title = QRectF(area.x(), area.y(), area.width(), theme.px(28))
            select = calling(self.context.send, SelectModel(index))
            self.canvas.spot(title, ("model", index), "Click for this model’s settings", select)
            model = Column(self.canvas, painter, area, rows, answer, index, status.runs[index])
            # A step fades the models that it has not come to yet.
            met = self.context.selection.get("models_met") if self.context.step else None
            painter.setOpacity(0.15 if met and index >= met and index != status.active else 1)
            model.paint(colours[index], index == status.active)
        painter.setOpacity(1)
        self._paint_words(painter, rows, margin, answer)

    def _paint_words(self, painter: Painter, rows: Rows, width: float, answer: Classified) -> None:
        colour = theme.colour
        for index, token in enumerate(answer.tokens[: rows.count]):
            chip = rows.token(index, 1, width - 2)
            lit = self.canvas.hovered == ("word", index)
            fill, rim = (colour.accent_soft, colour.accent) if lit else (colour.card, colour.faint)
            painter.box(chip, fill, rim, 5)
            unknown, size = answer.unknown[index], min(13, chip.height() / theme.scale - 2)
            painter.text(chip, token, colour.problem if unknown else colour.ink, size=size)
            tip = f"“{token}”: drag it up or down"
            tip += "\nIt has no vector of its own, so it reads as the rare token." * bool(unknown)
            hold, drag = partial(self._hold, index), partial(self._drag, rows)
            self.canvas.spot(chip, ("word", index), tip, hold, drag)
        if hidden := len(answer.tokens) - rows.count:
            painter.caption(rows.token(rows.count, 0, width), f"{hidden:,} more", "centre")
        for top, height, text in (rows.summary, rows.SUMMARY, "sentence"), (rows.outputs, 24, "answer"):
            painter.text(QRectF(0, top, width - 2, theme.px(height)), text, colour.muted, "right")
