"""Dense trajectories (Wang et al., 2011 and 2013): short tracks of the points that move.

Time is counted in ticks of a thirtieth of a second, and space in pixels of the working size, so
that a model applies to video of any size and frame rate.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from shapewise_action import motion
from shapewise_action.motion import BINS, CELL, HORIZONTAL_BOUNDARIES, KINDS, Step, camera_shift
from shapewise_core.arrays import Bools, Floats, Ints, Longs
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_core.media.video import Frame, Video

TICKS_PER_SECOND = 30
LENGTH = 8
"""The ticks that a trajectory lasts."""
WORKING_PIXELS = 320 * 240
HISTOGRAMS = (KINDS, 2, 2, 2, BINS)
"""Each kind has two halves of the trajectory's time by two by two cells around it."""

_SPACING = 5
_SEED_EVERY = 4  # Ticks. Neighbours take turns, so that trajectories overlap in time.
_REACHES = (2, 3, 5)  # Sides of a descriptor's cell, in grid cells, for actors of several sizes.
_LEAST_SPEED = 0.2
_LEAST_CONTRAST = 8
_LEAST_TRAVEL = 1.5
_FASTEST = 25.0
_SMALLEST_SIDE = 48
_FRAMES_PER_THREAD = 4


class Trajectories(NamedTuple):
    """N trajectories."""

    starts: Ints
    """(N,) ticks."""
    points: Floats
    """(N, LENGTH + 1, 2): (x, y) in the frames."""
    moves: Floats
    """(N, LENGTH, 2): each tick's step, less the camera's."""
    errors: Floats
    """(N, 2): the change in brightness along the flow, and along the camera's motion alone."""
    reaches: Ints
    """(N,): the side of a descriptor's cell, in grid cells."""
    histograms: Floats
    """(N, *HISTOGRAMS). Once a trajectory has ended, the roots of each kind's shares, as bytes."""

    def where(self, chosen: Bools | Longs) -> "Trajectories":
        return Trajectories._make(values[chosen] for values in self)


def joined(parts: Sequence[Trajectories]) -> Trajectories:
    """All the trajectories, in order."""
    return Trajectories(*map(np.concatenate, zip(*parts, strict=True)))


def mirrored(tracks: Trajectories) -> Trajectories:
    """The moves and histograms that the mirrored video would give."""
    across = np.array([-1, 1], np.float32)
    return tracks._replace(
        moves=tracks.moves * across,
        histograms=tracks.histograms.reshape(len(tracks.starts), -1)[:, _MIRROR].reshape(
            -1, *HISTOGRAMS
        ),
    )


