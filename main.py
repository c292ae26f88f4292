"""Arguments only: opens the window, or runs a headless command."""

import argparse
import atexit
import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from engine.api.catalogue import MODELS
from engine.api.config import PLACEMENT, TOKENISER, Config
from engine.api.errors import UserError, describe
from engine.api.options import add_options
from engine.api.sampling import Sampling
from engine.files.atomic import check_kind, check_writable
from engine.headless.terminal import check_display, note

USUAL_COLLECTION = gc.get_threshold()
COMMANDS = {
    "lessons": "List the lessons.",
    "render": "Picture the window on a lesson, with no display.",
    "trace": "Print one forward and backward pass of a lesson's model.",
    "stats": "Show what a text becomes.",
    "train": "Train a model.",
    "sweep": "Train again and again with one or two settings varied, or verify such a sweep.",
    "eval": "Score a text with a saved model or a mixture.",
    "generate": "Continue a prompt with a saved model.",
    "rescore": "Choose among a recogniser's hypotheses with a saved model.",
    "export": "Write a saved model's n-grams or word vectors.",
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # So that “--input -1,0” is no option.

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See “{self.prog} --help”.")


def window_parser() -> Parser:
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser = Parser(
        prog="nextword",
        description="See neural language models work. With no command, opens the window.",
        epilog=f"commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="a text, table, model or lesson")
    parser.add_argument("--lesson", metavar="ID", help="the lesson to open")
    _add_plugins(parser)
    return parser


def command_parser(command: str) -> Parser:
    parser = Parser(prog=f"nextword {command}", description=COMMANDS[command], allow_abbrev=False)
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object")
    if command not in ("lessons", "stats"):
        _add_plugins(parser)
    if command in ("render", "trace"):
        add("lesson", metavar="ID")
    if command in ("eval", "generate", "rescore", "export"):
        add(
            "model", type=Path, metavar="MODEL", help="a saved model, hf:NAME, or a pretrained model's folder"
        )
    match command:
        case "render":
            add("--out", type=Path, required=True, metavar="X.png")
            add("--text", type=Path, metavar="FILE", help="a file to open first")
            add("--seconds", type=float, default=0, metavar="N", help="how long to train first")
            add("--step", type=int, metavar="K", help="show step K of a pass, counting from 1")
            add("--guide", type=int, metavar="K", help="show step K of the lesson's guide, counting from 1")
            add("--solved", action="store_true", help="with --guide: its task done and its question answered")
            add("--page", metavar="TITLE", help="the lesson's page to show")
            add("--size", default="1440x860", metavar="WxH")
            add("--theme", choices=("light", "dark"), default="light")
        case "trace":
            add("--input", metavar="EXAMPLE", help="numbers such as 1,0, or some words")
            add("--as-trained", action="store_true", help="with training's dropout and sampled softmax")
        case "stats":
            add("data", nargs="+", type=Path, metavar="TEXT")
            add_options(parser, Config, (*TOKENISER, "lines", "layout", "encoding", "holdout", "columns"))
        case "train" | "sweep":
            add("data", nargs="*", type=Path, metavar="DATA", help="files, a folder, or builtin:NAME")
            add(
                "--model", choices=MODELS, default=argparse.SUPPRESS, help="the kind of model; rnn by default"
            )
            (_add_saving if command == "train" else _add_sweeping)(parser)
            add("--valid", type=Path, metavar="FILE", help="validation data; all of DATA then trains")
            add("--test", type=Path, metavar="FILE", help="test data; all of DATA then trains")
            add("--vectors", type=Path, metavar="FILE", help="GloVe or word2vec vectors to start E from")
            add("--freeze", action="store_true", help="leave the loaded vectors as they are")
            for group in ("Data", "Model", "Training"):
                names = [name for name, place in PLACEMENT.items() if place.group == group]
                options = [name for name in names if name not in ("source", "model", "pretrained")]
                add_options(parser.add_argument_group(group), Config, options)
        case "eval":
            add("text", type=Path, metavar="TEXT")
            add("--dynamic", action="store_true", help="learn from each stretch after scoring it")
            add(
                "--mix",
                nargs="+",
                action="extend",
                type=Path,
                default=[],
                metavar="MODEL",
                help="models to mix in",
            )
            add("--valid", type=Path, metavar="TEXT", help="the text to fit the mixture's weights on")
            add("--encoding", default="auto", metavar="NAME")
            add("--lines", choices=("auto", "keep", "join"), default="auto", help="auto is as in training")
        case "generate":
            add("--prompt", default="", metavar="S")
            add_options(parser, Sampling, Sampling.model_fields)
        case "rescore":
            add("file", type=Path, metavar="FILE", help="a table of id, hypothesis, score and any reference")
            weights = parser.add_mutually_exclusive_group()
            weights.add_argument("--weight", metavar="W", help="the language model's weight; 1 by default")
            weights.add_argument("--tune", type=Path, metavar="FILE", help="other lists, to choose it on")
            add("--encoding", default="auto", metavar="NAME")
        case "export":
            formats = parser.add_mutually_exclusive_group(required=True)
            formats.add_argument("--arpa", type=Path, metavar="FILE")
            formats.add_argument("--vectors", type=Path, metavar="FILE")
    return parser


def _add_saving(parser: Parser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="MODEL", help="where to save it")
    add("--resume", type=Path, metavar="MODEL", help="a saved model to train on from")
    add("--with-data", action="store_true", default=None, help="keep the data in the saved model")
    add("--without-data", action="store_false", default=None, dest="with_data", help="never keep it")


def _add_sweeping(parser: Parser) -> None:
    add = parser.add_argument
    add("--vary", action="append", default=[], metavar="NAME=A,B", help="a setting and its values")
    add("--seeds", type=int, default=3, metavar="N", help="runs for each combination; 3 by default")
    add("--out", type=Path, metavar="FILE", help="the result file. Runs that it holds already are kept")
    add("--report", type=Path, metavar="FILE.html", help="a report to write, with the chart and the table")
    add("--workers", type=int, metavar="N", help="runs at a time; one a core by default")
    add("--verify", type=Path, metavar="FILE", help="run a result file or report again, and compare")


def _add_plugins(parser: Parser) -> None:
    about = "run this file of your own models first"
    parser.add_argument("--plugin", action="append", type=Path, default=[], metavar="FILE.py", help=about)


def parse(parser: Parser, argv: Sequence[str]) -> argparse.Namespace:
    """Plugins are loaded first, since the other options may name their models."""
    if parser.get_default("plugin") is not None:
        _add_plugins(first := Parser(prog=parser.prog, add_help=False, allow_abbrev=parser.allow_abbrev))
        for path in first.parse_known_args(argv)[0].plugin:
            importlib.import_module("engine.models.plugins").load_plugin(path)
    return parser.parse_args(argv)


def run(argv: Sequence[str]) -> int | None:
    """Returns the exit status, if that is not 0."""
    command = argv[0] if argv and argv[0] in COMMANDS else None
    parser = command_parser(command) if command else window_parser()
    arguments = parse(parser, argv[1:] if command else argv)
    if command and command != "render":
        module = "evaluate" if command == "eval" else command
        status: int | None = importlib.import_module(f"engine.headless.{module}").run(arguments)
        return status
    if command:
        check_writable(arguments.out, [arguments.text])
        check_kind(arguments.out, "a PNG picture", b"\x89PNG")
    elif arguments.files and not os.path.lexists(arguments.files[0]):
        _refuse_misspelled(str(arguments.files[0]))
    if not command:
        check_display()
    from engine.worker import Worker, load_torch

    if sys.platform == "win32":
        load_torch()  # There its libraries can fail to load after Qt's.
    _load_qt()
    front = importlib.import_module("gui.render" if command else "gui.app")
    gc.set_threshold(*USUAL_COLLECTION)  # The window paces the collector itself.
    front.run(Worker(recovery=not command), arguments)
    return None


def _load_qt() -> None:
    try:
        importlib.import_module("PySide6.QtWidgets")
    except ImportError as error:
        raise UserError(
            f"Qt cannot load ({error}). Install the system package that holds what is missing. "
            "On Linux, “python3 run.py” in Nextword's source folder names them all."
        ) from None


def _refuse_misspelled(word: str) -> None:
    if meant := get_close_matches(word, COMMANDS, 1, 0.75):
        raise UserError(f"There is no file or command “{word}”. Did you mean “nextword {meant[0]}”?")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a file or a pipe in a code page that lacks most of the world's letters.
            kept = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if kept else "utf-8", errors="backslashreplace")
    if argv is None:  # The process is ours.
        # Most objects here live to the end, so Python's collector would search them again and again in vain.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # Or pydantic would search every installed package for plugins.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    try:
        return run(sys.argv[1:] if argv is None else argv) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        note(f"nextword: {describe(error)}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
