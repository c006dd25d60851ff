"""Add the fixtures that are missing: ``PYTHONPATH=tests:. python tests/stored/make.py``.

The fixtures stand for what users stored with a release, so none is ever made again or edited.
Their data is drawn by the tests' own generators. To keep them small, the networks are tiny and
random, and all other weights are rounded to a few bits after training.
"""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from redis import Redis

from benchmarks import facade_drawings
from shapewise import Client
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_core.media.images import encode_png
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.merits.models import configuration
from support import clips, creatures, part_models, ribbons, shapes, solids, stored
from support.server import Server, zipped

CLASSES = ["window", "wall"]
WAYS = {"right": (45, 0), "down": (0, 45)}


def pictures(files):
    return zipped({name: encode_png(pixels) for name, pixels in files.items()})


def facade(number):
    labels = facade_drawings.grid(2, 2, pitch=32 + 2 * number, bay=36)
    return facade_drawings.photo(labels, seed=number), labels


def facades():
    files = {}
    for number in range(3):
        files[f"images/{number}.png"], files[f"labels/{number}.png"] = facade(number)
    return pictures(files)


def actions():
    """Twelve clips with boxes are enough to learn where actors are without the shipped model."""
    files, boxes = {}, {}
    for action, velocity in WAYS.items():
        corners = [clips.corner(velocity, frame / 30) for frame in range(15)]
        for seed in range(6):
            name = f"{action}/{seed}.mp4"
            files[name] = clips.encoded(clips.scene(velocity, seed=2 * seed))
            boxes[name] = [[*at, *(at + clips.SIDE)] for at in corners]
    return zipped(files | {"boxes.json": json.dumps(boxes)})


def mesh(seed):
    return solids.exported(solids.creature(seed, subdivisions=2), "ply")


def samples():
    random = np.random.default_rng(99)
    images = {
        "disc": shapes.disc_among_scratches(99, 64).pixels,
        "bar": ribbons.bar(9, shape=(96, 112), ink=140, paper=100)[0],
        "flag": part_models.scene(99, ["flag"])[0][:, :112],
        "creature": creatures.picture(random, (130, 160), ((80, 65), 100))[0],
        "facade": facade(1)[0],
    }
    return {
        **{f"{name}.png": encode_png(pixels & 0xFC) for name, pixels in images.items()},
        **{f"meshes/{name}.ply": mesh(seed) for seed, name in enumerate(["a", "b", "kin/c"])},
        "query.ply": mesh(1),
        "clip.mp4": clips.encoded(clips.scene(WAYS["right"], seed=50, seconds=0.3)),
    }


def tiny_network(service, inputs, outputs, **config):
    architecture = Architecture(
        inputs=inputs,
        outputs=outputs,
        widths=(16, 16),
        encoder_blocks=(0, 1),
        decoder_blocks=(0, 0),
    )
    network = Network.untrained(architecture)
    network.weights["head.weight"] *= 8  # So that the answer varies with the picture.
    card = Card(summary="Random weights.")
    return ModelFile(service, "net", network.arrays(), network.config() | config, card)


