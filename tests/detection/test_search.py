import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shapewise_detection.dpm.matching import Matcher
from shapewise_detection.dpm.mining import with_mirrors
from shapewise_detection.dpm.search import Options, Scene, search
from support.part_models import placement_score, random_mixture, texture

METHODS = ["auto", "exhaustive", "branch_and_bound", "lookup", "cascade"]
seeds, sides = st.integers(0, 10_000), st.integers(30, 130)


def hypotheses(pixels, matcher, **options):
    ((found, cells),) = Scene(pixels, [matcher], Options(**options)).hypotheses()
    return {
        (cell, *root[1:].tolist()): (score, int(root[0]), moves.tolist())
        for cell, root, score, moves in zip(cells, *found, strict=True)
    }


def threshold_passing(count, everything):
    """A threshold that about `count` scores pass, and that rounding takes none across."""
    scores = np.sort([score for score, *_ in everything.values()])[::-1][count - 1 :]
    # Windows that lie mostly outside the image tie.
    [gaps] = np.nonzero(np.diff(scores, append=-np.inf) < -1e-4)
    return float(scores[gaps[0]] - 5e-5)


def assert_same(found, expected):
    assert [(each.label, each.component) for each in found] == [
        (each.label, each.component) for each in expected
    ]
    for each, other in zip(found, expected, strict=True):
        assert (each.score, *each.box) == pytest.approx((other.score, *other.box), abs=1e-3)


@settings(max_examples=12)
@given(seeds, sides, sides, st.sampled_from(["exhaustive", "cascade"]))
def test_scores_and_parts_equal_those_of_trying_every_move(seed, width, height, method):
    matcher, rng = Matcher(random_mixture(seed)), np.random.default_rng(seed)
    scene = Scene(texture(seed, width, height), [matcher], Options(method=method))
    levels = scene.levels(0, rng.choice(scene.ticks[0]))
    roots, scores, moves = matcher.match(levels, method, -np.inf, 1e-4)
    for index in [0, len(scores) - 1, *rng.choice(len(scores), 3)]:
        component = matcher.mixture.components[roots[index, 0]]
        score, best_moves = placement_score(component, levels, *roots[index, 1:])
        assert scores[index] == pytest.approx(score, abs=1e-4)
        assert list(map(tuple, moves[index, : len(best_moves)])) == best_moves


@settings(max_examples=30)
@given(seeds, sides, sides, st.integers(2, 60))
def test_branch_and_bound_finds_exactly_what_exhaustive_search_does(seed, width, height, count):
    pixels, matcher = texture(seed, width, height), Matcher(random_mixture(seed))
    everything = hypotheses(pixels, matcher, method="exhaustive", threshold=-np.inf)
    threshold = threshold_passing(count, everything)
    found = hypotheses(pixels, matcher, method="branch_and_bound", threshold=threshold)
    assert found.keys() == {place for place, (score, *_) in everything.items() if score > threshold}
    for place, (score, *placement) in found.items():
        assert score == pytest.approx(everything[place][0], abs=1e-5)
        assert tuple(placement) == everything[place][1:]


@settings(max_examples=25)
@given(seeds, sides, sides, st.integers(1, 12), st.sampled_from(METHODS))
def test_the_best_of_many_models_head_the_exhaustive_list(seed, width, height, best, method):
    pixels = texture(seed, width, height)
    matchers = [Matcher(random_mixture(seed + index, str(index))) for index in range(3)]
    scene = Scene(pixels, matchers, Options(method="exhaustive", threshold=-np.inf))
    expected = scene.detections()[:best]
    scores = np.concatenate([found.scores for found, _ in scene.hypotheses()])
    # Between windows that tie, rounding decides.
    assume(all(np.sum(np.abs(scores - each.score) < 1e-5) == 1 for each in expected))
    found = search(pixels, matchers, Options(method=method, max_detections=best, p_e=0.005))
    assert_same(found, expected)


