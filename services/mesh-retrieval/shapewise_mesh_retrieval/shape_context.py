"""The intrinsic shape context (thesis 3.4): any point signature, with what surrounds it.

A bin is a soft geodesic disc around a node of the polar grid. Its mean is therefore the field,
averaged over discs once for the whole surface, read where a ray reaches the node.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Floats
from shapewise_mesh_retrieval.fast_marching import disc_means
from shapewise_mesh_retrieval.rays import polar_samples
from shapewise_mesh_retrieval.surface import Surface

RADIUS = 0.2
"""Of the outer ring, as a share of the square root of the area."""
RINGS = 4
RAYS = 12
FREQUENCIES = 3
_BIN = 0.18  # The outer bins' radius over their ring's. Marching costs the square of this.


@dataclass(frozen=True)
class ShapeContext:
    """The Fourier series over angle of each ring of bins."""

    centre: Floats
    """(N, D): the signature itself."""
    series: NDArray[np.complex64]
    """(N, rings, frequencies, D)."""

    def descriptors(self) -> Floats:
        """(N, D (1 + rings * frequencies)). The modulus forgets which ray was the first."""
        return np.hstack([self.centre, np.abs(self.series).reshape(len(self.centre), -1)])

    def handedness(self) -> Floats:
        """What the modulus also forgets: it changes sign in a mirror, and so tells left from right.

        It is the turn from one channel's first harmonic to each other's, in the sense of the faces.
        """
        first = self.series[:, :, 1, :6]
        one, other = np.triu_indices(first.shape[2], 1)
        turns = (first[..., one] * first[..., other].conj()).imag.reshape(len(first), -1)
        return np.asarray(np.sign(turns) * np.sqrt(np.abs(turns)), np.float32)


def shape_context(surface: Surface, field: Floats, *, radius: float = RADIUS) -> ShapeContext:
    """The context of an (N, D) field on a surface with faces."""
    radii = radius * surface.size * np.arange(1, RINGS + 1) / RINGS
    bins = _BIN * np.sqrt(radii * radii[-1])
    samples = polar_samples(surface, disc_means(surface, field, bins), radii, RAYS)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(FREQUENCIES), np.arange(RAYS)) / RAYS) / RAYS
    waves[1:] *= np.sqrt(2)  # Each stands for its negative frequency too (Parseval).
    series = np.empty((len(field), RINGS, FREQUENCIES, field.shape[1]), np.complex64)
    series.real, series.imag = (
        part.astype(np.float32) @ samples for part in (waves.real, waves.imag)
    )
    return ShapeContext(field, series)
