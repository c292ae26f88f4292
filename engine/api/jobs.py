"""Long work as generators, so that one thread can interleave it, report on it and drop it."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    label: str
    fraction: float | None = None
    partial: Any = None
    """The result so far, for jobs that stream it."""


Job = Generator[Progress, None, T]
"""Yields about every 20 ms and returns its result."""


def collected(items: Iterable[T], label: str, expected: int = 0) -> Job[list[T]]:
    """`list(items)` as a job."""
    found, due = [], 0.0
    for item in items:
        found.append(item)
        if perf_counter() > due:
            yield Progress(label, len(found) / expected if expected else None)
            due = perf_counter() + 0.02
    return found


def reporting(job: Job[T], progress: Progress) -> Job[T]:
    """A part of a larger job, which knows better how far the whole has come."""
    while True:
        try:
            next(job)
        except StopIteration as stop:
            result: T = stop.value
            return result
        yield progress


def finish(job: Job[T], report: Callable[[Progress], object] = lambda _: None) -> T:
    """Run a job to its end."""
    while True:
        try:
            progress = next(job)
        except StopIteration as stop:
            result: T = stop.value
            return result
        report(progress)
