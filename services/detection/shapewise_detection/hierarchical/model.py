"""A trained hierarchical model: from a picture to parse trees, and its file."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bytes, Floats, size_of
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision.captions import INKS
from shapewise_detection import sketches
from shapewise_detection.detections import Detection
from shapewise_detection.ground_plane import GroundPlane
from shapewise_detection.hierarchical import a_star, atlas, explanation, tokens
from shapewise_detection.hierarchical.atlas import PLANES, Atlas
from shapewise_detection.hierarchical.grammar import CELLS, SAMPLES, Grammar

MOST_OBJECTS = 100

_LONGEST_SIDE = 5 * CELLS
_MOST_CONTOURS = 500
_PICTURED_CELL = 24


@dataclass(frozen=True)
class HierarchicalModel:
    """One class."""

    grammar: Grammar
    regression: Floats
    """(4, 2 * P): how the parts' shifts move the sides of the box."""

    def find(self, pixels: Bytes, threshold: float, ground: GroundPlane | None) -> list[Detection]:
        """Parse the picture's tokens."""
        size, drawn = size_of(pixels), self.atlas_of(pixels)
        if drawn is None:
            return []
        if ground:
            # The roots of a row have the same top and foot.
            starts = np.diff(drawn.boxes[:, 1::2], axis=0, prepend=np.nan).any(axis=1)
            allowed = np.array([ground.allows(box) for box in drawn.boxes[starts].tolist()])
            drawn = drawn.restricted(np.flatnonzero(allowed[np.cumsum(starts) - 1]))
        found = a_star.parse(self.grammar, drawn, threshold, MOST_OBJECTS).found
        return [
            explanation.explained(self.grammar, self.regression, drawn, each, size)
            for each in found
        ]

    def atlas_of(self, pixels: Bytes) -> Atlas | None:
        """None if the picture is too small to hold an object."""
        size = size_of(pixels)
        if not len(sizes := atlas.object_sizes(self.grammar, size)):
            return None
        octaves = tokens.extract(pixels, atlas.octave_for(sizes[-1]))
        return atlas.draw(self.grammar, size, sizes, octaves)

    def stored(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        return self.grammar._asdict() | {"regression": self.regression}, {}

    def picture(self) -> Bytes:
        """Each part's region and contours in a colour of its own. Ridges are the thicker."""
        grammar, inks = self.grammar, np.array(INKS)
        colours = inks[(1 + np.arange(len(grammar.absence))) % len(inks)]
        picture = (colours // 6).astype(np.uint8)[grammar.regions]
        picture = picture.repeat(_PICTURED_CELL, axis=0).repeat(_PICTURED_CELL, axis=1)
        lines = np.rint(grammar.contours * _PICTURED_CELL + np.divide(picture.shape[1::-1], 2))
        for line, kind, part in zip(lines, grammar.kinds, grammar.owners, strict=True):
            ink, width = colours[part].tolist(), 2 + 4 * int(kind)
            cv2.polylines(picture, [line.astype(np.int32)], False, ink, width, cv2.LINE_AA)
        return np.asarray(picture)


def load(file: ModelFile) -> HierarchicalModel:
    """Check a class's arrays. The kernels rely on everything lying within the regions."""
    regions = file.array("regions", np.int32, (None, None))
    owners = file.array("owners", np.int32, (None,))
    absence = file.array("absence", np.float32, (None,))
    parts, contours = len(absence), len(owners)
    grammar = Grammar(
        file.array("halves", np.float32, (2,)),
        regions,
        file.array("contours", np.float32, (contours, SAMPLES, 2)),
        file.array("kinds", np.int32, (contours,)),
        owners,
        file.array("layouts", np.float32, (PLANES, *regions.shape)),
        file.array("weights", np.float32, (contours,)),
        file.array("stiffness", np.float32, (parts, 2)),
        absence,
        file.array("bias", np.float32, (1,)),
    )
    sides = np.array(regions.shape[::-1])
    checks = {
        "regions": (sides % 2 == 1).all()
        and sides.max() <= _LONGEST_SIDE
        and np.isin(regions, range(parts)).all(),
        "halves": (grammar.halves >= 1).all() and (grammar.halves <= sides // 2).all(),
        "owners": 0 < contours <= _MOST_CONTOURS
        and np.array_equal(np.unique(owners), range(parts))
        and (np.diff(owners) >= 0).all(),
        "contours": (np.abs(grammar.contours) <= sides // 2).all(),
        "kinds": np.isin(grammar.kinds, range(len(sketches.KINDS))).all(),
        "weights": (grammar.weights >= 0).all(),
        "stiffness": (grammar.stiffness >= 0).all(),
    }
    for name, sound in checks.items():
        if not sound:
            raise InvalidInputError(f"the model's {name!r} are not those of a tree of parts")
    return HierarchicalModel(grammar, file.array("regression", np.float32, (4, 2 * parts)))
