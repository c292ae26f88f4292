"""Points with a class or a target value: made, painted or read from a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.api import limits
from engine.api.arrays import Floats, Ints, Tree
from engine.api.catalogue import BLANK, OWN, SOURCES
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.grid import LOW
from engine.api.jobs import Job, Progress
from engine.api.tables import listed
from engine.data.absent import Absent
from engine.data.builtin.patterns import PATTERNS, SURFACES, pattern_points, surface_points
from engine.data.source import Source
from engine.data.tables.cells import places
from engine.data.tables.column import MOST_NUMBERED_CLASSES, Column
from engine.data.tables.roles import settle
from engine.data.tables.rows import Rows
from engine.data.tables.splits import deal
from engine.data.tables.table import Table, read_table
from engine.data.texts.vocabulary import is_ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Points(Rows):
    x: Floats
    """(n, d) float32, as the model sees it. The table's own values are `x * scale + offset`."""
    y: Ints | Floats
    """(n,) int64 class indices, or float32 targets for regression."""
    offset: Floats
    scale: Floats
    target: Floats
    """The same two numbers for y: an offset and a scale."""
    categories: tuple[tuple[str, ...], ...]
    """For each input. One that has any takes a place in x for each of them, which is 1 or 0: one-hot."""

    what = "points"
    EXAMPLES = (*Rows.EXAMPLES, "x", "y")

    @classmethod
    def from_state(cls, tree: Tree, absent: Absent | None = None) -> Self:
        """Older files have only numbers as inputs."""
        older: Tree = {} if "categories" in tree else {"categories": [[] for _ in tree["inputs"]]}
        return super().from_state(tree | older, absent)

    def _is_sound(self) -> bool:
        return (
            len(self.classes) != 1
            and self.offset.shape == self.scale.shape == (len(self.symbols),) != (0,)
            and bool((self.scale > 0).all())
            and self.target.shape == (2,)
            and (bool(self.absent) or self._rows_fit())
        )

    def _rows_fit(self) -> bool:
        count, width = self.x.shape
        return (
            self.x.dtype == np.float32
            and self.y.shape == (count,)
            and (is_ints(self.y, len(self.classes)) if self.classes else self.y.dtype == np.float32)
            and width == len(self.offset)
            and self._splits_fit(count)
        )

    def labels_of(self, rows: Ints) -> Ints:
        return _strata(self.y[rows])

    def keys_of(self, rows: Ints) -> Iterator[bytes]:
        return _keys(self.x[rows])

    @property
    def symbols(self) -> tuple[str, ...]:
        """A name for each place in x, as it is shown: x1 becomes x₁, and a category is as in colour=red."""
        names = (name.translate(LOW) if re.fullmatch(r"x\d+", name) else name for name in self.inputs)
        pairs = zip(names, self.categories, strict=True)
        return tuple(f"{name}={each}" if each else name for name, some in pairs for each in some or [""])

    @property
    def width(self) -> int:
        return len(self.offset)

    def in_table(self, y: float) -> float:
        return float(y * self.target[1] + self.target[0])


def make_points(config: Config) -> Points:
    """The built-in data that `config.source` names, with the painted points."""
    source, size, noise, seed = config.source, config.size, config.noise, config.seed
    classes = config.classes
    x: Floats
    y: Ints | Floats
    if source == "gate":
        x, y, classes = np.array([(0.0, 0), (0, 1), (1, 0), (1, 1)]), np.array(config.truth), 2
    elif source in (OWN, BLANK):
        x, y = np.zeros((0, 2)), np.zeros(0)
    elif source in PATTERNS:
        x, y = pattern_points(source, size, classes, noise, seed)
    elif source in SURFACES:
        (x, y), classes = surface_points(source, size, noise, seed), 0
    else:
        raise UserError(
            f"There are no points called “{source}”. Choose one of {', '.join(SOURCES['points'])}."
        )

    y = y.astype(np.int64) if classes else y.astype(np.float32)
    splits = deal(_strata(y), np.arange(len(y)), config.holdout, seed)
    points = Points(
        name=SOURCES["points"].get(source, "Painted points"),
        x=x.astype(np.float32),
        y=y,
        **splits._asdict() | ({"train": np.arange(4)} if source == "gate" else {}),
        inputs=("x1", "x2"),
        categories=((), ()),
        classes=tuple(map(str, range(classes))),
        offset=np.zeros(2),
        scale=np.ones(2),
        target=np.array([0.0, 1.0]),
        columns=("x1", "x2", "y"),
        label="y",
        notes=() if source == "gate" else splits.notes(config.holdout),
    )
    return _with_painted(points, config)


def read_points(source: Source, config: Config) -> Job[Points]:
    """A user's table, standardised on its training rows, with the painted points."""
    table = yield from read_table(source, config.encoding)
    label, inputs = settle(table, config, "points")
    for name in (*config.numbers, *config.categories):
        table.find(name)
    categories = tuple(_categories(table, column) if is_category(column, config) else () for column in inputs)
    x = yield from _inputs(table, inputs, categories, config)
    y: Ints | Floats
    if is_amount(label, config):
        y, classes = (yield from table.numbers(label)), tuple[str, ...]()
        table.notes.append(f"“{label.name}” is predicted as a number.")
    else:
        if not is_category(label, config):
            yield from table.numbers(label)  # Refuses a stray word, which would become a class.
        y, classes = table.labels(label)
    x, y = _whole(table, x, y)
    splits = yield from table.split(_strata(y), _keys(x), config)

    seen = np.ma.masked_invalid(x[splits.train])
    offset, scale = seen.mean(axis=0).filled(0), seen.std(axis=0).filled(1)
    # One-hot inputs are only centred. Standardising would make a rare category huge.
    one_hot = np.repeat([bool(some) for some in categories], [len(some) or 1 for some in categories])
    scale[one_hot | (scale <= 1e-12 * np.abs(offset))] = 1
    if x.shape[1] == 2 and np.isin(x, (0, 1)).all():  # a truth table
        offset, scale = np.zeros(2), np.ones(2)
    target = np.array([0.0, 1.0] if classes else [y[splits.train].mean(), y[splits.train].std() or 1])
    if not classes:
        y = _single((y - target[0]) / target[1])
        table.notes.append(f"Losses count its errors in standard deviations, of {target[1]:.4g} each.")
    points = Points(
        name=source.name,
        x=_single((x - offset) / scale),
        y=y,
        **splits._asdict(),
        inputs=tuple(column.name for column in inputs),
        categories=categories,
        classes=classes,
        offset=offset,
        scale=scale,
        target=target,
        columns=tuple(column.name for column in table.columns),
        label=label.name,
        notes=(*table.notes, *splits.notes(config.holdout)),
    )
    return _with_painted(points, config)


