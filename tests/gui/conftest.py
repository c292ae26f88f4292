import threading
from contextlib import ExitStack
from weakref import WeakSet

import pytest
import shiboken6
from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtWidgets import QApplication

from engine.api.lesson import lesson_named
from engine.worker import Worker
from gui.app import opened
from tests.gui.user import User


@pytest.fixture(autouse=True)
def one_sweep_worker(monkeypatch, forked_workers):
    """The other cores are busy with other tests."""
    monkeypatch.setattr("engine.sweeps.runner.usual_workers", lambda *_: 1)


@pytest.fixture
def launch(qtbot, home, monkeypatch):
    """Opens the real window on a lesson, and returns a `User` at it."""
    threads = set(threading.enumerate())
    timers, start = WeakSet(), QTimer.start
    monkeypatch.setattr(QTimer, "start", lambda timer, *wait: timers.add(timer) or start(timer, *wait))
    with ExitStack() as stack:

        def launch(lesson, *files, size=(1280, 720), theme="light", resume=False, recovery=False):
            lesson = lesson and lesson_named(lesson)
            window = stack.enter_context(
                opened(Worker(recovery), lesson, files, theme, resume=resume, size=QSize(*size))
            )
            stack.callback(windows.append, window)
            return User(qtbot, window)

        windows = []
        yield launch
    for window in windows:
        shiboken6.delete(window)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(threading.enumerate()) <= threads, "a thread leaked"
    assert not [timer for timer in timers if shiboken6.isValid(timer) and timer.isActive()], "a timer leaked"
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()], "a window leaked"
    log = home / "errors.log"
    assert not log.exists(), log.read_text()
