"""Point-to-point matching of two poses of a shape.

Shape contexts give the first matches, and their handedness keeps left from right. ZoomOut (Melzi,
Ren, Rodola, Sharma, Wonka and Ovsjanikov, 2019) then makes the map smooth and sharp.
"""

from dataclasses import dataclass

import numpy as np

from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import parallel, progress
from shapewise_core.media.meshes import Mesh
from shapewise_mesh_retrieval import signatures
from shapewise_mesh_retrieval.cues import by_area
from shapewise_mesh_retrieval.laplacian import laplace_beltrami
from shapewise_mesh_retrieval.remeshing import nearest_vertices, simplified
from shapewise_mesh_retrieval.shape_context import shape_context
from shapewise_mesh_retrieval.spectrum import Spectrum, spectrum_of
from shapewise_mesh_retrieval.surface import Repaired, Surface, repair

_EIGENPAIRS = 100
_MOST_VERTICES = 12_000
_SAMPLES = 1500
_FIRST_BASIS, _BASIS_STEP = 12, 4
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class _Shape:
    repaired: Repaired
    surface: Surface
    spectrum: Spectrum
    samples: Longs


def correspond(mesh: Mesh, other: Mesh, *, refine: bool = True) -> Longs:
    """For each vertex of `mesh`, the index of its counterpart in `other`.

    The two should be whole and alike but for pose. Without `refine`, each vertex simply takes the
    one with the nearest descriptor, which also suits shapes that only share parts.
    """
    with progress.portion(0, 0.4):
        shapes = parallel.map(_prepare, (mesh, other))
    with_context = not any(shape.surface.is_cloud for shape in shapes)
    source, target = shapes
    ours, theirs = parallel.map(lambda shape: _descriptors(shape, with_context), shapes)
    if refine:
        matches = _zoom_out(source, target, nearest(ours[source.samples], theirs))
    else:
        matches = nearest(ours, theirs)
    arrivals = target.repaired.to_input[nearest_vertices(target.surface, target.repaired.surface)]
    departures = nearest_vertices(source.repaired.surface, source.surface)[source.repaired.of_input]
    return np.asarray(arrivals[matches[departures]], np.int64)


def nearest(queries: Floats, rows: Floats) -> Longs:
    """For each query, the index of the nearest row."""
    halves, columns = np.square(rows).sum(axis=1) / 2, np.ascontiguousarray(rows.T)

    def search(start: int) -> Longs:
        scores = queries[start : start + _ROWS_AT_ONCE] @ columns
        return np.asarray(np.subtract(scores, halves, out=scores).argmax(axis=1), np.int64)

    return np.concatenate(parallel.map(search, range(0, len(queries), _ROWS_AT_ONCE)))


def _prepare(mesh: Mesh) -> _Shape:
    repaired = repair(mesh)
    surface = simplified(repaired.surface, _MOST_VERTICES)
    spectrum = spectrum_of(laplace_beltrami(surface), _EIGENPAIRS)
    return _Shape(repaired, surface, spectrum, by_area(spectrum.mass, _SAMPLES))


def _descriptors(shape: _Shape, with_context: bool) -> Floats:
    field = signatures.sihks(shape.spectrum, size=8)
    mean = shape.spectrum.mass @ field
    spread = np.sqrt(shape.spectrum.mass @ np.square(field - mean)) + 1e-3
    field = ((field - mean) / spread).astype(np.float32)
    if not with_context:
        return field
    context = shape_context(shape.surface, field)
    return np.hstack([context.descriptors(), _outwardness(shape.surface) * context.handedness()])


def _outwardness(surface: Surface) -> int:
    """1 if the faces turn anticlockwise seen from outside, -1 if clockwise, 0 if they disagree."""
    _, of_side, uses = surface.edges
    rising = np.where(surface.faces < np.roll(surface.faces, -1, axis=1), 1, -1)
    if np.mean((np.bincount(of_side.ravel(), rising.ravel()) != 0) & (uses == 2)) > 0.02:
        return 0
    offsets = surface.vertices[surface.faces[:, 0]] - surface.vertices.mean(axis=0)
    return int(np.sign((offsets * surface.area_vectors).sum()))


def _zoom_out(source: _Shape, target: _Shape, matches: Longs) -> Longs:
    """Alternate between points and a map of eigenfunctions, with more of those each time."""
    ours, theirs = source.spectrum.functions, target.spectrum.functions
    largest = min(ours.shape[1], theirs.shape[1])
    candidates = np.unique(by_area(target.spectrum.mass, 2 * _SAMPLES))

    def carried(points: Floats, size: int) -> Floats:
        """Points of the source in the target's basis. An isometry's map is a rotation."""
        left, _, right = np.linalg.svd(ours[source.samples, :size].T @ theirs[matches, :size])
        return np.asarray(points[:, :size] @ (left @ right), np.float32)

    with progress.portion(0.7, 1):
        for size in progress.track(range(_FIRST_BASIS, largest, _BASIS_STEP), "refining"):
            found = nearest(carried(ours[source.samples], size), theirs[candidates, :size])
            matches = candidates[found]
    return nearest(carried(ours, largest), theirs[:, :largest])
