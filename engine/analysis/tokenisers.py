"""One sentence under each tokeniser, and byte-pair encoding one merge at a time."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from engine.analysis.examples import or_example
from engine.analysis.passages import typed, with_breaks
from engine.api.errors import UserError
from engine.api.tokenisers import Cutting, GetCuttings, GetMerging, GetTokens, Merge, Merging, Token
from engine.data.texts import subwords
from engine.data.texts.vocabulary import Vocabulary, label_of
from engine.experiments.choosing import titled
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

MOST_TOKENS, MOST_IDS = 300, 400
NEARBY = 24


class History:
    """A vocabulary's merges, undone from the last to the first. That gives every earlier stage exactly."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.merges = vocabulary.merges
        self.made = made = [subwords.spelled(b"".join(map(subwords.bytes_of, pair))) for pair in self.merges]
        self.numbers = {word: number for number, word in reversed(list(enumerate(made, 1)))}
        counts = Counter(dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)))
        self.times = np.zeros(len(made), int)
        for word, number in sorted(self.numbers.items(), key=lambda each: -each[1]):
            self.times[number - 1] = counts[word]
            for part in self.merges[number - 1]:
                counts[part] += counts[word]
        self.lengths = vocabulary.counts.sum() + np.append(np.cumsum(self.times[::-1])[::-1], 0)

    def merge(self, at: int) -> Merge:
        left, right = map(label_of, self.merges[at])
        return Merge(left, right, label_of(self.made[at]), int(self.times[at]))

    def undone(self, word: str, done: int) -> Iterator[tuple[str, int]]:
        """A subword's parts after so many merges, each with the later merge that takes it in, if any."""
        pending = [(word, 0)]
        while pending:
            word, later = pending.pop()
            if (number := self.numbers.get(word, 0)) > done:
                pending += [(part, number) for part in reversed(self.merges[number - 1])]
            else:
                yield word, later


@handles(GetCuttings)
def cuttings(lab: Lab, request: GetCuttings) -> tuple[Cutting, ...]:
    text, found = or_example(lab.experiment.runs[0].corpus, request.text), {}
    for title, run in titled(lab.experiment).items():
        if (vocabulary := run.vocabulary) not in found:
            passage, ids = typed(vocabulary, text, MOST_TOKENS)
            size = len(vocabulary), int(vocabulary.counts.sum())
            found[vocabulary] = Cutting(title, vocabulary.tokens, passage, tuple(ids.tolist()), *size)
    return tuple(found.values())


@handles(GetMerging)
def merging(lab: Lab, request: GetMerging) -> Merging:
    experiment, text = lab.experiment, or_example(lab.experiment.runs[0].corpus, request.text)
    run = next((run for run in (experiment.run, *experiment.runs) if run.vocabulary.merges), None)
    if run is None:
        raise UserError(
            "No model here has learned any merges. Set a model's Tokens to subwords, or give a longer text."
        )
    history = run.memo["merges"] = run.memo.get("merges") or History(run.vocabulary)
    done, title = min(request.merges, len(history.merges)), experiment.titles()[experiment.runs.index(run)]
    words = run.vocabulary.split(with_breaks(text))[:MOST_TOKENS]
    parts = [part for word in words for part in history.undone(word, done)][:MOST_TOKENS]
    nearby = range(max(done - NEARBY, 0), min(done + NEARBY, len(history.merges)))
    return Merging(
        done,
        {at + 1: history.merge(at) for at in nearby},
        text,
        tuple(label_of(word) for word, _ in parts),
        tuple(history.numbers.get(word, 0) for word, _ in parts),
        min((later for _, later in parts if later), default=None),
        history.lengths,
        subwords.FEWEST,
        title,
        tuple(each for each in cuttings(lab, GetCuttings(text)) if each.tokens != "bpe"),
    )


@handles(GetTokens)
def tokens(lab: Lab, request: GetTokens) -> tuple[Token, ...]:
    vocabulary = lab.experiment.run.vocabulary
    ids = [vocabulary.start, *vocabulary.encode(request.text).tolist()][:MOST_IDS]
    return tuple(Token(id_, vocabulary.label(id_), id_ not in vocabulary.ordinary) for id_ in ids)
