"""The one reader of meshes and point clouds, which keeps the file's vertex order. And glTF out."""

import codecs
import io
import json
import re
import struct
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from shapewise_core.arrays import Bools, Bytes, Doubles, Ints
from shapewise_core.errors import InvalidInputError, ShapewiseError
from shapewise_core.media.archives import Archive
from shapewise_core.media.gltf import self_contained
from shapewise_core.media.npz import read_npy
from shapewise_core.settings import check_limit, settings

MESH_SUFFIXES = frozenset((".glb", ".gltf", ".npz", ".obj", ".off", ".ply", ".stl", ".xyz"))

_NUMBER = rb"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
_POINT = re.compile(rb"(?m)^[ \t]*%s(?:[ \t,;]+%s){2}" % (_NUMBER, _NUMBER))
# A file arrives without its name, so its first bytes tell its format. The first match counts.
_SIGNATURES = {
    "glb": re.compile(rb"\AglTF"),
    "zip": re.compile(rb"\APK\x03\x04"),
    "ply": re.compile(rb"\A\s*ply\s", re.IGNORECASE),
    "gltf": re.compile(rb"\A\s*\{"),
    "stl_ascii": re.compile(rb"\A\s*solid.*?facet", re.IGNORECASE | re.DOTALL),
    "off": re.compile(rb"(?m)^[ \t]*(?:ST)?C?N?OFF(?![A-Za-z])"),
    "obj": re.compile(rb"(?m)^[ \t]*v[ \t]"),
    "xyz": _POINT,
}
_PLY_ELEMENT = re.compile(rb"element\s+(vertex|face)\s+(\d+)")
_HEAD_BYTES = 1 << 16
_STL_HEADER, _STL_TRIANGLE = 84, 50
_FACES_PER_VERTEX = 3  # A surface has 2; this leaves room for duplicates.


@dataclass(frozen=True)
class Mesh:
    """As the file has it, however dirty. Polygons are cut into triangles."""

    vertices: Doubles
    """(N, 3). An STL file has three for each triangle; a scene has its parts' in turn, placed."""
    faces: Ints
    """(M, 3) indices. A point cloud has none."""

    @property
    def finite_vertices(self) -> Bools:
        return np.asarray(np.isfinite(self.vertices).all(axis=1))


def read_mesh(content: bytes) -> Mesh:
    """Read OBJ, OFF, PLY, STL, glTF, GLB or XYZ, alone or zipped; or an npz like a `Mesh`."""
    if not content:
        raise InvalidInputError("the file is empty")
    content = content.removeprefix(codecs.BOM_UTF8)
    kind = _format_of(content)
    name = kind.removesuffix("_ascii").upper()
    try:
        vertices, faces = _read_zip(content) if kind == "zip" else _load(content, kind)
        vertices, faces = np.asarray(vertices, np.float64), np.asarray(faces).reshape(-1, 3)
    except (ShapewiseError, MemoryError):
        raise
    except Exception as error:  # Each parser has errors of its own.
        raise InvalidInputError(
            f"the {name} file is truncated or damaged ({str(error)[:200]})"
        ) from error
    if vertices.ndim != 2 or vertices.shape[1] != 3 or not len(vertices):
        raise InvalidInputError(f"the {name} file holds no 3D points")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise InvalidInputError(f"a face names a vertex that is not among the {len(vertices):,}")
    return Mesh(vertices, faces.astype(np.int32))


def is_mesh_name(name: str) -> bool:
    """Whether a file's name is that of a mesh."""
    return PurePosixPath(name).suffix.lower() in MESH_SUFFIXES


def encode_glb(parts: list[tuple[Mesh, Bytes]]) -> bytes:
    """A binary glTF scene of meshes or point clouds, each with (N, 3) vertex colours."""
    import trimesh

    scene = trimesh.Scene()
    for mesh, colours in parts:
        if len(mesh.faces):
            shape = trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=colours, process=False)
            scene.add_geometry(shape)
        else:
            scene.add_geometry(trimesh.PointCloud(mesh.vertices, colours))
    return bytes(trimesh.exchange.gltf.export_glb(scene))


def _format_of(content: bytes) -> str:
    triangles = int.from_bytes(content[_STL_HEADER - 4 : _STL_HEADER], "little")
    if len(content) == _STL_HEADER + triangles * _STL_TRIANGLE:
        return "stl"
    head = content[:_HEAD_BYTES].replace(b"\r", b"\n")
    for kind, signature in _SIGNATURES.items():
        if signature.search(head) and (kind in ("glb", "zip", "ply") or b"\0" not in head):
            return kind
    raise InvalidInputError(
        "the file is not a mesh, or is a truncated binary STL; "
        "the formats read are OBJ, OFF, PLY, STL, glTF, GLB and XYZ"
    )


