"""Whether a file is a table or running text, and the text that a table's column holds."""

import re
from dataclasses import replace
from itertools import pairwise

from engine.api.config import Config
from engine.api.errors import UserError
from engine.api.jobs import Job, finish
from engine.data.document import Document, blocks
from engine.data.source import Source
from engine.data.tables.column import MOST_NUMBERED_CLASSES, Column, joined
from engine.data.tables.formats import JSON_SUFFIXES, is_json_lines
from engine.data.tables.roles import family_of, propose
from engine.data.tables.sheet import LABEL_NAMES, TABLE_SUFFIXES, TEXT_NAMES, NoTable, read_sheet
from engine.data.tables.table import Table, read_table, table_of

USUAL_CLASSES = (
    "positive", "negative", "neutral", "pos", "neg", "good", "bad", "spam", "ham", "true", "false",
)  # fmt: skip


def holds_tables(source: Source) -> bool:
    return all(map(is_table, source.train[:20]))


def is_table(document: Document) -> bool:
    """Judged by its start. Verse, lists and chats also fall into columns, so a .txt file takes evidence."""
    declared = document.suffix in TABLE_SUFFIXES
    try:
        start = _start(document)
        sheet = finish(read_sheet(document, [start[: start.rfind("\n") + 1] or start]))
        if declared or not sheet.separator:
            return True
        # A broken row must not hide a table: its reader will name the line.
        # A bare comma in a sentence adds a cell, so the narrower rows tell the width.
        width = max(2, sorted(len(row.cells) for row in sheet.rows)[len(sheet.rows) // 5])
        rows = [row for row in sheet.rows if len(row.cells) == width]
        if len(rows) < 4 or sum(len(row.cells) < width for row in sheet.rows) > 0.2 * len(sheet.rows):
            return False
        table = finish(table_of([[replace(sheet, rows=rows, misquoted=0)]]))
    except UserError as problem:
        return declared and not isinstance(problem, NoTable)
    # In prose, a comma or a semicolon has a space after it.
    prose = sheet.separator in ",;" and len(re.findall(rf"{sheet.separator}\S", start)) < len(rows) / 2
    roles = propose(table, Config(), family := family_of(table))
    if not (roles.label and roles.inputs):
        return False
    if family == "sentences":
        return _are_labels(table, roles.label, roles.inputs[0], prose)
    measured = any(each.numeric and len(each.counts) > 1 for each in (roles.label, *roles.inputs))
    return measured or _is_named(table) or (len(roles.inputs) > 1 and not prose)


def is_json(document: Document) -> bool:
    braced = document.data[:100].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n").startswith(b"{")
    return document.suffix in JSON_SUFFIXES or (braced and is_json_lines(_start(document).split("\n")))


def _start(document: Document) -> str:
    return next(blocks(document, errors="replace"), "")


def _is_named(table: Table) -> bool:
    return any(map(table.get, LABEL_NAMES + TEXT_NAMES))


def _are_labels(table: Table, label: Column, text: Column, prose: bool) -> bool:
    if len(label.counts) < 2 or not (label.holds_classes or label.name.lower() in LABEL_NAMES):
        return False
    usual = 2 * sum(label.counts[name] for name in USUAL_CLASSES) > label.size
    if usual or label.numeric or _is_named(table):
        return True
    take_turns = sum(one != other for one, other in pairwise(label.cells)) > 0.9 * (len(label.cells) - 1)
    leads = label.place < text.place
    speakers = leads and (take_turns or label.cells[0][:1].isupper())
    return text.kind == "text" and len(label.counts) <= MOST_NUMBERED_CLASSES and not (prose or speakers)


def written_text(source: Source, config: Config, strict: bool = True) -> Job[tuple[Source, Config]]:
    """For a language model: each table as its chosen columns, and JSON Lines as its text, a row to a line.

    Unless it is `strict`, a file that is no table is plain text although columns are chosen.
    """
    texts: dict[int, Document] = {}
    for document in source.documents:
        tabular = (strict and len(source.documents) == 1) or document.suffix in TABLE_SUFFIXES
        if not ((tabular or is_table(document)) if config.columns else is_json(document)):
            continue
        table = yield from read_table(Source(document.name, (document,)), config.encoding, config.columns)
        if columns := propose(table, config, "text").inputs:
            rows = list(joined(columns, "\n"))
            text = ("\n\n" if any("\n" in row for row in rows) else "\n").join(filter(None, rows))
            note = f"The text of {document.name} is its column {', '.join(each.name for each in columns)}."
            texts[id(document)] = replace(document, data=text.encode() + b"\n", encoding="utf-8", note=note)
        elif not source.from_folder:
            raise UserError(f"{document.name} has no field of text for a language model to learn from.")
    if not texts and config.columns and strict:
        raise UserError(f"{source.name} is not a table, so it has no column “{config.columns[0]}”.")
    train, valid, test = (
        tuple(texts.get(id(each), each) for each in split)
        for split in (source.train, source.valid, source.test)
    )
    # Rows of like length would pass for hard-wrapped lines.
    lines = "keep" if len(texts) == len(source.documents) and config.lines == "auto" else config.lines
    return replace(source, train=train, valid=valid, test=test), config.changed(lines=lines)
