"""``shapewise serve`` in real processes, on loopback ports of its own."""

import io
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import grpc
import httpx
import psutil

SHAPEWISE = [sys.executable, "-m", "shapewise"]
PARTS = {
    "gateway": " gateway",
    "host": " host ",
    "short": "--queue short",
    "training": "--queue training",
    "cache": "cache.sock",
    "queue": "queue.sock",
}


# Below the ports that the kernel hands out, and apart from those of other test processes.
_PORTS = itertools.count(10_000 + os.getpid() % 50 * 400)


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def eventually(condition, seconds=60):
    """The first true value of `condition`. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in files.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    """Keyword arguments are settings; `environment` holds any other variables."""

    def __init__(self, folder, *arguments, environment=None, **settings):
        self.folder, self.arguments = folder, arguments
        settings = {
            "port": free_port(),
            "grpc_port": free_port(),
            "data_dir": folder / "data",
        } | settings
        self.environment = {
            **os.environ,
            **{f"SHAPEWISE_{name.upper()}": str(value) for name, value in settings.items()},
            **(environment or {}),
        }
        self.store = settings["data_dir"] / "store"
        self.url = f"http://127.0.0.1:{settings['port']}"
        self.grpc_address = f"127.0.0.1:{settings['grpc_port']}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def start(self):
        with (self.folder / "log").open("a") as log:
            announced = self.log().count("is ready")
            self.process = subprocess.Popen(
                [*SHAPEWISE, "serve", *self.arguments], env=self.environment, stdout=log, stderr=log
            )
        eventually(lambda: self.log().count("is ready") > announced or self.process.poll(), 900)
        assert self.process.poll() is None, self.log()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def ready(self):
        return self.http.get("/readyz").status_code == 200

    def channel(self):
        return grpc.insecure_channel(self.grpc_address, [("grpc.enable_http_proxy", 0)])

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def part(self, name):
        def find():
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error):
                    if PARTS[name] in " ".join(child.cmdline()):
                        return child
            return None

        return eventually(find)

    def socket(self, part):
        return self.part(part).net_connections("unix")[0].laddr

    def run(self, *words, check=True):
        """A command line, with this server's settings."""
        done = subprocess.run(
            [*SHAPEWISE, *map(str, words)], env=self.environment, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def job(self, job_id):
        return self.http.get(f"/v1/jobs/{job_id}").json()

    def ended(self, job_id, seconds=120):
        return eventually(lambda: (job := self.job(job_id)).get("finished") and job, seconds)

    def log_lines(self):
        return [json.loads(line) for line in self.log().splitlines() if line.startswith("{")]
