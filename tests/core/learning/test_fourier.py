import numpy as np
import pytest

from shapewise_core.learning.fourier import fit_fourier
from shapewise_core.learning.losses import sigmoid


def inputs(seed):
    """Two that matter, on unlike scales, a constant, and nine of noise."""
    samples = np.random.default_rng(seed).normal(size=(8000, 12))
    chances = np.where(np.hypot(samples[:, 0], samples[:, 1]) < 1.2, 0.8, 0.1).astype(np.float32)
    return (samples * [100, 0.1, 0, *[1] * 9] + [300, *[0.5] * 11]).astype(np.float32), chances


@pytest.fixture(scope="module")
def classifier():
    return fit_fourier(*inputs(0), np.random.default_rng(0), steps=1500)


def test_learns_the_chances_of_a_curved_rule(classifier):
    samples, chances = inputs(1)
    found = sigmoid(classifier.scores(classifier.project(samples.T)))
    assert np.mean((found > 0.45) == (chances > 0.45)) > 0.96
    assert np.mean((found - chances) ** 2) < 0.25 * chances.var()


def test_an_input_that_was_constant_in_training_has_no_say(classifier):
    assert not classifier.projection[:, 2].any()


def test_scores_are_weighted_cosines(classifier):
    projected = classifier.project(inputs(2)[0].T)
    turns = classifier.frequencies.astype(float) @ projected + classifier.phases[:, None]
    expected = classifier.weights @ np.cos(2 * np.pi * turns) + classifier.bias
    np.testing.assert_allclose(classifier.scores(projected), expected, atol=2e-3)


def test_the_frequencies_do_not_depend_on_the_data(classifier):
    other = fit_fourier(*inputs(3), np.random.default_rng(0), steps=5)
    np.testing.assert_array_equal(other.frequencies, classifier.frequencies)
