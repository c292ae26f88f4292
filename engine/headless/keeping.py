"""Saving what `nextword train` trains, so that neither it nor the file in its place is lost."""

import tempfile
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from engine.api.errors import UserError
from engine.api.home import home
from engine.api.preview import PHRASES
from engine.experiments.experiment import Experiment
from engine.files.atomic import check_kind, check_room, check_writable
from engine.files.container import peek
from engine.files.model_file import leaves_data_out, save_model
from engine.headless.terminal import note, wait_for


def check_out(arguments: Namespace) -> None:
    path = arguments.out
    check_writable(
        path, [*arguments.data, *arguments.plugin, arguments.valid, arguments.test, arguments.vectors]
    )
    check_kind(path, "a Nextword model", rb'.*"format":"nextword"')
    if peek(path).keys() - {"bench"}:
        raise UserError(
            f"{path} exists and is not a model alone, so it is not replaced. Choose another name."
        )


def check_disk(arguments: Namespace, experiment: Experiment) -> None:
    """For the latest weights and the best, which is the least that the file will hold."""
    check_room(arguments.out, 8 * experiment.run.parameters + 4096)


def keep(arguments: Namespace, experiment: Experiment) -> None:
    """If --out fails, the error says where the model is instead."""
    path, run, with_data = arguments.out, experiment.run, arguments.with_data
    if with_data is None and arguments.resume and not arguments.data and path.exists():
        with_data = path.samefile(arguments.resume) or None  # It may hold the only copy.
    try:
        wait_for(save_model(path, experiment, with_data))
    except UserError as problem:
        for place in (_rescued, _temporary):
            with suppress(UserError, OSError):
                wait_for(save_model(copy := place() / path.name, experiment, with_data))
                break
        else:
            raise
        raise UserError(
            f"{str(problem).removesuffix(' Choose another place.')} The model is in {copy}."
        ) from None
    if leaves_data_out(run, with_data) and "counts" in run.config.traits:
        note(PHRASES)


def _rescued() -> Path:
    (folder := home() / "rescued").mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=folder))


def _temporary() -> Path:
    return Path(tempfile.mkdtemp(prefix="nextword-"))
