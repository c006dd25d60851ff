"""Reading the configuration in a model file, which comes from users."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile

Config = TypeVar("Config", bound=BaseModel)


def configuration(file: ModelFile, schema: type[Config]) -> Config:
    """The file's, or an error that names the first field at fault."""
    try:
        return schema.model_validate(file.config)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInputError(f"the model's {fault['loc'][-1]}: {fault['msg']}") from error
