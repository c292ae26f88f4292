"""Ranking typed candidates, and rescoring N-best lists, with the experiment's language models."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice, pairwise, product
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.held_out import scored_by, shared_size, weights_from
from engine.analysis.shared_job import remembered
from engine.api import rescoring as api
from engine.api.comparison import MIXTURE
from engine.api.errors import NoData, UserError
from engine.api.jobs import Job, Progress
from engine.api.rescoring import Lists, NBest
from engine.data.source import read_source
from engine.data.tables.nbest import read_lists
from engine.data.texts.channel import simulate
from engine.data.texts.corpus import Corpus
from engine.data.texts.text import Text
from engine.data.texts.vocabulary import label_of
from engine.experiments.choosing import ready_runs, smoothed
from engine.experiments.run import Run
from engine.inference.mixture import mix
from engine.inference.rescoring import (
    Lines,
    by_list,
    check_references,
    edits,
    in_capitals,
    rescored,
    score_lines,
    score_lists,
    tune,
)
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

MOST_CANDIDATES, LONGEST = 6, 300

_simulated: WeakKeyDictionary[Text, dict[str, tuple[NBest, ...]]] = WeakKeyDictionary()


@handles(api.OpenLists)
def open_lists(lab: Lab, request: api.OpenLists) -> Job[Lists]:
    lists = yield from read_lists(read_source([request.path]))
    lab.inputs.add(request.path.absolute())
    return lists


@handles(api.GetList)
def one_list(lab: Lab, request: api.GetList) -> Job[api.OneList]:
    runs, corpus = _language_models(lab), lab.experiment.run.corpus
    lists = request.lists.lists if request.lists else (yield from _lists(corpus, None, "valid"))
    nbest = lists[place := request.place % len(lists)]
    scored = {}
    for title, run in runs.items():
        scored[title] = yield from _score(run, [nbest], lists)
    log_probs = _with_mixture(scored, (yield from _mixture(runs)))
    against = nbest.reference or nbest.hypotheses[int(nbest.scores.argmax())]
    lined_up = []
    for text in nbest.hypotheses:
        lined_up.append(edits(text, against))
        yield Progress("Counting word errors")
    own = {title: by_list(each, [nbest])[0] for title, each in log_probs.items()}
    return api.OneList(_name(request.lists), place, len(lists), nbest, tuple(lined_up), own)


@handles(api.CompareRescoring)
def compare(lab: Lab, request: api.CompareRescoring) -> Job[api.Comparison]:
    runs, corpus = _language_models(lab), lab.experiment.run.corpus
    if request.lists:
        check_references(request.lists.lists)
    mixture, parts, counts = (yield from _mixture(runs)), [], []
    for split in ("valid", "test"):
        lists = yield from _lists(corpus, request.lists, split)
        counts.append(len(lists))
        if split == "valid" or (request.test and lists):
            scored = {}
            for title, run in runs.items():
                job = remembered(run, ("rescored", lists), partial(_score, run, lists, lists))
                scored[title] = yield from job.wait()
            parts.append((yield from rescored(lists, _with_mixture(scored, mixture))))
    tuning, test, models = parts[0], parts[1] if parts[1:] else None, {}
    for title in tuning.log_probs:
        curve, weight = yield from tune(tuning, title)
        models[title] = api.Outcome(curve, weight, test.wer(title, weight) if test else None)
    before = tuning.before or 0.0, test.before if test else None
    oracle = tuning.oracle or 0.0, test.oracle if test else None
    return api.Comparison(_name(request.lists), (counts[0], counts[1]), before, oracle, models, mixture)


@handles(api.RankCandidates)
def rank(lab: Lab, request: api.RankCandidates) -> Job[api.Ranking]:
    runs, text = _language_models(lab), request.text.strip()
    if not text:
        first = (yield from _lists(lab.experiment.run.corpus, None, "valid"))[0]
        text = " | ".join(list(dict.fromkeys([first.reference, *first.hypotheses]))[:2])
    candidates, models = _candidates(text), {}
    # A candidate may be only the beginning of a text, so its end is not scored. An item of a list is whole.
    unscored = int(not lab.experiment.run.corpus.restarts)
    for title, run in runs.items():
        lines = yield from score_lines((yield from run.predictor(best=True)), run.vocabulary, candidates)
        spans = [
            slice(start, stop - unscored) for start, stop in pairwise([*lines.starts, len(lines.tokens)])
        ]
        totals = np.array([lines.log_probs[span].sum() for span in spans])
        shares = np.exp(totals - np.logaddexp.reduce(totals)).tolist()
        models[title] = tuple(
            api.Candidate(
                each, tuple(map(label_of, lines.tokens[span])), tuple(lines.log_probs[span].tolist()), share
            )
            for each, span, share in zip(candidates, spans, shares, strict=True)
        )
    return api.Ranking(text, models)


def _candidates(text: str) -> list[str]:
    found: list[str] = []
    for whole in text[: 2 * LONGEST * MOST_CANDIDATES].split("|"):
        parts = re.split(r"([\w'’]+(?:/[\w'’]+)+)", " ".join(whole.split()))
        options = (part.split("/") if place % 2 else [part] for place, part in enumerate(parts))
        found += map("".join, islice(product(*options), MOST_CANDIDATES + 1))
    found = list(dict.fromkeys(filter(None, found)))
    if max(map(len, found), default=0) > LONGEST:
        raise UserError(f"Each candidate may have up to {LONGEST} characters. Shorten them.")
    if not 2 <= len(found) <= MOST_CANDIDATES:
        raise UserError(
            f"Type 2 to {MOST_CANDIDATES} candidates: words with a slash between them, as in their/there, "
            "or whole sentences with | between them."
        )
    return found


def _language_models(lab: Lab) -> dict[str, Run]:
    if not (runs := smoothed(ready_runs(lab.experiment))):
        raise UserError("Unsmoothed counts give most sentences no probability. Choose a smoothing.")
    return runs


def _name(lists: Lists | None) -> str:
    return lists.name if lists else "simulated"


def _lists(corpus: Corpus, own: Lists | None, split: str) -> Job[tuple[NBest, ...]]:
    """Those that tune come from the validation text, or are the first half of the user's own."""
    if own:
        known = tuple(each for each in own.lists if each.reference) or own.lists
        half = (len(known) + 1) // 2
        return known[:half] if split == "valid" else known[half:]
    if corpus.absent:
        raise NoData
    kept = _simulated.setdefault(corpus.text, {})
    if split not in kept:
        made = yield from simulate(corpus.text, split)
        kept[split] = tuple(sorted(made, key=_dullness))
    if split == "valid" and not kept[split]:
        raise UserError("No sentence is held out to simulate lists from. Open a longer text, or real lists.")
    return kept[split]


