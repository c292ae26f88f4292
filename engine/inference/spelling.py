"""S(word): which word a rare token is. One and the same for all the models that share a tokeniser.

It mixes the frequencies of the merged training words with a small n-gram over bytes, which spells anything.
"""

from collections.abc import Sequence
from functools import cached_property
from weakref import finalize

import numpy as np

from engine.api.arrays import Floats, Ints
from engine.api.jobs import finish
from engine.data.texts.tokens import clean
from engine.data.texts.vocabulary import END, RARE, SPECIAL, Vocabulary
from engine.ngram.model import Ngram, count

ORDER = 4
MOST_WORDS = 30_000
"""The n-gram learns from so many of the distinct tokens."""
CANDIDATES = 4
LONGEST = 40

_models: dict[int, "Spelling"] = {}


def spelling_of(vocabulary: Vocabulary) -> "Spelling":
    if (key := id(vocabulary)) not in _models:
        _models[key] = Spelling(vocabulary)
        finalize(vocabulary, _models.pop, key)
    return _models[key]


class Spelling:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._known, self._merged = vocabulary.words[SPECIAL:], vocabulary.rare_words
        self._weight, self._total = vocabulary.rare_weight, max(sum(self._merged.values()), 1)

    @cached_property
    def _ngram(self) -> Ngram:
        distinct = [*self._known, *self._merged]
        return finish(count(_bytes(distinct[:: 1 + len(distinct) // MOST_WORDS]), 256, ORDER))

    def log_probs(self, words: Sequence[str]) -> Floats:
        if not words:
            return np.zeros(0)
        ids = _bytes(words)
        each = self._ngram.score(ids, self._ngram.start())[0][0]
        spelled = np.add.reduceat(each, np.append(0, np.flatnonzero(ids == END)[:-1] + 1))
        seen = np.array([self._merged.get(word, 0) for word in words]) / self._total
        with np.errstate(divide="ignore"):
            mixed: Floats = np.logaddexp(np.log(self._weight * seen), np.log1p(-self._weight) + spelled)
        return mixed

    @cached_property
    def _cumulative(self) -> tuple[list[str], Ints]:
        return list(self._merged), np.cumsum(list(self._merged.values()))

    def draw(self, vocabulary: Vocabulary, chance: "np.random.Generator", temperature: float) -> str:
        """A word outside the vocabulary. Among a few drawn from S, a low temperature favours the likelier."""
        drawn = [self._draw_one(vocabulary, chance) for _ in range(CANDIDATES if temperature < 1 else 1)]
        preference = self.log_probs(drawn) * (1 / max(temperature, 1e-3) - 1)
        return drawn[int((preference + chance.gumbel(size=len(drawn))).argmax())]

    def _draw_one(self, vocabulary: Vocabulary, chance: "np.random.Generator") -> str:
        words, cumulative = self._cumulative
        for _ in range(20):
            if chance.random() < self._weight:
                break
            ids: list[int] = []
            while len(ids) < LONGEST and END not in ids[-1:]:
                running = np.exp(self._ngram.predict((END, *ids)[1 - ORDER :])).cumsum()
                ids.append(int(running.searchsorted(chance.random() * running[-1])))
            word = bytes(ids[:-1]).decode(errors="replace")
            whole = ids[-1] == END and "\ufffd" not in word and clean(word) == word
            if whole and vocabulary.cut(word).words == [word] and vocabulary.ids([word])[0] == RARE:
                return word
        return words[cumulative.searchsorted(chance.random() * cumulative[-1])] if words else "‹rare›"


def _bytes(words: Sequence[str]) -> Ints:
    """Each followed by END, which is the one byte that clean text never has."""
    return np.frombuffer("".join(f"{word}\0" for word in words).encode(), np.uint8).astype(np.int32)
