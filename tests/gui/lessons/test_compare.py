import time
from pathlib import Path

import numpy as np
import pytest

from engine.analysis import held_out
from engine.api.jobs import Progress
from engine.api.requests import AddModel, OpenText, SelectModel
from engine.data.builtin.stories import stories
from gui import theme
from gui.views.comparison.halves import halves

PAGE = Path(__file__).parents[2] / "cases" / "page.txt"
VALID = "validation perplexity"


def figures(board):
    head, *rows = board.table()
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def test_the_race_is_scored_on_a_sample(launch):
    user = launch("compare")
    board = user.view("scoreboard")
    assert "Press Train" in board.summary.text()
    user.press(user.window.transport.train)
    user.wait(lambda: "ahead so far" in board.summary.text())
    assert board.request() is None, "full scoring would slow the race"
    assert all(row["text scored"] == "sample" for row in figures(board).values())


def test_after_pause_the_rows_fill_in_while_the_rest_are_scored(launch, monkeypatch):
    score, released = held_out._score, []

    def held_up(run, *rest):
        while run.config.model == "lstm" and not released:
            time.sleep(0.002)
            yield Progress("Scoring", 0.5)
        return (yield from score(run, *rest))

    monkeypatch.setattr(held_out, "_score", held_up)
    user = launch("compare")
    board = user.view("scoreboard")
    user.press(user.window.transport.train)
    user.wait(lambda: all(run.best.step for run in user.status.runs if run.learns))
    user.window.transport.toggle()
    user.wait(lambda: not user.status.training and figures(board)["RNN"]["text scored"] == "all")
    rows = figures(board)
    assert [rows[name]["text scored"] for name in ("5-gram", "LSTM")] == ["all", "sample"]
    released.append(True)
    user.settle()
    assert figures(board)["LSTM"]["text scored"] == "all"


def explore(user):
    del user.context.selection["mix_step"]
    user.context.select(tested=None, place=None, token=None)
    user.settle()
    board = user.view("scoreboard")
    rows = figures(board)
    winner = min(["RNN", "Window", "LSTM", "5-gram"], key=lambda name: rows[name][VALID])
    assert winner != "5-gram"
    assert board.summary.text().startswith((f"{winner} leads", f"Too close to call between {winner}"))
    gain = rows[winner]["reduction in perplexity against 5-gram"]
    assert gain == pytest.approx(1 - rows[winner][VALID] / rows["5-gram"][VALID])
    assert rows["Mixture"][VALID] < rows[winner][VALID] and rows[winner]["text scored"] == "all"
    assert user.count(board, board.colour_of(winner)) > 150

    user.press("Mix")
    two, mixture = user.view("mix-two"), user.view("mix-any")
    best = min(user.status.runs[:3], key=lambda run: run.best.score.loss).title
    assert user.view("mixed-drafts").panels[0].sample.weights == {"5-gram": 0.5, best: 0.5}
    assert "mix_beats_both" not in user.context.facts
    user.choose(two.choices[1], winner)
    two.slider.setValue(0)
    two.slider.setValue(int(np.argmin(two.answer.curves["valid"])))
    user.settle()
    assert two.table()[1][1] == pytest.approx(rows["5-gram"][VALID])
    assert user.view("mixed-drafts").panels[0].sample.weights[winner] == two.step / 100
    user.click(mixture.canvas, "LSTM")
    assert list(mixture.answer.weights) == ["RNN", "Window", "5-gram"]
    assert sum(mixture.answer.weights.values()) == pytest.approx(1)

    user.press("Word by word")
    surprisal, places = user.view("surprisal"), user.view("disagreements")
    user.click(surprisal.grid.canvas, 1)
    assert surprisal.grid.labels[surprisal.picked] == "hurried"
    user.click(places.list, 0)
    assert surprisal.grid.labels[surprisal.picked] == places.answer.places[0].word

    user.press("Write")
    samples = user.view("drafts")
    user.type(samples.prompt, "Leo and his")
    assert [panel.text.toPlainText()[:11] for panel in samples.panels] == ["Leo and his"] * 5
    assert samples.panels[3].sample.copies
    assert user.untried == ["Press Dynamic: let them learn as they read"]

    # Dynamic scoring is slow, so it has a shorter text.
    user.context.send(OpenText(stories()[:8000]))
    user.settle()
    user.press("One update")
    user.press("Race")
    user.press("Dynamic")
    board = user.view("scoreboard")
    rows = figures(board)
    assert (
        board.summary.text().startswith("5-gram leads for now") and "still improving" in board.summary.text()
    )
    assert rows["RNN, dynamic"][VALID] < rows["RNN"][VALID]
    assert not user.untried and not user.problems


def test_every_page_works_on_three_sentences_and_with_one_model_left(launch):
    user = launch("compare")
    user.context.send(OpenText("I am <b>Sam</b>\nSam I am\nI do not like eggs"))
    user.settle()
    user.press("One update")
    for models in (4, 1):
        while len(user.status.runs) > models:
            user.press("− Remove")
        for page in ("Mix", "Word by word", "Write", "Race"):
            user.press(page)
            assert user.count(user.window.workspace, theme.colour.counts) > 20 or (models, page) == (1, "Mix")
            assert not any(card.message.isVisible() for card in user.window.workspace.cards)
        assert "nobody wins" in user.view("scoreboard").summary.text()
    assert not user.problems


