"""A sentence as one row of surprisal for each model, with their best guesses at the picked place."""

import math

from PySide6.QtCore import QRectF

from engine.api.comparison import ReadSentence, Surprisal, Surprise
from engine.api.scores import SPLITS
from gui import theme
from gui.context import Context
from gui.views.comparison.comparing import ComparingView
from gui.views.view import Table
from gui.widgets.bars import guess_bar, paint_bars
from gui.widgets.columns import band, side_by_side
from gui.widgets.controls import column
from gui.widgets.painter import Painter, tail
from gui.widgets.token_grid import Cell, Series, TokenGrid
from gui.wording import VISIBLE, number, probability, rounded

DARKEST = 16
"""Bits."""


class SurprisalView(ComparingView[Surprisal]):
    title = "Surprise"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.sentence = self.entry("sentence", "Type any sentence and press Enter", "place", "token")
        self.grid = TokenGrid("Surprise at each token", "bits", "total")
        self.grid.clicked.connect(self._pick)
        self.guesses = self.picture("Best guesses", self._paint_guesses, (780, 170))
        self.setLayout(column(self.sentence, self.grid, self.guesses, spacing=5))

    @property
    def picked(self) -> int:
        assert self.answer
        token = self.context.selection.get("token")
        return int(token) if token is not None and token < len(self.answer.pieces) else self.answer.focus

    def follow(self) -> None:
        if not self.sentence.hasFocus() and not self.context.selection.get("place"):
            self.sentence.display(self.context.selection.get("sentence", ""))

    def placeholder(self) -> str:
        return "Reading…"

    def request(self) -> ReadSentence:
        selection = self.context.selection
        return ReadSentence(selection.get("sentence", ""), selection.get("place"))

    def display(self, answer: Surprisal) -> None:
        if answer.source and not self.sentence.hasFocus():
            self.sentence.clear()
        source = f"from the {SPLITS[answer.source]} text; " if answer.source else ""
        source = "its beginning; " if answer.shortened else source
        self.hinted.emit(f"{source}more colour is more surprise; click a place for each model’s guesses")
        # Words come with their gaps, which need no showing until some model has them in its tokens.
        spaced = any(run.config.tokens in ("char", "bpe") for run in self.status.runs)
        labels = [(piece if spaced else piece.strip() or piece).translate(VISIBLE) for piece in answer.pieces]
        self.grid.display_series(
            labels, [self._series(title, answer) for title in answer.models], self.picked
        )

    def tabulate(self, answer: Surprisal) -> Table:
        """A token's bits stand beside its last piece."""
        costs = [{each.pieces[-1]: each.bits for each in row} for row in answer.models.values()]
        rows = [(piece, *(own.get(place) for own in costs)) for place, piece in enumerate(answer.pieces)]
        return [("token", *(f"{title} (bits)" for title in answer.models)), *rows]

    def _pick(self, index: int) -> None:
        self.context.select(token=index)
        self.draw(self.answer)

    def _series(self, title: str, answer: Surprisal) -> Series:
        colour, row, cells = self.colour_of(title), answer.models[title], []
        letters = any(run.title == title and run.config.tokens == "char" for run in self.status.runs)
        for each in row:
            bits, span = each.bits, len(each.pieces)
            if math.isnan(bits):
                cells.append(
                    Cell("0/0", None, "Undefined: this context never occurs in training.", True, span)
                )
                continue
            word = "".join(answer.pieces[each.pieces.start : each.pieces.stop]).translate(VISIBLE)
            tip = f"{title}: P({word}) = {probability(2**-bits)}\n−log₂ P = {number(bits, 2)} bits"
            tip += "\nIt is outside the vocabulary, so this is P(rare) × P(its spelling)." * each.rare
            tip += f"\nIts bytes take {len(each.ids)} tokens." * (len(each.ids) > 1)
            shade = theme.tint(colour, 0.04 + 0.56 * min(bits / DARKEST, 1))
            digits = 0 if letters else 1
            cells.append(Cell(rounded(bits, digits), shade, tip, math.isinf(bits), span))
        total = sum(each.bits for each in row)
        return Series(title, cells, colour, number(total, 1) if math.isfinite(total) else "∞")

    def _paint_guesses(self, painter: Painter, rect: QRectF, answer: Surprisal) -> None:
        picked: dict[str, Surprise] = {
            title: next(each for each in row if self.picked in each.pieces)
            for title, row in answer.models.items()
        }
        full = max((guess.probability for each in picked.values() for guess in each.guesses), default=1)
        apart = len({each.pieces.start for each in picked.values()}) > 1
        head = theme.px(34 if apart else 20)
        for (title, each), area in side_by_side(rect, list(picked.items()), 14):
            colour, word = self.colour_of(title), each.ids[0]
            painter.name(band(area, 0, theme.px(20)), title, colour, bold=True)
            if apart:
                before = "".join(answer.pieces[: each.pieces.start]) or "\n"
                before = " ".join(before[:-1].split("\n")) + before[-1].translate(VISIBLE)
                words = f"after {tail(before, area.width() - theme.px(36), 11)}"
                painter.caption(band(area, theme.px(18), theme.px(15)), words)
            body = area.adjusted(0, head, 0, 0)
            room = max(int(body.height() // theme.px(24)), 5 if body.height() > theme.px(70) else 3)
            own = [guess for guess in each.guesses[room:] if guess.id == word]
            guesses = (*each.guesses[: room - len(own)], *own)
            if not guesses:
                painter.note(body, "Undefined: it never saw this context.")
            bars = [guess_bar(guess, colour if guess.id == word else None) for guess in guesses]
            paint_bars(painter, body, bars, full, self.guesses)
