"""A long text, shaded by where one token looks."""

from engine.api.attention import START, GetPattern, Pattern
from gui import theme
from gui.context import Context
from gui.views.attention.marks import quoted, strength
from gui.views.attention.prompting import PromptView
from gui.views.view import Table
from gui.widgets.controls import button, column, row
from gui.widgets.token_text import Token, TokenText
from gui.wording import number


class AttendedTextView(PromptView[Pattern]):
    title = "What it wrote, and where it looked"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.go = button("Write 50", lambda: self.write(50), "small", "Write fifty more tokens")
        self.text = TokenText("The text, shaded by attention", size=15)
        self.text.clicked.connect(self.pick)
        self.setLayout(column(row(self.prompt, self.go, self.back, spacing=6), self.text))

    def request(self) -> GetPattern:
        return GetPattern(self.subject, self.head)

    def follow(self) -> None:
        super().follow()
        if self.is_new("place", self.picked("place")) and self.answer:
            self.draw(self.answer)

    def _row(self, answer: Pattern) -> int:
        place, last = self.picked("place"), len(answer.weights) - 1
        return last if place is None else min(place, last)

    def display(self, answer: Pattern) -> None:
        passage, place = answer.passage, self._row(answer)
        self.show_prompt(passage)
        self.hinted.emit(
            passage.note or f"head {answer.head}, from {quoted(passage.labels[place])}; click any token"
        )
        pieces = (f"{START} ", *passage.pieces[1:])
        tokens = []
        for piece, label, weight in zip(pieces, passage.labels, answer.weights[place].tolist(), strict=True):
            shade = theme.tint(theme.colour.positive, 0.7 * float(strength(weight)))
            tokens.append(
                Token(piece, shade if weight > 0.005 else None, f"{label}: weight {number(weight, 4)}")
            )
        self.text.display(tokens)
        if place != self.text.selected:
            self.text.select(place)
            self.text.reveal(place)
        self.context.report(tokens_written=len(pieces) - answer.typed)

    def tabulate(self, answer: Pattern) -> Table:
        weights = answer.weights[self._row(answer)].tolist()
        return [("token", "weight"), *zip(answer.passage.labels, weights, strict=True)]
