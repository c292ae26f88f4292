"""The window only arranges its parts."""

from functools import partial

import shiboken6
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from assets import FOLDER
from engine.api.requests import Engine
from gui import theme
from gui.context import Context
from gui.course.glossary import GlossaryDialog
from gui.course.guide import Guide
from gui.course.start import StartPage
from gui.course.tutor import Tutor
from gui.documents import Documents
from gui.export import offer_exports
from gui.preferences import Preferences
from gui.settings_panel import SettingsPanel, SettingsStrip
from gui.sidebar import Sidebar
from gui.transport import Transport
from gui.widgets.controls import column, row
from gui.widgets.focus import keeping_typing
from gui.workspace import Workspace

FRAME = QSize(8, 40)
"""Room for the title bar, whose real size is known only once the window is on show."""


class Window(QMainWindow):
    def __init__(
        self,
        engine: Engine,
        theme_name: str = "",
        preferences: Preferences | None = None,
        size: QSize | None = None,
    ) -> None:
        super().__init__()
        self.setWindowTitle("Nextword")
        self.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 620)
        self.resize(size or (self.screen().availableSize() - FRAME).boundedTo(QSize(1440, 860)))
        self.preferences = preferences or Preferences()
        self.context = Context(engine, self)
        self.documents = Documents(self, self.context, self.preferences)
        self.tutor = Tutor(self.context, self.preferences, lambda: self.workspace.cards)
        self.tutor.moved.connect(self._show_panels)
        self.theme = theme_name or self.preferences.text("theme", "system")
        self.presenting = False
        self._unfolded = False
        """Whether the panel of settings is on show beside the guide."""
        self.arrange()
        QApplication.styleHints().colorSchemeChanged.connect(self.arrange)

    def arrange(self) -> None:
        """Make every part afresh. They keep next to no state, so this is also how the look changes."""
        with keeping_typing(self):
            self._make_parts()

    def _make_parts(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        expanded, advanced, notice, playing = "", False, None, set()
        if old := self.takeCentralWidget():
            expanded = self.workspace.expanded.view.title if self.workspace.expanded else ""
            advanced = self.settings.advanced
            playing = {view.title for view in self.workspace.views if view.playing}
            notice = (self.start or self.workspace).banner.notice
            self.workspace.rest()
            shiboken6.delete(old)
        system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self._arranged_scale = self._type_scale()
        theme.apply(
            app, system_dark if self.theme == "system" else self.theme == "dark", self._arranged_scale
        )
        self.strip = SettingsStrip(self.context, self.documents.choose_files, self._unfold)
        self.workspace: Workspace = Workspace(
            self.context, partial(offer_exports, self.documents), self.strip
        )
        self.sidebar = Sidebar(self.tutor)
        self.guide = Guide(self.tutor)
        self.transport = Transport(self.context, lambda: self.workspace.views)
        self.settings: SettingsPanel = SettingsPanel(self.context, self.documents.choose_files)
        self.settings.advanced = advanced
        centre, self._study = QWidget(), QWidget()
        self.start: StartPage | None = None
        right = column(self.transport, row(self.workspace, self.settings, spacing=0), spacing=0)
        self._study.setLayout(row(self.sidebar, self.guide, right, spacing=0))
        self._screens = column(self._study)
        centre.setLayout(self._screens)
        self.setCentralWidget(centre)
        self.workspace.setFocus()
        self._show_panels()
        self.context.changed.emit()
        self.workspace.expand({card.view.title: card for card in self.workspace.cards}.get(expanded))
        for view in self.workspace.views:
            view.playing = view.title in playing
        if notice:
            self.context.notify(*notice)

    def _show_panels(self) -> None:
        guided = self.tutor.step is not None
        self.guide.setVisible(guided and not self.presenting)
        self.sidebar.setVisible(not (guided or self.presenting))
        self.settings.setVisible((self._unfolded or not guided) and not self.presenting)
        self.strip.unfold.setChecked(self._unfolded)
        if self.tutor.contents and not self.start:
            self._study.hide()
            self.start = StartPage(self.tutor, self.documents.choose_files, self.show_glossary)
            self._screens.addWidget(self.start)
            self.start.setFocus()
        elif self.start and not self.tutor.contents:
            self.start.hide()
            self.start.deleteLater()
            self.start = None
            self._study.show()
            self.workspace.setFocus()

    def show_glossary(self) -> None:
        GlossaryDialog(self, self.tutor).open()

    def _unfold(self) -> None:
        self._unfolded = not self._unfolded
        self._show_panels()

    def choose_theme(self, name: str) -> None:
        self.theme = name
        self.preferences.set("theme", name)
        self.arrange()

    def present(self, on: bool) -> None:
        """Large type, and the whole screen for the cards."""
        self.presenting = on
        state, full = self.windowState(), Qt.WindowState.WindowFullScreen
        self.setWindowState(state | full if on else state & ~full)
        self.arrange()
        if on:
            self.context.notify("Esc or F5 stops presenting.")

    def _type_scale(self) -> float:
        """As large as still leaves the cards the room that they have in a small window."""
        if self.presenting:
            screen = self.screen().size()
            return max(min(screen.width() / 900, screen.height() / 700), 1.15)
        # In steps, so that dragging an edge seldom changes it.
        if self.width() < 1240:
            return 0.9 if self.width() > 1120 else 0.8
        return max(int(5 * min(self.width() / 1360, self.height() / 700)) / 5, 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._type_scale() != self._arranged_scale:
            self.arrange()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or (event.mimeData().hasText() and event.source() is None):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.documents.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.context.close()
        self.tutor.stop()
        super().closeEvent(event)
