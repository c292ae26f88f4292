"""Every network in the lab by size, and the size of any language model, counted on torch's meta device."""

import re
from collections import Counter
from dataclasses import replace

from torch import Tensor

from engine.api.catalogue import MODELS
from engine.api.config import PLACEMENT, Config
from engine.api.hub import unpinned
from engine.api.roles import TABLES
from engine.api.scale import GetSizes, ListNetworks, Sized, WeightGroup, stated_data
from engine.experiments.choosing import titled
from engine.graph.parameter import Parameter
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.models.model import Model, architecture

EXAMPLES = {"text": "training tokens", "points": "training points", "sentences": "training sentences"}

LETTERS = {"vocabulary": "|V|", "embedding": "d", "hidden": "H", "position": "c", "context": "c"}
LETTERS |= {"heads": "H", "units": "4H"}


@handles(ListNetworks)
def list_networks(lab: Lab, _: ListNetworks) -> tuple[Sized, ...]:
    found: list[Sized] = []
    for lesson_state in lab.lessons.values():
        for title, run in titled(lesson_state.experiment).items():
            config = run.config
            if "neural" in config.traits:
                sized = Sized(
                    name=title,
                    kind=config.model,
                    layers=max(len(config.layers), 1) if config.applies("layers") else config.depth,
                    parameters=run.parameters,
                    data=run.data.train_size,
                    data_is=EXAMPLES[config.kind.family],
                    source=lesson_state.lesson.title,
                )
                if name := config.pretrained:
                    read = stated_data().get(unpinned(name), 0)
                    sized = replace(
                        sized,
                        data=read,
                        data_is="tokens read in training",
                        source="open here",
                        pretrained=True,
                    )
                found.insert(0 if run is lab.experiment.run else len(found), sized)
    return tuple(found)


@handles(GetSizes)
def sizes(_: Lab, request: GetSizes) -> dict[str, tuple[WeightGroup, ...]]:
    found = {}
    for name in (name for name, kind in MODELS.items() if {"text", "neural"} <= kind.traits):
        # Unchecked, since the calculator goes far beyond what could be trained.
        settings = {
            key: value for key, value in request.shape if key in PLACEMENT and Config(model=name).applies(key)
        }
        if "attention" in MODELS[name].traits:
            settings |= {"embedding": request.shape.hidden, "heads": 1, "context": request.shape.window}
        found[name] = parts_of(
            architecture(Config.model_construct(model=name, **settings), request.shape.vocabulary)
        )
    return found


def parts_of(model: Model) -> tuple[WeightGroup, ...]:
    """One for each role. Its formula comes from the names of its parameters' axes."""
    parts = []
    for role in dict.fromkeys(weight.role for weight in model.weights.values()):
        own = {name: weight for name, weight in model.weights.items() if weight.role == role}
        shapes = Counter(map(_formula, own.values()))
        formula = " + ".join(f"{count} × {shape}" if count > 1 else shape for shape, count in shapes.items())
        symbol = next(iter(own)).rpartition(".")[2][0].replace("β", "b")
        parts.append(WeightGroup(symbol, role, formula, sum(map(Tensor.numel, own.values()))))
    return tuple(parts)


def _formula(weight: Parameter) -> str:
    axes = weight.axes[::-1] if weight.role in TABLES or weight.axes[-1] == "units" else weight.axes
    named = " × ".join(f"({axis.replace('+', ' + ')})" if "+" in axis else axis for axis in axes)
    return re.sub("[a-z]+", lambda word: LETTERS.get(word[0], word[0]), named)
