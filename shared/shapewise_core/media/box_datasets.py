"""Data sets of images labelled with boxes: which file describes which image, and is it sound."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from shapewise_core.arrays import Doubles
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError, TooLargeError, naming
from shapewise_core.media import box_annotations as formats
from shapewise_core.media import box_masks
from shapewise_core.media.box_annotations import Mark, Sheet
from shapewise_core.media.images import IMAGE_SUFFIXES, exif_orientation, image_size, read_labels
from shapewise_core.media.labelled_files import Split, unused_note
from shapewise_core.media.text_files import read_json, read_text
from shapewise_core.media.xml_files import read_xml

_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")
_YOLO_FOLDER = re.compile(r"labels|obj_.*_data")
_COMPANION_FOLDERS = {
    **dict.fromkeys(("masks", "pedmasks", "segmentationobject"), "mask"),
    "maps": "map",
    "segmentationclass": "map",
}
_SLACK = 1.0
"""Pixels by which rounding may take a box over the border, unremarked."""


@dataclass(frozen=True)
class BoxedImage:
    """An image of the archive, with its boxes in upright pixels."""

    name: str
    id: int | str
    """As in the COCO file; for other formats, its place in the order of names, from 1."""
    split: Split
    size: tuple[int, int]
    marks: tuple[Mark, ...]
    mask: str = ""
    """The picture of its objects' masks, if it has one."""
    map: str = ""
    """The picture of any other value for each pixel, if it has one."""

    def of(self, label: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.label == label]


def corners(marks: Sequence[Mark]) -> Doubles:
    """(marks, 4)."""
    return np.array([mark.corners for mark in marks], np.float64).reshape(-1, 4)


@dataclass(frozen=True)
class BoxDataset:
    """The usable images of an archive."""

    images: tuple[BoxedImage, ...]
    labels: Mapping[str, int]
    """Each class's id: as in the COCO file, or else its place in the order of names, from 1."""
    notes: tuple[str, ...]
    """Each file or box that was left out or changed, and why."""

    def of(self, split: str) -> list[BoxedImage]:
        """The images of one split, or of ``all``."""
        return [image for image in self.images if split in (image.split, "all")]

    def for_training(self) -> tuple[list[BoxedImage], list[BoxedImage]]:
        """The images to train on, and any to validate on. A lone split is taken for training."""
        if images := self.of("train"):
            return images, self.of("val")
        return self.of("val") or self.of("test"), []


def read_box_dataset(files: Mapping[str, bytes]) -> BoxDataset:
    """Read COCO, CVAT, VOC or YOLO annotations, or else masks: the first that the files hold."""
    return _Reader(files).read()


