"""Training pictures varied to look like those that a detector will meet.

Examples are often tight crops, of one size and way round, with little background to learn from.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles
from shapewise_core.media.images import read_image
from shapewise_core.vision import boxes as geometry
from shapewise_detection.examples import Example

_OBJECT_SIZES = (70, 220)
_MOST_SIDE = 400
_COLLAGE = (240, 320)
_COLLAGE_SHARE = 0.3
_CUT_OUT_SHARE = 0.5  # Of the objects with masks, which then cannot be told by their surroundings.
_PIECES_PER_CLUTTER = 40  # Of a data set's own backgrounds, for each copy of the photographs.
_CLUTTER_SIDE = 520
_WHOLE_PICTURE = 4  # One without objects counts as so many pieces.
_NARROWEST_STRIP = 24
_SURROUNDINGS = 70  # Pixels around an object, both sides together.
_WHOLE_OBJECT = 0.9  # Of its area. One that shows less is avoided.
_PHOTOS = (
    *("astronaut.png", "brick.png", "camera.png", "coffee.png", "grass.png", "gravel.png"),
    *("motorcycle_left.png", "rocket.jpg", "text.png"),
)


def scenes(
    examples: Sequence[Example], count: int, random: np.random.Generator, *, turned: bool = False
) -> list[Example]:
    """Pictures with objects, resized, perhaps mirrored and `turned`, on collages of background.

    Each keeps its example's name and boxes, but no masks. The last few are collages alone.
    """
    shown = [each for each in examples if len(each.boxes)]
    pieces = [piece for each in examples for piece in _backgrounds(each)]
    pieces += _clutter() * (len(pieces) // _PIECES_PER_CLUTTER + 1)
    alone = round(count * _COLLAGE_SHARE)
    order = np.resize(random.permutation(len(shown)), count - alone)
    none = np.zeros((0, 4))
    return [_varied(shown[at], pieces, random, turned) for at in order] + [
        Example("", _collage(pieces, _COLLAGE, random), none, none) for _ in range(alone)
    ]


@cache
def _clutter() -> list[Bytes]:
    """Busy photographs that scikit-image installs, on their sides so that they show no object."""
    folder, pieces = Path(find_spec("skimage").origin).parent / "data", []  # type: ignore[arg-type,union-attr]
    for name in _PHOTOS:
        pixels = read_image((folder / name).read_bytes(), max_side=_CLUTTER_SIDE).pixels
        pieces += [np.rot90(pixels, 1), np.rot90(pixels, 3)]
    return pieces


def _backgrounds(example: Example) -> list[Bytes]:
    """The strips of a picture that lie beside, above and below all of its objects."""
    pixels, boxes = example.pixels, np.vstack([example.boxes, example.avoided])
    if not len(boxes):
        return [pixels] * _WHOLE_PICTURE
    x0, y0 = boxes[:, :2].min(axis=0).astype(int)
    x1, y1 = np.ceil(boxes[:, 2:].max(axis=0)).astype(int)
    return [
        strip
        for strip in (pixels[:y0], pixels[y1:], pixels[:, :x0], pixels[:, x1:])
        if min(strip.shape[:2]) >= _NARROWEST_STRIP
    ]


def _collage(pieces: Sequence[Bytes], shape: tuple[int, int], random: np.random.Generator) -> Bytes:
    """Rows of pieces."""
    canvas, top = np.empty((*shape, 3), np.uint8), 0
    while top < shape[0]:
        left, height = 0, shape[0]
        while left < shape[1]:
            piece = pieces[int(random.integers(len(pieces)))][:, :: random.choice([1, -1])]
            y, x = (
                random.integers(max(1, have - room))
                for have, room in zip(piece.shape[:2], shape, strict=True)
            )
            piece = piece[y:, x:][: shape[0] - top, : shape[1] - left]
            canvas[top : top + len(piece), left : left + piece.shape[1]] = piece
            left, height = left + piece.shape[1], min(height, len(piece))
        top += height
    return canvas


def _varied(
    example: Example, pieces: Sequence[Bytes], random: np.random.Generator, turned: bool
) -> Example:
    box = example.boxes[random.integers(len(example.boxes))]
    size = np.exp(random.uniform(*np.log(_OBJECT_SIZES)))
    zoom, sides = size / np.sqrt(geometry.areas(box)), box[2:] - box[:2]
    angle = random.uniform(0, 360) if turned else 0
    reach = np.full(2, np.hypot(*sides)) if turned else sides
    width, height = np.minimum(zoom * reach + _SURROUNDINGS, _MOST_SIDE).astype(int).tolist()
    mapping = cv2.getRotationMatrix2D((0, 0), angle, zoom) * [[random.choice([1, -1])], [1]]
    mapping[:, 2] = np.array([width, height]) / 2 - mapping[:, :2] @ (box[:2] + box[2:]) / 2
    source = cv2.GaussianBlur(example.pixels, (0, 0), 0.4 / zoom) if zoom < 0.7 else example.pixels
    by_middles = mapping + np.column_stack([np.zeros((2, 2)), mapping[:, :2].sum(axis=1) / 2 - 0.5])
    canvas = _collage(pieces, (height, width), random)
    figure = np.ones(source.shape[:2], np.float32)
    masks = [mask for mask in example.masks if mask is not None]
    if len(masks) == len(example.boxes) and random.random() < _CUT_OUT_SHARE:
        figure = np.any(masks, axis=0).astype(np.float32)
    cover = cv2.warpAffine(figure, by_middles, (width, height))
    layer = cv2.warpAffine(source, by_middles, (width, height), borderMode=cv2.BORDER_REPLICATE)
    canvas = np.asarray(cv2.blendLinear(layer, canvas, cover, 1 - cover), np.uint8)

    def moved(boxes: Doubles) -> Doubles:
        corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ mapping[:, :2].T + mapping[:, 2]
        return np.hstack([corners.min(axis=1), corners.max(axis=1)])

    boxes = moved(example.boxes)
    shown = geometry.areas(geometry.clipped(boxes, (width, height)))
    whole = shown > _WHOLE_OBJECT * geometry.areas(boxes)
    avoided = np.vstack([moved(example.avoided), boxes[~whole]])
    return replace(
        example, pixels=canvas, boxes=boxes[whole], avoided=avoided, masks=(), annotation=None
    )
