import codecs
import json

import numpy as np
import pytest
import trimesh

from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.media.meshes import read_mesh
from shapewise_core.media.npz import encode_npz
from support.server import zipped
from support.solids import creature, exported

MESH = creature(subdivisions=1)
FORMATS = ["obj", "off", "ply", "glb", "stl", "stl_ascii"]


def assert_is_the_mesh(read):
    np.testing.assert_allclose(read.vertices[read.faces], MESH.vertices[MESH.faces], atol=1e-6)


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_told_from_its_content_and_keeps_its_order(kind):
    assert_is_the_mesh(read := read_mesh(exported(MESH, kind)))
    assert kind.startswith("stl") or (read.faces == MESH.faces).all()


@pytest.mark.parametrize("kind", ["obj", "off", "stl_ascii"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: codecs.BOM_UTF8 + text,
        lambda text: text.replace(b" ", b"\t").replace(b"\n", b" \n  "),
    ],
)
def test_text_as_editors_save_it(kind, resave):
    assert_is_the_mesh(read_mesh(resave(exported(MESH, kind))))


def test_an_obj_keeps_its_vertices_whatever_its_materials_and_textures():
    read = read_mesh(
        b"# Mod\xe8le\nmtllib /etc/passwd\nv 0 0 0\nv 1 0 0\nv 9 9 9\nv 0 1 0\nvt 0 0\nvt 1 1\n"
        b"usemtl a\nf -4/1 -3/2 -1/1\nv 0 0 1 # last\nusemtl b\nf 1//1 2//1 -1//1\n"
    )
    assert read.vertices[[2, 4]].tolist() == [[9, 9, 9], [0, 0, 1]]
    assert read.faces.tolist() == [[0, 1, 3], [0, 1, 4]]


def test_an_off_with_its_counts_on_the_first_line():
    assert read_mesh(b"OFF3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n").faces.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    "text",
    [
        b"1.5 2 3\n4 5 -6\n",
        b"x,y,z,red\n1.5,2,3,9\n4,5,-6,9",
        b"2\n1,5;2;3\n4;5;-6",
        b"1,5 2 3\n4 5 -6",
    ],
)
def test_point_clouds(text):
    read = read_mesh(text)
    assert (read.vertices.tolist(), read.faces.shape) == ([[1.5, 2, 3], [4, 5, -6]], (0, 3))


def test_a_scene_is_placed_by_its_transforms():
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), transform=np.diag([-2.0, 1, 1, 1]))
    read = read_mesh(scene.export(file_type="glb"))
    assert trimesh.Trimesh(read.vertices, read.faces).volume == pytest.approx(2)


def test_a_gltf_finds_its_buffers_in_a_zip_and_nowhere_else(tmp_path, monkeypatch):
    files = trimesh.Trimesh(MESH.vertices, MESH.faces, process=False).export(file_type="gltf")
    assert_is_the_mesh(read_mesh(zipped({f"a/{name}": data for name, data in files.items()})))
    monkeypatch.chdir(tmp_path)
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InvalidInputError, match="another file"):
        read_mesh(files["model.gltf"])


def test_arrays():
    assert_is_the_mesh(read_mesh(encode_npz(**vars(MESH))))


@pytest.mark.parametrize("kind", ["off", "ply", "glb", "stl", "stl_ascii"])
def test_truncated_files_are_refused(kind):
    content = exported(MESH, kind)
    with pytest.raises(InvalidInputError, match="truncated"):
        read_mesh(content[: len(content) * 4 // 5])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"words", "not a mesh"),
        (encode_npz(vertices=np.eye(3), faces=[[0, 1, 3]]), "not among"),
    ],
)
def test_other_files_are_refused(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_mesh(content)


@pytest.mark.parametrize(
    "content", [b"OFF\n900000000 1 0\n", json.dumps({"accessors": [{"count": 10**10}]}).encode()]
)
def test_sizes_are_checked_from_the_header(content):
    with pytest.raises(TooLargeError, match="SHAPEWISE_MAX_VERTICES"):
        read_mesh(content)
