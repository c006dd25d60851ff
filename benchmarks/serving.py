"""What the benchmarks of the running platform share."""

import http.client
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from shapewise import Client
from shapewise_core.settings import settings

SHAPEWISE = str(Path(sys.executable).with_name("shapewise"))
UNCACHED = {"cache_bytes": 8, "gateway_cache_bytes": 0}
"""Settings under which no answer fits the cache."""
_BOUNDARY = "benchmark-boundary"


def configure(**values: object) -> None:
    """Change settings for this process and for those that it starts."""
    for name, value in values.items():
        setattr(settings(), name, value)
        os.environ[f"SHAPEWISE_{name.upper()}"] = str(value)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Served:
    process: psutil.Process
    port: int
    grpc_port: int
    seconds_to_ready: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def client(self) -> Client:
        return Client(self.url, progress=False)

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def part(self, words: str) -> psutil.Process | None:
        """The launcher's child whose command line has `words`."""
        for child in self.process.children():
            with suppress(psutil.Error):
                if words in " ".join(child.cmdline()):
                    return child
        return None

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())


@contextmanager
def running(command: list[str], port: int, probe: str, **settings: object) -> Iterator[Served]:
    """A server on loopback, from when `probe` answers 200."""
    environment = os.environ | {f"SHAPEWISE_{k.upper()}": str(v) for k, v in settings.items()}
    start = time.perf_counter()
    process = psutil.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while not _answers(port, probe):
            if process.poll() is not None:
                raise RuntimeError(f"{command} ended")
            time.sleep(0.05)
        yield Served(
            process, port, int(str(settings.get("grpc_port", 0))), time.perf_counter() - start
        )
    finally:
        process.send_signal(signal.SIGINT)
        process.wait()


@contextmanager
def shapewise(**settings: object) -> Iterator[Served]:
    """``shapewise serve`` on a new data folder."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        command = [SHAPEWISE, "serve", "--port", str(port)]
        settings = {"data_dir": folder, "grpc_port": free_port()} | settings
        with running(command, port, "/readyz", **settings) as served:
            yield served


def _answers(port: int, path: str) -> bool:
    with suppress(OSError):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


class Poster:
    """The leanest HTTP client at hand, so that the time measured is the server's."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(
        self, path: str, image: bytes, **headers: str
    ) -> tuple[float, http.client.HTTPMessage]:
        """Milliseconds until the whole answer is in, and its headers."""
        head = (
            f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
        )
        body = head.encode() + image + f"\r\n--{_BOUNDARY}--\r\n".encode()
        headers["Content-Type"] = f"multipart/form-data; boundary={_BOUNDARY}"
        start = time.perf_counter()
        self._connection.request("POST", path, body, headers)
        response = self._connection.getresponse()
        content = response.read()
        milliseconds = (time.perf_counter() - start) * 1000
        if response.status >= 300:
            raise RuntimeError(content)
        return milliseconds, response.headers
