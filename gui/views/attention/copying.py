"""How well each transformer copies a run of tokens that it has never seen."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from engine.api.attention import Copier, GetCopying
from gui import theme
from gui.views.attention.choices import AttentionView, named
from gui.views.attention.marks import bare
from gui.views.view import PictureView, Table
from gui.widgets.columns import band, columns, side_by_side, stacked
from gui.widgets.painter import Painter


class CopyingView(AttentionView[tuple[Copier, ...]], PictureView[tuple[Copier, ...]]):
    title = "Can it copy?"
    share = 0.08
    usual_size = 600, 170

    def request(self) -> GetCopying:
        return GetCopying(self.off)

    def readouts(self) -> Sequence[tuple[str, str]]:
        """The usual scores are of the whole model, so they would mislead while a part is off."""
        own = (each for each in self.answer or () if self.off and each.title == self.status.run.title)
        return [("Copied", f"{each.accuracy:.0%}") for each in own]

    def display(self, answer: tuple[Copier, ...]) -> None:
        off = f"; switched off: {', '.join(named(self.off))}" * bool(self.off)
        self.hinted.emit(f"top guesses on new random runs{off}")
        own = (each.accuracy for each in answer if each.title == self.status.run.title)
        self.context.report(copying=next(own, None), switched_off=len(self.off))

    def tabulate(self, answer: tuple[Copier, ...]) -> Table:
        return [("model", "share right", "guesses"), *((e.title, e.accuracy, e.guesses) for e in answer)]

    def paint(self, painter: Painter, rect: QRectF, answer: tuple[Copier, ...]) -> None:
        # Models that cut the text alike are given the same run, which is then written once.
        lines: list[tuple[Copier, bool]] = []
        for index, each in enumerate(answer):
            lines += [(each, False)] * (not index or each.example != answer[index - 1].example) + [
                (each, True)
            ]
        head = theme.px(17)
        pitch = min((rect.height() - head) / len(lines), theme.px(44))
        rect = band(rect, (rect.height() - head - pitch * len(lines)) / 2, head + pitch * len(lines))
        shares = (2.2, 7.6, 2.6)
        _, middle, right = columns(band(rect, 0, head), shares)
        for words, half in side_by_side(middle, ("the run: nothing foretells it", "the run again")):
            painter.caption(half, words, "centre")
        painter.caption(right, "right in the repeat", "centre")
        for (each, guesses), line in stacked(rect.adjusted(0, head, 0, 0), lines, 44):
            name, middle, right = columns(line, shares)
            for place, cell in side_by_side(middle.adjusted(0, 3, 0, -3), range(len(each.example)), 3):
                self._paint_token(painter, cell, each, place, guesses)
            if not guesses:
                painter.text(name, "What comes", theme.colour.muted, "left")
                continue
            painter.name(name, each.title, self.colour_of(each.title), True)
            bar, figure = columns(right, (3, 2.4), 4)
            painter.share(bar, each.accuracy, theme.colour.good)
            painter.text(figure, f"{each.accuracy:.0%}", None, "right", 15, True)
            tip = f"{each.accuracy:.1%} of {each.guesses:,} guesses, in runs of many lengths"
            self.canvas.spot(right, each.title, f"{tip}\nA repeat's first token is not counted")

    def _paint_token(self, painter: Painter, cell: QRectF, each: Copier, place: int, guessed: bool) -> None:
        comes, guess, length = each.example[place], each.guessed[place], len(each.example) // 2
        if not guessed:
            painter.box(cell, theme.colour.accent_soft if place >= length else None, theme.colour.border, 4)
            painter.text(cell, bare(comes), size=14, bold=True)
            return
        right = place > length and guess == comes
        ink = theme.colour.muted if place <= length else theme.colour.good if right else theme.colour.problem
        painter.box(cell, theme.tint(ink, 0.18) if right else None, radius=4)
        painter.text(cell, bare(guess), ink, size=14 if place > length else 12, bold=right)
        self.canvas.spot(cell, (each.title, place), f"It expected {guess}, and {comes} came")
