"""One label file, as people save it, to thin curves.

A picture holds either lines, which are thinned, or regions, whose outlines are taken. Its
background is its commonest value, so neither polarity nor bit depth matters. Where the curves are
axes, `object_masks` turns the regions into them.
"""

from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bools, Floats, Ints
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import read_image, read_labels, read_map
from shapewise_core.media.matlab import read_matlab
from shapewise_core.vision.skeletons import skeleton

LabelKind = Literal["auto", "lines", "regions"]

_JPEG = b"\xff\xd8"
_VOID = 255  # PASCAL VOC's band between regions.
_SAMPLES = 1 << 20  # Of a large picture, to find its background.
_MOST_LINE_COLOURS = 32
_MOST_LAYERS = 64
_LARGEST = 1e30  # Single precision has room for differences of these.

_FAINT, _FIRM = 0.1, 0.45  # Of the strongest ink.
_CONSENSUS_LAYERS = 4

_ALWAYS_A_LINE = 3.5  # Pixels across.
_WIDEST_LINE, _WIDEST_EVEN_LINE = 0.025, 0.05  # Across, as fractions of the diagonal.
_EVEN = 1.5  # A brush's greatest thickness over its mean.
_LINE_ELONGATION = 14.0  # Length over thickness.
_CLEAR_MAJORITY = 0.75

_SQUARE = np.ones((3, 3), np.uint8)


class Drawing(NamedTuple):
    """What one label file says."""

    curves: Bools
    """(K, H, W): a layer per annotator, or per level of agreement in a soft map."""
    guess: LabelKind
    """What the picture looked like; ``auto`` where nothing hangs on a guess."""
    regions: tuple[NDArray[Any], ...] = ()
    """Each layer's (H, W) values, if the curves are their outlines."""


def read_drawing(content: bytes, *, kind: LabelKind = "auto", axes: bool = False) -> Drawing:
    """Read a MATLAB file or a picture. `kind` says what it holds, where that is known.

    With `axes`, lines are the axes of things. A thick line and a thin region then mean the same,
    so a picture that could be either is not refused.
    """
    if content.startswith(b"MATLAB"):
        return _from_matlab(content, kind, axes)
    if content.startswith(_JPEG):
        return _from_values(_two_tones(_ink(read_map(content))), None, kind, axes)
    values = read_labels(content)
    tones = len(np.unique(_sample(values)))
    if tones <= 2:
        return _from_values(values, None, kind, axes)
    colours = read_image(content).pixels
    if (colours[..., 1:] == colours[..., :1]).all():
        return _from_values(values, _ink(read_map(content)), kind, axes)
    return _from_values(values, None if tones <= _MOST_LINE_COLOURS else _ink(colours), kind, axes)


def outlines(regions: NDArray[Any]) -> Bools:
    """Thin curves between (H, W) regions, on the upper and left side as in BSDS500."""
    padded = np.pad(regions, ((0, 1), (0, 1)), mode="edge")
    return skeleton(
        (regions != padded[1:, :-1]) | (regions != padded[:-1, 1:]) | (regions != padded[1:, 1:])
    )


def flat(values: NDArray[Any]) -> Bools:
    """Where a pixel equals all its neighbours."""
    exact = values.astype(np.float32)  # Holds 24-bit colours.
    return np.asarray(cv2.morphologyEx(exact, cv2.MORPH_GRADIENT, _SQUARE) == 0)


