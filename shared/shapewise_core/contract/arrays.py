"""NumPy arrays in messages. Unlike the rest of this package, it is not for the command's help."""

from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from shapewise_api.v1.arrays_pb2 import Array


def array_message(array: NDArray[Any]) -> Array:
    """The message that holds `array`."""
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return Array(dtype=array.dtype.name, shape=array.shape, data=data)


def arrays_in(message: Message) -> dict[str, NDArray[Any]]:
    """A message's array fields, by name."""
    return {
        field.name: np.frombuffer(value.data, np.dtype(value.dtype).newbyteorder("<"))
        .reshape(value.shape)
        .copy()
        for field, value in message.ListFields()
        if isinstance(value, Array)
    }


def point_messages(coordinates: NDArray[Any]) -> list[dict[str, float]]:
    """(N, 2) as the points of a message, to a hundredth of a pixel."""
    return [{"x": x, "y": y} for x, y in coordinates.astype(float).round(2).tolist()]
