"""Interest points at every scale, each with a histogram of the gradients around it."""

from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, Ints, Longs
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_core.vision.directions import eighths
from shapewise_core.vision.resizing import resized
from shapewise_detection import sketches

LEVELS_PER_OCTAVE = 3
CELL = 6
"""Pixels of a point's own level. Its descriptor has four by four cells."""
RADIUS = 2 * CELL
BINS = 8
_CELLS = 4 * 4
LENGTH = _CELLS * BINS

_MARGIN = 20  # Holds a descriptor at any angle.
_SMALLEST_SIDE = 16
_LEAST_RESPONSE = 0.6  # Grey levels.
_HESSIAN_BLUR = 1.3
_NEARLY_HALF = 0.6  # A level this much smaller than its source is averaged, not interpolated.
_ANGLE_BLUR = 0.7 * CELL
_NOISE = 0.6
_LEAST_ENERGY = 0.05  # Keeps a faint descriptor short when it is normalised again.
_TEXTURE = 0.2
"""The weight of a gradient that lies on no boundary. On a certain one it is about 2."""
_OUTLINE_WEIGHT = 1 / 150  # For each level of 255.
_LEAST_OUTLINE = 15  # Of 255.
_CLIP = 0.22


class Points(NamedTuple):
    """N interest points."""

    places: Floats
    """(N, 2): x and y in the image, whose first pixel spans 0 to 1."""
    scales: Floats
    """Image pixels to a pixel of the point's level."""
    angles: Floats
    """Radians clockwise; all 0 unless the points are `oriented`."""
    descriptors: Floats


