"""A canvas whose whole picture, type included, grows with its card."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QTransform

from gui import theme
from gui.widgets.canvas import Canvas, Spot
from gui.widgets.painter import Painter

T = TypeVar("T")
LARGEST = 1.3
"""Times the type around it."""


class GrowingCanvas(Canvas):
    """`paint` and its spots work at the usual size, as if the canvas measured about `size`."""

    def __init__(self, name: str, paint: Callable[[Painter, QRectF], object], size: tuple[int, int]) -> None:
        super().__init__(name, self._paint_grown)
        self._picture, self._size = paint, size

    def _paint_grown(self, painter: Painter, rect: QRectF) -> None:
        room = min(rect.width() / self._size[0], rect.height() / self._size[1])
        zoom = min(max(room, min(theme.scale, 1)) / theme.scale, LARGEST)
        painter.save()
        painter.scale(zoom, zoom)
        self._picture(painter, QRectF(0, 0, rect.width() / zoom, rect.height() / zoom))
        painter.restore()
        self.spots = [_zoomed(spot, zoom) for spot in self.spots]


def _zoomed(spot: Spot, zoom: float) -> Spot:
    def unzoomed(function: Callable[[QPointF], T]) -> Callable[[QPointF], T]:
        return lambda point: function(point / zoom)

    grow = QTransform.fromScale(zoom, zoom)
    return Spot(
        grow.mapRect(spot.shape) if isinstance(spot.shape, QRectF) else grow.map(spot.shape),
        spot.key,
        spot.tip if isinstance(spot.tip, str) else unzoomed(spot.tip),
        spot.click and unzoomed(spot.click),
        spot.drag and unzoomed(spot.drag),
    )
