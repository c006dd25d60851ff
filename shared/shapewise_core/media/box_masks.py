"""The mask of each boxed object: from its polygons or COCO run lengths, or from a picture."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bools, Doubles, Ints
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.curve_labels import flat
from shapewise_core.settings import check_limit
from shapewise_core.vision import boxes as geometry

_SUBPIXEL_BITS = 4
_FAR = 1e5  # Pixels. Beyond any picture at its working size, and within 32 bits.
_MOST_OBJECTS = 256
_LEAST_SHARE = 0.1  # Of the largest region. A smaller one is a speck, or a piece cut off it.
_LEAST_AGREEMENT = 0.7
_COUNT = re.compile("[P-o]{0,6}[0-O]")


def rasterised(outline: Any, box: Doubles, size: tuple[int, int]) -> Bools:
    """A `Mark.outline` as a mask of this width and height, in whose pixels `box` is given."""
    try:
        if isinstance(outline, dict):
            return resized(_decoded(outline), size).astype(bool)
        canvas = np.zeros(size[::-1], np.uint8)
        for polygon in outline:  # One by one, or overlaps would become holes.
            corners = box[:2] + np.clip(polygon, -1, 2) * (box[2:] - box[:2]) - 0.5
            points = np.rint(corners.clip(-_FAR, _FAR) * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.fillPoly(canvas, [points], 1, shift=_SUBPIXEL_BITS)
    except InvalidInputError:
        raise
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise InvalidInputError(f"its segmentation is not valid COCO ({error})") from error
    return canvas.astype(bool)


def _decoded(rle: dict[str, Any]) -> NDArray[np.uint8]:
    """Not by pycocotools, which fills what short counts leave out with whatever memory held."""
    height, width = map(int, rle["size"])
    check_limit("max_pixels", height * width, "a mask has {} pixels")
    counts = _expanded(rle["counts"]) if isinstance(rle["counts"], str) else rle["counts"]
    if min(height, width) < 1 or min(counts) < 0 or sum(counts) != height * width:
        raise ValueError("its counts do not add up to its size")
    return np.repeat(np.arange(len(counts)).astype(np.uint8) & 1, counts).reshape(width, height).T


def _expanded(text: str) -> list[int]:
    """A count is a signed number, five bits to a letter; from the fourth on, a difference."""
    if not re.fullmatch(f"(?:{_COUNT.pattern})++", text):
        raise ValueError("its counts are damaged or cut short")
    counts: list[int] = []
    for word in _COUNT.findall(text):
        bits = 5 * len(word)
        count = sum((ord(letter) - ord("0") & 31) << 5 * at for at, letter in enumerate(word))
        count -= count >> (bits - 1) << bits
        counts.append(count + (counts[-2] if len(counts) > 2 else 0))
    return counts


def run_lengths(patch: Bools, corner: Sequence[int], size: tuple[int, int]) -> str:
    """COCO's compressed ``counts`` for a mask that is empty but for a patch at (x, y)."""
    from pycocotools import mask as coco

    columns, rows = np.nonzero(np.diff(patch.T, prepend=False, append=False))
    changes = (columns + corner[0]) * size[1] + rows + corner[1]
    places, repeats = np.unique(changes, return_counts=True)  # A run may go on in the next column.
    ends = places[(repeats == 1) & (places < size[0] * size[1])]
    counts = np.diff(ends, prepend=0, append=size[0] * size[1]).tolist()
    rle: Any = {"size": size[::-1], "counts": counts}
    return str(coco.frPyObjects(rle, size[1], size[0])["counts"].decode())


def resized(values: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """By the nearest pixel, so that no new values appear."""
    rows, columns = (
        (np.arange(new) + 0.5) * old // new
        for new, old in zip(size[::-1], values.shape, strict=True)
    )
    return np.asarray(values[np.ix_(rows.astype(int), columns.astype(int))])


def objects_in(values: Ints) -> Iterator[Bools]:
    """A mask for each value but 0. If there is only one such value, for each separate region.

    Shades along a smoothed edge, and VOC's border, fill no area and are left out.
    """
    found = np.setdiff1d(values[flat(values)], 0)
    if len(found) > _MOST_OBJECTS:
        raise InvalidInputError("it has too many values to be a mask of objects")
    if len(found) > 1 and found[-1] == 255 and found[-2] < 128:
        found = found[:-1]
    if len(found) != 1:
        return (values == value for value in found)
    figure = values == found[0] if found[0] < values.max() else values > found[0] // 2
    _, regions, stats, _ = cv2.connectedComponentsWithStats(figure.astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    if len(kept := np.flatnonzero(areas >= _LEAST_SHARE * areas.max(initial=0))) > _MOST_OBJECTS:
        raise InvalidInputError(f"it has {len(kept):,} objects; the limit is {_MOST_OBJECTS}")
    return (regions == index + 1 for index in kept)


def extent(mask: Bools) -> Doubles:
    """The box around a mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([x, y, x + width, y + height], np.float64)


def masks_for(values: Ints, boxes: Doubles) -> list[Bools | None]:
    """For each box, the object of a mask picture that fits it; or else whatever lies inside it."""
    if not (objects := list(objects_in(values))):
        return [None] * len(boxes)
    everything, masks = np.any(objects, axis=0), []
    agreements = geometry.overlaps(boxes, np.array(list(map(extent, objects))))
    for box, agreement in zip(np.rint(boxes).clip(0).astype(int), agreements, strict=True):
        mask, window = np.zeros_like(everything), np.s_[box[1] : box[3], box[0] : box[2]]
        fits = agreement.max() >= _LEAST_AGREEMENT
        mask[window] = (objects[agreement.argmax()] if fits else everything)[window]
        masks.append(mask if mask.any() else None)
    return masks
