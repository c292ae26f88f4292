"""One word's neighbours under two tasks: telling classes apart, and predicting the next word."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from engine.api.embeddings import TransferVectors
from engine.api.requests import SelectModel
from engine.api.sentiment import GetTwoTasks, LearnLanguage, TaskNeighbours, TransferLanguage, TwoTasks
from gui import theme
from gui.context import Context
from gui.views.embeddings.origin import VectorOrigin
from gui.views.view import AnswerView, Table
from gui.widgets.bars import Bar, paint_bars
from gui.widgets.canvas import Canvas
from gui.widgets.columns import band
from gui.widgets.controls import STRETCH, Caption, Choice, Panel, TextField, button, clear, column, label, row
from gui.widgets.painter import Painter, text_width
from gui.wording import number

TASKS = ("Telling the classes apart", "Predicting the next word")


class TwoTasksView(AnswerView[TwoTasks]):
    title = "One word, two tasks"
    hint = "its nearest words by cosine; click one to go there"
    needs = "sentences"
    interval = 0.3

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.word = TextField("Word", "Type a word")
        self.word.setFont(theme.font(15))
        self.word.setFixedWidth(theme.px(170))
        self.word.committed.connect(self._choose)
        self._suggestions = row(spacing=6)
        self.classifier, self.language = Choice("Classifier", {}), Choice("Language model", {})
        self.classifier.chosen.connect(lambda index: context.send(SelectModel(index)))
        self.language.chosen.connect(lambda vector_source: context.select(vector_source=vector_source))
        self.origin = VectorOrigin(context)
        help = "A small RNN reads the same sentences, without their labels"
        self.learn = button("Train a language model", lambda: context.send(LearnLanguage()), "primary", help)
        help = "It starts afresh. Undo takes this back"
        self.transfer = button("← Start the classifier from these vectors", self._transfer, "small", help)
        self.sides = [
            self.picture(task, partial(self._paint, side), (380, 480)) for side, task in enumerate(TASKS)
        ]
        self.sides[1].setLayout(column(STRETCH, row(STRETCH, self.learn, STRETCH), STRETCH))
        self.key = Canvas("Key", self._paint_key, inert=True)
        self.key.setFixedHeight(theme.px(18))
        footer = QWidget()
        footer.setLayout(row(self.transfer, STRETCH))
        panels = row(spacing=10)
        for side, (choice, below) in enumerate([(self.classifier, self.origin), (self.language, footer)]):
            panels.addWidget(self._panel(side, choice, below), 1)
        layout = column(row(self.word, self._suggestions, STRETCH))
        layout.addLayout(panels, 1)
        layout.addWidget(self.key)
        self.setLayout(layout)
        self.learn.hide()

    def _panel(self, side: int, choice: Choice, below: QWidget) -> Panel:
        choice.setFixedWidth(theme.px(166 if side else 110))
        below.setFixedHeight(theme.px(26))
        head = row(label(TASKS[side], bold=True), Caption(), choice, spacing=2)
        layout = column(head, self.sides[side], below, grow=self.sides[side])
        layout.setContentsMargins(10, 8, 10, 8)
        panel = Panel("card")
        panel.setMinimumWidth(1)
        panel.setLayout(layout)
        return panel

    def follow(self) -> None:
        status = self.status
        self.origin.follow()
        self.classifier.offer(
            {at: run.title for at, run in enumerate(status.runs) if "embeddings" in run.traits}
        )
        self.classifier.display(status.active if "embeddings" in status.run.traits else None)

    def request(self) -> GetTwoTasks:
        return GetTwoTasks(
            self.context.selection.get("word", ""), self.context.selection.get("vector_source")
        )

    def display(self, answer: TwoTasks) -> None:
        if self.is_new("suggestions", answer.suggestions):
            clear(self._suggestions)
            for word in answer.suggestions:
                self._suggestions.addWidget(button(word[:20], partial(self._choose, word), "small"))
        self.word.display(answer.word)
        self.classifier.setCurrentText(answer.classifier.model)
        self.language.offer({None: "A small RNN"} | {each: each.title for each in answer.vector_sources})
        self.language.display(self.context.selection.get("vector_source"))
        self.learn.setVisible(not answer.language)
        self.transfer.setEnabled(bool(answer.language))
        sides = answer.classifier, answer.language
        self.context.report(
            compared_neighbours=all(side and side.trained and side.neighbours for side in sides)
        )

    def tabulate(self, answer: TwoTasks) -> Table:
        rows = [
            (task, side.model, answer.word, each.label, each.similarity)
            for task, side in zip(TASKS, (answer.classifier, answer.language), strict=True)
            if side
            for each in side.neighbours
        ]
        return [("task", "model", "word", "neighbour", "cosine"), *rows]

    def _choose(self, word: str) -> None:
        self.context.select(word=word)

    def _transfer(self) -> None:
        vector_source = self.language.value
        self.context.send(TransferVectors(vector_source) if vector_source else TransferLanguage())

    def _paint(self, place: int, painter: Painter, rect: QRectF, answer: TwoTasks) -> None:
        side = (answer.classifier, answer.language)[place]
        if not side:
            above = band(rect, rect.height() / 2 - theme.px(86), theme.px(60)).adjusted(20, 0, -20, 0)
            text = "Would a model that only predicts the next word put the same words together?"
            painter.note(above, text)
        elif not side.neighbours:
            painter.note(rect, f"It has no vector for “{answer.word[:40]}”. Try a commoner word.")
        else:
            if not side.trained:
                head = band(rect, 0, theme.px(40))
                painter.note(head, "Its vectors are still random, so these are chance. Press Train.")
                rect = rect.adjusted(0, head.height(), 0, 0)
            self._paint_neighbours(place, painter, rect, side, answer)

    def _paint_neighbours(
        self, place: int, painter: Painter, rect: QRectF, side: TaskNeighbours, answer: TwoTasks
    ) -> None:
        shown = side.neighbours[: max(int(rect.height() // theme.px(26)), 5)]
        bars = []
        for each in shown:
            sign, cosine = answer.polarity.get(each.label), each.similarity
            colour, click = theme.signed(sign) if sign else None, self.selecting(word=each.label)
            tip = f"cosine({answer.word}, {each.label}) = {number(cosine, 4)}"
            bars.append(Bar(each.label, max(cosine, 0), number(cosine, 2), colour, tip, click))
        paint_bars(painter, rect, bars, 1, self.sides[place])

    def _paint_key(self, painter: Painter, rect: QRectF) -> None:
        colour, x = theme.colour, 0.0
        entries = {
            "on the positive list": colour.positive,
            "on the negative list": colour.negative,
            "on neither": colour.faint,
        }
        for text, fill in entries.items():
            painter.name(rect.adjusted(x, 0, 0, 0), text, fill)
            x += text_width(text, 12.5) + theme.px(36)
