"""What every view is: it says when it applies and what it needs, and draws the answer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

import shiboken6
from pydantic import BaseModel
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from engine.api.errors import UserError
from engine.api.requests import Command, Reply
from engine.api.settings import checked
from gui import theme
from gui.context import Context
from gui.views.poller import Poller
from gui.widgets.canvas import Canvas, Size
from gui.widgets.controls import Note, TextField, column, toggle
from gui.widgets.painter import Painter

A = TypeVar("A")
S = TypeVar("S", bound=BaseModel)
Table = Sequence[Sequence[str | float | None]]
"""A header row, then the rows."""


class View(Poller, QWidget):
    title: ClassVar[str]
    hint: ClassVar[str] = ""
    needs: ClassVar[str] = ""
    """Traits that the active model must have: `a b` is both, `a|b` is either."""
    snug: ClassVar[bool] = False
    """For a form: a row of such views is as high as they need, whatever its share of the page."""
    apart: ClassVar[bool] = False
    """Whether Train has no bearing on it. A step of such views does not offer Train."""
    controls: Sequence[QWidget] = ()
    """Small widgets for the card's title bar."""
    playing = False
    """Whether it is moving on by itself, which it goes on doing when the window is rebuilt."""

    hinted = Signal(str)
    """Replaces the hint beside the card's title."""
    failed = Signal(str)
    """A problem to show in the card, or nothing once it is over."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.destroyed.connect(partial(_delete_unplaced, vars(self)))
        self.latest: object = None
        """The last answer, for a lesson's step to quote."""
        self._boxes: dict[str, TextField] = {}
        self._switches: dict[str, QPushButton] = {}
        self._known: dict[str, object] = {}

    def colour_of(self, title: str) -> str:
        """A model's own. Mixtures have none."""
        pairs = zip(self.status.runs, theme.run_colours(self.status), strict=True)
        return next((colour for run, colour in pairs if run.title == title), theme.colour.muted)

    def is_new(self, name: str, value: object) -> bool:
        """Whether it differs from the last under that name. `follow` asks this before any costly work."""
        new = name not in self._known or self._known[name] != value
        self._known[name] = value
        return new

    def selecting(self, **values: Any) -> Callable[[QPointF], None]:
        """A click that changes the selection."""
        return lambda _: self.context.select(**values)

    def entry(self, key: str, placeholder: str, *resets: str) -> TextField:
        """A box for a text of the selection. Enter takes it, and drops what was picked in the last."""
        field, context = TextField(key.capitalize(), placeholder), self.context
        field.returnPressed.connect(lambda: context.select(**{key: field.text()}, **dict.fromkeys(resets)))
        return self.showing(key, field)

    def showing(self, key: str, field: TextField) -> TextField:
        """Has a box show a text of the selection, also when a lesson's step changes that."""
        text = self._known[f"box {key}"] = self.context.selection.get(key, "")
        field.setText(str(text or ""))
        self._boxes[key] = field
        return field

    def toggling(self, key: str, text: str, help: str) -> QPushButton:
        """A button that turns an entry of the selection on and off, and stays pressed while it is on."""
        context = self.context
        self._switches[key] = toggle(
            text, lambda: context.select(**{key: not context.selection.get(key)}), help
        )
        return self._switches[key]

    def follow(self) -> None:
        """Called often, whenever the status or the selection changes, so keep it cheap."""

    def draw(self, answer: Any) -> None:
        """Show the answer to `request`."""

    def table(self) -> Table | None:
        """The numbers behind the picture."""
        return None

    def readouts(self) -> Sequence[tuple[str, str]]:
        """Titles and numbers that should take the top bar while this view is on show."""
        return ()

    def one_update(self) -> Command[None] | None:
        """What One update should do while this view is on show, if not the usual."""
        return None

    def sync(self) -> None:
        for key, field in self._boxes.items():
            if self.is_new(f"box {key}", text := self.context.selection.get(key, "")):
                field.display(str(text or ""))
        for key, switch in self._switches.items():
            switch.setChecked(bool(self.context.selection.get(key)))
        self.follow()
        super().sync()

    def receive(self, reply: Reply) -> None:
        self.failed.emit(reply.problem)
        if not reply.problem:
            self.draw(reply.value)
        self.latest = reply.value
        self.context.answered.emit()

    def painting_seconds(self) -> float:
        return sum(canvas.seconds for canvas in self.findChildren(Canvas))

    def with_setting(self, settings: S, name: str, value: Any) -> S:
        """With one value changed, or None for its default. A bad value is reported, and changes nothing."""
        values = {key: each for key, each in (dict(settings) | {name: value}).items() if each is not None}
        try:
            return checked(type(settings), values)
        except UserError as problem:
            self.context.notify(str(problem), problem=True)
            return settings


class AnswerView(View, Generic[A]):
    """Keeps the latest answer, which its pictures wait for. A new answer or selection repaints them."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.answer: A | None = None
        self._problem = ""
        self.failed.connect(self._forget)
        context.selected.connect(self._repaint)

    def picture(
        self, name: str, paint: Callable[[Painter, QRectF, A], object], size: Size = None, inert: bool = False
    ) -> Canvas:
        """A canvas that paints the answer."""

        def paint_answer(painter: Painter, rect: QRectF) -> None:
            if self.answer is not None:
                paint(painter, rect, self.answer)
            elif not self._problem:
                painter.note(rect, self.placeholder())

        return Canvas(name, paint_answer, size, inert)

    def placeholder(self) -> str:
        """What the pictures say until there is an answer."""
        return ""

    def display(self, answer: A) -> None:
        """Show what the pictures do not, such as the hint."""

    def tabulate(self, answer: A) -> Table | None:
        """The numbers behind the picture."""
        return None

    def draw(self, answer: A | None) -> None:
        self.answer = answer
        if answer is not None:
            self.display(answer)
        self.follow()
        self._repaint()

    def _repaint(self) -> None:
        for canvas in self.findChildren(Canvas):
            canvas.update()

    def table(self) -> Table | None:
        return None if self.answer is None else self.tabulate(self.answer)

    def _forget(self, problem: str) -> None:
        """An old picture must not pass for the answer to a question that failed."""
        self._problem = problem
        if problem:
            self.draw(None)


class PictureView(AnswerView[A]):
    """A view that is one picture of its answer."""

    usual_size: ClassVar[Size] = None

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = self.picture(self.title, self.paint, self.usual_size)
        self.body = column(self.canvas, spacing=6)
        self.setLayout(self.body)

    def paint(self, painter: Painter, rect: QRectF, answer: A, /) -> None:
        raise NotImplementedError


class TypedView(PictureView[A]):
    """One picture of a text, under the box that it is typed in and a note on how it was read."""

    box: ClassVar[tuple[str, ...]]
    """The arguments of `entry`."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.field, self.note = self.entry(*self.box), Note()
        self.body.insertWidget(0, self.field)
        self.body.insertWidget(1, self.note)
        self.setTabOrder(self.field, self.canvas)


def _delete_unplaced(attributes: dict[str, Any], *_: object) -> None:
    """A control that a view made but never showed has no parent, and its signals would keep both alive."""
    for value in attributes.values():
        for each in value.values() if isinstance(value, dict) else [value]:
            if isinstance(each, QWidget) and shiboken6.isValid(each) and each.parent() is None:
                each.deleteLater()
