"""The units that best tell the marked words from the rest."""

from PySide6.QtCore import QRectF

from engine.api.recurrent import QUOTATIONS, FindTrackers, Tracker, Trackers
from gui import theme
from gui.context import Context
from gui.views.recurrent.marks import chosen_unit, unit_title
from gui.views.view import AnswerView, Table
from gui.widgets.bars import Bar, paint_bars
from gui.widgets.controls import STRETCH, Note, button, column, row, toggle
from gui.widgets.painter import Painter
from gui.wording import number

ADVICE = "Press Inside quotations, or drag across some words, to find the units that track them."
CLEAR = 0.8
"""Below this separation, the text coloured by the unit hardly shows the marked words."""


class TrackersView(AnswerView[Trackers]):
    title = "Find a unit"
    needs = "text recurrent"
    interval = 1.5

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.quotations = toggle(
            "Inside quotations",
            lambda: self._mark(() if self._marked == QUOTATIONS else QUOTATIONS),
            "Mark everything that stands inside a quotation, all over the text",
        )
        self.unmark = button("Unmark", lambda: self._mark(()), "small")
        self.canvas = self.picture("Units that track the marked words", self._paint)
        self.note = Note("muted", 11)
        buttons = row(self.quotations, self.unmark, STRETCH, spacing=6)
        self.setLayout(column(buttons, self.canvas, self.note, spacing=6))

    @property
    def _marked(self) -> tuple[int, ...] | str:
        marked: tuple[int, ...] | str = self.context.selection.get("marked", ())
        return marked

    def request(self) -> FindTrackers | None:
        selection = self.context.selection
        pick = 0 if self._marked == QUOTATIONS else selection.get("passage", 0)
        return FindTrackers(self._marked, pick, selection.get("signal", "")) if self._marked else None

    def follow(self) -> None:
        self.quotations.setChecked(self._marked == QUOTATIONS)
        self.unmark.setEnabled(bool(self._marked))
        if not self._marked:
            self.answer = None
            self.context.selection |= {"trackers": (), "searched": None}
            self.failed.emit("")
            self.hinted.emit("")
        self.note.display(self._caution())
        self.canvas.update()

    def display(self, answer: Trackers) -> None:
        self.hinted.emit(f"{answer.marked:,} of {answer.tokens:,} marked")
        found, search = tuple(each.unit for each in answer.best), (self.request(), self.status.generation)
        selection = self.context.selection
        # As training reorders the list, stay with its best unit, unless the user has taken up another.
        at_best = selection.get("trackers", ())[:1] == (selection.get("unit"),)
        if (at_best and not selection.get("ablated")) or search != selection.get("searched"):
            self.context.select(trackers=found, searched=search, unit=found[0])
        else:
            self.context.select(trackers=found)
        self.context.report(quotation_unit=self._marked == QUOTATIONS and answer.best[0].separation)

    def tabulate(self, answer: Trackers) -> Table:
        rows = (
            (unit_title(self.status.run.config, each.unit), each.separation, each.inside, each.outside)
            for each in answer.best
        )
        return [("unit", "share of pairs told apart", "mean where marked", "mean elsewhere"), *rows]

    def _caution(self) -> str:
        run = self.status.run
        if self.answer and not run.step:
            return "Untrained, so these scores are luck. Train, and see them rise."
        if not self.answer or self.answer.best[0].separation >= CLEAR:
            return ""
        tanh = run.config.applies("activation") and run.config.activation == "tanh"
        advice = " Set Activation to ReLU and train again: it often uses fewer."
        return "No one unit is clear, as a memory spreads over many." + advice * tanh

    def _mark(self, marked: tuple[int, ...] | str) -> None:
        self.answer = None
        self.context.select(marked=marked)

    def placeholder(self) -> str:
        return "" if self._marked else ADVICE

    def _paint(self, painter: Painter, rect: QRectF, answer: Trackers) -> None:
        head = theme.px(18)
        caption = "Tells marked from unmarked (50% is chance)"
        painter.caption(QRectF(0, 0, rect.width(), head), caption)
        best = answer.best[: max(int((rect.height() - head) / theme.px(17)), 1)]
        paint_bars(painter, rect.adjusted(0, head, 0, 0), [*map(self._bar, best)], 0.5, self.canvas)

    def _bar(self, tracker: Tracker) -> Bar:
        name, way = unit_title(self.status.run.config, tracker.unit), "higher" if tracker.higher else "lower"
        colour = theme.signed(tracker.higher - 0.5) if tracker.unit == chosen_unit(self.context) else None
        tip = (
            f"Of a marked and an unmarked token, it is\n{way} on the marked one "
            f"{tracker.separation:.1%} of the time.\nMean where marked: {number(tracker.inside)}\n"
            f"Mean elsewhere: {number(tracker.outside)}"
        )
        click = self.selecting(unit=tracker.unit)
        return Bar(name, tracker.separation - 0.5, f"{tracker.separation:.0%}, {way}", colour, tip, click)
