"""The probabilistic Hough transform: binned maxima first, then mean shift on the exact votes.

A pose is (x, y, log2 of the size, angle), the size being the root of the object's area.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel

SIZES = (48.0, 96.0)
"""A point takes part in an object whose size, on the point's own level, lies within these."""
ANGLES = 12

_BANDWIDTH = (0.14, 0.3, 0.5)
"""The kernel's radius: as a share of the hypothesis's size, in octaves, and in radians."""
_BIN = 0.11
_BINS_PER_OCTAVE = 3
_GATHERING = 1.7  # Bandwidths within which mean shift may travel.
_SHIFTS = 6


class Occurrences(NamedTuple):
    """Where each word was seen on the training objects, sorted by word."""

    starts: Ints
    """(K + 1,)."""
    poses: Floats
    """(M, 4): the object's pose, in the frame of the point where the word was seen."""
    sources: Ints
    """(M,): which training object. The odd ones are mirror images, and vote apart."""
    weights: Floats
    """(K,): of each of a word's votes."""


class Matches(NamedTuple):
    """An image's interest points, with their words."""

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
    ignored: range = range(0),
) -> list[Hypothesis]:
    """The `count` strongest. Training leaves out the `ignored` sources, which the image holds."""
    if not len(matches.scales):
        return []
    lowest = float(np.log2(matches.scales.min() * SIZES[0] * 1.1))
    highest = max(float(np.log2(1.2 * np.sqrt(np.prod(size)))), lowest)
    logs = lowest + np.arange((highest - lowest) * _BINS_PER_OCTAVE + 1) / _BINS_PER_OCTAVE
    pitches = (_BIN * 2**logs).astype(np.float32)
    columns, rows = (int(side / pitches[0]) + 2 for side in size)
    bins = np.zeros((2, ANGLES if polar else 1, len(logs), rows, columns), np.float32)
    _accumulate(matches, occurrences, ignored.start, ignored.stop, lowest, pitches, bins)

    padded = np.pad(bins, [(0, 0)] * 3 + [(1, 1)] * 2)
    smooth = padded[..., :-2, :] + padded[..., 1:-1, :] * 1.5 + padded[..., 2:, :]
    smooth = smooth[..., :-2] + smooth[..., 1:-1] * 1.5 + smooth[..., 2:]
    peaks = _peaks(smooth, pitches)
    peaks = peaks[np.argsort(-smooth[*peaks.T], kind="stable")[:count]]

    def refined(peak: Ints) -> Hypothesis:
        mirrored, angle, level, row, column = peak.tolist()
        place = (np.array([column, row]) + 0.5) * pitches[level]
        pose = np.array([*place, logs[level], 2 * np.pi * angle / ANGLES], np.float32)
        votes, support, weights = _gather(
            matches, occurrences, ignored.start, ignored.stop, pose, mirrored
        )
        weights = _mean_shift(votes, weights, pose)
        kept = weights > 0
        return Hypothesis(pose, mirrored, *support[kept].T, weights[kept])

    return [each for each in parallel.map(refined, peaks) if len(each.weights)]


@kernel(inline=True)
def _vote(
    matches: Matches, point: int, frame: tuple[float, float, float], poses: Floats, at: int
) -> tuple[float, float, float, float]:
    """`frame` is the point's scaled cosine and sine, and the log of its scale."""
    cos, sin, log = frame
    return (
        matches.places[point, 0] + cos * poses[at, 0] - sin * poses[at, 1],
        matches.places[point, 1] + sin * poses[at, 0] + cos * poses[at, 1],
        log + poses[at, 2],
        matches.angles[point] + poses[at, 3],
    )


@kernel(inline=True)
def _frame(matches: Matches, point: int) -> tuple[float, float, float]:
    scale, angle = matches.scales[point], matches.angles[point]
    return scale * np.cos(angle), scale * np.sin(angle), np.log2(scale)


