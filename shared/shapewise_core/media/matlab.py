"""The one reader of MATLAB's ``.mat`` files, up to version 7."""

import io
import struct
import zlib
from typing import Any

from shapewise_core.errors import InvalidInputError
from shapewise_core.settings import check_limit, settings

_HEADER = 128
_COMPRESSED = 15


def read_matlab(content: bytes, *, structs_as_objects: bool = False) -> dict[str, Any]:
    """The file's variables, without axes of length 1. Structs are dictionaries by default."""
    from scipy.io import loadmat  # A quarter of a second, which serving need not spend.

    if content.startswith(b"MATLAB 7.3"):
        raise InvalidInputError("MATLAB's format 7.3 is not read; save it with -v7")
    try:
        check_limit("max_file_bytes", _unpacked_size(content), "it unpacks to at least {} bytes")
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


def _unpacked_size(mat: bytes) -> int:
    """The size of the variables, counted no further than the limit."""
    tag = struct.Struct("<II" if mat[_HEADER - 2 : _HEADER] == b"IM" else ">II")
    at, size, most = _HEADER, 0, settings().max_file_bytes
    while at + tag.size <= len(mat) and size <= most:
        element, length = tag.unpack_from(mat, at)
        body = mat[at + tag.size : (at := at + tag.size + length)]
        if element == _COMPRESSED:
            body = zlib.decompressobj().decompress(body, most - size + 1)
        size += len(body)
    return size
