"""How classes are coloured, and which sentence, split and models the views share."""

from collections.abc import Sequence

from engine.api.scores import Split
from engine.api.status import Status
from gui import theme
from gui.context import Context


def class_colours(classes: Sequence[str]) -> list[str]:
    """Positive and negative keep the colours that those words have everywhere else."""
    colour = theme.colour
    named = {"positive": colour.positive, "negative": colour.negative, "neutral": colour.muted}
    if named.keys() >= set(map(str.lower, classes)):
        return [named[name.lower()] for name in classes]
    return [theme.class_colour(index) for index in range(len(classes))]


def choose_sentence(context: Context, text: str, earlier: str = "") -> None:
    """The stepper follows it too."""
    context.select(sentence=text, example=text, earlier=earlier)


def models_on_show(status: Status, room: float) -> range:
    """As many as there is room for side by side, with the active one among them."""
    count = max(int(room), 1)
    return range(len(status.runs))[max(status.active + 1 - count, 0) :][:count]


def chosen_split(context: Context) -> Split:
    split: Split = context.selection.get("split", "valid")
    return split
