"""A context that never occurs: what counts make of it, what a network does, and why."""

import numpy as np

from engine.analysis.embeddings.neighbours import nearest
from engine.analysis.held_out import held_out
from engine.analysis.passages import PILCROW, labels_of, phrase
from engine.api.arrays import Floats, Ints
from engine.api.jobs import Job
from engine.api.ngram import Sparsity, Swap, TrySparsity
from engine.api.sampling import Guess
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import SPECIAL, Vocabulary
from engine.experiments.choosing import counted_run, titled
from engine.experiments.neural import NeuralRun
from engine.inference.sampling import after, guess_of, likeliest
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.ngram.model import Context, Ngram

GUESSES = 7
NEIGHBOURS = 5
SEARCHED = 500
"""Held-out tokens among which an example is looked for."""


@handles(TrySparsity)
def try_sparsity(lab: Lab, request: TrySparsity) -> Job[Sparsity]:
    experiment = lab.experiment
    title, run = counted_run(experiment)
    ngram, vocabulary = (yield from run.predictor()), run.corpus.vocabulary
    words = vocabulary.split(request.text)
    ids = vocabulary.ids(words) if words else _example(ngram, run.corpus)
    context = ngram.read(ids, ngram.start())
    count, raw = _raw(ngram, vocabulary, context)

    # A network with another tokeniser would take these ids for other tokens.
    networks = [
        (name, each)
        for name, each in titled(experiment).items()
        if isinstance(each, NeuralRun) and each.vocabulary == vocabulary
    ]
    network, other = min(networks, key=lambda each: each[1] is not experiment.run, default=("", None))
    learned: tuple[Guess, ...] = ()
    swaps: list[tuple[Swap, ...]] = [() for _ in context]
    if other:
        predictor = yield from other.predictor()
        state = yield from after(predictor, vocabulary, ids)
        learned = _best(vocabulary, np.exp(predictor.predict(state)))
        if not other.config.one_hot:
            table = other.word_table()
            swaps = [_swaps(ngram, vocabulary, table, context, place) for place in range(len(context))]
    swapped = request.swapped
    if swapped is None or swapped >= len(context):
        swapped = max(range(len(context)), key=lambda place: _evidence(swaps[place]), default=0)
    seen = (PILCROW, *labels_of(vocabulary, ids, words))
    return Sparsity(
        phrase=request.text if words else phrase(vocabulary, ids.tolist()),
        context=seen[len(seen) - len(context) :],
        count=count,
        raw=raw,
        ngram=title,
        smoothed=None if ngram.smoothing == "none" else _best(vocabulary, np.exp(ngram.predict(context))),
        network=network,
        learned=learned,
        swapped=swapped,
        swaps=swaps[swapped] if context else (),
    )


def _example(ngram: Ngram, corpus: Corpus) -> Ints:
    """A held-out context that training never saw, though it often saw its beginning and its end."""
    text = held_out(corpus)[:SEARCHED]
    length, words = max(ngram.order - 1, 1), corpus.vocabulary.words

    def seen(ids: list[int]) -> int:
        return int(ngram.followers(tuple(ids[: ngram.order - 1]))[1].sum())

    def fitness(ids: list[int]) -> tuple[bool, bool, bool, int]:
        return (
            corpus.vocabulary.tokens != "bpe" or words[ids[0]].startswith(" "),  # Not in mid-word.
            all(words[id_].strip().isalpha() for id_ in ids),
            not seen(ids),
            min(seen(ids[:-1]), seen(ids[1:])),
        )

    stretches = (text[start : start + length].tolist() for start in range(len(text) - length))
    return np.array(max((ids for ids in stretches if min(ids) >= SPECIAL), key=fitness, default=text[:1]))


def _raw(ngram: Ngram, vocabulary: Vocabulary, context: Context) -> tuple[int, tuple[Guess, ...]]:
    """How often the context occurs, and its commonest followers' shares."""
    words, counts = ngram.followers(context)
    shares = np.zeros(len(vocabulary))
    shares[words] = counts / max(counts.sum(), 1)
    return int(counts.sum()), _best(vocabulary, shares)


def _best(vocabulary: Vocabulary, probabilities: Floats) -> tuple[Guess, ...]:
    ids = [id_ for id_ in likeliest(probabilities, GUESSES).tolist() if probabilities[id_]]
    return tuple(guess_of(vocabulary, id_, probabilities[id_]) for id_ in ids)


def _swaps(
    ngram: Ngram, vocabulary: Vocabulary, table: Floats, context: Context, place: int
) -> tuple[Swap, ...]:
    if context[place] < SPECIAL:
        return ()
    swaps = []
    for neighbour in nearest(table, vocabulary, context[place], NEIGHBOURS):
        other = (*context[:place], neighbour.id, *context[place + 1 :])
        swaps.append(Swap(neighbour, " ".join(map(vocabulary.label, other)), *_raw(ngram, vocabulary, other)))
    return tuple(swaps)


def _evidence(swaps: tuple[Swap, ...]) -> float:
    """How much evidence the neighbours lend: counts, as far as the vectors are alike."""
    return sum(swap.count * max(swap.neighbour.similarity, 0) ** 2 for swap in swaps) + 1e-9 * bool(swaps)