def _mirror_order() -> Longs:
    order, bins = np.arange(np.prod(HISTOGRAMS)).reshape(HISTOGRAMS)[:, :, :, ::-1], np.arange(BINS)
    # The horizontal flow changes sign as well as x, so its gradient is reflected top to bottom.
    turned = [(BINS // 2 * (kind != HORIZONTAL_BOUNDARIES) - bins) % BINS for kind in range(KINDS)]
    return np.concatenate([order[kind][..., turned[kind]].ravel() for kind in range(KINDS)])


_MIRROR = _mirror_order()


def working_size(video: Video) -> tuple[int, int]:
    """The video's shape at the area of 320 by 240."""
    scale = np.sqrt(WORKING_PIXELS / np.prod(video.size))
    longest = WORKING_PIXELS // _SMALLEST_SIDE
    width, height = np.clip(np.multiply(video.size, scale), _SMALLEST_SIDE, longest) / CELL
    return round(width) * CELL, round(height) * CELL


class Progress(NamedTuple):
    """A frame, and the trajectories that ended on the way to it."""

    tick: int
    frame: int
    seconds: float
    ended: Trajectories


def follow(video: Video) -> Iterator[Progress]:
    """Track the whole video, holding only a few frames at once."""
    frames = video.frames(working_size(video), "gray", most_per_second=TICKS_PER_SECOND)
    live, tick = _started(0, np.zeros((0, 3), np.int32)), 0
    yield Progress(0, 0, 0.0, _finished(live))
    pairs = pairwise(frames)
    while batch := list(islice(pairs, _FRAMES_PER_THREAD * parallel.threads())):
        for pair, step in zip(batch, parallel.map(_step, batch), strict=True):
            ticks = _ticks(*pair)
            live = joined([live, _started(tick, _seeds(step, tick, ticks))])
            kept = _advance(live, step, tick, ticks)
            tick += ticks
            over = live.starts + LENGTH <= tick
            yield Progress(
                tick, pair[1].number, pair[1].seconds, _finished(live.where(kept & over))
            )
            live = live.where(kept & ~over)


def ticks_in(seconds: float) -> int:
    """Film's 24 and PAL's 25 frames a second count as one tick each. A long pause is cut short."""
    return min(max(1, round(seconds * TICKS_PER_SECOND)), LENGTH)


def _ticks(before: Frame, after: Frame) -> int:
    return ticks_in(after.seconds - before.seconds)


def _step(pair: tuple[Frame, Frame]) -> Step:
    return motion.between(pair[0].pixels, pair[1].pixels, _ticks(*pair))


def _started(tick: int, seeds: Ints) -> Trajectories:
    count = len(seeds)
    points = np.zeros((count, LENGTH + 1, 2), np.float32)
    points[:, 0] = seeds[:, :2]
    return Trajectories(
        np.full(count, tick, np.int32),
        points,
        np.zeros((count, LENGTH, 2), np.float32),
        np.zeros((count, 2), np.float32),
        seeds[:, 2].copy(),
        np.zeros((count, *HISTOGRAMS), np.float32),
    )


def _finished(tracks: Trajectories) -> Trajectories:
    """Those that went somewhere, and that the camera's motion explains less well than the flow."""
    travel = np.linalg.norm(np.ptp(tracks.moves.cumsum(axis=1), axis=1), axis=1)
    tracks = tracks.where((travel > _LEAST_TRAVEL) & (tracks.errors[:, 0] < tracks.errors[:, 1]))
    sums = np.maximum(tracks.histograms, 0)
    shares = sums / (sums.sum(axis=(2, 3, 4, 5), keepdims=True) + 1e-6)
    return tracks._replace(histograms=np.rint(255 * np.sqrt(shares)).astype(np.uint8))


@kernel
def _seeds(step: Step, tick: int, ticks: int) -> Ints:
    """The (x, y, reach) of each grid point whose turn it is, if it has texture and moves."""
    height, width = step.before.shape
    seeds, count = np.empty((height * width // _SPACING**2 + width, 3), np.int32), 0
    for row, y in enumerate(range(_SPACING - 1, height - 3, _SPACING)):
        for column, x in enumerate(range(_SPACING - 1, width - 3, _SPACING)):
            if (column + 2 * row - tick) % _SEED_EVERY >= ticks:
                continue
            across, down = camera_shift(step.camera, x, y)
            if (
                np.hypot(step.flow[y, x, 0] - across, step.flow[y, x, 1] - down)
                < _LEAST_SPEED * ticks
            ):
                continue
            darkest = brightest = step.before[y, x]
            for v in range(y - 2, y + 3):
                for u in range(x - 2, x + 3):
                    darkest, brightest = (
                        min(darkest, step.before[v, u]),
                        max(brightest, step.before[v, u]),
                    )
            if brightest - darkest >= _LEAST_CONTRAST:
                seeds[count, 0], seeds[count, 1] = x, y
                seeds[count, 2] = _REACHES[(row + column + tick // _SEED_EVERY) % len(_REACHES)]
                count += 1
    return seeds[:count]


@kernel
def _advance(live: Trajectories, step: Step, tick: int, ticks: int) -> Bools:
    """Move each track on by a frame, which may be several ticks. Gives those that stay in view."""
    height, width = step.before.shape
    kept = np.zeros(len(live.starts), np.bool_)
    for track in range(len(kept)):
        age = tick - live.starts[track]
        x, y = live.points[track, age, 0], live.points[track, age, 1]
        u, v = step.flow[int(y + 0.5), int(x + 0.5), 0], step.flow[int(y + 0.5), int(x + 0.5), 1]
        if not (
            0 <= x + u <= width - 1
            and 0 <= y + v <= height - 1
            and np.hypot(u, v) < _FASTEST * ticks
        ):
            continue
        kept[track] = True
        across, down = camera_shift(step.camera, x, y)
        live.errors[track, 0] += _mismatch(step, x, y, u, v)
        live.errors[track, 1] += _mismatch(step, x, y, across, down)
        for now in range(age, min(age + ticks, LENGTH)):
            live.moves[track, now, 0] = (u - across) / ticks
            live.moves[track, now, 1] = (v - down) / ticks
            live.points[track, now + 1, 0] = live.points[track, now, 0] + u / ticks
            live.points[track, now + 1, 1] = live.points[track, now, 1] + v / ticks
            _gather(
                step.integrals, x, y, live.reaches[track], live.histograms[track], 2 * now // LENGTH
            )
    return kept


@kernel(inline=True)
def _mismatch(step: Step, x: float, y: float, across: float, down: float) -> float:
    """The mean difference between five by five pixels and where a shift takes them."""
    height, width = step.before.shape
    column, row = min(max(int(x + 0.5), 2), width - 3), min(max(int(y + 0.5), 2), height - 3)
    to_x = min(max(column + across, 2), width - 3.001)
    to_y = min(max(row + down, 2), height - 3.001)
    right, low = np.float32(to_x - int(to_x)), np.float32(to_y - int(to_y))
    total = np.float32(0)
    for v in range(-2, 3):
        source, upper, lower = (
            step.before[row + v],
            step.after[int(to_y) + v],
            step.after[int(to_y) + v + 1],
        )
        for u in range(-2, 3):
            at, after = np.uint64(int(to_x) + u), np.uint64(int(to_x) + u + 1)
            top = np.float32(upper[at]) + right * (np.float32(upper[after]) - np.float32(upper[at]))
            bottom = np.float32(lower[at]) + right * (
                np.float32(lower[after]) - np.float32(lower[at])
            )
            total += abs(top + low * (bottom - top) - np.float32(source[np.uint64(column + u)]))
    return float(total / 25)


@kernel(inline=True)
def _gather(
    integrals: Floats, x: float, y: float, reach: int, histograms: Floats, half: int
) -> None:
    rows, columns, _ = integrals.shape
    row, column = int(y / CELL + 0.5), int(x / CELL + 0.5)
    for down in range(2):
        top = min(max(row + (down - 1) * reach, 0), rows - 1)
        bottom = min(row + down * reach, rows - 1)
        for across in range(2):
            left = min(max(column + (across - 1) * reach, 0), columns - 1)
            right = min(column + across * reach, columns - 1)
            a, b = integrals[top, left], integrals[top, right]
            c, d = integrals[bottom, left], integrals[bottom, right]
            for kind in range(KINDS):
                for direction in range(BINS):
                    at = kind * BINS + direction
                    histograms[kind, half, down, across, direction] += a[at] - b[at] - c[at] + d[at]
