"""A network as PyTorch parameters, with aids to learning that fold away when it is exported.

From scratch, the first convolution sees whitened patches, the inner ones are followed by batch
normalisation, and weights are tied to their mirror images. All three are linear, so the exported
network is plain convolutions. A trained network is tuned further as it is, without them.
"""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from shapewise_core.arrays import Bytes
from shapewise_core.learning.network import autograd, mirroring, resampling
from shapewise_core.learning.network.architecture import CELL, Architecture, Network

_WHITENING_FLOOR = 0.01
"""Added to each variance, so that directions which hold only noise are not amplified."""
_NORMALISATION_FLOOR = 1e-5
_NORMALISATION_MOMENTUM = 0.02
_RESIDUAL_GAIN = 0.3
_FIRST_SCORE = -2.5
"""Curves are rare. Between classes, a score that they all share changes nothing."""


class Trainable:
    """`tensors` holds the whole state by name; those that require a gradient are learned."""

    def __init__(self, network: Network) -> None:
        self.architecture = network.architecture
        self.tensors = {
            name: torch.tensor(array, requires_grad=True) for name, array in network.weights.items()
        }
        self._twins: dict[str, Tensor] = {}

    @classmethod
    def from_scratch(cls, architecture: Architecture, sample: Bytes, *, seed: int) -> Self:
        """Random weights. `sample` is a batch of crops, for the statistics of the input."""
        model = cls(Network.untrained(architecture, seed=seed, bias=_FIRST_SCORE))
        model.tensors["down0.whitening"] = _whitening(sample)
        for layer, (_, width) in architecture.layers().items():
            if layer not in ("down0", "up0", "head"):  # The largest maps, where it costs most.
                gain = _RESIDUAL_GAIN if layer.endswith("b") else 1.0
                model.tensors[f"{layer}.gain"] = torch.full((width,), gain, requires_grad=True)
                model.tensors[f"{layer}.mean"] = torch.zeros(width)
                model.tensors[f"{layer}.variance"] = torch.ones(width)
        for name, twin in mirroring.twins(architecture).items():
            if name in model.tensors:
                model._twins[name] = torch.from_numpy(twin)
                entries = model.tensors[name].detach().numpy().reshape(-1)
                entries[:] = entries[np.minimum(twin, np.arange(len(twin)))]
        return model

    def take_gradients(self) -> dict[str, Tensor]:
        """The gradient of each learned tensor, which is cleared. Twins share theirs."""
        gradients = {}
        for name, tensor in self.tensors.items():
            if (gradient := tensor.grad) is not None:
                if name in self._twins:
                    gradient += (
                        gradient.flatten().index_select(0, self._twins[name]).view_as(tensor)
                    )
                gradients[name], tensor.grad = gradient, None
        return gradients

    def scores(self, pixels: Bytes) -> Tensor:
        """Differentiable (images, height, width, outputs) logits of a batch of crops."""
        images, height, width, _ = pixels.shape
        stride, outputs = self.architecture.stride, self.architecture.outputs
        if height % stride or width % stride:
            raise ValueError(f"the sides of a crop must be multiples of {stride}")
        cells = self.architecture.run(self, torch.from_numpy(resampling.fold(pixels)))
        corners: Tensor = cells[..., : CELL * CELL * outputs].unflatten(3, (CELL, -1))
        return corners.transpose(2, 3).reshape(images, height, width, outputs)

    def export(self) -> Network:
        """The plain network that computes the same, given the running statistics."""
        weights = {}
        for layer in self.architecture.layers():
            weight, bias = self._weight(layer), self.tensors[f"{layer}.bias"]
            if (gain := self.tensors.get(f"{layer}.gain")) is not None:
                scale = gain * (self.tensors[f"{layer}.variance"] + _NORMALISATION_FLOOR).rsqrt()
                weight, bias = weight * scale, bias - self.tensors[f"{layer}.mean"] * scale
            weights[f"{layer}.weight"] = weight.detach().numpy().copy()
            weights[f"{layer}.bias"] = bias.detach().numpy().copy()
        return Network(self.architecture, weights)

    def convolve(self, layer: str, maps: Tensor, skip: Tensor | None, relu: bool) -> Tensor:
        weight, bias = self._weight(layer), self.tensors[f"{layer}.bias"]
        if (gain := self.tensors.get(f"{layer}.gain")) is None:
            return autograd.convolve(maps, weight, bias, skip=skip, relu=relu)
        raw = autograd.convolve(maps, weight)
        normal = torch.nn.functional.batch_norm(
            raw.flatten(0, 2),
            self.tensors[f"{layer}.mean"],
            self.tensors[f"{layer}.variance"],
            gain,
            bias,
            training=True,
            momentum=_NORMALISATION_MOMENTUM,
            eps=_NORMALISATION_FLOOR,
        )
        if skip is not None:
            normal += skip.flatten(0, 2)
        return (normal.relu_() if relu else normal).view_as(raw)

    def halve(self, maps: Tensor) -> Tensor:
        return autograd.halve(maps)

    def merge(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return autograd.merge(coarse, fine)

    def _weight(self, layer: str) -> Tensor:
        weight = self.tensors[f"{layer}.weight"]
        if (whitening := self.tensors.get(f"{layer}.whitening")) is None:
            return weight
        return (whitening @ weight.flatten(0, 2)).view_as(weight)


def _whitening(sample: Bytes) -> Tensor:
    """The symmetric matrix that evens out the variances of the first convolution's patches.

    Without it, mean brightness swamps the faint differences of colour and texture.
    """
    cells = resampling.fold(sample)
    windows = np.lib.stride_tricks.sliding_window_view(cells, (3, 3), axis=(1, 2))[:, ::3, ::3]
    patches = np.moveaxis(windows, 3, -1).reshape(-1, 9 * cells.shape[3]).astype(np.float64)
    variances, axes = np.linalg.eigh(patches.T @ patches / len(patches))
    matrix = axes / np.sqrt(variances + _WHITENING_FLOOR) @ axes.T
    return torch.tensor(matrix / 2, dtype=torch.float32)
