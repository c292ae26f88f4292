"""The user's networks and some published ones, on log axes of depth, data and parameters."""

import math
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from engine.api.scale import BYTES, ListNetworks, Sized, published
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns, stacked
from gui.widgets.controls import column, scrolling
from gui.widgets.painter import Painter, text_width
from gui.wording import amount, byte_size, power_of_ten

ROW = 30


class Axis(NamedTuple):
    title: str
    field: str
    decades: float
    step: int

    def at(self, cell: QRectF, power: float) -> float:
        return cell.x() + cell.width() * power / self.decades

    def ticks(self, cell: QRectF) -> list[tuple[int, float]]:
        """Each labelled power of ten, with its place."""
        return [(power, self.at(cell, power)) for power in range(0, int(self.decades) + 1, self.step)]


AXES = (
    Axis("Depth, in layers", "layers", 2.7, 1),
    Axis("Data, in tokens or examples", "data", 14.5, 3),
    Axis("Parameters", "parameters", 13, 3),
)
SHARES = (22, 16, 31, 31)


def ratio(theirs: int, own: int) -> str:
    times = theirs / own
    return f"{amount(float(f'{times:.3g}')) if times >= 100 else f'{times:.3g}'} ×"


class LadderView(AnswerView[tuple[Sized, ...]]):
    title = "Yours and theirs"
    hint = "log axes; the models of every lesson that you open appear here"
    asks = ListNetworks()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.own: tuple[Sized, ...] = ()
        self.head = Canvas("Axes", self._paint_head, inert=True)
        self.head.setFixedHeight(theme.px(36))
        self.rows = Canvas("Models by size", self._paint_rows)
        self.detail = Canvas("The picked model", self._paint_detail, inert=True)
        self.detail.setFixedHeight(theme.px(98))
        self.setLayout(column(self.head, scrolling(self.rows), self.detail, spacing=3))

    @property
    def models(self) -> list[Sized]:
        return sorted((*self.own, *published()), key=lambda model: -model.parameters)

    @property
    def picked(self) -> Sized:
        key = self.context.selection.get("sized")
        return next((model for model in self.models if (model.name, model.source) == key), published()[-1])

    def display(self, own: tuple[Sized, ...]) -> None:
        # Several lessons open on the same network. The first, which is the selected one, stands for all.
        distinct: dict[object, Sized] = {}
        for model in own:
            distinct.setdefault((model.kind, model.layers, model.parameters, model.data), model)
        self.own = tuple(distinct.values())
        self.rows.setMinimumHeight(theme.px(ROW) * len(self.models))

    def table(self) -> Table:
        rows = [
            (each.name, each.layers, each.data or None, each.data_is, each.parameters, each.source)
            for each in self.models
        ]
        return [("model", "layers", "data", "counted in", "parameters", "source"), *rows]

    def _cells(self, strip: QRectF) -> list[QRectF]:
        """The same with or without a scroll bar."""
        return columns(QRectF(6, strip.y(), self.head.width() - theme.px(20), strip.height()), SHARES, 18)

    def _pick(self, model: Sized, _: QPointF) -> None:
        self.context.select(sized=(model.name, model.source))
        self.context.report(read_source=bool(model.year))

    def _paint_head(self, painter: Painter, rect: QRectF) -> None:
        line = rect.height() / 2
        for axis, cell in zip(AXES, self._cells(rect)[1:], strict=True):
            painter.text(
                band(cell, 0, line).adjusted(-4, 0, 14, 0), axis.title, align="left", size=12.5, bold=True
            )
            for power, x in axis.ticks(cell):
                name = f"{10**power:,}" if power <= 3 else power_of_ten(power)
                painter.caption(QRectF(x - 30, line, 60, line), name, "centre")

    def _paint_rows(self, painter: Painter, rect: QRectF) -> None:
        strips, faint = stacked(rect, self.models, 64), theme.tint(theme.colour.faint, 0.35)
        painter.box(strips[self.models.index(self.picked)][1], theme.colour.accent_soft, radius=6)
        for axis, cell in zip(AXES, self._cells(rect)[1:], strict=True):
            for _, x in axis.ticks(cell):
                painter.line(QPointF(x, 0), QPointF(x, strips[-1][1].bottom()), faint)
        for model, strip in strips:
            self._paint_model(painter, strip, model)
            data = f"{model.data:,} {model.data_is}\n" * bool(model.data)
            tip = f"{model.layers:,} deep\n{data}{model.parameters:,} parameters"
            self.rows.spot(strip, (model.name, model.source), tip, partial(self._pick, model))

    def _paint_model(self, painter: Painter, strip: QRectF, model: Sized) -> None:
        name, *cells = self._cells(strip)
        colour = theme.colour.muted if model.year else theme.model_colour(model.kind)
        middle, line = strip.height() / 2, theme.px(14)
        title = model.name if model.year or model.pretrained else f"Your {model.name}"
        painter.name(band(name, middle - line, line), title, colour, bold=not model.year)
        under = band(name, middle, line).adjusted(theme.px(9) + 7, 0, 10, 0)
        where = model.source if model.pretrained else f"of “{model.source}”"
        painter.caption(under, str(model.year or where))
        for axis, cell in zip(AXES, cells, strict=True):
            value, size = getattr(model, axis.field), theme.px(5)
            if not value:
                painter.caption(cell, "no count of tokens to hand")
                continue
            end = QPointF(axis.at(cell, math.log10(value)), cell.center().y() + theme.px(6))
            painter.line(QPointF(cell.x(), end.y()), end, theme.tint(colour, 0.45), 3)
            painter.dot(end, size, colour)
            width = text_width(amount(value), 11.5, True) + 2
            left = min(max(end.x() - width / 2, cell.x() - 4), cell.right() + 8 - width)
            above = QRectF(left, end.y() - size - line - 1, width, line)
            painter.text(above, amount(value), size=11.5, bold=not model.year)

    def _paint_detail(self, painter: Painter, rect: QRectF) -> None:
        model = self.picked
        painter.box(rect, theme.colour.field, radius=6)
        area, line = rect.adjusted(12, 8, -12, -8), (rect.height() - 16) / 4
        kind = f"{model.kind}, {model.year}" if model.year else f"from “{model.source}”"
        kind = "pretrained" if model.pretrained else kind
        painter.text(band(area, 0, line), f"{model.name}: {kind}", align="left", size=13, bold=True)
        stored = byte_size(model.parameters * BYTES)
        facts = f"{amount(model.parameters)} parameters ({stored} at {BYTES} bytes each)"
        facts += f", from {amount(model.data)} {model.data_is}." if model.data else "."
        painter.text(band(area, line, line), facts, align="left", size=12.5)
        own = next((each for each in self.own if not each.pretrained), None)
        if own and model is not own:
            depth, data, size = (ratio(getattr(model, axis.field), getattr(own, axis.field)) for axis in AXES)
            data = f" {data} the data," * bool(model.data)
            words = f"Against your {own.name}: {depth} the depth,{data} {size} the parameters."
            painter.text(band(area, 2 * line, line), words, align="left", size=12.5)
        if model.year:
            painter.caption(band(area, 3 * line, line), f"Source: {model.source}")
