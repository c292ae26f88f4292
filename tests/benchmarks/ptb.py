"""The Penn Treebank table, beside Mikolov's 2012 thesis. Parts: ngrams, window, elman, headline."""

from functools import cache

import numpy as np

from engine.api.jobs import finish
from engine.inference.mixture import fit_weights, mix
from engine.inference.scoring import encode_split
from tests.benchmarks.common import header, row, trained, treebank, verdict, wanted


@cache
def scored(run, dynamic):
    """The log-probability of each validation token and of each test token."""
    texts = (finish(encode_split(run.corpus, split)) for split in ("valid", "test"))
    return [finish(run.score_text(text, dynamic)).log_probs for text in texts]


def report(title, runs, published="", target=None, dynamic=False):
    """A row for one model, or for a mixture whose weights are fitted on the validation text."""
    valid, test = zip(*(scored(run, dynamic) for run in runs), strict=True)
    weights = fit_weights(valid)
    valid, test = (float(np.exp(-mix(split, weights).mean())) for split in (valid, test))
    goal = f"{target}, {verdict(test <= target)}" if target else ""
    row(title, sum(run.seconds for run in runs), valid, test, published, goal)


def run(options):
    parts = [part for part in ("ngrams", "window", "elman", "headline") if wanted(options, part, "data")]
    if not parts:
        return
    corpus = treebank(options.data)
    kn5 = trained(corpus, "ngram")
    header("Model", "Training (s)", "Valid", "Test", "Published", "Target")
    if "ngrams" in parts:
        report("Katz trigram", [trained(corpus, "ngram", order=3, smoothing="katz")], 165.2)
        report("KN3", [trained(corpus, "ngram", order=3)])
        report("KN5", [kn5], 141.2)
    if "window" in parts:
        window = trained(corpus, "window", seconds=options.seconds)
        report("Window", [window], 140.2, 125)
        report("Window + KN5", [window, kn5], 116.7)
    if "elman" in parts:
        nets = [trained(corpus, "rnn", seconds=options.seconds)]
        report("Elman", nets, 124.7, 110)
        report("Elman + KN5", [*nets, kn5], 105.7, 98)
        report("Dynamic Elman", nets, 123.2, dynamic=True)
        report("Dynamic Elman + KN5", [*nets, kn5], 102.7, dynamic=True)
        nets += [trained(corpus, "rnn", seconds=options.seconds, seed=seed) for seed in (1, 2)]
        report("Three dynamic Elman nets", nets, 101.0, dynamic=True)
        report("Three dynamic Elman nets + KN5", [*nets, kn5], 92.9, 85, dynamic=True)
    if "headline" in parts:
        lstm = trained(corpus, "lstm", seconds=options.headline_seconds)
        report("LSTM", [lstm], target=78)
        report("LSTM + KN5", [lstm, kn5])
        report("Dynamic LSTM", [lstm], dynamic=True)
        report("Dynamic LSTM + KN5", [lstm, kn5], target=64, dynamic=True)
