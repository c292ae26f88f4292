"""Each model at its tuned weight, on the tuning lists and then on the test lists."""

from typing import NamedTuple

from PySide6.QtCore import QRectF

from engine.api.comparison import MIXTURE
from engine.api.rescoring import CompareRescoring, Comparison
from gui import theme
from gui.context import Context
from gui.views.rescoring.base import ListsView, rate
from gui.views.view import PictureView, Table
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.painter import Painter

SHARES = (30, 14, 28, 28)


class Line(NamedTuple):
    name: str
    weight: float | None
    tuning: float
    test: float | None


def lines_of(answer: Comparison) -> list[Line]:
    models = (Line(title, each.weight, each.tuned, each.test) for title, each in answer.models.items())
    return [Line("Recogniser", 0, *answer.before), *models, Line("Oracle", None, *answer.oracle)]


class ResultsView(ListsView[Comparison], PictureView[Comparison]):
    title = "At the tuned weights"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.controls = (self.test_button(),)

    def request(self) -> CompareRescoring:
        return CompareRescoring(self.lists, self.tested)

    def display(self, answer: Comparison) -> None:
        self.hinted.emit(f"{answer.name}; word error rate")
        tests = [each.test for each in answer.models.values() if each.test is not None]
        self.tell(tested_lists=bool(tests), wer_test_worst=max(tests, default=None))

    def tabulate(self, answer: Comparison) -> Table:
        return [("chooser", "weight", "tuning word error rate", "test word error rate"), *lines_of(answer)]

    def paint(self, painter: Painter, rect: QRectF, answer: Comparison) -> None:
        tuning, test = answer.counts
        titles = "", "weight", f"{tuning:,} tuning lists", f"{test:,} test lists"
        paint_header(painter, band(rect, 0, theme.px(20)), SHARES, titles, "<^<<")
        lines = lines_of(answer)
        full = max(max(line.tuning, line.test or 0) for line in lines) or 1
        for line, strip in stacked(rect.adjusted(0, theme.px(23), 0, 0), lines, 44):
            name, weight, *cells = columns(strip, SHARES)
            colour = theme.colour.good if line is lines[-1] else self.colour_of(line.name)
            painter.name(name, line.name, colour)
            painter.text(weight, "" if line.weight is None else f"{line.weight:g}", size=13)
            for cell, wer in zip(cells, (line.tuning, line.test if self.tested else None), strict=True):
                figure, meter = columns(cell, (theme.px(52), max(cell.width() - theme.px(52), 1)), 6)
                if wer is not None:
                    painter.text(figure, rate(wer), align="left", size=13, bold=cell is cells[1])
                    painter.meter(meter, wer / full, colour)
                elif line is lines[0] and not self.tested:
                    painter.caption(cell, "press Test")
            self.canvas.spot(strip, line.name, self._tip(line, answer))

    def _tip(self, line: Line, answer: Comparison) -> str:
        if line.weight is None:
            return "The best that any choice from these lists could do"
        mixed = " + ".join(f"{share:.2f} × {title}" for title, share in answer.mixture.items())
        return (
            f"{mixed if line.name == MIXTURE and mixed else line.name}\n{line.tuning:.2%} on the tuning lists"
        )