def points_like(data: Points, source: Source, config: Config) -> Job[Points]:
    """Another table in the units and classes of `data`, with every row in the test split."""
    table = yield from read_table(source, config.encoding)
    *inputs, label = table.matching((*data.inputs, data.label), data.columns)
    x: Floats = ((yield from _inputs(table, inputs, data.categories, config)) - data.offset) / data.scale
    if data.classes:
        x, y = _whole(table, x, table.labels(label, data.classes)[0])
    else:
        x, y = _whole(table, x, (yield from table.numbers(label)))
        y = _single((y - data.target[0]) / data.target[1])
    return data.tested_on(len(x), x=_single(x), y=y, notes=tuple(table.notes))


def _whole(table: Table, x: Floats, y: Ints | Floats) -> tuple[Floats, Ints | Floats]:
    """The rows that have a label and any input."""
    table.keep(whole := ~np.isnan(x).all(axis=1) & (y >= 0 if y.dtype.kind == "i" else ~np.isnan(y)))
    return x[whole], y[whole]


def _strata(y: Ints | Floats) -> Ints:
    """Numbers to predict count as one class."""
    return y.astype(np.int64) if y.dtype.kind == "i" else np.zeros(len(y), np.int64)


def _keys(x: Floats) -> Iterator[bytes]:
    return map(np.ndarray.tobytes, x + 0.0)  # The sum turns −0 into 0.


def _single(values: Floats) -> Floats:
    """A gap becomes 0, which is the mean of the training rows."""
    return np.nan_to_num(values).clip(-1e30, 1e30).astype(np.float32)


def is_category(column: Column, config: Config) -> bool:
    return column.is_among(config.categories) or not (column.numeric or column.is_among(config.numbers))


def is_amount(label: Column, config: Config) -> bool:
    """Whether a label is predicted as a number. Two values, or a few whole numbers, are classes."""
    if is_category(label, config) or label.is_among(config.numbers):
        return not is_category(label, config)
    values = label.values(max(2, min(MOST_NUMBERED_CLASSES, len(label.cells) // 2)))
    return values is None or (len(values) > 2 and not label.whole)


def _categories(table: Table, column: Column) -> tuple[str, ...]:
    """Those of the training files. Given test files must not shape the model."""
    if found := column.values(limits.CATEGORIES, int((table.given == 0).sum())):
        return found
    fault = (
        f"has over {limits.CATEGORIES} different values, the limit for categories"
        if found is None
        else "is empty"
    )
    raise UserError(f"The column “{column.name}” of {table.name} {fault}. Leave it out.")


def _inputs(
    table: Table, columns: Sequence[Column], categories: Sequence[Sequence[str]], config: Config
) -> Job[Floats]:
    """NaN where a value is missing, or is none of its column's categories."""
    widths, rows = [len(some) or 1 for some in categories], len(table.given)
    if sum(widths) > limits.INPUT_COLUMNS or rows * sum(widths) > limits.TABLE_BYTES:
        raise UserError(
            f"With one input for each category, {table.name} has {rows:,} rows of {sum(widths):,} inputs. "
            f"The limit is {limits.INPUT_COLUMNS:,} inputs and {limits.TABLE_BYTES:,} numbers. "
            "Leave some columns out."
        )
    x, gaps = np.empty((rows, sum(widths))), []
    for column, some, part in zip(columns, categories, np.split(x, np.cumsum(widths)[:-1], 1), strict=True):
        if some:
            found = np.array(places(column.cells, some))[:, None]
            part[:] = np.where(found < 0, np.nan, found == np.arange(len(some)))
            yield Progress("Reading the categories")
        else:
            part[:, 0] = yield from table.numbers(column, column.is_among(config.numbers))
        if count := np.isnan(part[:, 0]).sum():
            gaps.append(f"{column.name} ({count:,})")
    if gaps:
        table.notes.append(f"Missing inputs are filled with the training rows' mean: {listed(gaps, 8)}.")
    return x


def _with_painted(points: Points, config: Config) -> Points:
    """Painted points come last, in the order painted, and always train."""
    if not config.painted or points.width != 2:
        return points
    painted = np.array(config.painted)
    fits = (np.abs(painted) < 1e30).all(axis=1)
    if points.classes:
        fits &= np.isin(painted[:, 2], np.arange(len(points.classes)))
    note = f"Painted points that fit none of this data's classes are left out: {(~fits).sum()}."
    return replace(
        points,
        x=np.concatenate([points.x, painted[fits, :2].astype(np.float32)]),
        y=np.append(points.y, painted[fits, 2]).astype(points.y.dtype.name),
        train=np.concatenate([points.train, len(points.x) + np.arange(fits.sum())]),
        notes=points.notes if fits.all() else (*points.notes, note),
    )
