"""The real service, through the running server."""

import io
import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from benchmarks import shapes
from shapewise import Client
from shapewise_core.errors import InvalidInputError, NotFoundError
from shapewise_core.media.meshes import Mesh
from shapewise_mesh_retrieval import transformations
from shapewise_mesh_retrieval.surface import Surface
from support.server import zipped
from support.solids import as_mesh, creature, exported, shuffled

ROUTE = "/v1/mesh-retrieval/collections"
FORMATS = ["obj", "off", "ply", "glb", "stl"]


@pytest.fixture
def meshes(server):
    with Client(server.url, progress=False) as client:
        yield client.mesh_retrieval


def changed(mesh, name, seed=0):
    surface = Surface(mesh.vertices, mesh.faces)
    copy = getattr(transformations, name)(surface, 0.5, np.random.default_rng(seed))
    return Mesh(copy.vertices, copy.faces)


def zoo(species, poses=1):
    return {
        f"zoo/kind {n}/é {pose}.{FORMATS[n % 5]}": exported(
            changed(creature(n), "scale", pose), FORMATS[n % 5]
        )
        for n in range(species)
        for pose in range(poses)
    }


def test_describe_in_each_type(meshes):
    mesh = creature()
    arrays = meshes.describe((mesh.vertices, mesh.faces), eigenpairs=30, accept="npz").arrays()
    np.testing.assert_equal(meshes.describe(mesh, eigenpairs=30).arrays(), arrays)
    np.testing.assert_equal(arrays["faces"], mesh.faces)
    assert (arrays["descriptors"].shape, arrays["eigenvalues"].shape) == ((642, 16), (30,))
    [shown] = trimesh.load(io.BytesIO(meshes.describe(mesh, accept="glb").content), "glb").dump()
    assert np.ptp(shown.visual.vertex_colors[:, :3], axis=0).min() > 200


def test_correspond_answers_in_the_callers_vertex_order(meshes):
    other, place = shuffled(mesh := creature())
    matches = meshes.correspond(exported(mesh, "stl"), other).arrays()["matches"]
    np.testing.assert_equal(matches, place[mesh.faces.ravel()])
    assert (
        len(
            trimesh.load(
                io.BytesIO(meshes.correspond(mesh, other, accept="glb").content), "glb"
            ).geometry
        )
        == 2
    )


def test_every_sample_file(meshes, datasets):
    paths = [
        p for p in datasets.glob("mesh_formats/*/*") if p.suffix not in (".mtl", ".bin", ".txt")
    ]
    found = {path.name: meshes.describe(path).arrays() for path in paths}
    assert all(
        np.isfinite(one["descriptors"]).all() and one["eigenvalues"][1] > 0
        for one in found.values()
    )
    for first, second in [("fuze.obj", "fuze.ply"), ("spider.obj", "Spider_binary.stl")]:
        ratios = found[first]["eigenvalues"][1:] / found[second]["eigenvalues"][1:]
        assert np.ptp(ratios) < 1e-3 * ratios[0]
    added = meshes.add("samples", datasets / "mesh_formats")
    assert (len(added.added), len(added.failed)) == (len(paths), 0)
    for path in paths[::5]:
        assert meshes.search("samples", path, k=1).matches[0].distance < 1e-6


