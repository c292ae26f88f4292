"""What the views of models on points ask for: units, decision regions and hidden spaces."""

from dataclasses import dataclass

from engine.api.arrays import Bools, Floats, Ints
from engine.api.grid import LOW, Symbol
from engine.api.requests import Request

Axes = tuple[int, int]
"""The two inputs that pictures run over. Any others are held at their mean.

A request that names none gets the two that say most about the target.
"""

UnitIndex = tuple[int, int]
"""A layer, counted from 0 for the inputs, and a place in it."""

FEATURE_TITLES = {
    "x1": "x₁", "x2": "x₂", "x1^2": "x₁²", "x2^2": "x₂²", "x1*x2": "x₁x₂",
    "sin(x1)": "sin πx₁", "sin(x2)": "sin πx₂",
}  # fmt: skip


def unit_name(symbol: str, index: int) -> str:
    """h₂ for the second unit of `h`, and h₃[2] for that of `h_3`."""
    return f"{symbol}{index + 1}".translate(LOW) if symbol.isalpha() else f"{Symbol(symbol)}[{index + 1}]"


@dataclass(frozen=True, eq=False)
class Plane:
    """The rectangle of input space that is pictured, in the model's units."""

    axes: Axes
    names: tuple[str, str]
    low: Floats
    high: Floats
    offset: Floats
    scale: Floats
    """The table's own values are `x * scale + offset`."""
    inputs: tuple[str, ...]
    """Every input, the two that are pictured included."""


@dataclass(frozen=True, eq=False)
class Dots:
    """The data, or an even sample of it."""

    at: Floats
    """(n, 2)"""
    targets: Floats | Ints
    outputs: Floats
    """The model's y. Under a softmax, the probability of the right class."""
    wrong: Bools
    held_out: Bools
    classes: tuple[str, ...]
    total: int
    units: Floats
    """The offset and the scale that turn a number to predict into the table's own."""

    def in_table(self, y: float) -> float:
        return float(y * self.units[1] + self.units[0])


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    values: Floats
    gradients: Floats
    """Of the mean loss on the training points."""


@dataclass(frozen=True, eq=False)
class Layer:
    names: tuple[str, ...]
    activation: str
    maps: Floats
    """(units, rows, columns): what each unit computes over the plane, top row first."""
    dead: Bools
    """ReLUs that are off for every training point."""
    weight: Parameter
    bias: Parameter


@dataclass(frozen=True, eq=False)
class Network:
    inputs: tuple[str, ...]
    input_maps: Floats
    feature_maps: dict[str, Floats]
    """Every input feature on offer, in use or not."""
    layers: tuple[Layer, ...]
    """The hidden layers and then the output."""
    classes: tuple[str, ...]


class GetNetwork(Request[Network]):
    axes: Axes | None = None


@dataclass(frozen=True, eq=False)
class Regions:
    plane: Plane
    dots: Dots
    values: Floats
    """(rows, columns), top row first: y, the winning class's probability, or one unit's output."""
    winners: Ints | None
    """The likeliest class at each place, under a softmax."""
    boundary: Floats
    """(segments, 2, 2): where the answer changes."""
    unit: str = ""
    """The name of the unit that `values` shows, if not the output."""
    line: tuple[float, float, float] | None = None
    """w₁, w₂ and b of a lone unit."""
    learned_from: Floats | None = None
    """The point that the perceptron rule last looked at."""
    line_before: tuple[float, float, float] | None = None
    """Where the line was before that, if it was corrected."""


class GetRegions(Request[Regions]):
    axes: Axes | None = None
    unit: UnitIndex | None = None


@dataclass(frozen=True, eq=False)
class HiddenSpace:
    names: tuple[str, str]
    exact: bool
    """Whether the axes are the layer's own units, and no projection."""
    before: Dots
    after: Floats
    """(n, 2): where the layer puts those points."""
    grid_before: Floats
    grid_after: Floats
    """(lines, points, 2)"""
    line: tuple[float, float, float] | None
    """The output's boundary in this space, a·u + b·v + c = 0, where that is exact."""


class GetHiddenSpace(Request[HiddenSpace | None]):
    """None for a model with no hidden layer."""

    layer: int
    """From 1."""
    axes: Axes | None = None
