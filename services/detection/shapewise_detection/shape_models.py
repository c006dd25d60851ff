"""What the detectors of shape have in common, and their files. Each has a package of its own.

That package's ``model`` module has ``load(file) -> ShapeModel``, and its ``training`` module is a
`shape_training.Learner`.
"""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat, JsonValue

from shapewise_core.arrays import Bytes
from shapewise_core.learning.model_file import ModelFile
from shapewise_detection.detections import Detection
from shapewise_detection.ground_plane import GroundPlane

METHODS = {
    "ism": "Implicit shape model",
    "aam": "Active appearance model",
    "hierarchical": "Hierarchical shape model",
}
"""Each one's package, and what a card calls it."""


class ShapeModel(Protocol):
    """Finds one class. As with an SVM, objects should score above 0 and background below -1."""

    def find(self, pixels: Bytes, threshold: float, ground: GroundPlane | None) -> list[Detection]:
        """The objects that score at least `threshold`, each once, without labels.

        It may use `ground` to save work. Its caller drops whatever that does not allow.
        """

    def stored(self) -> tuple[Mapping[str, NDArray[Any]], Mapping[str, Any]]:
        """The arrays and the configuration of the file that ``load`` reads."""

    def picture(self) -> Bytes:
        """What it has learnt, in RGB."""


@dataclass(frozen=True)
class ShapeClass:
    """One class of a detector."""

    label: str
    threshold: float
    model: ShapeModel


class _Stored(BaseModel):
    label: str
    threshold: FiniteFloat
    config: dict[str, JsonValue]


class _Config(BaseModel):
    classes: list[_Stored] = Field(min_length=1)


def to_file(method: str, classes: Sequence[ShapeClass]) -> ModelFile:
    """Each class's arrays go in a folder that has its number."""
    arrays: dict[str, NDArray[Any]] = {}
    described = []
    for index, each in enumerate(classes):
        own, config = each.model.stored()
        arrays |= {f"{index}/{name}": array for name, array in own.items()}
        described.append({"label": each.label, "threshold": each.threshold, "config": dict(config)})
    return ModelFile("detection", method, arrays, {"classes": described})


def from_file(file: ModelFile) -> tuple[ShapeClass, ...]:
    """Check a file of one of the `METHODS`, and prepare it."""
    load = importlib.import_module(f"shapewise_detection.{file.method}.model").load
    classes = []
    for index, each in enumerate(file.configuration(_Config).classes):
        folder = f"{index}/"
        own = {n.removeprefix(folder): a for n, a in file.arrays.items() if n.startswith(folder)}
        model = load(replace(file, arrays=own, config=each.config))
        classes.append(ShapeClass(each.label, each.threshold, model))
    return tuple(classes)
