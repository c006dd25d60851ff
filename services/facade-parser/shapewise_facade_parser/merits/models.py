"""Trained models, as sources of merits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.methods import check_model_method
from shapewise_core.learning.model_file import ModelFile
from shapewise_facade_parser.grammar.syntax import SHIPPED
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.merits.forest import ForestClassifier
from shapewise_facade_parser.merits.net import NetClassifier
from shapewise_facade_parser.views import View

SERVICE = "facade-parser"
Classifier = Callable[[Bytes], Floats]
_METHODS: dict[str, Callable[[ModelFile, int], Classifier]] = {
    "net": NetClassifier,
    "forest": ForestClassifier,
}


@dataclass(frozen=True)
class Model:
    """A classifier of pixels, with what it needs to be used well."""

    classify: Classifier
    legend: Legend
    height: int
    grammar: str
    """The shipped grammar that suits it."""

    def merits(self, pixels: Bytes, view: View) -> Floats:
        return self.classify(pixels)


def configuration(legend: Legend, height: int, grammar: str) -> dict[str, Any]:
    """The part of a model file's configuration that both methods share."""
    return {**legend.model_dump(mode="json"), "height": height, "grammar": grammar}


def load(file: ModelFile) -> Model:
    """Read a model, and refuse one whose parts do not fit together."""
    check_model_method(file.method, _METHODS)
    with naming("the model"):
        legend = Legend.checked(file.config.get("classes"))
    height, grammar = file.config.get("height"), file.config.get("grammar")
    if not isinstance(height, int) or not 1 <= height <= 4096 or grammar not in SHIPPED:
        raise InvalidInputError("the model needs a height in pixels and a shipped grammar's name")
    return Model(_METHODS[file.method](file, len(legend)), legend, height, grammar)


@cache
def shipped(name: str) -> ModelFile:
    """``default`` or ``generic``."""
    return ModelFile.shipped("shapewise_facade_parser", name)
