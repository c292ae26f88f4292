"""Seeded fuzzing of every reader. A file is refused with a message, or else it works.

NEXTWORD_FUZZ multiplies the number of cases.
"""

import copy
import gzip
import json
import math
import os
import random
import warnings
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

from assets import FOLDER
from engine.api.catalogue import MODELS
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.api.stepper import PassOptions
from engine.data.datasets import load
from engine.data.source import read_source
from engine.data.tables.family import holds_tables
from engine.data.tables.preview import preview_table, settings_of
from engine.data.texts.corpus import Corpus
from engine.data.vectors.formats import holds_vectors, read_vectors
from engine.experiments.experiment import build
from engine.files.container import read_tree, write_tree
from engine.files.lesson_file import load_saved, read_written_lesson, save_lesson
from engine.files.model_file import save_model
from engine.trace.build import Tracing
from tests.engine.samples import NEURAL, continued, experiment_of, points, prose, reviews
from tests.engine.test_table_roles import CASES
from tests.engine.test_vectors import binary

EFFORT = int(os.environ.get("NEXTWORD_FUZZ", 1))
SETTINGS = {bool: (True, False), int: (1, 2, 5), float: (0.01, 0.5, 0.9)}
ODD_VALUES = [
    None, True, 0, -1, 3, 2**70, 10**400, 0.5, 1e308, math.nan, math.inf, "", "x", "\ud800", "ngram", "mlp",
    "../../x", [], [0], [[]], {}, {"a": 1}, np.zeros(0), np.zeros((2, 2)), np.array(7),
]  # fmt: skip
ODD_BYTES = [
    *(
        text.encode()
        for text in ['"', "'", ",", ";", "\t", "\n", "\r", " ", "-", ".", "=", "[", "]", "{", "#"]
    ),
    *(
        text.encode()
        for text in ["nan", "inf", "1e999", "1e308", "9" * 5000, "\x85", "\u2028", "\ufeff", "٣", "²"]
    ),
    *(b"\0", b"\xff", b"\xff\xfe", b"%FF", b"0", b"true"),
]


def check(cases, attempt):
    """Each case is a description. Reports every kind of fault, not just the first."""
    faults, refused = {}, 0
    for case in cases:
        try:
            with warnings.catch_warnings(action="error"):
                attempt(case)
        except UserError:
            refused += 1
        except Exception as error:
            where = error.__traceback__
            while where.tb_next:
                where = where.tb_next
            place = f"{Path(where.tb_frame.f_code.co_filename).name}:{where.tb_lineno}"
            faults.setdefault(place, f"{place} {error!r:.120} from {case!a:.160}")
    assert not faults, "\n".join(faults.values())
    assert refused, "the changes never reached the reader"


def places(tree, path=()):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(min(len(tree), 2)):
            yield (*path, key)
            yield from places(tree[key], (*path, key))


def spoil(tree, path, dice):
    *above, key = path
    for step in above:
        tree = tree[step]
    old = tree[key]
    choices = list(ODD_VALUES)
    if isinstance(old, np.ndarray) and old.ndim:
        with np.errstate(all="ignore"):
            same_shape = [
                old * 0,
                old + old.dtype.type(100),
                old[::-1],
                old.astype(bool),
                old * np.float32("nan"),
            ]
            choices += 3 * [
                *same_shape,
                old[:0],
                old[:1],
                old[:-1],
                old[None],
                old.astype(np.int8),
                old.astype(float),
            ]
    if dice.random() < 0.1:
        del tree[key]
        return "deleted"
    tree[key] = dice.choice(choices)
    return tree[key]


def use(experiment):
    """All that the commands and the window's frame go on to do."""
    run = experiment.run
    finish(run.settle())
    (status,) = experiment.statuses()
    assert status.step >= 0 and status.seconds >= 0 and status.score.count > 0
    f"{status.title} {status.epoch:.1f} {status.score.perplexity}".encode()
    for finished in ("Saved.", ""):
        run.finished = finished if run.chosen.applies("rate") else run.finished
        score = finish(run.score("test"))
        assert score is None or not math.isnan(score.loss)
    if isinstance(run.data, Corpus):
        continued(run, "The cat", length=3)
    for _ in range(3 * run.chosen.applies("rate")):
        run.work()
    run.copy()
    experiment.reset()


@pytest.mark.parametrize(
    ("model", "with_data"),
    [*((each, True) for each in MODELS), ("rnn", False), ("mlp", False), ("pooled", False)],
)
def test_a_saved_file_with_a_true_checksum_and_hostile_content(tmp_path, model, with_data):
    path, whole = tmp_path / "hostile", experiment_of(model, 3)
    finish(save_lesson(path, lesson_named("rnn"), whole) if with_data else save_model(path, whole))
    with read_tree(path) as original:
        everywhere = list(places(original))
    dice = random.Random(model)

    def cases():
        for place in dice.choices(everywhere, k=25 * EFFORT):
            tree = copy.deepcopy(original)
            value = spoil(tree, place, dice)
            write_tree(path, tree)
            yield place, value

    def attempt(_):
        try:
            _, experiment = load_saved(path)
        except UserError as problem:
            assert "hostile" in str(problem)
            raise
        if experiment.data.absent:
            experiment.statuses()
            Tracing(experiment.run.trainer, PassOptions(""), experiment.run.rate).trace(0, 1, whole=True)
            experiment = finish(experiment.supplied(whole.source)) or experiment
        use(experiment)

    check(cases(), attempt)


