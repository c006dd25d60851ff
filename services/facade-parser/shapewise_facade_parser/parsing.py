"""From a photo to a measured facade: rectify, find the merits, parse, and survey."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapewise_core.arrays import Bytes, Floats, Ints
from shapewise_core.errors import naming
from shapewise_core.media.images import Photo, image_size, read_image
from shapewise_facade_parser import measures, rectification
from shapewise_facade_parser.grammar.rules import Rules, bind
from shapewise_facade_parser.grammar.syntax import Grammar
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.measures import NOT_BUILDING, SURFACES, Survey
from shapewise_facade_parser.merits.source import Source, working_scale
from shapewise_facade_parser.search import parser
from shapewise_facade_parser.search.derivation import Derivation
from shapewise_facade_parser.views import View

LEAST_FIT = 0.5
"""Below this, a parse should not be taken for a building."""

_DECODED_SIDE = 1800
"""Enough to rectify from, and for a texture."""
_LEAST_BUILT = 0.3
"""A column with less building than this share of a full one's lies beside it."""
_SLIGHTEST_RUN = 0.05
"""So does a run of columns that holds less than this share of the building."""
_ALL_BUILT = 0.95
"""A building that spans this much of the width is not worth trimming to."""
_LEAST_BUILDING = 0.2
"""A building that fills less of the picture than this is doubted in proportion."""


@dataclass(frozen=True)
class Facade:
    """A parsed photo. Arrays and boxes are in the pixels of `view`."""

    photo: Photo
    view: View
    legend: Legend
    grammar: Grammar
    rules: Rules
    merits: Floats
    tree: Derivation
    labels: Bytes
    """(H, W) class numbers; one more than the last where there is no facade."""
    survey: Survey
    fit: float
    """From 0 to 1: how well the parse, as a building with windows, agrees with the merits."""
    notes: tuple[str, ...]

    @property
    def boxes(self) -> Ints:
        """``[x0, y0, x1, y1]`` of each node of the tree."""
        return _corners(self.tree)


def read_photo(content: bytes, height: int | None = None) -> Photo:
    """Decode a photo no larger than a source of merits with this `height` has use for."""
    size = image_size(content)
    needed = max(size) * working_scale(size, height)
    return read_image(content, max_side=round(max(_DECODED_SIDE, needed)))


def parse(
    photo: Photo,
    source: Source,
    grammar: Grammar,
    *,
    rectify: bool = True,
    corners: Sequence[float] = (),
    working_height: int | None = None,
    episodes: int | None = None,
    polish: bool = True,
    seed: int = 0,
) -> Facade:
    """Parse a photo with the merits of `source`.

    With `rectify`, perspective is undone if the photo has any. Four `corners` choose the facade
    instead. For `episodes`, `polish` and `seed`, see `search.parser.parse`.
    """
    legend = source.legend
    with naming("grammar"):
        rules = bind(grammar, legend)
    if len(corners):
        with naming("corners"):
            full = rectification.from_corners(corners, photo.size)
    elif rectify:
        full = rectification.automatic(photo.pixels, photo.size)
    else:
        full = View.plain(photo.size)
    scale = working_scale(full.size, working_height or source.height)
    view = full.scaled(scale)
    pixels = view.warp(photo.pixels)
    merits, visible = source.merits(pixels, view), view.visible()
    area = merits[0].size if visible is None else cv2.countNonZero(visible)
    if grammar.trim and (columns := _built_columns(merits, visible, legend)):
        view, kept = view.between(*columns), slice(*columns)
        pixels, merits, visible = pixels[:, kept], merits[..., kept].copy(), view.visible()
    with naming("grammar"):
        tree, doubts = parser.parse(
            merits,
            rules,
            pixels=pixels,
            visible=visible,
            scale=scale,
            episodes=episodes,
            polish=polish,
            seed=seed,
        )

    kinds, boxes = tree.symbols[tree.leaves], _corners(tree)[tree.leaves]
    labels = np.empty(pixels.shape[:2], np.uint8)
    for kind, (x0, y0, x1, y1) in zip(kinds.tolist(), boxes.tolist(), strict=True):
        labels[y0:y1, x0:x1] = kind
    if visible is not None:
        labels[visible == 0] = len(legend)
    x, y = ((boxes[:, :2] + boxes[:, 2:]) // 2).T
    shown = ~legend.having(*SURFACES)[labels[y, x]]
    fit = _fit(merits, labels, legend, area)

    notes = list(doubts)
    if fit < LEAST_FIT:
        notes.append(
            "The grammar fits poorly: this may be no facade, so do not trust the measures."
        )
    if not legend.having("window").any():
        notes.append("No class is named window, so there is no window-to-wall ratio.")
    survey = measures.survey(labels, kinds[shown], boxes[shown], legend)
    return Facade(
        photo, view, legend, grammar, rules, merits, tree, labels, survey, fit, tuple(notes)
    )


def _built_columns(merits: Floats, visible: Bytes | None, legend: Legend) -> tuple[int, int] | None:
    """From the first column of pixels that shows a building to the last, unless that is all."""
    planes = merits[~legend.having(*NOT_BUILDING)[:-1], ::4]
    seen = np.ones(planes.shape[1:], np.uint8) if visible is None else visible[::4]
    masses = (planes.sum(axis=0) * seen).sum(axis=0)
    shares = masses / np.maximum(seen.sum(axis=0), 1)
    full = shares > _LEAST_BUILT * np.percentile(shares, 98)
    runs = np.cumsum(~full)
    weighty = np.bincount(runs, masses * full) > _SLIGHTEST_RUN * masses.sum()
    built = np.flatnonzero(full & weighty[runs])
    if not len(built) or built[-1] - built[0] > _ALL_BUILT * len(shares):
        return None
    return int(built[0]), int(built[-1]) + 1


def _corners(tree: Derivation) -> Ints:
    return tree.boxes[:, ::-1].swapaxes(1, 2).reshape(-1, 4)


def _fit(merits: Floats, labels: Bytes, legend: Legend, area: int) -> float:
    """The geometric mean of the building's mean merit and of its windows' soft Dice score."""
    regions = [(labels == kind).view(np.uint8) for kind in range(len(legend))]
    areas = np.array([cv2.countNonZero(region) for region in regions])
    earned = areas * [
        cv2.mean(plane, region)[0] for plane, region in zip(merits, regions, strict=True)
    ]
    building, windows = ~legend.having(*NOT_BUILDING)[:-1], legend.having("window")[:-1]
    support = earned[building].sum() / max(areas[building].sum(), _LEAST_BUILDING * area, 1)
    if not windows.any():
        return float(support)
    dice = 2 * earned[windows].sum() / max(areas[windows].sum() + merits[windows].sum(), 1)
    return float(np.sqrt(support * dice))
