"""Each service alone on one thread: its memory when ready, and the cost of a usual request."""

import tempfile
import timeit
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from benchmarks import alone, serving, workloads
from shapewise.client import Method
from shapewise_core.contract.operations import catalogue

ROUNDS = 5
USUAL = (
    "action recognize",
    "boundary detect",
    "descriptor match",
    "detection detect",
    "facade-parser parse",
    "mesh-retrieval describe",
    "symmetry detect",
)


def row(title: str, workload: workloads.Workload) -> str:
    operation = catalogue()[title]
    settings = {"services": operation.group, "threads": 1} | serving.UNCACHED
    with serving.shapewise(**settings) as served, served.client() as client:
        host = served.part(" host ").pid
        ready = psutil.Process(host).memory_info().rss / 2**20
        call = partial(Method(client, operation), **workload.values)
        seconds = median(timeit.repeat(call, number=1, repeat=ROUNDS))
        figures = 1000 * seconds, ready, alone.peak_megabytes(host)
    return f"| `{title}` | {' | '.join(f'{each:.0f}' for each in figures)} |"


def main() -> None:
    print("| Request | ms | MB when ready | MB at most |", "|---" * 4 + "|", sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        requests = workloads.requests(workloads.Inputs(Path(folder), 1))
        for title in USUAL:
            print(row(title, requests[title]), flush=True)


if __name__ == "__main__":
    main()
