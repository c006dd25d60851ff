"""What every source of merits offers, and the size at which it works."""

from typing import Protocol

import numpy as np

from shapewise_core.arrays import Bytes, Floats, Size
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.views import View

USUAL_HEIGHT = 576
"""In pixels, of the facades that models are trained on."""
MOST_PIXELS = 3_000_000

_LONGEST_SIDE = 16_000
_NARROWEST_TOWER = 400
_GREATEST_ENLARGEMENT = 3
_CLOSE_ENOUGH = 1.2


class Source(Protocol):
    """Gives the merit of each class at each pixel."""

    @property
    def legend(self) -> Legend: ...

    @property
    def height(self) -> int | None:
        """The height of picture that suits it, if any does."""

    def merits(self, pixels: Bytes, view: View) -> Floats:
        """(classes, H, W) probabilities for the (H, W, 3) `pixels` of `view`."""


def working_scale(size: Size, height: int | None) -> float:
    """By how much to scale a facade of `size`, to bring it near `height`.

    A tower has more floors, not taller ones, so it is not reduced below a certain width.
    """
    scale = 1.0
    if height is not None:
        scale = max(height / size[1], min(1, _NARROWEST_TOWER * height / USUAL_HEIGHT / size[0]))
        scale = (
            1 if 1 / _CLOSE_ENOUGH < scale < _CLOSE_ENOUGH else min(scale, _GREATEST_ENLARGEMENT)
        )
    return min(scale, float(np.sqrt(MOST_PIXELS / size[0] / size[1])), _LONGEST_SIDE / max(size))
