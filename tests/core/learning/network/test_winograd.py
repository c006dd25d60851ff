import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shapewise_core.learning.network import winograd

SHAPES = st.tuples(st.integers(1, 3), st.integers(1, 27), st.integers(1, 27))
WIDTHS = st.sampled_from([16, 32, 48])


def patches(maps):
    padded = np.pad(maps.astype(np.float64), [(0, 0), (1, 1), (1, 1), (0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))


def normal(*shapes):
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32) for shape in shapes]


@settings(max_examples=30)
@given(SHAPES, WIDTHS, WIDTHS)
def test_convolution_matches_the_definition(shape, inputs, outputs):
    maps, weights, bias, skip = normal(
        (*shape, inputs), (3, 3, inputs, outputs), outputs, (*shape, outputs)
    )
    expected = np.einsum("nyxirc,rcio->nyxo", patches(maps), weights, optimize=True)
    filters = winograd.transform(weights)
    np.testing.assert_allclose(winograd.convolve(maps, filters), expected, atol=2e-3)

    expected = np.maximum(expected + bias + skip, 0)
    winograd.convolve(maps, filters, bias, skip=skip, relu=True, out=skip)
    np.testing.assert_allclose(skip, expected, atol=2e-3)


@settings(max_examples=30)
@given(SHAPES, WIDTHS, WIDTHS)
def test_weight_gradient_matches_the_definition(shape, inputs, outputs):
    maps, gradient = normal((*shape, inputs), (*shape, outputs))
    expected = np.einsum("nyxirc,nyxo->rcio", patches(maps), gradient, optimize=True)
    np.testing.assert_allclose(winograd.weight_gradient(maps, gradient), expected, atol=5e-3)
