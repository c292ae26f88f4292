"""Every number and formula of the stepper's record is true, for every neural model in the table."""

import re

import numpy as np
import pytest
import torch

from engine.api.catalogue import MODELS
from engine.api.errors import UserError
from engine.api.expression import Copy, Pick, Product, Softmax, Sum
from engine.api.grid import Grid
from engine.api.jobs import finish
from engine.api.requests import AddModel, Undo
from engine.api.stepper import UNFOLDED, GetTrace, Nudge, PassOptions, PickExample, TakeUpdate
from engine.graph.recorder import Recorder
from engine.trace.passes import Pass
from gui.widgets.formula import Formula
from tests.engine.checkpoints import write_checkpoint
from tests.engine.samples import STACKS
from tests.engine.tracing import ask, lab_with, steps_of, traced_whole, train

VARIANTS = {
    "points": [
        {"source": "moons"},
        {"source": "moons", "activation": "sigmoid", "optimiser": "momentum", "clip": 0.01},
        {"source": "hills", "activation": "relu", "optimiser": "sgd", "l1": 0.01, "weight_decay": 0.1},
        {"source": "moons", "activation": "linear", "optimiser": "sgd", "clip": 0.01},
    ],
    "text": [
        {"recipe": "textbook"},
        {"recipe": "fast", "samples": 20, "dropout": 0.3, "weight_decay": 0.5},
        {"recipe": "fast", "optimiser": "adam", "direct": True, "hidden": 520},
        {"recipe": "mikolov"},
        {"recipe": "mikolov", "bptt": 3},
    ],
    "sentences": [{}],
}
CASES = (
    [
        pytest.param({"model": name, **variant}, id=f"{name}-{index}")
        for name, kind in MODELS.items()
        if "neural" in kind.traits
        for index, variant in enumerate(VARIANTS[kind.family])
        if variant.get("hidden", 0) < 100 or "gated" not in kind.traits
        if "attention" not in kind.traits or index < 2
    ]
    + [
        pytest.param({"model": "transformer", "depth": 1, **shape}, id=f"transformer-{shape['mlp']}")
        for shape in (
            {"mlp": "gelu", "recipe": "textbook", "hidden": 520, "heads": 5, "tied": True},
            {"mlp": "swiglu", "recipe": "textbook", "norm": "rms", "positions": "rotary", "hidden": 8},
            {"mlp": "none", "positions": "none", "heads": 3},
        )
    ]
    + [
        pytest.param({"model": name, "depth": depth, **variant}, id=f"{name}-depth-{depth}")
        for name, depth in STACKS
        for variant in [VARIANTS["text"][depth - 2]] * (depth > 1)
    ]
    + [
        pytest.param(
            {"model": "mlp", "source": "blobs", "classes": 3, "activations": ("step",)}, id="classes"
        )
    ]
)


def every_part(part):
    return [part, *(each for inner in part.parts for each in every_part(inner))]


def as_shown(name, tensor, grid):
    whole = tensor.numpy().reshape(len(tensor), -1)
    return (whole.T if name in ("E", "W_pos") else whole)[grid.rows.kept][:, grid.columns.kept]


NUMPY = {
    "σ": lambda x: 1 / (1 + np.exp(-x)),
    "max": np.maximum,
    "inf": np.inf,
    "gelu": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "gelu_slope": lambda x: (NUMPY["gelu"](x + 1e-6) - NUMPY["gelu"](x - 1e-6)) / 2e-6,
    **{name: getattr(np, name) for name in ("tanh", "log", "exp", "sign")},
}


def evaluate(text, **names):
    """Read displayed maths as Python, knowing nothing of the operation that wrote it."""
    text = re.sub(r"⟨.*?⟩", "", text).translate(str.maketrans("−⊙·×[]", "-***()"))
    text = text.replace("′", "_slope").replace("∞", "inf")
    return eval(text.replace("²", "**2").replace("½", "0.5"), NUMPY | names) * 1.0


def recompute(expression, shape):
    if isinstance(expression, Grid):
        return expression.values.astype(float)
    parts = [recompute(part, shape) for part in expression.operands]
    if isinstance(expression, Product):
        return parts[0] @ parts[1] + (0 if expression.rest is None else expression.rest)
    if isinstance(expression, Softmax):
        return np.exp(parts[0] - expression.log_total)
    if isinstance(expression, Sum):
        return parts[0].sum(1, keepdims=True)
    if isinstance(expression, Pick):
        return parts[0][[expression.row]]
    if isinstance(expression, Copy) and expression.template[:3] in ("row", "pad", "swa", "las"):
        return np.append(parts[0].ravel("F"), 0)[expression.origin]
    if isinstance(expression, Copy):
        return {
            "": lambda: np.vstack(parts),
            "stack": lambda: np.concatenate(parts[0].T)[:, None],
            "unstack": lambda: np.hstack(np.split(parts[0], shape[1])),
            "top": lambda: parts[0][: shape[0]],
            "bottom": lambda: parts[0][-shape[0] :],
        }[re.match(r"\w*", expression.template)[0]]()
    return evaluate(expression.template.replace("#", "x"), **{f"x{i}": part for i, part in enumerate(parts)})


def assert_formulas_hold(steps):
    for step in (step for step in steps if step.expression):
        result = step.result.values
        found = np.broadcast_to(recompute(step.expression, result.shape), result.shape)
        np.testing.assert_allclose(found, result, rtol=1e-3, atol=2e-6, err_msg=step.text)
        cell = np.unravel_index(np.abs(result).argmax(), result.shape)
        assert evaluate(step.expression.spell(*cell)) == pytest.approx(result[cell], rel=0.02, abs=5e-4), (
            step.text
        )
        assert "{" not in step.sentence
        if step.time in (None, 0, 1):  # Later time steps differ only in their subscripts.
            formula = Formula(step.formula)
            assert all(mark.box.width() > 1 for mark in formula.marks) and formula.symbols, step.text


