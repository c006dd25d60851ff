import io
import tracemalloc
from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.io import savemat

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.matlab import read_matlab
from support.annotated import mat


def test_every_class_of_array_is_let_through():
    variables = {
        "cells": np.array([{"a": "é", "b": np.eye(2, dtype=bool)}, [], {}], object),
        "complex": np.array([1j, 2]),
        "sparse": sparse.eye_array(5000, format="csc"),
    }
    for packed in (False, True):
        savemat(file := io.BytesIO(), variables, do_compression=packed)
        found = read_matlab(file.getvalue())
        assert (found["cells"][0]["a"], found["complex"][0]) == ("é", 1j)
        assert found["sparse"].sum() == 5000


def test_no_damaged_word_crashes_the_reader_or_fills_the_memory():
    """Unchecked, two of these end the process and four take half a gigabyte."""
    sound = mat(cells=np.array([{"B": np.eye(2, dtype=np.uint8), "s": "ab"}], object))
    read_matlab(sound)
    tracemalloc.start()
    try:
        for at in range(128, len(sound), 4):
            for patch in (b"\x7f", b"\0\x08\0\0", b"\0\0\0\x08"):
                with suppress(InvalidInputError):
                    read_matlab(sound[:at] + patch + sound[at + len(patch) :])
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()
