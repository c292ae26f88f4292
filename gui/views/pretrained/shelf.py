"""The pretrained models on offer, and a box for any other."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.api.hub import HUB, OFFERED, named_by, unpinned
from engine.api.pretrained import WhichAreHere
from engine.api.status import RunStatus
from gui import theme
from gui.context import Context
from gui.pretrained import get_model
from gui.views.view import Table, View
from gui.widgets.controls import STRETCH, Caption, TextField, button, column, label, restyle, row
from gui.widgets.dialog import Dialog

SITE = "https://huggingface.co/"


def described(run: RunStatus) -> str:
    config = run.config
    return (
        f"Pretrained, and never changed.\n"
        f"{config.depth} layers of {config.heads} heads, {config.hidden:,} wide.\n"
        f"It sees up to {config.context:,} tokens."
    )


class ShelfView(View):
    title = "Pretrained models"
    hint = "nothing is downloaded until you agree"
    asks = WhichAreHere()
    chosen = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._here: frozenset[str] = frozenset()
        self.buttons = {name: button("", partial(self._get, name)) for name in OFFERED}
        rows = column(spacing=9)
        for name, offer in OFFERED.items():
            self.buttons[name].setFixedWidth(theme.px(112))
            head = row(
                label(offer.title, size=14, bold=True),
                Caption(f"{offer.megabytes} MB, {offer.licence} licence"),
            )
            rows.addLayout(row(column(head, Caption(offer.about), spacing=1), self.buttons[name]))
        self.other = TextField("Another model", "Or a Hugging Face name (GPT-2 or Llama style)")
        self.other.returnPressed.connect(self._get_typed)
        self.setLayout(
            column(
                rows,
                row(self.other, button("Open", self._get_typed), button("Folder…", self._choose_folder)),
                STRETCH,
                spacing=12,
            )
        )
        self._word_buttons()

    def follow(self) -> None:
        self._word_buttons()

    def draw(self, here: frozenset[str]) -> None:
        self._here = here
        self._word_buttons()

    def table(self) -> Table:
        rows = [(name, offer.megabytes, offer.licence) for name, offer in OFFERED.items()]
        return [("model", "megabytes", "licence"), *rows]

    def _word_buttons(self) -> None:
        status, step = self.context.status, self.context.step
        added = {unpinned(run.config.pretrained) for run in status.runs} if status else set()
        steps = status.lesson.steps if status and step else ()
        needed = {name for each in steps if step and each.title == step.title for name in each.needs}
        for name, each in self.buttons.items():
            each.setText("Select" if name in added else "Add" if name in self._here else "Download…")
            each.setAccessibleName(f"{each.text()} {OFFERED[name].title}")
            restyle(each, "role", "primary" if name in needed - self._here else "")

    def _get(self, name: str) -> None:
        window = self.window().parentWidget() or self.window()
        self.chosen.emit()
        get_model(window, self.context, name)

    def _get_typed(self) -> None:
        """A name, with or without hf:, the address of its page, or a folder."""
        if typed := self.other.text().strip():
            self._get(named_by(Path(typed)) or HUB + typed.removeprefix(SITE).strip("/"))

    def _choose_folder(self) -> None:
        dialog = QFileDialog(self.window(), "Open a pretrained model’s folder")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self._get)
        dialog.open()


class ShelfDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Open a pretrained model")
        self.shelf = ShelfView(context)
        self.shelf.chosen.connect(self.accept)
        context.send(WhichAreHere(), self.shelf.draw)
        about = "It joins your own models, on the same text. Nothing is downloaded until you agree."
        layout = column(
            label(about, wrap=True), self.shelf, row(STRETCH, button("Cancel", self.reject)), spacing=14
        )
        self.fill(layout)
        self.setMinimumWidth(theme.px(600))
