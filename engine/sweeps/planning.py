"""From what the user asks for to a plan in which only the varied settings change."""

from collections.abc import Iterable, Mapping
from typing import Any

from engine.api.config import PLACEMENT, TOKENISER, Config
from engine.api.errors import UserError
from engine.api.jobs import Job
from engine.api.sweeps.plan import (
    BUNDLES,
    Plan,
    Settings,
    bundles,
    check_count,
    checked_values,
    setting_named,
)
from engine.api.titles import setting_text
from engine.data.datasets import Data, load
from engine.data.texts.corpus import Corpus
from engine.sweeps.inputs import Inputs, fingerprint
from engine.training.recipes import resolve


def make_plan(
    chosen: Config,
    vary: Mapping[str, Iterable[Any] | str],
    seeds: int,
    inputs: Inputs,
    data: Data | None = None,
    known_fingerprint: str = "",
) -> Job[Plan]:
    """The recipe chooses once, with nothing varied, and every run keeps to its choices.

    `data` is what `chosen` loads, if that is at hand.
    """
    varied = {setting_named(name): checked_values(setting_named(name), each) for name, each in vary.items()}
    if not varied:
        raise UserError("Name a setting to vary and its values, as in hidden=32,64.")
    check_count(varied, seeds)
    if chosen.pretrained or "pretrained" in varied:
        raise UserError("A sweep trains its models from the start, so it takes no pretrained one.")
    varied = {name: varied[name] for name in sorted(varied, key=lambda name: name not in BUNDLES)}
    references = [chosen.changed(name=None, **bundle) for bundle in bundles(varied)]
    if len({reference.kind.family for reference in references}) > 1:
        raise UserError("These models learn from different kinds of data. Sweep those of one kind together.")
    data = data or (yield from load(references[0], inputs.source))
    if isinstance(data, Corpus) and not len(data.valid):
        raise UserError(
            f"A sweep compares models on validation text, and {data.name} has none held out. "
            "Use a longer text, or hold out more of it."
        )
    plan = Plan(
        data=data.name,
        fingerprint=known_fingerprint or (yield from fingerprint(inputs, references[0])),
        examples=len(data.train),
        vocabulary=len(getattr(data, "vocabulary", ())),
        given=_plain(chosen.changed(name=None)),
        vary=varied,
        seeds=seeds,
        held=tuple(_held(reference, data, inputs) for reference in references),
    )
    for name in varied:
        if not any(name in trial.varied for trial in plan.combinations):
            kinds = " or ".join(dict.fromkeys(reference.kind.title for reference in references))
            raise UserError(
                f"{Config.model_fields[name].title} does not apply to {kinds} as it is set up, so varying it "
                "would change nothing. Choose another setting or model."
            )
    return plan.model_copy(update={"notes": _notes(plan, chosen, data, inputs)})


def _plain(config: Config) -> Settings:
    return config.model_dump(mode="json", exclude_unset=True)


def _held(reference: Config, data: Data, inputs: Inputs) -> Settings:
    resolved = _plain(resolve(reference, data, inputs.vectors))
    chosen = {name: value for name, value in resolved.items() if reference.applies(name) or name in TOKENISER}
    held = _plain(reference) | chosen | {"model": reference.model}
    # Otherwise a machine with a GPU would move the larger models to it, and give other figures.
    return held | ({"device": "cpu"} if reference.device == "auto" and reference.applies("device") else {})


def _notes(plan: Plan, chosen: Config, data: Data, inputs: Inputs) -> tuple[str, ...]:
    """Names the settings that the recipe would have moved, since a run by `train` would differ in them."""
    kept: dict[str, None] = {}
    for varied, config in ((each.varied, each.config) for each in plan.combinations):
        free = resolve(chosen.changed(**varied), data, inputs.vectors)
        for name in PLACEMENT:
            differs = config.applies(name) and getattr(free, name) != getattr(config, name)
            if differs and name not in (*varied, "name", "device"):
                kept[setting_text(name, getattr(config, name))] = None
    return (f"Fixed at {', '.join(kept)}, which the recipe would otherwise move.",) if kept else ()
