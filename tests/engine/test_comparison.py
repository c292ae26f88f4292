"""The scoreboard, mixtures, surprisal and copies, against the plain scoring rule."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.analysis import held_out
from engine.analysis.comparison import verdict
from engine.analysis.generation.copies import copied_spans
from engine.api import comparison, requests
from engine.api.comparison import GetLeaderboard
from engine.api.generation import Ensemble, Generate
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.api.sampling import Sampling
from engine.data.builtin.stories import stories
from engine.experiments.choosing import titled
from engine.inference.scoring import encode
from engine.lab.dispatch import answer
from engine.lab.lab import Lab
from engine.ngram import matching

TITLES = ("RNN", "Window", "LSTM", "5-gram")
PAGE = (Path(__file__).parents[1] / "cases" / "page.txt").read_text()


def ask(lab, request):
    return finish(answer(lab, request))


def raced(text, updates=25, added=()):
    lab = Lab()
    ask(lab, requests.OpenLesson(lesson_named("compare")))
    ask(lab, requests.OpenText(text))
    for settings in added:
        ask(lab, requests.AddModel(settings))
    for _ in range(updates):
        ask(lab, requests.OneUpdate())
    for run in lab.experiment.runs:
        finish(run.catch_up())
    return lab


@pytest.fixture(scope="module")
def lab():
    return raced(stories()[:20_000], updates=50)


@pytest.fixture(scope="module")
def three_ways():
    added = {"model": "lstm", "tokens": "char"}, {"model": "ngram", "tokens": "bpe"}
    return raced(stories()[:20_000], 5, added)


def pieces(sample):
    return [token.piece for token in sample.tokens]


def lines(lab, dynamic=False, test=False):
    entries = ask(lab, GetLeaderboard(TITLES, dynamic, test)).entries
    return {(line.title, line.dynamic): line for line in entries}


def scored(run, text, dynamic=False):
    return finish(run.score_text(finish(encode(run.vocabulary, text)), dynamic, best=True))


def test_the_scoreboard_gives_each_runs_own_full_scores(lab):
    found, text = lines(lab, dynamic=True, test=True), lab.experiment.data.text
    for title, run in titled(lab.experiment).items():
        for split in ("valid", "test"):
            own, score = finish(run.score(split)), found[title, False].scores[split]
            assert (score.loss, score.count, score.sampled) == (pytest.approx(own.loss), own.count, False)
    assert found["RNN", True].scores["test"] == scored(lab.experiment.run, text.test, dynamic=True).score
    assert found["RNN", True].scores["test"] != found["RNN", False].scores["test"]
    assert ("5-gram", True) not in found


def test_rows_come_as_they_are_scored_and_the_cheapest_first():
    race, shown = raced(stories()[:20_000]), []
    board = finish(answer(race, GetLeaderboard(TITLES)), lambda progress: shown.append(progress.partial))
    sizes = {title: run.parameters for title, run in titled(race.experiment).items()}
    order = dict.fromkeys(entry.title for entries in shown for entry in entries or ())
    assert list(order)[:3] == ["5-gram", *sorted(TITLES[:3], key=sizes.get)[:2]]
    assert [entry.title for entry in board.entries] == [*TITLES, comparison.MIXTURE]


def test_the_test_text_is_not_scored_unless_asked_for(lab):
    mixture = ask(lab, comparison.FitMixture(TITLES[:2], dynamic=False, quick=False))
    assert {(*each.scores,) for each in [*lines(lab).values(), mixture]} == {("valid",)}
    assert list(mixture.curves) == ["valid"]


def test_a_network_that_has_overfitted_is_judged_at_its_best_whether_or_not_it_has_finished():
    lab = raced(PAGE, updates=1)
    run = lab.experiment.run
    while run.step < 60:
        finish(run.update())
    finish(run.settle())
    lowest = min(each.valid.loss for each in run.history if each.step != 1)
    assert not run.finished and run.history[-1].valid.loss > lowest + 0.05
    assert run.status("").best.valid.loss == lowest
    assert scored(run, run.corpus.text.valid).score.loss == pytest.approx(lowest)
    assert not verdict.is_improving(run)


def test_an_untrained_network_loses_and_has_no_place_in_the_verdict():
    lab = raced(PAGE, updates=0, added=[{"model": "ngram", "order": 2}])
    board = ask(lab, GetLeaderboard(TITLES))
    assert set(board.verdict.ranked) == {"5-gram", "2-gram"} == {each.title for each in board.entries}
    assert not any(ask(lab, comparison.BeatsNgrams(title, quick=False)) for title in TITLES)


def test_twins_are_too_close_to_call_and_a_real_lead_is_not():
    lab = raced(stories()[:20_000], 2, [{"model": "ngram"}, {"model": "ngram", "order": 1}])
    found = ask(lab, GetLeaderboard()).verdict
    assert found.leaders == ("5-gram", "5-gram (2)") and len(found.ranked) == 6
    assert set(found.improving) == {"RNN", "Window", "LSTM"}
    assert not ask(lab, comparison.BeatsNgrams("RNN", quick=False))


def test_a_network_beats_a_weak_ngram_once_it_is_trained():
    lab = raced(stories()[:20_000], updates=0)
    ask(lab, requests.SelectModel(3))
    ask(lab, requests.Configure({"order": 1}))
    finish(lab.experiment.run.catch_up())
    assert not ask(lab, comparison.BeatsNgrams("RNN", quick=False))
    for _ in range(40):
        finish(lab.experiment.runs[0].update())
    finish(lab.experiment.runs[0].settle())
    assert ask(lab, comparison.BeatsNgrams("RNN", quick=False))


def test_the_bootstrap_seldom_calls_a_lead_that_is_only_luck():
    chance = np.random.default_rng(1)
    pairs = [(chance.normal(100, 5, 60), chance.normal(100, 5, 60)) for _ in range(400)]
    assert 2 <= sum(verdict.clearly_lower(own, other) for own, other in pairs) <= 20
    # Pairing finds a small steady lead among blocks whose costs vary far more.
    assert all(verdict.clearly_lower(own, own + chance.normal(0.5, 0.5, 60)) for own, _ in pairs[:20])
    assert not verdict.clearly_lower(np.ones(3), np.full(3, 9.0))
    assert verdict.clearly_lower(np.ones(9), np.full(9, np.inf))


@pytest.mark.parametrize("text", [PAGE, PAGE.replace("\n", "") * 20, PAGE * 40, "甲乙丙丁。" * 300])
def test_blocks_are_neither_few_nor_huge_and_hold_all_of_each_models_cost(three_ways, text):
    runs = [three_ways.experiment.runs[place] for place in (0, 4, 5)]
    texts = [finish(encode(run.vocabulary, text.encode())) for run in runs]
    cuts = verdict.blocks(texts)
    assert 20 <= len(cuts) <= 1000 and np.diff(cuts).max() < 1050
    assert all(np.isin(cuts, each.ends).all() and cuts[-1] == each.ends[-1] for each in texts)


def test_models_with_different_tokenisers_are_ranked_by_bits_per_byte(three_ways):
    board = ask(three_ways, GetLeaderboard())
    scores = {each.title: each.scores["valid"] for each in board.entries}
    assert list(board.verdict.ranked) == sorted(scores, key=lambda title: scores[title].bits_per_byte)
    assert list(board.verdict.ranked) != sorted(scores, key=lambda title: scores[title].perplexity)


def test_the_mixture_is_fitted_on_validation_and_no_setting_of_the_slider_beats_it(lab):
    fit = ask(lab, comparison.FitMixture(("5-gram", "Window"), dynamic=False, quick=False))
    losses, alone = fit.curves["valid"], lines(lab)
    assert [losses[0], losses[-1]] == pytest.approx(
        [alone[title, False].scores["valid"].loss for title in fit.weights]
    )
    assert fit.weights["Window"] == pytest.approx(losses.argmin() / 100, abs=0.011)
    assert fit.scores["valid"].loss <= losses.min() + 1e-6


def test_only_a_mixture_of_two_has_curves(lab):
    assert not ask(lab, comparison.FitMixture(TITLES, dynamic=False, quick=True)).curves


def test_a_mixture_fitted_during_training_reads_each_model_once(monkeypatch):
    lab = raced(stories()[:20_000], updates=1)
    run, readings = lab.experiment.run, []
    read = run.score_text
    monkeypatch.setattr(run, "score_text", lambda *given, best: readings.append(1) or read(*given, best))
    request = comparison.FitMixture(("RNN", "5-gram"), dynamic=False, quick=True)
    run.touch()
    still = ask(lab, request)
    run.touch()
    assert finish(answer(lab, request), lambda _: run.work()) == still
    assert len(readings) == 2


def test_scores_follow_training_and_a_dropped_question_spoils_nothing():
    lab = raced(stories()[:20_000], updates=1)
    before = lines(lab)["RNN", False].scores["valid"]
    ask(lab, requests.OneUpdate())
    dropped = answer(lab, GetLeaderboard())
    next(dropped)
    dropped.close()
    after = lines(lab)["RNN", False].scores["valid"]
    assert after != before
    assert after.loss == pytest.approx(finish(lab.experiment.run.score("valid")).loss)


def test_a_huge_split_is_sampled_and_says_so(lab, monkeypatch):
    monkeypatch.setattr(held_out, "MOST_BYTES", 800)
    scores = [line.scores["valid"] for line in lines(lab).values()]
    assert all(score.sampled and score.count == scores[0].count < 300 for score in scores)
    place = ask(lab, comparison.FindDisagreements("", quick=False)).places[0]
    reading = ask(lab, comparison.ReadSentence("", place.place))
    assert reading.pieces[reading.focus].strip() == place.word


@pytest.mark.parametrize("which", ["lab", "three_ways"])
def test_a_disagreement_opens_with_the_bits_that_it_was_listed_with(request, which):
    lab = request.getfixturevalue(which)
    found = ask(lab, comparison.FindDisagreements("", quick=False))
    gaps = [np.ptp(list(each.bits.values())) for each in found.places]
    assert gaps == sorted(gaps, reverse=True) and len(gaps) == 30
    for each in found.places[:4]:
        reading = ask(lab, comparison.ReadSentence("", each.place))
        word = next(
            token.pieces for token in next(iter(reading.models.values())) if reading.focus in token.pieces
        )
        assert "".join(reading.pieces[word.start : word.stop]).strip() == each.word
        shown = {
            title: sum(token.bits for token in row if token.pieces.start in word)
            for title, row in reading.models.items()
        }
        assert shown == pytest.approx(each.bits, rel=1e-3)
    counted = next(title for title in found.places[0].bits if "5-gram" in title)
    ahead = ask(lab, comparison.FindDisagreements(counted, quick=False)).places
    assert {min(each.bits, key=each.bits.get) for each in ahead} == {counted}


def test_a_place_near_the_start_of_a_paragraph_is_shown_from_its_first_word():
    lab = raced(PAGE.replace("\n", "\n\n"), updates=1)
    places = ask(lab, comparison.FindDisagreements("", quick=False)).places
    assert all(each.before[:1].isupper() for each in places if each.before) and len(places) > 10


def test_with_nothing_typed_a_held_out_sentence_is_read(lab):
    reading = ask(lab, comparison.ReadSentence(""))
    assert reading.source == "valid" and len(reading.pieces) > 3
    assert "".join(reading.pieces).encode() in lab.experiment.data.text.valid


@pytest.mark.parametrize("text", ["The zyzzyva  opened their books.", "  Leo 说 é👩‍🔬.\n\n  So", "."])
def test_each_row_of_surprisal_covers_the_text_and_adds_up_to_its_cost(three_ways, text):
    reading = ask(three_ways, comparison.ReadSentence(text))
    assert "".join(reading.pieces) == text and not reading.shortened
    for title, run in titled(three_ways.experiment).items():
        row = reading.models[title]
        assert [piece for token in row for piece in token.pieces] == list(range(len(reading.pieces)))
        assert all(token.pieces for token in row)
        assert sum(token.bits for token in row) == pytest.approx(
            scored(run, text.encode()).bits.sum(), rel=1e-4
        )


def test_a_long_sentence_is_cut_at_one_place_for_every_model(three_ways):
    reading = ask(three_ways, comparison.ReadSentence("Leo ran home. " * 100))
    assert reading.shortened and 110 < len(reading.pieces) <= 120
    assert {row[-1].pieces.stop for row in reading.models.values()} == {len(reading.pieces)}


def test_typed_quotation_marks_are_read_as_the_text_writes_them():
    lab = raced("“It’s Sam,” I said to him.\n" * 5, updates=0)
    assert "".join(ask(lab, comparison.ReadSentence('"It\'s Sam,"')).pieces) == "“It’s Sam,”"


def test_three_sentences_are_judged_on_themselves_and_no_weights_are_fitted():
    lab = raced("I am Sam\nSam I am\nI do not like eggs", updates=2)
    assert [list(line.scores) for line in lines(lab, test=True).values()] == [["train"]] * 4
    assert ask(lab, GetLeaderboard()).verdict is None
    assert set(ask(lab, comparison.FitMixture(TITLES, False, False)).weights.values()) == {0.25}
    ask(lab, requests.SelectModel(3))
    ask(lab, requests.Configure({"smoothing": "none"}))
    finish(lab.experiment.run.catch_up())
    row = ask(lab, comparison.ReadSentence("I like Sam")).models["5-gram"]
    assert math.isfinite(row[0].bits) and math.isinf(row[1].bits) and math.isnan(row[2].bits)
    (sample,) = ask(lab, Generate("I like", Sampling())).samples
    assert "Choose a smoothing" in sample.problem


def test_a_mixture_with_all_its_weight_on_one_model_writes_what_that_model_writes(lab):
    ensembles = (
        Ensemble("a", ("RNN",)),
        Ensemble("b", ("5-gram", "RNN"), (0, 1)),
        Ensemble("c", ("5-gram",)),
    )
    alone, mixed, counted = ask(lab, Generate("The", Sampling(), ensembles=ensembles)).samples
    assert pieces(alone) == pieces(mixed) == pieces(*ask(lab, Generate("The", Sampling())).samples)
    assert counted.copies
    for span in counted.copies:
        assert len(span) >= 6
        assert "".join(pieces(counted)[span.start : span.stop]).replace(" ", "") in stories().replace(" ", "")


def test_in_a_list_exactly_the_training_items_are_marked():
    lab = raced("\n".join(sorted({*filter(str.isalpha, stories()[:20_000].split())})), updates=0)
    words = lab.experiment.data.vocabulary.words
    items = set("".join(words[id_] or "\n" for id_ in lab.experiment.data.train).split())
    (sample,) = ask(lab, Generate("s", Sampling(length=300), ensembles=(Ensemble("", ("5-gram",)),))).samples
    marked = [
        "s" * (not span.start) + "".join(pieces(sample)[span.start : span.stop]) for span in sample.copies
    ]
    written = ("s" + "".join(pieces(sample))).split("\n")[:-1]
    assert marked == [item for item in written if item in items]
    assert 0 < len(marked) < len(written)

    # An item that the length would cut short is left out.
    for length in range(40, 44):
        assert ask(lab, Generate("s", Sampling(length=length))).samples[0].tokens[-1].piece == "\n"


@given(st.text("abc|", max_size=25), st.text("abc", min_size=1, max_size=60))
def test_the_longest_matches_are_those_of_a_slow_search(needles, text):
    ids = [np.array(["abc|".index(letter) for letter in each], int) for each in (needles, text)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "CHUNK", 7)
        found = finish(matching.longest_matches(*ids, 3))
    starts = range(len(needles))
    assert found.tolist() == [
        max(n for n in range(len(needles) - i + 1) if needles[i : i + n] in text) for i in starts
    ]


def test_overlapping_copies_are_not_joined_into_a_longer_one():
    assert copied_spans(np.array([4, 3, 2, 5, 4, 3, 2, 1, 0]), 3) == (range(3), range(3, 8))
