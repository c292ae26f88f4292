"""The run that `nextword train` trains: a new one, or one resumed from a file."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from engine.api.catalogue import MODELS, OWN, SOURCES
from engine.api.config import PLACEMENT, SHARED, TOKENISER, Config
from engine.api.errors import UserError
from engine.api.options import BUILT_IN, flag, given
from engine.api.titles import followers
from engine.data.datasets import Data, load
from engine.data.privacy import given_again
from engine.data.source import Source, read_source
from engine.data.tables.family import holds_tables
from engine.data.tables.points import Points
from engine.data.texts.corpus import Corpus
from engine.data.texts.text import SPLITS
from engine.data.vectors.formats import holds_vectors
from engine.data.vectors.pretrained import read_pretrained
from engine.experiments.creating import new_run, restore_run
from engine.experiments.experiment import Experiment, build
from engine.experiments.run import Run
from engine.files.atomic import check_writable
from engine.files.model_file import load_model
from engine.headless.terminal import note, wait_for
from engine.training.recipes import resolve

SETTING_OTHERS = ("model", "recipe", *SHARED)
"""Choosing the model or the data is choosing the recipe's defaults for it."""


def experiment_for(arguments: Namespace) -> Experiment:
    """Says on standard error how the data and the options were taken."""
    settings = given(arguments, Config)
    experiment = _resumed(arguments, settings) if arguments.resume else _started(arguments, settings)
    chosen, data = experiment.run.chosen, experiment.data
    for name in settings:
        if not chosen.applies(name):
            cause = (
                f"--tokens {experiment.run.config.tokens}"
                if name in TOKENISER[1:3] and isinstance(data, Corpus)
                else f"--smoothing {chosen.smoothing}"
                if name in ("k", "lambdas") and chosen.applies("smoothing")
                else f"--model {chosen.model}"
            )
            note(f"{flag(name)} does not apply to {cause}, so it is left out.")
    note_reading(data, experiment.source, settings | {"source": chosen.source})
    if experiment.run.coverage:
        note(str(experiment.run.coverage))
    return experiment


def note_reading(data: Data, source: Source | None, settings: Mapping[str, Any]) -> None:
    if not isinstance(data, Corpus) and settings["source"] == OWN:
        inputs = ", ".join(data.inputs[:8]) + ", …" * (len(data.inputs) > 8)
        note(f"Predicting “{data.label}” from {inputs}. --label and --columns choose others.")
    elif source and not settings.keys() & {"model", "columns"} and holds_tables(source):
        fit = ", ".join(name for name, kind in MODELS.items() if kind.family != "text")
        note(
            f"{source.name} looks like a table but is read as text. --columns picks the text. "
            f"To predict a column, --model takes {fit}."
        )
    note(*data.notes)


def note_followers(run: Run) -> None:
    names = [name for name in run.chosen.given if name not in SETTING_OTHERS]
    plain = run.chosen.changed(**dict.fromkeys(names))
    usual = resolve(plain, run.data, run.vectors)
    if moved := followers(usual, run.config, names):
        note(f"To suit your options, the recipe also set {', '.join(moved)}.")


def check_freeze(arguments: Namespace) -> None:
    if arguments.freeze and not arguments.vectors:
        raise UserError("--freeze keeps loaded word vectors as they are. Name their file with --vectors.")


def source_named(arguments: Namespace) -> tuple[str, Source | None]:
    first = str(arguments.data[0])
    if first.startswith(BUILT_IN):
        if len(arguments.data) > 1 or arguments.valid or arguments.test:
            raise UserError(f"{first} comes with its own splits, so it takes no other files.")
        return first.removeprefix(BUILT_IN), None
    source = read_source(arguments.data, arguments.valid, arguments.test)
    if arguments.out:
        check_writable(arguments.out, source.files)  # Only now are a folder's files known.
    return OWN, source


def _started(arguments: Namespace, settings: dict[str, Any]) -> Experiment:
    if not arguments.data:
        names = ", ".join(BUILT_IN + name for family in SOURCES.values() for name in family)
        raise UserError(f"Name a file to learn from, or one of {names}.")
    if holds_vectors(first := arguments.data[0]):
        raise UserError(f"{first.name} holds word vectors. Name a text, and give it as --vectors.")
    origin, source = source_named(arguments)
    config = Config().changed(source=origin, **settings)
    check_freeze(arguments)
    if arguments.vectors and "embeddings" not in config.traits:
        raise UserError(f"--model {config.model} has no word vectors. Leave out --vectors.")
    if not arguments.vectors:
        return wait_for(build([config], source))
    data = wait_for(load(config, source))
    assert not isinstance(data, Points)
    vectors = wait_for(read_pretrained(arguments.vectors, data.vocabulary, arguments.freeze))
    return Experiment(source, (new_run(config, data, vectors=vectors),))


def _resumed(arguments: Namespace, settings: dict[str, Any]) -> Experiment:
    if arguments.vectors or arguments.freeze:
        raise UserError("A saved model brings its own word vectors. Leave out --vectors and --freeze.")
    experiment = load_model(arguments.resume)
    run = experiment.run
    wanted = run.config.changed(**settings)
    limits = {"steps": None, "epochs": None, "seconds": None}
    # The first command can be repeated as it was, with settings that were left out or filled in.
    settings = {name: value for name, value in settings.items() if wanted.applies(name)}
    for name in settings.keys() - limits.keys() - {"device"}:
        if PLACEMENT[name].live:
            continue
        if settings.pop(name) != "auto" and getattr(wanted, name) != getattr(run.config, name):
            raise UserError(
                f"{arguments.resume.name} was trained with {flag(name)} {getattr(run.config, name)}, "
                "which cannot change on resuming. Leave that option out, or start afresh."
            )
    experiment = _with_its_data(experiment, arguments)
    run = experiment.run
    changes = limits | settings if settings.keys() & limits.keys() else settings
    if run.chosen.learns:
        state = run.state()
        state["chosen"] |= changes
        state["experiment"] |= changes
        if "seconds" in settings:
            state["experiment"]["seconds"] = run.seconds + wanted.seconds
        run = restore_run(state, run.data, settings.get("device"))
        run.finished = ""
        if not (run.config.steps or run.config.epochs):
            run.resume()
    return experiment.with_run(run)


def _with_its_data(experiment: Experiment, arguments: Namespace) -> Experiment:
    run, saved = experiment.run, arguments.resume.name
    if not arguments.data:
        if run.data.absent:
            raise UserError(
                f"{saved} was saved without its data. Name the files that it was trained on, as in "
                f"“nextword train DATA --resume {saved}”, with any --valid and --test."
            )
        if arguments.valid or arguments.test:
            raise UserError("A saved model keeps its own splits. Leave out --valid and --test.")
        return experiment
    name, source = source_named(arguments)
    # The very same files will do even if they would be split otherwise today.
    if _contents(source) == _contents(experiment.source) and name == run.chosen.source:
        return experiment
    if source and run.data.absent:
        if supplied := wait_for(experiment.supplied(source)):
            return supplied
    elif wait_for(given_again(run.data, run.chosen.changed(source=name), source)) and not run.data.absent:
        return experiment
    raise UserError(
        f"{saved} was trained on other data. Name the same files, with any --valid and --test"
        f"{'' if run.data.absent else ', or none'}."
    )


def _contents(source: Source | None) -> list[list[bytes]]:
    return [[each.data for each in getattr(source, split)] for split in SPLITS] if source else []
