"""Every model's held-out scores, size and training time, and who wins."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from engine.api.comparison import ONE_TOKENISER, GetLeaderboard, Leaderboard
from engine.api.config import PLACEMENT
from engine.api.jobs import Progress
from engine.api.numbers import plural
from engine.api.scores import SPLITS, Split
from engine.api.sweeps.wording import spreadsheet_cell
from gui import theme
from gui.context import Context
from gui.views.comparison import summary
from gui.views.comparison.comparing import ComparingView
from gui.views.comparison.measures import BITS, CLOSED, MEASURES, PERPLEXITY, Measure, measure_for, repeated
from gui.views.comparison.summary import Line
from gui.views.view import Table
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band, columns, paint_header, stacked
from gui.widgets.controls import column, label, scrolling
from gui.widgets.painter import Painter, text_width
from gui.wording import percent

HEAD = 32
ROW = 21
NOTHING = Leaderboard(())


class LeaderboardView(ComparingView[Leaderboard]):
    title = "Scoreboard"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.lines: list[Line] = []
        self.measure = BITS
        self._leaderboard = NOTHING
        self._scored: object = None
        """The models as they were when the leaderboard was asked for."""
        self._waiting = True
        self._progress = Progress("")
        self.summary = label(bold=True, wrap=True)
        self.rule = label(role="muted", size=12, wrap=True)
        self.board = Canvas("Scoreboard", self._paint, (780, 250))
        self.controls = self.dynamic_button(), self.test_button()
        self.setLayout(column(self.summary, self.rule, scrolling(self.board), spacing=3))

    def request(self) -> GetLeaderboard | None:
        return None if self.status.training else GetLeaderboard(self.mixable, self.dynamic, self.tested)

    def follow(self) -> None:
        if not self.current:
            self.rest()  # Rows of an outdated answer are never shown, and asking afresh loses no work.
        if self.moment != self._scored:
            self._scored, self._leaderboard, self._waiting = self.moment, NOTHING, not self.status.training
        self._show()

    def advance(self, progress: Progress) -> None:
        super().advance(progress)
        self._waiting, before, self._progress = True, self._progress, progress
        if (before.label, _done(before)) != (progress.label, _done(progress)):
            self.board.update()
        if self.current and progress.partial not in (None, self._leaderboard.entries):
            self._leaderboard = Leaderboard(progress.partial)
            self._show()

    def display(self, leaderboard: Leaderboard) -> None:
        if not self.current:
            return
        self._leaderboard, self._waiting = leaderboard, False
        if any(run.config.pretrained and not run.history for run in self.status.runs):
            self.context.refresh()  # They have just been scored.
        self._show()
        counted = {line.entry.title for line in self.lines if line.counted and line.valid}
        verdict = leaderboard.verdict
        self.context.report(
            network_wins=bool(verdict and counted and counted.isdisjoint(verdict.leaders)),
            scored_dynamically=any(each.dynamic for each in leaderboard.entries),
        )

    def _show(self) -> None:
        status, board = self.status, self._leaderboard
        self.lines, self.measure = summary.lines_of(status.runs, board.entries), measure_for(status.runs)
        self.summary.setText(summary.summary(self.lines, board.verdict, self.measure, status.training))
        rule = ["Every model is scored at its best so far."]
        if self.measure is BITS:
            rule.append("They cut the text differently, so only bits per byte compare.")
        rule += [
            f"{percent(share)} of the {SPLITS[split]} text repeats the training text."
            for split in self._splits
            if (share := repeated(status.run, split))
        ]
        if pretrained := [run.title for run in status.runs if run.config.pretrained]:
            who = f"{pretrained[0]} has" if len(pretrained) == 1 else "The pretrained models have"
            rule.append(f"{who} probably read any famous book, held-out part and all.")
        self.rule.setText(" ".join(rule))
        self.board.setMinimumHeight(theme.px(HEAD + ROW * len(self.lines)))
        self.board.update()
        if not self._waiting:
            scores = [score for line in self.lines for score in line.entry.scores.values()]
            text = " and ".join(SPLITS[split] for split in self._splits)
            missing = self.tested and not any("test" in line.entry.scores for line in self.lines)
            self.hinted.emit(
                "there is no test score to show"
                if missing
                else f"{'live, ' * status.training}on the {text} text"
                + "; ≈ marks a sample" * any(score.sampled for score in scores)
            )

    @property
    def _splits(self) -> list[Split]:
        first: Split = "train" if any("train" in line.entry.scores for line in self.lines) else "valid"
        return [first, "test"] if self.tested else [first]

    @property
    def _figures(self) -> list[tuple[Split, Measure]]:
        """The columns of scores. None holds figures that cannot be compared."""
        first, *test = self._splits
        comparable = [(first, measure) for measure in MEASURES if measure.compares(self.status.runs)]
        scores = [score for line in self.lines if (score := line.entry.scores.get(first))]
        if all(CLOSED.text(score) == PERPLEXITY.text(score) for score in scores):
            comparable = [each for each in comparable if each[1] is not CLOSED]  # It would say nothing new.
        return comparable + [(split, self.measure) for split in test]

    def table(self) -> Table:
        base = summary.baseline(self.lines)
        figures = [
            (split, each) for split in self._splits for each in MEASURES if each.compares(self.status.runs)
        ]
        names = [name for name in PLACEMENT if any(_settings(line, [name]) != [None] for line in self.lines)]
        rows = [
            (
                line.name,
                *(
                    each.of(score) if (score := line.entry.scores.get(split)) else None
                    for split, each in figures
                ),
                "sample" if any(score.sampled for score in line.entry.scores.values()) else "all",
                summary.reduction(line, base, self.measure),
                sum(run.parameters for run in line.runs),
                None if line.runs[0].config.pretrained else sum(run.seconds for run in line.runs),
                self.status.data,
                *_settings(line, names),
            )
            for line in self.lines
        ]
        against = f"reduction in {self.measure.name} against {base.name if base else 'an n-gram'}"
        head = ("model", *(f"{SPLITS[split]} {each.name}" for split, each in figures), "text scored", against)
        return [
            (
                *head,
                "parameters or stored n-grams",
                "seconds",
                "data",
                *("kind" if name == "model" else name for name in names),
            ),
            *rows,
        ]

    def _paint(self, painter: Painter, rect: QRectF) -> None:
        if not self.lines:
            return
        rect, head = rect.adjusted(6, 0, -8, 0), theme.px(HEAD)
        base, figures, verdict = summary.baseline(self.lines), self._figures, self._leaderboard.verdict
        shares = (19, *[11] * len(figures), 14, 36 - 8 * len(figures) + 2, 17, 9)
        headings = [
            f"Test\n{each.name}" if split == "test" else "\n".join(each.name.capitalize().rsplit(" ", 1))
            for split, each in figures
        ]
        against = f"Against\n{base.entry.title if base else 'an n-gram'}"
        titles = "Model", *headings, against, "", "Size", "Training\ntime"
        paint_header(painter, band(rect, 0, head - 1), shares, titles, "<".ljust(len(titles), ">"))
        for cell, (split, measure) in zip(columns(band(rect, 0, head), shares)[1:], figures, strict=False):
            self.board.spot(cell, (split, measure.name), measure.help)
        gains = [
            None if line.untrained else summary.reduction(line, base, self.measure) for line in self.lines
        ]
        reach = max([0.1, *(gain for gain in gains if gain)])
        strips = stacked(rect.adjusted(0, head, 0, 0), self.lines, 84)
        for (line, strip), gain in zip(strips, gains, strict=True):
            colour = self.colour_of(line.entry.title)
            leads = bool(verdict and line.competes and line.entry.title in verdict.leaders)
            if leads:
                painter.box(strip.adjusted(-6, 1, 6, -1), theme.tint(colour, 0.12), radius=6)
            elif line is not self.lines[0]:
                painter.line(strip.topLeft(), strip.topRight(), theme.colour.grid)
            name, *cells, words, meter, size, time = columns(strip, shares)
            painter.name(name, line.name, colour, leads)
            for cell, (split, measure) in zip(cells, figures, strict=True):
                self._paint_score(painter, cell, line, split, measure)
            ahead = gain is not None and gain >= 0 and line is not base
            said = "baseline" if line is base else unscored(line) if line.untrained else _gain(gain)
            if self._awaited(line):
                now = self._progress.label.startswith(f"Scoring {line.entry.title} on ")
                said, ahead = f"scoring… {_done(self._progress)}" if now else "waiting", False
            painter.text(words, said, None if ahead else theme.colour.muted, "right")
            if gain and ahead:
                painter.meter(meter, gain / reach, colour)
            self._paint_cost(painter, size, time, line)
            self.board.spot(strip, line.name, self._tip(line))

    def _awaited(self, line: Line) -> bool:
        """Whether its full score is on the way. Till then it shows the learning curve's, in grey."""
        ready = line.entry.scores or line.runs[0].config.pretrained
        return self._waiting and line.live and not line.untrained and bool(ready)

    def _paint_score(
        self, painter: Painter, cell: QRectF, line: Line, split: Split, measure: Measure
    ) -> None:
        score, decides = line.entry.scores.get(split), measure is self.measure
        text = "≈ " * bool(score and score.sampled) + measure.text(score)
        colour = (
            None if score and decides and not (line.untrained or self._awaited(line)) else theme.colour.muted
        )
        roomy = cell.height() > theme.px(56) and text_width(text, 17, bold=True) <= cell.width()
        points = 13 if not decides else 17 if roomy else 14
        painter.text(cell, text, colour, "right", points, bold=decides and split == "valid")

    def _paint_cost(self, painter: Painter, size: QRectF, time: QRectF, line: Line) -> None:
        words = f"{line.runs[0].parameters:,} {'n-grams' if line.counted else 'weights'}"
        if line.entry.weights:
            words = f"{len(line.runs)} models"
        elif line.runs[0].config.pretrained:
            words = f"{line.runs[0].parameters / 1e6:,.1f}M weights"
        elif not line.entry.scores and line.counted:
            words = "counting…" if self.status.working else "select it to count"
        painter.text(size, words, theme.colour.muted, "right")
        seconds = sum(run.seconds for run in line.runs)
        words = (
            "–"
            if (line.untrained and not line.runs[0].step) or line.runs[0].config.pretrained
            else f"{max(seconds, 0.01):,.{2 if seconds < 1 else 1}f} s"
        )
        painter.text(time, words, theme.colour.muted, "right")

    def _tip(self, line: Line) -> str:
        entry, run = line.entry, line.runs[0]
        said = [line.name]
        if run.best and run.best.step and not entry.weights:
            said = [f"{line.name}, as it was after update {run.best.step:,} of {run.step:,}"]
        for split, score in entry.scores.items():
            said.append(
                f"On {'a sample of' if score.sampled else 'all'} {score.count:,} {SPLITS[split]} tokens:"
            )
            said.append(", ".join(f"{measure.name} {measure.text(score)}" for measure in MEASURES))
            if score.loss == float("inf"):
                said.append("It gave some token a probability of zero.")
        if entry.weights:
            weights = " + ".join(f"{weight:.2f} {title}" for title, weight in entry.weights.items())
            said.append(f"Fitted on the validation text: {weights}")
            said += [ONE_TOKENISER] * self.several_tokenisers
        if entry.dynamic:
            said.append("Networks learn from each stretch after scoring it.")
        return "\n".join(said)


def _settings(line: Line, names: Sequence[str]) -> list[str | float | None]:
    """As they ran. A mixture has none of its own."""
    config = line.runs[0].config
    own = [] if line.entry.weights else [name for name in names if config.applies(name)]
    return [spreadsheet_cell(getattr(config, name)) if name in own else None for name in names]


def unscored(line: Line) -> str:
    """A network's first check may be a hundred updates away, and till then its score is the starting one."""
    step = line.runs[0].step
    return plural(step, "update") if step else "untrained"


def _done(progress: Progress) -> str:
    return f"{progress.fraction or 0:.0%}"


def _gain(gain: float | None) -> str:
    if gain is None:
        return "–"
    return f"{abs(gain):.1%} {'lower' if gain >= 0 else 'higher'}" if gain > -1 else f"{1 - gain:,.1f} times"
