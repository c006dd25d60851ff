"""Point signatures from the spectrum (thesis 3.3). Each is (N, D) float32, a row per vertex.

Times and energies are fixed by the number of eigenpairs asked for and not by the shape, so that
the signatures of two shapes can be compared.
"""

import numpy as np

from shapewise_core.arrays import Doubles, Floats
from shapewise_mesh_retrieval.spectrum import WEYL, Spectrum

_DECAYED = 4 * np.log(10)  # exp(-this) is negligible.
_OCTAVES = np.arange(-17, 4, 1 / 3)  # Of time. Outside these, log h(t) is flat for any shape.


def heat_kernel(spectrum: Spectrum, times: Doubles) -> Floats:
    """The heat left at each vertex after each time (equation 3.10, on the diagonal)."""
    return _filtered(spectrum, np.exp(-np.outer(spectrum.values, times)))


def hks(spectrum: Spectrum, eigenpairs: int, *, size: int = 16) -> Floats:
    """The heat kernel signature of Sun, Ovsjanikov and Guibas, each time divided by its mean."""
    times = np.geomspace(_DECAYED / (WEYL * eigenpairs), _DECAYED / WEYL / 2, size)
    return _with_mean_one(spectrum, np.exp(-np.outer(spectrum.values, times)))


def sihks(spectrum: Spectrum, *, size: int = 16) -> Floats:
    """The scale-invariant HKS: the Fourier modulus of d log h / d log t (equation 3.12).

    The highest eigenpairs are faded out. A sharp cut would split a repeated eigenvalue, and the
    signature would then depend on an arbitrary choice of its eigenfunctions.
    """
    values = spectrum.values
    fade = np.cos(np.pi / 2 * (values / values[-1]) ** 2) ** 2
    heat = _filtered(spectrum, fade[:, None] * np.exp(-np.outer(values, 2**_OCTAVES)))
    slopes = np.diff(np.log(heat, out=heat), axis=1)
    waves = np.exp(
        -2j * np.pi * np.outer(np.arange(slopes.shape[1]), np.arange(size)) / len(_OCTAVES)
    )
    real, imaginary = slopes @ waves.real.astype(np.float32), slopes @ waves.imag.astype(np.float32)
    return np.asarray(np.sqrt(real * real + imaginary * imaginary), np.float32)


def wks(spectrum: Spectrum, eigenpairs: int, *, size: int = 32) -> Floats:
    """The wave kernel signature of Aubry, Schlickewei and Cremers: bands of log energy."""
    energies = np.linspace(np.log(WEYL / 2), np.log(WEYL * eigenpairs * 0.7), size)
    width = max(1.5 * (energies[1] - energies[0]), 0.1)
    logs = np.log(np.maximum(spectrum.values, 1e-9))
    exponents = -(((logs[:, None] - energies) / width) ** 2) / 2
    return _with_mean_one(spectrum, np.exp(exponents - exponents.max(axis=0)))


def _with_mean_one(spectrum: Spectrum, filters: Doubles) -> Floats:
    return _filtered(spectrum, filters / filters.sum(axis=0))


def _filtered(spectrum: Spectrum, filters: Doubles) -> Floats:
    # Subnormal numbers would slow the product a hundredfold.
    weights = np.where(filters > 1e-20, filters, 0).astype(np.float32)
    return np.square(spectrum.functions) @ weights
