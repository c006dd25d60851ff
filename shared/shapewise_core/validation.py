"""Users' JSON, checked against a schema."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from shapewise_core.errors import InvalidInputError

Schema = TypeVar("Schema", bound=BaseModel)


def validated(schema: type[Schema], value: object, name: str = "") -> Schema:
    """`value` as a `schema`, or an error that gives the path from `name` to the first fault."""
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(filter(None, [name, *map(str, fault["loc"])]))
        raise InvalidInputError(f"{place}: {fault['msg']}".removeprefix(": ")) from error
