"""How likely each trajectory is to lie on the actor, and not on parallax, shadows or bystanders.

This is not in the thesis. Two small networks learn it from boxes: the first from a trajectory and
its surroundings, the second from the first's opinion of those surroundings.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shapewise_action.motion import BINS, KINDS
from shapewise_action.trajectories import LENGTH, Trajectories, mirrored
from shapewise_action.windows import LEAST_TRAJECTORIES, Window
from shapewise_core.arrays import Bools, Floats

HIDDEN = 24
_OWN_CUES = 18
CUES = (_OWN_CUES + 16 + KINDS * BINS * 2, _OWN_CUES + 13)

_GRID = np.array([4, 12, 12])  # Ticks and pixels.
_NEAR, _BODY, _LASTING = (1, 1, 1), (2, 3, 1.5), (5, 2, 2)  # Spreads on that grid: t, y, x.
_CENTRE_TICKS = 4.0
_SAMPLES = 75_000
_MOST_ON_ACTOR = 1200
_LEAST_WEIGHT = 0.2


class Actor(NamedTuple):
    """The trajectories that probably lie on the actor."""

    tracks: Trajectories
    weights: Floats
    """How probably, the greatest being 1."""
    places: Floats
    """(N, 2), about the actor's centre and in proportion to the actor's size."""


class Perceptron(NamedTuple):
    """One hidden layer. The last row of each matrix is its bias."""

    hidden: Floats
    output: Floats

    @classmethod
    def learn(cls, cues: Floats, truth: Bools, seed: int) -> Self:
        from sklearn.neural_network import MLPClassifier

        mean, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-2
        epochs = 5 * _SAMPLES // len(cues)
        network = MLPClassifier(
            (HIDDEN,),
            alpha=0.05,
            learning_rate_init=3e-3,
            max_iter=min(epochs, 100),
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore"):  # That it was stopped early, as intended.
            network.fit((cues - mean) / spread, truth)
        (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
        first = first / spread[:, None]
        hidden = np.vstack([first, first_bias - mean @ first])
        return cls(hidden.astype(np.float32), np.append(second, second_bias).astype(np.float32))

    def __call__(self, cues: Floats) -> Floats:
        """Log odds."""
        units = np.maximum(cues @ self.hidden[:-1] + self.hidden[-1], 0)
        return np.asarray(np.clip(units @ self.output[:-1] + self.output[-1], -7, 7))


@dataclass(frozen=True)
class ActorFinder:
    """The two networks."""

    first: Perceptron
    second: Perceptron

    @classmethod
    def learn(cls, windows: Sequence[Window], insides: Sequence[Floats], seed: int) -> Self:
        """From the share of each trajectory that lies in the actor's box; NaN where unknown."""
        each = -(-_SAMPLES // len(windows))
        known = [np.flatnonzero(np.isfinite(inside))[:each] for inside in insides]
        truth = np.concatenate([v[at] > 0.5 for v, at in zip(insides, known, strict=True)])
        sampled = list(zip(windows, known, strict=True))
        first = Perceptron.learn(np.vstack([_cues(each)[at] for each, at in sampled]), truth, seed)
        cues = np.vstack([_second_cues(each, first)[at] for each, at in sampled])
        return cls(first, Perceptron.learn(cues, truth, seed))

    def __call__(self, window: Window) -> Actor:
        chances = _chances(self.second(_second_cues(window, self.first)))
        weights = chances / chances.max()
        about, spread = _offsets(window.tracks, weights**2)
        places = np.clip(about / np.hypot(*spread), -3, 3)
        least = min(_LEAST_WEIGHT, np.sort(weights)[-LEAST_TRAJECTORIES])
        kept = np.flatnonzero(weights >= least)[:_MOST_ON_ACTOR]
        return Actor(window.tracks.where(kept), weights[kept], places[kept])


def _offsets(tracks: Trajectories, weights: Floats) -> tuple[Floats, Floats]:
    """Each trajectory's place about the actor's centre of the moment, and their spread."""
    places = tracks.points[:, LENGTH // 2]
    apart = (np.arange(tracks.starts.max() + 1)[:, None] - tracks.starts) / _CENTRE_TICKS
    votes = np.exp(-0.5 * apart**2) * weights + 1e-9
    about = places - (votes @ places / votes.sum(axis=1, keepdims=True))[tracks.starts]
    spread = np.sqrt(weights @ about**2 / weights.sum()) + 2
    return about.astype(np.float32), spread.astype(np.float32)


def _cues(window: Window) -> Floats:
    tracks = window.tracks
    steps = np.diff(tracks.points, axis=1)
    travel, errors = _length(tracks.moves), np.log(tracks.errors + 4)
    own = np.column_stack(
        [
            np.log(travel),
            np.log1p(_length(steps - tracks.moves)),  # The camera's travel.
            np.log1p(_length(steps)),  # Small where the camera follows the actor.
            errors[:, 0],
            errors[:, 1] - errors[:, 0],
            np.linalg.norm(tracks.moves.sum(axis=1), axis=1) / travel,
            np.log(_length(np.diff(tracks.moves, axis=1)) + 0.1),
        ]
    )
    unusual = own - own.mean(axis=0)
    x, y = (tracks.points[:, LENGTH // 2] / window.size - 0.5).T
    crowding = np.full(len(x), np.log(len(x) / (tracks.starts.max() + 1)))
    cues = [own, unusual, abs(x), y, abs(y), crowding]
    for spread in (_NEAR, _BODY):
        density, means = _around(tracks, unusual, spread)
        cues += [np.log(density / density.mean()), means]
    either_way = tracks.histograms.astype(np.float32) + mirrored(tracks).histograms
    cues.append(either_way[:, :, :, :, 0].sum(axis=2).reshape(len(x), -1) / 1000)
    return np.column_stack(cues).astype(np.float32)


def _second_cues(window: Window, first: Perceptron) -> Floats:
    chances = _chances(odds := first(own := _cues(window)))
    cues = [own[:, :_OWN_CUES], odds, chances - chances.mean(), np.full(len(odds), chances.mean())]
    for spread in (_NEAR, _BODY, _LASTING):
        density, means = _around(window.tracks, np.column_stack([chances, chances**3]), spread)
        cues += [means[:, 0], (mass := density * means[:, 1]) / mass.max()]
    about, extent = _offsets(window.tracks, chances**3)
    cues += [abs(about[:, 0]) / extent[0], about[:, 1] / extent[1], abs(about) / 40]
    return np.column_stack(cues).astype(np.float32)


def _around(tracks: Trajectories, values: Floats, spread: Sequence[float]) -> tuple[Floats, Floats]:
    """The density of trajectories around each, and the means there of (N, V) values."""
    places = np.column_stack([tracks.starts, tracks.points[:, LENGTH // 2, ::-1]]) // _GRID
    cells = tuple(places.astype(int).T)
    sums = np.zeros((*np.max(cells, axis=1) + 1, values.shape[1] + 1), np.float32)
    np.add.at(sums, cells, np.column_stack([np.ones(len(values)), values]).astype(np.float32))
    for axis, sigma in enumerate(spread):
        along = np.arange(sums.shape[axis], dtype=np.float32)
        blur = np.exp(-0.5 * ((along[:, None] - along) / np.float32(sigma)) ** 2).round(6)
        if axis == 0:  # Time has no border beyond which nothing moves.
            blur /= blur.sum(axis=1, keepdims=True)
        sums = np.moveaxis(np.tensordot(blur, sums, (1, axis)), 0, axis)
    found = sums[cells]
    return found[:, 0], found[:, 1:] / found[:, :1]


def _length(steps: Floats) -> Floats:
    return np.asarray(np.hypot(steps[..., 0], steps[..., 1]).sum(axis=1))


def _chances(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-odds)), np.float32)
