"""The run that `nextword train` trains: a new one, or one resumed from a file."""

from argparse import Namespace
from typing import Any

from engine.api.catalogue import MODELS, OWN, SOURCES
from engine.api.experiment import PLACEMENT, Experiment
from engine.api.problem import Problem
from engine.data.corpus import Corpus
from engine.data.datasets import load, same_data
from engine.data.family import table_family
from engine.data.points import Points
from engine.data.pretrained import read_pretrained
from engine.data.source import Source, read_source
from engine.data.vectors import holds_vectors
from engine.files.atomic import check_writable
from engine.files.model_file import load_model
from engine.headless.options import BUILT_IN, flag, given
from engine.headless.terminal import note, wait_for
from engine.lab.bench import Bench, build
from engine.lab.run import new_run, restore_run


def bench_for(arguments: Namespace) -> Bench:
    """Says on standard error how the data and the options were taken."""
    settings = given(arguments, Experiment)
    bench = _resumed(arguments, settings) if arguments.resume else _started(arguments, settings)
    chosen, data = bench.run.chosen, bench.data
    for name in settings:
        if not chosen.applies(name):
            note(f"{flag(name)} does not apply to --model {chosen.model}, so it is left out.")
    if not isinstance(data, Corpus) and chosen.source == OWN:
        inputs = ", ".join(data.inputs[:8]) + ", …" * (len(data.inputs) > 8)
        note(f"Predicting “{data.label}” from {inputs}. --label and --columns choose others.")
    elif bench.source and "model" not in settings and (family := table_family(bench.source)):
        fit = ", ".join(name for name, kind in MODELS.items() if kind.family == family)
        note(f"{bench.source.name} looks like a table but is read as text. For a table, --model takes {fit}.")
    note(*(data.preview.notes if isinstance(data, Corpus) else data.notes))
    if bench.run.coverage:
        note(str(bench.run.coverage))
    return bench


def _source(arguments: Namespace) -> tuple[str, Source | None]:
    first = str(arguments.data[0])
    if first.startswith(BUILT_IN):
        if len(arguments.data) > 1 or arguments.valid or arguments.test:
            raise Problem(f"{first} comes with its own splits, so it takes no other files.")
        return first.removeprefix(BUILT_IN), None
    source = read_source(arguments.data, arguments.valid, arguments.test)
    if arguments.out:
        check_writable(arguments.out, source.files)  # Only now are a folder's files known.
    return OWN, source


def _started(arguments: Namespace, settings: dict[str, Any]) -> Bench:
    if not arguments.data:
        names = ", ".join(BUILT_IN + name for family in SOURCES.values() for name in family)
        raise Problem(f"Name a file to learn from, or one of {names}.")
    origin, source = _source(arguments)
    experiment = Experiment().changed(source=origin, **settings)
    if source and holds_vectors(source.train[0]):
        raise Problem(f"{source.train[0].name} holds word vectors. Name a text, and give it as --vectors.")
    if arguments.freeze and not arguments.vectors:
        raise Problem("--freeze keeps loaded word vectors as they are. Name their file with --vectors.")
    if arguments.vectors and not experiment.applies("embedding"):
        raise Problem(f"--model {experiment.model} has no word vectors. Leave out --vectors.")
    if not arguments.vectors:
        return wait_for(build([experiment], source))
    data = wait_for(load(experiment, source))
    assert not isinstance(data, Points)
    vectors = wait_for(read_pretrained(arguments.vectors, data.vocabulary, arguments.freeze))
    return Bench(source, (new_run(experiment, data, vectors=vectors),))


def _resumed(arguments: Namespace, settings: dict[str, Any]) -> Bench:
    if arguments.vectors or arguments.freeze:
        raise Problem("A saved model brings its own word vectors. Leave out --vectors and --freeze.")
    bench = load_model(arguments.resume)
    run = bench.run
    wanted = run.experiment.changed(**settings)
    limits = {"steps": None, "epochs": None, "seconds": None}
    # The first command can be repeated as it was, with settings that were left out or filled in.
    settings = {name: value for name, value in settings.items() if wanted.applies(name)}
    for name in settings.keys() - limits.keys() - {"device"}:
        if PLACEMENT[name].live:
            continue
        if settings.pop(name) != "auto" and getattr(wanted, name) != getattr(run.experiment, name):
            raise Problem(
                f"{arguments.resume.name} was trained with {flag(name)} {getattr(run.experiment, name)}, "
                "which cannot change on resuming. Leave that option out, or start afresh."
            )
    if arguments.data:
        name, source = _source(arguments)
        if not same_data(wait_for(load(run.chosen.changed(source=name), source)), run.data):
            raise Problem(
                f"{arguments.resume.name} was trained on other data. Name the same files, with any --valid "
                "and --test, or none."
            )
    elif arguments.valid or arguments.test:
        raise Problem("A saved model keeps its own splits. Leave out --valid and --test.")
    changes = limits | settings if settings.keys() & limits.keys() else settings
    if run.chosen.applies("rate"):
        state = run.state()
        state["chosen"] |= changes
        state["experiment"] |= changes
        if "seconds" in settings:
            state["experiment"]["seconds"] = run.seconds + wanted.seconds
        run = restore_run(state, run.data, settings.get("device"))
        run.finished = ""
        if not (run.experiment.steps or run.experiment.epochs):
            run.resume()
    return bench.with_run(run)
