"""Looking inside language models: units, silencing, the map of words, influence and agreement."""

import numpy as np
import pytest
import torch

from engine.analysis.embeddings.word_map import Layout
from engine.analysis.passages import typed
from engine.analysis.quotations import inside_quotations
from engine.analysis.recurrent.probe import Probe
from engine.analysis.recurrent.unit_search import trackers
from engine.api import embeddings, long_range, recurrent, requests
from engine.api.errors import UserError
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.data.builtin.stories import agreement_cases
from engine.data.texts.vocabulary import END
from engine.lab.dispatch import answer
from engine.lab.lab import Lab
from tests.engine.samples import log_probs

PROSE = "The cat sat on the mat. “Where is the dog?” asked the girl and the dog ran home to her.\n" * 60
NAMES = "".join(
    f"{a}{b}{c}\n" for a in ("an", "be", "mi", "jo") for b in "lnrst" for c in ("a", "ie", "o", "en")
)
CASES = {
    "elman": (PROSE, {}),
    "lstm": (PROSE, {"model": "lstm"}),
    "deep": (PROSE, {"model": "gru", "depth": 3}),
    "list": (NAMES, {"model": "lstm"}),
    "one-hot": (PROSE, {"recipe": "mikolov"}),
}


def ask(lab, request):
    return finish(answer(lab, request))


def opened(text=None, lesson="rnn", updates=3, **settings):
    lab = Lab()
    ask(lab, requests.OpenLesson(lesson_named(lesson)))
    if text:
        ask(lab, requests.OpenText(text))
        ask(lab, requests.Configure(settings | {"hidden": 12}))
    for _ in range(updates):
        ask(lab, requests.OneUpdate())
    return lab


@pytest.fixture(params=CASES)
def lab(request):
    text, settings = CASES[request.param]
    return opened(text, **settings)


def test_the_heatmap_is_the_state_that_predicts(lab):
    states = ask(lab, recurrent.GetHiddenStates())
    run = lab.neural
    ids = typed(run.vocabulary, states.passage.text, 200)[1]
    predictor = finish(run.predictor())
    expected = [predictor.read(ids[: place + 1], predictor.start()).h[0] for place in range(len(ids))]
    assert len(ids) > 8
    assert states.values.shape[1] == 12 * run.config.depth
    assert np.allclose(states.values[:, -12:], torch.stack(expected), atol=1e-5)
    assert np.allclose(states.log_probs, log_probs(run, ids))


def test_gates_come_from_the_tape_and_obey_the_cell():
    lab = opened(PROSE, model="lstm")
    read = {name: ask(lab, recurrent.GetHiddenStates("the cat sat on", signal=name)) for name in "hCifgo"}
    assert list(read["h"].signals) == list("hCifog")
    assert not read["f"].scale.signed
    h, cell, i, f, g, o = (each.values for each in read.values())
    assert np.allclose(cell[1:], f[1:] * cell[:-1] + i[1:] * g[1:], atol=1e-6)
    assert np.allclose(h, o * np.tanh(cell), atol=1e-6)


def test_unseen_words_and_a_cut_are_pointed_out():
    passage = ask(opened(PROSE), recurrent.GetHiddenStates("the zebra " + "sat " * 500)).passage
    assert passage.labels[:3] == ("the", "zebra", "sat")
    assert passage.unseen[:3] == (False, True, False)
    assert "first 200 of 502" in passage.note
    assert "zebra" in passage.note


def test_scanning_side_by_side_equals_reading_straight_through(lab):
    probe = Probe(lab.neural)
    ids = probe.corpus.train[:700]
    places, values = finish(probe.scan(ids))
    assert np.array_equal(np.sort(places), np.flatnonzero((ids != END) | (not probe.corpus.restarts)))
    assert np.allclose(values, finish(probe.read(ids))[places], atol=0.02)
    extremes = ask(lab, recurrent.GetExtremes(5))
    everywhere = finish(probe.scan(probe.corpus.train))[1][:, 5]
    assert extremes.highest[0].values[-1] == pytest.approx(everywhere.max())
    assert extremes.lowest[0].values[-1] == pytest.approx(everywhere.min())


