"""The pictures that fill the bags: varied crops of each object, and backgrounds, as tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Doubles, size_of
from shapewise_core.compute import parallel
from shapewise_core.vision import boxes as geometry
from shapewise_detection.examples import Example
from shapewise_detection.hierarchical import atlas, tokens
from shapewise_detection.hierarchical.atlas import LARGEST_SEEN, LEVELS_PER_OCTAVE, SMALLEST, Atlas
from shapewise_detection.hierarchical.grammar import Grammar
from shapewise_detection.hierarchical.tokens import Tokens
from shapewise_detection.scenes import scenes

_MOST_CROPS = 1000
_CROPS_PER_OBJECT = 8
_COLLAGES = 50
_CROWDS = 150
_CROWD = 2
_CROWD_SIZE = 72.0
_BACKGROUND_PIXELS = 9_000_000

_CONTEXT = 0.3  # Of a box's sides.
_TURN = 2.0  # Degrees.
_STRETCH = 0.05
_OCCLUDED = 0.15
_OCCLUDER = 0.3  # Its radius, over the object's size.
_CLUTTERED = 0.2
_CLUTTER_STRENGTH = 0.7


class Lesson(NamedTuple):
    """A picture, for the objects of some sizes."""

    size: tuple[int, int]
    object_sizes: Doubles
    octaves: list[Tokens]
    boxes: Doubles
    avoided: Doubles = np.zeros((0, 4))

    def drawn(self, grammar: Grammar) -> Atlas:
        return atlas.draw(grammar, self.size, self.object_sizes, self.octaves)


def backgrounds(
    grammar: Grammar, examples: Sequence[Example], random: np.random.Generator
) -> list[Lesson]:
    """Whole pictures, in which everything off the boxes is background."""

    def lesson(example: Example) -> Lesson:
        size = size_of(example.pixels)
        sizes = atlas.object_sizes(grammar, size)
        octaves = tokens.extract(example.pixels, atlas.octave_for(sizes[-1])) if len(sizes) else []
        return Lesson(size, sizes, octaves, example.boxes, example.avoided)

    shuffled = [examples[at] for at in random.permutation(len(examples))]
    shuffled.sort(key=lambda each: len(each.boxes) > 0)
    # However small a picture is, its atlas has margins.
    spent = np.cumsum([np.prod(np.add(each.pixels.shape[:2], SMALLEST)) for each in shuffled])
    chosen = shuffled[: np.searchsorted(spent, _BACKGROUND_PIXELS) + 1]
    made = parallel.map(lesson, chosen + scenes(examples, _COLLAGES, random), stage="backgrounds")
    return [each for each in made if each.octaves]


def objects(
    examples: Sequence[Example], clutter: Sequence[Lesson], random: np.random.Generator
) -> list[Lesson]:
    """Crops of one object each: resized, tilted, stretched, and some partly hidden."""
    every = [(each.pixels, box) for each in examples for box in each.boxes]
    count, empty = min(_MOST_CROPS, _CROPS_PER_OBJECT * len(every)), _empty(clutter)
    order = np.resize(random.permutation(len(every)), count).tolist()

    def lesson(job: tuple[int, np.random.Generator]) -> Lesson:
        at, own = job
        pixels, box = _varied(*every[at], own)
        [found], context = tokens.extract(pixels), _CONTEXT * (box[2:] - box[:2])
        shift = np.maximum(context - box[:2], 0)
        found, box = found._replace(ends=found.ends + shift), box + np.tile(shift, 2)
        shown = np.concatenate([shift, shift + pixels.shape[1::-1]])
        width, height = np.ceil(np.maximum(box[2:] + context, shown[2:])).astype(int).tolist()
        if own.random() < _OCCLUDED:
            found = _occluded(found, box, own)
        if empty:
            found = _cluttered(found, _window(empty, (width, height), own), shown, own)
        steps = own.uniform(-0.5, 0.5) + np.arange(-1, 2)
        sizes = np.sqrt(geometry.areas(box)) * 2 ** (steps / LEVELS_PER_OCTAVE)
        octaves = [found] * (atlas.octave_for(sizes[-1]) + 1)
        return Lesson((width, height), sizes, octaves, box[None])

    return parallel.map(lesson, zip(order, random.spawn(count), strict=True), stage="objects")


def crowds(
    grammar: Grammar,
    shown: Sequence[Lesson],
    clutter: Sequence[Lesson],
    random: np.random.Generator,
) -> list[Lesson]:
    """Rows of objects in clutter, where windows on pieces of one, or on several, are background."""
    empty, made = _empty(clutter), []
    for _ in range(_CROWDS if empty else 0):
        members = [shown[at] for at in random.integers(len(shown), size=_CROWD)]
        sides = np.array([each.boxes[0, 2:] - each.boxes[0, :2] for each in members])
        sides *= (zooms := _CROWD_SIZE / np.sqrt(sides.prod(axis=1)))[:, None]
        paces = sides[:, 0] * random.uniform(1, 1.5, _CROWD)
        tops = sides[:, 1].max() * (1 + random.normal(0, 0.1, _CROWD).clip(-0.5, 0.5))
        corners = np.column_stack([np.cumsum(paces) - sides[:, 0], tops])
        boxes = np.hstack([corners, corners + sides])
        size = int(paces.sum() + _CROWD_SIZE / 2), int(3 * sides[:, 1].max())
        found = _window(empty, size, random)
        for each, zoom, box in zip(members, zooms, boxes, strict=True):
            own = each.octaves[0].chosen(each.octaves[0].within(each.boxes[0]))
            own = own._replace(ends=(own.ends - each.boxes[0, :2]) * zoom + box[:2])
            found = tokens.joined(found.chosen(~found.within(box)), own)
        sizes = atlas.object_sizes(grammar, size)
        made.append(Lesson(size, sizes[sizes <= LARGEST_SEEN], [found], boxes))
    return [each for each in made if len(each.object_sizes)]


def _varied(pixels: Bytes, box: Doubles, random: np.random.Generator) -> tuple[Bytes, Doubles]:
    sides = np.maximum(box[2:] - box[:2], 1)
    box = np.concatenate([box[:2], box[:2] + sides])
    around = geometry.clipped(box + _CONTEXT * np.concatenate([-sides, sides]), pixels.shape[1::-1])
    (x0, y0), (x1, y1) = around[:2].astype(int), np.ceil(around[2:]).astype(int)
    size = np.sqrt(sides.prod())
    wanted = np.exp(random.uniform(*np.log([SMALLEST, np.clip(1.5 * size, 64, LARGEST_SEEN)])))
    zoom = wanted / size * np.exp(random.normal(0, _STRETCH) * np.array([0.5, -0.5]))
    width, height = np.ceil(zoom * [x1 - x0, y1 - y0]).astype(int).tolist()
    filtering = cv2.INTER_AREA if wanted < size else cv2.INTER_LINEAR
    crop = cv2.resize(pixels[y0:y1, x0:x1], (width, height), interpolation=filtering)
    box = (box - [x0, y0, x0, y0]) * np.tile([width / (x1 - x0), height / (y1 - y0)], 2)
    turn = cv2.getRotationMatrix2D(((box[:2] + box[2:]) / 2).tolist(), random.normal(0, _TURN), 1)
    turned = cv2.warpAffine(
        crop, turn, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    return np.asarray(turned, np.uint8), box


def _occluded(found: Tokens, box: Doubles, random: np.random.Generator) -> Tokens:
    """Without those in a disc somewhere on the object."""
    distances = np.hypot(*(found.ends.mean(axis=1) - random.uniform(box[:2], box[2:])).T)
    return found.chosen(distances > _OCCLUDER * np.sqrt(geometry.areas(box)))


def _cluttered(
    found: Tokens, clutter: Tokens, shown: Doubles, random: np.random.Generator
) -> Tokens:
    """With clutter beyond the box that the picture has `shown`; at times within it too, fainter.

    Otherwise tight crops and plain settings would teach that nothing is ever near an object.
    """
    over = clutter.within(shown)
    clutter = clutter._replace(strengths=np.where(over, _CLUTTER_STRENGTH, 1) * clutter.strengths)
    return tokens.joined(found, clutter if random.random() < _CLUTTERED else clutter.chosen(~over))


def _empty(lessons: Sequence[Lesson]) -> list[Lesson]:
    large = (each for each in lessons if min(each.size) > LARGEST_SEEN)
    return [each for each in large if not len(each.boxes) and not len(each.avoided)]


def _window(empty: Sequence[Lesson], size: tuple[int, int], random: np.random.Generator) -> Tokens:
    """The tokens in some window of one of the backgrounds."""
    background = empty[int(random.integers(len(empty)))]
    found = background.octaves[0]
    found = found._replace(ends=found.ends - random.random(2) * np.subtract(background.size, size))
    return found.chosen(found.within(np.array([0, 0, *size])))
