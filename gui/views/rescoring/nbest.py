"""One N-best list, ranked anew as the language model's weight moves."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.rescoring import WEIGHTS, Edits, GetList, OneList
from gui import theme
from gui.context import Context
from gui.views.rescoring.base import ListsView
from gui.views.view import Table
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.controls import Choice, button, column, label, row, slider
from gui.widgets.painter import Painter, text_width
from gui.wording import number

SHARES = (4, 56, 11, 11, 10, 8)
LOWEST, TALLEST = 21, 40


class NBestView(ListsView[OneList]):
    title = "N-best list"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = self.picture(self.title, self._paint)
        self.rescorer = Choice("Language model", {}, 110)
        self.rescorer.chosen.connect(lambda title: context.select(rescorer=title))
        self.slider = slider("Weight of the language model", len(WEIGHTS) - 1, self.notch, self._slide)
        self.weight = label(bold=True)
        self.weight.setMinimumWidth(round(text_width("weight λ = 0.013", 13, True)) + 4)
        self.source = button("Open lists…", self._change_lists, "small", "A real recogniser’s, from a table")
        self.controls = (
            self.source,
            button("‹", lambda: self._turn(-1), "small", "The list before"),
            button("Next list", lambda: self._turn(1), "small", "Another utterance"),
        )
        self.setLayout(
            column(self.canvas, row(self.rescorer, self.weight, self.slider, grow=self.slider), spacing=4)
        )

    def request(self) -> GetList:
        place = self.context.selection.get("list", 0)
        return GetList(self.lists, place if isinstance(place, int) else 0)

    def follow(self) -> None:
        self.slider.setValue(self.notch)
        self.weight.setText(f"weight λ = {WEIGHTS[self.notch]:g}")
        self.source.setText("Back to simulated" if self.lists else "Open lists…")
        if answer := self.answer:
            self.rescorer.offer({title: title for title in answer.log_probs})
            self.rescorer.display(self._model(answer))
            errors = [each.count for each in answer.edits]
            first, chosen = int(answer.nbest.scores.argmax()), self._order(answer)[0]
            self.tell(errors_before=errors[first], errors_after=errors[chosen])

    def display(self, answer: OneList) -> None:
        self.hinted.emit(f"{answer.name}; {answer.place + 1:,} of {answer.count:,}")

    def tabulate(self, answer: OneList) -> Table:
        nbest, model = answer.nbest, self._model(answer)
        errors = [each.count if nbest.reference else None for each in answer.edits]
        own = answer.log_probs[model]
        numbers = (each.tolist() for each in (nbest.scores, own, nbest.totals(own, WEIGHTS[self.notch])))
        head = ("hypothesis", "recogniser", model, f"total at weight {WEIGHTS[self.notch]:g}", "word errors")
        return [head, *zip(nbest.hypotheses, *numbers, errors, strict=True)]

    def _slide(self, notch: int) -> None:
        if notch != self.notch:
            self.set_notch(notch)

    def _turn(self, by: int) -> None:
        self.context.select(list=self.request().place + by)

    def _change_lists(self) -> None:
        window: Any = self.window()
        if self.lists:
            self.context.select(lists=None, list=0)
        else:
            window.documents.choose_lists()

    def _model(self, answer: OneList) -> str:
        wanted = self.context.selection.get("rescorer"), self.status.run.title, *answer.log_probs
        return next(str(title) for title in wanted if title in list(answer.log_probs))

    def _order(self, answer: OneList) -> list[int]:
        totals = answer.nbest.totals(answer.log_probs[self._model(answer)], WEIGHTS[self.notch])
        return list(np.argsort(-totals, kind="stable").tolist())

    def _paint(self, painter: Painter, rect: QRectF, answer: OneList) -> None:
        nbest, model, weight = answer.nbest, self._model(answer), WEIGHTS[self.notch]
        own, top = answer.log_probs[model], band(rect, 0, theme.px(26))
        cells = columns(top, SHARES)
        widest = max(text_width(text, 14, True) + 8 for text in (*nbest.hypotheses[:50], nbest.reference))
        size = max(min(14, 14 * cells[1].width() / widest), 11)
        painter.caption(cells[0].adjusted(0, 0, 8, 0), "said")
        said = nbest.reference or "Not known. Words that differ from the recogniser’s choice are marked."
        colour = theme.colour.good if nbest.reference else theme.colour.muted
        painter.text(cells[1].united(cells[-1]), said, colour, "left", size, bool(nbest.reference))
        titles = "no.", "heard", "recogniser", model, "total", "errors" * bool(nbest.reference)
        paint_header(painter, band(rect, top.height(), theme.px(20)), SHARES, titles, "<<>>>>")
        area, order = rect.adjusted(0, theme.px(49), 0, 0), self._order(answer)
        shown = order[: max(int(area.height() // theme.px(LOWEST)), 1)]
        ranks, totals = np.argsort(np.argsort(-nbest.scores, kind="stable")) + 1, nbest.totals(own, weight)
        for place, strip in stacked(area, shown, TALLEST):
            best, edits = place == order[0], answer.edits[place]
            if best:
                painter.box(strip, theme.colour.accent_soft, radius=5)
            was, words, heard, log_prob, total, errors = columns(strip, SHARES)
            painter.caption(was.adjusted(4, 0, 8, 0), str(ranks[place]))
            _paint_words(painter, words, edits, size, " " if " " in nbest.hypotheses[place] else "")
            painter.text(heard, number(nbest.scores[place], 2), align="right", size=13)
            painter.text(log_prob, number(own[place], 1), self.colour_of(model), "right", 13)
            painter.text(total, number(totals[place], 2), align="right", size=13, bold=best)
            if nbest.reference:
                colour = theme.colour.problem if edits.count else theme.colour.good
                painter.text(errors.adjusted(0, 0, -4, 0), str(edits.count), colour, "right", 13, best)
            working = f"{number(nbest.scores[place], 2)} + {weight:g} × {number(own[place], 2)}"
            tip = f"{nbest.hypotheses[place]}\n{working} = {number(totals[place], 2)}"
            self.canvas.spot(strip, place, tip)


def _paint_words(painter: Painter, rect: QRectF, edits: Edits, size: float, space: str) -> None:
    """A wrong word is marked, and a missing one leaves a marked gap."""
    left = rect.left()
    for heard, said in edits.words:
        wrong = heard.casefold() != said.casefold()
        width = text_width(heard or "  ", size, wrong)
        place = QRectF(left, rect.top(), min(width, rect.right() - left), rect.height())
        if place.width() <= 0:
            return
        if wrong:
            line = QPointF(0, place.center().y() - place.bottom() + theme.px(size * 0.65))
            painter.line(place.bottomLeft() + line, place.bottomRight() + line, theme.colour.problem, 1.5)
        painter.text(place, heard, theme.colour.problem if wrong else None, "left", size, wrong)
        left += width + text_width(space, size)
