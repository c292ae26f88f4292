"""Random actions on the real window: no exception, no Qt warning, no hang and no growth in memory.

NEXTWORD_MONKEY sets the number of actions, and NEXTWORD_MONKEY_SEED the seed. With -s it reports as it goes.
"""

import gc
import os
import traceback
from collections import Counter, deque
from statistics import median

import pytest
from PySide6.QtCore import QEvent, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QLabel

from engine.api.jobs import finish
from engine.api.lesson import lessons
from engine.api.requests import GetStatus, OneUpdate, OpenLesson, Train
from engine.api.sweeps.requests import PauseSweep
from engine.experiments.checkpoints import UndoStep
from engine.experiments.run import Run
from engine.lab.dispatch import answer
from engine.lab.lab import Lab, LessonState
from gui.views import VIEWS
from gui.views.view import View
from tests.gui.monkey import MARKUP, Monkey
from tests.memory import allocated_megabytes, resident_megabytes

ACTIONS = int(os.environ.get("NEXTWORD_MONKEY", 500))
SEED = int(os.environ.get("NEXTWORD_MONKEY_SEED", 0))
OFFSCREEN_ONLY = "This plugin does not support"
ROUND = 1000
SPARE = 8
"""A few views keep a run of their own."""


def unowned(window):
    """Views that are gone from the window, and runs that neither a lesson nor its Undo holds."""
    for _ in ("views", "their controls"):
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.unfreeze()
    gc.collect()
    everything = gc.get_objects()
    owned = set(window.findChildren(View))
    for each in everything:
        if type(each) in (LessonState, UndoStep):
            for experiment in filter(None, (each.experiment, getattr(each, "start", None))):
                owned.update(experiment.runs)
    found = {each for each in everything if issubclass(type(each), (Run, View))}
    del everything
    gc.freeze()  # As the window had it.
    return found - owned


def taken_for_markup(window):
    """Labels and tooltips in which Qt would obey the tags of a user's text."""
    for label in window.findChildren(QLabel):
        if MARKUP in label.text() and label.textFormat().name != "PlainText":
            yield f"a label shows {label.text()!a:.80} as markup"
    for widget in QApplication.allWidgets():
        if MARKUP in widget.toolTip():
            yield f"a tooltip shows {widget.toolTip()!a:.80} as markup"


@pytest.mark.timeout(240 + ACTIONS)
def test_monkey(launch, qtbot, request, tmp_path, monkeypatch):
    def at_leisure(lab, *alone, work=Lab.work):
        """Actions land in mid-run all the same, and flat out the runs would take a core to themselves."""
        wait = work(lab, *alone)
        return 0.04 if wait == 0 and lab.training else wait

    monkeypatch.setattr(Lab, "work", at_leisure)
    for updates in (1, 2, 3):  # So that it starts with a list of earlier work.
        lab = Lab(recovery=True)
        for each in (OpenLesson(lessons()["xor"]), *[OneUpdate()] * updates):
            finish(answer(lab, each))
        lab.recovery.finish()
        lab.recovery.close()
    user = launch("xor", recovery=True)
    strays = unowned(user.window)
    monkey = Monkey(user, tmp_path, SEED)
    recent, faults, sizes = deque(maxlen=6), {}, []
    popups = QTimer(user.window, interval=50)
    popups.timeout.connect(monkey.dismiss_popup)
    popups.start()

    def record(kind, text):
        if kind not in faults:
            faults[kind] = "\n".join([*recent, text])
            print(faults[kind], flush=True)

    before = qInstallMessageHandler(lambda _, __, text: OFFSCREEN_ONLY in text or record(text[:40], text))
    request.addfinalizer(lambda: qInstallMessageHandler(before))

    def round_trip():
        answered = []
        user.context.send(GetStatus(), answered.append)
        user.wait(lambda: answered)

    for count in range(1, ACTIONS + 1):
        with qtbot.captureExceptions() as caught:
            if count % (450 // len(lessons())) == 0 and not monkey.visited >= lessons().keys():
                monkey.change_lesson()
                user.settle()
            recent.append(f"{count} {monkey.act()}")
            # Half the time the next action lands before the lab has answered this one.
            round_trip() if monkey.dice.random() < 0.5 else QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        for _, error, trace in caught:
            record(str(traceback.extract_tb(trace)[-1:]), "".join(traceback.format_exception(error)))
        for text in taken_for_markup(user.window) if count % 10 == 0 else ():
            record(text, text)
        if count % ROUND == 0:
            # Listing all objects would break a tuple that the lab's thread was still building.
            user.context.send(Train(False))
            user.settle()
            leaks = Counter(type(each).__name__ for each in unowned(user.window) - strays)
            sizes.append((resident_megabytes(), allocated_megabytes()))
            widgets = len(QApplication.allWidgets())
            memory = "{} MB resident, {} in use".format(*sizes[-1])
            print(f"{count:,}: {memory}, {widgets} widgets, not owned: {dict(leaks)}", flush=True)

    popups.stop()
    user.context.send(PauseSweep())
    user.context.send(Train(False))
    user.settle()
    while dialog := monkey.dialog():  # A hand-out asks for its file only once it is written.
        dialog.reject()
    print(f"{len(monkey.seen)} of {len(VIEWS)} views seen, {len(user.problems)} refusals")
    assert not faults, "\n\n".join(faults.values())
    assert monkey.visited >= lessons().keys()
    leaks = [type(each).__name__ for each in unowned(user.window) - strays]
    assert len(leaks) <= SPARE, leaks
    # Each lesson's models and their undo steps fill up first. After that, memory must level off.
    if len(sizes) >= 10:
        quarter = len(sizes) // 4
        resident, in_use = zip(*sizes, strict=True)
        assert min(resident[-quarter:]) <= 1.15 * max(resident[quarter : 2 * quarter])
        assert median(in_use[-quarter:]) <= 1.05 * max(in_use[quarter : 2 * quarter])
