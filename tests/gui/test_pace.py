"""The window's share of training time, on a clock that only the work moves."""

from collections import Counter

import pytest

from gui import pace


def play(monkeypatch, family, costs, frame_cost=0.001):
    """Returns the share of the time that all took, and the times at which each card was drawn."""
    spent, now = Counter(), 0.0
    monkeypatch.setattr(pace, "thread_time", lambda: spent["window"])
    clock, due, drawn = pace.Pace(), Counter(), [[] for _ in costs]
    clock.start(family)
    while now < 300:
        now += clock.seconds
        clock.tick(flat_out=True)
        spent["window"] += frame_cost
        for card, cost in enumerate(costs):
            if clock.frame >= due[card]:
                spent.update(window=cost / 2, lab=cost / 2)
                due[card] = clock.due(card, clock.frame, cost / 2, cost / 2, 0)
                drawn[card].append(now)
    return spent.total() / now, drawn


@pytest.mark.parametrize("family", pace.SHARE)
@pytest.mark.parametrize("costs", [[0.05], [0.02] * 8, [0.001, 0.004, 0.03, 0.3]])
def test_any_cards_together_keep_to_one_share_and_use_much_of_it(monkeypatch, family, costs):
    share, _ = play(monkeypatch, family, costs)
    assert 0.45 * pace.SHARE[family] < share < 1.03 * pace.SHARE[family]


def test_a_costly_card_holds_back_no_other_and_cards_are_drawn_together(monkeypatch):
    _, (cheap, usual, costly) = play(monkeypatch, "text", [0.001, 0.006, 0.2])
    assert len(cheap) > 1400 and len(usual) > 300 and 10 < len(costly) < 100
    assert set(costly) <= set(usual) <= set(cheap)


def test_costly_frames_come_less_often(monkeypatch):
    share, _ = play(monkeypatch, "text", [0.01], frame_cost=0.01)
    assert share < 1.03 * pace.SHARE["text"]