def shared_out(regions: NDArray[Any], unclaimed: Bools) -> NDArray[Any]:
    """The regions, with each `unclaimed` pixel given to the nearest of them."""
    _, nearest = cv2.distanceTransformWithLabels(
        unclaimed.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(regions[~unclaimed][np.asarray(nearest, np.intp) - 1])


def _from_values(values: NDArray[Any], ink: Floats | None, kind: LabelKind, axes: bool) -> Drawing:
    """`ink` is each pixel's contrast with the background, where values may be shades of a line."""
    drawn = values != _commonest(values)
    if not drawn.any():
        return Drawing(drawn[None], "auto")
    guess: LabelKind = "auto"
    if kind == "auto":
        shaded = ink is not None and np.mean(flat(values)[drawn]) < 0.5
        kind = _lines_or_regions(ink >= _FIRM if ink is not None and shaded else drawn)
        guess = "auto" if axes else kind
    if kind == "auto" and not axes:
        raise InvalidInputError(
            "it has both lines and filled regions; say which it holds with labels=lines or "
            "labels=regions"
        )
    if kind != "lines":
        regions = _without_void(values)
        return Drawing(outlines(regions)[None], guess, (regions,))
    return Drawing(skeleton(drawn)[None] if ink is None else _shaded_lines(ink), guess)


def _sample(picture: NDArray[Any]) -> NDArray[Any]:
    step = int(np.ceil(np.sqrt(picture.size / _SAMPLES)))
    return picture[::step, ::step]


def _commonest(values: NDArray[Any]) -> Any:
    distinct, counts = np.unique(_sample(values), return_counts=True)
    return distinct[counts.argmax()]


def _ink(tones: NDArray[Any]) -> Floats:
    """Contrast with the background in any channel, the strongest being 1."""
    ink = np.zeros(tones.shape[:2], np.float32)
    for channel in np.atleast_3d(tones).transpose(2, 0, 1):
        np.maximum(ink, np.abs(channel.astype(np.float32) - _commonest(channel)), out=ink)
    return ink / (ink.max() or np.float32(1))


def _two_tones(ink: Floats) -> Bools:
    """A JPEG's exact values are lost, so it can hold a background and one tone only."""
    between = ((ink > 2 * _FAINT) & (ink < 1 - 2 * _FAINT)).view(np.uint8)
    if np.count_nonzero(cv2.erode(between, _SQUARE)) > _FAINT * np.count_nonzero(ink >= _FIRM):
        raise InvalidInputError("JPEG blurs a label of more than two tones; save it as PNG")
    return ink >= _FIRM


def _lines_or_regions(drawn: Bools) -> LabelKind:
    """Lines are thin, or long for their thickness. Pieces vote by area; a tie gives ``auto``."""
    _, pieces = cv2.connectedComponents(drawn.view(np.uint8))
    depth = cv2.distanceTransform(drawn.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    piece = pieces[drawn].astype(np.intp) - 1
    area = np.bincount(piece)
    # From the mean depth, which the blots where strokes meet hardly move.
    thickness = 4 * np.bincount(piece, depth[drawn]) / area - 2
    long = area >= _LINE_ELONGATION * thickness**2
    deepest = np.zeros(len(area), np.float32)
    np.maximum.at(deepest, piece, depth[drawn])
    even = 2 * deepest <= _EVEN * thickness
    narrow = thickness <= np.where(even, _WIDEST_EVEN_LINE, _WIDEST_LINE) * np.hypot(*drawn.shape)
    in_lines = area[(thickness <= _ALWAYS_A_LINE) | (long & narrow)].sum() / area.sum()
    if in_lines >= _CLEAR_MAJORITY:
        return "lines"
    return "regions" if in_lines <= 1 - _CLEAR_MAJORITY else "auto"


def _without_void(regions: Ints) -> Ints:
    """Share a void band between the regions on its sides, so that it gives one outline."""
    void = regions == _VOID
    others = regions[~void]
    if not void.any() or not 0 <= others.min() < others.max() < _VOID // 2:
        return regions
    if flat(regions)[void].mean() > _CLEAR_MAJORITY:  # A region in its own right.
        return regions
    return shared_out(regions, void)


def _shaded_lines(ink: Floats) -> Bools:
    """One layer for smoothed strokes; for a consensus map, a layer per level of agreement."""
    firm, faint = ink >= _FIRM, ink >= _FAINT
    beside_firm = cv2.dilate(firm.view(np.uint8), _SQUARE, iterations=3)
    if beside_firm[faint].mean() > 0.98:
        return skeleton(firm)[None]
    curves = skeleton(cv2.morphologyEx(faint.view(np.uint8), cv2.MORPH_CLOSE, _SQUARE) > 0)
    # Annotators who agree still draw a pixel or two apart.
    agreement = cv2.dilate(cv2.GaussianBlur(ink, (0, 0), 1.0), _SQUARE)
    levels = np.arange(_CONSENSUS_LAYERS) / _CONSENSUS_LAYERS * np.quantile(agreement[curves], 0.95)
    layers: Bools = curves & (agreement > levels[:, None, None])
    return layers


def _from_matlab(content: bytes, kind: LabelKind, axes: bool) -> Drawing:
    """BSDS500's ``groundTruth`` cells, or one array that is H x W or H x W x annotators."""
    variables = read_matlab(content)
    if "groundTruth" in variables:
        layers, kind = _ground_truth_layers(variables["groundTruth"], axes)
    else:
        arrays = [value for value in variables.values() if np.ndim(value) in (2, 3)]
        arrays = [array for array in arrays if np.ndim(array) == 3] or arrays
        if len(arrays) != 1:
            raise InvalidInputError(
                f"it holds {', '.join(variables) or 'nothing'}; save a groundTruth cell array, "
                "or the label as the only array"
            )
        layers = list(np.atleast_3d(arrays[0]).transpose(2, 0, 1))
    if not 0 < len(layers) <= _MOST_LAYERS or not all(
        layer.ndim == 2
        and layer.size > 0
        and layer.shape == layers[0].shape
        and layer.dtype.kind in "buif"
        and (layer.dtype.kind != "f" or (np.abs(layer) < _LARGEST).all())
        for layer in layers
    ):
        raise InvalidInputError(
            f"its labels are not 1 to {_MOST_LAYERS} arrays of numbers, all of one size"
        )
    drawings = [
        _from_values(
            layer, _ink(layer) if layer.max() > 1 or layer.dtype.kind == "f" else None, kind, axes
        )
        for layer in map(np.ascontiguousarray, layers)
    ]
    curves = np.concatenate([drawing.curves for drawing in drawings])
    regions = tuple(layer for drawing in drawings for layer in drawing.regions)
    return Drawing(curves, drawings[0].guess, regions)


def _ground_truth_layers(cells: Any, axes: bool) -> tuple[list[NDArray[Any]], LabelKind]:
    annotators = list(cells) if isinstance(cells, list) else list(np.ravel(cells))
    fields: dict[str, LabelKind] = {"Boundaries": "lines", "Segmentation": "regions"}
    if axes:
        del fields["Boundaries"]
    for field, kind in fields.items():
        if all(isinstance(one, dict) and field in one for one in annotators):
            return [np.asarray(one[field]) for one in annotators], kind
    raise InvalidInputError(f"its groundTruth has no {' or '.join(fields)}")
