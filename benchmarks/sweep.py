"""Every operation through every interface: at two sizes, on one thread and on two.

Nothing is cached. The command's time includes starting Python, and its peak memory (by GNU time) is
the column MB. The job column stands for the operations on jobs and uploads.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import serving, workloads
from benchmarks.interfaces import Interfaces
from benchmarks.workloads import Inputs, Workload
from shapewise import Client
from shapewise_core.compute import parallel
from shapewise_core.contract.operations import Operation, catalogue
from shapewise_core.settings import settings

COLUMNS = ("library", "rest", "grpc", "job", "command")
ENOUGH_SECONDS = 1.0
MOST_REPEATS = 5
LONG_SECONDS = 4.0
"""Longer work is timed only as a command and as a job: its own spread hides the interfaces'."""


def seconds(call: Callable[[], object], workload: Workload) -> float:
    """The median of as many calls as fit the time. The first is dropped if there are more."""
    times: list[float] = []
    while len(times) <= MOST_REPEATS and sum(times[1:]) < ENOUGH_SECONDS:
        workload.before()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > LONG_SECONDS:
            break
    return median(times[1:] or times)


def cells(interfaces: Interfaces, operation: Operation, workload: Workload) -> list[str]:
    peaks: list[float] = []
    calls = {
        name: partial(getattr(interfaces, name), operation, dict(workload.values))
        for name in COLUMNS
    }
    times = {"job": seconds(calls["job"], workload)} if operation.runs_as_job else {}
    times["command"] = seconds(lambda: peaks.append(calls["command"]()), workload)
    if times.get("job", 0) < LONG_SECONDS:
        times |= {name: seconds(calls[name], workload) for name in ("library", "rest", "grpc")}
    shown = [f"{1000 * times[name]:,.0f}" if name in times else "" for name in COLUMNS]
    return [*shown, f"{peaks[-1]:,.0f}"]


def sweep(folder: Path, times: int, threads: int, only: str) -> None:
    serving.configure(threads=threads)
    inputs, client = Inputs(folder / f"{times}x", times), Client(local=True, progress=False)
    workloads.prepare(inputs, client)
    cases = workloads.requests(inputs) | workloads.jobs(inputs)
    if (times, threads) == (1, 1):
        cases |= workloads.bookkeeping(inputs, client)
        ours = {title for title, op in catalogue().items() if op.group not in ("jobs", "uploads")}
        if missing := ours - cases.keys():
            raise SystemExit(f"benchmarks/workloads.py has no request for {missing}")
    with serving.shapewise(data_dir=settings().data_dir, **serving.UNCACHED) as served:
        interfaces = Interfaces(served, folder)
        for title, workload in cases.items():
            if re.search(only, title):
                row = cells(interfaces, catalogue()[title], workload)
                print(f"| `{title}` | {times}x | {threads} | {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the operations' names")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    parallel.confine_libraries()
    print("| Operation | Size | Threads | Library | REST | gRPC | Job | Command | MB |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        serving.configure(data_dir=Path(folder, "data"))
        for times in options.sizes:
            for threads in options.threads:
                sweep(Path(folder), times, threads, options.only)


if __name__ == "__main__":
    main()
