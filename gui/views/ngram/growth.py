"""What happens as the context grows: n-grams go unseen, and storage mounts."""

import math

import numpy as np
from PySide6.QtCore import QRectF

from engine.api.jobs import Progress
from engine.api.ngram import Census, MeasureStorage, Storage, TakeCensus
from gui import theme
from gui.views.chart import ChartView
from gui.views.view import A, AnswerView, PictureView, Table
from gui.widgets.chart import Curve
from gui.widgets.columns import band, columns
from gui.widgets.frame import Scale
from gui.widgets.painter import Painter
from gui.wording import amount, byte_size


def counted_in(census: Census) -> str:
    return f"{'the' if census.whole else 'only the first'} {census.tokens:,} training tokens"


class CensusView(AnswerView[A]):
    needs = "text"

    def advance(self, progress: Progress) -> None:
        self.hinted.emit(f"{progress.label}…")


class UnseenView(CensusView[Census], PictureView[Census]):
    title = "Never seen"
    asks = TakeCensus()

    def placeholder(self) -> str:
        return "Counting…"

    def display(self, census: Census) -> None:
        self.hinted.emit(f"the share of held-out n-grams that are not among {counted_in(census)}")

    def tabulate(self, census: Census) -> Table:
        return [("order", "share never seen"), *enumerate(census.unseen, 1)]

    def paint(self, painter: Painter, rect: QRectF, census: Census) -> None:
        if not census.unseen:
            painter.note(rect, "This text is too short to hold any out, so nothing is unseen.")
            return
        alike = [run for run in self.status.runs if run.config.tokeniser == self.status.run.config.tokeniser]
        orders = {run.config.order for run in alike if "counts" in run.traits}
        line = theme.px(19)
        cells = columns(rect, [1] * len(census.unseen), theme.px(22))
        for order, (cell, share) in enumerate(zip(cells, census.unseen, strict=True), 1):
            track, own = cell.adjusted(0, line, 0, -line), order in orders
            painter.box(track, theme.colour.grid, radius=4)
            bar = band(track, track.height() * (1 - share), track.height() * share)
            painter.box(
                bar, theme.tint(theme.colour.counts, 1 if own else 0.5), radius=min(4, bar.height() / 2)
            )
            painter.text(band(cell, 0, line), f"{share:.1%}", size=13, bold=own)
            name = band(cell, cell.height() - line, line).adjusted(-10, 0, 10, 0)
            painter.text(name, f"{order}-grams", None if own else theme.colour.muted, bold=own)
            rare = "\nRare words all count as one token." * (order == 1 and "whole" in self.status.run.traits)
            self.canvas.spot(
                cell, order, f"Raw counts give {share:.2%} of held-out {order}-grams no probability.{rare}"
            )


class PossibleView(CensusView[Census], ChartView[Census]):
    title = "Possible and stored"
    asks = TakeCensus()
    across, up = Scale("order n", whole=True), Scale("n-grams of that order", log=True)

    def display(self, census: Census) -> None:
        self.hinted.emit(f"{census.vocabulary:,} tokens make {census.vocabulary:,}ⁿ possible n-grams")
        orders = range(1, len(census.stored) + 1)
        possible = [n * math.log(census.vocabulary) for n in orders]
        stored = [count for count in census.stored if count]
        most, tokens = amount(math.exp(possible[-1])), [math.log(census.tokens)] * 2
        colour, kept = theme.colour, orders[: len(stored)]
        curves = [
            Curve("possible", orders, possible, colour.ink, label=f"possible: {most}"),
            Curve(
                "tokens", [1, orders[-1]], tokens, colour.muted, "dotted", 1.8, f"tokens: {census.tokens:,}"
            ),
            Curve("stored", kept, np.log(stored), colour.counts, label=f"stored: {stored[-1]:,}"),
        ]
        self.chart.display(curves, (0.8, orders[-1] + 0.2), (0, possible[-1] * 1.04))

    def tabulate(self, census: Census) -> Table:
        rows = [(n, float(census.vocabulary**n), count) for n, count in enumerate(census.stored, 1)]
        return [("order", "possible", "stored"), *rows]


class StorageView(CensusView[Storage], ChartView[Storage]):
    title = "Memory"
    asks = MeasureStorage()
    across, up = Scale("tokens of context", whole=True), Scale("megabytes")

    def display(self, storage: Storage) -> None:
        part = "" if storage.census.whole else f"; counts of {counted_in(storage.census)}"
        self.hinted.emit(f"measured, at {storage.hidden:,} hidden units{part}")
        lengths = range(len(storage.census.nbytes))
        measured = {
            "counts": ("ngram", dict(enumerate(storage.census.nbytes)), "solid"),
            "window": ("window", storage.window, "solid"),
            "RNN": ("rnn", dict.fromkeys(lengths[1:], storage.recurrent), "dashed"),
        }
        curves = []
        for name, (kind, sizes, style) in measured.items():
            if sizes:
                megabytes = np.array([*sizes.values()]) / 1e6
                label = f"{name}: {byte_size(max(sizes.values()))}"
                curves.append(Curve(name, list(sizes), megabytes, theme.model_colour(kind), style, 2, label))
        top = max(size for _, sizes, _ in measured.values() for size in sizes.values()) / 1e6
        self.chart.display(curves, (-0.2, lengths[-1] + 0.2), (-top / 30, top * 1.05))

    def tabulate(self, storage: Storage) -> Table:
        rows = [
            (n, size, storage.window.get(n), storage.recurrent)
            for n, size in enumerate(storage.census.nbytes)
        ]
        return [("tokens of context", "counts (bytes)", "window (bytes)", "RNN (bytes)"), *rows]
