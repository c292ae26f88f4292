"""A worker process. It reads pickled orders on standard input, and answers on standard output.

It is a program of its own, so a script or notebook that starts a sweep is never imported again. It waits for
leave to go on after each report, which is how a sweep pauses, and ends when its parent does.
"""

import hashlib
import math
import os
import pickle
import sys
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

from engine.api.config import PLACEMENT, TOKENISER, Config
from engine.api.errors import UserError, describe
from engine.api.jobs import finish
from engine.api.sweeps.results import TICKS, Record
from engine.data.datasets import Data, load
from engine.data.texts.corpus import Corpus
from engine.experiments.creating import new_run
from engine.experiments.results import results
from engine.experiments.run import Diverged, Run
from engine.files.container import write_tree
from engine.sweeps.inputs import Inputs

REPORT_SECONDS = 0.25


class Order(NamedTuple):
    """One run for a worker to make."""

    config: Config
    clock: Sequence[int] = ()
    """The updates at which an earlier run's time limit ticked, to be followed in place of the time."""
    model: Path | None = None
    """Where to keep the trained model."""


class SweepWorker:
    """Makes runs one after another, and reads the data again only if their settings call for it."""

    def __init__(self, inputs: Inputs, report: Callable[[float], None]) -> None:
        self._inputs, self._report = inputs, report
        self._loaded: tuple[list[Any], int, Data] | None = None
        self._due = self._start = 0.0

    def make(self, order: Order) -> Record:
        run = new_run(order.config, self._data(order.config), self._inputs.vectors)
        self._start = process_time()
        try:
            clock = self._train(run, order.clock)
        except Diverged:
            return {"model": run.config.model, "problem": "Training diverged."}
        run.seconds = process_time() - self._start
        scores = finish(results(run), self._heartbeat)
        if order.model:
            with suppress(UserError):  # Without its file, the model is trained again when it is wanted.
                write_tree(order.model, {"run": run.state()})
        losses = [each.score.loss for each in run.history if each.score]
        record = {key: None if _not_finite(value) else value for key, value in scores.items()}
        record["curve_sha256"] = hashlib.sha256(repr(losses).encode()).hexdigest()[:16]
        return record | ({"clock": clock} if clock else {})

    def _train(self, run: Run, recorded: Sequence[int]) -> list[int]:
        """Returns the update at which each tick of a time limit came. With that, even a timed run repeats."""
        limit = run.config.seconds if run.config.applies("seconds") else 0
        clock, last = list(recorded), 0
        while not run.finished:
            step = run.position()[0]
            if not step and run.config.learns:
                self._start = process_time()  # The clock runs from the first update.
            run.seconds = process_time() - self._start  # Pauses, and other programs, do not count.
            if limit:
                if step > last and not recorded:
                    clock += [step] * (min(TICKS, int(TICKS * run.seconds / limit)) - len(clock))
                last, run.seconds = step, limit * (bisect_right(clock, step) / TICKS)
            run.work()
            self._heartbeat()
        # If another limit came first, the rest fall after the end. A repeat then ends too, whatever happens.
        return clock + [run.position()[0] + 1] * (TICKS - len(clock)) if limit else []

    def _data(self, config: Config) -> Data:
        names = (name for name, place in PLACEMENT.items() if place.group == "Data" or name in TOKENISER)
        key = [config.given.get(name) for name in names]
        if self._loaded and self._loaded[0] == key:
            _, seed, data = self._loaded
            # Only running text is split without the seed.
            if seed == config.seed or (isinstance(data, Corpus) and not data.restarts):
                return data
        self._loaded, self._start = None, math.inf
        data = finish(load(config, self._inputs.source), self._heartbeat)
        self._loaded = key, config.seed, data
        return data

    def _heartbeat(self, *_: object) -> None:
        if perf_counter() >= self._due:
            self._report(max(0.0, process_time() - self._start))
            self._due = perf_counter() + REPORT_SECONDS


def _not_finite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library or a user's model prints must stay out of the answers.

    def answer(message: float | Record | UserError) -> Any:
        pickle.dump(message, answers)
        answers.flush()
        return pickle.load(sys.stdin.buffer)

    try:
        if prepare := pickle.load(sys.stdin.buffer):
            prepare()
        inputs, order = pickle.load(sys.stdin.buffer)
        worker = SweepWorker(inputs, answer)
        while True:
            order = answer(worker.make(Order(*order)))
    except (EOFError, BrokenPipeError):
        return
    except Exception as error:
        answer(UserError(describe(error)))


if __name__ == "__main__":
    serve()
