import itertools

import numpy as np
import pytest
import torch

from engine.analysis.points.regions import contour
from engine.api.config import Config
from engine.api.history import GetEarlierRuns, GetWeightHistory, Rewind
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.api.points.depth import GetCollapse, GetLayerGradients
from engine.api.points.network import GetHiddenSpace, GetNetwork, GetRegions
from engine.api.points.perceptron import GetRuleLog, GetTruthTable
from engine.api.requests import Configure, OpenFiles, Reset, SetWeight, Undo
from engine.experiments import checkpoints
from engine.experiments.experiment import build
from engine.experiments.neural import HISTORY
from engine.tasks.examples import logits
from tests.engine.hand import Hand

XOR = (False, True, True, False)
NOT_SEPARABLE = (XOR, (True, False, False, True))


def trained(**settings):
    run = finish(build([Config().changed(**settings)])).run
    while not run.finished:
        run.work()
    return run


def rule_outcome(truth, seed):
    run = trained(model="perceptron", source="gate", truth=truth, seed=seed, rate=0.5)
    return finish(run.score("train")).accuracy, run.finished, run.history


def test_the_perceptron_learns_every_separable_gate_from_100_seeds():
    for truth in set(itertools.product((False, True), repeat=4)) - set(NOT_SEPARABLE):
        for seed in range(100):
            accuracy, reason, _ = rule_outcome(truth, seed)
            assert accuracy == 1 and reason.startswith("Every case is right"), (truth, seed)


@pytest.mark.parametrize("truth", NOT_SEPARABLE)
def test_the_perceptron_never_learns_xor_and_says_why(truth):
    for seed in range(100):
        _, reason, history = rule_outcome(truth, seed)
        assert "no line" in reason and all(check.train.accuracy < 1 for check in history)


def test_a_tiny_rate_is_not_taken_for_a_cycle_or_a_plateau():
    run = trained(model="perceptron", source="gate", truth=(False, False, False, True), rate=0.001, seed=1)
    assert run.finished.startswith("Every case is right") and run.trainer.step > 400
    assert len(run.history) <= HISTORY < run.trainer.step


def test_the_perceptron_stops_on_separable_points_with_none_wrong():
    run = trained(model="perceptron", source="blobs", size=5000)
    assert run.finished.startswith("Every case is right") and finish(run.score("train")).accuracy == 1


@pytest.mark.parametrize(("bias", "outputs"), [(-1, [0, 0, 0, 1]), (0, [0, 1, 1, 1])])
def test_the_textbook_weights_give_and_and_or(bias, outputs):
    hand = Hand("gates", weights={"w": (1, 1), "b": (bias,)})
    assert [row[-1] for row in hand(GetTruthTable()).rows] == outputs


def test_the_log_is_the_rule_and_its_cycle_cancels():
    log = Hand("gates", truth=XOR).train(1000)(GetRuleLog())
    for turn in log.turns:
        change = turn.rate * (turn.target - turn.y) * np.array([*turn.x, 1])
        assert np.subtract(turn.after, turn.before) == pytest.approx(change, abs=1e-6)
    cycle = log.turns[-log.cycle :]
    assert cycle[0].before == pytest.approx(cycle[-1].after, abs=1e-6)
    assert len({turn.x for turn in cycle if turn.y != turn.target}) == 4


def test_the_textbook_net_folds_two_corners_together():
    space = Hand("xor")(GetHiddenSpace(1))
    assert space.after.tolist() == [[0, 0], [1, 0], [1, 0], [2, 1]]
    assert space.line == (1, -2, -0.5)


def test_gradients_on_the_diagram_match_a_nudge():
    hand = Hand("playground").train(10)
    weight = hand(GetNetwork()).layers[1].weight
    losses = []
    for nudge in (0.01, -0.01):
        hand(SetWeight(weight.name, (1, 2), float(weight.values[1, 2]) + nudge))
        losses.append(finish(hand.run.score("train")).loss)
    assert (losses[0] - losses[1]) / 0.02 == pytest.approx(weight.gradients[1, 2], rel=0.02, abs=1e-5)


def test_regions_and_their_boundary_are_the_models_own():
    hand = Hand("playground", source="moons").train(100)
    regions, model = hand(GetRegions()), hand.run.trainer.model
    side, plane = len(regions.values), regions.plane
    top_left = [plane.low[0], plane.high[1]] + (plane.high - plane.low) * [0.5, -0.5] / side
    assert regions.values[0, 0] == pytest.approx(
        logits(model, torch.tensor(top_left[None]).float()).sigmoid().item()
    )
    on_boundary = logits(model, torch.tensor(regions.boundary[:, 0]).float()).sigmoid()
    assert len(on_boundary) > 50 and (on_boundary - 0.5).abs().max() < 0.05


def test_a_contour_follows_a_circle():
    places = np.stack(np.meshgrid(*[np.linspace(-1, 1, 50)] * 2), -1)
    segments = contour(np.linalg.norm(places, axis=-1) - 0.7, places)
    assert np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1).sum() == pytest.approx(
        1.4 * np.pi, rel=0.01
    )


