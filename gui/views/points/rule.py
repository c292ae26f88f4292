"""The perceptron rule, one case at a time: the mistake, the correction and, on XOR, the cycle."""

from PySide6.QtCore import QRectF

from engine.api.points.perceptron import GetRuleLog, RuleLog, Turn
from gui import theme
from gui.context import Context
from gui.views.points.figures import listed, short
from gui.views.view import AnswerView, Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns
from gui.widgets.controls import column
from gui.widgets.painter import Painter

COLUMNS = {"update": 0.9, "case x": 1.0, "z": 0.9, "y": 0.5, "t": 0.5, "correction": 2.9, "w₁, w₂, b": 2.9}


def why_no_line(cycle: tuple[Turn, ...]) -> str:
    ones, zeros = (
        " and ".join(sorted({f"({listed(turn.x)})" for turn in cycle if turn.y != turn.target == target}))
        for target in (1, 0)
    )
    return (
        f"A cycle: the shaded corrections cancel. No line exists, since the point midway between {ones} "
        f"must give 1, and the same point, midway between {zeros}, must give 0."
    )


def _cells(turn: Turn) -> tuple[str, ...]:
    sign = "+" if turn.target else "−"
    change = f"{sign} {turn.rate:g} × ({listed((*turn.x, 1))})" if turn.y != turn.target else "none: right"
    when, after = (f"{turn.step:,}", listed(turn.after)) if turn.after else ("next", "")
    return when, f"({listed(turn.x)})", short(turn.z), str(turn.y), str(turn.target), change, after


def _paint_row(painter: Painter, line: QRectF, cells: tuple[str, ...], colour: str) -> None:
    for text, place in zip(cells, columns(line, list(COLUMNS.values()), gap=0), strict=True):
        painter.text(place.adjusted(-3, 0, 3, 0), text, colour)


class RuleView(AnswerView[RuleLog]):
    title = "Learning rule"
    hint = "w ← w + η (t − y) x,   b ← b + η (t − y)"
    needs = "unit table"
    asks = GetRuleLog()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = Canvas("Learning rule", self._paint)
        self.setLayout(column(self.canvas))

    def draw(self, answer: RuleLog | None) -> None:
        super().draw(answer)
        self.canvas.setAccessibleDescription(self.caption())
        self.context.report(cycle=bool(answer and answer.cycle))

    def caption(self) -> str:
        log = self.answer
        if log is None:
            return "The rule needs the step activation, plain SGD and a batch of 1."
        if log.cycle:
            if self.context.step:  # The proof is a later step's.
                return "A cycle: the shaded corrections cancel."
            return why_no_line(log.turns[-log.cycle :])
        if finished := self.status.run.finished:
            return finished
        turn, when = (log.turns[-1], "gave") if log.turns else (log.coming, "comes first. It gives")
        case = f"({listed(turn.x)}) {when} {turn.y}"
        if turn.y == turn.target:
            return f"{case}, which is right, so nothing changes."
        change = f"{turn.rate:g} × ({listed((*turn.x, 1))})"
        does = f"add {change} to" if turn.target else f"take {change} from"
        return f"{case} but should give {turn.target}: {does} w₁, w₂, b."

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        log, tall = self.answer, theme.px(19)
        words = band(rect, 0, theme.px(48 if log and log.cycle and rect.width() < theme.px(560) else 32))
        colour = theme.colour.problem if log and log.cycle else theme.colour.ink
        painter.text(words, self.caption(), colour, "left", 12.5, bold=True, wrap=True)
        if log is None:
            return
        if not log.turns and not self.status.run.finished:
            below = rect.adjusted(0, words.bottom() + 2 * tall, 0, 0)
            painter.note(below, "Press One update to take this case, or Train to go on.")
        room = max(int((rect.height() - words.bottom()) // tall) - 1, 1)
        turns = [*log.turns, *([] if self.status.run.finished else [log.coming])]
        in_cycle = log.turns[-log.cycle :] if log.cycle else ()
        if len(in_cycle) > room - 1:
            turns = [turn for turn in turns if turn.y != turn.target]
        _paint_row(painter, band(rect, words.bottom(), tall), tuple(COLUMNS), theme.colour.muted)
        for place, turn in enumerate(turns[-room:], 1):
            line = band(rect, words.bottom() + place * tall, tall)
            wrong, done = turn.y != turn.target, turn.after is not None
            if turn in in_cycle or (not in_cycle and log.turns and turn is log.turns[-1]):
                painter.box(line, theme.colour.problem_soft if in_cycle else theme.colour.backward_soft)
            _paint_row(
                painter, line, _cells(turn), theme.colour.ink if wrong and done else theme.colour.muted
            )

    def tabulate(self, log: RuleLog) -> Table:
        rows = [(turn.step, *turn.x, turn.z, turn.y, turn.target, *(turn.after or ())) for turn in log.turns]
        return [("update", "x1", "x2", "z", "y", "target", "w1", "w2", "b"), *rows]
