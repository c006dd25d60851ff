"""The Laplace-Beltrami operator of a surface, as stiffness and lumped mass."""

from dataclasses import dataclass

import numpy as np
import robust_laplacian
from scipy import sparse
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.spatial import KDTree

from shapewise_core.arrays import Doubles, Ints, Longs
from shapewise_core.errors import InvalidInputError
from shapewise_mesh_retrieval.surface import Surface

_NEIGHBOURS = 20
_BRIDGE_WEIGHT = 1.0  # About that of an edge in a regular mesh.


@dataclass(frozen=True)
class Laplacian:
    """Its eigenfunctions solve ``stiffness @ f = value * mass * f``. It has one component."""

    stiffness: sparse.csc_array
    mass: Doubles


def laplace_beltrami(surface: Surface, *, robust: bool = False) -> Laplacian:
    """Cotangent weights for a sound mesh.

    Flat faces, non-manifold edges, point clouds and `robust` get the operator of Sharp and Crane,
    "A Laplacian for Nonmanifold Triangle Meshes" (2020), which does not mind thin triangles.
    """
    if surface.is_cloud:
        neighbours = min(_NEIGHBOURS, len(surface.vertices) - 1)
        try:
            stiffness, masses = robust_laplacian.point_cloud_laplacian(
                surface.vertices, n_neighbors=neighbours
            )
        except RuntimeError as error:
            raise InvalidInputError("the points do not lie on a surface") from error
        mass = masses.diagonal()
    elif robust or surface.flat_faces or surface.non_manifold_edges:
        stiffness, masses = robust_laplacian.mesh_laplacian(surface.vertices, surface.faces)
        mass = masses.diagonal()
    else:
        stiffness, mass = _cotangent_stiffness(surface), surface.vertex_areas
    if not (np.isfinite(stiffness.data).all() and mass.sum() > 0):
        raise InvalidInputError("the points do not lie on a surface")
    stiffness = _joined(sparse.csc_array(stiffness), surface.vertices)
    return Laplacian(stiffness, np.maximum(mass, 1e-9 * mass.mean()))


def _cotangent_stiffness(surface: Surface) -> sparse.csc_array:
    sides, count = surface.sides, len(surface.vertices)
    # The corner that faces side c lies between the other two sides.
    cosines = -np.einsum("fci,fci->fc", sides[:, [1, 2, 0]], sides[:, [2, 0, 1]])
    ends, of_side, _ = surface.edges
    weights = np.bincount(of_side.ravel(), (cosines / (4 * surface.face_areas[:, None])).ravel())
    diagonal = np.bincount(ends.ravel(), weights.repeat(2), count)
    rows, columns = (np.concatenate([*ends.T[::way], np.arange(count)]) for way in (1, -1))
    return sparse.csc_array((np.concatenate([-weights, -weights, diagonal]), (rows, columns)))


def _joined(stiffness: sparse.csc_array, vertices: Doubles) -> sparse.csc_array:
    """Tie separate parts together where they are nearest, so that heat can cross the whole shape.

    Otherwise each part would spend an eigenvalue on a zero. Every round at least halves their
    number (Boruvka).
    """
    while (parts := connected_components(stiffness, directed=False))[0] > 1:
        pairs = _nearest_strangers(vertices, parts[1])
        ties = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=stiffness.shape)
        stiffness = sparse.csc_array(stiffness + _BRIDGE_WEIGHT * laplacian(ties.maximum(ties.T)))
    return stiffness


def _nearest_strangers(vertices: Doubles, part: Ints) -> Longs:
    """For each part, its vertex that is nearest to another part, and that part's vertex."""
    gap, stranger = np.full(len(part), np.inf), np.zeros(len(part), np.int64)
    for bit in range(int(part.max()).bit_length()):  # Any two parts differ in some bit.
        side = (part >> bit & 1).astype(bool)
        for own, other in (map(np.flatnonzero, (s, ~s)) for s in (side, ~side)):
            distances, nearest = KDTree(vertices[other]).query(vertices[own])
            closer = distances < gap[own]
            gap[own[closer]], stranger[own[closer]] = distances[closer], other[nearest[closer]]
    # Rounded, so that of equal gaps the same one is taken whatever precision the file had.
    order = np.lexsort((gap.round(4), part))
    best = order[np.unique(part[order], return_index=True)[1]]
    return np.column_stack([best, stranger[best]])
