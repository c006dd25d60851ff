"""Weizmann horses with their masks, and placed off-centre in clutter."""

import cv2
import numpy as np

from benchmarks import detection_data as data
from benchmarks.data import dataset
from shapewise_core.media.images import read_image

CANVAS = 500, 375


def horse_files(paths, backgrounds=()):
    """A COCO data set of these horses, with ``masks/``."""
    boxes = data.horses("train") | data.horses("test")
    files = data.coco("horse", {path: boxes.get(path, []) for path in (*paths, *backgrounds)})
    return files | {f"masks/{path.stem}.png": mask_path(path).read_bytes() for path in paths}


def mask_path(photo):
    return dataset("weizmann_horses/masks") / f"{photo.stem}.png"


def mask_of(photo):
    return cv2.imread(mask_path(photo), cv2.IMREAD_GRAYSCALE) > 127


def in_clutter(paths, backgrounds, seed=0):
    """Each horse, cut out by its mask, at a random size, place and facing on another picture.

    Gives the pictures, and each one's boxes. Then come the backgrounds alone.
    """
    random, pictures, boxes = np.random.default_rng(seed), [], []
    canvases = [cv2.resize(read_image(each.read_bytes()).pixels, CANVAS) for each in backgrounds]
    for index, path in enumerate(paths):
        x, y, width, height = cv2.boundingRect((mask := mask_of(path)).view(np.uint8))
        layers = np.dstack([read_image(path.read_bytes()).pixels, 255 * mask.view(np.uint8)])
        layers = layers[y : y + height, x : x + width][:, :: random.choice([1, -1])]
        zoom = random.uniform(110, 250) / max(width, height)
        layers = cv2.resize(layers, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        height, width, _ = layers.shape
        x, y = random.integers(CANVAS[0] - width), random.integers(CANVAS[1] - height)
        picture, cover = canvases[index % len(canvases)].copy(), layers[..., 3:] / 255
        under = picture[y : y + height, x : x + width]
        under[:] = cover * layers[..., :3] + (1 - cover) * under
        pictures.append(picture)
        boxes.append([[x, y, x + width, y + height]])
    return pictures + canvases, boxes + [[] for _ in canvases]
