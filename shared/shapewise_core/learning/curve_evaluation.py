"""The BSDS benchmark on a data set of curves, for a detector or for maps made elsewhere."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from shapewise_core.arrays import Bytes, Floats, Longs
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.splits import choose_split
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_datasets import (
    CheckedLabel,
    CurveDataset,
    CurveExample,
    check_labels,
)
from shapewise_core.media.curve_labels import LabelKind
from shapewise_core.media.images import IMAGE_SUFFIXES, read_map
from shapewise_core.media.labelled_files import LabelledFile, find_layout, unused_note
from shapewise_core.vision.curve_benchmark import (
    THRESHOLDS,
    TOLERANCE,
    CurveScores,
    check_protocol,
    count_matches,
    summarise,
)
from shapewise_core.vision.thinning import suppress_non_maxima

Finder = Callable[[Bytes], Floats]
"""Gives the (H, W) strength of the thin curves in (H, W, 3) RGB pixels."""

_PAPER = 0.75  # A map whose median is brighter has dark lines on white.


@dataclass(frozen=True)
class Evaluation:
    """Scores, and what they were measured on."""

    scores: CurveScores
    split: str
    notes: tuple[str, ...]
    """Files that were not used, and maps that were inverted."""


def evaluate_detector(
    dataset: Archive,
    find: Finder,
    *,
    split: str = "",
    labels: LabelKind = "auto",
    axes: bool = False,
    thresholds: int = THRESHOLDS,
    tolerance: float = TOLERANCE,
    max_side: int | None = None,
) -> Evaluation:
    """Run a detector on a data set's images and score it against their labels.

    `split` is ``train``, ``val``, ``test`` or ``all``; by default the first of ``test``, ``val``
    and ``all`` that there is. `labels` says whether label pictures hold ``lines`` or ``regions``,
    and `axes` that regions stand for their medial axes and not their outlines. `tolerance` is the
    matching distance, as a fraction of the diagonal. Photos and labels are reduced to `max_side`.
    """
    check_protocol(thresholds, tolerance)
    layout = find_layout(dataset)
    entries = layout.of(split := choose_split(split, layout.of))
    with progress.portion(0, 0.2):
        checked = check_labels(dataset, entries, kind=labels, axes=axes, max_side=max_side)
    with progress.portion(0.2, 1):
        examples = CurveDataset(dataset, checked)
        scores = score(find, examples, thresholds=thresholds, tolerance=tolerance)
    return Evaluation(scores, split, layout.notes)


def score(
    find: Finder,
    examples: Sequence[CurveExample],
    *,
    thresholds: int = THRESHOLDS,
    tolerance: float = TOLERANCE,
) -> CurveScores:
    """Score what `find` gives for each example."""

    def count(index: int) -> tuple[str, Longs]:
        example = examples[index]
        with naming(example.name):
            strength = find(example.pixels)
            counts = count_matches(
                strength, example.curves, thresholds=thresholds, tolerance=tolerance
            )
        return example.name, counts

    return summarise(dict(parallel.map(count, range(len(examples)), stage="scoring")))


def evaluate_maps(
    dataset: Archive,
    maps: Archive,
    *,
    thin: bool = False,
    split: str = "",
    labels: LabelKind = "auto",
    axes: bool = False,
    thresholds: int = THRESHOLDS,
    tolerance: float = TOLERANCE,
) -> Evaluation:
    """Score grey pictures, named and sized as the labels, in which white is a sure curve.

    The data set needs no images, and may be a bare folder of labels. As in the official benchmark
    the maps are scored as they are; `thin` first suppresses their non-maxima, which a network's
    raw output needs. The other options are those of `evaluate_detector`.
    """
    check_protocol(thresholds, tolerance)
    layout = find_layout(dataset, labels_alone=True)
    entries = layout.of(split := choose_split(split, layout.of))
    names = _find_maps(maps, entries)
    with progress.portion(0, 0.2):
        checked = check_labels(dataset, entries, kind=labels, axes=axes, with_images=False)
    inverted = []

    def read(name: str) -> Floats:
        strength = np.nan_to_num(read_map(maps[name]), copy=False)
        if np.median(strength[::4, ::4]) > _PAPER:
            inverted.append(name)
            strength = 1 - strength
        return suppress_non_maxima(strength) if thin else strength

    def count(label: CheckedLabel) -> Longs | str:
        name = names[label.entry.name]
        try:
            with naming(name):
                return count_matches(
                    read(name), label.curves(), thresholds=thresholds, tolerance=tolerance
                )
        except InvalidInputError as error:
            return str(error)

    with progress.portion(0.2, 1):
        outcomes = dict(zip(names, parallel.map(count, checked, stage="scoring"), strict=True))
    if faults := [fault for fault in outcomes.values() if isinstance(fault, str)]:
        raise InvalidInputError.listing("some maps cannot be scored", faults)
    counts = {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, str)}
    if not any(image[:, 3].any() for image in counts.values()):
        raise InvalidInputError("every map is all but black; scale them so that white is certain")
    notes = layout.notes + unused_note(sorted(set(maps) - set(names.values())))
    if inverted:
        notes += (f"Dark lines on white, and so inverted: {len(inverted)} of the maps.",)
    return Evaluation(summarise(counts), split, notes)


def _find_maps(maps: Archive, entries: Sequence[LabelledFile]) -> dict[str, str]:
    """Each entry's map: the file with its stem or, of several, with its folders too."""
    by_stem = defaultdict(list)
    for path in map(PurePosixPath, maps):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            by_stem[path.stem.casefold()].append(path)
    names, faults = {}, []
    for entry in entries:
        own = PurePosixPath((*entry.labels, *entry.images)[0])
        shared = {
            str(path): len(set(path.parent.parts) & set(own.parent.parts))
            for path in by_stem[own.stem.casefold()]
        }
        match [name for name in shared if shared[name] == max(shared.values())]:
            case [name]:
                names[entry.name] = name
            case []:
                faults.append(f"{own}: no map has its name")
            case several:
                faults.append(f"{own}: {' and '.join(several)} both have its name; keep one")
    if faults:
        raise InvalidInputError.listing("the maps do not fit the labels", faults)
    return names
