"""Point lists and cameras, as NumPy, JSON, a spreadsheet or a text editor saves them."""

import io
import json
import re
import zipfile
from typing import Any

import numpy as np

from shapewise_core.arrays import Doubles
from shapewise_core.errors import InvalidInputError, ShapewiseError
from shapewise_core.settings import check_limit

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?:nan|inf)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(?:#|%|//)")
_AXIS = re.compile(r"([xy])(?:[\W_]*(?:px|pixels?|coord\w*|pos\w*)\W*)?", re.IGNORECASE)
_CAMERA_FORMS = "give the 3x4 projection matrix P, or K, R and t"

Line = tuple[int, list[str]]
"""A line's number and its cells."""


def read_points(content: bytes) -> Doubles:
    """(N, 2) points. Columns or keys named x and y may come in any order, and among others."""
    value = _structured(content)
    if value is None:
        return _points_in_table(_lines(content))
    if isinstance(value, dict) and "points" in value:
        value = value["points"]
    elif isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    try:
        if isinstance(value, dict):
            value = np.column_stack([value["x"], value["y"]])
        elif isinstance(value, list):
            value = [(each["x"], each["y"]) if isinstance(each, dict) else each for each in value]
        points = np.asarray(value, np.float64)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InvalidInputError("each point must be [x, y], or an object with x and y") from None
    if points.shape[-1:] != (2,) and points.size:
        raise InvalidInputError(f"the array's shape is {points.shape}; it must be (N, 2)")
    return points.reshape(-1, 2)


def read_camera(content: bytes) -> Doubles:
    """The (3, 4) projection matrix P, which is K [R | t] if the file gives those."""
    value = _structured(content)
    if value is None:
        value = [number for _, cells in _lines(content) for number in _numbers(cells)]
    try:
        if isinstance(value, dict):
            parts = {name.upper(): part for name, part in value.items()}
            if "P" not in parts and {"K", "R", "T"} <= parts.keys():
                value = np.concatenate([np.ravel(parts[name]) for name in "KRT"])
            else:
                (value,) = [parts["P"]] if "P" in parts else parts.values()
        numbers = np.asarray(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInputError(f"it holds no camera; {_CAMERA_FORMS}") from None
    if numbers.shape == (4, 3):
        raise InvalidInputError("the matrix is 4x3; transpose it")
    numbers = numbers.ravel()
    if len(numbers) == 12 or numbers[12:].tolist() == [0, 0, 0, 1]:
        return numbers[:12].reshape(3, 4)
    if len(numbers) == 21:
        intrinsics, rotation = numbers[:18].reshape(2, 3, 3)
        return np.asarray(intrinsics @ np.column_stack([rotation, numbers[18:]]))
    raise InvalidInputError(f"it holds {len(numbers)} numbers; {_CAMERA_FORMS}")


def _structured(content: bytes) -> Any:
    """What a .npy, .npz or JSON file holds. None for other text."""
    try:
        if content.startswith(b"\x93NUMPY"):
            return np.load(io.BytesIO(content))
        if content.startswith(b"PK\x03\x04"):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if not all(member.filename.endswith(".npy") for member in members):
                raise InvalidInputError("it is a workbook or another zip; save it as CSV")
            size = sum(member.file_size for member in members)
            check_limit("max_file_bytes", size, "it unpacks to {} bytes")
            return dict(np.load(io.BytesIO(content)))
    except ShapewiseError:
        raise
    except Exception as error:  # NumPy, zipfile and zlib each have errors of their own.
        raise InvalidInputError(f"the NumPy file is damaged or holds objects ({error})") from None
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list | dict) else None


def _lines(content: bytes) -> list[Line]:
    """Cells are parted by semicolons or tabs, where a comma is the decimal mark; or else by commas
    or spaces. Brackets, as Python and MATLAB print them, are left out."""
    text = content.decode(json.detect_encoding(content), "replace")
    if "\0" in text:
        raise InvalidInputError("it is not text, JSON, .npy or .npz")
    text = re.sub(r"[\])]\s*,?\s*[\[(]|;(?=.*\])", "\n", text.replace("\N{MINUS SIGN}", "-"))
    lines = []
    for number, line in enumerate(
        re.sub(r"[\[\]\"']|^\(|\)$", "", text, flags=re.M).splitlines(), 1
    ):
        line = line.strip(" \N{NO-BREAK SPACE}")
        if re.search(r"[;\t].*\w", line) and not re.search(r",\s", line):
            cells = re.split("[;\t]", line.replace(",", "."))
        else:
            cells = line.rstrip(";").split("," if "," in line else None)
        if any(cells := [cell.strip() for cell in cells]) and not _COMMENT.match(line):
            lines.append((number, cells))
    return lines


def _numbers(cells: list[str]) -> list[float]:
    return [float(word) for cell in cells for word in cell.split() if _NUMBER.fullmatch(word)]


def _points_in_table(lines: list[Line]) -> Doubles:
    columns: list[int] | None = None
    for at, (_, cells) in enumerate(lines):
        axes = {
            found[1].lower(): n for n, cell in enumerate(cells) if (found := _AXIS.fullmatch(cell))
        }
        if len(axes) == 2:
            columns, lines = [axes["x"], axes["y"]], lines[at + 1 :]
            break
    else:
        if lines and not _numbers(lines[0][1]):
            raise InvalidInputError(f"line {lines[0][0]}: a header must name the columns x and y")
    points = []
    for number, cells in lines:
        point = _numbers(
            cells if columns is None else [cells[n] for n in columns if n < len(cells)]
        )
        if len(point) != 2:
            raise InvalidInputError(
                f"line {number} gives {len(point)} numbers for a point; it must give x and y, "
                "or lie under a header that names them"
            )
        points.append(point)
    return np.array(points, np.float64).reshape(-1, 2)
