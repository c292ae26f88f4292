"""The defaults for whatever the user left unset. They suit the size of the data, never a named file."""

from engine.api.config import PLACEMENT, Config
from engine.data.datasets import Data
from engine.data.tables.points import Points
from engine.data.texts.corpus import Corpus
from engine.data.vectors.pretrained import WordVectors
from engine.training.recipes.points import points_defaults
from engine.training.recipes.sentences import sentences_defaults
from engine.training.recipes.text import text_defaults


def resolve(chosen: Config, data: Data, vectors: WordVectors | None = None) -> Config:
    """The config as it will really run. Settings that do not apply to its model are dropped."""
    chosen = vectors.settings(chosen) if vectors else chosen
    chosen = chosen.changed(**{name: None for name in PLACEMENT if not chosen.applies(name)})
    if isinstance(data, Corpus):
        return chosen.with_defaults(**text_defaults(chosen, data))
    if isinstance(data, Points):
        return chosen.with_defaults(**points_defaults(chosen, data))
    return chosen.with_defaults(**sentences_defaults(chosen, data))
