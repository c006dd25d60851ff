from google.api import annotations_pb2 as _annotations_pb2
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

class DetectBoundariesRequest(_message.Message):
    __slots__ = ("image", "model", "thin", "max_side", "overlay", "orientation", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    THIN_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    model: str
    thin: bool
    max_side: int
    overlay: bool
    orientation: bool
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., model: _Optional[str] = ..., thin: _Optional[bool] = ..., max_side: _Optional[int] = ..., overlay: _Optional[bool] = ..., orientation: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class DetectBoundariesResponse(_message.Message):
    __slots__ = ("model", "width", "height", "working_width", "working_height", "strength", "orientation", "overlay", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    width: int
    height: int
    working_width: int
    working_height: int
    strength: bytes
    orientation: bytes
    overlay: bytes
    content: bytes
    def __init__(self, model: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., strength: _Optional[bytes] = ..., orientation: _Optional[bytes] = ..., overlay: _Optional[bytes] = ..., content: _Optional[bytes] = ...) -> None: ...

class GroupContoursRequest(_message.Message):
    __slots__ = ("image", "edges", "closed", "max_contours", "method", "model", "max_side", "overlay", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    MAX_CONTOURS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    edges: bytes
    closed: bool
    max_contours: int
    method: str
    model: str
    max_side: int
    overlay: bool
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., edges: _Optional[bytes] = ..., closed: _Optional[bool] = ..., max_contours: _Optional[int] = ..., method: _Optional[str] = ..., model: _Optional[str] = ..., max_side: _Optional[int] = ..., overlay: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class GroupContoursResponse(_message.Message):
    __slots__ = ("model", "width", "height", "working_width", "working_height", "contours", "overlay", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    CONTOURS_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    width: int
    height: int
    working_width: int
    working_height: int
    contours: _containers.RepeatedCompositeFieldContainer[Contour]
    overlay: bytes
    content: bytes
    def __init__(self, model: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., contours: _Optional[_Iterable[_Union[Contour, _Mapping]]] = ..., overlay: _Optional[bytes] = ..., content: _Optional[bytes] = ...) -> None: ...

class Contour(_message.Message):
    __slots__ = ("points", "closed", "cost")
    POINTS_FIELD_NUMBER: _ClassVar[int]
    CLOSED_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[_curves_pb2.CurvePoint]
    closed: bool
    cost: float
    def __init__(self, points: _Optional[_Iterable[_Union[_curves_pb2.CurvePoint, _Mapping]]] = ..., closed: _Optional[bool] = ..., cost: _Optional[float] = ...) -> None: ...

class TrainBoundariesRequest(_message.Message):
    __slots__ = ("dataset", "name", "method", "labels", "spectral", "steps", "max_side", "seed", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    SPECTRAL_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    name: str
    method: str
    labels: str
    spectral: bool
    steps: int
    max_side: int
    seed: int
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., name: _Optional[str] = ..., method: _Optional[str] = ..., labels: _Optional[str] = ..., spectral: _Optional[bool] = ..., steps: _Optional[int] = ..., max_side: _Optional[int] = ..., seed: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class TrainBoundariesResponse(_message.Message):
    __slots__ = ("model", "card", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    card: _models_pb2.Model
    content: bytes
    def __init__(self, model: _Optional[str] = ..., card: _Optional[_Union[_models_pb2.Model, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EvaluateBoundariesRequest(_message.Message):
    __slots__ = ("dataset", "model", "maps", "thin", "split", "labels", "thresholds", "tolerance", "max_side", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MAPS_FIELD_NUMBER: _ClassVar[int]
    THIN_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    model: str
    maps: _uploads_pb2.Upload
    thin: bool
    split: str
    labels: str
    thresholds: int
    tolerance: float
    max_side: int
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., model: _Optional[str] = ..., maps: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., thin: _Optional[bool] = ..., split: _Optional[str] = ..., labels: _Optional[str] = ..., thresholds: _Optional[int] = ..., tolerance: _Optional[float] = ..., max_side: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class EvaluateBoundariesResponse(_message.Message):
    __slots__ = ("model", "split", "ods", "ois", "ap", "best", "curve", "images", "notes", "content")
    class ImagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _curves_pb2.OperatingPoint
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_curves_pb2.OperatingPoint, _Mapping]] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    ODS_FIELD_NUMBER: _ClassVar[int]
    OIS_FIELD_NUMBER: _ClassVar[int]
    AP_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    CURVE_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    split: str
    ods: float
    ois: float
    ap: float
    best: _curves_pb2.OperatingPoint
    curve: _containers.RepeatedCompositeFieldContainer[_curves_pb2.OperatingPoint]
    images: _containers.MessageMap[str, _curves_pb2.OperatingPoint]
    notes: _containers.RepeatedScalarFieldContainer[str]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., split: _Optional[str] = ..., ods: _Optional[float] = ..., ois: _Optional[float] = ..., ap: _Optional[float] = ..., best: _Optional[_Union[_curves_pb2.OperatingPoint, _Mapping]] = ..., curve: _Optional[_Iterable[_Union[_curves_pb2.OperatingPoint, _Mapping]]] = ..., images: _Optional[_Mapping[str, _curves_pb2.OperatingPoint]] = ..., notes: _Optional[_Iterable[str]] = ..., content: _Optional[bytes] = ...) -> None: ...
