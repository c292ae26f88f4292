"""Names for the kinds of array that cross module lines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Tree = dict[str, Any]
"""Nested dicts and lists of JSON values and numpy arrays: what a file can hold."""


class Plain(list[Any]):
    """A list in a `Tree` that holds no array at any depth, so that saving need not look through it."""
