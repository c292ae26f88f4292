"""A chip for each part of the open fold, after the folds around it. A bar above shows the whole pass."""

from functools import partial
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF

from engine.api.stepper import Part, Phase
from gui import theme
from gui.views.stepper.base import TraceView
from gui.widgets.canvas import Canvas
from gui.widgets.painter import Painter, text_width

GAP = 2


def phase_colour(phase: Phase) -> str:
    colour = theme.colour
    return {"backward": colour.backward, "update": colour.good, "after": colour.good}.get(
        phase, colour.accent
    )


class Timeline(Canvas):
    control = True

    def __init__(self, view: TraceView) -> None:
        super().__init__("Timeline of the pass", self._draw)
        self.view = view
        self.setFixedHeight(theme.px(36))
        self._first = 0

    def _draw(self, painter: Painter, rect: QRectF) -> None:
        if not (playhead := self.view.playhead):
            return
        parts, (*folds, current) = playhead.siblings, playhead.trace.path
        now, level = parts.index(current), len(folds) + 1
        titles = [_title(part) + " ▾" * bool(part.parts) for part in parts]
        widths = [text_width(title, 11.5) + theme.px(9) + GAP for title in titles]
        if folds or sum(widths) > rect.width() or any(part.parts for part in parts):
            widths = [max(width, theme.px(28)) for width in widths]
            self._overview(painter, QRectF(0, 0, rect.width(), theme.px(9)), playhead.trace.outline, current)
            rect = rect.adjusted(0, theme.px(12), 0, 0)
        else:
            rect = rect.adjusted(0, 4, 0, -4)
        for depth, fold in enumerate(folds, 1):
            title, colour = f"{_title(fold)} ▴", phase_colour(fold.phase)
            chip = QRectF(rect.x(), rect.y(), text_width(title, 11.5, True) + theme.px(10), rect.height())
            painter.box(chip.adjusted(0.5, 0.5, -0.5, -0.5), None, colour, 5)
            painter.text(chip, title, colour, size=11.5, bold=True)
            self.spot(chip, ("fold", depth), click=partial(self._go, fold.span.start, depth))
            rect.setLeft(chip.right() + 2 * GAP)
        shown = self._window(widths, now, rect.width())
        spare, x = (rect.width() - sum(widths[index] for index in shown)) / len(shown), rect.x()
        for index in shown:
            part, chip = parts[index], QRectF(x, rect.y(), widths[index] + spare - GAP, rect.height())
            x, start = chip.right() + GAP, part.span.start
            strength = 1 if index == now else 0.2 if index < now or self.hovered == start else 0.07
            painter.box(chip, theme.tint(phase_colour(part.phase), strength), radius=5)
            ink = theme.colour.on_accent if index == now else None if index < now else theme.colour.muted
            painter.text(chip.adjusted(-3, 0, 3, 0), titles[index], ink, size=11.5, bold=index == now)
            self.spot(chip, start, click=partial(self._go, start, level + bool(part.parts)))

    def _window(self, widths: list[float], now: int, room: float) -> range:
        """It scrolls only when the cursor nears an end, so that chips stay put under the pointer."""
        edges = [0, *accumulate(widths)]
        first = max(min(self._first, now - 2), 0)
        while first < now and edges[min(now + 3, len(widths))] - edges[first] > room:
            first += 1
        while first and edges[-1] - edges[first - 1] <= room:
            first -= 1
        self._first = first
        last = max(index for index in range(first, len(widths) + 1) if edges[index] - edges[first] <= room)
        return range(first, max(last, first + 1))

    def _overview(self, painter: Painter, rect: QRectF, outline: Part, current: Part) -> None:
        pitch = rect.width() / len(outline.span)
        for part in outline.parts:
            bar = QRectF(part.span.start * pitch, 2, max(len(part.span) * pitch - 1, 1), rect.height() - 4)
            passed = part.span.start <= current.span.start
            painter.box(bar, theme.tint(phase_colour(part.phase), 0.6 if passed else 0.25), radius=2)
        mark = QRectF(
            current.span.start * pitch, 0.5, max(len(current.span) * pitch - 1, 3), rect.height() - 1
        )
        painter.box(mark, theme.colour.ink, radius=2)

        def go(at: QPointF) -> None:
            self.view.go_to(int(at.x() / pitch))

        self.spot(rect.adjusted(0, 0, 0, 3), "overview", click=go, drag=go)

    def _go(self, index: int, level: int, _: QPointF) -> None:
        self.view.go_to(index, level if level != self.view.context.selection.get("level", 1) else 0)


def _title(part: Part) -> str:
    return part.title if len(part.title) <= 14 else f"{part.title[:13]}…"
