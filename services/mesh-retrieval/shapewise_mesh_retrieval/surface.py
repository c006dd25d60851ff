"""From a mesh as a file has it to a surface that operators can be built on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shapewise_core.arrays import Doubles, Ints, Longs
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.meshes import Mesh

_SEAM = 2e-6  # Open edges this close, as a share of the shape's size, are one edge rounded twice.
_FLAT = 1e-6  # A triangle whose height is below this share of its length has no area to speak of.
_LEAST_POINTS = 4


@dataclass(frozen=True)
class Surface:
    """Distinct vertices, each in some face; or, with no faces, a point cloud."""

    vertices: Doubles
    faces: Ints

    @property
    def is_cloud(self) -> bool:
        return not len(self.faces)

    @cached_property
    def sides(self) -> Doubles:
        """(M, 3, 3): side c of a face runs from its corner c to the next."""
        corners = self.vertices[self.faces]
        return np.roll(corners, -1, axis=1) - corners

    @cached_property
    def area_vectors(self) -> Doubles:
        """(M, 3): each face's normal, as long as its area."""
        return np.cross(self.sides[:, 0], self.sides[:, 1]) / 2

    @cached_property
    def face_areas(self) -> Doubles:
        squares: Doubles = np.einsum("fi,fi->f", self.area_vectors, self.area_vectors)
        return np.sqrt(squares)

    @property
    def size(self) -> float:
        """The square root of the area: the length that pose does not change."""
        return float(np.sqrt(self.face_areas.sum()))

    @cached_property
    def vertex_areas(self) -> Doubles:
        """A third of each adjoining face (equation 3.15)."""
        thirds = self.face_areas.repeat(3) / 3
        return np.asarray(np.bincount(self.faces.ravel(), thirds, len(self.vertices)), np.float64)

    @cached_property
    def edges(self) -> tuple[Longs, Longs, Longs]:
        """The (E, 2) ends of the edges, the (M, 3) edge of each side, and each edge's faces."""
        start, end = self.faces.astype(np.int64), np.roll(self.faces, -1, axis=1)
        keys = np.minimum(start, end) * len(self.vertices) + np.maximum(start, end)
        keys, of_side, uses = np.unique(keys, return_inverse=True, return_counts=True)
        return np.column_stack(np.divmod(keys, len(self.vertices))), of_side, uses

    @property
    def edge_lengths(self) -> Doubles:
        return np.asarray(np.linalg.norm(np.subtract(*self.vertices[self.edges[0].T]), axis=1))

    @cached_property
    def flat_faces(self) -> int:
        longest = np.einsum("fci,fci->fc", self.sides, self.sides).max(axis=1, initial=0)
        return int(np.count_nonzero(2 * self.face_areas < _FLAT * longest))

    @property
    def non_manifold_edges(self) -> int:
        return int(np.count_nonzero(self.edges[2] > 2))


@dataclass(frozen=True)
class Repairs:
    """What was wrong with a mesh. `repair` removes the first four; the Laplacian bears the rest."""

    invalid_vertices: int = 0
    duplicate_vertices: int = 0
    unused_vertices: int = 0
    removed_faces: int = 0
    flat_faces: int = 0
    non_manifold_edges: int = 0
    components: int = 1


@dataclass(frozen=True)
class Repaired:
    """A mesh's surface, centred and of size about 1, and the way back to the mesh."""

    surface: Surface
    of_input: Longs
    """For each of the mesh's vertices, the surface's that stands for it."""
    to_input: Longs
    """For each of the surface's vertices, the first of the mesh's that it stands for."""
    unit: float
    """The mesh's length for a length of 1 on the surface."""
    repairs: Repairs


