"""One field of a request: how it is read from text, and what it may hold."""

import enum
import json
import math
import re
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

from google.protobuf.descriptor import FieldDescriptor

from shapewise_api import v1
from shapewise_api.v1 import options_pb2, uploads_pb2
from shapewise_core.errors import InvalidInputError, TooLargeError

_MOST_VALUES = 10_000
_NAME = "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_VERSIONED_NAME = _NAME + "(@(0|[1-9][0-9]{0,8}))?"
_PATTERNS: dict[int, str] = {
    options_pb2.NAMING_NAME: _NAME,
    options_pb2.NAMING_VERSIONED_NAME: _VERSIONED_NAME,
    options_pb2.NAMING_MODEL: _VERSIONED_NAME,
}
_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(
    ("false", "0", "no", "off"), False
)


class Kind(enum.Enum):
    """What a field holds. The value says so in an error."""

    FILE = "a file"
    UPLOAD = "a zip"
    BOOLEAN = "true or false"
    INTEGER = "a whole number"
    NUMBER = "a number"
    TEXT = "text"
    OBJECT = "JSON"

    @classmethod
    def of(cls, field: FieldDescriptor) -> "Kind":
        """The kind of any message's field."""
        if field.message_type is not None:
            return cls.UPLOAD if field.message_type is uploads_pb2.Upload.DESCRIPTOR else cls.OBJECT
        return {
            field.TYPE_BYTES: cls.FILE,
            field.TYPE_BOOL: cls.BOOLEAN,
            field.TYPE_FLOAT: cls.NUMBER,
            field.TYPE_DOUBLE: cls.NUMBER,
            field.TYPE_STRING: cls.TEXT,
        }.get(field.type, cls.INTEGER)


@dataclass(frozen=True)
class Field:
    """A request's field with its `FieldRules`, copied out of the descriptor to be quick to read."""

    name: str
    doc: str
    kind: Kind
    repeated: bool
    has_presence: bool
    required: bool
    default: str
    minimum: float | None
    maximum: float | None
    choices: tuple[str, ...]
    pattern: str | None
    names_model: bool
    lone_file: bool
    numbers: bool

    @classmethod
    def describe(cls, field: Any) -> Self:
        rules = options_of(field)[options_pb2.field]
        return cls(
            name=field.name,
            doc=comment(field.full_name),
            kind=Kind.of(field),
            repeated=field.is_repeated,
            has_presence=field.has_presence,
            required=rules.required,
            default=rules.default,
            minimum=rules.minimum if rules.HasField("minimum") else None,
            maximum=rules.maximum if rules.HasField("maximum") else None,
            choices=tuple(rules.choices),
            pattern=_PATTERNS.get(rules.naming),
            names_model=rules.naming == options_pb2.NAMING_MODEL,
            lone_file=rules.lone_file,
            numbers=rules.numbers,
        )

    @property
    def is_file(self) -> bool:
        return self.kind in (Kind.FILE, Kind.UPLOAD)

    def parse(self, text: str) -> Any:
        """The value that a form field or a command-line word stands for."""
        try:
            match self.kind:
                case Kind.BOOLEAN:
                    return _TRUTH[text.strip().lower()]
                case Kind.INTEGER:
                    return int(text)
                case Kind.NUMBER:
                    return float(text)
                case Kind.OBJECT:
                    return json.loads(text)
                case Kind.TEXT:
                    return text
        except (KeyError, ValueError, RecursionError):
            pass
        raise InvalidInputError(f"{self.name}: {shown(text)} is not {self.kind.value}")

    def parse_several(self, text: str) -> list[Any]:
        """For a repeated field. Numbers may come together, as ``1,2``, ``1 2`` or ``[1, 2]``."""
        if self.kind in (Kind.INTEGER, Kind.NUMBER):
            words = islice(re.finditer(r"[^\s,()\[\]]+", text), _MOST_VALUES + 1)
            return [self.parse(word[0]) for word in words]
        return value if isinstance(value := self.parse(text), list) else [value]

    def check_count(self, count: int) -> None:
        """Refuse a list that is far longer than any operation has use for."""
        if count > _MOST_VALUES:
            raise TooLargeError(f"{self.name}: has over {_MOST_VALUES:,} values")

    def check(self, value: Any) -> None:
        """Refuse a value that the rules do not allow."""
        if self.kind is Kind.NUMBER and not math.isfinite(value):
            fault = "is not a finite number"
        elif self.minimum is not None and value < self.minimum:
            fault = f"is below the minimum of {self.minimum:g}"
        elif self.maximum is not None and value > self.maximum:
            fault = f"is above the maximum of {self.maximum:g}"
        elif self.choices and value not in self.choices:
            fault = f"is not one of {', '.join(self.choices)}"
        elif self.pattern and not re.fullmatch(self.pattern, value):
            fault = (
                "is not a name: use up to 64 letters, digits, '_', '-' and '.', "
                "starting with a letter or digit"
            )
        else:
            return
        raise InvalidInputError(f"{self.name}: {shown(value)} {fault}")


def shown(value: object) -> str:
    """A user's value as an error quotes it: escaped, and cut short."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def options_of(descriptor: Any) -> Any:
    """A descriptor's custom options, by extension."""
    return descriptor.GetOptions().Extensions


def comment(full_name: str) -> str:
    """The comment above a definition in its ``.proto`` file."""
    return _comments().get(full_name.removeprefix(f"{v1.__name__}."), "")


@cache
def _comments() -> dict[str, str]:
    return dict(json.loads(Path(v1.__file__).with_name("comments.json").read_bytes()))
