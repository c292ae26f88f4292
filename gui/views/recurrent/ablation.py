"""Hold units at zero, and see which predictions suffer."""

from PySide6.QtCore import QRectF

from engine.api.recurrent import QUOTATIONS, Ablate, Ablation
from engine.api.scores import SPLITS
from gui import theme
from gui.context import Context
from gui.views.recurrent.marks import chosen_unit, paint_lead_up, unit_count, unit_title
from gui.views.view import AnswerView, Table
from gui.widgets.controls import STRETCH, button, column, row, toggle
from gui.widgets.painter import Painter, text_width
from gui.wording import number, perplexity, probability


class AblationView(AnswerView[Ablation]):
    title = "Silence it"
    hint = "the model itself is not changed"
    needs = "text recurrent"
    interval = 3.0

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.one = toggle("Silence", self._toggle, "Hold this unit's state at zero, or let it go")
        self.found = toggle(
            "All found",
            lambda: context.select(ablated=context.selection["trackers"] if self.found.isChecked() else ()),
            "Silence all the units that the search found",
        )
        self.restore = button("Restore", lambda: context.select(ablated=()), "small", "Let every unit go")
        self.canvas = self.picture("What changes", self._paint)
        buttons = row(self.one, self.found, self.restore, STRETCH, spacing=6)
        self.setLayout(column(buttons, self.canvas, spacing=4))

    @property
    def units(self) -> tuple[int, ...]:
        width = unit_count(self.status.run.config)
        return tuple(unit for unit in self.context.selection.get("ablated", ()) if unit < width)

    def request(self) -> Ablate | None:
        return Ablate(self.units) if self.units else None

    def follow(self) -> None:
        if self.context.selection.get("ablated_in") != self.status.generation:
            # Another model's units have the same numbers, but other jobs.
            self.context.selection |= {"ablated": (), "ablated_in": self.status.generation}
        unit = chosen_unit(self.context)
        self.one.setText(f"Silence {unit_title(self.status.run.config, unit)}")
        found = set(self.context.selection.get("trackers") or ())
        self.found.setEnabled(bool(found))
        self.found.setChecked(bool(found) and found <= set(self.units))
        self.one.setChecked(unit in self.units and not (self.found.isChecked() and len(found) > 1))
        self.restore.setEnabled(bool(self.units))
        if not self.units:
            self.answer = None
        self.canvas.update()

    def display(self, answer: Ablation) -> None:
        selection = self.context.selection
        found = selection.get("trackers", ()) if selection.get("marked") == QUOTATIONS else ()
        self.context.report(
            silenced_quotation_unit=bool(set(found) & set(answer.units)),
            silenced_all_found=bool(found) and set(found) <= set(answer.units),
        )

    def tabulate(self, answer: Ablation) -> Table:
        rows = (("P", "".join(each.pieces).strip(), each.before, each.after) for each in answer.changes)
        overall = ("perplexity", None, answer.before.perplexity, answer.after.perplexity)
        return [("measure", "text", "with every unit", "silenced"), overall, *rows]

    def _toggle(self) -> None:
        """With all the found units silenced, it leaves this one alone silent."""
        others = set() if self.found.isChecked() and len(self.units) > 1 else set(self.units)
        self.context.select(ablated=tuple(sorted(others ^ {chosen_unit(self.context)})))

    def placeholder(self) -> str:
        advice = "Silence a unit to see which words the model then predicts worse, and its perplexity."
        return "Scoring…" if self.units else advice

    def _paint(self, painter: Painter, rect: QRectF, answer: Ablation) -> None:
        before, after, pitch = answer.before.perplexity, answer.after.perplexity, theme.px(19)
        line = QRectF(0, 0, rect.width(), theme.px(26))
        headline = f"Perplexity {perplexity(before)} → {perplexity(after)}"
        painter.text(line, headline, align="left", size=15, bold=True)
        names = ", ".join(unit_title(self.status.run.config, unit) for unit in answer.units)
        without = names if len(answer.units) == 1 else f"{len(answer.units)} units"
        rise = f"{number(100 * (after / before - 1), 1, sign=True)}% without {without}"
        painter.text(
            line.adjusted(text_width(headline, 15, True) + 10, 2, 0, 0), rise, theme.colour.muted, "left"
        )
        scored = f"On {answer.before.count:,} {SPLITS[self.status.run.split]} tokens"
        self.canvas.spot(line, "perplexity", f"{scored}\nSilenced: {names}")

        line = QRectF(0, line.bottom(), rect.width(), pitch)
        caption = "The words that suffer most" if answer.changes else "No word is predicted worse."
        painter.caption(line, caption)
        painter.caption(line, "probability" * bool(answer.changes), "right")
        bar, figures = theme.px(40), theme.px(92)
        colour = theme.run_colours(self.status)[self.status.active]
        for index, change in enumerate(answer.changes[: int((rect.bottom() - line.bottom()) / pitch)]):
            line.translate(0, pitch)
            words = line.adjusted(0, 0, -bar - figures - 8, 0)
            paint_lead_up(
                painter, words, change.pieces, [*[None] * (len(change.pieces) - 1), theme.tint(colour, 0.2)]
            )
            for chance, fill in ((change.before, theme.tint(colour, 0.25)), (change.after, colour)):
                painter.box(QRectF(words.right() + 8, line.y() + 4, bar * chance, pitch - 8), fill, radius=2)
            chances = f"{probability(change.before, 2)} → {probability(change.after, 2)}"
            painter.caption(line, chances, "right")
            tip = f"P({change.pieces[-1].strip()}) = {number(change.before, 4)}"
            self.canvas.spot(QRectF(line), index, f"{tip}\nsilenced: {number(change.after, 4)}")
