"""From ranking scores, which only order clips within an action, to the chance of each action."""

from typing import NamedTuple, Self

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Longs

_OFFSET_PENALTY = 5.0
_BINS = 10


class Calibration(NamedTuple):
    """A softmax with one slope, and an offset for each action."""

    slope: Floats
    offsets: Floats

    @classmethod
    def learn(cls, scores: Floats, labels: Longs) -> Self:
        """From the (N, A) scores of clips that their models had not seen.

        Each action counts alike. As in Platt's method, a few clips cannot teach certainty.
        """
        from scipy.optimize import minimize

        count, actions = scores.shape
        doubt = 1 / (count + 2)
        weights = count / actions / np.bincount(labels)[labels, None]
        truth = weights * (np.eye(actions)[labels] * (1 - doubt) + doubt / actions)

        def loss(values: Doubles) -> float:
            logs = np.log(cls(values[:1], values[1:])(scores) + 1e-30)  # type: ignore[arg-type]
            return float(_OFFSET_PENALTY * values[1:] @ values[1:] - np.sum(truth * logs))

        bounds = [(0.1, 100.0)] + [(-10.0, 10.0)] * actions
        found = minimize(loss, np.eye(actions + 1)[0], bounds=bounds).x.astype(np.float32)
        return cls(found[:1], found[1:])

    def __call__(self, scores: Floats) -> Floats:
        logits = self.slope * scores + self.offsets
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def calibration_error(chances: Floats, labels: Longs) -> float:
    """The mean gap between the best action's chance and how often it is right, over ten bins."""
    confidence, right = chances.max(axis=1), chances.argmax(axis=1) == labels
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(int), confidence - right)
    return float(abs(gaps).sum() / max(1, len(labels)))
