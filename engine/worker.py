"""The one background thread. It owns the lab, and no Qt object."""

import importlib
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from time import perf_counter, sleep, thread_time
from typing import TYPE_CHECKING, Any

from engine.api.errors import describe
from engine.api.home import log_unexpected, release_memory
from engine.api.jobs import Job, finish
from engine.api.requests import Reply, Request, Write
from engine.files.atomic import drop_unfinished

if TYPE_CHECKING:
    from engine.lab.lab import Lab

SLICE = 0.01
"""Seconds that a job runs before the others, and training, have their turn."""
BREATH = 0.0002
"""Seconds of sleep after each slice, in which the window's thread can take Python's lock (the GIL).

Python forces a handover only when the lock has been held for 5 ms on end. A job that lets go of it often,
as numpy does, and takes it straight back, could otherwise keep the window waiting until it is done.
"""
RELEASE_INTERVAL = 30.0
"""Seconds between returns of freed memory to the system, which wait until the lab is idle."""
LONG_TURN = 0.025
"""Some jobs cannot stop in time, as in a layer of GPT-2. The others then get as long to catch up."""

Message = tuple[int, Request[Any] | None, int | None]
"""A ticket, its request or None to cancel it, and the generation that it is meant for."""


@dataclass
class Running:
    request: Request[Any]
    job: Job[Any]
    generation: int | None
    seconds: float = 0.0
    overran: bool = False
    """Whether its last turn was a long one."""


def load_torch() -> None:
    """If it is broken, whatever needs it will say so, and the rest still works."""
    try:
        importlib.import_module("torch")
    except Exception as error:
        log_unexpected(error)
        # Loading it a second time could crash. Now every later import of it fails at once.
        sys.modules["torch"] = None  # type: ignore[assignment]


class Worker:
    def __init__(self, recovery: bool = False) -> None:
        """With `recovery`, the lessons' work is kept on disk for the next launch."""
        self._recovery = recovery
        self._inbox: SimpleQueue[Message] = SimpleQueue()
        self._outbox: deque[Reply] = deque()
        self._jobs: dict[int, Running] = {}
        self._caught_up_at = 0.0
        self._stopping = False
        self._loaded = False
        self._thread = threading.Thread(target=self._serve, name="lab")

    def start(self) -> None:
        self._thread.start()

    def submit(self, ticket: int, request: Request[Any], generation: int | None = None) -> None:
        self._inbox.put((ticket, request, generation))

    def cancel(self, ticket: int) -> None:
        self._inbox.put((ticket, None, None))

    def replies(self) -> list[Reply]:
        return [self._outbox.popleft() for _ in range(len(self._outbox))]

    def stop(self) -> None:
        """Returns at once. The thread still finishes any files that it was asked to write."""
        self._stopping = True
        self.cancel(0)

    def join(self, seconds: float | None = None) -> bool:
        """Whether the thread has ended. If not, its half-written files are dropped, ready for an exit."""
        if self._thread.is_alive():
            # While torch loads there is no work yet, so nothing is worth a limited wait.
            self._thread.join(seconds if self._loaded or seconds is None else 0)
        if stuck := self._thread.is_alive():
            drop_unfinished()
        return not stuck

    def _serve(self) -> None:
        try:
            lab = self._open_lab()
        except BaseException as error:
            self._refuse_all(describe(error))
            return
        wait: float | None = 0.0
        released = perf_counter()
        while not self._stopping:
            try:
                self._take(lab, 0.0 if self._jobs else wait)
                self._take_turns(lab, training=lab.training and wait == 0)
                waits = [
                    lab.work(self._inbox.empty),
                    lab.recovery.tick() if lab.recovery else None,
                ]
                wait = min((each for each in waits if each is not None), default=None)
                idle = wait != 0 and not (self._jobs or lab.training)
                if idle and perf_counter() > released + RELEASE_INTERVAL:
                    release_memory()
                    released = perf_counter()
            except BaseException as error:
                self._outbox.append(Reply(0, problem=describe(error)))
                wait = 0.0
        self._close(lab)

    def _open_lab(self) -> "Lab":
        load_torch()  # Only now, because it takes seconds and the window should not wait for it.
        from engine.lab.dispatch import load_handlers
        from engine.lab.lab import Lab

        load_handlers()
        self._loaded = True
        return Lab(self._recovery)

    def _refuse_all(self, problem: str) -> None:
        while not self._stopping:
            tickets = [ticket for ticket, request, _ in self._received(None) if request]
            self._outbox.extend([Reply(ticket, problem=problem) for ticket in tickets])

    def _take(self, lab: "Lab", wait: float | None) -> None:
        from engine.lab.dispatch import answer

        for ticket, request, generation in self._received(wait):
            if request is not None:
                self._jobs[ticket] = Running(request, answer(lab, request), generation)
            elif ticket in self._jobs:
                with _logged():
                    self._jobs.pop(ticket).job.close()

    def _close(self, lab: "Lab") -> None:
        self._take(lab, 0.0)
        lab.sweeps.stop()
        if lab.recovery:
            with _logged():
                lab.recovery.finish()
        for running in self._jobs.values():
            with _logged():
                finish(running.job) if isinstance(running.request, Write) else running.job.close()
        if lab.recovery:
            try:
                lab.recovery.finish().result()  # Again, to let go of what those last jobs saved.
            except Exception as error:
                from engine.lab.recovery import cannot_keep

                print(f"nextword: {cannot_keep(error)}", file=sys.stderr)
            lab.recovery.close()
        lab.close()

    def _received(self, wait: float | None) -> list[Message]:
        messages = []
        with suppress(Empty):
            messages.append(self._inbox.get(timeout=wait))
            while True:
                messages.append(self._inbox.get_nowait())
        return messages

    def _take_turns(self, lab: "Lab", training: bool) -> None:
        """Slow jobs go and sit out together, or the first would starve the next."""
        behind, owed = perf_counter() < self._caught_up_at, 0.0
        for ticket, running in list(self._jobs.items()):
            others_wait = training or not all(each.overran for each in self._jobs.values())
            if not ((running.overran and behind and others_wait) or self._stopping):
                start = perf_counter()
                self._advance(lab, ticket)
                running.overran = (took := perf_counter() - start) > LONG_TURN
                owed += took * running.overran
        if owed:
            self._caught_up_at = perf_counter() + owed

    def _advance(self, lab: "Lab", ticket: int) -> None:
        running = self._jobs[ticket]
        if running.generation not in (None, lab.generation):
            self._outbox.append(Reply(ticket, outdated=True))
            self._jobs.pop(ticket).job.close()
            return
        start, used = perf_counter(), thread_time()
        try:
            progress = next(running.job)
            while perf_counter() - start < SLICE:
                progress = next(running.job)
        except StopIteration as stop:
            reply = Reply(ticket, stop.value, seconds=running.seconds + thread_time() - used)
        except BaseException as error:
            reply = Reply(ticket, problem=describe(error))
        else:
            running.seconds += max(thread_time() - used, SLICE)  # It may have waited for a thread aside.
            reply = Reply(ticket, progress=progress)
            sleep(BREATH)
        if not reply.progress:
            del self._jobs[ticket]
        self._outbox.append(reply)


@contextmanager
def _logged() -> Iterator[None]:
    """For work whose outcome nobody is waiting to hear."""
    try:
        yield
    except Exception as error:
        describe(error)
