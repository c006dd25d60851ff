"""Descriptors, matches, flow and depth as RGB pictures."""

from typing import Any

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, size_of
from shapewise_core.vision.captions import INKS
from shapewise_core.vision.false_colour import heat, principal_colours, stretched, usual_range
from shapewise_descriptor import views
from shapewise_descriptor.description import Description
from shapewise_descriptor.matching import Matches
from shapewise_descriptor.views import View

_PANEL_SIDE, _GAP, _MOST_LINES = 800, 8, 120
_INLIER, _OUTLIER, _OUTLINE = (40, 230, 70), (255, 150, 0), INKS[0]
_BAND_ROWS = 256  # Full-size pictures are made in bands, to hold no floats of that size.
_REMAP_LIMIT = 32_000  # The longest side that OpenCV takes.
_SAMPLES = 10_000


def descriptors_in_colour(description: Description, view: View) -> Bytes:
    """Each point in the colour of its three principal components. A grid covers the image."""
    (points, descriptors), view = description, view.within(2 * _PANEL_SIDE)
    if not len(points):
        return view.pixels
    colours = principal_colours(descriptors, descriptors[:: len(descriptors) // _SAMPLES + 1])
    places = np.rint(views.project(view.from_input, points)).astype(int)
    columns, rows = places.clip(0, np.subtract(view.size, 1)).T
    dots, empty = np.zeros_like(view.pixels), np.ones(view.size[::-1], np.uint8)
    dots[rows, columns], empty[rows, columns] = colours, 0
    distance, nearest = cv2.distanceTransformWithLabels(
        empty, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    reach = max(view.size) / 80 + 2
    return np.asarray(
        np.where(distance[..., None] < reach, dots[empty == 0][nearest - 1], view.pixels), np.uint8
    )


def side_by_side(first: View, second: View, matches: Matches) -> Bytes:
    """Lines between some of the matches, and the first image's outline in the second."""
    first, second = first.with_side(_PANEL_SIDE), second.with_side(_PANEL_SIDE)
    right = second.pixels.copy()
    if matches.homography is not None:
        to_first = first.from_input @ np.linalg.inv(matches.homography) @ second.to_input
        covered = cv2.warpPerspective(
            np.ones(first.size[::-1], np.uint8), to_first, second.size, flags=cv2.WARP_INVERSE_MAP
        )
        outlines, _ = cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(right, outlines, -1, _OUTLINE, 2, cv2.LINE_AA)
    shift = first.size[0] + _GAP
    picture = np.full(
        (max(first.size[1], second.size[1]), shift + second.size[0], 3), 255, np.uint8
    )
    picture[: first.size[1], : first.size[0]] = first.pixels
    picture[: second.size[1], shift:] = right
    shown = slice(None, None, len(matches.points) // _MOST_LINES + 1)
    starts = views.project(first.from_input, matches.points[shown])
    ends = views.project(views.shifting(shift, 0) @ second.from_input, matches.other_points[shown])
    for line, inlier in zip(
        np.rint(np.stack([starts, ends], 1)).astype(int).tolist(),
        matches.inliers[shown],
        strict=True,
    ):
        colour = _INLIER if inlier else _OUTLIER
        cv2.line(picture, line[0], line[1], colour, 1, cv2.LINE_AA)
        for end in line:
            cv2.circle(picture, end, 3, colour, cv2.FILLED, cv2.LINE_AA)
    return picture


def flow_in_colour(flow: Floats) -> Bytes:
    """Direction as hue (right is red, down is lime) and length as saturation. Rest is white."""
    some = flow.reshape(-1, 2)[:: flow.size // _SAMPLES + 1]
    longest = max(1.0, float(np.percentile(np.hypot(*some.T), 95)))

    def paint(rows: slice) -> Any:
        lengths, angles = cv2.cartToPolar(flow[rows, :, 0], flow[rows, :, 1])
        hue, saturation = stretched(angles, 0, 2 * np.pi), stretched(lengths, 0, longest)
        return cv2.cvtColor(
            np.dstack([hue, saturation, np.full_like(hue, 255)]), cv2.COLOR_HSV2RGB_FULL
        )

    return np.vstack([paint(rows) for rows in _bands(flow)])


def warped(other: Bytes, flow: Floats) -> Bytes:
    """The other image pulled back onto the first. Black is outside it."""

    view = View.of(other).within(_REMAP_LIMIT)

    def pull(places: Any) -> Any:
        there = views.project(view.from_input, places)
        pixels = cv2.remap(
            view.pixels, there, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return pixels * views.inside(places, view.input_size)[..., None]

    def pull_band(rows: slice) -> Any:
        places = views.pixel_grid(size_of(flow[rows])) + flow[rows]
        places[..., 1] += rows.start
        parts = np.array_split(places, places.shape[1] // _REMAP_LIMIT + 1, axis=1)
        return np.hstack([pull(part) for part in parts])

    return np.vstack([pull_band(rows) for rows in _bands(flow)])


def nearness_in_colour(nearness: Floats) -> Bytes:
    """Disparity or inverse depth, from blue for far to red for near."""
    far, near = usual_range(nearness.ravel()[:: nearness.size // _SAMPLES + 1])
    return heat(np.vstack([stretched(nearness[rows], far, near) for rows in _bands(nearness)]))


def _bands(values: Floats) -> list[slice]:
    return [slice(top, top + _BAND_ROWS) for top in range(0, len(values), _BAND_ROWS)]