@kernel
def _accumulate(
    matches: Matches,
    seen: Occurrences,
    first: int,
    last: int,
    lowest: float,
    pitches: Floats,
    bins: Floats,
) -> None:
    """Bins grow with the size, so that their sums compare as a balloon estimator's do."""
    _, angles, levels, rows, columns = bins.shape
    for point in range(len(matches.scales)):
        frame = _frame(matches, point)
        for match in range(matches.words.shape[1]):
            word = matches.words[point, match]
            weight = matches.shares[point, match] * seen.weights[word]
            for at in range(
                seen.starts[word],
                seen.starts[word + 1] if matches.shares[point, match] > 0.1 else 0,
            ):
                x, y, log, angle = _vote(matches, point, frame, seen.poses, at)
                height = np.float32((log - lowest) * _BINS_PER_OCTAVE + 1)
                if first <= seen.sources[at] < last or min(x, y, height) < 0:
                    continue
                turn = (
                    int(angle * np.float32(angles / (2 * np.pi)) + 2 * angles + 0.5) % angles
                    if angles > 1
                    else 0
                )
                for level in range(max(int(height) - 1, 0), min(int(height) + 1, levels)):
                    row, column = int(y / pitches[level]), int(x / pitches[level])
                    if row < rows and column < columns:
                        share = np.float32(1) - abs(height - np.float32(level + 1))
                        bins[seen.sources[at] & 1, turn, level, row, column] += share * weight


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
                v, u = (
                    min(int((row + 0.5) * ratio), rows - 1),
                    min(int((column + 0.5) * ratio), columns - 1),
                )
                for turn in range(angle - 1, angle + 2):
                    highest &= density[mirrored, turn % angles, other, v, u] <= value
            if highest and count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = mirrored, angle, level
                found[count, 3], found[count, 4] = row, column
                count += 1
    return found[:count]


@kernel(inline=True)
def _offsets(
    x: float, y: float, log: float, angle: float, pose: Floats, reach: float
) -> tuple[float, float, float, float]:
    """From a pose to a vote, in bandwidths. `reach` is the one for position."""
    turn = angle - pose[3]
    turn -= np.float32(2 * np.pi) * np.floor(turn * np.float32(0.5 / np.pi) + np.float32(0.5))
    return (
        (x - pose[0]) / reach,
        (y - pose[1]) / reach,
        (log - pose[2]) / np.float32(_BANDWIDTH[1]),
        turn / np.float32(_BANDWIDTH[2]),
    )


@kernel
def _gather(
    matches: Matches, seen: Occurrences, first: int, last: int, pose: Floats, mirrored: int
) -> tuple[Floats, Ints, Floats]:
    """The votes near a pose; the point, word and occurrence of each; and their weights."""
    size = np.float32(2) ** pose[2]
    reach, room, count = np.float32(_BANDWIDTH[0]) * size, 1 << 14, 0
    votes, weights = np.empty((room, 4), np.float32), np.empty(room, np.float32)
    support = np.empty((room, 3), np.int32)
    for point in range(len(matches.scales)):
        apart = max(
            abs(matches.places[point, 0] - pose[0]), abs(matches.places[point, 1] - pose[1])
        )
        if apart > 1.3 * size or not SIZES[0] / 1.2 < size / matches.scales[point] < SIZES[1] * 1.2:
            continue
        frame = _frame(matches, point)
        for match in range(matches.words.shape[1]):
            word, share = matches.words[point, match], matches.shares[point, match]
            for at in range(seen.starts[word], seen.starts[word + 1] if share > 0.1 else 0):
                x, y, log, angle = _vote(matches, point, frame, seen.poses, at)
                if (x - pose[0]) ** 2 + (y - pose[1]) ** 2 > (reach * np.float32(_GATHERING)) ** 2:
                    continue
                a, b, c, d = _offsets(x, y, log, angle, pose, reach)
                source = seen.sources[at]
                if (
                    a * a + b * b + c * c + d * d < _GATHERING**2
                    and source & 1 == mirrored
                    and not first <= source < last
                    and count < room
                ):
                    votes[count, 0], votes[count, 1], votes[count, 2], votes[count, 3] = (
                        x,
                        y,
                        log,
                        angle,
                    )
                    support[count, 0], support[count, 1], support[count, 2] = point, word, at
                    weights[count] = share * seen.weights[word]
                    count += 1
    return votes[:count], support[:count], weights[:count]


@kernel
def _mean_shift(votes: Floats, weights: Floats, pose: Floats) -> Floats:
    """Move `pose` to a mode, with a window that follows its size. Gives the votes' weights there."""
    counted = np.zeros_like(weights)
    for _ in range(_SHIFTS):
        reach = np.float32(_BANDWIDTH[0]) * np.float32(2) ** pose[2]
        total = across = down = larger = turned = np.float32(0)
        for vote in range(len(votes)):
            a, b, c, d = _offsets(
                votes[vote, 0], votes[vote, 1], votes[vote, 2], votes[vote, 3], pose, reach
            )
            weight = weights[vote] * max(
                np.float32(1) - (a * a + b * b + c * c + d * d), np.float32(0)
            )
            counted[vote], total = weight, total + weight
            across, down, larger, turned = (
                across + weight * a,
                down + weight * b,
                larger + weight * c,
                turned + weight * d,
            )
        if total > 0:
            pose[0] += reach * across / total
            pose[1] += reach * down / total
            pose[2] += _BANDWIDTH[1] * larger / total
            pose[3] += _BANDWIDTH[2] * turned / total
    return counted
