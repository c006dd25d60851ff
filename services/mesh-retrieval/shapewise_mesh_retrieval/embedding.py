"""From a shape's cues to a short vector, and the distance between two such vectors.

No one measure serves both a cat, which stays a cat however it curls up, and a chair, which is a
chair by how it stands in space. So a vector holds two views of unit length: *pose*, trained to
ignore bending, and *form*, trained to ignore proportions and trim.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.learning.methods import check_model_method
from shapewise_core.learning.model_file import ModelFile
from shapewise_mesh_retrieval.cues import EIGENPAIRS, FORM_SIZE, LOCAL_SIZE, SIHKS_SIZE, Cues
from shapewise_mesh_retrieval.vocabulary import Vocabulary

METHOD = "bags"
WORDS = {"sihks": 48, "local": 128}
VIEW_SIZE = 48
_QUANTILES = 8
BLOCK_SIZES = {
    "spectrum": EIGENPAIRS - 1,
    **WORDS,
    "quantiles": _QUANTILES * LOCAL_SIZE,
    "form": FORM_SIZE,
}
"""The parts of `features`, in order."""

_SAME_THING = 0.25  # Pose distances well below this mean one thing in two poses; above, little.
_POSE_ALONE = 0.1  # How far apart in form a shape counts at least, so that pose always tells.


def features(cues: Cues, vocabularies: Mapping[str, Vocabulary]) -> Floats:
    """All cues as one row. Square roots make Euclidean distance suit the bags (Hellinger)."""
    bags = [np.sqrt(vocabularies[name].bag(getattr(cues, name))) for name in WORDS]
    quantiles = np.sort(cues.local, axis=0).reshape(_QUANTILES, -1, LOCAL_SIZE).mean(axis=1)
    return np.concatenate([cues.spectrum, *bags, quantiles.ravel(), cues.form])


@dataclass(frozen=True)
class Embedding:
    """A trained retrieval model."""

    vocabularies: Mapping[str, Vocabulary]
    mean: Floats
    projection: Floats
    """(features, 2 * VIEW_SIZE): the pose view, then the form view."""

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        check_model_method(model.method, (METHOD,))
        vocabularies = {
            name: Vocabulary(
                model.array(f"{name}/weights", np.float32, (size, WORDS[name])),
                model.array(f"{name}/offsets", np.float32, (WORDS[name],)),
            )
            for name, size in (("sihks", SIHKS_SIZE), ("local", LOCAL_SIZE))
        }
        size = sum(BLOCK_SIZES.values())
        mean = model.array("mean", np.float32, (size,))
        return cls(vocabularies, mean, model.array("projection", np.float32, (size, 2 * VIEW_SIZE)))

    def arrays(self) -> dict[str, Floats]:
        """What `from_model` reads."""
        arrays = {"mean": self.mean, "projection": self.projection}
        for name, vocabulary in self.vocabularies.items():
            arrays |= {f"{name}/weights": vocabulary.weights, f"{name}/offsets": vocabulary.offsets}
        return arrays

    def embed(self, cues: Cues) -> Floats:
        views = ((features(cues, self.vocabularies) - self.mean) @ self.projection).reshape(2, -1)
        views /= np.linalg.norm(views, axis=1, keepdims=True) + 1e-20
        return np.asarray(np.nan_to_num(views).ravel(), np.float32)


def distances(queries: Floats, vectors: Floats) -> Floats:
    """From (..., D) queries to (D, N) vectors: 0 for the same shape, about 1 for unrelated ones.

    A close match in pose outweighs any difference in form. Without one, form decides.
    """
    pose = np.square(1 - queries[..., :VIEW_SIZE] @ vectors[:VIEW_SIZE])
    form = np.float32(1 + _POSE_ALONE) - queries[..., VIEW_SIZE:] @ vectors[VIEW_SIZE:]
    form *= pose
    pose += np.float32(_SAME_THING**2)
    return np.asarray(np.divide(form, pose, out=form), np.float32)
