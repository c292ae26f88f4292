"""From gradients to new weights. The rules are torch.optim's, on just the rows of a table that were used.

RMSprop is written out, since here all of a word's vector shares one second moment.
"""

import math
from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from engine.api.aside import give_way
from engine.api.config import Config
from engine.api.roles import BIASES, MATRICES
from engine.data.texts.items import PADDING
from engine.models.model import Model

MOMENTUM = 0.9
SECOND_MOMENT = 0.999
EPSILON = 1e-8

MUON_MOMENTUM = 0.85
NEWTON_SCHULZ = 4
MUON_SIZE = 0.2

RMS_MEMORY = 0.99
RMS_EPSILON = 1e-6

Tensors = dict[str, Tensor]


class Optimiser:
    """Keeps only what its rule needs, since each moment can be as large as the model."""

    def __init__(self, model: Model, rule: str) -> None:
        self.rule = rule
        self.weights = {name: parameter.data for name, parameter in model.named_parameters()}
        self.vocabulary_parameters = model.vocabulary_parameters
        self.biases = {name for name, weight in model.weights.items() if weight.role in BIASES}
        self.rules = {
            name: "rmsprop" if rule == "muon" and weight.role not in MATRICES else rule
            for name, weight in model.weights.items()
        }
        """Muon is for the hidden layers' matrices alone."""
        self.first: Tensors = {}
        self.second: Tensors = {}
        self.counts = {"steps": torch.zeros((), dtype=torch.long)}
        for name, weight in self.weights.items():
            if (own := self.rules[name]) in ("momentum", "adam", "muon"):
                self.first[name] = torch.zeros_like(weight)
            if own in ("adam", "rmsprop"):
                shared = own == "rmsprop" and name in self.vocabulary_parameters and weight.dim() == 2
                self.second[name] = torch.zeros_like(weight[:, :1] if shared else weight)
        if self.vocabulary_parameters:
            words = len(self.weights[self.vocabulary_parameters[0]])
            self.counts["seen"] = torch.zeros(words, dtype=torch.long, device=model.device)

    def tensors(self) -> dict[str, Tensors]:
        """Everything that it remembers, for saving and restoring in place."""
        return {"first": self.first, "second": self.second, "counts": self.counts}

    def decays(self, name: str, config: Config) -> bool:
        """Bengio's penalty spares the biases. So does the fast recipe, as they hold how common each word is.

        A character may be seen only once, and there decay smooths a count that means little.
        """
        words = config.recipe == "fast" and config.kind.family == "text" and config.tokens != "char"
        return bool(config.weight_decay) and not (
            name in self.biases and (words or config.recipe == "bengio")
        )

    def pace(self, name: str, config: Config) -> float:
        """A parameter's rate, as a multiple of the learning rate."""
        if self.rules[name] == "muon":
            return muon_pace(self.weights[name])
        return config.word_rate if self.rules[name] == "rmsprop" and name in self.vocabulary_parameters else 1

    def step(self, gradients: Tensors, rows: Tensor | None, rate: float, config: Config) -> None:
        """With `rows`, the gradients of vocabulary-sized parameters cover those rows alone."""
        steps = int(self.counts["steps"].add_(1))
        keep = max(0.0, 1 - rate * config.weight_decay)
        tables = self.weights, self.first, self.second
        weights, first, second = parts = [
            {name: table[name] for name in gradients if name in table} for table in tables
        ]
        partial = [] if rows is None else [name for name in self.vocabulary_parameters if name in gradients]
        if rows is not None:
            # A row that sat out some updates first catches up on the shrinking that it missed.
            missed = steps - 1 - self.counts["seen"][rows]
            self.counts["seen"][rows] = steps
            kept, remembered = keep**missed, RMS_MEMORY**missed
            for name in partial:
                for part in (each for each in parts if name in each):
                    part[name] = part[name].index_select(0, rows)
                if self.decays(name, config):
                    weights[name].t().mul_(kept)
                if self.rules[name] == "rmsprop":
                    second[name].t().mul_(remembered)
        elif self.vocabulary_parameters:
            self.counts["seen"] += 1

        gradients = _regularised(gradients, weights, config)
        if decaying := [weight for name, weight in weights.items() if self.decays(name, config)]:
            torch._foreach_mul_(decaying, keep)
        if self.rule in ("rmsprop", "muon"):
            for name in second:
                _rmsprop(weights[name], second[name], gradients[name], rate * self.pace(name, config), steps)
            _muon(weights, first, gradients, rate)
        elif self.rule == "adam":
            _adam(weights, first, second, gradients, rate, steps)
        else:
            _descend(weights, first, gradients, rate)

        if rows is not None:
            for table, part in zip(tables, parts, strict=True):
                for name in part.keys() & partial:
                    table[name].index_copy_(0, rows, part[name])


