"""The detection contract, on top of the library."""

import json
from dataclasses import replace
from functools import partial
from typing import Any, cast, get_args

import numpy as np

from shapewise_api.v1 import detection_pb2 as pb
from shapewise_core.arrays import size_of
from shapewise_core.contract.arrays import array_message, point_messages
from shapewise_core.contract.media_types import COCO_RESULTS, NPZ, PNG, SVG
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.images import encode_png
from shapewise_core.media.npz import encode_npz
from shapewise_core.runtime.service import Answer, Call, Service, size_fields
from shapewise_core.vision.captions import captioned
from shapewise_core.vision.noise import noise
from shapewise_detection import detection, drawing
from shapewise_detection.detection import Detector
from shapewise_detection.detections import Detection
from shapewise_detection.dpm import picture
from shapewise_detection.dpm.matching import Method
from shapewise_detection.dpm.model import Mixture
from shapewise_detection.dpm.pyramid import CELL
from shapewise_detection.dpm.search import Options
from shapewise_detection.ground_plane import GroundPlane

MOST_MODELS = 32

service = Service("detection", load_model=detection.load, read_model=detection.read_model)


@service.operation
def detect(request: pb.DetectObjectsRequest, call: Call[Detector]) -> Answer:
    """Run each model once, however often it is named."""
    if len(references := dict.fromkeys(request.model)) > MOST_MODELS:
        raise InvalidInputError(f"model: {len(references)} are named; the limit is {MOST_MODELS}")
    detectors = {name: detector for detector, name in map(call.model, references)}
    models, options = list(detectors), _options(request, request.max_detections or None)
    if request.HasField("horizon") != request.HasField("height_ratio"):
        raise InvalidInputError("give both horizon and height_ratio, or neither")
    if request.HasField("horizon"):
        options = replace(options, ground=GroundPlane(request.horizon, request.height_ratio))
    with naming("image"):
        found, photo = detection.detect_in_file(
            request.image, list(detectors.values()), options, max_side=request.max_side
        )

    def overlay() -> bytes:
        return encode_png(drawing.overlay(photo.full_size(), found))

    response = pb.DetectObjectsResponse(
        detections=[_message(each, models[each.source], photo.size) for each in found],
        models=models,
        **size_fields(photo.size, size_of(photo.pixels)),
        overlay=overlay() if request.overlay else None,
    )
    return Answer(response, {PNG: lambda: response.overlay or overlay()})


@service.operation
def align(request: pb.AlignObjectRequest, call: Call[Detector]) -> Answer:
    """Fit a template to one object."""
    from shapewise_detection import alignment

    detector, model = call.model(request.model)
    found = alignment.align(request.image, detector, request.box, request.label)
    response = pb.AlignObjectResponse(
        model=model,
        label=found.label,
        **size_fields(found.photo.size, size_of(found.photo.pixels)),
        box=found.box.round(2),
        view=found.fit.view,
        mirrored=found.fit.mirrored,
        likeness=found.fit.likeness,
        coefficients=found.fit.coefficients,
        deformation=array_message(found.fit.field),
        contours=[{"kind": kind, "points": point_messages(line)} for kind, line in found.contours],
        overlay=encode_png(found.overlay()) if request.overlay else None,
    )
    renderings = {
        PNG: lambda: response.overlay or encode_png(found.overlay()),
        SVG: found.drawing,
        NPZ: lambda: encode_npz(deformation=found.fit.field, coefficients=found.fit.coefficients),
    }
    return Answer(response, renderings)


@service.operation
def inspect(request: pb.InspectDetectorRequest, call: Call[Detector]) -> Answer:
    """Say what a model holds."""
    detector, model = call.model(request.model)
    mixtures = [each.mixture for each in detector.classes]
    response = pb.InspectDetectorResponse(model=model, classes=map(_described, mixtures))
    for each in detector.shapes:
        response.classes.add(label=each.label, threshold=each.threshold, max_side=detector.max_side)

    def drawn() -> bytes:
        rows = [(each.label, each.model.picture()) for each in detector.shapes]
        return encode_png(captioned(rows) if rows else picture.draw(mixtures))

    return Answer(response, {PNG: drawn})


