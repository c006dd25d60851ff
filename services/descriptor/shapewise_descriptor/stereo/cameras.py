"""Pinhole cameras as 3 x 4 projection matrices."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapewise_core.arrays import Doubles
from shapewise_core.errors import InvalidInputError


class Pair(NamedTuple):
    """Pixel x of one camera, at depth z, is in the other at `at_infinity` x + `epipole` / z."""

    at_infinity: Doubles
    epipole: Doubles

    @classmethod
    def of(cls, camera: Doubles, other: Doubles) -> "Pair":
        """From two `normalised` cameras."""
        at_infinity = other[:, :3] @ np.linalg.inv(camera[:, :3])
        epipole = other[:, 3] - at_infinity @ camera[:, 3]
        if np.linalg.norm(epipole) <= 1e-9 * np.linalg.norm(other[:, 3]):
            raise InvalidInputError(
                "the two cameras stand in the same place, so they show no depth"
            )
        return cls(at_infinity, epipole)

    def triangulate(self, points: Doubles, other_points: Doubles) -> tuple[Doubles, Doubles]:
        """The inverse depth of each match, and its distance from the epipolar line in pixels."""
        far = homogeneous(points) @ self.at_infinity.T
        start = far[:, :2] - other_points * far[:, 2:]
        along = other_points * self.epipole[2] - self.epipole[:2]
        inverse = np.sum(start * along, axis=1) / (np.sum(along**2, axis=1) + 1e-30)
        seen = far + inverse[:, None] * self.epipole
        return inverse, np.linalg.norm(
            seen[:, :2] / np.maximum(seen[:, 2:], 1e-12) - other_points, axis=1
        )


def normalised(camera: ArrayLike) -> Doubles:
    """The multiple of a projection matrix whose third row gives depth along the optical axis."""
    matrix = np.asarray(camera, np.float64)
    if matrix.shape != (3, 4) or not np.isfinite(matrix).all():
        raise InvalidInputError("a camera must be a 3x4 matrix of finite numbers")
    if np.linalg.matrix_rank(matrix[:, :3]) < 3:
        raise InvalidInputError("its first three columns are singular, so it is no pinhole camera")
    return np.asarray(
        matrix * np.sign(np.linalg.det(matrix[:, :3])) / np.linalg.norm(matrix[2, :3])
    )


def unproject(camera: Doubles, points: Any, depths: Any) -> Doubles:
    """The (N, 3) places in the world of (N, 2) pixels at (N,) depths."""
    seen = homogeneous(points) * depths[:, None] - camera[:, 3]
    return np.asarray(seen @ np.linalg.inv(camera[:, :3]).T)


def homogeneous(points: Any) -> Doubles:
    """(N, 2) points with a third column of ones."""
    return np.column_stack([points, np.ones(len(points))])
