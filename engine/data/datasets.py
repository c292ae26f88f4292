"""The three families of data: how each is read, and where its task and defaults live."""

from dataclasses import dataclass

import numpy as np

from engine.api.catalogue import MODELS, OWN, SOURCES, Family
from engine.api.experiment import Experiment
from engine.api.jobs import Job
from engine.api.problem import Problem
from engine.data.builtin import builtin_source
from engine.data.corpus import Corpus, read_corpus
from engine.data.points import Points, make_points, read_points
from engine.data.sentences import Sentences, read_sentences
from engine.data.source import Source

Data = Corpus | Points | Sentences


@dataclass(frozen=True)
class Parts:
    data: type[Data]
    task: str
    """`module:name`, as is `defaults`, so that reading data needs no torch."""
    defaults: str


FAMILIES: dict[Family, Parts] = {
    "text": Parts(Corpus, "engine.tasks.text:TextTask", "engine.training.recipe:text_defaults"),
    "points": Parts(
        Points, "engine.tasks.examples:PointsTask", "engine.training.recipe_points:points_defaults"
    ),
    "sentences": Parts(
        Sentences,
        "engine.tasks.sentences:SentencesTask",
        "engine.training.recipe_sentences:sentences_defaults",
    ),
}


def load(experiment: Experiment, own: Source | None) -> Job[Data]:
    """The data that an experiment names. `own` is what the user opened, if anything."""
    family = experiment.kind.family
    if experiment.source != OWN and experiment.source not in SOURCES[family]:
        fit = [name for name, kind in MODELS.items() if experiment.source in SOURCES[kind.family]]
        if fit:
            raise Problem(f"“{experiment.source}” is data for another model. Choose from {', '.join(fit)}.")
        raise Problem(f"There is no source “{experiment.source}”. Choose from {', '.join(SOURCES[family])}.")
    source = own if experiment.source == OWN else None
    if family == "points":
        return (yield from read_points(source, experiment)) if source else make_points(experiment)
    if experiment.source == OWN and source is None:
        raise Problem("The original file is not kept with this model. Open it again to read it another way.")
    source = source or builtin_source(experiment.source)
    if family == "sentences":
        return (yield from read_sentences(source, experiment))
    return (yield from read_corpus(source, experiment))


def same_data(one: Data, other: Data) -> bool:
    """Whether a model would see the same examples, whatever the files were called."""
    fields = ("train", "valid", "test", "x", "y", "labels", "texts")
    same = all(np.array_equal(getattr(one, name, ()), getattr(other, name, ())) for name in fields)
    return same and getattr(one, "vocabulary", None) == getattr(other, "vocabulary", None)
