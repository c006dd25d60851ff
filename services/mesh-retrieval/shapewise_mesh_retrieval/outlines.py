"""Shapes as `tasks.spread` and the store take them: files in, outlines and cues out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapewise_core.compute import progress, tasks
from shapewise_core.compute.tasks import Arrays
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.archives import Archive
from shapewise_core.media.gltf import self_contained
from shapewise_core.media.meshes import Mesh, is_mesh_name, read_mesh
from shapewise_core.media.npz import decode_npz, encode_npz
from shapewise_mesh_retrieval.cues import Cues, measure, outline
from shapewise_mesh_retrieval.surface import Surface, repair

_FILES_AT_ONCE = 256
_BYTES_AT_ONCE = 256 << 20


@dataclass(frozen=True)
class Shape:
    """A file that could be read."""

    name: str
    vertices: int
    faces: int
    outline: bytes
    cues: Cues


@dataclass(frozen=True)
class Fault:
    """A file that could not."""

    name: str
    cause: str


def packed_outline(mesh: Mesh) -> bytes:
    """Cues are always measured on this stored form, so a shape is at distance 0 from itself."""
    surface = outline(repair(mesh).surface)
    faces = surface.faces.astype(np.min_scalar_type(len(surface.vertices)))
    return encode_npz(vertices=surface.vertices.astype(np.float32), faces=faces)


def unpacked(content: bytes) -> Surface:
    """The outline in what `packed_outline` gave."""
    arrays = decode_npz(content)
    return Surface(arrays["vertices"].astype(np.float64), arrays["faces"].astype(np.int32))


def cues_of(mesh: Mesh) -> Cues:
    """What retrieval measures on a mesh."""
    return measure(unpacked(packed_outline(mesh)))


def mesh_names(files: Archive) -> list[str]:
    """The meshes among materials, textures and notes. A lone file counts whatever its name."""
    if not (names := list(files) if len(files) == 1 else list(filter(is_mesh_name, files))):
        raise InvalidInputError("no file is named as a mesh is: OBJ, OFF, PLY, STL, glTF, GLB, XYZ")
    return names


def other_names(files: Archive) -> list[str]:
    """The files that `mesh_names` leaves out."""
    return sorted(set(files) - set(mesh_names(files)))


def read_shapes(files: Archive, names: Sequence[str]) -> Iterator[list[Shape | Fault]]:
    """Read and measure the named files, a few hundred at a time."""
    done = 0
    while done < len(names):
        outcomes: list[Shape | Fault] = []
        items: dict[str, Arrays] = {}
        size, start = 0, done
        while done < len(names) and len(items) < _FILES_AT_ONCE and size < _BYTES_AT_ONCE:
            name, done = names[done], done + 1
            try:
                items[name] = {"content": np.frombuffer(self_contained(name, files), np.uint8)}
                size += len(items[name]["content"])
            except InvalidInputError as error:
                outcomes.append(Fault(name, str(error)))
        with progress.portion(start / len(names), done / len(names)):
            results = tasks.spread(_read, {}, list(items.values()), stage="measuring shapes")
        yield outcomes + [_outcome(*pair) for pair in zip(items, results, strict=True)]


def read_all(files: Archive, names: Sequence[str]) -> Iterator[Shape]:
    """`read_shapes`, for work that needs every file: it ends by listing any that are at fault."""
    faults = []
    for outcomes in read_shapes(files, names):
        faults += [f"{one.name}: {one.cause}" for one in outcomes if isinstance(one, Fault)]
        yield from (one for one in outcomes if isinstance(one, Shape))
    if faults:
        raise InvalidInputError.listing("some meshes cannot be used", faults)


def measure_outlines(contents: Sequence[bytes]) -> list[Cues]:
    """The cues of stored outlines."""
    items = [{"content": np.frombuffer(content, np.uint8)} for content in contents]
    return [
        Cues(**result) for result in tasks.spread(_measure, {}, items, stage="measuring shapes")
    ]


@tasks.task
def _read(shared: Arrays, item: Arrays) -> Arrays:
    try:
        mesh = read_mesh(item["content"].tobytes())
        packed = {"content": np.frombuffer(packed_outline(mesh), np.uint8)}
        sizes = np.array([len(mesh.vertices), len(mesh.faces)])
        return {**packed, "sizes": sizes, **_measure(shared, packed)}
    except InvalidInputError as error:
        return {"fault": np.array(str(error))}


@tasks.task
def _measure(shared: Arrays, item: Arrays) -> Arrays:
    return vars(measure(unpacked(item["content"].tobytes())))


def _outcome(name: str, result: Arrays) -> Shape | Fault:
    if "fault" in result:
        return Fault(name, str(result["fault"]))
    cues = dict(result)
    vertices, faces = cues.pop("sizes").tolist()
    return Shape(name, vertices, faces, cues.pop("content").tobytes(), Cues(**cues))
