"""The process's one thread pool. `SHAPEWISE_THREADS` bounds the threads one operation uses."""

import contextvars
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

from threadpoolctl import threadpool_limits

from shapewise_core.compute import progress
from shapewise_core.settings import settings

Item = TypeVar("Item")
Result = TypeVar("Result")


def threads() -> int:
    """How many threads one operation may use."""
    return settings().threads


def spans(length: int, *, at_least: int = 1) -> list[tuple[int, int]]:
    """Cut ``range(length)`` into a ``(start, stop)`` per thread, none shorter than `at_least`."""
    count = max(1, min(threads(), length // at_least))
    return list(pairwise(length * index // count for index in range(count + 1)))


def map(
    function: Callable[[Item], Result], items: Iterable[Item], *, stage: str | None = None
) -> list[Result]:
    """``[function(item) for item in items]``, on as many threads as are free.

    The caller works too and never waits for a helper that has not started, so calls may nest and
    a busy pool only means less help. Cancellation is checked before each item. With `stage`, the
    count of finished items is reported as progress.
    """
    waiting = deque(enumerate(items))
    total = len(waiting)
    results: dict[int, Result] = {}

    def work() -> None:
        try:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                progress.check()
                results[index] = function(item)
                if stage is not None:
                    progress.report(stage, len(results), total)
        finally:
            waiting.clear()  # After a failure, the other threads take nothing new.

    # A helper that never starts stays in the pool's queue, and must not keep the items alive.
    shared_work = weakref.proxy(work)
    helpers = [
        _pool().submit(contextvars.copy_context().run, shared_work)
        for _ in range(min(threads(), total) - 1)
    ]
    try:
        work()
    finally:
        failures = [helper.exception() for helper in helpers if not helper.cancel()]
    for failure in failures:
        if failure is not None:
            raise failure
    return [results[index] for index in range(total)]


def confine_libraries() -> None:
    """Hold BLAS and OpenCV to their caller's thread, so that the pool is the whole budget.

    This changes the process, so hosts call it and libraries do not.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threadpool_limits(1, user_api="blas")  # For a BLAS that is already loaded.


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, threads() - 1), thread_name_prefix="kernel")


os.register_at_fork(after_in_child=_pool.cache_clear)
