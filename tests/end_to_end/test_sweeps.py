"""`nextword sweep`. Most sweeps here are of n-grams, which are quick."""

import json
import re
import shlex
import subprocess
import sys
import time
from html import unescape
from statistics import mean, stdev

import pytest

import main
from engine.api.options import as_options
from tests.engine.samples import prose

pytestmark = pytest.mark.usefixtures("forked_workers")

ORDERS = ("--model", "ngram", "--vary", "order=1,3", "--seeds", 2)


def altered(path, change):
    tree = json.loads(path.read_text())
    change(tree)
    (other := path.with_name("altered.json")).write_text(json.dumps(tree, sort_keys=True), "utf-16")
    return other


def test_only_the_varied_setting_changes_and_each_run_is_that_of_train(nextword):
    data, options = nextword.data(), ("--steps", 6, "--vary", "hidden=8,40", "--vary", "model=rnn,ngram")
    result = nextword.json("sweep", data, *options, "--seeds", 2, "--workers", 1)
    runs = [run for run in result["runs"] if run["model"] == "rnn"]
    assert [(run["settings"]["hidden"], run["seed"]) for run in runs] == [(8, 0), (40, 0), (8, 1), (40, 1)]
    assert all(run["settings"] | {"hidden": 8, "seed": 0} == runs[0]["settings"] for run in runs)
    assert "embedding 128" in result["notes"][0]
    assert [entry["settings"] for entry in result["summary"]][1:] == [
        {"model": "rnn", "hidden": 40},
        {"model": "ngram"},
    ]
    wide = [run["valid_perplexity"] for run in runs[1::2]]
    assert result["summary"][1]["valid_perplexity"] == pytest.approx(mean(wide))
    assert result["summary"][1]["valid_perplexity_std"] == pytest.approx(stdev(wide))

    settings = {name: value for name, value in runs[3]["settings"].items() if name != "source"}
    alone = nextword.json("train", data, *as_options(settings))
    assert alone["settings"] == runs[3]["settings"]
    assert alone["test_perplexity"] == pytest.approx(runs[3]["test_perplexity"], rel=1e-4)


def test_a_timed_sweep_repeats_exactly_and_divergence_is_a_result(nextword):
    options = "--model mlp --optimiser sgd --seconds 0.1 --vary rate=0.1,1e6 --seeds 1 --workers 1"
    result = nextword.json("sweep", "builtin:plane", *options.split(), "--out", "a.json")
    assert result["measure"] == "valid_loss" and result["runs"][0]["steps"] > 10
    assert [(entry["diverged"], entry["best"]) for entry in result["summary"]] == [(0, True), (1, False)]
    assert nextword.json("sweep", "--verify", "a.json", "--workers", 1)["exact"] == 2


def test_verify_accepts_the_truth_and_rejects_each_alteration(nextword):
    data, out, report = nextword.data(), nextword.folder / "a.json", nextword.folder / "a.html"
    assert nextword("sweep", data, *ORDERS, "--out", out, "--report", report).status == 0
    assert "teacher" not in out.read_text() + report.read_text("utf-8")
    (nextword.folder / "copy.txt").write_bytes(prose().replace("\n", "\r\n").encode("utf-16"))
    assert nextword("sweep", "--verify", altered(out, lambda _: None), "copy.txt").status == 0

    def flatter(tree):
        for each in (*tree["runs"], *tree["summary"]):
            each["test_perplexity"] *= 0.999
        for each in tree["summary"]:
            each["test_perplexity_std"] *= 0.999

    for change, said in (
        (flatter, "test_perplexity is"),
        (lambda tree: tree["summary"][0].update(valid_perplexity=2.0), "summary"),
        (lambda tree: tree["runs"].pop(), "lacks 1"),
        (lambda tree: tree["runs"][0]["settings"].update(order=2), "plan"),
    ):
        status, said_out, _ = nextword("sweep", "--verify", altered(out, change), data)
        assert status == 1 and said in said_out
    page = report.read_text("utf-8")
    report.write_text(re.sub(r"\d ± ", "99 ± ", page, count=1), "utf-8")
    assert nextword("sweep", "--verify", report, data).status == 1

    (nextword.folder / "other.txt").write_text(prose(seed=1), "utf-8")
    assert "not the data" in nextword.refusal("sweep", "--verify", out, "other.txt")
    assert "not a sweep" in nextword.refusal("sweep", "--verify", data, data)
    assert "damaged" in nextword.refusal(
        "sweep", "--verify", altered(out, lambda tree: tree.pop("held")), data
    )
    _, *again = shlex.split(unescape(re.search("<pre>(.*?)</pre>", page)[1]))
    assert nextword.json(*again)["held"] == json.loads(out.read_text())["held"]


def test_a_kill_loses_no_finished_run(nextword):
    out, arguments = (
        nextword.folder / "a.json",
        [nextword.data(), *map(str, ORDERS[:-1]), "15", "--out", "a.json"],
    )
    with subprocess.Popen(
        [sys.executable, main.__file__, "sweep", *arguments], stderr=subprocess.DEVNULL
    ) as first:
        while not out.exists() and first.poll() is None:
            time.sleep(0.005)
        first.kill()
    before = json.loads(out.read_text())
    after = nextword.json("sweep", *arguments)
    assert not before["finished"] and after["finished"] and len(after["runs"]) == 30
    assert before["runs"] and all(run in after["runs"] for run in before["runs"])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "Name a setting"),
        ("--vary hiden=8", "“hidden”"),
        ("--vary hidden", "hidden=32,64"),
        ("--vary hidden=8,8", "twice"),
        ("--vary hidden=0,8", "Hidden units cannot be 0"),
        ("--vary rate=0,003", "semicolons"),
        ("--vary order=2,3", "does not apply"),
        ("--vary seed=1,2", "number of seeds"),
        ("--vary model=rnn,mlp", "kinds of data"),
        ("--vary hidden=8 --seeds 0", "Seeds"),
        ("--vary hidden=8,9 --seeds 501", "limit"),
        ("--vary hidden=8 --holdout 0", "validation"),
        ("--vary hidden=8 --report a.txt", "overwritten"),
        ("--vary hidden=8 --out a.csv", "not replaced"),
    ],
)
def test_mistakes_are_refused_before_any_run(nextword, options, said):
    nextword.data("mlp")
    assert said in nextword.refusal("sweep", nextword.data(), *options.split())
