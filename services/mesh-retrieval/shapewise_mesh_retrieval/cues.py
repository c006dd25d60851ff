"""Everything that retrieval measures on a shape, before any vocabulary or metric is applied.

Each shape is first brought to about the same resolution and to unit area, so that neither its
tessellation nor its unit shows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from shapewise_core.arrays import Doubles, Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES
from shapewise_mesh_retrieval import signatures
from shapewise_mesh_retrieval.laplacian import laplace_beltrami
from shapewise_mesh_retrieval.remeshing import refined, simplified
from shapewise_mesh_retrieval.spectrum import WEYL, Spectrum, spectrum_of
from shapewise_mesh_retrieval.surface import Surface

EIGENPAIRS = 48
SIHKS_SIZE, LOCAL_SIZE, FORM_SIZE = 16, 29, 332
_VERTICES = 1200
_CLOUD_POINTS = 2400
_LONGEST_EDGE = 0.06
_SAMPLES = 512
_RADII = _SMALL, _MIDDLE, _LARGE = 0.05, 0.1, 0.2
_PRODUCTS = np.triu_indices(3)
_AS_MATRIX = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])


@dataclass(frozen=True)
class Cues:
    """Rows are points drawn in proportion to area, so that their plain mean is area-weighted."""

    spectrum: Floats
    """The log of each eigenvalue over Weyl's estimate of it."""
    sihks: Floats
    local: Floats
    """The log HKS, then how the surface lies in balls of three sizes. Bending changes few rows."""
    form: Floats
    """Histograms of how the whole lies in space, which tell rigid things apart."""


def outline(surface: Surface) -> Surface:
    """The few vertices that retrieval needs of a shape, and that a collection keeps."""
    return simplified(surface, _CLOUD_POINTS if surface.is_cloud else _VERTICES)


def working_spectrum(surface: Surface) -> tuple[Surface, Spectrum]:
    """An `outline` with short edges, and its spectrum."""
    length = _LONGEST_EDGE * surface.size
    surface = refined(surface, length, most_vertices=3 * _VERTICES)
    return surface, spectrum_of(laplace_beltrami(surface, robust=True), EIGENPAIRS)


def measure(surface: Surface) -> Cues:
    """The cues of an `outline`."""
    surface, spectrum = working_spectrum(surface)
    points = (surface.vertices - spectrum.mass @ surface.vertices) / np.sqrt(spectrum.area)
    if surface.is_cloud:
        centres, normals, areas = points, _fitted_normals(points), spectrum.mass
    else:
        centres, areas = points[surface.faces].mean(axis=1), surface.face_areas
        normals = surface.area_vectors / np.maximum(areas, 1e-30)[:, None]
    patches = centres, normals, areas / areas.sum()

    samples = by_area(spectrum.mass, _SAMPLES)
    at_samples = Spectrum(spectrum.values, spectrum.functions[samples], spectrum.mass, 1.0)
    heat = np.log(signatures.hks(at_samples, EIGENPAIRS, size=8))
    ratios = np.maximum(spectrum.values[1:], 1e-3) / (WEYL * np.arange(1, len(spectrum.values)))
    return Cues(
        spectrum=np.pad(np.log(ratios), (0, EIGENPAIRS - 1 - len(ratios))).astype(np.float32),
        sihks=signatures.sihks(at_samples, size=SIHKS_SIZE),
        local=np.hstack([heat, _surroundings(points[samples], *patches)], dtype=np.float32),
        form=_form(*patches),
    )


def by_area(areas: Doubles, count: int) -> Longs:
    """Draw indices in proportion to `areas`, at even steps, which is less noisy than at random."""
    reached = np.cumsum(areas)
    steps: Doubles = (np.arange(count) + 0.5) * (reached[-1] / count)
    return np.searchsorted(reached, steps)


def _fitted_normals(points: Doubles) -> Doubles:
    near = points[KDTree(points).query(points, k=min(10, len(points)))[1]]
    near = near - near.mean(axis=1, keepdims=True)
    return np.linalg.eigh(near.transpose(0, 2, 1) @ near)[1][:, :, 0]


