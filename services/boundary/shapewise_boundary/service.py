"""The boundary contract, on top of the library."""

from typing import Any, cast

import numpy as np

from shapewise_api.v1 import boundary_pb2 as pb
from shapewise_boundary import detection, training
from shapewise_boundary.detection import Detector
from shapewise_core.contract.media_types import NPZ, PNG
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning import curve_evaluation
from shapewise_core.media.curve_labels import LabelKind
from shapewise_core.media.images import encode_png, read_image
from shapewise_core.media.npz import encode_npz
from shapewise_core.runtime.service import Answer, Call, Service
from shapewise_core.vision import drawing

service = Service("boundary", load_model=detection.load)


@service.operation
def detect(request: pb.DetectBoundariesRequest, call: Call[Detector]) -> Answer:
    """Find the boundaries at the working size, and draw them at the input's."""
    detector, model = call.model(request.model)
    with naming("image"):
        photo = read_image(request.image, max_side=request.max_side)
    found = detection.detect(photo.pixels, detector, thin=request.thin, size=photo.size)
    arrays = {"strength": found.strength}
    response = pb.DetectBoundariesResponse(
        model=model,
        width=photo.size[0],
        height=photo.size[1],
        working_width=photo.pixels.shape[1],
        working_height=photo.pixels.shape[0],
        strength=encode_png(found.strength_bytes()),
    )
    if request.orientation:
        arrays["orientation"] = found.orientation
        response.orientation = encode_png(found.orientation_bytes())
    if request.overlay:
        response.overlay = encode_png(drawing.overlay(photo.full_size(), found.strength))
    return Answer(
        response,
        {PNG: lambda: response.overlay or response.strength, NPZ: lambda: encode_npz(**arrays)},
    )


@service.operation
def train(request: pb.TrainBoundariesRequest, call: Call[Detector]) -> Answer:
    """Train a model and publish it."""
    call.registry.check_writable(request.name)
    file = training.train(
        call.archive(request.dataset),
        method=cast(training.Method, request.method),
        labels=cast(LabelKind, request.labels),
        spectral=request.spectral,
        steps=request.steps or None,
        max_side=request.max_side,
        seed=request.seed,
    )
    card, model = call.publish(request.name, file)
    response = pb.TrainBoundariesResponse(model=model, card=card)
    return Answer(response, {PNG: lambda: file.plot})


@service.operation
def evaluate(request: pb.EvaluateBoundariesRequest, call: Call[Detector]) -> Answer:
    """Score a model, or the caller's maps."""
    dataset, model = call.archive(request.dataset), ""
    protocol: dict[str, Any] = {
        "split": request.split,
        "labels": request.labels,
        "thresholds": request.thresholds,
        "tolerance": request.tolerance,
    }
    if not request.HasField("maps"):
        detector, model = call.model(request.model or "default")
        outcome = curve_evaluation.evaluate_detector(
            dataset, detection.finder(detector), max_side=request.max_side, **protocol
        )
    elif request.model:
        raise InvalidInputError("give a model or maps, not both")
    else:
        maps = call.archive(request.maps)
        outcome = curve_evaluation.evaluate_maps(dataset, maps, thin=request.thin, **protocol)
    response = pb.EvaluateBoundariesResponse(model=model, **outcome.report())
    return Answer(response, {PNG: lambda: outcome.scores.plot(model)})


@service.warm_up
def detect_with_each_shipped_model(call: Call[Detector]) -> None:
    """A picture larger than its working size takes every path."""
    image = encode_png(np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8))
    for name in call.registry.shipped:
        options: dict[str, Any] = {
            "thin": True,
            "max_side": 48,
            "overlay": True,
            "orientation": True,
        }
        detect(pb.DetectBoundariesRequest(image=image, model=name, **options), call)
