"""SYMMAX300 from its compact copy. Its test images are BSDS500's val images."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import bsds500
from benchmarks.data import dataset
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.vision.skeletons import skeleton

CREDIT = (
    "SYMMAX300 (S. Tsogkas and I. Kokkinos, Learning-Based Symmetry Detection in Natural Images, "
    "ECCV 2012)"
)
ANNOTATIONS = ("per_segmentation", "human")


def for_testing(annotation: str, count: int | None = None) -> list[CurveExample]:
    """The test images that have this annotation, of all or of the first `count`."""
    return [
        CurveExample(photo.name, photo.pixels, _axes(path, photo))
        for photo in bsds500.examples("val", count)
        if (path := _path(annotation, "test", photo)).exists()
    ]


def for_training() -> list[CurveExample]:
    """The 200 training images, each segmentation's axes paired with its outlines.

    The `human` annotation comes last, as one more person, with the most detailed outlines.
    """
    examples = []
    for photo in bsds500.examples("train"):
        axes = np.concatenate([_axes(_path(one, "train", photo), photo) for one in ANNOTATIONS])
        detailed = photo.curves[[photo.curves.sum(axis=(1, 2)).argmax()]]
        outlines = np.concatenate([photo.curves, detailed])
        examples.append(CurveExample(photo.name, photo.pixels, axes, outlines))
    return examples


def _path(annotation: str, split: str, photo: CurveExample) -> Path:
    return dataset("symmax300") / annotation / split / f"{photo.name}.png"


def _axes(path: Path, photo: CurveExample) -> np.ndarray:
    with Image.open(path) as stacked:
        layers = (np.asarray(stacked) > 0).reshape(-1, *photo.pixels.shape[:2])
    return np.array([skeleton(layer) for layer in layers])
