"""nextword eval"""

from argparse import Namespace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from engine.api.arrays import Floats
from engine.api.errors import UserError
from engine.api.preview import Lines
from engine.data.privacy import fingerprint
from engine.data.source import Source, read_source
from engine.data.tables.family import written_text
from engine.data.tables.points import Points, points_like
from engine.data.tables.sentences import Sentences, sentences_like
from engine.data.texts.corpus import Corpus
from engine.data.texts.layout import choose_lines
from engine.data.texts.reading import Reader, laid_out
from engine.data.texts.splits import repeated_share, sample
from engine.data.texts.text import GLANCE, read_like
from engine.experiments.run import Run
from engine.headless.saved import open_run
from engine.headless.terminal import note, report, wait_for
from engine.inference.mixture import fit_weights, mix_scored
from engine.inference.scoring import Scored, encode


def run(arguments: Namespace) -> None:
    paths = [arguments.model, *arguments.mix]
    runs = [open_run(path) for path in paths]
    if not isinstance(runs[0].data, Corpus):
        report(score_table(runs[0], read_source([arguments.text]), arguments), arguments.json)
        return
    corpus = runs[0].corpus
    for path, other in zip(paths, runs, strict=True):
        if other.corpus.vocabulary != corpus.vocabulary:
            raise UserError(
                f"{path.name} has another tokeniser than {paths[0].name}, so they cannot be mixed. "
                "Train both on the same text with the same text options."
            )
        if arguments.mix and other.config.smoothing == "none":
            raise UserError(f"{path.name} is unsmoothed, so after an unseen context it has nothing to mix.")
        if arguments.mix and not (arguments.valid or _split_alike(corpus, other.corpus)):
            raise UserError(
                f"{path.name} and {paths[0].name} were split differently, so one may have trained on the "
                "other's validation text. Give a text that neither has seen with --valid."
            )
    if arguments.valid and not arguments.mix:
        note("--valid only fits the weights of --mix, so it is left out.")
    check_dynamic(runs, arguments)

    reader, facts = Reader(arguments.encoding), corpus.text.facts

    def read(path: Path) -> bytes:
        return read_to_score(runs[0], read_source([path]), reader, arguments.lines)

    def scored(text: bytes) -> list[Scored]:
        encoded = wait_for(encode(corpus.vocabulary, text))
        return [wait_for(run.score_text(encoded, arguments.dynamic)) for run in runs]

    text = read(arguments.text)
    weights: Floats = np.ones(1)
    if arguments.mix:
        held = next((run.corpus.text.valid for run in runs if not run.data.absent), b"")
        if not (valid := read(arguments.valid) if arguments.valid else held):
            raise UserError(
                "These models hold no validation text to fit the mixture on. Give one with --valid."
            )
        weights = fit_weights([each.log_probs for each in scored(valid)])
    mixed = mix_scored(scored(text), weights)
    score = mixed.score
    repeated = None if corpus.absent else wait_for(repeated_share(text, corpus.text.train, facts.is_list))
    result: dict[str, Any] = {
        "perplexity": score.perplexity,
        "bits_per_byte": score.bits_per_byte,
        "closed_perplexity": score.closed_perplexity,
        "tokens": score.count,
        "bytes": len(text),
        "rare_tokens": int((mixed.encoded.ids == corpus.vocabulary.rare).sum()),
        "repeated": repeated,
        "dynamic": arguments.dynamic,
    }
    note(*reader.notes)
    report(
        result | ({"weights": weights.tolist()} if arguments.mix else {}), arguments.json, notes=reader.notes
    )


def _split_alike(one: Corpus, other: Corpus) -> bool:
    if one.absent or other.absent:
        return fingerprint(one) == fingerprint(other)
    return one.text.valid == other.text.valid or one.text.train == other.text.train


def check_dynamic(runs: list[Run], arguments: Namespace) -> None:
    if arguments.dynamic and not any(run.chosen.learns for run in runs):
        kind = "a pretrained one" if runs[0].chosen.pretrained else "an n-gram"
        raise UserError(f"--dynamic needs a neural model of your own: {kind} does not learn while it reads.")


def read_to_score(run: Run, source: Source, reader: Reader, lines: Lines | Literal["auto"]) -> bytes:
    corpus, facts = run.corpus, run.corpus.text.facts
    source, _ = wait_for(written_text(source, run.chosen.changed(encoding=reader.encoding), strict=False))
    if corpus.vocabulary.pretrained and lines == "auto":  # As training would, so that the scores compare.
        text = wait_for(read_like(reader, source.train, "keep", False))
        if choose_lines(sample(text, GLANCE).decode()) == "keep":
            return text
        reader.notes.append("Hard-wrapped lines were joined. To score them as they stand, give --lines keep.")
        return wait_for(laid_out(text, "join", False))
    lines = facts.lines if lines == "auto" else lines
    return wait_for(read_like(reader, source.train, lines, facts.is_list and lines == "keep"))


def score_table(saved: Run, source: Source, arguments: Namespace) -> dict[str, Any]:
    # Imported here, so that scoring with an n-gram never loads torch.
    from engine.experiments.neural import NeuralRun
    from engine.tasks.families import task_for

    if arguments.dynamic or arguments.mix:
        raise UserError("--dynamic and --mix are for language models, and this one learned from a table.")
    data, reading = saved.data, saved.chosen.changed(encoding=arguments.encoding)
    assert not isinstance(data, Corpus)
    table: Points | Sentences
    if isinstance(data, Points):
        table = wait_for(points_like(data, source, reading))
    else:
        table = wait_for(sentences_like(data, source, reading))
    note(*table.notes)
    assert isinstance(saved, NeuralRun)
    model = saved.model()
    task = task_for(saved.config, table, model)
    score = wait_for(task.score(model, "test", quick=False))
    assert score
    return {
        "accuracy": score.accuracy,
        "baseline_accuracy": data.baseline(table.labels_of(table.test)),
        "loss": score.loss,
        "repeated": None if data.absent else data.repeated_share(table.keys_of(table.test)),
        table.what: score.count,
    }
