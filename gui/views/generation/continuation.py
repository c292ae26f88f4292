"""Continue a prompt, see how likely each word was, and choose another."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from engine.api.generation import Generate, Samples
from engine.api.jobs import Progress
from engine.api.sampling import Sampling
from gui import theme
from gui.context import Context
from gui.views.generation.sample_text import SampleText, spelled_hint
from gui.views.generation.writing import WritingView
from gui.views.view import Table
from gui.widgets.bars import guess_bar, paint_bars
from gui.widgets.columns import band
from gui.widgets.controls import STRETCH, Panel, button, column, row
from gui.widgets.form import SettingRow
from gui.widgets.painter import Painter, tail, text_width

LIVE_LENGTH = 200
"""A longer text is not written again as the model trains."""


class GenerateView(WritingView):
    title = "Continue a text"
    hint = "shaded by probability; click a word"
    share = 0.05

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._question: tuple[Generate, int] | None = None
        """The latest request, and the generation of the models that it was put to."""
        self._streaming = False
        self.options = {
            name: SettingRow(context, Sampling.model_fields[name], partial(self.set_sampling, name), 70)
            for name in ("length", "top_k", "top_p", "seed")
        }
        self._popup = Panel("popup", self)
        self._popup.setWindowFlags(Qt.WindowType.Popup)
        self._popup.setLayout(column(*self.options.values(), spacing=5))
        self._popup.setContentsMargins(10, 10, 10, 10)
        self.more = button("More…", self._show_options, "small", "Length, top-k, top-p and seed")
        self.text = SampleText("Continuation")
        self.text.clicked.connect(self._inspect)
        self.alternatives = self.picture("Alternatives", self._paint_alternatives)
        self._body = row(self.text, self.alternatives)
        settings = row(self.temperature_text, self.temperature, STRETCH, self.another, self.more, spacing=6)
        self.setLayout(column(row(self.prompt, self.go), settings, self.unseen, self._body, spacing=6))
        self.alternatives.hide()

    @property
    def frozen(self) -> bool:
        return self.text.selected is not None or self.sampling.length > LIVE_LENGTH

    def request(self) -> Generate:
        selection = self.context.selection
        return Generate(selection.get("prompt", ""), self.sampling, selection.get("chosen", ()))

    def follow(self) -> None:
        super().follow()
        for name, option in self.options.items():
            option.display(getattr(self.sampling, name))
        if self._question and self._question[1] != self.status.generation:
            self.context.selection.pop("chosen", None)  # The ids may belong to another vocabulary.
        if (question := (self.request(), self.status.generation)) != self._question:
            if self._question:
                self.context.selection.pop("inspected", None)
            self._question, self._streaming = question, True
            self._mark(None)

    def advance(self, progress: Progress) -> None:
        """A new text appears as it is written. One that only follows the weights is replaced whole."""
        if self._streaming and progress.partial and progress.partial.samples:
            super().draw(progress.partial)

    def draw(self, answer: Samples | None) -> None:
        self._streaming = False
        super().draw(answer)
        question, index = self.context.selection.get("inspected", (None, None))
        if not answer:
            self.text.display([])
        elif question == self._question:
            self._mark(index)

    def display(self, answer: Samples) -> None:
        super().display(answer)
        [sample] = answer.samples
        self.text.show_sample(answer.prompt, sample, self.colour_of(sample.title))
        spelled = spelled_hint(answer)
        hint = f"click a word{spelled}" if spelled else self.hint
        self.hinted.emit(hint if sample.copies is None else "underlined: copied from the training text")

    def tabulate(self, answer: Samples) -> Table:
        choices = (token.choice for token in answer.samples[0].tokens)
        return [("token", "probability"), *((choice.label, choice.probability) for choice in choices)]

    def continue_prompt(self) -> None:
        self._question = self._asked = None  # Write it afresh, even if nothing has changed.
        self.context.selection.pop("inspected", None)
        super().continue_prompt()
        self.context.report(continued=self.status.run.step > 0 or not self.status.run.learns)

    def _show_options(self) -> None:
        self._popup.adjustSize()
        corner = self.more.mapToGlobal(self.more.rect().bottomRight())
        self._popup.move(corner - self._popup.rect().topRight())
        self._popup.show()
        self._popup.focusNextChild()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The alternatives go under the text where there is height for both, and else beside it."""
        self.text.fit_type(self.size(), Sampling().length)
        below = self.height() > theme.px(290)
        self._body.setDirection(
            QBoxLayout.Direction.TopToBottom if below else QBoxLayout.Direction.LeftToRight
        )
        self.alternatives.setMinimumSize(theme.px(150), theme.px(128) * below)
        self.alternatives.setMaximumSize(theme.px(520 if below else 170), theme.px(128 if below else 400))

    def _inspect(self, index: int) -> None:
        self._mark(index if index != self.text.selected else None)
        self.context.selection["inspected"] = self._question, self.text.selected

    def _mark(self, index: int | None) -> None:
        """Token 0 is the prompt, and any beyond those written is a message."""
        written = len(self.answer.samples[0].tokens) if self.answer else 0
        self.text.select(index if index and index <= written else None)
        self.alternatives.setVisible(self.text.selected is not None)
        self.alternatives.update()

    def _paint_alternatives(self, painter: Painter, rect: QRectF, answer: Samples) -> None:
        [sample], place = answer.samples, (self.text.selected or 0) - 1
        if not 0 <= place < len(sample.tokens):
            return
        earlier, token = sample.tokens[:place], sample.tokens[place]
        head = theme.px(18)
        text = answer.prompt + "".join(each.piece for each in earlier)
        before = tail(text[-200:].replace("\n", "¶") or "¶", rect.width() - text_width("after “”", 11), 11)
        painter.caption(band(rect, 0, head), f"after “{before}”")
        colour = self.colour_of(sample.title)
        bars = [
            guess_bar(guess, colour if guess == token.choice else None, 3) for guess in token.alternatives
        ]
        rows = paint_bars(painter, rect.adjusted(0, head, 0, 0), bars)
        for guess, area in zip(token.alternatives, rows, strict=True):
            if guess.rare:
                self.alternatives.spot(area, guess.id, "All the rare words together.")
                continue
            ids = (*(each.choice.id for each in earlier), guess.id)
            self.alternatives.spot(area, guess.id, click=partial(self._choose, ids, guess != token.choice))
            if self.alternatives.hovered == guess.id:
                painter.box(area, None, theme.colour.accent, 4)

    def _choose(self, ids: tuple[int, ...], another: bool, _: QPointF) -> None:
        self.text.setFocus()  # The list is about to close.
        self.context.select(chosen=ids)
        if another:
            self.context.report(chose_word=True)