@pytest.mark.parametrize(
    ("settings", "as_trained"),
    [
        pytest.param(*case.values, as_trained, id=case.id + "-as-trained" * as_trained)
        for case in CASES
        for as_trained in [False, True][: 1 + (case.values[0].get("recipe") == "fast")]
    ],
)
def test_every_model_is_traced_truly(settings, as_trained, qapp):
    lab = lab_with(settings)
    unwatched = lab.neural.copy()
    train(lab, 3)
    trainer = lab.neural.trainer
    example = ask(lab, PickExample(1))
    options = PassOptions(example, as_trained)
    trace, steps = traced_whole(lab, example, as_trained), steps_of(lab, example, as_trained)
    assert trace.example == example
    assert as_trained or not any(each.operation == "dropout" for each in trace.quantities.values())
    assert as_trained or not any(each.role == "correction" for each in trace.quantities.values())

    # Autograd gives the same, through the fused kernels and through the recorded operations.
    one, symbol = Pass.of(trainer, options), trainer.model.symbol
    for kind in (lambda tape: tape, Recorder):
        setup = one.set_up()
        loss = one.loss(setup, kind(setup.tape), one.state())
        assert loss.item() == pytest.approx(trace.loss, rel=1e-4, abs=1e-6)
        found = torch.autograd.grad(loss, list(setup.leaves.values()), materialize_grads=True)
        for name, gradient in zip(setup.leaves, found, strict=True):
            shown = trace.quantities[symbol(name)].gradient
            np.testing.assert_allclose(shown.values, as_shown(name, gradient, shown), atol=2e-5)

    # Each displayed formula, and the arithmetic spelled out for a cell, gives what torch gave.
    phases = [step.phase for step in steps]
    assert {"forward", "loss", "backward", "update"} < set(phases) and phases[-1] == "after"
    assert_formulas_hold(steps)

    for part in every_part(trace.outline)[1:]:
        if part.parts:
            level = trace.outline.path(part.span.start, UNFOLDED).index(part) + 1
            step = ask(lab, GetTrace(options, part.span.start, level)).step
            assert step.sentence and Formula(step.formula).symbols, part.title
    for quantity in trace.quantities.values():
        if quantity.shares:
            added = sum(share.values for _, share in quantity.shares)
            np.testing.assert_allclose(added, quantity.gradient.values, atol=1e-6)
    assert any(q.shares for q in trace.quantities.values()) or trace.times < 2

    for name in list(setup.leaves)[:2]:
        gradient = trace.quantities[symbol(name)].gradient.values
        row, column = map(int, np.unravel_index(np.abs(gradient).argmax(), gradient.shape))
        slope = ask(lab, Nudge(options, symbol(name), row, column))
        assert slope.value == pytest.approx(gradient[row, column], rel=1e-3, abs=1e-6)

    # The update shown is the update taken, and Undo takes it back.
    ask(lab, TakeUpdate(options))
    for name in setup.leaves:
        new, taken = trace.quantities[symbol(name)].new, trainer.model.weights[name].detach()
        taken = (
            taken[setup.rows]
            if setup.rows is not None and name in trainer.model.vocabulary_parameters
            else taken
        )
        np.testing.assert_array_equal(new.values, as_shown(name, taken, new))
    if not as_trained:
        # The last step showed the whole pass as it now is.
        again = traced_whole(lab, example)
        assert again.loss == pytest.approx(trace.loss_after, abs=1e-6)
        for key, quantity in again.quantities.items():
            if (
                quantity.kind == "computed"
                and not quantity.value.rows.words
                and "concat" not in quantity.operation
            ):
                np.testing.assert_allclose(trace.quantities[key].new.values, quantity.value.values, atol=1e-6)
    ask(lab, Undo())

    train(lab, 2)
    traced_whole(lab, example, as_trained)
    ask(lab, GetTrace(options, forward_only=True))
    train(lab, 2)
    for _ in range(7):
        finish(unwatched.trainer.advance(unwatched.rate))
    torch.testing.assert_close(
        lab.neural.trainer.model.state_dict(), unwatched.trainer.model.state_dict(), rtol=0, atol=0
    )


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_pretrained_model_is_stepped_forward_and_back_but_never_updated(family, tmp_path, qapp):
    write_checkpoint(tmp_path, family)
    lab = lab_with({"model": "ngram"})
    ask(lab, AddModel({"model": "transformer", "pretrained": str(tmp_path)}))
    run, example = lab.experiment.run, "The cat → saw"
    trace, steps = traced_whole(lab, example), steps_of(lab, example)
    assert {step.phase for step in steps} == {"forward", "loss", "backward"}
    assert_formulas_hold(steps)
    ids = run.vocabulary.encode("The cat saw")[: len(run.vocabulary.encode("The cat")) + 1]
    predictor = finish(run.predictor())
    assert trace.loss == pytest.approx(-predictor.score(ids, predictor.start())[0][0, -1], abs=1e-4)
    assert traced_whole(lab, trace.example).loss == trace.loss
    assert np.abs(trace.quantities["e"].gradient.values).sum(0).all()
    slope = ask(lab, Nudge(PassOptions(example), "W_Q^0", 0, 0))
    assert slope.value == pytest.approx(trace.quantities["W_Q^0"].gradient.values[0, 0], rel=1e-2, abs=1e-5)
    with pytest.raises(UserError):
        ask(lab, TakeUpdate(PassOptions(example)))
