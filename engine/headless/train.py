"""nextword train"""

import signal
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Event, current_thread, main_thread

from engine.api.errors import UserError
from engine.data.texts.corpus import Corpus
from engine.experiments.experiment import Experiment
from engine.experiments.results import results
from engine.experiments.run import Run
from engine.headless.keeping import check_disk, check_out, keep
from engine.headless.starting import experiment_for, note_followers
from engine.headless.terminal import note, report, status_line, wait_for


def run(arguments: Namespace) -> None:
    def print_results(done: Run) -> None:
        report(wait_for(results(done)), arguments.json, settings=done.config.as_json(), notes=done.data.notes)

    trained(arguments, [signal.SIGINT, signal.SIGTERM], print_results)


def trained(
    arguments: Namespace, stopped_by: Sequence[signal.Signals], tell: Callable[[Run], None] = lambda _: None
) -> Experiment:
    """`tell` is shown the run even if it could not be saved."""
    if arguments.out:
        check_out(arguments)
    experiment = experiment_for(arguments)
    if arguments.out:
        check_disk(arguments, experiment)
    with _interruption(stopped_by) as interrupted:
        try:
            train(experiment.run, interrupted)
        except Exception:
            # Even after divergence, what was learned is worth keeping. Untrained weights replace nothing.
            if arguments.out and _has_learned(experiment.run):
                keep(arguments, experiment)
                note(f"The best weights so far are in {arguments.out}.")
            raise
        if interrupted.is_set() and not _has_begun(experiment.run):
            raise KeyboardInterrupt
        try:
            if arguments.out:
                keep(arguments, experiment)
        except UserError:
            tell(experiment.run)
            raise
    note(experiment.run.finished)
    if not arguments.resume:
        note_followers(experiment.run)
    if experiment.run.chosen.learns and not _has_learned(experiment.run):
        note("No update improved on the starting score. Train for longer, or change the learning rate.")
    tell(experiment.run)
    return experiment


def train(run: Run, interrupted: Event | None = None) -> None:
    with status_line() as update:
        while not run.finished and not (interrupted and interrupted.is_set()):
            run.work()
            update(lambda: _progress(run))
    if not run.finished and run.history:
        wait_for(run.settle())
        run.finished = "Interrupted. The best weights so far are kept."


def _has_begun(run: Run) -> bool:
    return bool(run.position()[0] if run.chosen.learns else run.history)


def _has_learned(run: Run) -> bool:
    scores = [
        (-(evaluation.score.accuracy or 0), evaluation.score.loss)
        for evaluation in run.history
        if evaluation.score
    ]
    return bool(scores) and (min(scores) < scores[0] or min(loss for _, loss in scores) < scores[0][1])


def _progress(run: Run) -> str:
    step, epoch, _ = run.position()
    line = f"{run.seconds:.0f} s"
    if step:
        line += f", update {step:,}, epoch {epoch:.1f}"
    if run.history and (score := run.history[-1].score):
        split = "validation" if run.history[-1].valid else "training"
        measure = (
            f"perplexity {score.perplexity:.1f}" if isinstance(run.data, Corpus) else f"loss {score.loss:.4f}"
        )
        line += f", {split} {measure}{' on a sample' * score.sampled}"
    return line


@contextmanager
def _interruption(kinds: Sequence[signal.Signals]) -> Iterator[Event]:
    """Ctrl-C asks training to stop, so that it never lands in the middle of an update or a save."""
    interrupted = Event()
    kinds = kinds if current_thread() is main_thread() else ()  # No other thread hears signals.
    before = [signal.signal(kind, lambda *_: interrupted.set()) for kind in kinds]
    try:
        yield interrupted
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)
