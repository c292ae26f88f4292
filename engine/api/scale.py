"""The size of the user's networks, of some published ones, and of a language model of any shape."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, Self

from pydantic import Field

from assets import FOLDER
from engine.api.config import Config
from engine.api.requests import Request
from engine.api.settings import Frozen


@dataclass(frozen=True, kw_only=True)
class Sized:
    name: str
    kind: str
    layers: int
    """Hidden layers or blocks. A lone unit counts as one."""
    parameters: int
    data: int
    data_is: str
    source: str
    """The paper, or the lesson."""
    year: int = 0
    """0 for those that are open here."""
    pretrained: bool = False
    """Whether it is open here, but was trained by others. Its `data` is 0 unless they have stated it."""


class ListNetworks(Request[tuple[Sized, ...]]):
    """Those of every lesson that has been opened, the selected one first."""


@cache
def published() -> tuple[Sized, ...]:
    models = tomllib.loads((FOLDER / "published.toml").read_text("utf-8"))["models"]
    return tuple(Sized(**model) for model in models)


@cache
def stated_data() -> dict[str, int]:
    """By name: the tokens that a pretrained model read in training, where its makers say."""
    stated: dict[str, int] = tomllib.loads((FOLDER / "published.toml").read_text("utf-8"))["tokens"]
    return stated


BYTES = 4
"""For each parameter, which is a 32-bit float."""


class Shape(Frozen):
    """By default, the textbook's example."""

    vocabulary: int = Field(
        default=1000, title="Vocabulary |V|", description="How many tokens it knows.", ge=2, le=10**7
    )
    window: int = Field(
        default=4, title="Context c", description="How many earlier tokens it sees.", ge=1, le=10**6
    )
    embedding: int = Field(
        default=16, title="Word vector d", description="The length of a word's vector.", ge=1, le=10**5
    )
    hidden: int = Field(
        default=32, title="Width H", description="The number of hidden units.", ge=1, le=10**5
    )
    depth: int = Field(
        default=1,
        title="Layers",
        description="How many recurrent layers or blocks are stacked.",
        ge=1,
        le=200,
    )
    biases: Literal["all", "hidden", "output", "none"] = Field(
        default="hidden", title="Biases", description="Which layers add one."
    )
    tied: bool = Field(
        default=False, title="Tied weights", description="Use the word vectors E as the output weights too."
    )
    direct: bool = False
    one_hot: bool = False
    positions: str = "learned"
    mlp: str = "relu"
    gains: bool = True

    @classmethod
    def of(cls, config: Config, vocabulary: int) -> Self:
        names = cls.model_fields.keys() - {"vocabulary"}
        found = {name: getattr(config, name) for name in names}
        found["window"] = config.context if config.applies("context") else config.window
        return cls(vocabulary=vocabulary, **found)


class WeightGroup(NamedTuple):
    symbol: str
    role: str
    formula: str
    size: int


class GetSizes(Request[dict[str, tuple[WeightGroup, ...]]]):
    """The parts of every kind of neural language model in this shape, by the model's name."""

    shape: Shape
