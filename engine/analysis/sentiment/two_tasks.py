"""One word's neighbours in a classifier, and in a language model of the same sentences."""

import numpy as np

from engine.analysis.embeddings.neighbours import nearest, word_table
from engine.api import sentiment
from engine.data.encoded import tidy
from engine.data.sentences import Sentences
from engine.data.vocabulary import RARE, SPECIAL
from engine.lab.choosing import sentences_of
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.lab.lending import SENTENCE_LANGUAGE, lenders, lent_by, sentence_languages, taking
from engine.lab.neural import NeuralRun
from engine.lab.run import Run

NEIGHBOURS = 30
SUGGESTIONS = 3


@handles(sentiment.GetTwoTasks)
def two_tasks(lab: Lab, request: sentiment.GetTwoTasks) -> sentiment.TwoTasks:
    data, bench = sentences_of(lab.bench), taking(lab.bench)
    suggestions = _suggestions(data)
    word = data.typed(request.word).tokens[0] if tidy(request.word) else suggestions[0]
    title, language = SENTENCE_LANGUAGE, sentence_languages.get(data)
    if request.lender and (lent := lent_by(lab, request.lender)):
        title, language = request.lender.title, lent
    first = _around(word, bench.run, bench.titles()[bench.active])
    second = _around(word, language, title) if language else None
    words = [word, *(each.label for side in (first, second) if side for each in side.neighbours)]
    _, positive, _, negative = data.lexicon.triggers(words).astype(int).T
    polarity = {word: sign for word, sign in zip(words, (positive - negative).tolist(), strict=True) if sign}
    return sentiment.TwoTasks(word, first, second, lenders(lab), polarity, suggestions)


def _around(word: str, run: Run, title: str) -> sentiment.Neighbourhood:
    assert isinstance(run, NeuralRun)
    (id_,) = run.vocabulary.ids([word]).tolist()
    found = () if id_ == RARE else nearest(word_table(run.model()), run.vocabulary, id_, NEIGHBOURS)
    return sentiment.Neighbourhood(title, bool(run.position()[0] or run.vectors), found)


def _suggestions(data: Sentences) -> tuple[str, ...]:
    """The commonest words of praise and of blame or, where there are none, of any kind."""
    common = np.array(data.vocabulary.words[SPECIAL:500])
    is_word, positive, _, negative = data.lexicon.triggers(common.tolist()).T
    polar = [*common[positive][:SUGGESTIONS], *common[negative][:SUGGESTIONS]]
    return tuple(map(str, polar or common[np.argsort(~is_word, kind="stable")][: 2 * SUGGESTIONS]))
