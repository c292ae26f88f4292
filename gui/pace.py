"""How often the window and its cards are brought up to date, so that they leave training its time."""

import math
from collections.abc import Hashable, Iterable
from time import thread_time
from typing import NamedTuple

FRAME_MS = {"points": 28, "sentences": 100, "text": 200}
"""The shortest frame, by the family of the data. Each frame fetches the status."""
SHARE = {"points": 0.9, "sentences": 0.15, "text": 0.05}
"""Of the time, what the whole window may take from training that runs flat out.

A network on points learns in a second or two, so there it matters more that the picture moves smoothly.
"""
LONGEST_FRAME = 0.5


class Claim(NamedTuple):
    wish: float
    """The share of the time that it would take if nothing held it back."""
    until: int
    """The frame at which it lapses, as when its card has been closed."""


def fair_share(wishes: Iterable[float], total: float) -> float:
    """The most that any one may have. What the modest leave is divided among the rest."""
    waiting = sorted(wishes, reverse=True)
    while len(waiting) > 1 and waiting[-1] * len(waiting) < total:
        total -= waiting.pop()
    return total / max(len(waiting), 1)


class Pace:
    """Counts frames. The frames and the cards divide one share, and each waits in proportion to its cost."""

    def __init__(self) -> None:
        self.frame = 0
        self.seconds = self._shortest = self._share = 1.0
        """How long a frame now lasts."""
        self._claims: dict[Hashable, Claim] = {}
        self._frame_cost = 0.0
        self._accounted = thread_time()
        """Of the window's thread's time, how much has been put down to a frame or a card."""

    def start(self, family: str) -> None:
        self.seconds = self._shortest = FRAME_MS[family] / 1000
        self._share, self._claims = SHARE[family], {}
        self._frame_cost, self._accounted = 0.0, thread_time()

    def tick(self, flat_out: bool) -> None:
        """A frame is charged whatever the window did that no card was, such as Qt's layout."""
        self.frame += 1
        spent, self._accounted = thread_time() - self._accounted, thread_time()
        self._frame_cost += (spent - self._frame_cost) / 8  # Smoothed, as some clocks are coarse.
        self._claims = {who: claim for who, claim in self._claims.items() if claim.until > self.frame}
        self._claims[self] = Claim(max(self._frame_cost, 0) / self._shortest, self.frame + 1)
        wait = self._frame_cost / self._fair() if flat_out else 0
        self.seconds = max(self._shortest, min(wait, LONGEST_FRAME))

    def due(
        self, who: Hashable, asked: int, lab: float, drawing: float, interval: float, share: float = 0
    ) -> int:
        """The frame at which to ask again, after an answer that took so many seconds on each thread.

        Waits are 1, 2, 4… frames, and end on a multiple of that. So cards ask together, which lets them
        share their work and show the same weights.
        """
        self._accounted += drawing
        cost = lab + drawing
        wish = 0 if share else cost / max(interval, self.seconds)
        self._claims[who] = Claim(wish, self.frame + 1)
        wait = cost / (share or self._fair())
        frames: int = 2 ** math.ceil(math.log2(max(wait / self.seconds, 1)))
        due = ((asked + frames // 2) // frames + 1) * frames
        self._claims[who] = Claim(wish, max(due, self.frame) + frames + math.ceil(interval / self.seconds))
        return due

    def _fair(self) -> float:
        return fair_share((claim.wish for claim in self._claims.values()), self._share)
