"""Default settings for the language models."""

import math

from engine.api.arrays import Tree
from engine.api.config import Config
from engine.data.texts.corpus import Corpus
from engine.training.recipes.regularisation import UNSCALED_RATES, crowding, regularisation
from engine.training.recipes.transformer import transformer_defaults

PAPERS: dict[str, Tree] = {
    "textbook": {"embedding": 16, "hidden": 32, "biases": "hidden", "rate": 0.5, "batch": 32},
    "bengio": {"embedding": 30, "hidden": 50, "direct": True, "rate": 0.3, "batch": 32, "weight_decay": 1e-4},
    "mikolov": {
        "hidden": 100, "one_hot": True, "biases": "none", "activation": "sigmoid", "batch": 1, "bptt": 1,
    },
}  # fmt: skip

TABLE = 20_000_000
"""The most numbers in E. A huge vocabulary gets shorter vectors, so that it fits in memory."""


def text_defaults(chosen: Config, corpus: Corpus) -> Tree:
    vocabulary = corpus.vocabulary
    found: Tree = {
        "tokens": vocabulary.tokens,
        "lines": corpus.text.facts.lines,
        "min_count": vocabulary.min_count,
    }
    found |= {"layout": "list" if corpus.restarts else "running"}
    found |= {"vocab_size": len(vocabulary)} if vocabulary.tokens == "bpe" else {}
    if "attention" in chosen.traits:
        return found | transformer_defaults(chosen, corpus)
    if chosen.recipe == "fast":
        return found | _fast(chosen, corpus)
    paper = {name: value for name, value in PAPERS[chosen.recipe].items() if chosen.applies(name)}
    return found | ({} if chosen.applies("bptt") else {"bptt": 1}) | paper


def _fast(chosen: Config, corpus: Corpus) -> Tree:
    tokens, words, gated = len(corpus.train), len(corpus.vocabulary), "gated" in chosen.traits
    # With no memory of its own, a window model does best with ReLUs, and twice as many.
    spread = 2 if chosen.applies("window") else 1
    hidden = chosen.given.get("hidden") or _width(chosen, tokens) * spread
    width = max(hidden // spread, min(hidden, 32))
    widened = _width(chosen, tokens) / 128 if chosen.seconds else 1
    # Given minutes, gates go on learning from a text that they read many times. That takes more noise
    # (dropout and a higher rate) in place of weight decay, a closer softmax, and a longer look back.
    growth = widened if gated else 1
    noise = min(growth ** (1 / 3), 1.5)
    reach = 2 if growth > 2 and not corpus.restarts and "bptt" not in chosen.given else 1
    batch_size = chosen.given.get("batch", (64 if tokens > 400_000 or corpus.restarts else 32) // reach)
    bptt = chosen.bptt * reach
    # Muon steadies a recurrence that has no gates. For the others it costs more than it gains.
    optimiser = chosen.given.get("optimiser", "muon" if chosen.applies("bptt") and not gated else "rmsprop")
    crowded = crowding(width * (words + width), tokens)
    # A high rate learns a text by heart sooner, unless Muon evens out its steps. Those shrink with the width.
    rate = 0.003 / widened if optimiser == "muon" else 0.003 if crowded < 0.5 else 0.002 * noise
    rate = UNSCALED_RATES.get(optimiser, round(rate, 4))
    return {
        "hidden": hidden,
        "embedding": min(width, max(32, TABLE // words // 32 * 32)),
        "activation": "relu" if chosen.applies("window") else "tanh",
        "tied": True,
        "optimiser": optimiser,
        "rate": rate,
        "word_rate": round(5 * noise, 1),
        "batch": batch_size,
        "bptt": bptt,
        "samples": round(128 * growth) if words > 1000 and not chosen.one_hot else 0,
        **regularisation(chosen, corpus, crowded, rate, batch_size, bptt, 0.3 * noise, 3 * noise),
    }


def _width(chosen: Config, tokens: int) -> int:
    if not chosen.seconds:
        # Someone is waiting, and a wider model would take many minutes to go flat.
        return 128 if tokens < 1_000_000 else 192
    # The best number of weights grows as the root of the work that can be done, up to what the text can fill.
    width = min(85 * chosen.seconds**0.25, math.sqrt(tokens) / 2.2)
    return max(128, 64 * round(width / 64))
