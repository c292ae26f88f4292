"""What a recurrent model's units do as it reads, taken from the tape."""

from engine.analysis.examples import or_example
from engine.analysis.passages import typed
from engine.analysis.recurrent.probe import Probe
from engine.api.jobs import Job
from engine.api.recurrent import GetHiddenStates, HiddenStates
from engine.inference.scoring import by_rule, own_log_probs
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

MOST_TOKENS = 200


@handles(GetHiddenStates)
def hidden_states(lab: Lab, request: GetHiddenStates) -> Job[HiddenStates]:
    probe = Probe(lab.neural, request.signal)
    corpus = probe.corpus
    passage, ids = typed(corpus.vocabulary, or_example(corpus, request.text, request.pick), MOST_TOKENS)
    values = yield from probe.read(ids)
    own, rare = yield from own_log_probs(probe.predictor(), corpus.vocabulary, ids)
    log_probs, depth = by_rule(own, rare, ids, corpus.vocabulary), probe.model.config.depth
    return HiddenStates(
        passage, probe.signal, probe.signals, values, probe.scale(values), log_probs, probe.step, depth
    )
