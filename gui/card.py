"""A titled card around one view."""

from collections.abc import Callable

from PySide6.QtCore import QSize

from engine.api.errors import NO_DATA
from gui import theme
from gui.views.view import View
from gui.widgets.controls import Caption, Note, Panel, button, column, label, pad, restyle, row
from gui.widgets.icons import icon


class Card(Panel):
    def __init__(
        self, view: View, on_expand: Callable[["Card"], None], on_export: Callable[["Card"], None]
    ) -> None:
        super().__init__("card")
        self.view = view
        self.name = ""
        """The view's, as lessons give it."""
        self.lit = False
        self.setAccessibleName(view.title)
        self.hint = Caption(view.hint)
        self.message = Note(size=13)
        self.expand = button(
            "", lambda: on_expand(self), "flat", "Fill the window with this card, or go back"
        )
        self.show_expanded(False)
        self.export = button("", lambda: on_export(self), "flat", "Copy or save this card")
        self.export.setIcon(icon("tray-arrow-down"))
        for each in (self.export, self.expand):
            each.setIconSize(QSize(theme.px(14), theme.px(14)))
            each.setFixedWidth(theme.px(24))
        buttons = row(self.export, self.expand, spacing=0)
        self.header = row(label(view.title, size=14, bold=True), self.hint, *view.controls, buttons)
        layout = column(self.header, self.message, view, spacing=6, grow=view)
        pad(layout, 12, 8, 12, 10)
        self.setLayout(layout)
        view.hinted.connect(self.hint.setText)
        view.failed.connect(self._fail)

    def _fail(self, problem: str) -> None:
        restyle(self.message, "role", "muted" if problem == NO_DATA else "problem")  # That is no mistake.
        self.message.display(problem)

    def light(self) -> None:
        """As the card that a step is about."""
        self.lit = True
        self.setProperty("lit", True)

    def show_expanded(self, expanded: bool) -> None:
        self.expand.setIcon(icon("arrow-collapse" if expanded else "arrow-expand"))
