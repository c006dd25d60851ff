"""What the platform adds: to a request, to a cache hit and to start-up."""

import itertools
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

from benchmarks import bsds500
from benchmarks.alone import peak_megabytes
from benchmarks.serving import (
    SHAPEWISE,
    Poster,
    Served,
    free_port,
    running,
    shapewise,
)
from benchmarks.workloads import large_jpeg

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
        milliseconds_taken, _ = Poster(ours.port).post(DETECT, large_jpeg(8000, 6000), **PNG)
        peaks = {name: peak_megabytes(ours.part(f" {name}").pid) for name in ("host", "gateway")}
        print(f"48 MP: {milliseconds_taken:.0f} ms; MB", {n: round(p) for n, p in peaks.items()})


if __name__ == "__main__":
    main()
