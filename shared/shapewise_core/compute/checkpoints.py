"""Named sets of arrays that outlive a crash, so that long training resumes where it was.

Outside a job nothing is kept: `load` finds nothing and `save` does nothing.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from numpy.typing import NDArray

from shapewise_core.media.npz import decode_npz, encode_npz


class Keeper(Protocol):
    """Where the checkpoints of one piece of work live. `put` replaces atomically."""

    def get(self, name: str) -> bytes | None: ...
    def put(self, name: str, content: bytes) -> None: ...


_keeper: ContextVar[Keeper | None] = ContextVar("keeper", default=None)


def load(name: str) -> dict[str, NDArray[Any]] | None:
    """What an earlier attempt at the same work saved under `name`."""
    keeper = _keeper.get()
    if keeper is None or (content := keeper.get(name)) is None:
        return None
    return decode_npz(content)


def save(name: str, arrays: Mapping[str, Any]) -> None:
    """Keep `arrays` under `name`, in place of what was there."""
    if (keeper := _keeper.get()) is not None:
        keeper.put(name, encode_npz(**arrays))


@contextmanager
def kept_by(keeper: Keeper) -> Iterator[None]:
    """Send the checkpoints of the work inside to `keeper`."""
    token = _keeper.set(keeper)
    try:
        yield
    finally:
        _keeper.reset(token)
