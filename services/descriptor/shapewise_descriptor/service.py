"""The descriptor contract, on top of the library."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from shapewise_api.v1 import descriptor_pb2 as pb
from shapewise_core.arrays import Bytes, Doubles
from shapewise_core.compute import parallel
from shapewise_core.contract.arrays import array_message
from shapewise_core.contract.media_types import FLO, NPZ, PFM, PLY, PNG
from shapewise_core.contract.operations import AnyMessage
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.images import encode_png, image_size, read_image
from shapewise_core.media.npz import encode_npz
from shapewise_core.runtime.service import Answer, Call, Service, size_fields
from shapewise_core.vision.noise import noise
from shapewise_descriptor import description, matching, pictures
from shapewise_descriptor.description import Kind, Recipe
from shapewise_descriptor.files import formats
from shapewise_descriptor.files.masks import read_mask
from shapewise_descriptor.files.numeric_files import read_camera, read_points
from shapewise_descriptor.flow import optical_flow
from shapewise_descriptor.stereo import rectified, wide_baseline
from shapewise_descriptor.views import View

service: Service[None] = Service("descriptor")


@service.operation
def describe(request: pb.DescribeImageRequest, call: Call[None]) -> Answer:
    """Descriptors with their places. A grid that is too fine is refused before decoding."""
    with naming("image"):
        size = image_size(request.image)
    with naming("points"):
        points = read_points(request.points) if request.points else None
    step = request.step or (description.default_step(size) if points is None else None)
    if step:
        description.check_step(size, step)
    view = _view(request, "image", "mask")
    recipe = _recipe(request, description.RECIPES)
    found = description.describe(view.pixels, recipe, step=step, points=points, mask=view.mask)
    response = pb.DescribeImageResponse(
        width=size[0], height=size[1], step=step, **_array_fields(request, call, found._asdict())
    )
    renderings = {
        NPZ: lambda: encode_npz(**found._asdict()),
        PNG: lambda: encode_png(pictures.descriptors_in_colour(found, view)),
    }
    return Answer(response, renderings)


@service.operation
def match(request: pb.MatchImagesRequest, call: Call[None]) -> Answer:
    """Matches and their homography."""
    first, second = _pair(request)
    recipe = _recipe(request, matching.RECIPES)
    found = matching.match(first, second, recipe, max_side=request.max_side)
    columns = np.column_stack([found.points, found.other_points, found.scores]).round(3)
    response = pb.MatchImagesResponse(
        matches=[
            pb.PointMatch(x=x, y=y, other_x=other_x, other_y=other_y, score=score, inlier=inlier)
            for (x, y, other_x, other_y, score), inlier in zip(
                columns.tolist(), found.inliers.tolist(), strict=True
            )
        ],
        homography=() if found.homography is None else found.homography.ravel().tolist(),
        inliers=int(found.inliers.sum()),
        **_sizes(first),
    )
    arrays = {name: array for name, array in vars(found).items() if array is not None}
    renderings = {
        PNG: lambda: encode_png(pictures.side_by_side(first, second, found)),
        NPZ: lambda: encode_npz(**arrays),
    }
    return Answer(response, renderings)


@service.operation
def flow(request: pb.EstimateFlowRequest, call: Call[None]) -> Answer:
    """The flow at the input's size."""
    first, second = _pair(request)
    found = optical_flow.estimate(
        first,
        second,
        _recipe(request, optical_flow.RECIPES),
        max_side=request.max_side,
        smoothness=request.smoothness,
        align=request.align,
        fill=request.fill,
    )
    arrays = {"flow": found.flow, "occluded": found.occluded}
    response = pb.EstimateFlowResponse(
        aligned=found.aligned, **_sizes(first), **_array_fields(request, call, arrays)
    )
    painters: dict[str, Callable[[], Bytes]] = {
        "colour": lambda: pictures.flow_in_colour(found.flow),
        "warped": lambda: pictures.warped(read_image(request.other).pixels, found.flow),
        "occluded": lambda: found.occluded * np.uint8(255),
    }
    renderings = {
        NPZ: lambda: encode_npz(**arrays),
        PNG: lambda: encode_png(painters[request.picture]()),
        FLO: lambda: formats.encode_flo(found.flow),
    }
    return Answer(response, renderings)


