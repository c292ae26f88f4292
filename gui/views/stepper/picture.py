"""The cards that picture a pass: the live network, and the one that steps through it."""

from functools import partial
from time import perf_counter

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QKeySequence, QShortcut

from engine.api.stepper import PickExample
from gui import theme
from gui.context import Context
from gui.views.stepper.base import TensorCanvas, TraceView
from gui.views.stepper.blocks import Blocks
from gui.views.stepper.graph import paint_graph
from gui.views.stepper.network import Network
from gui.views.stepper.playhead import Playhead
from gui.views.stepper.stage import Stage
from gui.views.stepper.timeline import Timeline
from gui.views.stepper.unrolled import Unrolled
from gui.widgets.colour_key import ColourKey
from gui.widgets.controls import Caption, TextField, Tick, button, column, row, toggle
from gui.widgets.icons import icon
from gui.widgets.painter import Painter
from gui.wording import tip

FLOW_SECONDS = 0.6
PLAY_MS = 1300
FRAME_MS = 25


class ForwardPassView(TraceView):
    title = "Network"
    steps = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.flow: float | None = None
        self.picture = TensorCanvas(self, "The network", self._paint)
        self.example = TextField("Example", "Type an example")
        self.example.setMinimumWidth(theme.px(200))
        self.example.setMaximumWidth(theme.px(400))
        greedy = self.example.sizePolicy()
        greedy.setHorizontalStretch(1)  # It takes the spare room before the card's empty hint does.
        self.example.setSizePolicy(greedy)
        self.example.setToolTip(tip("Type any example. To choose its target, put that after an arrow: ->"))
        self.example.display(context.selection.get("example", ""))
        self.example.committed.connect(self._typed)
        self.another = button("Another", self._pick, "small", "Take another example from the training data")
        self.slides = {
            name: button(text, partial(self._slide, name), "small", f"Slide on by the {name} word")
            for name, text in (("true", "Slide"), ("predicted", "By guess"))
        }
        self.note = Caption("the plain equations, with the latest weights" * (not self.steps))
        key = ColourKey(70, ("−", "+"))
        key.setToolTip(tip("Each block is on its own scale. Gradients are framed in violet."))
        self.footer = row(self.note, key)
        self.body = column(self.picture, self.footer, spacing=2)
        slides = self.slides.values() if self.steps and "text" in self.status.run.traits else ()
        self.controls = [self.example, self.another, *slides]
        self.setLayout(self.body)

    def show_playhead(self, playhead: Playhead, moved: bool) -> None:
        self.example.display(playhead.trace.example)
        self.picture.update()

    def _typed(self, text: str) -> None:
        self.picture.setFocus()  # So that the arrow keys step again.
        self.context.select(example=text, revealed=None)

    def _pick(self) -> None:
        count = self.context.selection.get("picked", 0) + 1
        self.context.send(PickExample(count), lambda text: self.context.select(example=text, picked=count))

    def _slide(self, name: str) -> None:
        if self.trace and name in self.trace.slides:
            self.context.select(example=self.trace.slides[name], slid=True)

    def _paint(self, painter: Painter, rect: QRectF, playhead: Playhead) -> None:
        stage = Stage(painter, self.picture, playhead, self.flow)
        line = QRectF(rect.x(), rect.bottom() - theme.px(14), rect.width(), theme.px(14))
        painter.text(line, playhead.trace.note, theme.colour.problem, "left", 11)
        rect.adjust(2, 2, -2, -2 - line.height() * bool(playhead.trace.note))
        if self.kind == "Graph":
            paint_graph(stage, rect)
        else:
            attends = playhead.with_role("attention pattern")
            (Unrolled if playhead.trace.times else Blocks if attends else Network)(stage, rect).paint()

    @property
    def kind(self) -> str:
        """Unless the user has chosen, an opened layer of a stack is shown as a graph."""
        path = (
            self.trace.path
            if self.trace and (self.trace.times or "attention" in self.status.run.traits)
            else ()
        )
        usual = "Graph" if len(path) > 1 and path[-1].scope and not path[-1].parts else "Network"
        return str(self.context.selection.get("picture") or usual) if self.steps else "Network"


class PassView(ForwardPassView):
    title = "One pass"
    steps = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.timeline = Timeline(self)
        self.previous = button("◂ Previous", lambda: self.move_by(-1), "small", "One step back (Left)")
        self.next = button("Next ▸", lambda: self.move_by(1), "small", "One step on (Right)")
        self.play = button("", self.toggle, "small", "Play or pause the pass (P)")
        for each in (self.previous, self.play, self.next):
            each.setFixedHeight(theme.px(28))
        self.pictures = {
            name: toggle(name, partial(context.select, picture=name), "") for name in ("Network", "Graph")
        }
        self.as_trained = Tick("As it trains")
        self.as_trained.setToolTip(tip("Add the dropout masks and the sampled softmax that training uses"))
        self.as_trained.clicked.connect(lambda on: context.select(as_trained=on, step=0, revealed=None))
        self.footer.addWidget(self.as_trained)
        self.body.addLayout(row(self.previous, self.timeline, self.next, self.play, spacing=5))
        self.player = QTimer(self, interval=PLAY_MS)
        self.player.timeout.connect(self._play_on)
        self._frames = QTimer(self, interval=FRAME_MS)
        self._frames.timeout.connect(self._animate)
        self._moved_at = 0.0
        QShortcut(QKeySequence("P"), self, self.toggle)
        self.play.setIcon(icon("play"))
        self.controls = [*self.controls, *self.pictures.values()]

    def follow(self) -> None:
        super().follow()
        self.as_trained.setChecked(self.options.as_trained)
        for name, each in self.pictures.items():
            each.setChecked(name == self.kind)

    def show_playhead(self, playhead: Playhead, moved: bool) -> None:
        super().show_playhead(playhead, moved)
        self.timeline.update()
        # A guided reader meets the update's details only on stepping into the update.
        detailed = not self.context.step or playhead.step.phase in ("update", "after")
        self.note.setText(playhead.trace.update * detailed)
        self.as_trained.setVisible(
            playhead.trace.differs_in_training and (detailed or self.options.as_trained)
        )
        self.picture.setAccessibleDescription(f"{playhead.step.text}. {playhead.step.sentence}")
        if moved:
            self._moved_at, self.flow = perf_counter(), None
            self._frames.start()

    @property
    def playing(self) -> bool:
        return self.player.isActive()

    @playing.setter
    def playing(self, on: bool) -> None:
        (self.player.start if on else self.player.stop)()
        self.play.setIcon(icon("pause" if on else "play"))

    def toggle(self) -> None:
        self.playing = bool(self.playhead) and not self.playing
        if self.playing and self.playhead:
            self.go_to(self.playhead.part.span.stop % len(self.playhead.trace.outline.span))

    def _play_on(self) -> None:
        if self.playhead and not self.playhead.hidden:
            if self.playhead.part.span.stop == self.playhead.trace.outline.span.stop:
                self.toggle()
            self.move_by(1)

    def _animate(self) -> None:
        share = (perf_counter() - self._moved_at) / FLOW_SECONDS
        self.flow = share if share < 1 else None
        if self.flow is None:
            self._frames.stop()
        self.picture.update()
