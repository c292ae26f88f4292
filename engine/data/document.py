"""One file's bytes, and how they become text."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import chardet
from chardet import EncodingEra as Era

from engine.api.errors import UserError

BLOCK = 1 << 16
ERAS = Era.MODERN_WEB | Era.LEGACY_ISO | Era.LEGACY_MAC | Era.DOS
UNLIKELY = ["mac-latin2"]
"""Short Windows texts pass for it, and hardly any file is."""
KINDS = {
    "pdf": "a PDF",
    "wordprocessing": "a Word document",
    "spreadsheet": "a spreadsheet",
    "presentation": "a slide show",
    "opendocument": "an office document",
    "epub": "an EPUB book",
    "image/": "an image",
    "audio/": "a sound file",
    "video/": "a video",
    "font/": "a font",
    "zip": "a zip or other compressed archive",
    "compressed": "a compressed archive",
    "tar": "an archive",
}
"""By a part of the media type."""
OFFICE_SUFFIXES = {".doc": "a Word document", ".docx": "a Word document", ".xls": "a spreadsheet"}
_LINE_END = re.compile(r"\r(?:\r?\n)?")
"""Two returns before a line feed are what converting a file for Windows twice leaves."""


@dataclass(frozen=True)
class Document:
    name: str
    data: bytes
    encoding: str = "auto"
    """Known for text that never was a file, and then not to be overridden."""
    path: Path | None = field(default=None, compare=False)
    """Where it was read from. No saved file holds this, since files get shared."""
    note: str = ""
    """How it came about, if it is not the file as it stands."""

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def detected(self) -> str:
        """The encoding that its bytes suggest."""
        found = chardet.detect(
            self.data, max_bytes=len(self.data) or 1, encoding_era=ERAS, exclude_encodings=UNLIKELY
        )
        if found["encoding"] is None:
            named = (kind for part, kind in KINDS.items() if part in (found["mime_type"] or ""))
            kind = OFFICE_SUFFIXES.get(self.suffix) or next(named, "a binary file")
            raise UserError(f"{self.name} is {kind}, not plain text. Save its text as a .txt file first.")
        return (
            "utf-8"
            if found["encoding"] in ("ascii", "utf-8") or _mostly_utf8(self.data)
            else found["encoding"]
        )


def decode(document: Document, encoding: str = "auto") -> str:
    """The text, in NFC with \\n line ends and no byte-order mark."""
    return "".join(blocks(document, encoding))


def encoding_of(document: Document, encoding: str = "auto") -> str:
    """Refuses a file that holds no text."""
    name = encoding if document.encoding == "auto" else document.encoding
    if name == "auto":
        name = document.detected
    try:
        io.TextIOWrapper(io.BytesIO(), name)  # Refuses codecs such as base64, which make no text.
    except (LookupError, ValueError):
        raise UserError(f"There is no encoding named “{name}”. Try auto, utf-8 or cp1252.") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def blocks(document: Document, encoding: str = "auto", errors: str = "strict") -> Iterator[str]:
    """The text of `decode` in short pieces, each ending at a line end if there is one within reach."""
    encoding = encoding_of(document, encoding)
    stream = io.TextIOWrapper(io.BytesIO(document.data), encoding, errors, newline="\n")
    try:
        while block := stream.read(BLOCK):
            block += stream.readline(BLOCK)
            # In a giant line, go on to the end of the word.
            tail = [block]
            while tail[-1] and tail[-1][-1] not in " \t\n。" and len(tail) < 2000:
                tail.append(stream.read(1))
            block = _LINE_END.sub("\n", "".join(tail))
            yield unicodedata.normalize("NFC", block.replace("\ufeff", ""))
    except UnicodeError:
        raise UserError(
            f"{document.name} is not valid {encoding} text at line {bad_line(document, encoding):,}. "
            "Correct that line, choose another encoding, or save it as UTF-8."
        ) from None


def bad_line(document: Document, encoding: str) -> int:
    """The first line that is not valid in this encoding, or 0."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for start in range(0, len(document.data), BLOCK):
            end = start + BLOCK
            line += decoder.decode(document.data[start:end], end >= len(document.data)).count("\n")
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return 0


def _mostly_utf8(data: bytes) -> bool:
    """One stray byte makes chardet rule out UTF-8, which would garble every other accent in the file."""
    sound = data.decode(errors="ignore")
    stray = len(data) - len(sound.encode())
    accented = len(sound) - len(sound.encode("ascii", "ignore"))
    return 0 < stray <= accented and (stray <= 2 or 5 * stray <= accented)
