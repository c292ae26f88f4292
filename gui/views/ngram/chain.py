"""One token's probability, worked out order by order."""

from PySide6.QtCore import QRectF

from engine.api.chain import Link
from engine.api.ngram import Counted, Explanation
from gui import theme
from gui.context import Context
from gui.views.ngram.counts import ExplainedView
from gui.views.ngram.working import FORMS, Line, by_rule, working
from gui.views.view import Table
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.controls import column, scrolling
from gui.widgets.direction import isolated, right_to_left
from gui.widgets.form import SPELLED
from gui.widgets.painter import Align, Painter, tail, text_width
from gui.wording import probability, tip

SHARES = (8, 24, 22, 21, 13, 12)
EXPORTED = (
    "order", "count", "context_count", "adjusted", "discount", "total", "backoff", "lower", "probability",
)  # fmt: skip
HEAD, ROW, FOOT = 20, 18, 32


class ChainView(ExplainedView):
    title = "The working"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = self.picture("The working", self._paint, (780, 190))
        self.setLayout(column(scrolling(self.canvas)))
        self._shown: Counted | None = None
        self._mirrored = False

    def display(self, answer: Explanation) -> None:
        self._shown, self._mirrored = None, right_to_left([token.label for token in answer.tokens])

    def follow(self) -> None:
        if not self.answer or self.token is self._shown:
            return
        self._shown = token = self.token
        top, smoothing = token.links[-1], self.answer.config.smoothing
        how = "unsmoothed" if smoothing == "none" else SPELLED.get(smoothing, smoothing.capitalize())
        given = f" | {isolated(self.context_of(top))}" * bool(top.context)
        self.hinted.emit(f"P({isolated(token.label)}{given}) in the {self.answer.title}, {how}")
        lines = len(working(self.answer, token)) + bool(by_rule(self.answer, token))
        self.canvas.setMinimumHeight(theme.px(HEAD + ROW * lines + FOOT))

    def tabulate(self, answer: Explanation) -> Table:
        if answer.config.smoothing in ("add-k", "interpolated"):
            lines = working(answer, self.token)
            rows = [(line.name, f"{line.first} {line.second}", line.own + line.borrowed) for line in lines]
            return [("step", "working", "result"), *rows]
        links = self.token.links
        counts = [(self.context_of(link), *(getattr(link, name) for name in EXPORTED)) for link in links]
        return [("context", *(name.replace("_", " ") for name in EXPORTED)), *counts]

    def _paint(self, painter: Painter, rect: QRectF, answer: Explanation) -> None:
        form, lines = FORMS[answer.config.smoothing], working(answer, self.token)
        rect, final = rect.adjusted(6, 0, -8, 0), lines[-1]
        if rule := by_rule(answer, self.token):
            lines.append(rule[0])
        head, foot = theme.px(HEAD), theme.px(FOOT)
        titles, aligns = ("", "Context and token", *form.heads), "<<><<<" if self._mirrored else "<>><<<"
        paint_header(painter, band(rect, 0, head - 1), SHARES, titles, aligns)
        full = max(line.own + line.borrowed for line in lines) or 1
        for line, strip in stacked(rect.adjusted(0, head, 0, -foot), lines, 70):
            if line is final:
                painter.box(strip.adjusted(-6, 1, 6, -1), theme.tint(theme.colour.counts, 0.11), radius=6)
            elif rule and line is rule[0]:
                self.canvas.spot(strip, line.name, tip(rule[1]))
            self._paint_line(painter, strip, line, full)
        note = rule[1] if rule and self.token.id == answer.rare_id else form.note
        painter.text(band(rect, rect.height() - foot, foot), note, theme.colour.muted, "left", 11, wrap=True)

    def _paint_line(self, painter: Painter, row: QRectF, line: Line, full: float) -> None:
        name, gram, first, second, result, meter = columns(row, SHARES)
        painter.text(name, line.name, theme.colour.muted, "left")
        side: Align = "left" if self._mirrored else "right"
        link, unseen = line.gram, False
        if isinstance(link, Link):
            word, unseen = self.token.label, not link.count
            painter.text(gram, isolated(word, self._mirrored), align=side, size=12.5, bold=True)
            taken = text_width(word, 12.5, bold=True) + 5
            before = gram.adjusted(taken, 0, 0, 0) if self._mirrored else gram.adjusted(0, 0, -taken, 0)
            painter.text(
                before, tail(self.context_of(link), before.width(), 12.5), theme.colour.muted, side, 12.5
            )
            seen = f"Seen {link.count:,} times, after a context seen {link.context_count:,} times"
            if line.borrowed:
                seen += f"\n{probability(line.own, 5)} from its own counts"
                seen += f"\n{probability(line.borrowed, 5)} from smoothing"
            self.canvas.spot(row, line.name, seen)
        else:
            painter.text(gram, link, theme.colour.muted, side, 12.5)
        painter.text(first, line.first, theme.colour.muted if unseen else None, "right", 12.5)
        painter.text(second, line.second, align="left", size=12.5)
        ink = theme.colour.problem if line.result in ("= 0", "undefined") else None
        painter.text(result, line.result, ink, "left", 12.5, bold=True)
        painter.meter(meter, (line.own + line.borrowed) / full, theme.colour.faint)
        painter.meter(meter, line.own / full, theme.colour.counts)
