"""The convex half of a latent SVM: one component's weights, given its examples' placements.

Solved in the dual by coordinate descent (Hsieh et al., ICML 2008), which needs no step size and
starts warm when mining adds examples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Floats, Longs
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.model import PART, Component

BYTE = 255
"""HOG values lie between 0 and 1, and are cached as bytes."""

_SPRING_SCALE = 0.3
"""Of the deformation features. Smaller means that springs are regularised more than filters."""
_BIAS_SCALE = 10.0
_WEAKEST_SPRING = 0.01
_TOLERANCE = 0.02
_MOST_SWEEPS = 150
_REVISIT = 8
"""Examples whose weight rests on a bound are looked at only in every so many sweeps."""


class Examples(NamedTuple):
    """Placements of one component, as the component sees them."""

    cells: Bytes
    """(n, features): under the root, and then under each part."""
    moves: Floats
    """(n, parts, 2)."""
    duals: Floats
    """(n,): each example's weight in the last solution."""

    def where(self, chosen: Longs) -> "Examples":
        return Examples(self.cells[chosen], self.moves[chosen], self.duals[chosen])


def joined(groups: Sequence[Examples]) -> Examples:
    """All the examples, in order."""
    return Examples(*map(np.concatenate, zip(*groups, strict=True)))


def solve(
    like: Component,
    examples: Examples,
    signs: Floats,
    costs: Floats,
    rng: np.random.Generator,
) -> tuple[Component, Floats]:
    """Minimise ``|w|² / 2 + sum(costs * hinge losses)`` for a component of this layout.

    Updates ``examples.duals``, and also returns each example's score.
    """
    count, parts, _ = examples.moves.shape
    springs = -_SPRING_SCALE * np.stack([examples.moves**2, examples.moves], axis=-1)
    extras = np.full((count, 4 * parts + 1), _BIAS_SCALE, np.float32)
    extras[:, :-1] = springs.reshape(count, 4 * parts)
    floors = np.full(extras.shape[1], -np.inf, np.float32)
    floors[:-1:2] = _WEAKEST_SPRING / _SPRING_SCALE
    np.minimum(examples.duals, costs, out=examples.duals)
    problem = _Problem(examples.cells, extras, floors, signs, costs, examples.duals)
    filters, others, norms = _start(problem)
    scores = np.zeros(count, np.float32)
    everything = active = np.arange(count)
    for sweep in range(_MOST_SWEEPS):
        progress.check()
        if is_full := sweep % _REVISIT == 0 or sweep == _MOST_SWEEPS - 1 or not len(active):
            active = everything
        violation = _sweep(problem, rng.permutation(active), norms, filters, others, scores)
        if is_full and violation < _TOLERANCE:
            break
        slack, duals = signs * scores - 1, examples.duals
        active = np.flatnonzero(~((duals == 0) & (slack > 0.1) | (duals == costs) & (slack < -0.1)))
    others = np.maximum(others, floors)
    component = Component(
        root=filters[: like.root.size].reshape(like.root.shape),
        parts=filters[like.root.size :].reshape(parts, PART, PART, like.root.shape[2]),
        anchors=like.anchors,
        springs=others[:-1].reshape(parts, 2, 2) * np.float32(_SPRING_SCALE),
        biases=np.full(2, others[-1] * _BIAS_SCALE, np.float32),
        regression=like.regression,
    )
    return component, scores


class _Problem(NamedTuple):
    cells: Bytes
    extras: Floats
    """The features of springs and bias."""
    floors: Floats
    """The least that their weights may be. A weight is its dual sum or its floor, if larger."""
    signs: Floats
    costs: Floats
    duals: Floats


@kernel(inline=True)
def _add(problem: _Problem, index: int, amount: float, filters: Floats, others: Floats) -> None:
    cells, scaled = problem.cells[index], np.float32(amount / BYTE)
    for feature in range(len(filters)):
        filters[feature] += scaled * np.float32(cells[feature])
    for feature in range(len(others)):
        others[feature] += amount * problem.extras[index, feature]


@kernel
def _start(problem: _Problem) -> tuple[Floats, Floats, Floats]:
    """The weights that the duals stand for, and each example's squared norm."""
    filters = np.zeros(problem.cells.shape[1], np.float32)
    others, norms = np.zeros_like(problem.floors), np.empty_like(problem.duals)
    for index in range(len(norms)):
        if problem.duals[index]:
            _add(problem, index, problem.duals[index] * problem.signs[index], filters, others)
        cells, square = problem.cells[index], np.float32(0)
        for feature in range(len(cells)):
            square += np.float32(cells[feature]) * np.float32(cells[feature])
        norms[index] = square / BYTE**2
        for extra in problem.extras[index]:
            norms[index] += extra * extra
    return filters, others, norms


@kernel
def _sweep(
    problem: _Problem, order: Longs, norms: Floats, filters: Floats, others: Floats, scores: Floats
) -> float:
    """Optimise each of these duals in turn. Returns how far any was from its optimum."""
    worst = 0.0
    for index in order:
        cells, product = problem.cells[index], np.float32(0)
        for feature in range(len(filters)):
            product += filters[feature] * np.float32(cells[feature])
        score = product / BYTE
        for feature in range(len(others)):
            score += max(others[feature], problem.floors[feature]) * problem.extras[index, feature]
        scores[index] = score
        old, sign = problem.duals[index], problem.signs[index]
        new = np.float32(min(max(old + (1 - sign * score) / norms[index], 0), problem.costs[index]))
        if new != old:
            worst = max(worst, abs(new - old) * norms[index])
            problem.duals[index] = new
            _add(problem, index, (new - old) * sign, filters, others)
    return worst
