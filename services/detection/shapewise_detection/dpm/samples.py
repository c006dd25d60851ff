"""The images that one class is trained on, and the size at which each is worked on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapewise_core.arrays import Doubles
from shapewise_core.compute import tasks
from shapewise_core.vision import boxes as geometry
from shapewise_detection.dpm.model import MAX_SIDE

_LARGEST_SIDE = 2048
_SMALL_OBJECT = 64
"""Pixels a side that a data set's smaller objects should keep when its pictures are reduced."""
_PIXELS_PER_ROUND = 12_000_000
_FEWEST_PIXELS = 20_000
_HEADROOM = 1.2
"""An object is made this much larger than the root, so that levels lie on both sides of it."""
_MOST_ZOOM = 2.4


@dataclass(frozen=True)
class Sample:
    """One image, with the boxes of one class in its full-size pixels."""

    name: str
    size: tuple[int, int]
    boxes: Doubles
    avoided: Doubles
    """Crowds and difficult objects."""

    def reduction(self, max_side: int) -> float:
        return min(1.0, max_side / max(self.size))


def working_side(samples: Sequence[Sample]) -> int:
    """The longer side to reduce pictures to: the usual one, unless objects would get too small."""
    needed = [
        max(each.size) * np.minimum(1, _SMALL_OBJECT / np.sqrt(geometry.areas(each.boxes)))
        for each in samples
    ]
    return int(np.clip(np.percentile(np.concatenate(needed), 80), MAX_SIDE, _LARGEST_SIDE))


class Items(Sequence[tasks.Arrays]):
    """Samples as the items of one round's tasks. Each file is read only when it is wanted."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        samples: Sequence[Sample],
        max_side: int,
        root_side: float,
        seed: int,
    ) -> None:
        self._files, self._samples = files, samples
        self._max_side, self._root_side, self._seed = max_side, root_side, seed

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: Any) -> Any:
        sample = self._samples[index]
        scale = self._scale(sample)
        # Decoding at no more than twice the size wanted is quicker, and as good.
        decoded = min(2 * scale, sample.reduction(self._max_side))
        return {
            "file": np.frombuffer(self._files[sample.name], np.uint8),
            "size": np.array(sample.size),
            "boxes": sample.boxes,
            "avoided": sample.avoided,
            "max_side": np.array(max(1, round(decoded * max(sample.size)))),
            "zoom": np.array(scale / decoded),
            "seed": np.array([self._seed, index]),
        }

    def _scale(self, sample: Sample) -> float:
        """Large enough for its smallest object to be placed, and for its share of background."""
        pixels, reduction = sample.size[0] * sample.size[1], sample.reduction(self._max_side)
        for_background = min((_PIXELS_PER_ROUND / len(self) / pixels) ** 0.5, reduction)
        for_a_few_windows = (_FEWEST_PIXELS / pixels) ** 0.5 * (not len(sample.boxes))
        smallest = np.sqrt(geometry.areas(sample.boxes).min(initial=np.inf))
        for_objects = _HEADROOM * self._root_side / smallest
        scale = max(for_background, for_a_few_windows, for_objects)
        return float(min(scale, _MOST_ZOOM * reduction))
