"""A small model in a lab, and its pass, for the tests of the trace."""

from engine.api.catalogue import MODELS, SOURCES
from engine.api.config import Config
from engine.api.jobs import finish
from engine.api.lesson import Lesson
from engine.api.requests import OpenLesson
from engine.api.stepper import UNFOLDED, GetTrace, PassOptions
from engine.lab.dispatch import answer
from engine.lab.lab import Lab

SMALL = {"hidden": 6, "embedding": 5, "layers": (3, 4), "context": 4}


def lab_with(settings):
    family = MODELS[settings["model"]].family
    wanted = SMALL | {"source": next(iter(SOURCES[family]))} | settings
    chosen = {name: v for name, v in wanted.items() if Config(model=settings["model"]).applies(name)}
    pages = [{"title": "", "rows": [{"views": {"none": 1}}]}]
    lab = Lab()
    ask(lab, OpenLesson(Lesson(id="test", title="Test", settings=chosen, pages=pages)))
    return lab


def ask(lab, request):
    return finish(answer(lab, request))


def traced_whole(lab, example="", as_trained=False):
    return ask(lab, GetTrace(PassOptions(example, as_trained), whole=True))


def steps_of(lab, example="", as_trained=False):
    """Every operation of a pass, worked out."""
    indices = traced_whole(lab, example, as_trained).outline.span
    return [ask(lab, GetTrace(PassOptions(example, as_trained), index, UNFOLDED)).step for index in indices]


def train(lab, steps):
    for _ in range(steps):
        finish(lab.neural.trainer.advance(lab.neural.rate))
