"""A trained implicit shape model: from an image to verified, segmented objects."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from shapewise_core.arrays import Bools, Bytes, Floats, Ints, size_of
from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision import boxes as geometry
from shapewise_core.vision.captions import INKS
from shapewise_detection.detections import Box, Detection, Region
from shapewise_detection.ground_plane import GroundPlane
from shapewise_detection.ism import colours, segmentation, voting
from shapewise_detection.ism.chamfer import Silhouettes
from shapewise_detection.ism.codebook import COMPONENTS, Codebook
from shapewise_detection.ism.interest_points import LENGTH, interest_points
from shapewise_detection.ism.segmentation import GRID
from shapewise_detection.ism.verification import Evidence, cue_count
from shapewise_detection.ism.voting import Hypothesis, Matches, Occurrences

MOST_LABELS = 32

_LEAST_HYPOTHESES = 30
_PIXELS_PER_HYPOTHESIS = 4000
_SAME_OBJECT = 0.55  # Intersection over union.
_CLAIM = np.ones((5, 5), np.uint8)  # An object also takes the points this near its pixels.
_FRAME_CORNERS = np.array([[[0, 0], [GRID, 0], [0, GRID], [GRID, GRID]]], float)
_PICTURED, _PICTURED_GREY = 6, 160
_SANE_POSE = (1e3, 1e3, 10, 7)


class Config(BaseModel, frozen=True):
    """What a model was trained with."""

    zoom: float = Field(ge=0.1, le=2)
    """Of the pyramid's first level."""
    extent: float = Field(ge=1, le=10)
    """The side of an object's frame, over its size."""
    polar: bool
    masked: bool
    """Otherwise the training boxes stand in for masks, and no mask is reported."""
    chamfer: bool
    transfer: Literal["", "labels", "values"]