def test_the_line_in_a_projected_space_splits_the_points_as_the_model_does():
    space = Hand("playground", layers=(6, 5)).train(20)(GetHiddenSpace(2))
    assert ((space.after @ space.line[:2] + space.line[2] > 0) == (space.before.outputs > 0.5)).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"source": "blank"},
        {"source": "blank", "classes": 3, "painted": ((0, 0, 2),)},
        {"source": "hills", "layers": (1,)},
        {"source": "spirals", "classes": 5, "layers": (64,) * 8, "size": 5000},
        {"layers": (), "features": ("x1*x2",)},
        {"init": "zeros", "activation": "relu"},
        {"activations": ("step", "linear")},
    ],
)
def test_looking_works_on_any_network_and_changes_nothing(settings):
    hand = Hand("playground", **settings)
    before = hand.weights
    network, regions, space = hand(GetNetwork()), hand(GetRegions(unit=(1, 0))), hand(GetHiddenSpace(8))
    assert tuple(len(layer.maps) for layer in network.layers[:-1]) == hand.run.config.layers
    assert np.isfinite(regions.values).all() and hand.weights == before
    assert np.isfinite(space.grid_after).all() if hand.run.config.layers else space is None


@pytest.mark.parametrize("width", [1, 5])
def test_a_table_is_pictured_along_its_most_telling_columns(tmp_path, width):
    x = np.random.default_rng(0).standard_normal((200, width))
    np.savetxt(tmp_path / "t.csv", np.c_[x, x[:, -1] + x[:, width // 2] > 0], "%.4f", ",")
    hand = Hand("playground")
    hand(OpenFiles((tmp_path / "t.csv",)))
    regions = hand.train(60)(GetRegions())
    assert regions.plane.axes == ((2, 4) if width == 5 else (0, 1))
    assert regions.dots.wrong.mean() < 0.05 and len(hand(GetNetwork()).inputs) == width
    assert hand(GetHiddenSpace(1)).after.shape == (200, 2)


def test_training_on_from_a_rewind_repeats_the_run_exactly():
    hand = Hand("playground", batch=16)
    at_40, at_150 = hand.train(40).weights, hand.train(150).weights
    hand(Rewind(40))
    assert hand.weights == at_40 and hand.run.history[-1].step == 40
    assert hand(GetEarlierRuns())[0].history[-1].step == 150
    hand(Rewind(10**6))
    assert hand.weights == at_150
    hand(Rewind(40))
    assert hand.train(150).weights == at_150


def test_dragging_back_and_forth_keeps_the_history_of_the_weights():
    hand = Hand("playground").train(150)

    def steps():
        return [sample.step for sample in hand(GetWeightHistory())]

    whole = steps()
    hand(Rewind(0))
    assert steps() == [0] and len(whole) > 5
    hand(Rewind(10**6))
    assert steps() == whole


def test_undo_takes_back_a_rewind_even_after_training_on():
    hand = Hand("playground")
    end = hand.train(50).weights
    hand(Rewind(5))
    hand.train(9)(Undo())
    assert hand.weights == end


def test_earlier_runs_are_labelled_by_what_differed():
    hand = Hand("playground").train(20)
    first = hand.weights
    hand(Reset())
    assert hand.train(20).weights == first
    hand(Configure({"layers": (3,), "rate": 0.1}))
    assert [run.label for run in hand(GetEarlierRuns())] == ["layers 4,2, rate 0.02"] * 2


def test_memory_for_rewinding_is_bounded_and_spread_evenly():
    moments = Hand("playground", layers=(64,) * 8, rate=0.001, batch=8).train(300).run.timeline.milestones
    arrays = [
        array
        for moment in moments
        for group in moment.checkpoint.tensors.values()
        for array in group.values()
    ]
    steps = [moment.evaluation.step for moment in moments]
    assert sum(array.nbytes for array in arrays) <= checkpoints.BUDGET * checkpoints.TIMELINE_SHARE
    assert steps[0] == 0 and steps[-1] > 290 and np.diff(steps).max() < 20


def test_gradients_vanish_through_sigmoids_and_linear_layers_collapse():
    hand = Hand("depth")
    sigmoid, relu, _ = hand(GetLayerGradients())
    assert sigmoid[0] < 1e-3 * sigmoid[-1] and relu[0] > 0.05 * relu[-1]
    collapse = hand(GetCollapse())
    assert collapse.linear and collapse.matrix.shape == (1, 2) and collapse.difference < 1e-5


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_deep_relu_network_ends_its_race_with_the_ring_learned(seed):
    lesson = lesson_named("depth")
    run = finish(build([lesson.configs()[1].changed(seed=seed)])).run
    while run.step < lesson.steps[0].show.do[0].train and not run.finished:
        run.work()
    assert finish(run.score("valid")).accuracy > 0.95


def test_painting_a_point_keeps_the_count_of_epochs():
    experiment = finish(build([Config().changed(model="mlp", source="circle", steps=20)]))
    whole = len(experiment.data.train)
    experiment = finish(experiment.configured({"batch": whole}))
    run = experiment.run
    while not run.finished:
        run.work()
    assert run.position()[1] == 20
    finish(experiment.configured({"painted": tuple((0.1 * n, 0.0, 1.0) for n in range(9)), "steps": 24}))
    assert run.task.steps_per_epoch == 2 and run.position()[1] == 20
    while not run.finished:
        run.work()
    assert run.position()[1] == run.copy().position()[1] == 22
