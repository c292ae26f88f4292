"""The one way in which weights are copied."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from engine.api.arrays import Floats


class Snapshot(dict[str, Floats]):
    """Named arrays that nothing writes to, so that any number of owners can share them."""

    @classmethod
    def of(cls, tensors: Mapping[str, Tensor], copy: bool = True) -> Self:
        """Without a `copy`, the tensors' owner must never write to them again."""
        return cls({name: tensor.detach().to("cpu", copy=copy).numpy() for name, tensor in tensors.items()})

    @cached_property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.values())

    def tensors(self, device: torch.device) -> dict[str, Tensor]:
        """On the CPU they share its memory."""
        return {name: torch.from_numpy(array).to(device) for name, array in self.items()}

    def copy_into(self, tensors: Mapping[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            if (values := torch.from_numpy(self[name])).shape != tensor.shape or values.dtype != tensor.dtype:
                raise ValueError(f"{name} has the wrong shape or type")
            tensor.detach().copy_(values)
