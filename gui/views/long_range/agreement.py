"""How often each model picks the verb that agrees with its subject, against the distance between them."""

from PySide6.QtCore import Qt

from engine.api.jobs import Progress
from engine.api.long_range import Agreement, GetAgreement
from gui import theme
from gui.context import Context
from gui.views.chart import ChartView
from gui.views.view import Table
from gui.widgets.chart import Curve
from gui.widgets.controls import Note
from gui.widgets.frame import Scale

FAR = 4
"""From this distance on, the lesson counts a subject as far from its verb."""


class AgreementView(ChartView[Agreement]):
    title = "“is” or “are”?"
    needs = "text"
    interval = 1.0
    share = 0.1
    asks = GetAgreement()
    across, up = Scale("words between subject and verb", whole=True), Scale("% right")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.note = Note("muted")
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.body.addWidget(self.note)
        self.chart.note = "Writing the test…"
        self.chart.display([], (0, 12), (42, 103))

    def advance(self, progress: Progress) -> None:
        if self.answer is None:
            self.chart.note = f"{progress.label}… {progress.fraction or 0:.0%}"
            self.chart.update()

    def display(self, answer: Agreement) -> None:
        self.chart.note = ""
        self.note.display(answer.note)
        self.chart.setVisible(bool(answer.distances))
        if not answer.distances:
            return
        runs, colours, end = self.status.runs, theme.run_colours(self.status), answer.distances[-1]
        scores = {index: shares for index, shares in answer.accuracy.items() if index < len(runs)}
        curves = [Curve("chance", [0, end], [50, 50], theme.colour.muted, "dashed", 1)]
        for index, shares in scores.items():
            title, percents = runs[index].title, [100 * share for share in shares]
            curves.append(Curve(title, answer.distances, percents, colours[index]))
        low = min((min(shares) for shares in scores.values()), default=0.5)
        self.chart.display(curves, (-0.2, end + 0.2), (min(100 * low - 3, 42), 103))
        self.hinted.emit(f"{sum(answer.cases):,} test sentences")
        far = [
            [share for share, distance in zip(shares, answer.distances, strict=True) if distance >= FAR]
            for shares in scores.values()
        ]
        self.context.report(far_agreement=max((sum(each) / len(each) for each in far if each), default=None))

    def tabulate(self, answer: Agreement) -> Table:
        titles = [self.status.runs[index].title for index in answer.accuracy]
        rows: Table = list(zip(answer.distances, answer.cases, *answer.accuracy.values(), strict=True))
        return [["words between", "sentences", *titles], *rows]
