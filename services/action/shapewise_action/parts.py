"""The fully connected part model of equation 4.12, and its best placement by TRW-S."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from shapewise_action.description import Description
from shapewise_core.arrays import Floats, Ints
from shapewise_core.learning.message_passing import FORBIDDEN, Tables, minimise

PARTS = 3
PAIRS = np.array(list(combinations(range(PARTS), 2)))

# Weights on a group's share of the actor and on its height: the body, its top and its bottom.
_ROLES = np.array([[3, 0], [1, -1], [1, 1]], np.float32)
_STIFFNESS = 0.05
_SHARING_COST = 100.0  # Two parts take one group only where there are fewer groups than parts.
_ITERATIONS = 12


class PartModels(NamedTuple):
    """The weights of each of A actions."""

    whole: Floats
    """(A, length): w_0."""
    groups: Floats
    """(A, PARTS, length): each w_i."""
    relations: Floats
    """(A, pairs, length): each w_ij."""


class Placements(NamedTuple):
    """The latent z of each of A actions in each of N windows."""

    scores: Floats
    """(N, A)."""
    groups: Ints
    """(N, A, PARTS)."""
    scales: Ints
    """(N, A)."""


def straying(seen: Description) -> Floats:
    """(PARTS, G): what each part pays for a group, the group that best fits its role being free."""
    fit = _ROLES @ seen.layouts.T
    return np.asarray(_STIFFNESS * (fit.max(axis=1, keepdims=True) - fit), np.float32)


def potentials(models: PartModels, seen: Description) -> tuple[Floats, Floats]:
    """What each part scores on each group (A, PARTS, G), and each pair (A, scales, pairs, G, G)."""
    unary = np.tensordot(models.groups, seen.groups, (2, 1)) - straying(seen)
    pairwise = np.tensordot(models.relations, seen.relations, (2, 3)).swapaxes(1, 2)
    return unary, pairwise


def place(models: PartModels, descriptions: Sequence[Description]) -> Placements:
    """Each action's best placement in each window.

    Every window, action and scale is a small graph of its own, and one call solves them all.
    """
    most = max(len(seen.groups) for seen in descriptions)
    shape = len(descriptions), len(models.whole), len(descriptions[0].relations)
    unary: Floats = np.full((*shape, PARTS, most), FORBIDDEN, np.float32)
    pairwise: Floats = np.zeros((*shape, len(PAIRS), most, most), np.float32)
    for index, seen in enumerate(descriptions):
        count, (by_part, by_pair) = len(seen.groups), potentials(models, seen)
        unary[index, ..., :count] = -by_part[:, None]
        pairwise[index, ..., :count, :count] = -by_pair

    graphs = np.arange(np.prod(shape))[:, None]
    unary, pairwise = unary.reshape(-1, PARTS, most), pairwise.reshape(-1, len(PAIRS), most, most)
    tables = Tables(
        (PARTS * graphs[..., None] + PAIRS).reshape(-1, 2),
        (pairwise + _SHARING_COST * np.eye(most, dtype=np.float32)).reshape(-1, most, most),
    )
    solved = minimise(unary.reshape(-1, most), tables=tables, iterations=_ITERATIONS, tolerance=0)
    groups = solved.labels.reshape(-1, PARTS)
    energies = unary[graphs, np.arange(PARTS), groups].sum(axis=1)
    ends = groups[:, PAIRS[:, 0]], groups[:, PAIRS[:, 1]]
    energies += pairwise[graphs, np.arange(len(PAIRS)), *ends].sum(axis=1)

    scales = energies.reshape(shape).argmin(axis=2)
    best = *np.indices(scales.shape), scales
    wholes = np.array([seen.whole for seen in descriptions]) @ models.whole.T
    return Placements(
        wholes - energies.reshape(shape)[best],
        groups.reshape(*shape, PARTS)[best],
        scales.astype(np.int32),
    )
