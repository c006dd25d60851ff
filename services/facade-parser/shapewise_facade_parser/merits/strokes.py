"""Merits from brush strokes: three Gaussians over each class's colours (figure 5.15)."""

import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.class_images import Marked
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.views import View

GAUSSIANS = 3
_SAMPLES = 2000
_NOISE = 4.0
"""In grey levels. No Gaussian is narrower, or a flat stroke would explain only itself."""
_PAINT_TOLERANCE = 24
"""Colour management and smoothed edges shift a stroke's colour a little."""
_PAPER = (None, 0x000000, 0xFFFFFF)
_LEVELS = 64
"""Posteriors are worked out once for each cell of a colour cube with this side."""


class Strokes:
    """The posteriors of the painted classes. The others have no merit."""

    height = 900

    def __init__(self, painting: Marked, pixels: Bytes, legend: Legend, *, seed: int = 0) -> None:
        """`painting` covers the same scene as (H, W, 3) `pixels`, at any size."""
        from sklearn.mixture import GaussianMixture

        self.legend = legend
        self._mixtures = {}
        classes = _painted_classes(painting, legend)[painting.places]
        rows, columns = np.nonzero(classes < len(legend))
        kinds = classes[rows, columns]
        random = np.random.default_rng(seed)
        for kind in np.unique(kinds).tolist():
            picks = random.choice(np.flatnonzero(kinds == kind), _SAMPLES)
            colours = pixels[
                rows[picks] * pixels.shape[0] // classes.shape[0],
                columns[picks] * pixels.shape[1] // classes.shape[1],
            ]
            mixture = GaussianMixture(GAUSSIANS, reg_covar=_NOISE**2, tol=0.01, random_state=seed)
            self._mixtures[kind] = mixture.fit(colours + random.uniform(-0.5, 0.5, colours.shape))

    def merits(self, pixels: Bytes, view: View) -> Floats:
        step = 256 // _LEVELS
        cube = (_LEVELS,) * 3
        cells = np.asarray(np.ravel_multi_index(tuple(np.moveaxis(pixels // step, 2, 0)), cube))
        used = np.flatnonzero(np.bincount(cells.ravel()))
        colours: Doubles = (np.column_stack(np.unravel_index(used, cube)) + 0.5) * step - 0.5
        scores = np.array([mixture.score_samples(colours) for mixture in self._mixtures.values()])
        odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
        table = np.zeros((len(self.legend), _LEVELS**3), np.float32)
        table[np.ix_(list(self._mixtures), used)] = odds / odds.sum(axis=0)
        return table.take(cells, axis=1)


def _painted_classes(painting: Marked, legend: Legend) -> Bytes:
    """The class number of each mark; one more than the last where nothing is painted."""
    packed = np.array([-1 if mark.colour is None else mark.colour for mark in painting.marks])
    colours = (packed[:, np.newaxis] >> [16, 8, 0] & 255).astype(np.int16)
    distances = np.array([np.abs(colours - colour).max(axis=1) for colour in legend.colours[:-1]])
    matched = (distances.min(axis=0) <= _PAINT_TOLERANCE) & (packed >= 0)
    counts = np.array(painting.counts)
    strays = counts * ~matched * [mark.colour not in _PAPER for mark in painting.marks]
    key = ", ".join(f"{kind.name} #{kind.colour:06x}" for kind in legend.classes)
    if strays.sum() > counts[matched].sum() or strays.max() > 0.05 * counts[matched].sum():
        raise InvalidInputError(
            f"#{packed[strays.argmax()]:06x} is no class's colour. Paint on a transparent "
            f"picture in these: {key}"
        )
    if len(set(distances.argmin(axis=0)[matched])) < 2:
        raise InvalidInputError(f"paint at least two classes, in these colours: {key}")
    return np.where(matched, distances.argmin(axis=0), len(legend)).astype(np.uint8)
