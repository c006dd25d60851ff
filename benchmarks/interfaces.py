"""One request through each interface, as its users would send it."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import grpc
import httpx

from benchmarks.alone import with_peak
from benchmarks.serving import SHAPEWISE, Served
from shapewise import Client
from shapewise.client import Method
from shapewise_api.v1 import uploads_pb2, uploads_pb2_grpc
from shapewise_core.contract.fields import Kind
from shapewise_core.contract.media_types import JSON, SUFFIXES
from shapewise_core.contract.operations import Operation

Values = dict[str, Any]
_CHUNK = 1 << 20


class Interfaces:
    """Each method returns when the whole answer is in."""

    def __init__(self, served: Served, folder: Path) -> None:
        self._folder = folder
        self._local, self._remote = Client(local=True, progress=False), served.client()
        self._http = httpx.Client(base_url=served.url, timeout=None, trust_env=False)
        limits = [(f"grpc.max_{way}_message_length", -1) for way in ("send", "receive")]
        self._channel = grpc.insecure_channel(
            f"127.0.0.1:{served.grpc_port}", [("grpc.enable_http_proxy", 0), *limits]
        )

    def library(self, operation: Operation, values: Values) -> None:
        Method(self._local, operation)(**values)

    def job(self, operation: Operation, values: Values) -> None:
        Method(self._remote, operation).submit(**values).result(values.get("accept", ""))

    def command(self, operation: Operation, values: Values) -> float:
        """Gives the process's peak memory, in MB."""
        words = [SHAPEWISE, operation.group, operation.name, "--quiet"]
        for name, field in operation.fields.items():
            if name in values and name != "accept":
                named = field.is_file or operation.in_path(name) or not operation.runs_as_job
                positional = field is operation.batched or (field.required and named)
                words += ["--" + name.replace("_", "-")] * (not positional) + [_text(values[name])]
        words += ["-o", str(self._folder / f"answer{SUFFIXES[values.get('accept', JSON)]}")]
        return with_peak(words)[1]

    def rest(self, operation: Operation, values: Values) -> None:
        path, fields = operation.http_path, []
        for name, value in values.items():
            if operation.in_path(name):
                path = path.replace(f"{{{name}}}", quote(value))
            elif isinstance(value, Path):
                fields.append((name, (value.name, value.read_bytes())))
            elif name != "accept":
                fields.append((name, (None, _text(value))))
        accept = {"accept": values.get("accept", JSON)}
        answer = self._http.request(operation.http_method, path, files=fields, headers=accept)
        if answer.status_code == httpx.codes.ACCEPTED:
            self._http.get(f"{answer.headers['location']}/events")
            answer = self._http.get(f"{answer.headers['location']}/result", headers=accept)
        answer.raise_for_status()

    def grpc(self, operation: Operation, values: Values) -> None:
        def sent(name: str, value: Any) -> Any:
            if not isinstance(value, Path):
                return value
            content = value.read_bytes()
            return self._upload(content) if operation.fields[name].kind is Kind.UPLOAD else content

        request = operation.build({name: sent(name, value) for name, value in values.items()})
        answer = self._channel.unary_unary(operation.rpc_path)(request.SerializeToString())
        operation.response_type.FromString(answer)

    def _upload(self, content: bytes) -> uploads_pb2.Upload:
        chunks = (
            uploads_pb2.CreateUploadRequest(chunk=content[start : start + _CHUNK])
            for start in range(0, len(content), _CHUNK)
        )
        return uploads_pb2_grpc.UploadServiceStub(self._channel).CreateUpload(chunks)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, dict) else str(value)
