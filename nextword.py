"""Nextword from Python: train, ask and inspect the models of the window and the command line.

    model = nextword.train("novel.txt", model="lstm", seconds=10)
    print(model.generate("It was"))

Every mistake raises `UserError`, with the command line's message. docs/python.md is the manual.
"""

# ruff: noqa: E402
import importlib.util
from pathlib import Path

_HERE = Path(__file__).resolve().parent
for _name in ("engine", "assets"):
    _found = importlib.util.find_spec(_name)
    if _found and _found.origin and not Path(_found.origin).resolve().is_relative_to(_HERE / _name):
        raise ImportError(
            f"{_found.origin} hides Nextword's own package “{_name}”. Rename it, and start Python again."
        )

import functools
import os
import runpy
import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast, overload

import engine  # noqa: F401  It tunes numpy, so it comes first.

# isort: split
import numpy as np

from engine.api.errors import UserError, describe, out_of_memory
from engine.api.options import as_options, given
from engine.api.sampling import Sampling
from engine.api.settings import checked
from engine.data.source import Source, pasted, read_source
from engine.data.tables.points import Points
from engine.data.texts.corpus import Corpus
from engine.data.texts.reading import Reader
from engine.data.texts.tokens import blocks_of
from engine.experiments.experiment import Experiment
from engine.experiments.results import results
from engine.headless import evaluate, showing
from engine.headless import train as training
from engine.headless.generate import read_prompt
from engine.headless.keeping import check_out, keep
from engine.headless.results import (
    Arrays,
    Prediction,
    Printed,
    Record,
    SweepResults,
    Table,
    TableScore,
    TextScore,
)
from engine.headless.saved import open_model
from engine.headless.sweep import swept
from engine.headless.terminal import note, wait_for
from engine.inference.sampling import continuation, next_log_probs
from engine.inference.scoring import encode

if TYPE_CHECKING:
    from engine.experiments.neural import NeuralRun
    from engine.graph.tape import Tape
    from engine.models.recurrent import Cell

__all__ = [
    "Arrays", "Cell", "Model", "Prediction", "Record", "SweepResults", "Table", "TableScore", "Tape",
    "TextScore", "UserError", "load", "register", "sweep", "train",
]  # fmt: skip

File = str | os.PathLike[str]
Example = str | Sequence[float] | Mapping[str, float]
"""A text or, for a model of points, its inputs in order or by name."""
_P = ParamSpec("_P")
_T = TypeVar("_T")
_C = TypeVar("_C", bound="type[Cell]")


