"""Lessons as files: saved with their weights and data, or written by hand in TOML."""

import hashlib
import tomllib
from pathlib import Path

from engine.api.arrays import Tree
from engine.api.errors import UserError
from engine.api.jobs import Job
from engine.api.lesson import Lesson
from engine.api.settings import checked
from engine.data.document import decode
from engine.data.source import read_source
from engine.experiments.experiment import Experiment
from engine.files.container import read_tree, write_tree
from engine.files.model_file import experiment_from, experiment_tree, for_others


def save_lesson(path: Path, lesson: Lesson, experiment: Experiment) -> Job[None]:
    for run in experiment.runs:
        if run.history or run.chosen.learns:
            yield from run.settle()
    models = [run.chosen.model_dump(mode="json", exclude_unset=True) for run in experiment.runs]
    words = lesson.model_dump(mode="json") | {"settings": {}, "models": models}
    write_tree(path, {"lesson": words, "bench": experiment_tree((yield from for_others(experiment)))})


def load_saved(path: Path) -> tuple[Lesson | None, Experiment]:
    """What a lesson file holds. A model file has no lesson."""
    with read_tree(path) as tree:
        return _own_lesson(tree["lesson"], path) if "lesson" in tree else None, experiment_from(tree["bench"])


def read_written_lesson(path: Path) -> Lesson:
    text = decode(read_source([path]).train[0])
    try:
        return _own_lesson(tomllib.loads(text), path)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path.name} is not valid TOML: {error}.") from None


def _own_lesson(fields: Tree, path: Path) -> Lesson:
    """Its id comes from its title, so that a file can never take the place of a bundled lesson."""
    digest = hashlib.sha256(ascii(fields.get("title")).encode()).hexdigest()[:12]
    own = {name: value for name, value in fields.items() if name != "section"} | {"id": f"own-{digest}"}
    try:
        return checked(Lesson, own)
    except UserError as problem:
        raise UserError(f"{path.name} is not a valid lesson. {problem}") from None
