"""A strip under every page that names what is going wrong with the active model, and offers the remedy."""

from engine.api.diagnosis import Diagnose, Finding
from gui import theme
from gui.context import Context
from gui.views.view import View
from gui.widgets.controls import Panel, button, column, label, row
from gui.widgets.icons import icon


class DiagnosisStrip(View):
    title = "Diagnosis"
    interval = 1.0
    asks = Diagnose()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.finding: Finding | None = None
        self.sentence = label(size=12.5, wrap=True)
        self.remedy = button("Remedy", self._cure, "small")
        sign = label()
        sign.setPixmap(icon("stethoscope", theme.colour.problem).pixmap(theme.px(18)))
        layout = row(sign, self.sentence, self.remedy, grow=self.sentence)
        layout.setContentsMargins(12, 4, 6, 4)
        panel = Panel("banner")
        panel.setProperty("problem", True)
        panel.setLayout(layout)
        self.setAccessibleName(self.title)
        self.setLayout(column(panel))
        self.hide()
        self._checks: object = None

    @property
    def frozen(self) -> bool:
        """While training runs, only a new point of the learning curve is worth another look."""
        return self.status.training and self.status.run.history[-1:] == self._checks

    def follow(self) -> None:
        step, finding = self.context.step, self.finding
        self.setVisible(bool(finding and (not step or step.diagnosis or finding.kind == "diverged")))

    def draw(self, answer: Finding | None) -> None:
        self.finding, self._checks = answer, self.status.run.history[-1:]
        self.follow()
        facts: dict[str, object] = {"diagnosis": None, "blamed_units": (), "blamed_step": None}
        if answer:
            self.sentence.setText(answer.sentence)
            self.remedy.setText(answer.remedy)
            self.remedy.setAccessibleName(answer.remedy)
            facts = {"diagnosis": answer.kind, "blamed_units": answer.units, "blamed_step": answer.step}
        self.tell(**facts)

    def _cure(self) -> None:
        for command in self.finding.commands if self.finding else ():
            self.context.send(command)
