"""Whether a model matches a verb to its subject's number, as more words come between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from engine.analysis.shared_job import remembered
from engine.api.arrays import Ints
from engine.api.config import Config
from engine.api.jobs import Job, Progress, finish
from engine.api.long_range import Agreement, GetAgreement
from engine.data.builtin.stories import AgreementCase, agreement_cases
from engine.data.texts.corpus import Corpus, tokenise
from engine.data.texts.text import Text
from engine.data.texts.vocabulary import END, RARE
from engine.experiments.choosing import ready_runs
from engine.experiments.run import Run
from engine.graph.kernels import target_log_probs
from engine.graph.tape import Tape
from engine.inference.scoring import own_log_probs
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.models.predictor import NeuralPredictor

FEWEST_CASES = 10
"""At one distance."""
MOST_RARE = 0.2
BATCH = 32
ADVICE = "Choose Stories as the source to run it."


@dataclass
class MinimalPairs:
    """Test sentences that differ only in the subject's number, as far as one text has their words."""

    note: str
    cases: Sequence[AgreementCase] = ()


_pairs: WeakKeyDictionary[Text, MinimalPairs] = WeakKeyDictionary()


@handles(GetAgreement)
def agreement(lab: Lab, _: GetAgreement) -> Job[Agreement]:
    experiment, corpus = lab.experiment, lab.experiment.run.corpus
    if corpus.text not in _pairs:
        words = (
            corpus
            if corpus.vocabulary.tokens == "word"
            else (yield from tokenise(corpus.text, Config(tokens="word")))
        )
        _pairs[corpus.text] = yield from minimal_pairs(words)
    pairs, runs, accuracy = _pairs[corpus.text], [*ready_runs(experiment).values()], {}
    if not pairs.cases and (pretrained := [run for run in experiment.runs if run.config.pretrained]):
        # These know the test's words, whatever the text.
        note = "Choose Stories as the source to test your own models too." * (len(experiment.runs) > 1)
        pairs, runs = MinimalPairs(note, agreement_cases()), pretrained
    distances, cases = np.unique([case.distance for case in pairs.cases], return_counts=True)
    for run in runs if len(cases) else ():
        job = remembered(run, "agreement", partial(accuracy_by_distance, run, pairs))
        accuracy[experiment.runs.index(run)] = yield from job.wait()
    return Agreement(tuple(distances.tolist()), tuple(cases.tolist()), accuracy, pairs.note)


def minimal_pairs(corpus: Corpus) -> Job[MinimalPairs]:
    vocabulary, offered = corpus.vocabulary, agreement_cases()
    cases: list[AgreementCase] = []
    for pair in zip(offered[::2], offered[1::2], strict=True):
        # Cases go in pairs, one of each number, so that a guess scores exactly half.
        if RARE not in vocabulary.encode(" ".join(f"{case.subject} {case.right}" for case in pair)):
            cases += pair
            yield Progress("Writing the test")
    counts = Counter(case.distance for case in cases)
    cases = [case for case in cases if counts[case.distance] >= FEWEST_CASES]
    ids = np.concatenate(
        [vocabulary.encode(f"{case.prefix} {case.right}\n") for case in cases] or [np.array([RARE])]
    )
    rare = float((ids == RARE).mean())
    if rare > MOST_RARE or len({case.distance for case in cases}) < 2:
        return MinimalPairs(
            "This test uses English sentences such as “The boys near the pier are…”, and "
            f"{corpus.name} lacks too many of their words for it to mean anything. {ADVICE}"
        )
    return MinimalPairs(
        f"This text lacks {rare:.0%} of the test's words, which makes it harder." * (rare >= 0.005), cases
    )


def accuracy_by_distance(run: Run, pairs: MinimalPairs) -> Job[tuple[float, ...]]:
    """The share right at each distance. A tie counts half."""
    vocabulary, items = run.vocabulary, []
    for case in pairs.cases:
        prefix = vocabulary.encode(case.prefix)
        # Among characters, only the space after it shows that a verb is whole.
        after = " " * (vocabulary.tokens == "char")
        items += [(prefix, vocabulary.encode(f" {verb}{after}")) for verb in (case.right, case.wrong)]
        yield Progress("Writing the test")
    totals = yield from (_side_by_side if vocabulary.pretrained else _as_a_list)(run, items)
    right, wrong = np.reshape(totals, (-1, 2)).T
    correct = (right > wrong) + (right == wrong) / 2
    distances = np.array([case.distance for case in pairs.cases])
    return tuple(float(correct[distances == distance].mean()) for distance in np.unique(distances))


def _as_a_list(run: Run, items: list[tuple[Ints, Ints]]) -> Job[list[float]]:
    """The log-probability of each verb after its prefix."""
    predictor = yield from run.predictor()
    if isinstance(predictor, NeuralPredictor):
        predictor = NeuralPredictor(predictor.model, restarts=True)
    ids = [np.concatenate([prefix, verb, [END]]) for prefix, verb in items]
    log_probs = (yield from own_log_probs(predictor, run.vocabulary, np.concatenate(ids)))[0]
    stops = np.cumsum(list(map(len, ids))) - 1
    return [log_probs[stop - len(verb) : stop].sum() for stop, (_, verb) in zip(stops, items, strict=True)]


def _side_by_side(run: Run, items: list[tuple[Ints, Ints]]) -> Job[list[float]]:
    """The same for a model that is slow and knows no lists. Verbs of one token share their prefix's pass."""
    model, tape, totals = run.model(), Tape(), []
    for first in range(0, len(items), BATCH):
        batch = items[first : first + BATCH]
        texts = [(run.vocabulary.start, *prefix.tolist(), *verb[:-1].tolist()) for prefix, verb in batch]
        distinct = list(dict.fromkeys(texts))
        with torch.inference_mode():
            h = model(tape, pad_sequence(list(map(torch.tensor, distinct))), ())[0]
            rows = [
                h[len(text) - len(verb) : len(text), distinct.index(text)]
                for text, (_, verb) in zip(texts, batch, strict=True)
            ]
            verbs = torch.from_numpy(np.concatenate([verb for _, verb in batch])).long()
            (log_probs,) = finish(target_log_probs(*model.output_layer(tape, torch.cat(rows)), verbs[None]))
        totals += [float(each.sum()) for each in torch.split(log_probs, list(map(len, rows)))]
        yield Progress("Sitting the test", first / len(items))
    return totals
