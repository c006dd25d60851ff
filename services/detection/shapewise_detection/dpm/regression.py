"""From hypotheses to boxes, by the regression of Felzenszwalb et al., PAMI 2010, section 7.1.

The inputs are the centre of each filter, relative to the root's window as the image clips it, and a
constant. The outputs move the window's four sides. All are in units of the window's size.
"""

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute.jit import kernel
from shapewise_detection.dpm.model import PART
from shapewise_detection.dpm.star import Hypotheses, Star

RIDGE = 0.3


@kernel
def filter_boxes(found: Hypotheses, cell_sizes: Floats, star: Star) -> Floats:
    """(n, 1 + most parts, 4): the root's window and then each part's, in pixels."""
    roots, _, moves = found
    boxes = np.zeros((len(roots), 1 + moves.shape[1], 4), np.float32)
    for index in range(len(roots)):
        component, cell = roots[index, 0], cell_sizes[index]
        first = star.part_starts[component]
        for axis in range(2):
            corner = roots[index, 1 + axis]
            boxes[index, 0, axis] = corner * cell
            boxes[index, 0, axis + 2] = (corner + star.sizes[component, axis]) * cell
            for part in range(star.part_starts[component + 1] - first):
                start = 2 * corner + star.anchors[first + part, axis] + moves[index, part, axis]
                boxes[index, 1 + part, axis] = start * cell / 2
                boxes[index, 1 + part, axis + 2] = (start + PART) * cell / 2
    return boxes


def _units(windows: Floats) -> Floats:
    """voc-release5 measures a window between the centres of its outermost pixels."""
    return np.maximum(windows[:, 2:] - windows[:, :2] - 1, 1)


def inputs(filters: Floats, windows: Floats) -> Floats:
    """(n, 2 * filters + 1), from one component's (n, filters, 4) boxes and clipped windows."""
    offsets = (filters[..., :2] + filters[..., 2:]) - (windows[:, :2] + windows[:, 2:])[:, None]
    values = np.ones((len(filters), 2 * filters.shape[1] + 1), np.float32)
    values[:, :-1] = (offsets / (2 * _units(windows))[:, None]).reshape(values[:, :-1].shape)
    return values


def outputs(boxes: Floats, windows: Floats) -> Floats:
    """The (n, 4) outputs that would turn `windows` into `boxes`."""
    return (boxes - windows) / _units(windows)[:, [0, 1, 0, 1]]


def predict(filters: Floats, windows: Floats, weights: Floats) -> Floats:
    """The (n, 4) boxes."""
    return windows + inputs(filters, windows) @ weights * _units(windows)[:, [0, 1, 0, 1]]


def fit(known_inputs: Floats, known_outputs: Floats) -> Floats:
    """Ridge regression about the inputs' mean, so that few examples give just their mean shift."""
    if not len(known_inputs):
        return np.zeros((known_inputs.shape[1], 4), np.float32)
    mean = known_inputs[:, :-1].mean(axis=0)
    centred = known_inputs[:, :-1] - mean
    slopes = np.linalg.solve(
        centred.T @ centred + RIDGE * np.eye(len(mean)), centred.T @ known_outputs
    )
    return np.vstack([slopes, known_outputs.mean(axis=0) - mean @ slopes]).astype(np.float32)
