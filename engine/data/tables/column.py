"""One column of a table, and what kind of thing it holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from random import Random
from statistics import median
from typing import Literal

from engine.data.tables.cells import MISSING, counts_rows, is_number, label_key, marks_shown, number

Kind = Literal["number", "category", "text", "id", "mixed", "sparse", "constant"]

SAMPLE = 2000
MOST_NUMBERED_CLASSES = 20
ID_NAMES = ("id", "index", "row", "#", "no.", "unnamed: 0", "rownames")
DATE_WORDS = {"date", "datetime", "timestamp", "dob", "created", "updated", "when", "datum", "fecha"}
DATE_NUMBERS = ((10_000, 60_000), (19_000_000, 21_000_000), (6e8, 3e9), (6e11, 3e12))
"""A spreadsheet's days since 1900; 20310304; and the seconds or milliseconds since 1970."""


class Column:
    """It is judged by a random sample, since tables are often sorted or take their classes in turn."""

    def __init__(self, name: str, place: int, cells: list[str]) -> None:
        self.name, self.place, self.cells = name, place, cells
        sample = Counter(Random(0).sample(cells, min(len(cells), SAMPLE)))
        # “None” is a fair name for a class, and so is “-” beside “+”, but neither is among numbers.
        some = [cell for cell in sample if cell.lower() not in MISSING][:200]
        strays = [cell for cell in some if not is_number(cell)]
        words = sum(sample[cell] for cell in strays) / max(sum(sample[cell] for cell in some), 1)
        self.missing = MISSING - {"none", *"-" * ("+" in sample)} if words > 0.4 or not some else MISSING
        given = Counter({cell: count for cell, count in sample.items() if cell.lower() not in self.missing})
        self.size = given.total()
        self.gaps = 1 - self.size / sample.total()
        self.numeric = bool(some) and len(strays) <= 3 and words <= min(0.4, max(0.1, 1 / self.size))
        """A few stray cells are taken for slips, and refused by their line once the column is used."""
        self.marks = marks_shown(some) if self.numeric else set()
        readings = (number(cell, mark) or 0.0 for cell in some for mark in self.marks or ".,")
        self.whole = self.numeric and all(map(float.is_integer, readings))
        self.counts = given
        """Of each value in the sample."""
        if not self.numeric or len(given) < 100:
            self.counts = Counter()
            for cell, count in given.items():
                self.counts[label_key(cell) if len(cell) < 100 else cell] += count
        self.words = sum(len(cell.split()) for cell in some) / max(len(some), 1)
        self.letters = sum(sum(map(str.isalpha, cell)) for cell in some)
        """In the different cells, so it is high only for a column that is both wordy and varied."""
        self.kind = self._kind(some, words)

    def _kind(self, some: Sequence[str], words: float) -> Kind:
        distinct, addresses = len(self.counts), all(re.fullmatch(r"\S+(@|://)\S+", cell) for cell in some)
        if self.gaps > 0.5:
            return "sparse"
        if self.name.lower() in ID_NAMES or (self.last_word == "id" and distinct > min(20, self.size / 2)):
            return "id"
        if self.numeric:
            coded = self.last_word.endswith(("id", "number", "code")) or self.last_word == "no"
            return "id" if coded and self._distinct_whole_numbers() else "number"
        if distinct == 1 and len(set(self.cells) - {""}) == 1:
            return "constant"
        if addresses:
            return "id"
        repeats = 2 * distinct <= self.size or distinct < self.size <= 20 or self.size < 4
        if repeats and self.words < (8 if 50 * distinct <= self.size else 4):
            return "category" if words > 0.4 or distinct <= MOST_NUMBERED_CLASSES else "mixed"
        if 2 * self.letters <= sum(len(cell.replace(" ", "")) for cell in some):
            return "mixed" if words < 0.9 else "id"
        unspaced = self.letters > 5 * len(some) and not any(map(str.isascii, some))
        return "text" if self.words > 1.5 or unspaced else "id"

    @property
    def last_word(self) -> str:
        return ["", *self._name_words][-1]

    @property
    def _name_words(self) -> list[str]:
        """Be that shop_sentiment, SalePrice or Passenger ID."""
        return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", self.name)]

    @property
    def holds_classes(self) -> bool:
        few = len(self.counts) <= max(2, min(MOST_NUMBERED_CLASSES, self.size / 2))
        return self.kind == "category" or (
            self.kind == "number" and few and (self.whole or len(self.counts) < 3)
        )

    @property
    def lopsided(self) -> bool:
        """Whether one value all but fills it."""
        return max(self.counts.values(), default=0) > 0.9 * self.size

    def is_among(self, names: Sequence[str]) -> bool:
        return any(name.strip().lower() in (self.name.lower(), str(self.place)) for name in names)

    def values(self, most: int, rows: int | None = None) -> tuple[str, ...] | None:
        """The classes or categories of the first `rows`, in order, each as it is most often spelled.

        None if there are more than `most`.
        """
        spellings = Counter(self.cells[:rows])
        if len(spellings) > 10 * most:
            return None
        rarest_first = (cell for cell, _ in spellings.most_common()[::-1] if cell.lower() not in self.missing)
        names = {label_key(cell): " ".join(cell.split()) for cell in rarest_first}
        ordered = sorted(filter(None, names), key=lambda key: (number(key, ".") or 0, key))
        return tuple(names[key] for key in ordered) if len(ordered) <= most else None

    def holds_ids(self, rows: int, named: bool) -> bool:
        """It counts the first file's `rows`, or leads with large numbers that rise or have no name."""
        if counts_rows(self.cells[: min(rows, 200)]):
            return True
        if self.place > 1 or not self._distinct_whole_numbers() or self.size < 20:
            return False
        values = self._first_numbers() or [0]
        rising = sum(one < other for one, other in pairwise(values)) > 0.9 * (len(values) - 1)
        years = 1500 < values[0] < 2100
        return (rising and values[0] >= 1000 and not years) or (not named and median(values) >= 100_000)

    @cached_property
    def holds_dates(self) -> bool:
        """Written as numbers: by its name, or else as a spreadsheet's days, in order and close together."""
        if len(set(values := self._first_numbers())) < 4:
            return False
        low, high = min(values), max(values)
        if DATE_WORDS.intersection(self._name_words):
            return any(start < low and high < end for start, end in DATE_NUMBERS)
        ordered = sorted(values) in (values, values[::-1])
        return ordered and len(values) >= 10 and 30_000 < low < high < min(60_000, low + 32 * len(values))

    def _first_numbers(self) -> list[float]:
        mark = "," if self.marks == {","} else "."
        return [value for cell in self.cells[:200] if self.numeric and (value := number(cell, mark))]

    def _distinct_whole_numbers(self) -> bool:
        return self.whole and len(self.counts) > 0.85 * self.size


def joined(columns: Sequence[Column], between: str) -> Iterator[str]:
    """Each row's cells as one text."""
    return (between.join(filter(None, row)) for row in zip(*(each.cells for each in columns), strict=True))
