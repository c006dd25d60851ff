"""What the shipped facade networks learn from: three data sets, put in ECP's classes.

A pair is pixels and codes. A code is a class, or stands for several among which a set does not say.
"""

import cv2
import numpy as np
from PIL import Image

from benchmarks import bsds500, facade_data
from shapewise_facade_parser.merits.source import USUAL_HEIGHT

WINDOW, WALL, BALCONY, DOOR, ROOF, SKY, SHOP, CHIMNEY, NOTHING = range(9)
UNKNOWN = 255
DOUBTS = {
    (SHOP_OR_WALL := 9): [SHOP, WALL, WINDOW],
    (SKY_OR_CHIMNEY := 10): [SKY, CHIMNEY],
    (ABOVE := 11): [SKY, ROOF, CHIMNEY, WALL],
    (UPPER_WALL := 12): [WALL, ROOF, SKY, CHIMNEY],
    (BLIND := 13): [WINDOW, WALL],
    (OVERHEAD := 14): [SKY, ROOF, CHIMNEY],
    UNKNOWN: list(range(9)),
}
"""Codes for pixels of which a data set says less than ECP would."""

CMP_BACKGROUND = 1
FROM_CMP = np.array(
    [UNKNOWN, UNKNOWN, WALL, WINDOW, DOOR, WALL, WALL, BALCONY, BLIND, WALL, WALL, WALL, SHOP],
    np.uint8,
)


def meanings() -> np.ndarray:
    table = np.eye(256, 9, dtype=bool)
    for code, classes in DOUBTS.items():
        table[code, classes] = True
    return table


def artdeco_codes(labels: np.ndarray) -> np.ndarray:
    """Its ground floor is all shop, it has no chimneys, and slivers of roof line its elements."""
    roof = (labels == ROOF).astype(np.uint8)
    slivers = roof > cv2.morphologyEx(roof, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    cases = [slivers, labels == SHOP, labels == SKY]
    return np.select(cases, np.uint8([UNKNOWN, SHOP_OR_WALL, SKY_OR_CHIMNEY]), labels)


def cmp_codes(labels: np.ndarray) -> np.ndarray:
    """Its facade is a box that may take in roof and sky. Under the box lies the street."""
    codes = FROM_CMP[labels]
    rows = np.arange(len(labels))[:, np.newaxis]
    boxed = np.flatnonzero((labels == 2).any(axis=1))
    glazed = np.flatnonzero((labels == 3).any(axis=1))
    if len(boxed) and len(glazed):
        under_box = (labels == 2).any(axis=0)
        background = (labels == CMP_BACKGROUND) & under_box
        codes[(labels == 2) & (rows < glazed[0])] = UPPER_WALL
        codes[background & (rows < boxed[0])] = ABOVE
        codes[background & (rows > boxed[-1] + len(labels) // 50)] = NOTHING
    return codes


def sharpened(pixels: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Settle by rule what CMP leaves open, which a network would otherwise all call wall."""
    codes, (red, _, blue) = codes.copy(), cv2.split(cv2.blur(pixels, (3, 3)))
    blank = cv2.dilate((pixels.max(axis=2) < 12).astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
    smooth = cv2.morphologyEx(blue, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) < 9
    open_air = smooth & (blue > 150) & (blue.astype(int) > red.astype(int) - 4)
    open_air &= np.isin(codes, [UNKNOWN, ABOVE, UPPER_WALL])
    regions = cv2.connectedComponents(open_air.astype(np.uint8), connectivity=4)[1]
    summit = (~blank).argmax(axis=0) + 3
    skies = regions[summit.clip(max=len(codes) // 3), np.arange(codes.shape[1])]
    sizes = np.bincount(regions.ravel())
    codes[codes == ABOVE] = OVERHEAD
    codes[np.isin(regions, skies[(skies > 0) & (sizes[skies] > 1500)])] = SKY

    shopping = np.isin(codes, [SHOP, DOOR]).any(axis=1, keepdims=True)
    codes[(codes == NOTHING) & shopping] = UNKNOWN

    # A blind beside a window is an open shutter, on the wall. Any other covers a window.
    _, blinds, boxes, _ = cv2.connectedComponentsWithStats((codes == BLIND).astype(np.uint8))
    for number, (x, y, width, height, _) in enumerate(boxes[1:], 1):
        beside = (codes[y + height // 2, max(0, x - 6) : x + width + 6] == WINDOW).sum() >= 5
        codes[blinds == number] = WALL if beside else WINDOW
    return pixels, codes


def pairs(name: str, split: str) -> list[tuple[np.ndarray, np.ndarray]]:
    found = []
    for _, pixels, labels in facade_data.facades(name, split):
        codes = {"artdeco": artdeco_codes, "cmp": cmp_codes}.get(name, np.copy)(labels)
        if name != "ecp":
            size = round(pixels.shape[1] * USUAL_HEIGHT / len(pixels)), USUAL_HEIGHT
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            codes = cv2.resize(codes, size, interpolation=cv2.INTER_NEAREST_EXACT)
        found.append((pixels, codes))
    return found


def other_scenes(count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Photos of animals, people and landscapes, which teach what is no facade."""
    found = []
    for path in bsds500.photos("train")[:count]:
        pixels = cv2.resize(np.array(Image.open(path).convert("RGB")), None, fx=1.4, fy=1.4)
        found.append((pixels, np.full(pixels.shape[:2], NOTHING, np.uint8)))
    return found


def standing_free(facades: list, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Facades on a made-up street, with sky beside them. The data sets are all framed tightly."""
    random, scenes, found = np.random.default_rng(0), other_scenes(60), []
    for index in random.permutation(len(facades))[:count]:
        pixels, codes = facades[index]
        built = np.isin(codes, [WINDOW, WALL, BALCONY, DOOR, ROOF, SHOP, SHOP_OR_WALL, UPPER_WALL])
        rows, columns = (np.flatnonzero(built.mean(axis=axis) > 0.5) for axis in (1, 0))
        if not len(rows) or not len(columns):
            continue
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        zoom = random.uniform(0.65, 0.9)
        pixels = cv2.resize(pixels[box], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        codes = cv2.resize(codes[box], pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        above, below, left, right = random.integers([20, 20, 0, 0], [150, 120, 170, 170])
        height, width = len(codes) + above + below, codes.shape[1] + left + right

        blue = random.uniform([50, 110, 180], [170, 205, 255]).clip(max=255)
        blue.sort()
        cloud = random.uniform(170, 255) * np.ones(3)
        cover = cv2.resize(
            random.normal(0, 0.25, (5, 4)), (width, height), interpolation=cv2.INTER_CUBIC
        )
        cover += np.linspace(-0.2, 0.3, height)[:, np.newaxis] + random.uniform(-0.6, 1.2)
        picture = blue + (cloud - blue) * cover.clip(0, 1)[..., np.newaxis]
        meaning = np.full((height, width), SKY, np.uint8)
        scene = cv2.resize(scenes[random.integers(len(scenes))][0], (width, height))
        horizon = height - below - int(random.uniform(0, 0.5) * len(codes))
        picture[horizon:], meaning[horizon:] = scene[horizon:], NOTHING
        if random.random() < 0.7:
            tarmac = random.uniform(50, 170) + random.normal(0, 4, 3)
            picture[-below:] = 0.85 * tarmac + 0.15 * scene[-below:]
        place = np.s_[above:-below, left : width - right]
        picture[place], meaning[place] = pixels, codes
        found.append((cv2.GaussianBlur(picture, (3, 3), 0.5).astype(np.uint8), meaning))
    return found
