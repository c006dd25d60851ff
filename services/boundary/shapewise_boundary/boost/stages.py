"""The three stages on one image. Detection runs them all; training runs as many as it has."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapewise_boundary.boost import features
from shapewise_boundary.boost.cues import Gradients, Textures
from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import parallel
from shapewise_core.learning.anyboost import BoostedTrees
from shapewise_core.learning.fourier import FourierClassifier
from shapewise_core.learning.losses import sigmoid
from shapewise_core.vision.sampling import Points, sample, scatter
from shapewise_core.vision.spectral import spectral_gradient

Describe = Callable[[slice | Longs], Floats]
"""Gives the (features, n) input of a classifier for some of the shortlisted points."""

CLASSIFIER_INPUTS = 1 + features.APPEARANCE_FEATURES + features.CONTEXT_FEATURES

_CHUNK = 2048  # Points whose features fit in the cache together.
_SHORTLIST_TEMPERATURE = np.float32(4)  # The F-measure loss drives scores far past honest log-odds.
_SPECTRAL_STRIDE = 4


@dataclass(frozen=True)
class Shortlist:
    """The seeds that may be boundaries. Each normal points to the brighter side."""

    points: Points
    scores: Floats

    @classmethod
    def of(cls, gradients: Gradients, trees: BoostedTrees, cut: float) -> Self:
        """Score each seed in each direction, and keep it in its best if that is above `cut`."""
        seeds = gradients.seeds()

        def score(part: slice) -> Floats:
            described = (features.local_features(gradients, one.take(part)) for one in seeds)
            return np.array([trees.scores(each) for each in described])

        by_direction = _in_chunks(score, len(seeds[0].x), rows=len(seeds))
        kept = np.flatnonzero((best := by_direction.max(axis=0)) > cut)
        chosen = np.array(seeds).transpose(1, 0, 2)[:, by_direction[:, kept].argmax(axis=0), kept]
        points = Points(*np.ascontiguousarray(chosen))
        ahead, behind = sample(gradients.colour[1], points, [(2, 0), (-2, 0)])[:, 0]
        sign = np.copysign(np.float32(1), ahead - behind)
        return cls(
            points._replace(normal_x=sign * points.normal_x, normal_y=sign * points.normal_y),
            best[kept],
        )

    def __len__(self) -> int:
        return len(self.scores)


def classifier_inputs(gradients: Gradients, textons: Floats, shortlist: Shortlist) -> Describe:
    """For the second stage: the image around each point, and the shortlist's response."""
    chances = sigmoid(shortlist.scores / _SHORTLIST_TEMPERATURE)
    textures = Textures.of(gradients, textons)
    response = features.response_levels(shortlist.points, chances, gradients.shape)

    def describe(part: slice | Longs) -> Floats:
        points = shortlist.points.take(part)
        appearance = features.appearance_features(gradients, textures, points)
        context = features.context_features(response, points)
        return features.joined(shortlist.scores[None, part], appearance + context)

    return describe


def stacked_inputs(
    shape: tuple[int, ...], points: Points, verdict: Floats, *, spectral: bool
) -> Describe:
    """For the third stage: the second's `verdict` on each point, and its response around it."""
    chances = sigmoid(verdict[0])
    response = features.response_levels(points, chances, shape)
    cuts = None
    if spectral:
        barrier = scatter(points, chances, shape, _SPECTRAL_STRIDE, sigma=0.3).planes[..., 0]
        cuts = spectral_gradient(barrier, _SPECTRAL_STRIDE)

    def describe(part: slice | Longs) -> Floats:
        some = points.take(part)
        blocks = features.context_features(response, some)
        if cuts is not None:
            blocks.append(features.spectral_features(cuts, some))
        return features.joined(verdict[:, part], blocks)

    return describe


def stacked_input_count(classifier: FourierClassifier, *, spectral: bool) -> int:
    """The rows of `stacked_inputs`, after this second stage."""
    verdict = 1 + len(classifier.projection)
    return verdict + features.CONTEXT_FEATURES + spectral * features.SPECTRAL_FEATURES


def classify(classifier: FourierClassifier, describe: Describe, count: int) -> Floats:
    """A verdict on all `count` points: a row of log-odds, then the rows of their projection."""

    def judge(part: slice) -> Floats:
        projected = classifier.project(describe(part))
        return np.vstack([np.nan_to_num(classifier.scores(projected)), projected])

    return _in_chunks(judge, count, rows=1 + len(classifier.projection))


def _in_chunks(function: Callable[[slice], Floats], count: int, *, rows: int) -> Floats:
    chunks = [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
    return np.hstack([np.empty((rows, 0), np.float32), *parallel.map(function, chunks)])
