"""An experiment as a tree, and the model file that holds one of its runs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from engine.api.arrays import Tree
from engine.api.catalogue import MODELS, OWN
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import Job, finish
from engine.data.absent import Absent
from engine.data.datasets import Data
from engine.data.document import Document
from engine.data.privacy import used_part, without_examples
from engine.data.source import Source
from engine.data.tables.points import Points
from engine.data.tables.sentences import Sentences
from engine.data.texts.corpus import Corpus
from engine.data.texts.text import SPLITS, Facts, Text
from engine.data.texts.vocabulary import Vocabulary
from engine.experiments.creating import restore_run
from engine.experiments.experiment import MOST_MODELS, Experiment, missing_of
from engine.experiments.run import Run
from engine.files.container import read_tree, write_tree
from engine.files.migrations import OLD_SPLITS
from engine.files.soundness import is_sound

KEPT_SOURCE_BYTES = 4_000_000
"""Up to this size the opened files travel too, so that they can be read again with other settings."""


def save_model(path: Path, experiment: Experiment, with_data: bool | None = None) -> Job[None]:
    """The selected model. By default it goes without a user's data, unless that could not be given again."""
    run = experiment.run
    if name := run.config.pretrained:
        raise UserError(f"A pretrained model never changes, so there is nothing to save. It opens as {name}")
    yield from run.settle()
    if leaves_data_out(run, with_data):
        vectors = run.vectors.only_for(run.vocabulary).state() if run.vectors and run.coverage else None
        state = run.state() | {"data": 0, "vectors": vectors}
        tree = _datasets_tree([without_examples(run.data)]) | {"source": None, "runs": [state], "active": 0}
    else:
        tree = experiment_tree((yield from for_others(Experiment(experiment.source, (run,)))))
    write_tree(path, {"bench": tree})


def leaves_data_out(run: Run, with_data: bool | None = None) -> bool:
    """Built-in data is nobody's secret, and painted points are settings, so both always stay."""
    if run.data.absent:
        return True
    wanted = OLD_SPLITS in run.data.notes if with_data is None else with_data
    return run.reads_own_files and not wanted


def for_others(experiment: Experiment) -> Job[Experiment]:
    """With only those parts of the opened files that its models use."""
    source, run = experiment.source, experiment.run
    if source and run.reads_own_files and not run.data.absent and _is_small(source):
        with suppress(UserError):
            return replace(experiment, source=(yield from used_part(source, run.data, run.chosen)))
    return replace(experiment, source=None)


def load_model(path: Path) -> Experiment:
    with read_tree(path) as tree:
        return experiment_from(tree["bench"])


def experiment_tree(experiment: Experiment) -> Tree:
    return data_tree(experiment) | runs_tree(experiment, lambda run: run.state())


def runs_tree(experiment: Experiment, state: Callable[[Run], Tree]) -> Tree:
    runs = [state(run) | {"data": experiment.datasets.index(run.data)} for run in experiment.runs]
    missing = {"missing": list(experiment.missing)} if experiment.missing else {}
    return {"runs": runs, "active": experiment.active} | missing


def data_tree(experiment: Experiment) -> Tree:
    # After a move to built-in data the user's text is still held, and it must not travel with the model.
    source = experiment.source if experiment.run.chosen.source == OWN else None
    return {"source": source and _source_tree(source)} | _datasets_tree(experiment.datasets)


def _datasets_tree(datasets: Sequence[Data]) -> Tree:
    first = datasets[0]
    if not first.absent:
        text = first.text.state() if isinstance(first, Corpus) else None
        return {"text": text, "data": [data.state() for data in datasets]}
    if isinstance(first, Corpus):
        text, state = first.text.facts.model_dump(mode="json"), {"vocabulary": first.vocabulary.state()}
        return {"absent": asdict(first.absent), "text": text, "data": [state]}
    return {"absent": asdict(first.absent), "text": None, "data": [first.state()]}


def experiment_from(tree: Tree) -> Experiment:
    if max(len(tree["runs"]), len(tree["data"])) > MOST_MODELS:
        raise ValueError("it holds too many models")
    settings, source = tree["runs"][0]["experiment"], _source_from(tree["source"]) if tree["source"] else None
    if unknown := {str(state["experiment"]["model"]) for state in tree["runs"]} - MODELS.keys():
        raise UserError(
            f"It holds a model of the kind “{min(unknown)[:30]}”, which is not built in. If you trust the "
            "Python file that defines it, name that with --plugin FILE.py."
        )
    family = Config(model=settings["model"]).kind.family
    absent = TypeAdapter(Absent).validate_python(tree["absent"]) if "absent" in tree else None
    names = [str(each.get("pretrained", "")) for each in tree["data"]]
    missing = missing_of(names)
    datasets: Sequence[Data | None]
    if family != "text":
        datasets = [(Points if family == "points" else Sentences).from_state(tree["data"][0], absent)]
    elif absent:
        vocabulary = Vocabulary.from_state(tree["data"][0]["vocabulary"])
        datasets = [Corpus.without_text(vocabulary, Facts.model_validate(tree["text"]), absent)]
    elif tree["text"]:
        text = Text.from_state(tree["text"])
        datasets = [
            None if name in missing else _corpus_from(each, text)
            for name, each in zip(names, tree["data"], strict=True)
        ]
    else:
        from engine.files import old_text  # Only now, so that other files open sooner.

        datasets = [old_text.corpus_from(tree["data"][0], settings, source)]
    states = [(state, data) for state in tree["runs"] if (data := datasets[state["data"]])]
    runs = tuple(restore_run(state, data) for state, data in states)
    if not all(map(is_sound, runs)):
        raise ValueError("its parts do not fit each other")
    for run in runs if family == "text" and not tree["text"] else ():
        old_text.rescore(run)
    selected = tree["runs"][tree["active"]]
    active = next((place for place, (state, _) in enumerate(states) if state is selected), 0)
    return Experiment(source, runs, active, (*missing, *map(str, tree.get("missing", ())))[:MOST_MODELS])


def _corpus_from(tree: Tree, text: Text) -> Corpus:
    if "pretrained" not in tree:
        return Corpus.from_state(tree, text)
    from engine.experiments.pretrained import corpus_for  # Only now, so that n-grams never load torch.

    return finish(corpus_for(str(tree["pretrained"]), text))


def _is_small(source: Source) -> bool:
    return sum(len(document.data) for document in source.documents) <= KEPT_SOURCE_BYTES


def _source_tree(source: Source) -> Tree | None:
    if not _is_small(source):
        return None
    return {"name": source.name} | {
        split: [
            {"name": each.name, "encoding": each.encoding, "data": np.frombuffer(each.data, np.uint8)}
            for each in getattr(source, split)
        ]
        for split in SPLITS
    }


def _source_from(tree: Tree) -> Source:
    train, valid, test = (
        tuple(
            Document(str(item["name"]), item["data"].tobytes(), str(item["encoding"])) for item in tree[split]
        )
        for split in SPLITS
    )
    return Source(str(tree["name"]), train, valid, test)
