"""Matching, flow and stereo on pairs whose answer is known."""

import cv2
import numpy as np
import pytest

from benchmarks import descriptor_quality
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import Photo
from shapewise_descriptor import description, matching, pictures, views
from shapewise_descriptor.flow import optical_flow
from shapewise_descriptor.stereo import rectified, wide_baseline
from shapewise_descriptor.views import View
from support import scenes

PIXELS = scenes.texture(400, 300)
ODD_PAIRS = [((1, 1), (1, 1)), ((1, 90), (70, 1)), ((9, 12), (30, 20)), ((40, 60), (40, 60))]


def halved(pixels):
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def misses(found, truth):
    return np.linalg.norm(found - truth, axis=-1)


@pytest.mark.parametrize(
    ("truth", "size"),
    [
        (scenes.similarity((400, 300), 130, 0.7), (400, 300)),
        (np.array([[0.4, 0.1, 90], [0, 1, 0], [-3e-4, 0, 1]]), (400, 300)),
        (views.shifting(-150, -100), (110, 90)),
    ],
    ids=["turned", "tilted", "cropped"],
)
def test_match_recovers_a_homography(truth, size):
    found = matching.match(PIXELS, scenes.warped(PIXELS, truth, size))
    expected = views.project(truth, found.points)
    assert found.inliers.sum() > 60
    assert np.mean(misses(found.other_points, expected) < 1) > 0.9
    assert misses(views.project(found.homography, found.points), expected).max() < 0.5


def test_match_answers_in_the_coordinates_of_reduced_photos():
    found = matching.match(Photo(halved(PIXELS), (4000, 3000)), PIXELS)
    corners = np.array([(4.5, 4.5), (3994.5, 2994.5)])
    assert misses(views.project(found.homography, corners), [(0, 0), (399, 299)]).max() < 0.3


def test_match_keeps_what_moves_apart_from_the_homography():
    *frames, _ = scenes.card_before_wall((400, 300), (120, 80, 260, 220), (25, 0), (-10, 5))
    found = matching.match(*frames)
    on_card = misses(found.other_points - found.points, (25, 0)) < 1
    assert on_card.sum() > 20
    assert not found.inliers[on_card].any()


@pytest.mark.parametrize("other", [scenes.texture(400, 300, 9), PIXELS * 0, PIXELS[:1, :1]])
def test_images_that_share_nothing_have_no_homography(other):
    found = matching.match(PIXELS, other)
    assert found.homography is None
    assert found.points.shape == (0, 2)


@pytest.fixture(scope="module")
def moving_card():
    return scenes.card_before_wall((160, 120), (40, 30, 90, 90), (31, 7), (-9, 0))


@pytest.mark.parametrize("kind", optical_flow.RECIPES)
def test_flow_follows_two_layers_and_marks_what_is_hidden(moving_card, kind):
    *frames, truth = moving_card
    found = optical_flow.estimate(*frames, optical_flow.RECIPES[kind], align=False)
    hidden = np.zeros(truth.shape[:2], bool)
    hidden[37:97, 90:130], hidden[:, :9] = True, True
    assert np.mean(misses(found.flow, truth)[~hidden] < 1) > 0.88
    assert found.occluded[hidden].mean() > 0.7
    assert found.occluded[~hidden].mean() < 0.1


def test_fill_moves_hidden_pixels_with_their_surface(moving_card):
    *frames, truth = moving_card
    found = optical_flow.estimate(*frames, align=False, fill=True)
    assert np.mean(misses(found.flow, truth)[40:95, 98:128] < 2) > 0.8


def test_flow_takes_masks(moving_card):
    *frames, truth = moving_card
    masks = truth[..., 0] > 0, np.roll(truth[..., 0] > 0, (7, 31), (0, 1))
    found = optical_flow.estimate(*map(View.of, frames, masks), align=False)
    assert np.mean(misses(found.flow, truth)[33:87, 43:87] < 1) > 0.95
    assert (found.flow != optical_flow.estimate(*frames, align=False).flow).any()


def test_a_mask_follows_its_view(moving_card):
    view = View.of(moving_card[0], moving_card[2][::2, ::2, 0] > 0).scaled(1.5)
    view = view.warped(scenes.similarity((160, 120), 30, 1.2), (140, 140))
    assert np.mean(view.mask == (view.pixels[..., 0] > view.pixels[..., 2])) > 0.98


def test_flow_includes_a_turn_a_zoom_and_a_change_of_size():
    pixels, truth = halved(PIXELS), scenes.similarity((200, 150), 50, 1.3)
    found = optical_flow.estimate(pixels[:120, :160], scenes.warped(pixels, truth))
    targets = views.project(truth, views.pixel_grid((160, 120)))
    seen = views.inside(targets, (200, 150))
    assert found.aligned
    assert np.median(misses(found.flow + views.pixel_grid((160, 120)), targets)[seen]) < 0.3
    assert found.occluded[~seen].mean() > 0.95


def test_flow_reaches_both_a_long_pan_and_the_subject_that_it_follows():
    wall, card = scenes.texture(480, 160), scenes.texture(50, 60, 2, tint=(190, 90, 70))
    first, second = wall[:, :320].copy(), wall[:, 150:470].copy()
    first[50:110, 180:230] = second[50:110, 180:230] = card
    flow = optical_flow.estimate(first, second).flow
    assert np.median(misses(flow[:, 240:], (-150, 0))) < 0.5
    assert np.median(misses(flow[50:110, 180:230], 0)) < 0.5


