"""A few sentences of the user's own, and the table of their counts, to check on paper."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QPlainTextEdit, QScrollArea, QWidget

from engine.api.catalogue import OWN
from engine.api.ngram import CountTable, TabulateCounts
from engine.api.requests import OpenText
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table, View
from gui.widgets.columns import band, columns
from gui.widgets.controls import STRETCH, Choice, button, column, row
from gui.widgets.painter import Painter, text_width
from gui.wording import probability

EXAMPLE = "the cat saw the dog\nthe dog saw a bird\na bird saw the cat"
WIDEST = 90


class PasteView(View):
    title = "Your own sentences"
    hint = "one a line; they take the place of the text, until you undo it"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.text = QPlainTextEdit(context.selection.get("pasted", EXAMPLE), tabChangesFocus=True)
        self.text.setAccessibleName("Sentences to count")
        self.text.setFont(theme.font(14))
        self.text.textChanged.connect(lambda: context.selection.update(pasted=self.text.toPlainText()))
        self.count = button("Count these", self._count, "primary", "Learn from these sentences alone")
        usual = self.status.lesson.configs()[0].source
        self.back = button("Back to the lesson’s text", lambda: context.configure(source=usual))
        self.back.setEnabled(self.status.run.config.source == OWN != usual)
        self.setLayout(row(self.text, column(self.count, self.back, STRETCH, spacing=6)))

    def _count(self) -> None:
        context, text = self.context, self.text.toPlainText()
        page = context.selection.get("page")
        generation = self.status.generation

        def stay() -> None:
            """A new text has its own selection, which would open on the preview."""
            if context.status and context.status.generation != generation:
                context.changed.disconnect(stay)
                context.select(page=page, pasted=text, sentence="", phrase="", token=None)
                context.report(counted_lines=sum(bool(line.strip()) for line in text.splitlines()))

        context.send(OpenText(text, plain=True), lambda _: context.changed.connect(stay))


class TableView(AnswerView[CountTable]):
    title = "Table of counts"
    needs = "text"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.order = Choice("Order of the table", {}, 90)
        self.order.chosen.connect(lambda order: context.select(table_order=order))
        self.divide = self.toggling("divided", "÷ total", "Divide each count by its row’s total")
        self.canvas = self.picture("Table of counts", self._paint)
        area = QScrollArea(widgetResizable=True)
        area.setWidget(self.canvas)
        area.setCornerWidget(QWidget())
        for bar in (area.horizontalScrollBar(), area.verticalScrollBar()):
            bar.valueChanged.connect(lambda _: self.canvas.update())
        self.controls = self.divide, self.order
        self.setLayout(column(area))
        self._left = 0.0
        self._widths: list[float] = []

    def request(self) -> TabulateCounts:
        return TabulateCounts(self.context.selection.get("table_order", 2))

    def display(self, answer: CountTable) -> None:
        self.order.offer({n: f"{n}-grams" for n in range(1, answer.highest_order + 1)})
        self.order.display(answer.order)
        which = "all of them" if answer.whole else "only the commonest"
        self.hinted.emit(f"of {self.status.data}; {which}; ¶ ends a line")
        widest = max((text_width(context, 12.5, bold=True) for context in answer.contexts), default=0)
        self._left = min(max(widest, text_width("after ↓  next →", 11)), theme.px(260)) + 10
        figures = zip(("total", *answer.words), (answer.totals, *answer.counts.T), strict=True)
        needs = (
            max(text_width(word, 12.5, True), text_width(f"{each.max(initial=0):,}"))
            for word, each in figures
        )
        self._widths = [min(max(need, theme.px(30)), theme.px(WIDEST)) + 10 for need in needs]
        self.canvas.setMinimumSize(
            round(self._left + sum(self._widths)), theme.px(24) * (len(answer.contexts) + 1)
        )
        own = self.status.run.config.source == OWN
        self.context.report(counted_own=own and answer.whole)

    def tabulate(self, answer: CountTable) -> Table:
        rows = zip(answer.contexts, answer.totals.tolist(), answer.counts.tolist(), strict=True)
        return [
            ("context", "total", *answer.words),
            *((name, total, *each) for name, total, each in rows),
        ]

    def _paint(self, painter: Painter, rect: QRectF, table: CountTable) -> None:
        if not table.contexts:
            painter.note(rect, "No line is that long. Choose a lower order.")
            return
        pitch = min(rect.height() / (len(table.contexts) + 1), theme.px(42))
        stretch = min((rect.width() - self._left) / sum(self._widths), 2.2)
        size = 14 if pitch > theme.px(32) and stretch > 1.25 else 12.5
        body = QRectF(self._left, 0, sum(self._widths) * stretch, pitch)
        cells = columns(body, self._widths, 0)
        seen = self.canvas.visibleRegion().boundingRect().toRectF()
        seen = rect if seen.isEmpty() else seen
        # The headings stay in sight while the counts scroll under them.
        for line, context in enumerate(table.contexts):
            top = (line + 1) * pitch
            if seen.top() < top < seen.bottom():
                self._paint_row(painter, [cell.translated(0, top) for cell in cells], table, line, size)
                name = QRectF(seen.x(), top, self._left, pitch)
                painter.box(name, theme.colour.card)
                painter.text(name.adjusted(0, 0, -8, 0), context, align="right", size=12.5, bold=True)
        painter.box(band(seen, 0, pitch), theme.colour.card)
        painter.text(cells[0].translated(0, seen.y()), "total", theme.colour.muted, size=size)
        for cell, word in zip(cells[1:], table.words, strict=True):
            painter.text(cell.translated(0, seen.y()), word, size=size, bold=True)
        corner = QRectF(seen.x(), seen.y(), self._left, pitch)
        painter.box(corner, theme.colour.card)
        painter.caption(corner.adjusted(0, 0, -8, 0), "after ↓  next →", "right")

    def _paint_row(
        self, painter: Painter, cells: list[QRectF], table: CountTable, line: int, size: float
    ) -> None:
        context, total = table.contexts[line], int(table.totals[line])
        painter.text(cells[0], f"{total:,}", theme.colour.muted, size=size)
        for cell, word, count in zip(cells[1:], table.words, table.counts[line].tolist(), strict=True):
            share = count / total
            shade = theme.tint(theme.colour.counts, 0.1 + 0.45 * share**0.6) if count else theme.colour.field
            painter.box(cell.adjusted(1, 1, -1, -1), shade, radius=4)
            text = f"{count:,}"
            if self.divide.isChecked() and count:
                text = f"{share:.2f}" if share >= 0.005 else "<.01"
            painter.text(cell, text, None if count else theme.colour.muted, size=size)
            given = f" | {context}" * bool(context)
            self.canvas.spot(
                cell, (context, word), f"P({word}{given}) = {count:,} ÷ {total:,} = {probability(share)}"
            )
