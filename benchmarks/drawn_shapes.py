"""Pictures of bars, ribbons and rings, whose axes and radii are known exactly."""

import cv2
import numpy as np

from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.media.curve_labels import outlines
from shapewise_core.vision.medial_axes import medial_axis

_FINE = 3  # Shapes are drawn this much larger and then reduced, which smooths their edges.


def scene(random: np.random.Generator, height: int = 321, width: int = 481) -> CurveExample:
    """One to six shapes that do not touch, on a plain, shaded or mottled ground."""
    plain = random.random() < 0.5
    ground = _colour(random)
    pixels, taken = _paint(random, ground, height, width, plain), np.zeros((height, width), bool)
    for _ in range(random.integers(2, 12)):
        cover = cv2.resize(
            _shape(random, height, width), (width, height), None, 0, 0, cv2.INTER_AREA
        )
        near = cv2.dilate(cover, np.ones((7, 7), np.uint8)) > 0
        colour = _colour(random)
        if (near & taken).any() or np.abs(colour - ground).max() < 30:
            continue
        share = (cover > 127 if plain and random.random() < 0.5 else cover / 255)[..., None]
        pixels += share * (_paint(random, colour, height, width, plain) - pixels)
        taken |= cover > 127
    if not plain:
        pixels = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.3, 1.5))
    pixels += random.normal(0, random.choice([0, 0, 3, 10]), pixels.shape)
    # A shape that leaves the picture goes on beyond it.
    axes = medial_axis(np.pad(taken, 60, "edge"))[60:-60, 60:-60]
    picture = pixels.clip(0, 255).astype(np.uint8)
    return CurveExample("drawn", picture, axes[None], outlines(taken)[None])


def _colour(random: np.random.Generator) -> np.ndarray:
    return random.choice(
        [
            random.uniform(0, 255, 3),
            np.full(3, random.uniform(0, 255)),
            np.zeros(3),
            np.full(3, 255),
        ],
        p=[0.45, 0.25, 0.15, 0.15],
    )


def _paint(
    random: np.random.Generator, colour: np.ndarray, height: int, width: int, plain: bool
) -> np.ndarray:
    paint = np.full((height, width, 3), colour, np.float32)
    for grain, most in [] if plain else [(150, 15), (int(random.integers(2, 7)), 18)]:
        blotches = random.normal(0, random.uniform(0, most), (height // grain, width // grain))
        paint += cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
    return paint


def _shape(random: np.random.Generator, height: int, width: int) -> np.ndarray:
    radius = np.exp(random.uniform(np.log(1.5), np.log(60)))
    length = random.uniform(max(40, 3 * radius), 520)
    kind = random.choice(["bar", "ribbon", "ring", "cross"], p=[0.45, 0.35, 0.1, 0.1])
    heading = random.choice([0, np.pi / 2, random.uniform(0, np.pi)], p=[0.2, 0.2, 0.6])
    along = np.linspace(-1, 1, 200)
    headings, radii = np.full(200, heading), np.full(200, radius)
    if kind == "ribbon":
        bend = min(1.0, length / radius / 15)
        headings += bend * np.polyval(random.normal(0, 0.8, 3), along)
        radii *= np.exp(np.polyval([*random.normal(0, 0.25, 2), 0], along))
    if kind == "ring":
        length, headings = np.pi * max(length / 2, 5 * radius), np.pi * along
    steps = np.column_stack([np.cos(headings), np.sin(headings)])
    spine = np.cumsum(steps * length / 199, axis=0)
    spine -= spine.mean(axis=0)
    sides = steps[:, ::-1] * [-1, 1] * radii[:, None]
    polygons = [np.vstack([spine + sides, (spine - sides)[::-1]])]
    if kind == "cross":
        turn = cv2.getRotationMatrix2D((0, 0), random.uniform(50, 130), random.uniform(0.6, 1))
        polygons.append(polygons[0] @ turn[:, :2] + random.uniform(-0.3, 0.3) * spine[-1])
    centre = random.uniform(0.15, 0.85, 2) * [width, height]
    canvas = np.zeros((_FINE * height, _FINE * width), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(canvas, [np.rint(_FINE * (polygon + centre)).astype(np.int32)], 255)
    for end in (0, -1) if kind == "ring" or (kind != "cross" and random.random() < 0.4) else ():
        cv2.circle(
            canvas,
            np.rint(_FINE * (spine[end] + centre)).astype(int),
            round(_FINE * radii[end]),
            255,
            -1,
        )
    return canvas
