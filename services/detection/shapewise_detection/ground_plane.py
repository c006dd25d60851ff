"""How tall an object that stands on flat ground must look, given where its foot is."""

from dataclasses import dataclass, replace
from typing import Self

from shapewise_detection.detections import Box

_TOLERANCE = 1.4


@dataclass(frozen=True)
class GroundPlane:
    """For a level camera, ``height = height_ratio * (foot's row - horizon)``."""

    horizon: float
    """Its row, which may lie outside the picture."""
    height_ratio: float
    """The objects' real height over the camera's height above the ground."""

    def allows(self, box: Box) -> bool:
        expected = self.height_ratio * (box[3] - self.horizon)
        return expected / _TOLERANCE <= box[3] - box[1] <= expected * _TOLERANCE

    def scaled(self, factor: float) -> Self:
        return replace(self, horizon=self.horizon * factor)
