"""Which models have word vectors to lend, and which would take them."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from engine.api.embeddings import Lender
from engine.api.problem import Problem
from engine.data.sentences import Sentences
from engine.lab.bench import Bench
from engine.lab.choosing import preferred, titled
from engine.lab.lab import Lab
from engine.lab.run import Run

SENTENCE_LANGUAGE = "RNN of these sentences"
sentence_languages: WeakKeyDictionary[Sentences, Run] = WeakKeyDictionary()
"""Language models of classifiers' own sentences. Each lasts as long as they do."""


def lenders(lab: Lab) -> tuple[Lender, ...]:
    return tuple(
        Lender(desk.lesson.id, index, f"{title} in “{desk.lesson.title}”")
        for desk in lab.desks.values()
        for index, (title, run) in enumerate(titled(desk.bench).items())
        if {"text", "embeddings"} <= run.chosen.traits and not run.experiment.one_hot
        if run.position()[0] and run is not lab.bench.run
    )


def lent_by(lab: Lab, lender: Lender | None) -> Run | None:
    """None if it has nothing to lend any more."""
    return lab.desks[lender.lesson].bench.runs[lender.index] if lender and lender in lenders(lab) else None


def taking(bench: Bench) -> Bench:
    """The bench with a model that has word vectors active."""
    if not (found := preferred(bench, "embeddings")):
        raise Problem("No model here has word vectors. Add one that has.")
    return replace(bench, active=bench.runs.index(found[1]))
