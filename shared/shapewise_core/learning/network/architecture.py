"""The shape of the U-net, its weights, and its wiring, which training and inference share.

Each 2x2 cell of pixels is folded into channels, so nothing runs at full resolution. Every level
of the encoder halves the size, then applies a 3x3 convolution and residual blocks of two more.
The decoder narrows each level to the width of the one above, enlarges it and adds that level's
maps. A last convolution gives the scores of the four pixels of each cell.

There is no normalisation layer, so the weights that are trained are the weights that are served.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from shapewise_core.arrays import Floats
from shapewise_core.compute.simd import LANES
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.validation import validated

CELL = 2
"""The side of the square of pixels that is folded into channels."""

Maps = TypeVar("Maps")
Width = Annotated[int, Field(gt=0, le=256, multiple_of=LANES)]
Count = Annotated[int, Field(ge=0, le=4)]


class Operations(Protocol[Maps]):
    """The steps of the network, on whatever holds (images, height, width, channels) maps."""

    def convolve(self, layer: str, maps: Maps, skip: Maps | None, relu: bool) -> Maps: ...
    def halve(self, maps: Maps) -> Maps: ...
    def merge(self, coarse: Maps, fine: Maps) -> Maps: ...


class Architecture(BaseModel):
    """Channel counts and depths. The tuples have an entry per level, at strides 2, 4, 8, ..."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    inputs: int = Field(default=3, gt=0, le=16)
    outputs: int = Field(default=1, gt=0, le=256)
    widths: tuple[Width, ...] = Field((16, 32, 48, 64), min_length=1, max_length=5)
    encoder_blocks: tuple[Count, ...] = (0, 1, 1, 1)
    decoder_blocks: tuple[Count, ...] = (0, 0, 0, 0)

    @model_validator(mode="after")
    def _one_entry_per_level(self) -> Self:
        if not len(self.widths) == len(self.encoder_blocks) == len(self.decoder_blocks):
            raise ValueError("widths and block counts need one entry per level")
        return self

    @property
    def stride(self) -> int:
        """Pixels per position of the coarsest level."""
        return CELL << (len(self.widths) - 1)

    @property
    def reach(self) -> int:
        """How many pixels away an input can still affect a score."""
        blocks = zip(self.encoder_blocks, self.decoder_blocks, strict=True)
        convolutions = sum((2 + 2 * sum(pair)) << level for level, pair in enumerate(blocks))
        return CELL * (convolutions + 1) + self.stride

    def layers(self) -> dict[str, tuple[int, int]]:
        """The input and output channels of every convolution, by name."""
        head = max(LANES, min(self.widths[0], folded_channels(self.outputs)))
        layers = {"head": (head, folded_channels(self.outputs))}
        for level, width in enumerate(self.widths):
            above = self.widths[level - 1]
            layers[f"down{level}"] = (above if level else folded_channels(self.inputs), width)
            layers[f"up{level}"] = (width, above if level else head)
            for block in self._blocks("down", level) + self._blocks("up", level):
                layers[f"{block}a"] = layers[f"{block}b"] = (width, width)
        return layers

    def run(self, operations: Operations[Maps], maps: Maps) -> Maps:
        """Folded scores from folded pixels."""

        def refine(maps: Maps, blocks: list[str]) -> Maps:
            for block in blocks:
                inner = operations.convolve(f"{block}a", maps, None, True)
                maps = operations.convolve(f"{block}b", inner, maps, True)
            return maps

        def descend(maps: Maps, level: int) -> Maps:
            maps = operations.convolve(f"down{level}", maps, None, True)
            maps = refine(maps, self._blocks("down", level))
            if level + 1 < len(self.widths):
                maps = operations.merge(descend(operations.halve(maps), level + 1), maps)
            maps = refine(maps, self._blocks("up", level))
            return operations.convolve(f"up{level}", maps, None, level == 0)

        return operations.convolve("head", descend(maps, 0), None, False)

    def _blocks(self, side: str, level: int) -> list[str]:
        counts = self.encoder_blocks if side == "down" else self.decoder_blocks
        return [f"{side}{level}.{block}" for block in range(counts[level])]


def folded_channels(channels: int) -> int:
    """The channels of a cell, rounded up to whole vectors."""
    return -(-channels * CELL * CELL // LANES) * LANES


@dataclass(frozen=True)
class Network:
    """Per layer, ``NAME.weight`` of shape (3, 3, inputs, outputs) and ``NAME.bias``."""

    architecture: Architecture
    weights: Mapping[str, Floats]

    @classmethod
    def untrained(cls, architecture: Architecture, *, seed: int = 0, bias: float = 0.0) -> Self:
        """He's random weights, damped: blocks start near the identity, and scores near `bias`."""
        random = np.random.default_rng(seed)
        weights = {}
        for layer, (inputs, outputs) in architecture.layers().items():
            gain = 0.1 if layer.endswith("b") or layer == "head" else 1.0
            spread = gain * np.sqrt(2 / (9 * inputs))
            weight = random.normal(0, spread, (3, 3, inputs, outputs))
            weights[f"{layer}.weight"] = weight.astype(np.float32)
            weights[f"{layer}.bias"] = np.full(outputs, bias * (layer == "head"), np.float32)
        return cls(architecture, weights)

    @classmethod
    def from_model(cls, model: ModelFile) -> Self:
        """The network that `config` and `arrays` put in a model file, checked."""
        described = model.config.get("architecture")
        architecture = validated(Architecture, described, "the model's architecture")
        weights = {
            name: model.array(name, np.float32, shape)
            for layer, channels in architecture.layers().items()
            for name, shape in [
                (f"{layer}.weight", (3, 3, *channels)),
                (f"{layer}.bias", channels[1:]),
            ]
        }
        return cls(architecture, weights)

    def config(self) -> dict[str, Any]:
        """The network's part of a model file's configuration."""
        return {"architecture": self.architecture.model_dump(mode="json")}

    def arrays(self) -> dict[str, Any]:
        """The weights for a model file, in half precision."""
        return {name: weight.astype(np.float16) for name, weight in self.weights.items()}
