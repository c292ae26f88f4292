"""Any of the models mixed, with weights fitted on the validation text."""

from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, QRectF

from engine.api.comparison import MIXTURE, ONE_TOKENISER, Entry, FitMixture
from engine.api.generation import Ensemble
from engine.api.scores import SPLITS
from gui import theme
from gui.context import Context
from gui.views.comparison.comparing import ComparingView
from gui.views.comparison.measures import MEASURES
from gui.views.view import Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns, side_by_side, stacked
from gui.widgets.controls import column
from gui.widgets.painter import Painter
from gui.wording import perplexity


def by_fitting(view: ComparingView[Any]) -> Ensemble:
    left_out = view.context.selection.get("unmixed", ())
    return Ensemble(MIXTURE, tuple(title for title in view.mixable if title not in left_out))


class MixtureView(ComparingView[Entry]):
    title = "Mix any"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = Canvas("Weights of the mixture", self._paint, (330, 200))
        self.controls = self.dynamic_button(), self.test_button()
        self.setLayout(column(self.canvas))

    def follow(self) -> None:
        self.canvas.update()

    def request(self) -> FitMixture:
        return FitMixture(by_fitting(self).members, self.dynamic, self.quick, self.tested)

    def display(self, answer: Entry) -> None:
        self.hinted.emit(self.age.rstrip("; "))

    def tabulate(self, answer: Entry) -> Table:
        return [("model", "weight"), *answer.weights.items()]

    def _toggle(self, title: str, _: QPointF) -> None:
        self.context.select(unmixed=tuple(sorted({*self.context.selection.get("unmixed", ())} ^ {title})))

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        titles, members = self.mixable, by_fitting(self).members
        if len(titles) < 2:
            painter.note(rect, self.too_few)
            return
        entry = self.answer if self.answer and tuple(self.answer.weights) == members else None
        head, foot = theme.px(22), theme.px(58)
        words = "Weights fitted on the validation text"
        if entry and "valid" not in entry.scores:
            words = "Equal weights: no validation text to fit on"
        painter.text(band(rect, 0, head), words, theme.colour.muted, "left")
        if self.several_tokenisers:
            note = band(rect, rect.height() - theme.px(30), theme.px(30))
            painter.text(note, ONE_TOKENISER, theme.colour.muted, "left", 11, wrap=True)
            rect = rect.adjusted(0, 0, 0, -note.height() - 2)
        weights = entry.weights if entry else {}
        for title, strip in stacked(rect.adjusted(0, head, 0, -foot - 6), titles, 76):
            self._paint_member(painter, strip, title, title in members, weights.get(title))
        bottom = band(rect, rect.height() - foot, foot)
        painter.box(bottom, theme.colour.field, radius=6)
        if not entry:
            painter.note(bottom, "Fitting…" if len(members) > 1 else "Tick two models or more.")
            return
        scores = [each for each in entry.scores.items() if self.tested or each[0] != "test"]
        for (split, score), cell in side_by_side(bottom, scores):
            name = f"{SPLITS[split]}{' sample' * score.sampled}"
            name = f"dynamic, {name}" if entry.dynamic else f"{name} perplexity"
            painter.caption(band(cell, theme.px(7), theme.px(16)), name, "centre")
            figure = band(cell, theme.px(25), theme.px(26))
            painter.text(figure, perplexity(score.perplexity), size=20, bold=True)
            said = (f"{each.name} {each.text(score)}" for each in MEASURES)
            self.canvas.spot(cell, split, "\n".join(said))

    def _paint_member(
        self, painter: Painter, strip: QRectF, title: str, ticked: bool, weight: float | None
    ) -> None:
        name, meter, figure = columns(strip, (34, 50, 16), 6)
        colour, size = self.colour_of(title), theme.px(15)
        box = QRectF(name.x() + 1, name.center().y() - size / 2, size, size)
        painter.box(box, colour if ticked else None, colour, 4, 1.3)
        painter.text(box, "✓" * ticked, theme.colour.card, size=11, bold=True)
        painter.text(
            name.adjusted(size + 8, 0, 0, 0), title, None if ticked else theme.colour.muted, "left", 12.5
        )
        painter.share(meter, weight or 0, colour)
        if weight is not None:
            painter.text(figure, f"{weight:.2f}", align="right", size=13, bold=True)
        tip = f"Click to {'leave it out' if ticked else 'mix it in'}"
        tip = tip if weight is None else f"{title} has weight {weight:.4f}\n{tip}"
        self.canvas.spot(strip, title, tip, partial(self._toggle, title))
