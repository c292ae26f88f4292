"""The top of the window: Train, One update, Reset, speed, and the numbers that matter now."""

from collections.abc import Callable, Sequence
from random import randrange

from PySide6.QtCore import QRectF, QSignalBlocker
from PySide6.QtGui import QKeySequence

from engine.api.comparison import GetFullScore
from engine.api.glossary import Term, look_up
from engine.api.lesson import lessons
from engine.api.requests import Command, Configure, Reply, Reset, SetSpeed, Train
from engine.api.scores import Evaluation, Score
from engine.api.status import RunStatus, Status
from gui import theme
from gui.context import Context
from gui.course.taught import taught
from gui.views.comparison.measures import BITS, PERPLEXITY, explained, repeated
from gui.views.poller import Poller
from gui.views.view import View
from gui.widgets.canvas import Canvas
from gui.widgets.controls import Panel, button, label, pad, row, slider
from gui.widgets.icons import icon
from gui.widgets.painter import Painter, text_width
from gui.widgets.prose import explanation
from gui.wording import GUESSING, number, percent, tip

SPEEDS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 0)
"""Updates a second. 0 is flat out."""

Readouts = Sequence[tuple[str, str]]


def readouts(run: RunStatus, score: Score | None) -> Readouts:
    evaluation = run.evaluation
    split = "Validation" if not evaluation or evaluation.valid else "Training"
    epoch = ("Epoch", f"{run.epoch:,.1f}" if run.epoch < 100 else f"{run.epoch:,.0f}")
    if "text" not in run.traits:
        shown = [("Updates", f"{run.step:,}"), epoch, (f"{split} loss", number(score.loss) if score else "–")]
        if score and score.accuracy is not None:
            if run.by_mistakes:
                shown[-1] = ("Cases wrong", f"{score.count * (1 - score.accuracy):,.0f} of {score.count:,}")
            guessing = run.baselines.get(run.split, 0)
            shown.append((f"{split} accuracy vs guessing", f"{score.accuracy:.0%} vs {guessing:.0%}"))
        if share := run.repeated.get(run.split):
            shown.append(("Repeats of training", percent(share)))
        return shown
    about = "≈ " * bool(score and score.sampled)
    scores = [(f"{split} perplexity", about + PERPLEXITY.text(score)), ("Bits per byte", BITS.text(score))]
    if share := split == "Validation" and "pretrained" not in run.traits and repeated(run, "valid"):
        scores.append(("Repeats", percent(share)))
    if "counts" in run.traits:
        return [("Stored n-grams", f"{run.parameters:,}"), *scores]
    if "pretrained" in run.traits:
        return [("Pretrained weights", f"{run.parameters:,}"), *(scores if score else ())]
    speed = float(f"{run.examples / run.seconds:.3g}") if run.step and run.seconds else 0
    return [("Tokens a second", f"{speed:,.0f}" if speed else "–"), epoch, *scores]


def terms_in(title: str) -> list[Term]:
    words = title.replace("Validation", "").replace("Training", "").partition(" vs ")[0].strip()
    return [
        term for term in (look_up(words), look_up("validation") if "Validation" in title else None) if term
    ]


class FullScore(Poller):
    """The curves score a short sample, which can be far off. A paused language model is scored in full."""

    def __init__(self, context: Context, answered: Callable[[], None]) -> None:
        super().__init__(context)
        self._answered = answered
        self._shown = False
        self._full: Score | None = None
        self._of: Evaluation | None = None

    def score(self, shown: bool) -> Score | None:
        """The fullest there is so far. More is asked for only while it is `shown`."""
        self._shown = shown
        self.sync()
        run = self.status.run
        return self._full if self._full and self.request() and self._of == run.evaluation else run.score

    def request(self) -> GetFullScore | None:
        status, run = self.status, self.status.run
        sampled = "text" in run.traits and run.trained and run.score and run.score.sampled
        # A guide's prose quotes the curve's figure, and a pretrained model takes seconds.
        spared = self.context.step or "pretrained" in run.traits
        idle = status.has_data and not (status.training or status.working)
        return GetFullScore() if self._shown and sampled and idle and not spared else None

    def receive(self, reply: Reply) -> None:
        if self.current:
            self._full, self._of = reply.value, self.status.run.evaluation
            self._answered()


