"""Arrays as a file that ``numpy.load`` opens."""

import io
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.archives import Archive

_LARGE_BYTES = 8 << 20


def encode_npz(**arrays: Any) -> bytes:
    """Only large arrays that are mostly zero are deflated: others are sooner sent as they are."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", compresslevel=1) as archive:
        for name, values in arrays.items():
            array = np.asarray(values)
            sparse = array.nbytes > _LARGE_BYTES and (array.flat[::101] == 0).mean() > 0.75
            archive.compression = zipfile.ZIP_DEFLATED if sparse else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return file.getvalue()


def decode_npz(content: bytes) -> dict[str, NDArray[Any]]:
    """The arrays of a file that `encode_npz` wrote."""
    return dict(np.load(io.BytesIO(content)))


def read_npz(content: bytes) -> dict[str, NDArray[Any]]:
    """The arrays of a user's ``.npz`` file."""
    files = Archive.from_zip(io.BytesIO(content), in_memory=True)
    if not all(name.endswith(".npy") for name in files):
        raise InvalidInputError("it is a zip, but not of arrays; if a workbook, save it as CSV")
    return {name.removesuffix(".npy"): read_npy(files[name]) for name in files}


def read_npy(content: bytes) -> NDArray[Any]:
    """An array of numbers or text from a user. Nothing is unpickled."""
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # A damaged header fails in NumPy's parser, in many ways.
        raise InvalidInputError(f"it is not a plain array ({error})") from error
    if array.dtype.kind not in "buifU" or not array.itemsize:
        raise InvalidInputError(f"it holds an array of {array.dtype}, not of numbers")
    return array
