"""Every lesson's experiment, which of them is open, and the pace of training. No threads."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from engine.api.catalogue import Family
from engine.api.errors import UserError
from engine.api.lesson import Lesson
from engine.api.requests import Train
from engine.api.status import Status
from engine.data.source import Source
from engine.data.texts.corpus import Corpus
from engine.experiments.checkpoints import CheckpointStore, UndoStep
from engine.experiments.experiment import Experiment
from engine.experiments.run import Run
from engine.lab.lesson_state import LessonState
from engine.lab.recovery import Recovery
from engine.pretrained.folder import find
from engine.sweeps.background import Background

if TYPE_CHECKING:
    from engine.experiments.neural import NeuralRun

SLICE = 0.01
"""Seconds of training between looks at the window's requests."""
BASELINE_TOKENS = 5_000_000
"""On a longer text an n-gram takes gigabytes, so it is counted only when selected."""


class Lab:
    def __init__(self, recovery: bool = False) -> None:
        self.lessons: dict[str, LessonState] = {}
        self.open: LessonState | None = None
        self.awaited = ""
        """The lesson that was asked for last. One that took longer to get ready must not displace it."""
        self.training = False
        self.train_request = Train(False)
        """The last request to train or pause, which may bring its own speed and last update."""
        self.generation = 0
        self.revision = 0
        self.inputs: set[Path] = set()
        """Every file that data was read from. No output may take the place of one."""
        self.latest: dict[Family, tuple[Source, dict[str, Any]]] = {}
        """What the user last opened of each family, with its choice of columns, for every lesson to offer."""
        self.checkpoints: CheckpointStore[Experiment] = CheckpointStore()
        self.recovery = Recovery(self.lessons, self.checkpoints) if recovery else None
        self.sweeps = Background()
        self._holds = 0
        self._working = ""
        self._failed: set[int] = set()
        self._due = 0.0
        self._not_downloaded: frozenset[str] = frozenset()

    @property
    def current(self) -> LessonState:
        if self.open is None:
            raise UserError("No lesson is open yet.")
        return self.open

    @property
    def experiment(self) -> Experiment:
        return self.current.experiment

    @property
    def neural(self) -> "NeuralRun":
        """The active run, for requests that need weights."""
        from engine.experiments.neural import NeuralRun

        run = self.experiment.run
        if not isinstance(run, NeuralRun):
            if run.config.pretrained:
                raise UserError("A pretrained model is never changed. Select a network of your own.")
            raise UserError("An n-gram has counts, not weights. Select a neural model.")
        return run

    @property
    def speed(self) -> float:
        own = self.train_request.speed if self.training else None
        return self.current.speed if own is None else own

    @property
    def offered(self) -> Source | None:
        config = self.experiment.run.chosen
        source, _ = self.latest.get(config.kind.family, (None, None))
        return None if source is self.experiment.source or "table" in config.traits else source

    def train(self, request: Train) -> None:
        self.training, self.train_request = request.on, request
        if self.recovery and request.on:
            self.recovery.soon(1)  # So that a full disk is found before much has been trained.

    def show(self, lesson_state: LessonState) -> None:
        if lesson_state is not self.open:
            self.training, self.awaited = False, lesson_state.lesson.id
        self.open = self.lessons[lesson_state.lesson.id] = lesson_state
        if self.recovery:
            self.recovery.open = lesson_state
        self.generation += 1
        self._failed.clear()
        self._not_downloaded = frozenset(name for name in lesson_state.lesson.needs if not find(name))

    def install(self, lesson: Lesson, experiment: Experiment, change: str) -> None:
        """Open a lesson in this experiment, keeping the one that it had for Undo."""
        lesson_state = self.lessons.get(lesson.id) or LessonState(lesson, experiment, lesson.speed)
        old, lesson_state.lesson, lesson_state.experiment = lesson_state.experiment, lesson, experiment
        if old is not experiment:
            self._remember(lesson_state, change, old)
        self.inputs |= experiment.source.files if experiment.source else set()
        self.show(lesson_state)

    def replace(self, experiment: Experiment, change: str) -> None:
        self.install(self.current.lesson, experiment, change)

    def before_editing(self, change: str, every: bool = False) -> None:
        """Keep a copy of the active run, or of `every` run, for Undo, as it is about to change in place."""
        experiment = self.experiment
        experiment.data.require()  # Without it, changed weights could not be scored.
        runs = tuple(run.copy() if every or run is experiment.run else run for run in experiment.runs)
        self._remember(self.current, change, Experiment(experiment.source, runs, experiment.active))
        self.experiment.run.by_hand = True

    def undo(self) -> None:
        if step := self.checkpoints.pop(self.current.lesson.id):
            for run in set(self.experiment.runs) - set(step.experiment.runs):
                run.park()  # An earlier step may hold it.
            self.current.experiment, self.current.scripted = step.experiment, False
            self.training = False
            self.show(self.current)

    def close(self) -> None:
        """A half-made update has a thread waiting, which would keep the model and its text in memory."""
        for lesson_state in self.lessons.values():
            for run in lesson_state.experiment.runs:
                if run.busy:
                    run.park()

    def note_saved(self, runs: Iterable[Run]) -> None:
        """Their copy in recovery, with its data, goes at once."""
        for run in runs:
            run.mark_saved()
        if self.recovery:
            self.recovery.soon()

    def _remember(self, lesson_state: LessonState, change: str, old: Experiment) -> None:
        for run in set(old.runs) - set(lesson_state.experiment.runs):
            run.park()
        in_use = (each.experiment for each in self.lessons.values())
        self.checkpoints.push(UndoStep(lesson_state.lesson.id, change, old), in_use)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep training still while a job needs the weights to stay as they are."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1

    def learners(self) -> list[Run]:
        return [run for run in self.experiment.runs if run.chosen.learns]

    def work(self, alone: Callable[[], bool] = lambda: True) -> float | None:
        """Train for one slice, or for less once the lab is no longer left `alone`.

        Returns the seconds until there is more to do, or None if there is nothing.
        """
        end = perf_counter() + SLICE
        # A waiting request may be Pause, which must come before any more of an update.
        while (run := self._next_run()) and (now := perf_counter()) < end and alone():
            if self.speed and not (run.behind or run.busy):
                if now < self._due:
                    return self._due - now
                self._due = max(self._due, now - 0.05) + 1 / self.speed / len(self.learners())
            try:
                progress = run.work()
            except BaseException:
                self.training = False
                if run.behind:
                    self._failed.add(id(run))
                raise
            self._working = progress.label if progress else ""
        return 0.0 if run else None

    def _next_run(self) -> Run | None:
        if self.open is None or self._holds:
            return None
        experiment = self.experiment
        waiting = [run for run in experiment.runs if run.behind and self._wanted(run)]
        if waiting:
            return experiment.run if experiment.run in waiting else waiting[0]
        learning = [run for run in self.learners() if not run.finished] if self.training else []
        if self.train_request.until:
            learning = [run for run in learning if run.position()[0] < self.train_request.until]
        self.training = bool(learning)
        if busy := [run for run in learning if run.busy]:
            return busy[0]  # Its thread would compete for the cores with the next one's.
        # Language models race against the clock; the others keep in step.
        racing = isinstance(experiment.data, Corpus) and not self.speed
        return min(learning, key=lambda run: run.seconds if racing else run.position()[0], default=None)

    def _wanted(self, run: Run) -> bool:
        if id(run) in self._failed:
            return False
        return run is self.experiment.run or run.chosen.learns or len(run.corpus.train) <= BASELINE_TOKENS

    def status(self) -> Status | None:
        if self.open is None:
            return None
        lesson_state, experiment, data = self.current, self.experiment, self.experiment.data
        behind = any(run.behind and self._wanted(run) for run in experiment.runs)
        undo = self.checkpoints.steps(lesson_state.lesson.id)
        return Status(
            lesson=lesson_state.lesson,
            data=data.name,
            opened=experiment.source.name if experiment.source else "",
            runs=experiment.statuses(),
            active=experiment.active,
            generation=self.generation,
            revision=hash((self.generation, self.revision, *(run.revision for run in experiment.runs))),
            training=self.training,
            working=(self._working or "Scoring") if behind else "",
            speed=self.speed,
            undo=undo[-1].change if undo else "",
            left_out=experiment.missing,
            not_downloaded=self._not_downloaded,
            has_data=not data.absent,
            restored=lesson_state.typed if lesson_state.restored else None,
            offered=self.offered.name if self.offered else "",
        )
