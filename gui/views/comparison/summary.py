"""The scoreboard's lines, and the verdict in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from engine.api.comparison import Entry, Verdict
from engine.api.scores import Score, Split
from engine.api.status import RunStatus
from gui.views.comparison.measures import Measure


@dataclass(frozen=True)
class Line:
    entry: Entry
    runs: tuple[RunStatus, ...]
    """The model, or a mixture's members."""
    live: bool = False
    """Whether the figure is from the learning curve, in place of a full score."""

    @property
    def name(self) -> str:
        smoothing = self.runs[0].config.smoothing
        said = {"kneser-ney": "", "katz": ", Katz", "none": ", unsmoothed"}.get(smoothing, f", {smoothing}")
        return self.entry.title + said * self.counted + ", dynamic" * self.entry.dynamic

    @property
    def counted(self) -> bool:
        return not self.entry.weights and "counts" in self.runs[0].traits

    @property
    def untrained(self) -> bool:
        return self.live and self.runs[0].learns and not self.runs[0].trained

    @property
    def valid(self) -> Score | None:
        return self.entry.scores.get("valid")

    @property
    def competes(self) -> bool:
        return bool(self.valid) and not (self.untrained or self.entry.weights or self.entry.dynamic)


def lines_of(runs: Sequence[RunStatus], entries: Sequence[Entry]) -> list[Line]:
    """Each model with its dynamic self under it, then the mixtures."""
    lines = []
    for run in runs:
        own = [Line(each, (run,)) for each in entries if each.title == run.title and not each.weights]
        split: Split = "valid" if run.best and run.best.valid else "train"
        best = Entry(run.title, False, {split: run.best.score} if run.best and run.best.score else {}, {})
        lines += own or [Line(best, (run,), live=True)]
    mixtures = ((each, tuple(run for run in runs if run.title in each.weights)) for each in entries)
    return lines + [Line(each, members) for each, members in mixtures if members]


def baseline(lines: Sequence[Line]) -> Line | None:
    """KN5 if it is in the experiment, or else the first n-gram."""
    counted = [line for line in lines if line.counted]
    return next((line for line in counted if _is_kn5(line)), counted[0] if counted else None)


def _is_kn5(counted: Line) -> bool:
    return (counted.runs[0].config.smoothing, counted.runs[0].config.order) == ("kneser-ney", 5)


def reduction(line: Line, base: Line | None, measure: Measure) -> float | None:
    """How far its validation figure is below the baseline's, if both were scored on the same text."""
    if not (base and base.valid and line.valid) or line.valid.sampled != base.valid.sampled:
        return None
    if line.valid.sampled and line.live != base.live:  # The learning curve's sample is a shorter one.
        return None
    gain = 1 - measure.value(line.valid) / measure.value(base.valid)
    return gain if math.isfinite(gain) and gain < 1 else None


def summary(lines: Sequence[Line], verdict: Verdict | None, measure: Measure, training: bool) -> str:
    if any("train" in line.entry.scores for line in lines):
        return "There is no validation text, so nobody wins: learning this text by heart proves nothing."
    if len(lines) == 1:
        return "A race needs two. Add a model with + Add, on the right."
    rivals = {line.entry.title: line for line in lines if line.competes}
    waiting = any(line.untrained for line in lines)
    if verdict:
        return _verdict(rivals, verdict, measure, waiting)
    if not training:
        if len(rivals) < 2 and waiting:
            return "Press Train. The networks take turns at the same text."
        return "Scoring every model on the validation text…"
    if len(rivals) < 2:
        return "The race has begun."
    best, other, *_ = sorted(rivals.values(), key=lambda line: _figure(line, measure))
    return f"{best.name} is ahead so far: {_against(best, other, measure)}. Pause for the verdict."


def _verdict(rivals: dict[str, Line], verdict: Verdict, measure: Measure, waiting: bool) -> str:
    ranked = [rivals[title] for title in verdict.ranked]
    best, base = ranked[0], baseline(ranked)
    leaders = [rivals[title].name for title in verdict.leaders]
    if len(leaders) > 1:
        words = f"Too close to call between {_listed(leaders)}."
        if base and base.name not in leaders:
            words += f" {best.name} is clearly ahead of {base.name}."
    else:
        other = base if base and base is not best else ranked[1]
        wins = "leads for now" if waiting or set(verdict.improving) - {best.entry.title} else "wins"
        words = f"{best.name} {wins}: {_against(best, other, measure)}."
    if improving := verdict.improving:
        who = (
            "The networks"
            if len(improving) == sum(line.runs[0].learns for line in ranked) > 1
            else _listed(improving)
        )
        words += f" {who} {'are' if len(improving) > 1 else 'is'} still improving."
    return words


def _figure(line: Line, measure: Measure) -> float:
    return measure.value(line.valid) if line.valid else math.inf


def _against(best: Line, other: Line, measure: Measure) -> str:
    return f"{measure.name} {measure.text(best.valid)} against {measure.text(other.valid)} for {other.name}"


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
