"""What the attention views share in the selection. A lesson may set any of it, so numbers may come as text.

`prompt` and `written`: the text. `head`, such as "L5H1". `place` and `key`: a row and a column of its matrix.
`followed`: a next token. `off`: heads and layers, such as "L5H1 L7". `find`: a search.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

from engine.api.attention import Focus, Head, Subject
from gui.views.view import AnswerView

A = TypeVar("A")
AFRESH = {"written": (), "place": None, "key": None, "followed": None}
"""What belongs to one text."""


def parts_in(text: object) -> list[tuple[int, ...]]:
    return [tuple(map(int, part.split("H"))) for part in re.findall(r"\d{1,4}(?:H\d{1,4})?", str(text))]


def named(parts: Iterable[tuple[int, ...]]) -> list[str]:
    return ["L" + "H".join(map(str, part)) for part in sorted(parts)]


class AttentionView(AnswerView[A]):
    needs = "text attention"
    interval = 0.15

    @property
    def subject(self) -> Subject:
        selection = self.context.selection
        text = selection.get("prompt", "")
        # Tokens that one model wrote after one text mean nothing after another, or to another model.
        about = text, self.status.run.config.tokeniser, self.status.run.title
        if selection.setdefault("attention_about", about) != about:
            selection |= {"written": (), "attention_about": about}
        return Subject(text, tuple(selection.get("written", ())), self.off)

    @property
    def off(self) -> frozenset[tuple[int, ...]]:
        shape = self.status.run.config.depth, self.status.run.config.heads
        parts = parts_in(self.context.selection.get("off"))
        return frozenset(part for part in parts if all(map(int.__lt__, part, shape)))

    @property
    def head(self) -> Head:
        """The one that was picked, or else the best that a search has found."""
        selection, config = self.context.selection, self.status.run.config
        layer, number, *_ = *[*parts_in(selection.get("head") or selection.get("found_head")), ()][0], 0, 0
        return Head(min(layer, config.depth - 1), min(number, config.heads - 1))

    @property
    def focus(self) -> Focus:
        return Focus(self.picked("place"), self.context.selection.get("followed"))

    def picked(self, name: str) -> int | None:
        return next((part[0] for part in parts_in(self.context.selection.get(name))), None)

    def is_off(self, head: Head) -> bool:
        return bool({head, head[:1]} & self.off)

    def switch(self, part: tuple[int, ...]) -> None:
        self.context.select(off=" ".join(named(self.off ^ {part})))

    def pick(self, place: int, key: int | None = None) -> None:
        moved = {"followed": None} if place != self.picked("place") else {}
        self.context.select(place=place, key=key, **moved)

    def placeholder(self) -> str:
        return "Reading…"
