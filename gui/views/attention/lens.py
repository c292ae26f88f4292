"""The logit lens: what the model would guess if it stopped after each layer."""

from PySide6.QtCore import QRectF

from engine.api.attention import GetLens, Lens
from gui import theme
from gui.views.attention.choices import AttentionView
from gui.views.attention.marks import bare, quoted
from gui.views.view import PictureView, Table
from gui.widgets.columns import band, columns, stacked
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
        top, fixed = theme.px(17), theme.px(32)
        rest = max(rect.width() - 2 * fixed, 1)
        words = min(rest * 0.6, theme.px(130))
        shares = (fixed * 1.2, words, rest - words, fixed)
        layer, guess, bar, figure = columns(band(rect, 0, top), shares, 4)
        painter.caption(layer, "after", "right")
        painter.caption(guess.adjusted(4, 0, 0, 0), "guess")
        painter.caption(bar.united(figure), f"P({bare(answer.followed[0].label)})", "right")
        painter.caption(band(rect, rect.height() - top, top), f"what follows {quoted(answer.at)}", "centre")
        rows = stacked(rect.adjusted(0, top, 0, -top), range(len(answer.followed)), 5 * 18)
        for index, whole in rows:
            (best, *others), followed = answer.likeliest[index], answer.followed[index]
            # A shallow model leaves room for each layer's runners-up.
            others = others[: max(int((whole.height() - theme.px(30)) / top), 0)]
            line = band(whole, 0, theme.px(26)) if others else whole
            size = min(round(line.height() / theme.scale - 1), 12)
            layer, guess, bar, figure = columns(line, shares, 4)
            stop = f"L{index - 1}" if index else "input"
            painter.text(layer, stop, theme.colour.muted, "right", min(size, 11))
            painter.text(guess.adjusted(4, 0, 0, 0), best.label, None, "left", size, best.id == followed.id)
            # The bar is the followed token's, so it stands beside that token where it is listed.
            down = next((at for at, each in enumerate(others, 1) if each.id == followed.id), 0)
            bar, figure = (each.translated(0, down * top + bool(down)) for each in (bar, figure))
            painter.share(bar, followed.probability, theme.colour.good)
            painter.text(figure, f"{followed.probability:.2f}", None, "right", min(size, 11))
            for rank, other in enumerate(others):
                painter.line(whole.topLeft(), whole.topRight(), theme.colour.grid)
                under = band(guess, line.height() - 3 + rank * top, top)
                ink = theme.colour.ink if rank + 1 == down else theme.colour.muted
                painter.text(under.adjusted(4, 0, 0, 0), other.label, ink, "left", 11, rank + 1 == down)
            when = f"After layer {index - 1}" if index else "Before any layer"
            chances = {each.label: probability(each.probability, 4) for each in (best, *others, followed)}
            tips = (f"P({label}) = {chance}" for label, chance in chances.items())
            self.canvas.spot(whole, index, "\n".join([when, *tips]))
