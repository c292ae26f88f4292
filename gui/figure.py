"""A card's figure alone: its pictures and words, without its frame, buttons and boxes."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtGui import QColor, QPainter, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QComboBox,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QScrollArea,
    QWidget,
)

from gui import theme
from gui.card import Card
from gui.widgets.canvas import Canvas

CONTROLS = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QProgressBar)
MARGIN = 10
"""Around the figure, and the most that is left of a gap where controls were."""


class Figure:
    def __init__(self, card: Card) -> None:
        self.title, self.caption = card.view.title, card.hint.text()
        # Of the title bar only keys to colours belong, which are canvases.
        keys = [each for each in card.findChildren(Canvas) if not card.view.isAncestorOf(each)]
        found = [(each, _seen(each, card)) for each in (*keys, *_content(card.view)) if each.isVisible()]
        found = [(each, seen) for each, seen in found if not seen.isEmpty()]
        margin = theme.px(MARGIN)
        left = min((seen.left() for _, seen in found), default=0) - margin
        # Each part moves up by the gaps above it.
        lifts, lift, bottom = {}, 0, None
        for widget, seen in sorted(found, key=lambda pair: pair[1].top()):
            lift += seen.top() - margin if bottom is None else max(seen.top() - bottom - margin, 0)
            lifts[widget], bottom = lift, max(bottom or 0, seen.bottom() + 1)
        self._parts = [
            (
                widget,
                seen.topLeft() - QPoint(left, lifts[widget]),
                seen.translated(-widget.mapTo(card, QPoint())),
            )
            for widget, seen in found
        ]
        right = max((seen.right() + 1 for _, seen in found), default=0)
        self.size = QSize(right - left + margin, (bottom or 0) - lift + margin)

    def __bool__(self) -> bool:
        """False for a card that holds only controls."""
        return any(not isinstance(widget, QLabel) for widget, _, _ in self._parts)

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(QRect(QPoint(), self.size), QColor(theme.colour.card))
        for widget, at, part in self._parts:
            Canvas.exporting = True
            try:
                widget.render(painter, at, QRegion(part), QWidget.RenderFlag(0))
            finally:
                Canvas.exporting = False
            widget.update()  # Its buttons' spots come back with the next paint.


def _seen(widget: QWidget, card: Card) -> QRect:
    """The part that no scroll area cuts off, in the card's coordinates."""
    seen, each = card.rect(), widget
    while each is not card:
        seen &= each.rect().translated(each.mapTo(card, QPoint()))
        each = each.parentWidget() or card
    return seen


def _content(parent: QWidget) -> Iterator[QWidget]:
    """In the order of painting."""
    naming = set(_labels_of_controls(parent.layout()))
    for child in parent.children():
        if not isinstance(child, QWidget) or child.isWindow() or child in naming or _is_control(child):
            continue
        if isinstance(child, QAbstractScrollArea) and not isinstance(child, QScrollArea):
            yield child.viewport()
            continue
        if isinstance(child, Canvas) or (isinstance(child, QLabel) and child.text()):
            yield child
        yield from _content(child)


def _is_control(widget: QWidget) -> bool:
    if isinstance(widget, Canvas):
        return widget.control
    return isinstance(widget, CONTROLS) or (isinstance(widget, QPlainTextEdit) and not widget.isReadOnly())


def _labels_of_controls(layout: QLayout | None) -> Iterator[QWidget]:
    """One-line labels that share a layout with a control, and with no picture."""
    if layout is None or not (parent := layout.parentWidget()):
        return
    # Not `itemAt`: PySide remembers an item that Qt has deleted, and mistakes a later widget for it.
    widgets = [each for each in parent.children() if isinstance(each, QWidget) and layout.indexOf(each) >= 0]
    if any(map(_is_control, widgets)) and not any(
        isinstance(each, Canvas | QAbstractScrollArea) for each in widgets
    ):
        yield from (each for each in widgets if isinstance(each, QLabel) and not each.wordWrap())
    for inner in layout.children():
        if isinstance(inner, QLayout):
            yield from _labels_of_controls(inner)
