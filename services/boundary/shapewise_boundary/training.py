"""Training a boundary detector of either method on a user's data set."""

from typing import Literal

from shapewise_boundary import net
from shapewise_boundary.boost import training as boost
from shapewise_boundary.detection import WORKING_SIDE, finder, load
from shapewise_core.learning.curve_training import train_detector
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_labels import LabelKind

Method = Literal["auto", "boost", "net"]


def train(
    dataset: Archive,
    *,
    method: Method = "boost",
    labels: LabelKind = "auto",
    spectral: bool = False,
    steps: int | None = None,
    max_side: int = WORKING_SIDE,
    seed: int = 0,
) -> ModelFile:
    """Train a boundary detector on ``images/`` beside ``labels/``.

    The method ``auto`` is ``net``, which is more accurate, wherever PyTorch is installed.
    `labels` says whether label pictures hold ``lines`` or ``regions``. `spectral` gives ``boost``
    normalised cuts, which is slower to train and to run. `steps` is the length of training for
    ``net``. Photos and labels are reduced to `max_side`.
    """
    return train_detector(
        dataset,
        {"boost": boost.train, "net": net.train},
        lambda model: finder(load(model)),
        method=method,
        spectral=spectral,
        steps=steps,
        labels=labels,
        max_side=max_side,
        seed=seed,
    )
