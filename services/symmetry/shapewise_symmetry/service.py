"""The symmetry contract, on top of the library."""

import cv2
import numpy as np

from shapewise_api.v1 import symmetry_pb2 as pb
from shapewise_core.arrays import size_of
from shapewise_core.contract.arrays import point_messages
from shapewise_core.contract.media_types import NPZ, PNG, SVG
from shapewise_core.errors import naming
from shapewise_core.media.images import encode_png, read_image
from shapewise_core.media.npz import encode_npz
from shapewise_core.runtime import curve_operations
from shapewise_core.runtime.service import Answer, Call, Service, size_fields
from shapewise_core.vision import drawing
from shapewise_symmetry import detection, training
from shapewise_symmetry.detection import Detector

service = Service("symmetry", load_model=detection.load)


@service.operation
def detect(request: pb.DetectSymmetryRequest, call: Call[Detector]) -> Answer:
    """Find the axes at the working size, and give them at the input's."""
    detector, model = call.model(request.model)
    with naming("image"):
        photo = read_image(request.image, max_side=request.max_side)
    found = detection.detect(photo.pixels, detector, thin=request.thin, size=photo.size)
    axes = found.axes(request.threshold)
    lines = [axis.points for axis in axes]
    response = pb.DetectSymmetryResponse(
        model=model,
        **size_fields(photo.size, size_of(photo.pixels)),
        axes=[
            {
                "points": point_messages(axis.points),
                "radii": axis.radii.round(2).tolist(),
                "score": axis.score,
            }
            for axis in axes
        ],
    )
    arrays = curve_operations.fill_maps(request, response, found)
    if request.scale:
        arrays["scale"], response.scale = found.scale, encode_png(found.scale_bytes())
    if request.overlay:
        ribbons = [axis.outline() for axis in axes]
        response.overlay = encode_png(drawing.overlay_curves(photo.full_size(), lines, ribbons))

    def as_svg() -> bytes:
        titles = [f"{rank}: score {axis.score:.2f}" for rank, axis in enumerate(axes, 1)]
        return drawing.curves_svg(photo.size, lines, titles, [axis.outline() for axis in axes])

    return Answer(
        response,
        {
            PNG: lambda: response.overlay or response.strength,
            SVG: as_svg,
            NPZ: lambda: encode_npz(**arrays),
        },
    )


@service.operation
def train(request: pb.TrainSymmetryRequest, call: Call[Detector]) -> Answer:
    """Train a model and publish it."""
    return curve_operations.train(request, call, training.train, pb.TrainSymmetryResponse)


@service.operation
def evaluate(request: pb.EvaluateSymmetryRequest, call: Call[Detector]) -> Answer:
    """Score a model, or the caller's maps."""
    response = pb.EvaluateSymmetryResponse
    return curve_operations.evaluate(request, call, detection.finder, response, axes=True)


@service.warm_up
def find_a_bar_with_each_shipped_model(call: Call[Detector]) -> None:
    """A picture larger than its working size takes every path."""
    bar = cv2.line(np.zeros((64, 96), np.uint8), (10, 20), (86, 44), 255, 12)
    image = encode_png(np.asarray(bar, np.uint8))
    for name in call.registry.shipped:
        call.rehearse(detect, pb.DetectSymmetryRequest(image=image, model=name, max_side=48))
