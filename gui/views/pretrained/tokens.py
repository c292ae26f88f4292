"""A text as the selected model is given it: each token with its id."""

from PySide6.QtCore import QRectF

from engine.api.pretrained import chat
from engine.api.tokenisers import GetTokens, Token
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.columns import flowed
from gui.widgets.controls import TextField, column
from gui.widgets.painter import Painter, text_width

SIZES = (32, 24, 20, 17, 15, 13, 12, 11, 10)
"""Of type. The largest that fits is used."""


def asked(context: Context) -> str:
    """The `text` of the selection, as a question in a conversation if `template` is on."""
    text = str(context.selection.get("text", ""))
    return chat(text) if context.selection.get("template") else text


class TokenIdsView(AnswerView[tuple[Token, ...]]):
    title = "What the model is given"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.text = self.showing("text", TextField("Text", "Type anything"))
        self.text.committed.connect(lambda text: context.select(text=text))
        self.canvas = self.picture("Tokens and their ids", self._paint)
        self.setLayout(column(self.text, self.canvas))

    def request(self) -> GetTokens:
        return GetTokens(asked(self.context))

    def display(self, tokens: tuple[Token, ...]) -> None:
        self.hinted.emit(f"{self.status.run.title}’s tokens, over their numbers; ␣ is a space, <|…|> a mark")
        self.context.report(token_count=len(tokens) - 1)

    def tabulate(self, tokens: tuple[Token, ...]) -> Table:
        return [("token", "id"), *((token.label, token.id) for token in tokens)]

    def _paint(self, painter: Painter, rect: QRectF, tokens: tuple[Token, ...]) -> None:
        for size in SIZES:
            places = _flowed(tokens, rect, size)
            if places[-1].bottom() <= rect.bottom():
                break
        colour = self.colour_of(self.status.run.title)
        for index, (token, place) in enumerate(zip(tokens, places, strict=True)):
            chip = place.adjusted(0, 0, 0, -theme.px(_id_size(size) + 4))
            shade = theme.colour.ink if token.special else theme.tint(colour, 0.26 if index % 2 else 0.13)
            painter.box(chip, shade, radius=4)
            painter.text(chip, token.label, theme.colour.card if token.special else None, size=size)
            under = place.adjusted(0, chip.height(), 0, 0)
            painter.text(under, str(token.id), theme.colour.muted, size=_id_size(size))
            self.canvas.spot(place, index, f"{token.label}\nid {token.id:,}, at place {index}")


def _id_size(size: float) -> float:
    return max(size * 0.6, 9.5)


def _flowed(tokens: tuple[Token, ...], rect: QRectF, size: float) -> list[QRectF]:
    small = _id_size(size)
    widths = (max(text_width(each.label, size), text_width(str(each.id), small)) for each in tokens)
    height = theme.px(1.5 * size + small + 4)
    return flowed(
        rect, (width + theme.px(size / 2) for width in widths), height, theme.px(3), theme.px(size / 3)
    )
