"""Works the real window through its widgets, as a person would."""

from contextlib import contextmanager
from time import monotonic
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QComboBox

from engine.api.requests import GetStatus, Train
from gui import theme
from gui.pace import FRAME_MS
from gui.table_dialog import TableDialog
from gui.workspace import view_class

PATIENCE_SECONDS = 120
LAYOUT_ROUNDS = 5
"""Each round of events lays out one more level of widgets."""


class Painting(QObject):
    """Painting each passing state of the window would take most of the tests' time."""

    SECONDS = 2

    def __init__(self, window):
        super().__init__(window)
        self._held, self._last = False, monotonic()

    @contextmanager
    def seldom(self, since):
        window, self._last = self.parent(), max(self._last, since)
        window.installEventFilter(self)
        try:
            yield
        finally:
            window.removeEventFilter(self)
            if self._held:
                self._held = False
                QApplication.postEvent(
                    window, QEvent(QEvent.Type.UpdateRequest), Qt.EventPriority.LowEventPriority.value
                )

    def eventFilter(self, _, event):
        if event.type() != QEvent.Type.UpdateRequest:
            return False
        self._held = monotonic() < self._last + self.SECONDS
        if not self._held:
            self._last = monotonic()
        return self._held


class User:
    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.context = window.context
        self.problems = []
        self._painting = Painting(window)
        self.context.noticed.connect(lambda text, problem: problem and self.problems.append(text))
        self.settle()

    @property
    def status(self):
        return self.context.status

    @property
    def untried(self):
        """The lesson's things to try that have not ticked themselves off."""
        return [each.text for each in self.status.lesson.tries if each.text not in self.window.sidebar.done]

    @property
    def at_rest(self):
        """Nothing is on its way from the lab, and the guide has taken in what came."""
        return self.context.settled and not self.window.tutor._timer.isActive()

    def wait(self, until):
        """Until the condition holds, with the window laid out and painted."""
        self._run_until(lambda: until() and self._draw() and until())

    def settle(self):
        """Wait for the window to catch up with the lab.

        Training never lets it, so then the window gets the status, and the cards their answers to that.
        """
        status = self._round_trip()
        if status and status.training:
            for _ in ("status", "answers"):
                self._wait_for_replies()
            self._draw()
        else:
            self.wait(lambda: self.at_rest)

    def _round_trip(self):
        answered = []
        self.context.send(GetStatus(), answered.append)
        self._run_until(lambda: answered)
        return answered[0]

    def _wait_for_replies(self):
        waiting = self.context.client._waiting
        due = set(waiting)
        self._run_until(lambda: due.isdisjoint(waiting))

    def _run_until(self, until):
        start = monotonic()
        while not until():
            waited = monotonic() - start
            assert waited < PATIENCE_SECONDS, "it never happened"
            with self._painting.seldom(start):
                # Most waits are over at once, and looking often would slow the long ones.
                self.qtbot.wait(min(1 + int(100 * waited), 30))
                self.context.client._timer.timeout.emit()  # Replies need not wait for the next poll.

    def _draw(self):
        for _ in range(LAYOUT_ROUNDS):
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return True

    def view(self, name):
        return next(view for view in self.window.workspace.views if type(view) is view_class(name))

    def press(self, button):
        """A button, or the text of one that is on show."""
        if isinstance(button, str):
            buttons = self.window.findChildren(QAbstractButton)
            button = next(each for each in buttons if each.isVisible() and each.text() == button)
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def turn_to(self, title):
        """A page. Pressing “Train” by name would start training instead."""
        self.press(next(tab for tab in self.window.workspace.tabs.buttons() if tab.text() == title))

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        field.insert(text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def choose(self, choice, title):
        index = choice.findText(title, Qt.MatchFlag.MatchFixedString)
        assert index >= 0, f"{title} is not on offer"
        choice.setCurrentIndex(index)
        choice.activated.emit(index)
        self.settle()

    def set(self, name, value):
        """Change a setting in the panel on the right. A list's entry goes by its title."""
        if name not in self.window.settings.rows:
            self.press("Advanced")
        control = self.window.settings.rows[name].control
        if isinstance(control, QComboBox):
            self.choose(control, value)
        elif not isinstance(control, QCheckBox):
            self.type(control, str(value))
        elif control.isChecked() != value:
            control.click()
            self.settle()

    @property
    def preview(self):
        """That of a table, if one is on show."""
        return next((each for each in self.window.findChildren(TableDialog) if each.isVisible()), None)

    def use_columns(self, **roles):
        """Give columns of the preview other roles, by name, and go on."""
        self.wait(lambda: self.preview)
        names = [column.name for column in self.preview.preview.columns]
        for name, role in roles.items():
            self.choose(self.preview.choices[names.index(name)], role)
        self.press(self.preview.use)

    def spot(self, canvas, key):
        canvas.repaint()
        return next(spot for spot in canvas.spots if spot.key == key).centre.toPoint()

    def click(self, canvas, key):
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=self.spot(canvas, key))
        self.settle()

    def hover(self, canvas, key):
        canvas.point_at(self.spot(canvas, key).toPointF())
        canvas.repaint()
        self.settle()

    def train(self, until):
        """Press Train, and pause once `until(status)` holds or training stops by itself."""
        QTest.mouseClick(self.window.transport.train, Qt.MouseButton.LeftButton)
        self._round_trip()
        self.wait(lambda: self.context.settled or until(self.status))
        self.context.send(Train(False))
        self.settle()

    def train_to(self, updates):
        """Flat out, to exactly that many. Where `train` stops depends on the computer's speed."""
        # On a busy computer, frames at the usual rate would leave training next to no time.
        with patch.dict(FRAME_MS, dict.fromkeys(FRAME_MS, 400)):
            self.context.send(Train(True, updates, 0))
            self.wait(lambda: self.at_rest)
        self.context.send(Train(False))
        self.settle()

    def pixels(self, widget):
        """(height, width, 3)"""
        image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]

    def count(self, widget, colour, within=12):
        """How many of the widget's pixels have about this colour."""
        return int((np.abs(self.pixels(widget) - theme.rgb(colour)).max(-1) <= within).sum())
