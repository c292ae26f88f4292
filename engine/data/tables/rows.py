"""What points and labelled sentences share: rows with a label, dealt into three splits."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import TypeAdapter

from engine.api.arrays import Floats, Ints, Tree
from engine.api.errors import UserError
from engine.data.absent import Absent, Examples
from engine.data.tables.cells import places
from engine.data.tables.lexicon import Lexicon
from engine.data.texts.vocabulary import Vocabulary, is_ints

_SUMS = {"commonest": int, "baselines": dict[str, float], "repeated": dict[str, float]}
_adapter = cache(TypeAdapter[Any])


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows(Examples):
    name: str
    train: Ints
    valid: Ints
    test: Ints
    classes: tuple[str, ...]
    """The classes' names in the order of their indices. Empty for regression."""
    columns: tuple[str, ...]
    """Every column of the table, for a chooser."""
    inputs: tuple[str, ...]
    """The columns that the model is given."""
    label: str
    """The column that is predicted."""
    notes: tuple[str, ...] = ()

    what: ClassVar[str] = "rows"

    def class_named(self, typed: str) -> int:
        """Spelled as loosely as in a table's cells."""
        if (place := places([typed], self.classes)[0]) < 0:
            raise UserError(f"There is no class “{typed[:60]}”. Choose from {', '.join(self.classes[:20])}.")
        return place

    def labels_of(self, rows: Ints) -> Ints:
        raise NotImplementedError

    def keys_of(self, rows: Ints) -> Iterator[Hashable]:
        """Equal for rows with equal inputs, whatever their labels."""
        raise NotImplementedError

    def baseline(self, labels: Ints) -> float | None:
        """The accuracy, on these labels, of always guessing the commonest training class."""
        if not (self.classes and self.train_size and len(labels)):
            return None
        return float(np.mean(labels == self.commonest))

    @cached_property
    def commonest(self) -> int:
        return int(np.bincount(self.labels_of(self.train), minlength=1).argmax())

    @cached_property
    def baselines(self) -> dict[str, float]:
        """By split, on the rows that the learning curves are scored on."""
        splits = {"train": self.train, "valid": self.valid, "test": self.test}
        found = {name: self.baseline(self.labels_of(thinned(rows))) for name, rows in splits.items()}
        return {name: share for name, share in found.items() if share is not None}

    def repeated_share(self, keys: Iterator[Hashable]) -> float:
        """Of other rows, those whose inputs are a training row's."""
        trained = set(self.keys_of(self.train))
        return float(np.mean([key in trained for key in keys]))

    @cached_property
    def repeated(self) -> dict[str, float]:
        """By held-out split: the share of it that repeats training rows."""
        held = {"valid": self.valid, "test": self.test}
        return {name: self.repeated_share(self.keys_of(rows)) for name, rows in held.items() if len(rows)}

    def tested_on(self, count: int, **changes: Any) -> Self:
        """With other rows in place of these, all in the test split."""
        return replace(self, train=np.arange(0), valid=np.arange(0), test=np.arange(count), **changes)

    def state(self) -> Tree:
        return {name: _plain(getattr(self, name)) for name in self.kept(self.absent)}

    @classmethod
    def kept(cls, absent: Absent | None) -> dict[str, Any]:
        """The type of each thing that it holds. Where the rows are absent, three sums stand in for them."""
        kinds = {each.name: each.type for each in fields(cls) if not (absent and each.name in cls.EXAMPLES)}
        return kinds | (_SUMS if absent else {})

    @classmethod
    def from_state(cls, tree: Tree, absent: Absent | None = None) -> Self:
        try:
            values = {name: _checked(tree[name], kind) for name, kind in cls.kept(absent).items()}
            rows = cls.bare(absent, **values) if absent else cls(**values)
            if rows._is_sound():
                return rows
        except (KeyError, IndexError, TypeError, ValueError):
            pass
        raise UserError(f"The {cls.what} in this file are damaged. Open another copy of it.")

    def _is_sound(self) -> bool:
        raise NotImplementedError

    def _splits_fit(self, count: int) -> bool:
        splits = (self.train, self.valid, self.test)
        return all(is_ints(split, count) for split in splits) and bool(len(self.train) or not count)


def _plain(value: Any) -> Any:
    if isinstance(value, Vocabulary):
        return value.state()
    if isinstance(value, Lexicon):
        return value.model_dump(mode="json")
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def _checked(value: Any, kind: Any) -> Any:
    if kind is Vocabulary:
        return Vocabulary.from_state(value)
    if kind not in (Ints, Floats, Ints | Floats):
        return _adapter(kind).validate_python(value)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "if" or not np.isfinite(value).all():
        raise ValueError("not an array of finite numbers")
    return value


def thinned(rows: Ints, most: int = 2048) -> Ints:
    """At most this many, at even steps."""
    return rows[:: max(-(-len(rows) // most), 1)]
