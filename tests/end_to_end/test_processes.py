"""What only a process of its own can show: exits, signals, imports and a cap on memory."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from engine.files.model_file import load_model
from engine.files.sessions import abandoned
from tests.engine.samples import prose

ROOT = Path(__file__).parents[2]
OFFSCREEN_ONLY = "This plugin does not support"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and memory cap")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("NEXTWORD_HOME", str(tmp_path / "home"))
    Path("a.txt").write_text(prose(), "utf-8")
    yield
    log = tmp_path / "home" / "errors.log"
    assert not log.exists(), log.read_text()


def python(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@contextmanager
def window(phase, lesson="xor"):
    command = [sys.executable, Path(__file__).with_name("window_driver.py"), phase, "--lesson", lesson]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def ends_cleanly(process):
    assert process.wait(30) == 0, process.stderr.read()
    assert [line for line in process.stderr if not line.startswith(OFFSCREEN_ONLY)] == []


@pytest.mark.parametrize("phase", ["loading", "reading", "training and saving", "stuck saving"])
def test_closing_in_any_phase(phase):
    Path("model").write_text("earlier")
    with window(phase) as process:
        print(file=process.stdin, flush=True)
        ends_cleanly(process)
    if phase == "training and saving":
        assert load_model(Path("model")).run.position()[0] > 5
    else:
        assert Path("model").read_text() == "earlier"
    assert not [*Path().glob(".nextword*")]
    assert len(abandoned()) <= (phase == "training and saving")  # It may have trained on after the save.


@linux
def test_ctrl_c_in_the_terminal_closes_the_window():
    with window("loading") as process:
        process.send_signal(signal.SIGINT)
        ends_cleanly(process)


def test_work_is_on_offer_after_a_kill_and_not_before():
    with window("kept"):
        assert abandoned() == []
    assert [[*session.pieces()] for session in abandoned()] == [["xor"]]


def test_render_leaves_the_users_own_folder_alone():
    script = "import sys, main; sys.exit(main.main())"
    python(
        script, "render", "xor", "--out", "x.png", "--seconds", "0.2", "--size", "800x600", "--theme", "dark"
    )
    picture = Path("x.png").read_bytes()
    assert picture[1:4] == b"PNG" and picture[16:24] == (800).to_bytes(4) + (600).to_bytes(4)
    assert not Path("home").exists()


def test_the_window_is_painted_before_the_slow_libraries_load():
    done = python("import main, gui.app, sys; print(*sys.modules)")
    slow = {
        "torch",
        "pyqtgraph",
        "ziamath",
        "tokenizers",
        "huggingface_hub",
        "jinja2",
        "chardet",
    }
    assert not slow & set(done.stdout.split())


def test_light_commands_load_neither_torch_nor_qt():
    script = """
import contextlib, sys, main
for line in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        assert main.main(line.split()) == 0, line
    assert not {"torch", "PySide6"} & set(sys.modules), line
"""
    lines = [
        "--help",
        "train --help",
        "lessons",
        "stats a.txt",
        "train a.txt --model ngram --with-data --out m",
    ]
    python(script, *lines, "eval m a.txt --mix m", "generate m", "export m --arpa x", "train --resume m")


@linux
def test_limits_refuse_before_memory_is_spent():
    """The cap leaves 300 MB above what torch needs, and any of these would take gigabytes."""
    script = """
import json, re, resource, sys, main, engine.experiments.neural
size = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_AS, (size + 300_000_000, -1))
print(json.dumps([main.main(line.split()) for line in sys.argv[1:]]))
"""
    Path("words.txt").write_text(" ".join(f"w{number % 60_000}" for number in range(150_000)))
    with Path("huge.txt").open("wb") as file:
        file.write(b"Some words.\n" * 200_000)
        file.truncate(2**30)
    words = "train words.txt --tokens whitespace --device cpu"
    expected = {
        "train huge.txt": "the limit is 500 MB",
        f"{words} --hidden 4096 --embedding 4096": "parameters, and the limit is",
        f"{words} --recipe mikolov --hidden 4096": "parameters, and the limit is",
        f"{words} --batch 8192 --bptt 256 --samples 0": "numbers, and the limit is",
        f"{words} --batch 8192 --bptt 256": "numbers, and the limit is",
        f"{words} --hidden 1500 --embedding 1500": "memory",
    }
    done = python(script, *expected)
    assert json.loads(done.stdout) == [2] * len(expected)
    messages = [line for line in done.stderr.splitlines() if line.startswith("nextword: ")]
    for message, wanted in zip(messages, expected.values(), strict=True):
        assert wanted in message


def test_without_torch_the_worker_explains_and_still_counts():
    Path("torch.py").write_text("raise OSError('a library is missing')")
    script = """
import time
from engine.api import requests, lesson, generation
from engine.worker import Worker
worker = Worker(recovery=True)
worker.start()
counting = lesson.lesson_named("rnn").model_copy(update={"models": ({"model": "ngram"},), "settings": {}})
for request in (requests.OpenLesson(lesson.lesson_named("xor")), requests.OpenLesson(counting),
                generation.Generate("The", generation.Sampling())):
    worker.submit(1, request)
    while not (last := [reply for reply in worker.replies() if not reply.progress]):
        time.sleep(0.01)
    print(last[0].problem or "answered")
worker.stop()
"""
    refused, *answered = python(script).stdout.splitlines()
    assert refused.startswith("PyTorch could not be loaded") and answered == ["answered"] * 2
    log = Path("home/errors.log")
    assert "a library is missing" in log.read_text()
    log.unlink()
