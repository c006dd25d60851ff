"""Small drawn data sets whose boundaries are known."""

import io
import zipfile

import cv2
import numpy as np

from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.media.curve_labels import outlines
from shapewise_core.media.images import encode_png


def disc_among_scratches(seed, size=96):
    """A faint disc, which is labelled, under stark thin lines, which are not."""
    random = np.random.default_rng(seed)
    centre = (random.uniform(0.35, 0.65, 2) * size).astype(int).tolist()
    mask = cv2.circle(np.zeros((size, size), np.uint8), centre, size // 4, 1, -1)
    paper = random.integers(90, 160, 3)
    pixels = (
        paper + mask[..., None] * random.choice([-35, 35]) + random.normal(0, 4, (size, size, 3))
    )
    for start, end in random.integers(0, size, (4, 2, 2)).tolist():
        cv2.line(pixels, start, end, (255, 255, 255))
    return CurveExample(str(seed), pixels.clip(0, 255).astype(np.uint8), outlines(mask)[None])


def labelled_files(seeds, folder=""):
    """Discs as ``images/`` and ``labels/``, by name."""
    files = {}
    for example in map(disc_among_scratches, seeds):
        files[f"{folder}images/{example.name}.png"] = example.pixels
        files[f"{folder}labels/{example.name}.png"] = example.curves[0] * np.uint8(255)
    return files


def zipped(files):
    """An archive of bytes, or of arrays as PNG."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in files.items():
            archive.writestr(name, file if isinstance(file, bytes) else encode_png(file))
    return Archive.from_zip(content)
