"""Keeping one answer up to date: when to ask the lab again, and what to do with its replies."""

import math
from time import perf_counter, thread_time
from typing import Any, ClassVar

from engine.api.jobs import Progress
from engine.api.requests import Reply, Request
from engine.api.status import Status
from gui.context import Context


class Poller:
    """It has at most one request on its way. Views are pollers that draw what they receive."""

    interval: ClassVar[float] = 0.0
    """The fewest seconds between answers while training runs."""
    share: ClassVar[float] = 0.0
    """Of training's time, a share of its own, for a costly card that a lesson is about. Others divide one."""
    asks: ClassVar[Request[Any] | None] = None
    """Its request, if that never changes."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self._asked: tuple[Request[Any], int, int] | None = None
        """The last request, with the lab's generation and revision at the time."""
        self._ticket = 0
        self._slow = False
        self._asked_in = self._due_frame = 0
        self._due = 0.0

    @property
    def status(self) -> Status:
        assert self.context.status, "views are made only once a lesson is open"
        return self.context.status

    @property
    def current(self) -> bool:
        """Whether the latest question was about the lab as it is now."""
        return self._asked is not None and self._asked[1:] == (self.status.generation, self.status.revision)

    @property
    def frozen(self) -> bool:
        """Whether to keep the answer on show, for as long as only the weights change."""
        return False

    def request(self) -> Request[Any] | None:
        """What to ask the lab. It is asked again when it or the lab changes."""
        return self.asks

    def advance(self, progress: Progress) -> None:
        """Show how far a slow answer has come."""

    def receive(self, reply: Reply) -> None:
        """Take the answer to `request`, or the problem that came in its place."""
        raise NotImplementedError

    def painting_seconds(self) -> float:
        """What an answer costs after it has been received."""
        return 0

    def tell(self, **facts: Any) -> None:
        """Report facts if they are news, as `follow` may."""
        known = self.context.facts
        if any(name not in known or known[name] != value for name, value in facts.items()):
            self.context.report(**facts)

    def sync(self) -> None:
        """Ask again if the question or the lab has changed, and it is time to."""
        status, request = self.status, self.request()
        wanted = (request, status.generation, status.revision) if request else None
        same_question = bool(wanted and self._asked and wanted[:2] == self._asked[:2])
        if self._ticket:
            # A quick answer is worth waiting for, or a drag would never get one.
            outdated = not wanted or not self._asked or wanted[1] != self._asked[1]
            if same_question or not (outdated or self._slow):
                return
            self.rest()
        if not wanted:
            self._asked = None  # So that the same question is put afresh if it comes back.
            return
        frame = self.context.pace.frame
        early = (status.training and perf_counter() < self._due) or (
            self.context.flat_out and frame < self._due_frame
        )
        if wanted == self._asked or (same_question and (early or self.frozen)):
            return
        self._asked, self._asked_in, self._slow = wanted, frame, False
        self._ticket = self.context.client.ask(wanted[0], self._on_reply, status.generation)

    def rest(self) -> None:
        """Drop whatever is on its way, as the view is being hidden."""
        if self._ticket:
            self.context.client.cancel(self._ticket)
            self._ticket, self._asked = 0, None

    def _on_reply(self, reply: Reply) -> None:
        if reply.progress:
            self._slow = True
            self.advance(reply.progress)
            return
        self._ticket = 0
        if reply.outdated:
            return
        start = thread_time()
        self._due = math.inf  # A view that selects something as it draws must not ask again at once.
        self.receive(reply)
        self._due = perf_counter() + self.interval
        if self.context.flat_out:
            drawing = thread_time() - start + self.painting_seconds()
            self._due_frame = self.context.pace.due(
                id(self), self._asked_in, reply.seconds, drawing, self.interval, self.share
            )
        if not self.status.training:
            self.sync()
