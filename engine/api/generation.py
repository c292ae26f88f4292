"""Questions about a text and what a language model makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.api.preview import Preview
from engine.api.requests import Request
from engine.api.sampling import Guess, Sampling


@dataclass(frozen=True)
class Written:
    piece: str
    """The token as it stands in the text, with any space before it."""
    choice: Guess
    alternatives: tuple[Guess, ...]
    """The likeliest tokens at this place, and the chosen one."""


@dataclass(frozen=True)
class Ensemble:
    """A model, or a mixture of several, by their titles."""

    title: str
    members: tuple[str, ...]
    weights: tuple[float, ...] | None = None
    """None has them fitted."""
    length: int = 0
    """Tokens to write in place of the request's, as some tokens are shorter than others."""


@dataclass(frozen=True)
class Sample:
    """One model's or mixture's continuation."""

    title: str
    weights: Mapping[str, float]
    tokens: tuple[Written, ...] = ()
    copies: tuple[range, ...] | None = None
    """The runs of tokens that stand word for word in the training text, if they were looked for."""
    shortest_copy: int = 0
    """The fewest of its tokens that count as a copy. 0 in a list, where whole items count."""
    problem: str = ""
    """Why it stopped early, if it did."""


@dataclass(frozen=True)
class Samples:
    prompt: str
    unseen: tuple[str, ...]
    """The prompt's words that the models know only as the rare token."""
    samples: tuple[Sample, ...]


class Generate(Request[Samples]):
    """Streams: each progress report carries the samples so far, the last of them perhaps unfinished."""

    prompt: str
    sampling: Sampling
    chosen: tuple[int, ...] = ()
    """Tokens that each continuation must begin with."""
    ensembles: tuple[Ensemble, ...] | None = None
    """Those to compare. None is the selected model alone, whose copies are looked for only in a list."""
    quick: bool = False
    """Whether a sample of the validation text will do for fitting weights."""


class GetPreview(Request[Preview]):
    pass


class GuessNext(Request[tuple[Guess, ...]]):
    """For the start page: the likeliest next words, by counts of the built-in stories. It needs no lesson."""

    prompt: str
