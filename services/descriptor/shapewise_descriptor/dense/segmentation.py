"""Soft segmentations, and the gates that they put on a descriptor (thesis, section 3.2).

An embedding gives each pixel a short vector, alike within a region. Equation 3.7 then weighs each
of a descriptor's samples by exp(-lambda |y(centre) - y(sample)|^2).
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Floats, Longs
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.compute.simd import LANES, load, store
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision.spectral import normalised_cuts
from shapewise_descriptor.dense import scale_space
from shapewise_descriptor.dense.atlas import CHUNK, PERIOD, PITCH, Layer

if TYPE_CHECKING:
    from shapewise_boundary.detection import Detector

Method = Literal["none", "softmask", "eigen"]
Mask = NDArray[Any]
"""(H, W): whole numbers that name regions, or a soft matte of floats in 0..1."""

COMPONENTS, EIGENVECTORS = 4, 12
"""The length of the vectors that each method gives."""

_MOST_PIXELS = 1 << 20  # A larger image is embedded at a stride.
_MODELS_ACROSS, _MODEL_RADIUS, _MODEL_PIXELS = 12, 2, 1 << 14
_COLOUR_BINS = (32, 64, 64)
_LEAST_SPREAD = (24.0, 8.0, 8.0)  # Of a colour model, in 8-bit Lab. Shading changes L most.
_BOUNDARY_PIXELS, _CUT_PIXELS = 1 << 18, 1 << 13
_APART = 3.0  # The least distance between two regions of a caller's mask.
_SQUARINGS = 6


@dataclass(frozen=True)
class Embedding:
    """A vector per pixel. Two random pixels are about 1 apart."""

    vectors: Floats
    """(h, w, planes). Pixel (i, j) lies at (i, j) x `stride` in the image."""
    stride: int = 1

    def layers(self, gated: list[Layer]) -> list[Layer]:
        """What to sample: each layer's probes, no more finely than that layer, then the centre."""
        wanted = [(max(layer.stride, self.stride), layer.probes) for layer in gated]
        wanted.append((self.stride, np.zeros((1, 2), np.float32)))
        return [
            Layer(
                [levels[stride] for levels in self._pyramids],
                stride,
                top=0,
                probes=np.vstack([probes for _, probes in alike]),
            )
            for stride, alike in groupby(wanted, itemgetter(0))
        ]

    @cached_property
    def _pyramids(self) -> list[dict[int, Floats]]:
        """With a row and a column more, for the pixels that lie past the last ones here."""
        padded = np.pad(self.vectors, ((0, 1), (0, 1), (0, 0)), "edge")
        return [
            scale_space.pyramid(plane.copy(), self.stride) for plane in padded.transpose(2, 0, 1)
        ]


def embed(pixels: Bytes, method: Method, mask: Mask | None = None) -> Embedding | None:
    """The embedding of (H, W, 3) RGB `pixels`: that of the `mask`, or else by the named method."""
    if mask is not None:
        if mask.shape != pixels.shape[:2]:
            raise InvalidInputError(f"mask: its shape is {mask.shape}, not {pixels.shape[:2]}")
        return from_mask(mask)
    methods = {"none": lambda _: None, "softmask": soft_masks, "eigen": eigenvectors}
    if method not in methods:
        raise InvalidInputError(f"segmentation: {method!r} is not one of {', '.join(methods)}")
    return methods[method](pixels)


def soft_masks(pixels: Bytes) -> Embedding:
    """The fast soft segmentation of Leordeanu, Sukthankar and Sminchisescu (2012).

    The colours of each of many small patches split the image into figure and ground, and PCA
    condenses those masks. All are functions of colour, so the work is done once per colour.
    """
    reduced, stride = _reduced(pixels, _MOST_PIXELS)
    lab = np.asarray(cv2.cvtColor(cv2.blur(reduced, (3, 3)), cv2.COLOR_RGB2Lab), np.uint8)
    codes = _colour_codes(lab)
    counts = np.bincount(codes.ravel())
    present = np.flatnonzero(counts)
    colours = (np.column_stack(np.unravel_index(present, _COLOUR_BINS)) + 0.5) * 256 / _COLOUR_BINS

    means, spreads = _colour_models(lab)
    excess = colours**2 @ (spreads**-2).T - 2 * colours @ (means / spreads**2).T
    excess += np.square(means / spreads).sum(axis=1)
    masks = np.exp(-0.5 * np.minimum(excess, 40), dtype=np.float32)  # Subnormal floats are slow.
    shares = (counts[present] / codes.size).astype(np.float32)
    masks -= shares @ masks
    variances, axes = np.linalg.eigh((masks.T * shares) @ masks)
    table = np.zeros((len(counts), COMPONENTS), np.float32)
    table[present] = masks @ axes[:, -COMPONENTS:] / np.sqrt(2 * variances[-COMPONENTS:].sum() + 1)
    return Embedding(np.take(table, codes, axis=0), stride)


