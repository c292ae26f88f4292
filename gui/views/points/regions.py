"""The model's answer at every place, under the data. Here points are painted and a line is dragged."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath, QPainterPathStroker
from PySide6.QtWidgets import QSizePolicy

from engine.api.arrays import Floats
from engine.api.points.network import GetRegions, Regions
from engine.api.requests import SetWeight
from gui import theme
from gui.context import Context
from gui.views.points import marks
from gui.views.points.region_key import ROW, key_rows, paint_key, shades
from gui.views.view import AnswerView, Table
from gui.widgets.controls import Caption, Choice, button, column, row
from gui.widgets.frame import Frame, Scale, paint_lines, tick_text
from gui.widgets.icons import icon
from gui.widgets.painter import Painter
from gui.wording import number

BRUSH_GAP = 11
"""Pixels between the points of one stroke."""


class RegionsView(AnswerView[Regions]):
    title = "Decision regions"
    needs = "points"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.frame = Frame(QRectF(), np.zeros(2), np.ones(2))
        self.canvas = self.picture("Decision regions", self._paint)
        self.axes = [Choice(name, {}) for name in ("Input across", "Input up")]
        for place, choice in enumerate(self.axes):
            choice.chosen.connect(partial(self._choose_axis, place))
            choice.hide()
        self.slice = Caption("A slice: other inputs are at their mean.")
        self.slice.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.slice.hide()
        self.erase = button("", lambda: context.configure(painted=()), "flat", "Remove the painted points")
        self.erase.setIcon(icon("eraser"))
        self._stroke: list[tuple[float, float, float]] = []
        self._last = QPointF()
        self._grip: tuple[Floats, Floats, Floats | None] | None = None
        self._moved = False
        self.controls = (self.erase,)
        self.setLayout(column(row(*self.axes), self.slice, self.canvas, spacing=4))

    def follow(self) -> None:
        self.erase.setVisible(self._paints and bool(self.status.run.config.painted))

    def request(self) -> GetRegions:
        selection = self.context.selection
        return GetRegions(selection.get("axes"), selection.get("pointed_unit"))

    @property
    def _paints(self) -> bool:
        flat = self.answer is not None and len(self.answer.plane.inputs) == 2
        return flat and "table" not in self.status.run.traits

    def display(self, answer: Regions) -> None:
        inputs = answer.plane.inputs
        for choice, axis in zip(self.axes, answer.plane.axes, strict=True):
            choice.setVisible(len(inputs) > 2)
            choice.offer(dict(enumerate(inputs)))
            choice.display(axis)
        self.slice.setVisible(len(inputs) > 2)
        if answer.unit:
            layer = (self.request().unit or (0,))[0]
            hidden = "layers" in self.status.run.traits and 0 < layer <= len(self.status.run.config.layers)
            self.context.report(unit_enlarged=True, hidden_unit_enlarged=hidden)
            self.hinted.emit(f"now {answer.unit} alone")
        else:
            self.hinted.emit("drag the line" if answer.line else "click to paint" if self._paints else "")

    def _choose_axis(self, place: int, axis: int) -> None:
        assert self.answer
        axes = list(self.answer.plane.axes)
        if axis in axes:
            axes.reverse()
        axes[place] = axis
        self.context.select(axes=tuple(axes))

    def _paint(self, painter: Painter, rect: QRectF, answer: Regions) -> None:
        plane, dots = answer.plane, answer.dots
        key_height = theme.px(ROW) * (len(key_rows(dots.classes, rect.width())) + 1)
        left, below = theme.px(40 if (plane.scale == 1).all() else 54), theme.px(32) + key_height
        side = max(min(rect.width() - left - 4, rect.height() - below - 7), 20)
        top = max((rect.height() - below - side) / 2, 7)
        square = QRectF(
            round(left + (rect.width() - left - side) / 2) - 2, round(top), round(side), round(side)
        )
        self.frame = frame = Frame(square, plane.low, plane.high)
        painter.pixels(square, shades(answer), smooth=True)
        painter.box(square, None, theme.colour.border)
        as_in_table = (end * plane.scale + plane.offset for end in (plane.low, plane.high))
        # With one input, the upright axis has no name and means nothing.
        up = Scale(plane.names[1], names=None if plane.names[1] else {0: ""})
        Frame(square, *as_in_table).paint_axes(painter, Scale(plane.names[0]), up)
        brushing = (self._start, self._continue) if self._paints else ()
        self.canvas.spot(square, "plane", self._describe, *brushing)

        with painter.clipped(square):
            if answer.line:
                self._paint_line(painter, answer, answer.line)
            elif not answer.unit:
                paint_lines(painter, frame.pixels(answer.boundary), theme.colour.ink, 1.3 * theme.scale)
            if self.context.step and self.context.selection.get("diagonals"):
                diagonals = frame.pixels(np.array([[[0.0, 0.0], [1, 1]], [[0, 1], [1, 0]]]))
                paint_lines(painter, diagonals, theme.colour.ink, 1.3 * theme.scale, "dashed")
                painter.tag(frame.point((0.5, 0.5)), [("centre", theme.colour.ink)])
            pixels = frame.pixels(dots.at)
            marks.paint_dots(painter, pixels, dots, side)
            crossed = len(pixels) <= marks.FEW or len(plane.inputs) > 2
            if crossed:
                marks.paint_crosses(painter, pixels[dots.wrong], len(pixels) <= marks.FEW)
            if answer.learned_from is not None:
                painter.dot(
                    frame.point(answer.learned_from), theme.px(16), None, theme.colour.ink, 1.6 * theme.scale
                )
        if not len(pixels) and self.status.has_data:
            painter.note(square.adjusted(12, 0, -12, 0), "Pick a class below, and paint points here.")
        key = QRectF(0, square.bottom() + theme.px(32), rect.width(), key_height)
        brush = self._brush if self._paints else None
        paint_key(painter, self.canvas, key, answer, crossed, brush, lambda at: self.context.select(brush=at))

    def _paint_line(self, painter: Painter, answer: Regions, line: tuple[float, float, float]) -> None:
        frame = self.frame
        if answer.line_before and (old := frame.crossing(answer.line_before)) is not None:
            paint_lines(painter, frame.pixels(old)[None], theme.colour.ink, 1.3 * theme.scale, "dashed")
        ends = frame.crossing(line)
        if ends is None:
            if not self._paints:
                fetch = partial(self._grab, line if any(line[:2]) else (1, 1, 0), None)
                self.canvas.spot(
                    frame.rect, "line", "The line is out of view.\nDrag to fetch it", fetch, self._drag
                )
            return
        start, end = frame.point(ends[0]), frame.point(ends[1])
        painter.line(start, end, theme.colour.ink, 2.2 * theme.scale)
        path, stroker = QPainterPath(start), QPainterPathStroker()
        path.lineTo(end)
        stroker.setWidth(16)
        w1, w2, b = line
        tip = f"{number(w1)}·x₁ {number(w2, sign=True)}·x₂ {number(b, sign=True)} = 0"
        grab = partial(self._grab, line)
        self.canvas.spot(
            stroker.createStroke(path), "line", f"{tip}\nDrag to shift it", partial(grab, None), self._drag
        )
        handles = ends[0] + np.outer([0.15, 0.85], ends[1] - ends[0])
        for place, handle in enumerate(handles):
            ring = painter.dot(frame.point(handle), theme.px(6), theme.colour.card, theme.colour.ink, 2)
            turn = partial(grab, handles[1 - place])
            self.canvas.spot(
                ring.adjusted(-6, -6, 6, 6), ("handle", place), "Drag to turn the line", turn, self._drag
            )

    def _grab(self, line: tuple[float, float, float], pivot: Floats | None, point: QPointF) -> None:
        self._grip, self._moved = (np.array(line[:2]), self.frame.value(point), pivot), False

    def _drag(self, point: QPointF) -> None:
        """The line follows the pointer. Its weights keep their length, and its classes their sides."""
        if self._grip is None:
            return
        (normal, start, pivot), at = self._grip, self.frame.value(point)
        if pivot is not None:
            was, now = complex(*(start - pivot)), complex(*(at - pivot))
            turned = complex(*normal) * np.exp(1j * (np.angle(now) - np.angle(was)))
            normal = np.array([turned.real, turned.imag])
        weights = ("w", (0, 0), normal[0]), ("w", (0, 1), normal[1]), ("b", (0,), -normal @ at)
        for name, index, value in weights:
            self.context.send(SetWeight(name, index, round(float(value), 3), undoable=not self._moved))
            self._moved = True
        self.context.report(line_dragged=True, by="line")

    @property
    def _brush(self) -> int:
        classes = self.answer.dots.classes if self.answer else ()
        return min(int(self.context.selection.get("brush", 1)), max(len(classes), 2) - 1)

    def _start(self, point: QPointF) -> None:
        self._stroke = list(self.status.run.config.painted)
        self._add(point)

    def _continue(self, point: QPointF) -> None:
        if (point - self._last).manhattanLength() >= BRUSH_GAP and self.frame.rect.contains(point):
            self._add(point)

    def _add(self, point: QPointF) -> None:
        assert self.answer
        x1, x2 = self.frame.value(point).round(3).tolist()
        self._last = point
        self._stroke.append((x1, x2, self._brush if self.answer.dots.classes else 2 * self._brush - 1))
        self.context.configure(painted=tuple(self._stroke))
        self.context.report(points_painted=len(self._stroke))

    def _describe(self, point: QPointF) -> str:
        assert self.answer
        answer, dots, plane = self.answer, self.answer.dots, self.answer.plane
        row = marks.nearest(self.frame.pixels(dots.at), point, 11 if len(dots.at) <= marks.FEW else 5)
        at = self.frame.value(point) if row is None else dots.at[row]
        own = zip(plane.names, (at * plane.scale + plane.offset).tolist(), strict=True)
        place = ", ".join(f"{name} = {tick_text(float(f'{value:.4g}'))}" for name, value in own if name)
        if row is not None:
            aim = dots.targets[row]
            target = f"class {dots.classes[aim]}" if dots.classes else number(dots.in_table(aim))
            output = "its probability" if len(dots.classes) > 2 else "y"
            wrong = ", wrong" * bool(dots.wrong[row])
            split = ", held out" * bool(dots.held_out[row])
            return f"{place}\n{target}{split}\n{output} = {number(dots.in_table(dots.outputs[row]))}{wrong}"
        side = len(answer.values)
        across, up = np.clip((at - plane.low) / (plane.high - plane.low) * side, 0, side - 1).astype(int)
        cell = side - 1 - up, across
        name = answer.unit or ("y" if answer.winners is None else f"P({dots.classes[answer.winners[cell]]})")
        value = answer.values[cell] if answer.unit else dots.in_table(answer.values[cell])
        return f"{place}\n{name} ≈ {number(value, 2)}"

    def tabulate(self, answer: Regions) -> Table:
        plane, dots = answer.plane, answer.dots
        targets = [dots.classes[aim] if dots.classes else dots.in_table(aim) for aim in dots.targets.tolist()]
        across, up = (dots.at * plane.scale + plane.offset).T.tolist()
        splits = np.where(dots.held_out, "held out", "train").tolist()
        rows = zip(across, up, targets, map(dots.in_table, dots.outputs), splits, strict=True)
        return [(*plane.names, "target", "output", "split"), *rows]
