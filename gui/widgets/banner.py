"""Messages and the progress of long commands, floating over the workspace, clear of its controls."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QTimer
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QProgressBar, QWidget

from engine.api.jobs import Progress
from gui import theme
from gui.context import Context
from gui.widgets.controls import Panel, button, label, pad, restyle, row

LINGER_MS = 6000
PATIENCE_MS = 300
"""Work that is over sooner than this gets no progress bar."""


class Banner(Panel):
    def __init__(self, context: Context, over: QWidget) -> None:
        super().__init__("banner", over)
        self._context = context
        self._over = over
        self._ticket = 0
        self._label = ""
        self.problem = False
        self.message = label(wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(theme.px(90))
        self.dismiss = button("Close", self._close, "small")
        layout = row(self.message, self.bar, self.dismiss, grow=self.message)
        pad(layout, 12, 3, 4, 3)
        self.setLayout(layout)
        self.hide()
        self._linger = QTimer(self, singleShot=True, interval=LINGER_MS)
        self._linger.timeout.connect(self.hide)
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(lambda: self._present(self._label, working=True))
        context.noticed.connect(self._notice)
        context.progressed.connect(self._progress)
        context.changed.connect(self._follow)
        over.installEventFilter(self)

    @property
    def notice(self) -> tuple[str, bool] | None:
        """The message on show, if any, and whether it is a problem."""
        return (self.message.text(), self.problem) if self.bar.isHidden() and not self.isHidden() else None

    def _notice(self, text: str, problem: bool) -> None:
        if not text:
            self.setVisible(self.bar.isVisible())
            return
        self._present(text, problem=problem)
        if not problem:
            self._linger.start()

    def _follow(self) -> None:
        """Advice to train is out of date once it has been taken."""
        status = self._context.status
        if status and status.training and self.isVisible() and self.message.text().endswith("Press Train."):
            self.hide()

    def _progress(self, ticket: int, progress: Progress | None) -> None:
        if progress:
            if not self._ticket:
                self._patience.start()
            self._ticket, self._label = ticket, f"{progress.label}…"
            self.bar.setMaximum(0 if progress.fraction is None else 100)
            self.bar.setValue(round(100 * (progress.fraction or 0)))
            if self.bar.isVisible() and self.message.text() != self._label:
                self._present(self._label, working=True)
        elif ticket == self._ticket:
            self._ticket = 0
            self._patience.stop()
            if not self.bar.isHidden():  # The whole workspace may be out of sight, behind the start page.
                self.hide()

    def _close(self) -> None:
        if self.bar.isVisible():
            self._context.client.cancel(self._ticket)
            self._ticket = 0
            self._context.refresh()
        self.hide()

    def _present(self, text: str, problem: bool = False, working: bool = False) -> None:
        self._linger.stop()
        self.problem = problem
        self.message.setText(text)
        self.bar.setVisible(working)
        self.dismiss.setText("Cancel" if working else "Close")
        restyle(self, "problem", problem)
        self.show()
        self._place()

    def _place(self) -> None:
        extras = theme.px(90 if self.bar.isHidden() else 190)
        wanted = self.message.fontMetrics().horizontalAdvance(self.message.text()) + extras
        room, controls = self._over.rect().adjusted(10, 4, -10, -16), self._controls()
        width = min(wanted, theme.px(640), room.width())
        height = self.heightForWidth(width)
        # Beside the tabs if it fits there, and otherwise as low as it can go.
        places = [QRect(room.right() - width, room.top(), width, height)]
        tops = range(room.bottom() - height, room.top(), -8)
        places += [QRect(room.center().x() - width // 2, top, width, height) for top in tops]
        self.setGeometry(min(places, key=lambda place: sum(map(place.intersects, controls))))
        self.raise_()

    def _controls(self) -> list[QRect]:
        over = self._over
        return [
            QRect(each.mapTo(over, QPoint()), each.size())
            for each in over.findChildren(QWidget)
            if isinstance(each, QAbstractButton | QComboBox | QLineEdit)
            and each.isVisibleTo(over)
            and each is not self.dismiss
        ]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and not self.isHidden():
            self._place()
        return False
