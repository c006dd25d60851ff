"""A trained appearance model: aligning it to a box, and a plain search with its templates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat

from shapewise_core.arrays import Bytes, Doubles, Floats
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision import boxes as geometry
from shapewise_core.vision import polylines, thinning
from shapewise_detection import sketches
from shapewise_detection.aam import picture
from shapewise_detection.aam.articulation import MOST_PARTS, Skeleton
from shapewise_detection.aam.fitting import AFFINE, SIDE, View, fit, likeness, registered
from shapewise_detection.detections import Detection
from shapewise_detection.ground_plane import GroundPlane
from shapewise_detection.sketches import KINDS, MAPS, MARGIN, PATCH

_CONTOUR_LEVELS = (0.25, 0.5)  # Of a template's strongest, for hysteresis.
_SHORTEST_CONTOUR = 6
_SMALLEST_OBJECT = 56
_SEARCH_SIZE = 24
_CANDIDATES = 12
_SCORE_SLOPE = 6.0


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
        for kind, ridges in zip(
            KINDS, np.ascontiguousarray(np.moveaxis(self.view.template[..., :2], 2, 0)), strict=True
        ):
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
        return np.asarray(
            registered(self.field[None], points[None, None].astype(np.float32))[0, 0], np.float64
        )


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
        aspect, field = self.aspects[best.view], best.field[None]
        if parts and aspect.skeleton:
            poses = aspect.skeleton.match(
                aspect.view.template, registered(both[[int(best.mirrored)]], field)[0]
            )
            field = registered(field, aspect.skeleton.field(poses)[None])
        shares = ((field[0] + 0.5) / PATCH - 0.5) * (1 + 2 * MARGIN) * [(-1) ** best.mirrored, 1]
        in_image = (box[:2] + box[2:]) / 2 + shares * (box[2:] - box[:2]) - 0.5
        return best._replace(field=in_image.astype(np.float32))

    def find(self, pixels: Bytes, threshold: float, ground: GroundPlane | None) -> list[Detection]:
        """Correlate the templates with the picture's sketch, and align them at the best places."""
        maps, found = sketches.sketch(pixels), []
        for box in self._candidates(maps[..., :4].copy()):
            reach = np.tile(box[2:] - box[:2], 2) * [-MARGIN, -MARGIN, MARGIN, MARGIN]
            x0, y0, x1, y1 = np.rint(box + reach).astype(int).tolist()
            window = maps[
                np.ix_(
                    np.clip(range(y0, y1), 0, len(maps) - 1),
                    np.clip(range(x0, x1), 0, maps.shape[1] - 1),
                )
            ]
            fitted = self.align_patch(sketches.squared(window), box, parts=False)
            score = _SCORE_SLOPE * (fitted.likeness - self.aspects[fitted.view].usual)
            if score >= threshold:
                x0, y0, x1, y1 = geometry.clipped(box, (maps.shape[1], len(maps))).tolist()
                found.append(
                    Detection(
                        "", score, (x0, y0, x1, y1), component=2 * fitted.view + fitted.mirrored
                    )
                )
        boxes = np.array([each.box for each in found], np.float32).reshape(-1, 4)
        return [
            found[at]
            for at in geometry.suppress(boxes, np.array([each.score for each in found], np.float32))
        ]

    def _candidates(self, maps: Floats) -> Doubles:
        """From the four maps that a mirror leaves alone."""
        rows, box_share = [np.zeros((0, 5))], PATCH / (1 + 2 * MARGIN) / SIDE
        sizes = _SMALLEST_OBJECT * 2 ** np.arange(
            0, np.log2(1.1 * np.sqrt(maps[..., 0].size) / _SMALLEST_OBJECT), 0.25
        )
        for zoom in _SEARCH_SIZE / sizes:
            level = cv2.resize(
                maps,
                np.ceil(zoom * np.array(maps.shape[1::-1])).astype(int),
                interpolation=cv2.INTER_AREA,
            )
            for aspect in self.aspects:
                sides = _SEARCH_SIZE * 2 ** (np.array([aspect.ratio, -aspect.ratio]) / 2)
                halves = (sides / box_share / 2).astype(int)
                pattern = cv2.resize(
                    aspect.view.template[..., :4], 2 * halves + 1, interpolation=cv2.INTER_AREA
                )
                padded = np.pad(level, [(halves[1],) * 2, (halves[0],) * 2, (0, 0)])
                scores = np.max(
                    [
                        cv2.matchTemplate(padded, each, cv2.TM_CCOEFF_NORMED)
                        for each in (pattern, pattern[:, ::-1])
                    ],
                    axis=0,
                )
                y, x = np.nonzero(
                    (scores == cv2.dilate(scores, np.ones((5, 5), np.uint8))) & (scores > 0.1)
                )
                centres = np.column_stack([x, y]) + 0.5
                rows.append(
                    np.column_stack(
                        [(centres - sides / 2) / zoom, (centres + sides / 2) / zoom, scores[y, x]]
                    )
                )
        found = np.vstack(rows).astype(np.float32)
        return np.asarray(
            found[geometry.suppress(found[:, :4], found[:, 4], coverage=0.8)[:_CANDIDATES], :4],
            np.float64,
        )

    def stored(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for index, aspect in enumerate(self.aspects):
            own = aspect.view._asdict() | {"coefficient_spreads": aspect.spreads}
            own |= aspect.skeleton._asdict() if aspect.skeleton else {}
            arrays |= {f"{index}.{name}": values for name, values in own.items()}
        return arrays, {
            "views": [{"ratio": each.ratio, "usual": each.usual} for each in self.aspects]
        }

    def picture(self) -> Bytes:
        rows = [
            picture.row(each.view, each.spreads, each.ratio, each.skeleton) for each in self.aspects
        ]
        width = max(row.shape[1] for row in rows)
        return np.vstack(
            [
                np.pad(row, [(0, 0), (0, width - row.shape[1]), (0, 0)], constant_values=255)
                for row in rows
            ]
        )


class _StoredView(BaseModel):
    ratio: float = Field(ge=-8, le=8)
    usual: FiniteFloat


class _Config(BaseModel):
    views: list[_StoredView] = Field(min_length=1, max_length=16)


def load(file: ModelFile) -> AppearanceModel:
    """Check a class's arrays."""
    aspects = []
    for index, stored in enumerate(_Config.model_validate(file.config).views):
        basis = file.array(f"{index}.basis", np.float32, (None, SIDE, SIDE, 2))
        view = View(file.array(f"{index}.template", np.float32, (SIDE, SIDE, MAPS)), basis)
        spreads, skeleton = (
            file.array(f"{index}.coefficient_spreads", np.float32, (len(basis),)),
            None,
        )
        sound = len(basis) >= AFFINE and 0 < float(np.ptp(view.template)) <= 2.01
        if f"{index}.parents" in file.arrays:
            count = len(parents := file.array(f"{index}.parents", np.int32, (None,)))
            skeleton = Skeleton(
                file.array(f"{index}.centres", np.float32, (count, 2)),
                parents,
                file.array(f"{index}.spreads", np.float32, (count, 4)),
            )
            sound = sound and 0 < count <= MOST_PARTS and float(skeleton.spreads.min()) > 0
            sound = sound and bool(((parents >= 0) & (parents <= np.arange(count))).all())
        if not sound:
            raise InvalidInputError(f"the model's view {index} is not a template with its modes")
        aspects.append(Aspect(view, spreads, stored.ratio, stored.usual, skeleton))
    return AppearanceModel(tuple(aspects))
