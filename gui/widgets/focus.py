"""Where the keyboard is: showing it, and holding on to it."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QWidget

from gui import theme
from gui.widgets.painter import Painter


def by_tab(event: QFocusEvent) -> bool:
    return event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


def paint_focus_ring(painter: Painter, rect: QRectF) -> None:
    painter.box(rect.adjusted(1, 1, -1, -1), None, theme.colour.accent, 6, 2)


@contextmanager
def keeping_focus(panel: QWidget) -> Iterator[None]:
    """Around making a panel's controls afresh. Left to Qt, the focus would jump to some other panel."""
    focused = panel.window().focusWidget()
    if focused is None or not panel.isAncestorOf(focused):
        yield
        return
    old = set(panel.findChildren(QWidget))
    panel.setFocus()
    yield
    for widget in panel.findChildren(type(focused)):
        if widget not in old and widget.accessibleName() == focused.accessibleName():
            widget.setFocus()
