"""Models made by other programs: voc-release5's ``.mat`` files and OpenCV's cascade XML."""

from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.matlab import read_matlab
from shapewise_core.media.xml_files import read_xml
from shapewise_detection.dpm import hog
from shapewise_detection.dpm.model import PART, Component, Mixture, to_file
from shapewise_detection.dpm.pyramid import CELL

_LOWEST_DEFAULT = -0.5
"""voc-release5 stores a threshold meant for full recall, at which most detections are false."""
_RIGID = 100
"""A spring this stiff holds a root in place."""
_MALFORMED = (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError)


@np.errstate(all="ignore")  # A component refuses what overflowed.
def from_voc_release(content: bytes) -> ModelFile:
    """A mixture of star models as voc-release5 saves it."""
    variables = read_matlab(content, structs_as_objects=True)
    _require("model" in variables, "the .mat file has no variable named model")
    model = variables["model"]
    try:
        _require(hasattr(model, "rules"), "it predates voc-release5, or is not a part model")
        _require(hasattr(model, "blocks"), "it is from voc-release4; only voc-release5 is read")
        _require(model.type == "M", "it is a grammar model; only mixtures of star models are read")
        _require_features(int(model.sbin), int(model.features.dim))
        rules = _listed(_listed(model.rules)[int(model.start) - 1])
        mixture = Mixture(
            label=str(model.__dict__["class"]),
            components=tuple(_rule(model, index, rule) for index, rule in enumerate(rules)),
            threshold=max(float(model.thresh), _LOWEST_DEFAULT),
            levels=int(model.interval),
            first_octave=-int(bool(model.features.extra_octave)),
        )
    except InvalidInputError:
        raise
    except _MALFORMED as error:
        raise InvalidInputError(f"the voc-release5 model is incomplete ({error})") from error
    return to_file([mixture], Card(summary=f"Part model of {mixture.label}, from voc-release5."))


@np.errstate(all="ignore")
def from_opencv(content: bytes) -> ModelFile:
    """A model for ``cv::dpm::DPMDetector``. The format names no class, so the label is "object"."""
    storage = read_xml(content)
    _require(storage.find("RootFilters") is not None, "the XML is not an OpenCV DPM cascade")
    try:
        _require_features(int(_number(storage, "SBin")), int(_number(storage, "NumFeatures")))
        roots = [_matrix(node) for node in _child(storage, "RootFilters")]
        parts = [_matrix(node) for node in _child(storage, "PartFilters")]
        anchors, springs, locations = (
            [_numbers(node) for node in _child(storage, name)]
            for name in ("Anchor", "Deformation", "LocationWeight")
        )
        biases, counts = (_numbers(_child(storage, name)) for name in ("Bias", "NumParts"))
        starts = [0, *np.cumsum([int(count) for count in counts])]
        _require(
            len(roots) == len(counts) and len(parts) == len(anchors) == len(springs) == starts[-1],
            "its numbers of filters, anchors and deformations disagree",
        )
        components = []
        for index, root in enumerate(roots):
            own, bias = (
                slice(starts[index], starts[index + 1]),
                biases[index] + locations[index][1:],
            )
            components.append(_component(root, parts[own], anchors[own], springs[own], bias))
        threshold, levels = _number(storage, "ScoreThreshold"), int(_number(storage, "Interval"))
    except InvalidInputError:
        raise
    except _MALFORMED as error:
        raise InvalidInputError(f"the OpenCV model is damaged ({error})") from error
    mixture = Mixture("object", tuple(components), threshold, levels)
    return to_file([mixture], Card(summary="Part model from an OpenCV cascade."))


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InvalidInputError(f"the model is not supported: {otherwise}")


def _require_features(cell: int, channels: int) -> None:
    _require(
        (cell, channels) == (CELL, hog.CHANNELS),
        f"it has {channels} features in cells of {cell} pixels, not {hog.CHANNELS} in {CELL}",
    )


