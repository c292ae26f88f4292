import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import finish
from engine.data.document import Document
from engine.data.source import Source, read_source
from engine.data.tables.family import holds_tables
from engine.data.tables.points import Points, read_points
from engine.data.tables.preview import preview_table
from engine.data.tables.sentences import Sentences, read_sentences
from engine.data.vectors.formats import holds_vectors
from engine.tasks.typed_points import point_example
from tests.engine.samples import table_family

ROWS = [(f"{i * 137.25 - 900:.2f}", f"{(i * 7 % 11) / 8:.3f}", "ab"[i % 2]) for i in range(40)]
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = "x,y,kind\n" + BODY
NUMBERED = "".join(f"{i},{line}\n" for i, line in enumerate(BODY.split(), 1))
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
TEXTS = [f"Dish {i} was {'good' if i % 2 else 'bad'}, I think" for i in range(30)]
LABELS = ["negative", "positive"] * 15


def source(text, name="table.csv", encoding="utf-8", **held):
    held = {split: (Document(split, value.encode()),) for split, value in held.items()}
    return Source(name, (Document(name, text.encode(encoding)),), **held)


def points(text, **settings):
    return finish(read_points(source(text), Config(**settings)))


def lines(pattern, texts=TEXTS):
    return "".join(
        pattern.format(t=t, c=c, i=i) + "\n" for i, (t, c) in enumerate(zip(texts, LABELS, strict=True))
    )


POINT_FORMS = {
    "no header": BODY,
    "semicolons and decimal commas": GERMAN,
    "decimal commas with no header": GERMAN.split("\n", 1)[1],
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in GERMAN.split()),
    "spaces": CLEAN.replace(",", "  "),
    "title": "My points, measured in May\n\n" + CLEAN,
    "title with no header": "My points\n" + BODY,
    "padded title and blank rows": "My points;;\n;;\n" + GERMAN.replace("a\n", "a\n;;\n\n"),
    "metadata": "Rows,40\nExported,today\n\n" + CLEAN,
    "units": "x,y,kind\n(cm),(kg),\n" + BODY,
    "sep line": "sep=;\n" + GERMAN,
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "loose labels": CLEAN.replace(",a\n", ", A \n", 7).replace("\n", "\r\n"),
    "thousands commas": "".join(f'"{float(x):,.2f}",{y},{c}\n' for x, y, c in ROWS),
    "thousands points": "".join(f"{float(x):,.2f};{y};{c}\n" for x, y, c in ROWS).translate({44: 46, 46: 44}),
    "minus signs": CLEAN.replace("-", "−"),
    "row numbers": ",x,y,kind\n" + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.split())),
    "label first": "".join(f"{c},{x},{y}\n" for x, y, c in ROWS),
    "row numbers by another name": "sample,x,y,kind\n" + NUMBERED,
    "row numbers with no header": NUMBERED,
    "row numbers and then the label": "id,kind,x,y\n"
    + "".join(f"{7 * i},{c},{x},{y}\n" for i, (x, y, c) in enumerate(ROWS)),
    "from R": "x,y,kind\n" + NUMBERED,
    "from numpy": "# " + CLEAN.replace(",", " "),
    "from pandas": "0,1,2\n" + BODY,
    "from pandas with an index": ",0,1,2\n" + NUMBERED,
    "markdown": "| x | y | kind |\n|---|--:|---|\n" + "".join(f"| {' | '.join(row)} |\n" for row in ROWS),
    "one remark throughout": CLEAN.replace("\n", ",checked\n"),
    "a few remarks": "x,y,kind,notes\n" + BODY.replace("\n", ",\n").replace("a,\n", "a,redo\n", 3),
    "invisible marks": CLEAN.replace("-", "\u200e-").replace(",a\n", ",a\0\n", 5) + "\x1a",
    "totals": CLEAN + "Total,12,\n",
}
SENTENCE_FORMS = {
    "plain": lines("{t}\t{c}"),
    "header": "Review\tSentiment\n" + lines("{t}\t{c}"),
    "other header": "What they wrote\tverdict\n" + lines("{t}\t{c}"),
    "title": "Our reviews\n\ntext;label\n" + lines("{t};{c}"),
    "quoted": lines('"{t}",{c}'),
    "label first": lines("{c}|{t}").replace("positive", " Positive", 4),
    "more columns": "id,stars,text,label\n" + lines('{i},{i}.5,"{t}",{c}'),
    "some labels spaced": lines('"{t}",{c}').replace(",positive", ", positive", 2),
    "line breaks and tabs": lines('{c}\t"{t}"').replace(" was ", "\nwas "),
    "one line break and tabs": lines("{t}\t{c}", ['"Dish 0\nwas bad, I think"', *TEXTS[1:]]),
    "padded quotes": lines(' "{t}" , "{c}" '),
    "quotes and tabs": lines('"{t}"\t{c}'),
    "line breaks": lines('"{t}",{c}').replace(" was ", "\nwas "),
    "next-line characters": lines("{t}\t{c}").replace(" was ", "\x85was "),
}