class _Reader:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.notes: list[str] = []
        self.labels: dict[str, int] = {}
        self.pictures = [name for name in self._ending(*IMAGE_SUFFIXES) if not _companion(name)]
        self.companions = defaultdict(list)
        for name in self._ending(*IMAGE_SUFFIXES):
            if kind := _companion(name):
                self.companions[kind, _path(name).stem.removesuffix(f"_{kind}")].append(name)
        self.by_stem = defaultdict(list)
        for name in self.pictures:
            self.by_stem[_path(name).stem].append(name)

    def read(self) -> BoxDataset:
        sheets = self._coco() or self._xml() or self._yolo() or self._masks()
        listed = self._listed_splits()
        images: dict[str, BoxedImage] = {}
        for sheet in sheets:
            progress.check()
            with self._noting(sheet.source):
                name = self._picture(sheet)
                split = listed.get(_path(name).stem) or _split(sheet, name)
                with naming(name):
                    image = self._checked(sheet, name, split)
                if earlier := images.get(name):
                    image = replace(
                        earlier, marks=tuple(dict.fromkeys(earlier.marks + image.marks))
                    )
                images[name] = image
        if not any(image.marks for image in images.values()):
            summary = "the data set has no usable boxes"
            if not self.notes:
                raise InvalidInputError(
                    f"{summary}; it needs images with COCO, VOC or YOLO labels, or masks"
                )
            raise InvalidInputError.listing(summary, self.notes)
        self.notes += unused_note([name for name in self.pictures if name not in images])
        for label in sorted({mark.label for image in images.values() for mark in image.marks}):
            self.labels.setdefault(label, len(self.labels) + 1)
        spellings: dict[str, str] = {}
        for label in self.labels:
            if (other := spellings.setdefault(label.casefold(), label)) != label:
                self.notes.append(f"{other} and {label} count as two classes: letter case matters.")
        numbered = (
            replace(image, id=number) if image.id == "" else image
            for number, (_, image) in enumerate(sorted(images.items()), 1)
        )
        return BoxDataset(tuple(numbered), self.labels, tuple(self.notes))

    def _ending(self, *suffixes: str) -> list[str]:
        return [name for name in self.files if name.casefold().endswith(suffixes)]

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            yield
        except TooLargeError as error:
            raise TooLargeError(f"{name}: {error}") from error
        except InvalidInputError as error:
            self.notes.append(f"{name}: {error}; left out")

    def _coco(self) -> list[Sheet]:
        found = []
        for name in self._ending(".json"):
            with self._noting(name):
                document = read_json(self.files[name])
                if isinstance(document, dict) and "images" in document:
                    sheets, labels, faults = formats.coco_sheets(name, document)
                    found += sheets
                    self.labels |= labels
                    self.notes += faults
        return found

    def _xml(self) -> list[Sheet]:
        cvat, voc = [], []
        for name in self._ending(".xml"):
            with self._noting(name):
                root = read_xml(self.files[name])
                if root.tag == "annotations":
                    cvat += formats.cvat_sheets(name, root)
                elif root.tag == "annotation":
                    voc.append(formats.voc_sheet(name, root))
        return cvat or voc

    def _yolo(self) -> list[Sheet]:
        lists: dict[str, dict[int, str]] = {}
        for name in filter(formats.names_classes, self.files):
            with naming(name):
                if labels := formats.yolo_labels(name, self.files[name]):
                    lists[name] = labels
        names = [
            name
            for name in self._ending(".txt")
            if not formats.names_classes(name)
            and (
                _path(name).stem in self.by_stem or _YOLO_FOLDER.fullmatch(_path(name).parent.name)
            )
        ]
        sheets, described = [], set()
        for name in names:
            with self._noting(name):
                # Claimed first, so that a damaged file does not turn its image into background.
                described.add(self._picture(Sheet(name, "")))
                # Folders labelled one by one may each number their classes in their own way.
                nearest = max(lists, key=partial(_shared_depth, name), default="")
                sheets.append(formats.yolo_sheet(name, self.files[name], lists.get(nearest, {})))
        # In YOLO, an image among labelled ones that has no file of its own shows no object.
        folders = {_path(name).parent for name in described}
        bare = [n for n in self.pictures if n not in described and _path(n).parent in folders]
        if bare:
            self.notes.append(f"Images without a label file, such as {bare[0]}, are background.")
        return sheets + [Sheet(name, name) for name in bare]

    def _masks(self) -> list[Sheet]:
        sheets = []
        for name in self.pictures:
            if mask := self._beside(name, "mask"):
                progress.check()
                with self._noting(mask):
                    values = read_labels(self.files[mask])
                    boxes = map(box_masks.extent, box_masks.objects_in(values))
                    marks = [Mark("object", tuple(box.tolist())) for box in boxes]
                    sheets.append(Sheet(name, name, marks, (values.shape[1], values.shape[0])))
        return sheets

    def _beside(self, picture: str, kind: str) -> str:
        """The mask or map that has a picture's stem and shares most folders with it."""
        folders = set(_path(picture).parts)
        found = self.companions.get((kind, _path(picture).stem), ())
        return max(found, key=lambda name: len(folders & set(_path(name).parts)), default="")

    def _listed_splits(self) -> dict[str, Split]:
        """By stem, from VOC's ``ImageSets/Main/val.txt`` and Darknet's ``valid.txt``."""
        splits: dict[str, Split] = {}
        for name in self._ending(".txt"):
            path = _path(name)
            if _SPLIT.fullmatch(path.stem) and path.parent.name not in ("action", "layout"):
                with self._noting(name):
                    for line in read_text(self.files[name]).splitlines():
                        entry = _path(line.strip())
                        stem = entry.stem if entry.suffix in IMAGE_SUFFIXES else entry.name
                        if len(self.by_stem.get(stem, ())) == 1:
                            splits[stem] = _split_named(path.stem) or "train"
        return splits

    def _picture(self, sheet: Sheet) -> str:
        """The image that best fits the sheet's name for it and lies nearest to the sheet."""
        source, wanted = _path(sheet.source), _path(sheet.image)
        if sheet.id is None and source.stem in self.by_stem and wanted.stem != source.stem:
            wanted = source  # Renaming both files leaves the old name inside a VOC file.

        def fit(name: str) -> tuple[int, int, int]:
            path = _path(name)
            tail = zip(path.parent.parts[::-1], wanted.parent.parts[::-1], strict=False)
            words = set(source.parent.parts) & set(path.parent.parts)
            same_split = _split_named(str(path.parent)) == _split_named(str(source))
            return sum(a == b for a, b in tail), len(words) + same_split, path.name == wanted.name

        candidates = sorted(self.by_stem.get(wanted.stem, ()), key=fit, reverse=True)
        if not candidates:
            raise InvalidInputError(f"its image {sheet.image or source.stem} is missing")
        if len(candidates) > 1 and fit(candidates[0]) == fit(candidates[1]):
            raise InvalidInputError(f"it could describe {candidates[0]} or {candidates[1]}")
        return candidates[0]

    def _checked(self, sheet: Sheet, name: str, split: Split) -> BoxedImage:
        size = image_size(content := self.files[name])
        boxes, extent = corners(sheet.marks), np.tile(size, 2)
        if sheet.relative:
            boxes *= extent
        elif sheet.size and sheet.size != size:
            boxes = self._refitted(boxes, sheet.size, size, name, content)
            if sheet.size == size[::-1]:  # The outlines would have to be turned as well.
                sheet = replace(sheet, marks=[replace(mark, outline=None) for mark in sheet.marks])
        marks = []
        for mark, box in zip(sheet.marks, boxes, strict=True):
            inside = np.clip(box, 0, extent)
            shown = f"{name}: the {mark.label} box [{', '.join(f'{v:g}' for v in box.round(1))}]"
            if (box[2:] <= box[:2]).any():
                self.notes.append(f"{shown} is empty; left out")
            elif (inside[2:] <= inside[:2]).any():
                self.notes.append(f"{shown} is outside the {size[0]}x{size[1]} image; left out")
            else:
                if np.abs(box - inside).max() > _SLACK:
                    self.notes.append(f"{shown} reaches outside the {size[0]}x{size[1]} image")
                marks.append(replace(mark, corners=tuple(box.tolist())))
        number = "" if sheet.id is None else sheet.id
        beside = self._beside(name, "mask"), self._beside(name, "map")
        return BoxedImage(name, number, split, size, tuple(marks), *beside)

    def _refitted(
        self,
        boxes: Doubles,
        drawn_on: tuple[float, float],
        size: tuple[int, int],
        name: str,
        content: bytes,
    ) -> Doubles:
        """Boxes drawn by a tool that ignored the EXIF orientation, or before a resize."""
        orientation = exif_orientation(content)
        if drawn_on == size[::-1] and orientation in (5, 6, 7, 8):
            boxes = boxes[:, [1, 0, 3, 2]]
            if orientation in (6, 7):
                boxes[:, [0, 2]] = size[0] - boxes[:, [2, 0]]
            if orientation in (7, 8):
                boxes[:, [1, 3]] = size[1] - boxes[:, [3, 1]]
            return boxes
        scales = np.divide(size, drawn_on)
        sizes = f"it is {size[0]}x{size[1]} but was labelled at {drawn_on[0]:g}x{drawn_on[1]:g}"
        if abs(scales[0] / scales[1] - 1) > 0.02:
            raise InvalidInputError(sizes)
        self.notes.append(f"{name}: {sizes}; its boxes are scaled")
        return np.asarray(boxes * np.tile(scales, 2))


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/"))


def _companion(name: str) -> str:
    """``mask`` or ``map`` for a picture that describes another, by the folder that it is in."""
    folders = [folder for folder in _path(name).parent.parts if not _SPLIT.fullmatch(folder)]
    lossless = _path(name).suffix in (".png", ".tif", ".tiff", ".bmp", ".pgm")
    return _COMPANION_FOLDERS.get(folders[-1], "") if folders and lossless else ""


def _shared_depth(name: str, other: str) -> int:
    return len(set(_path(name).parents) & set(_path(other).parents))


def _split_named(path: str) -> Split | None:
    words: list[Split] = _SPLIT.findall(path.casefold())
    return words[-1] if words else None


def _split(sheet: Sheet, image: str) -> Split:
    """A file for many images may name its split; otherwise only folders do."""
    source = _path(sheet.source)
    own = source.stem if sheet.id is not None else ""
    places = own, str(source.parent), str(_path(image).parent)
    return next(filter(None, map(_split_named, places)), "train")
