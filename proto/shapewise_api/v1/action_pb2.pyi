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

class RecognizeActionRequest(_message.Message):
    __slots__ = ("video", "model", "accept")
    VIDEO_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    video: bytes
    model: str
    accept: str
    def __init__(self, video: _Optional[bytes] = ..., model: _Optional[str] = ..., accept: _Optional[str] = ...) -> None: ...

class RecognizeActionResponse(_message.Message):
    __slots__ = ("action", "motion", "scores", "parts", "timeline", "model", "width", "height", "working_width", "working_height", "frames", "seconds", "content")
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ACTION_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    TIMELINE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    action: str
    motion: bool
    scores: _containers.ScalarMap[str, float]
    parts: _containers.RepeatedCompositeFieldContainer[ActionPart]
    timeline: _containers.RepeatedCompositeFieldContainer[ActionSegment]
    model: str
    width: int
    height: int
    working_width: int
    working_height: int
    frames: int
    seconds: float
    content: bytes
    def __init__(self, action: _Optional[str] = ..., motion: _Optional[bool] = ..., scores: _Optional[_Mapping[str, float]] = ..., parts: _Optional[_Iterable[_Union[ActionPart, _Mapping]]] = ..., timeline: _Optional[_Iterable[_Union[ActionSegment, _Mapping]]] = ..., model: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., frames: _Optional[int] = ..., seconds: _Optional[float] = ..., content: _Optional[bytes] = ...) -> None: ...

class ActionPart(_message.Message):
    __slots__ = ("trajectories", "boxes")
    TRAJECTORIES_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    trajectories: _containers.RepeatedCompositeFieldContainer[Trajectory]
    boxes: _containers.RepeatedCompositeFieldContainer[FrameBox]
    def __init__(self, trajectories: _Optional[_Iterable[_Union[Trajectory, _Mapping]]] = ..., boxes: _Optional[_Iterable[_Union[FrameBox, _Mapping]]] = ...) -> None: ...

class Trajectory(_message.Message):
    __slots__ = ("first_frame", "points")
    FIRST_FRAME_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    first_frame: int
    points: _containers.RepeatedCompositeFieldContainer[_curves_pb2.CurvePoint]
    def __init__(self, first_frame: _Optional[int] = ..., points: _Optional[_Iterable[_Union[_curves_pb2.CurvePoint, _Mapping]]] = ...) -> None: ...

class FrameBox(_message.Message):
    __slots__ = ("frame", "box")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    frame: int
    box: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, frame: _Optional[int] = ..., box: _Optional[_Iterable[float]] = ...) -> None: ...

class ActionSegment(_message.Message):
    __slots__ = ("start", "end", "action", "score")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    start: float
    end: float
    action: str
    score: float
    def __init__(self, start: _Optional[float] = ..., end: _Optional[float] = ..., action: _Optional[str] = ..., score: _Optional[float] = ...) -> None: ...

class TrainActionsRequest(_message.Message):
    __slots__ = ("dataset", "name", "method", "seed", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    name: str
    method: str
    seed: int
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., name: _Optional[str] = ..., method: _Optional[str] = ..., seed: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class TrainActionsResponse(_message.Message):
    __slots__ = ("model", "card", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    card: _models_pb2.Model
    content: bytes
    def __init__(self, model: _Optional[str] = ..., card: _Optional[_Union[_models_pb2.Model, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EvaluateActionsRequest(_message.Message):
    __slots__ = ("dataset", "model", "split", "overlap", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    model: str
    split: str
    overlap: float
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., model: _Optional[str] = ..., split: _Optional[str] = ..., overlap: _Optional[float] = ..., accept: _Optional[str] = ...) -> None: ...

class EvaluateActionsResponse(_message.Message):
    __slots__ = ("model", "split", "mean_class_accuracy", "accuracy", "calibration_error", "localisation", "classes", "clips", "notes", "content")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ClipsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    MEAN_CLASS_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_ERROR_FIELD_NUMBER: _ClassVar[int]
    LOCALISATION_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    CLIPS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    split: str
    mean_class_accuracy: float
    accuracy: float
    calibration_error: float
    localisation: float
    classes: _containers.ScalarMap[str, float]
    clips: _containers.ScalarMap[str, str]
    notes: _containers.RepeatedScalarFieldContainer[str]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., split: _Optional[str] = ..., mean_class_accuracy: _Optional[float] = ..., accuracy: _Optional[float] = ..., calibration_error: _Optional[float] = ..., localisation: _Optional[float] = ..., classes: _Optional[_Mapping[str, float]] = ..., clips: _Optional[_Mapping[str, str]] = ..., notes: _Optional[_Iterable[str]] = ..., content: _Optional[bytes] = ...) -> None: ...
