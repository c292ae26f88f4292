"""Which column is predicted, and from which. A label is taken unasked only where there is no doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from engine.api import limits
from engine.api.catalogue import Family
from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.tables import listed
from engine.data.tables.column import Column
from engine.data.tables.sheet import END_NAMES, LABEL_NAMES, SURE_NAMES, TEXT_NAMES
from engine.data.tables.table import Table

LIKELY_NAMES = (
    *LABEL_NAMES, "outcome", "result", "response", "diagnosis", "species", "kind", "survived",
    "churn", "quality", "rating", "price", "cost", "fee", "charges", "salary", "income", "sales",
)  # fmt: skip
"""What is often predicted. Such a name ranks a column, and settles nothing by itself."""
REASONS = {
    "text": "free text",
    "id": "ids or dates",
    "mixed": "numbers and words mixed",
    "sparse": "mostly empty",
    "constant": "one value only",
    "category": "too many categories",
}


@dataclass(frozen=True)
class Roles:
    label: Column | None
    inputs: list[Column]
    doubt: list[Column]
    """If the label is only the best guess: the columns that it may be, likeliest first."""


def family_of(table: Table) -> Family:
    """Among measurements, a few words are a name, and not a sentence."""
    if not (texts := [column for column in texts_of(table) if column.kind in ("text", "id")]):
        return "points"
    text, usable = texts[0], _usable(table.columns)
    long = text.letters > 30 * min(len(text.counts), 200) or text.words >= 5
    if text.kind == "text":
        sentences = long or (len(usable) < 4 and all(each.holds_classes for each in usable))
    else:
        sentences = len(usable) < 2 and text.last_word != "id"
    if not (sentences or text.name.lower() in TEXT_NAMES):
        return "points"
    others = [each for each in table.columns if each is not text]
    return "sentences" if any(each.holds_classes for each in usable) or _named(others) else "text"


def texts_of(table: Table) -> list[Column]:
    """The likeliest first: one that is named so, and then the one with most letters in different cells."""
    words = [each for each in table.columns if not each.numeric and each.letters and each.kind != "sparse"]
    return sorted(
        words, key=lambda each: (each.name.lower() not in TEXT_NAMES, each.kind != "text", -each.letters)
    )


def propose(table: Table, config: Config, family: Family) -> Roles:
    """What the config chooses, with the best guess for the rest."""
    label = table.find(config.label) if config.label and family != "text" else None
    chosen, doubt = list(dict.fromkeys(map(table.find, config.columns))), list[Column]()
    if family != "points":
        chosen = chosen or [each for each in texts_of(table) if each is not label][:1]
    if family != "text" and not label:
        others = [each for each in table.columns if family == "points" or each not in chosen]
        label = table.get(table.marked_label) or _named(others)
        label = label or (_placed(others, table.has_header) if family == "points" else None)
        ranked = _ranked([each for each in others if each not in chosen]) or _ranked(others)
        if family == "sentences":
            ranked = [each for each in ranked if each.holds_classes] or ranked or others
        if not label and ranked:
            label, doubt = ranked[0], ranked if len(ranked) > 1 else []
    inputs = chosen or [each for each in table.columns if not unfit(each, label, table)]
    return Roles(label, [each for each in inputs if each is not label], doubt)


def settle(table: Table, config: Config, family: Family) -> tuple[Column, list[Column]]:
    """The label and the inputs, or a refusal that says what is lacking."""
    if len(table.columns) < 2:
        raise UserError(f"{table.name} has only one column. Give each example its values and then its label.")
    roles = propose(table, config, family)
    if family == "sentences" and not (roles.label and roles.inputs):
        raise UserError(
            f"{table.name} needs a column of sentences and another of labels. Choose other columns, or, for "
            "a table of numbers, the MLP or the perceptron."
        )
    if not (roles.label and roles.inputs):
        raise UserError(
            f"{table.name} has no column of numbers or categories besides a label. Take any units out of the "
            "cells or, for labelled sentences, choose a sentence model."
        )
    if roles.doubt:
        raise UserError(
            f"{table.name} leaves open which column to predict. Choose one with --label, by name or number, "
            f'as in --label "{roles.label.name}". The candidates, likeliest first: '
            f"{listed([each.name for each in roles.doubt], 20)}."
        )
    unused = [each for each in table.columns if each is not roles.label and each not in roles.inputs]
    if unused and not config.columns:
        names = [
            each.name + f" ({unfit(each, roles.label, table)})" * (family == "points") for each in unused
        ]
        table.notes.append(f"Columns left out: {listed(names, 20)}.")
    return roles.label, roles.inputs


def unfit(column: Column, label: Column | None, table: Table) -> str:
    """Why a column is no input of points unless it is asked for. Nothing, if it is one."""
    if column.kind != "number" and (column.kind != "category" or len(column.counts) > limits.CATEGORIES):
        ids = column.numeric and column.kind == "id" and not column.holds_dates
        return "ids" if ids else REASONS[column.kind]
    # In a small or narrow table, a column that decides the label is what there is to find.
    if label and column.holds_classes and len(label.cells) >= 100 and len(table.columns) > 6:
        pairs = set(zip(column.cells[:5000], label.cells[:5000], strict=True))
        if 1 < len(pairs) == len(column.counts) == len(label.counts):
            return "the label by another name"
    return ""


def _usable(columns: Sequence[Column]) -> list[Column]:
    return [each for each in columns if each.kind in ("number", "category") and len(each.counts) > 1]


def _likely(column: Column) -> bool:
    return column.last_word in LIKELY_NAMES


def _named(columns: Sequence[Column]) -> Column | None:
    by_name, usable = {each.name.lower(): each for each in columns}, _usable(columns)
    ends, classes = usable[:1] + usable[-1:], [each for each in usable if each.holds_classes]
    found = [by_name[name] for name in SURE_NAMES if name in by_name]
    weak = filter(None, map(by_name.get, END_NAMES))
    found += (each for each in weak if each not in usable or classes == [each] or each in ends)
    if (y := by_name.get("y")) and "x" not in by_name and ("x1" in by_name or y is columns[-1]):
        found.append(y)
    suffixed = [each for each in classes if each.last_word in SURE_NAMES]  # As in shop_sentiment.
    return next(iter(found or suffixed * (len(suffixed) == 1)), None)


def _placed(columns: Sequence[Column], named: bool) -> Column | None:
    """The label of a table that is laid out in one of the usual ways, where no other column rivals it."""
    usable = _usable(columns)
    classes = [each for each in usable if each.holds_classes]
    lone_class = columns[-1].kind == "constant" and not classes
    if len(columns) == 2 > len(usable) or (lone_class and (_likely(columns[-1]) or not named)):
        return columns[-1]  # If it is no label, reading it will say why.
    if len(usable) < 2 or lone_class:
        return None
    first, last = usable[0], usable[-1]
    if classes == [first] and not _likely(last):
        # Whole numbers may be a count of something, unless the rows are grouped by them.
        grouped = len(list(groupby(first.cells))) == len(first.counts)
        evident = _likely(first) if named else first.kind == "category" or grouped
        ends_in_count = last.whole and 10 * len(last.counts) < last.size
        return first if evident and not ends_in_count else None
    if len(usable) > 3 and not (last.holds_classes or _likely(last)):
        return None  # Among many measurements, nothing sets the last one apart.
    followed = any(each.kind in ("text", "id", "mixed") for each in columns[columns.index(last) :])
    return None if followed or any(_rivals(each, last, each is first) for each in usable[:-1]) else last


def _rivals(column: Column, last: Column, leads: bool) -> bool:
    if not column.holds_classes:
        return _likely(column) and not (last.holds_classes or _likely(last))
    if _likely(column) or _likely(last):
        return _likely(column)
    fewer = not column.lopsided and (len(column.counts) < len(last.counts) or last.lopsided)
    return not column.numeric or (fewer and (last.numeric or leads))


def _ranked(columns: Sequence[Column]) -> list[Column]:
    usable = _usable(columns)

    def rank(each: Column) -> tuple[int, ...]:
        at_end, classes = each in (usable[0], usable[-1]), each.holds_classes and not each.lopsided
        few = min(len(each.counts), 4) * classes
        return not _likely(each), not at_end, not classes, few, each.numeric, each is not usable[-1]

    return sorted(usable, key=rank)
