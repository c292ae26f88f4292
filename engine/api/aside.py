"""Work that cannot yield in time, such as one large matrix product, as a job that can."""

from collections.abc import Callable
from threading import Event, Thread, current_thread, main_thread
from typing import Generic, TypeVar

from engine.api.jobs import Job, Progress, finish

T = TypeVar("T")

TURN = 0.01
"""Seconds that the job waits for its thread before it yields."""


def aside(label: str, job: Job[T]) -> Job[T]:
    """Run `job` on a thread of its own. It must change nothing that others use, and read nothing they change.

    It works only while this job is being advanced: otherwise it waits at its next yield or `give_way`.
    If this job is dropped, it ends there.
    """
    if is_aside():
        return (yield from job)
    thread, done = _Aside(job, Progress(label)), False
    thread.start()
    try:
        while not done:
            thread.turn.set()
            thread.join(TURN)
            done = not thread.is_alive()
            thread.turn.clear()
            yield thread.progress  # Even when done, so that a request to pause comes before the result.
        if thread.error:
            raise thread.error
        return thread.result
    finally:
        thread.dropped = True
        thread.turn.set()


def as_job(work: Callable[[], T]) -> Job[T]:
    yield from ()
    return work()


def has_callers() -> bool:
    """Whether requests may be waiting for this thread, as they do for the lab's but not for a command's."""
    return current_thread() is not main_thread()


def is_aside() -> bool:
    return isinstance(current_thread(), _Aside)


def give_way() -> None:
    """Marks a place where work that runs aside may be held or ended. Elsewhere it does nothing."""
    if isinstance(thread := current_thread(), _Aside):
        while not thread.turn.wait(0.25):
            if not main_thread().is_alive():  # Python waits for every thread before it exits.
                raise _Dropped
        if thread.dropped:
            raise _Dropped


class _Dropped(Exception):
    pass


class _Aside(Thread, Generic[T]):
    result: T

    def __init__(self, job: Job[T], progress: Progress) -> None:
        super().__init__(name="aside")
        self.job, self.progress = job, progress
        self.turn, self.dropped = Event(), False
        self.error: BaseException | None = None

    def run(self) -> None:
        try:
            self.result = finish(self.job, self._report)
        except _Dropped:
            self.error = _Dropped()  # Afresh, since its traceback would keep the work's memory.
        except BaseException as error:
            self.error = error
        finally:
            self.job.close()  # Here, since what it has set up may belong to this thread.

    def _report(self, progress: Progress) -> None:
        self.progress = progress
        give_way()
