"""What a table's cells mean: numbers as people spell them, labels, and gaps."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-", "–", "—"})
_SIGNS = str.maketrans("−–", "--", "$€£¥%")


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}}"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def number(cell: str, decimal: str) -> float | None:
    """The cell's value when `decimal` is the decimal mark, or None if it then spells no number."""
    cell = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    if cell[:1] + cell[-1:] == "()":
        cell = "-" + cell[1:-1]
    elif cell.endswith("-"):
        cell = "-" + cell[:-1]
    if not _SPELLINGS[decimal].fullmatch(cell):
        return None
    return float(re.sub(rf"[^-+\deE{decimal}]", "", cell).replace(",", "."))


def is_number(cell: str) -> bool:
    if cell.replace(".", "", 1).isdecimal():  # Far quicker, and mostly enough.
        return True
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def mostly_numbers(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if not is_missing(cell)]
    return sum(map(is_number, given)) > 0.6 * len(given)


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column runs 0, 1, 2… or 1, 2, 3…"""
    start = cells[:200]
    return len(start) > 4 and any(all(c == str(i) for i, c in enumerate(start, first)) for first in (0, 1))


def marks_shown(cells: Sequence[str]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    fits = ([mark for mark in ".," if number(cell, mark) is not None] for cell in cells if not cell.isdigit())
    return {marks[0] for marks in fits if len(marks) == 1}


def numbers(cells: Iterable[str], decimal: str) -> Iterator[float]:
    """NaN where a cell is missing, and infinity where it is no number."""
    for cell in cells:
        try:  # Far quicker than `number`, and nearly always enough.
            yield float(cell if decimal == "." else cell.replace(".", "x").replace(",", "."))
        except ValueError:
            value = math.nan if is_missing(cell) else number(cell, decimal)
            yield math.inf if value is None else value


def label_key(cell: str) -> str:
    """Equal for one class, whatever its letter case and spacing; 1, 1.0 and 1,0 are one too."""
    name = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    for decimal in ".,":
        if (value := number(name, decimal)) is not None:
            return f"{value + 0.0:.15g}"
    return name.rstrip(".") or name


def places(cells: Sequence[str], names: Sequence[str]) -> list[int]:
    """Each cell's place among these classes or categories, or −1."""
    known = {label_key(name): place for place, name in enumerate(names)}
    found = {cell: known.get(label_key(cell), -1) for cell in set(cells)}
    return [found[cell] for cell in cells]
