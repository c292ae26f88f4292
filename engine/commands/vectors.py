"""Starting a model from word vectors that a file or another model holds, and writing its own out."""

from dataclasses import replace
from pathlib import Path

from engine.api import embeddings as api
from engine.api.jobs import Job
from engine.api.lesson import lesson_named
from engine.api.problem import Problem
from engine.data.document import Document
from engine.data.pretrained import Pretrained, read_pretrained
from engine.files.exports import export_vectors
from engine.lab.bench import Bench, build
from engine.lab.choosing import preferred
from engine.lab.dispatch import handles
from engine.lab.lab import Desk, Lab
from engine.lab.lending import lent_by, taking
from engine.lab.run import Run

HOME = "embeddings"
"""The lesson that takes the vectors when the open one has no model for them."""


@handles(api.LoadVectors)
def load(lab: Lab, request: api.LoadVectors) -> Job[str]:
    return open_vectors(lab, request.path, request.frozen)


def open_vectors(lab: Lab, path: Path, frozen: bool | None = None, read: Document | None = None) -> Job[str]:
    desk = lab.open
    if desk is None or not preferred(desk.bench, "embeddings"):
        lesson = lesson_named(HOME)
        desk = lab.desks.get(HOME) or Desk(lesson, (yield from build(lesson.experiments())), lesson.speed)
    bench = taking(desk.bench)
    vectors = yield from read_pretrained(path, bench.run.vocabulary, _frozen(bench, frozen), read)
    lab.desks.setdefault(desk.lesson.id, desk)
    lab.inputs.add(path.absolute())
    return _start(lab, desk, vectors, f"Load {path.name}")


@handles(api.BorrowVectors)
def borrow(lab: Lab, request: api.BorrowVectors) -> str:
    lender = request.lender
    if not (run := lent_by(lab, lender)):
        raise Problem(f"The {lender.title} has no trained word vectors any more. Train it first.")
    return lend(lab, run, f"the {lender.title}", request.frozen)


def lend(lab: Lab, run: Run, name: str, frozen: bool | None = None) -> str:
    words, matrix = run.word_vectors()
    vectors = Pretrained(name, tuple(words), matrix.copy(), _frozen(taking(lab.bench), frozen))
    return _start(lab, lab.desk, vectors, "Borrow word vectors")


@handles(api.FreezeVectors)
def freeze(lab: Lab, request: api.FreezeVectors) -> str:
    if not (vectors := taking(lab.bench).run.vectors):
        raise Problem("Only loaded word vectors can be frozen. Load some first.")
    change = "Freeze word vectors" if request.frozen else "Tune word vectors"
    return _start(lab, lab.desk, replace(vectors, frozen=request.frozen), change)


@handles(api.DropVectors)
def drop(lab: Lab, _: api.DropVectors) -> None:
    if (bench := taking(lab.bench)).run.vectors:
        lab.training = False
        lab.replace(bench.with_vectors(None), "Use random word vectors")


@handles(api.ExportVectors)
def export(lab: Lab, request: api.ExportVectors) -> Job[str]:
    yield from export_vectors(taking(lab.bench).run, request.path)
    return f"Saved {request.path.name}."


def _frozen(bench: Bench, asked: bool | None) -> bool:
    return bool(bench.run.vectors and bench.run.vectors.frozen) if asked is None else asked


def _start(lab: Lab, desk: Desk, vectors: Pretrained, change: str) -> str:
    bench = taking(desk.bench).with_vectors(vectors)
    lab.training = False
    lab.install(desk.lesson, bench, change)
    return f"{bench.run.coverage} {bench.titles()[bench.active]} starts afresh from them."
