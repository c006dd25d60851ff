"""The score of one instance, and its training through the noisy-or of a pixel's instances.

A pixel is a bag: on an axis some scale and orientation is right, and off the axes none is. The
score is logistic regression on one layer of rectified units, whose biases depend on the scale.
"""

from typing import NamedTuple, Self

import numpy as np

from shapewise_core.arrays import Bools, Floats, Halves
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, broadcast, load, maximum, splat, store
from shapewise_core.learning.adam import adamw
from shapewise_core.learning.bags import noisy_or
from shapewise_core.learning.losses import logistic
from shapewise_core.learning.model_file import ModelFile
from shapewise_symmetry.mil.contrasts import RADII

UNITS = 24

_BATCH = 128
_PASSES, _FEWEST_STEPS = 3, 400
_WARM_UP = 30
_RATE, _DECAY = 0.015, 0.08
_GAIN = 5.0  # Brings the spread of a feature near 1.
_FIRST_BIAS = -7.0
_POSITIVE_WEIGHT = 0.3  # Axes are far rarer in a picture than among the bags.


class Classifier(NamedTuple):
    """The weights. They turn with the rectangles, so all orientations share them."""

    inputs: Floats
    """(`UNITS`, features)."""
    unit_biases: Floats
    """(scales, `UNITS`)."""
    outputs: Floats
    biases: Floats
    """One for each scale."""

    @classmethod
    def from_model(cls, model: ModelFile, name: str, features: int) -> Self:
        """The classifier that `arrays` put in a model file, checked."""
        shapes = (UNITS, features), (len(RADII), UNITS), (UNITS,), (len(RADII),)
        fields = zip(cls._fields, shapes, strict=True)
        return cls(*(model.array(f"{name}.{field}", np.float32, shape) for field, shape in fields))

    def arrays(self, name: str) -> dict[str, Floats]:
        """The weights for a model file."""
        return {f"{name}.{field}": array for field, array in self._asdict().items()}

    def scores(self, features: Floats, scales: slice) -> Floats:
        """The (scales, N) log odds of (scales, features, N) instances at these of `RADII`."""
        count = features.shape[2]
        if count < LANES:
            return self.scores(np.pad(features, ((0, 0), (0, 0), (0, LANES))), scales)[:, :count]
        scores = np.empty((len(features), count), np.float32)
        for scale, planes, out in zip(range(len(RADII))[scales], features, scores, strict=True):
            _score(self, scale, planes, out)
        return scores


def fit(features: Halves, labels: Bools, random: np.random.Generator) -> Classifier:
    """Make the labels of (bags, scales, orientations, features) instances likely, by AdamW."""
    count, scales, angles, width = features.shape
    mean = features[:: 1 + count // 500].mean(axis=(0, 1, 2), dtype=np.float32)
    weights = inputs, unit_biases, outputs, biases = Classifier(
        random.normal(0, 0.3, (UNITS, width)).astype(np.float32),
        np.zeros((scales, UNITS), np.float32),
        random.normal(0, 0.1, UNITS).astype(np.float32),
        np.full(scales, _FIRST_BIAS, np.float32),
    )
    moments = [np.zeros((2, values.size), np.float32) for values in weights]
    sizes, steps = np.full(_BATCH, scales * angles), max(_FEWEST_STEPS, _PASSES * count // _BATCH)
    for step in progress.track(range(steps), "fitting the classifier"):
        chosen = random.integers(count, size=_BATCH)
        batch = ((features[chosen].astype(np.float32) - mean) * _GAIN).reshape(-1, width)
        units = (batch @ inputs.T).reshape(_BATCH, scales, -1) + np.tile(unit_biases, angles)
        units = np.maximum(units, 0, out=units).reshape(-1, UNITS)
        pooled, shares = noisy_or(units @ outputs + np.tile(biases.repeat(angles), _BATCH), sizes)
        worth = (np.where(labels[chosen], _POSITIVE_WEIGHT, 1) / _BATCH).astype(np.float32)
        blame = shares * logistic(pooled, labels[chosen], worth)[1].repeat(sizes)
        passed = (units > 0) * blame[:, None]
        gradients = (
            passed.T @ batch * outputs[:, None],
            passed.reshape(_BATCH, -1).sum(axis=0).reshape(scales, angles, -1).sum(axis=1)
            * outputs,
            blame @ units,
            blame.reshape(_BATCH, scales, angles).sum(axis=(0, 2)),
        )
        rate = np.float32(_RATE * min((step + 1) / _WARM_UP, 1, 1.5 * (1 - step / steps)))
        for values, gradient, moment in zip(weights, gradients, moments, strict=True):
            decay = np.float32(0 if values is biases else _DECAY)
            adamw(values.ravel(), np.ravel(gradient), moment, rate, decay)
    inputs *= _GAIN  # The centring and the gain become part of the weights.
    unit_biases -= inputs @ mean
    return weights


@kernel
def _score(weights: Classifier, scale: int, planes: Floats, scores: Floats) -> None:
    """The last vector overlaps the one before it, so there is no tail."""
    width, count = planes.shape
    for start in range(0, count, LANES):
        at, total = min(start, count - LANES), broadcast(weights.biases, scale)
        for unit in range(0, UNITS, 4):
            bias, row = scale * UNITS + unit, unit * width
            a, b = broadcast(weights.unit_biases, bias), broadcast(weights.unit_biases, bias + 1)
            c, d = (
                broadcast(weights.unit_biases, bias + 2),
                broadcast(weights.unit_biases, bias + 3),
            )
            for feature in range(width):
                values = load(planes, feature * count + at)
                a += values * broadcast(weights.inputs, row + feature)
                b += values * broadcast(weights.inputs, row + width + feature)
                c += values * broadcast(weights.inputs, row + 2 * width + feature)
                d += values * broadcast(weights.inputs, row + 3 * width + feature)
            for offset, one in enumerate((a, b, c, d)):
                total += maximum(one, splat(0)) * broadcast(weights.outputs, unit + offset)
        store(scores, at, total)
