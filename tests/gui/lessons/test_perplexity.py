import pytest


def test_bets_and_dragged_probabilities_are_scored(launch):
    user = launch("perplexity")
    game = user.view("guessing-game")
    user.click(game.canvas, game.answer.rounds[0].true)  # The middle of its bar.
    assert sorted(game.play.bets[0]) == pytest.approx([1 / 6, 1 / 6, 1 / 6, 1 / 2])
    for name in ("Reveal", "Next word", "Reveal"):
        user.press(name)
    assert game.table()[1] == pytest.approx(("You", 0.5, 0.25, 8**0.5))
    user.press("Another")
    assert game.play.done == 0 and not user.context.facts["game_over"]

    user.press("By hand")
    sums = user.view("by-hand")
    own = user.context.facts["sentence_perplexity"]
    user.click(sums.canvas, ("probability", 1))
    assert sums.table()[2][1:] == pytest.approx((0.5, 1, "you"), abs=0.03)
    assert user.context.facts["sentence_perplexity"] > own
    user.type(sums.field, "the zebra")
    assert [row[-1] for row in sums.table()[1:]] == ["4-gram"] * 2 and not user.problems
