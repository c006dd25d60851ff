"""Boxes as labelling tools write them: COCO JSON, Pascal VOC XML, CVAT XML and YOLO text."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import yaml

from shapewise_core.arrays import Doubles
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.text_files import read_text

Corners = tuple[float, float, float, float]

_LARGEST = 1e12  # Of a coordinate, so that no sum or product of them overflows.


@dataclass(frozen=True)
class Mark:
    """One box, as x0, y0, x1, y1 with exclusive ends."""

    label: str
    corners: Corners
    crowd: bool = False
    difficult: bool = False
    outline: Any = field(default=None, compare=False)
    """Polygons (n, 2) in fractions of the box, or COCO's run lengths for the whole image."""


@dataclass(frozen=True)
class Sheet:
    """What one annotation file says of one image."""

    source: str
    image: str
    """The image's path as the tool knew it. It is only ever compared with names in the archive."""
    marks: list[Mark] = field(default_factory=list)
    size: tuple[float, float] | None = None
    """The width and height that the boxes were drawn on."""
    relative: bool = False
    """Whether corners are fractions of the image's sides."""
    id: int | str | None = None


def coco_sheets(source: str, document: Any) -> tuple[list[Sheet], dict[str, int], list[str]]:
    """A sheet for each image, the id of each label, and the annotations that could not be used."""
    with _malformed("COCO"):
        labels = {each["id"]: _label(each["name"]) for each in document["categories"]}
        ids = {label: _id(int(number)) for number, label in labels.items()}
        sheets = {}
        for image in document["images"]:
            size = _size(image.get("width"), image.get("height"))
            name, key = str(image["file_name"]), image["id"]
            own_id = _id(int(key)) if isinstance(key, int | float) else str(key)
            sheets[key] = Sheet(source, name, [], size, id=own_id)
        annotations = list(document.get("annotations", ()))
    faults = []
    for number, each in enumerate(annotations):
        try:
            with _malformed("COCO"):
                if each["image_id"] not in sheets or each["category_id"] not in labels:
                    raise InvalidInputError("its image or category is not listed")
                x, y, width, height = map(_number, each["bbox"])
                corners, crowd = (x, y, x + width, y + height), bool(int(each.get("iscrowd") or 0))
                outline = each.get("segmentation")
                if isinstance(outline, list):
                    outline = _polygons(outline, corners)
                sheets[each["image_id"]].marks.append(
                    Mark(labels[each["category_id"]], corners, crowd, outline=outline)
                )
        except InvalidInputError as error:
            faults.append(f"{source}: annotation {number + 1} is left out: {error}")
    return list(sheets.values()), ids, faults


def voc_sheet(source: str, root: Element) -> Sheet:
    """Whole numbers count pixels from 1, ends included. CVAT's decimals are coordinates."""
    with _malformed("VOC"):
        marks = []
        for each in root.findall("object"):
            texts = [each.findtext(f"bndbox/{tag}", "") for tag in ("xmin", "ymin", "xmax", "ymax")]
            x0, y0, x1, y1 = map(_number, texts)
            if not any("." in text for text in texts):
                x0, y0 = (start - 1 if start >= 1 else start for start in (x0, y0))
            difficult = each.findtext("difficult", "").strip().lower() in ("1", "true")
            label = _label(each.findtext("name"))
            marks.append(Mark(label, (x0, y0, x1, y1), difficult=difficult))
        size = _size(root.findtext("size/width"), root.findtext("size/height"))
    return Sheet(source, root.findtext("filename", "").strip(), marks, size)


