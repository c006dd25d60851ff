"""The scale-invariant descriptor of Kokkinos and Yuille, and SID-Rot (thesis, section 3.1).

Derivatives along and across each ray are sampled on a log-polar grid (equation 3.5), smoothed in
proportion to the radius. Zooming or turning the image shifts that table, which leaves the modulus
of its Fourier transform unchanged (equation 3.6). SID-Rot transforms along the rays only: it
survives zoom but keeps direction. Only the lowest frequencies are computed, as matrix products.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, TILE_ROWS, load, store
from shapewise_descriptor.dense import lanes, scale_space
from shapewise_descriptor.dense.atlas import PITCH, Layer, rows_needed

RAYS = 16
CHANNELS = 4
"""The positive and negative parts of the derivatives along and across the ray."""
FOVEA = 0.18
"""The smoothing at a ring, as a share of its radius."""
FAINT = 0.3
"""A contrast, in grey levels, below which a derivative is taken for noise."""
RADIAL_FREQUENCIES = 3
RADIAL_PERIOD = 1.1
"""Of the first radial frequency, in lengths of a ray."""
ANGULAR_FREQUENCIES = 4
SECTORS = 8
"""The directions that SID-Rot keeps apart."""

_GROWTH = 1.29  # From one ring to the next.
_INNERMOST = 4.0  # Pixels. Smaller rings see noise and the pixel grid.
_FLOOR = 0.05
_CELL = CHANNELS * LANES
_RING = RAYS * 2 * LANES
_RAY_SPECTRUM = (2 * RADIAL_FREQUENCIES + 1) * _CELL


class Spectrum(NamedTuple):
    """A truncated two-dimensional Fourier transform as real matrices."""

    radial: Floats
    """(2, TILE_ROWS, half the rings): cosines for the sum of a ring and its mirror image about the
    ray's middle, and sines for their difference. That halves the work."""
    angular: Floats
    """(rows, RAYS)."""
    terms: Longs
    """Per coefficient: where its cos cos, sin sin, cos sin and sin cos sums are, and a sign."""


class Sid(NamedTuple):
    """The sampling pattern of one size."""

    radii: Doubles
    directions: Floats
    """(RAYS, 2)."""
    spectrum: Spectrum

    def layers(self, levels: dict[int, Floats], band: tuple[int, int]) -> list[Layer]:
        """A layer of gradients per ring."""
        layers = []
        for radius in self.radii.tolist():
            stride, probes = scale_space.stride_for(FOVEA * radius), radius * self.directions
            rows = rows_needed(band, stride, probes)
            top, planes = scale_space.gradients(levels[stride], FOVEA * radius / stride, rows)
            _damp(planes[0].ravel(), planes[1].ravel())
            layers.append(Layer(list(planes), stride, top, probes))
        return layers

    def transform(self, samples: Floats, gates: Floats, batches: Floats) -> None:
        """From sampled gradients and their gates to descriptors."""
        _transform(samples, gates, self.directions, *self.spectrum, batches)


@cache
def pattern(radius: int, *, turning: bool) -> Sid:
    """SID with its outer ring at `radius` pixels; or SID-Rot, if not for `turning` images."""
    inner = min(_INNERMOST, max(1.0, radius / 24))
    radii = np.geomspace(inner, radius, round(math.log(radius / inner, _GROWTH)) + 1)
    angles = np.arange(RAYS) * 2 * np.pi / RAYS
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    return Sid(radii, directions, _spectrum(len(radii), angles, turning))


