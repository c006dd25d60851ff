"""Point lists and cameras, as NumPy, JSON, a spreadsheet or a text editor saves them."""

import csv
import json
import re
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.npz import read_npy, read_npz

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?:nan|inf)", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|%|//)")  # Not a spreadsheet's #DIV/0!.
_AXIS = re.compile(r"([xy])(?:[\W_]*(?:px|pixels?|coord\w*|pos\w*)\W*)?", re.IGNORECASE)
_CAMERA_FORMS = "give the 3x4 projection matrix P, or K, R and t"

_LARGEST = 1e18  # So that a camera's products and determinant stay finite.
_MOST_TITLE_LINES = 50
_LONGEST_LINE = 100_000  # The csv module takes no more.


class Line(NamedTuple):
    """One line of a text file."""

    number: int
    cells: list[str]
    remark: bool
    """Whether it is a comment, which can be a header but not data."""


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
        value = _matrix_in_text(_lines(content))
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
    if not (np.abs(numbers := numbers.ravel()) < _LARGEST).all():
        raise InvalidInputError("it holds a number that is huge or not finite")
    if len(numbers) == 12 or numbers[12:].tolist() == [0, 0, 0, 1]:
        return numbers[:12].reshape(3, 4)
    if len(numbers) == 21:
        intrinsics, rotation = numbers[:18].reshape(2, 3, 3)
        return np.asarray(intrinsics @ np.column_stack([rotation, numbers[18:]]))
    raise InvalidInputError(f"it holds {len(numbers)} numbers; {_CAMERA_FORMS}")


def _structured(content: bytes) -> Any:
    """What a .npy, .npz or JSON file holds. None for other text."""
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        return read_npy(content)
    if content.startswith(b"PK\x03\x04"):
        return read_npz(content)
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list | dict) else None


def _lines(content: bytes) -> list[Line]:
    """The lines that hold anything. A row in brackets, as Python prints it, is a line too."""
    text = content.decode(json.detect_encoding(content), "replace").rstrip()
    if "\0" in text:
        raise InvalidInputError("it is not text, JSON, .npy or .npz")
    if "[" in text or text.startswith("(") or len(text.splitlines()) == 1:
        text = re.sub(r"[\])]\s*,?\s*[\[(]|;", "\n", text)
    text = re.sub(r"[\[\]()]", " ", text).replace("\N{MINUS SIGN}", "-")
    last = text.rstrip().rpartition("\n")[2].strip()
    separator = next((mark for mark in ";\t," if mark in last), " ")
    decimal_comma = not re.search(r"\d\.\d", last)
    lines = []
    for number, line in enumerate(text.splitlines(), 1):
        remark = _COMMENT.match(line)
        line = line[remark.end() :] if remark else line
        cells = (
            line.split()
            if separator == " "
            else next(csv.reader([line[:_LONGEST_LINE]], delimiter=separator))
        )
        cells = [
            cell.strip().replace(",", ".") if decimal_comma else cell.strip() for cell in cells
        ]
        if any(cells):
            lines.append(Line(number, cells, bool(remark)))
    return lines


def _numbers(cells: list[str]) -> list[float]:
    return [float(word) for cell in cells for word in cell.split() if _NUMBER.fullmatch(word)]


def _matrix_in_text(lines: list[Line]) -> Doubles:
    """Without titles, which are lines with words and hardly any numbers."""
    rows = []
    for line in lines:
        numbers, words = _numbers(line.cells), " ".join(line.cells).split()
        if not line.remark and len(numbers) >= min(3, len(words)):
            rows.append(numbers)
    return np.array(rows if len(set(map(len, rows))) == 1 else list(chain(*rows)))


def _points_in_table(lines: list[Line]) -> Doubles:
    columns: list[int] | None = None
    for at, line in enumerate(lines[:_MOST_TITLE_LINES]):
        names = (_AXIS.fullmatch(cell) for cell in line.cells)
        axes = {name[1].lower(): column for column, name in enumerate(names) if name}
        if len(axes) == 2:
            columns, lines = [axes["x"], axes["y"]], lines[at + 1 :]
            break
    points: list[list[float]] = []
    for number, cells, _ in (line for line in lines if not line.remark):
        point = _numbers([cells[n] for n in columns if n < len(cells)] if columns else cells)
        if not (point or points or columns):
            raise InvalidInputError(f"line {number}: a header must name the columns x and y")
        if len(point) != 2:
            raise InvalidInputError(
                f"line {number} is not one point: it must hold the numbers x and y, "
                "and anything more needs a header that names those two"
            )
        points.append(point)
    return np.array(points, np.float64).reshape(-1, 2)
