"""Pairs with known answers, made from training images. The descriptor service is tuned on these."""

import csv
from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from benchmarks import bsds500
from benchmarks.data import dataset


def _landscapes() -> Iterator[np.ndarray]:
    for path in bsds500.photos("train"):
        pixels = np.array(Image.open(path).convert("RGB"))
        yield pixels if pixels.shape[1] > pixels.shape[0] else np.rot90(pixels).copy()


def _photographed(pixels: np.ndarray, random: np.random.Generator, noise: float) -> np.ndarray:
    """As another exposure would give it."""
    tones = 255 * random.uniform(0.85, 1.05) * (pixels / 255) ** random.uniform(0.85, 1.2)
    return np.clip(tones + random.normal(0, noise, pixels.shape), 0, 255).astype(np.uint8)


def warps() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Two 640x480 views of a mosaic of nine BSDS500 images, and the homography between them."""
    random, photos = np.random.default_rng(0), _landscapes()
    zooms_and_tilts = [(0.9, 1.0), (0.75, 1.05), (0.6, 1.0), (0.5, 1.05), (0.95, 1.3), (0.8, 1.15)]
    for zoom, tilt in zooms_and_tilts * 2:
        mosaic = np.vstack([np.hstack([next(photos) for _ in range(3)]) for _ in range(3)])
        views = []
        for scale, stretch, angle in ((1, 1, 0), (zoom, tilt, random.uniform(0, 2 * np.pi))):
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            linear = scale * turn @ np.diag([stretch**0.5, stretch**-0.5])
            shift = random.uniform(-8, 8, 2) + np.array((320, 240)) - linear @ (721, 481)
            views.append(np.vstack([np.column_stack([linear, shift]), (0, 0, 1)]))
        pictures = []
        for view, blur in zip(views, (0.3, random.uniform(0.5, 1.0) / zoom), strict=True):
            smooth = cv2.GaussianBlur(mosaic, (0, 0), blur)
            seen = cv2.warpPerspective(smooth, view, (640, 480), borderMode=cv2.BORDER_REFLECT)
            pictures.append(_photographed(seen, random, noise=5))
        for x, y in random.integers(0, (590, 430), (12, 2)):  # Things that were not there before.
            pictures[1][y : y + 50, x : x + 50] = mosaic[y : y + 50, x : x + 50]
        yield pictures[0], pictures[1], views[1] @ np.linalg.inv(views[0])


def _cut_outs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    horses = dataset("weizmann_horses")
    for name in (horses / "train.txt").read_text().split():
        photo = next((horses / "images").glob(f"*{name}*"))
        mask = Image.open(horses / "masks" / f"{photo.stem}.png").convert("L")
        yield np.array(Image.open(photo).convert("RGB")), np.array(mask) > 0


def _placed(shape: tuple[int, ...], centre: np.ndarray, zoom: float, degrees: float) -> np.ndarray:
    middle = np.array(shape[1::-1]) / 2
    motion = np.vstack([cv2.getRotationMatrix2D(middle, degrees, zoom), (0, 0, 1)])
    motion[:2, 2] += centre - middle
    return motion


def layers(count: int, reach: float) -> Iterator[tuple[np.ndarray, ...]]:
    """Two horses before a BSDS500 image, each layer with a motion of its own.

    Gives two 640x400 frames, the true flow, where it is visible, and each frame's mask of horses.
    A `reach` of 1 moves a layer by up to 120 pixels, 8 degrees and a third of its size.
    """
    random, photos, horses, size = np.random.default_rng(1), _landscapes(), _cut_outs(), (640, 400)
    grid = np.indices(size[::-1], np.float32)[::-1].transpose(1, 2, 0)
    for _ in range(count):
        backdrop = np.hstack([np.vstack([next(photos), next(photos)]) for _ in range(2)])
        parts = [(backdrop, np.ones(backdrop.shape[:2], bool), 1.05, np.array(size) / 2)]
        for zoom in (random.uniform(0.7, 1.1), random.uniform(0.35, 0.6)):
            parts.append((*next(horses), zoom, random.uniform(0.25, 0.75, 2) * size))
        frames, owners = np.zeros((2, *size[::-1], 3), np.uint8), np.zeros((2, *size[::-1]), int)
        flow = np.zeros_like(grid)
        for index, (pixels, mask, zoom, centre) in enumerate(parts):
            x, y, growth, turn = reach * random.uniform(-1, 1, 4) * (120, 50, 0.3, 8)
            growth *= 1 if index else 0.4
            before = _placed(mask.shape, centre, zoom, 0)
            after = _placed(mask.shape, np.add(centre, (x, y)), zoom * np.exp(growth), turn)
            for frame, owner, motion in zip(frames, owners, (before, after), strict=True):
                covered = cv2.warpPerspective(mask * np.uint8(255), motion, size) > 127
                frame[covered] = cv2.warpPerspective(pixels, motion, size)[covered]
                owner[covered] = index
            moved = cv2.perspectiveTransform(grid, after @ np.linalg.inv(before))
            flow[owners[0] == index] = (moved - grid)[owners[0] == index]
        there = cv2.remap(owners[1] + np.float32(1), grid + flow, None, cv2.INTER_NEAREST)
        first, second = (_photographed(frame, random, noise=2) for frame in frames)
        yield first, second, flow, there == owners[0] + 1, owners[0] > 0, owners[1] > 0


def actors(count: int) -> Iterator[tuple[np.ndarray, ...]]:
    """The first and last frames of J-HMDB training clips whose actor moves, and their masks."""
    clips = csv.DictReader(dataset("jhmdb/clips.csv").read_text().splitlines())
    for clip in [clip["clip"] for clip in clips if clip["split"] == "train"][::7]:
        masks = np.array(Image.open(dataset(f"jhmdb/masks/{clip}.png"))).reshape(-1, 240, 320) > 0
        if count and dice(masks[0], masks[-1]) < 0.4 and masks[-1].sum() > masks[0].sum() / 2:
            video = cv2.VideoCapture(str(dataset(f"jhmdb/videos/{clip}.mp4")))
            frames = [video.read()[1][..., ::-1].copy() for _ in masks]
            yield frames[0], frames[-1], masks[0], masks[-1]
            count -= 1


def dice(first: np.ndarray, second: np.ndarray) -> float:
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def pulled_back(mask: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The later frame's `mask` as the flow sees it from the first."""
    grid = np.indices(flow.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
    return cv2.remap(mask.astype(np.uint8), grid + flow, None, cv2.INTER_NEAREST) > 0


def stereo_layers(count: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Rectified 448x320 pairs of four slanted cut-outs before a backdrop: the left and the right
    image, the disparity, and where it is visible."""
    random, photos, horses, size = np.random.default_rng(2), _landscapes(), _cut_outs(), (448, 320)
    grid = np.indices(size[::-1], np.float32)[::-1].transpose(1, 2, 0)
    for _ in range(count):
        frames, owners = np.zeros((2, *size[::-1], 3), np.uint8), np.zeros((2, *size[::-1]), int)
        disparity = np.zeros(size[::-1], np.float32)
        for index in range(5):
            pixels, mask = next(horses) if index else (next(photos), np.ones((321, 481), bool))
            centre = size * (random.uniform(0.15, 0.85, 2) if index else np.full(2, 0.5))
            left = _placed(mask.shape, centre, random.uniform(0.5, 0.9) if index else 1.05, 0)
            slant = random.uniform(-0.03, 0.03, 2)
            plane = np.array([*slant, 12 + 7 * index - slant @ centre])
            right = (np.eye(3) - np.outer((1, 0, 0), plane)) @ left
            for frame, owner, motion in zip(frames, owners, (left, right), strict=True):
                covered = cv2.warpPerspective(mask * np.uint8(255), motion, size) > 127
                frame[covered] = cv2.warpPerspective(pixels, motion, size)[covered]
                owner[covered] = index
            disparity[owners[0] == index] = (grid @ plane[:2] + plane[2])[owners[0] == index]
        there = cv2.remap(
            owners[1] + np.float32(1), grid[..., 0] - disparity, grid[..., 1].copy(), 0
        )
        noisy = (frames + random.normal(0, 2, frames.shape)).clip(0, 255).astype(np.uint8)
        yield *noisy, disparity, there == owners[0] + 1
