"""Labelled facades: ``images/`` beside ``labels/``, checked as a whole before any work starts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self, TypeVar

from shapewise_core.arrays import Bytes
from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.archives import Archive
from shapewise_core.media.class_images import Marked, read_marks
from shapewise_core.media.images import image_size
from shapewise_core.media.labelled_files import LabelledFile, Layout, find_layout
from shapewise_core.media.text_files import read_text
from shapewise_facade_parser import label_files
from shapewise_facade_parser.label_files import Found
from shapewise_facade_parser.merits.maps import check_cover

Result = TypeVar("Result")

_CLASS_LISTS = ("classes.txt", "labelmap.txt")
_MOST_COLOURS = 4096
_LABELMAP_LINE = re.compile(r"([^:]+):(\d{1,3}),(\d{1,3}),(\d{1,3})(?::.*)?")
"""As CVAT exports it."""


@dataclass(frozen=True)
class Dataset:
    """Some of an archive's facades, and the classes that their labels hold."""

    archive: Archive
    entries: Sequence[LabelledFile]
    classes: Found

    @classmethod
    def checked(
        cls, archive: Archive, entries: Sequence[LabelledFile], names: Sequence[str]
    ) -> Self:
        """`names` are as `label_files.find_classes` takes them; by default, the archive's own."""

        def summary(entry: LabelledFile) -> Marked:
            if fault := entry.fault():
                raise InvalidInputError(fault)
            with naming(entry.images[0]):
                size = image_size(archive[entry.images[0]])
            with naming(entry.labels[0]):
                picture = read_marks(archive[entry.labels[0]])
                check_cover(picture.places.shape, size)
                if len(picture.marks) > _MOST_COLOURS:
                    raise InvalidInputError("it has the colours of a photo; save labels as PNG")
            return picture._replace(places=picture.places[:0].copy())

        counts = label_files.census(for_each(summary, entries, "checking labels"))
        return cls(archive, entries, label_files.find_classes(counts, names or _listed(archive)))

    def photo(self, entry: LabelledFile) -> bytes:
        return self.archive[entry.images[0]]

    def labels(self, entry: LabelledFile) -> Bytes:
        """Class numbers, at the label's own size."""
        legend, by_colour, _ = self.classes
        with naming(entry.labels[0]):
            picture = read_marks(self.archive[entry.labels[0]])
            return label_files.class_numbers(picture, legend, by_colour=by_colour)


def layout_of(archive: Archive) -> Layout:
    """The archive's images and labels. Its list of classes is not among the unused files."""
    return find_layout(name for name in archive if not _is_class_list(name))


def for_each(
    function: Callable[[LabelledFile], Result], entries: Sequence[LabelledFile], stage: str
) -> list[Result]:
    """`parallel.map`, with one error that lists every file at fault."""

    def attempt(entry: LabelledFile) -> Result | InvalidInputError:
        try:
            return function(entry)
        except InvalidInputError as error:
            return error.bare()

    outcomes = parallel.map(attempt, entries, stage=stage)
    if faults := [error for error in outcomes if isinstance(error, InvalidInputError)]:
        raise InvalidInputError.listing("the data set cannot be used", faults)
    return [outcome for outcome in outcomes if not isinstance(outcome, InvalidInputError)]


def _is_class_list(name: str) -> bool:
    return PurePosixPath(name).name.casefold() in _CLASS_LISTS


def _listed(archive: Archive) -> list[str]:
    if (name := next(filter(_is_class_list, archive), None)) is None:
        return []
    with naming(name):
        lines = [line.strip() for line in read_text(archive[name]).splitlines()]
    entries = []
    for line in (line for line in lines if line and not line.startswith("#")):
        if match := _LABELMAP_LINE.fullmatch(line):
            line = match[1] + "=#" + "".join(f"{int(level):02x}" for level in match.groups()[1:])
        entries.append(line)
    return entries
