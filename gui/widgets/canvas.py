"""A picture painted by a function, whose parts answer the pointer and the keyboard."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from time import thread_time
from typing import TypeVar

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainterPath, QPaintEvent, QTransform
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from gui import theme
from gui.widgets.controls import ENTER
from gui.widgets.focus import by_tab, paint_focus_ring
from gui.widgets.painter import Painter, cell_at, text_width

T = TypeVar("T")
Size = tuple[int, int] | None

LARGEST = 1.3
"""How far a picture grows, against the type around it."""
STRIDE = 4
ARROWS = {
    Qt.Key.Key_Left.value: (-1, 0), Qt.Key.Key_Right.value: (1, 0),
    Qt.Key.Key_Up.value: (0, -1), Qt.Key.Key_Down.value: (0, 1),
}  # fmt: skip


@dataclass(frozen=True)
class Spot:
    """A part of the picture. Each function is given the pointer's position."""

    shape: QRectF | QPainterPath
    key: Hashable
    tip: str | Callable[[QPointF], str] = ""
    click: Callable[[QPointF], object] | None = None
    drag: Callable[[QPointF], object] | None = None

    @property
    def centre(self) -> QPointF:
        return (self.shape if isinstance(self.shape, QRectF) else self.shape.boundingRect()).center()


def calling(function: Callable[..., object], *arguments: object) -> Callable[[QPointF], object]:
    """A spot's click that has no use for the pointer's position."""
    return lambda _: function(*arguments)


