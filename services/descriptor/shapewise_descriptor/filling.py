"""Give values to the pixels that could not be matched."""

import numpy as np

from shapewise_core.arrays import Bools, Bytes, Floats
from shapewise_core.compute.jit import kernel

_STEP_COST = 4  # Of a move between equal colours, in levels of Lab.


@kernel
def from_alike(values: Floats, known: Bools, lab: Bytes) -> None:
    """Copy (h, w, n) `values` from the known pixel that the path of least colour change reaches."""
    height, width = known.shape
    distance = np.where(known, 0, 1 << 30)
    for down, right in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        for row in range(height):
            for column in range(width):
                y = row if down > 0 else height - 1 - row
                x = column if right > 0 else width - 1 - column
                if known[y, x]:
                    continue
                for i, j in ((y - down, x), (y, x - right)):
                    if 0 <= i < height and 0 <= j < width:
                        way = distance[i, j] + _STEP_COST
                        for channel in range(3):
                            way += abs(np.int64(lab[y, x, channel]) - np.int64(lab[i, j, channel]))
                        if way < distance[y, x]:
                            distance[y, x] = way
                            for index in range(values.shape[2]):
                                values[y, x, index] = values[i, j, index]


@kernel
def from_behind(parallax: Floats, known: Bools) -> None:
    """Copy along each row from the farther of the two known neighbours. What is hidden is far."""
    for y in range(len(known)):
        row, last = parallax[y], -1
        for x in range(len(row)):
            if known[y, x]:
                row[last + 1 : x] = row[x] if last < 0 else min(row[x], row[last])
                last = x
        if last >= 0:
            row[last + 1 :] = row[last]
