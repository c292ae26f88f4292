"""A neural language model as a `Predictor`, always with the full softmax."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.api.arrays import Floats, Ints
from engine.api.jobs import Job, finish
from engine.data.texts.items import PADDING, pad_items
from engine.data.texts.vocabulary import END, RARE
from engine.graph import kernels
from engine.graph.frozen import FrozenTape
from engine.graph.tape import Tape
from engine.models.language import Cache, LanguageModel
from engine.models.model import stacked


class Prefix(NamedTuple):
    """The text so far."""

    cache: Cache
    h: Tensor
    """(1, width): what the next token is predicted from."""


class NeuralPredictor:
    def __init__(
        self, model: LanguageModel, restarts: bool, tape: Tape | None = None, start: int = END
    ) -> None:
        """With `restarts`, each segment is read from a fresh state, as the items of a list are.

        The model's weights must not change while the predictor is in use.
        """
        self.model = model
        self.restarts = restarts
        self.tape = tape or FrozenTape()
        self._device = model.device
        # Reading one token at a time, every weight is fetched from memory for each.
        self.cost = model.inner_size
        with torch.inference_mode():
            nothing = Prefix(model.new_cache(start), torch.empty(0))
            self._start = finish(self._run_on(np.array([start]), nothing))[1]

    def start(self) -> Prefix:
        return self._start

    @torch.inference_mode()
    def read(self, ids: Ints, state: Prefix) -> Prefix:
        if self.restarts and len(ends := np.flatnonzero(ids == END)):
            ids, state = ids[ends[-1] + 1 :], self._start
        return finish(self._run_on(ids, state))[1]

    def score(self, ids: Ints, state: Prefix) -> tuple[Floats, Prefix]:
        return finish(self.scoring(ids, state))

    @torch.inference_mode()
    def scoring(self, ids: Ints, state: Prefix) -> Job[tuple[Floats, Prefix]]:
        h, state = yield from (self._by_item if self.restarts else self._predicting)(ids, state)
        targets = self._tensor(np.stack([ids, np.full_like(ids, RARE)]))
        log_probs = yield from kernels.target_log_probs(*self.model.output_layer(self.tape, h), targets)
        return log_probs.cpu().double().numpy(), state

    @torch.inference_mode()
    def predict(self, state: Prefix) -> Floats:
        return self.model.logits(self.tape, state.h).log_softmax(1).cpu().numpy().ravel()

    def _by_item(self, ids: Ints, prefix: Prefix) -> Job[tuple[Tensor, Prefix]]:
        """As `_predicting`, with a list's whole items read side by side."""
        ends = np.flatnonzero(ids == END) + 1
        if not len(ends):
            return (yield from self._predicting(ids, prefix))
        parts = [(yield from self._predicting(ids[: ends[0]], prefix))[0]]
        if len(ends) > 1:
            inputs, targets = map(self._tensor, pad_items(ids, ends[:-1], ends[1:], self.model.history))
            h = stacked(self.model(self.tape, inputs, self.model.start(len(ends) - 1))[0])
            parts.append(h.view(*targets.shape, -1).transpose(0, 1)[targets.T != PADDING])
        tail, prefix = yield from self._predicting(ids[ends[-1] :], self._start)
        return torch.cat([*parts, tail]), prefix

    def _predicting(self, ids: Ints, prefix: Prefix) -> Job[tuple[Tensor, Prefix]]:
        """The h that predicts each id, and the prefix after them all."""
        h, after = yield from self._run_on(ids, prefix)
        return torch.cat([prefix.h, h])[:-1], after

    def _run_on(self, ids: Ints, prefix: Prefix) -> Job[tuple[Tensor, Prefix]]:
        """The h after each id, and the prefix after them all."""
        if not len(ids):
            return prefix.h[:0], prefix
        h, cache = yield from self.model.reading(self.tape, self._tensor(ids), prefix.cache)
        return h, Prefix(cache, h[-1:] if len(ids) > 1 else h)

    def _tensor(self, ids: Ints) -> Tensor:
        return torch.as_tensor(ids.astype(np.int64), device=self._device)