def repair(mesh: Mesh) -> Repaired:
    """Weld equal vertices and drop what is unused, repeated or not a number.

    Vertices and faces come out sorted, so the order in the file makes no difference.
    """
    valid = mesh.finite_vertices
    if not valid.any():
        raise InvalidInputError("no vertex has finite coordinates")
    faces = mesh.faces[valid[mesh.faces].all(axis=1)]
    used = np.flatnonzero(np.bincount(faces.ravel()) if len(mesh.faces) else valid)
    if not len(used):
        raise InvalidInputError("every face has a corner that is not a number")
    low, high = mesh.vertices[used].min(axis=0), mesh.vertices[used].max(axis=0)
    unit = 2 * float((high / 2 - low / 2).max()) or 1.0
    if not 1e-100 < unit < 1e100:
        raise InvalidInputError(f"the mesh is {unit:.0e} across; rescale it")
    points = (np.where(valid[:, None], mesh.vertices, low) - (low / 2 + high / 2)) / unit

    first, group = _distinct_rows(points[used])
    of_input = np.full(len(points), -1)
    of_input[used] = group
    surface, kept = tidy(points[used[first]], of_input[faces])
    if len(joined := _seams(surface)):
        surface, merged = tidy(surface.vertices, joined[surface.faces])
        kept = np.where(kept < 0, -1, merged[joined[kept]])
    if len(mesh.faces) and surface.face_areas.sum() < _FLAT**2:
        raise InvalidInputError("the mesh's faces have no area")
    if surface.is_cloud and len(surface.vertices) < _LEAST_POINTS:
        raise InvalidInputError(f"a point cloud needs at least {_LEAST_POINTS} distinct points")

    of_input[used] = kept[group]
    to_input = np.unique(of_input, return_index=True)[1][-len(surface.vertices) :]
    if (unused := of_input < 0).any():
        of_input[unused] = KDTree(surface.vertices).query(points[unused])[1]
    repairs = Repairs(
        invalid_vertices=int(np.count_nonzero(~valid)),
        duplicate_vertices=int(np.count_nonzero(~unused)) - len(surface.vertices),
        unused_vertices=int(np.count_nonzero(unused & valid)),
        removed_faces=len(mesh.faces) - len(surface.faces),
        flat_faces=surface.flat_faces,
        non_manifold_edges=surface.non_manifold_edges,
        components=1 if surface.is_cloud else groups(surface.edges[0], len(surface.vertices))[0],
    )
    return Repaired(surface, of_input, to_input, unit, repairs)


def tidy(vertices: Doubles, faces: Ints | Longs) -> tuple[Surface, Longs]:
    """Drop collapsed and repeated faces, then unused vertices. Gives each vertex's new index."""
    if not len(faces):
        return Surface(vertices, np.zeros((0, 3), np.int32)), np.arange(len(vertices))
    corners = np.sort(np.asarray(faces, np.int64), axis=1)
    proper = np.flatnonzero((corners[:, 0] != corners[:, 1]) & (corners[:, 1] != corners[:, 2]))
    faces = faces[proper[_distinct_rows(corners[proper])[0]]]
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    renumbered = np.where(used, np.cumsum(used) - 1, -1)
    return Surface(vertices[used], renumbered[faces].astype(np.int32)), renumbered


def _distinct_rows(rows: Doubles | Longs) -> tuple[Longs, Longs]:
    """One index for each distinct row, in sorted order; and each row's place among those."""
    order = np.lexsort(rows.T[::-1])
    fresh = np.ones(len(rows), bool)
    fresh[1:] = np.diff(rows[order], axis=0).any(axis=1)
    group = np.empty(len(rows), np.int64)
    group[order] = np.cumsum(fresh) - 1
    return order[fresh], group


def _seams(surface: Surface) -> Longs:
    """For each vertex, the first on an open edge that all but coincides with it, if any does."""
    ends, _, uses = surface.edges
    rim = np.unique(ends[uses == 1])
    points = surface.vertices[rim]
    _, near = KDTree(points).query(points, k=4, distance_upper_bound=_SEAM)
    mine, rank = np.nonzero(near[:, 1:] < len(rim))
    if not len(mine):
        return np.zeros(0, np.int64)
    _, group = groups(rim[np.column_stack([mine, near[mine, rank + 1]])], len(surface.vertices))
    return np.unique(group, return_index=True)[1][group]


def groups(pairs: Longs, count: int) -> tuple[int, Ints]:
    """How many groups `count` vertices form when `pairs` are joined, and the group of each."""
    graph = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    number, labels = connected_components(graph, directed=False)
    return int(number), labels
