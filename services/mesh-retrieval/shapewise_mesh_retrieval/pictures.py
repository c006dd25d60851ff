"""Shapes to look at: thumbnails, and glTF coloured by descriptor or by match."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from shapewise_core.arrays import Bytes, Doubles, Floats, Ints, Longs
from shapewise_core.compute.jit import kernel
from shapewise_core.media.meshes import Mesh, encode_glb
from shapewise_core.vision.false_colour import principal_colours, stretched, usual_range
from shapewise_mesh_retrieval.surface import Surface

_VIEW = Rotation.from_euler("yx", [-35, 25], degrees=True)  # From the front right, with y up.
_LIGHT = np.array([-0.35, 0.45, 0.82])
_CLAY = np.array([150, 180, 220])
_OVERSAMPLING = 2


def thumbnail(surface: Surface, side: int) -> Bytes:
    """A (side, side, 3) view of the whole shape on white."""
    size = side * _OVERSAMPLING
    points = _VIEW.apply(surface.vertices) * (1, -1, 1)
    low, high = points.min(axis=0), points.max(axis=0)
    points = (points - (low + high) / 2) * (0.9 * size / max(*(high - low)[:2], 1e-12)) + size / 2
    if surface.is_cloud:
        corner = np.array([[0, -1, 0], [0.87, 0.5, 0], [-0.87, 0.5, 0]]) * size / 90
        light = np.clip(points[:, 2] / size, 0, 1)
        points = (points[:, None] + corner).reshape(-1, 3)
        faces = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
    else:
        normals = _VIEW.apply(surface.area_vectors) / np.maximum(surface.face_areas, 1e-30)[:, None]
        faces, light = surface.faces, np.abs(normals @ _LIGHT)
    colours = np.vstack([(0.3 + 0.7 * light[:, None]) * _CLAY, [255, 255, 255]]).astype(np.uint8)
    picture = colours[_nearest_faces(points, faces, size)]
    return np.asarray(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


@kernel
def _nearest_faces(points: Doubles, faces: Ints, size: int) -> Longs:
    """A depth buffer. Pixels that no face covers get -1."""
    seen, depth = np.full((size, size), -1), np.full((size, size), -np.inf)
    for face in range(len(faces)):
        a, b, c = points[faces[face, 0]], points[faces[face, 1]], points[faces[face, 2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        for y in range(
            max(0, int(min(a[1], b[1], c[1]))), min(size, int(max(a[1], b[1], c[1])) + 1)
        ):
            for x in range(
                max(0, int(min(a[0], b[0], c[0]))), min(size, int(max(a[0], b[0], c[0])) + 1)
            ):
                of_b = ((x - a[0]) * (c[1] - a[1]) - (y - a[1]) * (c[0] - a[0])) / area
                of_c = ((y - a[1]) * (b[0] - a[0]) - (x - a[0]) * (b[1] - a[1])) / area
                z = a[2] + of_b * (b[2] - a[2]) + of_c * (c[2] - a[2])
                if of_b >= -1e-9 and of_c >= -1e-9 and of_b + of_c <= 1 + 1e-9 and z > depth[y, x]:
                    seen[y, x], depth[y, x] = face, z
    return seen


def descriptors_in_colour(mesh: Mesh, descriptors: Floats) -> bytes:
    """A GLB in which red, green and blue are the descriptors' first three principal components."""
    return encode_glb([(_finite(mesh), principal_colours(descriptors, descriptors))])


def matches_in_colour(mesh: Mesh, other: Mesh, matches: Ints) -> bytes:
    """A GLB of the two side by side at one size, each vertex in the colour of its match."""
    places = _placed(other, 0).vertices
    colours = stretched(places, *usual_range(places))
    return encode_glb([(_placed(mesh, -0.6), colours[matches]), (_placed(other, 0.6), colours)])


def _finite(mesh: Mesh) -> Mesh:
    """glTF allows no NaN. Such vertices move to the first sound one, and their faces go."""
    sound = mesh.finite_vertices
    vertices = np.where(sound[:, None], mesh.vertices, mesh.vertices[sound.argmax()])
    return Mesh(vertices, mesh.faces[sound[mesh.faces].all(axis=1)])


def _placed(mesh: Mesh, x: float) -> Mesh:
    mesh = _finite(mesh)
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    return Mesh((mesh.vertices - (low + high) / 2) / (high - low).max() + (x, 0, 0), mesh.faces)
