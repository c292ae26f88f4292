"""The models that learn side by side from one set of data. Each language model has its own tokeniser."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.api.config import PLACEMENT, SHARED, TOKENISER, Config
from engine.api.errors import UserError
from engine.api.hub import unpinned
from engine.api.jobs import Job
from engine.api.status import RunStatus
from engine.api.titles import Named, titles_of
from engine.data.datasets import NOT_KEPT, Data, load
from engine.data.privacy import given_again
from engine.data.source import Source
from engine.data.texts.corpus import Corpus, tokenise
from engine.data.texts.text import Text
from engine.data.vectors.pretrained import WordVectors
from engine.experiments.creating import new_run, restore_run
from engine.experiments.run import Run
from engine.pretrained.folder import find, not_here

MOST_MODELS = 8


@dataclass(frozen=True)
class Experiment:
    """A change that discards training makes a new experiment, so the old one is there for Undo."""

    source: Source | None
    """What the user opened, if anything."""
    runs: tuple[Run, ...]
    active: int = 0
    missing: tuple[str, ...] = ()
    """The pretrained models that belong here, and were left out as they are not on this computer."""

    @property
    def run(self) -> Run:
        return self.runs[self.active]

    @property
    def data(self) -> Data:
        return self.run.data

    @property
    def datasets(self) -> list[Data]:
        """One, or one for each tokeniser."""
        return list(dict.fromkeys(run.data for run in self.runs))

    def copy(self) -> "Experiment":
        return replace(self, runs=tuple(run.copy() for run in self.runs))

    def holdings(self) -> dict[int, int]:
        return {key: size for run in self.runs for key, size in run.holdings().items()}

    def efforts(self) -> dict[object, float]:
        return {run.lineage: run.effort for run in self.runs}

    def same_setup(self, other: "Experiment") -> bool:
        same_settings = [run.chosen for run in self.runs] == [run.chosen for run in other.runs]
        return same_settings and [run.data for run in self.runs] == [run.data for run in other.runs]

    def with_run(self, run: Run) -> "Experiment":
        return replace(self, runs=tuple(run if old is self.run else old for old in self.runs))

    def supplied(self, source: Source) -> Job["Experiment | None"]:
        """A saved model with its data again, or None if `source` is other data."""
        if not (data := (yield from given_again(self.data, self.run.chosen, source))):
            return None
        return Experiment(source, (restore_run(self.run.state(), data),))

    def with_vectors(self, vectors: WordVectors | None) -> "Experiment":
        """The active model, afresh from these word vectors or from random ones."""
        chosen = self.run.chosen
        chosen = chosen.changed(**{chosen.vector_setting: None}, one_hot=None) if vectors else chosen
        return self.with_run(new_run(chosen, self.data, vectors=vectors))

    def added(self, settings: Mapping[str, Any]) -> Job["Experiment"]:
        self.data.require()
        if len(self.runs) >= MOST_MODELS:
            raise UserError(f"There is room for {MOST_MODELS} models. Remove one first.")
        chosen = Config().changed(**(shared(self.run.chosen) | dict(settings)))
        if chosen.kind.family != self.run.chosen.kind.family:
            raise UserError(f"{chosen.kind.title} learns from another kind of data.")
        (data,) = yield from data_for([chosen], self.source, self.runs)
        missing = tuple(name for name in self.missing if unpinned(name) != unpinned(chosen.pretrained))
        return Experiment(self.source, (*self.runs, new_run(chosen, data)), len(self.runs), missing)

    def removed(self, index: int) -> "Experiment":
        runs = self.runs[:index] + self.runs[index + 1 :]
        return replace(self, runs=runs, active=0) if runs else self

    def reset(self) -> "Experiment":
        """Counting again would give the same counts, so n-grams stay."""
        self.data.require()
        runs = (
            new_run(run.chosen, run.data, vectors=run.vectors) if run.chosen.learns else run
            for run in self.runs
        )
        return replace(self, runs=tuple(runs))

    def configured(self, changes: Mapping[str, Any], every_tokeniser: bool = False) -> Job["Experiment"]:
        """This experiment, if the changes could be made mid-run. Otherwise a new one."""
        if unknown := changes.keys() - PLACEMENT.keys():
            raise UserError(f"There is no setting “{min(unknown)}”.")
        if "source" not in changes:
            self.data.require()
        else:
            # These name the old table's columns.
            changes = {**dict.fromkeys(("columns", "label", "numbers", "categories")), **changes}
        own_tokeniser = set(TOKENISER if isinstance(self.data, Corpus) else ())
        for_all = {
            name: changes[name]
            for name in changes.keys() & SHARED - (set() if every_tokeniser else own_tokeniser)
        }
        own = self.run.chosen
        if "activation" in changes:
            own = own.changed(activations=None)
        if "order" in changes:
            own = own.changed(lambdas=None)
        if changes.keys() & {"model", "recipe"}:
            own = afresh(own).changed(recipe=own.given.get("recipe"))
        wanted = [run.chosen.changed(**for_all) for run in self.runs]
        wanted[self.active] = own.changed(**changes)
        for index, run in enumerate(self.runs if every_tokeniser and "tokens" not in changes else ()):
            if run.config.tokens != self.run.config.tokens:  # A threshold for words is none for letters.
                wanted[index] = wanted[index].changed(**{n: run.chosen.given.get(n) for n in own_tokeniser})
        if wanted[self.active].kind.family != own.kind.family:
            raise UserError(f"{wanted[self.active].kind.title} learns from another kind of data.")

        rereads = for_all.keys() - own_tokeniser
        if rereads and "source" not in changes and self.run.reads_own_files and not self.source:
            raise UserError(NOT_KEPT)  # A table would otherwise give way to a blank plane.
        datas = yield from data_for(wanted, self.source, () if rereads else self.runs)
        if all(PLACEMENT[name].live for name in changes):
            for run, chosen, data in zip(self.runs, wanted, datas, strict=True):
                run.retune(chosen, data)
            return self
        runs = (
            run
            if data is run.data and not rereads and (run is not self.run or every_tokeniser)
            else new_run(chosen, data, run.vectors)
            for run, chosen, data in zip(self.runs, wanted, datas, strict=True)
        )
        return replace(self, runs=tuple(runs))

    def titles(self) -> list[str]:
        def vectors(run: Run) -> str:
            return f"{'frozen' if run.coverage.frozen else 'loaded'} vectors" if run.coverage else ""

        return titles_of([Named(run.chosen, run.config, vectors(run)) for run in self.runs])

    @property
    def title(self) -> str:
        """The active model's."""
        return self.titles()[self.active]

    def statuses(self) -> tuple[RunStatus, ...]:
        return tuple(run.status(title) for run, title in zip(self.runs, self.titles(), strict=True))


