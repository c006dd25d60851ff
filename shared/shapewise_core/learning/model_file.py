"""The one file format for trained models: a zip of JSON and plain arrays, never a pickle.

``model.json`` holds the format version, service, method, configuration and card; ``arrays/`` holds
one ``.npy`` per array; ``plot.png`` is optional.
"""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import BaseModel, ConfigDict, FiniteFloat, JsonValue

from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.archives import Archive
from shapewise_core.media.npz import read_npy
from shapewise_core.media.text_files import read_json
from shapewise_core.validation import Schema, validated

FORMAT_VERSION = 1
LARGEST_WEIGHT = 1e6
"""A thousand times what training gives, and little enough for products in single precision."""


class Card(BaseModel):
    """What a user should know before relying on a model."""

    model_config = ConfigDict(frozen=True)

    summary: str = ""
    data: str = ""
    """What it was trained on, with credit."""
    terms: str = ""
    options: dict[str, str] = {}
    scores: dict[str, FiniteFloat] = {}
    """Named with their split, as in ``validation_ods``."""
    notes: tuple[str, ...] = ()


class _Version(BaseModel):
    format: int


class _Header(_Version):
    service: str
    method: str
    config: dict[str, JsonValue]
    card: Card


@dataclass(frozen=True)
class ModelFile:
    """A trained model of any service. `method` says how to read `arrays` and `config`."""

    service: str
    method: str
    arrays: Mapping[str, NDArray[Any]]
    config: Mapping[str, Any] = field(default_factory=dict)
    card: Card = field(default_factory=Card)
    plot: bytes = b""
    """A PNG for the card."""

    def array(self, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """One array as contiguous `dtype`, checked against `shape`, where None is any length.

        Models come from users and kernels do not check bounds, so read every array through this.
        """
        if (array := self.arrays.get(name)) is None:
            raise InvalidInputError(f"the model has no array {name!r}")
        if array.ndim != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        ):
            raise InvalidInputError(f"the model's {name!r} has shape {array.shape}, not {shape}")
        if not np.can_cast(array.dtype, dtype, "same_kind"):
            raise InvalidInputError(f"the model's {name!r} is {array.dtype}, not {np.dtype(dtype)}")
        largest = (
            np.iinfo(np.dtype(dtype).name).max if np.dtype(dtype).kind in "iu" else LARGEST_WEIGHT
        )
        if array.size and not -largest <= float(array.min()) <= float(array.max()) <= largest:
            raise InvalidInputError(f"the model's {name!r} has huge or not finite numbers")
        return np.array(array, dtype, order="C")

    def configuration(self, schema: type[Schema]) -> Schema:
        """`config`, checked."""
        return validated(schema, self.config, "the model's config")

    def to_bytes(self) -> bytes:
        """The file's content. Equal models give equal bytes."""
        header = _Header(
            format=FORMAT_VERSION,
            service=self.service,
            method=self.method,
            config=dict(self.config),
            card=self.card,
        )
        members = {"model.json": header.model_dump_json(indent=2).encode()}
        for name, array in sorted(self.arrays.items()):
            np.save(npy := io.BytesIO(), array, allow_pickle=False)
            members[f"arrays/{name}.npy"] = npy.getvalue()
        if self.plot:
            members["plot.png"] = self.plot
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, member in members.items():
                archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
        return content.getvalue()

    @classmethod
    def shipped(cls, package: str, name: str = "default") -> Self:
        """A model that comes with a service's package."""
        return cls.from_bytes((resources.files(package) / "models" / f"{name}.model").read_bytes())

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read a model file, or say why it is not one."""
        with naming("not a usable Shapewise model"):
            files = Archive.from_zip(io.BytesIO(content), in_memory=True)
            header = _read_header(files)
            arrays = {
                name.removeprefix("arrays/").removesuffix(".npy"): _read_array(name, files[name])
                for name in files
                if name.startswith("arrays/")
            }
            plot = files.get("plot.png", b"")
        return cls(header.service, header.method, arrays, header.config, header.card, plot)


def _read_header(files: Archive) -> _Header:
    if (text := files.get("model.json")) is None:
        raise InvalidInputError("it holds no model.json")
    with naming("model.json"):
        document = read_json(text)
    if (version := validated(_Version, document, "model.json").format) > FORMAT_VERSION:
        raise InvalidInputError(
            f"it has format {version} and this release reads up to {FORMAT_VERSION}; "
            "upgrade Shapewise"
        )
    return validated(_Header, document, "model.json")


def _read_array(name: str, content: bytes) -> NDArray[Any]:
    with naming(name):
        return read_npy(content)
