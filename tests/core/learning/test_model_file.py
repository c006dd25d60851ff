import io
import json

import numpy as np
import pytest

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.archives import Archive
from support.server import zipped

MODEL = ModelFile(
    "boundary",
    "net",
    {"a/b": np.eye(2, dtype=np.float16)},
    {"n": [1]},
    Card(scores={"f": 1}),
    b"png",
)


def changed(name, content):
    return zipped(dict(Archive.from_zip(io.BytesIO(MODEL.to_bytes()))) | {name: content})


def test_round_trip():
    read = ModelFile.from_bytes(MODEL.to_bytes())
    assert (read.config, read.card, read.plot) == (MODEL.config, MODEL.card, MODEL.plot)
    assert read.array("a/b", np.float32, (2, None)).tolist() == [[1, 0], [0, 1]]
    assert read.to_bytes() == MODEL.to_bytes()


def test_a_pickle_is_refused():
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    with pytest.raises(InvalidInputError, match="not a plain array"):
        ModelFile.from_bytes(changed("arrays/x.npy", pickled.getvalue()))


@pytest.mark.parametrize(
    ("header", "cause"),
    [({"format": 2}, "upgrade Shapewise"), ({"format": 1}, "model.json.service")],
)
def test_other_headers_are_refused(header, cause):
    with pytest.raises(InvalidInputError, match=cause):
        ModelFile.from_bytes(changed("model.json", json.dumps(header)))


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.zeros(3), float),
        (np.array([np.nan, 0]), float),
        (np.zeros(2), int),
        (np.array([1e300, 0]), np.float32),
        (np.array([2**32, 0]), np.int32),
        (np.array(["a", "b"]), float),
    ],
)
def test_arrays_are_checked(array, dtype):
    with pytest.raises(InvalidInputError, match="'w'"):
        ModelFile("boundary", "net", {"w": array}).array("w", dtype, (2,))
