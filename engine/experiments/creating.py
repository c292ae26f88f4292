"""Making a run: a new one, or one from a file."""

from engine.api.arrays import Tree
from engine.api.config import Config
from engine.data.datasets import Data
from engine.data.texts.corpus import Corpus
from engine.data.vectors.pretrained import WordVectors
from engine.experiments.counted import CountedRun
from engine.experiments.run import Run
from engine.training.recipes import resolve


def new_run(chosen: Config, data: Data, vectors: WordVectors | None = None) -> Run:
    data.require()
    if "pretrained" in chosen.traits:
        return _blank(chosen, chosen, data, None)
    run = _blank(chosen, resolve(chosen, data, vectors), data, vectors)
    run.initialise()
    return run


def restore_run(state: Tree, data: Data, device: str | None = None) -> Run:
    """The saved choice of device is dropped, since this may be another machine."""
    chosen, config = (
        Config().changed(**state[key]).changed(device=device) for key in ("chosen", "experiment")
    )
    run = _blank(
        chosen, config, data, WordVectors.from_state(state["vectors"]) if state.get("vectors") else None
    )
    run.restore(state)
    return run


def _blank(chosen: Config, config: Config, data: Data, vectors: WordVectors | None) -> Run:
    if "pretrained" in chosen.traits:
        from engine.experiments.pretrained import PretrainedRun

        return PretrainedRun(chosen, data)
    if isinstance(data, Corpus):  # Even where "auto" was chosen.
        config = config.changed(tokens=data.vocabulary.tokens)
    if "counts" in chosen.kind.traits:
        return CountedRun(chosen, config, data, vectors)
    from engine.experiments.neural import NeuralRun  # Only now, so that n-grams never load torch.

    return NeuralRun(chosen, config, data, vectors)