def _component(
    root: Floats,
    parts: list[Floats],
    anchors: list[Any],
    deformations: list[Any],
    biases: Any,
    regression: Any = None,
) -> Component:
    filters = np.zeros((len(parts), PART, PART, hog.CHANNELS), np.float32)
    for padded, part in zip(filters, parts, strict=True):
        height, width, _ = part.shape
        _require((width, height) == (PART, PART), f"a part is {width}x{height} cells, not 6x6")
        padded[:] = part
    if regression is None:
        regression = np.zeros((2 * len(parts) + 3, 4))
    # Both formats measure a move from the part to its anchor.
    springs = np.reshape(deformations, (-1, 2, 2)) * [1, -1]
    return Component(
        np.ascontiguousarray(root, np.float32),
        filters,
        np.reshape(anchors, (-1, 2)).astype(np.int32),
        springs.astype(np.float32),
        np.array(biases, np.float32),
        np.array(regression, np.float32),
    )


def _listed(value: Any) -> list[Any]:
    """MATLAB does not tell one thing from a list of one."""
    return list(np.atleast_1d(value))


def _real(value: Any) -> Any:
    return np.asarray(value).astype(np.float64, casting="same_kind")


def _block(model: Any, holder: Any) -> Any:
    return _real(_listed(model.blocks)[int(holder.blocklabel) - 1].w).ravel()


def _rule(model: Any, index: int, rule: Any) -> Component:
    """A structural rule of the start symbol, which places a root and then its parts."""
    anchors = (
        [_real(each).ravel() for each in rule.anchor] if np.size(rule.rhs) > 1 else [rule.anchor]
    )
    _require(
        [list(anchors[0]), *(anchor[2] for anchor in anchors[1:])]
        == [[0, 0, 0], *[1] * (len(anchors) - 1)],
        "a component is not one root with parts at twice its resolution",
    )
    unit = _real(model.features.bias)
    biases = _block(model, rule.offset) * unit + _block(model, rule.loc)[1:]
    filters, deformations = [], []
    for symbol in _listed(rule.rhs):
        deformation = np.array([_RIGID, 0, _RIGID, 0])
        if _listed(model.symbols)[int(symbol) - 1].type != "T":
            placements = _listed(_listed(model.rules)[int(symbol) - 1])
            _require([each.type for each in placements] == ["D"], "a part has several subtypes")
            placement, spring = placements[0], placements[0].__dict__["def"]
            _require(not _block(model, placement.loc).any(), "a part has a prior on its scale")
            deformation = _block(model, spring) * [1, -1 if spring.flip else 1, 1, 1]
            biases = biases + _block(model, placement.offset) * unit
            symbol = placement.rhs
        stored = _listed(model.filters)[int(_listed(model.symbols)[int(symbol) - 1].filter) - 1]
        weights = _block(model, stored).reshape(*map(int, stored.size), hog.CHANNELS, order="F")
        filters.append(hog.mirrored(weights) if stored.flip else weights)
        deformations.append(deformation)
    _require(deformations[0][::2].min() >= _RIGID, "its root filter can move")
    _require(
        list(rule.detwindow) == list(filters[0].shape[:2]) and not np.any(rule.shiftwindow),
        "its detection window differs from its root filter",
    )
    regression = None
    if hasattr(model, "bboxpred") and hasattr(sides := _listed(model.bboxpred)[index], "x1"):
        regression = _real(np.column_stack([sides.x1, sides.y1, sides.x2, sides.y2]))
    corners = [anchor[:2] for anchor in anchors[1:]]
    return _component(filters[0], filters[1:], corners, deformations[1:], biases, regression)


def _child(node: Element, name: str) -> Element:
    if (child := node.find(name)) is None:
        raise InvalidInputError(f"the OpenCV model has no {name}")
    return child


def _numbers(node: Element) -> Any:
    return np.array("".join(node.itertext()).split(), np.float64)


def _number(node: Element, name: str) -> float:
    return float(_numbers(_child(node, name)).item())


def _matrix(node: Element) -> Any:
    shape = int(_number(node, "rows")), int(_number(node, "cols")) // hog.CHANNELS, hog.CHANNELS
    return _numbers(_child(node, "data")).reshape(shape)
