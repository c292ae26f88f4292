"""What the comparing views share."""

from collections import Counter
from collections.abc import Hashable

from PySide6.QtWidgets import QPushButton

from engine.api.comparison import ONE_TOKENISER, mixable
from engine.api.jobs import Progress
from engine.api.status import RunStatus
from gui.views.view import A, AnswerView
from gui.widgets.controls import toggle

DYNAMIC = (
    "Dynamic evaluation: a copy of each network scores a stretch of text and only then learns from it, "
    "so it adapts to the text without ever seeing an answer early. It is slower."
)
TEST = (
    "Show the scores on the test text. Look once, when you have finished choosing: a text that guides "
    "your choices no longer tests them. They are hidden again after more training."
)
TOO_FEW = "This needs two models that are smoothed or neural. Add one with + Add, on the right."


class ComparingView(AnswerView[A]):
    needs = "text"
    _test: QPushButton | None = None

    @property
    def quick(self) -> bool:
        """Whether a sample will do: scoring in full would slow the race, and is wasted before it starts."""
        status = self.status
        return status.training or any(run.learns and not run.step for run in status.runs)

    @property
    def dynamic(self) -> bool:
        return bool(self.context.selection.get("dynamic"))

    @property
    def moment(self) -> Hashable:
        """Changes with any training."""
        return self.status.generation, self.status.training, tuple(run.step for run in self.status.runs)

    @property
    def tested(self) -> bool:
        """Whether the user asked for test scores, of the models as they are now."""
        return bool(self.context.selection.get("tested") == self.moment)

    @property
    def smoothed(self) -> list[RunStatus]:
        return [run for run in self.status.runs if run.history and mixable(run.config)]

    @property
    def several_tokenisers(self) -> bool:
        return len({run.config.tokeniser for run in self.smoothed}) > 1

    @property
    def mixable(self) -> tuple[str, ...]:
        """Those with the selected model's tokeniser or, if it has no partner, the commonest."""
        runs, own = self.smoothed, self.status.run.config.tokeniser
        counts = Counter(run.config.tokeniser for run in runs)
        chosen = own if counts[own] > 1 else max(counts, key=counts.__getitem__, default=None)
        return tuple(run.title for run in runs if run.config.tokeniser == chosen)

    @property
    def too_few(self) -> str:
        """Why nothing can be mixed."""
        return f"{ONE_TOKENISER} Add one with + Add, on the right." if self.several_tokenisers else TOO_FEW

    @property
    def age(self) -> str:
        """For a hint. While training runs, figures are worked out seldom, and may be well behind."""
        seconds = max(run.seconds for run in self.status.runs)
        return f"at {seconds:,.0f} s; " if self.status.training else ""

    def dynamic_button(self) -> QPushButton:
        return self.toggling("dynamic", "Dynamic", DYNAMIC)

    def test_button(self) -> QPushButton:
        self._test = toggle(
            "Test", lambda: self.context.select(tested=None if self.tested else self.moment), TEST
        )
        return self._test

    def sync(self) -> None:
        if self._test:
            self._test.setChecked(self.tested)
            self._test.setEnabled(not self.status.training)
        super().sync()

    def advance(self, progress: Progress) -> None:
        if not self.status.training and progress.label.startswith("Scoring"):
            self.hinted.emit(f"{progress.label}… {progress.fraction or 0:.0%}")
