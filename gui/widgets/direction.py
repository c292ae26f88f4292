"""Text that runs from right to left."""

import unicodedata
from collections.abc import Sequence


def right_to_left(labels: Sequence[str]) -> bool:
    kinds = [unicodedata.bidirectional(letter) for label in labels for letter in label[:1]]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def isolated(text: str, mirrored: bool = False) -> str:
    """Right-to-left words with their punctuation, kept in their own order within an English line.

    A lone bracket has no direction of its own, so say if it comes from a `mirrored` text.
    """
    if mirrored or right_to_left(text.split()):
        return f"\N{RIGHT-TO-LEFT ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text
