import numpy as np
import pytest

from shapewise_core.learning import losses
from shapewise_core.learning.anyboost import anyboost
from shapewise_core.learning.bags import Bags, maximum, noisy_or

LOSSES = [losses.exponential, losses.logistic, losses.f_measure]


def bags_of(labels, size=1):
    return Bags(np.full(len(labels), size), labels, np.ones(len(labels), np.float32))


def f_score(detected, true):
    return 2 * np.sum(detected & true) / (detected.sum() + true.sum())


@pytest.mark.parametrize("pooling", [maximum, noisy_or])
@pytest.mark.parametrize("loss", LOSSES)
def test_gradients_through_bags_match_finite_differences(loss, pooling):
    sizes, labels = np.array([1, 3, 2, 4]), np.array([True, False, False, True])
    weights = np.float32([1, 2, 0.5, 1])
    scores = np.random.default_rng(0).permutation(np.linspace(-3, 1, 10, dtype=np.float32))

    def value(scores):
        return loss(pooling(scores, sizes)[0], labels, weights)[0]

    pooled, shares = pooling(scores, sizes)
    gradient = np.repeat(loss(pooled, labels, weights)[1], sizes) * shares
    nudges = 0.01 * np.eye(10, dtype=np.float32)
    numeric = [(value(scores + nudge) - value(scores - nudge)) / 0.02 for nudge in nudges]
    np.testing.assert_allclose(gradient, numeric, atol=5e-4)


def test_the_smooth_f_measure_of_confident_scores_is_the_f_measure():
    detected, true = np.random.default_rng(0).random((2, 200)) < 0.3
    scores = np.where(detected, 40, -40).astype(np.float32)
    value, _ = losses.f_measure(scores, true, np.ones(200, np.float32))
    assert -value == pytest.approx(f_score(detected, true))


def test_noisy_or_multiplies_the_chances_of_being_negative():
    pooled, shares = noisy_or(np.float32([0, 0, 0, 200, -200]), np.array([3, 1, 1]))
    np.testing.assert_allclose(losses.sigmoid(pooled), [7 / 8, 1, 0], atol=1e-6)
    assert np.isfinite(shares).all()


@pytest.mark.parametrize("loss", LOSSES)
def test_learns_a_disc(loss):
    train, test = np.random.default_rng(0).normal(size=(2, 4, 4000)).astype(np.float32)
    trees = anyboost(train, bags_of(np.hypot(*train[:2]) < 1), loss=loss, rounds=20)
    assert f_score(trees.scores(test) > 0, np.hypot(*test[:2]) < 1) > 0.93


def test_scores_are_the_sum_of_each_trees_leaf():
    features = np.random.default_rng(0).normal(size=(5, 1100)).astype(np.float32)
    trees = anyboost(features, bags_of(features.sum(axis=0) > 0), rounds=5, depth=3)
    expected = sum(
        leaves[(features[asked] > thresholds[:, None]).T @ (1, 2, 4)]
        for asked, thresholds, leaves in zip(
            trees.features, trees.thresholds, trees.leaves, strict=True
        )
    )
    np.testing.assert_allclose(trees.scores(features), expected, atol=1e-5)


def test_the_f_measure_loss_finds_rare_positives_that_adaboost_gives_up_on():
    random = np.random.default_rng(0)
    labels = random.random(20_000) < 0.03
    features = (random.normal(size=(1, 20_000)) + 1.3 * labels).astype(np.float32)
    plain, direct = (
        f_score(
            anyboost(features, bags_of(labels), loss=loss, rounds=20).scores(features) > 0, labels
        )
        for loss in (losses.exponential, losses.f_measure)
    )
    assert direct > plain + 0.1


@pytest.mark.parametrize("pooling", [maximum, noisy_or])
def test_bags_reveal_which_instance_is_the_positive_one(pooling):
    features = np.random.default_rng(0).random((3, 8000), np.float32)
    witnesses = (features[0] > 0.75) & (features[1] > 0.5)
    labels = witnesses.reshape(-1, 8).any(axis=1)
    pooled = anyboost(
        features, bags_of(labels, 8), loss=losses.logistic, pooling=pooling, rounds=20
    )
    flat = anyboost(features, bags_of(labels.repeat(8)), loss=losses.logistic, rounds=20)
    assert f_score(pooled.scores(features) > 0, witnesses) > 0.9
    assert f_score(flat.scores(features) > 0, witnesses) < 0.5
