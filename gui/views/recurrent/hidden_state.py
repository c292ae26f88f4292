"""The hidden state as a heatmap: a column for each token, a row for each unit, a band for each layer."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.api.arrays import Ints
from engine.api.recurrent import GetHiddenStates, HiddenStates
from gui import theme
from gui.context import Context
from gui.views.recurrent.marks import SignalChoice, shade, unit_title
from gui.views.recurrent.order import arrange, steadiest
from gui.views.view import AnswerView, Table
from gui.widgets.bars import paint_upright
from gui.widgets.colour_key import ColourKey
from gui.widgets.controls import Note, TextField, button, column, row
from gui.widgets.painter import Painter
from gui.widgets.token_grid import TokenGrid
from gui.wording import number

THINNEST_ROW = 4
MOST_ROWS = 256
SETTLING = 4
"""The rows keep their places until the model has had this many times as many updates."""


class HiddenStateView(AnswerView[HiddenStates]):
    title = "Hidden state"
    needs = "text recurrent"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.order: Ints = np.zeros(0, int)
        """The unit in each row, the top layer's first. Every layer has as many rows."""
        self._arranged: tuple[object, int] = (None, 0)
        self._steadiest = 0

        self.sentence = self.showing("sentence", TextField("Sentence", "Type any sentence"))
        self.sentence.textEdited.connect(lambda text: context.select(sentence=text))
        self.sentence.editingFinished.connect(self._show_sentence)
        self.another = button("Another", self._pick, "small", "Take another sentence from the held-out text")
        self.signal = SignalChoice(context)
        self.key = ColourKey(110)
        self.note = Note()
        self.canvas = self.picture("Hidden state", self._paint)
        self.grid = TokenGrid(self.canvas)
        entry = row(self.sentence, self.signal, self.another, spacing=6)
        self.controls = (self.key,)
        self.setLayout(column(entry, self.note, self.grid, spacing=6))

    @property
    def unit(self) -> int:
        """The one that colours the words: the user's choice, or else one that holds its value for long."""
        return self._steadiest if self._chosen is None else self._chosen

    @property
    def _chosen(self) -> int | None:
        unit: int | None = self.context.selection.get("unit")
        return unit if unit is not None and self.answer and unit < self.answer.values.shape[1] else None

    def request(self) -> GetHiddenStates:
        chosen = self.context.selection
        return GetHiddenStates(chosen.get("sentence", ""), chosen.get("pick", 0), chosen.get("signal", ""))

    def display(self, answer: HiddenStates) -> None:
        self.grid.display(answer.passage.labels)
        self.key.display(answer.scale.limit, answer.scale.signed)
        self.signal.show_signals(answer.signals, answer.signal)
        self.note.display(answer.passage.note)
        if not self.sentence.isModified():
            self._show_sentence()

    def tabulate(self, answer: HiddenStates) -> Table:
        units = (f"{answer.signal}, {self._title(unit)}" for unit in range(answer.values.shape[1]))
        rows = zip(answer.passage.labels, answer.log_probs.tolist(), answer.values.tolist(), strict=True)
        body: Table = [[token, math.exp(log_prob), *values] for token, log_prob, values in rows]
        return [["token", "probability", *units], *body]

    def _show_sentence(self) -> None:
        self.sentence.setModified(False)
        if self.answer and not self.context.selection.get("sentence"):
            self.sentence.display(self.answer.passage.text)

    def _pick(self) -> None:
        self.sentence.setModified(False)
        self.context.select(sentence="", pick=self.context.selection.get("pick", 0) + 1)

    def _title(self, unit: int) -> str:
        return unit_title(self.status.run.config, unit)

    def _arrange(self, answer: HiddenStates, height: float) -> None:
        units = answer.values.shape[1] // answer.depth
        rows = min(max(int(height / answer.depth / theme.px(THINNEST_ROW)), 1), units, MOST_ROWS)
        subject = answer.passage.labels, answer.signal, rows, units, self.status.generation
        outgrown = answer.step > SETTLING * self._arranged[1] + 20 and self.canvas.pointer is None
        if subject != self._arranged[0] or outgrown or self.unit not in self.order:
            bands, chosen = [], -1 if self._chosen is None else self._chosen
            for first in reversed(range(0, answer.values.shape[1], units)):
                keep = chosen - first if first <= chosen < first + units else None
                before = self.order[(self.order >= first) & (self.order < first + units)] - first
                bands.append(first + arrange(answer.values[:, first : first + units], rows, keep, before))
            self.order = np.concatenate(bands)
            self._steadiest = self.context.selection["steady_unit"] = steadiest(answer.values, self.order)
            self._arranged = subject, answer.step
            shown = f"all {units} units" if rows == units else f"the {rows} liveliest of {units} units"
            shown += " a layer" * (answer.depth > 1)
            self.hinted.emit(f"{shown}, similar ones together; click a row")

    def _paint(self, painter: Painter, rect: QRectF, answer: HiddenStates) -> None:
        gutter, head, foot = theme.px(62), theme.px(22), min(theme.px(44), rect.height() // 7)
        area = rect.adjusted(gutter, 0, -1, 0)
        columns = self.grid.columns(area)
        if not columns:
            return
        heat = columns[min(columns)].united(columns[max(columns)]).intersected(area)
        heat.adjust(0, head + 4, 0, -foot - 4)
        self._arrange(answer, heat.height())
        colours = theme.diverging(answer.values[:, self.order], answer.scale.limit)
        tallest = max(float(-answer.log_probs.min()), 8.0)
        painter.setClipRect(area)
        for index, place in columns.items():
            chip = QRectF(place.x(), 0, place.width(), head)
            fill = shade(answer.values[index, self.unit], answer.scale)
            self.grid.paint_token(painter, chip, index, fill, answer.passage.unseen[index])
            painter.pixels(QRectF(place.x(), heat.y(), place.width(), heat.height()), colours[index, :, None])
            paint_upright(painter, place, foot * -answer.log_probs[index] / tallest, theme.colour.faint)
            self.canvas.spot(place.intersected(area), ("token", index), partial(self._token_tip, index))
        painter.setClipping(False)
        painter.box(heat, None, theme.colour.border)
        side = QRectF(0, rect.bottom() - foot, gutter - 6, foot)
        painter.caption(side, "surprise", "right")
        painter.caption(QRectF(0, 0, side.width(), head), "reads", "right")
        self._paint_rows(painter, heat, columns, answer.depth)

    def _paint_rows(self, painter: Painter, heat: QRectF, columns: dict[int, QRectF], depth: int) -> None:
        pitch, tall = heat.height() / len(self.order), heat.height() / depth
        chosen = heat.y() + (self.order.tolist().index(self.unit) + 0.5) * pitch
        for layer in range(depth if depth > 1 else 0):
            top = heat.bottom() - (layer + 1) * tall
            painter.box(QRectF(heat.x(), top - 1.5, heat.width(), 3 * (layer + 1 < depth)), theme.colour.card)
            name = QRectF(0, top + tall / 2 - theme.px(7), theme.px(56), theme.px(14))
            if abs(clash := name.center().y() - chosen) < theme.px(14):  # With the chosen unit's name.
                name.translate(0, math.copysign(theme.px(14), clash) - clash)
            painter.caption(name, f"layer {layer + 1}", "right")
        for place, unit in enumerate(self.order.tolist()):
            band = QRectF(heat.x(), heat.y() + place * pitch, heat.width(), pitch)
            tip = partial(self._unit_tip, unit, columns)
            self.canvas.spot(band, ("unit", unit), tip, self.selecting(unit=unit))
            if unit == self.unit:
                painter.box(band.adjusted(0, -0.5, 0, 0.5), None, theme.colour.ink, 1, 1.5)
                name = QRectF(0, band.center().y() - 10, theme.px(59), 20)
                painter.text(name, self._title(unit).partition(" of")[0], None, "right", 11, bold=True)
            elif self.canvas.hovered == ("unit", unit):
                painter.box(band, None, theme.colour.ink)

    def _unit_tip(self, unit: int, columns: dict[int, QRectF], at: QPointF) -> str:
        assert self.answer
        index = min(columns, key=lambda index: (not columns[index].contains(at), index))
        value = number(float(self.answer.values[index, unit]), 4, sign=self.answer.scale.signed)
        where = f"{self._title(unit).capitalize()}, after “{self.answer.passage.labels[index]}”"
        return f"{where}\n{self.answer.signal} = {value}"

    def _token_tip(self, index: int, _: QPointF) -> str:
        assert self.answer
        passage, log_prob = self.answer.passage, float(self.answer.log_probs[index])
        lines = [
            f"P({passage.labels[index]}) = {number(math.exp(log_prob), 4)}",
            f"surprise: {number(-log_prob / math.log(2), 2)} bits",
            f"{self._title(self.unit)}: {number(float(self.answer.values[index, self.unit]), 4)}",
        ]
        lines += ["Rare or never seen, so it is read as the rare token."] * passage.unseen[index]
        return "\n".join(lines)
