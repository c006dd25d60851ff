"""The client: each operation of the contracts as a method."""

from __future__ import annotations

import keyword
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Any, Self, cast

from shapewise import inputs
from shapewise.progress_bar import progress_bar
from shapewise.results import Job, Result
from shapewise_core.contract import media_types
from shapewise_core.contract.fields import Field, Kind
from shapewise_core.contract.operations import BATCH_FIELD, Operation, catalogue, groups
from shapewise_core.errors import InvalidInputError, naming

if TYPE_CHECKING:
    from shapewise.local import Local
    from shapewise.remote import Remote

DEFAULT_SERVER = "http://127.0.0.1:8000"


class Client:
    """``Client().boundary.detect("photo.jpg", accept="png").save("edges.png")``.

    `url` and `api_key` default to ``SHAPEWISE_SERVER`` (else this machine's port 8000) and
    ``SHAPEWISE_API_KEY``. With ``local=True`` operations run in this process and no server is used.
    Failures raise a subclass of `ShapewiseError`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        local: bool = False,
        progress: bool = True,
    ) -> None:
        self.show_progress = progress
        self.is_local = local
        self.transport: Local | Remote
        if local:
            from shapewise.local import Local

            self.transport = Local()
        else:
            from shapewise.remote import Remote

            self.transport = Remote(
                url or os.environ.get("SHAPEWISE_SERVER") or DEFAULT_SERVER,
                api_key or os.environ.get("SHAPEWISE_API_KEY"),
            )
        for group, operations in groups().items():
            methods = {
                _identifier(op.name): Method(self, op) for op in operations if op.is_plain_call
            }
            if methods:
                setattr(self, _identifier(group), SimpleNamespace(**methods))

    if TYPE_CHECKING:

        def __getattr__(self, group: str) -> Any: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.transport.close()

    def job(self, job_id: str) -> Job:
        """A job submitted earlier, by anyone."""
        status = self.remote.call(catalogue()["jobs get"], {"id": job_id})
        return Job(self.remote, status, show_progress=self.show_progress)

    @property
    def remote(self) -> Remote:
        if self.is_local:
            raise InvalidInputError("jobs live on a server; give its URL")
        return cast("Remote", self.transport)


class Method:
    """One operation. Required fields may be positional, and ``accept`` a suffix such as ``png``."""

    def __init__(self, client: Client, operation: Operation) -> None:
        self._client = client
        self._operation = operation
        fields = (f"{name}: {field.doc}" for name, field in operation.fields.items())
        self.__doc__ = "\n".join([operation.doc, "", *fields])

    def __call__(self, *required: Any, **options: Any) -> Result:
        """Run it and return the answer, however long that takes."""
        values = self._values(required, options)
        media_type = values.get("accept", "")
        if self._operation.queue and not self._client.is_local:
            return self._submit(values, "").result(media_type)
        transport = (
            self._client.remote if self._operation.group == "jobs" else self._client.transport
        )
        with progress_bar(shown=self._client.show_progress):
            return Result(transport.call(self._operation, values), media_type)

    def submit(self, *required: Any, idempotency_key: str = "", **options: Any) -> Job:
        """Start it as a job. ``batch=`` (a zip, folder, glob or list) replaces the first file."""
        if not self._operation.runs_as_job:
            raise InvalidInputError(f"{self._operation.title} cannot run as a job")
        return self._submit(self._values(required, options), idempotency_key)

    def batch(self, files: Any, output: str | os.PathLike[str], **options: Any) -> Result:
        """Run it on each file of a zip, folder, glob or list, into a folder or a ``.zip``."""
        values, output = self._values((), {BATCH_FIELD.name: files, **options}), Path(output)
        into_zip = output.suffix.lower() == ".zip"
        with tempfile.TemporaryFile() as packed:
            result = self._run_batch(values, packed)
            packed.seek(0)
            sources = values[BATCH_FIELD.name]
            written = (
                [output] if into_zip else [output / o.output for o in result.outcomes if o.output]
            )
            inputs.check_kept(
                sources.values() if isinstance(sources, Mapping) else [sources], written
            )
            if into_zip:
                with output.open("wb") as file:
                    shutil.copyfileobj(packed, file)
            else:
                zipfile.ZipFile(packed).extractall(output)
        return result

    def _run_batch(self, values: dict[str, Any], target: IO[bytes]) -> Result:
        if self._client.is_local:
            with progress_bar(shown=self._client.show_progress):
                local = cast("Local", self._client.transport)
                return Result(local.batch(self._operation, values, target))
        result = (job := self._submit(values, "")).result()
        self._client.remote.download(job.id, media_types.ZIP, target)
        return result

    def _submit(self, values: dict[str, Any], idempotency_key: str) -> Job:
        status = self._client.remote.submit(self._operation, values, idempotency_key)
        return Job(self._client.remote, status, show_progress=self._client.show_progress)

    def _values(self, required: tuple[Any, ...], options: dict[str, Any]) -> dict[str, Any]:
        operation = self._operation
        names = [name for name, field in operation.fields.items() if field.required]
        if len(required) > len(names) or options.keys() & names[: len(required)]:
            first = f"{', '.join(names)}, once each, then " if names else "only "
            raise TypeError(f"{operation.title} takes {first}options by name")
        values = {
            name: _prepared(operation.form_field(name), value)
            for name, value in (dict(zip(names, required, strict=False)) | options).items()
            if value is not None
        }
        if operation.renderings:
            accept = values.pop("accept", operation.fields["accept"].default)
            if media_type := media_types.named(accept, operation.renderings):
                values["accept"] = media_type
        return values


def _prepared(field: Field, value: Any) -> Any:
    def one(item: Any) -> Any:
        with naming(field.name):
            if field.kind is Kind.FILE:
                return inputs.file_content(item, numbers=field.numbers)
            if field.kind is Kind.UPLOAD:
                return inputs.zip_or_files(item, lone_file=field.lone_file)
        return item.tolist() if hasattr(item, "tolist") else item

    if not field.repeated:
        return one(value)
    value = value if field.is_file else one(value)
    return [one(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _identifier(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)
