"""`nextword trace`, on examples that can be checked by hand."""

import json

import pytest

from main import main


def traced(capsys, *arguments):
    assert main(["trace", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_worked_update(capsys):
    trace = traced(capsys, "neuron")
    steps = {step["name"]: step for step in trace["steps"]}
    near = lambda *values: pytest.approx(list(values), abs=5e-5)  # noqa: E731
    assert [trace["loss"], trace["loss_after"], *trace["output"]] == near(0.5130, 0.3554, 0.5987)
    assert steps["w"]["gradient"] == near(-0.4013, -0.2007)
    assert steps["w"]["new"] + steps["b"]["new"] == near(0.6007, -0.0997, 0.3007)


@pytest.mark.parametrize(("typed", "output"), [("0,0", 0), ("0,1", 1), ("1,0", 1), ("1,1", 0)])
def test_the_textbook_xor(typed, output, capsys):
    trace = traced(capsys, "xor", "--input", typed)
    assert (trace["output"], trace["loss"]) == ([output], 0)


def test_the_plain_trace_spells_out_the_arithmetic(capsys):
    assert main(["trace", "neuron"]) == 0
    assert "0.4 × 1 + (−0.2) × 0.5 + 0.1 = 0.4" in capsys.readouterr().out


@pytest.mark.parametrize("typed", ["1", "a,b", "1,nan", "1,1e99", "1,0 -> 7"])
def test_a_bad_point_gets_a_message(typed, capsys):
    assert main(["trace", "neuron", "--input", typed]) == 2
    assert "went wrong" not in capsys.readouterr().err
