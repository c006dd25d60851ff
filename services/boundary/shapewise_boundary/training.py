"""Training a boundary detector of either method on a user's data set."""

from functools import partial
from typing import Literal

from shapewise_boundary import net
from shapewise_boundary.boost import training as boost
from shapewise_boundary.detection import WORKING_SIDE, finder, load
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.curve_training import train_detector
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_labels import LabelKind

Method = Literal["boost", "net"]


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

    `labels` says whether label pictures hold ``lines`` or ``regions``. `spectral` gives ``boost``
    normalised cuts, which is slower to train and to run. `steps` is the length of training for
    ``net``. Photos and labels are reduced to `max_side`.
    """
    if method not in ("boost", "net"):
        raise InvalidInputError(f"method is {method!r}; it must be boost or net")
    if spectral if method == "net" else steps is not None:
        raise InvalidInputError("spectral is an option of method boost, and steps of method net")
    learn = (
        partial(net.train, steps=steps)
        if method == "net"
        else partial(boost.train, spectral=spectral)
    )
    return train_detector(
        dataset,
        partial(learn, seed=seed),
        lambda model: finder(load(model)),
        {"method": method, **learn.keywords},
        labels=labels,
        max_side=max_side,
        seed=seed,
    )
