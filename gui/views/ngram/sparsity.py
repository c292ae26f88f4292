"""The sparsity experiment: raw counts against a network, on a context that training never saw."""

from PySide6.QtCore import QRectF

from engine.api.ngram import Sparsity, TrySparsity
from engine.api.numbers import plural
from gui import theme
from gui.views.view import AnswerView, PictureView, Table, TypedView
from gui.widgets.bars import guess_bar, paint_bars
from gui.widgets.columns import band, columns, paint_header, side_by_side, stacked
from gui.widgets.direction import isolated, right_to_left
from gui.widgets.painter import Painter, text_width
from gui.wording import rounded

SHARES = (17, 12, 8, 33, 9, 34)


class SparseView(AnswerView[Sparsity]):
    needs = "text"

    @property
    def trained(self) -> bool:
        return any(run.step for run in self.status.runs if self.answer and run.title == self.answer.network)

    @property
    def colour(self) -> str:
        return self.colour_of(self.answer.network if self.answer else "")

    def request(self) -> TrySparsity:
        selection = self.context.selection
        return TrySparsity(selection.get("phrase", ""), selection.get("swapped"))


class SparsityView(SparseView, TypedView[Sparsity]):
    title = "What comes next?"
    box = "phrase", "Type a phrase and press Enter", "swapped"
    usual_size = 780, 200

    def display(self, answer: Sparsity) -> None:
        self.field.setPlaceholderText(f"{answer.phrase}   (or type your own)")
        phrase = isolated(" ".join(answer.context))
        times = f"occurs {plural(answer.count, 'time')}" if answer.count else "never occurs"
        self.hinted.emit(f"“{phrase}” {times} in training" if answer.context else "")
        attested = {guess.id for swap in answer.swaps for guess in swap.followers}
        sensible = sum(guess.probability for guess in answer.learned if guess.id in attested) > 0.5
        self.context.report(generalised=not answer.count and self.trained and sensible)

    def tabulate(self, answer: Sparsity) -> Table:
        lists = {"raw counts": answer.raw, answer.ngram: answer.smoothed, answer.network: answer.learned}
        rows = [
            (name, guess.label, guess.probability) for name, each in lists.items() for guess in each or ()
        ]
        return [("model", "next token", "probability"), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: Sparsity) -> None:
        nothing = "0 ÷ 0 for every word.\nCounts alone have nothing to say."
        panels = [("Raw counts", theme.colour.counts, answer.raw, nothing)]
        if answer.smoothed is not None:
            panels.append((f"{answer.ngram}, smoothed", theme.colour.counts, answer.smoothed, ""))
        name = f"{answer.network} network{', untrained' * (not self.trained)}"
        missing = "Add a network with the n-gram’s Tokens: + Add, on the right."
        panels.append((name if answer.network else "Network", self.colour, answer.learned, missing))
        full = max((guess.probability for _, _, guesses, _ in panels for guess in guesses), default=1)
        head = theme.px(22)
        for (title, colour, guesses, note), area in side_by_side(rect, panels, 18):
            painter.name(band(area, 0, head), title, colour, bold=True)
            body = area.adjusted(0, head + 2, 0, 0)
            if guesses:
                paint_bars(painter, body, [guess_bar(each, colour) for each in guesses], full, self.canvas)
            else:
                painter.box(body, theme.colour.field, radius=6)
                painter.note(body.adjusted(6, 0, -6, 0), note)


class SwapsView(SparseView, PictureView[Sparsity]):
    title = "How the network can guess"
    hint = "the phrase with one word swapped"
    usual_size = 780, 200

    def display(self, answer: Sparsity) -> None:
        self.hinted.emit(
            self.hint if self.trained or not answer.network else "its vectors are still random: press Train"
        )

    def tabulate(self, answer: Sparsity) -> Table:
        swaps = answer.swaps
        rows = [(swap.neighbour.label, swap.neighbour.similarity, swap.phrase, swap.count) for swap in swaps]
        return [("neighbour", "cosine", "phrase", "count"), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: Sparsity) -> None:
        if not answer.network or not answer.context:
            painter.note(rect, "This needs an n-gram of order 2 or more, and a network with its Tokens.")
            return
        chips, head = theme.px(28), theme.px(20)
        self._paint_chips(painter, band(rect, 0, chips - 4), answer)
        rect = rect.adjusted(6, chips, -6, 0)
        if not answer.swaps:
            painter.note(rect, "This token has no word vector of its own. Click another.")
            return
        titles = "Nearest words", "Cosine", "", "Put in its place", "Seen", "and followed by"
        paint_header(painter, band(rect, 0, head - 1), SHARES, titles, "><<<><")
        for swap, strip in stacked(rect.adjusted(0, head, 0, 0), answer.swaps, 70):
            word, meter, cosine, phrase, count, followers = columns(strip, SHARES)
            ink, seen = (None, True) if swap.count else (theme.colour.muted, False)
            if seen:
                shade = 0.18 * max(swap.neighbour.similarity, 0) ** 3
                painter.box(strip.adjusted(-6, 1, 6, -1), theme.tint(self.colour, shade), radius=6)
            painter.text(word, swap.neighbour.label, align="right", size=12.5, bold=seen)
            painter.share(meter, max(swap.neighbour.similarity, 0), self.colour)
            painter.text(cosine, rounded(swap.neighbour.similarity), theme.colour.muted, "left")
            painter.text(phrase, swap.phrase, ink, "left", 12.5)
            painter.text(count, f"{swap.count:,} ×" if seen else "never", ink, "right", 12.5, bold=seen)
            counts = {each.label: round(each.probability * swap.count) for each in swap.followers}
            said = [f"“{isolated(label)}” {times:,}" for label, times in counts.items()]
            lists = ("    ".join(said[:count]) for count in (3, 2, 1))
            fitting = next(
                (each for each in lists if text_width(each) <= followers.width()), "".join(said[:1])
            )
            painter.text(followers, fitting, align="left")
            self.canvas.spot(strip, swap.neighbour.label, "\n".join(said))

    def _paint_chips(self, painter: Painter, rect: QRectF, result: Sparsity) -> None:
        lead = "Swap one word:"
        painter.text(rect, lead, theme.colour.muted, "left")
        left = text_width(lead) + 10
        words, mirrored = list(enumerate(result.context)), right_to_left(result.context)
        for place, word in reversed(words) if mirrored else words:
            width = min(text_width(word, 12.5, True), theme.px(90)) + 16
            chip, picked = QRectF(left, rect.y() + 1, width, rect.height() - 1), place == result.swapped
            rim = theme.colour.accent if picked else None
            painter.box(chip, theme.colour.accent_soft if picked else theme.colour.grid, rim, 5)
            painter.text(chip, isolated(word, mirrored), size=12.5, bold=picked)
            self.canvas.spot(chip, place, click=self.selecting(swapped=place))
            left = chip.right() + 4
