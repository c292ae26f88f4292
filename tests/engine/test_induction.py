"""Two layers learn to copy a run, by two heads that the searches find. One layer does not."""

import numpy as np
import torch

from engine.analysis.attention.probe import Probe
from engine.analysis.attention.repeats import copier, habits, likeliest, said_twice
from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.data.builtin.repeats import LENGTHS, repeats
from engine.experiments.experiment import build


def test_two_layers_copy_and_one_does_not(monkeypatch):
    two, one = finish(build(lesson_named("induction").configs())).runs
    assert two.corpus.restarts and two.config.tokens == "char"
    while two.step < 300 and finish(copier(two)).accuracy < 0.95:
        goal = two.step + 50
        for run in (two, one):
            while run.step < goal:
                run.work()
    assert finish(copier(two)).accuracy > 0.9 and finish(copier(one)).accuracy < 0.5

    found = finish(habits(two))
    previous, induction = (divmod(int(found[each].argmax()), 2) for each in ("previous", "induction"))
    assert (previous[0], induction[0]) == (0, 1) and found["induction"].max() > 0.7
    parts = induction, (1, 1 - induction[1]), (0,)
    without_it, without_other, without_notes = (
        finish(copier(two, off=frozenset({each}))).accuracy for each in parts
    )
    assert without_it < without_other and without_notes < 0.5
    assert finish(habits(two, frozenset({(0,)})))["induction"].max() < 0.3

    # A large vocabulary is gone through a few positions at a time, with the same guesses.
    probe = Probe(two)
    stream = finish(probe.read(torch.tensor(said_twice(probe, two.vocabulary, 6)))).streams[-1]
    at_once = finish(likeliest(probe, two.vocabulary, stream))
    with monkeypatch.context() as patch:
        patch.setattr("engine.analysis.attention.repeats.WORK", 1)
        np.testing.assert_equal(finish(likeliest(probe, two.vocabulary, stream)), at_once)

    # The scores are the mean attention to the places that they name.
    ids = said_twice(probe, two.vocabulary, 10)
    pattern = probe.patterns(finish(probe.read(torch.tensor(ids))), 1)[:, induction[1]].numpy()
    later = np.arange(11, 21)
    assert (ids[later] == ids[later - 10]).all()
    np.testing.assert_allclose(pattern[:, later, later - 9].mean(), found["induction"][induction], atol=1e-5)

    lines = set(repeats().split())
    for length in LENGTHS:
        for run in said_twice(probe, two.vocabulary, length)[1:].T.tolist():
            assert len(set(run)) == length and "".join(map(two.vocabulary.word, run)) not in lines