@service.operation
def stereo(request: pb.EstimateStereoRequest, call: Call[None]) -> Answer:
    """Depth if there are cameras, and otherwise disparity."""
    calibrated = bool(request.camera or request.other_camera)
    unfit = (
        ("min_disparity", "max_disparity", "focal_length")
        if calibrated
        else ("min_depth", "max_depth")
    )
    if given := _given(request, *unfit):
        raise InvalidInputError(
            f"{' and '.join(given)}: only for a pair {'without' if calibrated else 'with'} cameras"
        )
    return _depth(request, call) if calibrated else _disparity(request, call)


def _disparity(request: pb.EstimateStereoRequest, call: Call[None]) -> Answer:
    first, second = _pair(request)
    recipe = _recipe(request, rectified.RECIPES)
    options = _given(request, "min_disparity", "max_disparity", "max_side", "smoothness")
    found = rectified.disparity(first, second, recipe, **options)

    def cloud() -> bytes:
        camera, depth = found.as_depth(**_given(request, "focal_length", "baseline"))
        return formats.encode_ply(first, camera, depth, found.occluded)

    renderings = {
        NPZ: lambda: encode_npz(**vars(found)),
        PNG: lambda: encode_png(pictures.nearness_in_colour(found.disparity)),
        PFM: lambda: formats.encode_pfm(found.disparity),
        PLY: cloud,
    }
    fields = _sizes(first) | _array_fields(request, call, vars(found))
    return Answer(pb.EstimateStereoResponse(**fields), renderings)


def _depth(request: pb.EstimateStereoRequest, call: Call[None]) -> Answer:
    camera, other_camera = _camera(request, "camera"), _camera(request, "other_camera")
    first, second = _pair(request)
    recipe = _recipe(request, wide_baseline.RECIPES)
    options = _given(request, "min_depth", "max_depth", "max_side", "smoothness")
    found = wide_baseline.depth(first, second, camera, other_camera, recipe, **options)
    renderings = {
        NPZ: lambda: encode_npz(**vars(found)),
        PNG: lambda: encode_png(pictures.nearness_in_colour(np.reciprocal(found.depth))),
        PFM: lambda: formats.encode_pfm(found.depth),
        PLY: lambda: formats.encode_ply(first, camera, found.depth, found.occluded),
    }
    fields = _sizes(first) | _array_fields(request, call, vars(found))
    return Answer(pb.EstimateStereoResponse(**fields), renderings)


def _view(request: AnyMessage, image: str, mask: str, max_side: int | None = None) -> View:
    """The picture and the mask in the fields of these names."""
    with naming(image):
        photo = read_image(getattr(request, image), max_side=max_side)
    with naming(mask):
        return View.of(photo, read_mask(content) if (content := getattr(request, mask)) else None)


def _pair(request: AnyMessage) -> list[View]:
    fields = ("image", "mask"), ("other", "other_mask")
    return parallel.map(lambda names: _view(request, *names, request.max_side), fields)


def _camera(request: AnyMessage, name: str) -> Doubles:
    with naming(name):
        if not getattr(request, name):
            raise InvalidInputError("is missing; give both cameras or neither")
        return read_camera(getattr(request, name))


def _recipe(request: AnyMessage, recipes: Mapping[Kind, Recipe]) -> Recipe:
    """The operation's recipe for the kind asked for, or its first, with the caller's changes."""
    recipe = recipes[request.kind or next(iter(recipes))]
    return replace(
        recipe, segmentation=request.segmentation, **_given(request, "radius", "sharpness")
    )


def _given(request: AnyMessage, *names: str) -> dict[str, Any]:
    return {name: getattr(request, name) for name in names if request.HasField(name)}


def _sizes(view: View) -> dict[str, Any]:
    return size_fields(view.input_size, view.size)


def _array_fields(
    request: AnyMessage, call: Call[None], arrays: Mapping[str, Any]
) -> dict[str, Any]:
    """They may take hundreds of megabytes, so they are copied only if they will be read."""
    wanted = arrays if call.needs_response(request) else {}
    return {name: array_message(array) for name, array in wanted.items()}


@service.warm_up
def load_each_kernel(call: Call[None]) -> None:
    """On a pair too small to take any time."""
    pixels = noise(12, 96)
    description.describe(pixels, points=[(0, 0)])
    optical_flow.estimate(pixels, pixels, optical_flow.RECIPES["sift"], align=False)
    rectified.disparity(pixels, pixels, max_disparity=1)