def recipes(client):
    def trained(service, dataset, **options):
        getattr(client, service.replace("-", "_")).train(dataset=dataset, name="new", **options)
        return ModelFile.from_bytes(client.models.export(service, "new").content)

    def by_shape(method, **options):
        dataset = zipped(creatures.dataset(12, maps=True))
        return lambda: trained("detection", dataset, method=method, **options)

    flags = zipped(part_models.coco_files(range(24), ["flag"]))
    return {
        ("boundary", "net"): lambda: tiny_network("boundary", 3, 1, threshold=0.4),
        ("boundary", "boost"): lambda: trained(
            "boundary", pictures(shapes.labelled_files(range(6))), method="boost"
        ),
        ("symmetry", "net"): lambda: tiny_network("symmetry", 3, 3, threshold=0.4),
        ("symmetry", "mil"): lambda: trained(
            "symmetry", pictures(ribbons.masked_bars(range(6))), method="mil"
        ),
        ("detection", "dpm"): lambda: trained("detection", flags, components=1, parts=2),
        ("detection", "ism"): by_shape("ism", chamfer=True, transfer="labels"),
        ("detection", "aam"): by_shape("aam", modes=1),
        ("detection", "hierarchical"): by_shape("hierarchical"),
        ("facade-parser", "net"): lambda: tiny_network(
            "facade-parser", 4, 2, **configuration(Legend.of(CLASSES), 64, "toy")
        ),
        ("facade-parser", "forest"): lambda: trained(
            "facade-parser", facades(), method="forest", classes=CLASSES
        ),
        ("mesh-retrieval", "bags"): lambda: trained(
            "mesh-retrieval", zipped({f"{seed}.ply": mesh(seed) for seed in range(8)})
        ),
        ("action", "parts"): lambda: trained("action", actions()),
    }


def shrunk(file):
    """Large arrays keep five bits of their largest value, and their type."""

    def rounded(array):
        if array.dtype.kind != "f" or array.size < 700 or array.min() > 0 or not array.any():
            return array
        step = 2.0 ** (np.ceil(np.log2(np.abs(array).max().item())) - 5)
        return (np.rint(array / step) * step + 0).astype(array.dtype)

    arrays = {name: rounded(array) for name, array in file.arrays.items()}
    return replace(file, arrays=arrays, plot=file.plot and encode_png(np.eye(4, dtype=np.uint8)))


def keep(server, folder):
    shutil.copytree(server.store / folder, stored.STORE / folder)


def record(name, answer):
    short = json.loads(json.dumps(answer), parse_float=lambda text: round(float(text), 4))
    write(stored.FOLDER / "answers" / f"{name}.json", f"{json.dumps(short)}\n".encode())


def write(path, content):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def add_models(server, client):
    for (service, method), make in recipes(client).items():
        if not stored.model_path(service, method).exists():
            client.models.import_(service, name := f"stored-{method}", shrunk(make()).to_bytes())
            record(f"{service}.{method}", stored.ask(client, service, method, name))
            keep(server, f"models/{service}/{name}")


def add_collection(server, client):
    """Its log holds a change of each sort."""
    meshes, name = client.mesh_retrieval, stored.COLLECTION
    meshes.add(name, stored.SAMPLES / "meshes", model="stored-bags", metadata={"shelf": 3})
    meshes.update(name, "b.ply", {"colour": "bleu pâle", "tags": [1, None]})
    meshes.remove(name, "a.ply")
    record("collection", {"nearest": stored.nearest(client, name), **meshes.list(name).json()})
    keep(server, f"collections/{name}")


def add_jobs(server, client):
    """One that has ended, and one that was still waiting when the server was upgraded."""

    def keep_job(state):
        job = client.boundary.detect.submit(stored.sample("disc.png"), model="stored-net")
        if state == "succeeded":
            record("job", {"job": job.wait().status.id, "result": job.result().json()})
        with Redis(unix_socket_path=server.socket("queue")) as queue:
            write(stored.FOLDER / "jobs" / f"{state}.json", queue.get(stored.RECORD_KEY + job.id))
        keep(server, f"jobs/{job.id}")

    keep_job("succeeded")
    workers = server.part("short").children()
    for worker in workers:
        worker.suspend()
    keep_job("queued")
    for worker in workers:
        worker.resume()


def main():
    for name, content in samples().items():
        write(stored.SAMPLES / name, content)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        if stored.STORE.exists():
            shutil.copytree(stored.STORE, server.store, dirs_exist_ok=True)
        with Client(server.url) as client:
            add_models(server, client)
            if not (stored.STORE / "collections").exists():
                add_collection(server, client)
            if not (stored.STORE / "jobs").exists():
                add_jobs(server, client)


if __name__ == "__main__":
    main()
