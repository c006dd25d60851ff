"""Arrays as a file that ``numpy.load`` opens."""

import io
from typing import Any

import numpy as np


def encode_npz(**arrays: Any) -> bytes:
    """Uncompressed: deflating floats takes longer than sending them."""
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()
