import os
import subprocess
import sys

import numpy as np
import pytest

from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel


@kernel
def arithmetic(values, out):
    left, right = simd.load(values, 1), simd.load(values, 20)
    total = simd.splat(0.5)
    total += left * simd.broadcast(values, 3) - 2 * right
    simd.store(out, 0, total)
    simd.store(out, 16, simd.maximum(left, right))
    simd.store(out, 32, simd.greater(left, 0))


def test_arithmetic_matches_numpy_at_any_offset():
    values = np.random.default_rng(0).normal(size=40).astype(np.float32)
    left, right = values[1:17], values[20:36]
    arithmetic(values, out := simd.empty(3, simd.LANES))
    expected = [0.5 + left * values[3] - 2 * right, np.maximum(left, right), left > 0]
    np.testing.assert_allclose(out, expected, atol=1e-6)


@kernel
def roots_and_minima(values, out):
    vector = simd.load(values, 1)
    simd.store(out, 0, simd.inverse(simd.sqrt(vector)))
    simd.store(out, 16, simd.minimum(vector, 0.5))
    return simd.least(vector)


def test_roots_and_minima_match_numpy():
    values = np.random.default_rng(0).random(17, np.float32)
    out = simd.empty(2, simd.LANES)
    assert roots_and_minima(values, out) == values[1:].min()
    np.testing.assert_allclose(out, [values[1:] ** -0.5, np.minimum(values[1:], 0.5)], rtol=1e-6)


def test_multiply_matches_numpy_plain_and_transposed():
    random = np.random.default_rng(0)
    left, right = random.random((24, 7), np.float32), random.random((7, 48), np.float32)
    product = simd.empty(24, 48)
    simd.multiply(left, 0, (7, 1), right, 0, product, 0, (24, 7, 48), False)
    np.testing.assert_allclose(product, left @ right, rtol=1e-5)
    simd.multiply(left.T.copy(), 0, (1, 24), right, 0, product, 0, (24, 7, 48), True)
    np.testing.assert_allclose(product, 2 * left @ right, rtol=1e-5)


@pytest.mark.parametrize("wide", [False, True])
def test_both_tile_heights_are_right_on_a_generic_cpu(wide, tmp_path):
    script = f"""
import numpy as np
from shapewise_core.compute import simd
assert not simd.WIDE
simd.WIDE, simd.TILE_ROWS = {wide}, {8 if wide else 4}
left, right = np.random.default_rng(0).random((2, 16, 16), np.float32)
simd.multiply(left, 0, (16, 1), right, 0, product := simd.empty(16, 16), 0, (16, 16, 16), False)
np.testing.assert_allclose(product, left @ right, rtol=1e-5)
"""
    generic = {"NUMBA_CPU_NAME": "generic", "SHAPEWISE_KERNEL_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | generic, check=True)


def test_empty_starts_on_a_cache_line():
    assert all(simd.empty(size, 3).ctypes.data % 64 == 0 for size in range(1, 20))


@kernel
def total(values):
    return simd.total(simd.load(values, 1))


def test_total():
    assert total(np.arange(20, dtype=np.float32)) == sum(range(1, 17))
