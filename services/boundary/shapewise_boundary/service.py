"""The boundary contract, on top of the library."""

from typing import cast

import cv2
import numpy as np

from shapewise_api.v1 import boundary_pb2 as pb
from shapewise_boundary import detection, training
from shapewise_boundary.contours import grouping, segments
from shapewise_boundary.detection import Detector
from shapewise_core.arrays import size_of
from shapewise_core.contract.arrays import point_messages
from shapewise_core.contract.media_types import NPZ, PNG, SVG
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.images import encode_png, read_image, read_map
from shapewise_core.media.npz import encode_npz
from shapewise_core.runtime import curve_operations
from shapewise_core.runtime.service import Answer, Call, Service, size_fields
from shapewise_core.vision import drawing
from shapewise_core.vision.noise import noise

service = Service("boundary", load_model=detection.load)


@service.operation
def detect(request: pb.DetectBoundariesRequest, call: Call[Detector]) -> Answer:
    """Find the boundaries at the working size, and draw them at the input's."""
    detector, model = call.model(request.model)
    with naming("image"):
        photo = read_image(request.image, max_side=request.max_side)
    found = detection.detect(photo.pixels, detector, thin=request.thin, size=photo.size)
    response = pb.DetectBoundariesResponse(
        model=model, **size_fields(photo.size, size_of(photo.pixels))
    )
    arrays = curve_operations.fill_maps(request, response, found)
    if request.overlay:
        response.overlay = encode_png(drawing.overlay(photo.full_size(), found.strength))
    return Answer(
        response,
        {PNG: lambda: response.overlay or response.strength, NPZ: lambda: encode_npz(**arrays)},
    )


@service.operation
def contours(request: pb.GroupContoursRequest, call: Call[Detector]) -> Answer:
    """Group the boundaries of a photo, or the lines of an edge map."""
    if bool(request.image) == bool(request.edges):
        raise InvalidInputError("send one file: a photo as image, or an edge map as edges")
    if request.image:
        detector, model = call.model(request.model)
        with naming("image"):
            photo = read_image(request.image, max_side=request.max_side)
        pieces, size = segments.from_image(photo.pixels, detector), photo.size
    else:
        with naming("edges"):
            edges = read_map(request.edges)
        pieces = segments.from_edges(edges, max_side=request.max_side)
        model, size = "", size_of(edges)
    found = grouping.group(
        pieces,
        closed=request.closed if request.HasField("closed") else None,
        max_contours=request.max_contours,
        method=cast(grouping.Method, request.method),
        size=size,
    )
    strokes = [contour.stroke() for contour in found]
    titles = [f"{rank}: cost {contour.cost:.3f}" for rank, contour in enumerate(found, 1)]

    def overlay() -> bytes:
        under = photo.full_size() if request.image else read_image(request.edges).pixels
        return encode_png(drawing.overlay_curves(under, strokes))

    response = pb.GroupContoursResponse(
        model=model,
        **size_fields(size, (pieces.shape[1], pieces.shape[0])),
        contours=[
            {"points": point_messages(one.points), "closed": one.closed, "cost": one.cost}
            for one in found
        ],
        overlay=overlay() if request.overlay else None,
    )
    return Answer(
        response,
        {
            SVG: lambda: drawing.curves_svg(size, strokes, titles),
            PNG: lambda: response.overlay or overlay(),
        },
    )


@service.operation
def train(request: pb.TrainBoundariesRequest, call: Call[Detector]) -> Answer:
    """Train a model and publish it."""
    return curve_operations.train(request, call, training.train, pb.TrainBoundariesResponse)


@service.operation
def evaluate(request: pb.EvaluateBoundariesRequest, call: Call[Detector]) -> Answer:
    """Score a model, or the caller's maps."""
    return curve_operations.evaluate(request, call, detection.finder, pb.EvaluateBoundariesResponse)


@service.warm_up
def detect_with_each_shipped_model(call: Call[Detector]) -> None:
    """A picture larger than its working size takes every path."""
    image = encode_png(noise(64, 96))
    for name in call.registry.shipped:
        request = pb.DetectBoundariesRequest(
            image=image, model=name, max_side=48, overlay=True, orientation=True
        )
        call.rehearse(detect, request)


@service.warm_up
def group_a_ring(_: Call[Detector]) -> None:
    """One contour uses every kernel of the sweep."""
    ring = cv2.circle(np.zeros((32, 32), np.float32), (16, 16), 12, 1)
    grouping.group(segments.from_edges(np.asarray(ring, np.float32)))
