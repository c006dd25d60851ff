"""Pictures of a drawn four-legged creature, whose mask and parts are known."""

import json

import cv2
import numpy as np

from shapewise_core.media.box_masks import extent
from shapewise_core.media.images import encode_png

BODY, HEAD, LEGS = 1, 2, 3


def parts_of(random, shape, centre, size, angle=0, mirrored=False):
    """A label picture. `size` is about the creature's length."""
    labels = np.zeros(shape, np.uint8)
    turn = size * np.exp(1j * np.radians(angle))

    def limb(start, stop, thickness, value):
        ends = [
            centre[0] + 1j * centre[1] + turn * complex(x * (-1) ** mirrored, y)
            for x, y in (start, stop)
        ]
        cv2.line(
            labels,
            *((round(end.real), round(end.imag)) for end in ends),
            value,
            round(thickness * size),
        )

    for x in (-0.2, 0.3):
        limb((x, 0), (x + random.uniform(-0.07, 0.07), 0.36), 0.07, LEGS)
    limb((-0.18, -0.02), (0.3, -0.02), 0.22, BODY)
    limb((-0.22, -0.05), top := (-0.32, random.uniform(-0.36, -0.3)), 0.09, HEAD)
    limb(top, (top[0] - 0.13, top[1] + 0.04), 0.11, HEAD)
    return labels


def picture(random, shape, *creatures):
    """Pixels with a few stray lines, and the label picture of each (centre, size, ...)."""
    pixels = np.full((*shape, 3), random.integers(150, 220, 3), np.uint8)
    for _ in range(5):
        ends = random.integers(0, shape[::-1], (2, 2)).tolist()
        cv2.line(pixels, *ends, random.integers(90, 255, 3).tolist(), int(random.integers(1, 5)))
    labels = [parts_of(random, shape, *each) for each in creatures]
    for each in labels:
        pixels[each > 0] = random.integers(10, 90, 3)
    noisy = cv2.GaussianBlur(pixels, (0, 0), 0.7) + random.normal(0, 1, pixels.shape)
    return np.clip(noisy, 0, 255).astype(np.uint8), labels


def dataset(count=14, *, masks=True, maps=False):
    """The files of a COCO data set, with masks and part labels as pictures."""
    random, files, images, annotations = np.random.default_rng(0), {}, [], []
    for number in range(count):
        pixels, [labels] = picture(random, (130, 160), ((80, 65), random.uniform(90, 115)))
        files[f"images/{number}.png"] = encode_png(pixels)
        if masks:
            files[f"masks/{number}.png"] = encode_png(255 * (labels > 0).astype(np.uint8))
        if maps:
            files[f"maps/{number}.png"] = encode_png(labels)
        x0, y0, x1, y1 = extent(labels > 0).tolist()
        images.append({"id": number, "file_name": f"images/{number}.png"})
        annotations.append(
            {"image_id": number, "category_id": 1, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        )
    document = {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "beast"}],
    }
    return files | {"instances.json": json.dumps(document).encode()}
