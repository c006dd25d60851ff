"""Parts that move rigidly on a tree (equation 4.3), matched by nonparametric belief propagation.

It works on patches that the modes have registered. A part's pose is its shift in x and y, its
turn, and the log of its scale, all about its centre.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Doubles, Floats, Ints
from shapewise_core.vision import thinning
from shapewise_detection.aam.fitting import SIDE, blurred, sampled

Complexes = NDArray[np.complex128]
"""Points, as x + iy."""

MOST_PARTS = 24

_PART_RADIUS = 7.0
_LEAST_RIDGE = 0.4
_CLUSTERED_POINTS = 400
_BLEND = 4.0  # Pixels over which one part gives way to the next.
_SUPPORT, _SUPPORT_BLUR = 96, 2.0  # A part is compared at so many points, on and near its contours.
_PARTICLES = 48
_ROUNDS = ((1.0, 1.8), (0.6, 1.4), (0.35, 1.0), (0.2, 1.0))  # The kernels' width, and the blur.
_FIRST_SPREADS = (2.5, 2.5, 0.25, 0.1)
_WIDEST_SPREADS = (SIDE, SIDE, 2 * np.pi, 3)
_SHARPNESS = 250.0  # From a mean squared error to a log likelihood.
_JOINT_SLACK = 1.5  # Pixels.
_GRID = np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]


class Skeleton(NamedTuple):
    """P parts, each after its parent."""

    centres: Floats
    """(P, 2), in the template."""
    parents: Ints
    """(P,). The root is its own."""
    spreads: Floats
    """(P, 4): how far each pose varies."""

    @classmethod
    def found_in(cls, template: Floats) -> Self:
        """Mean shift on the ridge map's crests gives the parts, and a spanning tree joins them."""
        from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
        from sklearn.cluster import MeanShift

        crests = thinning.suppress_non_maxima(np.ascontiguousarray(template[..., 1]))
        points = np.argwhere(crests >= _LEAST_RIDGE * crests.max())[:, ::-1]
        points = points[:: len(points) // _CLUSTERED_POINTS + 1]
        centres = MeanShift(bandwidth=_PART_RADIUS).fit(points).cluster_centers_[:MOST_PARTS]
        apart = np.linalg.norm(centres[:, None] - centres, axis=2)
        root = int(apart.sum(axis=1).argmin())
        order, before = breadth_first_order(minimum_spanning_tree(apart), root, directed=False)
        parents = np.argsort(order)[np.where(before < 0, root, before)[order]]
        spreads = np.tile(np.array(_FIRST_SPREADS, np.float32), (len(centres), 1))
        return cls(centres[order].astype(np.float32), parents.astype(np.int32), spreads)

    def is_sound(self) -> bool:
        """Whether it is a tree of parts that lie on the template and move by sane amounts."""
        return bool(
            0 < len(self.parents) <= MOST_PARTS
            and ((self.parents >= 0) & (self.parents <= np.arange(len(self.parents)))).all()
            and ((self.centres >= 0) & (self.centres <= SIDE)).all()
            and ((self.spreads > 1e-6) & (self.spreads <= _WIDEST_SPREADS)).all()
        )

    def refitted(self, poses: Floats) -> Self:
        """The M step, from the (N, P, 4) poses of all the examples."""
        variances = (np.square(poses).mean(axis=0) + np.square(_FIRST_SPREADS)) / 2
        return self._replace(spreads=np.sqrt(variances).astype(np.float32))

    def shares(self) -> Floats:
        """(P, SIDE, SIDE): how much each pixel belongs to each part."""
        logs = -np.square(abs(_GRID - self._places[:, None, None]) / _BLEND) / 2
        shares = np.exp(logs - logs.max(axis=0))
        return np.asarray(shares / shares.sum(axis=0), np.float32)

    def field(self, poses: Floats) -> Floats:
        """(SIDE, SIDE, 2): where the parts, blended at their borders, take each template pixel."""
        moved = [
            _moved(_GRID.ravel(), place, pose[None])[0]
            for place, pose in zip(self._places, poses, strict=True)
        ]
        blend = (self.shares() * np.reshape(moved, (-1, SIDE, SIDE))).sum(axis=0)
        return np.dstack([blend.real, blend.imag]).astype(np.float32)

    def match(self, template: Floats, seen: Floats) -> Floats:
        """The (P, 4) mean poses in one registered patch.

        Each belief is a mixture of Gaussian kernels. A round draws particles from it, passes
        messages between them up the tree and down again, and narrows the kernels.
        """
        random, count = np.random.default_rng(0), len(self.centres)
        near_contours = blurred(template, _SUPPORT_BLUR)[..., :2].sum(axis=2)
        importance = self.shares() * (near_contours**2 + 1e-6)
        supports = [
            random.choice(_GRID.ravel(), _SUPPORT, p=(each / each.sum(dtype=float)).ravel())
            for each in importance.astype(float)
        ]
        kernels, weights = np.zeros((count, 1, 4)), np.ones((count, 1))
        for width, sigma in _ROUNDS:
            particles, logs = self._proposed(kernels, weights, width, random)
            expected, observed = blurred(template, sigma), blurred(seen, sigma)
            for part, (support, place) in enumerate(zip(supports, self._places, strict=True)):
                moved = _moved(support, place, particles[part])
                errors = _sampled(observed, moved) - _sampled(expected, support[None])
                logs[part] -= _SHARPNESS * np.square(errors).mean(axis=(1, 2))
            kernels, weights = particles, propagate(logs, self.parents, self._joints(particles))
        return np.asarray((weights[..., None] * kernels).sum(axis=1), np.float32)

    def _proposed(
        self, kernels: Doubles, weights: Doubles, width: float, random: np.random.Generator
    ) -> tuple[Doubles, Doubles]:
        """(P, M, 4) particles from the beliefs, and the log of their prior over their proposal."""
        beliefs, spreads = zip(kernels, weights, strict=True), self.spreads[:, None]
        drawn = np.array([random.choice(own, _PARTICLES, p=chances) for own, chances in beliefs])
        particles = drawn + width * spreads * random.normal(size=drawn.shape)
        offsets = (particles[:, :, None] - drawn[:, None]) / (width * spreads[:, None])
        proposal = np.log(np.exp(-np.square(offsets).sum(axis=3) / 2).sum(axis=2) + 1e-12)
        return particles, -np.square(particles / spreads).sum(axis=2) / 2 - proposal

    def _joints(self, particles: Doubles) -> Doubles:
        """(P, M, M): how well each particle of a part meets each of its parent's, between them."""
        places, found = self._places, []
        for part, parent in enumerate(self.parents):
            joint = (places[[part]] + places[parent]) / 2
            by_part = _moved(joint, places[part], particles[part])
            gaps = by_part - _moved(joint, places[parent], particles[parent]).T
            found.append(np.exp(-np.square(abs(gaps) / _JOINT_SLACK) / 2) + 1e-12)
        return np.array(found)

    @property
    def _places(self) -> Complexes:
        return np.asarray(self.centres @ [1, 1j])


def propagate(logs: Doubles, parents: Ints, joints: Doubles) -> Doubles:
    """Each part's marginal over its M particles, from their (P, M) log weights, by sum-product."""
    beliefs = np.exp(logs - logs.max(axis=1, keepdims=True))
    upwards = np.ones_like(beliefs)
    for part in range(len(parents) - 1, 0, -1):
        upwards[part] = beliefs[part] @ joints[part]
        beliefs[parents[part]] *= upwards[part]
        beliefs[parents[part]] /= beliefs[parents[part]].max()
    for part in range(1, len(parents)):
        beliefs[part] *= joints[part] @ (beliefs[parents[part]] / upwards[part])
        beliefs[part] /= beliefs[part].max()
    return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))


def _moved(points: Complexes, centre: complex, poses: NDArray[Any]) -> Complexes:
    """(poses, points)."""
    x, y, turn, log = poses.T[..., None]
    return np.asarray(centre + x + 1j * y + (points - centre) * np.exp(log + 1j * turn))


def _sampled(maps: Floats, points: Complexes) -> Floats:
    return sampled(maps, np.dstack([points.real, points.imag]).astype(np.float32))
