"""Sentences that the user types, ranked by each model."""

import math

from PySide6.QtCore import QRectF

from engine.api.rescoring import Candidate, RankCandidates, Ranking
from gui import theme
from gui.views.view import Table, TypedView
from gui.widgets.columns import band, columns, stacked
from gui.widgets.painter import Painter, text_width
from gui.wording import number, probability

SHARES = (72, 10, 18)
HEAD, LOWEST, TALLEST = 26, 36, 62


class CandidatesView(TypedView[Ranking]):
    title = "Which is likelier?"
    hint = "under each token, its probability after those before it"
    needs = "text"
    box = "candidates", "Type their/there, or whole sentences with | between them"
    usual_size = 720, 400

    def request(self) -> RankCandidates:
        return RankCandidates(str(self.context.selection.get("candidates", "")))

    def display(self, answer: Ranking) -> None:
        if self.is_new("text", answer.text):
            self.field.setText(answer.text)

    def tabulate(self, answer: Ranking) -> Table:
        rows = [
            (title, each.text, sum(each.log_probs), each.share)
            for title, candidates in answer.models.items()
            for each in candidates
        ]
        return [("model", "candidate", "log-probability", "share"), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: Ranking) -> None:
        count = len(next(iter(answer.models.values())))
        # Where they do not all fit, the selected model is among those shown.
        room = max(int(rect.height() // theme.px(HEAD + count * LOWEST)), 1)
        shown = sorted(answer.models, key=lambda title: title != self.status.run.title)[:room]
        titles = [title for title in answer.models if title in shown]
        for title, block in stacked(rect, titles, HEAD + count * TALLEST + 14):
            name, total, share = columns(band(block, 0, theme.px(HEAD)), SHARES)
            painter.name(name, title, self.colour_of(title), bold=True)
            painter.caption(total, "log P", "right")
            painter.caption(share, "share", "right")
            painter.line(name.bottomLeft(), share.bottomRight(), theme.colour.border)
            candidates = answer.models[title]
            rows = stacked(block.adjusted(0, theme.px(HEAD + 3), 0, 0), candidates, TALLEST)
            for each, strip in rows:
                self._paint_candidate(painter, strip, title, each, candidates)

    def _paint_candidate(
        self, painter: Painter, rect: QRectF, title: str, own: Candidate, every: tuple[Candidate, ...]
    ) -> None:
        words, total, share = columns(rect.adjusted(0, 3, 0, -3), SHARES)
        colour, best = self.colour_of(title), own.share == max(each.share for each in every)
        # Up to where they part, the candidates' numbers are the same, so that part may be left out.
        same = min(_agreeing(own.tokens, each.tokens) for each in every if each is not own)
        first = min(_agreeing(every[0].tokens, each.tokens) for each in every[1:])
        needs = [[_width(token) for token in each.tokens] for each in every]
        start = next((at for at in range(first) if max(sum(n[at:]) for n in needs) <= words.width()), first)
        left = words.left() + theme.px(16) * bool(start)
        squeeze = min(1, (words.right() - left) / max(max(sum(each[start:]) for each in needs), 1))
        painter.caption(words, "…" * bool(start))
        for place in range(start, len(own.tokens)):
            token, chance = own.tokens[place], math.exp(own.log_probs[place])
            cell = QRectF(left, words.top(), _width(token) * squeeze - 3, words.height())
            left = cell.right() + 3
            differs = place == same or not all(token in each.tokens for each in every)
            painter.box(cell, theme.tint(colour, 0.16) if differs else theme.colour.field, radius=5)
            middle = band(cell, cell.height() / 2 - theme.px(16), theme.px(18))
            painter.text(middle, token, size=14, bold=differs)
            painter.caption(middle.translated(0, theme.px(16)), _chance(chance), "centre")
            tip = f"P({token} | what came before) = {probability(chance, 4)}"
            tip += f"\nlog P = {number(own.log_probs[place])}"
            self.canvas.spot(cell, (title, own.text, place), tip)
        painter.text(total, number(sum(own.log_probs), 1), align="right", size=14, bold=best)
        meter, figure = columns(share, (1, 1), 4)
        painter.share(meter, own.share, colour)
        said = ">99.9%" if own.share > 0.999 else "<0.1%" if own.share < 0.001 else f"{own.share:.1%}"
        painter.text(figure, said, align="right", size=13, bold=best)
        tip = f"P = {probability(math.exp(sum(own.log_probs)))}: the product of its tokens’ probabilities"
        self.canvas.spot(total.united(share), (title, own.text), tip)


def _chance(chance: float) -> str:
    return probability(chance, 1 if chance < 0.01 else 2).replace(".e", "e")


def _width(token: str) -> float:
    return max(text_width(token, 14, bold=True), text_width("0.000", 11)) + theme.px(13)


def _agreeing(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))
