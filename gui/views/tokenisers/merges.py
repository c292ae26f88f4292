"""Byte-pair encoding one merge at a time, and what each buys. The selection's `merges` says how many."""

import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker

from engine.api.tokenisers import GetMerging, Merging
from gui import theme
from gui.context import Context
from gui.views.chart import ChartView
from gui.views.tokenisers.chips import NAMES, paint_chips
from gui.views.view import AnswerView, Table
from gui.widgets.chart import Curve
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.controls import button, column, row, slider
from gui.widgets.frame import Scale
from gui.widgets.painter import Painter

UNITS = ((1, "tokens"), (1e3, "thousand tokens"), (1e6, "million tokens"))
SHARES = (1.1, 3.4, 2.2, 1.7)


class MergingView(AnswerView[Merging]):
    needs = "text"

    @property
    def frozen(self) -> bool:
        return True

    def request(self) -> GetMerging:
        merges = str(self.context.selection.get("merges", ""))
        return GetMerging(
            self.context.selection.get("sentence", ""), int(merges) if merges.isdecimal() else 0
        )


class MergesView(MergingView):
    title = "Byte-pair encoding"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.sentence = self.entry("sentence", "Type a sentence")
        self.slider = slider("Merges", 1, 0, lambda merges: context.select(merges=merges))
        self.next = button("Next merge", self._merge_once, "small", "Join the commonest pair")
        self.skip = button("Next in this sentence", self._skip, "small", "Go on until the sentence changes")
        self.canvas = self.picture("The merges, and the sentence after them", self._paint)
        self.setLayout(
            column(self.sentence, row(self.next, self.skip, self.slider, grow=self.slider), self.canvas)
        )

    def _merge_once(self) -> None:
        self.context.select(merges=self.request().merges + 1)

    def _skip(self) -> None:
        if self.answer and self.answer.next_change:
            self.context.select(merges=self.answer.next_change)

    def display(self, answer: Merging) -> None:
        most = len(answer.lengths) - 1
        self.sentence.display(answer.text)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(most)
            if not self.slider.isSliderDown():
                self.slider.setValue(answer.done)
        self.next.setEnabled(answer.done < most)
        self.skip.setEnabled(bool(answer.next_change))
        self.hinted.emit(
            f"{answer.done:,} of {most:,} merges: a vocabulary of {answer.smallest + answer.done:,}"
        )
        self.context.report(merges_done=answer.done, all_merged=answer.done == most)

    def tabulate(self, answer: Merging) -> Table:
        return [
            ("merge", "left", "right", "new token", "times"),
            *((at, *merge) for at, merge in answer.nearby.items()),
        ]

    def _paint(self, painter: Painter, rect: QRectF, answer: Merging) -> None:
        left, right = columns(rect, (6, 5), theme.px(18))
        line, colour = theme.px(21), self.colour_of(answer.title)
        painter.caption(band(left, 0, line), f"The sentence is now {len(answer.labels):,} tokens")
        fills = [
            theme.tint(colour, 0.55 if made == answer.done else 0.2) if made else theme.colour.grid
            for made in answer.made_by
        ]
        for index, chip in enumerate(
            paint_chips(painter, left.adjusted(0, line + 2, 0, 0), answer.labels, fills)
        ):
            if made := answer.made_by[index]:
                self.canvas.spot(chip, index, f"Made by merge {made:,}", self.selecting(merges=made))
        titles = "", "commonest pair", "new token", "times"
        paint_header(painter, band(right, 0, line), SHARES, titles, "><<>")
        room = max(int(right.height() / line) - 1, 2)
        numbers = [number for number in answer.nearby if number <= answer.done + 1][-room:]
        for number, place in stacked(right.adjusted(0, line + 2, 0, 0), numbers, 21):
            merge, latest, coming = answer.nearby[number], number == answer.done, number > answer.done
            painter.box(place, theme.tint(colour, 0.2) if latest else None, radius=4)
            ink = theme.colour.muted if coming else theme.colour.ink
            at, parts, made_cell, times = columns(place, SHARES)
            painter.caption(at.adjusted(-6, 0, 0, 0), "next" if coming else f"{number:,}", "right")
            painter.text(parts, f"{merge.left} + {merge.right}", ink, "left", 13)
            painter.text(made_cell, merge.made, ink, "left", 13, latest)
            painter.text(times.adjusted(0, 0, -4, 0), f"{merge.times:,}", ink, "right")
            tip = f"It shortens the training text by {merge.times:,} tokens"
            self.canvas.spot(place, ("merge", number), tip, self.selecting(merges=number))


class TradeView(MergingView, ChartView[Merging]):
    title = "Vocabulary against length"
    hint = "of the training text"
    across = Scale("tokens in the vocabulary", whole=True)

    def display(self, answer: Merging) -> None:
        unit, name = next((unit, name) for unit, name in UNITS if answer.lengths[0] < 900 * unit)
        self.chart.up = Scale(name)
        sizes, heights = answer.smallest + np.arange(len(answer.lengths)), answer.lengths / unit
        colour, now = self.colour_of(answer.title), slice(answer.done, answer.done + 1)
        name, label = f"After {answer.done:,} merges", f"now {answer.lengths[answer.done]:,}"
        curves = [Curve(name, sizes[now], heights[now], theme.colour.ink, label=label, marker=3)]
        for each in answer.others:
            at = [each.vocabulary], [each.length / unit]
            curves.append(Curve(NAMES[each.tokens], *at, self.colour_of(each.title), marker=0))
        curves.append(Curve(NAMES["bpe"], sizes[: now.stop], heights[: now.stop], colour))
        across, up = np.concatenate([curve.points for curve in curves]).T
        self.chart.display(curves, (0, 1.04 * max(across.max(), sizes[-1])), (0, 1.08 * up.max()))

    def tabulate(self, answer: Merging) -> Table:
        rows = (
            ("subwords", answer.smallest + at, length) for at, length in enumerate(answer.lengths.tolist())
        )
        others = ((NAMES[each.tokens].lower(), each.vocabulary, each.length) for each in answer.others)
        return [("tokens", "vocabulary", "length"), *others, *rows]
