"""How two groups' mean trajectories lie and move against each other: equation 4.12's psi."""

import numpy as np

from shapewise_action.trajectories import LENGTH, Trajectories
from shapewise_core.arrays import Floats

SCALES = (0.6, 1.0, 1.7)
"""The latent sigma: how large the actor appears, against the usual."""
_BINS = np.arange(-2, 3, dtype=np.float32)
RELATION_LENGTH = 2 * len(_BINS) ** 2

_SPEED_BIN = 0.8  # Pixels a tick.
_OFFSET_BIN = 22.0  # Pixels.


def relations(tracks: Trajectories, weights: Floats, *, either_way: bool) -> Floats:
    """(scales, G, G, RELATION_LENGTH) for groups given as weights (G, N) on the trajectories.

    Each pair has two soft joint histograms over the ticks that it shares: of the change in the
    horizontal and vertical offset, and of that offset itself.
    """
    count, ticks = len(tracks.starts), tracks.starts.max() + LENGTH
    timeline = np.zeros((count, ticks, 5), np.float32)
    timeline[np.arange(count)[:, None], tracks.starts[:, None] + np.arange(LENGTH)] = np.dstack(
        [tracks.moves, tracks.points[:, :-1], np.ones((count, LENGTH))]
    )
    sums = (weights @ timeline.reshape(count, -1)).reshape(len(weights), ticks, 5)
    present = sums[..., 4] > 0
    means = (
        sums[..., :4] / np.maximum(sums[..., 4:], 1e-9) / np.repeat([_SPEED_BIN, _OFFSET_BIN], 2)
    )
    apart = (means[:, None] - means) / np.reshape(SCALES, (-1, 1, 1, 1, 1))
    apart = np.clip(apart, _BINS[0], _BINS[-1]).astype(np.float32).swapaxes(-1, -2)
    votes = np.maximum(1 - abs(apart[..., None, :] - _BINS[:, None]), 0)  # (S, G, G, 4, bins, T)
    shared = (present[:, None] & present)[:, :, None, None] / np.float32(2 * ticks)
    joint = (votes[:, :, :, 0::2] * shared) @ votes[:, :, :, 1::2].swapaxes(-1, -2)
    if either_way:
        joint = (joint + joint[..., ::-1, :]) / 2
    return np.asarray(np.sqrt(joint), np.float32).reshape(*joint.shape[:3], RELATION_LENGTH)
