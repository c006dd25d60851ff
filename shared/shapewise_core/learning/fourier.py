"""A kernel classifier made linear by random Fourier features.

Rahimi and Recht, "Random features for large-scale kernel machines" (2007): with Gaussian
frequencies w and uniform phases b, the features cos(w . z + b) have a Gaussian kernel as their
inner product. The frequencies stay random. The kernel's metric is learned together with the
weights, as a projection z of the input to a few dimensions, because one bandwidth for hundreds of
unlike inputs needs far more features.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.adam import adamw
from shapewise_core.learning.losses import sigmoid
from shapewise_core.learning.model_file import ModelFile

_BATCH = 512
_RATE = 3e-3
_WARM_UP = 100
_SCALING_SAMPLES = 20_000
_MOST_DIMENSIONS, _MOST_WAVES = 128, 8192

_SINE = (np.float32(6.281280), np.float32(-41.095269), np.float32(73.585515))  # Minimax, in turns.
_FLOAT_OF_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
"""By bit pattern, because numba has no float16."""


@dataclass(frozen=True)
class FourierClassifier:
    """From F inputs through P projected dimensions and D waves to a log-odds score."""

    projection: Floats
    """(P, F)."""
    frequencies: Floats
    """(D, P), in turns."""
    phases: Floats
    """(D,), in turns."""
    weights: Floats
    """(D,)."""
    bias: Floats
    """(1,)."""

    def project(self, features: Floats) -> Floats:
        """(F, N) features in the learned metric, as (P, N)."""
        return self.projection @ features

    def scores(self, projected: Floats) -> Floats:
        """The log-odds of N projected points."""
        return _sum_waves(self.frequencies @ projected, self.phases, self.weights) + self.bias

    @classmethod
    def from_model(cls, model: ModelFile, name: str, feature_count: int) -> Self:
        """Read and check the arrays whose names start with ``name.``."""
        projection = model.array(f"{name}.projection", np.float32, (None, feature_count))
        frequencies = model.array(f"{name}.frequencies", np.float32, (None, len(projection)))
        if not (0 < len(projection) <= _MOST_DIMENSIONS and 0 < len(frequencies) <= _MOST_WAVES):
            raise InvalidInputError(f"the model's {name!r} has {frequencies.shape} frequencies")
        return cls(
            projection,
            frequencies,
            model.array(f"{name}.phases", np.float32, (len(frequencies),)),
            model.array(f"{name}.weights", np.float32, (len(frequencies),)),
            model.array(f"{name}.bias", np.float32, (1,)),
        )


def fit_fourier(
    samples: NDArray[np.floating[Any]],
    targets: Floats,
    random: np.random.Generator,
    *,
    steps: int,
    dimensions: int = 32,
    waves: int = 256,
    decay: float = 0.2,
) -> FourierClassifier:
    """Logistic regression on (N, F) samples and N targets from 0 to 1, by AdamW.

    The samples are held as float16, so that millions fit. `decay` is AdamW's weight decay.
    """
    halves = np.ascontiguousarray(samples, np.float16)
    some = halves[random.integers(len(halves), size=_SCALING_SAMPLES)].astype(np.float32)
    mean = some.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = np.sqrt(np.mean(np.square(some - mean), axis=0))
    scale = spread / (spread**2 + np.float32(1e-6))  # An input that never varied is ignored.

    def gaussian(rows: int, columns: int, gain: float) -> Floats:
        return random.standard_normal((rows, columns), np.float32) * np.float32(gain / columns**0.5)

    frequencies, phases = (
        gaussian(waves, dimensions, 1 / math.tau),
        random.random(waves, np.float32),
    )
    projection = gaussian(dimensions, len(mean), 0.3)
    weights, bias = np.zeros(waves, np.float32), np.zeros(1, np.float32)
    learned = [(projection.ravel(), decay), (weights, decay), (bias, 0.0)]
    moments = [np.zeros((2, len(values)), np.float32) for values, _ in learned]
    for step in progress.track(range(steps), "fitting the classifier"):
        chosen = random.integers(len(halves), size=_BATCH)
        batch = _standardised(halves.view(np.uint16), chosen, _FLOAT_OF_HALF, mean, scale)
        cosines, slopes = _waves(frequencies @ (projection @ batch.T), phases, weights)
        errors = (sigmoid(weights @ cosines + bias) - targets[chosen]) / np.float32(_BATCH)
        gradients = (frequencies.T @ slopes * errors) @ batch, cosines @ errors, errors.sum()
        rate = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
        for (values, shrink), gradient, moment in zip(learned, gradients, moments, strict=True):
            adamw(values, np.ravel(gradient), moment, np.float32(rate), np.float32(shrink))

    projection *= scale  # The standardisation becomes part of the model.
    phases -= frequencies @ (projection @ mean)
    return FourierClassifier(projection, frequencies, phases, weights, bias)


@kernel
def _standardised(
    halves: NDArray[np.uint16], chosen: Longs, floats: Floats, mean: Floats, scale: Floats
) -> Floats:
    batch = np.empty((len(chosen), halves.shape[1]), np.float32)
    for n in range(len(chosen)):
        row = halves[chosen[n]]
        for feature in range(len(row)):
            batch[n, feature] = (floats[row[feature]] - mean[feature]) * scale[feature]
    return batch


@kernel(inline=True)
def _cosine(turns: np.float32) -> np.float32:
    """cos(2 pi turns) to within 0.0001, as a polynomial that vectorises."""
    to_zero = np.float32(0.25) - abs(turns - np.rint(turns))
    square = to_zero * to_zero
    cosine: np.float32 = to_zero * (_SINE[0] + square * (_SINE[1] + square * _SINE[2]))
    return cosine


@kernel
def _sum_waves(turns: Floats, phases: Floats, weights: Floats) -> Floats:
    scores = np.zeros(turns.shape[1], np.float32)
    for wave in range(len(turns)):
        for n in range(len(scores)):
            scores[n] += weights[wave] * _cosine(turns[wave, n] + phases[wave])
    return scores


@kernel
def _waves(turns: Floats, phases: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The cosines, written over `turns`, and the score's derivative by each of the turns."""
    slopes = np.empty_like(turns)
    for wave in range(len(turns)):
        phase, gain = phases[wave], np.float32(math.tau) * weights[wave]
        for n in range(turns.shape[1]):
            turn = turns[wave, n] + phase
            turns[wave, n] = _cosine(turn)
            slopes[wave, n] = gain * _cosine(turn + np.float32(0.25))
    return turns, slopes
