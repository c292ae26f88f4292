"""No held-out row of a table can be answered from memory."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.api.config import Config
from engine.api.jobs import finish
from engine.data.document import Document
from engine.data.source import Source
from engine.data.tables.points import Points, read_points
from engine.data.tables.sentences import read_sentences
from engine.data.tables.splits import deal, groups_of
from engine.experiments.experiment import build

ROWS = [f"{n * 7 % 53}.5,{n % 9},{'ab'[n % 3 == 0]}\n" for n in range(50)]


def source(*texts, **held):
    train = tuple(Document(f"{n}.csv", text.encode()) for n, text in enumerate(texts))
    return Source(
        "table", train, **{split: (Document(split, text.encode()),) for split, text in held.items()}
    )


def points(*texts, **held):
    return finish(read_points(source(*texts, **held), Config()))


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 2)), min_size=2, max_size=200), st.integers(0, 9)
)
def test_each_row_is_dealt_once_and_with_its_equals(rows, seed):
    keys, labels = np.array(rows).T
    splits = deal(labels, finish(groups_of(keys)), 0.2, seed)
    assert sorted(np.concatenate(splits)) == list(range(len(rows))) and len(splits[0])
    assert sum(len(set(keys[split])) for split in splits) == len(set(keys))


def test_a_seed_deals_rows_without_repeats_as_it_always_has():
    _, valid, test = deal(np.arange(40) % 3, np.arange(40), 0.2, 7)
    assert (valid.tolist(), test.tolist()) == ([26, 24, 0, 34, 32], [25, 27, 38, 16])


def test_copies_of_each_row_go_where_the_row_alone_would():
    once, thrice = points("".join(ROWS)), points("".join(ROWS * 3))
    for split in ("train", "valid", "test"):
        assert (getattr(thrice, split) % 50).tolist() == getattr(once, split).repeat(3).tolist()
    assert thrice.repeated == {"valid": 0, "test": 0}


@pytest.mark.parametrize("seed", range(10))
def test_a_row_that_would_fill_a_held_out_split_trains(seed):
    groups = np.concatenate([np.zeros(100, int), np.arange(1, 51)])
    _, valid, test = deal(np.zeros(150, int), groups, 0.2, seed)
    assert len(valid) == len(test) == 5


def test_rows_are_equal_whatever_their_labels_and_however_their_numbers_are_written():
    data = points("".join(f"{n},0,a\n{n}.0,-0,b\n" for n in np.random.default_rng(0).permutation(60)))
    assert len(data.test) and data.repeated == {"valid": 0, "test": 0}


def test_many_rows_with_few_different_inputs_all_train_and_say_so():
    data = points("".join(ROWS[:12] * 30))
    assert len(data.train) == 360 and "do not tell how the model does on new ones" in data.notes[-1]
    assert data.baselines.keys() == {"train"}


def test_sentences_are_equal_whatever_their_case_and_spacing():
    text = "".join(
        f"Dish {n} was fine, I think.\tgood\nDISH  {n} was fine , i think .\tbad\n" for n in range(60)
    )
    data = finish(read_sentences(source(text), Config(model="pooled")))
    train, valid, test = (set(rows // 2) for rows in (data.train, data.valid, data.test))
    assert (len(train), len(valid), len(test)) == (48, 6, 6)


def test_the_same_table_twice_is_read_once_however_it_was_saved():
    text = "x,y,kind\n" + "".join(ROWS)
    once, twice = points(text), points(text, text.replace(",", "\t").replace("\n", "\r\n"))
    assert twice.notes == ("1.csv repeats an earlier file, so it is left out.",)
    np.testing.assert_equal(twice.state() | {"notes": []}, once.state())


def test_given_splits_stay_as_given_and_their_repeats_are_counted():
    data = points("".join(ROWS[:30]), valid="".join(ROWS[25:45]), test="".join(ROWS[:30]))
    assert data.repeated == Points.from_state(data.state()).repeated == {"valid": 0.25, "test": 1}


@pytest.mark.parametrize(("holdout", "split"), [(0, "train"), (0.2, "valid")])
def test_a_run_names_a_split_that_exists_before_its_first_score(holdout, split):
    config = Config().changed(source="own", model="mlp", holdout=holdout)
    status = finish(build([config], source("".join(ROWS)))).run.status("MLP")
    assert status.evaluation is None and status.split == split and split in status.baselines
