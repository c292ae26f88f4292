"""Any tensor of the pass as a zoomable heatmap and a table, with the nudge check for weights."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pyqtgraph as pg
import shiboken6
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QKeySequence, QPalette, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QSplitter, QTableView

from engine.api.grid import Grid
from engine.api.numbers import on_paper
from engine.api.stepper import Nudge, PassOptions, Slope, Trace
from gui import theme
from gui.export import delimited
from gui.views.stepper.cells import cell_colour, table_of
from gui.views.stepper.playhead import limit_of
from gui.views.view import View
from gui.widgets.colour_key import ColourKey
from gui.widgets.controls import STRETCH, Choice, button, column, label, row

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


class GridModel(QAbstractTableModel):
    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self.grid, self.limit = grid, limit_of(grid.values)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.grid.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.grid.columns)

    def data(self, index: Index, role: int = 0) -> Any:
        value = float(self.grid.values[index.row(), index.column()])
        if role == Qt.ItemDataRole.BackgroundRole:
            return cell_colour(value, self.limit)
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return on_paper(value, 5) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        axis = self.grid.rows if orientation == Qt.Orientation.Vertical else self.grid.columns
        return axis.label(section) if role == Qt.ItemDataRole.DisplayRole and section < len(axis) else None


class CountingAxis(pg.AxisItem):  # type: ignore[misc]
    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        """There is no row 1.5."""
        return [(max(round(super().tickSpacing(minVal, maxVal, size)[0][0]), 1), 0)]


class Place(NamedTuple):
    """What the dialog shows, and where it stands."""

    tensor: str
    grid: object
    cell: tuple[int, int]
    geometry: QRect


class Numbers(QDialog):
    def __init__(self, view: View, source: Callable[[], tuple[Trace | None, PassOptions]]) -> None:
        super().__init__(view)
        self.setWindowTitle("Numbers")
        self.resize(theme.px(880), theme.px(500))
        self.view, self.source = view, source
        self.trace: Trace | None = None
        self.model: GridModel | None = None
        self.tensor, self.which = Choice("Tensor", {}), Choice("Which numbers", {})
        self.tensor.chosen.connect(self.open_on)
        self.tensor.chosen.connect(lambda key: view.context.select(tensor=key))
        self.which.chosen.connect(lambda _: self._fill())
        self.which.setMinimumWidth(theme.px(190))
        self.tensor.setMinimumWidth(theme.px(90))
        self.about = label(role="muted", size=12)
        self.key = ColourKey(150)

        axes = {side: CountingAxis(side) for side in ("left", "bottom")}
        self.plot = pg.PlotWidget(background=theme.colour.card, axisItems=axes, enableMenu=False)
        self.plot.setAccessibleName("Heatmap. Scroll to zoom, drag to move.")
        self.plot.invertY(True)
        self.image = pg.ImageItem(axisOrder="row-major")
        self.mark = pg.ROI((0, 0), (1, 1), pen=pg.mkPen(theme.colour.ink, width=2), movable=False)
        self.plot.addItem(self.image)
        self.plot.addItem(self.mark)
        for side, name in (("left", "row"), ("bottom", "column")):
            axes[side].setTextPen(theme.colour.muted)
            axes[side].enableAutoSIPrefix(False)
            self.plot.setLabel(side, name)
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.cells = QTableView()
        self.cells.setAccessibleName("The numbers")
        self.cells.setTabKeyNavigation(False)  # Or Tab could never leave it for Nudge.
        self.cells.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        # The usual blue would pass for a positive number.
        palette = self.cells.palette()
        palette.setColor(QPalette.ColorRole.Highlight, QColor(theme.colour.ink))
        palette.setColor(QPalette.ColorRole.HighlightedText, QColor(theme.colour.card))
        self.cells.setPalette(palette)
        self.cells.horizontalHeader().setDefaultSectionSize(theme.px(84))
        self.cells.verticalHeader().setDefaultSectionSize(theme.px(22))
        halves = QSplitter()
        halves.addWidget(self.plot)
        halves.addWidget(self.cells)
        halves.setSizes([400, 480])

        self.copy = button(
            "Copy table", self._copy, help="Copy every number, ready to paste into a spreadsheet"
        )
        self.nudge = button(
            "Nudge", self._nudge, help="Check the selected weight's gradient by a finite difference"
        )
        self.outcome = label(size=12, wrap=True)
        self.outcome.setMinimumHeight(theme.px(36))
        above = row(self.tensor, self.which, self.about, STRETCH, self.key)
        below = row(self.nudge, self.outcome, self.copy, grow=self.outcome)
        layout = column(above, halves, below, grow=halves)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        QShortcut(QKeySequence.StandardKey.Copy, self, self._copy)
        view.context.reported.connect(self._follow)

    def open_on(self, key: str) -> None:
        self.trace = self.source()[0]
        assert self.trace
        quantity = self.trace.quantities[key]
        self.tensor.offer({key: str(each.symbol) for key, each in self.trace.quantities.items()})
        self.tensor.display(key)
        grids = [quantity.value, quantity.gradient, quantity.new, *(share for _, share in quantity.shares)]
        kinds = ["value", "gradient", "after the update", *["share"] * len(quantity.shares)]
        self._grids = {grid.symbol: grid for grid in grids if grid}
        self.which.offer(
            {grid.symbol: f"{grid.symbol}  ({kind})" for grid, kind in zip(grids, kinds, strict=True) if grid}
        )
        if not self.isVisible():
            self.which.display(self.trace.step.result.symbol)
        self.nudge.setEnabled(quantity.kind == "parameter" and quantity.gradient is not None)
        self._fill()
        self.show()

    @property
    def place(self) -> Place:
        at = self.cells.currentIndex()
        return Place(self.tensor.value, self.which.value, (at.row(), at.column()), self.geometry())

    def go_to(self, place: Place) -> None:
        self.setGeometry(place.geometry)
        self.open_on(place.tensor)
        self.which.display(place.grid)
        self._fill()
        self.cells.setCurrentIndex(self.cells.model().index(*place.cell))

    def _follow(self) -> None:
        trace = self.source()[0]
        if self.isVisible() and trace and trace is not self.trace:
            self.open_on(
                self.tensor.value if self.tensor.value in trace.quantities else next(iter(trace.quantities))
            )

    def _fill(self) -> None:
        grid, old, at = self._grids[self.which.value], self.model, self.cells.currentIndex()
        place = max(at.row(), 0), max(at.column(), 0)
        self.model = GridModel(grid)
        self.cells.setModel(self.model)
        self.cells.selectionModel().currentChanged.connect(self._moved)
        self.image.setImage(theme.diverging(grid.values, self.model.limit), levels=(0, 255))
        self.image.setRect(QRectF(0.5, 0.5, grid.shape[1], grid.shape[0]))
        if not old or old.grid.shape != grid.shape:
            self.plot.autoRange(padding=0, items=[self.image])
            place = 0, 0
        self.cells.setCurrentIndex(self.model.index(*place))
        axes = {"rows": grid.rows, "columns": grid.columns}.items()
        kept = " and ".join(
            f"{len(axis):,} of {axis.size:,} {name}" for name, axis in axes if len(axis) < axis.size
        )
        self.about.setText(grid.dimensions + f", showing {kept}" * bool(kept))
        self.key.display(self.model.limit)

    def _moved(self, index: QModelIndex) -> None:
        self.mark.setPos(index.column() + 0.5, index.row() + 0.5)
        advice = "Choose a cell, then nudge it to check its gradient."
        self.outcome.setText(advice if self.nudge.isEnabled() else "Only a weight can be nudged.")

    def _clicked(self, event: Any) -> None:
        at = self.plot.getPlotItem().vb.mapSceneToView(event.scenePos())
        if self.model and (index := self.model.index(round(at.y()) - 1, round(at.x()) - 1)).isValid():
            self.cells.setCurrentIndex(index)

    def _copy(self) -> None:
        if self.model:
            QApplication.clipboard().setText(delimited(table_of(self.model.grid), "\t"))
            self.outcome.setText("Copied.")

    def _nudge(self) -> None:
        assert self.trace
        if self.view.status.training:
            self.outcome.setText("Pause first, so that the weights hold still.")
            return
        at, gradient = self.cells.currentIndex(), self.trace.quantities[self.tensor.value].gradient
        assert gradient
        expected = float(gradient.values[at.row(), at.column()])

        def tell(slope: Slope) -> None:
            if not shiboken6.isValid(self):
                return
            agree = abs(slope.value - expected) <= 1e-3 * abs(expected) + 1e-6
            outcome = "They agree." if agree else "They differ: the nudge crosses a kink or a step."
            self.outcome.setText(
                f"Nudged by ±{slope.nudge:g}, the loss is {slope.above:.9f} and {slope.below:.9f}: "
                f"a slope of {on_paper(slope.value, 5)}. "
                f"Backpropagation gave {on_paper(expected, 5)}. {outcome}"
            )
            self.view.context.report(nudged=True)

        self.view.context.send(Nudge(self.source()[1], self.tensor.value, at.row(), at.column()), tell)
