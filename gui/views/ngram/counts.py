"""A sentence's counts token by token, and what followed each length of context in training."""

import math

from PySide6.QtCore import QRectF

from engine.api.chain import Link
from engine.api.ngram import Counted, ExplainCounts, Explanation
from engine.api.numbers import plural
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.bars import Bar, paint_bars
from gui.widgets.columns import band, side_by_side
from gui.widgets.controls import column
from gui.widgets.direction import isolated
from gui.widgets.painter import Painter, text_width
from gui.widgets.token_grid import Cell, Series, TokenGrid
from gui.wording import probability

PANEL = 150
"""The least width of one context's followers."""


def from_log(log_prob: float, digits: int = 3) -> str:
    """A long new word's probability may be too small for a float."""
    return probability(math.exp(log_prob), digits) if not -math.inf < log_prob < -700 else "<1e−300"


def rescored(token: Counted) -> bool:
    """Whether the scoring rule changes what the counts give it, by more than the figures' rounding."""
    return not math.isclose(math.exp(token.log_scored), token.links[-1].probability or 0, rel_tol=0.005)


class ExplainedView(AnswerView[Explanation]):
    """A view of the picked token of the typed sentence."""

    needs = "text"

    @property
    def picked(self) -> int:
        assert self.answer
        tokens, picked = self.answer.tokens, self.context.selection.get("token")
        words = (place for place, token in enumerate(tokens) if any(map(str.isalnum, token.label)))
        return max(words, default=0) if picked is None else min(int(picked), len(tokens) - 1)

    @property
    def token(self) -> Counted:
        assert self.answer
        return self.answer.tokens[self.picked]

    def context_of(self, link: Link) -> str:
        assert self.answer
        return " ".join(self.answer.labels[id_] for id_ in link.context)

    def request(self) -> ExplainCounts:
        return ExplainCounts(self.context.selection.get("sentence", ""))


class CountsView(ExplainedView):
    title = "The counts"
    hint = "click a word to see what its probability is made of"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.sentence = self.entry("sentence", "Type any sentence and press Enter", "token")
        self.grid = TokenGrid("Counts of each token")
        self.grid.clicked.connect(self._pick)
        self.followers = self.picture("What followed each context", self._paint_followers, (780, 180))
        self.setLayout(column(self.sentence, self.grid, self.followers, spacing=5))

    def follow(self) -> None:
        if self.answer and self.grid.picked != self.picked:
            self.draw(self.answer)

    def display(self, answer: Explanation) -> None:
        tops = [token.links[-1] for token in answer.tokens]
        labels, contexts = [token.label for token in answer.tokens], [self.context_of(top) for top in tops]
        seen, followed = [], []
        for top, context, label in zip(tops, contexts, labels, strict=True):
            seen.append(self._count(context, top.context_count))
            followed.append(self._count(f"{context} {label}".strip(), top.count))
        chances = [self._probability(top.probability) for top in tops]
        series = [
            Series("its context occurs", seen),
            Series("with this word next", followed),
            Series("probability", chances),
        ]
        if any(map(rescored, answer.tokens)):
            series.append(Series("as scored", [self._scored(token) for token in answer.tokens]))
        self.grid.display_series(labels, series, self.picked)
        top, clicked = tops[self.picked], self.context.selection.get("token") is not None
        self.context.report(
            saw_zero=any(not link.probability for link in tops),
            zero_smoothed=answer.config.smoothing if clicked and top.probability and not top.count else "",
            picked_token=labels[self.picked],
            its_context=contexts[self.picked],
            context_count=top.context_count,
            its_count=top.count,
            its_probability=top.probability or 0,
        )

    def tabulate(self, answer: Explanation) -> Table:
        rows = [
            (
                self.context_of(top),
                token.label,
                top.context_count,
                top.count,
                top.probability,
                math.exp(token.log_scored),
            )
            for token in answer.tokens
            for top in token.links[-1:]
        ]
        return [("context", "token", "count of context", "count of both", "probability", "as scored"), *rows]

    def _count(self, gram: str, count: int) -> Cell:
        tip = f"“{gram}” occurs {plural(count, 'time')} in training"
        shade = theme.colour.field if count else theme.tint(theme.colour.negative, 0.22)
        return Cell(f"{count:,}", shade, tip if gram else "All training tokens")

    def _probability(self, value: float | None) -> Cell:
        if value is None:
            return Cell("undefined", None, "0 ÷ 0: this context never occurs in training.", alarming=True)
        if not value:
            return Cell("0", None, "The counts call it impossible, as they never saw it.", alarming=True)
        shade = theme.tint(theme.colour.counts, 0.06 + 0.45 * value**0.6)
        return Cell(probability(value, 2), shade, f"P = {probability(value, 5)}")

    def _scored(self, token: Counted) -> Cell:
        tip = "What perplexity is made of: it also pays for spelling rare and new words."
        shade = theme.tint(theme.colour.counts, 0.06 + 0.45 * math.exp(0.6 * token.log_scored))
        return Cell(from_log(token.log_scored, 2), shade, tip, alarming=token.log_scored == -math.inf)

    def _pick(self, index: int) -> None:
        assert self.answer
        self.context.select(token=index)
        zero = self.token.links[-1].probability == 0 and self.answer.config.smoothing == "none"
        self.context.report(picked_word=True, picked_zero=zero)
        self.draw(self.answer)

    def _paint_followers(self, painter: Painter, rect: QRectF, answer: Explanation) -> None:
        # Once one context is unseen, so is every longer one.
        links = self.token.links[: 1 + sum(bool(link.distinct) for link in self.token.links)]
        links = links[-max(int(rect.width() // theme.px(PANEL)), 1) :]
        line = theme.px(16)
        for link, area in side_by_side(rect, links, 14):
            heading = f"after “{isolated(self.context_of(link))}”" if link.context else "anywhere"
            if text_width(heading, bold=True) > area.width():
                heading = f"after the last {len(link.context)}"
            painter.text(band(area, 0, line), heading, align="left", bold=True)
            seen = f"{link.context_count:,} in all, {link.distinct:,} different" if link.distinct else ""
            painter.caption(band(area, line, line), seen)
            body = area.adjusted(0, 2 * line + 2, 0, 0)
            if not link.distinct:
                painter.box(body, theme.colour.field, radius=6)
                painter.note(body, "Never seen")
                continue
            room = min(max(int(body.height() // theme.px(18)), 2), len(self.token.links[0].followers))
            followers = list(link.followers[:room])
            if self.token.id not in dict(followers):
                followers[room - 1 :] = [(self.token.id, link.count)]
            body.setHeight(body.height() * len(followers) / room)
            bars = []
            for id_, count in followers:
                colour = theme.colour.counts if id_ == self.token.id else None
                tip = f"{count:,} ÷ {link.context_count:,} = {probability(count / link.context_count)}"
                bars.append(Bar(answer.labels[id_], count, f"{count:,}", colour, tip))
            paint_bars(painter, body, bars, canvas=self.followers)
