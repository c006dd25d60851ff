"""How an algorithm says where it is, and learns that it should stop.

Algorithms call `report`, `track` or `check`, and know nothing of who listens: a job record, a
progress bar, or nobody. All three raise `CancelledError` once the answer is no longer wanted.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

from shapewise_core.errors import CancelledError

Item = TypeVar("Item")

Listener = Callable[[str, float], None]
"""Takes the name of the current stage and the fraction of the whole work that is done."""


@dataclass(frozen=True)
class _Watch:
    listener: Listener = lambda stage, fraction: None
    cancelled: Callable[[], bool] = lambda: False
    start: float = 0.0
    stop: float = 1.0

    def overall(self, fraction: float) -> float:
        return self.start + (self.stop - self.start) * fraction


_UNWATCHED = _Watch()
_watch = ContextVar("watch", default=_UNWATCHED)


def check() -> None:
    """Raise if the work has been cancelled."""
    if _watch.get().cancelled():
        raise CancelledError("the work was cancelled")


def report(stage: str, done: float, total: float) -> None:
    """Say that `done` of `total` steps of the enclosing `portion` are finished."""
    check()
    watch = _watch.get()
    watch.listener(stage, watch.overall(done / total if total else 1.0))


def track(items: Collection[Item], stage: str) -> Iterator[Item]:
    """Iterate over `items`, reporting each."""
    for done, item in enumerate(items):
        report(stage, done, len(items))
        yield item
    report(stage, len(items), len(items))


@contextmanager
def portion(start: float, stop: float) -> Iterator[None]:
    """Count the work inside as this part of the enclosing work's time. Portions nest."""
    watch = _watch.get()
    with _watch_with(replace(watch, start=watch.overall(start), stop=watch.overall(stop))):
        yield


def silenced() -> AbstractContextManager[None]:
    """Drop the reports of work that is one item among many. It can still be cancelled."""
    return watching(cancelled=_watch.get().cancelled)


@contextmanager
def watching(
    listener: Listener = _UNWATCHED.listener,
    *,
    cancelled: Callable[[], bool] = _UNWATCHED.cancelled,
) -> Iterator[None]:
    """Hear of the progress made inside, and stop it once `cancelled` returns true."""
    with _watch_with(_Watch(listener, cancelled)):
        yield


@contextmanager
def _watch_with(watch: _Watch) -> Iterator[None]:
    token = _watch.set(watch)
    try:
        yield
    finally:
        _watch.reset(token)