@service.operation
def train(request: pb.TrainDetectorRequest, call: Call[Detector]) -> Answer:
    """Train a model and publish it."""
    from shapewise_detection import shape_training, training
    from shapewise_detection.dpm.latent_svm import Recipe

    recipe = Recipe(
        components=request.components or None,
        parts=request.parts,
        c=request.c or None,
        seed=request.seed,
    )
    shape_recipe = shape_training.ShapeRecipe(
        seed=request.seed,
        rotation=request.rotation,
        chamfer=request.chamfer,
        transfer=cast(Any, request.transfer),
        views=request.views,
        modes=request.modes,
        articulated=request.articulated,
    )
    dataset, labels = call.archive(request.dataset), request.label
    if request.method == "dpm":
        shape_training.refuse_foreign(shape_recipe, "dpm", ())
        learn = partial(training.train, dataset, labels=labels, recipe=recipe)
    else:
        shape_training.refuse_foreign(recipe, request.method, ())
        learn = partial(
            shape_training.train, dataset, request.method, labels=labels, recipe=shape_recipe
        )
    return call.train(request.name, learn, pb.TrainDetectorResponse)


@service.operation
def evaluate(request: pb.EvaluateDetectorRequest, call: Call[Detector]) -> Answer:
    """Score a model."""
    from shapewise_core.vision import box_benchmark
    from shapewise_detection import evaluation

    detector, model = call.model(request.model)
    outcome = evaluation.evaluate(
        call.archive(request.dataset),
        detector,
        _options(request),
        split=request.split,
        label=request.label,
        iou=request.iou,
        max_side=request.max_side,
    )
    response = pb.EvaluateDetectorResponse(
        model=model,
        split=outcome.split,
        ap=outcome.mean_ap(),
        ap_50_95=float(np.mean(list(outcome.strict_aps.values()))),
        ap_all_points=outcome.mean_ap(None),
        ap_11_points=outcome.mean_ap(11),
        classes={
            label: pb.ClassScore(
                ap=curve.ap(),
                ap_50_95=outcome.strict_aps[label],
                objects=curve.objects,
                best_threshold=curve.best_threshold(),
            )
            for label, curve in outcome.curves.items()
        },
        results=[
            each if isinstance(each["image_id"], int) else each | {"image_id": None}
            for each in outcome.results
        ],
        notes=outcome.notes,
    )
    renderings = {
        PNG: lambda: box_benchmark.plot(outcome.curves, f"{model}, IoU {request.iou:g}"),
        COCO_RESULTS: lambda: json.dumps(outcome.results).encode(),
    }
    return Answer(response, renderings)


@service.warm_up
def detect_by_each_method(call: Call[Detector]) -> None:
    """A threshold this low leaves every stage something to do."""
    image = encode_png(noise(48, 48))
    for method in get_args(Method):
        request = pb.DetectObjectsRequest(image=image, method=method, threshold=-9, levels=2)
        call.rehearse(detect, request)


def _message(found: Detection, model: str, size: tuple[int, int]) -> pb.Detection:
    message = pb.Detection(
        label=found.label,
        score=found.score,
        box=np.round(found.box, 2),
        parts=[pb.DetectedPart(box=box) for box in np.round(found.parts, 2).tolist()],
        model=model,
        component=found.component,
        angle=found.angle,
        mask=found.region.coco(size) if found.region else None,
    )
    if found.region and found.region.annotation is not None:
        message.annotation.CopyFrom(array_message(found.region.annotated()))
        message.annotation_box[:] = found.region.corners
    for node in found.tree:
        message.tree.add(
            symbol=node.symbol,
            parent=node.parent,
            score=node.score,
            box=np.round(node.box, 2),
            contours=[{"points": point_messages(line)} for line in node.contours],
            missing=node.missing,
        )
    return message


def _options(
    request: pb.DetectObjectsRequest | pb.EvaluateDetectorRequest, max_detections: int | None = None
) -> Options:
    return Options(
        method=cast(Method, request.method),
        threshold=request.threshold if request.HasField("threshold") else None,
        max_detections=max_detections,
        levels=request.levels or None,
        enlarge=request.enlarge if request.HasField("enlarge") else None,
        p_e=request.p_e,
        regress=request.regress,
        coverage=request.coverage,
    )


def _described(mixture: Mixture) -> pb.DetectorClass:
    cell = CELL >> -mixture.first_octave
    components = [
        pb.DetectorComponent(
            width=each.size[0] * cell, height=each.size[1] * cell, parts=len(each.parts)
        )
        for each in mixture.components
    ]
    return pb.DetectorClass(
        label=mixture.label,
        threshold=mixture.threshold,
        levels=mixture.levels,
        max_side=mixture.max_side,
        components=components,
    )
