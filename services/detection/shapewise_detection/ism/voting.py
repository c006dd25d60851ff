"""The probabilistic Hough transform: binned maxima first, then mean shift on the exact votes.

A pose is (x, y, log2 of the size, angle), the size being the root of the object's area.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel

SIZES = (40.0, 80.0)
"""A point takes part in an object whose size, on the point's own level, lies within these."""
ANGLES = 12

_PLACE_BANDWIDTH, _SIZE_BANDWIDTH, _ANGLE_BANDWIDTH = 0.14, 0.3, 0.5
"""The kernel's radius: as a share of the hypothesis's size, in octaves, and in radians."""
_FINEST_MARGIN = 1.1  # Over the least size in which the finest points take part.
_SIZE_SLACK = 1.2  # Beyond `SIZES`, and beyond the image's own size.
_BIN = 0.11  # Of the hypothesis's size.
_OWN_BIN_WEIGHT = 1.5  # Against each neighbour's, in smoothing.
_BINS_PER_OCTAVE = 3
_LEAST_SHARE = 0.1
_LEAST_BINNED_SHARE = 0.22
_MOST_VOTES = 1 << 14
_GATHERING = 1.5  # Bandwidths within which mean shift may travel.
_MOST_SHIFTS = 40
_SETTLED = 0.01  # A step of this many bandwidths is the last.


class Occurrences(NamedTuple):
    """Where each word was seen on the training objects, sorted by word, side and x."""

    starts: Ints
    """(2 K + 1,): for each word, those on the objects and then those on their mirror images."""
    poses: Floats
    """(M, 4): the object's pose, in the frame of the point where the word was seen."""
    sources: Ints
    """(M,): which training object. The odd ones are mirror images, and vote apart."""
    weights: Floats
    """(K,): of each of a word's votes."""


class Matches(NamedTuple):
    """An image's interest points from fine to coarse, with their words."""

    places: Floats
    scales: Floats
    angles: Floats
    words: Ints
    shares: Floats


class Hypothesis(NamedTuple):
    """A mode of the votes' density, and the votes that support it."""

    pose: Floats
    mirrored: int
    points: Ints
    words: Ints
    occurrences: Ints
    weights: Floats


def hypotheses(
    matches: Matches,
    occurrences: Occurrences,
    size: tuple[int, int],
    count: int,
    *,
    polar: bool,
    ignored: tuple[int, int] = (0, 0),
) -> list[Hypothesis]:
    """The `count` strongest. Training leaves out a range of sources, those in the image."""
    if not len(matches.scales):
        return []
    lowest = float(np.log2(matches.scales.min() * SIZES[0] * _FINEST_MARGIN))
    highest = max(float(np.log2(_SIZE_SLACK * np.sqrt(np.prod(size)))), lowest)
    logs = lowest + np.arange((highest - lowest) * _BINS_PER_OCTAVE + 1) / _BINS_PER_OCTAVE
    pitches = (_BIN * 2**logs).astype(np.float32)
    columns, rows = (int(side / pitches[0]) + 2 for side in size)
    bins = np.zeros((2, ANGLES if polar else 1, len(logs), rows, columns), np.float32)
    _accumulate(matches, occurrences, ignored, lowest, pitches, bins)

    padded = np.pad(bins, [(0, 0)] * 3 + [(1, 1)] * 2)
    smooth = padded[..., :-2, :] + padded[..., 1:-1, :] * _OWN_BIN_WEIGHT + padded[..., 2:, :]
    smooth = smooth[..., :-2] + smooth[..., 1:-1] * _OWN_BIN_WEIGHT + smooth[..., 2:]
    peaks = _peaks(smooth, pitches)
    peaks = peaks[np.argsort(-smooth[*peaks.T], kind="stable")[:count]]

    def refined(peak: Ints) -> Hypothesis:
        mirrored, angle, level, row, column = peak.tolist()
        place = (np.array([column, row]) + 0.5) * pitches[level]
        pose = np.array([*place, logs[level], 2 * np.pi * angle / ANGLES], np.float32)
        votes, support, weights = _gather(matches, occurrences, ignored, pose, mirrored)
        weights = _mean_shift(votes, weights, pose)
        kept = np.flatnonzero(weights)
        points, words, sources = support[kept].T
        return Hypothesis(pose, mirrored, points, words, sources, weights[kept])

    return [each for each in parallel.map(refined, peaks) if len(each.weights)]


