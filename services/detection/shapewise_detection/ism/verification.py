"""What a linear SVM sees of a hypothesis: who supports it, from where, and who does not.

The paper accepts hypotheses by description length. Learning each word's worth follows Maji and
Malik's max-margin Hough transform (CVPR 2009).
"""

import numpy as np

from shapewise_core.arrays import Bools, Doubles
from shapewise_detection.detections import Box
from shapewise_detection.ism.voting import SIZES, Hypothesis, Matches

_CELLS = 5
_SUMS = 5
_CELLS_PER_SIZE = 0.8  # The share of the grid of cells that the object's size spans.
# These bring the cues to like ranges, since the SVM penalises all weights alike.
_BAG_SCALE, _CROWDING_SCALE, _POINTS_DIVISOR, _FIT_SCALE, _CONSTANT = 0.2, 0.5, 20, 15, 10.0


def cue_count(words: int) -> int:
    """The first `words` of them are each word's support."""
    return 2 * words + _CELLS**2 + _SUMS


class Evidence:
    """A hypothesis with its surroundings. `fit` is that of its silhouette."""

    def __init__(
        self, found: Hypothesis, matches: Matches, box: Box, words: int, fit: float
    ) -> None:
        self._found, self._words, self._fit = found, words, fit
        size = 2.0 ** found.pose[2]
        in_scale = np.searchsorted(matches.scales, [size / SIZES[1], size / SIZES[0]])
        places = matches.places[slice(*in_scale)]
        inside = in_scale[0] + np.flatnonzero(((places > box[:2]) & (places < box[2:])).all(axis=1))
        present = np.bincount(matches.words[inside].ravel(), matches.shares[inside].ravel(), words)
        self._bag = _BAG_SCALE * np.sqrt(present)
        self._crowding = _CROWDING_SCALE * np.sqrt(len(inside))

        offsets = (matches.places[found.points] - found.pose[:2]) @ [1, 1j]
        offsets *= np.exp(-1j * found.pose[3]) / size
        x, y = offsets.real * (-1 if found.mirrored else 1), offsets.imag
        shares = np.array([x, y]) * _CELLS_PER_SIZE + 0.5
        column, row = np.clip(shares * _CELLS, 0, _CELLS - 1).astype(int)
        self._cells = row * _CELLS + column

    def cues(self, free: Bools) -> Doubles:
        """Only the `free` points, which no accepted object has claimed, give support."""
        found = self._found
        weights = found.weights * free[found.points]
        by_point = np.sqrt(np.bincount(found.points, weights)).sum() / _POINTS_DIVISOR
        return np.concatenate(
            [
                np.sqrt(np.bincount(found.words, weights, self._words)),
                self._bag,
                np.sqrt(np.bincount(self._cells, weights, _CELLS**2)),
                [
                    np.sqrt(weights.sum()),
                    by_point,
                    self._crowding,
                    _FIT_SCALE * self._fit,
                    _CONSTANT,
                ],
            ]
        )