def interest_points(pixels: Bytes, zoom: float, *, oriented: bool, levels: int = 64) -> Points:
    """On a pyramid that starts `zoom` times as large as the image."""
    size, sizes = np.array(pixels.shape[1::-1]), []
    for level in range(levels):
        sizes.append(np.maximum(np.rint(size * zoom / 2 ** (level / LEVELS_PER_OCTAVE)), 2))
        if sizes[-1].min() < _SMALLEST_SIDE:
            break
    pyramid = [_with_outlines(pixels, sizes[0].astype(int))]
    for level, shape in enumerate(sizes):
        source = pyramid[max(0, level + 1 - LEVELS_PER_OCTAVE)]
        halved = shape[0] < _NEARLY_HALF * source.shape[1]
        how = cv2.INTER_AREA if halved else cv2.INTER_LINEAR
        pyramid.append(resized(source, tuple(shape.astype(int)), how))

    def on_level(level: Bytes) -> Points:
        padded = cv2.copyMakeBorder(level, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        grey = cv2.cvtColor(padded, cv2.COLOR_RGBA2GRAY).astype(np.float32)
        smooth = np.asarray(cv2.GaussianBlur(grey, (7, 7), _HESSIAN_BLUR), np.float32)
        found = _maxima(_response(smooth))
        found = found[padded[found[:, 1], found[:, 0], 3] >= _LEAST_OUTLINE]
        cells = cv2.blur(_orientations(np.asarray(padded, np.uint8)), (3, 3))
        angles = _dominant(grey, found) if oriented else np.zeros(len(found), np.float32)
        scales = size / level.shape[1::-1]
        return Points(
            ((found - _MARGIN + 0.5) * scales).astype(np.float32),
            np.full(len(found), scales.mean(), np.float32),
            angles,
            _describe(np.asarray(cells, np.float32), found, angles),
        )

    return Points(*map(np.concatenate, zip(*parallel.map(on_level, pyramid[1:]), strict=True)))


def _with_outlines(pixels: Bytes, size: Longs) -> Bytes:
    """The picture at this size, and as a fourth channel how near each pixel is to a boundary."""
    how = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_LINEAR
    pixels = resized(pixels, tuple(size), how)
    nearness = cv2.dilate(sketches.edges(pixels), np.ones((3, 3), np.uint8))
    return np.dstack([pixels, cv2.convertScaleAbs(nearness, alpha=255)]).astype(np.uint8)


@kernel
def _response(smooth: Floats) -> Floats:
    """The Hessian's Frobenius norm, which unlike its determinant also follows an outline."""
    found = np.zeros_like(smooth)
    for y in range(2, len(smooth) - 2):
        above, row, below, out = smooth[y - 2], smooth[y], smooth[y + 2], found[y]
        upper, lower = smooth[y - 1], smooth[y + 1]
        for x in range(len(row) - 4):
            xx = row[x] + row[x + 4] - row[x + 2] - row[x + 2]
            yy = above[x + 2] + below[x + 2] - row[x + 2] - row[x + 2]
            xy = upper[x + 1] + lower[x + 3] - upper[x + 3] - lower[x + 1]
            out[x + 2] = xx * xx + yy * yy + np.float32(2) * xy * xy
    return found


@kernel
def _maxima(response: Floats) -> Ints:
    """The (x, y) of each pixel that is stronger than its eight neighbours."""
    height, width = response.shape
    found, count = np.empty((height * width // 4, 2), np.int32), 0
    for y in range(_MARGIN, height - _MARGIN):
        above, row, below = response[y - 1], response[y], response[y + 1]
        for x in range(_MARGIN, width - _MARGIN):
            value = row[x]
            earlier = max(above[x - 1], above[x], above[x + 1], row[x - 1], 16 * _LEAST_RESPONSE**2)
            if value > earlier and value >= max(row[x + 1], below[x - 1], below[x], below[x + 1]):
                found[count, 0], found[count, 1] = x, y
                count += 1
    return found[:count]


@kernel
def _orientations(pixels: Bytes) -> Floats:
    """(height / 2, width / 2, BINS): the gradient's strength by direction, whatever its sign.

    A pixel's gradient is that of its strongest colour. The root keeps faint outlines in play.
    """
    height, width, _ = pixels.shape
    sums = np.zeros((height // 2 + 1, width // 2 + 1, BINS), np.float32)
    for y in range(1, height - 1):
        above, row, below = pixels[y - 1].ravel(), pixels[y].ravel(), pixels[y + 1].ravel()
        for x in range(1, width - 1):
            across = down = strongest = np.float32(0)
            for at in range(4 * x, 4 * x + 3):
                dx = np.float32(row[np.uint64(at + 4)]) - np.float32(row[np.uint64(at - 4)])
                dy = np.float32(below[np.uint64(at)]) - np.float32(above[np.uint64(at)])
                if dx * dx + dy * dy > strongest:
                    across, down, strongest = dx, dy, dx * dx + dy * dy
            if strongest > 0:
                turn = eighths(across, down) * np.float32(BINS / 4)
                lower, strength = int(turn), np.sqrt(np.sqrt(strongest))
                strength *= np.float32(_TEXTURE) + np.float32(row[4 * x + 3]) * np.float32(
                    _OUTLINE_WEIGHT
                )
                share, cell = (turn - lower) * strength, sums[y // 2, x // 2]
                cell[lower % BINS] += strength - share
                cell[(lower + 1) % BINS] += share
    return sums


def _dominant(grey: Floats, found: Ints) -> Floats:
    """The direction of the gradient at the descriptor's scale."""
    smooth, (x, y) = cv2.GaussianBlur(grey, (0, 0), _ANGLE_BLUR), found.T
    angles = np.arctan2(smooth[y + 1, x] - smooth[y - 1, x], smooth[y, x + 1] - smooth[y, x - 1])
    return np.asarray(angles, np.float32)


@kernel
def _describe(cells: Floats, found: Ints, angles: Floats) -> Floats:
    """The cells and their bins are turned by each point's angle. Normalised as in SIFT."""
    descriptors = np.empty((len(found), LENGTH), np.float32)
    for point in range(len(found)):
        cos, sin, descriptor = np.cos(angles[point]), np.sin(angles[point]), descriptors[point]
        turn = np.float32(angles[point] * BINS / np.pi + 2 * BINS)
        shift, share = int(turn), turn - np.float32(int(turn))
        for cell in range(_CELLS):
            u, v = (cell % 4 - 1.5) * CELL, (cell // 4 - 1.5) * CELL
            x, y = found[point, 0] + cos * u - sin * v, found[point, 1] + sin * u + cos * v
            bins = cells[int(y + 0.5) // 2, int(x + 0.5) // 2]
            for at in range(BINS):
                lower, upper = bins[(at + shift) % BINS], bins[(at + shift + 1) % BINS]
                descriptor[cell * BINS + at] = lower + share * (upper - lower)
        for ceiling in (np.float32(_CLIP), np.float32(1)):
            energy = np.float32(_NOISE**2 * LENGTH if ceiling < 1 else _LEAST_ENERGY)
            for at in range(LENGTH):
                energy += descriptor[at] * descriptor[at]
            scale = np.float32(1) / np.sqrt(energy)
            for at in range(LENGTH):
                descriptor[at] = min(descriptor[at] * scale, ceiling)
    return descriptors
