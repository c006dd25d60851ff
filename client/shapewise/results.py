"""What calls give back: an answer, or a job that will have one."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapewise.progress_bar import progress_bar
from shapewise_core.compute import progress
from shapewise_core.contract import media_types
from shapewise_core.contract.operations import AnyMessage, catalogue
from shapewise_core.contract.problems import error_of
from shapewise_core.errors import CancelledError, InvalidInputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from shapewise.remote import Remote
    from shapewise_api.v1 import jobs_pb2


class Result:
    """An answer. Its attributes are the fields of `message`, the protobuf response.

    If the call set ``accept``, that file is ``content``, beside the single plain values alone.
    """

    def __init__(self, message: AnyMessage, media_type: str = "") -> None:
        self.message = message
        self.media_type = media_type or media_types.JSON

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "message"), name)

    def __repr__(self) -> str:
        return f"Result({self.media_type}, {media_types.summary(self.message)})"

    def json(self) -> dict[str, Any]:
        """As the REST API sends it."""
        return dict(media_types.to_plain(self.message))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The answer's arrays: its fields of that type, or what ``accept="npz"`` gave."""
        from shapewise_core.contract.arrays import arrays_in
        from shapewise_core.media.npz import decode_npz

        if self.media_type == media_types.NPZ:
            return decode_npz(self.message.content)
        if not (found := arrays_in(self.message)):
            raise InvalidInputError('call the operation with accept="npz" to get arrays')
        return found

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what ``accept`` asked for, or else the JSON."""
        is_json = self.media_type == media_types.JSON
        content = media_types.to_json(self.message, indent=2) if is_json else self.message.content
        Path(path).write_bytes(content)


class Job:
    """Work on a server. Its attributes (``id``, ``state``, ...) are as last seen."""

    def __init__(self, remote: Remote, status: jobs_pb2.Job, *, show_progress: bool) -> None:
        self.status = status
        self._remote = remote
        self._show_progress = show_progress

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "status"), name)

    def __repr__(self) -> str:
        return f"Job({self.id}, {self.operation}, {self.state}, {self.progress:.0%})"

    def refresh(self) -> Job:
        self.status = self._remote.call(catalogue()["jobs get"], {"id": self.id})
        return self

    def cancel(self) -> Job:
        self.status = self._remote.call(catalogue()["jobs cancel"], {"id": self.id})
        return self

    def wait(self) -> Job:
        """Return when it has succeeded; raise its error if it fails or is cancelled."""
        with progress_bar(shown=self._show_progress):
            for self.status in self._remote.watch(self.id):  # noqa: B020
                progress.report(self.stage or self.state, self.progress, 1)
        if self.state == "failed":
            raise error_of(self.error)
        if self.state == "cancelled":
            raise CancelledError(f"job {self.id} was cancelled")
        return self

    def result(self, accept: str = "") -> Result:
        """Wait, then fetch the answer. `accept` is as in a call."""
        response_type, renderings = self.wait().result_types()
        media_type = media_types.named(accept, renderings)
        self._remote.download(self.id, media_type or media_types.PROTOBUF, file := io.BytesIO())
        if media_type:
            return Result(response_type(content=file.getvalue()), media_type)
        return Result(response_type.FromString(file.getvalue()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Wait, then stream the answer to a file, in the type that its suffix names."""
        media_type = media_types.of_file(Path(path), self.wait().result_types()[1])
        with Path(path).open("wb") as file:
            self._remote.download(self.id, media_type or media_types.JSON, file)

    def result_types(self) -> tuple[type[AnyMessage], tuple[str, ...]]:
        return catalogue()[self.operation].result_types(batch=self.batch)
