"""Request ids, the access log and Prometheus metrics, alike for both protocols."""

import os
import re
import time
from functools import cache

from prometheus_client import Counter, Gauge, Histogram

from shapewise_core.runtime.logs import log

_SECONDS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
_FIT_FOR_HEADERS = re.compile("[A-Za-z0-9_.:/+=-]{1,128}")

REQUESTS = Counter(
    "shapewise_requests", "Requests, by HTTP status.", ("protocol", "operation", "status")
)
REQUEST_SECONDS = Histogram(
    "shapewise_request_seconds", "Time to answer.", ("protocol", "operation"), buckets=_SECONDS
)
COMPUTE_SECONDS = Histogram(
    "shapewise_compute_seconds", "Time inside a service.", ("operation",), buckets=_SECONDS
)
CACHE_LOOKUPS = Counter("shapewise_cache_lookups", "Lookups, by Cache-Status.", ("status",))
QUEUED_JOBS = Gauge("shapewise_queued_jobs", "Jobs and batch files that wait.", ("queue",))
PART_UP = Gauge("shapewise_part_up", "Whether a part answers, as in /readyz.", ("part",))


@cache
def _series(protocol: str, operation: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(protocol, operation, status), REQUEST_SECONDS.labels(protocol, operation)


class Exchange:
    """One request, from its arrival to its line in the log."""

    def __init__(self, protocol: str, offered_id: str | None) -> None:
        fit = offered_id is not None and _FIT_FOR_HEADERS.fullmatch(offered_id)
        self.request_id = offered_id if offered_id and fit else os.urandom(12).hex()
        self.operation = "other"
        self.status = 499  # Until there is an answer: the caller left.
        self._protocol = protocol
        self._start = time.perf_counter()

    def close(self) -> None:
        seconds = time.perf_counter() - self._start
        count, durations = _series(self._protocol, self.operation, self.status)
        count.inc()
        durations.observe(seconds)
        log.info(
            "request",
            request_id=self.request_id,
            protocol=self._protocol,
            operation=self.operation,
            status=self.status,
            ms=round(seconds * 1000, 2),
        )
