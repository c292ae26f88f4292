"""A whole pass as a PDF to hand out: worked, or with its answers left blank."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPageLayout, QPageSize, QPdfWriter

from engine.api.expression import Copy
from engine.api.grid import Grid, Symbol
from engine.api.numbers import on_paper
from engine.api.requests import Reply, WriteFile
from engine.api.stepper import UNFOLDED, GetTrace, PassOptions, Step, Trace
from gui import theme
from gui.context import Context
from gui.documents import Documents
from gui.widgets.formula import Formula
from gui.widgets.painter import Painter

MOST_STEPS = 600
ROWS, COLUMNS = 8, 6
"""A larger tensor is no work for a pencil, so its step is worked for one cell."""
INDENT, LINE, CELL, PITCH, GAP = 34, 18, 64, 22, 22
PHASES = {
    "forward": "Forward pass",
    "loss": "Forward pass",
    "backward": "Backward pass",
    "update": "Update",
    "after": "After the update",
}


def save_handout(context: Context, documents: Documents, answers: bool) -> None:
    """Of the example in the stepper. Each step is asked for and drawn in turn, so the window stays live."""
    if not (status := context.status):
        return
    options = PassOptions(context.selection.get("example", ""), bool(context.selection.get("as_trained")))
    sheet, name = Sheet(answers), f"{status.lesson.id}-{'worked' if answers else 'blank'}"
    updates: set[str] = set()

    def ask(index: int) -> None:
        context.client.ask(GetTrace(options, index, UNFOLDED), partial(receive, index), status.generation)

    def receive(index: int, reply: Reply) -> None:
        if reply.progress:
            return
        trace: Trace | None = reply.value
        count = len(trace.outline.span) if trace else 0
        updates.update([f"{trace.update} {trace.loss}"] if trace else [])
        problem = reply.problem
        if count > MOST_STEPS:
            problem = (
                f"This pass has {count:,} steps, and a hand-out holds {MOST_STEPS}. Type a shorter example."
            )
        if reply.outdated or len(updates) > 1:
            problem = "The model changed while its pass was being written. Leave it paused, and try again."
        if problem or not trace:
            sheet.finish()
            context.notify(problem, problem=True)
            return
        with theme.for_paper():
            if not index:
                sheet.begin(f"One pass: {status.run.title}", trace)
            sheet.add(index + 1, trace.step)
        if index + 1 < count:
            context.notify(f"Writing step {index + 2} of {count}…")
            ask(index + 1)
            return
        context.notify("")
        data = sheet.finish()
        documents.save_as("Save the hand-out", name, "pdf", lambda path: context.send(WriteFile(path, data)))

    if status.training:
        context.pause()
    ask(0)


class Sheet:
    """Pages that are filled from the top down, a step at a time."""

    def __init__(self, answers: bool) -> None:
        self._answers = answers
        self._buffer = QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self._writer = writer = QPdfWriter(self._buffer)
        american = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter if american else QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF(18, 16, 18, 12), QPageLayout.Unit.Millimeter)
        writer.setResolution(104)
        writer.setCreator("Nextword")
        self._painter: Painter | None = None
        self._top, self._page, self._phase = 0.0, 1, ""
        self._width, self._bottom = writer.width(), writer.height() - 1.5 * LINE
        self._worked: set[Symbol] = set()
        """What the reader has worked out in full. To print it as an operand would give it away."""

    @property
    def painter(self) -> Painter:
        assert self._painter
        return self._painter

    def begin(self, title: str, trace: Trace) -> None:
        self._writer.setTitle(title)
        self._painter = Painter(self._writer)
        self._number_page()
        self._words(title + ", worked" * self._answers, 0, 22, bold=True)
        self._words(trace.example, 0, 15)
        advice = "Fill in the boxes. Keep four decimal places." * (not self._answers)
        self._words(
            " ".join(filter(None, [f"{trace.update}.", trace.note, advice])), 0, 12, theme.colour.muted
        )

    def add(self, number: int, step: Step) -> None:
        operands = (
            list({grid.symbol: grid for grid in step.expression.grids}.values()) if step.expression else []
        )
        whole = all(map(_small, [step.result, *operands]))
        shown = (
            [grid for grid in operands if self._answers or _plain(grid) not in self._worked] if whole else []
        )
        blank = not self._answers and (step.phase == "after" or step.expression is not None)
        blank &= whole or not isinstance(step.expression, Copy)  # One copied cell is no question.
        lines = _wrapped(
            [*shown, step.result] if _small(step.result) and (whole or not operands) else [], self._room
        )
        arithmetic = self._arithmetic(step, blank, whole)
        sentence = (
            "The same example goes through the new weights."
            if blank and step.phase == "after"
            else step.sentence
        )
        formula = Formula(step.formula)
        scale = formula.fit(self._room, 60, 17)
        high = max(formula.height * scale, LINE) + 6
        needed = high + sum(self._height(each, 12) for each in (sentence, arithmetic))
        needed += sum(_line_height(line) for line in lines) + 44 * (PHASES[step.phase] != self._phase)
        if self._top + needed + 12 > self._bottom:
            self._turn_page()
        self._heading(step.phase)
        self._top += 12
        self.painter.text(
            QRectF(0, self._top, INDENT, high), f"{number}", theme.colour.muted, "left", 13, True
        )
        formula.paint(self.painter, QPointF(INDENT, self._top + high / 2 - formula.sag * scale), scale)
        self._top += high
        self._words(sentence, INDENT, 12, theme.colour.muted)
        for line in lines:
            left = float(INDENT)
            for grid in line:
                self._grid(
                    grid,
                    QPointF(left, self._top + (_line_height(line) - grid.shape[0] * PITCH) / 2 - 2),
                    grid is step.result,
                    blank and grid is step.result,
                )
                left += _width(grid) + GAP
            self._top += _line_height(line)
        self._words(arithmetic, INDENT, 12)
        if blank and (whole or step.result.values.size == 1):
            self._worked.add(_plain(step.result))

    def __del__(self) -> None:
        self.finish()  # The window may close half-way, and Qt must not lose a page that is being painted.

    def finish(self) -> bytes:
        if self._painter and self._painter.isActive():
            self._painter.end()
        return bytes(self._buffer.data().data())

    @property
    def _room(self) -> float:
        return self._width - INDENT

    def _arithmetic(self, step: Step, blank: bool, whole: bool) -> str:
        """Of the result's largest cell, since a zero would show little."""
        if not step.expression or (blank and whole):
            return "" if _small(step.result) else f"{step.result.symbol} is {step.result.dimensions}."
        row, column = divmod(int(abs(step.result.values).argmax()), step.result.shape[1])
        name = step.result.cell_name(row, column)
        worked = (
            f"{step.expression.spell(row, column)} = {'_' * 14}" if blank else step.arithmetic(row, column)
        )
        size = f"{step.result.symbol} is {step.result.dimensions}. One cell: " * (
            not whole and step.result.values.size > 1
        )
        return f"{size}{name} = {worked}".replace("⟨", "(").replace("⟩", ")")

    def _heading(self, phase: str) -> None:
        if PHASES[phase] != self._phase:
            self._phase, self._top = PHASES[phase], self._top + 16
            self._words(PHASES[phase], 0, 15, theme.colour.backward if phase == "backward" else None, True)
            self.painter.line(QPointF(0, self._top), QPointF(self._width, self._top), theme.colour.border)

    def _grid(self, grid: Grid, at: QPointF, result: bool, blank: bool) -> None:
        painter, (rows, columns) = self.painter, grid.shape
        ink = theme.colour.backward if grid.symbol.gradient else theme.colour.ink
        name = Formula([grid])
        painter_at = QPointF(at.x(), at.y() + rows * PITCH / 2 - name.sag * 0.7)
        name.paint(painter, painter_at, 0.7)
        box = QRectF(at.x() + _lead(grid), at.y(), columns * CELL, rows * PITCH)
        painter.text(QRectF(box.left() - 17, box.top(), 14, box.height()), "=")
        painter.box(box, theme.colour.accent_soft if result and not blank else None, theme.colour.faint, 3)
        for row in range(rows):
            for column in range(columns):
                cell = QRectF(box.x() + column * CELL, box.y() + row * PITCH, CELL, PITCH)
                if blank:
                    painter.box(cell, None, theme.colour.faint)
                else:
                    painter.text(
                        cell.adjusted(-4, 0, -5, 0), on_paper(grid.values[row, column]), ink, "right", 11
                    )

    def _height(self, text: str, size: float, bold: bool = False, left: float = INDENT) -> float:
        bounds = QRectF(0, 0, self._width - left, 0)
        metrics = QFontMetricsF(theme.font(size, bold))
        return metrics.boundingRect(bounds, Qt.TextFlag.TextWordWrap, text).height() + 5 if text else 0

    def _words(
        self, text: str, left: float, size: float, colour: str | None = None, bold: bool = False
    ) -> None:
        place = QRectF(left, self._top, self._width - left, self._height(text, size, bold, left))
        self.painter.text(place, text, colour, "left", size, bold, wrap=True)
        self._top = place.bottom()

    def _turn_page(self) -> None:
        self._writer.newPage()
        self._top, self._page = 0.0, self._page + 1
        self._number_page()

    def _number_page(self) -> None:
        foot = QRectF(0, self._writer.height() - LINE, self._width, LINE)
        self.painter.caption(foot, str(self._page), "centre")


def _plain(grid: Grid) -> Symbol:
    return replace(grid.symbol, transposed=False)


def _small(grid: Grid) -> bool:
    """Whole, and few enough numbers to print."""
    return (
        grid.shape == (grid.rows.size, grid.columns.size)
        and grid.shape[0] <= ROWS
        and grid.shape[1] <= COLUMNS
    )


def _lead(grid: Grid) -> float:
    """The room for its name and the equals sign."""
    return 0.7 * Formula([grid]).width + 20


def _width(grid: Grid) -> float:
    return _lead(grid) + grid.shape[1] * CELL


def _line_height(line: list[Grid]) -> float:
    return max(*(grid.shape[0] * PITCH for grid in line), 30) + 10


def _wrapped(grids: list[Grid], room: float) -> list[list[Grid]]:
    lines: list[list[Grid]] = []
    for grid in grids:
        if lines and sum(_width(each) + GAP for each in lines[-1]) + _width(grid) <= room:
            lines[-1].append(grid)
        else:
            lines.append([grid])
    return lines
