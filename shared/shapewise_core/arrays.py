"""Names for the array types that appear in signatures. Docstrings give the shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Halves = NDArray[np.float16]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

Size = tuple[int, int]
"""Width and height."""


def size_of(picture: NDArray[Any]) -> Size:
    """The width and height of an array whose first two axes are rows and columns."""
    return picture.shape[1], picture.shape[0]
