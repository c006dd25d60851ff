"""The score of every root position, by distance transforms (thesis eq. 5.2).

Parts move at most `REACH` cells, so a transform is a short running maximum along each axis, done
for a vector of filters at once. The kernels serve both exact scores, in floats, and looked-up
ones, in bytes; `units` gives the worth of one step in each lane.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import simd_bytes as vectors
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.model import REACH
from shapewise_detection.dpm.star import MOVES, TAPS, Frame, Star, clamp, most_parts

Scores = NDArray[Any]

LOWEST = float(np.finfo(np.float32).min)
"""Any threshold is raised to this, so that positions marked with -inf never pass."""

_RING = 16
"""Rows kept between the two passes: a power of two that is at least `TAPS`."""


@kernel
def root_scores(scores: Scores, units: Floats, biases: Floats, star: Star, frame: Frame) -> Floats:
    """(components, rows, columns) over ``frame.roots``: bias plus root, or -inf out of its span."""
    left, top, right, bottom = frame.roots
    totals = np.full((len(biases), bottom - top, right - left), -np.inf, np.float32)
    for y in range(top, bottom):
        for component in range(len(biases)):
            x0, y0, x1, y1 = frame.spans[component]
            if not y0 <= y < y1:
                continue
            row = totals[component, y - top, x0 - left : x1 - left]
            row[:] = biases[component]
            for lane in range(star.piece_starts[component], star.piece_starts[component + 1]):
                start, unit = x0 + star.piece_offsets[lane, 0], units[lane]
                line = scores[clamp(y + star.piece_offsets[lane, 1], len(scores)), :, lane]
                for x in range(len(row)):
                    row[x] += unit * np.float32(line[clamp(start + x, len(line))])
    return totals


@kernel
def transform(scores: Scores, taps: Scores, frame: Frame) -> Scores:
    """Each part's best score within reach of every other cell, over ``frame.messages``."""
    left, top, right, bottom = frame.messages
    rows, columns, lanes = scores.shape
    width, step = right - left, vectors.lanes(scores)
    messages = np.empty((bottom - top, width, lanes), scores.dtype)
    across = np.empty((_RING, width, lanes), scores.dtype)
    for y in range(2 * top - REACH, 2 * bottom + REACH):
        source = np.intp(clamp(y, rows)) * columns * lanes
        for x in range(width):
            first = 2 * (left + x) - REACH
            for lane in range(0, lanes, step):
                at = source + np.intp(clamp(first, columns)) * lanes + lane
                best = vectors.add(vectors.load(scores, at), vectors.load(taps, lane))
                for tap in range(1, TAPS):
                    at = source + np.intp(clamp(first + tap, columns)) * lanes + lane
                    gain = vectors.load(taps, tap * lanes + lane)
                    best = vectors.maximum(best, vectors.add(vectors.load(scores, at), gain))
                vectors.store(across, (y % _RING * width + x) * lanes + lane, best)
        first = y - TAPS + 1
        if first % 2 or first < 2 * top - REACH:
            continue
        target = ((first + REACH) // 2 - top) * width * lanes
        for lane in range(0, lanes, step):
            for at in range(lane, width * lanes, lanes):
                score = vectors.load(across, first % _RING * width * lanes + at)
                best = vectors.add(score, vectors.load(taps, TAPS * lanes + lane))
                for tap in range(1, TAPS):
                    score = vectors.load(across, (first + tap) % _RING * width * lanes + at)
                    gain = vectors.load(taps, (TAPS + tap) * lanes + lane)
                    best = vectors.maximum(best, vectors.add(score, gain))
                vectors.store(messages, target + at, best)
    return messages


@kernel
def add_parts(totals: Floats, messages: Scores, units: Floats, star: Star, frame: Frame) -> None:
    """Add to `root_scores` the message of each part."""
    left, top, _, bottom = frame.roots
    for y in range(top, bottom):
        for component in range(len(totals)):
            x0, y0, x1, y1 = frame.spans[component]
            if not y0 <= y < y1:
                continue
            row = totals[component, y - top, x0 - left : x1 - left]
            for lane in range(star.part_starts[component], star.part_starts[component + 1]):
                start, unit = x0 + star.anchors[lane, 0] // 2 - frame.messages[0], units[lane]
                line = messages[y + star.anchors[lane, 1] // 2 - frame.messages[1], start:, lane]
                for x in range(len(row)):
                    row[x] += unit * np.float32(line[x])


@kernel
def at_least(totals: Floats, threshold: float, frame: Frame) -> tuple[Ints, Floats]:
    """The component, x and y of each total that reaches `threshold`, and the totals."""
    least = np.float32(max(threshold, LOWEST))
    flat = totals.reshape(-1)
    count = 0
    for index in range(len(flat)):
        count += flat[index] >= least
    roots, scores = np.empty((count, 3), np.int32), np.empty(count, np.float32)
    _, rows, columns = totals.shape
    index = 0
    for found in range(count):
        while not flat[index] >= least:
            index += 1
        roots[found, 0] = index // (rows * columns)
        roots[found, 1] = index % columns + frame.roots[0]
        roots[found, 2] = index // columns % rows + frame.roots[1]
        scores[found] = flat[index]
        index += 1
    return roots, scores


@kernel(inline=True)
def within_reach(scores: Scores, taps: Scores, lane: int, x: int, y: int, values: Floats) -> int:
    """Fill the 81 `values` of a part anchored at (x, y), move by move. Returns the best's index."""
    rows, columns, _ = scores.shape
    best, best_value, channel = 0, np.float32(-np.inf), np.uintp(lane)
    for down in range(MOVES):
        row = clamp(y + down - REACH, rows)
        gain = np.float32(taps[1, np.uintp(down + y % 2), channel])
        for along in range(MOVES):
            score = np.float32(scores[row, clamp(x + along - REACH, columns), channel])
            value = score + np.float32(taps[0, np.uintp(along + x % 2), channel]) + gain
            values[np.uintp(down * MOVES + along)] = value
            if value > best_value:
                best, best_value = down * MOVES + along, value
    return best


@kernel
def best_moves(scores: Floats, taps: Floats, star: Star, roots: Ints) -> Ints:
    """Where the parts of these roots go."""
    moves = np.zeros((len(roots), most_parts(star), 2), np.int32)
    values = np.empty(MOVES * MOVES, np.float32)
    for index in range(len(roots)):
        component, x, y = roots[index]
        first = star.part_starts[component]
        for lane in range(first, star.part_starts[component + 1]):
            anchor_x, anchor_y = 2 * x + star.anchors[lane, 0], 2 * y + star.anchors[lane, 1]
            best = within_reach(scores, taps, lane, anchor_x, anchor_y, values)
            moves[index, lane - first, 0] = best % MOVES - REACH
            moves[index, lane - first, 1] = best // MOVES - REACH
    return moves
