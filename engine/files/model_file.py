"""A bench as a tree, and the model file that holds one of its runs."""

from pathlib import Path

import numpy as np

from engine.api.arrays import Tree
from engine.api.catalogue import OWN
from engine.api.experiment import Experiment
from engine.api.jobs import Job
from engine.data.datasets import FAMILIES
from engine.data.document import Document
from engine.data.source import Source
from engine.files.container import read_tree, write_tree
from engine.files.soundness import is_sound
from engine.lab.bench import MOST_MODELS, Bench
from engine.lab.run import restore_run

KEPT_SOURCE_BYTES = 4_000_000
"""Up to this size the opened files travel too, so that they can be read again with other settings."""
SPLITS = ("train", "valid", "test")


def save_model(path: Path, bench: Bench) -> Job[None]:
    yield from bench.run.settle()
    write_tree(path, {"bench": bench_tree(Bench(bench.source, (bench.run,)))})


def load_model(path: Path) -> Bench:
    with read_tree(path) as tree:
        return bench_from(tree["bench"])


def bench_tree(bench: Bench) -> Tree:
    return data_tree(bench) | {"runs": [run.state() for run in bench.runs], "active": bench.active}


def data_tree(bench: Bench) -> Tree:
    # A bench that has moved on to built-in data still holds the user's text, which must not travel with it.
    source = bench.source if bench.run.chosen.source == OWN else None
    return {"source": source and _source_tree(source), "data": bench.data.state()}


def bench_from(tree: Tree) -> Bench:
    family = Experiment(model=tree["runs"][0]["experiment"]["model"]).kind.family
    data = FAMILIES[family].data.from_state(tree["data"])
    if len(tree["runs"]) > MOST_MODELS:
        raise ValueError("it holds too many models")
    runs = tuple(restore_run(state, data) for state in tree["runs"])
    if not all(map(is_sound, runs)):
        raise ValueError("its parts do not fit each other")
    source = _source_from(tree["source"]) if tree["source"] else None
    return Bench(source, runs, range(len(runs))[tree["active"]])


def _source_tree(source: Source) -> Tree | None:
    if sum(len(document.data) for document in source.documents) > KEPT_SOURCE_BYTES:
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
