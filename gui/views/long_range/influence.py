"""How much each earlier word matters to each model's next prediction."""

from PySide6.QtCore import QPointF, QRectF

from engine.api.long_range import GetInfluences, Influence, Influences
from gui import theme
from gui.context import Context
from gui.views.view import Table, View
from gui.widgets.canvas import Canvas
from gui.widgets.controls import column
from gui.widgets.painter import Painter, text_width
from gui.widgets.token_row import TokenRow
from gui.wording import number, percent


class InfluenceView(View):
    title = "Which words matter?"
    hint = "guesses moved by replacing each"
    needs = "text"
    interval = 1.0
    share = 0.05

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.answer: Influences | None = None
        self.canvas = Canvas("Influence of each word", self._paint)
        self.tokens = TokenRow(self.canvas.update)
        self.tokens.rangeChanged.connect(lambda _, end: self.tokens.setValue(end))
        self.setLayout(column(self.canvas, self.tokens, spacing=0))

    def request(self) -> GetInfluences:
        return GetInfluences(self.context.selection.get("original", ""))

    def draw(self, answer: Influences) -> None:
        self.answer = answer
        self.tokens.display(answer.passage.labels, theme.px(28))
        self.canvas.update()

    def table(self) -> Table | None:
        if not (answer := self.answer):
            return None
        titles = [self.status.runs[model.run].title for model in answer.models]
        rows: Table = list(zip(answer.passage.labels, *(model.moved for model in answer.models), strict=True))
        return [["token", *titles], *rows]

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        answer, runs = self.answer, self.status.runs
        if not answer or not (models := [each for each in answer.models if each.run < len(runs)]):
            return
        gutter = min(max(text_width(runs[each.run].title, bold=True) for each in models) + 8, theme.px(90))
        area, foot = rect.adjusted(gutter, 0, 0, 0), theme.px(22)
        columns, pitch = self.tokens.columns(area), (rect.height() - foot - 4) / len(models)
        full = max(0.05, *(share for model in models for share in model.moved))
        for place, model in enumerate(models):
            band = QRectF(area.x(), place * pitch + 2, area.width(), pitch - 2)
            colour = theme.run_colours(self.status)[model.run]
            painter.setClipping(False)
            painter.text(
                QRectF(0, band.y(), gutter - 6, band.height()),
                runs[model.run].title,
                colour,
                "left",
                bold=True,
            )
            painter.setClipRect(area)
            self._paint_model(painter, band, columns, model, colour, full)
        for index, cell in columns.items():
            chip = QRectF(cell.x(), rect.bottom() - foot, cell.width(), foot)
            self.tokens.paint_token(painter, chip, index, None, answer.passage.unseen[index])
        painter.setClipping(False)

    def _paint_model(
        self,
        painter: Painter,
        band: QRectF,
        columns: dict[int, QRectF],
        model: Influence,
        colour: str,
        full: float,
    ) -> None:
        blind, text = QRectF(), theme.px(14)
        for index, place in columns.items():
            cell, share = QRectF(place.x(), band.y(), place.width(), band.height()), model.moved[index]
            back = len(model.moved) - index
            tip = f"“{self.tokens.labels[index]}”, {back} back. Other words in its place\n"
            tip += f"move {number(share, 4)} of the next word's probability."
            self.canvas.spot(cell.intersected(band), (model.run, index), tip)
            if not share and model.sight is not None and back > model.sight:
                blind = blind.united(cell)
                continue
            height, width = (
                max((band.height() - text) * share / full, 1),
                min(cell.width() * 0.7, theme.px(22)),
            )
            bar = QRectF(cell.center().x() - width / 2, cell.bottom() - height, width, height)
            painter.box(bar, colour, radius=2)
            above = QRectF(cell.x(), bar.y() - text, cell.width(), text)
            painter.text(above, percent(share).replace("<0.1%", "≈0"), theme.colour.muted, size=10)
        if blind.isValid():
            blind = blind.intersected(band).adjusted(1, text, -1, -1)
            painter.box(blind, theme.colour.field, radius=4)
            painter.text(blind, "out of sight: exactly 0", theme.colour.muted, size=11)
        painter.line(band.bottomLeft(), QPointF(band.right(), band.bottom()), theme.colour.border)