def eigenvectors(pixels: Bytes) -> Embedding:
    """Normalised cuts of the boundary map, each eigenvector over the root of its eigenvalue."""
    from shapewise_boundary.detection import detect  # Only this method needs the network.

    reduced, stride = _reduced(pixels, _BOUNDARY_PIXELS)
    strength = detect(reduced, _boundary_detector()).strength
    cell = _stride_within(strength.shape, _CUT_PIXELS)
    barrier = cv2.dilate(strength, np.ones((cell, cell), np.uint8))[::cell, ::cell]
    values, vectors = normalised_cuts(np.asarray(barrier, np.float32), count=EIGENVECTORS)
    vectors /= np.sqrt(np.maximum(values, values.max() / 16) + 1e-9)[:, None, None]
    vectors /= np.sqrt(2 * vectors.var(axis=(1, 2)).sum()) + 1e-9
    coarse_stride = min(PERIOD, stride * cell)
    zoom = stride * cell // coarse_stride
    planes = vectors.transpose(1, 2, 0).repeat(zoom, axis=0).repeat(zoom, axis=1)
    return Embedding(planes, coarse_stride)


def from_mask(mask: Mask) -> Embedding:
    """A caller's own segmentation. Across its borders, samples count for nothing."""
    stride = min(PERIOD, _stride_within(mask.shape, 4 * _MOST_PIXELS))
    kept = mask[::stride, ::stride]
    if kept.dtype.kind == "f":
        return Embedding((kept[..., None] * _APART).astype(np.float32), stride)
    names, regions = np.unique(kept, return_inverse=True)
    bits = np.arange(max(1, (len(names) - 1).bit_length()))
    codes = (np.arange(len(names))[:, None] >> bits & 1) * _APART
    return Embedding(codes.astype(np.float32)[regions.reshape(kept.shape)], stride)


@kernel
def gate(samples: Floats, sharpness: float, gates: Floats) -> None:
    """Equation 3.7, from the samples of `Embedding.layers`. `sharpness` is its lambda."""
    planes, probes, _ = samples.shape
    centre = (probes - 1) * PITCH
    for probe in range(0, centre, PITCH):
        for point in range(0, CHUNK, LANES):
            distance = simd.splat(0)
            for plane in range(planes):
                at = plane * probes * PITCH + point
                apart = load(samples, at + probe) - load(samples, at + centre)
                distance += apart * apart
            # exp(-x) is exp(-x / 64) squared six times. The cap keeps clear of subnormal floats.
            small = simd.minimum(distance * sharpness, 12) * (1 / (1 << _SQUARINGS))
            weight = (small * 0.5 - 1) * small + 1
            for _ in range(_SQUARINGS):
                weight *= weight
            store(gates, probe + point, weight)


@kernel
def _colour_codes(lab: Bytes) -> Longs:
    """Each pixel's flat index among `_COLOUR_BINS`."""
    codes = np.zeros(lab.shape[:2], np.int64)
    for y in range(lab.shape[0]):
        for x in range(lab.shape[1]):
            for channel, bins in enumerate(_COLOUR_BINS):
                codes[y, x] = codes[y, x] * bins + (lab[y, x, channel] * bins >> 8)
    return codes


def _colour_models(lab: Bytes) -> tuple[Any, Any]:
    """The mean and the spread of the colours in each patch of a regular grid."""
    small = _reduced(lab, _MODEL_PIXELS)[0].astype(np.float64)
    side = (2 * _MODEL_RADIUS + 1,) * 2
    places = (np.arange(_MODELS_ACROSS) + 0.5) / _MODELS_ACROSS
    centres = np.ix_(*((places * length).astype(int) for length in small.shape[:2]))
    means, squares = (
        cv2.blur(values, side)[centres].reshape(-1, 3) for values in (small, small**2)
    )
    return means, np.sqrt(squares - means**2 + np.square(_LEAST_SPREAD))


def _stride_within(shape: tuple[int, ...], most_pixels: int) -> int:
    stride = 1
    while shape[0] * shape[1] > most_pixels * stride**2:
        stride *= 2
    return stride


def _reduced(image: Any, most_pixels: int) -> tuple[Any, int]:
    stride = min(PERIOD, _stride_within(image.shape, most_pixels))
    for _ in range(stride.bit_length() - 1):
        image = cv2.pyrDown(image)
    return image, stride


@cache
def _boundary_detector() -> "Detector":
    from shapewise_boundary.detection import load as load_detector
    from shapewise_core.learning.model_file import ModelFile

    model = files("shapewise_boundary") / "models" / "default.model"
    return load_detector(ModelFile.from_bytes(model.read_bytes()))
