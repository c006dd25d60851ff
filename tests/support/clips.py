"""Video in which the motion is known."""

import io
from fractions import Fraction

import av
import cv2
import numpy as np

SIZE = 160, 120
SIDE = 40


def texture(seed, height, width):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 4, width // 4, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def corner(velocity, time):
    """Of the square, which passes the middle of the picture after a quarter of a second."""
    return np.subtract(SIZE, SIDE) / 2 + np.multiply(velocity, time - 0.25)


def scene(velocity, *, pan=(0, 0), seconds=0.5, rate=30, seed=0):
    """A textured square over a textured ground. Both speeds are pixels a second in the picture."""
    ground, square = texture(seed, 400, 400), texture(seed + 1, SIDE, SIDE)

    def moved(picture, shift):
        return cv2.warpAffine(picture, np.column_stack([np.eye(2), shift]), SIZE).astype(float)

    frames = []
    for time in np.arange(round(seconds * rate)) / rate:
        behind = moved(ground, np.multiply(pan, time) - 120)
        cover = moved(np.full_like(square, 255), corner(velocity, time)) / 255
        frames.append(behind * (1 - cover) + moved(square, corner(velocity, time)))
    return [np.clip(frame, 0, 255).astype(np.uint8) for frame in frames]


def encoded(frames, kind="mp4", codec="libx264", *, rate=30, turn=0, aspect=1, **options):
    with av.open(file := io.BytesIO(), "w", kind, options=options) as container:
        stream = container.add_stream(codec, rate, bit_rate=2_000_000)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if turn:
            stream.set_display_rotation(turn)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def sound(kind, codec):
    with av.open(file := io.BytesIO(), "w", kind) as container:
        stream = container.add_stream(codec, 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()
