import cv2
import numpy as np
import pytest

from benchmarks import bsds500
from benchmarks.contours import CENTRE, RADIUS, broken_circle, overlap_with_circle
from shapewise_boundary.contours.grouping import group
from shapewise_boundary.contours.segments import from_edges, from_image
from shapewise_boundary.detection import load
from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.settings import settings

DETECTOR = load(ModelFile.shipped("shapewise_boundary"))


def paper(height=321, width=481):
    return np.zeros((height, width), np.float32)


def ring(thickness=1):
    return cv2.circle(paper(), CENTRE, RADIUS, 1, thickness)


def off_the_circle(contour):
    return np.abs(np.hypot(*(contour.points - CENTRE).T) - RADIUS).max()


@pytest.mark.parametrize(("gaps", "clutter"), [(3, 150), (6, 150), (12, 50), (24, 50)])
def test_a_circle_with_30_percent_missing_comes_back_closed(gaps, clutter):
    for seed in range(3):
        edges = broken_circle(np.random.default_rng(seed), gaps, clutter)
        (contour,) = group(from_edges(edges), closed=True, max_contours=1)
        assert contour.closed
        assert overlap_with_circle(contour) > 0.9


def test_one_long_gap_is_bridged_by_an_arc_and_not_a_chord():
    (contour,) = group(from_edges(broken_circle(np.random.default_rng(0), 1, 0)), closed=True)
    assert off_the_circle(contour) < 10  # The chord is 41 pixels off.


def speckled(edges):
    return edges + np.random.default_rng(0).normal(0, 0.03, edges.shape).astype(np.float32)


@pytest.mark.parametrize(
    "edges",
    [
        ring(),
        ring(9),
        1 - ring(2),
        ring() / 255,
        0.8 - 0.5 * ring(3),
        cv2.GaussianBlur(ring(), (0, 0), 4),
        speckled(ring(7)),
    ],
    ids=["thin", "thick", "inverted", "ones", "pencil", "soft", "scanned"],
)
def test_any_kind_of_edge_map_gives_the_same_circle(edges):
    contour, *scraps = group(from_edges(edges))
    assert contour.closed
    assert off_the_circle(contour) < 1.5
    assert all(scrap.cost > 2 for scrap in scraps)


def test_a_huge_map_of_hairlines_is_answered_in_its_own_coordinates():
    edges = cv2.circle(paper(3000, 4000), (2200, 1400), 900, 1)
    (contour,) = group(from_edges(1 - edges, max_side=500), size=(4000, 3000))
    assert contour.closed
    assert np.abs(np.hypot(*(contour.points - (2200, 1400)).T) - 900).max() < 8


@pytest.mark.parametrize(
    "corners", [[(60, 60), (300, 60), (300, 200), (60, 200)], [(50, 280), (420, 250), (200, 30)]]
)
def test_a_polygon_keeps_its_corners(corners):
    (contour,) = group(from_edges(cv2.polylines(paper(), [np.array(corners)], True, 1)))
    assert contour.closed
    assert np.linalg.norm(contour.points[:, None] - corners, axis=2).min(axis=0).max() < 2.5


def test_lines_go_straight_through_gaps_and_crossings():
    edges = cv2.line(paper(), (40, 60), (440, 260), 1)
    edges[:, 120:135] = edges[:, 330:345] = 0
    cv2.line(edges, (260, 30), (220, 290), 1)
    ends = sorted(sorted(one.points[[0, -1]].tolist()) for one in group(from_edges(edges)))
    np.testing.assert_allclose(ends, [[(40, 60), (440, 260)], [(220, 290), (260, 30)]], atol=2)


def test_dense_texture_is_thinned_out_and_the_circle_in_it_is_kept():
    noise = np.random.default_rng(0).random((321, 481)) < 0.3
    pieces = from_edges(np.where(ring(7), ring(), noise).astype(np.float32))
    assert len(pieces.ends) < 2600
    assert off_the_circle(group(pieces, max_contours=1)[0]) < 1.5


def test_closed_chooses_the_kind():
    pieces = from_edges(cv2.line(ring(), (20, 20), (20, 300), 1))
    assert [one.closed for one in group(pieces)] == [True, False]
    assert [one.closed for one in group(pieces, closed=True)] == [True]
    assert [one.closed for one in group(pieces, closed=False)] == [False, False]


def test_stronger_edges_rank_first():
    edges = paper()
    edges[50, 40:400], edges[150, 40:400], edges[250, 40:400] = 0.3, 1, 0.6
    assert [round(one.points[0, 1]) for one in group(from_edges(edges))] == [150, 250, 50]


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (20, 20), (200, 300)])
@pytest.mark.parametrize("tone", [0, 128, 255])
def test_a_blank_picture_has_no_contours(shape, tone):
    assert group(from_edges(np.full(shape, tone / 255, np.float32))) == []
    assert group(from_image(np.full((*shape, 3), tone, np.uint8), DETECTOR)) == []


@pytest.mark.parametrize("closed", [None, True, False])
def test_the_linear_program_agrees_on_a_photo(datasets, closed):
    pieces = from_image(bsds500.examples("val", 1)[0].pixels, DETECTOR)
    fast, slow = (group(pieces, closed=closed, max_contours=3, method=m) for m in ("sweep", "lp"))
    assert len(fast) == 3
    assert [one.cost for one in fast] == pytest.approx([one.cost for one in slow])


def test_refusals(monkeypatch):
    with pytest.raises(InvalidInputError, match="height, width"):
        from_edges(np.zeros((4, 4, 3), np.float32))
    with pytest.raises(InvalidInputError, match="one of sweep, lp"):
        group(from_edges(ring()), method="greedy")
    monkeypatch.setattr(settings(), "max_lp_segments", 5)
    with pytest.raises(TooLargeError, match="SHAPEWISE_MAX_LP_SEGMENTS"):
        group(from_edges(ring()), method="lp")
