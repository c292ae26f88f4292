"""A text as one tokeniser cuts it: the vocabulary, the three splits as ids, and a preview."""

from array import array
from collections import Counter
from collections.abc import Callable, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from engine.api import limits
from engine.api.arrays import Ints, Tree
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.preview import Piece, Preview, Tokens
from engine.data.absent import Absent, Examples
from engine.data.chunks import renumbered, tally
from engine.data.texts import subwords
from engine.data.texts.quotes import learn_quotes
from engine.data.texts.spacing import Choices, Context, Event, events
from engine.data.texts.splits import sample
from engine.data.texts.text import GLANCE, SPLITS, Facts, Text
from engine.data.texts.tokens import BLANK, BREAK, Numberer, blocks_of, fold, mark_blanks
from engine.data.texts.vocabulary import END, RARE, SPECIAL, Vocabulary, is_ints

FEWEST_TOKENS = 3
FEWEST_TO_MERGE_RARE = 1000
SPACING_SAMPLE = 200_000
MERGES_SAMPLE = 5_000_000
"""The bytes of the training text that spacing, and subwords, are learned from."""
EXCERPT = 400
MOST_COMMON = 100


@dataclass(frozen=True, eq=False)
class Corpus(Examples):
    text: Text
    vocabulary: Vocabulary
    train: Ints
    """Each segment is followed by END, as in the next two, which may be empty."""
    valid: Ints
    test: Ints

    @classmethod
    def without_text(cls, vocabulary: Vocabulary, facts: Facts, absent: Absent) -> Self:
        """Enough to generate, and to score or step through any text that is given."""
        return cls.bare(absent, vocabulary=vocabulary, text=Text.bare(absent, facts=facts))

    @property
    def restarts(self) -> bool:
        """Whether it is a list, whose context restarts at each item."""
        return self.text.facts.is_list

    @property
    def name(self) -> str:
        return self.text.facts.name

    @property
    def notes(self) -> tuple[str, ...]:
        vocabulary = self.vocabulary
        if len(vocabulary) < limits.VOCABULARY or not vocabulary.counts[RARE]:
            return self.text.facts.notes
        coverage = 1 - vocabulary.counts[RARE] / max(self.train_size, 1)
        capped = f"The vocabulary is capped: its {len(vocabulary):,} tokens cover {coverage:.1%} of the text."
        return *self.text.facts.notes, capped

    @cached_property
    def preview(self) -> Preview:
        vocabulary, facts = self.vocabulary, self.text.facts
        held = np.bincount(np.concatenate([self.valid, self.test]), minlength=len(vocabulary))
        everywhere, ordinary = vocabulary.counts + held, vocabulary.ordinary
        common = ordinary[np.argsort(-everywhere[ordinary], kind="stable")[:MOST_COMMON]]
        has_rare = vocabulary.rare is not None
        opening = self.text.train[: 20 * EXCERPT].decode(errors="ignore")
        words, lengths, *_ = vocabulary.cut(opening)
        shown = EXCERPT * (4 if vocabulary.tokens == "char" else 1)  # About a page either way.
        spans, ids = pairwise([0, *accumulate(lengths)]), vocabulary.ids(words[:shown]).tolist()
        return Preview(
            name=facts.name,
            encoding=facts.encoding,
            tokens=vocabulary.tokens,
            lines=facts.lines,
            min_count=vocabulary.min_count,
            train_tokens=len(self.train),
            valid_tokens=len(self.valid),
            test_tokens=len(self.test),
            bytes=sum(len(getattr(self.text, name)) for name in SPLITS),
            vocabulary=len(vocabulary),
            rare_share=has_rare * vocabulary.counts[RARE] / len(self.train),
            held_out_rare_share=has_rare * held[RARE] / max(1, held.sum()),
            notes=self.notes,
            most_common=tuple(
                (vocabulary.words[id_].replace(BLANK, BREAK), int(everywhere[id_]))
                for id_ in common
                if everywhere[id_]
            ),
            excerpt=tuple(
                Piece(
                    text=opening[start:stop],
                    count=vocabulary.rare_words.get(
                        word, 0 if id_ == vocabulary.rare else int(vocabulary.counts[id_])
                    ),
                )
                for word, id_, (start, stop) in zip(words, ids, spans, strict=False)
            ),
        )

    def state(self) -> Tree:
        return {"vocabulary": self.vocabulary.state(), **{name: getattr(self, name) for name in SPLITS}}

    @classmethod
    def from_state(cls, tree: Tree, text: Text) -> Self:
        vocabulary, parts = Vocabulary.from_state(tree["vocabulary"]), [tree[name] for name in SPLITS]
        fitting = (
            bool(len(ids)) == bool(getattr(text, name)) for name, ids in zip(SPLITS, parts, strict=True)
        )
        if not (all(is_ints(part, len(vocabulary)) for part in parts) and all(fitting)):
            raise UserError("The file's text is damaged.")
        return cls(text, vocabulary, *(np.asarray(part, np.int32) for part in parts))


