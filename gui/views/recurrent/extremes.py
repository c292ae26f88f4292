"""The places in the training text where one unit is highest and lowest."""

from PySide6.QtCore import QRectF

from engine.api.recurrent import Extremes, GetExtremes
from gui import theme
from gui.views.recurrent.marks import chosen_unit, paint_lead_up, shade, unit_title
from gui.views.view import PictureView, Table
from gui.widgets.painter import Painter
from gui.wording import number


class ExtremesView(PictureView[Extremes]):
    title = "What excites it"
    needs = "text recurrent"
    interval = 3.0

    def placeholder(self) -> str:
        return "Reading the text…"

    def request(self) -> GetExtremes:
        return GetExtremes(chosen_unit(self.context), self.context.selection.get("signal", ""))

    def display(self, answer: Extremes) -> None:
        self.hinted.emit(f"{unit_title(self.status.run.config, answer.unit)}, in {answer.tokens:,} tokens")

    def tabulate(self, answer: Extremes) -> Table:
        places = (*answer.highest, *answer.lowest)
        return [("text", "value"), *(("".join(each.pieces).strip(), each.values[-1]) for each in places)]

    def paint(self, painter: Painter, rect: QRectF, answer: Extremes) -> None:
        lines = max(int(rect.height() / theme.px(19)) - 2, 2)
        pitch, room = min(rect.height() / (lines + 2), theme.px(22)), theme.px(46)
        line = QRectF(0, 0, rect.width(), pitch)
        highest, lowest = answer.highest[: lines - lines // 2], answer.lowest[: lines // 2]
        for name, places in ("Highest", highest), ("Lowest", lowest):
            painter.caption(line, f"{name}, just after the word in bold")
            line.translate(0, pitch)
            for index, place in enumerate(places):
                shades = [shade(value, answer.scale) for value in place.values]
                paint_lead_up(painter, line.adjusted(0, 0, -room, 0), place.pieces, shades)
                value = place.values[-1]
                painter.caption(line, number(value, 2, answer.scale.signed), "right")
                self.canvas.spot(QRectF(line), (name, index), f"Its value: {number(value, 4)}")
                line.translate(0, pitch)
