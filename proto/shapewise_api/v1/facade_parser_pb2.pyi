from google.api import annotations_pb2 as _annotations_pb2
from shapewise_api.v1 import models_pb2 as _models_pb2
from shapewise_api.v1 import options_pb2 as _options_pb2
from shapewise_api.v1 import uploads_pb2 as _uploads_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ParseFacadeRequest(_message.Message):
    __slots__ = ("image", "model", "grammar", "grammar_file", "merits", "strokes", "classes", "rectify", "corners", "building_height", "overlay", "working_height", "episodes", "polish", "seed", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GRAMMAR_FIELD_NUMBER: _ClassVar[int]
    GRAMMAR_FILE_FIELD_NUMBER: _ClassVar[int]
    MERITS_FIELD_NUMBER: _ClassVar[int]
    STROKES_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    RECTIFY_FIELD_NUMBER: _ClassVar[int]
    CORNERS_FIELD_NUMBER: _ClassVar[int]
    BUILDING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    POLISH_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    model: str
    grammar: str
    grammar_file: bytes
    merits: bytes
    strokes: bytes
    classes: _containers.RepeatedScalarFieldContainer[str]
    rectify: bool
    corners: _containers.RepeatedScalarFieldContainer[float]
    building_height: float
    overlay: bool
    working_height: int
    episodes: int
    polish: bool
    seed: int
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., model: _Optional[str] = ..., grammar: _Optional[str] = ..., grammar_file: _Optional[bytes] = ..., merits: _Optional[bytes] = ..., strokes: _Optional[bytes] = ..., classes: _Optional[_Iterable[str]] = ..., rectify: _Optional[bool] = ..., corners: _Optional[_Iterable[float]] = ..., building_height: _Optional[float] = ..., overlay: _Optional[bool] = ..., working_height: _Optional[int] = ..., episodes: _Optional[int] = ..., polish: _Optional[bool] = ..., seed: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class ParseFacadeResponse(_message.Message):
    __slots__ = ("model", "grammar", "width", "height", "working_width", "working_height", "rectified", "homography", "fit", "is_facade", "floors", "attic_floors", "columns", "window_to_wall_ratio", "metres", "elements", "tree", "classes", "labels", "overlay", "notes", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GRAMMAR_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    RECTIFIED_FIELD_NUMBER: _ClassVar[int]
    HOMOGRAPHY_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    IS_FACADE_FIELD_NUMBER: _ClassVar[int]
    FLOORS_FIELD_NUMBER: _ClassVar[int]
    ATTIC_FLOORS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_TO_WALL_RATIO_FIELD_NUMBER: _ClassVar[int]
    METRES_FIELD_NUMBER: _ClassVar[int]
    ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    OVERLAY_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    grammar: str
    width: int
    height: int
    working_width: int
    working_height: int
    rectified: bool
    homography: _containers.RepeatedScalarFieldContainer[float]
    fit: float
    is_facade: bool
    floors: int
    attic_floors: int
    columns: int
    window_to_wall_ratio: float
    metres: FacadeMetres
    elements: _containers.RepeatedCompositeFieldContainer[FacadeElement]
    tree: _containers.RepeatedCompositeFieldContainer[FacadeNode]
    classes: _containers.RepeatedCompositeFieldContainer[FacadeClass]
    labels: bytes
    overlay: bytes
    notes: _containers.RepeatedScalarFieldContainer[str]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., grammar: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., rectified: _Optional[bool] = ..., homography: _Optional[_Iterable[float]] = ..., fit: _Optional[float] = ..., is_facade: _Optional[bool] = ..., floors: _Optional[int] = ..., attic_floors: _Optional[int] = ..., columns: _Optional[int] = ..., window_to_wall_ratio: _Optional[float] = ..., metres: _Optional[_Union[FacadeMetres, _Mapping]] = ..., elements: _Optional[_Iterable[_Union[FacadeElement, _Mapping]]] = ..., tree: _Optional[_Iterable[_Union[FacadeNode, _Mapping]]] = ..., classes: _Optional[_Iterable[_Union[FacadeClass, _Mapping]]] = ..., labels: _Optional[bytes] = ..., overlay: _Optional[bytes] = ..., notes: _Optional[_Iterable[str]] = ..., content: _Optional[bytes] = ...) -> None: ...

class FacadeMetres(_message.Message):
    __slots__ = ("width", "height", "floor_height", "wall_area", "window_area", "areas")
    class AreasEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    FLOOR_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WALL_AREA_FIELD_NUMBER: _ClassVar[int]
    WINDOW_AREA_FIELD_NUMBER: _ClassVar[int]
    AREAS_FIELD_NUMBER: _ClassVar[int]
    width: float
    height: float
    floor_height: float
    wall_area: float
    window_area: float
    areas: _containers.ScalarMap[str, float]
    def __init__(self, width: _Optional[float] = ..., height: _Optional[float] = ..., floor_height: _Optional[float] = ..., wall_area: _Optional[float] = ..., window_area: _Optional[float] = ..., areas: _Optional[_Mapping[str, float]] = ...) -> None: ...

class FacadeElement(_message.Message):
    __slots__ = ("label", "box", "corners", "floor", "column", "metres")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    CORNERS_FIELD_NUMBER: _ClassVar[int]
    FLOOR_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    METRES_FIELD_NUMBER: _ClassVar[int]
    label: str
    box: _containers.RepeatedScalarFieldContainer[float]
    corners: _containers.RepeatedScalarFieldContainer[float]
    floor: int
    column: int
    metres: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, label: _Optional[str] = ..., box: _Optional[_Iterable[float]] = ..., corners: _Optional[_Iterable[float]] = ..., floor: _Optional[int] = ..., column: _Optional[int] = ..., metres: _Optional[_Iterable[float]] = ...) -> None: ...

