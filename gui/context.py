"""What all parts of the window share: the line to the lab, its latest status, and the selection."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.api.lesson import Lesson
from engine.api.recovery import KeepTyped
from engine.api.requests import (
    Command,
    Configure,
    Engine,
    GetStatus,
    OneUpdate,
    Reply,
    Request,
    Reset,
    SetSpeed,
    SetWeight,
    Train,
)
from engine.api.status import Status
from engine.api.steps import Step
from gui.client import Client
from gui.pace import Pace

R = TypeVar("R")

PREVIEW_PAGE = "Text"
"""A text that was just opened is shown first. Train leaves it for the lesson's first page."""


class Context(QObject):
    changed = Signal()
    """The status or the selection has changed."""
    selected = Signal()
    reported = Signal()
    answered = Signal()
    """A view has drawn a new answer."""
    noticed = Signal(str, bool)
    """A message, and whether it is a problem. An empty one takes the last away."""
    progressed = Signal(object, object)
    """A command's ticket, with its Progress or with None once it is over."""

    def __init__(self, engine: Engine, parent: QObject) -> None:
        super().__init__(parent)
        self.client = Client(engine, lambda reply: self.notify(reply.problem, problem=True), self)
        self.status: Status | None = None
        self.selection: dict[str, Any] = {}
        """What is typed or picked, by name, for every view of the open lesson to follow."""
        self.facts: dict[str, Any] = {}
        """What views have seen of the present models, for the lesson's things to try."""
        self.step: Step | None = None
        """The step on show, while a lesson guides."""
        self.visit = 0
        """Counts the steps that were opened and the work that was restored. Each makes the views afresh."""
        self.lessons: dict[str, Lesson] = {}
        """Those that have been opened, the user's own among them, by id."""
        self._selections: dict[str, dict[str, Any]] = {}
        self._typed: KeepTyped | None = None
        self._asking = self._stale = False
        self._pauses = 0
        """Those that the lab has not answered yet."""
        self.pace = Pace()
        self._frames = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._next_frame)

    @property
    def settled(self) -> bool:
        """Whether the window shows the lab as it is, with nothing more on its way."""
        return self.status is not None and self.client.idle and not self._frames.isActive()

    @property
    def pausing(self) -> bool:
        """Whether the lab has yet to confirm a pause."""
        return bool(self._pauses)

    @property
    def flat_out(self) -> bool:
        """Whether training would use any time that the window left it."""
        return bool(self.status and self.status.training and not self.status.speed)

    def send(self, request: Request[R], done: Callable[[R], object] | None = None) -> int:
        """Ask once. The banner shows its progress and any problem, and a command's answer if that is text."""

        def on_reply(reply: Reply) -> None:
            self.progressed.emit(reply.ticket, reply.progress)
            if reply.progress:
                return
            if reply.problem:
                self.notify(reply.problem, problem=True)
            elif done:
                # A view may have been closed since it asked.
                if shiboken6.isValid(getattr(done, "__self__", self)):
                    done(reply.value)
            elif isinstance(request, Command) and isinstance(reply.value, str):
                self.notify(reply.value)
            self.refresh()

        if isinstance(request, SetWeight):
            self.facts["by"] = "bias" if request.name == "b" else "weight"
        elif isinstance(request, Command) and not isinstance(request, Train | SetSpeed):
            self.facts["by"] = ""
        ticket = self.client.ask(request, on_reply)
        if isinstance(request, Reset):  # It stops training at once, but may take seconds to answer.
            self.refresh()
        return ticket

    def update_once(self, shown: Command[None] | None = None) -> None:
        """The update that a view has `shown`, or else the next of training."""
        # The stepper says how the loss will change only once it has reached the update.
        change = self.facts.get("loss_change")
        facts = {"update_taken": True, "update_seen": change is not None, "loss_fell": (change or 0) < 0}
        self.send(shown or OneUpdate(), lambda _: self.report(**facts) if shown else None)

    def pause(self) -> None:
        """It holds from now: the lab looks for requests before each piece of an update.

        So the window need not wait for a large model's piece to end before it says so.
        """
        self.send(Train(False))
        self._pauses += 1
        self.client.ask(GetStatus(), self._paused)
        if self.status:
            self._follow(self.status, self.status)

    def _paused(self, _: Reply) -> None:
        self._pauses -= 1
        self.refresh()  # Pausing goes on to score the models, which the window need not wait for.

    def configure(self, **changes: Any) -> None:
        self.send(Configure(changes))

    def select(self, **values: Any) -> None:
        self.selection |= values
        if "example" in values:
            self.facts["by"] = "input"
        self._keep_typed()
        self.selected.emit()
        self.changed.emit()

    def _keep_typed(self) -> None:
        typed = {name: value for name, value in self.selection.items() if isinstance(value, str)}
        if self.status and (request := KeepTyped(self.status.lesson.id, typed)) != self._typed:
            self._typed = request
            self.client.ask(request, lambda _: None)

    def report(self, **facts: Any) -> None:
        self.facts |= facts
        self.reported.emit()

    def notify(self, text: str, problem: bool = False) -> None:
        self.noticed.emit(text, problem)

    def refresh(self) -> None:
        self._stale = self._asking
        if not self._asking:
            self._asking = True
            self.client.ask(GetStatus(), self._receive)

    def close(self) -> None:
        self._frames.stop()
        self.client.close()

    def _next_frame(self) -> None:
        self.pace.tick(self.flat_out)
        if (interval := round(1000 * self.pace.seconds)) != self._frames.interval():
            self._frames.setInterval(interval)
        self.refresh()

    def _receive(self, reply: Reply) -> None:
        self._asking = False
        if reply.problem:
            self._frames.stop()
            self.notify(reply.problem, problem=True)
        elif reply.value:
            self._follow(self.status, reply.value)
        if self._stale:
            self.refresh()

    def _follow(self, before: Status | None, status: Status) -> None:
        self.status = status = replace(status, training=False) if self.pausing else status
        lesson = self.lessons[status.lesson.id] = status.lesson
        if before is None or before.generation != status.generation:
            self.facts = {}
            # A lesson's sample prompts make no sense for another text.
            usual = lesson.configs()[0].source == status.run.config.source
            inputs = dict(lesson.inputs) if usual else {}
            if not usual and not status.run.step:
                inputs["page"] = PREVIEW_PAGE
            self.selection = self._selections.setdefault(f"{lesson.id} {status.data}", inputs)
            if status.restored is not None:
                self.selection |= status.restored
                self.visit, self._typed = self.visit + 1, None
            self._keep_typed()
        elif status.training and not before.training and self.selection.get("page") == PREVIEW_PAGE:
            del self.selection["page"]
        elif before.training and not status.training and status.run.learns and status.run.finished:
            self.notify(status.run.finished)
        if before and before.generation == status.generation and status.run.step > before.run.step:
            self.facts["by"] = "training"
        if not (status.training or status.working):
            self._frames.stop()
        elif not self._frames.isActive():
            self.pace.start(status.run.config.kind.family)
            self._frames.start(round(1000 * self.pace.seconds))
        self.changed.emit()
