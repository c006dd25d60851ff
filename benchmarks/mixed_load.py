"""Mixed requests on loopback while models train: statuses, latencies, memory and stray files.

A few callers work without pause, and every half minute a crowd overfills the queue on purpose.
A quarter of the requests repeat an earlier one, a tenth are jobs, and one in twenty is damaged.
"""

import argparse
import os
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from benchmarks import serving, workloads
from benchmarks.workloads import Inputs
from shapewise import Client
from shapewise.client import Method
from shapewise_core.contract.operations import catalogue
from shapewise_core.errors import ShapewiseError

CALLERS, CROWD, QUEUE = 3, 24, 8
CROWD_EVERY_SECONDS = 30
CACHE_BYTES = 64 << 20
"""Small enough to fill early, so that eviction is part of the run."""
PARTS = {
    "gateway": " gateway",
    "services": " host ",
    "short workers": "--queue short",
    "training worker": "--queue training",
    "cache": "cache.sock",
    "queue": "queue.sock",
}


class Load:
    def __init__(self, served: serving.Served, inputs: Inputs, seconds: float) -> None:
        self.client, self.requests = served.client(), workloads.requests(inputs)
        self.trainings = [each for each in workloads.jobs(inputs).items() if "train" in each[0]]
        self.until, self.lock = time.monotonic() + seconds, threading.Lock()
        self.outcomes: Counter[tuple[str, str]] = Counter()
        self.latencies: dict[str, list[float]] = defaultdict(list)

    def running(self) -> bool:
        return time.monotonic() < self.until

    def send(self, title: str, values: dict, kind: str) -> None:
        method, start = Method(self.client, catalogue()[title]), time.perf_counter()
        try:
            method.submit(**values).result() if kind == "job" else method(**values)
            outcome = "200"
        except ShapewiseError as error:
            overloaded = "SHAPEWISE_MAX_WAITING" in str(error)
            expected = overloaded or kind == "damaged"
            outcome = (
                f"{error.http_status} {'queue full' if overloaded else '' if expected else error}"
            )
        with self.lock:
            self.outcomes[kind, outcome] += 1
            if outcome == "200":
                self.latencies[title if kind == "new" else kind].append(time.perf_counter() - start)

    def one(self, dice: random.Random, kind: str, title: str) -> None:
        values = dict(self.requests[title].values)
        name = next(name for name, value in values.items() if isinstance(value, Path))
        content = values[name].read_bytes()
        if kind == "damaged":
            values[name] = content[:40]
        elif kind != "repeated":
            values[name] = unseen(content, dice)
        self.send(title, values, kind)

    def call(self, seed: int) -> None:
        dice = random.Random(seed)
        while self.running():
            [kind] = dice.choices(["new", "repeated", "job", "damaged"], [60, 25, 10, 5])
            self.one(dice, kind, dice.choice(list(self.requests)))

    def crowd(self) -> None:
        dice = random.Random(-1)
        with ThreadPoolExecutor(CROWD) as callers:
            while self.running():
                time.sleep(min(CROWD_EVERY_SECONDS, max(self.until - time.monotonic(), 0)))
                list(
                    callers.map(lambda _: self.one(dice, "crowd", "boundary detect"), range(CROWD))
                )

    def train(self) -> None:
        for title, workload in cycle(self.trainings):
            if not self.running():
                return
            self.send(title, dict(workload.values), "training")


def unseen(content: bytes, dice: random.Random) -> bytes:
    """The same input in other bytes, so that it misses the cache."""
    word = dice.randbytes(8).hex().encode()
    if content.startswith(b"ply"):
        return content.replace(b"element", b"comment " + word + b"\nelement", 1)
    return content + (8 + len(word)).to_bytes(4) + b"free" + word  # To MP4, a box to skip.


def megabytes(process: psutil.Process) -> float:
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 2**20


def held_files(served: serving.Served, scratch: Path) -> int:
    """In the temporary folder, or deleted and still open."""
    count = sum(1 for _ in scratch.rglob("*"))
    for process in served.processes():
        with suppress(OSError):
            links = map(os.readlink, Path(f"/proc/{process.pid}/fd").iterdir())
            count += sum(link.endswith("(deleted)") for link in links)
    return count


def report(load: Load, samples: list[list[float]]) -> None:
    for (kind, outcome), count in sorted(load.outcomes.items()):
        print(f"{count:6} {kind}: {outcome}")
    print("\n| Request | Count | Median, ms | 95% | 99% |", "|---" * 5 + "|", sep="\n")
    for name, times in sorted(load.latencies.items()):
        cells = " | ".join(f"{1000 * each:,.0f}" for each in np.percentile(times, (50, 95, 99)))
        print(f"| {name} | {len(times)} | {cells} |")
    print("\nMedians over each fifth of the run")
    fifths = [np.median(each, axis=0) for each in np.array_split(np.array(samples), 5)]
    names = [*(f"{name}, MB" for name in PARTS), "temporary files", "open descriptors"]
    for name, row in zip(names, np.transpose(fifths), strict=True):
        print(f"{name:22}", *(f"{each:6.0f}" for each in row))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = 60 * parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as name:
        (scratch := Path(name, "scratch")).mkdir()
        inputs, os.environ["TMPDIR"] = Inputs(Path(name, "inputs"), 1), str(scratch)
        with serving.shapewise(max_waiting=QUEUE, cache_bytes=CACHE_BYTES) as served:
            workloads.prepare(inputs, Client(served.url, progress=False))
            before, load, samples = held_files(served, scratch), Load(served, inputs, seconds), []
            parts = [served.part(words) for words in PARTS.values()]
            with ThreadPoolExecutor(CALLERS + 2) as pool:
                callers = [pool.submit(load.call, seed) for seed in range(CALLERS)]
                callers += [pool.submit(load.crowd), pool.submit(load.train)]
                while load.running():
                    descriptors = sum(part.num_fds() for part in parts)
                    samples.append(
                        [*map(megabytes, parts), held_files(served, scratch), descriptors]
                    )
                    time.sleep(3)
            for caller in callers:
                caller.result()
            report(load, samples)
            print(f"Temporary files: {before} before, {held_files(served, scratch)} after")


if __name__ == "__main__":
    main()
