"""One word's neighbours in a classifier, and in a language model of the same sentences."""

import numpy as np

from engine.analysis.embeddings.neighbours import nearest
from engine.api import sentiment
from engine.data.tables.encoded import tidy
from engine.data.tables.sentences import Sentences
from engine.data.texts.vocabulary import RARE, SPECIAL
from engine.experiments.choosing import sentences_of
from engine.experiments.neural import NeuralRun
from engine.experiments.run import Run
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.lab.transfer import SENTENCE_LANGUAGE, run_of, sentence_languages, taking, vector_sources

NEIGHBOURS = 30
SUGGESTIONS = 3


@handles(sentiment.GetTwoTasks)
def two_tasks(lab: Lab, request: sentiment.GetTwoTasks) -> sentiment.TwoTasks:
    data, experiment = sentences_of(lab.experiment), taking(lab.experiment)
    suggestions = _suggestions(data)
    word = data.typed(request.word).tokens[0] if tidy(request.word) else suggestions[0]
    title, language = SENTENCE_LANGUAGE, sentence_languages.get(data)
    if request.vector_source and (source_run := run_of(lab, request.vector_source)):
        title, language = request.vector_source.title, source_run
    first = _around(word, experiment.run, experiment.title)
    second = _around(word, language, title) if language else None
    words = [word, *(each.label for side in (first, second) if side for each in side.neighbours)]
    _, positive, _, negative = data.lexicon.triggers(words).astype(int).T
    polarity = {word: sign for word, sign in zip(words, (positive - negative).tolist(), strict=True) if sign}
    return sentiment.TwoTasks(word, first, second, vector_sources(lab), polarity, suggestions)


def _around(word: str, run: Run, title: str) -> sentiment.TaskNeighbours:
    assert isinstance(run, NeuralRun)
    (id_,) = run.vocabulary.ids([word]).tolist()
    found = () if id_ == RARE else nearest(run.word_table(), run.vocabulary, id_, NEIGHBOURS)
    return sentiment.TaskNeighbours(title, bool(run.position()[0] or run.vectors), found)


def _suggestions(data: Sentences) -> tuple[str, ...]:
    """The commonest words of praise and of blame or, where there are none, of any kind."""
    common = np.array(data.vocabulary.words[SPECIAL:500])
    is_word, positive, _, negative = data.lexicon.triggers(common.tolist()).T
    polar = [*common[positive][:SUGGESTIONS], *common[negative][:SUGGESTIONS]]
    return tuple(map(str, polar or common[np.argsort(~is_word, kind="stable")][: 2 * SUGGESTIONS]))