def test_flow_of_a_reduced_photo_is_at_its_full_size(moving_card):
    *frames, truth = moving_card
    found = optical_flow.estimate(*(Photo(frame, (480, 360)) for frame in frames), align=False)
    assert found.flow.shape == (360, 480, 2)
    assert np.median(misses(found.flow[1::3, 1::3], 3 * truth)) < 0.5


@pytest.mark.parametrize("shapes", ODD_PAIRS)
def test_blank_and_tiny_pairs_give_finite_answers(shapes):
    first, second = (np.full((*shape, 3), 90, np.uint8) for shape in shapes)
    flow, disparity = (
        optical_flow.estimate(first, second).flow,
        rectified.disparity(first, second).disparity,
    )
    assert flow.shape == (*shapes[0], 2) and disparity.shape == shapes[0]  # noqa: PT018
    assert np.isfinite(flow).all()
    assert np.isfinite(disparity).all()
    assert shapes[0] != shapes[1] or not flow.any()


@pytest.fixture(scope="module")
def stereo_pair():
    left, right, flow = scenes.card_before_wall((240, 160), (90, 40, 170, 120), (-26, 0), (-8, 0))
    return left, right, -flow[..., 0]


@pytest.mark.parametrize("options", [{}, {"max_disparity": 30}, {"max_side": 120}])
def test_disparity_is_right_even_where_it_is_hidden(stereo_pair, options):
    *pair, truth = stereo_pair
    found = rectified.disparity(*pair, **options)
    assert np.mean(np.abs(found.disparity - truth) < 1) > 0.96
    assert found.occluded[44:116, 75:87].mean() > 0.8
    assert found.occluded[:, 100:].mean() < 0.03


def test_a_volume_too_large_is_searched_from_coarse_to_fine(stereo_pair, monkeypatch):
    monkeypatch.setattr(rectified.sweep, "_MOST_COSTS", 1)
    *pair, truth = stereo_pair
    found = rectified.disparity(*pair, max_disparity=60).disparity
    assert np.mean(np.abs(found - truth) < 1) > 0.95


def test_disparity_has_fractions_of_a_pixel():
    found = rectified.disparity(
        PIXELS, scenes.warped(PIXELS, views.shifting(-5.3, 0)), max_disparity=9
    )
    assert np.median(found.disparity) == pytest.approx(5.3, abs=0.12)


@pytest.mark.parametrize(
    "change", [halved, lambda pixels: pixels[:, :220]], ids=["resized", "cropped"]
)
def test_the_right_image_may_differ_in_size(stereo_pair, change):
    left, right, truth = stereo_pair
    found = rectified.disparity(left, change(right), max_disparity=30).disparity
    assert np.mean(np.abs(found - truth) < 1) > 0.9


def test_a_swapped_pair_has_negative_disparity_and_a_turned_one_is_refused(stereo_pair):
    left, right, _ = stereo_pair
    assert np.median(rectified.disparity(right, left).disparity) == pytest.approx(-8, abs=0.2)
    with pytest.raises(InvalidInputError, match="not rectified"):
        rectified.disparity(left, scenes.warped(right, scenes.similarity((240, 160), 20, 1)))


@pytest.mark.parametrize("options", [{}, {"min_depth": 5, "max_depth": 8}, {"max_side": 150}])
def test_depth_from_two_cameras_of_any_scale_and_sign(options):
    images, (camera, other_camera), truth = scenes.wall_and_panel()
    found = wide_baseline.depth(*images, -3 * camera, 0.01 * other_camera, **options)
    right = np.abs(found.depth / truth - 1) < 0.02
    assert right.mean() > 0.85
    assert right[truth < 6].mean() > 0.8
    assert right[~found.occluded].mean() > 0.95


def test_cameras_that_cannot_be_right_are_refused():
    images, (camera, other_camera), _ = scenes.wall_and_panel()
    for pair, cameras, complaint in (
        (images, (other_camera, camera), "do not fit the images"),
        (images, (camera, 2 * camera), "same place"),
        (images, (camera, np.ones((3, 4))), "other_camera: .*singular"),
        ([images[0] * 0] * 2, (camera, other_camera), "give min_depth"),
    ):
        with pytest.raises(InvalidInputError, match=complaint):
            wide_baseline.depth(*pair, *cameras)


@pytest.mark.parametrize("shapes", ODD_PAIRS)
def test_blank_and_tiny_pairs_give_depths_in_the_range(shapes):
    pair = (np.full((*shape, 3), 90, np.uint8) for shape in shapes)
    depth = wide_baseline.depth(*pair, *scenes.wall_and_panel()[1], min_depth=4, max_depth=9).depth
    assert ((depth > 3.99) & (depth < 9.01)).all()


def test_a_panorama_too_wide_for_one_remap_is_warped():
    strip = np.tile(cv2.resize(PIXELS[:2, :20], (400, 2)), (1, 100, 1))
    pulled = pictures.warped(strip, np.full((2, 40_000, 2), (3, 0), np.float32))
    assert np.abs(pulled[:, :-3] - strip[:, 3:].astype(int)).mean() < 1


def test_the_published_figures_hold(datasets):
    def sid(pixels, points):
        return description.describe(pixels, points=points).descriptors

    assert descriptor_quality.share_matched(sid, *descriptor_quality.oxford_pair("boat", 3)) >= 0.9
    dice = descriptor_quality.mask_dice(
        lambda *pair: optical_flow.estimate(*pair).flow, "bmx-trees"
    )
    assert dice >= 0.6
