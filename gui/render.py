"""nextword render: a picture of the real window, with no display."""

import json
import math
import os
import re
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from PySide6.QtCore import QEventLoop, QTimer, qInstallMessageHandler

from engine.api.errors import UserError
from engine.api.lesson import lesson_named
from engine.api.requests import Engine, Train, WriteFile
from engine.api.stepper import UNFOLDED
from engine.api.steps import number_of
from gui.app import application, opened
from gui.course.tutor import Tutor
from gui.export import png
from gui.preferences import Preferences
from gui.table_dialog import TableDialog
from gui.window import Window

PASS_PAGE = "One pass"


def run(engine: Engine, arguments: Namespace) -> None:
    lesson = lesson_named(arguments.lesson)
    size = re.fullmatch(r"(\d{3,4})[x×](\d{3,4})", arguments.size.lower())
    if not size:
        raise UserError(f"--size must be a width and a height such as 1280x720, not “{arguments.size}”.")
    if not 0 <= arguments.seconds < math.inf:
        raise UserError(f"--seconds must be a number from 0 up, not {arguments.seconds}.")
    page = arguments.page or (PASS_PAGE if arguments.step is not None else lesson.pages[0].title)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if windows := os.environ.get("WINDIR"):  # There the offscreen platform finds no fonts by itself.
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(windows, "Fonts")))
    application()
    qInstallMessageHandler(lambda *_: None)  # The offscreen platform warns of what it cannot show.
    # A picture should neither show nor change the user's own preferences and progress.
    with (
        TemporaryDirectory() as folder,
        opened(engine, lesson, theme=arguments.theme, preferences=Preferences(Path(folder))) as window,
    ):
        window.setMinimumSize(1, 1)  # With none, Qt would grow the window to what its layout would like.
        window.resize(int(size[1]), int(size[2]))
        _perform(window, arguments, page)
    if arguments.json:
        print(json.dumps({"path": str(arguments.out)}))


def _perform(window: Window, arguments: Namespace, page: str) -> None:
    context = window.context
    problems: list[str] = []
    context.noticed.connect(lambda text, problem: problems.append(text) if problem else None)

    def wait(until: Callable[[], object] = lambda: context.settled) -> None:
        loop, timer = QEventLoop(), QTimer(interval=20)
        timer.timeout.connect(lambda: loop.quit() if problems or until() else None)
        timer.start()
        loop.exec()
        timer.stop()
        if problems:
            raise UserError(problems[0])

    wait()
    if arguments.text:
        window.documents.open([arguments.text])
        wait()
    if dialog := window.findChild(TableDialog):
        # The window would now ask which column to predict, so that is the picture.
        if dialog.preview.candidates or not dialog.use.isEnabled():
            context.send(WriteFile(arguments.out, png(dialog.grab().toImage())))
            wait()
            return
        dialog.use.click()
        wait()
        if dialog in window.findChildren(TableDialog) and dialog.problem.text():
            raise UserError(dialog.problem.text())
    assert context.status
    titles = [each.title for each in context.status.lesson.pages]
    if page in titles:
        context.select(page=page)
    elif arguments.page or arguments.step is not None:
        raise UserError(f"This lesson has no page “{page}”. Its pages are {', '.join(titles)}.")
    if arguments.seconds > 0 and any(run.learns for run in context.status.runs):
        end = perf_counter() + arguments.seconds
        context.send(Train(True))
        wait(lambda: context.settled or perf_counter() > end)
        context.send(Train(False))
    if arguments.step is not None:
        context.select(step=max(arguments.step - 1, 0), level=UNFOLDED)
    if arguments.guide is not None:
        _guide(window.tutor, arguments.guide, arguments.solved, wait)
    wait()
    window.workspace.banner.hide()
    wait()

    context.send(WriteFile(arguments.out, png(window.grab().toImage())))
    wait()


def _guide(tutor: Tutor, number: int, solved: bool, wait: Callable[[Callable[[], object]], None]) -> None:
    steps = tutor.lesson.steps if tutor.lesson else ()
    if not 1 <= number <= len(steps):
        raise UserError(f"--guide cannot be {number}: this lesson has {len(steps)} steps.")

    def idle() -> bool:
        return tutor.context.settled and not tutor.busy

    tutor.index, tutor.hurried = number - 1, True
    tutor.guide(True)
    wait(idle)
    if not solved:
        return
    question = steps[number - 1].question
    if tutor.must_predict and question:
        tutor.answer(0)
    tutor.show()
    wait(idle)
    if question and (question.choices or question.answer is not None):
        facts = tutor.marked_by or tutor.facts()
        right = (index for index, choice in enumerate(question.choices) if choice.holds(facts))
        tutor.answer(next(right, 0) if question.choices else number_of(question.answer, facts) or 0)
        wait(idle)
