"""Finding the table in one file: its separator, titles, header, rows and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mode

from engine.api import limits
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress, collected
from engine.data.document import Document
from engine.data.tables import cells
from engine.data.tables.formats import JSON_SUFFIXES, reader_of
from engine.data.tables.records import SAMPLE, Record, find_separator, misquoted, records
from engine.data.texts.tokens import clean

SURE_NAMES = ("label", "labels", "target", "sentiment")
END_NAMES = ("class", "category")
"""Sure only at either end of the table. Further in, they are as often an input."""
LABEL_NAMES = SURE_NAMES + END_NAMES
TEXT_NAMES = ("text", "sentence", "review", "comment", "message")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".arff", *JSON_SUFFIXES)
TOTALS = ("total", "totals", "sum", "grand total")
READING = "Reading the table"
_USUAL_NAMES = (*LABEL_NAMES, *TEXT_NAMES, "hypothesis")
_NO_NAMES = ("NA", "N/A", "NAN", "?")
_UNIT = re.compile(r"[(\[].*|°.|\W*")
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}


class NoTable(UserError):
    pass


@dataclass(frozen=True, eq=False)
class Sheet:
    """One file's rows, without its titles and header."""

    name: str
    separator: str
    """Empty for a format that has none."""
    header: tuple[str, ...]
    rows: list[Record]
    notes: tuple[str, ...]
    misquoted: int
    """The first such line, or 0. Only `columns_of` refuses it, so the file still counts as a table."""
    label: str = ""
    """The column that the file itself marks as the one to predict."""

    def repeats(self, other: "Sheet") -> bool:
        """Whether the cells are the same, however the two files were saved."""
        same_shape = self.header == other.header and len(self.rows) == len(other.rows)
        return same_shape and all(a.cells == b.cells for a, b in zip(self.rows, other.rows, strict=True))


def read_sheet(document: Document, pieces: Iterable[str], wanted: Sequence[str] = ()) -> Job[Sheet]:
    """A table may have a single column, if that is `wanted` by name."""
    name, lines = document.name, [""]
    for piece in pieces:
        # Not splitlines, which also breaks at U+0085 and its kin.
        lines[-1:] = (lines[-1] + clean(piece)).split("\n")
        yield Progress(READING)
    if reader := reader_of(lines, document.suffix):
        names: list[str] = []
        numbered = ((at, line) for at, line in enumerate(map(str.strip, lines), 1) if line)
        rows = yield from collected(reader(name, numbered, names), READING, len(lines))
        if not rows:
            raise _no_rows(name)
        # A field that first appears further down is missing from the records above it.
        rows = [Record(row.line, row.padded(len(names))) for row in rows]
        return Sheet(name, "", tuple(names), rows, (), 0)
    declared = re.fullmatch(r'"?sep=([\t;|,:])"?\W*', lines[0], re.IGNORECASE)
    if declared:
        lines[0] = ""
    alone = lines[0].strip('" ').lower() in map(str.lower, wanted) and document.suffix in TABLE_SUFFIXES
    separator = "\x1f" if alone else declared[1] if declared else find_separator(lines)
    if not separator:
        raise NoTable(
            f"{name} is not a table: most of its lines lack a label. "
            "Give each example a line, with tabs, commas or semicolons between its values and its label."
        )
    rows = yield from collected(records(lines, separator), READING, len(lines))
    bad_line = misquoted(lines, rows, separator)
    rows = [row for row in rows if row.cells]
    if bad_line and len(rows) < 2:
        raise _bad_quotes(name, bad_line)
    if not rows:
        raise NoTable(f"{name} has no rows. Give each example a line.")
    label = _drop_orange_rows(rows, document.suffix)
    header, start = (rows[0].cells, 1) if alone else _find_header(rows[:SAMPLE])
    above = start - bool(header)
    notes = [f"Title lines above the table in {name} are left out: {above}."] if above else []
    last = rows[-1].cells[0]
    if last.lower().rstrip(":") in TOTALS and sum(row.cells[0] == last for row in rows) == 1:
        notes.append(f"The totals on line {rows.pop().line} of {name} are left out.")
    if start >= len(rows):
        raise _no_rows(name)
    return Sheet(name, separator, header, rows[start:], tuple(notes), bad_line, label)


def _no_rows(name: str) -> UserError:
    return UserError(f"{name} has column names but no rows. Add a line for each example.")


def _bad_quotes(name: str, line: int) -> UserError:
    return UserError(
        f"Line {line} of {name} has a cell with a bare comma or quotation mark in it. "
        'Put such a cell in quotation marks, and double those within it: "a ""fine"", dry day".'
    )


def _drop_orange_rows(rows: list[Record], suffix: str) -> str:
    """Below the names, Orange gives each column's type and then marks the class. Returns that one's name."""
    for at, (names, types, marks) in enumerate(zip(rows, rows[1:10], rows[2:10], strict=False)):
        marked = "class" in marks.cells and marks.filled < min(names.filled, types.filled)
        if marked and " " not in "".join(marks.cells) and not any(map(cells.is_number, types.cells)):
            del rows[at + 1 : at + 3]
            return dict(zip(marks.cells, names.cells, strict=False)).get("class", "")
    if suffix == ".tab" and len(rows) > 2 and set(rows[1].cells) <= _ORANGE_TYPES:
        del rows[1 : 2 + (set(rows[2].cells) <= {"", "meta", "ignore"})]
    return ""