def rate_multiple(config: Config, targets: Tensor) -> int:
    """Mikolov's rate is for each word, and a batch's loss is a mean: the step is that many times as long.

    Adam and RMSprop divide the gradient by its own size, so to them a sum and a mean are the same.
    """
    per_word = config.recipe == "mikolov" and config.optimiser in ("sgd", "momentum")
    return int((targets != PADDING).sum()) if per_word else 1


def _regularised(gradients: Tensors, weights: Tensors, config: Config) -> Tensors:
    if config.clip:
        share = (config.clip / torch.nn.utils.get_total_norm(gradients.values())).clamp(max=1)
        gradients = {name: gradient * share for name, gradient in gradients.items()}
    if config.l1:
        gradients = {name: gradients[name] + config.l1 * weights[name].sign() for name in gradients}
    return gradients


def _descend(weights: Tensors, velocity: Tensors, gradients: Tensors, rate: float) -> None:
    """Plain gradient descent or, given a velocity, momentum."""
    sgd(
        list(weights.values()), list(gradients.values()), [velocity.get(name) for name in weights],
        lr=rate, momentum=MOMENTUM if velocity else 0, weight_decay=0, dampening=0, nesterov=False,
        maximize=False, foreach=True,
    )  # fmt: skip


def _adam(
    weights: Tensors, first: Tensors, second: Tensors, gradients: Tensors, rate: float, steps: int
) -> None:
    dense = [gradient.contiguous() for gradient in gradients.values()]
    before = list(dense[0].new_full((len(dense),), steps - 1).unbind())
    adam(
        list(weights.values()), dense, list(first.values()), list(second.values()), [], before, fused=True,
        lr=rate, beta1=MOMENTUM, beta2=SECOND_MOMENT, weight_decay=0, eps=EPSILON, amsgrad=False,
        maximize=False,
    )  # fmt: skip


def _rmsprop(weight: Tensor, second: Tensor, gradient: Tensor, rate: float, steps: int) -> None:
    """Divides the gradient by its recent root mean square. All of a word's vector shares one."""
    square = gradient.square()
    second.lerp_(square if square.shape == second.shape else square.mean(1, keepdim=True), 1 - RMS_MEMORY)
    unbiased = (1 - RMS_MEMORY**steps) ** 0.5
    weight.addcdiv_(gradient, second.sqrt().add_(RMS_EPSILON), value=-rate * unbiased)


def _muon(weights: Tensors, velocity: Tensors, gradients: Tensors, rate: float) -> None:
    """Steps along the momentum, made equally strong in all its directions. Like shapes go together."""
    groups: defaultdict[tuple[int, ...], list[str]] = defaultdict(list)
    for name, each in velocity.items():
        each.lerp_(gradients[name], 1 - MUON_MOMENTUM)
        groups[tuple(sorted(each.shape))].append(name)
    for names in groups.values():
        directions = orthogonalised(torch.stack([wide(velocity[name]) for name in names]))
        for name, direction in zip(names, directions, strict=True):
            wide(weights[name]).sub_(direction, alpha=rate * muon_pace(weights[name]))


def wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def muon_pace(weight: Tensor) -> float:
    """It makes a step about as large as RMSprop's, so that one learning rate serves both."""
    return MUON_SIZE * math.sqrt(max(weight.shape))


def orthogonalised(x: Tensor) -> Tensor:
    """A batch of wide matrices with their singular values brought near 1, by Newton-Schulz iteration."""
    x = x / (torch.linalg.matrix_norm(x, keepdim=True) + 1e-12)
    for _ in range(NEWTON_SCHULZ):
        give_way()
        square = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