class Transport(Panel):
    def __init__(self, context: Context, views: Callable[[], Sequence[View]]) -> None:
        super().__init__("transport")
        self._context = context
        self._views = views
        self._training: bool | None = None
        self._full = FullScore(context, self._follow)
        self.destroyed.connect(self._full.rest)  # The window is rebuilt when its scale changes.
        self._score: Score | None = None
        self.shown: Readouts = ()
        self.train = button("Train", self.toggle, "primary", "Train or pause (Space)")
        self.train.setMinimumWidth(theme.px(96))
        self.one_update = button(
            "One update", self.update_once, help="Learn from one batch, or from the pass on show (U)"
        )
        self.reset = button("Reset", self.start_again, help="Start again from the same weights (Ctrl+R)")
        self.speed = slider(
            "Speed", len(SPEEDS) - 1, len(SPEEDS) - 1, lambda at: context.send(SetSpeed(SPEEDS[at]))
        )
        self.speed.setFixedWidth(theme.px(96))
        self.speed.setToolTip(tip("Updates a second, from one to flat out ([ and ])"))
        self._speed_text = label(role="muted", size=12)
        self._speed_text.setFixedWidth(theme.px(56))
        self._numbers = Canvas("Readouts", self._paint, inert=True)
        self._numbers.pointed.connect(self._explain)
        for each in (self.train, self.one_update, self.reset):
            each.setFixedHeight(theme.px(32))
        layout = row(
            self.train,
            self.one_update,
            self.reset,
            label("  Speed", "muted", 12),
            self.speed,
            self._speed_text,
        )
        layout.addWidget(self._numbers, 1)
        pad(layout, 12, 4, 16, 4)
        self.setLayout(layout)
        self.setFixedHeight(theme.px(54))
        context.changed.connect(self._follow)
        context.reported.connect(self._follow)

    def toggle(self) -> None:
        if self._training:
            self._context.pause()
        else:
            self._context.send(Train(True))

    def update_once(self) -> None:
        self._context.update_once(next(filter(None, (view.one_update() for view in self._views())), None))

    def start_again(self) -> None:
        self._discard_training(Reset(), "Back at the start.")

    def new_seed(self) -> None:
        seed = randrange(1, 10_000)
        self._discard_training(Configure({"seed": seed}), f"Starting again from seed {seed}.")

    def _discard_training(self, command: Command[object], said: str) -> None:
        """One stray click can do this, so say what happened and the way back."""
        context = self._context
        key = QKeySequence("Ctrl+Z").toString(QKeySequence.SequenceFormat.NativeText)
        context.send(command, lambda _: context.notify(f"{said} Undo ({key}) brings back what was there."))

    def _follow(self) -> None:
        status = self._context.status
        if status is None:
            return
        if status.training != self._training:
            self._training = status.training
            self.train.setText("Pause" if status.training else "Train")
            self.train.setIcon(icon("pause" if status.training else "play", theme.colour.on_accent))
            self.reset.setIcon(icon("restore", theme.colour.ink))
        apart = (
            self._context.step and not status.training and {view.apart for view in self._views()} == {True}
        )
        for control in (self.train, self.one_update, self.speed):
            control.setEnabled(status.has_data and any(run.learns for run in status.runs) and not apart)
        self.reset.setEnabled(status.has_data)
        self._speed_text.setText(f"{status.speed:,g} / s" if status.speed else "flat out")
        if not self.speed.isSliderDown():
            with QSignalBlocker(self.speed):
                self.speed.setValue(min(range(len(SPEEDS)), key=lambda at: abs(SPEEDS[at] - status.speed)))
        from_views = (view.readouts() for view in self._views() if not status.training)
        offered = next(filter(None, from_views), None)
        self._score = self._full.score(shown=not offered)
        shown = self._known(offered or readouts(status.run, self._score), status)
        if shown != self.shown:
            self.shown = shown
            self._numbers.setAccessibleDescription(", ".join(" ".join(pair) for pair in shown))
            self._numbers.update()

    def _known(self, shown: Readouts, status: Status) -> Readouts:
        """While the course guides, a number waits until it has been taught. Own data gets all."""
        step = self._context.step
        if not step or status.lesson.id not in lessons() or status.opened == status.data:
            return shown
        known = taught(status.lesson.id, step.title)
        return [each for each in shown if all(term.name in known for term in terms_in(each[0]))]

    def _explain(self, title: str | None) -> None:
        """A number's tooltip: the terms in its title, and what else bears on it."""
        status, title = self._context.status, title or ""
        more = ""
        if status and "guessing" in title:
            more = f"“Guessing” is {GUESSING}."
        elif status and "text" in status.run.traits and title.endswith(("perplexity", "byte", "Repeats")):
            more = explained(status.run, self._score)
        self._numbers.setToolTip("".join(map(explanation, terms_in(title))) + tip(more))

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        right = rect.right()
        for title, value in reversed(self.shown):
            width = max(text_width(title, 11), text_width(value, 18, bold=True), theme.px(62))
            if right - width < 0:
                return
            place = QRectF(right - width, 2, width, rect.height() * 0.38)
            painter.caption(place, title, "right")
            painter.text(place.translated(0, rect.height() * 0.47), value, align="right", size=18, bold=True)
            self._numbers.spot(QRectF(place.x(), 0, width, rect.height()), title)
            right -= width + theme.px(20)
