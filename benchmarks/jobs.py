"""How soon jobs start, stop and recover, and whether random kills lose or double any."""

import json
import random
import tempfile
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import TypeVar

import psutil

from benchmarks import bsds500
from benchmarks.alone import peak_megabytes
from benchmarks.serving import Served, shapewise
from benchmarks.workloads import large_jpeg
from shapewise import Client
from shapewise_core.errors import UnavailableError

Result = TypeVar("Result")

PARTS = {"worker": "--queue short", "gateway": " gateway", "Redis": "queue.sock"}
VICTIMS = ("child", *PARTS, "all")


def patiently(action: Callable[[], Result], until: Callable[[Result], object] = bool) -> Result:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            if until(result := action()):
                return result
        time.sleep(0.02)
    raise TimeoutError


def kill(served: Served, victim: str) -> None:
    worker = served.part(PARTS["worker"])
    with suppress(psutil.Error):
        if victim == "child":
            doomed = worker.children() if worker else []
        else:
            doomed = [served.part(PARTS[name]) for name in PARTS if victim in (name, "all")]
        for process in filter(None, doomed):
            process.kill()


def start_latency(client: Client, photo: bytes) -> None:
    delays = []
    for _ in range(50):
        sent = time.time()
        job = client.boundary.detect.submit(photo).wait()
        delays.append(job.started.ToMicroseconds() / 1000 - sent * 1000)
        time.sleep(0.05)
    print(f"submit to start: median {median(delays):.1f} ms, worst {max(delays):.1f} ms")


def cancel_and_recover(served: Served, client: Client) -> None:
    slow = large_jpeg(8000, 6000)

    def started():
        job = client.boundary.detect.submit(slow, model="boost", max_side=8000)
        return patiently(job.refresh, lambda job: job.state == "running")

    def worker_cpu() -> float:
        children = served.part(PARTS["worker"]).children()
        return sum(sum(child.cpu_times()[:2]) for child in children)

    job = started()
    time.sleep(2)
    job.cancel()
    asked, before = time.monotonic(), -1.0
    while abs((now := worker_cpu()) - before) > 0.03:
        before, quiet = now, time.monotonic()
        time.sleep(0.2)
    print(f"cancel to idle: {quiet - asked:.2f} s")

    for victim in ("child", "worker", "all"):
        job = started()
        kill(served, victim)
        killed = time.monotonic()
        patiently(job.refresh, lambda job: job.crashes and job.state == "running")
        print(f"SIGKILL of {victim} to running again: {time.monotonic() - killed:.1f} s")
        job.cancel()
        time.sleep(2)


def large_upload(served: Served, client: Client, photo: bytes) -> None:
    with tempfile.NamedTemporaryFile(suffix=".zip") as file:
        with zipfile.ZipFile(file, "w") as archive:
            for index in range(20):
                archive.writestr(f"{index}.jpg", photo + bytes(100 << 20))
        file.flush()
        start = time.monotonic()
        client.boundary.detect.submit(batch=file.name).cancel()
        seconds, peak = time.monotonic() - start, peak_megabytes(served.part(PARTS["gateway"]).pid)
    print(f"2 GB zip: accepted in {seconds:.1f} s; the gateway's peak is {peak:.0f} MB")


def random_kills(served: Served, client: Client, photos: list[bytes], count: int) -> None:
    chance, kills, over = random.Random(0), Counter[str](), threading.Event()

    def strike() -> None:
        while not over.wait(chance.uniform(0.5, 3)) and kills.total() < 200:
            kill(served, victim := chance.choice(VICTIMS))
            kills[victim] += 1

    expected = [client.boundary.detect(photo).strength for photo in photos]
    known = len(client.jobs.list(page_size=1000).jobs)
    threading.Thread(target=strike, daemon=True).start()
    jobs = []
    for index in range(count):
        photo, key = photos[index % len(photos)], f"job {index}"
        jobs.append(
            patiently(lambda p=photo, k=key: client.boundary.detect.submit(p, idempotency_key=k))
        )
    first_seen = [
        patiently(job.refresh, lambda job: job.HasField("finished")).finished.ToNanoseconds()
        for job in jobs
    ]
    over.set()
    time.sleep(10)  # Time for any stray second run to finish.

    states = Counter(patiently(job.refresh).state for job in jobs)
    ended_again = sum(
        job.finished.ToNanoseconds() != seen for job, seen in zip(jobs, first_seen, strict=True)
    )
    wrong = sum(
        job.state == "succeeded" and job.result().strength != expected[index % len(photos)]
        for index, job in enumerate(jobs)
    )
    listed, token = 0, None
    while token != "":
        page = client.jobs.list(page_size=1000, page_token=token)
        listed, token = listed + len(page.jobs), page.next_page_token
    print(f"{count} jobs under {json.dumps(kills)}: {dict(states)}")
    print(f"  {sum(job.crashes > 0 for job in jobs)} lost a process and ran again")
    for job in jobs:
        if job.state == "failed":
            print(f"  failed: {job.error.detail}")
    print(f"  {wrong} wrong, {ended_again} ended twice, {listed - known - count} extra jobs")


def main() -> None:
    photos = [Path(path).read_bytes() for path in bsds500.photos("test")[:20]]
    with shapewise() as served, Client(served.url, progress=False) as client:
        start_latency(client, photos[0])
        large_upload(served, client, photos[0])
        cancel_and_recover(served, client)
        random_kills(served, client, photos, 1000)


if __name__ == "__main__":
    main()
