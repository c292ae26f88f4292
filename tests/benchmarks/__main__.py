"""python -m tests.benchmarks [section ...]"""

import argparse
import importlib
import os
import platform
from pathlib import Path

import engine  # noqa: F401  (it sets how threads wait, which must come before numpy and torch load)

SECTIONS = (
    "peers",
    "ptb",
    "books",
    "transformer",
    "attention",
    "pretrained",
    "breadth",
    "window",
    "stepper",
    "playground",
    "sweep",
    "devices",
)
"""Each is a module of this package with a `run(options)`."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
    add("--only", nargs="+", metavar="PART", help="run just these parts of a section")
    add(
        "--data",
        type=Path,
        default=os.environ.get("NEXTWORD_DATA"),
        help="a folder with ptb/{train,valid,test}.txt, books/*.txt and names.txt; NEXTWORD_DATA by default",
    )
    add("--faster-rnnlm", type=Path, metavar="PROGRAM", help="the rnnlm program of yandex/faster-rnnlm")
    add("--lmplz", type=Path, metavar="PROGRAM", help="KenLM's lmplz")
    add("--word-language-model", type=Path, metavar="FOLDER", help="that folder of pytorch/examples")
    add("--nanogpt", type=Path, metavar="FOLDER", help="karpathy/nanoGPT, with shakespeare_char prepared")
    add("--llama-bench", type=Path, metavar="PROGRAM", help="llama.cpp's llama-bench")
    add("--gguf", type=Path, metavar="FILE", help="openai-community/gpt2 converted for it, in float32")
    add("--repeats", type=int, default=3, help="how many runs each median is taken over")
    add("--seconds", type=float, default=180, help="training time for each model of the Treebank table")
    add("--headline-seconds", type=float, default=900, help="training time for the headline's LSTM")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for section in options.sections or SECTIONS:
        print(f"\n## {section}", flush=True)
        importlib.import_module(f"tests.benchmarks.{section}").run(options)


if __name__ == "__main__":
    main()
