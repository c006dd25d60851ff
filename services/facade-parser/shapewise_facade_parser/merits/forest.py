"""The method ``forest``: a random forest's class posteriors, as in the thesis.

scikit-learn grows the trees. They are kept as plain arrays, and run by a kernel at half size.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Floats, Ints
from shapewise_core.compute import parallel, progress
from shapewise_core.compute.jit import kernel
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile

TREES = 20
FEATURES = 24
_LEAVES = 4000
_SAMPLES = 200_000


class ForestClassifier:
    """A trained forest. Threads may share one."""

    def __init__(self, file: ModelFile, classes: int) -> None:
        self._roots = file.array("roots", np.int32, (None,))
        self._nodes = file.array("nodes", np.int32, (None, 4))
        self._posteriors = file.array("posteriors", np.uint8, (len(self._nodes), classes))
        count, (feature, _, left, right) = len(self._nodes), self._nodes.T
        later = (np.minimum(left, right) > np.arange(count)) & (np.maximum(left, right) < count)
        sound = (left < 0) | (later & (feature >= 0) & (feature < FEATURES))
        if not (
            sound.all() and len(self._roots) and 0 <= min(self._roots) <= max(self._roots) < count
        ):
            raise InvalidInputError("the model's trees are damaged")

    def __call__(self, pixels: Bytes) -> Floats:
        described = features(pixels)
        votes = np.zeros((*described.shape[:2], self._posteriors.shape[1]), np.float32)

        def classify(span: tuple[int, int]) -> None:
            rows = slice(*span)
            _vote(described[rows], self._roots, self._nodes, self._posteriors, votes[rows])

        parallel.map(classify, parallel.spans(len(votes), at_least=32))
        votes /= votes.sum(axis=2, keepdims=True) + 1e-6
        planes = np.moveaxis(votes, 2, 0).copy()
        return np.stack(
            [cv2.resize(plane, pixels.shape[1::-1]) for plane in planes], dtype=np.float32
        )


def features(pixels: Bytes) -> Bytes:
    """(H / 2, W / 2, `FEATURES`): colour and edges at three scales, along rows and columns too."""
    height, width = (max(1, side // 2) for side in pixels.shape[:2])
    half = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    colour = cv2.cvtColor(half, cv2.COLOR_RGB2YCrCb)
    edges = [
        cv2.convertScaleAbs(cv2.Sobel(colour[..., 0], cv2.CV_16S, dx, 1 - dx)) for dx in (0, 1)
    ]
    cues = np.dstack([colour, *edges])
    contrasts = cues[..., [0, 3, 4]].copy()
    means = [cv2.blur(cues, (side, side)) for side in (5, 15)]
    bands = [cv2.blur(contrasts, box) for box in ((61, 3), (3, 61))]
    relative = cv2.addWeighted(means[0][..., 0], 1, cv2.blur(colour[..., 0], (41, 41)), -1, 128)
    down, across = np.meshgrid(
        np.linspace(0, 255, height), np.linspace(-255, 255, width), indexing="ij"
    )
    places = np.dstack([down, np.abs(across)]).astype(np.uint8)
    return np.dstack([cues, *means, *bands, relative, places]).astype(np.uint8, order="C")


def train(pairs: Sequence[tuple[Bytes, Bytes]], classes: int, *, seed: int = 0) -> dict[str, Any]:
    """The arrays of a forest, from (H, W, 3) pixels and (H, W) class numbers."""
    from sklearn.tree import DecisionTreeClassifier

    with progress.portion(0, 0.1):
        described, labels = samples(pairs, classes, seed)

    def grow(number: int) -> Any:
        drawn = np.random.default_rng([seed, number]).integers(
            len(labels), size=len(labels) // 2 + 1
        )
        tree = DecisionTreeClassifier(
            max_features="sqrt", max_leaf_nodes=_LEAVES, min_samples_leaf=3, random_state=number
        )
        return tree.fit(described[drawn], labels[drawn])

    with progress.portion(0.1, 1):
        trees = parallel.map(grow, range(TREES), stage="growing trees")
    roots = np.cumsum([0] + [tree.tree_.node_count for tree in trees])
    nodes, posteriors = [], np.zeros((roots[-1], classes), np.uint8)
    for root, tree in zip(roots, trees, strict=False):
        found = tree.tree_
        children = np.c_[found.children_left, found.children_right]
        nodes.append(
            np.c_[
                found.feature,
                np.floor(found.threshold),
                np.where(children < 0, -1, children + root),
            ]
        )
        posteriors[root : root + found.node_count, tree.classes_] = np.rint(255 * found.value[:, 0])
    return {
        "roots": roots[:-1].astype(np.int32),
        "nodes": np.concatenate(nodes).astype(np.int32),
        "posteriors": posteriors,
    }


def samples(
    pairs: Sequence[tuple[Bytes, Bytes]], classes: int, seed: int
) -> tuple[Bytes, NDArray[Any]]:
    """Features and classes of random labelled pixels. Rare classes are favoured a little."""
    counts = sum(np.bincount(labels.ravel(), minlength=256) for _, labels in pairs)
    appeal = np.zeros(256)
    appeal[:classes] = np.maximum(np.asarray(counts)[:classes], 1) ** -0.25
    random, described, drawn = np.random.default_rng(seed), [], []
    for pixels, labels in progress.track(pairs, "sampling pixels"):
        found = features(pixels)
        small = labels[::2, ::2][: found.shape[0], : found.shape[1]].ravel()
        if total := appeal[small].sum():
            count = min(small.size, _SAMPLES // len(pairs) + 1)
            picks = random.choice(small.size, count, p=appeal[small] / total)
            described.append(found.reshape(-1, FEATURES)[picks])
            drawn.append(small[picks])
    if not drawn:
        raise InvalidInputError("the labelled regions are too small to learn from")
    return np.concatenate(described), np.concatenate(drawn)


@kernel
def _vote(described: Bytes, roots: Ints, nodes: Ints, posteriors: Bytes, votes: Floats) -> None:
    """A row of `nodes` is a feature, its threshold and two children; a leaf's are -1."""
    for root in roots:  # One tree at a time stays in the cache.
        for y in range(described.shape[0]):
            for x in range(described.shape[1]):
                node = np.uintp(root)
                while nodes[node, 2] >= 0:
                    beyond = described[y, x, np.uintp(nodes[node, 0])] > nodes[node, 1]
                    node = np.uintp(nodes[node, 3] if beyond else nodes[node, 2])
                for kind in range(votes.shape[2]):
                    votes[y, x, kind] += posteriors[node, kind]
