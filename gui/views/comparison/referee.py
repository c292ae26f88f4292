"""Whether the selected network has beaten the n-grams, for a lesson's things to try."""

from engine.api.comparison import BeatsNgrams
from engine.api.requests import Reply
from gui.views.comparison.measures import BITS
from gui.views.poller import Poller

NEAR = 1.03
"""The curve is of a sample, so at a pause the whole text decides for a model that is this close."""


class Referee(Poller):
    def request(self) -> BeatsNgrams | None:
        """Scoring is slow, so it waits until the learning curve has reached the n-grams' lines."""
        status, run = self.status, self.status.run
        counted = [each.best.valid for each in status.runs if "counts" in each.traits and each.best]
        if not (counted and run.best and run.best.valid and run.learns and run.trained):
            return None
        bound = min(BITS.value(score) for score in counted if score) * (1 if status.training else NEAR)
        return BeatsNgrams(run.title, status.training) if BITS.value(run.best.valid) < bound else None

    def receive(self, reply: Reply) -> None:
        if not reply.problem and self._asked and isinstance(asked := self._asked[0], BeatsNgrams):
            self.context.report(ahead_of_ngrams=asked.title * reply.value)
