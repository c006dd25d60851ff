"""From a request to a job that can no longer be lost."""

from collections.abc import Iterator

from blake3 import blake3

from shapewise_api.v1.jobs_pb2 import SubmitJobRequest
from shapewise_api.v1.uploads_pb2 import Upload
from shapewise_core.contract.fields import Kind, shown
from shapewise_core.contract.operations import AnyMessage, Operation, catalogue
from shapewise_core.errors import InvalidInputError, UnavailableError, naming
from shapewise_core.runtime import wire
from shapewise_core.runtime.jobs.files import JobFiles
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.jobs.record import JobRecord, new_id
from shapewise_core.runtime.registry import pin_models
from shapewise_core.runtime.store import Store
from shapewise_core.runtime.uploads import Uploads, content_digest
from shapewise_core.settings import settings


def unpack(submission: SubmitJobRequest) -> tuple[Operation, AnyMessage]:
    """The operation that a submission names, and its request."""
    for operation in catalogue().values():
        if operation.runs_as_job and submission.request.Is(operation.request_type.DESCRIPTOR):
            return operation, wire.parse_request(operation, submission.request.value)
    raise InvalidInputError(f"request: {shown(submission.request.type_url)} cannot run as a job")


def submit(submission: SubmitJobRequest, store: Store, ledger: Ledger) -> JobRecord:
    """Check all that is quick to check, then put the inputs on disk, then the record."""
    operation, request = unpack(submission)
    is_batch = submission.HasField("batch")
    operation.complete(request, batch=is_batch)
    uploads = dict(_uploads(operation, request, submission))
    record = JobRecord(
        id=new_id(),
        operation=operation.title,
        queue=operation.queue or "short",
        batch=is_batch,
        fingerprint=_fingerprint(operation, request, uploads) if submission.idempotency_key else "",
    )
    if earlier := ledger.repeated(record, submission.idempotency_key):
        return earlier
    if ledger.backlog(record.queue) >= settings().max_queued_jobs:
        raise UnavailableError("too many jobs are queued (SHAPEWISE_MAX_QUEUED_JOBS); try again")
    pin_models(operation, request, store)
    stored = SubmitJobRequest(batch=uploads.get("batch"))
    stored.request.Pack(request)

    files = JobFiles(store, record)
    try:
        for name, upload in uploads.items():
            files.uploads.adopt(upload, Uploads(store))
            with naming(name), files.uploads.archive(upload) as archive:
                if not archive:
                    raise InvalidInputError("the zip holds no files")
        files.save_submission(stored)
    except Exception:
        files.delete()
        raise
    # If this fails the record may exist all the same, so the files stay for a warden to judge.
    accepted = ledger.add(record, submission.idempotency_key)
    if accepted.id != record.id:
        files.delete()
    return accepted


def _uploads(
    operation: Operation, request: AnyMessage, submission: SubmitJobRequest
) -> Iterator[tuple[str, Upload]]:
    if submission.HasField("batch"):
        yield "batch", submission.batch
    for name, field in operation.fields.items():
        if field.kind is Kind.UPLOAD and request.HasField(name):
            yield name, getattr(request, name)


def _fingerprint(operation: Operation, request: AnyMessage, uploads: dict[str, Upload]) -> str:
    """Equal for a retry, though it uploaded its zips again under other ids."""
    rest = operation.request_type()
    rest.CopyFrom(request)
    for name in uploads.keys() & operation.fields.keys():
        rest.ClearField(name)
    digests = [(name, content_digest(upload)) for name, upload in uploads.items()]
    digest = blake3(repr((operation.title, digests)).encode())
    return digest.update(rest.SerializeToString(deterministic=True)).hexdigest(16)
