"""Sharpen rough matches to a fraction of a pixel, and say how far to believe them."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_descriptor import views
from shapewise_descriptor.views import View

_WINDOW, _LEVELS = 19, 2
_CONTRAST_WINDOW, _FAINT = (25, 25), 2.0
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)


class Tracks(NamedTuple):
    """Where N points went."""

    points: Doubles
    """(N, 2) in the other input."""
    scores: Floats
    """(N,) normalised correlations of the two patches; -1 for a point that was lost."""


def track(
    first: View, second: View, homography: Doubles, points: Doubles, guesses: Doubles
) -> Tracks:
    """Follow `points` of the first input from `guesses` in the second, by Lucas-Kanade.

    The second image is warped by `homography`, between the inputs, so that patches look alike.
    """
    centre = np.median(points, axis=0)
    detail = views.zoom(
        second.from_input @ homography @ first.to_input, views.project(first.from_input, centre)
    )
    first = first.scaled(float(np.clip(1.2 * detail, 0.25, 1)))  # What both images resolve.
    second = second.warped(homography @ first.to_input, first.size)
    tones = _even_contrast(first.pixels), _even_contrast(second.pixels)
    starts = views.project(first.from_input, points).astype(np.float32)
    ends = views.project(second.from_input, guesses).clip(-1, first.size).astype(np.float32)
    options: dict[str, Any] = {
        "winSize": (_WINDOW, _WINDOW),
        "maxLevel": _LEVELS,
        "criteria": _STOP,
    }
    found, kept, _ = cv2.calcOpticalFlowPyrLK(
        *tones, starts, ends, flags=cv2.OPTFLOW_USE_INITIAL_FLOW, **options
    )
    scores = np.sum(_patches(tones[0], starts) * _patches(tones[1], found), axis=1)
    targets = views.project(second.to_input, found.astype(np.float64))
    kept = kept.ravel().astype(bool) & views.inside(targets, second.input_size)
    return Tracks(targets, np.where(kept, scores, np.float32(-1)))


def _even_contrast(pixels: Bytes) -> Any:
    """Grey with the same local mean and spread everywhere, whatever the lighting."""
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), (5, 5), 1)
    detail = cv2.subtract(grey, cv2.blur(grey, _CONTRAST_WINDOW))
    spread = cv2.blur(np.abs(detail), _CONTRAST_WINDOW) + _FAINT
    return cv2.add(cv2.divide(detail, spread, scale=40), 128.0, dtype=cv2.CV_8U)


def _patches(tones: Bytes, centres: Any) -> Floats:
    """A row per centre, of zero mean and unit length."""
    offsets = views.pixel_grid((_WINDOW, _WINDOW))[::2, ::2].reshape(-1, 2) - _WINDOW // 2
    places: Any = centres[:, None] + offsets
    patches = cv2.remap(
        tones, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT, borderValue=128
    ).astype(np.float32)
    patches -= patches.mean(axis=1, keepdims=True)
    return np.asarray(patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1), np.float32)
