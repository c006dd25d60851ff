"""Geodesic distances by fast marching, and fields averaged over geodesic discs."""

import heapq

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Ints, Longs
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_mesh_retrieval.surface import Surface

_VERTICES_AT_ONCE = 1024


def corners_by_vertex(surface: Surface) -> tuple[Longs, Longs]:
    """Vertex v has the corners ``corners[starts[v] : starts[v + 1]]``, each as 3 * face + place."""
    counts = np.bincount(surface.faces.ravel(), minlength=len(surface.vertices))
    return np.concatenate([[0], np.cumsum(counts)]), np.argsort(
        surface.faces.ravel(), kind="stable"
    )


def geodesic_distances(surface: Surface, source: int) -> Doubles:
    """From one vertex to all; infinite to those in other components."""
    starts, corners = corners_by_vertex(surface)
    distances, settled, order = _workspace(len(surface.vertices))
    lengths = np.linalg.norm(surface.sides, axis=2)
    _march(surface.faces, lengths, starts, corners, source, np.inf, distances, settled, order)
    return distances


def disc_means(surface: Surface, field: Floats, radii: Doubles) -> Floats:
    """(N, R, D): around each vertex, the mean of an (N, D) field in a soft disc of each radius.

    A vertex counts by its area, times ``(1 - (distance / radius)^2)^2`` (equation 3.15).
    """
    starts, corners = corners_by_vertex(surface)
    lengths, areas = np.linalg.norm(surface.sides, axis=2), surface.vertex_areas + 1e-30
    field = np.ascontiguousarray(field, np.float32)
    means = np.zeros((len(field), len(radii), field.shape[1]), np.float32)

    def fill(first: int) -> None:
        rows = means[first : first + _VERTICES_AT_ONCE]
        _disc_means(surface.faces, lengths, starts, corners, areas, field, radii, first, rows)

    parallel.map(fill, range(0, len(field), _VERTICES_AT_ONCE))
    return means


@kernel
def _workspace(count: int) -> tuple[Doubles, Longs, Longs]:
    return np.full(count, np.inf), np.full(count, -1), np.empty(count, np.int64)


@kernel
def _disc_means(
    faces: Ints,
    lengths: Doubles,
    starts: Longs,
    corners: Longs,
    areas: Doubles,
    field: Floats,
    radii: Doubles,
    first: int,
    means: Floats,
) -> None:
    distances, settled, order = _workspace(len(field))
    for row in range(len(means)):
        reached = _march(
            faces, lengths, starts, corners, first + row, radii.max(), distances, settled, order
        )
        for ring in range(len(radii)):
            total, mean = 0.0, means[row, ring]
            for vertex in order[:reached]:
                if distances[vertex] >= radii[ring]:
                    break
                weight = areas[vertex] * (1 - (distances[vertex] / radii[ring]) ** 2) ** 2
                total += weight
                for channel in range(len(mean)):
                    mean[channel] += np.float32(weight) * field[vertex, channel]
            for channel in range(len(mean)):
                mean[channel] /= total
        for vertex in order[:reached]:
            distances[vertex] = np.inf


@kernel
def _march(
    faces: Ints,
    lengths: Doubles,
    starts: Longs,
    corners: Longs,
    source: int,
    radius: float,
    distances: Doubles,
    settled: Longs,
    order: Longs,
) -> int:
    """Fill `distances` within `radius`, and list those vertices in `order`, nearest first.

    `distances` must come in infinite. `settled` is marked with the source, so needs no clearing.
    """
    distances[source] = 0.0
    front, reached = [(0.0, np.int64(source))], 0
    while front:
        distance, vertex = heapq.heappop(front)
        if settled[vertex] == source:
            continue
        settled[vertex], order[reached] = source, vertex
        reached += 1
        for corner in corners[starts[vertex] : starts[vertex + 1]]:
            face, place = corner // 3, corner % 3
            after, before = (place + 1) % 3, (place + 2) % 3
            for aim, other, to_aim, to_other in (
                (
                    faces[face, after],
                    faces[face, before],
                    lengths[face, place],
                    lengths[face, before],
                ),
                (
                    faces[face, before],
                    faces[face, after],
                    lengths[face, before],
                    lengths[face, place],
                ),
            ):
                if settled[aim] == source:
                    continue
                arrival = distance + to_aim
                if settled[other] == source:
                    across = _through(
                        distance, distances[other], to_other, to_aim, lengths[face, after]
                    )
                    arrival = min(arrival, across)
                if arrival < min(distances[aim], radius):
                    distances[aim] = arrival
                    heapq.heappush(front, (arrival, np.int64(aim)))
    return reached


@kernel(inline=True)
def _through(at_a: float, at_b: float, ab: float, ac: float, bc: float) -> float:
    """When a circular front that passed a and b at the given times reaches c, if across ab.

    A straight front, as in Kimmel and Sethian's update, would be too late so near its source.
    """
    source_x, aim_x = (at_a**2 - at_b**2 + ab**2) / (2 * ab), (ac**2 - bc**2 + ab**2) / (2 * ab)
    below, above = np.sqrt(max(at_a**2 - source_x**2, 0.0)), np.sqrt(max(ac**2 - aim_x**2, 0.0))
    crossing = source_x * above + aim_x * below
    if not 0 < crossing < ab * (above + below):
        return np.inf
    return float(np.sqrt((aim_x - source_x) ** 2 + (above + below) ** 2))