def mangled(path, text, count):
    dice = random.Random(path.name)
    for _ in range(count * EFFORT):
        data, changes = text if isinstance(text, bytes) else text.encode(), []
        for _ in range(dice.choice([1, 1, 2, 6])):
            start = dice.randrange(min(len(data), dice.choice([30, 10**6])) + 1)
            stop = start + dice.choice([0, 0, 1, 1, 4, 20, 10**6])
            changes.append((start, stop, dice.choice([*ODD_BYTES, b"", data[:start][-40:]])))
            data = data[:start] + changes[-1][2] + data[stop:]
        path.write_bytes(data)
        yield changes


@pytest.mark.parametrize(
    ("name", "text", "model"),
    [("a.csv", points(20), "mlp"), ("a.tsv", reviews(20), "pooled"), ("a.txt", prose(8), "ngram")],
    ids=["points", "sentences", "text"],
)
def test_a_mangled_table_or_text(tmp_path, name, text, model):
    def attempt(_):
        source = read_source([tmp_path / name])
        holds_tables(source)
        run = finish(build([Config(source="own", model=model)], source)).run
        finish(run.catch_up())
        assert math.isfinite(run.history[-1].score.loss)

    check(mangled(tmp_path / name, text, 60), attempt)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_few_lines_of_little_but_marks(tmp_path, name):
    dice = random.Random(name)
    marks = [*'"",,;\t|# \n\n\n', "a", "1", "label", "---", "total", "sep=,"]

    def attempt(text):
        (tmp_path / name).write_text(text)
        source = read_source([tmp_path / name])
        if holds_tables(source):
            finish(build([Config(source="own", model="mlp")], source))

    check(("".join(dice.choices(marks, k=dice.randrange(12))) for _ in range(300 * EFFORT)), attempt)


RECORDS = "".join(
    json.dumps({"text": f"it’s {n} cats", "by": {"id": n}, "label": n % 2}) + "\n" for n in range(9)
)
TABLES = {
    "a.jsonl": RECORDS,
    "a.jsonl.gz": gzip.compress(RECORDS.encode(), mtime=0),
    "a.arff": "@relation r\n@attribute 'a b' real\n@attribute c {x,y}\n@data\n" + "1.5,'x'\n2,y\n?,x\n" * 3,
    **{
        name: "".join((CASES / name).read_text().splitlines(keepends=True)[:12])
        for name in ("fasttext-labels.txt", "three-line-header.tab", "mixed-code-column.csv", "posts.csv")
    },
}


@pytest.mark.parametrize("name", TABLES)
def test_a_mangled_table_with_any_roles(tmp_path, name):
    dice = random.Random(name)

    def attempt(_):
        source = read_source([tmp_path / name])
        holds_tables(source)
        preview = finish(preview_table(source, Config()))
        repr(preview.columns).encode()
        others = "label", "number", "category", "text", "ignored"
        roles = [role if dice.random() < 0.8 else dice.choice(others) for role in preview.roles]
        family, settings = settings_of(preview, roles, dice.choice([None, None, True, False]))
        model = {"points": "perceptron", "sentences": "features", "text": "ngram"}[family]
        data = finish(load(Config(source="own", model=model).changed(**settings), source))
        assert len(data.train if family == "text" else type(data).from_state(data.state()).train)

    check(mangled(tmp_path / name, TABLES[name], 25), attempt)


WORDS = ["the", "é", "1", ",", "a%20b", "cat"]
GLOVE = "".join(f"{word} 0.5 -1.25 3e-2\n" for word in WORDS)
VECTORS = {
    "glove": GLOVE,
    "word2vec": "6 3\n" + GLOVE,
    "binary": binary(WORDS, np.arange(18).reshape(6, 3) / 7),
    "gzipped": gzip.compress(GLOVE.encode(), mtime=0),
}


@pytest.mark.parametrize("form", VECTORS)
def test_mangled_word_vectors(tmp_path, form):
    def attempt(_):
        holds_vectors(tmp_path / "a.vec")
        vectors = finish(read_vectors(tmp_path / "a.vec"))
        assert len(vectors.words) == len(vectors.matrix) > 0 and np.isfinite(vectors.matrix).all()

    check(mangled(tmp_path / "a.vec", VECTORS[form], 60), attempt)


def test_a_mangled_written_lesson(tmp_path):
    text = (FOLDER / "lessons" / "xor.toml").read_text("utf-8")
    path = tmp_path / "a.toml"
    check(mangled(path, text, 100), lambda _: finish(build(read_written_lesson(path).configs())))


@pytest.mark.parametrize("model", MODELS)
def test_any_mix_of_settings_is_refused_or_trains_and_saves(tmp_path, model):
    dice, usual = random.Random(model), Config(source="own", model=model)
    choices = {}
    for name, field in Config.model_fields.items():
        kind = field.annotation
        values = get_args(kind) if get_origin(kind) is Literal else SETTINGS.get(kind)
        if values and usual.applies(name) and name not in ("device", "seconds", "steps"):
            choices[name] = values

    def attempt(settings):
        experiment = experiment_of(model, 2, **settings)
        if model in NEURAL:
            Tracing(experiment.run.trainer, PassOptions(""), experiment.run.rate).trace(0, 1, whole=True)
        finish(save_model(tmp_path / "m", experiment))
        try:
            load_saved(tmp_path / "m")
        except UserError as problem:
            raise AssertionError("its own file was refused") from problem

    names = (dice.sample([*choices], 6) for _ in range(4 * EFFORT))
    mixes = [{name: dice.choice(choices[name]) for name in some} for some in names]
    check([*mixes, {"seed": -1}], attempt)
