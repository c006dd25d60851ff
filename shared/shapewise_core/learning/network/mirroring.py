"""Ties between weights that make a network's answer to a mirrored image the mirrored answer.

Inner channels come in pairs that swap under a left-right flip, as in Cohen and Welling's "Group
Equivariant Convolutional Networks" (2016). Each crop then teaches its mirror image too, and the
network gains what averaging over a flip would give, at no cost when it runs.
"""

import numpy as np

from shapewise_core.arrays import Longs
from shapewise_core.learning.network.architecture import CELL, Architecture


def twins(architecture: Architecture) -> dict[str, Longs]:
    """For each layer's weight, bias and gain, the flat index of each entry's mirror image."""
    indices = {}
    for layer, (inputs, outputs) in architecture.layers().items():
        sources = _swap(inputs, architecture.inputs if layer == "down0" else 1)
        targets = _swap(outputs, architecture.outputs if layer == "head" else 1)
        entries = np.arange(9 * inputs * outputs).reshape(3, 3, inputs, outputs)
        indices[f"{layer}.weight"] = entries[:, ::-1][:, :, sources][..., targets].ravel()
        indices[f"{layer}.bias"] = indices[f"{layer}.gain"] = targets
    return indices


def _swap(channels: int, run: int) -> Longs:
    """Exchange neighbouring runs of channels. In a folded cell, they are its left and right."""
    order = np.arange(channels)
    paired = channels if run == 1 else run * CELL * CELL
    order[:paired] = order[:paired].reshape(-1, 2, run)[:, ::-1].ravel()
    return order
