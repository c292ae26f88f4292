"""Shares a sweep's runs among worker processes, one thread each, so that no figure depends on the cores."""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from engine.api.catalogue import MODELS
from engine.api.errors import UserError, describe
from engine.api.home import physical_memory
from engine.api.sweeps.plan import Trial
from engine.api.sweeps.results import Record
from engine.api.sweeps.wording import label
from engine.sweeps.inputs import Inputs
from engine.sweeps.process import Order

ONE_THREAD = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
PROCESS_BYTES = 700_000_000
"""What a worker takes with torch and a model of ordinary size. Each byte of data adds about 60."""


def usual_workers(inputs: Inputs, trials: Sequence[Trial]) -> int:
    """One a core, within three quarters of the memory. One GPU is not shared."""
    if any(trial.config.device in ("cuda", "mps") for trial in trials):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    each = PROCESS_BYTES + 60 * sum(
        len(one.data) for one in (inputs.source.documents if inputs.source else ())
    )
    return max(1, min(cores, len(trials), int(0.75 * (physical_memory() or 8e9) / each)))


class Runner:
    """Starts at once. A thread tends each process, and calls `keep` with each finished run, one at a time."""

    def __init__(
        self,
        inputs: Inputs,
        orders: Sequence[tuple[Trial, Order]],
        keep: Callable[[Record], object],
        workers: int | None = None,
    ) -> None:
        self.problem = ""
        """Why it stopped early. A run that diverges is a result, and no problem."""
        self.under_way: dict[int, tuple[Trial, float]] = {}
        """For each worker: its run, and the seconds that it has had."""
        self.workers = min(len(orders), workers or usual_workers(inputs, [trial for trial, _ in orders]))
        self._inputs, self._keep = inputs, keep
        self._waiting = deque(orders)
        self._going, self._lock = threading.Event(), threading.Lock()
        self._going.set()
        self._stopped = False
        self._processes = [_start() for _ in range(self.workers)]
        self._threads = [
            threading.Thread(target=self._tend, args=(index,), daemon=True) for index in range(self.workers)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def alive(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    @property
    def paused(self) -> bool:
        return not self._going.is_set()

    def pause(self, paused: bool = True) -> None:
        """The runs under way wait where they are."""
        self._going.clear() if paused and not self._stopped else self._going.set()

    def stop(self) -> None:
        """Drop the runs under way. Any that had finished is kept by the time that this returns."""
        self._end()
        for thread in self._threads:
            thread.join()

    def _end(self) -> None:
        self._stopped = True
        self._going.set()
        for process in self._processes:
            process.kill()

    def _tend(self, index: int) -> None:
        process = self._processes[index]
        try:
            self._exchange(index, process)
        except Exception as error:
            with self._lock:
                if not self._stopped:
                    died = isinstance(error, EOFError | OSError | pickle.UnpicklingError)
                    self.problem = (
                        "A worker process was ended, perhaps for lack of memory. The finished runs are kept. "
                        "Try smaller models or fewer workers."
                        if died
                        else describe(error)
                    )
                    self._end()
        finally:
            self.under_way.pop(index, None)
            process.kill()
            with suppress(OSError):  # Closing its input may find the pipe broken.
                process.__exit__(None, None, None)
            process.wait()

    def _exchange(self, index: int, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        requests, answers = process.stdin, process.stdout

        def send(message: Any) -> None:
            self._going.wait()
            pickle.dump(message, requests)
            requests.flush()

        send(_registration())
        first = True
        while taken := self._take():
            trial, order = taken
            self.under_way[index] = trial, 0.0
            send((self._inputs, tuple(order)) if first else tuple(order))
            first = False
            while isinstance(answer := pickle.load(answers), float):
                self.under_way[index] = trial, answer
                send(None)
            if isinstance(answer, UserError):
                raise UserError(f"With {label(trial.varied)}: {answer}")
            with self._lock:
                self._keep({"settings": trial.config.as_json(), "seed": trial.config.seed} | answer)

    def _take(self) -> tuple[Trial, Order] | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self._stopped else None


def _registration() -> Callable[[], None] | None:
    """For a worker to call first, if the user has models of their own."""
    if not any(kind.own for kind in MODELS.values()):
        return None
    from engine.models.plugins import packed, unpack

    return partial(unpack, packed())


def _start() -> "subprocess.Popen[bytes]":
    """Out of reach of the terminal's Ctrl-C, and blind to any `engine.py` in the user's folder."""
    path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "engine.sweeps.process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | dict.fromkeys(ONE_THREAD, "1") | {"PYTHONPATH": os.pathsep.join(path)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
