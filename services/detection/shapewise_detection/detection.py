"""Loading detectors, and running any number of them on a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shapewise_core.arrays import Bytes
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.methods import check_model_method
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import Photo, check_pixels, read_image
from shapewise_detection import examples, shape_models
from shapewise_detection.detections import Detection
from shapewise_detection.dpm import importing, model
from shapewise_detection.dpm.matching import Matcher
from shapewise_detection.dpm.search import Options, search
from shapewise_detection.shape_models import ShapeClass

_DEFAULTS = Options()
_FLOOR = -2.0


@dataclass(frozen=True)
class Detector:
    """A loaded model, of one class or several."""

    classes: tuple[Matcher, ...] = ()
    """Those that deformable part models find."""
    shapes: tuple[ShapeClass, ...] = ()
    """Those that one of the detectors of shape finds."""

    @property
    def labels(self) -> list[str]:
        return [each.mixture.label for each in self.classes] + [each.label for each in self.shapes]

    @property
    def max_side(self) -> int:
        """The longer side to which it would have larger pictures reduced."""
        return max((each.mixture.max_side for each in self.classes), default=examples.MAX_SIDE)


def read_model(content: bytes) -> ModelFile:
    """A Shapewise model, a voc-release5 ``.mat`` file or OpenCV's DPM XML, told by its content."""
    if content.startswith(b"PK"):
        return ModelFile.from_bytes(content)
    if content.startswith(b"MATLAB"):
        return importing.from_voc_release(content)
    if b"<" in content[:64]:
        return importing.from_opencv(content)
    raise InvalidInputError(
        "the file is not a Shapewise model, a voc-release5 .mat file or OpenCV's DPM XML"
    )


def load(file: ModelFile) -> Detector:
    """Check a model file and prepare it."""
    check_model_method(file.method, (model.METHOD, *shape_models.METHODS))
    if file.method in shape_models.METHODS:
        return Detector(shapes=shape_models.from_file(file))
    return Detector(tuple(map(Matcher, model.from_file(file))))


def detect(
    pixels: Bytes, detectors: Sequence[Detector], options: Options = _DEFAULTS
) -> list[Detection]:
    """The objects in a (height, width, 3) RGB image, best first. Part models share a pyramid."""
    check_pixels(pixels)
    matchers = [matcher for detector in detectors for matcher in detector.classes]
    owners = [index for index, detector in enumerate(detectors) for _ in detector.classes]
    ground, found = options.ground, []
    only_the_best = options.max_detections and options.threshold is None
    if only_the_best and (ground or any(detector.shapes for detector in detectors)):
        options = replace(options, threshold=_FLOOR)  # These cannot search for just the best.
    if matchers:
        found = search(
            pixels, matchers, replace(options, max_detections=None) if ground else options
        )
        found = [replace(each, source=owners[each.source]) for each in found]
    for source, detector in enumerate(detectors):
        for shape in detector.shapes:
            threshold = shape.threshold if options.threshold is None else options.threshold
            own = shape.model.find(pixels, threshold, ground)
            found += [replace(each, label=shape.label, source=source) for each in own]
    allowed = (each for each in found if ground is None or ground.allows(each.box))
    return sorted(allowed, key=lambda each: -each.score)[: options.max_detections]


def detect_in_file(
    content: bytes,
    detectors: Sequence[Detector],
    options: Options = _DEFAULTS,
    *,
    max_side: int | None = None,
) -> tuple[list[Detection], Photo]:
    """Decode a picture at the models' working size, and answer in its full-size coordinates."""
    photo = read_image(content, max_side=max_side or max(each.max_side for each in detectors))
    height, width, _ = photo.pixels.shape
    if options.ground:
        options = replace(options, ground=options.ground.scaled(height / photo.size[1]))
    found = detect(photo.pixels, detectors, options)
    return [each.scaled(photo.size[0] / width, photo.size[1] / height) for each in found], photo
