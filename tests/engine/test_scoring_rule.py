"""The one scoring rule, on any text and for every language model."""

import math
import random
from functools import cache
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.api.jobs import finish
from engine.data.texts.spacing import Context, events
from engine.data.texts.tokens import cut_words
from engine.data.texts.vocabulary import END, RARE
from engine.inference.scoring import encode, own_log_probs, score_text
from tests.engine.samples import LANGUAGE, experiment_of, trained

run_of = cache(lambda model: experiment_of(model, min_count=2).run)


@pytest.mark.parametrize("model", LANGUAGE)
@settings(max_examples=15)
@given(
    st.lists(st.integers(0, 10) | st.sampled_from([END, RARE]), min_size=1, max_size=25), st.integers(1, 30)
)
def test_each_token_is_scored_once_by_a_whole_distribution_in_chunks_of_any_size(model, ids, chunk):
    run, ids = run_of(model), np.array(ids)
    predictor = finish(run.predictor())
    state, expected = predictor.start(), []
    for id_ in ids:
        log_probs = predictor.predict(state)
        assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-5)
        expected.append(log_probs[id_])
        state = predictor.read(np.array([id_]), state)
    with patch("engine.inference.scoring.chunk_size", lambda *_: chunk):
        assert finish(own_log_probs(predictor, run.vocabulary, ids))[0] == pytest.approx(expected, abs=1e-4)


TOKENISERS = [
    {"tokens": "char"},
    {"tokens": "bpe", "vocab_size": 300},
    *({"tokens": "word", "min_count": count} for count in (1, 2, 5)),
    {"tokens": "whitespace", "lowercase": True},
]
LEARNERS = [{"model": "ngram"}, {"model": "rnn", "steps": 1}, {"model": "rnn", "steps": 60}]


def random_letters(alphabet, length):
    return "".join(random.Random(0).choices(alphabet, k=length))


@pytest.mark.parametrize("tokeniser", TOKENISERS, ids=str)
@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("alphabet", ["abAB ", "abcdefghijklmno "])
def test_no_model_beats_the_entropy_of_random_letters(alphabet, learner, tokeniser):
    run = trained(random_letters(alphabet, 20_000), hidden=16, **learner, **tokeniser)
    # By chance alone, a model saves k bits on the whole text less than once in 2ᵏ times.
    size = len(run.corpus.text.test)
    assert finish(run.score("test")).bits_per_byte * size > (size - 1) * math.log2(len(alphabet)) - 10


@pytest.mark.parametrize("tokeniser", TOKENISERS, ids=str)
@pytest.mark.parametrize("learner", LEARNERS[::2], ids=str)
def test_all_short_lines_together_are_at_most_certain(learner, tokeniser):
    lines = ["".join(each) + "\n" for length in range(1, 5) for each in product("aA ", repeat=length)]
    text = "".join(random.Random(0).choices([line for line in lines[:39] if line.strip()], k=400))
    run = trained(text, hidden=16, layout="running", lines="keep", **learner, **tokeniser)
    predictor, vocabulary = finish(run.predictor()), run.vocabulary
    scored = (
        finish(score_text(predictor, vocabulary, finish(encode(vocabulary, line.encode())))) for line in lines
    )
    assert 0.3 < sum(2 ** -each.bits.sum() for each in scored) <= 1


@given(st.lists(st.text('aB1好 \t\n"_.,', max_size=30), max_size=4))
def test_scoring_sees_each_gap_as_generating_does(blocks):
    at_once, in_turn = Context(), Context()
    for block in blocks:
        words, gaps = cut_words(block, "word")
        expected = []
        for word, gap in zip(words, gaps, strict=False):
            expected.append((in_turn.gap_features(word), gap))
            in_turn.push(gap, word)
        assert events(at_once, words, gaps, []) == expected
