"""A sweep as a table, under the choice that validation makes."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from engine.api.sweeps import wording
from engine.api.sweeps.curves import chart_of
from engine.api.sweeps.requests import SweepStatus
from gui import theme
from gui.context import Context
from gui.views.sweeps.base import OPEN, SweepView, curve_colours
from gui.widgets.canvas import calling
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.controls import Note, column, scrolling
from gui.widgets.painter import Painter, text_width

HEAD, ROW = 32, 20


class SweepTableView(SweepView):
    title = "Results"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.verdict = Note("", 13)
        self.canvas = self.picture("The sweep's results", self._paint)
        self.controls = [self.test_button()]
        self.setLayout(column(self.verdict, scrolling(self.canvas), spacing=4))

    def display(self, answer: SweepStatus) -> None:
        sweep = self.pictured
        self.verdict.display(wording.verdict(sweep) if sweep else "")
        self.canvas.setMinimumHeight(theme.px(HEAD + ROW * len(sweep.points)) if sweep else 0)

    def _paint(self, painter: Painter, rect: QRectF, answer: SweepStatus) -> None:
        if not (sweep := self.pictured):
            painter.note(rect, "Each combination gets a row here, with its mean and spread over the seeds.")
            return
        chart, rect = chart_of(sweep), rect.adjusted(4, 0, -6, 0)
        pairs = zip(chart.series, curve_colours(chart), strict=True)
        colours = {mark.point: colour for series, colour in pairs for mark in series.marks}
        head, *rows = wording.table(sweep, self.tested)
        head = ["\n".join(title.split(" ", 1)) for title in head]
        widths = _widths(head, rows)
        # Seeds, sizes and times give way in a narrow card. The tip has them all.
        varied, count = len(sweep.plan.vary), len(head)
        while count > len(head) - 3 and sum(widths[:count]) > rect.width() + 10:
            count -= 1
        # Then the type does, so that no figure is cut short.
        zoom = min(1.0, rect.width() / max(sum(widths[:count]) - 10, 1))
        with self.canvas.zoomed(painter, rect, zoom) as rect:
            aligns = "<".ljust(count, ">")
            paint_header(painter, band(rect, 0, theme.px(HEAD) - 1), widths[:count], head[:count], aligns)
            for index, (row, strip) in enumerate(stacked(rect.adjusted(0, theme.px(HEAD), 0, 0), rows, 28)):
                best, key = sweep.points[index] is sweep.best, ("point", index)
                if best or self.canvas.hovered == key:
                    shade = theme.tint(colours[index], 0.13) if best else theme.colour.grid
                    painter.box(strip.adjusted(-4, 1, 4, -1), shade, radius=5)
                first, *cells = columns(strip, widths[:count])
                painter.name(first, row[0], colours[index], best)
                for at, (cell, text) in enumerate(zip(cells, row[1:], strict=False), 1):
                    ink = theme.colour.muted if at >= len(head) - 3 else None
                    busy = at == varied and text == "–" and index in answer.under_way
                    painter.text(cell, "training…" if busy else text, ink, "right", 12.5, best and not ink)
                tip = "\n".join(
                    f"{' '.join(title.split())}: {text}" for title, text in zip(head, row, strict=True)
                )
                trial = self.typical_run(index) if sweep is answer.sweep else None
                click = None if trial is None else calling(self.open_run, trial)
                self.canvas.spot(strip, key, tip + f"\n{OPEN}" * bool(click), click)


def _widths(head: Sequence[str], rows: Sequence[Sequence[str]]) -> list[float]:
    """What each column needs, with its gap. The first has room for a dot of the curve's colour."""
    widths = []
    for title, *cells in zip(head, *rows, strict=True):
        lines = (text_width(line, 11) for line in title.split("\n"))
        widths.append(11 + max(*lines, *(text_width(cell, 12.5, bold=True) for cell in cells)))
    return [widths[0] + theme.px(9) + 8, *widths[1:]]
