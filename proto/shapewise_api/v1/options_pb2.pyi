from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Naming(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NAMING_UNSPECIFIED: _ClassVar[Naming]
    NAMING_NAME: _ClassVar[Naming]
    NAMING_VERSIONED_NAME: _ClassVar[Naming]
    NAMING_MODEL: _ClassVar[Naming]
NAMING_UNSPECIFIED: Naming
NAMING_NAME: Naming
NAMING_VERSIONED_NAME: Naming
NAMING_MODEL: Naming
GROUP_FIELD_NUMBER: _ClassVar[int]
group: _descriptor.FieldDescriptor
OPERATION_FIELD_NUMBER: _ClassVar[int]
operation: _descriptor.FieldDescriptor
FIELD_FIELD_NUMBER: _ClassVar[int]
field: _descriptor.FieldDescriptor

class OperationRules(_message.Message):
    __slots__ = ("name", "pure", "queue")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PURE_FIELD_NUMBER: _ClassVar[int]
    QUEUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    pure: bool
    queue: str
    def __init__(self, name: _Optional[str] = ..., pure: _Optional[bool] = ..., queue: _Optional[str] = ...) -> None: ...

class FieldRules(_message.Message):
    __slots__ = ("required", "default", "minimum", "maximum", "choices", "naming", "lone_file", "numbers")
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    MINIMUM_FIELD_NUMBER: _ClassVar[int]
    MAXIMUM_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    NAMING_FIELD_NUMBER: _ClassVar[int]
    LONE_FILE_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    required: bool
    default: str
    minimum: float
    maximum: float
    choices: _containers.RepeatedScalarFieldContainer[str]
    naming: Naming
    lone_file: bool
    numbers: bool
    def __init__(self, required: _Optional[bool] = ..., default: _Optional[str] = ..., minimum: _Optional[float] = ..., maximum: _Optional[float] = ..., choices: _Optional[_Iterable[str]] = ..., naming: _Optional[_Union[Naming, str]] = ..., lone_file: _Optional[bool] = ..., numbers: _Optional[bool] = ...) -> None: ...
