from google.api import annotations_pb2 as _annotations_pb2
from shapewise_api.v1 import arrays_pb2 as _arrays_pb2
from shapewise_api.v1 import options_pb2 as _options_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeImageRequest(_message.Message):
    __slots__ = ("image", "kind", "step", "points", "radius", "segmentation", "mask", "sharpness", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    SEGMENTATION_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    SHARPNESS_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    kind: str
    step: int
    points: bytes
    radius: int
    segmentation: str
    mask: bytes
    sharpness: float
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., kind: _Optional[str] = ..., step: _Optional[int] = ..., points: _Optional[bytes] = ..., radius: _Optional[int] = ..., segmentation: _Optional[str] = ..., mask: _Optional[bytes] = ..., sharpness: _Optional[float] = ..., accept: _Optional[str] = ...) -> None: ...

class DescribeImageResponse(_message.Message):
    __slots__ = ("width", "height", "step", "points", "descriptors", "content")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    step: int
    points: _arrays_pb2.Array
    descriptors: _arrays_pb2.Array
    content: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., step: _Optional[int] = ..., points: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., descriptors: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class MatchImagesRequest(_message.Message):
    __slots__ = ("image", "other", "kind", "radius", "segmentation", "mask", "other_mask", "sharpness", "max_side", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    SEGMENTATION_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    OTHER_MASK_FIELD_NUMBER: _ClassVar[int]
    SHARPNESS_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    other: bytes
    kind: str
    radius: int
    segmentation: str
    mask: bytes
    other_mask: bytes
    sharpness: float
    max_side: int
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., other: _Optional[bytes] = ..., kind: _Optional[str] = ..., radius: _Optional[int] = ..., segmentation: _Optional[str] = ..., mask: _Optional[bytes] = ..., other_mask: _Optional[bytes] = ..., sharpness: _Optional[float] = ..., max_side: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class MatchImagesResponse(_message.Message):
    __slots__ = ("matches", "homography", "inliers", "width", "height", "working_width", "working_height", "content")
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    HOMOGRAPHY_FIELD_NUMBER: _ClassVar[int]
    INLIERS_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    matches: _containers.RepeatedCompositeFieldContainer[PointMatch]
    homography: _containers.RepeatedScalarFieldContainer[float]
    inliers: int
    width: int
    height: int
    working_width: int
    working_height: int
    content: bytes
    def __init__(self, matches: _Optional[_Iterable[_Union[PointMatch, _Mapping]]] = ..., homography: _Optional[_Iterable[float]] = ..., inliers: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., content: _Optional[bytes] = ...) -> None: ...

class PointMatch(_message.Message):
    __slots__ = ("x", "y", "other_x", "other_y", "score", "inlier")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    OTHER_X_FIELD_NUMBER: _ClassVar[int]
    OTHER_Y_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    INLIER_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    other_x: float
    other_y: float
    score: float
    inlier: bool
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., other_x: _Optional[float] = ..., other_y: _Optional[float] = ..., score: _Optional[float] = ..., inlier: _Optional[bool] = ...) -> None: ...

class EstimateFlowRequest(_message.Message):
    __slots__ = ("image", "other", "kind", "radius", "segmentation", "mask", "other_mask", "sharpness", "max_side", "smoothness", "align", "fill", "picture", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    SEGMENTATION_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    OTHER_MASK_FIELD_NUMBER: _ClassVar[int]
    SHARPNESS_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    SMOOTHNESS_FIELD_NUMBER: _ClassVar[int]
    ALIGN_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    other: bytes
    kind: str
    radius: int
    segmentation: str
    mask: bytes
    other_mask: bytes
    sharpness: float
    max_side: int
    smoothness: float
    align: bool
    fill: bool
    picture: str
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., other: _Optional[bytes] = ..., kind: _Optional[str] = ..., radius: _Optional[int] = ..., segmentation: _Optional[str] = ..., mask: _Optional[bytes] = ..., other_mask: _Optional[bytes] = ..., sharpness: _Optional[float] = ..., max_side: _Optional[int] = ..., smoothness: _Optional[float] = ..., align: _Optional[bool] = ..., fill: _Optional[bool] = ..., picture: _Optional[str] = ..., accept: _Optional[str] = ...) -> None: ...

class EstimateFlowResponse(_message.Message):
    __slots__ = ("width", "height", "working_width", "working_height", "aligned", "flow", "occluded", "content")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    ALIGNED_FIELD_NUMBER: _ClassVar[int]
    FLOW_FIELD_NUMBER: _ClassVar[int]
    OCCLUDED_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    working_width: int
    working_height: int
    aligned: bool
    flow: _arrays_pb2.Array
    occluded: _arrays_pb2.Array
    content: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., aligned: _Optional[bool] = ..., flow: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., occluded: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EstimateStereoRequest(_message.Message):
    __slots__ = ("image", "other", "max_disparity", "min_disparity", "camera", "other_camera", "min_depth", "max_depth", "kind", "radius", "segmentation", "mask", "other_mask", "sharpness", "max_side", "smoothness", "focal_length", "baseline", "accept")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    MAX_DISPARITY_FIELD_NUMBER: _ClassVar[int]
    MIN_DISPARITY_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    OTHER_CAMERA_FIELD_NUMBER: _ClassVar[int]
    MIN_DEPTH_FIELD_NUMBER: _ClassVar[int]
    MAX_DEPTH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    SEGMENTATION_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    OTHER_MASK_FIELD_NUMBER: _ClassVar[int]
    SHARPNESS_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_FIELD_NUMBER: _ClassVar[int]
    SMOOTHNESS_FIELD_NUMBER: _ClassVar[int]
    FOCAL_LENGTH_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    image: bytes
    other: bytes
    max_disparity: float
    min_disparity: float
    camera: bytes
    other_camera: bytes
    min_depth: float
    max_depth: float
    kind: str
    radius: int
    segmentation: str
    mask: bytes
    other_mask: bytes
    sharpness: float
    max_side: int
    smoothness: float
    focal_length: float
    baseline: float
    accept: str
    def __init__(self, image: _Optional[bytes] = ..., other: _Optional[bytes] = ..., max_disparity: _Optional[float] = ..., min_disparity: _Optional[float] = ..., camera: _Optional[bytes] = ..., other_camera: _Optional[bytes] = ..., min_depth: _Optional[float] = ..., max_depth: _Optional[float] = ..., kind: _Optional[str] = ..., radius: _Optional[int] = ..., segmentation: _Optional[str] = ..., mask: _Optional[bytes] = ..., other_mask: _Optional[bytes] = ..., sharpness: _Optional[float] = ..., max_side: _Optional[int] = ..., smoothness: _Optional[float] = ..., focal_length: _Optional[float] = ..., baseline: _Optional[float] = ..., accept: _Optional[str] = ...) -> None: ...

class EstimateStereoResponse(_message.Message):
    __slots__ = ("width", "height", "working_width", "working_height", "disparity", "depth", "occluded", "content")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORKING_WIDTH_FIELD_NUMBER: _ClassVar[int]
    WORKING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    DISPARITY_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    OCCLUDED_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    working_width: int
    working_height: int
    disparity: _arrays_pb2.Array
    depth: _arrays_pb2.Array
    occluded: _arrays_pb2.Array
    content: bytes
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., working_width: _Optional[int] = ..., working_height: _Optional[int] = ..., disparity: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., depth: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., occluded: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...
