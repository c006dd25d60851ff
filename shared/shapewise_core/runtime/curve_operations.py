"""The parts of handlers that boundaries and symmetry share, as their contracts share fields."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from shapewise_core.arrays import Floats
from shapewise_core.contract.media_types import PNG
from shapewise_core.contract.operations import AnyMessage
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning import curve_evaluation
from shapewise_core.learning.curve_evaluation import Finder
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import encode_png
from shapewise_core.runtime.service import Answer, Call
from shapewise_core.vision.curve_maps import CurveMap

Model = TypeVar("Model")


def fill_maps(request: AnyMessage, response: AnyMessage, found: CurveMap) -> dict[str, Floats]:
    """Put the maps asked for in a detection's response. Gives the maps as floats."""
    response.strength = encode_png(found.strength_bytes())
    if not request.orientation:
        return {"strength": found.strength}
    response.orientation = encode_png(found.orientation_bytes())
    return {"strength": found.strength, "orientation": found.orientation}


def train(
    request: AnyMessage,
    call: Call[Any],
    learn: Callable[..., ModelFile],
    response: Callable[..., AnyMessage],
) -> Answer:
    """Train a model and publish it."""
    learn = partial(
        learn,
        call.archive(request.dataset),
        method=request.method,
        labels=request.labels,
        spectral=request.spectral,
        steps=request.steps or None,
        max_side=request.max_side,
        seed=request.seed,
    )
    return call.train(request.name, learn, response)


def evaluate(
    request: AnyMessage,
    call: Call[Model],
    finder: Callable[[Model], Finder],
    response: Callable[..., AnyMessage],
    *,
    axes: bool = False,
) -> Answer:
    """Score a model, or the caller's maps."""
    dataset, model = call.archive(request.dataset), ""
    protocol: dict[str, Any] = {
        "split": request.split,
        "labels": request.labels,
        "axes": axes,
        "thresholds": request.thresholds,
        "tolerance": request.tolerance,
    }
    if not request.HasField("maps"):
        detector, model = call.model(request.model or "default")
        outcome = curve_evaluation.evaluate_detector(
            dataset, finder(detector), max_side=request.max_side, **protocol
        )
    elif request.model:
        raise InvalidInputError("give a model or maps, not both")
    else:
        maps = call.archive(request.maps)
        outcome = curve_evaluation.evaluate_maps(dataset, maps, thin=request.thin, **protocol)
    scores = outcome.scores
    answer = response(
        model=model,
        split=outcome.split,
        ods=scores.ods,
        ois=scores.ois,
        ap=scores.ap,
        best=scores.best._asdict(),
        curve=[point._asdict() for point in scores.curve],
        images={name: point._asdict() for name, point in scores.images.items()},
        notes=outcome.notes,
    )
    return Answer(answer, {PNG: lambda: scores.plot(model)})
