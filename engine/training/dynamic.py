"""Dynamic evaluation: score each stretch, and only then learn from it, on a copy."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from engine.api.arrays import Floats, Ints
from engine.api.jobs import Job, Progress
from engine.data.texts.corpus import Corpus
from engine.data.texts.vocabulary import END, RARE
from engine.graph import kernels
from engine.graph.tape import State, Tape
from engine.models.language import LanguageModel
from engine.models.model import Model, stacked

SEQUENCE_LENGTH = 20
WORD_RATE = 0.016
"""About how far one surprise moves a word's logit, before division by the root of its frequency."""
RATE = 0.0003
"""For the weights that all words share, whose gradients are scaled as RMSprop scales them."""
FORGETTING = 0.02
"""How far the weights return to the trained ones after every fourth stretch."""


def dynamic_log_probs(model: Model, corpus: Corpus, ids: Ints) -> Job[Floats]:
    """(2, tokens), as `Predictor.score` gives them."""
    assert isinstance(model, LanguageModel)
    learner = _Learner(model, corpus.vocabulary.counts)
    log_probs = np.empty((2, len(ids)))
    state: State = ()
    done = 0
    for stretch, count, fresh in _stretches(ids, model, corpus.restarts):
        scored, state = learner.read(stretch, count, model.start(1) if fresh else state)
        log_probs[:, done : done + scored.shape[1]] = scored
        done += scored.shape[1]
        yield Progress("Scoring dynamically", done / len(ids))
    return log_probs


def _stretches(ids: Ints, model: LanguageModel, restarts: bool) -> Iterator[tuple[Ints, int, bool]]:
    """Each stretch after the words that it is predicted from, its length, and whether it starts afresh."""
    for segment in np.split(ids, np.flatnonzero(ids == END) + 1) if restarts else [ids]:
        text = np.concatenate([np.full(model.history + 1, END, ids.dtype), segment])
        for start in range(0, len(segment), SEQUENCE_LENGTH):
            place, count = start + model.history, min(SEQUENCE_LENGTH, len(segment) - start)
            yield text[place - model.reach(start) : place + count + 1], count, not start


class _Learner:
    """A rare word's weights move furthest: having just seen it is the best sign that it will come again."""

    def __init__(self, trained: LanguageModel, counts: Ints) -> None:
        self.trained = trained
        self.model = model = trained.clone().requires_grad_()
        self.shared = [
            weight for name, weight in model.named_parameters() if name not in model.vocabulary_parameters
        ]
        self.second = [torch.zeros_like(weight) for weight in self.shared]
        seen = torch.tensor(counts, dtype=torch.float32, device=model.device) + 1
        self.word_rates = WORD_RATE * (seen / seen.sum()).rsqrt()
        self.length = 0.0
        """The running mean of |h|², which is how far a unit step moves a logit."""
        self.steps = 0

    def read(self, stretch: Ints, count: int, state: State) -> tuple[Floats, State]:
        model = self.model
        ids = torch.tensor(stretch, dtype=torch.long, device=model.device)
        inputs, targets = ids[:-1], ids[-count:, None]
        leaves: list[Tensor] = list(self.shared)
        if model.E is None:
            tape, places = Tape(), inputs
        else:
            leaves.append(model.E.data[inputs].requires_grad_())
            tape, places = Tape(overrides={model.E: leaves[-1]}), torch.arange(len(inputs)).to(ids)
        steps, state = model(tape, places[:, None], state)
        weight, h, bias = model.output_layer(tape, stacked(steps)[-count:])

        with torch.no_grad():
            log_probs = kernels.product(h, weight, bias).log_softmax(1)
            error = log_probs.exp().scatter_add_(1, targets, h.new_full(targets.shape, -1))
            arriving = kernels.product(error, weight.T)
            with torch.enable_grad():  # As grad_outputs, it would cost half a second to import sympy.
                gradients = torch.autograd.grad((h * arriving).sum(), leaves)
            self.steps += 1
            share = max(1 / self.steps, 0.01)
            self.length += share * (float(h.square().sum(1).mean()) - self.length)
            rates = self.word_rates / (self.length + 1)
            # By hand, because autograd would build a gradient as large as the whole table.
            weight.addmm_(error.mul_(rates).T, h, alpha=-1)
            if model.E is not None:
                model.E.index_add_(0, inputs, gradients[-1] * rates[inputs, None], alpha=-1)
            for shared, second, gradient in zip(self.shared, self.second, gradients, strict=False):
                root = second.lerp_(gradient.square(), share).sqrt()
                shared.addcdiv_(gradient, root.add_(0.1 * root.mean() + 1e-12), value=-RATE)
            if self.steps % 4 == 0:
                torch._foreach_lerp_(list(model.parameters()), list(self.trained.parameters()), FORGETTING)
        return torch.stack([log_probs.gather(1, targets)[:, 0], log_probs[:, RARE]]).cpu().numpy(), tuple(
            part.detach() for part in state
        )
