"""Knuth's lightest derivation: parsing from the bottom up, without a heuristic.

It is the oracle for `a_star`, and far too slow to detect with. Structures leave one queue in the
order of their costs, and each is then composed with those that have left before it. A part or an
object acquires its constituents one at a time, and each stage of that is a symbol of its own.
"""

import heapq
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles, Longs
from shapewise_core.compute.jit import kernel
from shapewise_detection.hierarchical.atlas import CHANNELS, Atlas
from shapewise_detection.hierarchical.grammar import MISSING, Grammar
from shapewise_detection.hierarchical.rules import (
    STRAINS,
    Rules,
    contour_pose,
    rules_for,
    shortfall,
)

_NONE = -1


class Optimum(NamedTuple):
    """The best object, and how many structures were built on the way, each counted once."""

    root: int
    score: float
    structures: int


class _Productions(NamedTuple):
    """Symbol s and a constituent at one of its shifts, or s alone, make symbol s + 1."""

    needs: Longs
    """The constituent's symbol, or `_NONE` if s is complete."""
    steps: Longs
    springs: Doubles
    """(symbols, shifts). Infinite where a symbol has fewer shifts."""
    absence: Doubles


def lightest_derivation(grammar: Grammar, atlas: Atlas) -> Optimum:
    """Costs must not be negative, so each part's are raised by a constant.

    All poses are in half cells here. The symbols are the contours, each part's stages, and the
    object's.
    """
    rules = rules_for(grammar, atlas)
    parts, contours = len(rules.absence), len(rules.weights)
    floors = np.minimum(rules.layouts[:, rules.part_poses].min(axis=1), rules.absence)
    begun = contours + rules.firsts + np.arange(parts + 1)  # The last is the object's first stage.
    shape = begun[-1] + parts + 1, len(rules.part_steps)
    table = _Productions(
        np.full(shape[0], _NONE), np.zeros(shape, int), np.full(shape, np.inf), np.zeros(shape[0])
    )

    def halved(poses: Longs) -> Longs:
        return np.array([contour_pose(pose, rules.width) // CHANNELS for pose in poses.tolist()])

    stages = contours + np.arange(contours) + grammar.owners
    nudges = rules.contour_steps // CHANNELS
    table.needs[stages], table.absence[stages] = range(contours), rules.weights * MISSING
    table.steps[stages, : len(nudges)] = nudges
    table.springs[stages, : len(nudges)] = np.outer(rules.weights, STRAINS)
    stages, roots = begun[-1] + np.arange(parts), halved(atlas.roots)
    table.needs[stages], table.absence[stages] = begun[1:] - 1, rules.absence - floors
    table.steps[stages] = halved(atlas.roots[0] + rules.part_steps) - roots[0]
    table.springs[stages] = rules.springs

    costs, poses = np.full((shape[0], 4 * rules.layouts.shape[1]), np.inf), halved(rules.part_poses)
    _observe(rules, np.unique(poses[:, None] + nudges), costs)
    costs[begun[:-1, None], poses] = rules.layouts[:, rules.part_poses] - floors[:, None]
    costs[begun[-1], roots] = 0
    pose = _derive(table, costs)
    score = grammar.bias[0] - floors.sum() - costs[-1, pose]
    built = np.isfinite(costs).sum() - len(roots)  # An object without parts is no structure yet.
    return Optimum(roots.tolist().index(pose), float(score), int(built))


@kernel
def _observe(rules: Rules, poses: Longs, costs: Doubles) -> None:
    """A contour is built wherever it would be better than none."""
    for contour in range(len(rules.weights)):
        for pose in poses:
            misfit = shortfall(rules.support, rules.samples, contour, pose * CHANNELS)
            if misfit < MISSING:
                costs[contour, pose] = rules.weights[contour] * misfit


@kernel
def _derive(table: _Productions, costs: Doubles) -> int:
    """From the finite `costs`, until the last symbol leaves the queue. Gives its pose."""
    needs, steps, springs, absence = table
    symbols, poses = costs.shape
    settled, parents = np.zeros(costs.shape, np.bool_), np.zeros(symbols, np.int64)
    queue = [(np.inf, 0)]
    for symbol in range(symbols):
        if needs[symbol] != _NONE:
            parents[needs[symbol]] = symbol
        for pose in range(poses):
            if costs[symbol, pose] < np.inf:
                heapq.heappush(queue, (costs[symbol, pose], symbol * poses + pose))

    def offer(symbol: int, pose: int, cost: float) -> None:
        if cost < costs[symbol, pose]:
            costs[symbol, pose] = cost
            heapq.heappush(queue, (cost, symbol * poses + pose))

    while True:
        cost, structure = heapq.heappop(queue)
        symbol, pose = divmod(structure, poses)
        if symbol == symbols - 1:
            return int(pose)
        if settled[symbol, pose]:
            continue
        settled[symbol, pose] = True
        if needs[symbol] != _NONE:
            least = absence[symbol]
            for shift in range(steps.shape[1]):
                child = needs[symbol], pose + steps[symbol, shift]
                if settled[child]:
                    least = min(least, springs[symbol, shift] + costs[child])
            offer(symbol + 1, pose, cost + least)
        else:
            parent = parents[symbol]
            for shift in range(steps.shape[1]):
                at = pose - steps[parent, shift]
                if settled[parent, at]:
                    offer(parent + 1, at, costs[parent, at] + springs[parent, shift] + cost)
