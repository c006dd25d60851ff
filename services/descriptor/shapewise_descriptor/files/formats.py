"""Flow, maps and point clouds in the files that other tools open."""

import struct

import numpy as np

from shapewise_core.arrays import Bools, Doubles, Floats, size_of
from shapewise_descriptor import views
from shapewise_descriptor.stereo import cameras
from shapewise_descriptor.views import View


def encode_flo(flow: Floats) -> bytes:
    """Middlebury's .flo of an (H, W, 2) flow."""
    header = struct.pack("<4sii", b"PIEH", *size_of(flow))
    return b"".join([header, np.ascontiguousarray(flow, "<f4").data])


def encode_pfm(values: Floats) -> bytes:
    """A grey, little-endian PFM of an (H, W) map. The format starts at the bottom row."""
    header = "Pf\n{} {}\n-1.0\n".format(*size_of(values)).encode()
    return b"".join([header, np.ascontiguousarray(values[::-1], "<f4").data])


def encode_ply(view: View, camera: Doubles, depth: Floats, occluded: Bools) -> bytes:
    """A coloured point for each pixel of `view` that was matched and has a finite depth.

    The camera and the two (H, W) maps are those of the full-size input.
    """
    places = views.project(view.to_input, views.pixel_grid(view.size)).reshape(-1, 2)
    columns, rows = np.rint(places).astype(int).clip(0, np.subtract(view.input_size, 1)).T
    depths = depth[rows, columns]
    kept = ~occluded[rows, columns] & np.isfinite(depths)
    vertices = np.empty(kept.sum(), [("place", "<f4", 3), ("colour", "u1", 3)])
    vertices["place"] = cameras.unproject(cameras.normalised(camera), places[kept], depths[kept])
    vertices["colour"] = view.pixels.reshape(-1, 3)[kept]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()
