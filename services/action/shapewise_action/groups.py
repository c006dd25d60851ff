"""Trajectory groups: equation 4.11's affinities, clustered into a hierarchy."""

import numpy as np

from shapewise_action.trajectories import LENGTH, Trajectories
from shapewise_core.arrays import Bools, Floats, Ints
from shapewise_core.compute.jit import kernel

GROUPS = 15
"""The top of the hierarchy: all trajectories, and the two halves of each of seven splits."""

_CLUSTERED = 350
_LEAST_SHARE = 0.06
_LEAST_OVERLAP = 2  # Ticks.


def group(tracks: Trajectories) -> Bools:
    """(G, N): the members of up to `GROUPS` groups. The first has all; the others nest in it.

    The first few hundred trajectories are clustered, and each of the rest goes with its nearest.
    """
    count = min(len(tracks.starts), _CLUSTERED)
    apart = distances(tracks.starts, tracks.points, count)
    among = apart[:count]
    coexist = np.isfinite(among)
    # The thesis has exp(-d). The median makes it independent of the actor's size and speed.
    affinities = np.exp(-among / (np.median(among[coexist]) + np.float32(1e-6)))
    members = _top(_merge(affinities, coexist.astype(np.float32)), count)
    return np.asarray(members[:, apart.argmin(axis=1)])


@kernel
def distances(starts: Ints, points: Floats, count: int) -> Floats:
    """Equation 4.11 from each trajectory to the first `count`; infinite unless they coexist."""
    found = np.full((len(starts), count), np.inf, np.float32)
    for a in range(len(starts)):
        for b in range(count):
            first, last = max(starts[a], starts[b]), min(starts[a], starts[b]) + LENGTH
            if last - first < _LEAST_OVERLAP:
                continue
            widest = unlike = was_x = was_y = np.float32(0)
            for tick in range(first, last + 1):
                x = points[a, tick - starts[a], 0] - points[b, tick - starts[b], 0]
                y = points[a, tick - starts[a], 1] - points[b, tick - starts[b], 1]
                widest = max(widest, x * x + y * y)
                if tick > first:  # How their offset changes is how their velocities differ.
                    unlike += np.sqrt((x - was_x) ** 2 + (y - was_y) ** 2)
                was_x, was_y = x, y
            found[a, b] = np.sqrt(widest) * unlike / (last - first)
    return found


@kernel
def _merge(sums: Floats, pairs: Floats) -> Ints:
    """Average linkage over only the pairs that coexist, which lets a group outlive its tracks.

    Gives each merge's two nodes, numbered as SciPy does. It follows chains of nearest neighbours.
    """
    count = len(sums)
    nodes, merges = np.arange(count), np.empty((count - 1, 2), np.int32)
    chain, length = np.zeros(count, np.int32), 1
    for merge in range(count - 1):
        while True:
            tip, back = chain[length - 1], chain[length - 2] if length > 1 else -1
            nearest, best = back, np.float32(-1)
            for other in range(count):
                if other != tip and nodes[other] >= 0:
                    mean = sums[tip, other] / (pairs[tip, other] + np.float32(1))
                    if mean > best or (mean == best and other == back):
                        nearest, best = other, mean
            if nearest == back or nearest in chain[:length]:
                break
            chain[length] = nearest
            length += 1
        merges[merge, 0], merges[merge, 1] = nodes[tip], nodes[nearest]
        for other in range(count):
            sums[other, tip] = sums[tip, other] = sums[tip, other] + sums[nearest, other]
            pairs[other, tip] = pairs[tip, other] = pairs[tip, other] + pairs[nearest, other]
        nodes[tip], nodes[nearest] = count + merge, -1
        length = max(length - 2, 1) if nearest == back else 1
        if length == 1:
            chain[0] = tip
    return merges


def _top(merges: Ints, count: int) -> Bools:
    """Split the largest group again and again. Strays that a split sheds make no group."""
    members = np.eye(2 * count - 1, count, dtype=bool)
    for merge, (left, right) in enumerate(merges):
        members[count + merge] = members[left] | members[right]
    sizes = members.sum(axis=1)
    chosen, open_nodes = [len(members) - 1], [len(members) - 1]
    while open_nodes and len(chosen) < GROUPS:
        open_nodes.remove(node := max(open_nodes, key=lambda node: sizes[node]))
        if node >= count:
            halves = [half for half in merges[node - count] if sizes[half] >= _LEAST_SHARE * count]
            open_nodes += halves
            chosen += halves if len(halves) == 2 else []
    return members[chosen]
