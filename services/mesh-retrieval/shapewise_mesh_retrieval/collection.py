"""A durable collection: a log of changes in the store, which every process replays.

``collections/<name>/log/<n>`` is the nth change. Only one writer can create it, so concurrent
changes queue up without a lock, and a change that was acknowledged is on disk. Now and then a
change is written as the whole state; those before it are then emptied, which erases what was
deleted yet keeps their numbers taken. ``shapes/`` holds each shape's outline.
"""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.errors import ConflictError, NotFoundError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.npz import decode_npz, encode_npz
from shapewise_core.runtime.store import Store
from shapewise_mesh_retrieval.embedding import Embedding

FORMAT_VERSION = 1
PREFIX = "collections"
_CHANGES_BETWEEN_WHOLES = 128
_COLLECTIONS_IN_MEMORY = 32


class Entry(NamedTuple):
    """One shape."""

    outline: str
    """The name of its outline in the store."""
    vertices: int
    faces: int
    added: float
    metadata: dict[str, Any]
    vector: Floats


@dataclass(frozen=True)
class Indexer:
    """A collection's own copy of the model that made its vectors."""

    name: str
    content: bytes = field(repr=False)

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding.from_model(ModelFile.from_bytes(self.content))


@dataclass(frozen=True)
class Change:
    """Entries to put in, or with None to take out. A `whole` change replaces all, model too."""

    entries: Mapping[str, Entry | None]
    whole: bool = False
    indexer: Indexer | None = None


@dataclass(frozen=True)
class State:
    """A collection at one moment. One without an `indexer` does not exist."""

    number: int = 0
    last_whole: int = 0
    indexer: Indexer | None = None
    entries: Mapping[str, Entry] = field(default_factory=dict)

    @cached_property
    def ids(self) -> list[str]:
        return sorted(self.entries)

    @cached_property
    def vectors(self) -> Floats:
        """(D, N), in the order of `ids`."""
        return np.array([self.entries[key].vector for key in self.ids], np.float32).T.copy()

    def after(self, changes: Iterable[Change]) -> "State":
        state, entries = self, dict(self.entries)
        for change in changes:
            state = replace(state, number=state.number + 1)
            if change.whole:
                state, entries = replace(state, last_whole=state.number, indexer=change.indexer), {}
            for key, entry in change.entries.items():
                if entry is None:
                    entries.pop(key, None)
                else:
                    entries[key] = entry
        return replace(state, entries=entries)


class Collection:
    """Threads may share one. Use `open_collection`, which keeps the replayed state."""

    def __init__(self, store: Store, name: str) -> None:
        self.name = name
        self._store = store
        self._folder = f"{PREFIX}/{name}"
        self._state = State()
        self._replaying = threading.Lock()

    def latest(self) -> State:
        """With every change acknowledged so far, by any process."""
        with self._replaying:
            while self._exists(self._state.number + 1):
                self._state = self._caught_up(self._state)
            return self._state

    def existing(self) -> tuple[State, Indexer]:
        if (state := self.latest()).indexer is None:
            raise NotFoundError(f"no collection is named {self.name}; adding a mesh makes one")
        return state, state.indexer

    def commit(self, decide: Callable[[State], Change]) -> State:
        """Append the change that `decide` makes of the latest state, asking again after a race."""
        while True:
            before = self.latest()
            change = decide(before)
            after = before.after([change])
            if after.number - after.last_whole > _CHANGES_BETWEEN_WHOLES:
                change = Change(after.entries, whole=True, indexer=after.indexer)
            try:
                self._store.write(self._log_key(after.number), _encode(change), replace=False)
            except FileExistsError:
                continue
            if change.whole:
                for number in range(max(1, before.last_whole), after.number):
                    self._store.write(self._log_key(number), b"")
            for key in before.entries if change.whole else change.entries:
                old, new = before.entries.get(key), after.entries.get(key)
                if old and (new is None or new.outline != old.outline):
                    self._store.delete(self.outline_key(old.outline))
            return after

    def outline_key(self, outline: str) -> str:
        return f"{self._folder}/shapes/{outline}"

    def read_outline(self, entry: Entry) -> bytes | None:
        """None if the shape has been removed since."""
        try:
            return self._store.read(self.outline_key(entry.outline))
        except FileNotFoundError:
            return None

    def write_outline(self, outline: str, content: bytes) -> None:
        self._store.write(self.outline_key(outline), content)

    def _log_key(self, number: int) -> str:
        return f"{self._folder}/log/{number}"

    def _exists(self, number: int) -> bool:
        try:
            self._store.modified(self._log_key(number))
        except FileNotFoundError:
            return False
        return True

    def _caught_up(self, state: State) -> State:
        """Read back from the newest change to `state`, or to a whole one."""
        newest = max(map(int, self._store.names(f"{self._folder}/log")))
        changes: list[Change] = []
        for number in range(newest, state.number, -1):
            if not (content := self._store.read(self._log_key(number))):
                if not self._exists(newest + 1):
                    raise ConflictError(f"the log of the collection {self.name} is damaged")
                return state  # A newer whole change has just emptied it.
            changes.append(_decode(content))
            if changes[-1].whole:
                state = State(number - 1)
                break
        return state.after(reversed(changes))


@lru_cache(maxsize=_COLLECTIONS_IN_MEMORY)
def open_collection(store: Store, name: str) -> Collection:
    """The named collection, which need not exist yet."""
    return Collection(store, name)


def _encode(change: Change) -> bytes:
    kept = {key: entry for key, entry in change.entries.items() if entry is not None}
    header = {
        "format": FORMAT_VERSION,
        "whole": change.whole,
        "model": change.indexer and change.indexer.name,
        "removed": sorted(change.entries.keys() - kept.keys()),
        "entries": {key: entry[:-1] for key, entry in kept.items()},
    }
    return encode_npz(
        header=np.frombuffer(json.dumps(header).encode(), np.uint8),
        model=np.frombuffer(change.indexer.content if change.indexer else b"", np.uint8),
        vectors=np.array([entry.vector for entry in kept.values()], np.float32),
    )


def _decode(content: bytes) -> Change:
    arrays = decode_npz(content)
    header = json.loads(arrays["header"].tobytes())
    if header["format"] > FORMAT_VERSION:
        raise ConflictError("the collection was written by a later release; upgrade Shapewise")
    entries: dict[str, Entry | None] = dict.fromkeys(header["removed"])
    for (key, facts), vector in zip(header["entries"].items(), arrays["vectors"], strict=True):
        entries[key] = Entry._make([*facts, vector])
    indexer = Indexer(header["model"], arrays["model"].tobytes()) if header["model"] else None
    return Change(entries, header["whole"], indexer)
