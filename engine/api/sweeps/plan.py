"""Which runs a sweep consists of."""

import itertools
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from math import prod
from typing import Any, Self, get_origin

from pydantic import Field, model_validator

from engine.api.config import PLACEMENT, Config
from engine.api.errors import UserError
from engine.api.settings import Frozen, from_text, to_text

MOST_RUNS = 1000
BUNDLES = ("model", "recipe")
"""Each of their values brings its own defaults for the other settings."""
FIXED = {
    "seed": "The seed is not varied like a setting. Give the number of seeds.",
    "source": "A sweep has one set of data. Run one sweep for each.",
    "name": "A model's name changes nothing in its training.",
}
Settings = dict[str, Any]


def key_of(settings: Settings) -> str:
    """Equal for equal settings, even after a program has rewritten 1.0 as 1."""
    return json.dumps(json.loads(json.dumps(settings), parse_float=_whole_or_not), sort_keys=True)


def _whole_or_not(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


@dataclass(frozen=True)
class Trial:
    """One run, yet to be made."""

    varied: Settings
    """Its combination: the values of those varied settings that apply to its model."""
    config: Config

    @cached_property
    def key(self) -> str:
        return key_of(self.config.as_json())


class Plan(Frozen):
    data: str
    """The data's name."""
    fingerprint: str
    """The SHA-256 of its text, and of any word vectors."""
    examples: int
    """Training tokens or rows."""
    vocabulary: int
    given: Settings
    """The settings that someone chose for all runs."""
    vary: dict[str, tuple[Any, ...]]
    seeds: int = Field(ge=1, le=MOST_RUNS, title="Seeds")
    """How many. They count up from the `seed` setting."""
    held: tuple[Settings, ...]
    """For each model and recipe: the given settings, and the recipe's choices with nothing varied."""
    notes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _sound(self) -> Self:
        check_count(self.vary, self.seeds)
        if len(self.held) != len(bundles(self.vary)):
            raise ValueError("It must hold settings for each model")
        return self

    @cached_property
    def combinations(self) -> list[Trial]:
        """With the first seed. A model that lacks a varied setting runs once for all its values."""
        others = {name: values for name, values in self.vary.items() if name not in BUNDLES}
        found: list[Trial] = []
        for bundle, held in zip(bundles(self.vary), self.held, strict=True):
            for values in product(others):
                config = Config().changed(**(held | values))
                varied = {name: value for name, value in (bundle | values).items() if config.applies(name)}
                if all(varied != earlier.varied for earlier in found):
                    found.append(Trial(varied, config))
        return found

    @cached_property
    def trials(self) -> list[Trial]:
        """Seed by seed, so that every curve is there early, and then gains its error bars."""
        return [
            Trial(first.varied, first.config.changed(seed=first.config.seed + seed))
            for seed in range(self.seeds)
            for first in self.combinations
        ]


def product(vary: Mapping[str, Iterable[Any]]) -> list[Settings]:
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values())]


def bundles(vary: Mapping[str, Iterable[Any]]) -> list[Settings]:
    return product({name: vary[name] for name in BUNDLES if name in vary})


def check_count(vary: Mapping[str, tuple[Any, ...]], seeds: int) -> None:
    if not isinstance(seeds, int) or seeds < 1:
        raise UserError(f"Seeds cannot be {seeds}: give a whole number from 1 up.")
    if (count := seeds * prod(map(len, vary.values()))) > MOST_RUNS:
        raise UserError(
            f"That makes {count:,} runs, and the limit is {MOST_RUNS:,}. Use fewer values or seeds."
        )


def setting_named(name: str) -> str:
    name = name.strip().lstrip("-").replace("-", "_")
    if name in FIXED:
        raise UserError(FIXED[name])
    if name not in PLACEMENT:
        meant = get_close_matches(name, PLACEMENT, 1)
        advice = f"Did you mean “{meant[0]}”?" if meant else "Name an option of “nextword train”."
        raise UserError(f"There is no setting “{name}” to vary. {advice}")
    return name


def checked_values(name: str, values: Iterable[Any] | str) -> tuple[Any, ...]:
    """A setting's values as JSON holds them. Text is read as in `32,64` or, for lists, `8x8,16x16`."""
    field = Config.model_fields[name]
    if not isinstance(values, Iterable):
        raise UserError(f"Give a list of values for “{name}”, such as [{values}].")
    listed = get_origin(field.annotation) is tuple
    found: list[Any] = []
    for value in _pieces(values) if isinstance(values, str) else values:
        if isinstance(value, str):
            value = from_text(field, re.sub(r"(?<=\d)[x×](?=\d)|\+", ";", value) if listed else value)
        elif listed and not isinstance(value, Iterable):
            value = (value,)
        value = Config().changed(**{name: value}).model_dump(mode="json")[name]
        if value in found:
            raise UserError(f"{field.title} has the value {value_text(value)} twice. Give each value once.")
        found.append(value)
    if not found:
        raise UserError(f"{field.title} has no values to try. List some, with commas between them.")
    return tuple(found)


def _pieces(text: str) -> list[str]:
    pieces = [piece.strip() for piece in re.split(";" if ";" in text else r"[,\s]", text)]
    if odd := next((piece for piece in pieces if re.fullmatch(r"0\d+", piece)), None):
        raise UserError(
            f"Commas part the values, which leaves “{odd}” on its own. Write numbers as in 0.003 and 1000, "
            "or put semicolons between them."
        )
    return [piece for piece in pieces if piece]


def value_text(value: Any) -> str:
    """As `checked_values` reads it."""
    if isinstance(value, list | tuple):
        return ("x" if all(isinstance(item, int) for item in value) else "+").join(
            map(to_text, value)
        ) or "[]"
    return ("on" if value else "off") if isinstance(value, bool) else to_text(value)
