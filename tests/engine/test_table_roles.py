"""Which columns are taken, in tables of the shapes that people teach with. All the rows are made up."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import finish
from engine.data.datasets import load, load_text
from engine.data.source import read_source
from engine.data.tables.family import holds_tables
from engine.data.tables.points import Points, points_like
from engine.data.tables.preview import preview_table, settings_of
from engine.tasks.typed_points import point_example
from tests.engine.samples import table_family
from tests.engine.test_tables import points, source

CASES = Path(__file__).parents[1] / "cases"
MODELS = {"points": "mlp", "sentences": "pooled"}


def case(name):
    return read_source([CASES / name])


def opened(file, **settings):
    return finish(load(Config(source="own", model=MODELS[table_family(file)], **settings), file))


def numbered(*places):
    return tuple(f"column {place}" for place in places)


@pytest.mark.parametrize(
    ("name", "label", "inputs", "rows", "classes"),
    [
        ("spill-columns.csv", "v1", ("v2",), 40, ("junk", "keep")),
        ("sparse-gold-column.csv", "shop_sentiment", ("text",), 45, ("negative", "neutral", "positive")),
        ("quoted-lines.csv", "label", ("text",), 40, ("bad", "good")),
        ("class-first.data", "column 1", numbered(2, 3, 4, 5), 42, ("1", "2", "3")),
        ("id-then-class.data", "column 2", numbered(3, 4, 5), 40, ("P", "Q")),
        ("id-as-input.data", "column 5", numbered(2, 3, 4), 40, ("2", "4")),
        ("word-inputs.csv", "fee", ("age", "member"), 40, ()),
        ("timestamp-log.csv", "temperature", ("humidity",), 40, ()),
        ("name-first-spaces.data", "column 5", numbered(2, 3, 4), 40, ("clay", "sand")),
        ("three-line-header.tab", "kind", ("length", "width", "height"), 40, ("elm", "oak")),
        ("fasttext-labels.txt", "label", ("text",), 40, ("neg", "pos")),
        ("records.jsonl", "label", ("text",), 40, ("0", "1")),
        ("people.csv", "label", ("height", "weight"), 6, ("0", "1")),
    ],
)
def test_a_table_that_leaves_no_doubt(name, label, inputs, rows, classes):
    data = opened(case(name))
    count = len(data.train) + len(data.valid) + len(data.test)
    assert (data.label, data.inputs, count, data.classes) == (label, inputs, rows, classes)


@pytest.mark.parametrize(
    ("name", "best"),
    [("mixed-code-column.csv", "Returned"), ("species-first.csv", "species"), ("all-categories.csv", "type")],
)
def test_any_other_asks_with_its_best_guess_first(name, best):
    with pytest.raises(UserError, match=f"--label.*likeliest first: {best}, "):
        opened(case(name))
    preview = finish(preview_table(case(name), Config()))
    assert preview.candidates[0] == preview.columns[preview.roles.index("label")].name == best


def test_ids_and_codes_are_left_out_with_a_note():
    data = opened(case("mixed-code-column.csv"), label="2")
    assert (data.label, data.inputs) == ("Returned", ("Floor", "Age", "Paid", "Door"))
    assert data.notes == ("Columns left out: GuestId (ids), Booking (numbers and words mixed).",)


def test_a_missing_value_is_no_class():
    assert opened(case("species-first.csv"), label="sex").classes == ("female", "male")
    assert points("x,y,label\n" + "1,2,+\n3,4,-\n5,6,None\n7,8,?\n" * 3).classes == ("+", "-", "None")


def test_classes_and_categories_keep_the_files_commonest_spelling():
    rows = "1,UK,Acme Inc.\n2,U.S.,007\n" * 3 + "3,uk,ACME  INC\n"
    data = points("size,land,label\n" + rows)
    assert (data.classes, data.symbols) == (("Acme Inc.", "007"), ("size", "land=U.S.", "land=UK"))
    assert point_example(data, "3, uk -> acme inc").batch.targets.tolist() == [0]
    other = finish(points_like(data, source("size,land,label\n1,Uk,7\n2,u.s.,acme inc.\n"), Config()))
    assert other.y.tolist() == [1, 0]


def test_categories_are_one_hot_in_training_scoring_and_typing():
    data = opened(case("word-inputs.csv"))
    assert data.symbols == ("age", "member=no", "member=yes")
    assert np.allclose((data.x * data.scale + data.offset)[:2], [[33, 1, 0], [64, 0, 1]], atol=1e-4)
    data = Points.from_state(data.state())
    other = finish(points_like(data, source("fee,member,age\n1,YES,64\n2,soon,64\n"), Config()))
    assert other.x[0].tolist() == data.x[1].tolist() and other.x[1, 1:].tolist() == [0, 0]
    assert np.allclose(point_example(data, "64, Yes").batch.inputs, data.x[1])
    every = opened(case("all-categories.csv"), label="type")
    assert np.allclose((every.x * every.scale + every.offset).sum(1), 4, atol=1e-4)


def test_any_role_can_be_chosen():
    file = case("mixed-code-column.csv")
    preview = finish(preview_table(file, Config()))
    roles = "ignored", "ignored", "category", "ignored", "number", "number", "label"
    family, settings = settings_of(preview, roles, None)
    config = Config(source="own", model="mlp").changed(**settings)
    data = finish(load(config, file))
    assert (family, data.symbols) == ("points", ("Floor=1", "Floor=2", "Floor=3", "Booking", "Paid"))
    assert finish(preview_table(file, config, family)).roles == roles
    assert opened(file, label="Floor", numbers=("floor",)).classes == ()


def made(header, pattern, rows=240):
    dice = Random(0)
    cells = {
        "f": lambda at: f"{dice.uniform(0, 9):.2f}",
        "n": lambda at: dice.randrange(200, 1700),
        "k": lambda at: dice.randrange(1, 11),
        "r": lambda at: dice.randrange(1, 23),
        "b": lambda at: dice.randrange(2),
        "3": lambda at: dice.randrange(1, 4),
        "z": lambda at: int(at == 7),
        "i": lambda at: at + 1,
        "I": lambda at: dice.randrange(10**5, 10**7),
        "w": lambda at: dice.choice(["red", "green", "blue"]),
        "y": lambda at: dice.choice(["yes", "no"]),
        "q": lambda at: dice.choice(["a", "b", "c", "?"]),
        "g": lambda at: dice.choice(["", 1.5, at, at / 4]),
        "s": lambda at: f"B{at}" * (at % 5 == 0),
        "m": lambda at: dice.choice(["2", "4", "more"]),
        "N": lambda at: f'"Lee{at}, Ms. Ann"',
        "T": lambda at: f"the parcel {at} came late and it was rather wet",
        "e": lambda at: ("no", "yes")[at % 2],
        "E": lambda at: at % 2,
    }
    lines = (",".join(str(cells[letter](at)) for letter in pattern) for at in range(rows))
    return "\n".join(filter(None, [header, *lines])) + "\n"


SHAPES = {
    "measurements and a class": ("", "ffffw", 5, True),
    "row numbers and a numbered class": ("", "ifff3", 5, True),
    "counts and a class with fewer values": ("", "Ikkkb", 5, True),
    "all measurements": ("a,b,c", "fff", 3, True),
    "many measurements": ("a,b,c,d", "ffff", 4, False),
    "many measurements and a usual name last": ("a,b,c,price", "ffff", 4, True),
    "a named class first, among categories": ("class,a,b,c", "ywqw", 1, True),
    "a named sentiment among other categories": ("id,shop_sentiment,shop,text,place", "IwwTw", 2, True),
    "categories and a usual name last": ("age,job,sex,income", "kqyy", 4, True),
    "a usual name first": ("id,diagnosis,a,b", "Iyff", 2, True),
    "a category first and a count last": ("", "wfffr", 1, False),
    "a count first and an amount last": ("", "3nf", 1, False),
    "categories with no names": ("", "kwnqy", 5, False),
    "categories of which some are digits": ("", "wmmy", 4, False),
    "a name after the last number": ("", "f3ff3N", 5, False),
    "a last count with flags before it": ("a,b,c,d", "ffbk", 4, False),
    "a class and then pixels": ("", "kznnz", 1, False),
    "passengers": ("PassengerId,Survived,Pclass,Name,Sex,Age,Cabin,Port", "ib3Nygsw", 2, False),
    "a class that is an input": ("survived,age,class,fare,alone", "bgwfy", 1, False),
    "sentences with two kinds of class": ("text,shop,liked", "Twy", 3, False),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_label_is_taken_unasked_only_where_nothing_rivals_it(shape):
    header, pattern, label, sure = SHAPES[shape]
    file = source(made(header, pattern), "table.txt")
    assert holds_tables(file)
    preview = finish(preview_table(file, Config()))
    assert (preview.roles.index("label") + 1, not preview.candidates, preview.rows) == (label, sure, 240)
    data = opened(file, label=str(label))
    assert len(data.train) + len(data.valid) + len(data.test) == 240
    assert (data.what == "sentences") == ("T" in pattern)
    assert not {preview.columns[at].name for at, kind in enumerate(pattern) if kind in "iIsN"} & {
        *data.inputs
    }


def test_the_label_by_another_name_is_no_input():
    data = points(made("won,a,b,c,d,e,victory", "Efffffe"), label="won")
    assert data.inputs == tuple("abcde") and "victory (the label by another name)" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "value", "dates"),
    [
        ("taken", lambda at: 47911.375 + at / 1440, True),
        ("taken", lambda at: 45000 - at // 3, True),
        ("OrderDate", lambda at: 44000 + at * 37 % 900, True),
        ("date", lambda at: 20310301 + at * 7 % 28, True),
        ("created_at", lambda at: 1_700_000_000 + at * 7919 % 10**5, True),
        ("pay", lambda at: 35000 + at * 500, False),
        ("pay", lambda at: 44000 + at * 37 % 900, False),
        ("spent to date", lambda at: 9000.5 * at, False),
        ("candidates", lambda at: 44000 + at * 37 % 900, False),
    ],
)
def test_dates_written_as_numbers_are_left_out(name, value, dates):
    data = points(
        f"size,{name},label\n" + "".join(f"{at * 7 % 41 / 2},{value(at)},{at % 2}\n" for at in range(40))
    )
    assert data.notes == (f"Columns left out: {name} (ids or dates).",) * dates
    assert data.inputs == ("size", name)[: 2 - dates]


def test_a_row_with_no_target_is_not_scored():
    data = opened(case("word-inputs.csv"))
    other = finish(points_like(data, source("fee,member,age\n1,yes,64\n,no,30\n7,no,41\n"), Config()))
    assert [data.in_table(y) for y in other.y] == pytest.approx([1, 7], abs=1e-3)


@pytest.mark.parametrize("units", [",-,-", "-,,$", "%,°C,[m]"])
def test_a_row_of_signs_for_units_is_no_header(units):
    assert points(made(f"a,b,c\n{units}", "fff")).columns == ("a", "b", "c")


def test_ids_are_known_with_thousands_marks():
    rows = (line.split(",", 1) for line in (CASES / "id-then-class.data").read_text().splitlines())
    assert points("".join(f'"{int(id_):,}",{rest}\n' for id_, rest in rows)).inputs == numbered(3, 4, 5)


def test_columns_lined_up_by_spaces_and_tabs():
    rows = [
        f'{20 + at / 4}   {4 + at % 3}   {"?" if at == 3 else at * 7.5}   1\t"van {at} xl"'
        for at in range(40)
    ]
    assert points("\n".join(rows), label="1").inputs == numbered(2, 3, 4)
    rows = [f"{at / 4}\t" + "\t" * (at % 9 == 0) + f"{at % 7 / 2}\t{at % 2}" for at in range(40)]
    assert points("\n".join(rows)).x.shape == (40, 2)


@pytest.mark.parametrize("form", ["commas", "titled", "unmarked"])
def test_an_orange_header_however_it_was_saved(form):
    text = (CASES / "three-line-header.tab").read_text()
    forms = {
        "commas": text.replace("\t", ","),
        "titled": "Trees\n\n" + text,
        "unmarked": text.replace("class", ""),
    }
    data = opened(source(forms[form], "trees.tab"))
    assert (data.label, data.classes, data.x.shape) == ("kind", ("elm", "oak"), (40, 3))


def test_a_header_after_empty_columns():
    lines = (CASES / "spill-columns.csv").read_text().splitlines()
    data = opened(source("".join(",".join(line.split(",")[::-1]) + "\n" for line in lines)))
    assert (data.label, data.classes, len(data.texts)) == ("v1", ("junk", "keep"), 40)


def test_sentences_with_no_classes_are_offered_to_a_language_model():
    assert finish(preview_table(source(made("post,likes", "Tn")), Config())).roles == ("text", "ignored")


def test_arff():
    head = "% Notes, in passing\n@RELATION days\n@attribute 'wind speed' real\n@attribute go {y, n}\n@data\n"
    data = opened(source(head + "".join(f"{at}.5,'{'yn'[at % 2]}'\n%\n" for at in range(9)), "days.arff"))
    assert (data.inputs, data.label, data.classes, len(data.x)) == (("wind speed",), "go", ("n", "y"), 9)


def text_of(file, **settings):
    return finish(load_text(file, Config(holdout=0, **settings))).train.decode()


def test_a_column_is_a_language_models_text():
    rows = (CASES / "posts.csv").read_text().splitlines()[1:]
    assert text_of(case("posts.csv"), columns=("text",)) == "".join(row.split('"')[1] + "\n" for row in rows)
    alone = source('Text\n"One, two and three came."\nFour, five left.\n')
    assert text_of(alone, columns=("text",)) == "One, two and three came.\nFour, five left.\n"
    for name, message in ("posts.csv", "no column “body”"), ("tiny.txt", "not a table"):
        with pytest.raises(UserError, match=message):
            text_of(case(name), columns=("body",))


def test_json_lines_give_their_text_field_decoded():
    texts = [json.loads(line)["text"] for line in (CASES / "records.jsonl").read_text().splitlines()]
    assert text_of(case("records.jsonl")) == "\n\n".join(texts) + "\n" and "’" in texts[0]
    nested = source('{"a": {"b": "One ran off."}}\n{"c": [1], "a": {"b": "Two \\ud800 came."}}\n', "a.txt")
    assert text_of(nested, columns=("a.b",)) == "One ran off.\nTwo ? came.\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"text": "a b", "label": 1}\n{"text": "c\n', "Line 2 of a.jsonl is not one whole JSON"),
        ("a.jsonl", "[" * 10**5, "Line 1 of a.jsonl is not one whole JSON"),
        ("a.txt", "__label__a b c\n__label__a __label__b d e\n", "fastText's format, and line 2"),
    ],
    ids=range(3),
)
def test_a_broken_record_is_refused_by_its_line(name, text, message):
    with pytest.raises(UserError, match=message):
        finish(preview_table(source(text, name), Config()))