def test_a_table_is_standardised_on_its_training_rows():
    read = points(CLEAN)
    assert (read.inputs, read.label, read.classes) == (("x", "y"), "kind", ("a", "b"))
    assert np.allclose(
        read.x * read.scale + read.offset, [(float(x), float(y)) for x, y, _ in ROWS], atol=1e-3
    )
    assert np.allclose(read.x[read.train].mean(axis=0), 0, atol=1e-6)
    assert np.allclose(read.x[read.train].std(axis=0), 1)


def test_a_target_can_be_typed_as_the_table_spells_it():
    read = points(CLEAN.replace(",b\n", ",Setosa\n"))
    assert point_example(read, "1, 2 -> Setosa").batch.targets.tolist() == [1]


@pytest.mark.parametrize("form", POINT_FORMS)
def test_points_as_people_save_them(form):
    read, clean = points(POINT_FORMS[form]), points(CLEAN)
    for name in "x", "y", "offset", "train", "test", "classes":
        np.testing.assert_equal(getattr(read, name), getattr(clean, name))
    assert table_family(source(POINT_FORMS[form], "table.txt")) == "points"


@pytest.mark.parametrize("form", SENTENCE_FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_sentences_as_people_save_them(form, encoding):
    file = source(SENTENCE_FORMS[form], "table.txt", encoding)
    read = finish(read_sentences(file, Config()))
    assert list(read.texts) == TEXTS
    assert [read.classes[label] for label in read.labels] == LABELS
    assert table_family(file) == "sentences"
    np.testing.assert_equal(Sentences.from_state(read.state()).state(), read.state())


@pytest.mark.parametrize("tags", ["a|b", "a;b", "'tis 'so' here"])
def test_another_separator_within_every_row_is_only_text(tags):
    read = points("x,y,kind,tags\n" + BODY.replace("\n", f",{tags}\n"))
    assert (read.columns, read.classes) == (("x", "y", "kind", "tags"), ("a", "b"))


def test_a_row_that_begins_with_a_hash_is_no_comment():
    read = finish(read_sentences(source("# Our posts\n" * 40 + lines("#{i} came late,{c}")), Config()))
    assert len(read.texts) == 30


def test_a_short_row_does_not_make_decimal_commas_the_separator():
    with pytest.raises(UserError, match=r"Line 2 of table\.csv has 2 cells"):
        points(GERMAN.split("\n", 1)[1].replace(";b", "", 1))


def test_bare_quotes_lose_no_row():
    texts = ['"Never again', "A 5 inch screen", 'It was "fine"', '"Fresh" fish', '"Open', 'shut"', *TEXTS[6:]]
    assert list(finish(read_sentences(source(lines("{t}\t{c}", texts)), Config())).texts) == texts


@pytest.mark.parametrize("pattern", ["{t},{c}", "{c},{t}", "{i},{t},{c}"])
@pytest.mark.parametrize("commas", [1, 10, 20, 30])
def test_unquoted_commas_in_sentences_are_refused_by_their_line(pattern, commas):
    table = lines(pattern, TEXTS[:commas] + [text.replace(",", "") for text in TEXTS[commas:]])
    file = source(table)
    assert holds_tables(file) and holds_tables(source(table, "a.txt"))
    with pytest.raises(UserError, match=r"Line 1 of table\.csv has .* quotation marks"):
        finish(read_sentences(file, Config()))


@pytest.mark.parametrize(("header", "line"), [("", 1), ("text,label\n", 2)])
def test_lines_that_all_open_with_speech_are_prose_or_else_refused_by_their_line(header, line):
    speech = header + '"Come in" said the cook, warmly\n' * 8
    assert not holds_tables(source(speech, "a.txt"))
    with pytest.raises(UserError, match=f"Line {line} of table.csv has .* quotation marks"):
        finish(read_sentences(source(speech), Config()))


@pytest.mark.parametrize("text", ['"Fresh" fish', '"Never again'])
@pytest.mark.parametrize("line", [1, 7, 30])
def test_a_quote_that_does_not_close_its_cell_is_refused_by_its_line(text, line):
    texts = [text if at == line else f"Dish {at} came late" for at in range(1, 31)]
    with pytest.raises(UserError, match=f"Line {line} of table.csv has .* quotation marks"):
        finish(read_sentences(source(lines("{t},{c}", texts)), Config()))


def test_a_quoted_cell_with_a_line_break_is_one_row():
    file = read_source([Path(__file__).parents[1] / "cases" / "quoted-lines.csv"])
    read = finish(read_sentences(file, Config()))
    assert (len(read.texts), read.classes) == (40, ("bad", "good"))


def test_a_long_table_is_known_though_its_start_ends_within_a_cell():
    file = source(lines('"{t}",{c}', [text + ("\n" + "and so on " * 50) * 5 for text in TEXTS]))
    assert table_family(file) == "sentences"
    assert len(finish(read_sentences(file, Config())).texts) == 30


def test_chosen_columns_and_regression():
    read = points(CLEAN, label="X", columns=("y",))
    assert (read.inputs, read.classes, read.columns) == (("y",), (), ("x", "y", "kind"))
    assert [read.in_table(y) for y in read.y[:2]] == pytest.approx([-900, -762.75], abs=1e-3)


def test_numbered_labels_are_classes_in_numeric_order():
    read = points(BODY.replace(",a", ",10").replace(",b", ",2.0", 5).replace(",b", ",2"))
    assert read.classes == ("2", "10")


def test_y_is_the_label_beside_numbered_inputs():
    read = points("y,x1,x2\n" + "".join(f"{i % 2},{x},{y}\n" for i, (x, y, _) in enumerate(ROWS)))
    assert (read.label, read.inputs) == ("y", ("x1", "x2"))


def test_counting_numbers_are_an_input_where_there_is_no_other():
    assert points("day,height\n" + "".join(f"{i},{i * i / 7:.2f}\n" for i in range(40))).inputs == ("day",)


def test_dates_in_words_do_not_make_a_table_one_of_sentences():
    dated = "".join(f"{1 + i % 28} March 2024,{x},{y},{x},{c}\n" for i, (x, y, c) in enumerate(ROWS))
    assert table_family(source(dated)) == "points"


def test_a_truth_table_keeps_its_values():
    read = points("0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert (read.x.tolist(), read.y.tolist()) == ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert len(read.train) == 4


def test_a_gap_is_filled_with_the_training_mean_and_a_row_without_a_label_is_left_out():
    read = points(CLEAN.replace("-900.00", "").replace("-762.75", "N/A") + "1,2,NA\n,,a\n")
    assert read.x.shape == (40, 2) and read.x[:2, 0].tolist() == [0, 0]
    assert read.offset[0] == pytest.approx(np.mean([float(ROWS[row][0]) for row in read.train if row > 1]))
    assert "mean: x (3), y (1)" in read.notes[0] and "left out: 2. Line 42 of table.csv" in read.notes[1]


def test_a_label_used_once_is_pointed_out():
    read = finish(
        read_sentences(source("text\tlabel\nIt was fine.\t1x\n" + "Good.\t1\nBad.\t0\n" * 15), Config())
    )
    assert read.texts[0] == "It was fine."
    assert "Line 2 of table.csv alone has the label “b2”" in points(CLEAN.replace(",a", ",b2", 1)).notes[0]


def test_given_splits_are_kept_and_matched_by_column_name():
    read = finish(read_points(source(CLEAN, valid="y,x,kind\n1,2,a\n3,4,b\n", test="5,6,b\n"), Config()))
    assert (len(read.train), read.valid.tolist(), read.test.tolist()) == (40, [40, 41], [42])
    assert np.allclose((read.x * read.scale + read.offset)[40:], [[2, 1], [4, 3], [5, 6]], atol=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-762.75", "lots"), "Line 3 of table.csv has “lots” in the column “x”"),
        (CLEAN.replace("-762.75", "1e999"), "Line 3 .* not a usable number"),
        (CLEAN.replace("-762.75", "-762,75"), "Line 3 of table.csv has 4 cells where the others have 3"),
        ("1,234\t5\ta\n2,345\t6\tb\n", "Line 1 of table.csv has “1,234”.*decimal point"),
        (BODY.replace(",a", ",0").replace(",b", ",1") + "1,2,inf\n", "Line 41 .* not a usable number"),
        ("x,label\nlow,a\n" + "".join(f"{x},{c}\n" for x, _, c in ROWS), "Line 2 of table.csv has “low”"),
        ("x,y,label\n", "no rows"),
        ("height,weight,sport\n", "no rows"),
        ("height;weight\n\n", "no rows"),
        (CLEAN.replace(",b", ",a"), "only one label"),
        ("Once upon a time.\nThe end.\n", "not a table"),
        (lines("{t}\t{c}"), "choose a sentence model"),
    ],
    ids=range(12),
)
def test_a_broken_or_ambiguous_table_names_its_cause(text, message):
    with pytest.raises(UserError, match=message):
        points(text)


@pytest.mark.parametrize(
    "text",
    [
        "ann\nbob\n" * 20,
        "The rain came down,\nthe wind, it blew,\n" * 20,
        lines("{t} and {i} more."),
        "Hi, you\n",
    ],
    ids=["names", "verse", "prose", "short"],
)
def test_running_text_is_no_table(text):
    assert table_family(source(text, "text.txt")) is None


SURNAMES = [
    start + end for start in ("Al", "Bre", "Cor", "Dun", "El") for end in ("by", "ton", "ley", "wick")
]
PROSE_IN_COLUMNS = {
    "one line again and again": "the cat sat, the dog ran\n" * 50,
    "two lines in turn": "the cat sat, the dog ran\nthe bird sang, the fish swam\n" * 25,
    "with semicolons": "the cat sat; the dog ran\nthe bird sang; the fish swam\n" * 25,
    "with a number": "the cat sat down, 3\n" * 50,
    "a refrain": "".join(
        f"We rowed to {s} bay, {('heave ho', 'away')[i % 3 > 0]}\n" for i, s in enumerate(SURNAMES)
    ),
    "names": "".join(f"{surname}, {name}\n" for surname in SURNAMES for name in ("Ann", "Bo", "Cy")),
    "names with no space": "".join(f"{surname},{name}\n" for surname in SURNAMES for name in ("Ann", "Bo")),
    "chat with tabs": "".join(f"{('Ann', 'Bo')[i % 3 > 0]}\t{text}\n" for i, text in enumerate(TEXTS)),
    "chat in turns": "".join(f"{('ann', 'bo')[i % 2]}\t{text}\n" for i, text in enumerate(TEXTS)),
    "chat with times": "".join(f"12:{i:02}\t{('Ann', 'Bo')[i % 3 > 0]}\t{t}\n" for i, t in enumerate(TEXTS)),
    "chat with colons": "".join(f"{('Ann', 'Bo')[i % 2]}: {text}\n" for i, text in enumerate(TEXTS)),
    "chat with dates": "".join(f"{1 + i // 10}/2/24, 12:{i:02} - Ann: see you at {i}\n" for i in range(40)),
    "numbered verses": "".join(f"{i % 40 + 1}\tAnd on day {i} it rained\n" for i in range(160)),
}


@pytest.mark.parametrize("form", PROSE_IN_COLUMNS)
def test_prose_that_falls_into_columns_is_no_table(form):
    assert table_family(source(PROSE_IN_COLUMNS[form], "text.txt")) is None


@pytest.mark.parametrize(
    ("pattern", "classes", "header"),
    [
        ("{t}, {c}", ("0", "1"), ""),
        ("{t}, {c}", ("Positive", "Negative"), ""),
        ("{t}, {c}", ("food", "service"), "text, topic\n"),
        ("{t}\t{c}", ("Food", "Slow service"), ""),
        ("{t},{c}", ("food", "service"), ""),
        ("{c}\t{t}", ("food", "service"), ""),
        ("{c}\t{t}", ("Spam", "Ham"), ""),
    ],
)
def test_a_text_file_with_evident_labels_is_a_table(pattern, classes, header):
    rows = (pattern.format(t=f"Dish {i} came late", c=classes[i % 3 > 0]) for i in range(30))
    assert table_family(source(header + "\n".join(rows), "text.txt")) == "sentences"


def test_real_files(shared_data):
    for path in shared_data.rglob("*.txt"):
        if holds_vectors(path):
            continue
        file = read_source([path])
        assert table_family(file) == ("sentences" if path.parent.name == "sentiment" else None)
        if path.parent.name == "sentiment":
            read = finish(read_sentences(file, Config()))
            assert (len(read.texts), read.labels.sum(), read.repeated) == (1000, 500, {"valid": 0, "test": 0})
            # Each file repeats a few sentences, which move together.
            assert (len(read.train), len(read.test)) == pytest.approx((800, 100), abs=3)


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*'\n\n\n,,;\t" .-01(', "a b", "label", "1e9", "Total", "1,2,3\n"]), max_size=40)
)
def test_any_file_is_read_soundly_or_refused(pieces):
    file = source("".join(pieces))
    with contextlib.suppress(UserError):
        assert holds_tables(file) is False or finish(preview_table(file, Config())).columns
    for read, kind in (read_points, Points), (read_sentences, Sentences):
        rows = None
        with contextlib.suppress(UserError):
            rows = finish(read(file, Config()))
        assert rows is None or len(kind.from_state(rows.state()).train)
