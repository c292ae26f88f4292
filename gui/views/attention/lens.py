"""The logit lens: what the model would guess if it stopped after each layer."""

from PySide6.QtCore import QPointF, QRectF

from engine.api.attention import GetLens, Lens
from engine.api.sampling import Guess
from gui import theme
from gui.views.attention.choices import AttentionView
from gui.views.attention.marks import bare, quoted
from gui.views.view import PictureView, Table
from gui.widgets.columns import band, columns, side_by_side, stacked
from gui.widgets.painter import Painter
from gui.wording import probability


class LensView(AttentionView[Lens], PictureView[Lens]):
    title = "Logit lens"

    def request(self) -> GetLens:
        return GetLens(self.subject, self.focus)

    def display(self, answer: Lens) -> None:
        tops = [row[0] for row in answer.likeliest]
        # Row 0 comes before layer 0, so the last row that differs has the number of the layer that decides.
        decides = max((row for row, top in enumerate(tops) if top.id != tops[-1].id), default=0)
        self.context.report(deciding_layer=decides)

    def tabulate(self, answer: Lens) -> Table:
        rows = (
            (layer - 1 if layer else "input", best[0].label, best[0].probability, followed.probability)
            for layer, (best, followed) in enumerate(zip(answer.likeliest, answer.followed, strict=True))
        )
        return [("layer", "top guess", "its probability", f"P({answer.followed[0].label})"), *rows]

    def paint(self, painter: Painter, rect: QRectF, answer: Lens) -> None:
        top, wide = theme.px(17), rect.width() > theme.px(480)
        rest = rect.width() - theme.px(76)
        shares = (theme.px(42), rest * 0.68, rest * 0.32, theme.px(34))
        layer, guesses, bar, figure = columns(band(rect, 0, top), shares, 5)
        painter.caption(layer, "after", "right")
        painter.caption(guesses, "likeliest")
        painter.caption(bar.united(figure), f"P({bare(answer.followed[0].label)})", "right")
        painter.caption(band(rect, rect.height() - top, top), f"what follows {quoted(answer.at)}", "centre")
        rows = stacked(rect.adjusted(0, top, 0, -top), range(len(answer.followed)), 76 if wide else 110)
        for index, whole in rows:
            likeliest, followed = answer.likeliest[index], answer.followed[index]
            layer, guesses, bar, figure = columns(whole, shares, 5)
            if wide:
                places = list(side_by_side(guesses, likeliest, 4))
            else:  # A shallow model leaves room for runners-up below.
                room = max(int(whole.height() / theme.px(23)), 1)
                places = stacked(guesses.adjusted(0, 0, 0, -theme.px(8) * (room > 1)), likeliest[:room], 26)
            size = min(round(places[0][1].height() / theme.scale - 3), 15 if wide else 12)
            for guess, place in places:
                _paint_guess(painter, place, guess, guess.id == followed.id, size)
            # The bar is the followed token's, so it stands beside that token where it is listed.
            beside = next((place for guess, place in places if guess.id == followed.id), places[0][1])
            for part, line in ((layer, places[0][1]), (bar, beside), (figure, beside)):
                part.moveCenter(QPointF(part.center().x(), line.center().y()))
            painter.text(
                layer, f"L{index - 1}" if index else "input", theme.colour.muted, "right", min(size, 12)
            )
            painter.share(bar, followed.probability, theme.colour.good)
            painter.text(figure, f"{followed.probability:.2f}", None, "right", min(size, 12))
            when = f"After layer {index - 1}" if index else "Before any layer"
            chances = {each.label: probability(each.probability, 4) for each in (*likeliest, followed)}
            tips = (f"P({label}) = {chance}" for label, chance in chances.items())
            self.canvas.spot(whole, index, "\n".join([when, *tips]))


def _paint_guess(painter: Painter, place: QRectF, guess: Guess, followed: bool, size: float) -> None:
    """Shaded by its probability, which is written too where there is room."""
    chip = place.adjusted(0, place.height() * 0.06, 0, -place.height() * 0.06)
    shade = theme.colour.good if followed else theme.colour.accent
    painter.box(chip, theme.tint(shade, 0.07 + 0.4 * guess.probability), radius=4)
    words = chip.adjusted(theme.px(5), 0, -theme.px(5), 0)
    if words.width() > theme.px(90):
        painter.text(words, f"{guess.probability:.2f}", None, "right", min(size, 11))
        words.adjust(0, 0, -theme.px(28), 0)
    painter.text(words, guess.label, None, "left", size, followed)
