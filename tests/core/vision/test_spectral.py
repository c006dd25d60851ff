import itertools

import numpy as np
import pytest
import scipy.linalg

from shapewise_core.vision.spectral import normalised_cuts, spectral_gradient


def test_agrees_with_a_dense_solver():
    barrier = np.random.default_rng(0).random((7, 9), np.float32) / 4
    affinity = np.zeros((63, 63))
    for (i, a), (j, b) in itertools.permutations(enumerate(np.ndindex(7, 9)), 2):
        if np.abs(np.subtract(a, b)).max() == 1:
            affinity[i, j] = np.exp(-max(barrier[a], barrier[b]) / 0.1) + 1e-4
    degree = np.diag(affinity.sum(axis=0))
    expected, modes = scipy.linalg.eigh(degree - affinity, degree)
    values, vectors = normalised_cuts(barrier, count=3, radius=1)
    np.testing.assert_allclose(values, expected[1:4], rtol=1e-3)
    for vector, mode in zip(vectors, modes.T[1:], strict=False):
        assert abs(np.corrcoef(vector.ravel(), mode)[0, 1]) > 0.999


def test_a_closed_curve_outweighs_an_equally_strong_fragment():
    barrier = np.zeros((40, 60), np.float32)
    barrier[8:30, 8:30] = barrier[18:22, 45] = 1
    barrier[9:29, 9:29] = 0
    energy = spectral_gradient(barrier, 4).planes[..., 0]
    assert energy[18:22, 7:10].max() > 10 * energy[18:22, 43:48].max()


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 30)])
def test_tiny_maps_work(shape):
    planes = spectral_gradient(np.zeros(shape, np.float32), 1).planes
    assert planes.shape == (*shape, 3)
    assert np.isfinite(planes).all()
