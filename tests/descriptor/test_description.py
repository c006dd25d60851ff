"""The descriptors against plain NumPy, and their invariances."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_descriptor import description, views
from shapewise_descriptor.dense import atlas, scale_space, segmentation, sid
from shapewise_descriptor.description import RECIPES, Recipe, describe, describe_densely
from support import scenes

PIXELS = scenes.texture(200, 150)
POINTS = np.array([(100, 75), (116, 75), (0, 0), (199, 149), (33.3, 80.7)], np.float32)
kinds = pytest.mark.parametrize("kind", RECIPES)


def sampled(layers, points):
    """(points, probes, planes), one interpolation at a time."""
    columns = []
    for layer in layers:
        x, y = ((points[:, None] + layer.probes) / layer.stride).transpose(2, 0, 1)
        places = [y - layer.top, x]
        planes = [map_coordinates(p, places, order=1, mode="grid-constant") for p in layer.planes]
        columns.append(np.dstack(planes))
    return np.hstack(columns)


def layers_of(recipe):
    return recipe.pattern.layers(scale_space.pyramid(PIXELS[..., 0]), (0, len(PIXELS)))


def slow_sid(recipe, gates):
    """Equations 3.5 to 3.7, with the transform written out."""
    gradients = sampled(layers_of(recipe), POINTS).reshape(len(POINTS), -1, sid.RAYS, 2) @ (1, 1j)
    angles, rings = np.arange(sid.RAYS) * 2 * np.pi / sid.RAYS, gradients.shape[1]
    gates = gates.reshape(gradients.shape)
    table = gradients * np.exp(-1j * angles)
    energy = (gates * np.abs(table) ** 2).sum(2, keepdims=True) / (gates.sum(2, keepdims=True) + 1)
    table *= gates / np.sqrt(energy + sid.FAINT**2)
    table = np.maximum(0, np.stack([table.real, -table.real, table.imag, -table.imag], -1))
    along = (np.arange(rings) + 0.5) / rings

    def radial(v):
        wave = np.sqrt(np.sin(np.pi * along)) * np.exp(-2j * np.pi * v * along / sid.RADIAL_PERIOD)
        return np.einsum("n,pnkc->pkc", wave / rings, table)

    if recipe.kind == "sid":
        signed = [
            (u, s * v) for u in range(5) for v in range(4) for s in (1, -1)[: 1 + bool(u * v)]
        ]
        terms = [np.fft.fft(radial(v), axis=1)[:, u] / sid.RAYS for u, v in signed]
    else:
        terms = [
            (radial(v)[:, k - 1] + 2 * radial(v)[:, k] + radial(v)[:, k + 1]) / 4
            for k in range(0, sid.RAYS, 2)
            for v in range(4)
        ]
    return np.abs(np.hstack(terms)) ** 0.75


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@given(st.integers(0, 1000), st.sampled_from([1, 2, 4, 8, 16]), st.integers(1, 70))
def test_the_atlas_interpolates_runs_and_lone_points(seed, stride, width):
    random = np.random.default_rng(seed)
    planes = list(random.random((3, 9, width), np.float32))
    layers = [atlas.Layer(planes, stride, 0, random.uniform(-40, 40, (5, 2)).astype("f4"))]
    run = [(x, 3) for x in range(0, width * stride, atlas.PERIOD)]
    points = np.vstack([random.uniform(-1, (width * stride, 9 * stride), (9, 2)), run]).astype("f4")
    packed = atlas.pack(layers, (-1, 9 * stride))
    packed.sample(points, samples := packed.room())
    np.testing.assert_allclose(samples[..., : len(points)].T, sampled(layers, points), atol=2e-4)


@pytest.mark.parametrize("kind", ["sid", "sid-rot"])
@pytest.mark.parametrize(("masked", "radius"), [(False, 60), (True, 60), (False, 2), (True, 8)])
def test_sid_is_the_modulus_of_the_gated_log_polar_table(kind, masked, radius):
    recipe = Recipe(kind, radius, sharpness=0.3)
    matte = scenes.texture(200, 150, 5)[..., 0] / np.float32(255) * masked
    vectors = sampled(segmentation.from_mask(matte).layers(layers_of(recipe)), POINTS)
    gates = np.exp(-recipe.sharpness * np.square(vectors[:, :-1] - vectors[:, -1:]).sum(axis=2))
    found = describe(PIXELS, recipe, points=POINTS, mask=matte if masked else None).descriptors
    np.testing.assert_allclose(unit(found), unit(slow_sid(recipe, gates)), atol=1e-3)


@pytest.mark.parametrize("orientation", range(8))
def test_sift_puts_a_ramp_in_its_orientation_bin(orientation):
    angle = orientation * np.pi / 4
    ramp = 128 + (views.pixel_grid((41, 41)) - 20) @ (4 * np.cos(angle), 4 * np.sin(angle))
    pixels = np.dstack([ramp.round()] * 3).astype(np.uint8)
    cells = describe(pixels, RECIPES["sift"], points=[(20, 20)]).descriptors.reshape(16, 8)
    assert (cells[:, orientation] > 0.95 * cells.sum(axis=1)).all()
    assert np.linalg.norm(cells) == pytest.approx(1, abs=0.02)


@kinds
@pytest.mark.parametrize("way", ["none", "softmask"])
def test_a_grid_equals_its_points_in_any_order_and_any_bands(kind, way, monkeypatch):
    recipe = replace(RECIPES[kind], segmentation=way)
    points, descriptors = describe(PIXELS, recipe, step=4)
    assert points[[0, 1, 50, -1]].tolist() == [[0, 0], [4, 0], [0, 4], [196, 148]]
    monkeypatch.setattr(description, "_BAND_PIXELS", 1)
    monkeypatch.setattr(description, "_LEAST_BAND_ROWS", 20)
    chosen = np.random.default_rng(0).permutation(len(points))[:300]
    again = describe(PIXELS, recipe, points=points[chosen])
    assert (again.points == points[chosen]).all()
    np.testing.assert_allclose(again.descriptors, descriptors[chosen], atol=1e-3)
    dense = describe_densely(PIXELS, recipe, step=4).reshape(-1, 128)
    assert np.abs(dense - np.minimum(descriptors * 512, 255)).max() < 1


def share_found(recipe, homography, pixels=scenes.texture(360, 360)):  # noqa: B008
    points = views.pixel_grid((360, 360))[140:220:8, 140:220:8].reshape(-1, 2)
    queries = describe(pixels, recipe, points=points).descriptors
    grid, candidates = describe(scenes.warped(pixels, homography), recipe, step=4)
    misses = grid[(queries @ candidates.T).argmax(axis=1)] - views.project(homography, points)
    return np.mean(np.linalg.norm(misses, axis=1) <= 5)


@settings(max_examples=12)
@given(st.floats(0, 360), st.floats(0.7, 1.3))
def test_sid_survives_zoom_and_rotation(degrees, zoom):
    assert share_found(Recipe("sid", 100), scenes.similarity((360, 360), degrees, zoom)) > 0.85


def test_sid_rot_survives_zoom_alone_and_sift_neither():
    zoom, turn = scenes.similarity((360, 360), 0, 0.65), scenes.similarity((360, 360), 70, 1)
    assert share_found(RECIPES["sid-rot"], zoom) > 0.8
    assert share_found(RECIPES["sid-rot"], turn) < 0.1
    assert share_found(RECIPES["sift"], turn) < 0.1


@kinds
def test_exposure_changes_little(kind):
    bright, dim = (describe(each, RECIPES[kind]).descriptors for each in (PIXELS, PIXELS // 2 + 9))
    assert np.median(np.sum(unit(bright) * unit(dim), axis=1)) > 0.99


@kinds
@pytest.mark.parametrize("way", ["softmask", "eigen", "mask"])
def test_segmentation_hides_a_change_of_background(kind, way):
    *frames, flow = scenes.card_before_wall((200, 150), (60, 40, 140, 110), (0, 0), (30, 20))
    points = [(x, y) for x in (68, 132) for y in range(50, 104, 6)]

    def change(recipe, mask=None):
        before, after = (describe(each, recipe, points=points, mask=mask)[1] for each in frames)
        return np.linalg.norm(before - after, axis=1).mean()

    plain = Recipe(kind, radius=40)
    aware = (
        change(plain, flow[..., 0] > 0)
        if way == "mask"
        else change(replace(plain, segmentation=way))
    )
    assert aware < 0.7 * change(plain)


@kinds
@pytest.mark.parametrize("way", ["none", "softmask", "eigen"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (3, 2), (40, 50)])
def test_a_flat_image_of_any_size_gives_zeros(kind, way, shape):
    found = describe(np.full((*shape, 3), 200, np.uint8), replace(RECIPES[kind], segmentation=way))
    assert len(found.points) == -(-shape[0] // 4) * -(-shape[1] // 4)
    assert np.abs(found.descriptors).max() < 0.01


def test_a_large_image_is_described_in_bands():
    pixels = np.tile(PIXELS, (20, 20, 1))
    describe(PIXELS)
    tracemalloc.start()
    found = describe(pixels, step=32)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.linalg.norm(found.descriptors, axis=1).min() > 0.9
    assert peak < 250e6


def test_the_refusal_of_a_fine_grid_names_the_step_that_fits():
    with pytest.raises(TooLargeError, match="step=3 or more"):
        description.check_step((4000, 3000), 2)
    description.check_step((4000, 3000), 3)
    assert [description.default_step(size) for size in ((800, 640), (8000, 6000))] == [4, 32]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"points": [(10, 180)]}, r"outside the 200x150 image, such as number 1 at \(10, 180\)"),
        ({"points": [(np.nan, 1)]}, "outside"),
        ({"points": [1, 2]}, r"\(N, 2\)"),
        ({"points": [(1, 2)], "step": 3}, "not both"),
        ({"step": 0}, "step"),
        ({"mask": np.zeros((3, 3))}, "mask"),
    ],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        describe(PIXELS, **options)


def test_no_points_give_no_descriptors():
    assert describe(PIXELS, points=np.zeros((0, 2))).descriptors.shape == (0, 128)
