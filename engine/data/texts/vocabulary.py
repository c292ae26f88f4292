"""A model's tokeniser: the tokens that it knows, and how text becomes their ids."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import add
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, ValidationError

from engine.api import limits
from engine.api.arrays import Ints, Plain, Tree
from engine.api.errors import UserError
from engine.api.preview import Tokens
from engine.api.settings import Frozen
from engine.data.texts import subwords
from engine.data.texts.quotes import FAMILIES, Side
from engine.data.texts.spacing import Choices, case_of
from engine.data.texts.tokens import BLANK, BREAK, LOSSLESS, clean, cut, cut_words, fold, mark_blanks

END = 0
"""Ends a segment, and stands for the start of a text."""
RARE = 1
SPECIAL = 2
"""How many ids have no spelling."""

LONGEST_LABEL = 200
_VISIBLE = str.maketrans({" ": "␣", "\t": "⇥", BLANK: "↵"})
_LINE_END = re.compile(r"\r\n?")

Count = Annotated[int, Field(ge=1, le=2**40)]


class _Saved(Frozen):
    words: Annotated[list[str], Field(min_length=SPECIAL + 1, max_length=limits.VOCABULARY)]
    tokens: Tokens
    lowercase: bool
    min_count: Count
    rare_words: dict[str, Count]
    rare_weight: Annotated[float, Field(ge=0, lt=1)]
    merges: list[subwords.Merge]
    quotes: dict[str, Side]
    spacing: list[tuple[tuple[str, ...], str, Count]]


class Cut(NamedTuple):
    """A text as tokens, with all that they leave out."""

    words: list[str]
    lengths: list[int]
    """The characters of the text that each covers, with its gap. A character's first byte takes it whole."""
    gaps: list[str]
    """Before each token, and after the last. Empty if the tokens keep the spacing."""
    cases: list[str]
    """Empty unless case is folded."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: Sequence[str] = field(repr=False)
    """Spellings by id: empty for the special ids, then by falling count."""
    counts: Ints = field(repr=False)
    """In the training split, by id."""
    tokens: Tokens = "word"
    lowercase: bool = False
    min_count: int = 1
    rare_words: Mapping[str, int] = field(default_factory=dict, repr=False)
    """The training words that were merged into the rare token, with their counts."""
    rare_weight: float = 0.0
    """The chance that a rare token is one of those, and no new word."""
    merges: Sequence[subwords.Merge] = field(default=(), repr=False)
    quotes: Mapping[str, Side] = field(default_factory=dict, repr=False)
    spacing: Choices = field(default_factory=lambda: Choices(Counter()), repr=False)

    pretrained: ClassVar[bool] = False
    """Whether it came with a pretrained model, in which case END, RARE and SPECIAL mean nothing to it."""

    def __len__(self) -> int:
        return len(self.words)

    def __eq__(self, other: object) -> bool:
        """Whether both give a text the same ids."""
        return isinstance(other, Vocabulary) and (self is other or self._identity == other._identity)

    def __hash__(self) -> int:
        return hash((len(self), self.tokens))

    @property
    def start(self) -> int:
        """The token that is read before a text."""
        return END

    @property
    def end(self) -> int:
        """The token of one line break."""
        return END

    @property
    def rare(self) -> int | None:
        return RARE

    @property
    def stops(self) -> frozenset[int]:
        """The tokens by which a model says that it has finished writing."""
        return frozenset()

    @cached_property
    def ordinary(self) -> Ints:
        """The ids that have a spelling, the commonest first."""
        return np.arange(SPECIAL, len(self))

    @cached_property
    def learned(self) -> Ints:
        """Those of them that training showed. Subwords include bytes that never occur."""
        seen: Ints = self.ordinary[self.counts[self.ordinary] > 0]
        return seen if len(seen) else self.ordinary

    @property
    def nbytes(self) -> int:
        """Roughly, with the tables that are made from it."""
        return 120 * (len(self) + len(self.rare_words)) + 700 * len(self.spacing.events)

    @property
    def lossless(self) -> bool:
        return self.tokens in LOSSLESS

    @cached_property
    def unseen_probability(self) -> float | None:
        """Where training shows no rare token, what every model must give it. Otherwise None."""
        if self.counts[RARE]:
            return None
        once = int(np.count_nonzero(self.counts[SPECIAL:] == 1))
        return 0.0 if self.tokens == "bpe" else (once + 1) / (int(self.counts.sum()) + 2)

    def label(self, id: int) -> str:
        return ("¶" if id == END else "‹rare›") if id < SPECIAL else label_of(self.words[id])

    def word(self, id: int) -> str:
        """The token as `ids` takes it. The rare token has only its label."""
        return BREAK if id == END else self.words[id] or self.label(id)

    def bytes_of(self, word: str) -> bytes:
        """What a subword writes."""
        return subwords.bytes_of(word)

    def cut(self, text: str) -> Cut:
        """Clean text, exactly."""
        folded = fold(text) if self.lowercase else text
        gaps: list[str] = []
        if self.tokens == "bpe":
            ids = self.number(folded)
            words, lengths = list(map(self.word, ids.tolist())), self._characters[ids].tolist()
        elif self.tokens == "char":
            words = cut(mark_blanks(folded), "char")
            lengths = list(map(len, words))
        else:
            words, gaps = cut_words(folded, self.tokens)
            lengths = list(map(add, map(len, gaps), map(len, words)))
        cases, start = [], 0
        for place, length in enumerate(lengths if self.lowercase else ()):
            own = slice(start + len(gaps[place] if gaps else ""), start := start + length)
            cases.append(case_of(folded[own], text[own]))
        return Cut(words, lengths, gaps, cases)

    def number(self, text: str) -> Ints:
        """The ids of clean text, as subwords."""
        return self._splitter.number(mark_blanks(fold(text) if self.lowercase else text))

    def split(self, text: str) -> list[str]:
        """Typed text as tokens, with quotation marks as the training text writes them."""
        words, _, gaps, _ = self.cut(tidied(text))
        for place, word in enumerate(words):
            if word not in self._index:
                before = (gaps and gaps[place]) or (words[place - 1][-1] if place else " ")
                opens = before.isspace() or before == BLANK or unicodedata.category(before[0]) in ("Ps", "Pd")
                words[place] = self._known_form(word, opens or self.quotes.get(before) == "opens")
        return words

    def ids(self, words: Iterable[str]) -> Ints:
        index = self._index
        return np.array([index.get(word, RARE) for word in words], np.int32)

    def encode(self, text: str) -> Ints:
        return self.ids(self.split(text))

    def state(self) -> Tree:
        saved = {name: getattr(self, name) for name in _Saved.model_fields}
        spacing = Plain((*event, count) for event, count in self.spacing.events.items())
        return saved | {"words": list(self.words), "counts": self.counts, "spacing": spacing}

    @classmethod
    def from_state(cls, tree: Tree) -> Self:
        damaged = UserError("The file's vocabulary is damaged.")
        if not isinstance(tree, dict):
            raise damaged
        try:
            saved = _Saved.model_validate({name: value for name, value in tree.items() if name != "counts"})
        except ValidationError:
            raise damaged from None
        counts, spelled = tree.get("counts"), set(saved.words[SPECIAL:])
        if not is_ints(counts, 2**48) or np.shape(tree["counts"]) != (len(saved.words),):
            raise damaged
        if any(saved.words[:SPECIAL]) or len(spelled - {"", BREAK}) != len(saved.words) - SPECIAL:
            raise damaged
        if saved.tokens == "bpe" and set(subwords.words_of(saved.merges)) != spelled | {BREAK}:
            raise damaged
        spacing = Choices({(features, outcome): count for features, outcome, count in saved.spacing})
        fields: dict[str, Any] = dict(saved) | {"spacing": spacing}
        return cls(counts=np.asarray(counts, np.int64), **fields)

    @property
    def _identity(self) -> tuple[object, ...]:
        return self.tokens, self.lowercase, list(self.words), list(self.merges)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {BREAK: END} | dict(zip(self.words[SPECIAL:], range(SPECIAL, len(self)), strict=True))

    @cached_property
    def _splitter(self) -> subwords.Splitter:
        return subwords.Splitter([BREAK, *self.words[RARE:]], self.merges)

    @cached_property
    def _characters(self) -> Ints:
        """By id: how many characters begin in a subword."""
        starts = (sum(byte >> 6 != 2 for byte in subwords.bytes_of(word)) for word in self.words[RARE:])
        return np.array([1, *starts])

    def _known_form(self, token: str, opening: bool) -> str:
        """The token, or else the same with the quotes or apostrophes that the training text uses."""
        if token in FAMILIES:
            forms = [
                mark
                for mark in FAMILIES[token]
                if self.quotes.get(mark) != ("closes" if opening else "opens")
            ]
        else:
            forms = [token.replace("'", "’"), token.replace("’", "'")]
        return min(filter(self._index.__contains__, forms), key=self._index.__getitem__, default=token)


def label_of(word: str) -> str:
    """With its white space made visible."""
    shown = word[:LONGEST_LABEL].translate(_VISIBLE) + "…" * (len(word) > LONGEST_LABEL)
    return "¶" if word == BREAK else "␣" if shown.isspace() else shown


def tidied(typed: str) -> str:
    if len(typed) > limits.PROMPT_CHARACTERS:
        raise UserError(
            f"That text has {len(typed):,} characters, and the limit is {limits.PROMPT_CHARACTERS:,}. "
            "Shorten it."
        )
    return clean(_LINE_END.sub(BREAK, typed)).lstrip(BREAK)


def is_ints(value: object, bound: int) -> bool:
    """Whether something read from a file is a flat array of whole numbers from 0 to below `bound`."""
    if not (isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "iu"):
        return False
    return not len(value) or (int(value.min()) >= 0 and int(value.max()) < bound)