class FacadeNode(_message.Message):
    __slots__ = ("symbol", "parent", "rule", "box")
    SYMBOL_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    symbol: str
    parent: int
    rule: str
    box: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, symbol: _Optional[str] = ..., parent: _Optional[int] = ..., rule: _Optional[str] = ..., box: _Optional[_Iterable[float]] = ...) -> None: ...

class FacadeClass(_message.Message):
    __slots__ = ("name", "value", "colour")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: int
    colour: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[int] = ..., colour: _Optional[str] = ...) -> None: ...

class ListFacadeClassesRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class ListFacadeClassesResponse(_message.Message):
    __slots__ = ("model", "classes", "grammar")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    GRAMMAR_FIELD_NUMBER: _ClassVar[int]
    model: str
    classes: _containers.RepeatedCompositeFieldContainer[FacadeClass]
    grammar: str
    def __init__(self, model: _Optional[str] = ..., classes: _Optional[_Iterable[_Union[FacadeClass, _Mapping]]] = ..., grammar: _Optional[str] = ...) -> None: ...

class ListFacadeGrammarsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListFacadeGrammarsResponse(_message.Message):
    __slots__ = ("grammars",)
    class GrammarsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GRAMMARS_FIELD_NUMBER: _ClassVar[int]
    grammars: _containers.ScalarMap[str, str]
    def __init__(self, grammars: _Optional[_Mapping[str, str]] = ...) -> None: ...

class TrainFacadesRequest(_message.Message):
    __slots__ = ("dataset", "name", "method", "classes", "steps", "seed", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    name: str
    method: str
    classes: _containers.RepeatedScalarFieldContainer[str]
    steps: int
    seed: int
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., name: _Optional[str] = ..., method: _Optional[str] = ..., classes: _Optional[_Iterable[str]] = ..., steps: _Optional[int] = ..., seed: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class TrainFacadesResponse(_message.Message):
    __slots__ = ("model", "card", "classes", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    card: _models_pb2.Model
    classes: _containers.RepeatedCompositeFieldContainer[FacadeClass]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., card: _Optional[_Union[_models_pb2.Model, _Mapping]] = ..., classes: _Optional[_Iterable[_Union[FacadeClass, _Mapping]]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EvaluateFacadesRequest(_message.Message):
    __slots__ = ("dataset", "model", "grammar", "grammar_file", "split", "classes", "rectify", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GRAMMAR_FIELD_NUMBER: _ClassVar[int]
    GRAMMAR_FILE_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    RECTIFY_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    model: str
    grammar: str
    grammar_file: bytes
    split: str
    classes: _containers.RepeatedScalarFieldContainer[str]
    rectify: bool
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., model: _Optional[str] = ..., grammar: _Optional[str] = ..., grammar_file: _Optional[bytes] = ..., split: _Optional[str] = ..., classes: _Optional[_Iterable[str]] = ..., rectify: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class EvaluateFacadesResponse(_message.Message):
    __slots__ = ("model", "split", "merits", "parse", "ceiling", "notes", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    MERITS_FIELD_NUMBER: _ClassVar[int]
    PARSE_FIELD_NUMBER: _ClassVar[int]
    CEILING_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    split: str
    merits: FacadeScores
    parse: FacadeScores
    ceiling: FacadeScores
    notes: _containers.RepeatedScalarFieldContainer[str]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., split: _Optional[str] = ..., merits: _Optional[_Union[FacadeScores, _Mapping]] = ..., parse: _Optional[_Union[FacadeScores, _Mapping]] = ..., ceiling: _Optional[_Union[FacadeScores, _Mapping]] = ..., notes: _Optional[_Iterable[str]] = ..., content: _Optional[bytes] = ...) -> None: ...

class FacadeScores(_message.Message):
    __slots__ = ("pixel_accuracy", "mean_class_accuracy", "mean_iou", "classes", "floor_accuracy", "ratio_error")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    PIXEL_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    MEAN_CLASS_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    MEAN_IOU_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    FLOOR_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    RATIO_ERROR_FIELD_NUMBER: _ClassVar[int]
    pixel_accuracy: float
    mean_class_accuracy: float
    mean_iou: float
    classes: _containers.ScalarMap[str, float]
    floor_accuracy: float
    ratio_error: float
    def __init__(self, pixel_accuracy: _Optional[float] = ..., mean_class_accuracy: _Optional[float] = ..., mean_iou: _Optional[float] = ..., classes: _Optional[_Mapping[str, float]] = ..., floor_accuracy: _Optional[float] = ..., ratio_error: _Optional[float] = ...) -> None: ...
