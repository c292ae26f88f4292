"""Starting the application."""

import builtins
import gc
import os
import signal
import socket
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread
from time import perf_counter

from PySide6.QtCore import QLoggingCategory, QSize, QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication

from engine.api.home import log_unexpected
from engine.api.lesson import HOME, Lesson, lesson_named, lessons
from engine.api.requests import Engine, OpenLesson
from gui.menus import build_menus
from gui.preferences import Preferences
from gui.recovery import RecoveryOffer
from gui.window import Window

COLLECT_MS = 2000
CLOSING_SECONDS = 1.4
"""How long the engine may take over its last saves once the window has closed."""

# PySide reads the source of every module imported after it, to look for options that we do not use.
# That adds a third to the time that torch takes to load.
builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
# An untrained model of bytes writes in any script, and Qt would list in the terminal each font that lacks it.
QLoggingCategory.setFilterRules("qt.text.font.db.info=false")


def run(engine: Engine, arguments: Namespace) -> None:
    lesson = lesson_named(arguments.lesson) if arguments.lesson else None
    app = application()
    with opened(engine, lesson, arguments.files, resume=True) as window, _closed_by_signals(window):
        sys.excepthook = lambda _, error, __: window.context.notify(log_unexpected(error), problem=True)
        app.exec()
        window.close()
        closed = perf_counter()
        if not engine.join(CLOSING_SECONDS) or perf_counter() - closed > CLOSING_SECONDS / 2:
            # Nothing can interrupt an import or a kernel, and an ordinary exit would take too long now.
            os._exit(0)
    gc.freeze()  # Spares the exit a search of all torch's objects.


@contextmanager
def _closed_by_signals(window: Window) -> Iterator[None]:
    """Ctrl-C in the terminal, or a request to end, closes the window in the usual way."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        # Python handles a signal only while it runs, so the socket wakes it from Qt's loop.
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: (reader.recv(64), window.close(), QApplication.exit()))
        signal.set_wakeup_fd(writer.fileno())
        before = {kind: signal.signal(kind, lambda *_: None) for kind in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(-1)
            for kind, handler in before.items():
                signal.signal(kind, handler)


def application() -> QApplication:
    app = QApplication.instance() or QApplication(["nextword"])
    assert isinstance(app, QApplication)
    app.setApplicationName("Nextword")
    return app


@contextmanager
def opened(
    engine: Engine,
    lesson: Lesson | None = None,
    files: Sequence[Path] = (),
    theme: str = "",
    preferences: Preferences | None = None,
    resume: bool = False,
    size: QSize | None = None,
) -> Iterator[Window]:
    """The window on show, on a lesson and then on any files, with the engine running behind it.

    It shows the free workspace or, with `resume`, the screen that the user last saw: at first the start page.
    """
    window = Window(engine, theme, preferences, size)
    build_menus(window)
    if resume and not files:
        contents = not lesson and window.preferences.text("contents") != "no"
        window.tutor.guide(bool(lesson) or (window.preferences.text("guiding") == "yes" and not contents))
        window.tutor.show_contents(contents)
    lesson = lesson or lessons().get(window.preferences.text("lesson")) or lesson_named(HOME["text"])
    window.show()
    # Python's collector must not run on the engine's thread, where it could destroy Qt objects.
    gc.disable()
    collector = QTimer(window, interval=COLLECT_MS)
    collector.timeout.connect(collect)
    collector.start()
    try:
        window.context.send(OpenLesson(lesson), lambda _: _ready(window, files))
        QApplication.processEvents()
        engine.start()
        yield window
    finally:
        collector.stop()
        window.close()
        engine.join()
        gc.unfreeze()
        gc.enable()


def _ready(window: Window, files: Sequence[Path]) -> None:
    # The libraries' own objects live for ever, and going through them all would stall the window.
    gc.freeze()
    # The typesetter takes a tenth of a second to load, which the first formula should not wait for.
    Thread(target=import_module, args=("ziamath",), daemon=True).start()
    for offer in window.findChildren(RecoveryOffer):
        offer.look(asked=False)
    if files:
        window.documents.open(files)


def collect() -> None:
    """What the automatic collector would have done by now."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    due = [generation for generation in range(3) if counts[generation] > thresholds[generation]]
    if due:
        gc.collect(due[-1])
