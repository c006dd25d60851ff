"""Data sets of images labelled with curves: boundaries or symmetry axes."""

from dataclasses import dataclass

from shapewise_core.arrays import Bools, Bytes


@dataclass(frozen=True)
class CurveExample:
    """An image, (H, W, 3) RGB, and the thin curves that each of K people drew on it, (K, H, W)."""

    name: str
    pixels: Bytes
    curves: Bools
