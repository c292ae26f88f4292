"""How much gradient reaches each layer of a deep network."""

import math

import numpy as np

from engine.api.points.depth import GetLayerGradients
from gui import theme
from gui.views.chart import ChartView
from gui.views.view import Table
from gui.widgets.chart import Curve
from gui.widgets.frame import DECADE, Scale
from gui.wording import number

FLOOR = 1e-12
"""Where smaller gradients are drawn."""


Sizes = tuple[tuple[float, ...], ...]
"""For each model, the length of each layer's gradient."""


class GradientsView(ChartView[Sizes]):
    title = "Gradient by layer"
    hint = "it flows from right to left"
    needs = "layers"
    interval = 0.1
    asks = GetLayerGradients()
    across, up = Scale("layer"), Scale("length of ∂L/∂W", log=True)

    def display(self, answer: Sizes) -> None:
        if len(answer) != len(self.status.runs):
            return
        last, curves = max(map(len, answer)), []
        runs = zip(self.status.runs, theme.run_colours(self.status), answer, strict=True)
        for index, (run, colour, sizes) in enumerate(runs):
            layers, logs = [*range(1, len(sizes)), last], np.log(np.nan_to_num(sizes).clip(FLOOR, 1e30))
            label = f"{run.title}: {_comparison(sizes[0], sizes[-1])}"
            curves.append(Curve(run.title, layers, logs, colour, label=label, marker=index))
        powers = np.concatenate([curve.y for curve in curves]) / DECADE
        low, high = min(math.floor(powers.min()), -6), max(math.ceil(powers.max()), 1)
        self.chart.across = Scale("layer", names={at: str(at) for at in range(1, last)} | {last: "output"})
        self.chart.display(curves, (0.6, last + 0.4), (low * DECADE, high * DECADE))

    def tabulate(self, answer: Sizes) -> Table:
        runs = zip(self.status.runs, answer, strict=False)
        rows = [(run.title, layer, size) for run, sizes in runs for layer, size in enumerate(sizes, 1)]
        return [("model", "layer", "gradient length"), *rows]


def _comparison(first: float, last: float) -> str:
    if not first > 0 or not last > 0:
        return "no gradient reaches layer 1"
    ratio = float(f"{max(first / last, last / first):.2g}")
    times = number(ratio, 1 if ratio < 10 else 0)
    return f"layer 1 gets {times} times {'less' if first < last else 'more'} than the output"
