"""Data sets of images labelled with curves: boundaries or symmetry axes.

A set is checked whole before it is used. After that only its curves stay in memory, and each
photo is decoded when it is asked for.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from shapewise_core.arrays import Bools, Bytes, Ints
from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_labels import Drawing, LabelKind, read_drawing
from shapewise_core.media.images import read_image
from shapewise_core.media.labelled_files import LabelledFile
from shapewise_core.media.object_masks import axes_and_outlines
from shapewise_core.vision.skeletons import skeleton


@dataclass(frozen=True)
class CurveExample:
    """An image, (H, W, 3) RGB, and the thin curves that each of K people drew on it, (K, H, W)."""

    name: str
    pixels: Bytes
    curves: Bools
    outlines: Bools | None = None
    """Where the curves are the axes of known regions, those regions' outlines, (K, H, W)."""


@dataclass(frozen=True)
class CheckedLabel:
    """A label that has been read, kept as the flat indices of its curves' pixels."""

    entry: LabelledFile
    shape: tuple[int, ...]
    indices: Ints
    guess: LabelKind
    outline_indices: Ints | None = None

    def curves(self) -> Bools:
        """(K, H, W)."""
        return self._drawn(self.indices)

    def outlines(self) -> Bools | None:
        """(K, H, W), if the curves are the axes of regions."""
        return None if self.outline_indices is None else self._drawn(self.outline_indices)

    def _drawn(self, indices: Ints) -> Bools:
        curves = np.zeros(self.shape, np.bool_)
        curves.flat[indices] = True
        return curves


class CurveDataset(Sequence[CurveExample]):
    """Checked examples at their working size. Threads may share one."""

    def __init__(self, archive: Archive, labels: Sequence[CheckedLabel]) -> None:
        self._archive = archive
        self._labels = labels

    def __len__(self) -> int:
        return len(self._labels)

    @overload
    def __getitem__(self, index: int) -> CurveExample: ...
    @overload
    def __getitem__(self, index: slice) -> "CurveDataset": ...
    def __getitem__(self, index: int | slice) -> "CurveExample | CurveDataset":
        if isinstance(index, slice):
            return CurveDataset(self._archive, self._labels[index])
        label = self._labels[index]
        photo = read_image(self._archive[label.entry.images[0]], max_side=max(label.shape[1:]))
        return CurveExample(label.entry.name, photo.pixels, label.curves(), label.outlines())


def check_labels(
    archive: Archive,
    entries: Sequence[LabelledFile],
    *,
    kind: LabelKind = "auto",
    axes: bool = False,
    max_side: int | None = None,
    with_images: bool = True,
) -> list[CheckedLabel]:
    """Read every label and image, or raise one error that lists all the files at fault.

    Labels are reduced with their images to `max_side`. Without images they keep their size.
    Regions give their outlines or, with `axes`, their medial axes.
    """

    def check(entry: LabelledFile) -> CheckedLabel | list[str | Exception]:
        if fault := entry.fault(needs_image=with_images):
            return [fault]
        faults: list[str | Exception] = []
        try:
            with naming(entry.labels[0]):
                drawing = read_drawing(archive[entry.labels[0]], kind=kind, axes=axes)
        except InvalidInputError as error:
            faults.append(error.bare())
        if with_images:
            try:
                with naming(entry.images[0]):
                    photo = read_image(archive[entry.images[0]], max_side=max_side)
            except InvalidInputError as error:
                faults.append(error.bare())
            if not faults and (fault := _size_fault(entry, photo.size, drawing.curves)):
                faults.append(fault)
        if faults:
            return faults
        shape = photo.pixels.shape[:2] if with_images else drawing.curves.shape[1:]
        return _packed(entry, drawing, shape, axes)

    outcomes = parallel.map(check, entries, stage="checking the data set")
    labels = [outcome for outcome in outcomes if isinstance(outcome, CheckedLabel)]
    faults = [fault for outcome in outcomes if isinstance(outcome, list) for fault in outcome]
    if faults := [*faults, *_odd_ones_out(labels)]:
        raise InvalidInputError.listing("the data set cannot be used", faults)
    if not any(len(label.indices) for label in labels):
        raise InvalidInputError("every label is blank")
    return labels


def _packed(
    entry: LabelledFile, drawing: Drawing, shape: tuple[int, ...], axes: bool
) -> CheckedLabel:
    if axes and drawing.regions:
        layers = [axes_and_outlines(regions, shape) for regions in drawing.regions]
        curves, outlines = np.stack(layers, axis=1)
        return CheckedLabel(entry, curves.shape, _indices(curves), "auto", _indices(outlines))
    curves = _reduced(drawing.curves, shape)
    return CheckedLabel(entry, curves.shape, _indices(curves), drawing.guess)


def _indices(curves: Bools) -> Ints:
    return np.flatnonzero(curves).astype(np.int32)


def _size_fault(entry: LabelledFile, size: tuple[int, int], curves: Bools) -> str | None:
    _, height, width = curves.shape
    if (width, height) == size:
        return None
    remedy = "; draw it on the photo as viewers show it, upright" if (height, width) == size else ""
    label, image = entry.labels[0], entry.images[0]
    return f"{label} is {width}x{height} but {image} is {size[0]}x{size[1]}{remedy}"


def _reduced(curves: Bools, shape: tuple[int, ...]) -> Bools:
    """Each curve pixel marks the smaller pixel that it falls in, so that no curve breaks."""
    if curves.shape[1:] == shape:
        return curves
    layer, y, x = np.unravel_index(np.flatnonzero(curves), curves.shape)
    small = np.zeros((len(curves), *shape), np.bool_)
    rows = (2 * y + 1) * shape[0] // (2 * curves.shape[1])
    small[layer, rows, (2 * x + 1) * shape[1] // (2 * curves.shape[2])] = True
    return np.array([skeleton(one) for one in small])


def _odd_ones_out(labels: Sequence[CheckedLabel]) -> list[str]:
    """A mask of a thin thing looks like a line, so guesses that disagree cannot be trusted."""
    guesses = Counter(label.guess for label in labels if label.guess != "auto")
    if len(guesses) < 2:
        return []
    (usual, _), (odd, _) = guesses.most_common()
    return [
        f"{label.entry.labels[0]} looks like {odd} but others look like {usual}; if it is right, "
        f"say labels={usual}"
        for label in labels
        if label.guess == odd
    ]
