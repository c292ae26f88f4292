"""One sentence as each tokeniser cuts it."""

from PySide6.QtCore import QRectF

from engine.api.tokenisers import Cutting, GetCuttings
from gui import theme
from gui.views.tokenisers.chips import NAMES, paint_chips
from gui.views.view import Table, TypedView
from gui.widgets.columns import band, stacked
from gui.widgets.painter import Painter


class CuttingsView(TypedView[tuple[Cutting, ...]]):
    title = "One sentence, cut up"
    needs = "text"
    box = "sentence", "Type a sentence"

    @property
    def frozen(self) -> bool:
        return True

    def request(self) -> GetCuttings:
        return GetCuttings(self.context.selection.get("sentence", ""))

    def display(self, answer: tuple[Cutting, ...]) -> None:
        self.field.display(answer[0].passage.text)
        self.hinted.emit("␣ is a space; orange is outside the vocabulary")
        self.context.report(
            cut={each.tokens: each for each in answer},
            unknown_characters=sum(sum(each.passage.unseen) for each in answer if each.tokens == "char"),
        )

    def tabulate(self, answer: tuple[Cutting, ...]) -> Table:
        rows = ((e.title, *token) for e in answer for token in zip(e.passage.labels, e.ids, strict=True))
        return [("model", "token", "id"), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: tuple[Cutting, ...]) -> None:
        line, alike = theme.px(24), len({each.tokens for each in answer}) < len(answer)
        for each, place in stacked(rect, answer, 190):
            passage, colour, head = each.passage, self.colour_of(each.title), band(place, 0, line)
            count = (
                f"{len(each.ids):,}{'+' * passage.note.startswith('Only')} token{'s' * (len(each.ids) != 1)}"
            )
            painter.name(head, f"{each.title if alike else NAMES[each.tokens]}: {count}", colour, True)
            painter.caption(head, f"from a vocabulary of {each.vocabulary:,}", "right")
            fills = [
                theme.tint(theme.colour.negative, 0.55) if rare else theme.colour.accent_soft
                for rare in passage.unseen
            ]
            chips = paint_chips(painter, place.adjusted(0, line + 2, 0, -4), passage.labels, fills, each.ids)
            for index, chip in enumerate(chips):
                rare = ", which stands for every rare or unknown token" * passage.unseen[index]
                self.canvas.spot(
                    chip, (each.title, index), f"The model is given number {each.ids[index]:,}{rare}"
                )
