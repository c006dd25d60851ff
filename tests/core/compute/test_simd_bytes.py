import numpy as np
import pytest

from shapewise_core.compute import simd_bytes
from shapewise_core.compute.jit import kernel


@kernel
def sums_and_maxima(left, right):
    sums, maxima = np.empty_like(left), np.empty_like(left)
    for at in range(0, len(left), simd_bytes.lanes(left)):
        a, b = simd_bytes.load(left, at), simd_bytes.load(right, at)
        simd_bytes.store(sums, at, simd_bytes.add(a, b))
        simd_bytes.store(maxima, at, simd_bytes.maximum(a, b))
    return sums, maxima


@pytest.mark.parametrize(("dtype", "limit"), [(np.int8, 128), (np.float32, 1000)])
def test_every_pair_of_bytes_saturates_and_floats_do_not(dtype, limit):
    left, right = np.indices((256, 256)).reshape(2, -1) - 128
    sums, maxima = sums_and_maxima(left.astype(dtype), right.astype(dtype))
    assert (sums == np.clip(left + right, -limit, limit - 1)).all()
    assert (maxima == np.maximum(left, right)).all()


@kernel
def distances(left, right):
    return simd_bytes.distance(left, 3, right, 1, 128), simd_bytes.distance(left, 0, right, 9, 4)


def test_distance_is_the_sum_of_absolute_differences():
    left, right = np.random.default_rng(0).integers(0, 256, (2, 140))
    expected = np.abs(left[3:131] - right[1:129]).sum(), np.abs(left[:4] - right[9:13]).sum()
    assert distances(left.astype(np.uint8), right.astype(np.uint8)) == expected
