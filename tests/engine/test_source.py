import gzip
import io
import unicodedata
import zipfile
from pathlib import Path

import pytest

from engine.api import limits
from engine.api.errors import UserError
from engine.data.document import BLOCK, Document, decode, encoding_of
from engine.data.source import pasted, read_source

TEXT = (
    "Die Schüler öffneten ihre Bücher, und die Lehrerin grüßte sie.\n"
    "„Wer möchte heute vorlesen?“, fragte sie – aber niemand rührte sich.\n"
) * 3
BINARY = bytes(range(256)) * 8


def word_file():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", "<w:document/>")
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("\n", "\r\r\n").encode(),
        unicodedata.normalize("NFD", TEXT).encode(),
    ],
    ids=lambda data: data[:12].hex() + str(len(data)),
)
def test_every_way_of_saving_gives_the_same_text(data):
    assert decode(Document("a.txt", data)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_after_a_long_plain_start_decide_the_encoding(encoding):
    plain = "Nothing but plain letters here.\n" * 150_000
    assert decode(Document("a.txt", (plain + TEXT).encode(encoding))).endswith(TEXT)


def test_a_short_windows_text_keeps_its_apostrophes():
    data = (Path(__file__).parents[1] / "cases" / "cp1252-short.txt").read_bytes()
    text = decode(Document("a.txt", data))
    assert "It’s" in text and text == data.decode("cp1252")


def test_blocks_divide_no_accent_or_line_end():
    text = "été " * BLOCK + "\n" + "é\n" * BLOCK
    data = unicodedata.normalize("NFD", text).replace("\n", "\r\n").encode()
    assert decode(Document("a.txt", data)) == text


def test_a_chosen_encoding_wins_except_over_pasted_text():
    assert decode(Document("a.txt", "é".encode()), "latin-1") == "Ã©"
    assert encoding_of(Document("a.txt", b"a"), "latin-1") == "iso8859-1"
    assert decode(pasted("é").train[0], "latin-1") == "é"


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-9", "no encoding named"), ("base64", "no encoding named"), ("utf-8", "not valid utf-8")],
)
def test_a_wrong_encoding_is_named(encoding, message):
    with pytest.raises(UserError, match=message):
        decode(Document("a.txt", TEXT.encode("cp1252")), encoding)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b" \r\n\n", "is empty"),
        (b"%PDF-1.7\n1 0 obj\n", "a PDF"),
        (b"\x89PNG\r\n\x1a\n" + BINARY, "an image"),
        (b"GIF89a" + BINARY, "an image"),
        (word_file(), "a Word document"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "damaged or cut short"),
        (gzip.compress(b"%PDF-1.7\n1 0 obj\n", mtime=0), "a PDF"),
        (b"{\\rtf1\\ansi Hello}", "rich-text"),
        (BINARY, "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_text_is_called_what_it_is(tmp_path, data, message):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(UserError, match=message):
        read_source([tmp_path / "a.txt"])


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        (
            "iso8859-2",
            "Świeże śliwki leżą na stole, a dziewczyna śpiewa piosenkę o źródle. Książka była ciężka. ",
        ),
        ("cp866", "Вечером мы пошли гулять по берегу реки и долго говорили о том, как прошёл день. "),
        ("mac-roman", "Über der Brücke hängt ein grüner Käfig, und die Vögel hören früh die Züge. "),
    ],
)
def test_older_encodings_are_detected_too(encoding, text):
    assert decode(Document("a.txt", (text * 5).encode(encoding))) == text * 5


@pytest.mark.parametrize("start", ["OTTO", "BM", "MZ", "ID3", "PAR1", "RIFF", "dex\n"])
def test_a_text_may_begin_like_a_magic_number(tmp_path, start):
    (tmp_path / "a.txt").write_bytes(f"{start} {TEXT}".encode())
    assert decode(read_source([tmp_path / "a.txt"]).train[0]) == f"{start} {TEXT}"


def test_a_folder_gives_every_text_in_order_of_name_and_lists_the_rest(tmp_path, monkeypatch):
    for name in ("b.txt", "a.py", "part/c.md", ".hidden.txt", ".git/config", "Makefile"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("some words")
    (tmp_path / "film.mp4").write_bytes(BINARY * 100)
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)  # What is skipped does not count.
    source = read_source([tmp_path, tmp_path / "b.txt"])
    assert [document.name for document in source.train] == ["Makefile", "a.py", "b.txt", "c.md"]
    assert source.notes == [
        "Files taken (4): Makefile, a.py, b.txt, c.md.",
        "Skipped, as hidden or not text (3): .git, .hidden.txt, film.mp4.",
    ]


def test_a_gzipped_file_is_unpacked_and_held_to_the_limit(tmp_path, monkeypatch):
    (path := tmp_path / "a.CSV.gz").write_bytes(gzip.compress(TEXT.encode("cp1252") * 50))
    (document,) = read_source([path]).train
    assert (decode(document), document.suffix) == (TEXT * 50, ".csv")
    monkeypatch.setattr(limits, "FILE_BYTES", len(document.data) - 1)
    with pytest.raises(UserError, match="too large"):
        read_source([path])


def test_nothing_to_read_is_refused(tmp_path):
    with pytest.raises(UserError, match="folder with no text"):
        read_source([tmp_path])
    with pytest.raises(UserError, match=r"gone\.txt does not exist"):
        read_source([tmp_path / "gone.txt"])
    with pytest.raises(UserError, match="no text"):
        pasted(" \n")


def test_size_is_checked_before_reading(tmp_path, monkeypatch):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    monkeypatch.setattr("pathlib.Path.open", None)
    with pytest.raises(UserError, match="the limit is 500 MB, and it holds more"):
        read_source([tmp_path / "huge.txt"])