@dataclass(frozen=True)
class ImplicitShapeModel:
    """The arrays for the n training objects are in each one's own frame."""

    config: Config
    codebook: Codebook
    occurrences: Occurrences
    masks: Floats
    """(n, GRID, GRID)."""
    aspects: Floats
    """(n,): log2 of width over height."""
    annotations: Ints
    """(n, GRID, GRID), or empty."""
    verifier: Floats
    """A linear SVM on `Evidence.cues`."""

    def find(self, pixels: Bytes, threshold: float, ground: GroundPlane | None) -> list[Detection]:
        """Accept the best hypothesis, take its pixels' votes from all others, and go on."""
        matches, found = self.propose(pixels)
        size = size_of(pixels)
        if ground:
            found = [each for each in found if ground.allows(self.box(each, size))]
        taken, free = np.zeros(pixels.shape[:2], bool), np.ones(len(matches.scales), bool)
        places = tuple(matches.places[:, ::-1].astype(int).T)
        evidence = parallel.map(lambda each: self.evidence(each, matches, pixels), found)

        def score(index: int) -> float:
            return float(evidence[index].cues(free) @ self.verifier)

        waiting = [(-score(index), index) for index in range(len(found))]
        heapq.heapify(waiting)
        accepted: list[Detection] = []
        while waiting and -waiting[0][0] >= threshold:
            before, index = heapq.heappop(waiting)
            if (now := score(index)) < -before - 1e-6:
                heapq.heappush(waiting, (-now, index))
                continue
            boxes = np.array([self.box(found[index], size), *(each.box for each in accepted)])
            if (geometry.overlaps(boxes[:1], boxes[1:]) < _SAME_OBJECT).all():
                accepted.append(self._segmented(found[index], -before, matches, pixels, taken))
                free = cv2.dilate(taken.view(np.uint8), _CLAIM)[places] == 0
        return accepted

    def propose(
        self, pixels: Bytes, ignored: tuple[int, int] = (0, 0)
    ) -> tuple[Matches, list[Hypothesis]]:
        """The image's words, and the modes of their votes."""
        points = interest_points(pixels, self.config.zoom, oriented=self.config.polar)
        matches = Matches(*points[:3], *self.codebook.match(points.descriptors))
        size = size_of(pixels)
        count = max(_LEAST_HYPOTHESES, size[0] * size[1] // _PIXELS_PER_HYPOTHESIS)
        found = voting.hypotheses(
            matches, self.occurrences, size, count, polar=self.config.polar, ignored=ignored
        )
        return matches, found

    def evidence(self, found: Hypothesis, matches: Matches, pixels: Bytes) -> Evidence:
        fit = 0.0
        if self.config.chamfer:
            figure = segmentation.backproject(self.masks, *self._patches(found, matches))
            fit = self._silhouettes.best(self._colours(found, pixels), figure)
        box = self.box(found, size_of(pixels))
        return Evidence(found, matches, box, len(self.codebook.words), fit)

    def box(self, found: Hypothesis, size: tuple[int, int]) -> Box:
        """Around the box of the shape that its votes' sources have, turned by its angle."""
        sources = self.occurrences.sources[found.occurrences]
        aspect = np.average(self.aspects[sources], weights=found.weights)
        halves = 2.0 ** (found.pose[2] + np.array([aspect, -aspect]) / 2) / 2
        halves = abs(np.cos(found.pose[3])) * halves + abs(np.sin(found.pose[3])) * halves[::-1]
        centre = found.pose[:2]
        box = geometry.clipped(np.concatenate([centre - halves, centre + halves]), size)
        return float(box[0]), float(box[1]), float(box[2]), float(box[3])

    def _segmented(
        self, found: Hypothesis, score: float, matches: Matches, pixels: Bytes, taken: Bools
    ) -> Detection:
        """Also marks the object's pixels as `taken`."""
        config, size = self.config, size_of(pixels)
        patches = self._patches(found, matches)
        figure = segmentation.backproject(self.masks, *patches)
        if config.masked:
            figure = colours.sharpened(figure, self._colours(found, pixels))
        mapping = segmentation.to_image(found.pose, config.extent)
        corners = cv2.transform(_FRAME_CORNERS, mapping)[0]
        around = np.rint([*corners.min(0), *corners.max(0)]).astype(int)
        x0, y0, x1, y1 = geometry.clipped(around, size).tolist()
        mapping[:, 2] -= x0, y0
        figure = np.asarray(cv2.warpAffine(figure, mapping, (x1 - x0, y1 - y0)), np.float32)
        figure[taken[y0:y1, x0:x1]] = 0
        taken[y0:y1, x0:x1] |= figure > 0.5

        box, region = self.box(found, size), None
        if config.masked or config.transfer:
            annotation = None
            if config.transfer:
                values = self._transferred(*patches).astype(np.float32)
                moved = cv2.warpAffine(values, mapping, figure.shape[::-1], flags=cv2.INTER_NEAREST)
                annotation = np.rint(moved).astype(np.int32)
            region = Region((x0, y0, x1, y1), figure, annotation)
        angle = float(np.degrees(found.pose[3]) + 180) % 360 - 180 if config.polar else None
        return Detection("", score, box, component=found.mirrored, angle=angle, region=region)

    def _transferred(self, patches: Floats, sources: Ints) -> NDArray[Any]:
        """Thomas et al. (RSS 2008): the patches carry the annotation as they do the mask."""
        used, places = np.unique(sources, return_inverse=True)
        masks, annotations = self.masks[used], self.annotations[used]

        def spread(values: NDArray[Any]) -> Floats:
            layers = (masks * values).astype(np.float32)
            return segmentation.backproject(layers, patches, places.astype(np.int32))

        if self.config.transfer == "values":
            return spread(annotations) / (spread(np.ones(1)) + 1e-9)
        labels = np.unique(annotations[masks > 0] if masks.any() else annotations)[:MOST_LABELS]
        votes = [spread(annotations == each) for each in labels]
        return np.asarray(labels[np.argmax(votes, axis=0)])

    def _patches(self, found: Hypothesis, matches: Matches) -> tuple[Floats, Ints]:
        return segmentation.patches(found, matches, self.occurrences, self.config.extent)

    def _colours(self, found: Hypothesis, pixels: Bytes) -> Bytes:
        mapping = segmentation.to_image(found.pose, self.config.extent)
        return segmentation.in_frame(pixels, mapping, border=cv2.BORDER_REPLICATE)

    @cached_property
    def _silhouettes(self) -> Silhouettes:
        return Silhouettes(self.masks)

    def stored(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        arrays = self.codebook._asdict() | self.occurrences._asdict()
        arrays |= {name: getattr(self, name) for name in ("aspects", "annotations", "verifier")}
        arrays["masks"] = np.rint(255 * self.masks).astype(np.uint8)
        return arrays, self.config.model_dump()

    def picture(self) -> Bytes:
        """The mean mask, then where on the object each of the most telling words occurs."""
        seen, mean = self.occurrences, self.masks[::2].mean(axis=0)
        ground = np.dstack([cv2.resize(mean, None, fx=2, fy=2) * _PICTURED_GREY] * 3).astype(
            np.uint8
        )
        panels = [ground]
        for word in np.argsort(-self.verifier[: len(self.codebook.words)])[:_PICTURED]:
            own = np.arange(*seen.starts[2 * word : 2 * word + 2])
            places = segmentation.in_source(seen.poses[own], self.config.extent)
            panels.append(ground.copy())
            for place in np.rint(2 * places[:, :2]).astype(int).tolist():
                cv2.circle(panels[-1], place, 2, INKS[0], cv2.FILLED, cv2.LINE_AA)
        return np.hstack(panels)


def load(file: ModelFile) -> ImplicitShapeModel:
    """Check every index, since the kernels do not."""
    config = file.configuration(Config)
    words = file.array("words", np.float32, (None, COMPONENTS))
    masks = file.array("masks", np.uint8, (None, GRID, GRID)) / np.float32(255)
    sources = file.array("sources", np.int32, (None,))
    seen = Occurrences(
        file.array("starts", np.int32, (2 * len(words) + 1,)),
        file.array("poses", np.float32, (len(sources), 4)),
        sources,
        file.array("weights", np.float32, (len(words),)),
    )
    in_order = (np.diff(seen.starts, prepend=0, append=len(sources)) >= 0).all()
    known = len(words) and len(sources) and 0 <= sources.min() <= sources.max() < len(masks)
    sane = (abs(seen.poses) < _SANE_POSE).all() and (seen.weights >= 0).all()
    if not (in_order and known and sane):
        raise InvalidInputError("the model's occurrences do not fit its words and objects")
    return ImplicitShapeModel(
        config,
        Codebook(file.array("projection", np.float32, (LENGTH, COMPONENTS)), words),
        seen,
        masks,
        file.array("aspects", np.float32, (len(masks),)).clip(-8, 8),
        file.array("annotations", np.int32, (len(masks) * bool(config.transfer), GRID, GRID)),
        file.array("verifier", np.float32, (cue_count(len(words)),)),
    )
