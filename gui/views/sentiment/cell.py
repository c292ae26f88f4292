"""The sentences behind one cell of the confusion matrix, or else all the model's mistakes."""

from engine.api.sentiment import ConfusionCell, GetCell
from gui.context import Context
from gui.views.sentiment.classes import chosen_split, class_colours
from gui.views.sentiment.listing import Line, Listing
from gui.views.view import AnswerView, Table
from gui.widgets.controls import Caption, column


class SentencesView(AnswerView[ConfusionCell]):
    title = "Sentences"
    hint = "click one to see why"
    needs = "sentences"
    interval = 1.0

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.caption = Caption()
        self.listing = Listing(context)
        self.setLayout(column(self.caption, self.listing, spacing=4, grow=self.listing))

    def request(self) -> GetCell:
        return GetCell(chosen_split(self.context), self.context.selection.get("cell"), self.status.training)

    def display(self, answer: ConfusionCell) -> None:
        classes, colours = answer.classes, class_colours(answer.classes)
        cell, title = self.context.selection.get("cell"), self.status.run.title
        what = f"{title}: {answer.count:,} wrong"
        if cell and max(cell) < len(classes):
            what = f"{answer.count:,} labelled {classes[cell[0]]} that {title} calls {classes[cell[1]]}"
        cut = answer.count > len(answer.sentences)
        self.caption.setText(f"{what}; " + (f"the surest {len(answer.sentences)}" if cut else "surest first"))
        lines = [
            Line(
                each.text,
                f"{classes[each.predicted]} · {each.probability:.2f}",
                colours[each.predicted],
                f"Labelled {classes[each.label]}; {title} says {classes[each.predicted]}",
            )
            for each in answer.sentences
        ]
        self.listing.display(lines, "No sentences fall here. Click another cell.")
        self.context.report(opened_mistakes=bool(cell and cell[0] != cell[1] and lines))

    def tabulate(self, answer: ConfusionCell) -> Table:
        classes = answer.classes
        rows = [
            (each.text, classes[each.label], classes[each.predicted], each.probability)
            for each in answer.sentences
        ]
        return [("sentence", "label", "predicted", "probability"), *rows]