class Canvas(QWidget):
    """`paint` draws the picture and declares its spots. Up and Down visit them, and Enter clicks one.

    Alt and the arrows steer a pointer anywhere, for what has too many parts to visit, such as a heatmap.
    """

    pointed = Signal(object)
    """The key of the spot that the pointer or the keyboard is on, or None."""
    control = False
    """True for one that only serves to choose something. Exported figures leave it out."""
    exporting = False
    """True while it is painted into a figure, when it should leave out any buttons that it draws."""

    def __init__(
        self, name: str, paint: Callable[[Painter, QRectF], object], size: Size = None, inert: bool = False
    ) -> None:
        """Given its usual `size`, the picture grows with the card. Tab passes an `inert` canvas by."""
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus if inert else Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._paint, self._size, self._zoom = paint, size, 1.0
        self.spots: list[Spot] = []
        self.pointer: QPointF | None = None
        self.hovered: Hashable = None
        """The key of the spot under the pointer."""
        self.seconds = 0.0
        """How long the last paint took."""
        self._dragging: Spot | None = None
        self._tabbed_to = False
        self._steered: QPointF | None = None

    def spot(
        self,
        shape: QRectF | QPainterPath,
        key: Hashable,
        tip: str | Callable[[QPointF], str] = "",
        click: Callable[[QPointF], object] | None = None,
        drag: Callable[[QPointF], object] | None = None,
    ) -> None:
        """Call while painting. Later spots lie on top."""
        zoom = self._zoom

        def unzoomed(function: Callable[[QPointF], T]) -> Callable[[QPointF], T]:
            return lambda point: function(point / zoom)

        if zoom != 1:
            grow = QTransform.fromScale(zoom, zoom)
            shape = grow.mapRect(shape) if isinstance(shape, QRectF) else grow.map(shape)
            tip = tip if isinstance(tip, str) else unzoomed(tip)
            click, drag = click and unzoomed(click), drag and unzoomed(drag)
        self.spots.append(Spot(shape, key, tip, click, drag))

    @contextmanager
    def zoomed(self, painter: Painter, rect: QRectF, zoom: float) -> Iterator[QRectF]:
        """Magnifies all that is painted meanwhile, type and spots included. Gives the rectangle to fill."""
        self._zoom = zoom
        painter.save()
        painter.scale(zoom, zoom)
        yield QRectF(rect.topLeft() / zoom, rect.size() / zoom)
        painter.restore()
        self._zoom = 1

    def _growth(self) -> float:
        if not self._size:
            return 1
        room = min(self.width() / self._size[0], self.height() / self._size[1])
        return min(max(room, min(theme.scale, 1)) / theme.scale, LARGEST)

    def cells(
        self,
        rect: QRectF,
        key: Hashable,
        shape: Sequence[int],
        tip: Callable[[int, int], str],
        click: Callable[[int, int], object] | None = None,
    ) -> None:
        """One spot for a whole heatmap of that shape. Each function is given a row and a column."""
        under = partial(cell_at, rect, rows=shape[0], columns=shape[1])
        self.spot(rect, key, lambda at: tip(*under(at)), click and (lambda at: click(*under(at))))

    def spot_at(self, point: QPointF | None) -> Spot | None:
        under = (spot for spot in reversed(self.spots) if point is not None and spot.shape.contains(point))
        return self._dragging or next(under, None)

    def paintEvent(self, event: QPaintEvent) -> None:
        start = thread_time()
        self.spots = []
        with Painter(self) as painter:
            with self.zoomed(painter, self.rect().toRectF(), self._growth()) as rect:
                self._paint(painter, rect)
            if self.pointer is not None and self.pointer is self._steered:
                ring = QRectF(self.pointer - QPointF(3, 3), self.pointer + QPointF(3, 3))
                painter.box(ring, theme.colour.card, theme.colour.ink, 3, 2)
            if self._tabbed_to:
                paint_focus_ring(painter, self.visibleRegion().boundingRect().toRectF())
            spot = self.spot_at(self.pointer)
            if spot and self.pointer and not self._dragging:
                self._paint_tip(
                    painter, spot.tip if isinstance(spot.tip, str) else spot.tip(self.pointer), self.pointer
                )
        self.seconds = thread_time() - start

    def _paint_tip(self, painter: Painter, text: str, at: QPointF) -> None:
        """Painted with the picture, so that its numbers stay live during training."""
        if not text:
            return
        lines = text.split("\n")
        height = theme.px(17)
        seen = self.visibleRegion().boundingRect()
        box = QRectF(0, 0, min(max(map(text_width, lines)) + 18, seen.width()), height * len(lines) + 10)
        x = at.x() + 14 if at.x() + 14 + box.width() < seen.right() else at.x() - 14 - box.width()
        y = at.y() + 14 if at.y() + 14 + box.height() < seen.bottom() else at.y() - 10 - box.height()
        box.moveTo(max(x, seen.left()), max(y, seen.top()))
        painter.box(box, theme.colour.ink, radius=6)
        for index, line in enumerate(lines):
            place = QRectF(box.x() + 9, box.y() + 5 + index * height, box.width() - 16, height)
            painter.text(place, line, theme.colour.card, "left")

    def point_at(self, point: QPointF | None) -> None:
        spot = self.spot_at(point)
        if spot or self.hovered is not None:
            self.update()
        self.pointer, self.hovered = point, spot.key if spot else None
        self.pointed.emit(self.hovered)
        active = spot and (spot.click or spot.drag)
        self.setCursor(Qt.CursorShape.PointingHandCursor if active else Qt.CursorShape.ArrowCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.point_at(event.position())
        if self._dragging and self._dragging.drag:
            self._dragging.drag(event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position())
        if spot and event.button() == Qt.MouseButton.LeftButton:
            self._dragging = spot if spot.drag else None
            if spot.click:
                spot.click(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = None
        self.update()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._tabbed_to = by_tab(event)
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._tabbed_to = False
        if not self.underMouse():
            self.point_at(None)
        super().focusOutEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = {Qt.Key.Key_Down.value: 1, Qt.Key.Key_Up.value: -1}.get(event.key())
        spots = [spot for spot in self.spots if spot.click] or self.spots
        keys = [spot.key for spot in spots]
        place = keys.index(self.hovered) if self.hovered in keys else None
        if event.key() in ARROWS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._steer(QPointF(*ARROWS[event.key()]) * theme.px(STRIDE))
        elif move and spots:
            spot = spots[0 if place is None else (place + move) % len(spots)]
            self.pointer, self.hovered = spot.centre, spot.key
            self.pointed.emit(spot.key)
            self._scroll_to(spot.centre)
            self.update()
        elif event.key() in ENTER and place is not None:
            if click := spots[place].click:
                click(self.pointer if self.pointer and self.pointer is self._steered else spots[place].centre)
        else:
            super().keyPressEvent(event)

    def _scroll_to(self, point: QPointF) -> None:
        viewport = self.parentWidget()
        if viewport and isinstance(area := viewport.parentWidget(), QScrollArea):
            area.ensureVisible(round(point.x()), round(point.y()))

    def _steer(self, by: QPointF) -> None:
        rect = self.rect().toRectF()
        if rect.contains(to := (self.pointer or rect.center()) + by):
            self._steered = to
            self.point_at(to)
            self.update()
