"""The one reader of MATLAB's ``.mat`` files, up to version 7.

SciPy's compiled reader trusts the file: a wrong type crashes the process, and a wrong shape is
allocated before anything is read. So the file's structure is walked first.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from shapewise_core.errors import InvalidInputError
from shapewise_core.settings import check_limit, settings

_HEADER, _TAG = 128, 8
_COMPRESSED = 15
_PLAIN_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
_COMPLEX = 0x800
_MOST_BLANKS = 4096  # Entries that an array may declare without holding anything for them.


def read_matlab(content: bytes, *, structs_as_objects: bool = False) -> dict[str, Any]:
    """The file's variables, without axes of length 1. Structs are dictionaries by default."""
    from scipy.io import loadmat  # A quarter of a second, which serving need not spend.

    if content.startswith(b"MATLAB 7.3"):
        raise InvalidInputError("MATLAB's format 7.3 is not read; save it with -v7")
    try:
        _check_file(content)
        variables = loadmat(
            io.BytesIO(content),
            squeeze_me=True,
            struct_as_record=False,
            simplify_cells=not structs_as_objects,
        )
    except InvalidInputError:
        raise
    except Exception as error:  # SciPy's reader fails in many ways.
        raise InvalidInputError(f"the MATLAB file is truncated or damaged ({error})") from error
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _check_file(content: bytes) -> None:
    order = "<" if content[_HEADER - 2 : _HEADER] == b"IM" else ">"
    size, most = 0, settings().max_file_bytes
    for kind, body in _elements(memoryview(content)[_HEADER:], order, padded=False):
        if kind == _COMPRESSED:
            body = memoryview(zlib.decompressobj().decompress(body, most - size + 1))
        check_limit("max_file_bytes", size := size + len(body), "it unpacks to at least {} bytes")
        _check_matrix(next(_elements(body, order))[1] if kind == _COMPRESSED else body, order)


def _elements(
    data: memoryview, order: str, *, padded: bool = True
) -> Iterator[tuple[int, memoryview]]:
    """The type and the body of each. A body of up to four bytes may lie in its tag."""
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, at)
        at += _TAG
        if short := kind >> 16:
            yield kind & 0xFFFF, data[at - 4 : at][:short]
            continue
        if at + length > len(data):
            raise ValueError("an array ends early")
        yield kind, data[at : at + length]
        at += length + padded * (-length % _TAG)


def _check_matrix(body: memoryview, order: str) -> None:
    """It must hold just the elements that its class and shape call for."""
    if not body:
        return
    parts = list(_elements(body, order))
    flags, _ = struct.unpack(f"{order}II", parts[0][1])
    kind = flags & 0xFF
    if kind == _OPAQUE:
        plain, nested = 4, 1
    else:
        count = math.prod(struct.unpack(f"{order}{len(parts[1][1]) // 4}I", parts[1][1]))
        if kind != _SPARSE and count > max(len(body), _MOST_BLANKS):
            raise ValueError("an array is shorter than its shape")
        if kind in (_STRUCT, _OBJECT):
            plain = 5 if kind == _STRUCT else 6
            (name_length,) = struct.unpack(f"{order}I", parts[plain - 2][1])
            nested = count * (len(parts[plain - 1][1]) // name_length)
        elif kind in (_CELL, _FUNCTION):
            plain, nested = 3, count if kind == _CELL else 1
        else:
            plain, nested = (6 if kind == _SPARSE else 4) + bool(flags & _COMPLEX), 0
    types = [each for each, _ in parts]
    if len(parts) != plain + nested or not _PLAIN_TYPES.issuperset(types[:plain]):
        raise ValueError("an array does not hold what its header says")
    for _, inner in parts[plain:]:
        _check_matrix(inner, order)
