"""A small model of what tokens leave out: the gap before each word and, where case is folded, its capitals.

It is learned from the training text. Scoring pays for each gap with it, and generating writes its likeliest.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import repeat
from operator import eq

import numpy as np
import regex

from engine.data.texts.tokens import BLANK, BREAK, WIDE

Features = tuple[str, ...]
"""What a choice may depend on, the most general first."""
Event = tuple[Features, str]

BETWEEN = "between words"
PAIRED = frozenset("\"'_*`")
LOWER, TITLE, UPPER, OTHER = "", "T", "U", "="
_WIDE = regex.compile(WIDE, regex.V1)
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")


class Choices:
    """P(outcome | features), with Witten-Bell smoothing over ever fewer features."""

    def __init__(self, events: Mapping[Event, int]) -> None:
        # In the order met, they would follow the text. Strings sort faster than tuples.
        self.events = dict(sorted(events.items(), key=lambda each: "\0".join((*each[0][0], each[0][1]))))
        self.log_prob = lru_cache(100_000)(self._log_prob)
        self.likeliest = lru_cache(100_000)(self._likeliest)
        self._estimate = lru_cache(100_000)(self._smoothed)

    @cached_property
    def _counts(self) -> dict[Features, dict[str, int]]:
        """Of the outcomes that were seen with the first feature, with the first two, and so on."""
        counts: defaultdict[Features, dict[str, int]] = defaultdict(dict)
        for (features, outcome), count in self.events.items():
            while features:
                seen, features = counts[features], features[:-1]
                seen[outcome] = seen.get(outcome, 0) + count
        return dict(counts)

    def _smoothed(self, features: Features, outcome: str) -> tuple[float, float]:
        """The probability, which is 0 for an outcome that was never seen, and the share left for all such."""
        if not features:
            return 0.0, 1.0
        lower, left = self._estimate(features[:-1], outcome)
        if not (seen := self._counts.get(features)):
            return lower, left
        total = sum(seen.values()) + len(seen)
        return (seen.get(outcome, 0) + len(seen) * lower) / total, left * len(seen) / total

    def _log_prob(self, features: Features, outcome: str) -> float:
        probability, left = self._smoothed(features, outcome)
        if probability:
            return math.log(probability)
        # It is spelled out: each byte, and then its end, is one of 257.
        return math.log(left) - (len(outcome.encode()) + 1) * math.log(257)

    def _likeliest(self, features: Features, otherwise: str) -> str:
        seen = self._counts.get(features[:1], ())
        return max(seen, key=lambda outcome: self._smoothed(features, outcome)[0], default=otherwise)


class Context:
    """What has been written so far, as far as spacing and capitals depend on it."""

    def __init__(self) -> None:
        self.last = self.before_last = BREAK
        self._spaced = False
        """Whether the last token had a gap before it, which tells opening quotes from closing ones."""
        self._indent = ""
        self._open: set[str] = set()
        self._starts_sentence = True

    def gap_features(self, word: str) -> Features:
        """They hold one word at most, since they are saved with a model that keeps no text."""
        last, before, after = self.last, _shape(self.last), _shape(word)
        if before != last and after != word:
            return BETWEEN, before, after
        if last == BREAK:
            return "line start", _shape(self.before_last), self._indent, after, word
        if before == last:
            state = "01"[self._spaced] + "01"[last in self._open] + "01"[word in self._open]
            place = "line end" if word == BREAK else "after a mark"
            earlier = self.before_last if after == word else _shape(self.before_last)
            return place, last, state, after, word, earlier
        place = "line end" if word == BREAK else "before a mark"
        return place, word, "01"[word in self._open], before, last

    def all_gap_features(self, words: list[str], gaps: list[str]) -> list[Features]:
        """As `gap_features` and `push` for each token. Between two words only their shapes matter."""
        words = [self.before_last, self.last, *words]
        shapes = list(map(_shape, words))
        features: list[Features] = list(zip(repeat(BETWEEN), shapes[1:], shapes[2:]))
        marks = np.fromiter(map(eq, shapes, words), bool, len(words))
        for place in np.flatnonzero(marks[1:-1] | marks[2:]).tolist():
            self.before_last, self.last, word = words[place : place + 3]
            features[place] = self.gap_features(word)
            self.push(gaps[place], word)
        self.before_last, self.last = words[-2:]
        return features

    def case_features(self, word: str) -> Features:
        inside = "inside" if self.last[-1:].isalnum() else ""
        return "case", "sentence start" if self._starts_sentence else inside, _shape(word), word

    def push(self, gap: str, word: str) -> None:
        self.before_last, self.last, self._spaced = self.last, word, gap != ""
        if self.before_last == BREAK:
            self._indent, self._open, self._spaced = gap.rpartition(BREAK)[2], set(), True
        if word in PAIRED:
            self._open ^= {word}
        self._starts_sentence = not word.isalnum() and _ends_sentence(word, self._starts_sentence)


@lru_cache(maxsize=100_000)
def _shape(word: str) -> str:
    """A mark or a line break stands for itself, and a word for its kind."""
    if not any(map(str.isalnum, word)):
        return word
    if _WIDE.match(word) or word[0].isdigit():
        return "a number" if word[0].isdigit() else "a character"
    return (
        "a letter"
        if len(word) == 1
        else "A WORD"
        if word.isupper()
        else "A word"
        if word[0].isupper()
        else "a word"
    )


@lru_cache(maxsize=100_000)
def _ends_sentence(word: str, already: bool) -> bool:
    return word in (BREAK, BLANK) or bool(_SENTENCE_END.search(word)) or (already and _shape(word) == word)


def recased(folded: str, case: str) -> str:
    if case == TITLE:
        start = len(folded) - len(folded.lstrip())
        return folded[:start] + folded[start : start + 1].upper() + folded[start + 1 :]
    return folded.upper() if case == UPPER else case[1:] if case.startswith(OTHER) else folded


def case_of(folded: str, written: str) -> str:
    return next((case for case in (LOWER, TITLE, UPPER) if recased(folded, case) == written), OTHER + written)


def events(context: Context, words: list[str], gaps: list[str], cases: list[str]) -> list[Event]:
    """The choices that the tokens leave out: each one's gap, then its case.

    `gaps` or `cases` is empty if the tokens keep them.
    """
    if not cases:
        return list(zip(context.all_gap_features(words, gaps), gaps, strict=False)) if gaps else []
    left_out: list[Event] = []
    for place, word in enumerate(words):
        gap = ""
        if gaps:
            left_out.append((context.gap_features(word), gap := gaps[place]))
        left_out.append((context.case_features(word), cases[place]))
        context.push(gap, word)
    return left_out
