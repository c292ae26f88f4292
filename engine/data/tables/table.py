"""All the files of a source as one table, whose columns can be read as numbers or as labels."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

import numpy as np

from engine.api import limits
from engine.api.arrays import Bools, Floats, Ints
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress, collected
from engine.api.tables import listed
from engine.data.document import blocks
from engine.data.source import Source
from engine.data.tables import cells
from engine.data.tables.column import Column
from engine.data.tables.sheet import READING, Sheet, columns_of, read_sheet
from engine.data.tables.splits import FEWEST_TO_HOLD_OUT, Splits, deal, groups_of


class Table:
    """Text cells, column by column."""

    def __init__(self, groups: Sequence[Sequence[Sheet]], columns: list[Column]) -> None:
        """`groups` holds the sheets for training, and then any for validation and for the test."""
        self._sheets = [sheet for group in groups for sheet in group]
        self.given = np.repeat(range(len(groups)), [sum(len(s.rows) for s in group) for group in groups])
        """Each row's place in `groups`."""
        self._kept, self.columns, first = self.given, columns, self._sheets[0]
        self.name, self.has_header, self.marked_label = first.name, bool(first.header), first.label
        self.notes = [note for sheet in self._sheets for note in sheet.notes]
        self._by_name = {str(each.place): each for each in columns} | {
            each.name.lower(): each for each in columns
        }

    def where(self, row: int) -> str:
        for sheet in self._sheets:
            if row < len(sheet.rows):
                break
            row -= len(sheet.rows)
        return f"Line {sheet.rows[row].line} of {sheet.name}"

    def get(self, name: str) -> Column | None:
        """By name, or else by number, from 1."""
        return self._by_name.get(name.strip().lower())

    def find(self, name: str) -> Column:
        if column := self.get(name):
            return column
        names = listed([column.name for column in self.columns], 30)
        raise UserError(f"{self.name} has no column “{name}”. Choose from {names}.")

    def matching(self, wanted: Sequence[str], columns: Sequence[str]) -> list[Column]:
        """Those that stand for some of another table's `columns`: by name or, lacking names, by place."""
        if (self.has_header and "column 1" not in columns) or len(columns) != len(self.columns):
            return [self.find(name) for name in wanted]
        return [self.columns[columns.index(name)] for name in wanted]

    def numbers(self, column: Column, forced: bool = False) -> Job[Floats]:
        """NaN where a value is missing or, if the column is `forced` to be numbers, is no number."""
        found, size = cells.numbers(column.cells, self._decimal_mark(column)), 20_000
        parts = (np.fromiter(islice(found, size), float) for _ in column.cells[::size])
        values = np.concatenate((yield from collected(parts, READING)))
        bad = np.flatnonzero(np.abs(values) > 1e30)
        if len(bad) and not forced:
            raise UserError(
                f"{self.where(bad[0])} has “{column.cells[bad[0]][:40]}” in the column “{column.name}”, "
                "which is not a usable number. Write it like the others, empty it, or leave the column out."
            )
        values[bad] = np.nan
        return values

    def _decimal_mark(self, column: Column) -> str:
        """The column's own mark, or else its neighbours'."""
        marks = column.marks or set().union(*(each.marks for each in self.columns))
        if len(marks) == 1:
            return min(marks)
        if self._sheets[0].separator == ";" and not any("." in cell for cell in column.cells):
            return ","
        for row, cell in enumerate(column.cells):
            if "," in cell and (as_decimal := cells.number(cell, ",")) is not None:
                raise UserError(
                    f"{self.where(row)} has “{cell}”, and the file does not settle whether that is "
                    f"{as_decimal:g}. Save the numbers with a decimal point and no thousands marks."
                )
        return "."

    def labels(self, column: Column, classes: tuple[str, ...] = ()) -> tuple[Ints, tuple[str, ...]]:
        """Each row's class, −1 where it has none, and the classes: a model's, or else the column's own."""
        names = classes or self._classes(column)
        labels = np.array(cells.places(column.cells, names), np.int64)
        for row in np.flatnonzero(labels < 0).tolist() if classes else ():
            if not cells.is_missing(cell := column.cells[row]):
                raise UserError(
                    f"{self.where(row)} has the label “{cell[:40]}”, which this model does not know. "
                    f"Its classes are {listed(classes, 20)}."
                )
        lonely = np.flatnonzero(np.bincount(labels[labels >= 0]) == 1)
        for lone in lonely[:3] if len(labels) >= FEWEST_TO_HOLD_OUT and not classes else ():
            where = self.where(int((labels == lone).argmax()))
            self.notes.append(f"{where} alone has the label “{names[lone][:40]}”. Check its spelling.")
        return labels, names

    def _classes(self, column: Column) -> tuple[str, ...]:
        classes = column.values(limits.CLASSES)
        if classes is None or len(classes) > max(20, len(column.cells) / 2):
            raise UserError(
                f"The column “{column.name}” of {self.name} has too many different values to be labels (the "
                f"limit is {limits.CLASSES:,} classes, of two rows each on average). Choose another label."
            )
        if len(classes) < 2:
            fault = "has only one label" if classes else "is empty"
            raise UserError(
                f"The column “{column.name}” of {self.name} {fault}, so there is nothing to tell apart. "
                "Give it two classes, or choose another label column."
            )
        return classes

    def keep(self, whole: Bools) -> None:
        """Leave the other rows out of the splits, with a note."""
        if not whole.any():
            raise UserError(f"{self.name} has no complete row. Fill the gaps, or choose other columns.")
        if not whole.all():
            first = self.where(int(whole.argmin()))
            self.notes.append(
                f"Rows with no label or no input are left out: {(~whole).sum():,}. {first} is the first."
            )
        self._kept = self.given[whole]

    def split(self, strata: Ints, keys: Iterable[Hashable], config: Config) -> Job[Splits]:
        """Deal the rows that were kept, numbered among themselves. Those with equal `keys` stay together."""
        if (self._kept == 0).sum() < 2:
            raise UserError(f"{self.name} has fewer than two complete rows. Add examples, or fill the gaps.")
        if self.given.any():
            return Splits(*(np.flatnonzero(self._kept == place) for place in range(3)))
        return deal(strata, (yield from groups_of(keys)), config.holdout, config.seed)