def _check_size(vertices: int, faces: int = 0) -> None:
    check_limit("max_vertices", vertices, "the mesh has {} vertices")
    check_limit("max_vertices", faces // _FACES_PER_VERTEX, "the mesh has faces for {} vertices")


def _read_zip(content: bytes) -> tuple[Any, Any]:
    files = Archive.from_zip(io.BytesIO(content), in_memory=True)
    if "vertices.npy" not in files:
        if len(names := [name for name in files if is_mesh_name(name)]) != 1:
            raise InvalidInputError(f"the zip holds {len(names)} meshes, not one")
        content = self_contained(names[0], files).removeprefix(codecs.BOM_UTF8)
        return _load(content, _format_of(content))
    vertices, faces = (
        read_npy(files[name]) if name in files else np.zeros((0, 3), int)
        for name in ("vertices.npy", "faces.npy")
    )
    if faces.dtype.kind not in "iu" or faces.shape[1:] != (3,):
        raise InvalidInputError(f"faces must be (M, 3) integers, not {faces.dtype} {faces.shape}")
    _check_size(len(vertices), len(faces))
    return vertices, faces


def _load(content: bytes, kind: str) -> tuple[Any, Any]:
    import trimesh  # A third of a second, which a server's start need not spend.

    if kind in ("glb", "gltf"):
        _check_gltf(content, kind)
    elif kind == "ply":
        counts = dict(_PLY_ELEMENT.findall(content[:_HEAD_BYTES].lower()))
        _check_size(int(counts.get(b"vertex", 0)), int(counts.get(b"face", 0)))
    elif kind in _TIDY:
        # Only ASCII matters in these. Names and comments may be in any encoding.
        content = content.decode("ascii", "ignore").encode().replace(b"\r\n", b"\n")
        content = _TIDY[kind](content.replace(b"\r", b"\n"))
    # With no path and no resolver, trimesh has nowhere to look for the files that this one names.
    scene = trimesh.load_scene(
        io.BytesIO(content),
        kind,
        process=False,
        maintain_order=True,
        skip_materials=True,
        fix_texture=False,
    )
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    parts = [(transform, scene.geometry[name]) for transform, name in placed]
    surfaces = [part for part in parts if len(getattr(part[1], "faces", ()))]
    parts = surfaces or [part for part in parts if len(part[1].vertices)]
    # STL repeats each vertex for every triangle, so only its faces tell its size.
    distinct = 0 if kind.startswith("stl") else sum(len(shape.vertices) for _, shape in parts)
    _check_size(distinct, sum(len(shape.faces) for _, shape in surfaces))
    vertices, faces, count = [np.zeros((0, 3))], [np.zeros((0, 3), np.int64)], 0
    for transform, shape in parts:
        vertices.append(trimesh.transform_points(shape.vertices, transform))
        if surfaces:
            mirrored = np.linalg.det(transform[:3, :3]) < 0
            faces.append(shape.faces[:, :: -1 if mirrored else 1] + count)
        count += len(shape.vertices)
    return np.concatenate(vertices), np.concatenate(faces)


def _check_gltf(content: bytes, kind: str) -> None:
    if kind == "glb":
        (length,) = struct.unpack_from("<I", content, 12)
        content = content[20 : 20 + length]
    document = json.loads(content)
    if any(
        not part.get("uri", "data:").startswith("data:") for part in document.get("buffers", ())
    ):
        raise InvalidInputError(
            "the glTF keeps its geometry in another file; send both in a zip, or export one GLB"
        )
    for extension in document.get("extensionsRequired", ()):
        if "compression" in extension:
            raise InvalidInputError(f"the glTF uses {extension}; export it without compression")
    for accessor in document.get("accessors", ()):
        _check_size(0, accessor["count"] // 3)


def _tidy_obj(text: bytes) -> bytes:
    """Positions and faces alone. trimesh would split vertices by material and texture."""
    _check_size(text.startswith(b"v ") + text.count(b"\nv "), text.count(b"\nf "))
    lines = re.findall(rb"(?m)^[ \t]*([vf][ \t][^#\n]*)", text.replace(b"\\\n", b" "))
    seen = 0
    for index, line in enumerate(lines):
        if line.startswith(b"v"):
            seen += 1
        elif b"-" in line:  # Counts back from the last vertex so far.
            corners = (int(corner.partition(b"/")[0]) for corner in line.split()[1:])
            lines[index] = b"f " + b" ".join(
                b"%d" % (n if n > 0 else seen + 1 + n) for n in corners
            )
    _check_size(seen, len(lines) - seen)
    return re.sub(rb"/\S*", b"", b"\n".join(lines).replace(b"\t", b" "))


def _tidy_off(text: bytes) -> bytes:
    """trimesh would take a file that stops short among its faces for a whole one."""
    found = re.finditer(rb"(?m)^[ \t]*([^#\s][^#\n]*)", _SIGNATURES["off"].split(text, 1)[1])
    vertices, faces = map(int, (counts := next(found)[1]).split()[:2])
    _check_size(vertices, faces)
    lines = [counts, *(line[1] for line in islice(found, vertices + faces))]
    if len(lines) <= vertices + faces:
        raise ValueError(f"it has {len(lines) - 1} of {vertices + faces} lines")
    return b"\n".join([b"OFF", *lines])


def _tidy_xyz(text: bytes) -> bytes:
    """The first three columns, without the titles and counts that exporters put above them."""
    if re.search(rb"\d,\d", text[:_HEAD_BYTES]) and re.search(
        rb"\d[ \t;]+-?\d", text[:_HEAD_BYTES]
    ):
        text = text.replace(b",", b".")  # Commas cannot be both the separator and the decimal mark.
    if text.count(b"\n") >= (most := settings().max_vertices):
        _check_size(sum(1 for _ in islice(_POINT.finditer(text), most + 1)))
    return b"\n".join(_POINT.findall(text)).replace(b",", b" ").replace(b";", b" ")


def _tidy_stl(text: bytes) -> bytes:
    if b"endsolid" not in text[-_HEAD_BYTES:].lower():
        raise ValueError("it has no endsolid")
    return text


_TIDY = {"stl_ascii": _tidy_stl, "obj": _tidy_obj, "off": _tidy_off, "xyz": _tidy_xyz}
