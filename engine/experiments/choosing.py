"""Which of an experiment's models a request is about."""

from collections.abc import Mapping, Sequence

from engine.api.comparison import ONE_TOKENISER, mixable
from engine.api.errors import UserError
from engine.api.settings import has
from engine.data.tables.sentences import Sentences
from engine.experiments.counted import CountedRun
from engine.experiments.experiment import Experiment
from engine.experiments.run import Run


def titled(experiment: Experiment) -> dict[str, Run]:
    return dict(zip(experiment.titles(), experiment.runs, strict=True))


def ready_runs(experiment: Experiment) -> dict[str, Run]:
    """By title. The n-gram of a huge text is missing until the user has it counted."""
    return {title: run for title, run in titled(experiment).items() if run.history or is_neural(run)}


def alike(experiment: Experiment) -> dict[str, Run]:
    """The ready ones that share the selected model's tokeniser, so that they predict the same tokens."""
    vocabulary = experiment.run.vocabulary
    return {title: run for title, run in ready_runs(experiment).items() if run.vocabulary == vocabulary}


def smoothed(runs: Mapping[str, Run]) -> dict[str, Run]:
    """Those that give every token a probability, which leaves out unsmoothed n-grams."""
    return {title: run for title, run in runs.items() if mixable(run.config)}


def named(experiment: Experiment, titles: Sequence[str]) -> dict[str, Run]:
    """The members of a mixture that are still in the experiment."""
    ready = ready_runs(experiment)
    runs = {title: ready[title] for title in titles if title in ready}
    if len({run.vocabulary for run in runs.values()}) > 1:
        raise UserError(ONE_TOKENISER)
    return runs


def is_neural(run: Run) -> bool:
    return "neural" in run.chosen.kind.traits


def preferred(experiment: Experiment, traits: str) -> tuple[str, Run] | None:
    """The selected model if it has the traits, or else the first that has. With its title."""
    having = [
        (title, run) for title, run in titled(experiment).items() if has(run.chosen.kind.traits, traits)
    ]
    return min(having, key=lambda each: each[1] is not experiment.run, default=None)


def counted_run(experiment: Experiment) -> tuple[str, CountedRun]:
    title, run = preferred(experiment, "counts") or ("", None)
    if not isinstance(run, CountedRun):
        raise UserError("There is no n-gram here. Add one with + Add, on the right.")
    return title, run


def sentences_of(experiment: Experiment) -> Sentences:
    if not isinstance(experiment.data, Sentences):
        raise UserError("This needs labelled sentences. Open a table of sentences and their labels.")
    return experiment.data
