"""Where one token looks, as arcs over the sentence, and what the model expects next."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QPen

from engine.api.arrays import Bools, Floats
from engine.api.attention import GetLook, Look, Option
from gui import theme
from gui.context import Context
from gui.views.attention.choices import named
from gui.views.attention.marks import SPACE, bare, ink_on, quoted, shade
from gui.views.attention.prompting import PromptView
from gui.views.view import Table
from gui.widgets.canvas import calling
from gui.widgets.columns import band
from gui.widgets.controls import button, column, row
from gui.widgets.painter import Painter, around, text_width
from gui.wording import number, probability

FAINT = 0.015
"""A smaller weight gets no arc."""
SIZES = (17, 16, 15, 14, 13, 12, 11)
WIDEST = 150


def spelled_out(widths: Floats, weights: Floats, place: int, room: float) -> Bools:
    """The tokens that there is room to name: the query and what it looks at, then their neighbours."""
    places = np.arange(len(widths))
    wanted = np.where(weights > 0.03, 1 + weights, 0)
    wanted[place] = 3
    priority = (wanted / (1 + 2 * np.abs(places[:, None] - places))).max(1)
    order = np.argsort(-priority, kind="stable")
    shown = np.zeros(len(widths), bool)
    shown[order[np.cumsum(widths[order]) <= room]] = True
    return shown


class ArcsView(PromptView[Look]):
    title = "Where it looks"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.go = button("Continue", self._continue, "small", "Write on, from the marked next token")
        self.canvas = self.picture("Attention over the sentence", self._paint)
        self.setLayout(column(row(self.prompt, self.go, self.back, spacing=6), self.canvas, spacing=2))

    def request(self) -> GetLook:
        return GetLook(self.subject, self.head, self.focus)

    def display(self, answer: Look) -> None:
        pattern, followed = answer.pattern, answer.followed
        labels, weights = pattern.passage.labels, pattern.weights[answer.place]
        self.show_prompt(pattern.passage)
        off = f"; switched off: {', '.join(named(self.off))}" * bool(self.off)
        usual = f"head {pattern.head}, from {quoted(labels[answer.place])}; click any token{off}"
        self.hinted.emit(pattern.passage.note or usual)
        self.context.report(
            head=str(pattern.head),
            looks_from=bare(labels[answer.place]),
            looks_at=bare(labels[int(weights.argmax())]),
            attention_weight=float(weights.max()),
            top_guess=bare(answer.options[0].guess.label),
            followed_token=bare(followed.guess.label),
            followed_probability=followed.guess.probability,
            intact_probability=followed.intact,
            switched_off=len(self.off),
            tokens_written=len(labels) - pattern.typed,
        )

    def tabulate(self, answer: Look) -> Table:
        weights = answer.pattern.weights[answer.place].tolist()
        return [("token", "weight"), *zip(answer.pattern.passage.labels, weights, strict=True)]

    def _continue(self) -> None:
        look = self.answer
        at_end = look and look.place == len(look.pattern.weights) - 1
        fresh = look and self.prompt.text().strip() == look.pattern.passage.text
        count = 30 if self.status.run.config.tokens == "char" else 10
        self.write(count, look.followed.word if look and at_end and fresh else None)

    def _paint(self, painter: Painter, rect: QRectF, answer: Look) -> None:
        tall, figures = theme.px(30 if rect.height() > theme.px(150) else 26), theme.px(18)
        foot = band(rect, rect.height() - tall - 1, tall)
        line = band(rect, foot.y() - figures - tall - theme.px(3), tall).adjusted(2, 0, -2, 0)
        pattern, place = answer.pattern, answer.place
        labels, weights = pattern.passage.labels, pattern.weights[place]
        chips, shown, size = self._arrange(line, labels, weights, place)
        self._paint_arcs(painter, chips, weights, place, min(line.y() - 4, theme.px(150)))
        taken: list[QRectF] = []
        for index in np.argsort(-weights, kind="stable").tolist():
            chip, weight = chips[index], float(weights[index])
            seen = pattern.starts[place] <= index <= place
            if shown[index]:
                rim = theme.tint(theme.colour.good, 0.5) if index >= pattern.typed else theme.colour.border
                painter.box(chip, shade(weight) if seen else None, rim, 5)
                ink = ink_on(weight) if seen else theme.colour.muted
                painter.text(chip.adjusted(1, 0, -1, 0), bare(labels[index]), ink, size=size)
            else:
                fill = shade(0.08 + weight) if weight > FAINT else theme.colour.border
                painter.box(chip.adjusted(0, tall / 4, 0, -tall / 4), fill)
            figure = around(chip.center().x(), line.bottom() + figures / 2, theme.px(26), figures)
            if weight > FAINT and not any(map(figure.intersects, taken)):
                painter.caption(figure, f"{weight:.2f}", "centre")
                taken.append(figure)
            why = "masked: it comes later" if index > place else "outside the context"
            tip = f"{labels[index]}, place {index}{', written by the model' * (index >= pattern.typed)}\n"
            tip += f"weight {number(weight, 4)}" if seen else why
            self.canvas.spot(chip.adjusted(-1, 0, 1, 0), index, tip, calling(self.pick, index))
        self.canvas.spots.sort(key=lambda spot: spot.centre.x())
        painter.box(chips[place], None, theme.colour.ink, 5, 2)
        self._paint_options(painter, foot, answer)

    def _arrange(
        self, line: QRectF, labels: Sequence[str], weights: Floats, place: int
    ) -> tuple[list[QRectF], Bools, float]:
        """On one line. If that is too short, the tokens that matter least shrink to slivers."""
        subwords = any(label[:1] == SPACE and len(label) > 1 for label in labels)
        gaps = np.array([theme.px(4) * (not subwords or label[:1] == SPACE) for label in labels])
        gaps[1:2] = theme.px(4)  # The start is no part of the first word.
        natural = np.array([min(text_width(bare(label), SIZES[0]), theme.px(WIDEST)) for label in labels])
        for size in SIZES:
            widths = natural * size / SIZES[0] + theme.px(min(3 * size - 26, 22)) + gaps
            if widths.sum() <= line.width():
                break
        shown = np.ones(len(labels), bool)
        if widths.sum() > line.width():
            sliver = min(theme.px(5), 0.3 * line.width() / len(labels))
            size, widths = 12, natural * 12 / SIZES[0] + theme.px(9) + gaps
            shown = spelled_out(widths - sliver, weights, place, line.width() - sliver * len(labels))
            widths, gaps = np.where(shown, widths, sliver), np.where(shown, gaps / 2, sliver / 3)
        lefts = line.x() + np.cumsum(widths) - widths
        spans = zip((lefts + gaps).tolist(), (widths - gaps).tolist(), strict=True)
        return [QRectF(left, line.y(), width, line.height()) for left, width in spans], shown, size

    def _paint_arcs(
        self, painter: Painter, chips: Sequence[QRectF], weights: Floats, place: int, room: float
    ) -> None:
        start = QPointF(chips[place].center().x(), chips[place].y() - 1)
        longest = max(start.x() - chips[0].center().x(), 1)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for index in np.flatnonzero(weights > FAINT).tolist():
            weight, end = float(weights[index]), QPointF(chips[index].center().x(), start.y())
            span = start.x() - end.x()
            rise = (room - theme.px(3)) * (0.3 + 0.7 * (span / longest) ** 0.5) * 4 / 3
            inward = span / 5 if index != place else -theme.px(18)  # A token that looks at itself has a loop.
            path = QPainterPath(start)
            path.cubicTo(start + QPointF(-inward, -rise), end + QPointF(inward, -rise), end)
            pen = QPen(
                theme.tint(theme.colour.positive, 0.35 + 0.45 * weight), theme.scale * (0.8 + 7 * weight)
            )
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.drawPath(path)

    def _paint_options(self, painter: Painter, rect: QRectF, answer: Look) -> None:
        painter.caption(rect, "Next token")
        left = rect.x() + text_width("Next token", 11) + theme.px(10)
        words = {option: self._figures(option) for option in answer.options}
        widths = {
            option: min(text_width(option.guess.label, 13), theme.px(WIDEST))
            + text_width(figures, 13, True)
            + theme.px(26)
            for option, figures in words.items()
        }
        while len(widths) > 1 and left + sum(widths.values()) + theme.px(6) * len(widths) > rect.right():
            del widths[[option for option in widths if option != answer.followed][-1]]
        for option, width in widths.items():
            chip, chosen = QRectF(left, rect.y(), width, rect.height()), option == answer.followed
            ink = theme.colour.accent if chosen else theme.colour.ink
            painter.box(
                chip, theme.colour.accent_soft if chosen else None, ink if chosen else theme.colour.border, 6
            )
            inside = chip.adjusted(theme.px(10), 0, -theme.px(10), 0)
            name = inside.adjusted(0, 0, -text_width(words[option], 13, True), 0)
            painter.text(name, option.guess.label, ink, "left", 13)
            painter.text(inside, words[option], ink, "right", 13, True)
            tip = f"P({option.guess.label}) = {probability(option.guess.probability, 4)}"
            tip += f"\nWith everything on: {probability(option.intact, 4)}" * bool(self.off)
            self.canvas.spot(
                chip, option.word, f"{tip}\nClick to follow it", self.selecting(followed=option.word)
            )
            left += width + theme.px(6)

    def _figures(self, option: Option) -> str:
        now, before = (
            f"{each:.2f}" if each >= 0.005 else "<0.01" for each in (option.guess.probability, option.intact)
        )
        return f"{before} → {now}" if self.off else now
