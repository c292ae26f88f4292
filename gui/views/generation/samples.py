"""One prompt continued by several models side by side, with what they copied marked."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QResizeEvent, QTextCursor
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.api.generation import Ensemble, Generate, Sample, Samples
from engine.api.jobs import Progress
from gui import theme
from gui.context import Context
from gui.views.comparison.comparing import ComparingView
from gui.views.comparison.mixture import by_fitting
from gui.views.comparison.mixture_curve import by_hand
from gui.views.generation.sample_text import SampleText, is_indented, spelled_hint
from gui.views.generation.writing import WritingView
from gui.views.view import Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band
from gui.widgets.controls import clear, column, label, row
from gui.widgets.painter import Painter

WORDS = 45
LENGTHS = {"char": 105, "bpe": 65}
"""How much to write: about three lines, so that five models fit on the smallest page."""


def copied_unit(sample: Sample) -> str:
    return f"runs of {sample.shortest_copy} tokens or more" if sample.shortest_copy else "whole items"


class SamplePanel(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.sample, self._colour = Sample(title, {}), theme.colour.muted
        self.writing = False
        self.head = Canvas(title, self._paint_head)
        self.head.setFixedWidth(theme.px(154))
        self.text = SampleText(f"Continuation by {title}", size=13)
        self.setLayout(row(self.head, self.text))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def display(self, prompt: str, sample: Sample, colour: str, writing: bool, indented: bool) -> None:
        self.sample, self._colour, self.writing = sample, colour, writing
        self.head.update()
        self.text.show_sample(prompt, sample, colour, compared=True, indented=indented)
        self.text.moveCursor(QTextCursor.MoveOperation.Start)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.text.fit_type(self.size(), WORDS)

    def _paint_head(self, painter: Painter, rect: QRectF) -> None:
        sample, line = self.sample, theme.px(15)
        painter.box(QRectF(rect.right() - 3, 2, 3, rect.height() - 4), self._colour, radius=1.5)
        area = rect.adjusted(0, 0, -9, 0)
        painter.name(band(area, 0, theme.px(18)), sample.title, self._colour, bold=True)
        lengths = [len(span) for span in sample.copies or ()]
        copied = sum(lengths) / max(len(sample.tokens), 1)
        said = [f"{copied:.0%} copied" + (f", longest {max(lengths)}" if copied else "")]
        if sample.copies is None:  # What a pretrained model has read is not here to search.
            said = ["writing…" if self.writing else "pretrained"]
        if len(sample.weights) > 1:
            heaviest = sorted(sample.weights.items(), key=lambda pair: -pair[1])
            said += [f"{weight:.2f} × {title}" for title, weight in heaviest]
        for index, words in enumerate(said):
            place = band(area, theme.px(19) + index * line, line)
            if place.bottom() <= rect.bottom() + 2:
                painter.text(place, words, theme.colour.muted if index else None, "left", 11)
        rule = (
            "Copies are not looked for."
            if sample.copies is None
            else f"Only {copied_unit(sample)} count as copied."
        )
        self.head.spot(rect, sample.title, "\n".join([*said, rule]))


class SamplesView(WritingView, ComparingView[Samples]):
    title = "One prompt, every model"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.panels: list[SamplePanel] = []
        self._answered: object = None
        self._rows = column(spacing=8)
        controls = row(self.prompt, self.go, self.another, self.temperature_text, self.temperature)
        layout = column(controls, self.unseen)
        self.note = label("Writing…", "muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout.addWidget(self.note, 1)
        layout.addLayout(self._rows, 1)
        self.setLayout(layout)

    def ensembles(self) -> Sequence[Ensemble]:
        alone = [Ensemble(run.title, (run.title,)) for run in self.status.runs]
        return [*alone, *self.fitted()]

    def fitted(self) -> list[Ensemble]:
        ensemble = by_fitting(self)
        return [ensemble] if len(ensemble.members) > 1 else []

    def request(self) -> Generate:
        prompt = self.context.selection.get("prompt", "")
        lengths = {run.title: LENGTHS.get(run.config.tokens, WORDS) for run in self.status.runs}
        ensembles = tuple(replace(each, length=lengths[each.members[0]]) for each in self.ensembles())
        return Generate(prompt, self.sampling, ensembles=ensembles, quick=self.quick)

    @property
    def _question(self) -> object:
        return self.context.selection.get("prompt", ""), self.sampling, self.status.generation

    def advance(self, progress: Progress) -> None:
        """New texts appear as they are written. Those that only follow the weights are replaced whole."""
        super().advance(progress)
        if isinstance(so_far := progress.partial, Samples) and self._question != self._answered:
            begun = {sample.title: sample for sample in so_far.samples}
            samples = (begun.get(each.title, Sample(each.title, {})) for each in self.ensembles())
            self._fill(replace(so_far, samples=tuple(samples)), writing=True)

    def _fill(self, answer: Samples, writing: bool) -> None:
        titles = [sample.title for sample in answer.samples]
        if titles != [panel.sample.title for panel in self.panels]:
            clear(self._rows)
            self.panels = [SamplePanel(title) for title in titles]
            for panel in self.panels:
                self._rows.addWidget(panel, 1)
        for panel, sample in zip(self.panels, answer.samples, strict=True):
            panel.display(answer.prompt, sample, self.colour_of(sample.title), writing, is_indented(answer))
        self.note.setVisible(not titles)

    def display(self, answer: Samples) -> None:
        super().display(answer)
        self._answered = self._question
        self._fill(answer, writing=False)
        copies = {copied_unit(sample) for sample in answer.samples if sample.copies is not None}
        searched = bool(copies)
        said = f"shaded: {copies.pop() if len(copies) == 1 else 'long runs'} copied from training"
        self.hinted.emit(said + spelled_hint(answer) if searched else "")
        self.note.setText("Writing…" if self.ensembles() else self.too_few)

    def tabulate(self, answer: Samples) -> Table:
        rows = [
            (sample.title, token.piece, str(any(place in span for span in sample.copies or ())).lower())
            for sample in answer.samples
            for place, token in enumerate(sample.tokens)
        ]
        return [("model", "token", "copied"), *rows]


class MixedSamplesView(SamplesView):
    title = "Write with the mixtures"

    def ensembles(self) -> Sequence[Ensemble]:
        ensemble = by_hand(self)
        return [ensemble, *self.fitted()] if ensemble else []
