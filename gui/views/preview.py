"""What a text became: its tokens, vocabulary and rare words, and what was left out."""

from PySide6.QtCore import QRectF, QSignalBlocker

from engine.api.config import TOKENISER
from engine.api.generation import GetPreview
from engine.api.preview import Preview
from engine.api.requests import Configure
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.bars import Bar, paint_bars
from gui.widgets.columns import band, columns
from gui.widgets.controls import Note, button, column, label, row, slider
from gui.widgets.direction import isolated
from gui.widgets.painter import Painter
from gui.widgets.token_text import Token, TokenText
from gui.wording import VISIBLE, tip

HIGHEST_THRESHOLD = 50
TOKEN_NAMES = {"word": "words", "char": "characters", "whitespace": "as spaced", "bpe": "subwords (BPE)"}


class PreviewView(AnswerView[Preview]):
    title = "The text"
    needs = "text"
    asks = GetPreview()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._shown: Preview | None = None
        self.threshold = slider("Rare below", HIGHEST_THRESHOLD, 1, self._move_threshold)
        self.threshold.setMinimum(1)
        self.threshold.setFixedWidth(theme.px(130))
        self.threshold.setToolTip(
            tip("Tokens seen fewer times share one rare token, in every model with this kind of token.")
        )
        self.threshold.sliderReleased.connect(self._apply_threshold)
        self._threshold_text = label(role="muted", size=12)
        self.for_all = button(
            "Use for all models", self._use_for_all, "small", "Start the others afresh with this tokeniser"
        )
        self.figures = self.picture("Figures", self._paint_figures, inert=True)
        self.figures.setFixedHeight(theme.px(62))
        self.notes = Note("", 13)
        self.text = TokenText("The start of the text")
        self.common = self.picture("Commonest tokens", self._paint_common, inert=True)
        self.common.setFixedWidth(theme.px(220))
        self.controls = self.for_all, self._threshold_text, self.threshold
        self.setLayout(column(self.figures, self.notes, row(self.text, self.common, spacing=16)))

    def follow(self) -> None:
        own = {run.config.tokeniser for run in self.status.runs if not run.config.pretrained}
        self.for_all.setVisible(len(own) > 1 and not self.status.run.config.pretrained)

    def display(self, answer: Preview) -> None:
        if answer is self._shown:
            return
        self._shown = answer
        whole = answer.tokens != "bpe"
        self.hinted.emit(f"{isolated(answer.name)}; {'rare tokens' if whole else 'subwords'} are shaded")
        self.threshold.setVisible(whole)
        self._threshold_text.setVisible(whole)
        self.notes.display(" ".join(answer.notes))
        with QSignalBlocker(self.threshold):
            self.threshold.setValue(answer.min_count)
        self._shade(answer.min_count)

    def tabulate(self, answer: Preview) -> Table:
        return [("token", "count"), *answer.most_common]

    def _move_threshold(self, threshold: int) -> None:
        self._shade(threshold)
        if not self.threshold.isSliderDown():
            self._apply_threshold()

    def _apply_threshold(self) -> None:
        if self.answer and self.threshold.value() != self.answer.min_count:
            self.context.send(Configure({"min_count": self.threshold.value()}, every_tokeniser=True))

    def _use_for_all(self) -> None:
        given = self.status.run.chosen.given
        self.context.send(Configure({name: given.get(name) for name in TOKENISER}, every_tokeniser=True))

    def _shade(self, threshold: int) -> None:
        self._threshold_text.setText(f"Rare below {threshold}")
        rare = theme.tint(theme.colour.counts, 0.35)
        tokens: list[Token] = []
        subwords = self.answer and self.answer.tokens == "bpe"
        for piece in filter(lambda piece: piece.text, self.answer.excerpt) if self.answer else ():
            seen = f"Times in the training text: {piece.count:,}"
            if subwords:  # Shades alternate, to show where each ends.
                shade = theme.tint(theme.colour.accent, 0.3 if len(tokens) % 2 else 0.1)
                tokens.append(Token(piece.text, shade, seen, joined=True))
            else:
                tokens.append(Token(piece.text, rare if piece.count < threshold else None, seen))
        self.text.display(tokens)

    def _paint_figures(self, painter: Painter, rect: QRectF, answer: Preview) -> None:
        held = f"{answer.valid_tokens:,} + {answer.test_tokens:,}"
        figures = (
            ("Encoding", answer.encoding, "lines joined" if answer.lines == "join" else "lines kept"),
            ("Training tokens", f"{answer.train_tokens:,}", TOKEN_NAMES[answer.tokens]),
            ("Held out", held, "validation + test"),
            (
                "Vocabulary",
                f"{answer.vocabulary:,}",
                "its own" if self.status.run.config.pretrained else "with ¶ and ‹rare›",
            ),
            ("Bytes a token", f"{answer.bytes / answer.total_tokens:.2f}", "none is rare")
            if answer.tokens == "bpe"
            else ("Rare tokens", f"{answer.rare_share:.1%}", f"{answer.held_out_rare_share:.1%} of held-out"),
        )
        for (title, value, detail), tile in zip(figures, columns(rect, (4, 4, 6, 4, 4), 7), strict=True):
            painter.box(tile, theme.colour.field, radius=6)
            line = QRectF(tile.x() + 9, 4, tile.width() - 12, (tile.height() - 8) / 3)
            painter.caption(line, title)
            painter.text(line.translated(0, line.height()), value, align="left", size=16, bold=True)
            painter.caption(line.translated(0, 2 * line.height()), detail)

    def _paint_common(self, painter: Painter, rect: QRectF, answer: Preview) -> None:
        head = theme.px(22)
        painter.text(band(rect, 0, head), "Commonest in the whole text", theme.colour.muted, "left")
        common = answer.most_common[: int(rect.height() // head) - 1]
        bars = [Bar(word.translate(VISIBLE), count, f"{count:,}") for word, count in common]
        paint_bars(painter, rect.adjusted(0, head, 0, 0), bars)