def test_mixing_a_model_with_its_twin_draws_a_flat_line(launch):
    user = launch("compare")
    user.context.send(AddModel({"model": "ngram"}))
    user.press("Mix")
    view = user.view("mix-two")
    assert tuple(view.answer.weights) == ("5-gram", "5-gram (2)")
    middle = user.pixels(view.curve)[40:110]
    assert (middle == theme.rgb(theme.colour.card)).all()


def test_test_scores_are_shown_only_on_request_and_until_training_goes_on(launch):
    user = launch("compare", PAGE)

    def shown():
        user.press("Mix")
        mixtures = [*user.view("mix-two").answer.curves, *user.view("mix-any").answer.scores]
        user.press("Race")
        return mixtures.count("test"), "test perplexity" in user.view("scoreboard").table()[0]

    user.press("One update")
    assert shown() == (0, False)
    user.press("Test")
    assert shown() == (2, True) and figures(user.view("scoreboard"))["5-gram"]["test perplexity"] > 1
    user.press("One update")
    assert shown() == (0, False)


@pytest.mark.parametrize("lesson", ["rnn", "compare"])
def test_an_untrained_network_gets_no_tick(launch, lesson):
    user = launch(lesson, PAGE)
    user.context.select(page=user.status.lesson.pages[0].title)
    user.settle()
    (beating,) = (
        each for each in user.status.lesson.tries if each.when.keys() & {"beats_ngram", "network_wins"}
    )
    assert beating.text in user.untried


def test_a_network_that_clearly_beats_the_ngram_gets_its_tick(launch):
    user = launch("rnn")
    user.context.configure(hidden=48, rate=0.01)  # It passes the n-gram sooner.
    user.settle()
    (beating,) = (each for each in user.status.lesson.tries if "beats_ngram" in each.when)
    user.train(until=lambda _: beating.text not in user.untried)
    network, *others = user.status.runs
    counted = next(run for run in others if "counts" in run.traits)
    assert beating.text not in user.untried
    assert network.best.valid.bits_per_byte < counted.best.valid.bits_per_byte


def test_three_tokenisers_are_compared_in_bits_and_not_mixed(launch):
    user = launch("compare")
    user.context.send(OpenText(stories()[:8000]))
    user.context.send(AddModel({"model": "lstm", "tokens": "char"}))
    user.context.send(AddModel({"model": "ngram", "tokens": "bpe"}))
    user.settle()
    user.context.send(SelectModel(4))
    user.press("One update")
    user.press("Race")
    board, plot = user.view("scoreboard"), user.view("perplexity")
    assert "bits per byte" in board.summary.text() and "perplexity" not in " ".join(board.table()[0])
    assert plot.chart.up.title == "bits per byte" and len(plot.chart.curves) == 7
    user.choose(plot.choice, "Perplexity")
    assert [curve.name for curve in plot.chart.curves] == ["Char LSTM", "Char LSTM, training text"]

    user.press("Mix")
    assert list(user.view("mix-any").answer.weights) == [run.title for run in user.status.runs[:4]]
    assert user.view("mix-two").choices[0].count() == 4

    user.press("Word by word")
    view = user.view("surprisal")
    user.type(view.sentence, "Leo hurried")
    user.click(view.grid.canvas, (6, "Word RNN"))
    spans = {series.name: [cell.span for cell in series.cells] for series in view.grid.series}
    assert (view.picked, spans["Word RNN"], spans["Char LSTM"]) == (6, [3, 8], [1] * 11)

    user.context.send(OpenText(stories()[8000:16000]))
    user.settle()
    assert [run.config.tokens for run in user.status.runs[3:]] == ["word", "char", "bpe"]
    user.press("Write")
    assert len([panel for panel in user.view("drafts").panels if len(panel.text.toPlainText()) > 80]) == 7
    shortest = {sample.title: sample.shortest_copy for sample in user.view("drafts").answer.samples}
    assert (shortest["Word RNN"], shortest["Char LSTM"]) == (6, 24)
    assert not user.problems


def test_the_share_that_repeats_the_training_text_stands_beside_the_score(launch):
    user = launch("compare", PAGE)
    user.press("Race")
    assert "repeats" not in user.view("scoreboard").rule.text()
    assert "Repeats" not in dict(user.window.transport.shown)
    user.context.send(OpenText(PAGE.read_text() * 3))
    user.settle()
    user.press("Race")
    assert "100% of the validation text repeats" in user.view("scoreboard").rule.text()
    assert dict(user.window.transport.shown)["Repeats"] == "100%"


def test_half_and_half_is_the_mean_of_two_probabilities(launch):
    user = launch("compare")
    user.press("Word by word")
    rows = halves(user.view("surprisal").answer, "5-gram", "Window").models.values()
    first, second, mixed = (np.exp2([-each.bits for each in row]) for row in rows)
    assert mixed == pytest.approx((first + second) / 2) and first != pytest.approx(second)
