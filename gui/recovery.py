"""The offer to restore earlier work: a strip across the top that can be ignored."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow, QToolBar

from engine.api.recovery import DiscardWork, EarlierWork, FindEarlierWork, RestoreWork
from engine.api.requests import Command
from gui.context import Context
from gui.widgets.controls import Caption, Panel, button, label, pad, row


class RecoveryOffer(QToolBar):
    def __init__(self, window: QMainWindow, context: Context) -> None:
        super().__init__("Earlier work", window, movable=False)
        self._context = context
        self._session = ""
        self.message = label(bold=True)
        self.lessons = Caption()
        layout = row(
            self.message,
            self.lessons,
            button("Restore", lambda: self._answer(RestoreWork(self._session)), "primary"),
            button("Discard", lambda: self._answer(DiscardWork(self._session)), help="Delete it for good"),
            button("Not now", self.hide, help="It is offered again at the next launch"),
        )
        pad(layout, 12, 4, 6, 4)
        panel = Panel("banner")
        panel.setLayout(layout)
        self.addWidget(panel)
        self.toggleViewAction().setVisible(False)
        window.addToolBar(Qt.ToolBarArea.TopToolBarArea, self)
        self.hide()
        context.send(FindEarlierWork(), self._offer)

    def _offer(self, work: EarlierWork | None) -> None:
        if work:
            self._session = work.session
            self.message.setText(f"Your work of {work.saved.day} {work.saved:%B, %H:%M} was kept.")
            self.lessons.setText("  ·  ".join(work.lessons))
            self.show()

    def _answer(self, command: Command[str | None]) -> None:
        def done(message: str | None) -> None:
            if message:
                self._context.notify(message)
            self._context.send(FindEarlierWork(), self._offer)

        self.hide()
        self._context.send(command, done)
