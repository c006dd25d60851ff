"""Meshes whose geometry is known."""

import numpy as np
import trimesh

from shapewise_core.media.meshes import Mesh


def as_mesh(shape):
    return Mesh(np.array(shape.vertices, float), np.array(shape.faces, np.int32))


def sphere(subdivisions=3):
    return as_mesh(trimesh.creation.icosphere(subdivisions))


def sheet(side=30):
    """A square of the plane z = 0, with `side` vertices a unit apart along each edge."""
    x, y = np.divmod(np.arange(side**2), side)
    corners = np.flatnonzero((x < side - 1) & (y < side - 1))[:, None]
    faces = np.vstack([corners + np.array(steps) for steps in ([0, side, 1], [1, side, side + 1])])
    return Mesh(np.column_stack([x, y, 0 * x]).astype(float), faces.astype(np.int32))


def creature(seed=0, subdivisions=3):
    """A ball with four limbs and no symmetry. Each seed is another species."""
    random, ball = np.random.default_rng(seed), sphere(subdivisions)
    limbs = random.normal(size=(4, 3))
    closeness = ball.vertices @ (limbs / np.linalg.norm(limbs, axis=1, keepdims=True)).T
    radii = 1 + np.exp((closeness - 1) * random.uniform(8, 20, 4)) @ random.uniform(0.5, 2.5, 4)
    return Mesh(ball.vertices * radii[:, None], ball.faces)


def shuffled(mesh, seed=0):
    """The mesh with its vertices in another order, and where each went."""
    order = np.random.default_rng(seed).permutation(len(mesh.vertices))
    place = np.argsort(order)
    return Mesh(mesh.vertices[order], place[mesh.faces].astype(np.int32)), place


def exported(mesh, kind):
    content = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file_type=kind)
    return content.encode() if isinstance(content, str) else content
