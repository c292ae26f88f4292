"""From each token's probability, through its surprise, to a sentence's perplexity."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.perplexity import ScoredSentence, ScoreSentence
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, PictureView, Table, TypedView
from gui.widgets.bars import guess_bar, paint_bars
from gui.widgets.columns import band, side_by_side
from gui.widgets.controls import button
from gui.widgets.direction import right_to_left
from gui.widgets.painter import Painter
from gui.wording import perplexity, probability, rounded


def _written(bits: float) -> str:
    return "0/0" if math.isnan(bits) else "∞" if math.isinf(bits) else rounded(bits)


class SentenceView(AnswerView[ScoredSentence]):
    needs = "text"

    @property
    def picked(self) -> int:
        assert self.answer
        last = len(self.answer.tokens) - 1
        token = self.context.selection.get("token")
        return last if token is None else min(int(token), last)

    def request(self) -> ScoreSentence:
        return ScoreSentence(self.context.selection.get("sentence", ""))


class ByHandView(SentenceView, TypedView[ScoredSentence]):
    title = "One sentence, word by word"
    hint = "type your own, or drag a probability"
    box = "sentence", "Type any sentence and press Enter", "token", "altered"
    usual_size = 760, 270

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.restore = button(
            "Restore", lambda: context.select(altered=None), "small", "Go back to the model’s probabilities"
        )
        self.note.setProperty("role", "muted")
        self.controls = (self.restore,)

    @property
    def altered(self) -> dict[int, float]:
        """The probabilities that the user has put in place of the model's, by place."""
        return dict(self.context.selection.get("altered") or ())

    def surprises(self, answer: ScoredSentence) -> list[float]:
        own = {at: abs(math.log2(chance)) if chance else math.inf for at, chance in self.altered.items()}
        return [own.get(at, token.bits) for at, token in enumerate(answer.tokens)]

    def follow(self) -> None:
        self.restore.setEnabled(bool(self.altered))
        if self.answer:
            bits = self.surprises(self.answer)
            self.tell(
                surprises=tuple(bits),
                mean_surprise=fmean(bits),
                sentence_perplexity=_perplexity(fmean(bits)),
                picked_token=self.answer.tokens[self.picked].label,
            )

    def display(self, answer: ScoredSentence) -> None:
        self.note.display(answer.note)

    def tabulate(self, answer: ScoredSentence) -> Table:
        pairs = enumerate(zip(answer.tokens, self.surprises(answer), strict=True))
        own = self.status.run.title
        rows = [
            (each.label, 2**-bits, bits, "you" if at in self.altered else own) for at, (each, bits) in pairs
        ]
        return [("token", "probability", "surprise (bits)", "given by"), *rows]

    def _alter(self, place: int, track: QRectF, at: QPointF) -> None:
        chance = min(max(round((at.x() - track.x()) / track.width(), 2), 0), 1)
        self.context.select(token=place, altered=tuple((self.altered | {place: chance}).items()))

    def paint(self, painter: Painter, rect: QRectF, answer: ScoredSentence) -> None:
        bits, gutter, foot = self.surprises(answer), theme.px(92), theme.px(44)
        area, mean = rect.adjusted(gutter, 0, -2, -foot - 6), fmean(bits)
        bars = area.adjusted(0, theme.px(84), 0, -theme.px(20))
        unit = bars.height() / max([4, *filter(math.isfinite, bits)])
        for name, top in (("true word", 0), ("its probability", 40), ("surprise, in bits", 130)):
            painter.caption(QRectF(0, theme.px(top), gutter, theme.px(28)), name)
        places = list(range(len(bits)))[:: -1 if right_to_left([each.label for each in answer.tokens]) else 1]
        for place, cell in side_by_side(area, places, 5):
            self._paint_token(painter, cell, place, answer.tokens[place].label, bits[place])
            tall = float(np.nan_to_num(bits[place] * unit, posinf=bars.height()))
            bar = QRectF(cell.center().x() - cell.width() / 4, bars.bottom() - tall, cell.width() / 2, tall)
            fill = theme.colour.accent if place == self.picked else theme.colour.faint
            painter.box(bar, theme.colour.problem if math.isinf(bits[place]) else fill, radius=3)
            painter.text(band(cell, bars.bottom() + 2, theme.px(18)), _written(bits[place]), size=12.5)
        if math.isfinite(mean):
            y = bars.bottom() - mean * unit
            painter.line(QPointF(bars.left(), y), QPointF(bars.right(), y), theme.colour.ink, dashed=True)
            painter.tag(QPointF(bars.center().x(), y), [(f"mean {_written(mean)}", theme.colour.ink)], 11)
        sums = band(rect, rect.height() - foot, foot)
        painter.box(sums, theme.colour.accent_soft, radius=8)
        painter.text(sums, self._summary(bits), size=16)

    def _summary(self, bits: Sequence[float]) -> str:
        mean, total = fmean(bits), _written(sum(bits))
        if math.isnan(mean):
            return "Unsmoothed counts give no probability after a context that they never saw."
        result = perplexity(_perplexity(mean)) if math.isfinite(mean) else "∞"
        return f"mean surprise = {total} ÷ {len(bits)} = {_written(mean)}       perplexity = 2ᵐᵉᵃⁿ = {result}"

    def _paint_token(self, painter: Painter, cell: QRectF, place: int, label: str, bits: float) -> None:
        chip, picked, own = band(cell, 1, theme.px(28)), place == self.picked, place in self.altered
        fill, rim = (theme.colour.accent_soft, theme.colour.accent) if picked else (theme.colour.field, None)
        painter.box(chip, fill, rim or theme.colour.border, 6)
        painter.text(chip, label, size=14 if cell.width() > theme.px(64) else 11)
        chance = 0 if math.isnan(bits) else 2**-bits
        tip = f"P({label}) = {probability(chance, 4)}\n−log₂ P = {_written(bits)} bits"
        self.canvas.spot(cell, place, tip * (not math.isnan(bits)), self.selecting(token=place))
        track = band(cell, theme.px(36), theme.px(20)).adjusted(4, 0, -4, 0)
        colour = theme.colour.accent if own else self.colour_of(self.status.run.title)
        painter.share(track, chance, colour)
        painter.dot(
            QPointF(track.x() + chance * track.width(), track.center().y()), 5, theme.colour.card, colour, 2
        )
        figure = "0/0" if math.isnan(bits) else probability(chance, 3 if cell.width() > theme.px(56) else 2)
        painter.text(
            band(cell, theme.px(56), theme.px(18)), figure, colour if own else None, size=12.5, bold=own
        )
        move = partial(self._alter, place, track)
        self.canvas.spot(track.adjusted(-5, 0, 5, 0), ("probability", place), click=move, drag=move)


def _perplexity(mean: float) -> float:
    return math.inf if mean > 1000 else 2**mean


class ExpectedView(SentenceView, PictureView[ScoredSentence]):
    title = "What the model itself expected"
    usual_size = 380, 170

    def follow(self) -> None:
        if self.answer:
            before = [each.label for each in self.answer.tokens[: self.picked]]
            words = "… " * (len(before) > 4) + " ".join(before[-4:])
            self.hinted.emit(f"after “{words}”" if before else "at the start")

    def tabulate(self, answer: ScoredSentence) -> Table:
        guesses = answer.tokens[self.picked].guesses
        return [("next token", "probability"), *((each.label, each.probability) for each in guesses)]

    def paint(self, painter: Painter, rect: QRectF, answer: ScoredSentence) -> None:
        token, colour = answer.tokens[self.picked], self.colour_of(self.status.run.title)
        if not token.guesses:
            painter.note(rect, "Nothing: it never saw this context.")
        bars = [guess_bar(each, colour if each.id == token.id else None) for each in token.guesses]
        paint_bars(painter, rect, bars, canvas=self.canvas)
