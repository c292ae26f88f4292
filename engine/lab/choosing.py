"""Which of a bench's models a request is about."""

from collections.abc import Sequence

from engine.api.problem import Problem
from engine.data.sentences import Sentences
from engine.lab.bench import Bench
from engine.lab.counted import CountedRun
from engine.lab.run import Run


def titled(bench: Bench) -> dict[str, Run]:
    return dict(zip(bench.titles(), bench.runs, strict=True))


def ready_runs(bench: Bench) -> dict[str, Run]:
    """By title. The n-gram of a huge text is missing until the user has it counted."""
    return {title: run for title, run in titled(bench).items() if run.history or is_neural(run)}


def named(bench: Bench, titles: Sequence[str]) -> dict[str, Run]:
    """Those that are still on the bench."""
    ready = ready_runs(bench)
    return {title: ready[title] for title in titles if title in ready}


def is_neural(run: Run) -> bool:
    return "neural" in run.chosen.kind.traits


def preferred(bench: Bench, trait: str) -> tuple[str, Run] | None:
    """The selected model if it has the trait, or else the first that has. With its title."""
    having = [(title, run) for title, run in titled(bench).items() if trait in run.chosen.kind.traits]
    return min(having, key=lambda each: each[1] is not bench.run, default=None)


def counted_run(bench: Bench) -> tuple[str, CountedRun]:
    title, run = preferred(bench, "counts") or ("", None)
    if not isinstance(run, CountedRun):
        raise Problem("There is no n-gram here. Add one with + Add, on the right.")
    return title, run


def sentences_of(bench: Bench) -> Sentences:
    if not isinstance(bench.data, Sentences):
        raise Problem("This needs labelled sentences. Open a table of sentences and their labels.")
    return bench.data
