"""Time to a good Penn Treebank model, against other toolkits. Parts: elman, kn5, generate, lstm."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from engine import LIBRARY_SETTINGS
from engine.api.jobs import finish
from engine.api.sampling import Sampling
from engine.experiments.creating import new_run
from engine.experiments.experiment import Experiment
from engine.files.exports import export_arpa
from engine.files.model_file import save_model
from engine.inference.sampling import Prompt, continuation
from tests.benchmarks.common import (
    OWN_TEXT,
    header,
    medians,
    perplexity,
    read_treebank,
    row,
    trained,
    treebank,
    verdict,
    wanted,
)  # fmt: skip

BUDGETS = (1, 1.2, 1.4, 1.6, 1.8, 2, 2.25, 2.5, 2.75, 3, 3.5, 4, 5, 6, 8, 10)
VALID = re.compile(r"valid: +([\d.]+)")
WORDS = 2000


def run(options):
    parts = (
        ("elman", "faster_rnnlm", elman),
        ("kn5", "lmplz", kn5),
        ("generate", "word_language_model", generate),
        ("lstm", "word_language_model", lstm),
    )
    chosen = [measure for part, peer, measure in parts if wanted(options, part, "data", peer)]
    header("Work", "Peer", "Nextword", "Ratio", "Target")
    for measure in chosen:
        with TemporaryDirectory() as folder:
            measure(options, Path(folder))


def compare(work, theirs, ours, ratio, target):
    row(work, theirs, ours, f"{ratio:.1f}×", f"{target}×, {verdict(ratio >= target)}")


def saved(run, folder):
    """The seconds that writing its file takes."""
    start = perf_counter()
    finish(save_model(folder / "model.nextword", Experiment(None, (run,))))
    return perf_counter() - start


def first_update_at(corpus, model, mark, seed):
    """With no limit set: when the whole validation text first scores the mark, looking every 4% or so."""
    run, look = new_run(OWN_TEXT.changed(model=model, seed=seed), corpus), 0
    while not run.finished:
        run.work()
        if run.step >= look:
            score = perplexity(run, "valid")
            if score <= mark:
                break
            look = run.step * (1.04 if score < 1.04 * mark else 1.25 if score < 1.5 * mark else 2) + 1
    return run.step


def pressing_train(options, model, mark, folder):
    """Seconds and perplexity. Each run is made twice, so that looking for the moment is off the clock."""
    corpus, found = treebank(options.data), []
    for seed in range(options.repeats):
        run = trained(corpus, model, seed=seed, steps=first_update_at(corpus, model, mark, seed))
        found.append((run.seconds + saved(run, folder), perplexity(run, "valid")))
    return medians(found)


def with_time_limit(options, model, mark, folder):
    """The same, at the first `--seconds` on a fixed ladder at which the median seed reaches the mark."""
    for budget in BUDGETS:
        found = []
        for seed in range(options.repeats):
            run = trained(treebank(options.data), model, seconds=budget, seed=seed)
            found.append((run.seconds + saved(run, folder), perplexity(run, "valid")))
            if found[0][1] > mark * 1.02:
                break
        if medians(found)[1] <= mark:
            break
    return medians(found)


def race(work, theirs, ours, target):
    """Each side is its seconds and its validation perplexity."""
    ratio = theirs[0] / ours[0] * (ours[1] <= theirs[1])
    compare(work, *(f"{seconds:.1f} s ({score:.1f})" for seconds, score in (theirs, ours)), ratio, target)


def own_defaults():
    """The environment for a peer, without what the engine sets for itself."""
    return {name: value for name, value in os.environ.items() if name not in LIBRARY_SETTINGS}


@contextmanager
def lines_of(*command):
    """A program's output, each line with the time at which it came. The program ends with the block."""
    with subprocess.Popen(
        list(map(str, command)),
        env=own_defaults(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield ((perf_counter(), line) for line in process.stdout)
        finally:
            process.kill()


def when(lines, text):
    return next(time for time, line in lines if text in line)


def faster_rnnlm(options, model):
    """Seconds from its first update until it first has its best validation perplexity, and that figure."""
    ptb = options.data / "ptb"
    files = "-rnnlm", model, "-train", ptb / "train.txt", "-valid", ptb / "valid.txt"
    settings = ["-hidden", 100, "-direct", 100, "-direct-order", 4, "-threads", 2]
    with lines_of(options.faster_rnnlm, *files, *settings) as lines:
        start = when(lines, "Initial entropy")
        epochs = [(float(bits[1]), time) for time, line in lines if (bits := VALID.search(line))]
    bits, end = min(epochs)
    return end - start, 2**bits


def elman(options, folder):
    """The peer writes its file as it goes, so ours is written too."""
    peer = medians(faster_rnnlm(options, folder / f"model{repeat}") for repeat in range(options.repeats))
    race("Elman, no time limit", peer, pressing_train(options, "rnn", peer[1], folder), 6)
    race("Elman, with --seconds", peer, with_time_limit(options, "rnn", peer[1], folder), 10)


def kn5(options, folder):
    # lmplz keeps the spelling <unk> for itself.
    text = folder / "train.txt"
    text.write_text((options.data / "ptb" / "train.txt").read_text().replace("<unk>", "UNK"))
    command = [options.lmplz, "-o", "5", "-S", "1G", "--text", text, "--arpa", folder / "model.arpa"]
    theirs, ours = [], []
    for _ in range(options.repeats):
        start = perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        middle = perf_counter()
        run = new_run(OWN_TEXT.changed(model="ngram"), read_treebank(options.data))
        finish(export_arpa(run, folder / "ours.arpa"))
        theirs.append(middle - start)
        ours.append(perf_counter() - middle)
    theirs, ours = median(theirs), median(ours)
    compare("KN5 from text to ARPA file", f"{theirs:.2f} s", f"{ours:.2f} s", theirs / ours, 1.5)


def example(options, script, *arguments):
    return lines_of(sys.executable, "-u", options.word_language_model / script, *arguments)


def generate(options, folder):
    """Speed does not depend on the weights' values, so both models are barely trained."""
    text = (options.data / "ptb" / "train.txt").read_text()
    for split, part in (("train", text), ("valid", text[:2000]), ("test", text[:2000])):
        (folder / f"{split}.txt").write_text(part.rpartition("\n")[0])
    model = folder / "model.pt"
    once = "--tied", "--dry-run", "--epochs", 1
    with example(options, "main.py", "--data", folder, "--save", model, *once) as lines:
        when(lines, "End of training")
    corpus = treebank(options.data)
    # 2.65 million parameters, like the example's two layers of 200.
    predictor = finish(trained(corpus, "lstm", hidden=224, steps=1).predictor())
    files = "--data", folder, "--checkpoint", model, "--outf", folder / "words.txt"
    theirs, ours = [], []
    for _ in range(options.repeats):
        with example(options, "generate.py", *files, "--words", WORDS + 1) as lines:
            start = when(lines, "Generated 0/")
            theirs.append(WORDS / (when(lines, f"Generated {WORDS}/") - start))
        prompt, start = Prompt(corpus.vocabulary, ""), perf_counter()
        for id_, _ in continuation(
            predictor, corpus.vocabulary, predictor.start(), Sampling(length=WORDS, temperature=1)
        ):
            prompt.add(id_)
        ours.append(WORDS / (perf_counter() - start))
    theirs, ours = median(theirs), median(ours)
    compare("Generating", f"{theirs:.0f} words/s", f"{ours:.0f} words/s", ours / theirs, 4)


def lstm(options, folder):
    """The example runs once, and is stopped at the first epoch whose perplexity rounds to the mark."""
    seconds = 0.0
    files = "--data", options.data / "ptb", "--save", folder / "model.pt"
    with example(options, "main.py", *files, "--tied") as lines:
        for _, line in lines:
            if epoch := re.search(r"time: +([\d.]+)s.*valid ppl +([\d.]+)", line):
                seconds, score = seconds + float(epoch[1]), float(epoch[2])
                print(f"The example is at {score} after {seconds:.0f} s.", file=sys.stderr, flush=True)
                if round(score) <= 117:
                    break
    race("LSTM, no time limit", (seconds, score), pressing_train(options, "lstm", score, folder), 25)
