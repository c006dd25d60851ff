"""How well retrieval ranks a labelled set: each shape against all the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.splits import choose_split
from shapewise_core.media.archives import Archive
from shapewise_core.media.labelled_files import unused_note
from shapewise_core.vision.plots import Line, precision_recall
from shapewise_mesh_retrieval import outlines
from shapewise_mesh_retrieval.embedding import Embedding, distances
from shapewise_mesh_retrieval.folders import class_of, in_split

MOST_QUERIES = 2000
_RECALLS = np.linspace(0.05, 1, 20)


@dataclass(frozen=True)
class Scores:
    """Means over the queries, as in the Princeton shape benchmark."""

    queries: int
    mean_average_precision: float
    nearest_neighbour: float
    first_tier: float
    """Precision among as many results as the query's class has other members."""
    classes: Mapping[str, float]
    """Each class's mean average precision."""
    precisions: Doubles

    def plot(self, title: str = "") -> bytes:
        """Precision against recall, as a PNG."""
        name = f"mAP {self.mean_average_precision:.3f}"
        return precision_recall([Line(name, _RECALLS, self.precisions)], title)


class Evaluation(NamedTuple):
    """Scores, and what they were measured on."""

    scores: Scores
    split: str
    notes: tuple[str, ...] = ()


def evaluate(files: Archive, embedding: Embedding, *, split: str = "") -> Evaluation:
    """Score a model on the meshes of a split: by default the first of test, val and all."""
    paths = outlines.mesh_names(files)
    split = choose_split(split, partial(in_split, paths))
    with progress.portion(0, 0.95):
        shapes = outlines.read_all(files, in_split(paths, split))
        vectors = {shape.name: embedding.embed(shape.cues) for shape in shapes}
    scores = leave_one_out(np.array(list(vectors.values())).T.copy(), list(map(class_of, vectors)))
    return Evaluation(scores, split, unused_note(outlines.other_names(files)))


def evaluate_indexed(ids: Sequence[str], vectors: Floats, *, split: str = "") -> Evaluation:
    """Likewise for a collection's ids and (D, N) vectors."""
    split = choose_split(split, partial(in_split, ids))
    chosen = np.isin(ids, in_split(ids, split))
    labels = [class_of(key) for key in compress(ids, chosen)]
    return Evaluation(leave_one_out(np.compress(chosen, vectors, axis=1), labels), split)


def leave_one_out(
    vectors: Floats, labels: Sequence[str], *, queries: Sequence[int] | None = None
) -> Scores:
    """Score (D, N) vectors. A shape with no label, or alone in its class, is only a distractor."""
    names, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    asked = np.arange(len(labels)) if queries is None else np.asarray(queries)
    asked = asked[(sizes[classes[asked]] > 1) & (names[classes[asked]] != "")]
    if len(names) < 2 or not len(asked):
        raise InvalidInputError(
            "scoring needs a folder for each class: at least two, and one with two meshes or more"
        )
    asked = np.random.default_rng(0).permutation(asked)[:MOST_QUERIES]

    def score(query: int) -> list[float]:
        order = np.argsort(distances(vectors[:, query], vectors), kind="stable")
        ranks = np.flatnonzero(classes[order[order != query]] == classes[query]) + 1
        precisions = np.arange(1, len(ranks) + 1) / ranks
        curve = precisions[np.ceil(_RECALLS * len(ranks) - 1e-9).astype(int) - 1]
        return [precisions.mean(), ranks[0] == 1, (ranks <= len(ranks)).mean(), *curve]

    rows = np.array(parallel.map(score, asked.tolist(), stage="ranking"))
    means = rows.mean(axis=0)
    by_class = {
        str(names[index]): float(rows[classes[asked] == index, 0].mean())
        for index in np.unique(classes[asked])
    }
    return Scores(
        len(asked), float(means[0]), float(means[1]), float(means[2]), by_class, means[3:]
    )
