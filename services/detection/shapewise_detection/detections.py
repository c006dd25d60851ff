"""What a detector of any kind reports."""

from dataclasses import dataclass, replace
from typing import Self

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels, ends exclusive."""


@dataclass(frozen=True)
class Detection:
    """One object."""

    label: str
    score: float
    box: Box
    """Inside the image."""
    parts: tuple[Box, ...] = ()
    """These may reach beyond the image."""
    component: int = 0
    source: int = 0
    """The index of the model that found it, among those run together."""

    def scaled(self, across: float, down: float) -> Self:
        """The same object in an image stretched by these factors."""

        def scale(box: Box) -> Box:
            return box[0] * across, box[1] * down, box[2] * across, box[3] * down

        return replace(self, box=scale(self.box), parts=tuple(map(scale, self.parts)))
