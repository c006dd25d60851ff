"""A job's files in the store.

``jobs/<id>/work/`` holds the request, uploads, checkpoints and a batch's loose outputs, and goes
when the job ends. ``jobs/<id>/result-<attempt>.<suffix>`` stay until it expires; the record names
the attempt that counts, so a process that lost the job cannot overwrite the result.
"""

from contextlib import suppress
from urllib.parse import quote

from shapewise_api.v1.jobs_pb2 import SubmitJobRequest
from shapewise_core.contract.media_types import SUFFIXES
from shapewise_core.errors import StoreUnavailableError
from shapewise_core.runtime.jobs.record import JobRecord
from shapewise_core.runtime.store import Store
from shapewise_core.runtime.uploads import Uploads

PREFIX = "jobs"


class JobFiles:
    """Also the `checkpoints.Keeper` of its job. A batch's items share the batch's files."""

    def __init__(self, store: Store, record: JobRecord) -> None:
        self._store = store
        self._folder = f"{PREFIX}/{record.parent or record.id}"
        self._work = f"{self._folder}/work"
        self.uploads = Uploads(store, self._work)

    def save_submission(self, submission: SubmitJobRequest) -> None:
        self._store.write(f"{self._work}/submission.pb", submission.SerializeToString())

    def submission(self) -> SubmitJobRequest:
        return SubmitJobRequest.FromString(self._store.read(f"{self._work}/submission.pb"))

    def result_key(self, record: JobRecord, media_type: str) -> str:
        """Where the record's latest attempt puts its result."""
        if record.parent:
            return f"{self._work}/output-{record.id}-{record.attempt}"
        return f"{self._folder}/result-{record.attempt}{SUFFIXES[media_type]}"

    def refusal_key(self, record: JobRecord, media_type: str) -> str:
        """Where it says, instead, why the answer has no such form."""
        return f"{self.result_key(record, media_type)}.refused"

    def spread_folder(self, name: str) -> str:
        """Where a `tasks.spread` keeps what it offers to other workers."""
        return f"{self._work}/spread-{name}"

    def get(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._store.read(self._checkpoint_key(name))
        return None

    def put(self, name: str, content: bytes) -> None:
        self._store.write(self._checkpoint_key(name), content)

    def delete_work(self) -> None:
        with suppress(StoreUnavailableError):  # Then it goes when the job expires.
            self._store.delete(self._work)

    def delete(self) -> None:
        self._store.delete(self._folder)

    def _checkpoint_key(self, name: str) -> str:
        return f"{self._work}/checkpoint-{quote(name, safe='')}"
