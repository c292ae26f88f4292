"""A transformer's pass: the residual stream from left to right, a row for each token, with its branches."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from engine.api.roles import Role
from engine.api.stepper import Quantity, folds_of, scope_title
from gui import theme
from gui.views.stepper.cells import brief
from gui.views.stepper.stage import Stage
from gui.widgets.columns import band, columns, nearby
from gui.widgets.diagram import curve, left_of, right_of
from gui.widgets.painter import around, text_width

NARROWEST = 200
"""With less for each block, only the blocks around the step are drawn."""
BAR = 24
"""The longest of the bars that show the gradient on each token."""
SHARES = {"attention": 3.4, "mlp": 1.7}
"""Of a block's width, where the stream after each takes 1."""


class Blocks:
    def __init__(self, stage: Stage, rect: QRectF) -> None:
        self.stage, self.playhead, self.painter, self.rect = stage, stage.playhead, stage.painter, rect
        self.scopes: dict[str, list[Quantity]] = {}
        """What is computed in each branch, its heads included."""
        for each in self.playhead.trace.quantities.values():
            if each.kind != "parameter":
                self.scopes.setdefault(".".join(folds_of(each.scope)[:2]), []).append(each)
        self.words = self._having("input", "tokens")[0].words
        self.rows = rect.adjusted(0, theme.px(46), 0, -theme.px(19))
        """Where the tokens' rows lie."""
        self.rows.setHeight(min(self.rows.height(), len(self.words) * theme.px(54)))
        self.rows.translate(0, (rect.bottom() - theme.px(19) - self.rows.bottom()) / 2)

    def paint(self) -> None:
        rect, part = self.rect, self.playhead.part
        left = min(max(text_width(word, 12) for word in self.words), theme.px(90)) + theme.px(BAR + 11)
        middle = QRectF(self.rows).adjusted(left + theme.px(58), 0, -theme.px(176), 0)
        blocks = list(
            dict.fromkeys(folds_of(scope)[0] for scope in self.scopes if scope.startswith("blocks"))
        )
        here = folds_of(part.scope or self.playhead.scope)[0]
        now = blocks.index(here) if here in blocks else 0 if here == "input" else len(blocks)
        count = min(len(blocks), max(int(middle.width() / theme.px(NARROWEST)), 1))
        first = nearby(now, count, len(blocks)).start

        stream = self._stream(blocks[first - 1] if first else "input")
        place = QRectF(rect.x() + left, self.rows.y(), theme.px(44), self.rows.height())
        self._tokens(
            QRectF(rect.x(), self.rows.y(), left - theme.px(5), self.rows.height()), place, not first
        )
        self._named_tile(stream, place)
        for block, room in zip(blocks[first : first + count], columns(middle, [1] * count, 14), strict=True):
            branches = [scope for scope in self.scopes if scope.startswith(f"{block}.")]
            places = columns(
                room, [share for scope in branches for share in (SHARES[folds_of(scope)[1]], 1)], 14
            )
            for scope, box, after in zip(branches, places[::2], places[1::2], strict=True):
                stream, place = self._branch(scope, stream, place, box, after), after
        self.stage.canvas.unfolds = None
        shown = (count < len(blocks)) * f"{count} of {len(blocks)} layers"
        self.stage.small(
            band(middle, -theme.px(46), theme.px(13)),
            f"{'◂' * bool(first)} {shown} {'▸' * (first + count < len(blocks))}",
        )
        output = QRectF(middle.right() + theme.px(16), self.rows.y(), theme.px(158), self.rows.height())
        output = output.adjusted(0, -theme.px(70), 0, theme.px(70))
        output.setTop(max(output.top(), rect.top()))
        output.setBottom(min(output.bottom(), rect.bottom()))
        self._output(stream, place, output)

    def _having(self, scope: str, role: Role) -> list[Quantity]:
        return [each for each in self.scopes[scope] if each.role == role]

    def _stream(self, fold: str) -> Quantity:
        """The residual stream as it leaves the input or a block."""
        inside = (each for scope, own in self.scopes.items() if folds_of(scope)[0] == fold for each in own)
        return [each for each in inside if each.kind == "computed"][-1]

    def _tokens(self, rect: QRectF, stream: QRectF, at_input: bool) -> None:
        """Once the gradient has come all the way back, a bar beside each token shows how much reached it."""
        gradient = self.playhead.gradient(self._having("input", "embedding")[0].key) if at_input else None
        lengths = np.linalg.norm(gradient.values, axis=0) if gradient else ()
        pitch, longest = rect.height() / len(self.words), theme.px(BAR) * bool(gradient)
        for row, word in enumerate(self.words):
            line, tip = band(rect, row * pitch, pitch), f"“{word}”"
            if gradient:
                inset = max(pitch - theme.px(10), 1) / 2
                bar = line.adjusted(
                    line.width() - longest * lengths[row] / (max(lengths) or 1), inset, 0, -inset
                )
                self.painter.box(bar, theme.colour.backward, radius=1)
                tip = f"The gradient at {tip} has length {brief(lengths[row])}"
            self.stage.canvas.spot(line, ("token", row), tip)
        # Where rows are lower than a line of type, only every few are named, counting back from the last.
        size = 12 if pitch >= theme.px(13) else 9.5
        names = rect.adjusted(0, 0, -longest - theme.px(3) * bool(gradient), 0)
        for row in range(len(self.words) - 1, -1, -math.ceil(theme.px(size + 1) / max(pitch, 1))):
            self.painter.text(band(names, row * pitch, pitch), self.words[row], align="right", size=size)
        caption = QRectF(rect.x(), rect.y() - theme.px(30), stream.right() - rect.x(), theme.px(28))
        if gradient:
            self.painter.text(
                caption, "gradient on each token", theme.colour.backward, "left", 10.5, wrap=True
            )

    def _tile(self, quantity: Quantity, rect: QRectF) -> None:
        """A heatmap with a row for each token."""
        self.stage.block(quantity.key, rect, lying=True, ringed=not self.playhead.part.parts, beside=True)

    def _named_tile(self, quantity: Quantity, rect: QRectF) -> None:
        self._tile(quantity, rect)
        under = around(rect.center().x(), self.rows.bottom() + theme.px(11), theme.px(60), 14)
        self.stage.title(under, quantity.key, size=11.5)

    def _branch(self, scope: str, before: Quantity, start: QRectF, box: QRectF, end: QRectF) -> Quantity:
        """Attention or an MLP, which reads the stream and adds to it. Returns the stream after it."""
        stage, after, here = self.stage, self.scopes[scope][-1], self.playhead.part.scope or ""
        inside = [each.key for each in self.scopes[scope][:-1]]
        stage.link(curve(right_of(start), left_of(box)), [before.key], inside)
        stage.link(curve(right_of(box), left_of(end)), inside, [after.key])
        top, plus = self.rows.top(), QPointF(end.center().x(), self.rows.top() - theme.px(12))
        skip = QPainterPath(QPointF(start.right() - theme.px(5), top))
        skip.cubicTo(
            QPointF(start.right(), top - theme.px(38)),
            QPointF(plus.x() - theme.px(30), top - theme.px(38)),
            plus,
        )
        skip.lineTo(plus.x(), top)
        stage.link(skip, [before.key], [after.key])
        self.painter.text(
            self.painter.dot(plus, theme.px(6.5), theme.colour.card, theme.colour.muted), "+", size=11
        )

        frame = box.adjusted(-3, -theme.px(18), 3, 3)
        stage.frame(frame, bool(here) and f"{scope}.".startswith(f"{'.'.join(folds_of(here)[:2])}."))
        self.painter.text(band(frame, 1, theme.px(16)), scope_title(scope), size=11, bold=True)
        layer = scope_title(folds_of(scope)[0])
        fitting = (
            layer if text_width(layer, 10.5) + theme.px(10) <= frame.width() else layer.replace("layer ", "L")
        )
        stage.small(band(frame, frame.height() + 1, theme.px(14)), fitting)
        stage.fold(frame, scope)
        if patterns := self._having(scope, "attention pattern"):
            self._heads(patterns, box)
        else:
            self._tile(self._having(scope, "hidden layer")[0], box)
        stage.canvas.unfolds = None
        self._named_tile(after, end)
        return after

    def _heads(self, patterns: list[Quantity], rect: QRectF) -> None:
        """The heads' attention patterns, as large as they can be while square."""
        wide = 1 + any(self.playhead.has_gradient(each.key) for each in patterns)

        def side(across: int) -> float:
            return min(rect.width() / across / wide, rect.height() / -(-len(patterns) // across))

        across = max(range(1, len(patterns) + 1), key=side)
        size, down = side(across), -(-len(patterns) // across)
        grid = around(rect.center().x(), rect.center().y(), size * wide * across, size * down)
        for head, pattern in enumerate(patterns):
            row, column = divmod(head, across)
            place = QRectF(
                grid.x() + column * size * wide, grid.y() + row * size, size * wide, size
            ).adjusted(2, 2, -2, -2)
            self.stage.fold(place, pattern.scope)
            self._tile(pattern, place)
            if self.playhead.part.scope == pattern.scope:
                self.painter.box(place.adjusted(-1.5, -1.5, 1.5, 1.5), None, self.stage.glow, 3, 2)
            if size > theme.px(60):
                label = QRectF(place.x(), place.y() + 1, place.width() / wide - 3, theme.px(13))
                self.painter.text(label, scope_title(pattern.scope), theme.colour.muted, "right", 10)

    def _output(self, stream: Quantity, start: QRectF, rect: QRectF) -> None:
        """The last token's row goes on to the prediction."""
        loss = around(
            rect.center().x() + theme.px(16), rect.bottom() - theme.px(14), theme.px(76), theme.px(24)
        )
        bars = rect.adjusted(0, theme.px(18), 0, -theme.px(34))
        last = QPointF(start.right(), start.bottom() - start.height() / len(self.words) / 2)
        self.stage.link(
            curve(last, left_of(bars)), [stream.key], [each.key for each in self.scopes["output"]]
        )
        self.stage.small(band(rect, 0, theme.px(16)), f"after “{self.words[-1]}”")
        self.stage.guesses(self._having("output", "output")[0], bars)
        self.painter.caption(loss.translated(-loss.width() - 6, 0), "loss", "right")
        self.stage.loss(self.playhead.loss.key, loss)
