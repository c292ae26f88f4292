"""Dividing a text into training, validation and test parts, and sampling from one."""

import re
import zlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.api.arrays import Ints
from engine.api.jobs import Job, Progress
from engine.data.texts.tokens import character_start

Splits = tuple[bytes, bytes, bytes]

PHRASE = 48
"""So many bytes in a row are seldom the same by chance."""
HALF = PHRASE // 2
STRETCH = HALF << 15
"""How much is searched between yields."""
_LINE_START = re.compile(rb"\n(?=[ \t]*\S)")
_WORD_START = re.compile(rb" (?=\S)")


def trimmed(text: bytes) -> bytes:
    """With no blank lines at either end, and one line feed last."""
    start, stop = 0, len(text)
    while start < stop:
        line_end = text.find(b"\n", start) + 1 or stop
        if text[start:line_end].decode().strip():
            break
        start = line_end
    while start < stop:
        line_start = max(text.rfind(b"\n", start, stop) + 1, start)
        if text[line_start:stop].decode().strip():
            return text if (start, stop + 1) == (0, len(text)) else text[start:stop] + b"\n"
        stop = line_start - 1
    return b""


def split(text: bytes, holdout: float) -> Splits:
    """Three stretches, cut at the starts of lines where there are any near."""
    held = round(len(text) * holdout / 2)
    reach = min(held, len(text) - 2 * held) // 3
    first, second = (_cut_near(text, len(text) - parts * held, reach) for parts in (2, 1))
    train, valid, test = map(trimmed, (text[:first], text[first:second], text[second:]))
    return (train, valid, test) if held >= 20 and train and valid and test else (text, b"", b"")


def split_list(text: bytes, holdout: float, seed: int) -> Job[Splits]:
    """Items in a random order, since theirs would leak the answer. Equal items stay in one split."""
    data, keys = np.frombuffer(text, np.uint8), []
    bounds = np.append(0, np.flatnonzero(data == ord("\n")) + 1).astype(np.int32)
    for first in range(0, len(bounds) - 1, 1 << 15):
        items = (
            text[bounds[first] : bounds[min(first + (1 << 15), len(bounds) - 1)]].decode().lower().encode()
        )
        keys.append(np.fromiter(map(zlib.crc32, items.split(b"\n")[:-1]), np.uint32))
        yield Progress("Shuffling", first / len(bounds))
    chance = np.random.default_rng(seed)
    _, groups, sizes = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    turns = chance.permutation(len(sizes))
    middles = np.empty(len(sizes))
    middles[turns] = (sizes[turns].cumsum() - sizes[turns] / 2) / len(groups)
    parts = np.searchsorted([1 - holdout, 1 - holdout / 2], middles)[groups]
    parts *= bool(np.bincount(parts, minlength=3).all())
    texts = []
    for part in range(3):
        order, pieces = chance.permutation(np.flatnonzero(parts == part)), []
        for first in range(0, len(order), 1 << 15):
            rows = order[first : first + (1 << 15)]
            lengths = bounds[rows + 1] - bounds[rows]
            pieces.append(
                data[np.repeat(bounds[rows + 1] - lengths.cumsum(), lengths) + np.arange(lengths.sum())]
            )
            yield Progress("Shuffling")
        texts.append(b"".join(piece.tobytes() for piece in pieces))
    return texts[0], texts[1], texts[2]


def sample(text: bytes, size: int) -> bytes:
    """About `size` bytes in evenly spread runs of whole lines, or in stretches where lines are huge."""
    if len(text) <= size:
        return text
    runs = max(1, min(32, size // 2000))
    reach = size // runs // 2
    parts, stop, taken = [], 0, 0
    for run in range(runs):
        start = max(stop, _cut_near(text, run * len(text) // runs, reach) if run else 0)
        wanted = (run + 1) * size // runs - taken
        stop = max(start, _cut_near(text, min(len(text), start + wanted), reach))
        parts.append(text[start:stop])
        taken += stop - start
    return trimmed(b"".join(parts)) or text


def repeated_share(held_out: bytes, train: bytes, is_list: bool) -> Job[float]:
    """Of evenly spread phrases of a text, or of its items, the share that also stand in the training text."""
    count = min(max(200_000_000 // len(train), 25), 400)
    if is_list:
        items = sample(held_out, 100_000).split(b"\n")[:-1]
        phrases = items[:: 1 + len(items) // count]
        found = yield from _items_in(train, set(phrases))
    else:
        starts = dict.fromkeys(np.linspace(0, max(len(held_out) - PHRASE, 0), count).astype(int).tolist())
        phrases = [held_out[start : start + PHRASE] for start in starts] * bool(held_out)
        found = yield from _phrases_in(train, phrases)
    return sum(phrase in found for phrase in phrases) / max(len(phrases), 1)


def _items_in(text: bytes, items: set[bytes]) -> Job[set[bytes]]:
    found, start = set[bytes](), 0
    while items and start < len(text):
        stop = text.find(b"\n", start + STRETCH) + 1 or len(text)
        found |= items.intersection(text[start:stop].split(b"\n")[:-1])
        start = stop
        yield Progress("Looking for repeats")
    return found


def _phrases_in(text: bytes, phrases: list[bytes]) -> Job[set[bytes]]:
    """Cut the text into halves of a phrase, and any phrase in it holds one of them whole. Few others do."""
    if not phrases or len(phrases[0]) < PHRASE:
        return {phrase for phrase in phrases if phrase in text}
    rows = np.frombuffer(b"".join(phrases), np.uint8).reshape(-1, PHRASE)
    wanted = _fingerprints(sliding_window_view(rows, HALF, axis=1).tobytes())
    ranks, found = wanted.argsort(), set[bytes]()
    wanted, owners = wanted[ranks], ranks // (PHRASE - HALF + 1)
    for start in range(0, len(text) - HALF + 1, STRETCH):
        halves = np.sort(_fingerprints(text[start : start + STRETCH]))
        likely = owners[halves.take(halves.searchsorted(wanted), mode="clip") == wanted]
        near = text[max(start - PHRASE, 0) : start + STRETCH + PHRASE]
        for phrase in {phrases[owner] for owner in likely.tolist()} - found:
            if phrase in near:
                found.add(phrase)
            yield Progress("Looking for repeats")
        yield Progress("Looking for repeats")
    return found


def _fingerprints(data: bytes) -> Ints:
    """A number for each `HALF` bytes, which are three 64-bit integers."""
    first, second, third = np.frombuffer(data, np.int64, len(data) // HALF * 3).reshape(-1, 3).T
    mixed: Ints = (first * 1_000_003 + second) * 1_000_003 + third
    return mixed


def _cut_near(text: bytes, place: int, reach: int) -> int:
    """The nearest start of a line within reach, or else of a word, or else of a character."""
    if place >= len(text):
        return len(text)
    for pattern, within in ((_LINE_START, reach), (_WORD_START, min(reach, 100))):
        for near in (min(within, 1000), within):
            found = pattern.finditer(text, max(place - near - 1, 0), place + near + 100)
            if starts := [each.end() for each in found if each.end() <= place + near]:
                return min(starts, key=lambda start: abs(start - place))
    return character_start(text, max(place, 0))
