"""Running a trained network, without PyTorch."""

from itertools import product
from typing import Self

import numpy as np

from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import simd
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network import resampling, winograd
from shapewise_core.learning.network.architecture import CELL, Network

WINDOW_BYTES = 128 << 20
"""The size of the largest feature map. A few of that size are alive at a time."""


class Predictor:
    """A network made ready to run. Any number of threads may share one.

    Nothing reads a skip connection twice, so sums overwrite it and stay in the cache.
    """

    def __init__(self, network: Network) -> None:
        # glibc keeps freed memory only up to twice the largest block that it has seen freed. Show
        # it a large one, or every image pays a fifth of its time in page faults.
        np.empty(30 << 20, np.uint8)
        self.architecture = network.architecture
        used = {"down0": CELL * CELL * self.architecture.inputs}  # The rest only pads a vector.
        self._layers = {
            layer: (
                winograd.transform(network.weights[f"{layer}.weight"][:, :, : used.get(layer)]),
                network.weights[f"{layer}.bias"],
            )
            for layer in self.architecture.layers()
        }

    @classmethod
    def from_model(cls, model: ModelFile, *, inputs: int, outputs: int) -> Self:
        """Read a model, and refuse one whose network has other channels than these."""
        network = Network.from_model(model)
        found = network.architecture.inputs, network.architecture.outputs
        if found != (inputs, outputs):
            raise InvalidInputError(
                f"the model's network has {found[0]} inputs and {found[1]} outputs; "
                f"it needs {inputs} and {outputs}"
            )
        return cls(network)

    def scores(self, pixels: Bytes, *, window: int | None = None) -> Floats:
        """The (outputs, height, width) logits of (height, width, inputs) `pixels`.

        An image with more than `window` squared pixels is cut into windows that overlap by the
        network's reach, which bounds the memory and changes nothing else.
        """
        architecture = self.architecture
        height, width, inputs = pixels.shape
        if inputs != architecture.inputs:
            raise ValueError(f"the network takes {architecture.inputs} channels, not {inputs}")
        if window is None:
            widest = max(
                *architecture.layers()["head"],
                *architecture.layers()["down0"],
                *(channels / 4**level for level, channels in enumerate(architecture.widths)),
            )
            window = int(np.sqrt(WINDOW_BYTES / widest))  # Four bytes per cell of four pixels.
        if height * width <= window * window:
            return self._whole(pixels)
        scores = np.empty((architecture.outputs, height, width), np.float32)
        for (rows, kept_rows), (columns, kept_columns) in product(
            self._windows(height, window), self._windows(width, window)
        ):
            part = self._whole(pixels[rows, columns])
            scores[:, rows, columns][:, kept_rows, kept_columns] = part[:, kept_rows, kept_columns]
        return scores

    def convolve(self, layer: str, maps: Floats, skip: Floats | None, relu: bool) -> Floats:
        return winograd.convolve(maps, *self._layers[layer], skip=skip, relu=relu, out=skip)

    def halve(self, maps: Floats) -> Floats:
        return resampling.halve(maps)

    def merge(self, coarse: Floats, fine: Floats) -> Floats:
        resampling.enlarge(coarse, fine, plus=fine)
        return fine

    def _whole(self, pixels: Bytes) -> Floats:
        cells = self.architecture.run(self, resampling.fold(pixels[np.newaxis]))
        scores = simd.empty(self.architecture.outputs, *pixels.shape[:2])
        resampling.unfold(cells[0], scores)
        return scores

    def _windows(self, length: int, window: int) -> list[tuple[slice, slice]]:
        """Along one axis: each window, and the part of it that is far enough from its cut ends."""
        stride = self.architecture.stride  # Windows start on it, so that all pool the same squares.
        margin = -(-self.architecture.reach // stride) * stride
        step = max(margin, window - 2 * margin) // stride * stride
        windows = []
        for start in range(0, length, step):
            before = min(start, margin)
            windows.append(
                (slice(start - before, start + step + margin), slice(before, before + step))
            )
        return windows