def test_a_collections_life(server, meshes):
    files = zoo(6)
    first = next(iter(files))
    notes = {
        "zoo/metadata.json": json.dumps({first.removeprefix("zoo/"): {"legs": 4}}),
        "zoo/bad.obj": b"?",
    }
    added = meshes.add("life", zipped(files | notes), metadata={"by": "<me>"})
    assert (added.added, added.skipped) == (sorted(files), ["zoo/metadata.json"])
    assert [fault.file for fault in added.failed] == ["zoo/bad.obj"]

    for change in ("bend", "noise", "holes", "points", "partial"):
        assert meshes.search("life", changed(creature(0), change), k=1).matches[0].id == first
    matches = server.http.post(f"{ROUTE}/life/search", files={"mesh": files[first]}).json()[
        "matches"
    ]
    assert (matches[0]["metadata"], len(matches)) == ({"by": "<me>", "legs": 4}, 6)
    assert matches[0]["distance"] < 1e-6 < matches[1]["distance"] <= matches[2]["distance"]

    page = meshes.list("life", page_size=4)
    rest = meshes.list("life", page_token=page.next_page_token)
    assert [mesh.id for mesh in (*page.meshes, *rest.meshes)] == sorted(files)
    picture = np.asarray(Image.open(io.BytesIO(meshes.get("life", first, accept="png").content)))
    assert picture[0, 0].min() == 255 > picture[128, 128].min()
    assert meshes.update("life", first, {"legs": 3}).json()["metadata"] == {"legs": 3}

    assert server.http.delete(f"{ROUTE}/life/meshes/{first}").json()["size"] == 5
    assert first not in [match.id for match in meshes.search("life", files[first]).matches]
    assert "life" in [collection.name for collection in meshes.collections().collections]
    assert meshes.drop("life").removed == 5
    with pytest.raises(NotFoundError):
        meshes.search("life", files[first])


def test_one_file_is_added_under_its_name(server, meshes, tmp_path):
    box = exported(as_mesh(trimesh.creation.box()), "stl")
    job = server.http.post(f"{ROUTE}/lone/meshes", files={"meshes": ("../boîte.stl", box)}).json()
    assert server.ended(job["id"])["state"] == "succeeded"
    (path := tmp_path / "cat.obj").write_bytes(exported(creature(), "obj"))
    server.run("mesh-retrieval", "add", "lone", path)
    found = json.loads(
        server.run("mesh-retrieval", "search", "lone", path, "--server", server.url).stdout
    )
    assert [match["id"] for match in found["matches"]] == ["cat.obj", "boîte.stl"]
    with pytest.raises(InvalidInputError, match=r"a\.obj: the file is not a mesh"):
        meshes.add("lone", zipped({"a.obj": b"?"}))


@pytest.mark.parametrize("value", ["[" * 60 + "]" * 60, "NaN", "9" * 400, '"\\ud800"'])
def test_metadata_that_no_answer_could_carry_is_refused(meshes, value):
    files = {
        "a.obj": exported(creature(), "obj"),
        "metadata.json": f'{{"a.obj": {{"k": {value}}}}}',
    }
    with pytest.raises(InvalidInputError, match="metadata"):
        meshes.add("refused", zipped(files))


def test_training_on_a_collection_indexes_it_again(meshes):
    meshes.add("trained", zipped(files := zoo(4, poses=2)))
    trained = meshes.train(name="own", collection="trained", supervised=True)
    scores = meshes.evaluate(collection="trained")
    assert (scores.model, scores.map, trained.model) == ("own@1", 1, "own@1")
    assert meshes.search("trained", next(iter(files.values()))).matches[0].distance < 1e-6
    assert meshes.reindex("trained").model == "default@0"


def test_only_the_test_split_is_scored_and_other_files_are_named(meshes):
    files = {
        f"kind {n}/{split}/{pose}.off": exported(changed(creature(n), "scale", pose), "off")
        for n in range(2)
        for pose, split in enumerate(("train", "Testing", "Testing"))
    }
    scores = meshes.evaluate(dataset=zipped(files | {"kind 0/chair.fbx": b"?"}))
    assert (scores.split, scores.queries, set(scores.classes)) == ("test", 4, {"kind 0", "kind 1"})
    assert scores.notes == ["Not used: kind 0/chair.fbx."]
    meshes.add("split", zipped(files))
    assert [meshes.evaluate(collection="split", split=s).queries for s in (None, "all")] == [4, 6]
    with pytest.raises(InvalidInputError, match="at least 8 meshes, not 2"):
        meshes.train(name="leaky", collection="split")


def test_the_shipped_model_on_real_poses(meshes, datasets):
    files = {
        f"{label}/{n}.off": exported(mesh, "off")
        for n, (label, mesh) in enumerate(shapes.shrec("test")[:48])
    }
    assert meshes.evaluate(dataset=zipped(files)).map > 0.97
