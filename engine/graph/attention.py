"""The operations that only a transformer uses. Values are (position, batch, vector).

On paper each position is a column, as every vector here is. So attention's weights run down a column.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.api.expression import Copy, Each, Expression, Product, places
from engine.api.grid import Grid, Symbol
from engine.graph.operations import over_positions, softmax_of
from engine.graph.rules import Operation, Rule, Use


@cache
def normalise(kind: str, epsilon: float) -> Operation:
    centred = kind == "layer"
    norm = functional.layer_norm if centred else functional.rms_norm

    def each(use: Use, template: str) -> Expression:
        x = use.inputs[0].values
        found = {"μ": x.mean(0), "σ": np.sqrt((x.var(0) if centred else np.square(x).mean(0)) + epsilon)}
        if use.gradient:
            found |= {"b": use.g.values.mean(0), "c": (use.g.values * use.output.values).mean(0)}
        return use.each(template, **{letter: use.aside(letter, row) for letter, row in found.items()})

    size = (
        "takes away its mean μ and divides by its standard deviation"
        if centred
        else "divides it by its root mean square"
    )
    return Operation(
        "layer norm" if centred else "RMS norm",
        lambda x: norm(x, x.shape[-1:], eps=epsilon),
        Rule(
            lambda use: each(use, "({in0} − {μ}) / {σ}" if centred else "{in0} / {σ}"),
            f"The norm brings each position's vector to one size: it {size} σ.",
        ),
        Rule(
            lambda use: each(use, "({g}" + " − {b}" * centred + " − {out} ⊙ {c}) / {σ}"),
            f"The norm undoes any {'shift or ' * centred}stretch of {{in0}}, so that part of the gradient is "
            f"taken out: {'b is its mean, and ' * centred}c is the mean of it times {{out}}.",
        ),
    )


RESCALE = Operation(
    "rescale",
    lambda x, gain, bias=None: x * gain if bias is None else torch.addcmul(bias, x, gain),
    Rule(
        lambda use: use.each("{in1} ⊙ {in0}" + " + {in2}" * (len(use.inputs) > 2)),
        "A learned gain lets each number be louder or quieter than the norm left it.",
    ),
    Rule("{g} ⊙ {in1}", "Each number's gradient is scaled by its gain."),
    Rule(
        lambda use: over_positions(use.each("{g} ⊙ {in0}"), use.g.values * use.inputs[0].values),
        "A gain serves every position, so its gradient is summed over them.",
    ),
    Rule(
        lambda use: over_positions(use.g, use.g.values),
        "A bias serves every position, so its gradient is summed over them.",
    ),
)


def _cut(
    name: str,
    compute: Callable[[Tensor], Tensor],
    cells: tuple[slice, slice],
    forward: str,
    backward: str,
    axes: Callable[..., tuple[str, ...]],
) -> Operation:
    """An operation that keeps some `cells` of a grid."""

    def padded(use: Use) -> Expression:
        origin = np.full(use.inputs[0].shape, -1)
        origin[cells] = places(use.output.shape)
        return Copy((use.g,), "pad(#0)", origin)

    taken = Rule(lambda use: Copy(use.inputs, f"{name}(#0)", places(use.inputs[0].shape)[cells]), forward)
    return Operation(name, compute, taken, Rule(padded, backward), axes=axes)


@cache
def part(head: int, width: int) -> Operation:
    first, last = head * width + 1, (head + 1) * width
    return _cut(
        "rows",
        lambda x: x[..., first - 1 : last],
        np.s_[first - 1 : last, :],
        f"This head takes rows {first} to {last} of {{in0}}.",
        f"The gradient goes back to rows {first} to {last} of {{in0}}.",
        lambda x: (*x[:-1], "head"),
    )


LAST = _cut(
    "last",
    lambda x: x[-1],
    np.s_[:, -1:],
    "The last position's vector predicts the next token. In training, every position predicts its own.",
    "Only the last position made this prediction. Attention will carry the gradient to the others.",
    lambda x: x[1:],
)


def angles(places: Tensor, width: int, base: float) -> Tensor:
    """(2, position, 1, width): cosines, and sines with the sign that `rotated` needs."""
    turns = places[:, None, None] * base ** -(torch.arange(0, width, 2, device=places.device) / width)
    cos, sin = turns.cos(), turns.sin()
    return torch.stack([torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)])


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    """Number i and number i + d/2 are a point in a plane, which turns further the later the position."""
    return torch.addcmul(x * angles[0], x.roll(x.shape[-1] // 2, -1), angles[1])


def rotate(angles: Tensor) -> Operation:
    def turned(x: Grid, sign: str) -> Expression:
        cos, sin = (
            Grid(Symbol(name), values[:, 0].T.numpy(force=True), x.rows, x.columns)
            for name, values in zip(("cos", "sin"), angles, strict=True)
        )
        swapped = Copy((x,), "swap(#0)", np.roll(places(x.shape), len(x.rows) // 2, 0))
        return Each((x, cos, swapped, sin), f"#0 ⊙ #1 {sign} #2 ⊙ #3")

    return Operation(
        "rotate",
        lambda x: rotated(x, angles.to(x.device)),  # A gradient check computes on the CPU.
        Rule(
            lambda use: turned(use.inputs[0], "+"),
            "Each number pairs with one in the other half, and the pair is turned by an angle that grows "
            "with the position (negative in the top half). So a score depends on how far apart two tokens "
            "are.",
        ),
        Rule(lambda use: turned(use.g, "−"), "The gradient is turned back by the same angles."),
    )


def _scaled(use: Use, left: Grid, right: Grid) -> Expression:
    root = Grid.scalar(Symbol("√d"), math.sqrt(use.inputs[0].rows.size))
    return Each((Product((left, right)), root), "(#0) / #1")


SCORES = Operation(
    "scores",
    lambda q, k: torch.einsum("pbd,kbd->pbk", q, k) / math.sqrt(q.shape[-1]),
    Rule(
        lambda use: _scaled(use, use.inputs[1].T, use.inputs[0]),
        "Each position's query (a column) is matched with every key (a row) by their dot product. Dividing "
        "by √d keeps the scores of long vectors small.",
    ),
    Rule(lambda use: _scaled(use, use.inputs[1], use.g), "A query's gradient is a blend of the keys it met."),
    Rule(
        lambda use: _scaled(use, use.inputs[0], use.g.T), "A key's gradient is a blend of the queries it met."
    ),
    axes=lambda q, _: (*q[:-1], "key"),
)


def _masked(use: Use) -> Expression:
    scores = use.inputs[0]
    later = np.tril(np.full(scores.shape, -np.inf), -1)
    return use.each("{in0} + {mask}", mask=Grid(Symbol("mask"), later, scores.rows, scores.columns))


MASK = Operation(
    "mask",
    lambda scores: scores + scores.new_full((len(scores),) * 2, -math.inf).triu(1)[:, None],
    Rule(_masked, "No position may see a later one, or it could copy its answer. So those scores become −∞."),
    Rule("{g}", "The gradient passes unchanged. A masked score had no weight, so its gradient is already 0."),
)

ATTEND = Operation(
    "softmax",
    lambda scores: scores.softmax(-1),
    Rule(softmax_of, "Softmax turns each column of scores into weights that add up to 1: where it looks."),
    Rule(
        lambda use: use.each(
            "{out} ⊙ ({g} − {c})", c=use.aside("c", (use.g.values * use.output.values).sum(0))
        ),
        "The weights of a column compete. What counts is how far each one's gradient lies from c, the "
        "column's mean gradient under those weights.",
    ),
)

WEIGH = Operation(
    "weigh",
    lambda pattern, v: torch.einsum("pbk,kbd->pbd", pattern, v),
    Rule(
        lambda use: Product(use.inputs[::-1]),
        "Each position takes a weighted mean of the values: most from the tokens that it looks at.",
    ),
    Rule(
        lambda use: Product((use.inputs[1].T, use.g)),
        "A weight's gradient is the dot product of the value that it fetched with the gradient arriving.",
    ),
    Rule(
        lambda use: Product((use.g, use.inputs[0].T)),
        "A value gets the gradient of each position that looked at it, in proportion to the look.",
    ),
    axes=lambda _, v: v,
)


def _joined(use: Use) -> Expression:
    slots, shape = [f"#{head}" for head in range(len(use.inputs))], use.inputs[0].shape
    origin = np.vstack([places(shape, head * math.prod(shape)) for head in range(len(slots))])
    return Copy(
        use.inputs, f"[{'; '.join(slots if len(slots) < 5 else [*slots[:2], '⋯', slots[-1]])}]", origin
    )


JOIN = Operation(
    "join",
    lambda *heads: torch.cat(heads, -1),
    Rule(_joined, "The heads' outputs are stacked into one vector for each position."),
    Rule(
        lambda use: Copy((use.g,), "rows(#0)", np.split(places(use.g.shape), len(use.inputs))[use.index]),
        "Stacking changed no number, so each head takes its own rows of the gradient.",
    ),
    axes=lambda first, *_: (*first[:-1], "heads"),
    variadic=True,
)
