import numpy as np
import pytest

from shapewise_core.vision.filters import gabor_energy, gaussian_derivatives, gradient_energy
from shapewise_core.vision.sampling import Level, Points

Y, X = np.mgrid[:64, :64].astype(np.float32)


def test_derivatives_of_a_quadratic_are_exact():
    surface = 3 * X + 5 * Y + (X - 20) ** 2 + 4 * (Y - 30) ** 2
    level = Level(np.dstack([surface, 0 * X, -surface]), 2)
    downwards = Points(*np.float32([[40], [60], [0], [1]]))
    responses = gaussian_derivatives(level, downwards)[..., 0]
    np.testing.assert_allclose(responses.T, np.outer([1, 0, -1], [210, 5, -3, 8, 10]), atol=1e-3)


def test_opposite_gradients_in_two_planes_add_up():
    ramp = np.cos(0.4) * X + np.sin(0.4) * Y
    level = Level(np.dstack([3 * ramp, -2 * ramp, 9 * X]).astype(np.float32), 1)
    energy = gradient_energy(level, (1, 2, 0)).planes[30, 30]
    np.testing.assert_allclose(energy, (5, 5 * np.cos(0.8), 5 * np.sin(0.8)), atol=1e-3)


@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_gabor_energy_finds_a_grating_whatever_its_phase(degrees):
    angle = np.radians(degrees)
    phase = 2 * np.pi / 4 * (np.cos(angle) * X + np.sin(angle) * Y)
    level = gabor_energy(np.sin(phase).astype(np.float32), 2)
    inner = level.planes[8:-8, 8:-8].reshape(-1, 3)
    assert level.stride == 4
    assert np.abs(inner[:, 1:] - (np.cos(2 * angle) / 2, np.sin(2 * angle) / 2)).max() < 0.02
