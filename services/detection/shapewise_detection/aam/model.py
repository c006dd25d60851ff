"""A trained appearance model: aligning it to a box, and a plain search with its templates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from shapewise_core.arrays import Bytes, Doubles, Floats, size_of
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision import boxes as geometry
from shapewise_core.vision import polylines, thinning
from shapewise_detection import sketches
from shapewise_detection.aam import picture, search
from shapewise_detection.aam.articulation import Skeleton
from shapewise_detection.aam.fitting import AFFINE, SIDE, View, fit, likeness, registered, sampled
from shapewise_detection.detections import Detection
from shapewise_detection.ground_plane import GroundPlane
from shapewise_detection.sketches import KINDS, MAPS, MARGIN, PATCH

_CONTOUR_LEVELS = (0.25, 0.5)  # Of a template's strongest, for hysteresis.
_SHORTEST_CONTOUR = 6
_SCORE_SLOPE = 6.0  # From likeness to a score on the scale of an SVM's.
_FAINTEST, _STRONGEST = 1e-6, 2.01  # Of a template, whose values lie from -1 to 1.
_MOST_MODES, _LONGEST_MODE = 256, 1e3


class Aspect(NamedTuple):
    """The object from one side."""

    view: View
    spreads: Floats
    """Of the training objects' coefficients."""
    ratio: float
    """Log2 of its box's width over its height."""
    usual: float = 0.0
    """The likeness that nine in ten training objects reach."""
    skeleton: Skeleton | None = None

    def contours(self) -> list[tuple[str, Doubles]]:
        """The template's crests that hysteresis keeps, each as its kind and its (n, 2) points."""
        found = []
        planes = np.ascontiguousarray(np.moveaxis(self.view.template[..., :2], 2, 0))
        for kind, ridges in zip(KINDS, planes, strict=True):
            crests = thinning.suppress_non_maxima(ridges) / (ridges.max() + 1e-9)
            _, labels = cv2.connectedComponents((crests > _CONTOUR_LEVELS[0]).astype(np.uint8))
            chains = polylines.trace(np.isin(labels, labels[crests > _CONTOUR_LEVELS[1]]), ridges)
            lines = np.split(chains.points, chains.starts[1:-1])
            found += [(kind, line) for line in lines if len(line) >= _SHORTEST_CONTOUR]
        return found


class Alignment(NamedTuple):
    """A template, deformed to fit an object."""

    view: int
    mirrored: bool
    coefficients: Floats
    likeness: float
    field: Floats
    """(SIDE, SIDE, 2): the image pixel (x, y) for each of the template's."""

    def carried(self, points: Doubles) -> Doubles:
        """Where (n, 2) points of the template lie in the image."""
        return np.asarray(sampled(self.field, points[None].astype(np.float32))[0], np.float64)


@dataclass(frozen=True)
class AppearanceModel:
    """One class."""

    aspects: tuple[Aspect, ...]

    def align(self, pixels: Bytes, box: Doubles) -> Alignment:
        """Fit every view, each way round, to the object in a box; and keep the likest."""
        return self.align_patch(sketches.patch(pixels, box), box)

    def align_patch(self, patch: Floats, box: Doubles, *, parts: bool = True) -> Alignment:
        both, tried = np.array([patch, sketches.mirrored(patch)]), []
        for index, aspect in enumerate(self.aspects):
            fields = aspect.view.field(coefficients := fit(aspect.view, both))
            scores = likeness(aspect.view.template, registered(both, fields))
            tried += [
                Alignment(index, bool(n), coefficients[n], float(scores[n]), fields[n])
                for n in (0, 1)
            ]
        best = max(tried, key=lambda each: each.likeness)
        aspect, field = self.aspects[best.view], best.field
        if parts and aspect.skeleton:
            seen = sampled(both[int(best.mirrored)], field)
            poses = aspect.skeleton.match(aspect.view.template, seen)
            field = sampled(field, aspect.skeleton.field(poses))
        # From the patch's pixels to shares of the box about its middle, and on to the image.
        shares = ((field + 0.5) / PATCH - 0.5) * (1 + 2 * MARGIN) * [(-1) ** best.mirrored, 1]
        in_image = (box[:2] + box[2:]) / 2 + shares * (box[2:] - box[:2]) - 0.5
        return best._replace(field=in_image.astype(np.float32))

    def find(self, pixels: Bytes, threshold: float, ground: GroundPlane | None) -> list[Detection]:
        """Correlate the templates with the picture's sketch, and align them at the best places."""
        maps, found = sketches.sketch(pixels), []
        templates = [(each.view.template, each.ratio) for each in self.aspects]
        for box in search.candidates(maps, templates):
            fitted = self.align_patch(sketches.squared(search.around(maps, box)), box, parts=False)
            score = _SCORE_SLOPE * (fitted.likeness - self.aspects[fitted.view].usual)
            if score >= threshold:
                inside = tuple(geometry.clipped(box, size_of(maps)).tolist())
                component = 2 * fitted.view + fitted.mirrored
                found.append(Detection("", score, inside, component=component))
        boxes = np.array([each.box for each in found], np.float32).reshape(-1, 4)
        scores = np.array([each.score for each in found], np.float32)
        return [found[at] for at in geometry.suppress(boxes, scores)]

    def stored(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for index, aspect in enumerate(self.aspects):
            own = aspect.view._asdict() | {"coefficient_spreads": aspect.spreads}
            own |= aspect.skeleton._asdict() if aspect.skeleton else {}
            arrays |= {f"{index}.{name}": values for name, values in own.items()}
        views = [{"ratio": each.ratio, "usual": each.usual} for each in self.aspects]
        return arrays, {"views": views}

    def picture(self) -> Bytes:
        rows = [
            picture.row(each.view, each.spreads, each.ratio, each.skeleton) for each in self.aspects
        ]
        width = max(row.shape[1] for row in rows)
        sheet = [
            np.pad(row, [(0, 0), (0, width - row.shape[1]), (0, 0)], constant_values=255)
            for row in rows
        ]
        return np.vstack(sheet)


class _StoredView(BaseModel):
    ratio: float = Field(ge=-8, le=8)
    usual: float = Field(ge=-1.01, le=1.01)


class _Config(BaseModel):
    views: list[_StoredView] = Field(min_length=1, max_length=16)


def load(file: ModelFile) -> AppearanceModel:
    """Check a class's arrays."""
    aspects = []
    for index, stored in enumerate(file.configuration(_Config).views):
        basis = file.array(f"{index}.basis", np.float32, (None, SIDE, SIDE, 2))
        view = View(file.array(f"{index}.template", np.float32, (SIDE, SIDE, MAPS)), basis)
        spreads = file.array(f"{index}.coefficient_spreads", np.float32, (len(basis),))
        skeleton = None
        sound = (
            AFFINE <= len(basis) <= _MOST_MODES
            and np.abs(basis).max() <= _LONGEST_MODE
            and np.ptp(view.template, axis=(0, 1)).max() > _FAINTEST
            and np.abs(view.template).max() <= _STRONGEST
        )
        if f"{index}.parents" in file.arrays:
            count = len(parents := file.array(f"{index}.parents", np.int32, (None,)))
            skeleton = Skeleton(
                file.array(f"{index}.centres", np.float32, (count, 2)),
                parents,
                file.array(f"{index}.spreads", np.float32, (count, 4)),
            )
            sound = sound and skeleton.is_sound()
        if not sound:
            raise InvalidInputError(f"the model's view {index} is not a template with its modes")
        aspects.append(Aspect(view, spreads, stored.ratio, stored.usual, skeleton))
    return AppearanceModel(tuple(aspects))
