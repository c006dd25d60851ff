"""Which label file belongs to which image, and to which split, from their paths alone.

``images/`` lies beside ``labels/``, at any depth, and the files in them share their stems. A split
folder may come before or after: ``train/images/a.jpg`` or ``images/train/a.jpg``.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import IMAGE_SUFFIXES

Split = Literal["train", "val", "test"]

_IMAGE_FOLDERS = {"images", "imgs"}
_LABEL_FOLDERS = {"labels", "groundtruth", "ground_truth", "gt", "masks"}
_LABEL_SUFFIXES = IMAGE_SUFFIXES | {".mat"}
SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class LabelledFile:
    """The files that share one stem. A sound entry has one of each."""

    name: str
    """The stem, after as much of its path as tells it from the others."""
    split: Split
    """Files outside any split folder count as ``train``."""
    images: tuple[str, ...]
    labels: tuple[str, ...]

    def fault(self, *, needs_image: bool = True) -> str | None:
        """What is missing or doubled."""
        if not self.labels:
            return f"{self.images[0]}: no label has its name"
        if needs_image and not self.images:
            return f"{self.labels[0]}: no image has its name"
        for files in (self.labels, self.images if needs_image else ()):
            if len(files) > 1:
                return f"{' and '.join(files)} share a name; keep one"
        return None


@dataclass(frozen=True)
class Layout:
    """The labelled files of a data set."""

    entries: tuple[LabelledFile, ...]
    notes: tuple[str, ...]
    """What else the data set holds, which is not used."""

    def of(self, split: str) -> list[LabelledFile]:
        """The entries of one split, or of ``all``."""
        return [entry for entry in self.entries if split in (entry.split, "all")]


class _Place(NamedTuple):
    is_image: bool
    root: tuple[str, ...]
    """The folders above both the split's and the images' or labels'."""
    split: Split | None
    key: tuple[str, ...]
    """The path without that one folder and the suffix, in lower case."""


def find_layout(names: Iterable[str], *, labels_alone: bool = False) -> Layout:
    """Pair up an archive's files. With `labels_alone`, a bare folder of labels will do too."""
    names = list(names)
    places = {name: place for name in names if (place := _place(name))}
    if labels_alone and all(place.is_image for place in places.values()):
        places = {name: place for name in names if (place := _place(f"labels/{name}"))}
    if all(place.is_image for place in places.values()):
        raise InvalidInputError(
            "the data set has no labels; it needs a folder images/ beside a folder labels/ whose "
            "PNG or .mat files have the same stems"
        )
    # BSDS500's download has a second, unsplit copy of five test images in bench/.
    if split_roots := {place.root for place in places.values() if place.split}:
        places = {name: place for name, place in places.items() if place.root in split_roots}

    groups = defaultdict(list)
    for name, place in places.items():
        groups[place.key].append(name)
    stems = [PurePosixPath(files[0]).stem for files in groups.values()]
    unique = len(set(stems)) == len(stems)
    entries = tuple(
        LabelledFile(
            name=stem if unique else "/".join([*key[:-1], stem]),
            split=places[files[0]].split or "train",
            images=tuple(name for name in files if places[name].is_image),
            labels=tuple(name for name in files if not places[name].is_image),
        )
        for stem, (key, files) in zip(stems, groups.items(), strict=True)
    )
    return Layout(entries, unused_note([name for name in names if name not in places]))


def unused_note(names: list[str], *, most: int = 5) -> tuple[str, ...]:
    """A sentence that names files which were left out, if there are any."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return (f"Not used: {', '.join(names[:most])}{rest}.",) if names else ()


def _place(name: str) -> _Place | None:
    path = PurePosixPath(name.casefold())
    folders = path.parts[:-1]
    roles = [at for at, folder in enumerate(folders) if folder in _IMAGE_FOLDERS | _LABEL_FOLDERS]
    if not roles:
        return None
    role = roles[-1]
    is_image = folders[role] in _IMAGE_FOLDERS
    if path.suffix not in (IMAGE_SUFFIXES if is_image else _LABEL_SUFFIXES):
        return None
    key = (*folders[:role], *folders[role + 1 :], path.stem)
    splits = [at for at, folder in enumerate(folders) if folder in SPLITS]
    if not splits:
        return _Place(is_image, folders[:role], None, key)
    return _Place(is_image, folders[: min(role, splits[-1])], SPLITS[folders[splits[-1]]], key)
