"""The held-out words on which the models are furthest apart."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF

from engine.api.comparison import Disagreement, Disagreements, FindDisagreements
from engine.api.scores import SPLITS
from gui import theme
from gui.context import Context
from gui.views.comparison.comparing import TOO_FEW, ComparingView
from gui.views.view import Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns
from gui.widgets.controls import Choice, column, scrolling
from gui.widgets.direction import right_to_left
from gui.widgets.painter import Align, Painter, tail
from gui.wording import rounded

ROW = 23
SCROLL_BAR = 12


class DisagreementsView(ComparingView[Disagreements]):
    title = "Where they disagree most"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.mirrored = False
        self.winner = Choice("Which model is right", {}, 140)
        self.winner.chosen.connect(lambda title: context.select(winner=title))
        self.head = self.picture("Models", self._paint_head, inert=True)
        self.head.setFixedHeight(theme.px(18))
        self.list = Canvas("Places", self._paint)
        self.controls = (self.winner,)
        self.setLayout(column(self.head, scrolling(self.list), spacing=2))

    def follow(self) -> None:
        self.winner.offer(
            {"": "Widest gaps"} | {run.title: f"{run.title} does best" for run in self.smoothed}
        )
        self.winner.display(self.context.selection.get("winner", ""))

    def request(self) -> FindDisagreements:
        return FindDisagreements(self.context.selection.get("winner", ""), self.quick)

    def display(self, answer: Disagreements) -> None:
        self.mirrored = right_to_left([each.word for each in answer.places])
        self.hinted.emit(
            f"{self.age}in bits, among {answer.searched:,} {SPLITS[answer.split]} words; click one to open it"
        )
        self.list.setMinimumHeight(theme.px(ROW) * len(answer.places))

    def tabulate(self, answer: Disagreements) -> Table | None:
        if not answer.places:
            return None
        head = ("context", "word", *(f"{title} (bits)" for title in answer.places[0].bits))
        rows: list[list[str | float]] = [
            [each.before, each.word, *each.bits.values()] for each in answer.places
        ]
        return [head, *rows]

    def _cells(self, strip: QRectF, models: int) -> list[QRectF]:
        """For the context, the word and each model. A scroll bar does not move them."""
        strip = QRectF(0, strip.y(), self.head.width() - theme.px(SCROLL_BAR), strip.height())
        context, word, *cells = columns(strip, [max(86 - 12 * models, 22), 14, *[12] * models], 5)
        if self.mirrored:
            context.moveRight(word.right())
            word.moveLeft(0)
        return [context, word, *cells]

    @property
    def _sides(self) -> tuple[Align, Align]:
        """How the context and the word are aligned, so that they meet."""
        return ("left", "right") if self.mirrored else ("right", "left")

    def _paint_head(self, painter: Painter, rect: QRectF, answer: Disagreements) -> None:
        if not answer.places:
            return
        titles = list(answer.places[0].bits)
        context, word, *cells = self._cells(rect, len(titles))
        painter.caption(context, "Context", self._sides[0])
        painter.caption(word, "Next", self._sides[1])
        for cell, title in zip(cells, titles, strict=True):
            painter.text(cell, title, self.colour_of(title), size=11, bold=True)

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not self.answer or not self.answer.places:
            nothing = "It is ahead of all the others nowhere." if self.answer else "Scoring…"
            painter.note(rect, TOO_FEW if len(self.smoothed) < 2 else nothing)
            return
        for index, each in enumerate(self.answer.places):
            strip = band(rect, index * theme.px(ROW), theme.px(ROW))
            if each.place == self.context.selection.get("place"):
                painter.box(strip, theme.colour.accent_soft, radius=5)
            elif self.list.hovered == index:
                painter.box(strip, theme.colour.field, radius=5)
            self._paint_place(painter, strip, each)
            self.list.spot(strip, index, click=partial(self._open, each))

    def _paint_place(self, painter: Painter, strip: QRectF, each: Disagreement) -> None:
        context, word, *cells = self._cells(strip, len(each.bits))
        before = tail(each.before or "¶", context.width(), 12.5)
        painter.text(context, before, theme.colour.muted, self._sides[0], 12.5)
        painter.text(word, each.word, align=self._sides[1], size=12.5, bold=True)
        best = min(each.bits.values())
        for cell, (title, bits) in zip(cells, each.bits.items(), strict=True):
            if bits == best:  # A ring, since on the card above a fill means surprise.
                painter.box(cell.adjusted(0, 2, 0, -2), None, self.colour_of(title), 4, 1.5)
            ink = None if bits == best else theme.colour.muted
            painter.text(cell, rounded(bits, 1), ink, size=11.5, bold=bits == best)

    def _open(self, each: Disagreement, _: QPointF) -> None:
        self.context.select(place=each.place, token=None)
        self.context.report(opened_disagreement=True)
