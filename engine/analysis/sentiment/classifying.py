"""What the classifiers make of a typed sentence, and of whole splits."""

from typing import NamedTuple

import numpy as np
import torch

from engine.api import sentiment
from engine.api.arrays import Floats, Ints
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.scores import Split
from engine.data.builtin.stand_ins import stand_ins
from engine.data.tables.encoded import LONGEST, tidy
from engine.data.tables.lexicon import FEATURES
from engine.data.texts.vocabulary import RARE
from engine.experiments.choosing import sentences_of
from engine.experiments.neural import NeuralRun
from engine.experiments.run import Run
from engine.graph.recorder import Recorder
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.tasks.examples import logits
from engine.tasks.sentences import SentencesTask

LISTED = 200
"""The most sentences in an answer."""


def _classifier(run: Run) -> tuple[NeuralRun, SentencesTask]:
    assert isinstance(run, NeuralRun)
    assert isinstance(run.task, SentencesTask)
    return run, run.task


class _Pass(NamedTuple):
    parts: Floats
    summary: Floats
    scores: Floats
    probabilities: Floats


@torch.no_grad()
def _read(run: Run, text: str) -> _Pass:
    run, task = _classifier(run)
    model, inputs, tape = run.model(), task.inputs(text), Recorder()
    z = logits(model, inputs, tape)
    if "lexicon" in run.chosen.traits:
        summary = tape.with_role("input")[0].value[0]
        triggers = task.data.lexicon.triggers(task.data.typed(text).tokens)
        parts = torch.tensor(triggers[:, : len(summary)]).float()
    elif "recurrent" in run.chosen.traits:
        parts = torch.cat([node.value for node in tape.with_role("hidden state") if node.time])
        summary = parts[-1]
    else:
        parts = tape.with_role("embedding")[0].value[0]
        # Again with the words sorted, so that not even rounding tells one order from another.
        z = logits(model, inputs.sort(0).values, tape := Recorder())
        summary = tape.with_role("embedding")[-1].value[0]
    return _Pass(parts.numpy(), summary.numpy(), z[0].numpy(), z[0].softmax(0).numpy())


@handles(sentiment.Classify)
def classify(lab: Lab, request: sentiment.Classify) -> sentiment.Classified:
    data = sentences_of(lab.experiment)
    examples = stand_ins(data.vocabulary) if data.absent else [data.texts[row] for row in data.train[:20]]
    text = tidy(request.text) or min(examples, key=_awkwardness)
    tokens = data.typed(text).tokens
    if len(tokens) > LONGEST and request.text:
        raise UserError(f"That text has {len(tokens):,} tokens, and the limit is {LONGEST}. Shorten it.")
    before = data.typed(request.earlier).tokens if tidy(request.earlier) else []
    reordered = before != tokens and sorted(before) == sorted(tokens)
    classifications = []
    for run in lab.experiment.runs:
        now = _read(run, text)
        then = _read(run, request.earlier) if reordered else now
        moved = float(np.linalg.norm(now.summary - then.summary)) if reordered else None
        changed = bool(now.probabilities.argmax() != then.probabilities.argmax())
        evaluation = run.evaluation()
        classifications.append(
            sentiment.Classification(*now, moved, changed, evaluation.score if evaluation else None)
        )
    unknown = data.vocabulary.ids(tokens) == RARE
    return sentiment.Classified(tuple(tokens), unknown, FEATURES, data.classes, tuple(classifications))


def _awkwardness(text: str) -> int:
    """About six words make a good first example."""
    return abs(text.count(" ") - 5)


def _rows(lab: Lab, split: Split, quick: bool) -> tuple[Split, Ints]:
    task = _classifier(lab.experiment.run)[1]
    split = split if len(task.splits[split]) else "train"
    return split, task.rows(split, quick)


def _predict(run: Run, rows: Ints) -> Job[tuple[Ints, Floats]]:
    """Each row's likeliest class, and its probability."""
    run, task = _classifier(run)
    model, found = run.model(), []
    for start in range(0, len(rows), task.chunk):
        if start:
            yield Progress("Classifying", start / len(rows))
        found.append(logits(model, task.examples(rows[start : start + task.chunk]).inputs).softmax(1).max(1))
    probabilities, classes = (torch.cat(part).numpy() for part in zip(*found, strict=True))
    return classes, probabilities


@handles(sentiment.GetConfusion)
def confusion(lab: Lab, request: sentiment.GetConfusion) -> Job[sentiment.Confusion]:
    data, (split, rows) = sentences_of(lab.experiment), _rows(lab, request.split, request.quick)
    matrices = []
    for run in lab.experiment.runs:
        predicted, _ = yield from _predict(run, rows)
        matrices.append(np.zeros((len(data.classes),) * 2, np.int64))
        np.add.at(matrices[-1], (data.labels[rows], predicted), 1)
    sampled, baseline = len(rows) < len(getattr(data, split)), data.baseline(data.labels[rows]) or 0.0
    return sentiment.Confusion(data.classes, tuple(matrices), split, sampled, baseline)


@handles(sentiment.GetCell)
def cell(lab: Lab, request: sentiment.GetCell) -> Job[sentiment.ConfusionCell]:
    data, (_, rows) = sentences_of(lab.experiment), _rows(lab, request.split, request.quick)
    predicted, probabilities = yield from _predict(lab.experiment.run, rows)
    labels, wanted = data.labels[rows], request.cell
    inside = (labels == wanted[0]) & (predicted == wanted[1]) if wanted else labels != predicted
    places = np.flatnonzero(inside)[np.argsort(-probabilities[inside], kind="stable")]
    listed = (
        sentiment.Prediction(
            data.texts[rows[at]], int(labels[at]), int(predicted[at]), float(probabilities[at])
        )
        for at in places[:LISTED]
    )
    return sentiment.ConfusionCell(data.classes, len(places), tuple(listed))


@handles(sentiment.GetLabelled)
def labelled(lab: Lab, _: sentiment.GetLabelled) -> sentiment.Labelled:
    data = sentences_of(lab.experiment)
    splits = data.train, data.valid, data.test
    return sentiment.Labelled(
        classes=data.classes,
        counts=np.stack([np.bincount(data.labels[rows], minlength=len(data.classes)) for rows in splits], 1),
        inputs=data.inputs,
        label=data.label,
        vocabulary=len(data.vocabulary),
        notes=data.notes,
        first=tuple(zip(data.texts[:LISTED], data.labels[:LISTED].tolist(), strict=True)),
    )
