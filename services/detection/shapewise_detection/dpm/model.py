"""A deformable part model, and its place in a model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat

from shapewise_core.arrays import Floats, Ints
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_detection.dpm import hog
from shapewise_detection.dpm.pyramid import MOST_LEVELS

METHOD = "dpm"
PART = 6
"""The side of a part filter, in cells of half the root's."""
REACH = 4
"""How many of its cells a part may move from its anchor, along each axis."""
MAX_SIDE = 1024

_MOST_CLASSES = 200
_MOST_COMPONENTS = 32
_MOST_PARTS = 32
_LONGEST_ROOT = 64
_LARGEST_WEIGHT = 1e6


@dataclass(frozen=True, eq=False)
class Component:
    """One view of an object: a root filter, and parts on springs at twice its resolution."""

    root: Floats
    """(height, width, 32)."""
    parts: Floats
    """(parts, 6, 6, 32)."""
    anchors: Ints
    """(parts, 2): each part's x and y at rest, in part cells from the root's corner."""
    springs: Floats
    """(parts, 2, 2): for x and for y, the a and b of the cost a d² + b d of moving d cells."""
    biases: Floats
    """(2,): for a root in the model's first octave, and for one in any later octave."""
    regression: Floats
    """(2 * parts + 3, 4): see `regression`. Zeros leave the root's window as the box."""

    def __post_init__(self) -> None:
        count, (height, width, _) = len(self.parts), self.root.shape
        if not (1 <= min(height, width) <= max(height, width) <= _LONGEST_ROOT):
            raise InvalidInputError(
                f"a root filter is {width}x{height} cells; sides from 1 to {_LONGEST_ROOT} are read"
            )
        if count > _MOST_PARTS:
            raise InvalidInputError(f"a component has {count} parts; the limit is {_MOST_PARTS}")
        shapes = {
            "root": (height, width, hog.CHANNELS),
            "parts": (count, PART, PART, hog.CHANNELS),
            "anchors": (count, 2),
            "springs": (count, 2, 2),
            "biases": (2,),
            "regression": (2 * count + 3, 4),
        }
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape:
                raise InvalidInputError(f"{name} has shape {array.shape}, not {shape}")
            if not (np.abs(array) < _LARGEST_WEIGHT).all():
                raise InvalidInputError(f"{name} holds numbers that are huge or not finite")
        if (self.anchors < 0).any() or (self.anchors > 2 * np.array(self.size)).any():
            raise InvalidInputError("a part is anchored outside its root filter")

    @property
    def size(self) -> tuple[int, int]:
        """The root's width and height in cells."""
        return self.root.shape[1], self.root.shape[0]

    def mirrored(self) -> Self:
        """The component that scores a flipped image as this one scores the image."""
        anchors, springs = self.anchors.copy(), self.springs.copy()
        anchors[:, 0] = 2 * self.size[0] - PART - anchors[:, 0]
        springs[:, 0, 1] *= -1
        regression = self.regression[:, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)
        regression[:-1:2] *= -1
        root, parts = hog.mirrored(self.root), hog.mirrored(self.parts)
        return type(self)(root, parts, anchors, springs, self.biases, regression)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The model of one class. Its score is that of its best component."""

    label: str
    components: tuple[Component, ...]
    threshold: float = -0.5
    """The least score reported, unless the caller says otherwise."""
    levels: int = 10
    """Pyramid levels to an octave."""
    first_octave: int = 0
    """-1 also finds objects of half the root's size, for four times the work."""
    max_side: int = MAX_SIDE
    """The longer side to which larger pictures are reduced."""


class _Class(BaseModel):
    label: str = Field(min_length=1, max_length=200)
    components: int = Field(ge=1, le=_MOST_COMPONENTS)
    threshold: FiniteFloat
    levels: int = Field(ge=1, le=MOST_LEVELS)
    first_octave: int = Field(ge=-1, le=0)
    max_side: int = Field(ge=32, le=4096)


class _Config(BaseModel):
    classes: list[_Class] = Field(min_length=1, max_length=_MOST_CLASSES)


_ARRAYS = {"root": 3, "parts": 4, "anchors": 2, "springs": 3, "biases": 1, "regression": 2}


def arrays_of(components: Sequence[Component], prefix: str = "") -> dict[str, NDArray[Any]]:
    """The components as named arrays."""
    return {
        f"{prefix}{index}.{name}": getattr(component, name)
        for index, component in enumerate(components)
        for name in _ARRAYS
    }


def components_of(arrays: Any, prefix: str = "") -> tuple[Component, ...]:
    """The inverse of `arrays_of`, for arrays that this program made."""
    count = sum(name.startswith(prefix) and name.endswith(".root") for name in arrays)
    return tuple(
        Component(**{name: arrays[f"{prefix}{index}.{name}"] for name in _ARRAYS})
        for index in range(count)
    )


def to_file(mixtures: Sequence[Mixture], card: Card, plot: bytes = b"") -> ModelFile:
    """One model file for all these classes."""
    arrays: dict[str, NDArray[Any]] = {}
    classes = []
    for index, mixture in enumerate(mixtures):
        arrays |= arrays_of(mixture.components, f"{index}.")
        classes.append(vars(mixture) | {"components": len(mixture.components)})
    return ModelFile("detection", METHOD, arrays, {"classes": classes}, card, plot)


def from_file(file: ModelFile) -> tuple[Mixture, ...]:
    """The classes in a model file, checked well enough for kernels to trust them."""
    mixtures = []
    for index, described in enumerate(file.configuration(_Config).classes):
        with naming(f"the class {described.label!r}"):
            components = tuple(_read(file, f"{index}.{n}.") for n in range(described.components))
        mixtures.append(
            Mixture(components=components, **described.model_dump(exclude={"components"}))
        )
    return tuple(mixtures)


def _read(file: ModelFile, prefix: str) -> Component:
    arrays = {
        name: file.array(prefix + name, np.int32 if name == "anchors" else np.float32, (None,) * n)
        for name, n in _ARRAYS.items()
    }
    return Component(**arrays)