def cvat_sheets(source: str, root: Element) -> list[Sheet]:
    """CVAT's own format for images. A polygon counts as the box around it."""
    sheets = []
    with _malformed("CVAT"):
        for image in root.findall("image"):
            marks = []
            for shape in image:
                if shape.tag == "box":
                    numbers = [shape.attrib[name] for name in ("xtl", "ytl", "xbr", "ybr")]
                elif shape.tag == "polygon":
                    numbers = shape.attrib["points"].replace(";", ",").split(",")
                else:
                    continue
                corners = _extent(list(map(_number, numbers)))
                outline = _polygons([numbers], corners)
                marks.append(Mark(_label(shape.attrib["label"]), corners, outline=outline))
            size = _size(image.get("width"), image.get("height"))
            sheets.append(Sheet(source, image.attrib["name"], marks, size))
    return sheets


def yolo_sheet(source: str, content: bytes, labels: Mapping[int, str]) -> Sheet:
    """A line holds a class and a centre and size, or a polygon. Unnamed classes are numbered."""
    marks = []
    for number, line in enumerate(read_text(content).splitlines(), 1):
        if not line.strip():
            continue
        with _malformed(f"YOLO at line {number}"):
            index, *numbers = map(_number, line.split())
            if len(numbers) >= 6 and len(numbers) % 2 == 0:
                corners = _extent(numbers)
                outline = _polygons([numbers], corners)
            else:
                outline = None
                x, y, width, height = numbers[:4]
                corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        if labels and index not in labels:
            raise InvalidInputError(f"line {number} has class {index:g}, which has no name")
        marks.append(Mark(labels.get(int(index), f"{index:g}"), corners, outline=outline))
    return Sheet(source, "", marks, relative=True)


def names_classes(name: str) -> bool:
    """Whether a file of this name may list a YOLO data set's classes."""
    path = PurePosixPath(name.casefold())
    return path.name == "classes.txt" or path.suffix in (".names", ".labels", ".yaml", ".yml")


def yolo_labels(name: str, content: bytes) -> dict[int, str]:
    """The classes in such a file, by number."""
    if not name.casefold().endswith((".yaml", ".yml")):
        return dict(enumerate(map(str.strip, read_text(content).rstrip().splitlines())))
    with _malformed("YAML"):
        # The base loader leaves every scalar as text: a class may be called "no" or "1.0".
        document = yaml.load(read_text(content), yaml.BaseLoader)
        names = document.get("names", []) if isinstance(document, dict) else []
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): _label(label.strip()) for number, label in pairs}


@contextmanager
def _malformed(kind: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except KeyError as error:
        raise InvalidInputError(f"not valid {kind}: {error} is missing") from error
    except (
        AttributeError,
        OverflowError,
        TypeError,
        ValueError,
        RecursionError,
        yaml.YAMLError,
    ) as error:
        raise InvalidInputError(f"not valid {kind} ({error})") from error


def _label(name: Any) -> str:
    """However its accents were typed or escaped. Half of a surrogate pair fails to encode."""
    if name is None or not (text := str(name).strip().encode().decode()):
        raise InvalidInputError("a class has no name")
    return unicodedata.normalize("NFC", text)


def _id(number: int) -> int:
    if number.bit_length() > 63:
        raise ValueError("an id has more than 63 bits")
    return number


def _number(value: Any) -> float:
    if not abs(number := float(str(value))) < _LARGEST:
        raise ValueError(f"{value} is huge or not a finite number")
    return number


def _size(width: Any, height: Any) -> tuple[float, float] | None:
    size = _number(width or 0), _number(height or 0)
    return size if min(size) >= 1 else None


def _polygons(polygons: Sequence[Any], corners: Corners) -> list[Doubles]:
    """Those that are sound. The box is of use without them."""
    start, sides, found = np.array(corners[:2]), np.subtract(corners[2:], corners[:2]), []
    for numbers in polygons if sides.min() > 0 else ():
        with suppress(OverflowError, TypeError, ValueError), np.errstate(all="ignore"):
            points = (np.array(numbers, np.float64).reshape(-1, 2) - start) / sides
            if len(points) >= 3 and np.isfinite(points).all():
                found.append(points)
    return found


def _extent(numbers: Sequence[float]) -> Corners:
    return min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])
