"""What n-grams, neural models and mixtures all offer, so that scoring and sampling are written once."""

from typing import Any, Protocol, runtime_checkable

from engine.api.arrays import Floats, Ints
from engine.api.jobs import Job

State = Any
"""What a predictor keeps of the tokens so far. Never changed in place, so it can be branched from."""


class Predictor(Protocol):
    """Natural-log probabilities over the whole vocabulary, with the rare token as a plain word."""

    cost: int
    """About the multiplications that reading one token takes."""

    def start(self) -> State:
        """The state at the start of a text."""

    def read(self, ids: Ints, state: State) -> State:
        """The state after `ids`."""

    def score(self, ids: Ints, state: State) -> tuple[Floats, State]:
        """(2, ids): the log-probability of each id given all before it, and that of the rare token in its
        place. Then the state after them. The second row counts only where training shows no rare token.
        """

    def predict(self, state: State) -> Floats:
        """The log-probability of every possible next token."""


@runtime_checkable
class Piecewise(Protocol):
    """A predictor that can stop part of the way through its work."""

    def scoring(self, ids: Ints, state: State) -> Job[tuple[Floats, State]]:
        """`Predictor.score` as a job."""
