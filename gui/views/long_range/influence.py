"""How much each earlier word matters to each model's next prediction."""

from PySide6.QtCore import QPointF, QRectF

from engine.api.long_range import GetInfluences, Influence, Influences
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.bars import paint_upright
from gui.widgets.controls import column
from gui.widgets.painter import Painter, text_width
from gui.widgets.token_grid import TokenGrid
from gui.wording import number, percent


class InfluenceView(AnswerView[Influences]):
    title = "Which words matter?"
    hint = "guesses moved by replacing each"
    needs = "text"
    interval = 1.0
    share = 0.05

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.grid = TokenGrid(self.picture("Influence of each word", self._paint))
        self.grid.bar.rangeChanged.connect(lambda _, end: self.grid.bar.setValue(end))
        self.setLayout(column(self.grid))

    def request(self) -> GetInfluences:
        return GetInfluences(self.context.selection.get("original", ""))

    def display(self, answer: Influences) -> None:
        self.grid.display(answer.passage.labels, theme.px(28))

    def tabulate(self, answer: Influences) -> Table:
        titles = [model.title for model in answer.models]
        rows: Table = list(zip(answer.passage.labels, *(model.moved for model in answer.models), strict=True))
        return [["token", *titles], *rows]

    def _paint(self, painter: Painter, rect: QRectF, answer: Influences) -> None:
        models = answer.models
        gutter = min(max(text_width(each.title, bold=True) for each in models) + 8, theme.px(90))
        area, foot = rect.adjusted(gutter, 0, 0, 0), theme.px(22)
        pitch = (rect.height() - foot - 4) / len(models)
        full = max(0.05, *(share for model in models for share in model.moved))
        for place, model in enumerate(models):
            band = QRectF(area.x(), place * pitch + 2, area.width(), pitch - 2)
            name = QRectF(0, band.y(), gutter - 6, band.height())
            colour = self.colour_of(model.title)
            painter.setClipping(False)
            painter.text(name, model.title, colour, "left", bold=True)
            painter.setClipRect(area)
            self._paint_model(painter, band, model, colour, full)
        for index, chip in self.grid.columns(area.adjusted(0, area.height() - foot, 0, 0)).items():
            self.grid.paint_token(painter, chip, index, None, answer.passage.unseen[index])
        painter.setClipping(False)

    def _paint_model(self, painter: Painter, band: QRectF, model: Influence, fill: str, full: float) -> None:
        blind, text = QRectF(), theme.px(14)
        for index, cell in self.grid.columns(band).items():
            share = model.moved[index]
            back = len(model.moved) - index
            tip = f"“{self.grid.labels[index]}”, {back} back. Other words in its place\n"
            tip += f"move {number(share, 4)} of the next word's probability."
            self.grid.canvas.spot(cell.intersected(band), (model.title, index), tip)
            if not share and model.context_length is not None and back > model.context_length:
                blind = blind.united(cell)
                continue
            height = (band.height() - text) * share / full
            bar = paint_upright(painter, cell, height, fill)
            above = QRectF(cell.x(), bar.y() - text, cell.width(), text)
            painter.text(above, percent(share).replace("<0.1%", "≈0"), theme.colour.muted, size=10)
        if blind.isValid():
            blind = blind.intersected(band).adjusted(1, text, -1, -1)
            painter.box(blind, theme.colour.field, radius=4)
            painter.caption(blind, "out of sight: exactly 0", "centre")
        painter.line(band.bottomLeft(), QPointF(band.right(), band.bottom()), theme.colour.border)
