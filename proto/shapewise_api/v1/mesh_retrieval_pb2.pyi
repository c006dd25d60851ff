import datetime

from google.api import annotations_pb2 as _annotations_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from shapewise_api.v1 import arrays_pb2 as _arrays_pb2
from shapewise_api.v1 import models_pb2 as _models_pb2
from shapewise_api.v1 import options_pb2 as _options_pb2
from shapewise_api.v1 import uploads_pb2 as _uploads_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeMeshRequest(_message.Message):
    __slots__ = ("mesh", "kind", "eigenpairs", "context", "radius", "accept")
    MESH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    EIGENPAIRS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    mesh: bytes
    kind: str
    eigenpairs: int
    context: bool
    radius: float
    accept: str
    def __init__(self, mesh: _Optional[bytes] = ..., kind: _Optional[str] = ..., eigenpairs: _Optional[int] = ..., context: _Optional[bool] = ..., radius: _Optional[float] = ..., accept: _Optional[str] = ...) -> None: ...

class DescribeMeshResponse(_message.Message):
    __slots__ = ("vertices", "faces", "descriptors", "eigenvalues", "repairs", "working_vertices", "content")
    VERTICES_FIELD_NUMBER: _ClassVar[int]
    FACES_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    EIGENVALUES_FIELD_NUMBER: _ClassVar[int]
    REPAIRS_FIELD_NUMBER: _ClassVar[int]
    WORKING_VERTICES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    vertices: _arrays_pb2.Array
    faces: _arrays_pb2.Array
    descriptors: _arrays_pb2.Array
    eigenvalues: _arrays_pb2.Array
    repairs: MeshRepairs
    working_vertices: int
    content: bytes
    def __init__(self, vertices: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., faces: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., descriptors: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., eigenvalues: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., repairs: _Optional[_Union[MeshRepairs, _Mapping]] = ..., working_vertices: _Optional[int] = ..., content: _Optional[bytes] = ...) -> None: ...

class MeshRepairs(_message.Message):
    __slots__ = ("invalid_vertices", "duplicate_vertices", "unused_vertices", "removed_faces", "flat_faces", "non_manifold_edges", "components")
    INVALID_VERTICES_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_VERTICES_FIELD_NUMBER: _ClassVar[int]
    UNUSED_VERTICES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FACES_FIELD_NUMBER: _ClassVar[int]
    FLAT_FACES_FIELD_NUMBER: _ClassVar[int]
    NON_MANIFOLD_EDGES_FIELD_NUMBER: _ClassVar[int]
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    invalid_vertices: int
    duplicate_vertices: int
    unused_vertices: int
    removed_faces: int
    flat_faces: int
    non_manifold_edges: int
    components: int
    def __init__(self, invalid_vertices: _Optional[int] = ..., duplicate_vertices: _Optional[int] = ..., unused_vertices: _Optional[int] = ..., removed_faces: _Optional[int] = ..., flat_faces: _Optional[int] = ..., non_manifold_edges: _Optional[int] = ..., components: _Optional[int] = ...) -> None: ...

class CorrespondMeshesRequest(_message.Message):
    __slots__ = ("mesh", "other", "refine", "accept")
    MESH_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    REFINE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    mesh: bytes
    other: bytes
    refine: bool
    accept: str
    def __init__(self, mesh: _Optional[bytes] = ..., other: _Optional[bytes] = ..., refine: _Optional[bool] = ..., accept: _Optional[str] = ...) -> None: ...

