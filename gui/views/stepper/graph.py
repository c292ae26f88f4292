"""The computation graph, with the value and the gradient on each node. It shows one fold at a time."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QRectF

from engine.api.stepper import Quantity
from gui import theme
from gui.views.stepper.playhead import Playhead
from gui.views.stepper.stage import Stage
from gui.widgets.columns import band, nearby
from gui.widgets.diagram import curve, left_of, right_of
from gui.widgets.painter import around, text_width

SIGNS = {"affine": "× +", "add": "+", "multiply": "⊙", "dropout": "drop", "concat": "join", "flatten": "join"}
SIGNS |= {
    "subtract": "−",
    "sigmoid": "σ",
    "average": "mean",
    "relu": "ReLU",
    "layer norm": "norm",
    "RMS norm": "norm",
}
MOST_NODES = 4
"""In a column with more, weights that the step is not about shrink to their names."""
NARROWEST = 88
"""A graph whose columns would be narrower is shown in part, around the step."""


class Slot(NamedTuple):
    quantity: Quantity
    whole: bool
    """False for a mere name tag, so that a value from far back needs no long wire."""


def _depths(quantities: Mapping[str, Quantity]) -> dict[str, int]:
    """The longest path to each, among these alone."""
    found: dict[str, int] = {}
    for key, quantity in quantities.items():
        found[key] = 1 + max((found[part] for part in quantity.inputs if part in found), default=0)
    return found


def _in_fold(playhead: Playhead, quantity: Quantity) -> bool:
    """Whether it is in the step's layer and time step. A pass that does not fold is shown whole."""
    if len(playhead.trace.outline.parts) == len(playhead.trace.outline.span):
        return True
    scopes = ("output", "") if playhead.scope == "output" else (playhead.scope,)
    return quantity.scope in scopes and quantity.time in (None, playhead.time)


def _columns(playhead: Playhead) -> list[list[Slot]]:
    """Each quantity stands just before its first use, and its name again before any later one."""
    made = {key: each for key, each in playhead.trace.quantities.items() if each.kind == "computed"}
    computed = {key: each for key, each in made.items() if _in_fold(playhead, each)}
    # Folds within this one, such as heads, are not drawn, but they keep its two ends apart.
    nested = f"{playhead.scope}."
    ordered = {key: each for key, each in made.items() if key in computed or each.scope.startswith(nested)}
    depth = {key: level for key, level in _depths(ordered).items() if key in computed}
    for key in reversed(computed):
        for part in _inputs(playhead, computed[key]):
            users = (user.key for user in computed.values() if part in user.inputs)
            depth[part] = min(depth[user] for user in users) - 1
    about = (playhead.step.key, *playhead.step.through[:1])
    used = {*about, *(part for key in about for part in playhead[key].inputs)}
    columns: list[list[Slot]] = [[]]
    for level in sorted(set(depth.values()), reverse=True):
        # In the order of their users, so that few wires cross.
        fed = (part for node in columns[-1] if node.whole for part in _inputs(playhead, node.quantity))
        keys = dict.fromkeys([*fed, *(key for key in depth if depth[key] == level)])
        spare = {key for key in keys if playhead[key].kind == "parameter" and len(keys) > MOST_NODES} - used
        columns.append([Slot(playhead[key], depth[key] == level and key not in spare) for key in keys])
    return columns[:0:-1]


def _inputs(playhead: Playhead, quantity: Quantity) -> list[str]:
    """The keys of its inputs, as far as the picture of this fold shows them."""
    if not _in_fold(playhead, quantity):
        return []
    averaged = quantity.operation == "average"
    return [key for key in quantity.inputs if not averaged or playhead[key].time == playhead.time]


def _in_view(stage: Stage, columns: list[list[Slot]], width: float) -> range:
    count = min(len(columns), max(int(width / theme.px(NARROWEST)), 3))
    at = {node.quantity.key: index for index, nodes in reversed(list(enumerate(columns))) for node in nodes}
    step = stage.playhead.step
    # A step backward is about the wire from its user, wherever that is.
    wanted = (stage.canvas.view.selected, *step.through[:1], step.key)
    middle = next((at[key] for key in wanted if key in at), 0)
    return nearby(middle, count, len(columns))


