"""The command line on made-up texts of each size. Parts: vocabulary, 20KB, 1MB, 10MB, 100MB."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from engine.api.jobs import finish
from engine.data.datasets import load
from engine.data.source import read_source
from tests.benchmarks.common import OWN_TEXT, header, row, wanted
from tests.benchmarks.devices import update_milliseconds

MAIN = Path(__file__).parents[2] / "main.py"
SIZES = {"20KB": 20_000, "1MB": 10**6, "10MB": 10**7, "100MB": 10**8}
NEURAL = ("window", "rnn", "lstm", "gru")
STEPS = 200
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
"""A small go-between, because a process inherits its parent's peak memory."""


def write_text(path, size, words, seed=0):
    """Lines of made-up words whose frequencies follow Zipf's law."""
    letters = str.maketrans("0123456789", "etaoinshrd")
    spellings = np.array([str(number).translate(letters) for number in range(100, 100 + words)], object)
    chances = np.cumsum(1 / np.arange(1, words + 1))
    random = np.random.default_rng(seed)
    with path.open("w") as file:
        while file.tell() < size:
            lines = spellings[chances.searchsorted(random.random((20, 20)) * chances[-1])]
            file.writelines(" ".join(line) + ".\n" for line in lines)
    return path


def cost(*arguments):
    """A command's wall time, start-up included, and its peak memory."""
    start = perf_counter()
    command = [sys.executable, "-c", METER, sys.executable, MAIN, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        return f"FAILED: {done.stderr.strip()[-200:]}"
    megabytes = int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{perf_counter() - start:.1f} s, {megabytes:.0f} MB"


def commands(name, folder):
    size = SIZES[name]
    # As in real prose, the vocabulary grows with about the square root of the length.
    words = int(20 * size**0.5)
    text = write_text(folder / "text.txt", size, words)
    held_out = write_text(folder / "held-out.txt", 20_000, words, seed=1)
    model = folder / "model"
    for tokens, kinds in (("word", ("ngram", *NEURAL)), ("char", ("ngram", "lstm"))):
        read = cost("stats", text, "--tokens", tokens)
        for kind in kinds:
            options = ["--model", kind, "--tokens", tokens, "--valid", held_out, "--out", model]
            train = cost("train", text, *options, *["--steps", STEPS] * (kind in NEURAL))
            score = cost("eval", model, held_out)
            dynamic = cost("eval", model, held_out, "--dynamic") if kind in NEURAL else ""
            row(name, tokens, kind, read, train, score, dynamic, cost("generate", model, "--length", 200))


def run(options):
    with TemporaryDirectory() as name:
        folder = Path(name)
        if wanted(options, "vocabulary"):
            header("Vocabulary", *(f"{model} update (ms)" for model in NEURAL))
            for words in (10_000, 100_000):
                source = read_source([write_text(folder / "text.txt", 30_000_000, words)])
                corpus = finish(load(OWN_TEXT, source))
                size = {"embedding": 128, "hidden": 128}
                times = [update_milliseconds(corpus, 300, 300, model=model, **size) for model in NEURAL]
                row(f"{len(corpus.vocabulary):,}", *times)
        titles = f"train {STEPS} updates and save", "eval 20 KB", "eval --dynamic", "generate 200"
        header("Text", "Tokens", "Model", "stats", *titles)
        for size in SIZES:
            if wanted(options, size):
                commands(size, folder)
