"""Learning a grammar's weights from bags of parses, by annealed multiple-instance learning."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import Bounds, minimize

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import progress
from shapewise_detection.hierarchical.a_star import ABSENT, Parse
from shapewise_detection.hierarchical.atlas import Atlas
from shapewise_detection.hierarchical.grammar import Grammar
from shapewise_detection.hierarchical.rules import PART_SHIFTS, taps

_TERMS = {
    "layouts": (1.0, -np.inf),
    "weights": (0.25, 0.005),
    "stiffness": (0.2, 0.004),
    "absence": (1.0, -np.inf),
    "bias": (10.0, -np.inf),
}
"""For each field that is learnt: how freely it leaves its first value, and its least value."""
_COST = 0.01
_STEPS = 60


def vector(grammar: Grammar) -> Floats:
    """Its product with a parse's `features` is the parse's score."""
    return np.concatenate([getattr(grammar, name).ravel() for name in _TERMS])


def features(grammar: Grammar, atlas: Atlas, parses: Sequence[Parse]) -> Floats:
    """A row for each parse: the summands of equation 4.10, without their weights."""
    offsets, rows = taps(grammar, atlas), np.empty((len(parses), len(vector(grammar))), np.float32)
    for row, each in zip(rows, parses, strict=True):
        absent = each.part_shifts == ABSENT
        shifts = PART_SHIFTS[each.part_shifts] * ~absent[:, None]
        poses = atlas.roots[each.root] + shifts @ [1, atlas.amounts.shape[2]]
        seen = atlas.amounts.ravel()[offsets + poses[grammar.regions]] * ~absent[grammar.regions]
        row[:] = -np.concatenate([seen.ravel(), each.misfits, shifts.ravel() ** 2, absent, [-1]])
    return rows


def fit(
    first: Grammar, latest: Grammar, bags: Sequence[Floats], negatives: Floats, temperature: float
) -> Grammar:
    """An SVM that accepts something in every bag, and none of the negatives.

    Deterministic annealing (Gehler and Chapelle 2007) shares each bag's label among its instances
    by ``exp(-loss / temperature)``. Put in, those shares leave the soft minimum of the losses.
    """
    lengths = [getattr(first, name).size for name in _TERMS]
    freedom, least = np.repeat(list(_TERMS.values()), lengths, axis=0).T
    prior, positives, sizes = vector(first), np.vstack(bags), np.array(list(map(len, bags)))
    starts = np.cumsum(sizes) - sizes

    def objective(change: Doubles) -> tuple[float, Doubles]:
        progress.check()
        weights = (prior + freedom * change).astype(np.float32)
        short, over = np.maximum(1 - positives @ weights, 0), np.maximum(1 + negatives @ weights, 0)
        lowest = np.minimum.reduceat(short**2, starts)
        shares = np.exp((np.repeat(lowest, sizes) - short**2) / np.float32(temperature))
        totals = np.add.reduceat(shares, starts)
        loss = np.sum(lowest - temperature * np.log(totals), dtype=np.float64) + over @ over
        slope = over @ negatives - (short * shares / np.repeat(totals, sizes)) @ positives
        return change @ change / 2 + _COST * loss, change + 2 * _COST * freedom * slope

    change = minimize(
        objective,
        (vector(latest) - prior) / freedom,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds((least - prior) / freedom, np.inf),
        options={"maxiter": _STEPS},
    ).x
    learnt = np.split((prior + freedom * change).astype(np.float32), np.cumsum(lengths)[:-1])
    pairs = zip(_TERMS, learnt, strict=True)
    return first._replace(
        **{name: each.reshape(getattr(first, name).shape) for name, each in pairs}
    )
