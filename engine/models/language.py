"""The two ends that all neural language models share: tokens in through E, logits out through U."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from engine.api.jobs import Job
from engine.graph.parameter import VOCABULARY, Dim, parameter
from engine.graph.tape import Tape
from engine.models.model import Model, stacked

Cache = Any
"""What a model keeps of the tokens that it has read. Only the model looks inside.

Reading returns a new cache and leaves the old one as it was, so a cache is forked by using it twice.
"""


@dataclass(frozen=True, kw_only=True)
class LanguageConfig:
    embedding: int
    hidden: int
    activation: str = "tanh"
    tied: bool = False
    one_hot: bool = False
    biases: str = "all"

    @property
    def hidden_biases(self) -> bool:
        return self.biases in ("all", "hidden")


class LanguageModel(Model):
    """`forward` takes (history + time, batch) token ids, and predicts what follows the last `time`."""

    history = 0
    """How many tokens before the current one a training batch must show again."""

    def __init__(
        self, config: LanguageConfig, vocabulary_size: int, last: Dim, first: Dim | None = None
    ) -> None:
        """`last` is the axis of the vector that the model hands to the output layer, and `first` E's."""
        super().__init__()
        self.tokens = tokens = Dim(VOCABULARY, vocabulary_size)
        self.inputs = d = tokens if config.one_hot else first or Dim("embedding", config.embedding)
        tied = config.tied and not config.one_hot
        self.E = None if config.one_hot else parameter("embedding table", tokens, d, std=0.1)
        self.P = (
            parameter("projection", d, last, std=last.size**-0.5) if tied and last.size != d.size else None
        )
        self.U = None if tied else parameter("output weights", tokens, last, std=0.1)
        self.c = parameter("output biases", tokens) if config.biases in ("all", "output") else None

    def new_cache(self, start_id: int) -> Cache:
        return self.start(1)

    def read(self, tape: Tape, ids: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        """For inference: the (tokens, width) vectors that predict what follows each id, and the new cache."""
        steps, cache = self.forward(tape, ids[:, None], cache)
        return stacked(steps), cache

    def reading(self, tape: Tape, ids: Tensor, cache: Cache) -> Job[tuple[Tensor, Cache]]:
        """`read` as a job, which a model that may be large takes in pieces."""
        yield from ()
        return self.read(tape, ids, cache)

    def reach(self, place: int) -> int:
        """How many earlier tokens must be shown again, beside any state, to go on from this place."""
        return self.history

    def embed(self, tape: Tape, name: str, ids: Tensor, *axes: str) -> Tensor:
        if (table := self.E) is None:
            one_hot = nn.functional.one_hot(ids, self.tokens.size).to(torch.float32)
            return tape.given("w", one_hot, "tokens", *axes, VOCABULARY)
        return tape.lookup(name, table, tape.given("w", ids, "tokens", *axes))

    def output_layer(
        self, tape: Tape, h: Tensor, correction: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        if self.P is not None:
            h = tape.affine("p", self.P, h)
        bias: Tensor | None = self.c
        if correction is not None:
            correction = tape.given("q", correction, "correction", VOCABULARY)
            bias = correction if bias is None else tape.add("s", bias, correction)
        weight = self.E if self.U is None else self.U
        assert weight is not None
        return weight, h, bias
