"""How a recurrent model's gradient fades with distance, and each time step's share of a weight's."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from engine.api.numbers import on_paper
from engine.api.stepper import Quantity
from gui import theme
from gui.views.stepper.base import TensorCanvas
from gui.views.stepper.playhead import Playhead
from gui.widgets.columns import band
from gui.widgets.frame import Frame, Scale, Ticks
from gui.widgets.painter import Painter


def paint_through_time(painter: Painter, canvas: TensorCanvas, rect: QRectF, playhead: Playhead) -> None:
    half = rect.height() / 2 - 3
    upper, lower = band(rect, 0, half), band(rect, half + 6, half)
    distances = list(enumerate(playhead.trace.gradient_norms))[::-1]
    _chart(painter, canvas, upper, "Last loss's ∂L/∂h, by steps back", distances, "{} steps back", log=True)
    if weight := _shared_weight(playhead, canvas.view.selected):
        times = sorted({time or 0 for time, _ in weight.shares})
        shares = ([share.values for when, share in weight.shares if (when or 0) == time] for time in times)
        sizes = [float(np.linalg.norm(np.sum(each, 0))) for each in shares]
        title = f"Each time step's share of ∂L/∂{weight.symbol}"
        _chart(painter, canvas, lower, title, list(zip(times, sizes, strict=True)), "time step {}")
    else:
        painter.note(lower, "With one time step, there are no shares to add up.")


def _shared_weight(playhead: Playhead, selected: str) -> Quantity | None:
    """The selected one, the step's own, or else the first matrix that does not run over the vocabulary."""
    shared = [q for q in playhead.trace.quantities.values() if q.shares]
    wanted = (q for key in (selected, playhead.step.key) for q in shared if q.key == key)
    inner = (
        q for q in shared if min(q.value.shape) > 1 and not (q.value.rows.words or q.value.columns.words)
    )
    return next(wanted, None) or next(inner, None)


def _chart(
    painter: Painter, canvas: TensorCanvas, rect: QRectF, title: str, bars: Sequence[tuple[int, float]],
    name: str, log: bool = False,
) -> None:  # fmt: skip
    line, places = theme.px(14), [place for place, _ in bars]
    painter.text(band(rect, 0, line), title, align="left", size=11, bold=True)
    sizes = np.nan_to_num([size for _, size in bars], posinf=0)
    heights, low, top = sizes, 0.0, sizes.max() or 1
    if log:
        least = sizes[sizes > 0].min(initial=top / 10) / 2
        heights, low, top = np.log(sizes.clip(least)), math.log(least), math.log(top)
    area = rect.adjusted(theme.px(40), line + theme.px(8), 0, -line - 2)
    frame = Frame(area, np.array([-0.5, low]), np.array([len(bars) - 0.5, top]))
    every = math.ceil(theme.px(16) * len(bars) / area.width())
    names: Ticks = {index: str(places[index]) for index in range(len(bars))[::-every]}
    frame.paint_axes(painter, Scale(names=names), Scale(log=log), grid=True)
    for index, ((place, size), height) in enumerate(zip(bars, heights, strict=True)):
        bar = QRectF(frame.point((index - 0.35, height)), frame.point((index + 0.35, low)))
        painter.box(bar, theme.colour.backward, radius=2)
        bar.setTop(area.top())
        canvas.spot(bar, (title, index), f"{name.format(place)}: length {on_paper(size)}")
