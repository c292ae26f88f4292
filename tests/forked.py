"""Sweep workers forked from one process that has loaded torch, which would take each of them two seconds.

They run the real worker over real pipes. The tests of plugins and of a killed sweep start theirs as users do.
"""

import multiprocessing
import os
import sys
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

from engine.sweeps.process import serve
from engine.sweeps.runner import ONE_THREAD


def _serve(orders, answers):
    os.dup2(answers.fileno(), 1)
    with open(orders.fileno(), closefd=False) as sys.stdin:
        serve()


class ForkedWorker:
    """As much of `subprocess.Popen` as a sweep uses."""

    def __init__(self):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, "engine.experiments.neural", "engine.experiments.counted"])
        with patch.dict(
            os.environ, dict.fromkeys(ONE_THREAD, "1"), PYTHONPATH=str(Path(__file__).parents[1])
        ):
            forkserver.ensure_running()
        (orders, to_worker), (from_worker, answers) = context.Pipe(False), context.Pipe(False)
        with orders, to_worker, from_worker, answers:
            process = context.Process(target=_serve, args=(orders, answers), daemon=True)
            process.start()
            self.stdin = os.fdopen(os.dup(to_worker.fileno()), "wb")
            self.stdout = os.fdopen(os.dup(from_worker.fileno()), "rb")
        self.kill, self.wait = process.kill, process.join

    def __exit__(self, *_):
        self.stdout.close()
        self.stdin.close()
