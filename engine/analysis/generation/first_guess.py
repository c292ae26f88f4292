"""The small language model on the start page."""

from functools import cache

import numpy as np

from engine.api.config import Config
from engine.api.generation import GuessNext
from engine.api.jobs import Job, finish
from engine.api.sampling import Guess
from engine.data.texts.vocabulary import SPECIAL
from engine.experiments.experiment import build
from engine.experiments.run import Run
from engine.inference.sampling import after, guess_of, likeliest
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

GUESSES = 5


@cache
def _counted() -> Run:
    return finish(build([Config().changed(model="ngram", order=4)])).run


@handles(GuessNext)
def guess_next(_: Lab, request: GuessNext) -> Job[tuple[Guess, ...]]:
    run = _counted()
    vocabulary, predictor = run.corpus.vocabulary, (yield from run.predictor())
    state = yield from after(predictor, vocabulary, vocabulary.ids(vocabulary.split(request.prompt)))
    chances = np.exp(predictor.predict(state))
    words = [each for each in likeliest(chances, GUESSES + SPECIAL).tolist() if each >= SPECIAL]
    return tuple(guess_of(vocabulary, each, chances[each]) for each in words[:GUESSES])