@kernel
def _accumulate(
    matches: Matches,
    seen: Occurrences,
    ignored: tuple[int, int],
    lowest: float,
    pitches: Floats,
    bins: Floats,
) -> None:
    """Bins grow with the size, so that their sums compare as a balloon estimator's do."""
    _, angles, levels, rows, columns = bins.shape
    flat, densities = bins.ravel(), np.float32(1) / pitches
    for point in range(len(matches.scales)):
        scale, angle = matches.scales[point], matches.angles[point]
        cos, sin = scale * np.cos(angle), scale * np.sin(angle)
        x0, y0 = matches.places[point, 0], matches.places[point, 1]
        base = np.float32((np.log2(scale) - lowest) * _BINS_PER_OCTAVE + 0.5)
        for match in range(matches.words.shape[1]):
            word, share = matches.words[point, match], matches.shares[point, match]
            if share < _LEAST_BINNED_SHARE:
                break
            weight = share * seen.weights[word]
            for at in range(np.uint64(seen.starts[2 * word]), np.uint64(seen.starts[2 * word + 2])):
                level = max(int(base + seen.poses[at, 2] * np.float32(_BINS_PER_OCTAVE)), 0)
                density = densities[np.uint64(min(level, levels - 1))]
                x = (x0 + cos * seen.poses[at, 0] - sin * seen.poses[at, 1]) * density
                y = (y0 + sin * seen.poses[at, 0] + cos * seen.poses[at, 1]) * density
                source = seen.sources[at]
                counts = (level < levels) & (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
                if counts & ((source < ignored[0]) | (source >= ignored[1])):
                    view = (source & 1) * angles
                    if angles > 1:
                        turn = (angle + seen.poses[at, 3]) * np.float32(ANGLES / (2 * np.pi))
                        view += int(turn + np.float32(2 * ANGLES + 0.5)) % ANGLES
                    cell = ((view * levels + level) * rows + int(y)) * columns + int(x)
                    flat[np.uint64(cell)] += weight


@kernel
def _peaks(density: Floats, pitches: Floats) -> Ints:
    """The bins that no neighbour in place, size or angle exceeds."""
    _, angles, levels, rows, columns = density.shape
    found, count = np.empty((density.size // 4 + 16, 5), np.int32), 0
    for mirrored, angle, level in np.ndindex(2, angles, levels):
        plane = density[mirrored, angle, level]
        for row, column in np.ndindex(rows, columns):
            value = plane[row, column]
            highest = value > 0
            for v in range(max(row - 1, 0), min(row + 2, rows) if highest else 0):
                for u in range(max(column - 1, 0), min(column + 2, columns)):
                    highest &= plane[v, u] <= value
            for other in range(max(level - 1, 0), min(level + 2, levels) if highest else 0):
                ratio = pitches[level] / pitches[other]
                v = min(int((row + 0.5) * ratio), rows - 1)
                u = min(int((column + 0.5) * ratio), columns - 1)
                for turn in range(angle - 1, angle + 2):
                    highest &= density[mirrored, turn % angles, other, v, u] <= value
            if highest and count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = mirrored, angle, level
                found[count, 3], found[count, 4] = row, column
                count += 1
    return found[:count]


@kernel
def _gather(
    matches: Matches, seen: Occurrences, ignored: tuple[int, int], pose: Floats, mirrored: int
) -> tuple[Floats, Ints, Floats]:
    """The votes near a pose, as offsets from it; their point, word and occurrence; their weights.

    The pose is taken into each point's frame, where a word's occurrences are sorted by x.
    """
    size, count = np.float32(2) ** pose[2], 0
    votes, weights = np.empty((4, _MOST_VOTES), np.float32), np.empty(_MOST_VOTES, np.float32)
    support = np.empty((_MOST_VOTES, 3), np.int32)
    for point in range(len(matches.scales)):
        scale, angle = matches.scales[point], matches.angles[point]
        across, down = pose[0] - matches.places[point, 0], pose[1] - matches.places[point, 1]
        in_scale = SIZES[0] / _SIZE_SLACK < size / scale < SIZES[1] * _SIZE_SLACK
        if across**2 + down**2 > size**2 or not in_scale:
            continue
        cos, sin, log = np.cos(angle), np.sin(angle), pose[2] - np.log2(scale)
        x, y = (cos * across + sin * down) / scale, (cos * down - sin * across) / scale
        reach = np.float32(_GATHERING * _PLACE_BANDWIDTH) * size / scale
        for match in range(matches.words.shape[1]):
            word, share = matches.words[point, match], matches.shares[point, match]
            if share < _LEAST_SHARE:
                break
            start, stop = seen.starts[2 * word + mirrored], seen.starts[2 * word + mirrored + 1]
            at = np.uint64(start)
            for other in range(np.uint64(start), np.uint64(stop)):
                at += np.uint64(seen.poses[other, 0] < x - reach)
            while at < stop and seen.poses[at, 0] < x + reach and count < _MOST_VOTES:
                dx, dy, source = seen.poses[at, 0] - x, seen.poses[at, 1] - y, seen.sources[at]
                larger, turn = seen.poses[at, 2] - log, angle + seen.poses[at, 3] - pose[3]
                turn -= np.float32(2 * np.pi) * np.rint(turn * np.float32(0.5 / np.pi))
                # Written whether or not it counts, which is cheaper than a branch.
                slot = np.uint64(count)
                votes[0, slot] = scale * (cos * dx - sin * dy)
                votes[1, slot] = scale * (sin * dx + cos * dy)
                votes[2, slot], votes[3, slot] = larger, turn
                weights[slot] = share * seen.weights[word]
                support[slot, 0], support[slot, 1], support[slot, 2] = point, word, at
                near = dx * dx + dy * dy < reach * reach
                near &= abs(turn) < _GATHERING * _ANGLE_BANDWIDTH
                near &= abs(larger) < _GATHERING * _SIZE_BANDWIDTH
                count += near & ((source < ignored[0]) | (source >= ignored[1]))
                at += np.uint64(1)
    return votes, support[:count], weights[:count]


@kernel
def _mean_shift(votes: Floats, weights: Floats, pose: Floats) -> Floats:
    """Move `pose` to a mode, in a window that follows its size. Gives the weights there."""
    counted, xs, ys, logs, angles = np.zeros_like(weights), votes[0], votes[1], votes[2], votes[3]
    x = y = log = angle = np.float32(0)
    for _ in range(_MOST_SHIFTS):
        by_place = np.float32(1 / (_PLACE_BANDWIDTH * 2 ** (pose[2] + log)) ** 2)
        by_size = np.float32(1 / _SIZE_BANDWIDTH**2)
        by_angle = np.float32(1 / _ANGLE_BANDWIDTH**2)
        total = across = down = larger = turned = np.float32(0)
        for vote in range(len(weights)):
            apart = ((xs[vote] - x) ** 2 + (ys[vote] - y) ** 2) * by_place
            apart += (logs[vote] - log) ** 2 * by_size + (angles[vote] - angle) ** 2 * by_angle
            counted[vote] = weight = weights[vote] * max(np.float32(1) - apart, np.float32(0))
            total += weight
            across, down = across + weight * xs[vote], down + weight * ys[vote]
            larger, turned = larger + weight * logs[vote], turned + weight * angles[vote]
        if total == 0:
            break
        step = ((across / total - x) ** 2 + (down / total - y) ** 2) * by_place
        step += (larger / total - log) ** 2 * by_size + (turned / total - angle) ** 2 * by_angle
        x, y, log, angle = across / total, down / total, larger / total, turned / total
        if step < _SETTLED**2:
            break
    pose[0], pose[1], pose[2], pose[3] = pose[0] + x, pose[1] + y, pose[2] + log, pose[3] + angle
    return counted
