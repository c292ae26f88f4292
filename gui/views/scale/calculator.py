"""Parameters and storage for any sizes. The selection holds their `shape`, and the model `to_detail`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, QSignalBlocker
from PySide6.QtWidgets import QGridLayout, QSlider

from engine.api.catalogue import MODELS
from engine.api.generation import GetPreview
from engine.api.preview import Preview
from engine.api.scale import BYTES, GetSizes, Shape, WeightGroup
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.columns import band, columns, side_by_side, stacked
from gui.widgets.controls import button, column, slider
from gui.widgets.form import SettingRow
from gui.widgets.painter import Painter
from gui.wording import amount, byte_size, power_of_ten

SIZES = {"vocabulary": 7, "window": 6, "embedding": 5, "hidden": 5, "depth": 2}
"""Each slider's length, in powers of ten."""
NOTCHES = 20
"""To each power of ten."""
PLAINLY = {
    "embedding table": "word vectors",
    "position table": "position vectors",
    "attention weights": "heads’ matrices",
    "MLP weights": "MLPs’ matrices",
    "gains": "scale factors",
}
"""Roles, as the course calls them."""
Sizes = dict[str, tuple[WeightGroup, ...]]


def possible_ngrams(shape: Shape) -> str:
    """|V| to the power of c + 1, which may be far too large for a float."""
    power = (shape.window + 1) * math.log10(shape.vocabulary)
    return amount(10**power) if power < 300 else f"about {power_of_ten(round(power))}"


class CalculatorView(AnswerView[Sizes]):
    title = "How big would it be?"
    hint = "in weights; click a model for its parts"
    needs = "text"
    apart = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.fields = {
            name: SettingRow(context, Shape.model_fields[name], partial(self._set, name))
            for name in (*SIZES, "biases", "tied")
        }
        self.sliders: dict[str, QSlider] = {}
        grid = QGridLayout()
        grid.setHorizontalSpacing(theme.px(12))
        grid.setVerticalSpacing(theme.px(4))
        for field in self.fields.values():
            field.setFixedWidth(theme.px(208))
        for line, (name, decades) in enumerate(SIZES.items()):
            slide = partial(self._slide, name)
            self.sliders[name] = slider(f"{name}, on a log scale", decades * NOTCHES, 0, slide)
            grid.addWidget(self.fields[name], line, 0)
            grid.addWidget(self.sliders[name], line, 1)
        use_mine = partial(context.send, GetPreview(), self._show_mine)
        self.mine = button("Use my model’s sizes", use_mine, "small", "Those of the selected network")
        self.again = button("Start again", lambda: self._show(Shape()), "small")
        for line, each in enumerate((self.fields["biases"], self.fields["tied"], self.mine, self.again)):
            grid.addWidget(each, line, 2)
        self.canvas = self.picture("Parameters and storage", self._paint, (700, 300))
        self.setLayout(column(grid, self.canvas, spacing=12))

    @property
    def shape(self) -> Shape:
        """A lesson gives one as a table of its fields."""
        return Shape.model_validate(self.context.selection.get("shape") or {})

    def request(self) -> GetSizes:
        return GetSizes(self.shape)

    def display(self, answer: Sizes) -> None:
        if "shape" in self.context.selection:
            largest = max(sum(part.size for part in parts) for parts in answer.values())
            self.context.report(calculated_window=self.shape.window, calculated=largest)
            self.context.report(calculated_transformer=sum(part.size for part in answer["transformer"]))

    def follow(self) -> None:
        self.mine.setEnabled(self.status.run.learns)
        if not self.is_new("shape", shape := self.shape):
            return
        for name, field in self.fields.items():
            field.display(getattr(shape, name))
        for name, each in self.sliders.items():
            if self._value_at(name, each.value()) != getattr(shape, name):
                with QSignalBlocker(each):
                    each.setValue(round(math.log10(getattr(shape, name)) * NOTCHES))

    def readouts(self) -> Sequence[tuple[str, str]]:
        parts = self.answer[self._picked(self.answer)] if self.answer else ()
        return [("Weights", f"{sum(part.size for part in parts):,}")]

    def _picked(self, answer: Sizes) -> str:
        return next((each for each in answer if each == self.context.selection.get("to_detail")), "window")

    def tabulate(self, answer: Sizes) -> Table:
        rows = [
            (MODELS[model].title, part.symbol, part.formula, part.size, part.size * BYTES)
            for model, parts in answer.items()
            for part in parts
        ]
        return [("model", "part", "shape", "parameters", "bytes"), *rows]

    def _value_at(self, name: str, notch: int) -> int:
        return max(round(float(f"{10 ** (notch / NOTCHES):.2g}")), 2 if name == "vocabulary" else 1)

    def _slide(self, name: str, notch: int) -> None:
        self._set(name, self._value_at(name, notch))

    def _set(self, name: str, value: Any) -> None:
        self._show(self.with_setting(self.shape, name, value))

    def _show_mine(self, preview: Preview) -> None:
        self._show(Shape.of(self.status.run.config, preview.vocabulary))

    def _show(self, shape: Shape) -> None:
        self.context.select(shape=shape)

    def _paint(self, painter: Painter, rect: QRectF, answer: Sizes) -> None:
        picked = self._picked(answer)
        totals = {model: sum(part.size for part in parts) for model, parts in answer.items()}
        line = theme.px(21)
        for model, chip in side_by_side(band(rect, 1, 2 * line + 8).adjusted(1, 0, -1, 0), list(answer), 6):
            colour, inside = theme.model_colour(model), chip.adjusted(8, 4, -8, -4)
            rim = colour if model == picked else theme.colour.border
            painter.box(chip, theme.tint(colour, 0.12) if model == picked else None, rim, 6)
            painter.name(band(inside, 0, line), MODELS[model].title, colour, model == picked)
            painter.text(band(inside, line, line), amount(totals[model]), align="left", size=14, bold=True)
            self.canvas.spot(chip, model, f"{totals[model]:,} weights", self.selecting(to_detail=model))
        parts = sorted(answer[picked], key=lambda part: -part.size)
        for part, strip in stacked(rect.adjusted(4, 3 * line, -4, -2 * line), parts, 34):
            role, formula, meter, count = columns(strip, (19, 28, 38, 15))
            painter.text(role, PLAINLY.get(part.role, part.role), align="left", size=13)
            painter.text(formula, part.formula, theme.colour.muted, "left")
            painter.meter(meter, max(part.size / parts[0].size, 0.004), theme.model_colour(picked))
            painter.text(count, amount(part.size), align="right", size=13)
            tip = (
                f"{part.symbol}: {part.formula} = {part.size:,}\n{part.size / totals[picked]:.1%} of them all"
            )
            self.canvas.spot(strip, (picked, part.role), tip)
        foot = band(rect, rect.height() - 2 * line, line).adjusted(4, 0, -4, 0)
        painter.line(foot.topLeft(), foot.topRight(), theme.colour.border)
        stored = (
            f"{totals[picked]:,} weights take {byte_size(totals[picked] * BYTES)}, at {BYTES} bytes each."
        )
        painter.text(foot, stored, align="left", size=13)
        if "window" in MODELS[picked].traits:
            counted = f"Counting stores only the n-grams that occur, of {possible_ngrams(self.shape)}."
            painter.caption(band(foot, line, line), counted)
