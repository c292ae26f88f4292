"""Every head as a thumbnail, and the heads that best do some job."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.attention import Focus, GetHeads, Head, HeadRanking, Heads, Search
from engine.api.jobs import Progress
from engine.api.numbers import formatted
from gui import theme
from gui.context import Context
from gui.views.attention.choices import AttentionView
from gui.views.attention.marks import quoted, strength
from gui.views.view import Table
from gui.widgets.canvas import calling
from gui.widgets.columns import band, side_by_side
from gui.widgets.controls import STRETCH, Choice, button, column, row
from gui.widgets.painter import Painter, around
from gui.wording import number

SEARCHES: dict[Search | None, str] = {
    None: "Find heads…",
    "previous": "Previous token",
    "induction": "Induction",
    "effect": "Effect on the guess",
}
MEASURES: dict[Search, str] = {
    "previous": "attention to the token just before",
    "induction": "attention to what came next last time",
    "effect": "change in P({}) without it",
}
LISTED = 5


class HeadsView(AttentionView[Heads]):
    title = "All heads"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.finder = Choice("Find heads", SEARCHES, 156)
        self.finder.chosen.connect(
            lambda search: context.select(find=search, head=None if search else str(self.head))
        )
        self.restore = button("All on", lambda: context.select(off=""), "small", "Switch everything back on")
        self.canvas = self.picture("Heads", self._paint)
        self._question: GetHeads | None = None
        """The latest that was answered in full."""
        self.setLayout(column(row(self.finder, STRETCH, self.restore), self.canvas, spacing=3))

    @property
    def search(self) -> Search | None:
        return next((each for each in SEARCHES if each == self.context.selection.get("find")), None)

    def request(self) -> GetHeads:
        return GetHeads(self.subject, self.search, self.focus if self.search == "effect" else Focus())

    def follow(self) -> None:
        self.finder.display(self.search)
        self.restore.setEnabled(bool(self.off))

    def advance(self, progress: Progress) -> None:
        """A new search fills in as it goes. One that only follows the weights is replaced whole."""
        if progress.partial and self._question != self.request():
            self.answer = progress.partial
            self.canvas.update()

    def display(self, answer: Heads) -> None:
        self._question = self.request()
        if ranking := answer.ranking:
            (best,) = ranking.best(1) or [self.head]
            found = {
                f"{ranking.search}_head": str(best),
                f"{ranking.search}_score": float(ranking.scores[best]),
            }
            self.context.report(found=ranking.search, **found)
            selection = self.context.selection
            # Switching off the head that was found must not pass the choice on to another.
            stays = self.off and selection.get("found_by") == ranking.search
            if not stays and (selection.get("found_head"), selection.get("found_by")) != (
                str(best),
                ranking.search,
            ):
                self.context.select(found_head=str(best), found_by=ranking.search)

    def tabulate(self, answer: Heads) -> Table | None:
        if not (ranking := answer.ranking):
            return None
        rows = ((*head, float(ranking.scores[head])) for head in ranking.best(ranking.scores.size))
        return [("layer", "head", self._measure(ranking)), *rows]

    def _measure(self, ranking: HeadRanking) -> str:
        return MEASURES[ranking.search].format(quoted(ranking.about))

    def _paint(self, painter: Painter, rect: QRectF, answer: Heads) -> None:
        line, ranking = theme.px(15), answer.ranking
        foot = theme.px(50) if ranking else 2 * line
        best = ranking.best(min(LISTED, max(int(rect.width() / theme.px(56)), 1))) if ranking else []
        cells = self._arrange(painter, rect.adjusted(0, 0, 0, -foot - 2), *answer.thumbnails.shape[:2])
        # A weight gets only a pixel or two in a small thumbnail, so it needs more colour to be seen.
        small = any(cell.width() < theme.px(40) for cell in cells.values())
        colours = theme.diverging(strength(answer.thumbnails), float(strength(0.25)) if small else 1)
        for head, cell in cells.items():
            painter.pixels(cell, colours[head], smooth=cell.width() < len(colours[head]))
            if cell.width() > theme.px(72):
                painter.caption(band(cell, 1, line).adjusted(0, 0, -3, 0), str(head), "right")
            if self.is_off(head):
                painter.box(cell, theme.tint(theme.colour.card, 0.7))
                painter.line(cell.topLeft(), cell.bottomRight(), theme.colour.problem, 1.5)
                painter.line(cell.bottomLeft(), cell.topRight(), theme.colour.problem, 1.5)
            self.canvas.spot(
                cell, head, partial(self._tip, head, ranking), self.selecting(head=str(head), key=None)
            )
        for head in best[: max(len(cells) // 4, 1)]:
            painter.box(cells[head].adjusted(-0.5, -0.5, 0.5, 0.5), None, theme.colour.good, 2, 2)
        if self.head in cells:
            painter.box(cells[self.head].adjusted(-1.5, -1.5, 1.5, 1.5), None, theme.colour.ink, 3, 2)
        under = band(rect, rect.height() - foot, line)
        if ranking:
            left = int(np.isnan(ranking.scores).sum())
            caption = f"switching off each head: {left} to go" if left else self._measure(ranking)
            painter.caption(under, caption, "centre")
            self._paint_best(painter, band(under, line + 1, foot - line - 2), ranking, best)
        else:
            painter.caption(under, "layers down, heads across; ⟨start⟩ left out", "centre")
            painter.caption(band(under, line, line), "click L0 to switch layer 0 off", "centre")

    def _tip(self, head: Head, ranking: HeadRanking | None, _: QPointF) -> str:
        tip = f"{head}: layer {head.layer}, head {head.number}{', switched off' * self.is_off(head)}"
        if ranking and abs(ranking.scores[head]) >= 0:
            tip += f"\n{self._measure(ranking)}: {number(float(ranking.scores[head]), 3)}"
        return tip

    def _arrange(self, painter: Painter, rect: QRectF, layers: int, heads: int) -> dict[Head, QRectF]:
        """Numbers the rows and columns. A deep model's layers go on in a second column."""
        left, top = theme.px(30), theme.px(15)

        def pitch_in(folds: int) -> float:
            return min((rect.width() / folds - left - 2) / heads, (rect.height() - top) / -(-layers // folds))

        folds = max((1, 2, 3) if layers > 12 else (1,), key=pitch_in)
        pitch, rows = max(pitch_in(folds), 1), -(-layers // folds)
        gap, size = min(pitch * 0.1, theme.px(6)), min(round(pitch / theme.scale * 0.75), 11)
        margin = (rect.width() - folds * (left + heads * pitch)) / 2
        rect = rect.translated(0, (rect.height() - top - rows * pitch) / 2)
        cells = {}
        for layer in range(layers):
            fold, line = divmod(layer, rows)
            x, y = rect.x() + margin + fold * (left + heads * pitch) + left, rect.y() + top + line * pitch
            name, off = QRectF(x - left, y, left - 4, pitch - gap), (layer,) in self.off
            if roomy := pitch > theme.px(30):
                key = around(name.center().x(), name.center().y(), name.width(), theme.px(22))
                painter.box(key, theme.colour.field, theme.colour.faint, 5)
            ink = theme.colour.problem if off else None if roomy else theme.colour.muted
            painter.text(name, f"L{layer}", ink, "centre" if roomy else "right", size, off)
            tip = f"Switch layer {layer} {'on' if off else 'off: its attention and its MLP'}"
            self.canvas.spot(name, (layer,), tip, calling(self.switch, (layer,)))
            for number_ in range(heads):
                cells[Head(layer, number_)] = cell = QRectF(x + number_ * pitch, y, pitch - gap, pitch - gap)
                if not line:
                    above = QRectF(cell.x() - gap / 2, rect.y(), pitch, top - 2)
                    painter.text(above, f"{'H' * roomy}{number_}", theme.colour.muted, size=size)
        return cells

    def _paint_best(self, painter: Painter, rect: QRectF, ranking: HeadRanking, best: Sequence[Head]) -> None:
        for head, chip in side_by_side(rect.adjusted(1, 0, -1, 0), best, 4):
            chosen = head == self.head
            rim = theme.colour.accent if chosen else theme.colour.border
            painter.box(chip, theme.colour.accent_soft if chosen else None, rim, 5)
            half = chip.height() / 2
            painter.text(band(chip, 1, half), str(head), bold=True)
            score = formatted(ranking.scores[head], "+.2f" if ranking.search == "effect" else ".2f")
            painter.caption(band(chip, half - 1, half), score, "centre")
            self.canvas.spot(
                chip, str(head), partial(self._tip, head, ranking), self.selecting(head=str(head), key=None)
            )
