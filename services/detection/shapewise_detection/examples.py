"""Which classes to learn, and one class's images as the detectors of shape learn from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Ints, size_of
from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media import box_masks
from shapewise_core.media.box_datasets import BoxedImage, corners
from shapewise_core.media.images import read_image, read_labels
from shapewise_core.vision import boxes as geometry

MAX_SIDE = 640
"""Larger pictures are reduced to this, for training and by default for detection."""
_MOST_PIXELS = 40_000_000  # Of the pictures with objects, and again of those without.


@dataclass(frozen=True)
class Example:
    """A picture at its working size, with everything in those pixels. It may show no object."""

    name: str
    pixels: Bytes
    boxes: Doubles
    """(n, 4)."""
    avoided: Doubles
    """Crowds and difficult objects, which are neither objects nor background."""
    masks: tuple[Bools | None, ...] = ()
    """For each box, a mask of the picture's size, if the data set has one."""
    annotation: Ints | None = None
    """The value of each pixel in the picture's file in ``maps/``."""


def boxes_to_learn(
    images: Sequence[BoxedImage],
    labels: Sequence[str],
    fewest: int,
    notes: list[str],
    *,
    named: bool,
) -> dict[str, int]:
    """How many boxes each class has that has enough. One that the user `named` must have."""
    usable = Counter(m.label for each in images for m in each.marks if not (m.crowd or m.difficult))
    too_few = [
        f"{label} has {usable[label]} boxes to train on, and needs {fewest}"
        for label in dict.fromkeys(labels)
        if usable[label] < fewest and (usable[label] or named)
    ]
    counts = {label: usable[label] for label in labels if usable[label] >= fewest}
    if not counts or (named and too_few):
        raise InvalidInputError.listing("there is too little to learn from", too_few + notes)
    notes += [f"{fault}; left out" for fault in too_few]
    return counts


def read_examples(
    files: Mapping[str, bytes], images: Sequence[BoxedImage], label: str, notes: list[str]
) -> list[Example]:
    """As many as fit in memory, evenly spread. A damaged picture or mask is named in `notes`."""

    def read(image: BoxedImage) -> Example | str:
        try:
            with naming(image.name):
                return _example(files, image, label)
        except InvalidInputError as error:
            return f"{error}; left out"

    chosen = []
    for shows_object in (True, False):
        alike = [image for image in images if bool(image.of(label)) == shows_object]
        pixels = sum(np.prod(each.size) * min(1, MAX_SIDE / max(each.size)) ** 2 for each in alike)
        chosen += alike[:: (step := int(pixels // _MOST_PIXELS) + 1)]
        if step > 1:
            kind = "with" if shows_object else "without"
            notes.append(f"{label}: one in {step} of the images {kind} it was used.")
    found = parallel.map(read, chosen, stage=f"{label}: reading")
    notes += [each for each in found if isinstance(each, str)]
    return [each for each in found if isinstance(each, Example)]


def _example(files: Mapping[str, bytes], image: BoxedImage, label: str) -> Example:
    pixels = read_image(files[image.name], max_side=MAX_SIDE).pixels
    size = size_of(pixels)
    marks = image.of(label)
    boxes = corners(marks) * np.tile(np.divide(size, image.size), 2)
    avoided = np.array([mark.crowd or mark.difficult for mark in marks], bool)

    def picture(name: str) -> Ints:
        with naming(name):
            values = read_labels(files[name])
            if abs(values.shape[1] / values.shape[0] * size[1] / size[0] - 1) > 0.02:
                raise InvalidInputError("its shape is not its image's")
        return box_masks.resized(values, size)

    masks: list[Bools | None] = [None] * len(marks)
    if image.mask and marks:
        masks = box_masks.masks_for(picture(image.mask), boxes)
    for index, mark in enumerate(marks):
        if mark.outline and not avoided[index]:
            mask = box_masks.rasterised(mark.outline, boxes[index], size)
            masks[index] = mask if mask.any() else None
    boxes = geometry.clipped(boxes, size)
    return Example(
        image.name,
        pixels,
        boxes[~avoided],
        boxes[avoided],
        tuple(mask for mask, left_out in zip(masks, avoided, strict=True) if not left_out),
        picture(image.map) if image.map and marks else None,
    )
