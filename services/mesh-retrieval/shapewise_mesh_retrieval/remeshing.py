"""The same surface with fewer vertices, or with shorter edges."""

import threading

import numpy as np
from scipy.spatial import KDTree

from shapewise_core.arrays import Longs
from shapewise_mesh_retrieval.surface import Surface, groups, tidy

_ROOM = 1.25  # A surface that is only this much over is left alone.
_DENSE = 25_000  # Down to about here, clustering vertices does no visible harm.

_CELL_KEY = (1 << 42, 1 << 21, 1)  # Packs the three indices of a cell into one number.
_collapsing = threading.Lock()  # fast_simplification keeps its mesh in global variables.


def simplified(surface: Surface, vertices: int) -> Surface:
    """About so many vertices at most, by quadric edge collapse; of a cloud, an even choice."""
    if len(surface.vertices) <= _ROOM * vertices:
        return surface
    if surface.is_cloud:
        return Surface(surface.vertices[_one_per_cell(surface, vertices)], surface.faces)
    area, dense = surface.face_areas.sum(), max(2 * vertices, _DENSE)
    simpler = (
        _clustered(surface, np.sqrt(area / dense)) if len(surface.vertices) > 2 * dense else surface
    )
    if len(simpler.vertices) > _ROOM * vertices and not simpler.is_cloud:
        simpler = _collapsed(simpler, vertices, 1 / np.sqrt(area))
    if simpler.face_areas.sum() > area / 2 and len(simpler.vertices) < 4 * vertices:
        return simpler
    # Loose triangles and specks vanish or stay, but do not merge. Points on them give the shape.
    return simplified(sampled(surface, 8 * vertices, np.random.default_rng(0)), vertices)


def _clustered(surface: Surface, cell: float) -> Surface:
    """Merge the vertices that are joined within one cell of a grid. Crude, but linear in time."""
    cells, ends = np.floor(surface.vertices / cell).astype(np.int64), surface.edges[0]
    keys = cells @ _CELL_KEY
    count, cluster = groups(ends[keys[ends[:, 0]] == keys[ends[:, 1]]], len(cells))
    sums = np.column_stack([np.bincount(cluster, axis, count) for axis in surface.vertices.T])
    return tidy(sums / np.bincount(cluster)[:, None], cluster[surface.faces])[0]


def _collapsed(surface: Surface, vertices: int, scale: float) -> Surface:
    """The library's thresholds are absolute, so it gets the surface at unit area."""
    import fast_simplification

    in_proportion = len(surface.faces) * vertices // len(surface.vertices) + vertices // 4
    target = min(2 * vertices, in_proportion, len(surface.faces) - 1)
    with _collapsing:
        points, faces = fast_simplification.simplify(
            surface.vertices * scale, surface.faces, target_count=target
        )
    return tidy(points / scale, faces)[0]


def sampled(surface: Surface, count: int, random: np.random.Generator) -> Surface:
    """A cloud of points drawn evenly from the faces."""
    chances = surface.face_areas / surface.face_areas.sum()
    corners = surface.vertices[surface.faces[random.choice(len(chances), count, p=chances)]]
    points = np.einsum("nc,nci->ni", random.dirichlet(np.ones(3), count), corners)
    return Surface(points[np.argsort(points[:, 0])], surface.faces[:0])


def nearest_vertices(surface: Surface, simpler: Surface) -> Longs:
    """For each vertex of `surface`, the nearest of `simpler`."""
    if simpler is surface:
        return np.arange(len(surface.vertices))
    return np.asarray(KDTree(simpler.vertices).query(surface.vertices)[1], np.int64)


def refined(surface: Surface, length: float, *, most_vertices: int) -> Surface:
    """Halve edges, the longest first, until none is above `length` or the vertices run out."""
    while not surface.is_cloud and (room := most_vertices - len(surface.vertices)) > 0:
        ends, of_side, _ = surface.edges
        # Rounded, so that equal edges are split in the same order whatever the file's precision.
        lengths = (surface.edge_lengths / length).round(3)
        split = np.flatnonzero(lengths > max(1, lengths.max() / 1.6))
        if not len(split := split[np.argsort(-lengths[split], kind="stable")[:room]]):
            break
        middle = np.full(len(ends), -1)
        middle[split] = len(surface.vertices) + np.arange(len(split))
        vertices = np.vstack([surface.vertices, surface.vertices[ends[split]].mean(axis=1)])
        surface = Surface(
            vertices, _bisected(surface.faces.astype(np.int64), middle[of_side]).astype(np.int32)
        )
    return surface


def _bisected(faces: Longs, middles: Longs) -> Longs:
    """Cut each face at every side that has a middle, the lowest-numbered (longest) first."""
    done = []
    while len(faces):
        whole = (middles < 0).all(axis=1)
        done.append(faces[whole])
        faces, middles = faces[~whole], middles[~whole]
        first = np.where(middles < 0, np.iinfo(np.int64).max, middles).argmin(axis=1)
        turned = (first[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(faces, turned, 1).T
        ab, bc, ca = np.take_along_axis(middles, turned, 1).T
        none = np.full_like(ab, -1)
        faces = np.hstack([[a, ab, c], [ab, b, c]]).T
        middles = np.hstack([[none, none, ca], [none, bc, none]]).T
    return np.vstack(done)


def _one_per_cell(cloud: Surface, count: int) -> Longs:
    """Scanners sample unevenly, so a grid picks the points. It shrinks until enough are hit."""
    stride = max(1, len(cloud.vertices) // (50 * count))
    points = cloud.vertices[::stride]
    offsets, cell = points - points.min(axis=0), np.ptp(points, axis=0).max() / 8
    for _ in range(8):
        keys = (offsets / cell).astype(np.int64) @ _CELL_KEY
        if 0.9 * count < len(chosen := np.unique(keys, return_index=True)[1]) < 1.1 * count:
            break
        cell *= max(0.3, np.sqrt(len(chosen) / count))
    return np.asarray(chosen * stride, np.int64)
