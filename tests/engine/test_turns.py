"""How the background thread shares its time, on a clock that only the work moves."""

from collections import Counter
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from engine import worker
from engine.api.jobs import Progress, finish
from engine.api.requests import GetStatus
from engine.experiments.pretrained import on_its_own
from engine.inference.scoring import own_log_probs
from tests.engine.checkpoints import write_checkpoint


@pytest.mark.parametrize("rival", ["training", "a quick job", "nothing"])
def test_a_job_of_long_pieces_takes_no_more_than_its_share(monkeypatch, rival):
    spent, turns, lab = Counter(), Counter(), SimpleNamespace(generation=0)
    monkeypatch.setattr(worker, "perf_counter", spent.total)

    def job(name, piece):
        own = object()
        while True:
            spent[name] += piece
            if name == "slow":
                turns[own] += 1
            yield Progress(name)

    thread = worker.Worker()
    pieces = [("slow", 1), ("slow", 1)] + [(rival, 0.02)] * (rival == "a quick job")
    thread._jobs = {at: worker.Running(GetStatus(), job(*each), None) for at, each in enumerate(pieces)}
    for _ in range(2000):
        thread._take_turns(lab, training=rival == "training")
        spent["training"] += 0.01 * (rival == "training")
    if rival == "nothing":
        assert spent["slow"] == 4000
    else:
        assert spent[rival] == pytest.approx(spent["slow"], rel=0.2)
    first, second = turns.values()
    assert abs(first - second) <= 1, "neither slow job starves the other"


def test_a_pretrained_model_scores_a_layer_at_a_time(tmp_path):
    write_checkpoint(tmp_path)
    run = finish(on_its_own(str(tmp_path)))
    predictor, ids, events = finish(run.predictor()), np.arange(9), []
    expected = predictor.score(ids, predictor.start())[0]
    for block in run.model().blocks:
        block.forward = partial(
            lambda forward, *given: events.append("layer") or forward(*given), block.forward
        )
    scores = finish(own_log_probs(predictor, run.vocabulary, ids), lambda _: events.append("yield"))
    assert scores == pytest.approx(expected)
    assert events.count("layer") > 1 and ("layer", "layer") not in pairwise(events)
    assert not torch.is_inference_mode_enabled()