def _surroundings(points: Doubles, centres: Doubles, normals: Doubles, areas: Doubles) -> Doubles:
    """In soft balls around each point: the area, its offset and spread, and its normals'."""
    products = [
        vectors[:, _PRODUCTS[0]] * vectors[:, _PRODUCTS[1]] for vectors in (centres, normals)
    ]
    moments = areas[:, None] * np.hstack([np.ones((len(areas), 1)), centres, *products])
    order = np.argsort(centres[:, 0])
    arrays = (
        np.ascontiguousarray(a, np.float32) for a in (points, centres[order].T, moments[order])
    )
    sums = _ball_sums(*arrays).astype(np.float64)

    radii = np.array(_RADII)[:, None]
    area = np.maximum(sums[..., :1], 1e-12)
    means = sums / area
    centre = means[..., 1:4]
    spread = means[..., 4 + _AS_MATRIX] - centre[..., None] * centre[..., None, :]
    extents, turns = np.sqrt(
        np.maximum(np.linalg.eigvalsh([spread, means[..., 10 + _AS_MATRIX]]), 0)
    )
    offset = np.minimum(np.linalg.norm(centre - points[:, None], axis=2, keepdims=True) / radii, 1)
    columns = [np.log(area / radii**4 + 0.1), offset, extents / radii, turns[..., :2]]
    return np.concatenate(columns, axis=2).reshape(len(points), -1)


@kernel
def _ball_sums(points: Floats, centres: Floats, moments: Floats) -> Floats:
    """Sum 16 `moments` under the weight r^2 - d^2. `centres` is (3, N), sorted along x."""
    sums = np.empty((len(points), len(_RADII), LANES), np.float32)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        small = middle = large = simd.splat(0.0)
        start = np.searchsorted(centres[0], x - _LARGE)
        for patch in range(start, np.searchsorted(centres[0], x + _LARGE)):
            dx, dy, dz = centres[0, patch] - x, centres[1, patch] - y, centres[2, patch] - z
            square = dx * dx + dy * dy + dz * dz
            if square < _LARGE * _LARGE:
                terms = simd.load(moments, patch * LANES)
                small += terms * max(_SMALL * _SMALL - square, 0.0)
                middle += terms * max(_MIDDLE * _MIDDLE - square, 0.0)
                large += terms * (_LARGE * _LARGE - square)
        simd.store(sums, 3 * index * LANES, small)
        simd.store(sums, (3 * index + 1) * LANES, middle)
        simd.store(sums, (3 * index + 2) * LANES, large)
    return sums


def _form(centres: Doubles, normals: Doubles, areas: Doubles) -> Floats:
    """Nothing here depends on rotation, on mirroring or on which way the normals point."""
    centres = centres - areas @ centres
    variances, axes = np.linalg.eigh((centres.T * areas) @ centres)
    size = np.sqrt(variances.sum()) or 1.0
    extents = np.sqrt(np.maximum(variances, 0)) / size
    placed, facing = centres @ axes / size, np.abs(normals @ axes)
    placed *= np.where(areas @ placed**3 < 0, -1, 1)
    radius = np.linalg.norm(placed, axis=1)
    outward = np.abs((centres * normals).sum(axis=1)) / np.maximum(radius * size, 1e-9)
    parts = [extents, [np.log(size)], _histogram(areas, (radius / 2, 10), (outward, 5))]
    for axis in range(3):
        along = placed[:, axis] / max(extents[axis], 0.02) / 5 + 0.5
        around = np.sqrt(np.maximum(radius**2 - placed[:, axis] ** 2, 0)) / 1.8
        parts += [
            _histogram(areas, (along, 6), (around, 5)),
            _histogram(areas, (facing[:, axis], 6)),
        ]

    # Pairs of surface elements, after Wahl, Hillenbrand and Hirzinger's surflet-pair histograms.
    drawn = by_area(areas, _SAMPLES * 3 // 4)
    points = (centres[drawn] / size).astype(np.float32)
    directions = normals[drawn].astype(np.float32)
    apart = cdist(points, points).astype(np.float32).ravel()
    heights = np.abs(directions @ points.T - (directions * points).sum(axis=1)[:, None]).ravel()
    parallel = np.abs(directions @ directions.T).ravel()
    steep = heights / np.maximum(apart, np.float32(1e-6))
    parts += [
        _histogram(None, (apart / 3.2, 20)),
        _histogram(None, (apart / 2.6, 6), (np.square(parallel), 5), (steep, 5)),
    ]
    return np.concatenate(parts, dtype=np.float32)


def _histogram(weights: Doubles | None, *axes: tuple[Doubles | Floats, int]) -> Doubles:
    """The square root of a joint histogram of values in 0..1, with soft edges between its bins."""
    fine = 3
    index = np.zeros(len(axes[0][0]), np.int32)
    for values, bins in axes:
        index *= bins * fine
        index += np.clip(values * (bins * fine), 0, bins * fine - 1).astype(np.int32)
    shape = [bins * fine for _, bins in axes]
    counts = np.bincount(index, weights, int(np.prod(shape))).reshape(shape).astype(np.float64)
    for _, bins in axes:  # Each product shrinks the first axis and moves it to the end.
        distances = (np.arange(bins * fine)[:, None] + 0.5) / fine - (np.arange(bins) + 0.5)
        counts = np.tensordot(counts, np.exp(-4 * distances**2), (0, 0))
    return np.asarray(np.sqrt(counts.ravel() / counts.sum()))
