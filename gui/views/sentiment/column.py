"""One classifier's column: what it makes of each word, the sentence's vector, and its answer."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Floats
from engine.api.scores import SPLITS
from engine.api.sentiment import Classified
from engine.api.status import RunStatus
from gui import theme
from gui.views.sentiment.classes import class_colours
from gui.widgets.bars import Bar, paint_bars
from gui.widgets.canvas import Canvas
from gui.widgets.painter import Painter, text_width
from gui.wording import GUESSING, accuracy, number, rounded

MOST_BARS = 4


@dataclass(frozen=True)
class Rows:
    """The heights that all columns share, so that each word's row runs across them."""

    first: float
    pitch: float
    count: int
    summary: float
    outputs: float

    SUMMARY: ClassVar[int] = 30

    @classmethod
    def within(cls, rect: QRectF, tokens: int, classes: int) -> Self:
        first = rect.y() + theme.px(80)
        below = theme.px(cls.SUMMARY + 50 + 26 * min(classes, MOST_BARS) + 8)
        room = max(rect.bottom() - below - theme.px(34) - first, 1)
        fitting = max(int(room / theme.px(14)), 2)
        count = tokens if tokens <= fitting else fitting - 1
        pitch = min(room / min(tokens, fitting), max(theme.px(54), room / 6))
        summary = first + room + theme.px(34)
        first += (room - pitch * min(tokens, fitting)) / 2
        return cls(first, pitch, count, summary, summary + theme.px(cls.SUMMARY + 50))

    def token(self, index: int, left: float, width: float) -> QRectF:
        gap = self.pitch * 0.3 if self.pitch > theme.px(26) else 2
        return QRectF(left, self.first + index * self.pitch + gap / 2, width, self.pitch - gap)

    def at(self, y: float) -> int:
        return min(max(int((y - self.first) // self.pitch), 0), self.count - 1)


@dataclass
class Column:
    canvas: Canvas
    painter: Painter
    area: QRectF
    rows: Rows
    answer: Classified
    index: int
    run: RunStatus

    def __post_init__(self) -> None:
        self.result = self.answer.classifications[self.index]
        self.left, self.width = self.area.x() + 10, self.area.width() - 20

    def paint(self, colour: str, active: bool) -> None:
        painter, top = self.painter, self.area.y()
        painter.box(self.area, None, colour if active else theme.colour.border, 8, 1.5 if active else 1)
        painter.text(self._line(top + 5, 22), self.run.title, colour, "left", 14, bold=True)
        if (score := self.result.score) and score.accuracy is not None:
            where = self._line(top + 5, 22).adjusted(text_width(self.run.title, 14, True) + 6, 0, 0, 0)
            words = accuracy(score.accuracy, self.run.baselines[self.run.split])
            painter.text(where, words, theme.colour.muted, "right")
            tip = f"Its accuracy on {score.count:,} {SPLITS[self.run.split]} sentences, vs {GUESSING}"
            self.canvas.spot(where, ("accuracy", self.index), tip)
        if "lexicon" in self.run.traits:
            self._explain("counts words on fixed lists", "add up")
            self._features()
        elif "pooling" in self.run.traits:
            self._explain("looks up a vector for each word", "average")
            self._vectors("vector of", "Mean")
        else:
            self._explain("updates its state after each word", "keep the last")
            self._vectors("state after", "Last state")
            self._chain()
        self._moved()
        self._outputs()

    def _line(self, top: float, height: float) -> QRectF:
        return QRectF(self.left, top, self.width, theme.px(height))

    def _arrow(self, top: float, bottom: float) -> None:
        x = self.area.center().x()
        tip = QPointF(x, bottom)
        for start in QPointF(x, top), QPointF(x - 3, bottom - 4), QPointF(x + 3, bottom - 4):
            self.painter.line(start, tip, theme.colour.muted, 1.2)

    def _step(self, bottom: float, text: str) -> None:
        """A labelled arrow down to `bottom`."""
        self._arrow(bottom - theme.px(22), bottom - 4)
        beside = self._line(bottom - theme.px(23), 18).adjusted(self.width / 2 + 8, 0, 6, 0)
        self.painter.caption(beside, text)

    def _explain(self, method: str, combining: str) -> None:
        self.painter.text(self._line(self.area.y() + theme.px(27), 16), method, theme.colour.muted, "left")
        self._step(self.rows.summary, combining)

    def _features(self) -> None:
        painter, colour, parts = self.painter, theme.colour, self.result.parts
        width = self.width / parts.shape[1]
        inks = colour.border, colour.positive, colour.ink, colour.negative
        for place, name in enumerate(self.answer.features[: parts.shape[1]]):
            x = self.left + place * width
            heading = QRectF(x - 4, self.rows.first - theme.px(30), width + 8, theme.px(28))
            painter.text(heading, name, colour.muted, size=11 if width > theme.px(52) else 10, wrap=True)
            for index, token in enumerate(self.answer.tokens[: self.rows.count]):
                cell, counted = self.rows.token(index, x + 2, width - 4), bool(parts[index, place])
                painter.box(cell, inks[place] if counted else colour.field, radius=4)
                size = min(12, cell.height() / theme.scale - 2)
                text = (token if place else "1") if counted else "0"
                ink = (colour.card if place else colour.ink) if counted else colour.muted
                painter.text(cell, text, ink, size=size, bold=counted)
                tip = f"“{token}” {'counts' if counted else 'does not count'} among the {name}"
                self.canvas.spot(cell, ("feature", self.index, index, place), tip)
            total = QRectF(x + 2, self.rows.summary, width - 4, theme.px(Rows.SUMMARY))
            painter.box(total, colour.field, colour.ink, 4)
            painter.text(total, f"{self.result.summary[place]:.0f}", size=16, bold=True)
            words = [token for token, on in zip(self.answer.tokens, parts[:, place], strict=True) if on]
            self.canvas.spot(total, ("total", self.index, place), f"{name}: {' '.join(words[:12]) or 'none'}")

    def _vectors(self, part: str, whole: str) -> None:
        parts = self.result.parts
        limit = max(float(f"{np.abs(parts).max():.1g}"), 0.01)
        above = self._line(self.rows.first - theme.px(20), 16)
        scale = above.adjusted(max(self.width - theme.px(110), self.width / 2 - 10), 0, 0, 0)
        self.painter.caption(above, f"{parts.shape[1]} numbers")
        self.painter.colour_scale(scale, limit)
        for index, token in enumerate(self.answer.tokens[: self.rows.count]):
            strip = self.rows.token(index, self.left, self.width)
            self._strip(strip, parts[index], limit, f"The {part} “{token}”", index)
        strip = self._line(self.rows.summary, Rows.SUMMARY)
        self._strip(strip, self.result.summary, limit, whole, -1)
        self.painter.box(strip, None, theme.colour.ink)

    def _strip(self, rect: QRectF, values: Floats, limit: float, name: str, key: int) -> None:
        def tip(_: int, place: int) -> str:
            return f"{name}\nnumber {place + 1} = {number(values[place], 4)}"

        self.painter.heatmap(rect, values[None], limit)
        self.canvas.cells(rect, ("strip", self.index, key), (1, len(values)), tip)

    def _chain(self) -> None:
        for index in range(1, self.rows.count):
            top, bottom = self.rows.token(index - 1, 0, 0).bottom(), self.rows.token(index, 0, 0).top()
            if bottom - top > 7:
                self._arrow(top + 1, bottom - 1)

    def _moved(self) -> None:
        line = self._line(self.rows.summary + theme.px(Rows.SUMMARY + 4), 20)
        moved, colour = self.result.moved, theme.colour
        if moved is not None:
            self.painter.box(line, colour.accent_soft if moved else colour.grid, radius=5)
            text = "new order: it has changed" if moved else "new order: exactly the same"
            self.painter.text(line, text, colour.accent if moved else colour.ink, bold=True)
            tip = f"This vector lies {number(moved, 2)} from the one before reordering"
            self.canvas.spot(line, ("moved", self.index), tip)
        elif "lexicon" in self.run.traits:
            self.painter.text(line, f"x = ({', '.join(f'{value:.0f}' for value in self.result.summary)})")

    def _outputs(self) -> None:
        self._step(self.rows.outputs, "softmax")
        classes, probabilities = self.answer.classes, self.result.probabilities
        colours, best = class_colours(classes), probabilities.argmax()
        shown = (
            np.argsort(-probabilities)[:MOST_BARS] if len(classes) > MOST_BARS else range(len(classes))[::-1]
        )
        bars = []
        for at in shown:
            chance, colour = probabilities[at], colours[at] if at == best else None
            tip = f"P({classes[at]}) = {number(chance, 4)}"
            bars.append(Bar(classes[at], chance, f"{chance:.2f}", colour, tip))
        area, wide = self._line(self.rows.outputs, 26 * len(bars)), theme.px(42)
        self.painter.caption(self._line(self.rows.outputs - theme.px(23), 18), "score z")
        lines = paint_bars(self.painter, area.adjusted(wide, 0, 0, 0), bars, 1, self.canvas)
        for at, line in zip(shown, lines, strict=True):
            place = QRectF(self.left, line.y(), wide - 2, line.height())
            self.painter.text(place, rounded(self.result.scores[at]), align="right")
