"""Whether a saved model takes its data along, and how one that did not gets it back."""

from collections.abc import Callable

from PySide6.QtWidgets import QMainWindow, QWidget

from engine.api.preview import PHRASES
from engine.api.sharing import Saving
from engine.api.status import Status
from gui import theme
from gui.context import Context
from gui.widgets.controls import STRETCH, Caption, Note, Tick, button, column, label, row
from gui.widgets.dialog import Dialog
from gui.widgets.strip import Strip

WITH_DATA = "Anyone who gets the file can read the data, and train on. Unused columns stay out."
WITHOUT_DATA = "No text, rows or file names are saved. To train on later, you give the same data again."
ONLY_COPY = (
    "An earlier Nextword split this data in a way that cannot be repeated. Without it, training ends here."
)


class SaveDialog(Dialog):
    def __init__(
        self, parent: QWidget, status: Status, saving: Saving, then: Callable[[bool], object]
    ) -> None:
        super().__init__(parent, "Save model")
        run = status.run
        reads = (
            "the names of its inputs, categories and classes"
            if "points" in run.traits
            else "a list of every word that it has met"
        )
        painted = ", the points that you painted" * bool(run.config.painted)
        held = "counts" if "counts" in run.traits else "weights"
        self._warning = PHRASES if "counts" in run.traits else ONLY_COPY * saving.with_data
        self.with_data = Tick("Keep the data in the file too")
        self.with_data.setFont(theme.font(13, True))
        self.with_data.setChecked(saving.with_data)
        self.with_data.toggled.connect(self._explain)
        self.meaning, self.warning = Note("", 13), Note(size=13)
        save = button("Save…", self.accept, "primary")
        layout = column(
            label(f"{run.title}, on {status.data}", size=15, bold=True, wrap=True),
            label(f"The file holds its {held}, settings and curves{painted}, and {reads}.", wrap=True),
            self.with_data,
            self.meaning,
            self.warning,
            STRETCH,
            row(STRETCH, save, button("Cancel", self.reject)),
            spacing=10,
        )
        self.fill(layout)
        self.setMinimumWidth(theme.px(500))
        self._explain()
        save.setFocus()
        self.accepted.connect(lambda: then(self.with_data.isChecked()))

    def _explain(self) -> None:
        kept = self.with_data.isChecked()
        self.meaning.display(WITH_DATA if kept else WITHOUT_DATA)
        self.warning.display("" if kept else self._warning)


class DataOffer(Strip):
    def __init__(self, window: QMainWindow, context: Context, choose_files: Callable[[], object]) -> None:
        layout = row(
            label("This model was saved without its data.", bold=True),
            Caption("It works on anything that you type. To train on, open or drop what it learned from."),
            button("Open its data…", choose_files, "primary"),
        )
        super().__init__("Missing data", window, layout)
        self._context = context
        context.changed.connect(self._follow)

    def _follow(self) -> None:
        self.setVisible(bool(self._context.status and not self._context.status.has_data))
