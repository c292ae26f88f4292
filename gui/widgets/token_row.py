"""One line of tokens as columns, for pictures that stand over or under each token."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QScrollBar

from gui import theme
from gui.widgets.direction import isolated, right_to_left
from gui.widgets.painter import Colour, Painter, text_width

SIZE = 12
WIDEST = 110


class TokenRow(QScrollBar):
    """Lays the columns out in reading order, and is the scroll bar that appears when they do not fit."""

    def __init__(self, moved: Callable[[], object]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName("Scroll along the text")
        self.setSingleStep(30)
        self.valueChanged.connect(lambda _: moved())
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self.hide()
        self.labels: Sequence[str] = ()
        self.mirrored = False
        self._needs = np.zeros(0)

    def display(self, labels: Sequence[str], least: float = 0) -> None:
        """No column is narrower than `least`."""
        if labels != self.labels or (least and least > self._needs.min(initial=least)):
            self.labels, self.mirrored = labels, right_to_left(labels)
            margin = theme.px(8 if any(len(label) > 2 for label in labels) else 4)
            self._needs = np.array(
                [min(text_width(label, SIZE) + margin, theme.px(WIDEST)) for label in labels]
            )
            self._needs = np.maximum(self._needs, max(theme.px(13), least))
            self.setLayoutDirection(Qt.LayoutDirection(int(self.mirrored)))

    def columns(self, rect: QRectF) -> dict[int, QRectF]:
        """Those in sight, by token. They are as even as the longest tokens allow."""
        if not len(self._needs):
            return {}
        evens = np.linspace(0, theme.px(WIDEST), 8 * WIDEST)
        fitting = evens[np.maximum(self._needs, evens[:, None]).sum(1) <= rect.width()]
        widths = np.maximum(self._needs, fitting[-1] if len(fitting) else theme.px(18))
        self.setMaximum(max(round(widths.sum() - rect.width()), 0))
        self.setPageStep(round(rect.width()))
        self.setVisible(self.maximum() > 0)
        edges = np.append(0, widths.cumsum()).round() - self.value()
        found = {}
        for index in np.flatnonzero((edges[1:] > 0) & (edges[:-1] < rect.width())).tolist():
            start, stop = edges[index : index + 2].tolist()
            left = rect.right() - stop if self.mirrored else rect.left() + start
            found[index] = QRectF(left, rect.top(), stop - start, rect.height())
        return found

    def paint_token(
        self, painter: Painter, rect: QRectF, index: int, fill: Colour | None, unseen: bool
    ) -> None:
        chip = rect.adjusted(1, 0, -1, 0)
        painter.box(chip, fill or theme.colour.grid, theme.colour.problem if unseen else None, radius=4)
        label = isolated(self.labels[index], self.mirrored)
        painter.text(rect, label, theme.colour.problem if unseen else None, size=SIZE)
