"""Eigenpairs beside pyFM and LaPy, search in a large collection, and a million-vertex scan."""

import contextlib
import io
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import trimesh

from benchmarks import peers, shapes
from benchmarks.alone import peak_megabytes
from benchmarks.serving import SHAPEWISE
from shapewise_core.compute.parallel import confine_libraries
from shapewise_core.media.meshes import Mesh
from shapewise_core.runtime.registry import shipped_models
from shapewise_core.runtime.store.folder import FolderStore
from shapewise_mesh_retrieval import indexing, outlines
from shapewise_mesh_retrieval.collection import Change, Collection, Entry, Indexer
from shapewise_mesh_retrieval.description import describe
from shapewise_mesh_retrieval.remeshing import refined
from shapewise_mesh_retrieval.surface import Surface


def timed(action: Callable[[], object], repeats: int) -> tuple[float, object]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return median(times), result


def subdivided(mesh: Mesh, times: int) -> Mesh:
    vertices, faces = mesh.vertices, mesh.faces
    for _ in range(times):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    return Mesh(vertices, faces.astype(np.int32))


def spectra() -> None:
    cat = shapes.cats()[0]
    for mesh, repeats in ((cat, 7), (subdivided(cat, 2), 1)):
        describe(cat, kind="hks")
        ours, found = timed(lambda m=mesh: describe(m, kind="hks"), repeats + 2)
        print(f"{len(mesh.vertices):,} vertices: Shapewise {ours:.3f} s, repair included")
        for name, peer in (("pyFM", peers.pyfm), ("LaPy", peers.lapy)):
            with contextlib.redirect_stdout(io.StringIO()):
                seconds, values = timed(lambda m=mesh, p=peer: p(m.vertices, m.faces), repeats)
            error = np.abs(found.eigenvalues[1:] / np.sort(values)[1:] - 1).max()
            print(
                f"  {name} {seconds:.3f} s ({seconds / ours:.1f}x); eigenvalues within {error:.0e}"
            )


def large_search() -> None:
    indexer = Indexer("default@0", shipped_models("mesh-retrieval")["default"].read_bytes())
    seconds, cues = timed(lambda: outlines.cues_of(shapes.cats()[0]), 5)
    query = indexer.embedding.embed(cues)
    views = np.random.default_rng(0).normal(size=(100_000, 2, len(query) // 2))
    vectors = (views / np.linalg.norm(views, axis=2, keepdims=True)).reshape(len(views), -1)
    entries = {f"{n}.obj": Entry("", 0, 0, 0, {}, vector) for n, vector in enumerate(vectors)}
    with tempfile.TemporaryDirectory() as folder:
        store = FolderStore(Path(folder))
        Collection(store, "large").commit(lambda _: Change(entries, whole=True, indexer=indexer))
        collection = Collection(store, "large")
        first, _ = timed(lambda: indexing.nearest_entries(collection.latest(), query, 10), 1)
        later, _ = timed(lambda: indexing.nearest_entries(collection.latest(), query, 10), 50)
    print(f"100,000 random vectors: search {later * 1000:.1f} ms ({first:.1f} s to open)")
    print(f"  describing a 7,207-vertex query: {seconds * 1000:.0f} ms")


def large_scan() -> None:
    """Through the command line, so that the peak is that of adding the scan."""
    fine = subdivided(shapes.cats()[0], 3)
    finer = refined(Surface(fine.vertices, fine.faces), 1e-6, most_vertices=10**6)
    scan = trimesh.Trimesh(finer.vertices, finer.faces, process=False)
    for kind in ("ply", "stl", "obj"):
        with tempfile.TemporaryDirectory() as folder:
            scan.export(path := Path(folder, f"scan.{kind}"))
            command = [SHAPEWISE, "mesh-retrieval", "add", "scans", path, "--data-dir", folder]
            start, process, peak = (
                time.perf_counter(),
                psutil.Popen(command, stdout=subprocess.PIPE),
                0.0,
            )
            while process.poll() is None:
                with contextlib.suppress(IndexError):  # It has just ended.
                    peak = peak_megabytes(process.pid)
                time.sleep(0.05)
            added = json.load(process.stdout)["added"]
            seconds = time.perf_counter() - start
        print(f"{added}, {len(scan.vertices):,} vertices: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    confine_libraries()
    spectra()
    large_search()
    large_scan()
