"""Which model is active, and its settings: all of them on the right, or a step's few above the cards."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QGridLayout, QMenu, QSizePolicy, QWidget

from engine.api.catalogue import MODELS, OWN, SOURCES
from engine.api.config import PLACEMENT, Config
from engine.api.requests import AddModel, OpenOffered, RemoveModel, SelectModel
from engine.api.settings import Group
from engine.api.status import Status
from gui import theme
from gui.context import Context
from gui.views.pretrained.shelf import ShelfDialog, described
from gui.widgets.controls import (
    STRETCH,
    Panel,
    button,
    clear,
    column,
    drop_down,
    label,
    pad,
    row,
    scrolling,
    toggle,
)
from gui.widgets.focus import keeping_focus
from gui.widgets.form import SettingRow
from gui.widgets.icons import icon
from gui.widgets.painter import text_width

WIDTH = 226
OPEN = "open"
"""The entry of the source list that opens a file."""
OFFERED = "offered"


class SettingsForm(Panel):
    def __init__(self, name: str, context: Context, open_file: Callable[[], object]) -> None:
        super().__init__(name)
        self._context = context
        self._open_file = open_file
        self._built: object = None
        self._values: object = None
        self.advanced = False
        self.rows: dict[str, SettingRow] = {}
        self.models = QButtonGroup(self)
        context.changed.connect(self._follow)

    def _follow(self) -> None:
        status = self._context.status
        if status is None:
            return
        run = status.run
        shape = (status.lesson.id, status.lesson.hide, status.data, run.traits, self.advanced, status.active)
        built = (
            shape,
            self._context.step,
            status.opened,
            status.offered,
            [other.title for other in status.runs],
        )
        if built != self._built:
            self._built = built
            with keeping_focus(self):
                self.rows = {}
                self._build(status)
        elif status.training and run.config is self._values:
            return
        self._values = run.config
        for name, setting in self.rows.items():
            setting.display(getattr(run.config, name))

    def _build(self, status: Status) -> None:
        raise NotImplementedError

    def _row(self, name: str, status: Status, width: int) -> SettingRow:
        config = status.run.config
        options = None
        if name == "source":
            opened = status.data if config.source == OWN else status.opened
            own = {OWN: opened} if opened else {}
            own |= {OFFERED: status.offered} if status.offered else {}
            options = own | SOURCES[config.kind.family] | {OPEN: "Open a file…"}
        elif name == "model":
            options = self._kinds(config)
        field = Config.model_fields[name]
        self.rows[name] = SettingRow(self._context, field, partial(self._change, name), width, options)
        return self.rows[name]

    def _change(self, name: str, value: Any) -> None:
        if name == "source" and value == OPEN:
            self._open_file()
            self._context.refresh()
        elif name == "source" and value == OFFERED:
            self._context.send(OpenOffered())
        else:
            self._context.configure(**{name: value})

    def _kinds(self, config: Config) -> dict[str, str]:
        return {name: kind.title for name, kind in MODELS.items() if kind.family == config.kind.family}

    def _model_buttons(self, status: Status) -> list[QAbstractButton]:
        for old in self.models.buttons():
            self.models.removeButton(old)
        for index, run in enumerate(status.runs):
            select = partial(self._context.send, SelectModel(index))
            made = button(run.title, select, "small", f"Look at {run.title} and its settings")
            made.setIcon(icon("circle", theme.run_colours(status)[index], 0.7))
            made.setCheckable(True)
            made.setChecked(index == status.active)
            made.setMinimumWidth(40)
            self.models.addButton(made, index)
        return self.models.buttons()


class SettingsStrip(SettingsForm):
    """The models, the text, and the settings that the step uses."""

    def __init__(
        self, context: Context, open_file: Callable[[], object], unfold: Callable[[], object]
    ) -> None:
        super().__init__("strip", context, open_file)
        self._form = row(spacing=14)
        self.unfold = toggle("All settings", unfold, "Show or fold away the panel of settings")
        self.unfold.setIcon(icon("tune-variant"))
        self.setLayout(row(self._form, STRETCH, self.unfold))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(theme.px(28))

    def _build(self, status: Status) -> None:
        clear(self._form)
        if not (step := self._context.step):
            return
        config = status.run.config
        if len(status.runs) > 1:
            self._form.addLayout(row(*self._model_buttons(status), spacing=4))
        text = ("text" in config.traits or bool(status.opened)) and "source" not in status.lesson.hide
        for name in dict.fromkeys(("source",) * text + step.settings):
            if config.applies(name):
                numeric = Config.model_fields[name].annotation in (int, float)
                self._form.addWidget(
                    self._row(name, status, 150 if name == "source" else 64 if numeric else 104)
                )


class SettingsPanel(SettingsForm):
    def __init__(self, context: Context, open_file: Callable[[], object]) -> None:
        super().__init__("settings", context, open_file)
        self.setFixedWidth(theme.px(WIDTH))
        self._form = column(spacing=5)
        pad(self._form, 12, 2, 10, 10)
        page = QWidget()
        page.setLayout(self._form)
        self.setLayout(column(scrolling(page)))

    def _follow(self) -> None:
        if not self.isHidden():  # Its rows are slow to make, and the guide folds it away.
            super()._follow()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def fold(self) -> None:
        self.advanced = not self.advanced
        self._follow()

    def _build(self, status: Status) -> None:
        clear(self._form)
        config = status.run.config
        names = [name for name in PLACEMENT if config.applies(name) and name not in status.lesson.hide]
        if config.pretrained:
            names = [name for name in names if name not in ("model", "seed")]
        for group in get_args(Group):
            basic = [
                name for name in names if (PLACEMENT[name].group, PLACEMENT[name].level) == (group, "basic")
            ]
            if basic or (group == "Model" and config.pretrained):
                self._heading(group)
            if group == "Model" and (len(status.runs) > 1 or "points" not in config.traits):
                self._add_models(status)
            for name in basic:
                self._add_row(name, status)
        if config.pretrained:
            self._form.addWidget(label(described(status.run), "muted", 12, wrap=True))
        advanced = [name for name in names if PLACEMENT[name].level == "advanced"]
        if advanced:
            self.folder = button("Advanced", self.fold, "flat", "Settings that the recipe usually chooses")
            self.folder.setIcon(icon("chevron-down" if self.advanced else "chevron-right"))
            self._form.addSpacing(6)
            self._form.addWidget(self.folder)
        for name in advanced if self.advanced else ():
            self._add_row(name, status)
        self._form.addStretch(1)

    def _heading(self, text: str) -> None:
        self._form.addSpacing(theme.px(7))
        self._form.addWidget(label(text.upper(), "muted", 10, bold=True))

    def _add_row(self, name: str, status: Status) -> None:
        self._form.addWidget(self._row(name, status, 0 if name in ("source", "lambdas") else 104))

    def _add_models(self, status: Status) -> None:
        """A button for each model in the experiment. The settings below are the pressed one's."""
        send = self._context.send
        grid = QGridLayout()
        grid.setSpacing(theme.px(4))
        across = 2 if max(text_width(run.title) for run in status.runs) < theme.px(60) else 1
        for index, made in enumerate(self._model_buttons(status)):
            grid.addWidget(made, *divmod(index, across))
        self._form.addLayout(grid)
        if "model" in status.lesson.hide:
            return
        add = button("+ Add", lambda: None, "flat", "Train another model beside these, on the same data")
        menu = QMenu(add)
        for name, title in self._kinds(status.run.config).items():
            menu.addAction(title, partial(send, AddModel({"model": name})))
        if "text" in status.run.traits:
            menu.addSeparator()
            menu.addAction(
                "Pretrained, such as GPT-2…", lambda: ShelfDialog(self.window(), self._context).open()
            )
        add.clicked.connect(lambda: drop_down(menu, add))
        remove = button(
            "− Remove", partial(send, RemoveModel(status.active)), "flat", "Remove the selected model"
        )
        remove.setEnabled(len(status.runs) > 1)
        self._form.addLayout(row(add, STRETCH, remove))
