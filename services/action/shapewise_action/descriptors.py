"""Each trajectory's descriptors, in channels that get a Fisher vector each."""

from typing import NamedTuple

import numpy as np

from shapewise_action.actor import Actor
from shapewise_action.motion import KINDS
from shapewise_action.trajectories import HISTOGRAMS, LENGTH, Trajectories, mirrored
from shapewise_core.arrays import Floats

PLACE_LENGTH = 3
"""Where on the actor a trajectory lies, and when in the window."""
_PLACE_SCALES = np.array([0.3, 0.3, 0.6], np.float32)


class Channel(NamedTuple):
    """One kind of descriptor."""

    length: int
    components: int
    """How many principal components are kept."""
    placed: bool = False


_HISTOGRAM = Channel(int(np.prod(HISTOGRAMS[1:])), 24)
PLAIN = (*[_HISTOGRAM] * KINDS, Channel(2 * LENGTH + 1, 12))
ON_ACTOR = tuple(channel._replace(placed=True) for channel in (*PLAIN, Channel(LENGTH + 5, 13)))


def plain(tracks: Trajectories, mirror: bool) -> list[Floats]:
    """HOG, HOF, the two motion boundary histograms, and the shape of the path."""
    tracks = mirrored(tracks) if mirror else tracks
    histograms = tracks.histograms.reshape(len(tracks.starts), KINDS, -1).swapaxes(0, 1)
    return [*(histograms * np.float32(1 / 255)), _shapes(tracks.moves)]


def on_actor(actor: Actor, mirror: bool) -> list[Floats]:
    """The plain channels and one for articulation, each followed by the trajectory's place."""
    across = np.array([-1 if mirror else 1, 1], np.float32)
    when = actor.tracks.starts / max(1, actor.tracks.starts.max()) - 0.5
    places = np.column_stack([actor.places * across, when]).astype(np.float32) * _PLACE_SCALES
    channels = *plain(actor.tracks, mirror), _articulation(actor, across)
    return [np.hstack([channel, places]) for channel in channels]


def _shapes(steps: Floats) -> Floats:
    """Each step as a share of the whole path, and the path's length."""
    travel = np.linalg.norm(steps, axis=2).sum(axis=1, keepdims=True) + np.float32(0.5)
    return np.hstack([2 * steps.reshape(len(travel), -1) / travel, np.log(travel) / 4])


def _articulation(actor: Actor, across: Floats) -> Floats:
    """How a trajectory moves against the actor as a whole, and how the actor moves meanwhile."""
    moves, ticks = actor.tracks.moves * across, actor.tracks.starts[:, None] + np.arange(LENGTH)
    weights = np.repeat(actor.weights**2, LENGTH)
    sums = [np.bincount(ticks.ravel(), weights * moves[..., axis].ravel()) for axis in (0, 1)]
    body = (sums / (np.bincount(ticks.ravel(), weights) + 1e-9)).T.astype(np.float32)[ticks]
    limb = (moves - body).reshape(len(moves), -1, 2, 2).sum(axis=2)
    drift = body.reshape(len(moves), 2, -1, 2).mean(axis=2).reshape(len(moves), -1)
    return np.hstack([_shapes(limb), np.arcsinh(drift) / 5])
