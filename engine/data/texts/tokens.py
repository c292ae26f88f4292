"""Cutting text into tokens, and numbering them as they are met."""

import re
import unicodedata
from array import array
from collections.abc import Iterator

import numpy as np
import regex

from engine.api.arrays import Ints
from engine.api.preview import Tokens

BREAK = "\n"
"""How a segment end is written among tokens."""
BLANK = "\x1e"
"""Among characters and subwords: a line break that a blank line follows. Only a run's last break ends the
segment, so that an n-gram, which starts afresh there, still sees what leads up to a blank line.
"""
LOSSLESS = ("char", "bpe")
"""The tokens that keep all of a text's spacing."""
BLOCK = 1 << 16

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
"""Scripts that put no spaces between words. Each of their graphemes counts as a word."""
WIDE = rf"[{UNSPACED}\u3000-\u303f\ufe30-\ufe6f\uff00-\uff60]"
"""Those scripts and their full-width punctuation."""

_LETTERS = rf"(?:(?=[[\p{{L}}\p{{N}}]--{UNSPACED}])\X)++"
_ELISION = r"['’](?i:tis|twas|twere|twill|twould|twixt|gainst|em)\b"
# \X alone counts back over a whole row of flags at each one.
_GRAPHEME = r"(?:\p{RI}{2}(?=\p{RI})|\X)"
WORD = regex.compile(
    rf"{_ELISION}|{_LETTERS}(?:(?:['’_-]|(?<=\d)[.,:](?=\d)){_LETTERS})*+"
    rf"|(?:-{{2,}}|\.{{2,}})(?!\p{{M}})|(?=\S){_GRAPHEME}",
    regex.V1,
)
GRAPHEME = regex.compile(_GRAPHEME)
# Control codes, soft hyphens, zero-width spaces and direction marks: nobody sees them, so nobody types them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_ASCII_CONTROLS = dict.fromkeys([*range(0x09), *range(0x0E, 0x20), 0x7F])
_BREAK_MARK = "\0"
"""Survives `str.split`, and cannot occur in clean text."""
_BREAKS = re.compile(r"\n\s*")
_BEFORE_BLANK = re.compile(r"\n(?=[^\S\n]*\n)")
_RUNS = re.compile(r"((?: [A-Za-z0-9]++(?!\S))*+)(\s*)(\S*)")
"""Plain words with one space before each, which need no cutting. Then any gap, and the run after it."""
_WORD_END = re.compile(rb"\S[ \n]")
_CHARACTER = re.compile(rb"[^\x80-\xbf]")


def clean(text: str) -> str:
    text = _COLOUR_CODE.sub("", text)
    if text.isascii():
        return text.translate(_ASCII_CONTROLS)
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def fold(text: str) -> str:
    """In lower case, and of the same length: only İ would grow."""
    return text.replace("İ", "i").lower()


def mark_blanks(text: str) -> str:
    return _BEFORE_BLANK.sub(BLANK, text)


def blocks_of(text: bytes) -> Iterator[str]:
    """Short pieces that end where a word does, so that each can be cut into tokens on its own."""
    start = 0
    while start < len(text):
        stop = start + BLOCK
        while found := _WORD_END.search(text, stop, start + 2 * BLOCK):
            stop = found.end() - 1
            if not text[max(stop - 4, 0) : stop].decode(errors="ignore")[-1:].isspace():
                break
        stop = stop if found else character_start(text, stop)
        yield text[start:stop].decode()
        start = stop


def character_start(text: bytes, place: int) -> int:
    found = _CHARACTER.search(text, place)
    return found.start() if found else len(text)


def cut_words(text: str, tokens: Tokens) -> tuple[list[str], list[str]]:
    """Words and segment ends, and the gap before each. One more gap, the last, follows them all."""
    words: list[str] = []
    gaps: list[str] = []
    for plain, space, run in _RUNS.findall(text):
        if plain:
            words += (found := plain.split())
            gaps += [" "] * len(found)
        if BREAK in space:
            before, _, space = space.partition(BREAK)
            words.append(BREAK)
            gaps.append(before)
        if not run:
            return words, [*gaps, space]
        gaps.append(space)
        words += (found := cut(run, tokens))
        gaps += [""] * (len(found) - 1)
    raise AssertionError("The pattern always ends on an empty run")


def cut(run: str, tokens: Tokens) -> list[str]:
    """The tokens of clean text that holds no white space, or of any clean text if they are characters."""
    if tokens == "char":
        return list(run) if run.isascii() else GRAPHEME.findall(run)
    if tokens == "whitespace":
        return [run]
    if run.isascii():  # Most runs are a plain word, perhaps with one mark after it, and the pattern is slow.
        if run.isalnum():
            return [run]
        if run[:-1].isalnum():
            return [run[:-1], run[-1]]
    return WORD.findall(run)


class Numbers(dict[str, int]):
    """Gives each new token the next number. A segment end is 0."""

    def __missing__(self, token: str) -> int:
        self[token] = number = len(self)
        return number


class Numberer(dict[str, bytes]):
    """Remembers the packed numbers of each run between spaces, since most runs have been met before."""

    MEMORY = 2_000_000
    """In characters."""

    def __init__(self, tokens: Tokens, lowercase: bool) -> None:
        super().__init__()
        self.tokens = tokens
        self.lowercase = lowercase
        self.numbers = Numbers({BREAK: 0})
        self._remembered = 0

    def number(self, text: str) -> Ints:
        """The numbers of the tokens in clean text. It finds what `cut_words` does, several times faster."""
        if self.lowercase:
            text = fold(text)
        if self.tokens == "char":
            packed = self._pack(cut(mark_blanks(text), "char"))
        else:
            packed = b"".join(map(self.__getitem__, _BREAKS.sub(f" {_BREAK_MARK} ", text).split()))
        return np.frombuffer(packed, np.int32).astype(np.min_scalar_type(len(self.numbers)))

    def __missing__(self, run: str) -> bytes:
        self._remembered += len(run)
        if self._remembered > self.MEMORY:
            self.clear()
            self._remembered = 0
        self[run] = packed = self._pack([BREAK] if run == _BREAK_MARK else cut(run, self.tokens))
        return packed

    def _pack(self, tokens: list[str]) -> bytes:
        return array("i", map(self.numbers.__getitem__, tokens)).tobytes()
