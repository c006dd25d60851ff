"""From the thick ridges of a strength map to curves one pixel wide.

A ridge's normal is the direction in which the smoothed map bends down most. Following Devernay
("A Non-Maxima Suppression Method for Edge Detection with Sub-Pixel Accuracy", 1995), a pixel is
compared with its two neighbours on the axis nearer to that normal, and a parabola through the
three places the crest between pixels.
"""

import cv2
import numpy as np

from shapewise_core.arrays import Doubles, Floats, Longs
from shapewise_core.compute.jit import kernel

SMOOTHING = 1.5
"""The Gaussian's sigma, in pixels, under which a ridge's direction is measured."""

_FLANK = np.float32(0.06)
"""A peak that arches less than this share of the slope beside it is a bulge on a ridge's flank."""

_OVERLAP = np.float32(0.5)
"""Near a diagonal either axis will do. A hard switch between them leaves gaps in the curve."""

_DOUBLE_ANGLE = (
    np.array([[0, -1, 0], [1, 0, 1], [0, -1, 0]]),
    np.array([[1, 0, -1], [0, 0, 0], [-1, 0, 1]]) / 2,
)
"""Ixx - Iyy and 2 Ixy: a vector at twice the angle of the direction that bends down least."""


def orientation(strength: Floats) -> Floats:
    """The direction along the ridge at every pixel of a (height, width) map.

    In radians within [0, pi), from the x axis towards the y axis, which points down.
    """
    smooth = _smoothed(_padded(strength))
    cosine, sine = (cv2.filter2D(smooth, -1, taps)[1:-1, 1:-1] for taps in _DOUBLE_ANGLE)
    angles = np.asarray(cv2.phase(cosine, sine) / 2, np.float32)
    angles[angles >= np.pi] = 0
    return angles


def suppress_non_maxima(
    strength: Floats, *, size: tuple[int, int] | None = None, floor: float = 0.0, margin: int = 1
) -> Floats:
    """Keep the crests of a (height, width) map that are above `floor`, and zero the rest.

    With `size` as (width, height), the crests are drawn at that size instead, as lines one pixel
    wide through their sub-pixel positions. Within `margin` pixels of the border, crests that run
    along it are dropped and those that cross it are kept.
    """
    padded = _padded(strength)
    smooth = _smoothed(padded)
    crests = _crests(padded, smooth, np.float32(floor), max(1, margin))
    if size is None or size == strength.shape[::-1]:
        return crests
    canvas = np.zeros(size[::-1], np.float32)
    _draw_crests(padded[1:-1, 1:-1].copy(), smooth, crests, canvas)
    return canvas


def summits(strength: Floats, pixels: Longs) -> Doubles:
    """Where the crests through N pixels, given as flat indices, really are: (N, 2) as (x, y)."""
    strength = np.ascontiguousarray(strength, np.float32)
    return _summits(strength, _smoothed(_padded(strength)), pixels)


