"""The guessing game: the user and the models bet on the hidden words of a held-out sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import geometric_mean

from PySide6.QtCore import QPointF, QRectF

from engine.api.perplexity import DealGame, Game, Round
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.controls import STRETCH, button, column, row
from gui.widgets.painter import Painter, tail, text_width
from gui.wording import percent, perplexity

LEAST = 0.01
"""The smallest bet, so that one slip does not make the score infinite."""
YOU, BLIND = "You", "Even bets"


@dataclass(frozen=True)
class Play:
    """How far the user has got."""

    dealt: tuple[tuple[str, ...], ...]
    """Each round's options. With other ones, it is another game."""
    bets: tuple[tuple[float, ...], ...]
    at: int = 0
    revealed: bool = False

    @property
    def done(self) -> int:
        return self.at + self.revealed


def rebalanced(bets: Sequence[float], option: int, share: float) -> tuple[float, ...]:
    """With this share on one option. The others keep their proportions, above the smallest bet."""
    floor = LEAST * (len(bets) - 1)
    share = min(max(share, LEAST), 1 - floor)
    spare = [0 if index == option else bet - LEAST + 1e-9 for index, bet in enumerate(bets)]
    left = (1 - share - floor) / sum(spare)
    return tuple(share if index == option else LEAST + each * left for index, each in enumerate(spare))