def test_ablation_equals_cutting_the_units_wires(lab):
    probe, ids = Probe(lab.neural), lab.neural.corpus.valid
    quiet = probe.predictor([probe.units - 10, probe.units - 5])
    probe.model = probe.model.clone()
    for weights in probe.model.cells[-1].feedback():
        weights[:, [2, 7]] = 0
    cut = probe.predictor()
    reading = cut.read(ids[:20], cut.start())
    reading = reading._replace(h=reading.h.clone())
    reading.h[:, [2, 7]] = 0
    assert np.allclose(quiet.predict(quiet.read(ids[:20], quiet.start())), cut.predict(reading), atol=1e-5)

    ablated = ask(lab, recurrent.Ablate((2, 7)))
    assert ablated.before.loss == pytest.approx(finish(lab.neural.score("valid")).loss)
    assert ablated.after.loss != ablated.before.loss


def test_ablating_a_whole_lower_layer_makes_the_model_deaf_to_the_words():
    probe = Probe(opened(PROSE, model="lstm", depth=2).neural)
    deaf, hearing = probe.predictor(range(12)), probe.predictor()
    for predictor, same in ((deaf, True), (hearing, False)):
        one, other = (predictor.predict(predictor.read(np.array([id_]), predictor.start())) for id_ in (2, 3))
        assert np.array_equal(one, other) == same


def test_looking_changes_nothing():
    looked, left = opened(PROSE), opened(PROSE)
    for request in (
        recurrent.GetUnitText(),
        recurrent.FindTrackers(recurrent.QUOTATIONS),
        recurrent.Ablate((1,)),
        embeddings.GetWordMap("cat", settle=True),
        long_range.GetInfluences(""),
    ):
        ask(looked, request)
    for each in (looked, left):
        ask(each, requests.OneUpdate())
    assert all(map(torch.equal, looked.neural.model().parameters(), left.neural.model().parameters()))


def test_the_search_counts_ordered_pairs_and_ties_as_half():
    marked = np.array([True, True, False, False])
    values = np.array([[0, 0, 1, 1], [5, 5, 5, 5], [3, 1, 2, 0]], float).T
    found = finish(trackers(values, marked))
    assert [(each.unit, each.separation, each.higher) for each in found] == [
        (0, 1.0, False),
        (2, 0.75, True),
        (1, 0.5, True),
    ]


@pytest.mark.parametrize(
    ("line", "inside"),
    [
        ("He said “go home now” and left.", "“ go home now"),
        ('He said "go home now" and left.', '" go home now'),
        ("He said ‘don’t go now’ and left.", "‘ don’t go now"),
        ("Er sagte: »geh doch heim« und ging.", "» geh doch heim"),
        ("He said that 'tis late and he left.", ""),
    ],
)
def test_quotations_are_found_however_they_are_written(line, inside):
    vocabulary = opened(
        f"{line} Then it was all over for that day at least.\n" * 30, updates=0
    ).neural.vocabulary
    passage = typed(vocabulary, f"{line}\n", 99)[0]
    assert " ".join(np.array(passage.labels)[inside_quotations(vocabulary, passage.pieces)]) == inside


def test_the_rare_token_is_no_quotation():
    vocabulary = opened(
        "He said ‘go home now’ and left the house for that day at least.\n" * 30
    ).neural.vocabulary
    pieces = ["‹rare›", " said", " ‘", "go", " ‹rare›", " now", "’"]
    assert inside_quotations(vocabulary, pieces).nonzero()[0].tolist() == [2, 3, 4, 5]


