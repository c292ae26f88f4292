"""Cutting the lines of a CSV or TSV file into cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from statistics import mode
from typing import NamedTuple

from engine.api import limits
from engine.data.tables.cells import is_number

SEPARATORS = "\t;|,"
"""In order of trust, which settles a tie: commas also stand in sentences and in numbers."""
SAMPLE = 300
_MISLEADING = re.compile(r""""[^"]*"|["']|(?<=[;\t])[-+\d.]+,\d+|\d,\d+(?=[;\t])""")
"""What the sniffer must not see: quoted cells, apostrophes and decimal commas."""
_EMPTY_OR_COMMENT = re.compile(f"[{SEPARATORS} ]*|#[^{SEPARATORS}]*")
_MARKDOWN_RULE = re.compile(r"[|: ]*---[-|: ]*")
_SENTENCE_COMMA = re.compile(r"[^\W\d], [^\W\d]")

csv.field_size_limit(limits.TABLE_BYTES)


class Record(NamedTuple):
    line: int
    cells: tuple[str, ...]
    """Empty where the quotation marks do not pair up."""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def padded(self, width: int) -> tuple[str, ...]:
        return self.cells + ("",) * (width - len(self.cells))


def find_separator(lines: Sequence[str]) -> str | None:
    start = _MISLEADING.sub("0", "\n".join(lines[: 20 * SAMPLE])[:500_000]).split("\n")
    rows = [row for row in start if not _EMPTY_OR_COMMENT.fullmatch(row)][:SAMPLE]
    marks = [
        mark for mark in SEPARATORS if 2 * sum(mark in row.strip(mark + " ") for row in rows) > len(rows)
    ]
    if marks in ([], ["\t"]) and _is_lined_up(rows):
        return " "
    sniffer = csv.Sniffer()
    sniffer.preferred = marks
    try:
        return sniffer.sniff("\n".join(rows), "".join(marks)).delimiter if marks else None
    except csv.Error:
        return marks[0]  # The rows differ in length, so reading them will name the line.


def _is_lined_up(rows: Sequence[str]) -> bool:
    """Whether white space parts the cells. It would cut any sentence into words, so it takes numbers."""
    split = [row.split() for row in rows]
    width = mode([*map(len, split), 0])
    starts = [cells[:30] for cells in split if len(cells) == width > 1]
    if 2 * sum(3 * sum(map(is_number, cells)) >= len(cells) for cells in starts) <= len(rows):
        return False
    # Tabs may only help spaces, or each other, to line the columns up.
    tabbed = [row for row in rows if "\t" in row]
    uneven = len({row.count("\t") for row in tabbed}) > 1
    padded = all(re.search(r"[\d.]  +[-.\d]", row) for row in tabbed)
    return (uneven or padded) and all(len(row.split()) == width for row in tabbed)


def records(lines: Sequence[str], separator: str) -> Iterator[Record]:
    """The rows that hold anything, with their cells stripped."""
    rows: Iterator[tuple[int, list[str]]]
    below_titles = dropwhile(lambda line: "\t" not in line and '"' not in line, lines)
    if separator == "\t" and len({line.count("\t") for line in below_titles if line.strip()}) == 1:
        # Every line is a whole row, so a quotation mark that pairs with none on its line is only text.
        rows = enumerate(map(_tab_cells, lines))
    else:
        rows = _parsed([" ".join(line.split()) for line in lines] if separator == " " else lines, separator)
    for at, cells in rows:
        stripped = tuple(map(str.strip, cells))
        comment = len(cells) == 1 and lines[at].startswith(("#", "```"))
        if not cells or (any(stripped) and not comment and not _MARKDOWN_RULE.fullmatch(lines[at])):
            yield Record(at + 1, stripped)


def _tab_cells(line: str) -> list[str]:
    quoted = next(_parsed([line], "\t"))[1] if '"' in line else []
    return quoted or line.split("\t")


def _parsed(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The place of each row's first line, and its cells."""
    padding = re.compile(f'" +(?=[{separator}]|$)')  # csv skips spaces only before a quoted cell.
    at = 0
    while (start := at) < len(lines):
        rest = (padding.sub('"', lines[i].lstrip(" ")) + "\n" for i in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield at, cells or [""]
                at = start + reader.line_num
        except csv.Error:
            yield at, []
            at += 1


def misquoted(lines: Sequence[str], rows: Sequence[Record], separator: str) -> int:
    """The first line whose quotation marks do not pair up or are missing, or 0."""
    if separator == ",":
        # With a bare comma in every sentence the rows are regular, but each sentence is cut in two.
        bare = [(row.line, lines[row.line - 1]) for row in rows[:SAMPLE] if '"' not in lines[row.line - 1]]
        cut = [at for at, line in bare if _SENTENCE_COMMA.search(line) and re.search(r",\S", line)]
        named = cut and cut[0] != rows[0].line and len(rows[0].cells) == len(rows[-1].cells)
        if 2 * len(cut) > len(rows[:SAMPLE]) and not named:
            return cut[0]
    return next((row.line for row in rows if not row.cells), 0)
