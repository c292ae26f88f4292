"""The key-value cache growing as a transformer writes, beside a recurrent state, which does not."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QTimer

from engine.api.arrays import Floats
from engine.api.attention import MOST_TOKENS, GetMemories, Memories, Memory
from engine.api.scale import BYTES
from gui import theme
from gui.context import Context
from gui.views.attention.marks import bare, paint_slanted, quoted
from gui.views.attention.prompting import PromptView
from gui.views.view import Table
from gui.widgets.chart import Curve, LineChart
from gui.widgets.columns import band, columns
from gui.widgets.controls import button, column, row, toggle
from gui.widgets.frame import Scale
from gui.widgets.painter import Painter
from gui.wording import byte_size, number

PACE_MS = 140


class CacheView(PromptView[Memories]):
    title = "What it keeps as it writes"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.one = button("Write one", lambda: self.write(1), "small", "Write one more token")
        self.more = toggle("Keep writing", self._step, "Write token after token")
        self._pace = QTimer(self, singleShot=True, interval=PACE_MS)
        self._pace.timeout.connect(self._step)
        self.canvas = self.picture("The cache and the state", self._paint)
        self.chart = LineChart(Scale("tokens read", whole=True), Scale())
        layout = column(row(self.prompt, self.one, self.more, self.back, spacing=6))
        layout.addWidget(self.canvas, 3)
        layout.addWidget(self.chart, 2)
        self.setLayout(layout)

    def request(self) -> GetMemories:
        return GetMemories(self.subject, self.head)

    def rest(self) -> None:
        super().rest()
        self._pace.stop()

    @property
    def playing(self) -> bool:
        return self.more.isChecked()

    @playing.setter
    def playing(self, on: bool) -> None:
        self.more.setChecked(on)

    def _step(self) -> None:
        if self.more.isChecked():
            self.write(1)

    def display(self, answer: Memories) -> None:
        self.show_prompt(answer.passage)
        count, cache = len(answer.cache.sizes), answer.cache
        both = [each for each in (cache, answer.state) if each]
        most = BYTES * max(each.sizes.max() for each in both)
        unit, name = (1e3, "kilobytes") if most < 9e5 else (1e6, "megabytes")
        curves = [
            Curve(each.title, np.arange(count) + 1, BYTES * each.sizes / unit, self.colour_of(each.title))
            for each in both
        ]
        self.chart.up = Scale(f"{name} kept")
        self.chart.display(curves, (0, max(count, 30)), (0, 1.1 * most / unit))
        moved = len(cache.labels) < count
        usual = (
            "earlier tokens have left its context"
            if moved
            else "each token adds a key and a value to every head"
        )
        self.hinted.emit(answer.passage.note or usual)
        self.context.report(
            cached_tokens=len(cache.labels),
            cache_numbers=int(cache.sizes[-1]),
            cache_per_token=int(cache.sizes[0]),
            tokens_written=len(self.subject.written),
            **({"state_numbers": int(answer.state.sizes[-1])} if answer.state else {}),
        )
        self.more.setChecked(self.more.isChecked() and count < MOST_TOKENS)
        if self.more.isChecked() and not self._pace.isActive():
            self._pace.start()

    def tabulate(self, answer: Memories) -> Table:
        both = [each for each in (answer.cache, answer.state) if each]
        rows = zip(answer.passage.labels, *(each.sizes.tolist() for each in both), strict=True)
        return [("token", *(each.title for each in both)), *rows]

    def _paint(self, painter: Painter, rect: QRectF, answer: Memories) -> None:
        left, right = columns(rect, (3, 1), theme.px(20))
        cache, line, top = answer.cache, theme.px(18), theme.px(84)
        config = self.status.run.config
        self._paint_title(
            painter, left, cache, f"shown: head {answer.head}, one of {config.depth * config.heads}"
        )
        count, margin = len(cache.labels), theme.px(44)
        room = left.adjusted(margin, top, -theme.px(16), 0)
        pitch = room.width() / min(max(-(-count // 32) * 32, 32), config.context)
        half = (room.height() - 4) / 2
        for index, (name, values) in enumerate(cache.parts.items()):
            slots = band(room, index * (half + 4), half)
            painter.box(slots, None, theme.colour.grid)
            painter.caption(QRectF(left.x(), slots.y(), margin - 6, half), name, "right")
            self._paint_numbers(
                painter, QRectF(slots.x(), slots.y(), pitch * count, half), name, values, cache
            )
        every, letters = int(theme.px(13) / pitch) + 1, config.tokens == "char"
        for place in range(count - 1, -1, -every):
            foot, last = QPointF(room.x() + (place + 0.5) * pitch, room.y() - 4), place == count - 1
            paint_slanted(painter, foot, bare(cache.labels[place]), theme.px(50), 11, last, letters)
        painter.box(
            QRectF(room.x() + (count - 1) * pitch, room.y(), pitch, room.height()),
            None,
            theme.colour.ink,
            1,
            1.5,
        )
        if not answer.state:
            painter.text(right, "Add a recurrent model to see its state here.", theme.colour.muted, wrap=True)
            return
        self._paint_title(painter, right, answer.state, "shown: all of it")
        strip = QRectF(right.x() + margin, room.y(), theme.px(22), room.height())
        painter.caption(QRectF(right.x(), strip.y(), margin - 6, strip.height()), "state", "right")
        self._paint_numbers(painter, strip, "state", answer.state.parts["state"], answer.state)
        painter.box(strip, None, theme.colour.ink, 1, 1.5)
        beside = QRectF(
            strip.right() + 10, strip.y(), right.right() - strip.right() - 10, strip.height() - line
        )
        painter.text(beside, "Each token rewrites this one column.", theme.colour.muted, "left", wrap=True)
        painter.colour_scale(band(beside, beside.height(), line), ends=("−", "+"))

    def _paint_title(self, painter: Painter, rect: QRectF, memory: Memory, shown: str) -> None:
        line, size = theme.px(18), int(memory.sizes[-1])
        painter.name(
            band(rect, 0, line), f"{memory.title}: {size:,} numbers", self.colour_of(memory.title), True
        )
        painter.caption(
            band(rect, line, line).adjusted(theme.px(16), 0, 0, 0), f"{byte_size(BYTES * size)}; {shown}"
        )

    def _paint_numbers(
        self, painter: Painter, rect: QRectF, name: str, values: Floats, memory: Memory
    ) -> None:
        limit = float(np.percentile(np.abs(values[:, :8]), 98))  # Old columns keep their colours.
        painter.heatmap(rect, values, limit)

        def tip(index: int, place: int) -> str:
            whose = f" of {quoted(memory.labels[place])}" if memory.labels else ""
            value = number(float(values[index, place]), 4)
            return f"{name}{whose} [{index}] = {value}\nfull colour is ±{limit:.2f}"

        self.canvas.cells(rect, name, values.shape, tip)
