"""Training a symmetry detector of either method on a user's data set."""

from typing import Literal

from shapewise_core.learning.curve_training import train_detector
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_labels import LabelKind
from shapewise_symmetry.detection import TOLERANCE, WORKING_SIDE, finder, load
from shapewise_symmetry.mil import training as mil
from shapewise_symmetry.net import training as net

Method = Literal["auto", "mil", "net"]


def train(
    dataset: Archive,
    *,
    method: Method = "auto",
    labels: LabelKind = "auto",
    spectral: bool = False,
    steps: int | None = None,
    max_side: int = WORKING_SIDE,
    seed: int = 0,
) -> ModelFile:
    """Train a symmetry detector on ``images/`` beside ``labels/`` or ``masks/``.

    The method ``auto`` is ``net``, which is far more accurate, wherever PyTorch is installed.
    `labels` says whether the pictures hold the axes as ``lines``, or the objects as ``regions``,
    whose pruned skeletons are then taken. `spectral` gives ``mil`` a second pass with normalised
    cuts, and `steps` is how long ``net`` is tuned. Everything is first reduced to `max_side`.
    """
    return train_detector(
        dataset,
        {"mil": mil.train, "net": net.tune},
        lambda model: finder(load(model)),
        method=method,
        spectral=spectral,
        steps=steps,
        labels=labels,
        max_side=max_side,
        seed=seed,
        axes=True,
        tolerance=TOLERANCE,
    )
