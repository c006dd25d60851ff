"""The appearance codebook, and soft matching to it."""

from typing import NamedTuple, Self

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import parallel
from shapewise_core.compute.jit import kernel
from shapewise_core.learning.components import principal_axes

COMPONENTS = 47
MATCHES = 3

_MOST_WORDS = 700
_POINTS_PER_WORD = 25
_CLUSTERED = 5000
_SOFTNESS = 0.04  # Of squared distance, between descriptors of length 1.
_BLOCK = 512


class Codebook(NamedTuple):
    """Words in the space of the descriptors' principal components."""

    projection: Floats
    """(descriptor's length, COMPONENTS)."""
    words: Floats
    """(K, COMPONENTS)."""

    @classmethod
    def learn(cls, descriptors: Floats, random: np.random.Generator) -> Self:
        """Agglomerative clustering of a sample, by Ward's criterion."""
        from scipy.cluster.hierarchy import fcluster, linkage

        count = min(max(len(descriptors) // _POINTS_PER_WORD, MATCHES), _MOST_WORDS)
        sample = descriptors[random.permutation(len(descriptors))[:_CLUSTERED]]
        projection = principal_axes(sample, COMPONENTS)
        points = sample @ projection
        clusters = fcluster(linkage(points, "ward"), count, "maxclust")
        words = [points[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)]
        return cls(projection, np.array(words, np.float32))

    def match(self, descriptors: Floats) -> tuple[Ints, Floats]:
        """Each descriptor's nearest words (N, MATCHES), and p(word | descriptor) for them."""
        points = np.column_stack(
            [descriptors @ self.projection, np.ones(len(descriptors), np.float32)]
        )
        # Larger is nearer: the part of minus half the squared distance that depends on the word.
        nearness = np.vstack([self.words.T, -0.5 * (self.words**2).sum(axis=1)])
        words = np.zeros((len(points), MATCHES), np.int32)
        shares = np.empty((len(points), MATCHES), np.float32)

        def block(start: int) -> None:
            rows = slice(start, start + _BLOCK)
            _nearest(points[rows] @ nearness, words[rows], shares[rows])

        parallel.map(block, range(0, len(points), _BLOCK))
        shares = np.exp(np.maximum((shares - shares[:, :1]) * np.float32(2 / _SOFTNESS), -30))
        return words, shares / shares.sum(axis=1, keepdims=True)


@kernel
def _nearest(nearness: Floats, words: Ints, values: Floats) -> None:
    for point in range(len(nearness)):
        row, best, chosen = nearness[point], values[point], words[point]
        best[:] = bar = np.float32(-1e9)
        for word in range(len(row)):
            if row[word] > bar:
                place = MATCHES - 1
                while place and row[word] > best[place - 1]:
                    best[place], chosen[place] = best[place - 1], chosen[place - 1]
                    place -= 1
                best[place], chosen[place] = row[word], word
                bar = best[MATCHES - 1]
