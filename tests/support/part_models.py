"""Random part models, slow versions of their mathematics, and scenes that one can learn."""

import json

import cv2
import numpy as np

from shapewise_core.media.images import encode_png
from shapewise_detection.dpm import hog
from shapewise_detection.dpm.model import PART, REACH, Component, Mixture


def texture(seed, width, height):
    """Overlapping discs, which have edges at every angle and scale."""
    rng = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), 128, np.uint8)
    for _ in range(width * height // 150 + 3):
        centre = rng.integers(0, (width, height)).tolist()
        cv2.circle(pixels, centre, int(rng.integers(2, 14)), rng.integers(0, 256, 3).tolist(), -1)
    return cv2.add(pixels, rng.integers(0, 8, pixels.shape, np.uint8))


def random_component(rng):
    width, height, parts = *rng.integers(3, 9, 2), rng.integers(0, 5)
    springs = np.stack([rng.uniform(0.005, 0.1, (parts, 2)), rng.normal(0, 0.02, (parts, 2))], -1)
    return Component(
        root=rng.normal(0, 0.02, (height, width, 32)).astype(np.float32),
        parts=rng.normal(0, 0.02, (parts, PART, PART, 32)).astype(np.float32),
        anchors=rng.integers(0, (2 * width - 5, 2 * height - 5), (parts, 2), np.int32),
        springs=springs.astype(np.float32),
        biases=rng.normal(-1, 0.05, 2).astype(np.float32),
        regression=rng.normal(0, 0.05, (2 * parts + 3, 4)).astype(np.float32),
    )


def random_mixture(seed, label="thing"):
    rng = np.random.default_rng(seed)
    components = tuple(random_component(rng) for _ in range(rng.integers(1, 4)))
    return Mixture(label, components, levels=int(rng.integers(1, 4)))


def filter_score(grid, weights, x, y):
    """The filter's score with its corner on cell (x, y) of an endless plane."""
    rows = np.clip(np.arange(weights.shape[0]) + y + hog.BORDER, 0, grid.shape[0] - 1)
    columns = np.clip(np.arange(weights.shape[1]) + x + hog.BORDER, 0, grid.shape[1] - 1)
    return float((grid[np.ix_(rows, columns)].astype(float) * weights).sum())


def placement_score(component, levels, x, y):
    """Thesis eq. 5.2, by trying every move of every part. Also returns the moves."""
    score = component.biases[int(levels.later)] + filter_score(levels.roots, component.root, x, y)
    moves = []
    for weights, (ax, ay), springs in zip(
        component.parts, component.anchors, component.springs, strict=True
    ):
        options = {
            (dx, dy): filter_score(levels.parts, weights, 2 * x + ax + dx, 2 * y + ay + dy)
            - springs[0] @ [dx * dx, dx]
            - springs[1] @ [dy * dy, dy]
            for dx in range(-REACH, REACH + 1)
            for dy in range(-REACH, REACH + 1)
        }
        moves.append(max(options, key=options.get))
        score += options[moves[-1]]
    return score, moves


def scene(seed, labels=("flag", "wheel"), cut=False):
    """A 220x150 picture with a flag facing either way and a wheel, and the box of each.

    With `cut`, a fifth of the first lies beyond the left border.
    """
    rng = np.random.default_rng(seed)
    pixels, boxes = cv2.GaussianBlur(texture(seed, 220, 150) // 2 + 64, None, 1.5), {}
    for slot, label in enumerate(labels):
        size = rng.integers(64, 84)
        width, height = (size, size) if label == "wheel" else (size * 3 // 4, size * 5 // 4)
        x = -width // 5 if cut and not slot else slot * 110 + rng.integers(4, 106 - width)
        y = rng.integers(4, 146 - height)
        if label == "wheel":
            for radius, grey in ((size // 2, 0), (size // 3, 255), (size // 8, 0)):
                cv2.circle(pixels, (x + size // 2, y + size // 2), radius, (grey,) * 3, -1)
        else:
            outline = np.array([[0, 0], [1, 0.3], [0.15, 0.6], [0.15, 1], [0, 1]])
            outline[:, 0] = abs(outline[:, 0] - rng.integers(2))
            cv2.fillPoly(
                pixels, [(outline * (width, height) + (x, y)).astype(np.int32)], (255,) * 3
            )
        boxes[label] = [max(int(x), 0), int(y), int(x + width), int(y + height)]
    return pixels, boxes


def coco_files(seeds, labels=("flag", "wheel"), folder="shapes"):
    files, images, annotations = {}, [], []
    for seed in seeds:
        pixels, boxes = scene(seed, labels)
        files[f"{folder}/{seed}.png"] = encode_png(pixels)
        images.append({"id": 100 + seed, "file_name": f"{seed}.png", "width": 220, "height": 150})
        for label, (x0, y0, x1, y1) in boxes.items():
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": 100 + seed,
                    "category_id": 7 + labels.index(label),
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": (x1 - x0) * (y1 - y0),
                    "iscrowd": 0,
                }
            )
    categories = [{"id": 7 + index, "name": label} for index, label in enumerate(labels)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    return files | {f"{folder}/boxes.json": json.dumps(document).encode()}
