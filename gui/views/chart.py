"""A view that is one line chart. It stands apart from `view.py`, as charts are slow to import."""

from typing import ClassVar

from gui.context import Context
from gui.views.view import A, AnswerView
from gui.widgets.chart import LineChart
from gui.widgets.controls import column
from gui.widgets.frame import Scale


class ChartView(AnswerView[A]):
    """`display` gives the chart its curves."""

    across: ClassVar[Scale]
    up: ClassVar[Scale] = Scale()
    chart_type: ClassVar[type[LineChart]] = LineChart

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.chart = self.chart_type(self.across, self.up)
        self.body = column(self.chart, spacing=2)
        self.setLayout(self.body)
        self.failed.connect(lambda problem: self.chart.setVisible(not problem))
