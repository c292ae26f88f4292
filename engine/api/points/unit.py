"""One unit on one example, and every activation at its weighted sum."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.api.arrays import Floats
from engine.api.requests import Request


@dataclass(frozen=True, eq=False)
class ActivationCurve:
    """An activation over `Unit.along`, and at the unit's own z."""

    values: Floats
    slopes: Floats
    value: float
    slope: float


@dataclass(frozen=True, eq=False)
class Unit:
    names: tuple[str, ...]
    x: Floats
    """As the model sees it. In the table's own units it is `x * scale + offset`."""
    scale: Floats
    offset: Floats
    target: str
    w: Floats
    b: float
    z: float
    activation: str
    along: Floats
    curves: Mapping[str, ActivationCurve]

    @property
    def curve(self) -> ActivationCurve:
        return self.curves[self.activation]


class GetUnit(Request[Unit]):
    example: str = ""
