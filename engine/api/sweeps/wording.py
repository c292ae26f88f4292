"""A sweep in words and as a table, the same in the window, the terminal and the report."""

from typing import Any

from engine.api.config import Config
from engine.api.numbers import plural
from engine.api.scores import SPLITS
from engine.api.sweeps.plan import Settings, value_text
from engine.api.sweeps.results import Measure, Point, Spread, Sweep
from engine.api.titles import setting_text


def title_of(name: str) -> str:
    return str(Config.model_fields[name].title)


def label(varied: Settings) -> str:
    """Such as “LSTM, hidden 64”."""
    return ", ".join(_setting(name, value) for name, value in varied.items())


def _setting(name: str, value: Any) -> str:
    """A number goes by its title in the table, unless its short name is a part of that."""
    title = title_of(name).lower()
    if type(value) in (int, float) and name.replace("_", " ") not in title:
        return f"{title} {value_text(value)}"
    return setting_text(name, value)


def measure_title(sweep: Sweep, split: str = "") -> str:
    return f"{SPLITS[split or sweep.split].capitalize()} {sweep.measure.replace('_', ' ')}"


def number(value: float, measure: Measure) -> str:
    return format(value, {"accuracy": ".1%", "perplexity": ",.2f"}.get(measure, ",.3f"))


def spread_text(spread: Spread, measure: Measure) -> str:
    mean = number(spread.mean, measure)
    return mean if spread.deviation is None else f"{mean} ± {number(spread.deviation, measure)}"


def score_text(sweep: Sweep, point: Point, split: str = "") -> str:
    if point.diverged:
        return f"{point.diverged} of {len(point.runs)} diverged"
    if spread := point.spread(f"{split or sweep.split}_{sweep.measure}"):
        return spread_text(spread, sweep.measure)
    return "infinite" if point.runs and sweep.measure in ("perplexity", "bits_per_byte") else "–"


def has_test(sweep: Sweep) -> bool:
    return any(run.get("test_tokens") or run.get("test_loss") is not None for run in sweep.runs)


def table(sweep: Sweep, test: bool = False) -> list[list[str]]:
    """A header, and a row for each combination."""
    splits = [sweep.split, *["test"] * (test and has_test(sweep))]
    names = list(sweep.plan.vary)
    rows = [[*map(title_of, names), *(measure_title(sweep, split) for split in splits)]]
    rows[0] += ["Seeds", "Parameters", "Seconds"]
    for point in sweep.points:
        parameters, seconds = point.spread("parameters"), point.spread("train_seconds")
        rows.append(
            [
                *(cell_text(name, point.varied.get(name)) for name in names),
                *(score_text(sweep, point, split) for split in splits),
                str(len(point.runs)),
                f"{parameters.mean:,.0f}" if parameters else "–",
                f"{seconds.mean:,.1f}" if seconds else "–",
            ]
        )
    return rows


def cell_text(name: str, value: Any) -> str:
    if value is None:
        return "–"
    return setting_text(name, value) if name == "model" else value_text(value)


def spreadsheet_cell(value: Any) -> str | float | None:
    """A setting's value, with numbers left as numbers."""
    if value in (None, [], (), {}, ""):
        return None
    return value if type(value) in (int, float) else value_text(value)


def verdict(sweep: Sweep) -> str:
    """Which combination is best, and whether the seeds let one say so."""
    best = sweep.best
    spread = best and best.spread(sweep.key)
    if not best or not spread:
        return "No combination has a finite score." if sweep.runs else ""
    lead = "Best so far" if sweep.missing else f"Best {budget(sweep)}".strip()
    words = f"{lead}: {label(best.varied)}, with a {measure_title(sweep).lower()} of "
    words += spread_text(spread, sweep.measure).replace(" ", "\N{NO-BREAK SPACE}") + "."
    others = {label(each.varied): each.spread(sweep.key) for each in sweep.points if each is not best}
    close = [
        name for name, each in others.items() if each and each.low <= spread.high and spread.low <= each.high
    ]
    if sweep.missing or not any(others.values()):
        return words
    if spread.deviation is None:
        return f"{words} One seed cannot tell a real difference from luck."
    if not any(each and each.deviation for each in (spread, *others.values())):
        ties = f" It ties with {close[0] if len(close) == 1 else f'{len(close)} others'}." if close else ""
        return f"{words} The seed makes no difference here.{ties}"
    if not close:
        return f"{words} No other error bar overlaps its own."
    rivals = f"that of {close[0]}" if len(close) == 1 else f"those of {len(close)} others"
    return f"{words} Its error bar overlaps {rivals}, so these seeds do not settle it."


def budget(sweep: Sweep) -> str:
    """How long each run trains, such as “after 10 epochs”. Nothing if it goes on while it improves."""
    config = next((each.config for each in sweep.points if each.config.learns), None)
    units = {"epochs": "epoch", "steps": "update", "seconds": "second"}
    limits = {unit: getattr(config, name, 0) for name, unit in units.items() if name not in sweep.plan.vary}
    said = " or ".join(plural(count, unit) for unit, count in limits.items() if count)
    return said and f"after {said}"


def method(sweep: Sweep) -> str:
    plan, first = sweep.plan, sweep.points[0].config.seed
    seeds = f"seeds {first} to {first + plan.seeds - 1}" if plan.seeds > 1 else f"seed {first}"
    words = [f"Each small dot is one run, with {seeds}."]
    words += ["A marker is their mean, and its bar one standard deviation each way."] * (plan.seeds > 1)
    if any(each.config.learns for each in sweep.points):
        words += ["A network is scored at its best weights on validation."] * (sweep.split == "valid")
    if sweep.missing:
        words += [f"The sweep is unfinished: it has {len(sweep.runs)} of its {len(plan.trials)} runs."]
    return " ".join(words)


def heading(sweep: Sweep) -> str:
    names = [title_of(name).lower() for name in sweep.plan.vary if name != "model"] or ["model"]
    return f"{sweep.measure.replace('_', ' ').capitalize()} against {' and '.join(names)}"


def outlook(sweep: Sweep, seconds: float) -> str:
    """What is left to do. Until some have finished, nothing tells how long runs with no limit will go on."""
    count = len(sweep.missing)
    open_ended = not (budget(sweep) or sweep.runs) and any(each.config.learns for each in sweep.points)
    runs = plural(count, "more run" if sweep.runs else "run")
    return f"{runs}, {'perhaps' if open_ended else 'about'} {duration(seconds)}"


def duration(seconds: float) -> str:
    """Rounded as befits an estimate."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
