"""The examples that a pass is given: picked from the data, typed, or slid along."""

import math

import pytest

from engine.api.errors import UserError
from engine.api.requests import OpenFiles
from engine.api.stepper import PickExample
from tests.engine.tracing import ask, lab_with, traced_whole


@pytest.mark.parametrize("book", ["alice", "pride", "verwandlung", "shakespeare", "ah_q"])
def test_the_first_examples_of_a_real_text_hold_no_rare_token(book, shared_data):
    lab = lab_with({"model": "rnn"})
    ask(lab, OpenFiles((shared_data / "books" / f"{book}.txt",)))
    for number in range(10):
        example = ask(lab, PickExample(number))
        assert "‹rare›" not in example and len(example) > 6


@pytest.mark.parametrize("tokens", ["word", "char"])
def test_typed_text_and_sliding(tokens):
    lab = lab_with({"model": "window", "recipe": "textbook", "tokens": tokens})
    trace = traced_whole(lab, "the students opened their")
    assert trace.example.endswith("→ books" if tokens == "word" else "→ ␣")
    slid = traced_whole(lab, trace.slides["true"])
    assert slid.quantities["w"].words == (*trace.quantities["w"].words[1:], *trace.quantities["t"].words)
    assert "☃" in traced_whole(lab, "the ☃ -> a").note
    assert math.isfinite(traced_whole(lab, "a " * 5000).loss)
    with pytest.raises(UserError, match="one token"):
        traced_whole(lab, "a -> b c")


@pytest.mark.parametrize("typed", ["1,0.5", "1 .5", "(1, 0.5) -> 1", "1; 0,5 → 1"])
def test_points_as_people_type_them(typed):
    lab = lab_with({"model": "mlp", "truth": (False, True, True, True)})
    assert traced_whole(lab, typed).example == "1, 0.5 → 1"
