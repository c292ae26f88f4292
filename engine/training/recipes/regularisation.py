"""How the fast recipe keeps a language model from learning its text by heart."""

import math

from engine.api.arrays import Tree
from engine.api.config import Config
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import END

UNSCALED_RATES = {"sgd": 1.0, "momentum": 0.2}
"""For optimisers that take the gradient at its own size."""


def crowding(parameters: int, tokens: int) -> float:
    """How far the model could learn the text by heart. It is low for characters, and for very long texts."""
    return math.sqrt(min(1.0, parameters / tokens, 1e6 / tokens))


def regularisation(
    chosen: Config,
    corpus: Corpus,
    crowded: float,
    rate: float,
    batch_size: int,
    length: int,
    dropout: float,
    passes: float = 3,
) -> Tree:
    """`length` is that of a training sequence of running text. The last two are for a crowded model."""
    tokens = len(corpus.train)
    sequence_length = tokens / corpus.vocabulary.counts[END] if corpus.restarts else length
    steps_per_epoch = max(tokens / (batch_size * sequence_length), 20)
    # Weight decay is set to forget what is not seen again within this many passes over the text.
    memory = passes * (1e6 / tokens) ** 0.2 / crowded**1.5
    return {
        "dropout": round(dropout * crowded, 2),
        # Dropout pays only once a text is read again, which for a short one is at once.
        "dropout_ramp": 0 if "dropout" in chosen.given or steps_per_epoch < 100 else 4,
        "weight_decay": float(f"{1 / (rate * memory * steps_per_epoch):.2g}"),
        "average": True,
    }