def build(configs: Sequence[Config], source: Source | None = None) -> Job[Experiment]:
    missing = missing_of([config.pretrained for config in configs])
    configs = [config for config in configs if config.pretrained not in missing]
    datas = yield from data_for(configs, source)
    return Experiment(source, tuple(map(new_run, configs, datas)), missing=missing)


def missing_of(names: Sequence[str]) -> tuple[str, ...]:
    """Of each run's pretrained model, if it has one. An experiment can do without some, but not all."""
    # A file from anyone may name the folder, so one on another computer is opened only on request.
    missing = [name for name in names if name and (re.match(r"[/\\]{2}", name) or not find(name))]
    if len(missing) == len(names):
        raise UserError(not_here(missing[0]))
    return tuple(dict.fromkeys(missing))


def data_for(configs: Sequence[Config], source: Source | None, beside: Sequence[Run] = ()) -> Job[list[Data]]:
    """For each config. The runs `beside` them lend their text, and any tokeniser that fits."""
    known = {_tokeniser(run.chosen): run.data for run in beside}
    if not known:
        own = next((config for config in configs if not config.pretrained), afresh(configs[0]))
        known = {_tokeniser(own): (yield from load(own, source))}
    first = next(iter(known.values()))
    for config in configs:
        if isinstance(first, Corpus) and _tokeniser(config) not in known:
            known[_tokeniser(config)] = yield from _tokenised(first.text, config)
    return [known.get(_tokeniser(config), first) for config in configs]


def _tokenised(text: Text, config: Config) -> Job[Corpus]:
    if "pretrained" not in config.traits:
        return tokenise(text, config)
    from engine.experiments.pretrained import corpus_for  # Only now, so that n-grams never load torch.

    return corpus_for(config.pretrained, text)


def _tokeniser(chosen: Config) -> tuple[Any, ...]:
    return tuple(
        chosen.given.get(name) if chosen.applies(name) else None for name in (*TOKENISER, "pretrained")
    )


def shared(config: Config) -> dict[str, Any]:
    return {name: value for name, value in config.given.items() if name in SHARED}


def afresh(config: Config) -> Config:
    """The same kind of model on the same data, with everything else left to the default recipe."""
    return Config().changed(model=config.model, **shared(config))
