"""Where one head looks, how its weights come about, and what the model then predicts."""

import torch
from torch import Tensor

from engine.analysis.attention.reading import Reading, followed, reading
from engine.api.arrays import Floats
from engine.api.attention import (
    Arithmetic,
    GetArithmetic,
    GetLens,
    GetLook,
    GetPattern,
    Head,
    Lens,
    Look,
    Option,
    Pattern,
)
from engine.api.jobs import Job
from engine.api.roles import Role
from engine.graph import attention as ops
from engine.graph.recorder import Recorder
from engine.inference.sampling import guess_of, guesses
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

OPTIONS = 5


@handles(GetPattern)
def pattern(lab: Lab, request: GetPattern) -> Job[Pattern]:
    return _pattern((yield from reading(lab.experiment.run, request.subject)), request.head)


def _pattern(read: Reading, head: Head) -> Pattern:
    head = read.probe.nearest(head)
    weights = read.patterns(head.layer)[head.number].numpy().copy()
    return Pattern(read.tokens.passage, read.tokens.typed, head, weights, read.starts, read.probe.config.d)


@handles(GetLook)
def look(lab: Lab, request: GetLook) -> Job[Look]:
    run = lab.experiment.run
    read = yield from reading(run, request.subject)
    id_, intact = yield from followed(run, request.subject, request.focus)
    place = read.place(request.focus.place)
    log_probs = read.log_probs(place) if request.subject.off else intact
    options = {
        guess.id: Option(run.vocabulary.word(guess.id), guess, float(read.chances(intact, guess.id)))
        for guess in guesses(run.vocabulary, log_probs, OPTIONS, also=id_)
    }
    return Look(_pattern(read, request.head), place, tuple(options.values()), options[id_])


@handles(GetLens)
def lens(lab: Lab, request: GetLens) -> Job[Lens]:
    run, vocabulary = lab.experiment.run, lab.experiment.run.vocabulary
    read = yield from reading(run, request.subject)
    id_, _ = yield from followed(run, request.subject, request.focus)
    place = read.place(request.focus.place)
    best, own = [], []
    for row in read.probe.log_probs(read.streams(place)):
        best.append(guesses(vocabulary, row, OPTIONS, also=id_)[:-1])
        own.append(guess_of(vocabulary, id_, read.chances(row, id_)))
        yield from read.probe.spent(2000 * len(row))
    return Lens(read.tokens.passage.labels[place], tuple(best), tuple(own))


@handles(GetArithmetic)
def arithmetic(lab: Lab, request: GetArithmetic) -> Job[Arithmetic]:
    read = yield from reading(lab.experiment.run, request.subject)
    head, place = read.probe.nearest(request.head), read.place(request.place)
    done, position = read.window(place)
    Q, K, V = done.projections[head.layer]
    with torch.inference_mode():
        read.probe.blocks[head.layer].attention.head(tape := Recorder(), head.number, Q, K, V, done.angles)
    first = place - position
    return recorded(tape, read.tokens.passage.labels[first : first + len(Q)], position, first)


def recorded(tape: Recorder, labels: tuple[str, ...], query: int, first: int = 0) -> Arithmetic:
    """From a tape that holds one head's pass over one sequence."""

    def plain(value: Tensor) -> Floats:
        return value[:, 0].cpu().numpy().copy()

    def last(role: Role) -> Floats:
        return plain(tape.with_role(role)[-1].value)

    (attend,) = (node for node in tape.nodes.values() if node.operation is ops.ATTEND)
    return Arithmetic(
        labels,
        first,
        query,
        last("queries")[query],
        last("keys"),
        last("values"),
        plain(tape.with_role("attention scores")[0].value)[query],
        plain(attend.inputs[0])[query],
        last("attention pattern")[query],
        last("head output")[query],
        rotated=len(tape.with_role("queries")) > 1,
    )
