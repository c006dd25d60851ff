from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

from shapewise_action import parts, ranking
from shapewise_action.calibration import Calibration, calibration_error
from shapewise_action.description import Description
from shapewise_action.fisher import Mixture, unit
from shapewise_action.parts import PAIRS, PARTS, PartModels


def normal(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def described(random, groups):
    return Description(
        normal(random, 4),
        normal(random, groups, 12),
        normal(random, 3, groups, groups, 5) / 3,
        normal(random, groups, 2),
        None,
    )


def score(model, seen, scale, chosen):
    """Equation 4.12, term by term."""
    total = model.whole @ seen.whole
    for part, group in enumerate(chosen):
        total += model.groups[part] @ seen.groups[group] - parts.straying(seen)[part, group]
    for weights, (i, j) in zip(model.relations, PAIRS, strict=True):
        total += weights @ seen.relations[scale, chosen[i], chosen[j]]
    return total


def test_placements_against_brute_force():
    random = np.random.default_rng(0)
    models = PartModels(normal(random, 4, 4), normal(random, 4, PARTS, 12), normal(random, 4, 3, 5))
    windows = [described(random, groups) for groups in (3, 4, 5, 6, 7) * 3]
    placed, optimal = parts.place(models, windows), []
    for at, action in np.ndindex(placed.scores.shape):
        model, seen = PartModels(*(each[action] for each in models)), windows[at]
        found = score(model, seen, placed.scales[at, action], placed.groups[at, action])
        everything = permutations(range(len(seen.groups)), PARTS)
        best = max(score(model, seen, scale, z) for z in everything for scale in range(3))
        assert placed.scores[at, action] == pytest.approx(found, abs=1e-3)
        assert len(set(placed.groups[at, action])) == PARTS
        optimal.append(found > best - 1e-3)
    assert np.mean(optimal) >= 0.9  # TRW-S is not exact on a graph with a cycle.


def test_parts_share_groups_only_when_there_are_too_few():
    random = np.random.default_rng(0)
    models = PartModels(normal(random, 1, 4), normal(random, 1, PARTS, 12), normal(random, 1, 3, 5))
    placed = parts.place(models, [described(random, 1), described(random, 5)])
    assert [len(set(chosen[0])) for chosen in placed.groups] == [1, 3]
    assert abs(placed.scores).max() < 50


def test_newtons_method_finds_the_ranking_optimum():
    features = np.random.default_rng(0).normal(size=(30, 6)) + (np.arange(30) < 8)[:, None]

    def objective(weights):
        margins = (features[:8] @ weights)[:, None] - features[8:] @ weights
        return weights @ weights / 2 + ranking._COST / 22 * (np.maximum(1 - margins, 0) ** 2).sum()

    found = ranking.rank(features @ features.T, 8) @ features
    assert found == pytest.approx(minimize(objective, np.zeros(6)).x, abs=1e-3)


def test_latent_training_finds_the_group_that_tells_actions_apart():
    random, labels = np.random.default_rng(0), np.arange(160) % 2
    windows, telling = [described(random, 4) for _ in labels], random.integers(0, 4, len(labels))
    for seen, label, group in zip(windows, labels, telling, strict=True):
        seen.groups[:] /= 6
        seen.groups[group, label] += 1.5
    placed = parts.place(ranking.learn(windows[:100], labels[:100]), windows[100:])
    scores = placed.scores - placed.scores.mean(axis=0)
    assert (scores.argmax(axis=1) == labels[100:]).mean() > 0.9
    chosen = placed.groups[np.arange(60), labels[100:]]
    assert (chosen == telling[100:, None]).any(axis=1).all()


def test_a_fisher_vector_is_the_normalised_gradient_of_the_likelihood():
    random = np.random.default_rng(0)
    points, weights = normal(random, 40, 2), random.random((1, 40), np.float32)
    shares, means = np.array([0.2, 0.3, 0.5], np.float32), normal(random, 3, 2)
    spreads = random.uniform(0.5, 1.5, (3, 2)).astype(np.float32)
    claims = shares * norm.pdf(points[:, None], means, spreads).prod(axis=2)
    claims *= weights.T / claims.sum(axis=1, keepdims=True)
    standard = (points[:, None] - means) / spreads
    terms = np.dstack([standard, (standard**2 - 1) / np.sqrt(2)]) / np.sqrt(shares)[:, None]
    gradient = np.einsum("nk,nkd->kd", claims, terms).ravel()
    mixture = Mixture(np.eye(2, dtype=np.float32), shares, means, spreads**2)
    expected = unit(np.sign(gradient) * np.sqrt(abs(gradient)))
    assert mixture.encode(points, weights)[0] == pytest.approx(expected, abs=1e-3)


def test_calibration_recovers_the_chances_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = normal(random, 6000, 4)
    labels = (3 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    calibration = Calibration.learn(scores[:3000], labels[:3000])
    assert calibration.slope == pytest.approx(3, abs=0.2)
    assert calibration_error(calibration(scores[3000:]), labels[3000:]) < 0.03
    assert calibration_error(Calibration(1, 0)(scores[3000:]), labels[3000:]) > 0.2
