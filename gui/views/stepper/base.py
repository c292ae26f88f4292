"""What the stepper's cards share: one trace, one cursor, and the keys that move it."""

from collections.abc import Callable, Hashable
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QKeySequence, QMouseEvent, QPainterPath, QShortcut

from engine.api.numbers import on_paper
from engine.api.stepper import GetTrace, Part, PassOptions, TakeUpdate, Trace
from gui.context import Context
from gui.views.stepper.cells import table_of
from gui.views.stepper.numbers import Numbers
from gui.views.stepper.playhead import Playhead
from gui.views.view import Table, View
from gui.widgets.canvas import Canvas
from gui.widgets.painter import Painter
from gui.workspace import Workspace

FAR = 10**6


class TraceView(View):
    """The first of a page's stepper cards asks for the trace and hands it to the rest, so that they agree.

    They follow the selection's `example`, `as_trained`, `tensor`, `practice` and `revealed`. Its `step`
    counts operations from 0, and its `level` says how many folds deep the steps are taken.
    """

    needs = "neural"
    interval = 0.4
    steps = True
    """False for a view of the finished forward pass."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.trace: Trace | None = None
        self.playhead: Playhead | None = None
        self._page = self._page_now
        moves: dict[str, Callable[[], None]] = {
            "Left": partial(self.move_by, -1), "Right": partial(self.move_by, 1), "-": self.fold,
            "Home": partial(self.go_to, 0), "End": partial(self.go_to, FAR), "+": self.open, "=": self.open,
        }  # fmt: skip
        self._keys = [QShortcut(QKeySequence(key), self, move) for key, move in moves.items()]

    @property
    def peers(self) -> list["TraceView"]:
        workspace = self.window().findChild(Workspace)
        views = workspace.views if workspace else []
        return [view for view in views if isinstance(view, TraceView) and view.steps == self.steps] or [self]

    @property
    def selected(self) -> str:
        key = str(self.context.selection.get("tensor", ""))
        return key if self.trace and key in self.trace.quantities else ""

    @property
    def options(self) -> PassOptions:
        selection = self.context.selection
        return PassOptions(selection.get("example", ""), self.steps and bool(selection.get("as_trained")))

    def request(self) -> GetTrace | None:
        leads, selection = self.peers[0] is self, self.context.selection
        for key in self._keys:
            key.setEnabled(leads and self.steps)
        if not (leads and self.steps):
            return GetTrace(self.options, forward_only=True) if leads else None
        whole = bool(selection.get("tensor") or selection.get("through_time"))
        return GetTrace(self.options, selection.get("step", 0), selection.get("level", 1), whole)

    def one_update(self) -> TakeUpdate | None:
        return (
            TakeUpdate(self.options)
            if self.steps and self.trace and self.trace.outline.parts[-1].phase == "after"
            else None
        )

    def draw(self, answer: Trace) -> None:
        for view in self.peers:
            view.trace = answer
            view.follow()
        if (place := self.context.selection.pop("numbers", None)) and place.tensor in answer.quantities:
            self._numbers().go_to(place)

    def rest(self) -> None:
        """If the cards are only being remade at another size, the new ones open the numbers again."""
        super().rest()
        dialog = self.findChild(Numbers)
        if dialog and not dialog.isHidden() and self._page == self._page_now:
            self.context.selection["numbers"] = dialog.place

    @property
    def _page_now(self) -> object:
        return self.status.lesson.id, self.context.visit, self.context.selection.get("page")

    def follow(self) -> None:
        if self.trace is None:
            return
        selection = self.context.selection
        span = self.trace.path[-1].span
        hidden = self.steps and bool(selection.get("practice")) and selection.get("revealed") != span
        shown = self.trace, hidden, self.selected, selection.get("practice"), selection.get("picture")
        if self.is_new("step", shown):
            before, self.playhead = self.playhead, Playhead(self.trace, hidden, finished=not self.steps)
            self.show_playhead(self.playhead, moved=before is None or before.part.span != span)
            if self.steps and self.peers[0] is self:
                step, folded = self.playhead.step, bool(self.playhead.part.parts)
                after = self.trace.loss_after if step.phase in ("update", "after") else None
                self.context.report(
                    step_phase=step.phase,
                    step_key="" if folded else step.result.symbol.name,
                    loss_change=None if after is None else after - self.trace.loss,
                )

    def show_playhead(self, playhead: Playhead, moved: bool) -> None:
        raise NotImplementedError

    def go_to(self, index: int, level: int = 0) -> None:
        """With no `level`, steps stay as fine as they are."""
        if self.trace:
            index = min(max(index, 0), self.trace.outline.span[-1])
            folding = {"level": level, "picture": None} if level else {}
            self.context.select(step=index, revealed=None, tensor="", **folding)

    def _path(self) -> tuple[Part, ...]:
        """The folds around the selected step. While a key is held, that runs ahead of the trace on show."""
        selection = self.context.selection
        return (
            self.trace.outline.path(selection.get("step", 0), selection.get("level", 1)) if self.trace else ()
        )

    def move_by(self, steps: int) -> None:
        if path := self._path():
            self.go_to(path[-1].span.stop if steps > 0 else path[-1].span.start - 1)

    def open(self) -> None:
        if (path := self._path()) and path[-1].parts:
            self.go_to(path[-1].span.start, len(path) + 1)

    def fold(self) -> None:
        if len(path := self._path()) > 1:
            self.go_to(path[-1].span.start, len(path) - 1)

    def select(self, key: str) -> None:
        self.context.select(tensor=key)

    def open_numbers(self) -> None:
        if self.playhead:
            self.select(self.selected or self.playhead.step.key)
            self._numbers().open_on(self.selected)

    def _numbers(self) -> Numbers:
        # Only the views on show are kept up to date, and another card may come to fill the window.
        return self.window().findChild(Numbers) or Numbers(self, lambda: (self.peers[0].trace, self.options))

    def readouts(self) -> list[tuple[str, str]]:
        if not (self.playhead and self.steps):
            return []
        trace, step = self.playhead.trace, self.playhead.step
        siblings = self.playhead.siblings
        known = step.phase == "update" or self.playhead.value(self.playhead.loss.key)
        shown = on_paper(trace.loss) if known else "?"
        return [
            ("Pass", step.phase),
            ("Step", f"{siblings.index(self.playhead.part) + 1} of {len(siblings)}"),
            ("Loss", f"{shown} → {on_paper(trace.loss_after or 0)}" if step.phase == "after" else shown),
        ]

    def table(self) -> Table | None:
        if not self.playhead:
            return None
        return table_of(self.playhead[self.selected].value if self.selected else self.playhead.step.result)


class TensorCanvas(Canvas):
    """A picture of tensors: a click selects one, and a double click opens its numbers."""

    def __init__(
        self, view: TraceView, name: str, paint: Callable[[Painter, QRectF, Playhead], object]
    ) -> None:
        super().__init__(name, lambda painter, rect: view.playhead and paint(painter, rect, view.playhead))
        self.view = view
        self.unfolds: Callable[[QPointF], object] | None = None
        """Set while a fold is painted, so that a click on a tensor in it opens the fold too."""

    def tensor_spot(
        self, shape: QRectF | QPainterPath, key: str, name: Hashable, tip: str | Callable[[QPointF], str]
    ) -> None:
        unfold = self.unfolds

        def click(at: QPointF) -> None:
            if unfold:
                unfold(at)
            self.view.select(key)

        self.spot(shape, name, tip, click)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position())
        if spot and spot.click:
            spot.click(event.position())
            self.view.open_numbers()
