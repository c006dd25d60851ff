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

class DetectSymmetryRequest(_message.Message):
    __slots__ = ("image", "model", "thin", "max_side", "overlay", "orientation", "scale", "threshold", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    THIN_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    model: str
    thin: bool
    max_side: int
    overlay: bool
    orientation: bool
    scale: bool
    threshold: float
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., model: _Optional[str] = ..., thin: _Optional[bool] = ..., max_side: _Optional[int] = ..., overlay: _Optional[bool] = ..., orientation: _Optional[bool] = ..., scale: _Optional[bool] = ..., threshold: _Optional[float] = ..., accept: _Optional[str] = ...) -> None: ...

class DetectSymmetryResponse(_message.Message):
    __slots__ = ("model", "width", "height", "working_width", "working_height", "strength", "orientation", "overlay", "scale", "axes", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    ORIENTATION_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    AXES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    width: int
    height: int
    working_width: int
    working_height: int
    strength: bytes
    orientation: bytes
    overlay: bytes
    scale: bytes
    axes: _containers.RepeatedCompositeFieldContainer[SymmetryAxis]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., strength: _Optional[bytes] = ..., orientation: _Optional[bytes] = ..., overlay: _Optional[bytes] = ..., scale: _Optional[bytes] = ..., axes: _Optional[_Iterable[_Union[SymmetryAxis, _Mapping]]] = ..., content: _Optional[bytes] = ...) -> None: ...

class SymmetryAxis(_message.Message):
    __slots__ = ("points", "radii", "score")
    POINTS_FIELD_NUMBER: _ClassVar[int]
    RADII_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[_curves_pb2.CurvePoint]
    radii: _containers.RepeatedScalarFieldContainer[float]
    score: float
    def __init__(self, points: _Optional[_Iterable[_Union[_curves_pb2.CurvePoint, _Mapping]]] = ..., radii: _Optional[_Iterable[float]] = ..., score: _Optional[float] = ...) -> None: ...

class TrainSymmetryRequest(_message.Message):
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

class TrainSymmetryResponse(_message.Message):
    __slots__ = ("model", "card", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    card: _models_pb2.Model
    content: bytes
    def __init__(self, model: _Optional[str] = ..., card: _Optional[_Union[_models_pb2.Model, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EvaluateSymmetryRequest(_message.Message):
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

class EvaluateSymmetryResponse(_message.Message):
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