def _stack(nodes: list[Slot], room: QRectF) -> dict[str, QRectF]:
    """A name is the smallest and a matrix the tallest. In a crowded column they all shrink alike."""
    heights = [
        theme.px(27 if not whole else 88 if min(each.value.shape) > 1 else 58) for each, whole in nodes
    ]
    shrink = min((room.height() - 4 * len(nodes)) / sum(heights), 1)
    gap = min((room.height() - shrink * sum(heights)) / len(nodes), theme.px(30))
    places, y = {}, room.center().y() - (shrink * sum(heights) + gap * (len(nodes) - 1)) / 2
    for (quantity, whole), height in zip(nodes, heights, strict=True):
        width, tall = (
            (room.width(), height * shrink) if whole else (theme.px(44), min(height * shrink, theme.px(19)))
        )
        places[quantity.key] = around(room.right() - width / 2, y + height * shrink / 2, width, tall)
        y += height * shrink + gap
    return places


def paint_graph(stage: Stage, rect: QRectF) -> None:
    playhead, columns = stage.playhead, _columns(stage.playhead)
    shown = _in_view(stage, columns, rect.width())
    line = band(rect, 0, theme.px(12))
    if len(shown) < len(columns):  # The arrows get a line of their own.
        rect = rect.adjusted(0, line.height(), 0, 0)
    across = rect.width() / len(shown)
    width = min(across * 0.7, theme.px(104))
    places = [
        _stack(nodes, around(rect.left() + (index + 0.5) * across, rect.center().y(), width, rect.height()))
        for index, nodes in enumerate(columns, -shown.start)
    ]
    for index in range(max(shown.start, 1), min(shown.stop + 1, len(columns))):
        for quantity, whole in columns[index]:
            for part in _inputs(playhead, quantity) if whole else ():
                wire = curve(right_of(places[index - 1][part]), left_of(places[index][quantity.key]))
                stage.link(wire, *_ends(playhead, playhead[part], quantity))
    for index in shown:
        for quantity, whole in columns[index]:
            (_node if whole else _tag)(stage, quantity, places[index][quantity.key])
    stage.painter.caption(line, "◂ earlier" * (shown.start > 0))
    stage.painter.caption(line, "later ▸" * (shown.stop < len(columns)), "right")


def _ends(playhead: Playhead, source: Quantity, user: Quantity) -> tuple[list[str], list[str]]:
    """What a wire joins. The gradient of a cross-entropy goes from L through y to z in one step."""
    skipped = source.inputs if source.role == "output" and not source.gradient else ()
    through_y = user.role == "output" and playhead.backward
    onward = (key for key, each in playhead.trace.quantities.items() if through_y and user.key in each.inputs)
    return [source.key, *skipped], [user.key, *onward]


def _tag(stage: Stage, quantity: Quantity, rect: QRectF) -> None:
    key, radius = quantity.key, rect.height() / 2
    stage.painter.box(rect, theme.colour.page, theme.colour.faint, radius)
    stage.title(rect, key, size=11)
    stage.ring(rect, key, radius=radius + 2)
    stage.canvas.tensor_spot(rect, key, (key, "tag", rect.x()), stage.playhead.describe(key))


def _node(stage: Stage, quantity: Quantity, rect: QRectF) -> None:
    key, playhead, painter = quantity.key, stage.playhead, stage.painter
    fill = theme.colour.card if quantity.kind == "computed" else theme.colour.page
    painter.box(rect, fill, theme.colour.faint, 7 if quantity.kind == "computed" else 2)
    stage.canvas.tensor_spot(
        rect, key, (key, "node"), f"{quantity.operation or quantity.kind}\n{playhead.describe(key)}"
    )
    inner, name = rect.adjusted(4, 2, -4, -3), str(quantity.symbol)
    if rect.height() >= theme.px(36):
        head = band(inner, 0, min(inner.height() * 0.38, theme.px(15)))
        inner.setTop(head.bottom())
        sign = "loss" if quantity.role == "loss" else SIGNS.get(quantity.operation, quantity.operation)
        if sign and text_width(name, 13, True) + text_width(sign, 10) + 5 < head.width():
            painter.text(head, sign, theme.colour.muted, "right", 10)
            head.setWidth(text_width(name, 13, True) + 2)
    else:
        head = inner.translated(-2, 0)
        head.setWidth(min(text_width(name, 11, True) + 3, inner.width() - 4))
        inner.setLeft(head.right() + 1)
    stage.title(head, key, size=13 if rect.height() >= theme.px(36) else 11)
    half, lying = band(inner, 0, inner.height() / 2 - 0.5), quantity.value.columns.size == 1
    if quantity.words and half.height() > 10:
        words = quantity.words
        painter.text(inner, words[0] if len(words) == 1 else f"{len(words)} words", size=11.5)
    elif value := playhead.value(key):
        stage.heat(value, half, lying)
    else:
        stage.small(half, "?")
    if gradient := playhead.gradient(key):
        stage.heat(gradient, half.translated(0, half.height() + 1), lying)
    stage.ring(rect, key, radius=9)
