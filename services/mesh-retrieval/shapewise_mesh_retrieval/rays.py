"""Straightest geodesics shot from every vertex, followed by unfolding (thesis figure 3.14)."""

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Ints, Longs
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_mesh_retrieval.fast_marching import corners_by_vertex
from shapewise_mesh_retrieval.surface import Surface

_VERTICES_AT_ONCE = 1024
_MOST_FACES = 4096  # On one ray, or around one vertex.


def polar_samples(surface: Surface, fields: Floats, radii: Doubles, rays: int) -> Floats:
    """(N, R, rays, D): field r of the (N, R, D) `fields` where each ray has gone ``radii[r]``.

    The rays part a vertex's faces into equal angles, turning as the faces do. One that meets a
    boundary or a non-manifold edge stays there.
    """
    starts, corners = corners_by_vertex(surface)
    beyond = _faces_beyond(surface)
    samples = np.empty((len(fields), len(radii), rays, fields.shape[2]), np.float32)

    def fill(first: int) -> None:
        rows = samples[first : first + _VERTICES_AT_ONCE]
        mesh = surface.vertices, surface.faces, beyond
        _shoot_all(*mesh, starts, corners, fields, radii, first, rows)

    parallel.map(fill, range(0, len(fields), _VERTICES_AT_ONCE))
    return samples


def _faces_beyond(surface: Surface) -> Longs:
    """(M, 3): the face across each side, or -1 unless there is exactly one."""
    _, of_side, uses = surface.edges
    own = np.arange(len(surface.faces))[:, None]
    both = np.bincount(of_side.ravel(), own.repeat(3)).astype(np.int64)
    return np.where(uses[of_side] == 2, both[of_side] - own, -1)


@kernel(inline=True)
def _length(vertices: Doubles, a: int, b: int) -> float:
    dx, dy = vertices[a, 0] - vertices[b, 0], vertices[a, 1] - vertices[b, 1]
    return float(np.sqrt(dx * dx + dy * dy + (vertices[a, 2] - vertices[b, 2]) ** 2))


@kernel(inline=True)
def _cross(faces: Ints, beyond: Longs, face: int, a: int, b: int) -> tuple[int, int]:
    """The face on the other side of the edge ab, or -1; and that face's third vertex."""
    third = 0
    while faces[face, third] == a or faces[face, third] == b:
        third += 1
    other = beyond[face, (third + 1) % 3]
    return other, int(faces[other, 0]) + faces[other, 1] + faces[other, 2] - a - b


@kernel
def _shoot_all(
    vertices: Doubles,
    faces: Ints,
    beyond: Longs,
    starts: Longs,
    corners: Longs,
    fields: Floats,
    radii: Doubles,
    first: int,
    samples: Floats,
) -> None:
    fan = np.empty((_MOST_FACES, 3), np.int64)  # A face, and its other two vertices in turn.
    turned = np.zeros(_MOST_FACES + 1)  # The angle at which each face of the fan begins.
    rays = samples.shape[2]
    for row in range(len(samples)):
        centre = first + row
        corner = corners[starts[centre]]
        for candidate in corners[starts[centre] : starts[centre + 1]]:
            if beyond[candidate // 3, candidate % 3] < 0:  # An open fan starts at its edge.
                corner = candidate
        face, count = corner // 3, 0
        a, b = faces[face, (corner + 1) % 3], faces[face, (corner + 2) % 3]
        while face >= 0 and count < _MOST_FACES and (count == 0 or face != fan[0, 0]):
            fan[count, 0], fan[count, 1], fan[count, 2] = face, a, b
            to_a, to_b = _length(vertices, centre, a), _length(vertices, centre, b)
            cosine = (to_a**2 + to_b**2 - _length(vertices, a, b) ** 2) / (2 * to_a * to_b + 1e-300)
            turned[count + 1] = turned[count] + np.arccos(min(max(cosine, -1.0), 1.0))
            count += 1
            a = b
            face, b = _cross(faces, beyond, face, centre, a)
        blade = 0
        for ray in range(rays):
            angle = (ray + 0.5) / rays * turned[count]
            while turned[blade + 1] < angle:
                blade += 1
            # The ray is the x axis, with a below it and b above.
            face, a, b = fan[blade]
            to_a = _length(vertices, centre, a) * np.exp(1j * (turned[blade] - angle))
            to_b = _length(vertices, centre, b) * np.exp(1j * (turned[blade + 1] - angle))
            out = samples[row, :, ray]
            _follow(vertices, faces, beyond, fields, radii, face, centre, a, b, to_a, to_b, out)


@kernel
def _follow(
    vertices: Doubles,
    faces: Ints,
    beyond: Longs,
    fields: Floats,
    radii: Doubles,
    face: int,
    centre: int,
    a: int,
    b: int,
    at_a: complex,
    at_b: complex,
    samples: Floats,
) -> None:
    """Lay face after face into the plane, sampling between where the ray enters and leaves each."""
    in_a, in_b, in_share, entered, ring = centre, centre, 0.0, 0.0, 0
    for step in range(_MOST_FACES):
        share = min(max(-at_a.imag / (at_b.imag - at_a.imag + 1e-300), 0.0), 1.0)
        left = at_a.real + share * (at_b.real - at_a.real)
        face, c = _cross(faces, beyond, face, a, b)
        stuck = face < 0 or step == _MOST_FACES - 1
        while ring < len(radii) and (stuck or radii[ring] <= left):
            gone = min((radii[ring] - entered) / max(left - entered, 1e-300), 1.0)
            for channel in range(fields.shape[2]):
                way_in = fields[in_a, ring, channel] * (1 - in_share)
                way_in += fields[in_b, ring, channel] * in_share
                way_out = fields[a, ring, channel] * (1 - share) + fields[b, ring, channel] * share
                samples[ring, channel] = way_in + gone * (way_out - way_in)
            ring += 1
        if ring == len(radii):
            return
        in_a, in_b, in_share, entered = a, b, share, left
        ab, ac, bc = (
            _length(vertices, a, b) + 1e-150,
            _length(vertices, a, c),
            _length(vertices, b, c),
        )
        along = (ac**2 - bc**2 + ab**2) / (2 * ab)
        at_c = at_a + (at_b - at_a) * (
            complex(along, -np.sqrt(max(ac**2 - along**2, 0.0))) * (1 / ab)
        )
        if at_c.imag < 0:
            a, at_a = c, at_c
        else:
            b, at_b = c, at_c