def _public(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """A mistake comes without the engine's traceback, and the caller's arithmetic stays exact."""

    @functools.wraps(function)
    def called(*arguments: _P.args, **options: _P.kwargs) -> _T:
        try:
            return function(*arguments, **options)
        except Exception as error:
            if isinstance(error, UserError) or out_of_memory(error):
                raise UserError(describe(error)) from None
            raise
        finally:
            if torch := sys.modules.get("torch"):
                torch.set_flush_denormal(False)  # Training rounds tiny numbers to 0, numpy's included.

    return called


class Model(Printed):
    """A trained model, from `train` or `load`. It answers with its best weights."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._run = experiment, experiment.run

    @_public
    def generate(self, prompt: str = "", **sampling: float) -> str:
        """The prompt and its continuation. Takes `length`, `temperature`, `top_k`, `top_p` and `seed`."""
        chosen = checked(Sampling, given(_parsed("generate", ["model"], sampling), Sampling))
        typed, predictor, state = read_prompt(self._run, _text(prompt), chosen)
        written = continuation(predictor, self._run.vocabulary, state, chosen)
        return typed.text + "".join(typed.add(id_)[1] for id_, _ in written)

    @overload
    def predict(self, example: str = "") -> Prediction: ...

    @overload
    def predict(self, example: Example) -> Prediction | float: ...

    @_public
    def predict(self, example: Example = "") -> Prediction | float:
        """The probability of each next token, or of each class. A model of a number gives that number."""
        if not isinstance(self._run.data, Corpus):
            from engine.headless.asking import answer

            found = answer(self._neural, self._typed(example))
            return Prediction(found) if isinstance(found, dict) else found
        vocabulary, chances = self._run.vocabulary, dict[str, float]()
        _, predictor, state = read_prompt(self._run, _text(example), Sampling())
        for id_, chance in enumerate(np.exp(next_log_probs(predictor, vocabulary, state)).tolist()):
            word = vocabulary.word(id_)
            chances[word] = chances.get(word, 0.0) + chance  # A text may spell out the rare token's label.
        return Prediction(chances)

    @_public
    def tokenize(self, text: str) -> list[str]:
        """The text as the model cuts it. A rare word keeps its spelling."""
        data = self._run.data
        if isinstance(data, Corpus | Points):
            return self._run.vocabulary.split(_text(text))
        return list(data.typed(_text(text)).tokens)

    @_public
    def score(self, data: File | Any, *, dynamic: bool = False, **reading: str) -> TextScore | TableScore:
        """As `nextword eval`, with its `lines` and `encoding`.

        A language model takes a text or a `Path`. Any other takes a table's file or a DataFrame.
        """
        run, options = self._run, _parsed("eval", ["model", "text"], reading | {"dynamic": dynamic})
        if not isinstance(run.data, Corpus):
            with _files(data) as paths:
                result = evaluate.score_table(run, read_source([Path(path) for path in paths]), options)
            return TableScore(rows=result.pop(run.data.what), **result)
        evaluate.check_dynamic([run], options)
        reader = Reader(options.encoding)
        text = evaluate.read_to_score(run, _source(data), reader, options.lines)
        note(*reader.notes)
        scored = wait_for(run.score_text(wait_for(encode(run.vocabulary, text)), dynamic))
        tokens = [word for block in blocks_of(text) for word in run.vocabulary.cut(block).words]
        score = scored.score
        assert score.bits_per_byte is not None and score.closed_perplexity is not None
        return TextScore(
            score.perplexity, score.bits_per_byte, score.closed_perplexity, tokens, scored.log_probs.tolist()
        )

    @_public
    def activations(self, example: Example) -> Arrays:
        """Every value that the network computes, by scoped name. Its `tokens` label the rows."""
        run = self._neural
        from engine.headless.asking import activations

        return Arrays(*activations(run, self._typed(example)))

    @property
    @_public
    def weights(self) -> Arrays:
        """Copies, by scoped name."""
        weights = self._neural.model().weights
        return Arrays({name: weight.numpy(force=True).copy() for name, weight in weights.items()})

    @property
    def history(self) -> Table:
        """The learning curves, with a row for each evaluation."""
        measures = ("perplexity", "bits_per_byte") if isinstance(self._run.data, Corpus) else ("accuracy",)
        return Table(
            {"step": each.step, "epoch": each.epoch, "seconds": each.seconds}
            | {
                f"{split}_{name}": getattr(score, name)
                for name in ("loss", *measures)
                for split, score in (("train", each.train), ("valid", each.valid))
                if score
            }
            for each in self._run.history
        )

    @property
    def settings(self) -> Record:
        """All that apply, as they ran. A pretrained model has only its shape."""
        if (config := self._run.config).pretrained:
            shape = "model", "pretrained", "hidden", "depth", "heads", "context", "positions", "norm", "mlp"
            return Record({name: getattr(config, name) for name in shape})
        return Record(self._run.config.as_json())

    @functools.cached_property
    @_public
    def results(self) -> Record:
        """The scores and sizes that `nextword train --json` gives."""
        if self._run.config.pretrained:
            raise UserError("A pretrained model was not trained here. Give `score` a text of your own.")
        return Record(wait_for(results(self._run)))

    @_public
    def save(self, path: File, *, with_data: bool | None = None) -> None:
        """For the window, the command line and `load`. Your data stays out, unless `with_data`."""
        source = self._experiment.source
        read = [str(file) for file in (source.files if source else ())]
        check_out(arguments := _parsed("train", read, {"out": _path(path), "with_data": with_data}))
        keep(arguments, self._experiment)

    @_public
    def show(self) -> None:
        """Open the window on a copy of the model, and return at once."""
        showing.show(_HERE / "main.py", self._experiment)

    @property
    def _neural(self) -> "NeuralRun":
        if "neural" not in self._run.config.traits:
            raise UserError("An n-gram only counts, so it has no weights or activations. Use a neural model.")
        return cast("NeuralRun", self._run)

    def _typed(self, example: Any) -> str:
        """As it would be typed in the window."""
        data = self._run.data
        if isinstance(example, str) or not isinstance(data, Points):
            return _text(example)
        if hasattr(example, "keys"):
            if missing := [name for name in data.inputs if name not in example]:
                raise UserError(f"“{missing[0]}” is missing. The inputs are {', '.join(data.inputs[:20])}.")
            example = [example[name] for name in data.inputs]
        return "; ".join(map(str, example if np.iterable(example) else [example]))

    def _rows(self) -> Sequence[Sequence[Any]]:
        run, rows = self._run, list[tuple[str, Any]]()
        if (evaluation := run.evaluation(best=True)) and (score := evaluation.score):
            measure = "loss" if score.accuracy is None else "accuracy"
            measure = "perplexity" if isinstance(run.data, Corpus) else measure
            name = f"{'validation' if evaluation.valid else 'training'} {measure}"
            rows.append((name + " on a sample" * score.sampled, getattr(score, measure)))
        if run.config.pretrained:
            return [(run.data.name, "pretrained"), ("parameters", f"{run.parameters:,}")]
        counts = ("parameters", f"{run.parameters:,}"), ("updates", f"{run.position()[0]:,}")
        return [(self._experiment.titles()[0], run.data.name), *counts, *rows]


@_public
def train(data: File | Sequence[File] | Any = (), *, text: str | None = None, **options: Any) -> Model:
    """Train on files, a folder, "builtin:NAME", a DataFrame or a `text`. Ctrl-C returns the model so far.

    The options are those of `nextword train`, as in `model="lstm", min_count=5, layers=[8, 8]`.
    """
    with _arguments("train", data, text, options) as arguments:
        return Model(training.trained(arguments, [signal.SIGINT]))


@_public
def load(model: File, *, plugin: File | Sequence[File] = ()) -> Model:
    """Open what the commands take as a MODEL. One of your own kind needs its cell registered, or `plugin`."""
    _parsed("generate", ["model"], {"plugin": plugin})
    return Model(open_model(_path(model)))


@_public
def sweep(
    data: File | Sequence[File] | Any = (),
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    text: str | None = None,
    **options: Any,
) -> SweepResults:
    """Train every combination of the values in `vary`, with each of `seeds` seeds, on all cores.

    The options are those of `nextword sweep`. With `out`, a sweep that was stopped goes on where it was.
    """
    if not isinstance(vary, Mapping | None) or "verify" in options:
        raise UserError('Give the values to try, as in vary={"hidden": [32, 64]}.')
    values = {name: _plain(each if np.iterable(each) else [each]) for name, each in (vary or {}).items()}
    with _arguments("sweep", data, text, options) as arguments:
        return SweepResults(swept(arguments, values))


@_public
def register(name: str, *, title: str = "") -> Callable[[_C], _C]:
    """Above a subclass of `Cell`, makes it a kind of model, as in `train(..., model=name)`."""
    if not isinstance(name, str):
        raise UserError('Give the model a name, as in @nextword.register("mgu").')

    @_public
    def add(cell: _C) -> _C:
        from engine.models import plugins

        plugins.register(name, title or name, cell)
        return cell

    return add


def __getattr__(name: str) -> Any:
    """These load torch, which an n-gram never needs."""
    if name in ("Cell", "Tape"):
        return getattr(importlib.import_module("engine.models.recurrent"), name)
    raise AttributeError(f"module 'nextword' has no attribute {name!r}")


@functools.cache
def _command_line() -> dict[str, Any]:
    return runpy.run_path(str(_HERE / "main.py"))  # By its path, as the user may have a main.py too.


def _parsed(command: str, positional: Sequence[str], options: Mapping[str, Any]) -> Namespace:
    """The command's own parser reads the options, so that names, defaults and messages are the same."""
    parser, words = _command_line()["command_parser"](command), list[str]()
    for name, value in options.items():
        if value is False and parser.get_default(name) is False:
            continue
        if name == "with_data" and value is False:
            name, value = "without_data", True
        values = value if name == "plugin" and isinstance(value, list | tuple) else [value]
        words += [word for each in values for word in as_options({name: _plain(each)})]
    return cast(
        "Namespace", _command_line()["parse"](parser, [*words, *["--"] * bool(positional), *positional])
    )


@contextmanager
def _arguments(command: str, data: Any, text: str | None, options: Mapping[str, Any]) -> Iterator[Namespace]:
    with (
        _files(data, text) as paths,
        _files(options.get("valid")) as valid,
        _files(options.get("test")) as test,
    ):
        held = {name: file for name, files in (("valid", valid), ("test", test)) for file in files}
        if len(held) < len(valid) + len(test):
            raise UserError("`valid` and `test` take one file or folder each.")
        yield _parsed(command, paths, {**options, **held})


@contextmanager
def _files(data: Any, text: str | None = None) -> Iterator[list[str]]:
    """A text or a DataFrame is put in a file for the while, so that it is read just as files are."""
    if hasattr(data, "to_csv") and text is None:
        name, content = "DataFrame.csv", data.to_csv(index=False).encode(errors="replace")
    else:
        paths = [] if data is None else data if isinstance(data, list | tuple) else [data]
        if text is None:
            yield [str(_path(path)) for path in paths]
            return
        if paths:
            raise UserError("Give either files or `text`, and not both.")
        name, content = "Your text", pasted(_text(text)).train[0].data
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        yield [str(path)]


def _plain(value: Any) -> Any:
    """As a setting holds it: numpy's numbers as Python's, and lists as tuples."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    return _path(value) if isinstance(value, os.PathLike) or str(value).startswith("~/") else value


def _path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or not {"\n", "\0"}.isdisjoint(os.fspath(path)):
        raise UserError(f"{repr(path)[:60]} is not a file's name. To train on a string, give it as `text=`.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises on a name such as ~draft.


def _text(text: Any) -> str:
    if not isinstance(text, str):
        raise UserError(f"This takes a string, and not {repr(text)[:60]}.")
    return text


def _source(text: Any) -> Source:
    if isinstance(text, os.PathLike):
        return read_source([_path(text)])
    if "." in _text(text) and os.path.isfile(text):  # noqa: PTH113  Path's own raises on a long text.
        raise UserError(f"“{text}” is a file's name. To score what it holds, give pathlib.Path({text!r}).")
    return pasted(text)
