"""Where to try an alignment: a plain correlation of templates with a picture's sketch."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapewise_core.arrays import Doubles, Floats, size_of
from shapewise_core.vision import boxes as geometry
from shapewise_detection.aam.fitting import SIDE
from shapewise_detection.sketches import MARGIN, PATCH

_SYMMETRIC_MAPS = 4  # The first so many are those that a mirror leaves alone.
_SMALLEST_OBJECT = 56  # Pixels. A size is the root of a box's area.
_LARGEST_OBJECT = 1.1  # Of the picture's size.
_OCTAVE_STEP = 0.25
_SEARCH_SIZE = 24  # That of an object on the level where it is looked for.
_BOX_SHARE = PATCH / (1 + 2 * MARGIN) / SIDE  # Of a template's side.
_PEAK_WINDOW = np.ones((5, 5), np.uint8)
_LEAST_CORRELATION = 0.1
_SAME_PLACE = 0.8
_CANDIDATES = 12


def candidates(sketch: Floats, templates: Sequence[tuple[Floats, float]]) -> Doubles:
    """The best (n, 4) boxes. Each template comes with log2 of its box's width over its height."""
    maps, rows = sketch[..., :_SYMMETRIC_MAPS].copy(), [np.zeros((0, 5))]
    octaves = np.log2(_LARGEST_OBJECT * np.sqrt(maps[..., 0].size) / _SMALLEST_OBJECT)
    for zoom in _SEARCH_SIZE / (_SMALLEST_OBJECT * 2 ** np.arange(0, octaves, _OCTAVE_STEP)):
        size = np.ceil(zoom * np.array(size_of(maps))).astype(int)
        level = np.asarray(cv2.resize(maps, size, interpolation=cv2.INTER_AREA), np.float32)
        for template, ratio in templates:
            boxes, scores = _peaks(level, template[..., :_SYMMETRIC_MAPS], ratio)
            rows.append(np.column_stack([boxes / zoom, scores]))
    found = np.vstack(rows).astype(np.float32)
    kept = geometry.suppress(found[:, :4], found[:, 4], coverage=_SAME_PLACE)
    return np.asarray(found[kept[:_CANDIDATES], :4], np.float64)


def around(sketch: Floats, box: Doubles) -> Floats:
    """The maps of a box and its margin, with the border repeated beyond the picture."""
    reach = np.tile(box[2:] - box[:2], 2) * [-MARGIN, -MARGIN, MARGIN, MARGIN]
    x0, y0, x1, y1 = np.rint(box + reach).astype(int).tolist()
    width, height = size_of(sketch)
    rows, columns = np.clip(range(y0, y1), 0, height - 1), np.clip(range(x0, x1), 0, width - 1)
    return np.asarray(sketch[np.ix_(rows, columns)])


def _peaks(level: Floats, template: Floats, ratio: float) -> tuple[Doubles, Floats]:
    """The boxes on one level where the template or its mirror image fits best, and how well."""
    sides = _SEARCH_SIZE * 2 ** (np.array([ratio, -ratio]) / 2)
    halves = (sides / _BOX_SHARE / 2).astype(int)
    pattern = cv2.resize(template, 2 * halves + 1, interpolation=cv2.INTER_AREA)
    padded = np.pad(level, [(halves[1],) * 2, (halves[0],) * 2, (0, 0)])
    ways = pattern, pattern[:, ::-1]
    scores = np.max([cv2.matchTemplate(padded, each, cv2.TM_CCOEFF_NORMED) for each in ways], 0)
    y, x = np.nonzero((scores == cv2.dilate(scores, _PEAK_WINDOW)) & (scores > _LEAST_CORRELATION))
    centres = np.column_stack([x, y]) + 0.5
    return np.hstack([centres - sides / 2, centres + sides / 2]), scores[y, x]
