"""The real window, on the X server in DISPLAY. Parts: launch, book, pause, live, hour, each text size."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from engine.api.lesson import lesson_named, lessons
from engine.api.requests import Configure, OpenFiles, Reset, SaveModel, Train
from engine.worker import Worker
from gui.app import application, opened
from tests.benchmarks.breadth import SIZES, write_text
from tests.benchmarks.common import header, row, verdict, wanted
from tests.benchmarks.live import against_headless, one_learner
from tests.memory import resident_megabytes

LIVE_UPDATES = 2500
LAUNCH = """
import time, main
from gui.window import Window

def painted(self, event):
    if not hasattr(self, "painted"):
        self.painted = True
        print(time.time(), flush=True)
    elif self.context.status and self.workspace.cards and self.context.client.idle:
        print(time.time(), flush=True)
        QTimer.singleShot(0, self.close)
    QTimer.singleShot(20, lambda: self.update(0, 0, 1, 1))

from PySide6.QtCore import QTimer
Window.paintEvent = painted
main.main(["--lesson", "rnn"])
"""


class Session:
    """A window, with every gap of its event loop measured by a 5 ms heartbeat."""

    def __init__(self, window):
        self.window, self.context = window, window.context
        self.beats = []
        self.heart = QTimer(window, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self.heart.timeout.connect(lambda: self.beats.append(perf_counter()))
        self.heart.start()
        self.wait()

    def wait(self, until=None, seconds=600):
        """Returns how long it took for `until` to hold, or else for the window to settle."""
        start, loop, timer = perf_counter(), QEventLoop(), QTimer(interval=10)
        over = until or (lambda: self.context.settled)
        timer.timeout.connect(lambda: loop.quit() if over() or perf_counter() - start > seconds else None)
        timer.start()
        loop.exec()
        timer.stop()
        return perf_counter() - start

    def do(self, request, until=None):
        self.context.send(request)
        return self.wait(until)

    def train(self, seconds):
        self.context.send(Train(True))
        self.wait(lambda: False, seconds)

    def gaps(self):
        """The 99th percentile and the longest, in milliseconds, since the last call."""
        gaps, self.beats = np.diff([*self.beats, perf_counter()] * (len(self.beats) > 0) or [0, 0]) * 1000, []
        return float(np.percentile(gaps, 99)), float(gaps.max())

    def view(self, attribute):
        return next((view for view in self.window.workspace.views if hasattr(view, attribute)), None)


@contextmanager
def session(lesson="rnn"):
    application()
    with opened(Worker(recovery=True), lesson_named(lesson)) as window:
        made = Session(window)
        made.gaps()
        yield made
        made.heart.stop()


def limit(what, measured, most, unit):
    row(
        what,
        f"{measured:.2f} {unit}" if unit == "s" else f"{measured:.1f} {unit}",
        f"{most} {unit}",
        verdict(measured <= most),
    )


def launch(options):
    times = []
    for _ in range(options.repeats):
        start = time.time()
        lines = subprocess.check_output(
            [sys.executable, "-c", LAUNCH], cwd=Path(__file__).parents[2], text=True
        )
        times.append([float(line) - start for line in lines.split()[:2]])
    limit("Launch: window painted", median(each[0] for each in times), 1, "s")
    limit("Launch: first lesson usable", median(each[1] for each in times), 3, "s")


def book(path, folder):
    with session() as user:
        context = user.context

        def gaps(doing):
            usual, longest = user.gaps()
            row(
                f"Event-loop gap, {doing}: 99%; longest",
                f"{usual:.0f}; {longest:.0f} ms",
                "50; 150 ms",
                verdict(usual < 50 and longest <= 150),
            )

        def previewed():
            view = user.view("threshold")
            return view and view.answer and view.answer.name == path.name

        def started():
            view = user.view("alternatives")
            return (
                view and view.answer and view.answer.samples[0].tokens and len(context.status.run.history) > 1
            )

        limit("Open a 1 MB book: preview", user.do(OpenFiles((path,)), previewed), 0.5, "s")
        limit("Train: first curve point and sample", user.do(Train(True), started), 2, "s")
        gaps("reading, counting and starting")
        user.train(8)
        gaps("training, scoring and sampling")
        user.window.transport.toggle()
        limit("Pause", 1000 * user.wait(lambda: not context.status.training), 150, "ms")
        user.wait()
        user.do(SaveModel(folder / "model"))
        gaps("saving")
        user.heart.stop()
        start, loop = process_time(), QEventLoop()
        QTimer.singleShot(5000, loop.quit)
        loop.exec()
        limit("Paused: share of a core", (process_time() - start) / 5 * 100, 1, "%")
        user.train(1)
        limit("Reset while training", 1000 * user.do(Reset(), lambda: not context.status.run.step), 150, "ms")
        ticket = context.send(OpenFiles((write_text(folder / "long.txt", SIZES["10MB"], 50_000),)))
        user.wait(lambda: False, 0.15)
        context.client.cancel(ticket)
        answered = []
        context.send(Train(False), answered.append)
        limit("Cancel while reading 10 MB", 1000 * user.wait(lambda: answered), 150, "ms")


LARGEST = {
    "Elman, 4,096 units": {"model": "rnn", "hidden": 4096},
    "LSTM, 4,096 units": {"model": "lstm", "hidden": 4096},
    "LSTM, 2 layers of 3,072": {"model": "lstm", "hidden": 3072, "depth": 2},
    "GRU, 24 layers, 256 steps": {"model": "gru", "hidden": 32, "depth": 24, "bptt": 256, "batch": 8},
    "Window, batch of 8,192": {"model": "window", "hidden": 1024, "batch": 8192},
    "Transformer, context 2,048": {"model": "transformer", "hidden": 512, "context": 2048, "batch": 2},
}


def pause(path):
    """Until the lab confirms it: the slowest of several presses, at moments spread over an update."""
    for title, settings in LARGEST.items():
        with session() as user:
            context = user.context
            user.do(OpenFiles((path,)))
            user.do(Configure(settings))
            waits = []
            for seconds in (0.3, 0.7, 1.3, 2.1, 3.4):
                user.do(Train(True), lambda context=context: context.status.training)
                user.wait(lambda: False, seconds)
                context.pause()
                waits.append(user.wait(lambda context=context: not context.pausing))
                user.wait(lambda: False, 0.3)
                shown = context.status.run.step
                user.wait(lambda: False, 1)
                assert context.status.run.step == shown
            limit(f"Pause: {title}", 1000 * max(waits), 150, "ms")
            user.train(1)
            stopped = user.do(Reset(), lambda context=context: not context.status.training)
            limit(f"Reset stops training: {title}", 1000 * stopped, 150, "ms")


def hour(path):
    """Memory while the recurrent lesson trains with its first page live, and recovery files being written."""
    header("Minutes", "Updates", "Memory (MB)")
    with session() as user:
        user.heart.stop()
        user.do(OpenFiles((path,)))
        user.do(Configure({"stop": "never"}))
        for minutes in range(5, 65, 5):
            user.train(300)
            row(minutes, f"{user.context.status.run.step:,}", resident_megabytes())


def pages(size, folder):
    """Every page of every lesson on text, after a little training."""
    path = write_text(folder / f"{size}.txt", SIZES[size], int(20 * SIZES[size] ** 0.5))
    for lesson in lessons().values():
        if lesson.configs()[0].kind.family != "text":
            continue
        with session(lesson.id) as user:
            times = [f"open {user.do(OpenFiles((path,))):.1f}"]
            user.train(1)
            user.context.select(page=lesson.pages[0].title)
            times.append(f"{lesson.pages[0].title} {user.do(Train(False)):.1f}")
            for page in lesson.pages[1:]:
                user.context.select(page=page.title)
                times.append(f"{page.title} {user.wait():.1f}")
            if lesson.id == "rnn":
                times.append(f"save {user.do(SaveModel(folder / 'model')):.1f}")
                times.append(f"load {user.do(OpenFiles((folder / 'model',))):.1f}")
            row(size, lesson.id, ", ".join(times), "{:.0f}; {:.0f}".format(*user.gaps()))


def run(options):
    if not os.environ.get("DISPLAY") and sys.platform == "linux":
        print("Skipped: it needs an X server. Try xvfb-run.")
        return
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["NEXTWORD_HOME"] = str(folder / "home")
        header("In the window", "Measured", "Target", "")
        if wanted(options, "launch"):
            launch(options)
        if wanted(options, "book", "data"):
            book(options.data / "books" / "shakespeare.txt", folder)
        if wanted(options, "pause", "data"):
            pause(options.data / "books" / "alice.txt")
        if wanted(options, "live", "data"):
            lesson = one_learner(lesson_named("rnn"), LIVE_UPDATES)
            novel = options.data / "books" / "pride.txt"
            against_headless(lesson, [page.title for page in lesson.pages], options.repeats, (novel,))
        if wanted(options, "hour", "data"):
            hour(options.data / "books" / "pride.txt")
        header("Text", "Lesson", "Seconds until each page is complete", "Gap: 99%; longest (ms)")
        for size in SIZES:
            if wanted(options, size):
                pages(size, folder)
