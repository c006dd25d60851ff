"""The object-part-contour tree, and the weights of its cost (equation 4.10).

Lengths are in cells, from the object's middle. The cost of a parse is the sum over the parts of

    absence                                        if the part is missing, and otherwise
    stiffness . shift^2 + layout . tokens + the sum over its contours of weight * misfit

and its score is the bias less that. A layout is the part taken as one rigid piece. A misfit is how
little the tokens support a contour, plus its own shift squared; at `MISSING` it has none of them.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Ints, Longs

CELLS = 14
"""The square root of an object's area."""
ORIENTATIONS = 6
SAMPLES = 8
"""Points on each contour."""
PART_REACH = 2
"""How far a part may shift from its place in the object. A contour may shift by half a cell."""
MISSING = 0.75


class Grammar(NamedTuple):
    """P parts with C contours."""

    halves: Floats
    """Half the width and height of the object's box."""
    regions: Ints
    """(rows, columns), both odd: the part that each cell in and around the box belongs to."""
    contours: Floats
    """(C, SAMPLES, 2)."""
    kinds: Ints
    """(C,): edge or ridge."""
    owners: Ints
    """(C,): each contour's part, ascending."""
    layouts: Floats
    """(planes, rows, columns): the cost of each kind and orientation of token in each cell."""
    weights: Floats
    """(C,), positive."""
    stiffness: Floats
    """(P, 2), positive."""
    absence: Floats
    """(P,)."""
    bias: Floats
    """(1,)."""

    def cells(self) -> Longs:
        """(rows, columns, 2): the (x, y) of the regions' cells."""
        rows, columns = np.indices(self.regions.shape)
        return np.dstack([columns - columns.max() // 2, rows - rows.max() // 2])

    def angles(self) -> Doubles:
        """(C, SAMPLES): the direction of each contour at each of its points."""
        along = np.gradient(self.contours.astype(np.float64), axis=1)
        return np.asarray(np.arctan2(along[..., 1], along[..., 0]))
