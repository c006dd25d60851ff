"""Running operations on a server, over REST with protobuf answers."""

import json
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any
from urllib.parse import quote

import httpx
from google.protobuf import json_format

from shapewise.inputs import opened_zip
from shapewise_api.v1 import jobs_pb2
from shapewise_core.contract.fields import Kind
from shapewise_core.contract.media_types import PROBLEM, PROTOBUF
from shapewise_core.contract.operations import AnyMessage, Operation
from shapewise_core.contract.problems import error_of, problem
from shapewise_core.errors import InvalidInputError, UnavailableError

_RECONNECT_SECONDS = 60


class Remote:
    """One server. Its connections are kept open between calls."""

    def __init__(self, url: str, api_key: str | None) -> None:
        self.url = url if "://" in url else f"http://{url}"
        try:
            on_this_machine = httpx.URL(self.url).host in ("localhost", "127.0.0.1", "::1")
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"{url!r} is not a server's URL") from error
        self._http = httpx.Client(
            base_url=self.url,
            headers={"authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(None, connect=10),
            trust_env=not on_this_machine,  # A proxy could not reach it.
            verify=ssl.create_default_context(),  # The system's authorities, or SSL_CERT_FILE.
        )

    def close(self) -> None:
        self._http.close()

    def call(self, operation: Operation, values: Mapping[str, Any]) -> AnyMessage:
        return operation.response_type.FromString(self._send(operation, values, {}))

    def submit(
        self, operation: Operation, values: Mapping[str, Any], idempotency_key: str
    ) -> jobs_pb2.Job:
        headers = {"prefer": "respond-async", "idempotency-key": idempotency_key}
        return jobs_pb2.Job.FromString(self._send(operation, values, headers))

    def watch(self, job_id: str) -> Iterator[jobs_pb2.Job]:
        """The job as it changes, until it ends. Follows it through a restart of the server."""
        patient_until = 0.0
        while True:
            try:
                with self._open("GET", f"/v1/jobs/{_segment(job_id)}/events") as response:
                    for line in response.iter_lines():
                        patient_until = time.monotonic() + _RECONNECT_SECONDS
                        if line.startswith("data: "):
                            job = jobs_pb2.Job()
                            yield json_format.Parse(line[6:], job, ignore_unknown_fields=True)
                            if job.HasField("finished"):
                                return
            except UnavailableError:
                if time.monotonic() > patient_until:
                    raise
            time.sleep(0.5)

    def download(self, job_id: str, media_type: str, target: IO[bytes]) -> None:
        path = f"/v1/jobs/{_segment(job_id)}/result"
        with self._open("GET", path, headers={"accept": media_type}) as response:
            target.writelines(response.iter_bytes())

    def _send(
        self, operation: Operation, values: Mapping[str, Any], headers: dict[str, str]
    ) -> bytes:
        path, texts = operation.http_path, []
        files: list[tuple[str, tuple[str | None, Any]]] = []
        with ExitStack() as zips:
            for name, value in values.items():
                field = operation.form_field(name)
                for item in value if field.repeated else [value]:
                    if operation.in_path(name):
                        path = path.replace(f"{{{name}}}", _segment(item))
                    elif field.kind is Kind.UPLOAD:
                        files.append((name, (f"{name}.zip", zips.enter_context(opened_zip(item)))))
                    elif field.kind is Kind.FILE:
                        files.append((name, (name, item)))
                    else:
                        texts.append(
                            (name, json.dumps(item) if field.kind is Kind.OBJECT else str(item))
                        )
            if operation.http_method == "POST":
                request: dict[str, Any] = {
                    "files": [(n, (None, text)) for n, text in texts] + files
                }
            else:
                request = {"params": texts}
            headers["accept"] = PROTOBUF
            with self._open(operation.http_method, path, headers=headers, **request) as response:
                return response.read()

    @contextmanager
    def _open(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **request) as response:
                if not response.is_success:
                    raise error_of(problem(response.status_code, _detail(response)))
                yield response
        except httpx.TransportError as error:
            raise UnavailableError(
                f"no answer from {self.url} ({error}); is `shapewise serve` running there?"
            ) from error


def _segment(text: object) -> str:
    return quote(str(text), safe="@")


def _detail(response: httpx.Response) -> str:
    if response.headers.get("content-type") == PROBLEM:
        with suppress(ValueError, KeyError):
            return str(json.loads(response.read())["detail"])
    return f"{response.url} answered {response.status_code} {response.reason_phrase}"
