"""Running operations in this process, on the models in the data folder. No server is needed."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Any

from shapewise.inputs import opened_zip
from shapewise_api.v1.jobs_pb2 import BatchResult, Problem
from shapewise_api.v1.uploads_pb2 import Upload
from shapewise_core.compute import parallel, progress
from shapewise_core.contract.fields import Kind
from shapewise_core.contract.operations import BATCH_FIELD, AnyMessage, Operation
from shapewise_core.contract.problems import problem, problem_of
from shapewise_core.errors import CancelledError, ShapewiseError
from shapewise_core.media.archives import Archive
from shapewise_core.runtime import batches
from shapewise_core.runtime.execution import execute
from shapewise_core.runtime.registry import pin_models
from shapewise_core.runtime.service import Surroundings
from shapewise_core.runtime.store.location import configured_store

_FILES_PER_THREAD = 4  # How many of a batch's outputs are held at once.


class Local:
    """The same handlers that a server runs. Folders are read where they lie."""

    def __init__(self) -> None:
        self._store = configured_store()

    def close(self) -> None:
        """Nothing is held between calls."""

    def call(self, operation: Operation, values: Mapping[str, Any]) -> AnyMessage:
        request, surroundings = self._prepare(operation, values, batch=False)
        return execute(operation, request, surroundings).as_asked(request)

    def batch(
        self, operation: Operation, values: Mapping[str, Any], target: IO[bytes]
    ) -> BatchResult:
        """Write to `target` the zip that a batch job would give."""
        options = {name: value for name, value in values.items() if name != BATCH_FIELD.name}
        template, surroundings = self._prepare(operation, options, batch=True)

        def output(file: str) -> bytes | Problem:
            try:
                with progress.watching():
                    return batches.run_item(operation, template, archive[file], surroundings)
            except CancelledError:
                raise
            except ShapewiseError as error:
                return problem_of(error)
            except Exception as error:  # As in a job, it fails alone.
                return problem(500, repr(error))

        def outputs(files: list[str]) -> Iterator[bytes | Problem]:
            step = _FILES_PER_THREAD * parallel.threads()
            for start in range(0, len(files), step):
                progress.report(f"{start} of {len(files)} files", start, len(files))
                yield from parallel.map(output, files[start : start + step])

        with _archive(values[BATCH_FIELD.name]) as archive:
            return batches.pack(target, template, list(archive), outputs(list(archive)))

    def _prepare(
        self, operation: Operation, values: Mapping[str, Any], *, batch: bool
    ) -> tuple[AnyMessage, Surroundings]:
        def open_archive(upload: Upload) -> AbstractContextManager[Archive]:
            return _archive(values[upload.id])

        zips = [name for name in values if operation.form_field(name).kind is Kind.UPLOAD]
        request = operation.build({**values, **{name: Upload(id=name) for name in zips}})
        operation.complete(request, batch=batch)
        pin_models(operation, request, self._store)
        return request, Surroundings(self._store, open_archive)


@contextmanager
def _archive(source: Any) -> Iterator[Archive]:
    if isinstance(source, Mapping):
        yield Archive.from_paths(source)
    else:
        with opened_zip(source) as file:
            yield Archive.from_zip(file)
