"""Drawn bars, whose axes and radii are known."""

import cv2
import numpy as np


def bar(radius, angle=0.5, *, shape=(240, 320), centre=None, ink=220, paper=40):
    """A picture of a bar, and each pixel's place on it as along + i across."""
    y, x = np.indices(shape)
    centre = centre or (shape[1] / 2, shape[0] / 2)
    place = (x - centre[0] + 1j * (y - centre[1])) * np.exp(-1j * angle)
    depth = np.minimum(radius - np.abs(place.imag), 0.42 * min(shape) - np.abs(place.real))
    cover = np.clip(depth + 0.5, 0, 1)[..., None]
    return np.rint(paper + cover * (np.full(3, ink) - paper)).astype(np.uint8), place


def masked_bars(seeds):
    """A data set in which a faint bar is masked, and a stark thin line is not."""
    files = {}
    for seed in seeds:
        random = np.random.default_rng(seed)
        radius, angle = random.uniform(7, 11), random.uniform(0, np.pi)
        pixels, _ = bar(radius, angle, shape=(96, 112), ink=140, paper=100)
        files[f"masks/{seed}.png"] = (pixels[..., 0] > 120) * np.uint8(255)
        pixels = pixels + random.integers(0, 8, pixels.shape, np.uint8)
        edge = int(random.choice([8, 103]))
        files[f"images/{seed}.png"] = cv2.line(pixels, (edge, 5), (edge, 90), (255, 255, 0), 3)
    return files
