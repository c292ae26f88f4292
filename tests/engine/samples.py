"""Small data of each family, and a briefly trained model of each kind."""

import random

import numpy as np

from engine.api.catalogue import MODELS
from engine.api.config import Config
from engine.api.jobs import finish
from engine.api.sampling import Sampling
from engine.data.document import Document
from engine.data.source import Source, pasted, read_source
from engine.data.tables.family import holds_tables
from engine.data.tables.roles import family_of
from engine.data.tables.table import read_table
from engine.experiments.experiment import build
from engine.inference.sampling import Prompt, continuation
from engine.inference.scoring import Encoded

NEURAL = [name for name, kind in MODELS.items() if "neural" in kind.traits]
LANGUAGE = [name for name, kind in MODELS.items() if kind.family == "text"]
STACKS = [
    (name, depth)
    for name in LANGUAGE
    if name in NEURAL
    for depth in ((1, 2, 3) if Config(model=name).applies("depth") else (1,))
]
"""Every neural language model, at each depth up to 3."""


def prose(sentences=120, seed=0):
    pick = random.Random(seed).choice
    who, did = ["cat", "dog", "élève", "teacher", "owl"], ["saw", "liked", "followed", "didn't see"]
    rare = (f"{pick(['Ann', 'Bo', 'Cy'])}{number}" for number in range(sentences))
    return "".join(
        f"The {pick(who)} {pick(did)} {pick([f'the {pick(who)}'] * 9 + [name])}{pick('..!')}\n"
        for name in rare
    )


def points(rows=60):
    draw = random.Random(0).uniform
    pairs = [(draw(-1, 1), draw(-1, 1)) for _ in range(rows)]
    return "width,height,label\n" + "".join(f"{x:.2f},{y:.2f},{'ab'[x + y * y > 0.3]}\n" for x, y in pairs)


def reviews(rows=60):
    pick = random.Random(0).choice
    words = {"positive": ["great", "lovely", "good"], "negative": ["awful", "bad", "not good"]}
    labels = [*words] * (rows // 2)
    things, tails = ["soup", "film", "room", "bread"], ["today", "as ever", "last week", "again", "for us"]
    return "text\tlabel\n" + "".join(
        f"The {pick(things)} was {pick(words[label])} {pick(tails)}\t{label}\n" for label in labels
    )


FILES = {"text": ("a.txt", prose()), "points": ("a.csv", points()), "sentences": ("a.tsv", reviews())}


def data_for(model):
    """A file's name and text."""
    return FILES[MODELS[model].family]


def small(model):
    """The settings that make this kind of model tiny."""
    config = Config(model=model, source="own")
    wanted = {"hidden": 6, "embedding": 4, "layers": (4,), "order": 3, "batch": 4, "context": 8}
    return {name: value for name, value in wanted.items() if config.applies(name)}


def experiment_of(model, steps=12, **settings):
    name, text = data_for(model)
    config = Config().changed(source="own", model=model, **small(model) | settings)
    experiment = finish(build([config], Source(name, (Document(name, text.encode()),))))
    finish(experiment.run.catch_up())
    while model in NEURAL and experiment.run.position()[0] < steps and not experiment.run.finished:
        experiment.run.work()
    return experiment


def trained(text, **settings):
    """A run on this text, or on the file at this path, trained until it stops."""
    source = pasted(text) if isinstance(text, str) else read_source([text])
    run = finish(build([Config().changed(source="own", **settings)], source)).run
    while not run.finished:
        run.work()
    return run


def continued(run, text, **sampling):
    predictor, prompt = finish(run.predictor()), Prompt(run.vocabulary, text, Sampling(**sampling))
    state = predictor.read(prompt.ids, predictor.start())
    written = continuation(predictor, run.vocabulary, state, Sampling(**sampling))
    return "".join(prompt.add(id_)[1] for id_, _ in written)


def log_probs(run, ids, dynamic=False):
    """By the scoring rule, but with no spelling."""
    nothing = np.zeros(len(ids))
    return finish(run.score_text(Encoded(ids, nothing, nothing, nothing, 1), dynamic)).log_probs


def table_family(source):
    """What the window's preview proposes, or None for running text."""
    return family_of(finish(read_table(source))) if holds_tables(source) else None
