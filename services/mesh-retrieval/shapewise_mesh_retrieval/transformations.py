"""Random changes that leave a shape the same thing, after those of the SHREC 2010 benchmark.

Retrieval's metric is trained to overlook them. `strength` runs from 0 to 1.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.transform import Rotation

from shapewise_core.arrays import Bools, Doubles
from shapewise_mesh_retrieval.remeshing import refined, sampled, simplified
from shapewise_mesh_retrieval.surface import Surface, tidy

Random = np.random.Generator


def scale(surface: Surface, strength: float, random: Random) -> Surface:
    """Larger or smaller by up to four times, and turned."""
    factor = 4.0 ** (strength * random.choice([-1, 1]))
    return Surface(Rotation.random(rng=random).apply(surface.vertices) * factor, surface.faces)


def stretch(surface: Surface, strength: float, random: Random) -> Surface:
    """Other proportions, by up to about a third along each principal axis."""
    centred = surface.vertices - surface.vertices.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    return Surface(
        centred @ axes * np.exp(0.3 * strength * random.uniform(-1, 1, 3)), surface.faces
    )


def bend(surface: Surface, strength: float, random: Random) -> Surface:
    """Another pose: a few extremities each turn about a joint, by up to 80 degrees."""
    vertices = surface.vertices.copy()
    for _ in range(5):
        distances = _from_an_extremity(surface, random)
        reach = random.uniform(0.1, 0.5) * distances.max()
        near_joint = np.exp(-(((distances - reach) / 0.03) ** 2)) + 1e-12
        joint = near_joint @ vertices / near_joint.sum()
        girth = near_joint @ np.linalg.norm(vertices - joint, axis=1) / near_joint.sum()
        girth /= surface.size
        if girth < 0.15:  # Nothing bends across a trunk.
            share = np.clip((reach - distances) / (2 * girth + 0.03) + 0.5, 0, 1)
            axis = np.cross(vertices[distances.argmin()] - joint, random.normal(size=3))
            turn = axis / (np.linalg.norm(axis) + 1e-12) * 1.4 * strength * random.random()
            vertices = Rotation.from_rotvec(share[:, None] * turn).apply(vertices - joint) + joint
    return Surface(vertices, surface.faces)


def local_scale(surface: Surface, strength: float, random: Random) -> Surface:
    """One region grows or shrinks by up to a half."""
    weights = np.exp(-((_from_vertex(surface, _any_vertex(surface, random)) / 0.2) ** 2))
    offsets = surface.vertices - weights @ surface.vertices / weights.sum()
    growth = 1.5 ** (strength * random.choice([-1, 1])) - 1
    return Surface(surface.vertices + growth * weights[:, None] * offsets, surface.faces)


def noise(surface: Surface, strength: float, random: Random) -> Surface:
    """Each coordinate moves by a sigma of up to 15% of the median edge."""
    edge = np.median(np.linalg.norm(surface.sides, axis=2))
    shifts = random.normal(0, 0.15 * strength * edge, surface.vertices.shape)
    return Surface(surface.vertices + shifts, surface.faces)


def holes(surface: Surface, strength: float, random: Random) -> Surface:
    """Up to five holes, of 1% of the area each."""
    surface = _fine(surface)
    for _ in range(max(1, round(5 * strength))):
        surface = _cut(surface, _from_vertex(surface, _any_vertex(surface, random)), 0.01)
    return surface


def partial(surface: Surface, strength: float, random: Random) -> Surface:
    """A plane cuts away up to 30% of the area."""
    surface = _fine(surface)
    return _cut(surface, surface.vertices @ random.normal(size=3), 0.3 * strength)


def resample(surface: Surface, strength: float, random: Random) -> Surface:
    """Another triangulation, with as few as half the vertices."""
    count = round(max(len(surface.vertices), 200) * (1 - strength / 2))
    # Without a little noise, simplification would find the old vertices again.
    simpler = simplified(noise(_fine(surface), 0.3, random), count)
    return surface if simpler.is_cloud else simpler


def topology(surface: Surface, strength: float, random: Random) -> Surface:
    """Up to three welds where the surface comes close to a distant part of itself."""
    surface = _fine(surface)
    for _ in range(max(1, round(3 * strength))):
        starts = random.choice(len(surface.vertices), 24)
        across = np.linalg.norm(surface.vertices[starts, None] - surface.vertices, axis=2)
        across = across / surface.size
        detour = np.where(across < 0.1, _from_vertex(surface, starts) / (across + 0.02), 0)
        start, end = np.unravel_index(detour.argmax(), detour.shape)
        surface = tidy(
            surface.vertices, np.where(surface.faces == end, starts[start], surface.faces)
        )[0]
    return surface


def mixed(surface: Surface, strength: float, random: Random) -> Surface:
    """Most of the above at once, each at half strength but the scale."""
    for change in (resample, local_scale, noise, topology, holes):
        surface = change(surface, strength / 2, random)
    return scale(surface, strength, random)


def points(surface: Surface, strength: float, random: Random) -> Surface:
    """A point cloud of 8,000 down to 2,000 points."""
    return sampled(surface, round(8000 * 4**-strength), random)


def thin_out(cloud: Surface, strength: float, random: Random) -> Surface:
    """A point cloud, turned, with up to half of its points gone."""
    kept = random.random(len(cloud.vertices)) > strength / 2
    kept[:4] = True
    return scale(Surface(cloud.vertices[kept], cloud.faces), 0, random)


def _fine(surface: Surface) -> Surface:
    return refined(surface, 0.06 * surface.size, most_vertices=len(surface.vertices) + 2000)


def _any_vertex(surface: Surface, random: Random) -> int:
    return int(random.choice(len(surface.vertices), p=surface.vertex_areas / surface.size**2))


def _from_vertex(surface: Surface, start: object) -> Doubles:
    """Path lengths over the root of the area. Other components count as 2 away."""
    ends = surface.edges[0]
    lengths = surface.edge_lengths / surface.size
    graph = sparse.csr_array((lengths, tuple(ends.T)), shape=(len(surface.vertices),) * 2)
    return np.asarray(np.minimum(dijkstra(graph, directed=False, indices=start), 2))


def _from_an_extremity(surface: Surface, random: Random) -> Doubles:
    distances = _from_vertex(surface, _any_vertex(surface, random))
    ends = surface.edges[0]
    is_peak = np.ones(len(distances), bool)
    is_peak[np.where(distances[ends[:, 0]] < distances[ends[:, 1]], *ends.T)] = False
    chances = is_peak * (distances + 1e-9)
    return _from_vertex(surface, random.choice(len(chances), p=chances / chances.sum()))


def _cut(surface: Surface, heights: Doubles, share: float) -> Surface:
    """Without the lowest faces, up to a share of the area."""
    order = np.argsort(heights[surface.faces].mean(axis=1))
    kept: Bools = np.cumsum(surface.face_areas[order]) > share * surface.size**2
    return tidy(surface.vertices, surface.faces[order[kept]])[0]