def _dullness(nbest: NBest) -> tuple[bool, bool]:
    """A list shows most where the recogniser is wrong, the truth is among the rest, and it fits a card."""
    return nbest.reference not in nbest.hypotheses[1:], not 30 <= len(nbest.reference) <= 55


def _score(run: Run, lists: Sequence[NBest], among: Sequence[NBest]) -> Job[Lines]:
    predictor = yield from run.predictor(best=True)
    return (yield from score_lists(predictor, run.vocabulary, lists, in_capitals(among, run.vocabulary)))


def _mixture(runs: dict[str, Run]) -> Job[dict[str, float]]:
    """The shares of those with the commonest tokeniser, fitted on the validation text."""
    groups = [
        {title: run for title, run in runs.items() if run.vocabulary == x.vocabulary} for x in runs.values()
    ]
    if len(members := max(groups, key=len)) < 2 or MIXTURE in runs:
        return {}
    corpus, valid = next(iter(members.values())).corpus, None
    if not corpus.absent and len(corpus.valid):
        valid = yield from scored_by(members, "valid", shared_size(members.values(), "valid", quick=True))
    return dict(zip(members, weights_from(valid, len(members)).tolist(), strict=True))


def _with_mixture(scored: dict[str, Lines], shares: dict[str, float]) -> dict[str, Lines]:
    """It mixes the models' probabilities token by token."""
    if not shares:
        return scored
    mixed = mix([scored[title].log_probs for title in shares], np.array(list(shares.values())))
    return scored | {MIXTURE: scored[next(iter(shares))]._replace(log_probs=mixed)}
