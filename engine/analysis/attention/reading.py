"""A text as a transformer reads it, kept for all the views that look at it."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from engine.analysis.attention.probe import Probe, WindowPass
from engine.analysis.examples import words_or_example
from engine.analysis.passages import passage, with_breaks
from engine.analysis.shared_job import remembered
from engine.api.arrays import Floats, Ints
from engine.api.attention import MOST_TOKENS, START, Focus, Subject
from engine.api.jobs import Job
from engine.api.recurrent import Passage
from engine.data.texts.vocabulary import END, RARE, Vocabulary
from engine.experiments.run import Run
from engine.inference.sampling import Prompt, guesses
from engine.inference.scoring import by_rule
from engine.models.context import Windows


@dataclass(frozen=True, eq=False)
class Tokens:
    """With the start token first."""

    passage: Passage
    ids: Ints
    typed: int


def tokens_of(run: Run, subject: Subject) -> Tokens:
    vocabulary, text = run.vocabulary, with_breaks(subject.text)
    words = [*words_or_example(run.corpus, Prompt(vocabulary, text).text), *subject.written]
    kept = words[1 - MOST_TOKENS :]
    ids = vocabulary.ids(kept)
    note = f"Only the last {len(kept)} of {len(words):,} tokens are read." * (len(kept) < len(words))
    typed = max(len(kept) - len(subject.written), 0)
    shown = passage(vocabulary, kept, ids)
    text = subject.text.strip() or passage(vocabulary, kept[:typed], ids[:typed]).text
    labels = (
        f"‹{label.strip('‹›')}›" if id_ == vocabulary.rare else label
        for label, id_ in zip(shown.labels, ids, strict=True)
    )
    whole = Passage(text, (START, *labels), ("", *shown.pieces), (False, *shown.unseen), note)
    return Tokens(whole, np.append(vocabulary.start, ids), typed + 1)


def window_starts(ids: Ints, windows: Windows, restarts: bool) -> Ints:
    """For each token, the first that it can see. In a list, each item is read afresh."""
    places = np.arange(len(ids))
    items = np.maximum.accumulate(places * (ids == END) * restarts)
    starts: Ints = items + np.array([windows.start(place) for place in places - items])
    return starts


@dataclass(frozen=True, eq=False)
class Reading:
    probe: Probe
    vocabulary: Vocabulary
    tokens: Tokens
    starts: Ints
    passes: dict[int, WindowPass]
    """By the place where its window starts."""

    def place(self, wanted: int | None) -> int:
        return len(self.starts) - 1 if wanted is None else min(wanted, len(self.starts) - 1)

    def window(self, place: int) -> tuple[WindowPass, int]:
        """The pass that reads the token at this place, and its position there."""
        start = int(self.starts[place])
        return self.passes[start], place - start

    def patterns(self, layer: int) -> Tensor:
        """(head, query, key) over the whole text, each row from the window that reads its token."""
        whole = torch.zeros(self.probe.config.heads, len(self.starts), len(self.starts))
        for start, done in self.passes.items():
            first, stop = int(np.searchsorted(self.starts, start)), start + len(done.streams[0])
            whole[:, first:stop, start:stop] = self.probe.patterns(done, layer)[0, :, first - start :]
        return whole

    def streams(self, place: int) -> Tensor:
        """(layer + 1, width)"""
        done, position = self.window(place)
        return torch.stack([x[position, 0] for x in done.streams])

    def log_probs(self, place: int) -> Floats:
        log_probs: Floats = self.probe.log_probs(self.streams(place)[-1:])[0]
        return log_probs

    def chances(self, log_probs: Floats, id_: int) -> Floats:
        """Of one token in each row, by the scoring rule."""
        ruled = by_rule(log_probs[..., id_], log_probs[..., RARE], np.array(id_), self.vocabulary)
        chances: Floats = np.exp(ruled)
        return chances


def reading(run: Run, subject: Subject) -> Job[Reading]:
    """Only the latest is kept, and the latest with nothing switched off."""
    return remembered(run, ("reading", bool(subject.off)), lambda: _read(run, subject), subject).wait()


def followed(run: Run, subject: Subject, focus: Focus) -> Job[tuple[int, Floats]]:
    """The id of the token to follow, and every token's log-probability with nothing switched off."""
    intact = yield from reading(run, replace(subject, off=frozenset()))
    log_probs = intact.log_probs(intact.place(focus.place))
    (id_,) = run.vocabulary.ids([focus.followed or ""]).tolist()
    if run.vocabulary.word(id_) == focus.followed:  # It may have been another model's token.
        return id_, log_probs
    return guesses(run.vocabulary, log_probs, 2, also=END)[0].id, log_probs


def _read(run: Run, subject: Subject) -> Job[Reading]:
    probe, tokens = Probe(run, subject.off), tokens_of(run, subject)
    starts = window_starts(tokens.ids, probe.model.windows, run.restarts)
    passes = {}
    for start in np.unique(starts).tolist():
        stop = np.searchsorted(starts, start, "right")
        passes[start] = yield from probe.read(torch.tensor(tokens.ids[start:stop, None], dtype=torch.long))
    return Reading(probe, run.vocabulary, tokens, starts, passes)