def test_a_text_with_no_quotations_says_so():
    with pytest.raises(UserError, match="No quotations"):
        ask(opened(NAMES), recurrent.FindTrackers(recurrent.QUOTATIONS))


def test_the_map_gathers_groups_and_holds_steady():
    random = np.random.default_rng(0)
    groups = np.arange(200) // 20
    vectors = (random.normal(size=(10, 16))[groups] + random.normal(size=(200, 16)) / 4).astype(np.float32)
    layout = Layout(vectors)
    layout.aim(vectors)
    for _ in range(25):
        layout.advance()
    before = layout.points.clone()
    assert (groups[torch.cdist(before, before).fill_diagonal_(1e9).argmin(1)] == groups).mean() > 0.97
    layout.aim(vectors + random.normal(size=vectors.shape).astype(np.float32) / 50)
    layout.advance()
    assert (layout.points - before).norm(dim=1).mean() < 0.02 * np.ptp(before.numpy())


def test_a_word_beyond_the_map_is_put_on_it():
    words = " ".join(f"w{n}" for n in range(900))
    lab = opened(f"{words}\n" * 12)
    rare = lab.neural.vocabulary.words[-1]
    found = ask(lab, embeddings.GetWordMap(rare, settle=False))
    assert found.focus >= found.laid_out
    assert found.labels[found.focus] == rare
    assert np.isfinite(found.points).all()
    assert "not in the vocabulary" in ask(lab, embeddings.GetNeighbours("zebra")).note


def test_a_window_is_exactly_blind_past_its_edge():
    lab = opened(lesson="long-range")
    ask(lab, requests.AddModel({"model": "ngram", "order": 3}))
    finish(lab.experiment.run.catch_up())
    edit = ask(
        lab, long_range.CompareEdit("The boy beside the old pier", "At noon the boys beside the old pier")
    )
    assert edit.back == 5
    assert ask(lab, long_range.CompareEdit("Well, then, boy, the old pier", "")).back == 9
    assert [model.moved > 0 for model in edit.models] == [False, True, True, False]
    influences = ask(lab, long_range.GetInfluences("The boy beside the old pier")).models
    assert [np.count_nonzero(model.moved) for model in influences] == [4, 6, 6, 2]

    test = ask(lab, long_range.GetAgreement())
    assert test.accuracy[0][4:] == (0.5,) * 9
    run = lab.experiment.runs[1]
    predictor, right = finish(run.predictor()), []
    for case in (case for case in agreement_cases() if case.distance == 2):
        chances = predictor.predict(predictor.read(run.vocabulary.encode(case.prefix), predictor.start()))
        right.append(np.greater(*chances[run.vocabulary.ids([case.right, case.wrong])]))
    assert test.accuracy[1][2] == np.mean(right)


def test_no_influence_is_claimed_for_counts_that_predict_nothing():
    lab = opened(lesson="long-range", updates=0)
    ask(lab, requests.AddModel({"model": "ngram", "order": 3, "smoothing": "none"}))
    finish(lab.experiment.run.catch_up())
    for request in (
        long_range.CompareEdit("the old pier", "old the pier"),
        long_range.GetInfluences("the pier"),
    ):
        assert [model.title for model in ask(lab, request).models] == lab.experiment.titles()[:3]


@pytest.mark.parametrize("text", [PROSE, NAMES], ids=["prose", "names"])
def test_no_agreement_is_claimed_for_a_text_without_the_words(text):
    test = ask(opened(text), long_range.GetAgreement())
    assert "lacks too many" in test.note
    assert not test.accuracy


def test_a_lessons_tuning_is_not_applied_to_another_text():
    lab = opened(lesson="long-range", updates=0)
    ask(lab, requests.Configure({"hidden": 20}))
    ask(lab, requests.OpenText(PROSE))
    assert [run.chosen.given.keys() & {"hidden", "rate", "dropout"} for run in lab.experiment.runs] == [
        {"hidden"},
        set(),
        set(),
    ]
