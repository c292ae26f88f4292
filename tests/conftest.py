import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # There the offscreen platform finds no fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each process that a test starts compiles the app afresh.
if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker has one core.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

WITH_SWEEPS = ("test_monkey", "test_a_lesson_plays[experiments]", "test_experiments", "test_sweeps")
WITH_TRANSFORMERS = ("test_checkpoints", "gui/test_pretrained", "test_a_pretrained_model_is_stepped")
FIRST = (*WITH_SWEEPS, *WITH_TRANSFORMERS, "test_a_lesson_plays", "test_every_kind_of_step")
"""One worker then loads what these share, and no core is left with a long test at the end."""


def pytest_addoption(parser):
    parser.addoption("--plugin", type=Path, help="a file of your own cells, to add to the model table")


def pytest_configure(config):
    if path := config.getoption("--plugin"):
        from engine.models.plugins import load_plugin

        load_plugin(path)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries' objects live for ever, so searching them for garbage is wasted."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    def place(item):
        found = (index for index, name in enumerate(FIRST) if name in item.nodeid)
        return next(found, len(FIRST))

    items.sort(key=place)


@pytest.fixture
def forked_workers(monkeypatch):
    if sys.platform == "linux":  # Elsewhere a process that has loaded torch cannot safely fork.
        from tests.forked import ForkedWorker

        monkeypatch.setattr("engine.sweeps.runner._start", ForkedWorker)


@pytest.fixture
def model_table():
    """For a test that registers a cell, which must not outlast it."""
    from engine.api.catalogue import MODELS
    from engine.models.plugins import registered

    before = [(table, dict(table)) for table in (MODELS, vars(registered))]
    yield MODELS
    for table, entries in before:
        table.clear()
        table.update(entries)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Preferences, recovery files and the log stay out of the real home folder."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NEXTWORD_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def exact_floats():
    """Training flushes tiny numbers to zero on its thread, and Hypothesis refuses to run like that."""
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def shared_data():
    if not os.environ.get("NEXTWORD_DATA"):
        pytest.skip("set NEXTWORD_DATA to a folder of real texts")
    return Path(os.environ["NEXTWORD_DATA"]).resolve()


@pytest.fixture(autouse=True)
def hub_cache(home, monkeypatch):
    """No test reaches the real Hub, and none sees this computer's models unless NEXTWORD_HUB names them."""
    folder = os.environ.get("NEXTWORD_HUB") or str(home / "hub")
    if constants := sys.modules.get("huggingface_hub.constants"):
        monkeypatch.setattr(constants, "HF_HUB_CACHE", folder)
    monkeypatch.setenv("HF_HUB_CACHE", folder)
    return Path(folder)
