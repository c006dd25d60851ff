"""What the platform adds: to a request, to a cache hit, to start-up, and in each interface."""

import io
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import grpc
from PIL import Image

from benchmarks import bsds500
from benchmarks.serving import (
    SHAPEWISE,
    Poster,
    Served,
    free_port,
    peak_megabytes,
    running,
    shapewise,
)
from shapewise import Client
from shapewise_api.v1 import boundary_pb2, boundary_pb2_grpc

DETECT = "/v1/boundary/detect"
PNG = {"Accept": "image/png"}
_counter = itertools.count()


def unseen(jpeg: bytes) -> bytes:
    """The same picture in other bytes, so that it misses the cache and is then stored."""
    return jpeg + str(next(_counter)).encode()


def milliseconds(action: Callable[[], object], repeats: int) -> float:
    action()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times) * 1000


def mosaic(width: int, height: int) -> bytes:
    """A large JPEG with the detail of real photographs."""
    tiles = itertools.cycle(Image.open(path) for path in bsds500.photos("test"))
    sheet = Image.new("RGB", (width, height))
    for corner in itertools.product(range(0, width, 640), range(0, height, 640)):
        sheet.paste(next(tiles).crop((0, 0, 320, 320)).resize((640, 640)), corner)
    sheet.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def overhead(ours: Served, bare: Served, photo: bytes) -> None:
    posters = {"shapewise": Poster(ours.port), "bare FastAPI": Poster(bare.port)}
    whole: dict[str, list[float]] = {name: [] for name in posters}
    around: dict[str, list[float]] = {name: [] for name in posters}
    for _ in range(400):
        for name, poster in posters.items():
            elapsed, headers = poster.post(DETECT, unseen(photo), **PNG)
            whole[name].append(elapsed)
            around[name].append(elapsed - float(headers["Server-Timing"].partition("dur=")[2]))
    for name in posters:
        print(
            f"miss, {name}: {median(whole[name]):.2f} ms, {median(around[name]):.2f} not computing"
        )
    print(f"added: {median(a - b for a, b in zip(*whole.values(), strict=True)):.2f} ms")


def hit_cost(ours: Served, bare: Served, photo: bytes) -> None:
    cases = {
        "hit, PNG": (ours, DETECT, PNG),
        "hit, JSON": (ours, DETECT, {}),
        "bare decode": (bare, "/decode", {}),
        "bare nothing": (bare, "/nothing", {}),
    }
    for name, (server, path, headers) in cases.items():
        poster = Poster(server.port)
        poster.post(path, photo, **headers)
        before = server.cpu_seconds()
        times = [poster.post(path, photo, **headers)[0] for _ in range(3000)]
        cpu = (server.cpu_seconds() - before) / len(times) * 1000
        print(f"{name}: {cpu:.2f} ms of CPU in all processes, {median(times):.2f} ms")


def interfaces(ours: Served, photo: bytes, repeats: int) -> dict[str, float]:
    poster, client, local = Poster(ours.port), Client(ours.url, progress=False), Client(local=True)
    channel = grpc.insecure_channel(
        f"127.0.0.1:{ours.grpc_port}", [("grpc.max_receive_message_length", -1)]
    )
    stub = boundary_pb2_grpc.BoundaryServiceStub(channel)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "photo.jpg")).write_bytes(photo)
        command = [SHAPEWISE, "boundary", "detect", path, "-o", Path(folder, "edges.png")]
        actions = {
            "library": lambda: local.boundary.detect(photo),
            "REST": lambda: poster.post(DETECT, unseen(photo), **PNG),
            "gRPC": lambda: stub.DetectBoundaries(
                boundary_pb2.DetectBoundariesRequest(image=unseen(photo))
            ),
            "client": lambda: client.boundary.detect(unseen(photo)),
            "job": lambda: client.boundary.detect.submit(photo).result(),
        }
        times = {name: milliseconds(action, repeats) for name, action in actions.items()}
        times["command"] = milliseconds(lambda: subprocess.check_output(command), 3)
    return times


def main() -> None:
    print(f"--help: {milliseconds(lambda: subprocess.check_output([SHAPEWISE, '-h']), 9):.0f} ms")
    photo = min(bsds500.photos("test"), key=lambda path: abs(path.stat().st_size - 70_000))
    small = photo.read_bytes()
    port = free_port()
    uvicorn = [sys.executable, "-m", "uvicorn", "benchmarks.bare_fastapi:app", "--no-access-log"]
    with shapewise():
        pass  # Compiles the kernels.
    with shapewise() as ours, running([*uvicorn, "--port", str(port)], port, "/docs") as bare:
        print(f"ready: {ours.seconds_to_ready:.1f} s")
        overhead(ours, bare, small)
        hit_cost(ours, bare, small)
        if "--short" in sys.argv:
            return
        huge = mosaic(8000, 6000)
        Poster(ours.port).post(DETECT, huge, **PNG)
        peaks = {name: peak_megabytes(ours.part(f" {name}")) for name in ("host", "gateway")}
        print("48 MP peak MB:", {name: round(peak) for name, peak in peaks.items()})
        sizes = {"481x321": (small, 30), "1.5 MP": (mosaic(1500, 1000), 9), "48 MP": (huge, 3)}
        for size, (image, repeats) in sizes.items():
            times = interfaces(ours, image, repeats)
            print(size, ", ".join(f"{name} {ms:.1f} ms" for name, ms in times.items()))


if __name__ == "__main__":
    main()
