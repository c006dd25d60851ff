"""Latent ranking: each action's clips, at their best placements, outscore all others at any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapewise_action.description import Description
from shapewise_action.parts import PAIRS, PARTS, PartModels, Placements, place
from shapewise_core.arrays import Doubles, Longs
from shapewise_core.compute import parallel, progress

_ROUNDS = 2
_COST = 3.0
_MOST_NEGATIVES = 1200
_NEWTON_STEPS = 12


class Emphasis(NamedTuple):
    """Each term's features are scaled by this, so that a smaller one is regularised more."""

    whole: float = 0.4
    groups: float = 0.6
    relations: float = 0.15


USUAL = Emphasis()
WHOLE_ALONE = Emphasis(1.0, 0.0, 0.0)

_Placement = tuple[int, int, tuple[int, ...]]
"""A window, a scale, and each part's group."""


def learn(
    descriptions: Sequence[Description], labels: Longs, emphasis: Emphasis = USUAL
) -> PartModels:
    """A model for each label from 0 up."""
    actions = range(labels.max() + 1)
    blank = PartModels(*(0 * term[0] for term in _features(descriptions, [(0, 0, (0,) * PARTS)])))
    models = _stacked([blank for _ in actions])
    negatives: list[dict[_Placement, float]] = [{} for _ in actions]
    for _ in progress.track(range(_ROUNDS if emphasis.groups else 1), "learning the parts"):
        placed = place(models, descriptions)

        def refit(action: int, placed: Placements = placed) -> PartModels:
            found = [
                (at, int(placed.scales[at, action]), tuple(placed.groups[at, action].tolist()))
                for at in range(len(labels))
            ]
            positives = [each for each in found if labels[each[0]] == action]
            mined = negatives[action]
            mined |= {
                each: placed.scores[each[0], action] for each in found if labels[each[0]] != action
            }
            hardest = sorted(mined, key=mined.__getitem__)[-_MOST_NEGATIVES:]
            terms = _features(descriptions, positives + hardest)
            flat = [values.reshape(len(values), -1) for values in terms]
            gram = sum(
                scale**2 * (values @ values.T) for scale, values in zip(emphasis, flat, strict=True)
            )
            duals = rank(np.asarray(gram, np.float64), len(positives)).astype(np.float32)
            negatives[action] = dict(zip(hardest, (gram @ duals)[len(positives) :], strict=True))
            return PartModels(
                *(
                    scale**2 * np.tensordot(duals, values, 1)
                    for scale, values in zip(emphasis, terms, strict=True)
                )
            )

        models = _stacked(parallel.map(refit, actions))
    return models


def rank(gram: Doubles, positives: int) -> Doubles:
    """The best weights as coefficients of the examples, of which the positive ones come first.

    Newton's method minimises ``|w|² / 2 + C / negatives * sum of max(0, 1 - w . (p - n))²``.
    """
    negatives = len(gram) - positives
    cost = 2 * _COST / negatives
    duals, violated = np.zeros(len(gram)), np.ones((positives, negatives), np.bool_)
    for _ in range(_NEWTON_STEPS):
        degrees = np.concatenate([violated.sum(axis=1), violated.sum(axis=0)]).astype(float)
        curvature = degrees[:, None] * gram
        curvature[:positives] -= violated @ gram[positives:]
        curvature[positives:] -= violated.T @ gram[:positives]
        degrees[positives:] *= -1
        duals = np.linalg.solve(curvature + np.eye(len(gram)) / cost, degrees)
        scores = gram @ duals
        before, violated = violated, scores[:positives, None] - scores[positives:] < 1
        if (before == violated).all():
            break
    return duals


def _features(descriptions: Sequence[Description], placements: Sequence[_Placement]) -> PartModels:
    """What each placement's score is the product of the weights with."""

    def one(at: int, scale: int, groups: tuple[int, ...]) -> PartModels:
        seen, chosen = descriptions[at], np.array(groups)
        pairs = seen.relations[scale, *chosen[PAIRS].T]
        return PartModels(seen.whole, seen.groups[chosen], pairs)

    return _stacked([one(*placement) for placement in placements])


def _stacked(models: Sequence[PartModels]) -> PartModels:
    return PartModels(*map(np.array, zip(*models, strict=True)))