@settings(max_examples=15)
@given(seeds, st.sampled_from(["lookup", "cascade", "auto"]))
def test_bounds_lose_nothing_when_p_e_is_small(seed, method):
    pixels, matcher = texture(seed, 120, 90), Matcher(random_mixture(seed))
    everything = hypotheses(pixels, matcher, method="exhaustive", threshold=-np.inf)
    threshold = threshold_passing(30, everything)
    found = hypotheses(pixels, matcher, method=method, threshold=threshold, p_e=0.005)
    assert found.keys() == {place for place, (score, *_) in everything.items() if score > threshold}


@settings(max_examples=10)
@given(seeds)
def test_sharing_a_pyramid_changes_no_models_answer(seed):
    mixtures = [random_mixture(seed), replace(random_mixture(seed + 1, "other"), first_octave=-1)]
    pixels, matchers = texture(seed, 100, 80), list(map(Matcher, mixtures))
    together = search(pixels, matchers, options := Options(threshold=-1))
    for index, matcher in enumerate(matchers):
        own = [each for each in together if each.source == index]
        assert_same(own, search(pixels, [matcher], options))


@settings(max_examples=10)
@given(seeds)
def test_mirrored_components_find_a_flipped_object_flipped(seed):
    mixture = random_mixture(seed)
    matcher = Matcher(replace(mixture, components=with_mirrors(mixture.components), levels=1))
    pixels = np.random.default_rng(seed).uniform(0, 255, (64, 96, 3))  # Floats leave no ties.
    options = Options(method="exhaustive", max_detections=1)
    (found,), (flipped,) = (search(each, [matcher], options) for each in (pixels, pixels[:, ::-1]))
    assert (flipped.score, flipped.component) == (
        pytest.approx(found.score, abs=1e-4),
        found.component ^ 1,
    )
    for (x0, y0, x1, y1), box in zip(
        (found.box, *found.parts), (flipped.box, *flipped.parts), strict=True
    ):
        assert box == pytest.approx((96 - x1, y0, 96 - x0, y1), abs=1e-3)


def test_enlarging_adds_a_finer_octave_and_changes_no_other():
    pixels, matcher = texture(0, 90, 70), Matcher(random_mixture(0))
    plain, enlarged = (hypotheses(pixels, matcher, threshold=-9, enlarge=e) for e in (None, True))
    assert {place: found for place, found in enlarged.items() if place[0] >= 8} == plain
    assert min(cell for cell, *_ in enlarged) == 4


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 300), (300, 3), (11, 9)])
def test_any_size_gives_boxes_inside_the_image(method, width, height):
    matchers = [Matcher(replace(random_mixture(seed), first_octave=-1)) for seed in range(3)]
    found = search(texture(0, width, height), matchers, Options(method=method, threshold=-9))
    assert found
    for x0, y0, x1, y1 in (each.box for each in found):
        assert 0 <= x0 < x1 <= width
        assert 0 <= y0 < y1 <= height


SCORES = """
from shapewise_detection.dpm import matching, search
from support.part_models import random_mixture, texture
matchers = [matching.Matcher(random_mixture(seed)) for seed in range(3)]
for method in ("exhaustive", "cascade"):
    options = search.Options(method=method, max_detections=8)
    found = search.search(texture(0, 120, 90), matchers, options)
    print(*(each.score for each in found))
"""


def test_kernels_are_right_on_a_cpu_without_avx(capsys):
    """A generic target has 128-bit vectors, as NEON does, and no fused multiply-add."""
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    environment = os.environ | generic | {"PYTHONPATH": str(Path(__file__).parents[1])}
    output = subprocess.check_output([sys.executable, "-c", SCORES], env=environment, text=True)
    exec(SCORES, {})
    expected = np.array(capsys.readouterr().out.split(), float)
    assert len(expected) == 16
    np.testing.assert_allclose(np.array(output.split(), float), expected, atol=1e-4)
