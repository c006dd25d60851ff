"""Losses on the scores of a whole training set, for Anyboost (Kokkinos 2013, section 2.1).

Each takes N real scores, N labels and N weights, and gives its value and its gradient.
"""

from collections.abc import Callable

import numpy as np

from shapewise_core.arrays import Bools, Floats

Loss = Callable[[Floats, Bools, Floats], tuple[float, Floats]]


def sigmoid(scores: Floats) -> Floats:
    """Equation 2.7: a score as a probability."""
    half = np.float32(0.5)
    chances: Floats = half + half * np.tanh(half * scores)
    return chances


def softplus(scores: Floats) -> Floats:
    """``log(1 + exp(scores))``, without overflow."""
    return np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))


def exponential(scores: Floats, labels: Bools, weights: Floats) -> tuple[float, Floats]:
    """The bound on errors that makes Anyboost AdaBoost."""
    away = 1 - 2 * labels.astype(np.float32)
    costs = weights * np.exp(np.minimum(away * scores, 30))
    return float(costs.sum()), away * costs


def logistic(scores: Floats, labels: Bools, weights: Floats) -> tuple[float, Floats]:
    """The negative log-likelihood."""
    value = weights @ (softplus(scores) - labels * scores)
    return float(value), weights * (sigmoid(scores) - labels)


def f_measure(scores: Floats, labels: Bools, weights: Floats) -> tuple[float, Floats]:
    """Minus the smooth F-measure of equation 2.8."""
    detected, true = sigmoid(scores), weights * labels
    # t + (f + m) / 2 is the mean of all that is detected and all that is true.
    mean = float(weights @ detected + true.sum()) / 2
    f = float(true @ detected) / mean
    return -f, (f / 2 * weights - true) * (detected * (1 - detected) / mean)
