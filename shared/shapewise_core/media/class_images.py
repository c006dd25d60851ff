"""Pictures whose pixels name classes, by palette index, grey level or colour."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from shapewise_core.arrays import Bytes, Ints
from shapewise_core.media.images import upright

_OPAQUE = 128


class Mark(NamedTuple):
    """What a file says of a pixel. A palette gives both; a transparent pixel has neither."""

    value: int | None
    """A palette index or a grey level."""
    colour: int | None
    """0xRRGGBB."""


class Marked(NamedTuple):
    """An upright picture as the distinct marks in it."""

    places: Ints
    """(height, width): each pixel's place in `marks`."""
    marks: list[Mark]
    counts: list[int]


def read_marks(content: bytes) -> Marked:
    """Decode a picture as it is stored, without colour management or blending."""
    with upright(content) as image:
        if image.mode == "P":
            palette = np.zeros((256, 4), np.uint8)
            image.apply_transparency()
            entries = np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
            palette[: len(entries)] = entries
            colours = _packed(palette).tolist()
            places, values, counts = _distinct(np.asarray(image))
            marks = [
                Mark(index, None if colours[index] < 0 else colours[index]) for index in values
            ]
        elif len(image.getbands()) == 1:
            places, values, counts = _distinct(np.asarray(image).astype(np.int32))
            marks = [Mark(index, None) for index in values]
        else:
            places, values, counts = _distinct(_packed(np.asarray(image.convert("RGBA"))))
            marks = [Mark(None, None if colour < 0 else colour) for colour in values]
    return Marked(places, marks, counts)


def encode_palette_png(indices: Bytes, palette: Bytes) -> bytes:
    """A PNG of (height, width) `indices` into a (256, 3) `palette`."""
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _packed(rgba: Bytes) -> Ints:
    """0xRRGGBB, or -1 where it is transparent."""
    colours: Ints = (np.ascontiguousarray(rgba).view(">u4")[..., 0] >> 8).astype(np.int32)
    colours[rgba[..., 3] < _OPAQUE] = -1
    return colours


def _distinct(values: Ints) -> tuple[Ints, list[int], list[int]]:
    """``np.unique``, but on runs of equal pixels, of which such a picture has few."""
    flat = values.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    lengths = np.diff(starts, append=len(flat))
    distinct, runs = np.unique(flat[starts], return_inverse=True)
    places = np.repeat(runs.astype(np.int32), lengths).reshape(values.shape)
    return places, distinct.tolist(), np.bincount(runs, lengths).astype(np.int64).tolist()
