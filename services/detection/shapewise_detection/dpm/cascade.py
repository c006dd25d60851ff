"""The cascade on lookup bounds: exact scores, but only for as long as a hypothesis might succeed.

A hypothesis starts with its looked-up score. Stage by stage, one filter's estimate is replaced by
its exact score, and the hypothesis is dropped once the score so far, plus a Chebyshev bound on the
errors that remain, falls short. Errors of different filters are taken as uncorrelated, so their
second moments add. No stage has a learned threshold, and so any model can be run this way.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.correlation import score_at
from shapewise_detection.dpm.distance_transform import within_reach
from shapewise_detection.dpm.model import REACH
from shapewise_detection.dpm.quantisation import SignedBytes, Table
from shapewise_detection.dpm.star import MOVES, Hypotheses, Star, clamp, most_parts

CONTRAST = 1.4
"""Quantisation keeps about 70% of what sets an object apart from the mean cell, so plain lookups
fall short just where scores are high. Stretching the words by this much centres the errors there,
as Chebyshev's inequality needs."""


class Evidence(NamedTuple):
    """What is known of one bank of filters on one level."""

    cells: Floats
    filters: Floats
    table: Table
    sums: SignedBytes
    errors: Floats


@kernel(inline=True)
def _moment(evidence: Evidence, lane: int, x: int, y: int) -> float:
    rows, columns = evidence.errors.shape
    error = evidence.errors[clamp(y, rows), clamp(x, columns)]
    return float(evidence.table.energies[lane] * error)


@kernel(inline=True)
def _place_part(
    parts: Evidence,
    taps: Floats,
    lane: int,
    anchor: tuple[int, int],
    values: Floats,
    favourite: int,
    slack: float,
) -> tuple[float, int]:
    """A part's exact message and move, trying only the moves whose bound beats the best so far."""
    x, y = anchor
    rows, columns = parts.errors.shape
    mean, unit = parts.table.means[lane], parts.table.units[lane]
    best, best_move, needed = -np.inf, favourite, np.float32(-np.inf)
    for turn in range(-1, MOVES * MOVES):
        move = favourite if turn < 0 else turn
        if values[np.uintp(move)] <= needed:
            continue
        values[move] = -np.inf
        down, along = divmod(move, MOVES)
        row, column = clamp(y + down - REACH, rows), clamp(x + along - REACH, columns)
        score = score_at(parts.cells, parts.filters, lane, row, column)
        score += taps[0, along + x % 2, lane] + taps[1, down + y % 2, lane]
        if score > best:
            best, best_move, needed = score, move, np.float32((score - slack - mean) / unit)
    return best, best_move


@kernel
def confirm(
    candidates: Ints,
    estimates: Floats,
    pieces: Evidence,
    parts: Evidence,
    taps: Floats,
    byte_taps: SignedBytes,
    biases: Floats,
    star: Star,
    threshold: float,
    p_e: float,
) -> Hypotheses:
    """The candidate roots whose exact score reaches `threshold`.

    An infinite estimate takes its candidate through every stage.
    """
    roots, scores = np.empty_like(candidates), np.empty_like(estimates)
    moves = np.zeros((len(candidates), most_parts(star), 2), np.int32)
    values = np.empty(MOVES * MOVES, np.float32)
    rows, columns = pieces.errors.shape
    kept = 0
    for index in range(len(candidates)):
        component, x, y = candidates[index, 0], candidates[index, 1], candidates[index, 2]
        piece_lanes = range(star.piece_starts[component], star.piece_starts[component + 1])
        first_part, last_part = star.part_starts[component], star.part_starts[component + 1]
        root_moment = moment = 0.0
        for lane in piece_lanes:
            left, top = x + star.piece_offsets[lane, 0], y + star.piece_offsets[lane, 1]
            root_moment += _moment(pieces, lane, left, top)
        for lane in range(first_part, last_part):
            left, top = 2 * x + star.anchors[lane, 0], 2 * y + star.anchors[lane, 1]
            moment += _moment(parts, lane, left, top)
        # The score is `exact` for the filters seen so far, and about `rest` for the others.
        exact = 0.0 + biases[component]
        rest = estimates[index] - exact
        if exact + rest + np.sqrt((root_moment + moment) / p_e) < threshold:
            continue
        for lane in piece_lanes:
            row = clamp(y + star.piece_offsets[lane, 1], rows)
            column = clamp(x + star.piece_offsets[lane, 0], columns)
            exact += score_at(pieces.cells, pieces.filters, lane, row, column)
            steps = pieces.sums[row, column, lane]
            rest -= pieces.table.means[lane] + pieces.table.units[lane] * steps
        lane = first_part
        while lane < last_part and exact + rest + np.sqrt(max(moment, 0) / p_e) >= threshold:
            left, top = 2 * x + star.anchors[lane, 0], 2 * y + star.anchors[lane, 1]
            favourite = within_reach(parts.sums, byte_taps, lane, left, top, values)
            rest -= parts.table.means[lane] + parts.table.units[lane] * values[favourite]
            own_moment = _moment(parts, lane, left, top)
            moment -= own_moment
            slack = np.sqrt(own_moment / p_e)
            message, move = _place_part(parts, taps, lane, (left, top), values, favourite, slack)
            exact += message
            moves[kept, lane - first_part, 0] = move % MOVES - REACH
            moves[kept, lane - first_part, 1] = move // MOVES - REACH
            lane += 1
        if lane == last_part and exact >= threshold:
            roots[kept, 0], roots[kept, 1], roots[kept, 2] = component, x, y
            scores[kept] = exact
            kept += 1
    return Hypotheses(roots[:kept].copy(), scores[:kept].copy(), moves[:kept].copy())
