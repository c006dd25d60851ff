"""Running a contender in a process of its own, so that the peak memory is its alone.

The process may be another interpreter's. It imports nothing of Shapewise unless the contender does.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

Contender = Callable[[], Callable[..., Any]]
"""Loads what it needs, and gives the function to time. It must be picklable."""

_ONE_THREAD = dict.fromkeys(
    ("SHAPEWISE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class Measured(NamedTuple):
    outputs: list[Any]
    seconds: list[float]
    megabytes: float


def peak_megabytes(process: int) -> float:
    """The most memory that a process has held (Linux)."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def with_peak(command: list[Any]) -> tuple[str, float]:
    """A program's output, and its peak memory by GNU time."""
    done = subprocess.run(["time", "--format=%M", *command], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout, int(done.stderr.split()[-1]) / 1024


def measure(
    contender: Contender, inputs: Iterable[tuple[Any, ...]], python: str = sys.executable
) -> Measured:
    """Call it on each tuple of arguments, on one thread. The first call is made twice."""
    with tempfile.TemporaryFile() as given, tempfile.NamedTemporaryFile() as taken:
        pickle.dump(contender, given)
        for arguments in inputs:
            pickle.dump(arguments, given)
        given.seek(0)
        subprocess.run(
            [python, "-m", __spec__.name, taken.name],
            stdin=given,
            stdout=subprocess.DEVNULL,
            cwd=Path(__file__).parents[1],
            env=os.environ | _ONE_THREAD,
            check=True,
        )
        outputs, seconds, peaks = zip(*_each(taken), strict=True)
    return Measured(list(outputs), list(seconds), peaks[-1])


def operation(title: str, **options: Any) -> Callable[..., Any]:
    """A contender: the operation as the Python client runs it without a server."""
    from shapewise.client import Client, Method
    from shapewise_core.contract.operations import catalogue

    method = Method(Client(local=True, progress=False), catalogue()[title])
    return lambda *files: method(*files, **options)


def _each(file: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError):
        while True:
            yield pickle.load(file)


def _serve() -> None:
    run = pickle.load(sys.stdin.buffer)()
    with Path(sys.argv[1]).open("wb") as taken:
        for index, arguments in enumerate(_each(sys.stdin.buffer)):
            if not index:
                run(*arguments)
            start, output = time.perf_counter(), run(*arguments)
            pickle.dump((output, time.perf_counter() - start, peak_megabytes(os.getpid())), taken)


if __name__ == "__main__":
    _serve()