class GameView(AnswerView[Game]):
    title = "The guessing game"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.canvas = self.picture("Your bets, and the scores", self._paint, (760, 460))
        self.go = button("Reveal", self._go_on, "primary", "Show the word that came, and then go on")
        self.finish = button("Reveal all", self._finish, "small", "Leave the remaining bets as they are")
        self.another = button("Another", self._deal, "small", "Play another held-out sentence")
        self.controls = self.finish, self.another
        self.setLayout(column(self.canvas, row(STRETCH, self.go, STRETCH), spacing=4))

    @property
    def play(self) -> Play:
        assert self.answer
        dealt, kept = tuple(each.options for each in self.answer.rounds), self.context.selection.get("play")
        if isinstance(kept, Play) and kept.dealt == dealt:
            return kept
        return Play(dealt, tuple((1 / len(options),) * len(options) for options in dealt))

    @property
    def frozen(self) -> bool:
        return self.status.training

    def request(self) -> DealGame:
        return DealGame(self.context.selection.get("game", 0))

    def follow(self) -> None:
        over = not self.answer or self.play.done == len(self.answer.rounds)
        self.go.setEnabled(not over)
        self.finish.setEnabled(not over)
        if not self.answer:
            return
        self.go.setText("Game over" if over else "Next word" if self.play.revealed else "Reveal")
        source = "held-out" if self.answer.held_out else "training"
        self.hinted.emit(f"word {self.play.at + 1} of {len(self.answer.rounds)}, in a {source} sentence")
        scores = {name: _score(bets) for name, bets in self._on_the_truth(self.answer).items()}
        rivals = {name: score for name, score in scores.items() if name not in (YOU, BLIND)}
        best = min(rivals, key=rivals.__getitem__)
        self.tell(game_over=over, your_score=scores[YOU], best_rival=best, rival_score=rivals[best])

    def tabulate(self, game: Game) -> Table:
        words = (each.options[each.true] for each in game.rounds[: self.play.done])
        rows: Table = [(name, *bets, _score(bets)) for name, bets in self._on_the_truth(game).items()]
        return [("player", *words, "perplexity"), *rows]

    def _on_the_truth(self, game: Game) -> dict[str, list[float]]:
        """Each player's bets on the words that have been revealed."""
        played = list(zip(game.rounds, self.play.bets[: self.play.done], strict=False))
        models = {name: [each.bets[name][each.true] for each, _ in played] for name in game.rounds[0].bets}
        blind = [1 / len(each.options) for each, _ in played]
        return {YOU: [bets[each.true] for each, bets in played], **models, BLIND: blind}

    def _go_on(self) -> None:
        play = self.play
        self.context.select(play=replace(play, at=play.done, revealed=not play.revealed))

    def _finish(self) -> None:
        self.context.select(play=replace(self.play, at=len(self.play.dealt) - 1, revealed=True))

    def _deal(self) -> None:
        self.context.select(game=self.request().pick + 1, play=None)

    def _bet(self, option: int, track: QRectF, at: QPointF) -> None:
        play, share = self.play, round((at.x() - track.x()) / track.width(), 2)
        bets = list(play.bets)
        bets[play.at] = rebalanced(bets[play.at], option, share)
        self.context.select(play=replace(play, bets=tuple(bets)))

    def _paint(self, painter: Painter, rect: QRectF, game: Game) -> None:
        now, rect = game.rounds[self.play.at], rect.adjusted(10, 0, -10, 0)
        head, middle = theme.px(64), rect.height() * 0.36
        self._paint_sentence(painter, band(rect, 0, head), now)
        self._paint_bets(painter, band(rect, head, middle), now)
        self._paint_scores(painter, rect.adjusted(0, head + middle + theme.px(14), 0, 0), game)

    def _paint_sentence(self, painter: Painter, rect: QRectF, now: Round) -> None:
        revealed = self.play.revealed
        word = now.options[now.true] if revealed else "?"
        gap = max(text_width(word, 18, True) + 20, theme.px(70))
        before = tail(now.before, rect.width() - gap - 10, 18)
        width = text_width(before, 18)
        left = rect.center().x() - (width + gap + 8) / 2
        painter.text(QRectF(left, rect.y(), width + 2, rect.height()), before, None, "left", 18)
        chip = QRectF(left + width + 8, rect.center().y() - theme.px(16), gap, theme.px(32))
        ink = theme.colour.good if revealed else theme.colour.accent
        painter.box(chip, theme.tint(ink, 0.13), ink, 7)
        painter.text(chip, word, ink, size=18, bold=True)

    def _paint_bets(self, painter: Painter, rect: QRectF, now: Round) -> None:
        play, line = self.play, theme.px(18)
        advice = "Only the bet on the true word counts." if play.revealed else "Drag a bar to move your bet."
        painter.caption(band(rect, 0, line), advice, "centre")
        for option, strip in stacked(rect.adjusted(0, line, 0, 0), range(len(now.options)), 42):
            name, cell, figure = columns(strip, (22, 60, 18))
            bet, came = play.bets[play.at][option], play.revealed and option == now.true
            ink = theme.colour.good if came else theme.colour.faint if play.revealed else theme.colour.accent
            track = band(cell, cell.height() * 0.25, cell.height() * 0.5)
            painter.text(name, now.options[option], None, "right", 15, bold=came)
            painter.box(track, theme.colour.grid, radius=5)
            painter.box(QRectF(track.x(), track.y(), track.width() * bet, track.height()), ink, radius=5)
            painter.text(figure, f"{bet:.0%}", None, "left", 15, bold=came)
            if not play.revealed:
                knob = QPointF(track.x() + track.width() * bet, track.center().y())
                painter.dot(knob, track.height() * 0.62, theme.colour.card, ink, 2)
                move = partial(self._bet, option, track)
                self.canvas.spot(cell.adjusted(-10, 0, 10, 0), option, click=move, drag=move)

    def _paint_scores(self, painter: Painter, rect: QRectF, game: Game) -> None:
        done, head = self.play.done, theme.px(22)
        shares = (24, *[12] * len(game.rounds), 22)
        words = [each.options[each.true] if at < done else "?" for at, each in enumerate(game.rounds)]
        titles = "Bet on the true word", *words, "Perplexity: lower wins"
        paint_header(painter, band(rect, 0, head), shares, titles, f"<{'^' * len(words)}>")
        players = list(self._on_the_truth(game).items())
        best = min(_score(bets) for _, bets in players)
        for (name, bets), strip in stacked(rect.adjusted(0, head + 3, 0, 0), players, 32):
            colour = theme.colour.accent if name == YOU else self.colour_of(name)
            first, *cells, last = columns(strip, shares, 4)
            painter.name(first, name, colour, name == YOU)
            for bet, cell in zip(bets, cells, strict=False):
                painter.box(cell.adjusted(0, 2, 0, -2), theme.tint(colour, 0.05 + 0.4 * bet), radius=4)
                painter.text(cell, ">99%" if bet > 0.995 else percent(bet), size=13)
            if bets:
                painter.text(last, perplexity(_score(bets)), None, "right", 15, _score(bets) == best)


def _score(bets: Sequence[float]) -> float:
    """Their perplexity."""
    return 1 / geometric_mean(bets or [1])
