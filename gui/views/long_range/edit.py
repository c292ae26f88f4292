"""Change an early word, and see which models' predictions notice."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGridLayout

from engine.api.long_range import CompareEdit, Reaction, Reactions
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView, Table
from gui.widgets.columns import side_by_side, stacked
from gui.widgets.controls import Note, TextField, column, label
from gui.widgets.painter import Painter, text_width
from gui.wording import number, percent


class EditView(AnswerView[Reactions]):
    title = "Edit an early word"
    hint = "what does each model expect next?"
    needs = "text"
    interval = 0.3

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.original = TextField("Original", "Type the start of a sentence")
        self.edited = TextField("Edited", "The same, with an early word changed")
        self.original.textEdited.connect(lambda text: context.select(original=text, edited=text))
        self.edited.textEdited.connect(lambda text: context.select(edited=text))
        fields = QGridLayout()
        fields.setSpacing(theme.px(5))
        for line, field in enumerate((self.original, self.edited)):
            field.editingFinished.connect(lambda field=field: field.setModified(False))
            fields.addWidget(label(field.accessibleName(), "muted", 12), line, 0)
            fields.addWidget(field, line, 1)
        self.note = Note()
        self.canvas = self.picture("Each model's guesses", self._paint, (780, 180))
        self.setLayout(column(fields, self.note, self.canvas, spacing=6))

    def request(self) -> CompareEdit:
        return CompareEdit(
            self.context.selection.get("original", ""), self.context.selection.get("edited", "")
        )

    def display(self, answer: Reactions) -> None:
        asked = self.request()
        self.original.display(asked.original or answer.original.text)
        self.edited.display(asked.edited or answer.edited.text)
        self.note.display(answer.edited.note or answer.original.note)
        limited = [each.moved for each in answer.models if each.context_length is not None]
        recurrent = [each.moved for each in answer.models if each.context_length is None]
        self.context.report(
            window_moved=max(limited, default=None),
            recurrent_moved=max(recurrent, default=None),
            edited_back=answer.back,
        )

    def tabulate(self, answer: Reactions) -> Table:
        rows = [
            (model.title, shift.label, shift.before, shift.after, model.moved)
            for model in answer.models
            for shift in model.shifts
        ]
        return [("model", "next token", "original", "edited", "probability moved in all"), *rows]

    def _summary(self, model: Reaction, back: int) -> tuple[str, str]:
        if not back:
            return "nothing to notice", "It reads both lines alike."
        summary = f"guesses moved {percent(model.moved)}" if model.moved else "no change at all"
        sees = (
            "It has no fixed limit." if model.context_length is None else f"It sees {model.context_length}."
        )
        return summary, f"The edit is {back} back. {sees}"

    def _paint(self, painter: Painter, rect: QRectF, answer: Reactions) -> None:
        gap = theme.px(10)
        for model, panel in side_by_side(rect, answer.models, gap):
            painter.box(panel, theme.colour.field, radius=6)
            self._paint_model(painter, panel.adjusted(gap, 4, -gap, -4), model, answer.back)

    def _paint_model(self, painter: Painter, rect: QRectF, model: Reaction, back: int) -> None:
        title, colour = model.title, self.colour_of(model.title)
        summary, reason = self._summary(model, back)
        line = QRectF(rect.x(), rect.y(), rect.width(), theme.px(20))
        painter.text(line, title, colour, "left", 13, bold=True)
        painter.text(line.adjusted(text_width(title, 13, True) + 8, 0, 0, 0), summary, None, "left", 13, True)
        self.canvas.spot(QRectF(line), title, f"Total variation distance: {number(model.moved, 4)}")
        line.translate(0, theme.px(17))
        painter.caption(line, reason)
        line.translate(0, theme.px(18))
        for words, fill, inset in (("original", theme.colour.faint, 0), ("edited", colour, theme.px(70))):
            painter.box(QRectF(line.x() + inset, line.center().y() - 3, 12, 6), fill, radius=2)
            painter.caption(line.adjusted(inset + 16, 0, 0, 0), words)

        body = QRectF(line.bottomLeft(), rect.bottomRight())
        shifts = model.shifts[: max(int(body.height() / theme.px(19)), 1)]
        left = min(max(theme.px(44), *(text_width(shift.label) + 8 for shift in shifts)), rect.width() * 0.35)
        full = max(shifts[0].before, shifts[0].after, 0.1)
        span = max(rect.width() - left - theme.px(70), 0) / full
        for shift, row in stacked(body, shifts, 56):
            pitch = row.height()
            painter.text(QRectF(row.x(), row.y(), left - 8, pitch), shift.label, align="right")
            for top, chance, fill in ((0.12, shift.before, theme.colour.faint), (0.5, shift.after, colour)):
                bar = QRectF(row.x() + left, row.y() + top * pitch, max(span * chance, 1), pitch * 0.34)
                painter.box(bar, fill, radius=2)
            painter.caption(row, f"{shift.before:.2f} → {shift.after:.2f}", "right")
            tip = f"P({shift.label})\noriginal: {number(shift.before, 6)}\nedited: {number(shift.after, 6)}"
            self.canvas.spot(row, (title, shift.label), tip)
