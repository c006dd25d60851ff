"""What the stages learn from: varied views of the examples, and labels for the seeds in them."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import cv2
import numpy as np

from shapewise_core.arrays import Bools, Floats, Longs
from shapewise_core.compute import parallel
from shapewise_core.learning.bags import Bags
from shapewise_core.learning.network import ridges
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.vision.sampling import Points

Result = TypeVar("Result")

_VIEW_SIDE = 512  # At most, so that a view of a large photo costs no more than that of a small.
_VIEWS_PER_IMAGE = 3
_FEWEST_VIEWS, _MOST_VIEWS = 40, 1200
_ZOOM = 1.3
_STRETCH = 1.1
_GAMMA = 1.4

# Distances from a drawn curve, in pixels.
_ON, _NEAR, _OFF = 1.5, 3.0, 4.0
_ANY_ANNOTATOR = 0.3


def view_count(examples: Sequence[CurveExample]) -> int:
    """Several views of each image, more of a large one, and never fewer than one."""
    some = range(0, len(examples), 1 + len(examples) // 8)
    size = np.mean([max(1, examples[at].curves[0].size / _VIEW_SIDE**2) for at in some])
    wanted = np.clip(_VIEWS_PER_IMAGE * size * len(examples), _FEWEST_VIEWS, _MOST_VIEWS)
    return max(len(examples), int(wanted))


def map_views(
    function: Callable[[CurveExample, np.random.Generator], Result],
    examples: Sequence[CurveExample],
    count: int,
    random: np.random.Generator,
    *,
    stage: str,
) -> list[Result]:
    """Call `function` on `count` random views, spread evenly over the examples."""
    chosen = np.resize(random.permutation(len(examples)), count).tolist()
    return parallel.map(
        lambda job: function(random_view(examples[job[0]], job[1]), job[1]),
        zip(chosen, random.spawn(count), strict=True),
        stage=stage,
    )


def random_view(example: CurveExample, random: np.random.Generator) -> CurveExample:
    """The example cropped, zoomed, toned and perhaps mirrored."""
    zoom = _ZOOM ** random.uniform(-1, 1) * _STRETCH ** random.uniform(-1, 1, 2)
    full = np.array(example.pixels.shape[:2])
    crop = np.minimum(full, (_VIEW_SIDE / zoom).astype(int))
    top, left = random.integers(full - crop + 1)
    window = np.s_[top : top + crop[0], left : left + crop[1]]
    height, width = np.ceil(crop * zoom).astype(int).tolist()

    pixels = cv2.resize(example.pixels[window], (width, height), interpolation=cv2.INTER_CUBIC)
    gammas = _GAMMA ** (random.uniform(-1, 1) + random.uniform(-0.2, 0.2, 3))
    tones = np.rint(255 * np.linspace(0, 1, 256)[:, None, None] ** gammas).astype(np.uint8)
    pixels = cv2.LUT(pixels, tones)

    drawn = example.curves[:, *window]
    layer, y, x = np.unravel_index(np.flatnonzero(drawn), drawn.shape)
    curves = np.zeros((len(drawn), height, width), np.bool_)
    rows, columns = (2 * y + 1) * height // (2 * crop[0]), (2 * x + 1) * width // (2 * crop[1])
    curves[layer, rows, columns] = True
    step = random.choice([1, -1])
    return CurveExample(example.name, np.array(pixels[:, ::step], np.uint8), curves[..., ::step])


def soft_labels(curves: Bools, points: Points) -> Floats:
    """How much each point deserves to be detected, from 0 to 1.

    The benchmark's recall counts every annotator who drew a point, and its precision any one.
    """
    pixels = points.y.astype(np.intp), points.x.astype(np.intp)
    distances = np.array([one[pixels] for one in ridges.distances(curves)])
    drawn = np.clip((_OFF - np.minimum(distances, _OFF)) / (_OFF - _ON), 0, 1)
    labels: Floats = (1 - _ANY_ANNOTATOR) * drawn.mean(axis=0) + _ANY_ANNOTATOR * drawn.max(axis=0)
    return labels


def position_bags(
    curves: Bools, seeds: Points, share: float, random: np.random.Generator
) -> tuple[Longs, Bags]:
    """Bags of about this `share` of the seeds, and the seeds' indices in the bags' order.

    People draw a pixel or two off. So a drawn pixel makes one positive bag of all the seeds close
    by that have it as their nearest, and a seed far from every curve is a negative bag.
    """
    pixels = seeds.y.astype(np.intp), seeds.x.astype(np.intp)
    members, sizes, far = [], [], np.ones(len(seeds.x), np.bool_)
    for one in curves[curves.any(axis=(1, 2))]:
        distances, owners = cv2.distanceTransformWithLabels(
            (~one).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
        )
        distance, owner = distances[pixels], owners[pixels].astype(np.intp)
        far &= distance > _OFF
        # Twice the share of positives tilts the F-measure to recall, which a shortlist needs.
        sampled = random.random(owner.max(initial=0) + 1) < 2 * share / len(curves)
        near = np.flatnonzero((distance <= _NEAR) & sampled[owner])
        members.append(near[np.argsort(owner[near], kind="stable")])
        sizes.append(np.unique(owner[near], return_counts=True)[1])
    negatives = np.flatnonzero(far & (random.random(len(far)) < share))
    all_sizes = np.concatenate([*sizes, np.ones(len(negatives), np.int64)])
    labels = np.arange(len(all_sizes)) < len(all_sizes) - len(negatives)
    bags = Bags(all_sizes, labels, np.ones(len(labels), np.float32))
    return np.concatenate([*members, negatives]), bags
