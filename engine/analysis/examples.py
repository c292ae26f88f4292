"""Sentences and passages chosen from the held-out text, for views to show until the user types one."""

from collections.abc import Sequence
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import regex

from engine.analysis.held_out import held_out
from engine.analysis.passages import PILCROW, one_line, words_of
from engine.analysis.quotations import inside_quotations
from engine.api.arrays import Bools, Ints
from engine.data.builtin.stand_ins import stand_ins
from engine.data.texts.corpus import Corpus
from engine.data.texts.detokeniser import spell
from engine.data.texts.tokens import BREAK
from engine.data.texts.vocabulary import Vocabulary

SEARCHED = 3000
"""Held-out tokens among which sentences are chosen."""
ROOM = 100
"""About what fits across a card, in letters, where each token's margins count for two."""
PASSAGE = 240
_STOP = regex.compile(r"\p{Sentence_Terminal}[\p{Pf}\p{Pi}\p{Pe}\"']*\s*$")
_TITLE = regex.compile(r"\b\p{Lu}\p{Ll}{0,2}\.\s*$")
_CLOSING_MARKS = regex.compile(r"(?<=\w)\W+$")

_sentences: WeakKeyDictionary[Corpus, list[str]] = WeakKeyDictionary()
_openings: WeakKeyDictionary[Corpus, list[int]] = WeakKeyDictionary()


def sentence(corpus: Corpus, pick: int) -> str:
    """One of the held-out stretches that suit a card best: whole sentences first, with speech in them."""
    if corpus.absent:
        _sentences[corpus] = stand_ins(corpus.vocabulary)
    if corpus not in _sentences:
        _sentences[corpus] = _choose_sentences(
            corpus.vocabulary, held_out(corpus)[:SEARCHED], corpus.restarts
        )
    return _sentences[corpus][pick % len(_sentences[corpus])]


def or_example(corpus: Corpus, text: str, pick: int = 0) -> str:
    return text if text.strip() else sentence(corpus, pick)


def words_or_example(corpus: Corpus, text: str) -> list[str]:
    """The tokens of typed text or, if there are none, of a held-out sentence or item up to its last word."""
    split = corpus.vocabulary.split
    return split(text) or split(_CLOSING_MARKS.sub("", sentence(corpus, 0).split(PILCROW)[0].strip()))


def opening(corpus: Corpus, pick: int) -> Ints:
    """A held-out passage from the start of a segment. Those with speech near the top come first."""
    if corpus.absent:
        return corpus.vocabulary.encode(" ".join(stand_ins(corpus.vocabulary)))
    vocabulary, ids = corpus.vocabulary, held_out(corpus)[:SEARCHED]
    length = PASSAGE * (3 if vocabulary.tokens == "char" else 1)
    if corpus not in _openings:
        quoted = inside_quotations(vocabulary, spell(vocabulary, words_of(vocabulary, ids)))
        starts = np.flatnonzero(np.append(True, ids[: -length // 2] == vocabulary.end))
        starts = starts[np.unique(starts // (length // 2), return_index=True)[1]].tolist()
        _openings[corpus] = sorted(starts, key=lambda at: abs(quoted[at : at + length // 3].mean() - 0.4))
    start = _openings[corpus][pick % len(_openings[corpus])]
    return ids[start : start + length]


def _choose_sentences(vocabulary: Vocabulary, ids: Ints, is_list: bool) -> list[str]:
    words = words_of(vocabulary, ids)
    pieces = spell(vocabulary, words)
    quoted = inside_quotations(vocabulary, pieces)
    widths = np.cumsum([0, *(len(word) + (1 if vocabulary.tokens == "char" else 2) for word in words)])
    bounds = np.array(
        [0, *(place for place in range(1, len(ids) + 1) if _ends_before(pieces, quoted, place))]
    )
    ranked = []
    for start, following in pairwise(bounds.tolist() if len(bounds) > 1 else [0, len(ids)]):
        limit = max(start + 1, int(np.searchsorted(widths, widths[start] + ROOM, "right")) - 1)
        whole = following <= limit and len(bounds) > 1
        stop = int(bounds[bounds <= limit][-1]) if whole else limit
        if not is_list:
            stop = start + [*pieces[start:stop], BREAK].index(BREAK)
        known = [
            word
            for word, id_ in zip(words[start:stop], ids[start:stop], strict=True)
            if id_ != vocabulary.rare
        ]
        fill = (widths[stop] - widths[start]) / ROOM
        speech = stop > start and 0.25 < quoted[start:stop].mean() < 0.75
        fitness = min(fill, 1) + whole + 0.3 * speech - 2 * (stop - start - len(known))
        if text := one_line(spell(vocabulary, known)).strip():
            ranked.append((-fitness, text))
    return list(dict.fromkeys(text for _, text in sorted(ranked)))[:60] or [vocabulary.words[-1]]


def _ends_before(pieces: Sequence[str], quoted: Bools, place: int) -> bool:
    if pieces[place - 1] == BREAK:
        return True
    after = "".join(pieces[place : place + 2])
    if quoted[place - 1] or after.startswith(BREAK) or after.lstrip()[:1].islower():
        return False
    before = "".join(pieces[max(place - 5, 0) : place])
    apart = after[:1].isspace() or not before[-1:].isascii()
    return apart and bool(_STOP.search(before)) and not _TITLE.search(before)
