"""A point as people type it: “1, 0.5 → 1”, in the units of their own table."""

from collections.abc import Callable

import numpy as np
import torch

from engine.api.arrays import Floats
from engine.api.errors import UserError
from engine.data.tables.cells import places
from engine.data.tables.points import Points
from engine.tasks.task import ARROW, Batch, Example, split_target

LARGEST = 1e9


def point_text(points: Points, x: Floats, target: float) -> str:
    answer = points.classes[int(target)] if points.classes else f"{points.in_table(target):.6g}"
    return f"{', '.join(f'{value:.6g}' for value in x)} {ARROW} {answer}"


def point_inputs(points: Points, typed: str) -> tuple[Floats, Floats]:
    """The numbers as typed, and as the model sees them."""
    values, width = _numbers(_one_hot(points, typed)), points.width
    if len(values) != width:
        raise UserError(
            f"This model takes {width} numbers ({', '.join(points.symbols[:8])}), and “{typed[:60]}” has "
            f"{len(values)}. Separate them with commas, and put any target after an arrow: ->"
        )
    return values, (values - points.offset) / points.scale


def point_example(
    points: Points, text: str, predict: Callable[[torch.Tensor], float] | None = None
) -> Example:
    """`predict` gives a target where none is typed and there are no points to take one from."""
    typed, answer = split_target(text)
    values, x = point_inputs(points, typed)
    notes = ["The model sees the inputs standardised."] if (x != values).any() else []
    if answer:
        target = _target(points, answer)
    elif points.absent and predict:
        target = predict(torch.tensor(x[None], dtype=torch.float32))
        notes.append("The target is the model's own answer.")
    elif len(points.x):
        distances = np.linalg.norm(points.x - x, axis=1)
        target = points.y[distances.argmin()]
        notes += ["The target is the nearest point's."] * bool(distances.min() > 1e-5)
    else:
        raise UserError(
            "There are no points to take a target from. Type one after an arrow, as in 1, 0 -> 1."
        )
    targets = torch.tensor([target], dtype=torch.long if points.classes else torch.float32)
    batch = Batch(torch.tensor(x[None], dtype=torch.float32), targets)
    return Example(batch, point_text(points, values, target), " ".join(notes), points.symbols, points.classes)


def _one_hot(points: Points, text: str) -> str:
    """A row with its categories in words, as in “33, no”, with each spelled out in ones and zeros."""
    mark = ";" if ";" in text else ","
    cells = text.strip("()[] ").split(mark)
    if not any(points.categories) or len(cells) != len(points.inputs):
        return text
    for at, (name, known) in enumerate(zip(points.inputs, points.categories, strict=True)):
        (place,) = places([cells[at]], known)
        if known and place < 0:
            raise UserError(
                f"“{name}” cannot be “{cells[at].strip()[:40]}”. Choose from {', '.join(known[:20])}."
            )
        cells[at] = mark.join(str(int(each == place)) for each in range(len(known))) or cells[at]
    return mark.join(cells)


def _numbers(text: str) -> Floats:
    """Beside semicolons, a comma is a decimal mark."""
    plain = text.replace("−", "-").strip("()[] ")
    parts = plain.replace(",", ".").split(";") if ";" in plain else plain.replace(",", " ").split()
    try:
        values = np.array([float(part) for part in parts])
    except ValueError:
        raise UserError(f"“{text[:60]}” is not a list of numbers. Type something like 1, 0.5.") from None
    if not (np.abs(values) <= LARGEST).all():
        raise UserError(f"Each number must lie between −{LARGEST:,.0f} and {LARGEST:,.0f}.")
    return values


def _target(points: Points, answer: str) -> float:
    if not points.classes:
        return float((_numbers(f"{answer};0")[0] - points.target[0]) / points.target[1])
    return points.class_named(answer)
