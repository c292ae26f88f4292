import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.api.errors import UserError
from engine.api.jobs import finish
from engine.api.sampling import Sampling
from engine.data.texts.vocabulary import RARE
from engine.inference.sampling import continuation, draw
from tests.engine.samples import LANGUAGE, experiment_of

scores = st.lists(st.floats(-80, 0, width=32), min_size=3, max_size=40)
distributions = scores.map(lambda values: np.float32(values - np.logaddexp.reduce(values)))
chances = st.floats(0, 1, exclude_max=True)
temperatures = st.sampled_from([0, 1e-300, 1e-6, 0.001, 0.8, 1, 50, 1e300])
EVEN = (np.arange(400) + 0.5) / 400


def ordinary(log_probs):
    return np.where(np.arange(len(log_probs)) == RARE, -np.inf, log_probs.astype(float))


def shares(log_probs, **settings):
    sampling = Sampling(**settings)
    drawn = [draw(log_probs, sampling, chance) for chance in EVEN]
    return np.bincount(drawn, minlength=len(log_probs)) / len(EVEN)


@pytest.mark.filterwarnings("error")
@given(distributions, temperatures, st.integers(0, 50), st.floats(0, 1, exclude_min=True), chances)
def test_any_settings_give_a_token_that_has_a_spelling(log_probs, temperature, top_k, top_p, chance):
    log_probs[RARE] = 0
    for each in (0, chance, np.nextafter(1, 0)):
        id_ = draw(log_probs, Sampling(temperature=temperature, top_k=top_k, top_p=top_p), each)
        assert id_ in range(len(log_probs)) and id_ != RARE


@given(distributions, chances, st.sampled_from([(0, 0), (0.001, 0.11)]))
def test_no_or_almost_no_temperature_is_greedy(log_probs, chance, case):
    temperature, margin = case
    assert log_probs[draw(log_probs, Sampling(temperature=temperature), chance)] >= (
        ordinary(log_probs).max() - margin
    )


@given(distributions, st.floats(0.2, 5))
def test_tokens_come_as_often_as_the_tempered_distribution_says(log_probs, temperature):
    tempered = ordinary(log_probs) / temperature
    expected = np.exp(tempered - np.logaddexp.reduce(tempered))
    assert shares(log_probs, temperature=temperature) == pytest.approx(expected, abs=0.003)


@given(distributions, st.integers(1, 50))
def test_top_k_keeps_the_k_likeliest(log_probs, k):
    drawn = np.flatnonzero(shares(log_probs, temperature=1e9, top_k=k))
    ranked = np.sort(ordinary(log_probs))[::-1]
    assert sorted(log_probs[drawn], reverse=True) == [*ranked[: min(k, len(ranked) - 1)]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"top_p": 0.01}, [0, 0, 0, 1, 0]),
        ({"top_p": 0.6}, [0.375, 0, 0, 0.625, 0]),
        ({"top_p": 0.9}, [0.3 / 0.95, 0, 0, 0.5 / 0.95, 0.15 / 0.95]),
        ({"top_p": 0.6, "top_k": 2}, [0, 0, 0, 1, 0]),
    ],
)
def test_top_p_keeps_the_fewest_that_add_up_to_p(settings, expected):
    log_probs = np.log(np.array([0.3, 1, 0.05, 0.5, 0.15]) / 2)
    assert shares(log_probs, temperature=1, **settings) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("model", LANGUAGE)
def test_a_long_generation_carries_its_state_as_scoring_does(model):
    run, sampling = experiment_of(model).run, Sampling(length=150, temperature=1.5)
    predictor = finish(run.predictor())
    written = list(continuation(predictor, run.vocabulary, predictor.start(), sampling))
    ids = np.array([id_ for id_, _ in written])
    (scored, _), _ = predictor.score(ids, predictor.start())
    assert [log_probs[id_] for id_, log_probs in written] == pytest.approx(scored, abs=1e-4)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "overflowed"), (-np.inf, "Unsmoothed")])
def test_having_no_word_to_offer_names_its_cause(value, cause):
    with pytest.raises(UserError, match=cause):
        draw(np.full(5, value), Sampling(), 0.5)


@pytest.mark.filterwarnings("error")
def test_a_hopeless_word_is_passed_over_quietly():
    log_probs = np.array([-3e38, -3e38, 0], np.float32)
    assert draw(log_probs, Sampling(temperature=0.01), 0.0) == 2
