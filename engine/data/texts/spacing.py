"""A small model of what tokens leave out: the gap before each word and, where case is folded, its capitals.

It is learned from the training text. Scoring pays for each gap with it, and generating writes its likeliest.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

import regex

from engine.data.texts.tokens import BLANK, BREAK, WIDE

Features = tuple[str, ...]
"""What a choice may depend on, the most general first."""
Event = tuple[Features, str]

PAIRED = frozenset("\"'_*`")
LOWER, TITLE, UPPER, OTHER = "", "T", "U", "="
_WIDE = regex.compile(WIDE, regex.V1)
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")


class _Branch:
    """The events whose first `depth` features are the same. It is divided further only when asked."""

    def __init__(self, events: list[tuple[Event, int]], depth: int) -> None:
        self.table: dict[str, int] = {}
        self._depth = depth
        self._groups: defaultdict[str, list[tuple[Event, int]]] = defaultdict(list)
        self._branches: dict[str, _Branch] = {}
        for each in events:
            (features, outcome), count = each
            self.table[outcome] = self.table.get(outcome, 0) + count
            if len(features) > depth:
                self._groups[features[depth]].append(each)
        self.total = sum(self.table.values()) + len(self.table)

    def along(self, features: Features) -> list["_Branch"]:
        """The branches that these features lead through, the most specific first."""
        found, branch = [], self
        for feature in features:
            if feature not in branch._branches:
                if feature not in branch._groups:
                    break
                branch._branches[feature] = _Branch(branch._groups[feature], branch._depth + 1)
            found.append(branch := branch._branches[feature])
        return found[::-1]


class Choices:
    """P(outcome | features), with Witten-Bell smoothing over ever fewer features."""

    def __init__(self, events: Mapping[Event, int]) -> None:
        # In the order met, they would follow the text. Strings sort faster than tuples.
        self.events = dict(sorted(events.items(), key=lambda each: "\0".join((*each[0][0], each[0][1]))))
        self.log_prob = lru_cache(100_000)(self._log_prob)
        self.likeliest = lru_cache(100_000)(self._likeliest)

    @cached_property
    def _root(self) -> _Branch:
        return _Branch(list(self.events.items()), 0)

    def _log_prob(self, features: Features, outcome: str) -> float:
        probability, left = _probability(self._root.along(features), outcome)
        if probability:
            return math.log(probability)
        # It is spelled out: each byte, and then its end, is one of 257.
        return math.log(left) - (len(outcome.encode()) + 1) * math.log(257)

    def _likeliest(self, features: Features, otherwise: str) -> str:
        branches = self._root.along(features)
        seen = dict.fromkeys(outcome for branch in branches for outcome in branch.table)
        return max(seen, key=lambda outcome: _probability(branches, outcome)[0], default=otherwise)


def _probability(branches: list[_Branch], outcome: str) -> tuple[float, float]:
    """Which is 0 for an outcome that was never seen, and the share that is left for all such."""
    probability, left = 0.0, 1.0
    for branch in branches:
        share = left / branch.total
        probability += share * branch.table.get(outcome, 0)
        left = share * len(branch.table)
    return probability, left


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
            return "between words", before, after
        if last == BREAK:
            return "line start", _shape(self.before_last), self._indent, after, word
        if before == last:
            state = "01"[self._spaced] + "01"[last in self._open] + "01"[word in self._open]
            place = "line end" if word == BREAK else "after a mark"
            earlier = self.before_last if after == word else _shape(self.before_last)
            return place, last, state, after, word, earlier
        place = "line end" if word == BREAK else "before a mark"
        return place, word, "01"[word in self._open], before, last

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


def events(context: Context, words: Iterable[str], gaps: list[str], cases: list[str]) -> list[Event]:
    """The choices that the tokens leave out: each one's gap, then its case.

    `gaps` or `cases` is empty if the tokens keep them.
    """
    left_out: list[Event] = []
    add, gap_features, push = left_out.append, context.gap_features, context.push
    for place, word in enumerate(words):
        gap = ""
        if gaps:
            add((gap_features(word), gap := gaps[place]))
        if cases:
            add((context.case_features(word), cases[place]))
        push(gap, word)
    return left_out