class CorrespondMeshesResponse(_message.Message):
    __slots__ = ("matches", "content")
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    matches: _arrays_pb2.Array
    content: bytes
    def __init__(self, matches: _Optional[_Union[_arrays_pb2.Array, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class Collection(_message.Message):
    __slots__ = ("name", "size", "model")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    name: str
    size: int
    model: str
    def __init__(self, name: _Optional[str] = ..., size: _Optional[int] = ..., model: _Optional[str] = ...) -> None: ...

class StoredMesh(_message.Message):
    __slots__ = ("id", "vertices", "faces", "added", "metadata")
    ID_FIELD_NUMBER: _ClassVar[int]
    VERTICES_FIELD_NUMBER: _ClassVar[int]
    FACES_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    id: str
    vertices: int
    faces: int
    added: _timestamp_pb2.Timestamp
    metadata: _struct_pb2.Struct
    def __init__(self, id: _Optional[str] = ..., vertices: _Optional[int] = ..., faces: _Optional[int] = ..., added: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class FileFault(_message.Message):
    __slots__ = ("file", "detail")
    FILE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    file: str
    detail: str
    def __init__(self, file: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class AddMeshesRequest(_message.Message):
    __slots__ = ("name", "meshes", "metadata", "model")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MESHES_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    name: str
    meshes: _uploads_pb2.Upload
    metadata: _struct_pb2.Struct
    model: str
    def __init__(self, name: _Optional[str] = ..., meshes: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., model: _Optional[str] = ...) -> None: ...

class AddMeshesResponse(_message.Message):
    __slots__ = ("collection", "added", "failed", "skipped")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    collection: Collection
    added: _containers.RepeatedScalarFieldContainer[str]
    failed: _containers.RepeatedCompositeFieldContainer[FileFault]
    skipped: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, collection: _Optional[_Union[Collection, _Mapping]] = ..., added: _Optional[_Iterable[str]] = ..., failed: _Optional[_Iterable[_Union[FileFault, _Mapping]]] = ..., skipped: _Optional[_Iterable[str]] = ...) -> None: ...

class SearchMeshesRequest(_message.Message):
    __slots__ = ("name", "mesh", "k")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MESH_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    name: str
    mesh: bytes
    k: int
    def __init__(self, name: _Optional[str] = ..., mesh: _Optional[bytes] = ..., k: _Optional[int] = ...) -> None: ...

class SearchMeshesResponse(_message.Message):
    __slots__ = ("matches",)
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    matches: _containers.RepeatedCompositeFieldContainer[MeshMatch]
    def __init__(self, matches: _Optional[_Iterable[_Union[MeshMatch, _Mapping]]] = ...) -> None: ...

class MeshMatch(_message.Message):
    __slots__ = ("id", "distance", "metadata")
    ID_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    id: str
    distance: float
    metadata: _struct_pb2.Struct
    def __init__(self, id: _Optional[str] = ..., distance: _Optional[float] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class ListMeshesRequest(_message.Message):
    __slots__ = ("name", "page_size", "page_token")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    name: str
    page_size: int
    page_token: str
    def __init__(self, name: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListMeshesResponse(_message.Message):
    __slots__ = ("collection", "meshes", "next_page_token")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    MESHES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    collection: Collection
    meshes: _containers.RepeatedCompositeFieldContainer[StoredMesh]
    next_page_token: str
    def __init__(self, collection: _Optional[_Union[Collection, _Mapping]] = ..., meshes: _Optional[_Iterable[_Union[StoredMesh, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetMeshRequest(_message.Message):
    __slots__ = ("name", "id", "side", "accept")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: str
    side: int
    accept: str
    def __init__(self, name: _Optional[str] = ..., id: _Optional[str] = ..., side: _Optional[int] = ..., accept: _Optional[str] = ...) -> None: ...

class GetMeshResponse(_message.Message):
    __slots__ = ("mesh", "content")
    MESH_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    mesh: StoredMesh
    content: bytes
    def __init__(self, mesh: _Optional[_Union[StoredMesh, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class UpdateMeshRequest(_message.Message):
    __slots__ = ("name", "id", "metadata")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: str
    metadata: _struct_pb2.Struct
    def __init__(self, name: _Optional[str] = ..., id: _Optional[str] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class RemoveMeshRequest(_message.Message):
    __slots__ = ("name", "id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: str
    def __init__(self, name: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class ListCollectionsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListCollectionsResponse(_message.Message):
    __slots__ = ("collections",)
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    collections: _containers.RepeatedCompositeFieldContainer[Collection]
    def __init__(self, collections: _Optional[_Iterable[_Union[Collection, _Mapping]]] = ...) -> None: ...

class DropCollectionRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DropCollectionResponse(_message.Message):
    __slots__ = ("removed",)
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    removed: int
    def __init__(self, removed: _Optional[int] = ...) -> None: ...

class ReindexCollectionRequest(_message.Message):
    __slots__ = ("name", "model")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    name: str
    model: str
    def __init__(self, name: _Optional[str] = ..., model: _Optional[str] = ...) -> None: ...

class TrainRetrievalRequest(_message.Message):
    __slots__ = ("name", "dataset", "collection", "supervised", "seed", "method", "accept")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SUPERVISED_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    name: str
    dataset: _uploads_pb2.Upload
    collection: str
    supervised: bool
    seed: int
    method: str
    accept: str
    def __init__(self, name: _Optional[str] = ..., dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., collection: _Optional[str] = ..., supervised: _Optional[bool] = ..., seed: _Optional[int] = ..., method: _Optional[str] = ..., accept: _Optional[str] = ...) -> None: ...

class TrainRetrievalResponse(_message.Message):
    __slots__ = ("model", "card", "content")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    card: _models_pb2.Model
    content: bytes
    def __init__(self, model: _Optional[str] = ..., card: _Optional[_Union[_models_pb2.Model, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class EvaluateRetrievalRequest(_message.Message):
    __slots__ = ("dataset", "collection", "model", "split", "accept")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    dataset: _uploads_pb2.Upload
    collection: str
    model: str
    split: str
    accept: str
    def __init__(self, dataset: _Optional[_Union[_uploads_pb2.Upload, _Mapping]] = ..., collection: _Optional[str] = ..., model: _Optional[str] = ..., split: _Optional[str] = ..., accept: _Optional[str] = ...) -> None: ...

class EvaluateRetrievalResponse(_message.Message):
    __slots__ = ("model", "split", "queries", "map", "nearest_neighbour", "first_tier", "classes", "notes", "content")
    class ClassesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    NEAREST_NEIGHBOUR_FIELD_NUMBER: _ClassVar[int]
    FIRST_TIER_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    model: str
    split: str
    queries: int
    map: float
    nearest_neighbour: float
    first_tier: float
    classes: _containers.ScalarMap[str, float]
    notes: _containers.RepeatedScalarFieldContainer[str]
    content: bytes
    def __init__(self, model: _Optional[str] = ..., split: _Optional[str] = ..., queries: _Optional[int] = ..., map: _Optional[float] = ..., nearest_neighbour: _Optional[float] = ..., first_tier: _Optional[float] = ..., classes: _Optional[_Mapping[str, float]] = ..., notes: _Optional[_Iterable[str]] = ..., content: _Optional[bytes] = ...) -> None: ...
