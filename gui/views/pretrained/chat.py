"""A model that only continues text, beside the same one after training on conversations."""

from engine.api.generation import Ensemble, Generate, Samples
from engine.api.hub import unpinned
from engine.api.jobs import Progress
from engine.api.sampling import Sampling
from gui.context import Context
from gui.views.generation.sample_text import SampleText
from gui.views.pretrained.tokens import asked
from gui.views.view import AnswerView, Table
from gui.widgets.controls import column, label, row

PAIR = {
    "hf:HuggingFaceTB/SmolLM2-135M": "SmolLM2: trained on text",
    "hf:HuggingFaceTB/SmolLM2-135M-Instruct": "SmolLM2 Instruct: and then on conversations",
}
GREEDY = Sampling(length=40, temperature=0)


class ChatView(AnswerView[Samples]):
    title = "What each writes next"
    hint = "always the likeliest token; more colour is more certain"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.template = self.toggling(
            "template", "Chat template", "Wrap the text in the marks that SmolLM2 Instruct was trained on"
        )
        absent = "Add it with File ▸ Open pretrained model."
        self.texts = {name: SampleText(about, absent, 15) for name, about in PAIR.items()}
        sides = (column(label(about, bold=True), self.texts[name], spacing=4) for name, about in PAIR.items())
        self.controls = (self.template,)
        self.setLayout(row(*sides, spacing=18))

    @property
    def _names(self) -> dict[str, str]:
        """By title."""
        return {
            run.title: name for run in self.status.runs if (name := unpinned(run.config.pretrained)) in PAIR
        }

    def follow(self) -> None:
        for name in self._names.values():
            self.texts[name].setPlaceholderText("Writing…")

    def request(self) -> Generate:
        ensembles = tuple(Ensemble(title, (title,)) for title in self._names)
        return Generate(asked(self.context), GREEDY, ensembles=ensembles)

    def advance(self, progress: Progress) -> None:
        if progress.partial:
            self._show(progress.partial)

    def display(self, answer: Samples) -> None:
        self._show(answer)
        stopped = [sample.title for sample in answer.samples if len(sample.tokens) < GREEDY.length]
        self.context.report(stopped=stopped, templated=answer.prompt.startswith("<|im_start|>"))

    def tabulate(self, answer: Samples) -> Table:
        rows = [
            (sample.title, token.piece, token.choice.probability)
            for sample in answer.samples
            for token in sample.tokens
        ]
        return [("model", "token", "probability"), *rows]

    def _show(self, answer: Samples) -> None:
        for sample in answer.samples:
            if name := self._names.get(sample.title):
                self.texts[name].show_sample("", sample, self.colour_of(sample.title))