def _find_header(rows: list[Record]) -> tuple[tuple[str, ...], int]:
    """The column names, if any, and the place of the first row of data."""
    wide = [row for row in rows if row.filled > 1] or rows
    if len(wide) == 1 and not any(cells.is_number(c) or c.endswith((".", "!")) for c in wide[0].cells):
        return wide[0].cells, len(rows)
    # Where columns have no names, pandas numbers them.
    places = [cell for cell in rows[0].cells if cell]
    unlike_data = not rows[0].cells[0] or any("." in cell for row in wide for cell in row.cells)
    if len(places) > 2 and places == list(map(str, range(len(places)))) and unlike_data:
        return rows[0].cells, 1
    shape = _Shape(wide)
    start = next((at for at, row in enumerate(rows) if shape.is_data(row)), len(rows))
    in_units = start > 1 and all(_UNIT.fullmatch(c) or cells.is_missing(c) for c in rows[start - 1].cells)
    named = [shape.has_usual_name(row) for row in rows[:start]]
    if named == [True, False] and rows[0].filled == shape.width and not in_units:
        return rows[0].cells, 1  # The next row has a word for a number, and is refused by its line.
    for at in reversed(range(start - in_units)):
        if names := shape.names_in(rows[at]):
            return names, at + 1 + in_units
    return (), start


class _Shape:
    """What most of a file's first rows are like, by which titles and names are told from data."""

    def __init__(self, rows: list[Record]) -> None:
        # From the bottom up, since a tie should go against the titles.
        self.width = mode(len(row.cells) for row in rows[::-1])
        self.filled = mode(row.filled for row in rows[::-1])
        self.columns = list(zip(*(row.cells for row in rows if len(row.cells) == self.width), strict=True))
        self.numeric = [
            i for i, each in enumerate(self.columns) if cells.mostly_numbers(each[len(each) // 2 :])
        ]
        counts = (
            Counter(map(cells.label_key, filter(None, each))) for each in self.columns if not self.numeric
        )
        self.repeating = {i: count for i, count in enumerate(counts) if 0 < 3 * len(count) <= count.total()}

    def is_data(self, row: Record) -> bool:
        if len(row.cells) < self.width - 1 or row.filled < max(2, self.filled - 1):
            return False
        if row.filled > self.width and row.cells[-1] in self.columns[-1]:  # A cell too many makes no title.
            return True
        if self.has_usual_name(row):
            return False
        values = row.padded(self.width)
        if self.numeric:
            fit = sum(cells.is_number(values[i]) or values[i].upper() in _NO_NAMES for i in self.numeric)
            return 2 * fit > len(self.numeric) - (row.filled >= self.filled)
        # Where no column has numbers, a name is told from a label by not coming again, and a row of
        # names by holding no sentence.
        again = any(count[cells.label_key(values[i])] > 1 for i, count in self.repeating.items())
        sentence = row.filled == self.filled and values[0].endswith((".", "!", "?"))
        return again or sentence or not self.repeating

    def names_in(self, row: Record) -> tuple[str, ...]:
        """Nothing, if it is a title."""
        names = row.cells
        if names[0] == "#" and len(names) > self.width:  # As numpy writes them.
            names = names[1:]
        elif len(names) == self.width - 1 and cells.counts_rows(self.columns[0]):  # As R does.
            names = ("", *names)
        # The first name may be blank, above row numbers.
        complete = sum(map(bool, names)) + (not names[0]) >= max(2, self.filled - 1)
        sentence = any(" " in name and name[-1] in ".!" for name in names) and self.filled == 2
        numbered = any(cells.is_number(names[i]) for i in self.numeric if i < len(names))
        return names if complete and not sentence and (not numbered or self.has_usual_name(row)) else ()

    def has_usual_name(self, row: Record) -> bool:
        """That settles it, even beside names that are numbers, unless it is a class further down."""
        pairs = zip(row.cells, self.columns, strict=False)
        return any(cell.lower() in _USUAL_NAMES and column.count(cell) < 2 for cell, column in pairs)


def columns_of(sheet: Sheet) -> Job[dict[str, list[str]]]:
    """By name, without the empty ones at either side."""
    if sheet.misquoted:
        raise _bad_quotes(sheet.name, sheet.misquoted)
    width = mode(len(row.cells) for row in sheet.rows[:: 1 + len(sheet.rows) // 20_000])
    if width > limits.INPUT_COLUMNS + 1:
        raise UserError(
            f"{sheet.name} has {width:,} columns, and the limit is {limits.INPUT_COLUMNS:,} inputs."
        )
    used = max(
        i + 1 for row in sheet.rows[:SAMPLE] for i, cell in enumerate(row.cells[:width]) if cell or not i
    )

    def whole(row: Record) -> tuple[str, ...]:
        if len(row.cells) < used or any(row.cells[width:]):
            raise UserError(
                f"Line {row.line} of {sheet.name} has {len(row.cells)} cells where the others have {used}: "
                f"“{(sheet.separator or ',').join(row.cells)[:60]}”. Add what is missing, or put "
                "quotation marks around a value that holds the separator."
            )
        return row.padded(width)

    rows = yield from collected(map(whole, sheet.rows), READING, len(sheet.rows))
    by_place = yield from collected(([row[i] for row in rows] for i in range(width)), READING, width)
    names = (sheet.header + ("",) * width)[:width]
    filled = [i for i, column in enumerate(by_place) if any(column) or names[i].lower() in LABEL_NAMES] or [0]
    columns: dict[str, list[str]] = {}
    taken = set()
    for i in range(filled[0], filled[-1] + 1):
        unnamed = "index" if sheet.header and not i else f"column {len(columns) + 1}"
        name = " ".join(names[i].removeprefix("# ").split()) or unnamed
        while name.lower() in taken:
            name += "′"
        taken.add(name.lower())
        columns[name] = by_place[i]
    return columns