def table_of(groups: Sequence[Sequence[Sheet]]) -> Job[Table]:
    first, *others = (sheet for group in groups for sheet in group)
    found = yield from columns_of(first)
    for sheet in others:
        more = {name.lower(): column for name, column in (yield from columns_of(sheet)).items()}
        by_name = more.keys() == {name.lower() for name in found}
        if len(more) != len(found) or (not by_name and sheet.header and first.header):
            raise UserError(f"{sheet.name} and {first.name} have different columns. Give both the same ones.")
        for (name, values), by_place in zip(found.items(), more.values(), strict=True):
            values += more[name.lower()] if by_name else by_place
    columns = []
    for place, (name, values) in enumerate(found.items(), 1):
        columns.append(column := Column(name, place, values))
        # In a sorted table ids and dates give the label away. With no other input, they are one.
        if len(found) > 2 and (column.holds_ids(len(first.rows), bool(first.header)) or column.holds_dates):
            column.kind = "id"
        yield Progress(READING)
    return Table(groups, columns)


def read_table(source: Source, encoding: str = "auto", wanted: Sequence[str] = ()) -> Job[Table]:
    groups = (source.train, source.valid, source.test)
    if sum(len(document.data) for group in groups for document in group) > limits.TABLE_BYTES:
        limit = f"{limits.TABLE_BYTES / 1e6:,.0f} MB"
        raise UserError(f"{source.name} is too large: the limit is {limit} for a table. Use a part of it.")
    sheets: list[list[Sheet]] = [[] for _ in groups]
    notes = source.notes
    for group, read in zip(groups, sheets, strict=True):
        for document in group:
            sheet = yield from read_sheet(document, blocks(document, encoding), wanted)
            if any(map(sheet.repeats, read)):
                notes.append(f"{document.name} repeats an earlier file, so it is left out.")
            else:
                read.append(sheet)
    table = yield from table_of(sheets)
    table.notes += notes
    return table