def tokenise(text: Text, config: Config) -> Job[Corpus]:
    """The tokeniser is learned from the training split alone."""
    tokens = text.facts.usual_tokens if config.tokens == "auto" else config.tokens
    numberer, merges = Numberer(tokens, config.lowercase), []
    number, spellings = numberer.number, numberer.numbers.keys()
    if tokens == "bpe":
        yield Progress("Learning subwords")
        blocks = map(mark_blanks, blocks_of(sample(text.train, MERGES_SAMPLE)))
        size = config.vocab_size if "vocab_size" in config.given else usual_size(len(text.train))
        merges = subwords.learn_merges(map(fold, blocks) if config.lowercase else blocks, size)
        spellings = dict.fromkeys([BREAK, "", *subwords.words_of(merges)], 0).keys()
        number = Vocabulary(
            ["", *list(spellings)[RARE:]], np.zeros(0, int), tokens, config.lowercase, merges=merges
        ).number
    parts = []
    for name in SPLITS:
        parts.append((yield from numbered(getattr(text, name), number, spellings)))  # noqa: PERF401
    if np.count_nonzero(parts[0]) < FEWEST_TOKENS:
        raise UserError(
            f"{text.facts.name} has fewer than three tokens, too few to learn from. Give a longer text."
        )
    words = list(spellings)
    del numberer, number, spellings
    counts = yield from tally(parts[0], len(words))
    vocabulary, table = choose_vocabulary(words, counts, tokens, config)
    rare = [
        Counter(
            {words[number]: int(own[number]) for number in np.flatnonzero(own * (table == RARE)).tolist()}
        )
        for own in (counts, (yield from tally(parts[1], len(words))))
    ]
    vocabulary = with_rare_words(replace(vocabulary, merges=merges), rare[0], rare[1] if text.valid else None)
    vocabulary = yield from with_spacing(vocabulary, text)
    for part in parts:
        yield from renumbered(part, table, out=part)
    return Corpus(text, vocabulary, *parts)


def tokenise_with(text: Text, vocabulary: Vocabulary) -> Job[Corpus]:
    ids = []
    for name in SPLITS:
        part = yield from numbered(
            getattr(text, name), lambda block: vocabulary.ids(vocabulary.cut(block).words)
        )
        ids.append(part)
    return Corpus(text, vocabulary, *ids)


def usual_size(length: int) -> int:
    """Of a vocabulary of subwords, for a text of so many bytes."""
    return min(max(100 * round(length**0.5 / 50), 300), 16_000)


def numbered(text: bytes, number: Callable[[str], Ints], spellings: Sized = ()) -> Job[Ints]:
    numbers, done = array("i"), 0  # It grows in place, where joining parts would need room for two.
    for block in blocks_of(text):
        numbers.frombytes(number(block).astype(np.int32, copy=False).tobytes())
        if len(spellings) > limits.DISTINCT_TOKENS:
            raise UserError(
                f"The text has over {limits.DISTINCT_TOKENS:,} different tokens, which is the limit. "
                "Use a part of it, or character tokens."
            )
        done += len(block)
        yield Progress("Cutting into tokens", done / len(text))
    return np.frombuffer(numbers, np.int32)


def with_rare_words(vocabulary: Vocabulary, train: Counter[str], valid: Counter[str] | None) -> Vocabulary:
    """From the counts of the words outside the vocabulary. Validation tells how often such a word is new."""
    merged = dict(sorted(train.most_common(limits.VOCABULARY)))  # In the text's order they would retell it.
    if valid is None:  # Leave one out: a word that occurs once would have been new.
        known, rare = sum(count for count in merged.values() if count > 1), train.total()
    else:
        known, rare = sum(count for word, count in valid.items() if word in merged), valid.total()
    return replace(vocabulary, rare_words=merged, rare_weight=(known + 1) / (rare + 2) * bool(merged))


def with_spacing(vocabulary: Vocabulary, text: Text) -> Job[Vocabulary]:
    """With the training text's gaps, capitals and quotation marks."""
    seen: Counter[Event] = Counter()
    context = Context()
    for block in (
        blocks_of(sample(text.train, SPACING_SAMPLE))
        if vocabulary.lowercase or not vocabulary.lossless
        else ()
    ):
        words, _, gaps, cases = vocabulary.cut(block)
        seen.update(events(context, words, gaps, cases))
        yield Progress("Learning the spacing")
    return replace(
        vocabulary, spacing=Choices(seen), quotes=learn_quotes(sample(text.train, GLANCE).decode())
    )


def _ranked(counts: Ints, least: int) -> Ints:
    """The numbers of the tokens seen at least that often, commonest first, without the segment end."""
    numbers = np.flatnonzero(counts[1:] >= least) + 1
    return numbers[np.argsort(-counts[numbers], kind="stable")]


def choose_vocabulary(
    spellings: list[str], counts: Ints, tokens: Tokens, config: Config
) -> tuple[Vocabulary, Ints]:
    """The vocabulary, and the id in it of each of the `spellings`."""
    min_count, highest = config.min_count, int(counts[1:].max())
    if "min_count" not in config.model_fields_set or tokens == "bpe":
        merge = tokens == "word" and counts.sum() >= FEWEST_TO_MERGE_RARE and highest > 1
        min_count = 2 if merge else 1
    if highest < min_count:
        raise UserError(
            f"No token occurs {min_count:,} times in the training text, so all would be rare. "
            f"Lower the rare-word threshold to {highest:,} or less."
        )
    # Subwords are all kept, so that any text can be spelled.
    kept = _ranked(counts, 0 if tokens == "bpe" else min_count)
    kept = kept[kept != RARE] if tokens == "bpe" else kept[: limits.VOCABULARY - SPECIAL]
    if tokens != "bpe":  # Left in the order met, the words that occur once would retell the text.
        kept = np.array(sorted(kept.tolist(), key=spellings.__getitem__), kept.dtype)
        kept = kept[np.argsort(-counts[kept], kind="stable")]
    table = np.full(len(spellings), RARE, np.int32)
    table[0] = END
    table[kept] = np.arange(SPECIAL, SPECIAL + len(kept))
    words = [""] * SPECIAL + [spellings[number] for number in kept.tolist()]
    by_id = np.concatenate([[counts[0], counts[table == RARE].sum()], counts[kept]])
    return Vocabulary(words, by_id, tokens, config.lowercase, min_count), table
