"""One model with its data, settings and history. Counted and neural models both look like this."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import asdict
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

from pydantic import TypeAdapter

from engine.api.arrays import Floats, Tree
from engine.api.catalogue import OWN
from engine.api.config import PLACEMENT, Config
from engine.api.errors import UserError
from engine.api.jobs import Job, Progress
from engine.api.scores import Evaluation, Score, Split
from engine.api.status import Coverage, RunStatus
from engine.data.datasets import Data
from engine.data.tables.points import Points
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import Vocabulary
from engine.data.vectors.pretrained import WordVectors
from engine.experiments.checkpoints import EVALUATION_BYTES, RUN_BYTES, arrays_of
from engine.inference.predictor import Predictor
from engine.inference.scoring import Encoded, Scored, score_text
from engine.training.recipes import resolve

if TYPE_CHECKING:
    from engine.models.model import Model


class Diverged(UserError):
    pass


class Run(ABC):
    slow = False
    """Whether even scoring it, or drawing its first weights, must be done aside."""

    def __init__(self, chosen: Config, config: Config, data: Data, vectors: WordVectors | None) -> None:
        self.chosen = chosen
        self.config = config
        self.data = data
        self.history: list[Evaluation] = []
        self.seconds = 0.0
        self.finished = ""
        self.by_hand = False
        """Whether weights or settings were changed on the way, so that the settings do not repeat it."""
        self.revision = 0
        """Counts every change to the model."""
        self.memo: dict[Hashable, Any] = {}
        """Costly answers that analyses keep. Each must check that its own is still true."""
        self.vectors = vectors
        """What E starts from. A model with no E just keeps them, for the next that has one."""
        self.coverage: Coverage | None = None
        self.lineage = object()
        """Shared with its copies, each of which is this run at another moment."""
        self._saved: object = None
        self._job: Job[None] | None = None

    @property
    def effort(self) -> float:
        """The seconds of training that would go with it. Counts can be made again."""
        return max(self.seconds, 1e-3) if self.position()[0] else 0.0

    @property
    def reads_own_files(self) -> bool:
        """Whether its data is the user's text or table, and not built in or only painted."""
        painted = isinstance(self.data, Points) and self.data.train_size == len(self.config.painted)
        return self.chosen.source == OWN and not painted

    @property
    def is_saved(self) -> bool:
        return self._saved == (self.revision, self.chosen)

    def mark_saved(self) -> None:
        """Say that one of the user's files holds it as it is now, or that a lesson's step would remake it."""
        self._saved = self.revision, self.chosen

    @property
    def corpus(self) -> Corpus:
        if not isinstance(self.data, Corpus):
            raise UserError(f"This needs a language model, and {self.config.kind.title} is not one.")
        return self.data

    @property
    def vocabulary(self) -> Vocabulary:
        if isinstance(self.data, Points):
            raise UserError(f"This needs a model of words, and {self.config.kind.title} is not one.")
        return self.data.vocabulary

    @property
    def restarts(self) -> bool:
        """Whether it reads each item of a list afresh. A pretrained model reads on, as it learned to."""
        return self.corpus.restarts and not self.vocabulary.pretrained

    @property
    @abstractmethod
    def parameters(self) -> int: ...

    @property
    @abstractmethod
    def behind(self) -> bool:
        """Whether there is counting or validation to do that should not wait for Train."""

    @abstractmethod
    def _advance(self) -> Job[None]:
        """What it is behind with, or else one update."""

    @abstractmethod
    def predictor(self, best: bool = False) -> Job[Predictor]:
        """The language model as it is now, or at its `best` so far. Later training does not change it."""

    @abstractmethod
    def score(self, split: Split, quick: bool = False) -> Job[Score | None]: ...

    def score_text(self, encoded: Encoded, dynamic: bool = False, best: bool = False) -> Job[Scored]:
        """A `dynamic` model learns from each stretch after scoring it, if it can."""
        return (yield from score_text((yield from self.predictor(best)), self.vocabulary, encoded))

    def model(self, best: bool = False) -> "Model":
        """The network, on weights that later training leaves alone."""
        raise UserError("An n-gram has counts, not weights. Select a neural model.")

    def word_table(self) -> Floats:
        """(ids, d): the embedding table, not copied."""
        raise UserError("This model has no word vectors.")

    def word_vectors(self) -> tuple[Sequence[str], Floats]:
        """The ordinary words, and a row of E for each."""
        table, ids = self.word_table(), self.vocabulary.ordinary
        return [self.vocabulary.words[id_] for id_ in ids.tolist()], table[ids]

    def initialise(self) -> None:  # noqa: B027
        """Give a new run its starting weights."""

    def position(self) -> tuple[int, float, float]:
        """Updates, epochs and examples so far."""
        return 0, 0.0, 0.0

    def evaluation(self, best: bool = False) -> Evaluation | None:
        """The scores of the weights that answer, or of the `best` so far."""
        return self.history[-1] if self.history else None

    def status(self, title: str) -> RunStatus:
        step, epoch, examples = self.position()
        return RunStatus(
            title=title,
            chosen=self.chosen,
            config=self.config,
            parameters=self.parameters,
            step=step,
            epoch=epoch,
            seconds=self.seconds,
            examples=examples,
            history=tuple(self.history),
            evaluation=self.evaluation(),
            best=self.evaluation(best=True) if isinstance(self.data, Corpus) else None,
            finished=self.finished,
            vectors=self.coverage,
            repeated=self.data.text.facts.repeated if isinstance(self.data, Corpus) else self.data.repeated,
            baselines={} if isinstance(self.data, Corpus) else self.data.baselines,
        )

    @property
    def busy(self) -> bool:
        """Whether it is half-way through an update or a validation."""
        return self._job is not None

    def work(self) -> Progress | None:
        """Do one short piece of training, on the run's own clock."""
        start = perf_counter()
        job, self._job = self._job or self._advance(), None
        progress = next(job, None)
        if progress:
            self._job = job
        self.seconds += perf_counter() - start
        return progress

    def catch_up(self) -> Job[None]:
        while self.behind:
            if progress := self.work():
                yield progress

    def update(self) -> Job[None]:
        """Make one whole update."""
        self.data.require()
        yield from self.catch_up()
        self.resume()
        while progress := self.work():
            yield progress

    def settle(self) -> Job[None]:
        """Get ready to be saved or reported on."""
        return self.catch_up()

    def resume(self) -> None:  # noqa: B027
        """Train on, though training had finished."""

    def retune(self, chosen: Config, data: Data) -> None:
        """Take on new values of the settings that can change mid-run."""
        self.by_hand |= self.position()[0] > 0
        before, after = resolve(self.chosen, self.data, self.vectors), resolve(chosen, data, self.vectors)
        # Only what this change moves, since a saved run may have been started under other defaults.
        live = {
            name: value
            for name, value in after
            if PLACEMENT[name].live and (name in chosen.given or value != getattr(before, name))
        }
        self.chosen, self.config, self.data = chosen, self.config.changed(**live), data

    def state(self) -> Tree:
        return {
            "chosen": self.chosen.model_dump(mode="json", exclude_unset=True),
            "experiment": self.config.model_dump(mode="json"),
            "history": [asdict(evaluation) for evaluation in self.history],
            "seconds": self.seconds,
            "finished": self.finished,
            "vectors": self.vectors.state() if self.vectors else None,
            "by_hand": self.by_hand,
        }

    def restore(self, state: Tree) -> None:
        self.history = TypeAdapter(list[Evaluation]).validate_python(state["history"])
        self.seconds = float(state["seconds"])
        self.finished = str(state["finished"])
        self.by_hand = bool(state["by_hand"])

    def copy(self) -> Self:
        """It shares what never changes: data, counts and checkpoints."""
        other = copy.copy(self)
        other.memo, other._job = {}, None
        return other

    def park(self) -> None:
        """Free what can be made again, as the run is being put aside for Undo."""
        self.memo, self._job = {}, None

    def holdings(self) -> dict[int, int]:
        """The bytes of each large thing that it keeps, by the thing's id."""
        data = self.data
        held = {id(self): RUN_BYTES + EVALUATION_BYTES * len(self.history)}
        held |= arrays_of(data, self.vectors, data.text if isinstance(data, Corpus) else None)
        if not isinstance(data, Points):
            held[id(data.vocabulary)] = data.vocabulary.nbytes
        return held