def _padded(strength: Floats) -> Floats:
    """With a border of one pixel: pixel (y, x) is at (y + 1, x + 1)."""
    padded = cv2.copyMakeBorder(np.asarray(strength, np.float32), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return np.asarray(padded, np.float32)


def _smoothed(padded: Floats) -> Floats:
    side = 2 * int(3 * SMOOTHING) + 1
    return np.asarray(cv2.GaussianBlur(padded, (side, side), SMOOTHING), np.float32)


@kernel(inline=True, fastmath=False)
def _bends(smooth: Floats, y: int, x: int) -> tuple[np.float32, np.float32]:
    """The second derivatives along x and along y."""
    twice = smooth[y + 1, x + 1] + smooth[y + 1, x + 1]
    return (
        smooth[y + 1, x] + smooth[y + 1, x + 2] - twice,
        smooth[y, x + 1] + smooth[y + 2, x + 1] - twice,
    )


@kernel(inline=True, fastmath=False)
def _ridge_axes(smooth: Floats, y: int, x: int) -> tuple[np.bool_, np.bool_]:
    """Whether x, and whether y, crosses a ridge. Neither does on a flank, which bends up more."""
    along_x, along_y = _bends(smooth, y, x)
    concave = along_x + along_y < 0
    return concave & (along_x < _OVERLAP * along_y), concave & (along_y < _OVERLAP * along_x)


@kernel(inline=True)
def _is_peak(value: float, before: float, after: float, sideways: float) -> bool:
    """`sideways` is the difference between the two neighbours on the other axis."""
    arch = (value - before) + (value - after)
    return bool((value > before) & (value >= after) & (arch > _FLANK * abs(sideways)))


@kernel
def _crests(padded: Floats, smooth: Floats, floor: np.float32, margin: int) -> Floats:
    """`padded` has a border of one pixel, as `smooth` has, so that one plain loop vectorises."""
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    crests = np.empty((height, width), np.float32)
    for y in range(height):
        clear_y = margin <= y < height - margin
        for x in range(width):
            value, left, right = padded[y + 1, x + 1], padded[y + 1, x], padded[y + 1, x + 2]
            above, below = padded[y, x + 1], padded[y + 2, x + 1]
            across_x, across_y = _ridge_axes(smooth, y, x)
            across_x &= (
                _is_peak(value, left, right, below - above) & (margin <= x) & (x < width - margin)
            )
            across_y &= _is_peak(value, above, below, right - left) & clear_y
            crests[y, x] = value if (across_x | across_y) & (value > floor) else np.float32(0)
    return crests


@kernel
def _summit(strength: Floats, smooth: Floats, y: int, x: int) -> tuple[float, float]:
    """Where the crest through a kept pixel really is, as (y, x), within half a pixel of it."""
    across_x = _ridge_axes(smooth, y, x)[0] and 0 < x < strength.shape[1] - 1
    dy, dx = (
        (0, 1) if across_x and strength[y, x - 1] < strength[y, x] >= strength[y, x + 1] else (1, 0)
    )
    if dy and not 0 < y < strength.shape[0] - 1:
        return float(y), float(x)
    drop_before = strength[y, x] - strength[y - dy, x - dx]
    drop_after = strength[y, x] - strength[y + dy, x + dx]
    shift = (drop_before - drop_after) / (drop_before + drop_after) / 2
    if not abs(shift) <= 0.5:  # Infinite strengths give no parabola.
        shift = 0.0
    return y + dy * shift, x + dx * shift


@kernel
def _summits(strength: Floats, smooth: Floats, pixels: Longs) -> Doubles:
    points, width = np.empty((len(pixels), 2)), strength.shape[1]
    for n, pixel in enumerate(pixels):
        points[n, 1], points[n, 0] = _summit(strength, smooth, pixel // width, pixel % width)
    return points


@kernel
def _draw_crests(strength: Floats, smooth: Floats, crests: Floats, canvas: Floats) -> None:
    """Join each crest pixel to those of its eight neighbours that come after it."""
    height, width = crests.shape
    scale_y, scale_x = canvas.shape[0] / height, canvas.shape[1] / width
    for y in range(height):
        for x in range(width):
            if crests[y, x] == 0:
                continue
            start_y, start_x = _summit(strength, smooth, y, x)
            for dy, dx in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1)):
                if y + dy == height or not 0 <= x + dx < width or crests[y + dy, x + dx] == 0:
                    continue
                if dy and dx and (crests[y + dy, x] or crests[y, x + dx]):
                    continue  # Already joined around the corner.
                end_y, end_x = _summit(strength, smooth, y + dy, x + dx)
                _draw_line(
                    canvas,
                    (int((start_y + 0.5) * scale_y), int((start_x + 0.5) * scale_x), crests[y, x]),
                    (
                        int((end_y + 0.5) * scale_y),
                        int((end_x + 0.5) * scale_x),
                        crests[y + dy, x + dx],
                    ),
                )


@kernel
def _draw_line(canvas: Floats, start: tuple[int, int, float], end: tuple[int, int, float]) -> None:
    """Draw between two (y, x, strength) points, keeping whatever is stronger."""
    steps = max(abs(end[0] - start[0]), abs(end[1] - start[1]), 1)
    for step in range(steps + 1):
        along = step / steps
        y = int(start[0] + along * (end[0] - start[0]) + 0.5)
        x = int(start[1] + along * (end[1] - start[1]) + 0.5)
        canvas[y, x] = max(canvas[y, x], start[2] + along * (end[2] - start[2]))
