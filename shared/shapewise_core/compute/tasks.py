"""Work on many items that other workers may share, on this machine or another.

Alone, `spread` is `parallel.map`. Inside a job, idle workers take items too. So a task is a
module-level function, changes nothing outside itself, and takes and gives only named arrays.
"""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from numpy.typing import NDArray

from shapewise_core.compute import parallel

Arrays = Mapping[str, NDArray[Any]]
Task = Callable[[Arrays, Arrays], Arrays]
"""Takes what all items share, and one item."""
Spreader = Callable[[Task, Arrays, Sequence[Arrays], str | None], list[Arrays]]
TaskType = TypeVar("TaskType", bound=Task)

_tasks: dict[str, Task] = {}


def task(function: TaskType) -> TaskType:
    """Allow `function` to be given to `spread`."""
    _tasks[name_of(function)] = function
    return function


def name_of(function: Task) -> str:
    """How another process asks for a task."""
    return f"{function.__module__}:{function.__name__}"


def named(name: str) -> Task:
    """The task that `name_of` named."""
    if name.startswith("shapewise_"):
        importlib.import_module(name.partition(":")[0])
    return _tasks[name]


def spread(
    function: Task, shared: Arrays, items: Sequence[Arrays], *, stage: str | None = None
) -> list[Arrays]:
    """``[function(shared, item) for item in items]``. `items` may load each one when indexed.

    Worth it where an item takes some tens of milliseconds or more.
    """
    return _spreader.get()(named(name_of(function)), shared, items, stage)


def _here(
    function: Task, shared: Arrays, items: Sequence[Arrays], stage: str | None
) -> list[Arrays]:
    return parallel.map(
        lambda index: function(shared, items[index]), range(len(items)), stage=stage
    )


_spreader: ContextVar[Spreader] = ContextVar("spreader", default=_here)


@contextmanager
def spread_by(spreader: Spreader) -> Iterator[None]:
    """Have `spreader` carry out each `spread` inside."""
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)
