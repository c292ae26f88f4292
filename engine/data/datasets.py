"""The three families of data, and how each is read."""

from engine.api.catalogue import MODELS, OWN, SOURCES, Family
from engine.api.config import SHARED, Config
from engine.api.errors import UserError
from engine.api.jobs import Job
from engine.data.source import Source
from engine.data.tables.family import written_text
from engine.data.tables.points import Points, make_points, read_points
from engine.data.tables.sentences import Sentences, read_sentences
from engine.data.texts.corpus import Corpus, tokenise
from engine.data.texts.text import Text, read_text

Data = Corpus | Points | Sentences
NOT_KEPT = "The original file is not kept with this model. Open it again to read it another way."

FAMILIES: dict[Family, type[Data]] = {"text": Corpus, "points": Points, "sentences": Sentences}

CORPORA_KEPT = 4
_builtin_corpora: dict[frozenset[tuple[str, object]], Corpus] = {}
"""The latest last, by the settings that decide them. Most lessons read the same text in the same way."""


def load(config: Config, own: Source | None) -> Job[Data]:
    """The data that a config names. `own` is what the user opened, if anything."""
    family = config.kind.family
    if config.source != OWN and config.source not in SOURCES[family]:
        fit = [name for name, kind in MODELS.items() if config.source in SOURCES[kind.family]]
        if fit:
            raise UserError(f"“{config.source}” is data for another model. Choose from {', '.join(fit)}.")
        raise UserError(f"There is no source “{config.source}”. Choose from {', '.join(SOURCES[family])}.")
    source = own if config.source == OWN else None
    if family == "points":
        return (yield from read_points(source, config)) if source else make_points(config)
    if config.source == OWN and source is None:
        raise UserError(NOT_KEPT)
    if family == "sentences":
        return (yield from read_sentences(source or _built_in(config.source), config))
    return (yield from _read_corpus(source, config) if source else _builtin_corpus(config))


def _read_corpus(source: Source, config: Config) -> Job[Corpus]:
    return (yield from tokenise((yield from load_text(source, config)), config))


def _builtin_corpus(config: Config) -> Job[Corpus]:
    given = config.given | {"source": config.source, "seed": config.seed}
    key = frozenset(item for item in given.items() if item[0] in SHARED)
    corpus = _builtin_corpora.pop(key, None) or (yield from _read_corpus(_built_in(config.source), config))
    _builtin_corpora[key] = corpus
    if len(_builtin_corpora) > CORPORA_KEPT:
        del _builtin_corpora[next(iter(_builtin_corpora))]
    return corpus


def load_text(source: Source, config: Config) -> Job[Text]:
    return (yield from read_text(*(yield from written_text(source, config))))


def sizes_of(data: Data) -> tuple[int, ...]:
    """All that a model needs to know of its data."""
    if isinstance(data, Corpus):
        return (len(data.vocabulary),)
    return len(data.offset) if isinstance(data, Points) else len(data.vocabulary), len(data.classes)


def _built_in(name: str) -> Source:
    from engine.data.builtin.sources import builtin_source  # Only now, so that other commands start sooner.

    return builtin_source(name)
