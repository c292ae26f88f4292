"""What one unit responds to, and which units follow a marked stretch of text."""

import numpy as np

from engine.analysis.examples import opening
from engine.analysis.passages import lead_up, passage, words_of
from engine.analysis.quotations import inside_quotations
from engine.analysis.recurrent.probe import Probe
from engine.api import recurrent as api
from engine.api.arrays import Bools, Floats, Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.data.texts.detokeniser import spell
from engine.inference.scoring import encode_about
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

TRACKERS = 8
PLACES = 12
CANDIDATES = 2000
"""The most extreme places, among which different ones are looked for."""


@handles(api.GetUnitText)
def unit_text(lab: Lab, request: api.GetUnitText) -> Job[api.UnitText]:
    probe = Probe(lab.neural, request.signal)
    vocabulary, ids = probe.corpus.vocabulary, opening(probe.corpus, request.pick)
    text = passage(vocabulary, words_of(vocabulary, ids), ids)
    values = yield from probe.read(ids)
    quoted = inside_quotations(vocabulary, text.pieces)
    return api.UnitText(text, probe.signal, probe.signals, values, probe.scale(values), quoted)


@handles(api.FindTrackers)
def find_trackers(lab: Lab, request: api.FindTrackers) -> Job[api.Trackers]:
    probe = Probe(lab.neural, request.signal)
    corpus = probe.corpus
    if isinstance(request.marked, str):
        ids = (yield from encode_about(corpus, "train", probe.affordable(8000))).ids
        places, values = yield from probe.scan(ids)
        pieces = spell(corpus.vocabulary, words_of(corpus.vocabulary, ids))
        marked = inside_quotations(corpus.vocabulary, pieces)[places]
        if not marked.any():
            raise UserError("No quotations were found in this text. Drag across some words to mark those.")
    else:
        values = yield from probe.read(opening(corpus, request.pick))
        marked = np.isin(np.arange(len(values)), request.marked)
    if marked.all() or not marked.any():
        raise UserError(
            "Mark some of the text and leave some unmarked, so that there is a difference to find."
        )
    return api.Trackers((yield from trackers(values, marked)), int(marked.sum()), len(marked))


def trackers(values: Floats, marked: Bools) -> Job[tuple[api.Tracker, ...]]:
    """The best units for (tokens, units) values, by the area under the ROC curve, in either direction."""
    found = []
    for unit, (inside, outside) in enumerate(zip(values[marked].T, values[~marked].T, strict=True)):
        others = np.sort(outside)
        # Counting from both sides makes a tie worth half.
        below = others.searchsorted(inside, "left") + others.searchsorted(inside, "right")
        area = float(below.mean()) / 2 / len(others)
        found.append(
            api.Tracker(unit, max(area, 1 - area), area >= 0.5, float(inside.mean()), float(outside.mean()))
        )
        if unit % 64 == 63:
            yield Progress("Searching the units", unit / values.shape[1])
    found.sort(key=lambda each: (-each.separation, -abs(each.inside - each.outside)))
    return tuple(found[:TRACKERS])


@handles(api.GetExtremes)
def extremes(lab: Lab, request: api.GetExtremes) -> Job[api.Extremes]:
    probe = Probe(lab.neural, request.signal)
    unit = request.unit if request.unit < probe.units else 0
    ids = (yield from encode_about(probe.corpus, "train", probe.affordable(100_000))).ids
    places, found = yield from probe.scan(ids, slice(unit, unit + 1))
    values = np.zeros(len(ids))
    values[places] = found[:, 0]
    ranked = places[np.argsort(-values[places], kind="stable")]

    def describe(place: int) -> api.Excerpt:
        pieces = lead_up(probe.corpus, ids, place)
        return api.Excerpt(pieces, tuple(values[place + 1 - len(pieces) : place + 1].tolist()))

    highest, lowest = (tuple(map(describe, _different(ids, order))) for order in (ranked, ranked[::-1]))
    return api.Extremes(unit, highest, lowest, probe.scale(values), len(places))


def _different(ids: Ints, ranked: Ints) -> list[int]:
    """The first places that neither end in the same two tokens as a better one nor stand right by it."""
    found: dict[bytes, int] = {}
    for place in ranked[:CANDIDATES].tolist():
        if len(found) < PLACES and all(abs(place - other) > 4 for other in found.values()):
            found.setdefault(ids[max(place - 1, 0) : place + 1].tobytes(), place)
    return list(found.values())
