"""How tokens are drawn. Apart from the requests, so that the command line starts without them."""

from dataclasses import dataclass

from pydantic import Field

from engine.api import limits
from engine.api.settings import Frozen


class Sampling(Frozen):
    length: int = Field(
        default=100, title="Length", description="How many tokens to write.", ge=0, le=limits.GENERATED_TOKENS
    )
    temperature: float = Field(
        default=0.8,
        title="Temperature",
        description="0 always takes the likeliest token; above 1 is wilder.",
        ge=0,
    )
    top_k: int = Field(
        default=0, title="Top-k", description="Choose among only the k likeliest. 0 is all.", ge=0
    )
    top_p: float = Field(
        default=1.0,
        title="Top-p",
        description="Choose among the fewest whose chances add up to p.",
        gt=0,
        le=1,
    )
    seed: int = Field(default=0, title="Seed", description="The same seed gives the same text.", ge=0)


@dataclass(frozen=True)
class Guess:
    id: int
    label: str
    probability: float
    rare: bool = False
    """Whether it is the token that stands for all rare words."""
