"""What users do with a collection: add, search, edit, remove, and index it again."""

import json
import secrets
import time
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shapewise_core.arrays import Floats
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError, NotFoundError, TooLargeError
from shapewise_core.media.archives import Archive
from shapewise_core.media.meshes import Mesh, is_mesh_name
from shapewise_mesh_retrieval import outlines
from shapewise_mesh_retrieval.collection import Change, Collection, Entry, Indexer, State
from shapewise_mesh_retrieval.embedding import distances
from shapewise_mesh_retrieval.outlines import Fault, Shape

METADATA_FILE = "metadata.json"
_MOST_METADATA_BYTES = 16_384
_MOST_METADATA_DEPTH = 16
_OUTLINES_AT_ONCE = 256

Metadata = dict[str, Any]


def add(
    collection: Collection, files: Archive, *, first_indexer: Indexer, metadata: Metadata
) -> tuple[list[str], list[Fault]]:
    """Add or replace each mesh in `files` under its path. Gives those added, and those that failed.

    A collection that does not exist yet is made with `first_indexer`. Each shape gets `metadata`,
    and over that its own from a ``metadata.json`` that maps paths to objects.
    """
    names = outlines.mesh_names(files)
    own = _listed_metadata(files, names)
    metadata_of = {name: _checked(metadata | own.get(name, {})) for name in names}
    added: list[str] = []
    faults: list[Fault] = []
    for outcomes in outlines.read_shapes(files, names):
        faults += [outcome for outcome in outcomes if isinstance(outcome, Fault)]
        if shapes := [outcome for outcome in outcomes if isinstance(outcome, Shape)]:
            _put(collection, shapes, first_indexer, metadata_of)
            added += [shape.name for shape in shapes]
    if not added:
        causes = [f"{fault.name}: {fault.cause}" for fault in faults]
        raise InvalidInputError.listing("no mesh could be added", causes)
    return added, faults


def _put(
    collection: Collection,
    shapes: Sequence[Shape],
    first_indexer: Indexer,
    metadata_of: Mapping[str, Metadata],
) -> None:
    progress.check()
    stored = {shape.name: secrets.token_hex(12) for shape in shapes}
    for shape in shapes:
        collection.write_outline(stored[shape.name], shape.outline)

    def decide(state: State) -> Change:
        embedding = (indexer := state.indexer or first_indexer).embedding
        entries = {}
        for shape in shapes:
            earlier = state.entries.get(shape.name)
            metadata = (earlier.metadata if earlier else {}) | metadata_of[shape.name]
            facts = stored[shape.name], shape.vertices, shape.faces, time.time(), metadata
            entries[shape.name] = Entry(*facts, embedding.embed(shape.cues))
        return Change(entries) if state.indexer else Change(entries, whole=True, indexer=indexer)

    collection.commit(decide)


def search(collection: Collection, mesh: Mesh, count: int) -> list[tuple[str, float, Entry]]:
    """The id, distance and entry of the `count` nearest shapes, nearest first."""
    collection.existing()  # Before the time is spent.
    cues = outlines.cues_of(mesh)
    state, indexer = collection.existing()
    return nearest_entries(state, indexer.embedding.embed(cues), count)


def nearest_entries(state: State, vector: Floats, count: int) -> list[tuple[str, float, Entry]]:
    """An exact search: one pass over the vectors."""
    if not state.entries:
        return []
    apart = distances(vector, state.vectors)
    best = np.argpartition(apart, min(count, len(apart)) - 1)[:count]
    found = sorted((float(apart[index]), state.ids[index]) for index in best)
    return [(key, distance, state.entries[key]) for distance, key in found]


def entry_of(collection: Collection, state: State, key: str) -> Entry:
    """The named shape, or an error that says it is not there."""
    if (entry := state.entries.get(key)) is None:
        raise NotFoundError(f"the collection {collection.name} has no mesh {key[:200]!r}")
    return entry


def set_metadata(collection: Collection, key: str, metadata: Metadata) -> Entry:
    """Replace one shape's metadata."""

    def decide(state: State) -> Change:
        return Change({key: entry_of(collection, state, key)._replace(metadata=_checked(metadata))})

    return collection.commit(decide).entries[key]


def remove(collection: Collection, key: str) -> State:
    """Take one shape out."""

    def decide(state: State) -> Change:
        entry_of(collection, state, key)
        return Change({key: None})

    return collection.commit(decide)


def drop(collection: Collection) -> int:
    """Delete the collection. Gives the number of shapes it had."""
    state, _ = collection.existing()
    collection.commit(lambda state: Change({}, whole=True))
    return len(state.entries)


def reindex(collection: Collection, indexer: Indexer) -> State:
    """Switch to another model, all at once. Searches and adds go on meanwhile."""
    vectors: dict[str, Floats] = {}

    def decide(state: State) -> Change:
        collection.existing()
        missing = [entry for entry in state.entries.values() if entry.outline not in vectors]
        for start in range(0, len(missing), _OUTLINES_AT_ONCE):
            entries = missing[start : start + _OUTLINES_AT_ONCE]
            found = {e.outline: content for e in entries if (content := collection.read_outline(e))}
            with progress.portion(start / len(missing), (start + len(entries)) / len(missing)):
                cues = outlines.measure_outlines(list(found.values()))
            vectors.update(zip(found, map(indexer.embedding.embed, cues), strict=True))
        # An outline is missing only if a later change removed its shape, so this one will lose.
        renewed = {
            key: entry._replace(vector=vectors.get(entry.outline, entry.vector))
            for key, entry in state.entries.items()
        }
        return Change(renewed, whole=True, indexer=indexer)

    return collection.commit(decide)


def outlines_of(collection: Collection, keys: Sequence[str]) -> dict[str, bytes]:
    """The outlines of those of these shapes that are still there."""
    entries = collection.existing()[0].entries
    found = {key: collection.read_outline(entries[key]) for key in keys if key in entries}
    return {key: outline for key, outline in found.items() if outline}


def _listed_metadata(files: Archive, names: Sequence[str]) -> dict[str, Metadata]:
    """Paths in a ``metadata.json`` count from its own folder."""
    found: dict[str, Metadata] = {}
    for file in files:
        if file.rpartition("/")[2] != METADATA_FILE:
            continue
        try:
            listed = json.loads(files[file], parse_int=float)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"{file} is not JSON ({error})") from error
        folder = file.removesuffix(METADATA_FILE)
        if isinstance(listed, dict):  # Other programs write files of this name too.
            found |= {
                folder + unicodedata.normalize("NFC", path): own
                for path, own in listed.items()
                if isinstance(own, dict)
            }
    if strangers := sorted(filter(is_mesh_name, found.keys() - set(names))):
        raise InvalidInputError.listing(f"{METADATA_FILE} names meshes that are missing", strangers)
    return found


def _checked(metadata: Metadata) -> Metadata:
    """Whatever is stored must fit in every later answer, over either protocol."""
    try:
        size = len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode())
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"the metadata is not plain JSON ({error})") from error
    if size > _MOST_METADATA_BYTES or _is_deeper(metadata, _MOST_METADATA_DEPTH):
        raise TooLargeError(
            f"a shape's metadata may have {_MOST_METADATA_BYTES:,} bytes of JSON, "
            f"nested {_MOST_METADATA_DEPTH} deep"
        )
    return metadata


def _is_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return not depth or any(_is_deeper(member, depth - 1) for member in members)
