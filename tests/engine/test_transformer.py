"""One definition, in each of its shapes: every path through it gives the same numbers."""

import numpy as np
import pytest
import torch

from engine.api.config import Config
from engine.api.errors import UserError
from engine.graph import attention
from engine.graph.frozen import FrozenTape
from engine.graph.recorder import Recorder
from engine.graph.tape import Tape
from engine.models.predictor import NeuralPredictor
from engine.models.transformer import Transformer, TransformerConfig
from engine.training.optimiser import orthogonalised
from tests.engine.samples import experiment_of, log_probs

CONTEXT = 7
SHAPES = {
    "gpt2": {"biases": "hidden", "tied": True},
    "llama": {"positions": "rotary", "norm": "rms", "mlp": "swiglu", "biases": "none", "key_value_heads": 2},
    "fast": {"positions": "rotary", "gains": False, "mlp": "relu", "biases": "output"},
    "bare": {"positions": "none", "mlp": "none"},
    "biased": {"norm": "rms"},
}
every_shape = pytest.mark.parametrize("shape", SHAPES)
IDS = torch.randint(11, (23, 2), generator=torch.Generator().manual_seed(0))


def built(shape, depth=2, width=16, context=CONTEXT):
    config = TransformerConfig(
        hidden=width, embedding=width, depth=depth, heads=4, context=context, **SHAPES[shape]
    )
    model, generator = Transformer(config, 11), torch.Generator().manual_seed(0)
    for weight in model.parameters():
        weight.data.normal_(0, 1.6 / width**0.5, generator=generator)
    return model


def outputs(model, ids, tape=None):
    return model(tape or Tape(), ids, ())[0]


@every_shape
def test_heads_one_by_one_equal_the_fused_kernel(shape):
    model = built(shape)
    both = [outputs(model, IDS[:CONTEXT], tape) for tape in (Tape(), Recorder())]
    torch.testing.assert_close(*both)
    gradients = (torch.autograd.grad(h.sin().sum(), model.blocks.parameters()) for h in both)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@every_shape
def test_no_position_sees_a_later_one(shape):
    model = built(shape)
    for place in range(1, len(IDS)):
        changed = torch.cat([IDS[:place], (IDS[place:] + 1) % 11])
        same = torch.isclose(outputs(model, changed), outputs(model, IDS), atol=1e-6).all(-1).all(-1)
        assert same[:place].all() and not same[place]


@every_shape
def test_past_the_context_a_token_sees_at_least_half_of_it(shape):
    model = built(shape)
    whole = outputs(model, IDS)
    for place in range(len(IDS)):
        seen = model.reach(place) + 1
        assert seen == place + 1 if place < CONTEXT else CONTEXT / 2 <= seen <= CONTEXT
        torch.testing.assert_close(outputs(model, IDS[place + 1 - seen : place + 1])[-1], whole[place])


@every_shape
@pytest.mark.parametrize("chunk", [1, 3, 12])
@pytest.mark.parametrize("hooks", [{}, {"blocks.0.attention.a": torch.clone}], ids=["fused", "hooked"])
@torch.inference_mode()
def test_the_cache_gives_what_reading_afresh_does(shape, chunk, hooks):
    model = built(shape)
    cache, parts = model.new_cache(0), []
    for ids in IDS[:, 0].split(chunk):
        model.read(Tape(hooks=hooks), ids.flip(0) // 2, cache)  # Another branch from the same cache.
        h, cache = model.read(Tape(hooks=hooks), ids, cache)
        parts.append(h)
    torch.testing.assert_close(torch.cat(parts), outputs(model, IDS)[:, 0])


@pytest.mark.parametrize("shape", ["gpt2", "llama"])
def test_the_kernels_for_large_models_give_the_plain_numbers(shape):
    model, tape = built(shape, width=256, context=1024), FrozenTape()
    ids, parts = torch.randint(11, (900,), generator=torch.Generator().manual_seed(0)), []
    with torch.inference_mode():
        cache = model.new_cache(0)
        for some in ids.split([1, 700, 1, 198]):
            h, cache = model.read(tape, some, cache)
            parts.append(h)
        torch.testing.assert_close(torch.cat(parts), outputs(model, ids[:, None])[:, 0])


def test_large_weights_that_lie_end_to_end_are_multiplied_without_a_copy():
    block, x = torch.randn(3, 400, 400), torch.randn(1, 400)
    for order in ((0, 1, 2), (2, 0, 1)):
        layers, tape = tuple((block[each], None) for each in order), FrozenTape()
        for _ in range(2):  # A copy would miss the change.
            torch.testing.assert_close(
                [*tape.affines("QKV", layers, x)], [x @ W.T for W, _ in layers], atol=1e-3, rtol=0
            )
            block.neg_()


def test_without_positions_one_block_cannot_tell_the_order_of_earlier_tokens():
    def moved(shape):
        predictor = NeuralPredictor(built(shape, depth=1), restarts=False)
        one, other = (
            predictor.predict(predictor.read(np.array(ids), predictor.start()))
            for ids in ([2, 3, 4], [3, 2, 4])
        )
        return np.abs(one - other).max()

    assert moved("bare") < 1e-5 < 1e-2 < min(moved("gpt2"), moved("fast"))


def test_dynamic_scoring_reads_the_same_windows(monkeypatch):
    run = experiment_of("transformer").run
    monkeypatch.setattr("engine.training.dynamic.RATE", 0)
    monkeypatch.setattr("engine.training.dynamic.WORD_RATE", 0)
    ids = run.data.test
    np.testing.assert_allclose(log_probs(run, ids, dynamic=True), log_probs(run, ids), atol=1e-4)


def test_heads_must_share_the_width():
    with pytest.raises(UserError, match="multiple of 3, such as 33"):
        Config().changed(model="transformer", hidden=32, heads=3)
    with pytest.raises(UserError, match="in pairs"):
        experiment_of("transformer", 0, hidden=6, heads=2)
    assert experiment_of("transformer", 1, hidden=None, heads=5).run.config.hidden % 10 == 0


def test_muon_evens_out_the_singular_values():
    matrix = (
        torch.randn(1, 8, 32, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, 8)[:, None]
    )
    values = torch.linalg.svdvals(orthogonalised(matrix))
    assert 0.6 < values.min() < values.max() < 1.25


def test_a_rotation_follows_its_input_to_another_device():
    """As when the stepper checks a GPU's gradient on the CPU."""
    rotate = attention.rotate(attention.angles(torch.arange(3), 4, 10_000))
    assert rotate.compute(torch.empty(3, 1, 4, device="meta")).is_meta
