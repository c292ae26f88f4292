"""GPT-2 in float32, which it downloads. Parts: speed, against transformers and llama.cpp, and window.

Each measurement has a process of its own, and the peers take turns with Nextword.
"""

import json
import os
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from engine.api.jobs import finish
from engine.api.sampling import Sampling
from engine.headless.saved import open_run
from engine.inference.sampling import continuation
from engine.inference.scoring import own_log_probs
from tests.benchmarks.common import header, row, verdict, wanted
from tests.benchmarks.gpt2_work import NAME, WRITTEN, rates, text_ids
from tests.benchmarks.peers import lines_of, own_defaults

PROMPT = "When Mary and John went to the store on the corner of the street, John gave a cold drink to"


def apart(function):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function).result()


def ours():
    run = open_run(Path(f"hf:{NAME}"))
    predictor, greedy = finish(run.predictor()), Sampling(length=WRITTEN, temperature=0)

    def write():
        assert len(list(continuation(predictor, run.vocabulary, predictor.start(), greedy))) == WRITTEN

    return rates(write, lambda: finish(own_log_probs(predictor, run.vocabulary, text_ids())))


def transformers():
    with lines_of(sys.executable, "-m", "tests.benchmarks.gpt2_work") as lines:
        *_, (_, last) = lines
    return map(float, last.split())


def llama_cpp(options):
    arguments = ["-m", options.gguf, "-p", 0, "-n", WRITTEN, "-t", os.cpu_count(), "-r", 1, "-o", "json"]
    command = [options.llama_bench, *map(str, arguments)]
    output = subprocess.check_output(command, stderr=subprocess.DEVNULL, env=own_defaults())
    return json.loads(output)[0]["avg_ts"]


def speed(options):
    if not (with_llama := options.llama_bench and options.gguf):
        print("Skipped llama.cpp: it needs --llama-bench and --gguf.")
    rounds = [
        (*apart(ours), *transformers(), llama_cpp(options) if with_llama else 0)
        for _ in range(options.repeats)
    ]
    writes, scores, peer_writes, peer_scores, llama_writes = map(median, zip(*rounds, strict=True))
    header("Tokens a second", "Nextword", "Peer", "Ratio", "Target", "")
    for what, own, peer, least in (
        ("Generating, against transformers", writes, peer_writes, 2),
        ("Generating, against llama.cpp", writes, llama_writes, 0.85),
        ("Scoring, against transformers", scores, peer_scores, 2),
    ):
        if peer:
            row(what, own, peer, f"{own / peer:.2f}", str(least), verdict(own >= least * peer))


def window():
    from engine.api.pretrained import OpenPretrained
    from tests.benchmarks.window import limit, session

    def memory(doing, most):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        row(f"Peak memory, {doing}", f"{peak:.2f} GB", f"{most} GB", verdict(peak < most))

    def filled():
        return all(
            view.current and not view._ticket for view in user.window.workspace.views if view.request()
        )

    header("GPT-2 in the window", "Measured", "Limit", "")
    with session("transformer") as user:
        context = user.context
        opened = user.do(OpenPretrained(f"hf:{NAME}"), lambda: context.status.run.config.pretrained)
        limit("Open", opened, 3, "s")
        user.wait()
        for count, page in enumerate(("Attention", "One head", "Long text", "Cache")):
            context.select(page=page)
            user.wait()
            context.select(prompt=PROMPT.replace("cold", ("hot", "warm", "nice", "free")[count]))
            limit(f"A 21-token prompt fills “{page}”", user.wait(filled), 1, "s")
        context.select(page="Race")
        user.wait()
        memory("with every view but the stepper", 1.5)
        context.select(page="One pass", example=f"{PROMPT} → Mary")
        user.wait()
        memory("stepping backward", 2.5)
        limit("Longest stall", user.gaps()[1], 150, "ms")


def run(options):
    open_run(Path(f"hf:{NAME}"))
    if wanted(options, "speed"):
        speed(options)
    if wanted(options, "window"):
        apart(window)
