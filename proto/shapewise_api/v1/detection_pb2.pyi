from google.api import annotations_pb2 as _annotations_pb2
from shapewise_api.v1 import arrays_pb2 as _arrays_pb2
from shapewise_api.v1 import curves_pb2 as _curves_pb2
from shapewise_api.v1 import models_pb2 as _models_pb2
from shapewise_api.v1 import options_pb2 as _options_pb2
from shapewise_api.v1 import uploads_pb2 as _uploads_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DetectObjectsRequest(_message.Message):
    __slots__ = ("image", "model", "threshold", "method", "max_detections", "p_e", "levels", "regress", "coverage", "max_side", "enlarge", "horizon", "height_ratio", "overlay", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MAX_DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    P_E_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    REGRESS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    ENLARGE_FIELD_NUMBER: _ClassVar[int]
    HORIZON_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_RATIO_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    model: _containers.RepeatedScalarFieldContainer[str]
    threshold: float
    method: str
    max_detections: int
    p_e: float
    levels: int
    regress: bool
    coverage: float
    max_side: int
    enlarge: bool
    horizon: float
    height_ratio: float
    overlay: bool
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., model: _Optional[_Iterable[str]] = ..., threshold: _Optional[float] = ..., method: _Optional[str] = ..., max_detections: _Optional[int] = ..., p_e: _Optional[float] = ..., levels: _Optional[int] = ..., regress: _Optional[bool] = ..., coverage: _Optional[float] = ..., max_side: _Optional[int] = ..., enlarge: _Optional[bool] = ..., horizon: _Optional[float] = ..., height_ratio: _Optional[float] = ..., overlay: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class DetectObjectsResponse(_message.Message):
    __slots__ = ("detections", "models", "width", "height", "working_width", "working_height", "overlay", "content")
    DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    detections: _containers.RepeatedCompositeFieldContainer[Detection]
    models: _containers.RepeatedScalarFieldContainer[str]
    width: int
    height: int
    working_width: int
    working_height: int
    overlay: bytes
    content: bytes
    def __init__(self, detections: _Optional[_Iterable[_Union[Detection, _Mapping]]] = ..., models: _Optional[_Iterable[str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., overlay: _Optional[bytes] = ..., content: _Optional[bytes] = ...) -> None: ...

class Detection(_message.Message):
    __slots__ = ("label", "score", "box", "parts", "model", "component", "mask", "angle", "annotation", "annotation_box", "tree")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    COMPONENT_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    ANGLE_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_BOX_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    label: str
    score: float
    box: _containers.RepeatedScalarFieldContainer[float]
    parts: _containers.RepeatedCompositeFieldContainer[DetectedPart]
    model: str
    component: int
    mask: RunLengths
    angle: float
    annotation: _arrays_pb2.Array
    annotation_box: _containers.RepeatedScalarFieldContainer[int]
    tree: _containers.RepeatedCompositeFieldContainer[ParseNode]
    def __init__(self, label: _Optional[str] = ..., score: _Optional[float] = ..., box: _Optional[_Iterable[float]] = ..., parts: _Optional[_Iterable[_Union[DetectedPart, _Mapping]]] = ..., model: _Optional[str] = ..., component: _Optional[int] = ..., mask: _Optional[_Union[RunLengths, _Mapping]] = ..., angle: _Optional[float] = ..., annotation: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., annotation_box: _Optional[_Iterable[int]] = ..., tree: _Optional[_Iterable[_Union[ParseNode, _Mapping]]] = ...) -> None: ...

class RunLengths(_message.Message):
    __slots__ = ("size", "counts")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    size: _containers.RepeatedScalarFieldContainer[int]
    counts: str
    def __init__(self, size: _Optional[_Iterable[int]] = ..., counts: _Optional[str] = ...) -> None: ...

class ParseNode(_message.Message):
    __slots__ = ("symbol", "parent", "score", "box", "contours", "missing")
    SYMBOL_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    CONTOURS_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    symbol: str
    parent: int
    score: float
    box: _containers.RepeatedScalarFieldContainer[float]
    contours: _containers.RepeatedCompositeFieldContainer[Polyline]
    missing: bool
    def __init__(self, symbol: _Optional[str] = ..., parent: _Optional[int] = ..., score: _Optional[float] = ..., box: _Optional[_Iterable[float]] = ..., contours: _Optional[_Iterable[_Union[Polyline, _Mapping]]] = ..., missing: _Optional[bool] = ...) -> None: ...

class Polyline(_message.Message):
    __slots__ = ("points",)
    POINTS_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[_curves_pb2.CurvePoint]
    def __init__(self, points: _Optional[_Iterable[_Union[_curves_pb2.CurvePoint, _Mapping]]] = ...) -> None: ...

class DetectedPart(_message.Message):
    __slots__ = ("box",)
    BOX_FIELD_NUMBER: _ClassVar[int]
    box: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, box: _Optional[_Iterable[float]] = ...) -> None: ...

class AlignObjectRequest(_message.Message):
    __slots__ = ("image", "model", "box", "label", "overlay", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    model: str
    box: _containers.RepeatedScalarFieldContainer[float]
    label: str
    overlay: bool
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., model: _Optional[str] = ..., box: _Optional[_Iterable[float]] = ..., label: _Optional[str] = ..., overlay: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class AlignObjectResponse(_message.Message):
    __slots__ = ("model", "label", "width", "height", "working_width", "working_height", "box", "view", "mirrored", "likeness", "coefficients", "deformation", "contours", "overlay", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    MIRRORED_FIELD_NUMBER: _ClassVar[int]
    LIKENESS_FIELD_NUMBER: _ClassVar[int]
    COEFFICIENTS_FIELD_NUMBER: _ClassVar[int]
    DEFORMATION_FIELD_NUMBER: _ClassVar[int]
    CONTOURS_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    label: str
    width: int
    height: int
    working_width: int
    working_height: int
    box: _containers.RepeatedScalarFieldContainer[float]
    view: int
    mirrored: bool
    likeness: float
    coefficients: _containers.RepeatedScalarFieldContainer[float]
    deformation: _arrays_pb2.Array
    contours: _containers.RepeatedCompositeFieldContainer[TemplateContour]
    overlay: bytes
    content: bytes
    def __init__(self, model: _Optional[str] = ..., label: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., box: _Optional[_Iterable[float]] = ..., view: _Optional[int] = ..., mirrored: _Optional[bool] = ..., likeness: _Optional[float] = ..., coefficients: _Optional[_Iterable[float]] = ..., deformation: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., contours: _Optional[_Iterable[_Union[TemplateContour, _Mapping]]] = ..., overlay: _Optional[bytes] = ..., content: _Optional[bytes] = ...) -> None: ...

class TemplateContour(_message.Message):
    __slots__ = ("kind", "points")
    KIND_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    points: _containers.RepeatedCompositeFieldContainer[_curves_pb2.CurvePoint]
    def __init__(self, kind: _Optional[str] = ..., points: _Optional[_Iterable[_Union[_curves_pb2.CurvePoint, _Mapping]]] = ...) -> None: ...

class InspectDetectorRequest(_message.Message):
    __slots__ = ("model", "accept")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    model: str
    accept: str
    def __init__(self, model: _Optional[str] = ..., accept: _Optional[str] = ...) -> None: ...

class InspectDetectorResponse(_message.Message):
    __slots__ = ("model", "classes", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    classes: _containers.RepeatedCompositeFieldContainer[DetectorClass]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., classes: _Optional[_Iterable[_Union[DetectorClass, _Mapping]]] = ..., content: _Optional[bytes] = ...) -> None: ...

class DetectorClass(_message.Message):
    __slots__ = ("label", "threshold", "levels", "max_side", "components")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    label: str
    threshold: float
    levels: int
    max_side: int
    components: _containers.RepeatedCompositeFieldContainer[DetectorComponent]
    def __init__(self, label: _Optional[str] = ..., threshold: _Optional[float] = ..., levels: _Optional[int] = ..., max_side: _Optional[int] = ..., components: _Optional[_Iterable[_Union[DetectorComponent, _Mapping]]] = ...) -> None: ...

class DetectorComponent(_message.Message):
    __slots__ = ("width", "height", "parts")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    parts: int
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., parts: _Optional[int] = ...) -> None: ...

class TrainDetectorRequest(_message.Message):
    __slots__ = ("dataset", "name", "method", "label", "components", "parts", "c", "seed", "rotation", "chamfer", "transfer", "views", "modes", "articulated", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    C_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    CHAMFER_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_FIELD_NUMBER: _ClassVar[int]
    VIEWS_FIELD_NUMBER: _ClassVar[int]
    MODES_FIELD_NUMBER: _ClassVar[int]
    ARTICULATED_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    name: str
    method: str
    label: _containers.RepeatedScalarFieldContainer[str]
    components: int
    parts: int
    c: float
    seed: int
    rotation: bool
    chamfer: bool
    transfer: str
    views: int
    modes: int
    articulated: bool
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., name: _Optional[str] = ..., method: _Optional[str] = ..., label: _Optional[_Iterable[str]] = ..., components: _Optional[int] = ..., parts: _Optional[int] = ..., c: _Optional[float] = ..., seed: _Optional[int] = ..., rotation: _Optional[bool] = ..., chamfer: _Optional[bool] = ..., transfer: _Optional[str] = ..., views: _Optional[int] = ..., modes: _Optional[int] = ..., articulated: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class TrainDetectorResponse(_message.Message):
    __slots__ = ("model", "card", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    card: _models_pb2.Model
    content: bytes
    def __init__(self, model: _Optional[str] = ..., card: _Optional[_Union[_models_pb2.Model, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EvaluateDetectorRequest(_message.Message):
    __slots__ = ("dataset", "model", "split", "label", "iou", "threshold", "method", "p_e", "levels", "regress", "coverage", "max_side", "enlarge", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    IOU_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    P_E_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    REGRESS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    ENLARGE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    model: str
    split: str
    label: str
    iou: float
    threshold: float
    method: str
    p_e: float
    levels: int
    regress: bool
    coverage: float
    max_side: int
    enlarge: bool
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., model: _Optional[str] = ..., split: _Optional[str] = ..., label: _Optional[str] = ..., iou: _Optional[float] = ..., threshold: _Optional[float] = ..., method: _Optional[str] = ..., p_e: _Optional[float] = ..., levels: _Optional[int] = ..., regress: _Optional[bool] = ..., coverage: _Optional[float] = ..., max_side: _Optional[int] = ..., enlarge: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class EvaluateDetectorResponse(_message.Message):
    __slots__ = ("model", "split", "ap", "ap_50_95", "ap_all_points", "ap_11_points", "classes", "results", "notes", "content")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: ClassScore
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[ClassScore, _Mapping]] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    AP_FIELD_NUMBER: _ClassVar[int]
    AP_50_95_FIELD_NUMBER: _ClassVar[int]
    AP_ALL_POINTS_FIELD_NUMBER: _ClassVar[int]
    AP_11_POINTS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    split: str
    ap: float
    ap_50_95: float
    ap_all_points: float
    ap_11_points: float
    classes: _containers.MessageMap[str, ClassScore]
    results: _containers.RepeatedCompositeFieldContainer[CocoResult]
    notes: _containers.RepeatedScalarFieldContainer[str]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., split: _Optional[str] = ..., ap: _Optional[float] = ..., ap_50_95: _Optional[float] = ..., ap_all_points: _Optional[float] = ..., ap_11_points: _Optional[float] = ..., classes: _Optional[_Mapping[str, ClassScore]] = ..., results: _Optional[_Iterable[_Union[CocoResult, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., content: _Optional[bytes] = ...) -> None: ...

class ClassScore(_message.Message):
    __slots__ = ("ap", "ap_50_95", "objects", "best_threshold")
    AP_FIELD_NUMBER: _ClassVar[int]
    AP_50_95_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    BEST_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    ap: float
    ap_50_95: float
    objects: int
    best_threshold: float
    def __init__(self, ap: _Optional[float] = ..., ap_50_95: _Optional[float] = ..., objects: _Optional[int] = ..., best_threshold: _Optional[float] = ...) -> None: ...

class CocoResult(_message.Message):
    __slots__ = ("image_id", "category_id", "bbox", "score", "file_name", "segmentation")
    IMAGE_ID_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_ID_FIELD_NUMBER: _ClassVar[int]
    BBOX_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    SEGMENTATION_FIELD_NUMBER: _ClassVar[int]
    image_id: int
    category_id: int
    bbox: _containers.RepeatedScalarFieldContainer[float]
    score: float
    file_name: str
    segmentation: RunLengths
    def __init__(self, image_id: _Optional[int] = ..., category_id: _Optional[int] = ..., bbox: _Optional[_Iterable[float]] = ..., score: _Optional[float] = ..., file_name: _Optional[str] = ..., segmentation: _Optional[_Union[RunLengths, _Mapping]] = ...) -> None: ...
