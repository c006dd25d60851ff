"""The Berkeley benchmark for maps of curves: precision and recall, ODS, OIS and AP.

Arbelaez, Maire, Fowlkes and Malik, "Contour detection and hierarchical image segmentation" (2011).
The official matcher is randomised and approximate; this one is exact, and gives the same answer
every time.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats, Longs
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision.curve_matching import CurveMatcher
from shapewise_core.vision.plots import Line, precision_recall
from shapewise_core.vision.skeletons import skeleton_changes

THRESHOLDS = 99
TOLERANCE = 0.0075
"""The matching distance of BSDS500, as a fraction of the image's diagonal."""

MOST_THRESHOLDS = 999
MOST_TOLERANCE = 0.05

_ROUNDING = 1e-6  # So that 51 / 255 reaches the threshold 0.2 in float32 too.
_STEPS_BETWEEN_THRESHOLDS = 99


class OperatingPoint(NamedTuple):
    """How a detector does at one threshold."""

    threshold: float
    recall: float
    precision: float
    f: float


@dataclass(frozen=True)
class CurveScores:
    """The benchmark's results for a set of images."""

    best: OperatingPoint
    """At the one threshold that is best for the whole set."""
    ois: float
    """F with the best threshold for each image."""
    ap: float
    """The area under the precision-recall curve, over the recall that was reached."""
    curve: tuple[OperatingPoint, ...]
    """A point per threshold, rising."""
    images: Mapping[str, OperatingPoint]
    """Each image at its own best threshold."""

    @property
    def ods(self) -> float:
        """F at the one threshold that is best for the whole set."""
        return self.best.f

    def plot(self, title: str = "") -> bytes:
        """The precision-recall curve over lines of equal F, as a PNG."""
        _, recall, precision, _ = np.array(self.curve).T
        name = f"ODS {self.ods:.3f}   OIS {self.ois:.3f}   AP {self.ap:.3f}"
        best = self.best.recall, self.best.precision
        return precision_recall(
            [Line(name, recall[recall > 0], precision[recall > 0], best)], title
        )


def check_protocol(thresholds: int, tolerance: float) -> None:
    """Refuse options that `count_matches` cannot use."""
    if not 1 <= thresholds <= MOST_THRESHOLDS:
        raise InvalidInputError(f"thresholds is {thresholds}; it must be 1 to {MOST_THRESHOLDS}")
    if not 0 <= tolerance <= MOST_TOLERANCE:
        raise InvalidInputError(
            f"tolerance is {tolerance}; it is a fraction of the diagonal, 0 to {MOST_TOLERANCE}"
        )


def count_matches(
    strength: Floats, truth: Bools, *, thresholds: int = THRESHOLDS, tolerance: float = TOLERANCE
) -> Longs:
    """Match an (H, W) map in 0..1 against (K, H, W) true curves at thresholds k / (N + 1).

    A soft map should have had its non-maxima suppressed. Gives (N, 4) counts for `summarise`:
    true pixels matched, true pixels, detected pixels matched, detected pixels.
    """
    check_protocol(thresholds, tolerance)
    if strength.shape != truth.shape[1:]:
        raise InvalidInputError(
            "the map is {1}x{0} but its truth is {3}x{2}".format(*strength.shape, *truth.shape[1:])
        )
    levels = np.clip((strength + _ROUNDING) * (thresholds + 1), 0, thresholds).astype(np.int16)
    changes = list(skeleton_changes(levels >= level for level in range(thresholds, 0, -1)))
    possible = np.zeros(strength.shape, np.bool_)
    possible.flat[np.concatenate(changes)] = True
    matcher = CurveMatcher(truth, possible, tolerance * float(np.hypot(*strength.shape)))

    true_count, detected = np.count_nonzero(truth), np.zeros(strength.size, np.bool_)
    counts = []
    for changed in changes:
        matcher.flip(changed)
        detected[changed] ^= True
        recalled, correct = matcher.counts()
        counts.append((recalled, true_count, correct, np.count_nonzero(detected)))
    return np.array(counts[::-1], np.int64)


def summarise(counts: Mapping[str, Longs]) -> CurveScores:
    """The scores of a set, from each image's `count_matches` under its name."""
    curves = {name: _curve(image) for name, image in counts.items()}
    whole = _curve(np.sum(list(counts.values()), axis=0))
    # Of an image's equally good thresholds, the official code takes the highest.
    at_best = [counts[name][-1 - curve[::-1, 3].argmax()] for name, curve in curves.items()]
    recalls, first = np.unique(whole[:, 1], return_index=True)
    precisions = np.interp(np.linspace(0, 1, 101), recalls, whole[first, 2], left=0, right=0)
    return CurveScores(
        best=_best_point(whole),
        ois=float(_curve(np.sum(at_best, axis=0, keepdims=True))[0, 3]),
        ap=min(1.0, float(precisions.sum()) / 100),
        curve=tuple(OperatingPoint(*point) for point in whole.tolist()),
        images={name: _best_point(curve) for name, curve in curves.items()},
    )


def _f_measure(recall: Doubles, precision: Doubles) -> Doubles:
    return 2 * recall * precision / np.maximum(recall + precision, 1e-12)


def _curve(counts: Longs) -> Doubles:
    """Rows of threshold, recall, precision and F."""
    recall, precision = (counts[:, 0::2] / np.maximum(counts[:, 1::2], 1)).T
    thresholds = np.arange(1, len(counts) + 1) / (len(counts) + 1)
    return np.column_stack([thresholds, recall, precision, _f_measure(recall, precision)])


def _best_point(curve: Doubles) -> OperatingPoint:
    """The highest F, with recall and precision linear between thresholds."""
    places = np.linspace(0, len(curve) - 1, (len(curve) - 1) * _STEPS_BETWEEN_THRESHOLDS + 1)
    threshold, recall, precision = (
        np.interp(places, np.arange(len(curve)), column) for column in curve.T[:3]
    )
    f = _f_measure(recall, precision)
    return OperatingPoint(*(float(row[f.argmax()]) for row in (threshold, recall, precision, f)))
