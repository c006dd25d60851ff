"""Teaching core's compact U-net the classes of a facade. Needs the ``torch`` extra."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from shapewise_core.arrays import Bools, Bytes, Doubles
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network import trainer
from shapewise_core.learning.network.architecture import CELL, Architecture, Network
from shapewise_core.learning.network.crops import Crops
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.merits.net import with_heights

_FRAMING = 0.04
"""How far the facade's place in the frame is varied, as a share of the height."""
_LOOSE_FRAMING = 0.2
_LOOSE_SHARE = 0.25
_TUNING_RATE = 2e-3
_NEWCOMER_HANDICAP = 2.0


def tune(
    start: ModelFile, pairs: Sequence[tuple[Bytes, Bytes]], legend: Legend, *, steps: int, seed: int
) -> Network:
    """Teach a trained model the classes of `legend`, from pixels and their class numbers."""
    network = _with_classes(
        Network.from_model(start), Legend.checked(start.config["classes"]), legend
    )
    meanings = np.eye(256, len(legend) + 1, dtype=bool)
    meanings[len(legend)] = True
    stride = network.architecture.stride
    side = min(224, -(-int(np.median([len(pixels) for pixels, _ in pairs])) // stride) * stride)
    return fit(
        network, pairs, meanings, steps=steps, learning_rate=_TUNING_RATE, side=side, seed=seed
    )


def fit(
    start: Architecture | Network,
    pairs: Sequence[tuple[Bytes, Bytes]],
    meanings: Bools,
    *,
    steps: int,
    learning_rate: float,
    side: int = 224,
    zoom: tuple[float, float] = (0.7, 1.35),
    recolour: float = 0.7,
    shade: float = 0.25,
    seed: int = 0,
) -> Network:
    """Train on pairs of (H, W, 3) pixels and (H, W) codes. A pair may be listed more than once.

    A code says which classes its pixel may have: `meanings` is (256, classes + 1), and its last
    column is "no facade". Data sets that draw different distinctions can so be mixed.
    `shade` is the share of crops that get a deep shadow.
    """
    distinct = {id(pixels): pixels for pixels, _ in pairs}
    inputs = {key: with_heights(pixels) for key, pixels in distinct.items()}
    crops = Crops(
        [(inputs[id(pixels)], codes[..., np.newaxis]) for pixels, codes in pairs],
        count=4,
        side=side,
        zoom=zoom,
        tilt=0.006,
        stretch=0.07,
        spin=0,
        recolour=recolour,
        classes=True,
        flush=True,
    )
    return trainer.train(
        start,
        partial(_disturbed, crops, shade),
        partial(_partial_label_loss, torch.from_numpy(meanings.T.astype(np.float32))),
        steps=steps,
        learning_rate=learning_rate,
        weight_decay=0.1,
        seed=seed,
    )


def _with_classes(network: Network, old: Legend, new: Legend) -> Network:
    """A class keeps its outputs if the network knows it. A new one starts as a doubtful wall."""
    architecture = network.architecture.model_copy(update={"outputs": len(new)})
    known = [old.find(name) for name in new.names]
    sources = [old.find("wall") if number is None else number for number in known]
    outputs = (np.arange(CELL * CELL)[:, np.newaxis] * len(old) + np.array(sources)).ravel()
    inner, padded = architecture.layers()["head"]
    weights = dict(network.weights)
    for name in ("up0.weight", "up0.bias"):  # With few classes, the last layers are narrower.
        weights[name] = weights[name][..., :inner].copy()
    bias = weights["head.bias"][outputs]
    bias[np.tile([number is None for number in known], CELL * CELL)] -= _NEWCOMER_HANDICAP
    spare = (0, padded - len(outputs))
    weights["head.bias"] = np.pad(bias, spare)
    weights["head.weight"] = np.pad(
        weights["head.weight"][:, :, :inner, outputs], [(0, 0)] * 3 + [spare]
    )
    return Network(architecture, {name: np.ascontiguousarray(w) for name, w in weights.items()})


def _disturbed(crops: Crops, shade: float, random: np.random.Generator) -> tuple[Bytes, Bytes]:
    """Crops as looser framing would shift their heights, and as the houses opposite shade them."""
    pixels, codes = crops(random)
    for crop in pixels:
        spread = _LOOSE_FRAMING if random.random() < _LOOSE_SHARE else _FRAMING
        top, bottom = 255 * random.normal(0, spread, 2)
        heights = np.linspace(top, 255 + bottom, 256).clip(0, 255).astype(np.uint8)
        crop[..., 3] = heights[crop[..., 3]]
    for crop in pixels:
        if random.random() < shade:
            crop[..., :3] = crop[..., :3] * _shadow(len(crop), random)
    return pixels, codes


def _shadow(side: int, random: np.random.Generator) -> Doubles:
    """(side, side, 3) gains: dark and bluish below a stepped skyline."""
    skyline = side * random.uniform(-0.5, 0.9) + np.repeat(random.normal(0, 12, side // 32), 32)
    below = np.arange(side)[:, np.newaxis] > skyline
    gains = random.uniform(0.18, 0.6) * random.uniform(0.75, 1) ** np.array([1, 0.5, 0])
    return np.where(below[..., np.newaxis], gains, random.uniform(0.7, 1))


def _partial_label_loss(meanings: Tensor, logits: Tensor, codes: Tensor) -> Tensor:
    """Minus the log of the probability given to the classes that each pixel may have."""
    # With the classes as the slow axis, PyTorch vectorises along the pixels.
    scores = torch.nn.functional.pad(logits.flatten(0, 2).T, (0, 0, 0, 1))
    allowed = meanings.index_select(1, codes.flatten().long())
    return -((scores.softmax(0) * allowed).sum(0) + 1e-12).log().mean()
