"""Faster ways to the same numbers, for the silent tape. Tests hold each equal to the plain operations."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

from engine.api.aside import give_way
from engine.api.jobs import Job, Progress

ONEDNN = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()  # type: ignore[no-untyped-call]
LARGE = 3_000_000
"""The multiplications in a matrix product from which oneDNN repays the cost of calling it."""
BLOCK = 400_000
"""How many logits fit in the cache."""


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    # Just reading the weights costs as much as multiplying a few vectors by them.
    return (
        x.numel() * len(weight) + 2 * weight.numel() >= LARGE
        and ONEDNN
        and x.is_cpu
        and x.dtype == torch.float32
    )


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x·weightᵀ + bias, with no gradient. On AMD processors oneDNN is twice as fast as torch's default."""
    if not _suits_onednn(x, weight):
        return functional.linear(x, weight, bias)
    # oneDNN has fast kernels only for a whole matrix or its transpose, not for a slice.
    weight = weight if weight.T.is_contiguous() else weight.contiguous()
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


def gelu_of_product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """With no gradient. oneDNN bends each number before it leaves the processor."""
    if not _suits_onednn(x, weight):
        return functional.gelu(product(x, weight, bias), approximate="tanh")
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "gelu", [], "tanh")
    return result


def _outer(left: Tensor, right: Tensor) -> Tensor:
    """leftᵀ·right. The first factor of a product is copied, so the narrower goes first."""
    return product(right.T, left.T).T if left.shape[1] > right.shape[1] else product(left.T, right.T)


def affine(weight: Tensor, x: Tensor, bias: Tensor | None = None) -> Tensor:
    if not _suits_onednn(x, weight) or not torch.is_grad_enabled():
        return product(x, weight, bias)
    return _run(_Affine, weight, x.reshape(-1, x.shape[-1]), bias).view(*x.shape[:-1], -1)


def softmax_loss(weight: Tensor, h: Tensor, bias: Tensor | None, targets: Tensor) -> Tensor:
    """The mean cross-entropy of the logits weight·h + bias. Negative targets are padding."""
    if bias is None or not _suits_onednn(h, weight):
        return functional.cross_entropy(affine(weight, h, bias), targets)
    # oneDNN compiles a kernel for each shape, so the words are made up to a round number by impossible ones.
    extra = -len(weight) % 32
    weight, bias = functional.pad(weight, (0, 0, 0, extra)), functional.pad(bias, (0, extra), value=-1e30)
    return _run(_SoftmaxLoss, weight, h, bias, targets)


def target_log_probs(weight: Tensor, h: Tensor, bias: Tensor | None, targets: Tensor) -> Job[Tensor]:
    """Of (sets, batch) targets, with no gradient. Words go in blocks whose logits stay in the cache."""
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    chosen = (h * weight[targets]).sum(-1) + bias[targets]
    words = max(1024, 3 * weight.shape[1], BLOCK // max(1, len(h)))
    totals = []
    for rows, offsets in zip(torch.split(weight, words), torch.split(bias, words), strict=True):
        z = product(h, rows, offsets)
        # Any logit less its log-softmax is the log of the sum, and this is faster than torch.logsumexp.
        totals.append(z[:, 0].clone() - torch.log_softmax(z, 1, out=z)[:, 0])
        yield Progress("Scoring")
    return chosen - torch.stack(totals).logsumexp(0)


def tanh_recurrence(weight: Tensor, drive: Tensor, first: Tensor) -> Tensor:
    """Every h_t = tanh(drive_t + weight·h_{t−1}) as (time, batch, width), starting from h_0 = `first`."""
    return _run(_TanhRecurrence, weight, drive, first)


def _run(function: Any, *inputs: Tensor | None) -> Tensor:
    result: Tensor = function.apply(*inputs)
    return result


class _Affine(Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, x: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(weight, x)
        return product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, x = ctx.saved_tensors
        for_weight, for_x, for_bias = ctx.needs_input_grad
        return (
            _outer(gradient, x) if for_weight else None,
            product(gradient, weight.T) if for_x else None,
            gradient.sum(0) if for_bias else None,
        )


class _SoftmaxLoss(Function):
    """One array serves in turn as the logits, the probabilities and the error."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, h: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        counted = targets >= 0
        places = targets.clamp(min=0)[:, None]
        error = product(h, weight, bias)
        torch.softmax(error, 1, out=error)
        right = error.gather(1, places)
        error.scatter_(1, places, right - 1).index_fill_(0, (~counted).nonzero()[:, 0], 0)
        ctx.save_for_backward(weight, h, error, counted.sum())
        return -right[counted].clamp(min=1e-37).log().mean()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, h, error, count = ctx.saved_tensors
        share = gradient / count
        return _outer(error, h).mul_(share), product(error, weight.T).mul_(share), error.sum(0) * share, None


class _TanhRecurrence(Function):
    """Two calls for each time step, and one product for the weights' gradient over all of them."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, drive: Tensor, first: Tensor) -> Tensor:
        h = torch.cat([first[None], drive])
        transposed = weight.T.contiguous()
        for before, now in pairwise(h.unbind()):
            give_way()
            now.addmm_(before, transposed).tanh_()
        ctx.save_for_backward(weight, h)
        return h[1:]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight, h = ctx.saved_tensors
        gradient = gradient.clone(memory_format=torch.contiguous_format)
        steps, slopes = gradient.unbind(), (1 - h[1:].square()).unbind()
        steps[-1].mul_(slopes[-1])
        for time in reversed(range(len(steps) - 1)):
            give_way()
            steps[time].addmm_(steps[time + 1], weight).mul_(slopes[time])
        for_first = steps[0] @ weight if ctx.needs_input_grad[2] else None
        return _outer(gradient.flatten(0, 1), h[:-1].flatten(0, 1)), gradient, for_first