def _spectrum(rings: int, angles: Doubles, turning: bool) -> Spectrum:
    # Zoom pushes rings off one end of the ray and on at the other, so the ends count for less.
    along = (np.arange((rings + 1) // 2) + 0.5) / rings
    window = np.sqrt(np.sin(np.pi * along)) / rings
    window[rings // 2 :] /= 2  # A middle ring is its own mirror image.
    waves = window * _waves(2 * np.pi * (along - 0.5) / RADIAL_PERIOD, RADIAL_FREQUENCIES)
    radial = np.zeros((2, TILE_ROWS, len(along)))
    radial[0, : RADIAL_FREQUENCIES + 1] = waves[: RADIAL_FREQUENCIES + 1]
    radial[1, :RADIAL_FREQUENCIES] = waves[RADIAL_FREQUENCIES + 1 :]
    frequencies = range(RADIAL_FREQUENCIES + 1)
    if turning:
        angular = _waves(angles, ANGULAR_FREQUENCIES) / RAYS
        pairs = [
            (_wave_rows(u, ANGULAR_FREQUENCIES), v, sign)
            for u in range(ANGULAR_FREQUENCIES + 1)
            for v in frequencies
            for sign in ((1, -1) if u and v else (1,))
        ]
    else:
        apart = np.angle(np.exp(1j * (angles - angles[:: RAYS // SECTORS, None])))
        angular = np.maximum(0, 1 - np.abs(apart) * SECTORS / (2 * np.pi)) * SECTORS / RAYS
        pairs = [((sector, None), v, 1) for sector in range(SECTORS) for v in frequencies]
    angular = np.pad(angular, ((0, -len(angular) % TILE_ROWS), (0, 0)))

    def at(radial_row: int | None, angular_row: int | None) -> int:
        if radial_row is None or angular_row is None:
            return len(angular) * _RAY_SPECTRUM  # A cell of zeros after the sums.
        return angular_row * _RAY_SPECTRUM + radial_row * _CELL

    terms = []
    for (cos_u, sin_u), v, sign in pairs:
        cos_v, sin_v = _wave_rows(v, RADIAL_FREQUENCIES)
        terms.append((at(cos_v, cos_u), at(sin_v, sin_u), at(cos_v, sin_u), at(sin_v, cos_u), sign))
    return Spectrum(radial.astype(np.float32), angular.astype(np.float32), np.array(terms))


def _waves(phases: Doubles, highest: int) -> Doubles:
    """Rows of cosines at frequencies 0 to `highest`, then of sines from 1."""
    turns = np.outer(np.arange(highest + 1), phases)
    return np.vstack([np.cos(turns), np.sin(turns[1:])])


def _wave_rows(frequency: int, highest: int) -> tuple[int, int | None]:
    return frequency, highest + frequency if frequency else None


@kernel
def _damp(along_x: Floats, along_y: Floats) -> None:
    """A gradient counts by the root of its length, so that no one edge drowns the rest."""
    for at in range(len(along_x)):
        x, y = along_x[at], along_y[at]
        damping = np.float32(1) / np.sqrt(np.sqrt(x * x + y * y) + np.float32(FAINT))
        along_x[at], along_y[at] = x * damping, y * damping


@kernel
def _transform(
    samples: Floats,
    gates: Floats,
    directions: Floats,
    radial: Floats,
    angular: Floats,
    terms: Longs,
    batches: Floats,
) -> None:
    half, rows = radial.shape[2], len(angular)
    table = _aligned(RAYS * (2 * half + 1) * _CELL)
    derivatives = _aligned(2 * _RING)
    spectra = _aligned(RAYS * _RAY_SPECTRUM + TILE_ROWS * _CELL)
    sums = _aligned(rows * _RAY_SPECTRUM + _CELL)
    sums[-_CELL:] = 0
    for index in range(len(batches)):
        _measure(samples, gates, index * LANES, directions, derivatives, table)
        for ray in range(RAYS):
            for odd in range(2):  # Rows of padding are overwritten by the next product.
                waves, source = odd * TILE_ROWS * half, (ray * (2 * half + 1) + odd * half) * _CELL
                target = ray * _RAY_SPECTRUM + odd * (RADIAL_FREQUENCIES + 1) * _CELL
                shape = TILE_ROWS, half, _CELL
                simd.multiply(
                    radial, waves, (half, 1), table, source, spectra, target, shape, False
                )
        shape = rows, RAYS, _RAY_SPECTRUM
        simd.multiply(angular, 0, (RAYS, 1), spectra, 0, sums, 0, shape, False)
        _moduli(sums, terms, batches[index])
        lanes.normalise(batches[index], _FLOOR, 1.0)


@kernel(inline=True)
def _measure(
    samples: Floats,
    gates: Floats,
    point: int,
    directions: Floats,
    derivatives: Floats,
    table: Floats,
) -> None:
    """Fill the folded log-polar table: [ray][sums, differences, a gap][channel][lane].

    The gap keeps the rays from lying a power of two apart, which would crowd one set of the cache.
    """
    rings = samples.shape[1] // RAYS
    half = (rings + 1) // 2
    for ring in range(half):
        at, mirrored = ring * RAYS * PITCH + point, (rings - 1 - ring) * RAYS * PITCH + point
        inner_scale = _steer(samples, gates, at, directions, derivatives, 0)
        outer_scale = _steer(samples, gates, mirrored, directions, derivatives, _RING)
        for ray in range(RAYS):
            for axis in range(2):
                inner = load(derivatives, (2 * ray + axis) * LANES) * inner_scale
                outer = load(derivatives, (2 * ray + axis) * LANES + _RING) * outer_scale
                cell = (ray * (2 * half + 1) + ring) * _CELL + 2 * axis * LANES
                for channel in (cell, cell + LANES):
                    near, far = simd.maximum(inner, 0), simd.maximum(outer, 0)
                    store(table, channel, near + far)
                    store(table, channel + half * _CELL, near - far)
                    inner, outer = near - inner, far - outer  # The negative parts.


@kernel(inline=True)
def _steer(
    samples: Floats, gates: Floats, first: int, directions: Floats, derivatives: Floats, to: int
) -> simd.Vector:
    """Write one ring's gated derivatives along and across the rays. Gives one over its contrast."""
    energy, support, plane = simd.splat(0), simd.splat(1), samples.shape[1] * PITCH
    for ray in range(RAYS):
        at = first + ray * PITCH
        x, y, gate = load(samples, at), load(samples, at + plane), lanes.gate(gates, at)
        cos, sin = simd.broadcast(directions, 2 * ray), simd.broadcast(directions, 2 * ray + 1)
        store(derivatives, to + 2 * ray * LANES, (x * cos + y * sin) * gate)
        store(derivatives, to + (2 * ray + 1) * LANES, (y * cos - x * sin) * gate)
        energy += (x * x + y * y) * gate
        support += gate
    return simd.inverse(simd.sqrt(energy * simd.inverse(support) + FAINT * FAINT))


@kernel(inline=True)
def _moduli(sums: Floats, terms: Longs, batch: Floats) -> None:
    """Each to the power 3/4, which keeps the few largest from deciding every comparison."""
    for term in range(len(terms)):
        sign = simd.splat(terms[term, 4])
        for at in range(0, _CELL, LANES):
            real = load(sums, terms[term, 0] + at) - load(sums, terms[term, 1] + at) * sign
            imaginary = load(sums, terms[term, 2] + at) + load(sums, terms[term, 3] + at) * sign
            root = simd.sqrt(simd.sqrt(real * real + imaginary * imaginary))
            store(batch, term * _CELL + at, root * simd.sqrt(root))


@kernel(inline=True)
def _aligned(size: int) -> Floats:
    """As `simd.empty`, for kernels."""
    room = np.empty(size + LANES, np.float32)
    start = (LANES - np.int64(room.ctypes.data) // 4) % LANES
    return room[start : start + size]
