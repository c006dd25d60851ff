"""A request for every operation, at a usual size and at ten times that.

The photos are VOC's, on which no boundary, symmetry or descriptor setting was tuned. A large photo
is a mosaic, so that it has the detail of ten.
"""

import itertools
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import trimesh

from benchmarks import bsds500, detection_data, facade_data, jhmdb, shapes
from benchmarks.data import dataset
from shapewise import Client
from shapewise_core.media.video import encode_mp4, read_video
from shapewise_mesh_retrieval.remeshing import refined
from shapewise_mesh_retrieval.surface import Surface

COLLECTION, SCRATCH, TEMPLATE = "library", "scratch", "template"


@dataclass(frozen=True)
class Workload:
    values: Mapping[str, Any]
    """The request's fields. Files are paths."""
    before: Callable[[], object] = lambda: None
    """Puts back what the operation takes away."""


def mosaic(width: int, height: int) -> np.ndarray:
    """BGR, of 500x375 photos."""
    photos = map(cv2.imread, sorted(dataset("voc100/JPEGImages").iterdir()))
    tiles = itertools.cycle(each for each in photos if each.shape[:2] == (375, 500))
    rows = [np.hstack([next(tiles) for _ in range(0, width, 500)]) for _ in range(0, height, 375)]
    return np.vstack(rows)[:height, :width]


def large_jpeg(width: int, height: int) -> bytes:
    return cv2.imencode(".jpg", mosaic(width, height), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def long_clip(clips: list[bytes], size: tuple[int, int], count: int) -> bytes:
    """`count` frames, of the clips one after another."""
    videos = map(read_video, itertools.cycle(clips))
    frames = (frame.pixels for video in videos for frame in video.frames(size, "rgb24"))
    timed = ((n / 30, pixels) for n, pixels in enumerate(itertools.islice(frames, count)))
    return encode_mp4(timed, size)


class Inputs:
    """Writes the files of one size into a folder."""

    def __init__(self, folder: Path, times: int) -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self.times, self.zoom = folder, times, times**0.5

    def file(self, name: str, content: bytes) -> Path:
        (path := self.folder / name).write_bytes(content)
        return path

    def picture(self, name: str, pixels: np.ndarray) -> Path:
        return self.file(name, cv2.imencode(Path(name).suffix, pixels)[1].tobytes())

    def enlarged(self, name: str, source: Path) -> Path:
        return self.picture(name, cv2.resize(cv2.imread(source), None, fx=self.zoom, fy=self.zoom))

    def archive(self, name: str, files: Mapping[str, bytes]) -> Path:
        with zipfile.ZipFile(path := self.folder / name, "w") as archive:
            for member, content in files.items():
                archive.writestr(member, content)
        return path

    def pair(self) -> dict[str, Path]:
        size = round(500 * self.zoom), round(375 * self.zoom)
        turn = cv2.getRotationMatrix2D(np.divide(size, 2), 4, 1.08)
        other = cv2.warpAffine(pixels := mosaic(*size), turn, size)
        return {"image": self.picture("a.jpg", pixels), "other": self.picture("b.jpg", other)}

    def cat(self, pose: int) -> Path:
        mesh = shapes.cats()[pose]
        surface = Surface(mesh.vertices, mesh.faces)
        if self.times > 1:
            surface = refined(surface, 1e-6, most_vertices=self.times * len(mesh.vertices))
        return self.file(f"cat{pose}.ply", _ply(surface))

    def meshes(self) -> Path:
        chosen = shapes.shrec("train")[: 80 * self.times : 4]
        files = {f"{label}/{n}.ply": _ply(mesh) for n, (label, mesh) in enumerate(chosen)}
        return self.archive("meshes.zip", files)

    def outlines(self) -> Path:
        photos = bsds500.photos("train")[: 4 * self.times]
        bsds500.write_download(path := self.folder / "outlines.zip", {"train": photos})
        return path

    def horses(self, count: int) -> Path:
        boxes = dict(itertools.islice(detection_data.horses("train").items(), count))
        files = detection_data.coco("horse", boxes)
        return self.archive(f"horses{count}.zip", files)

    def masks(self) -> Path:
        photos = list(detection_data.horses("train"))[: 4 * self.times]
        masks = [dataset(f"weizmann_horses/masks/{path.stem}.png") for path in photos]
        files = {f"{path.parent.name}/{path.name}": path.read_bytes() for path in photos + masks}
        return self.archive("masks.zip", files)

    def facades(self) -> Path:
        files = facade_data.archive("ecp", "train")
        stems = facade_data.names("ecp", "train")[: 4 * self.times]
        return self.archive("facades.zip", {n: files[n] for n in files if Path(n).stem in stems})

    def clips(self) -> Path:
        files = jhmdb.files("train")
        actions = (
            ("golf", "pullup") if self.times == 1 else ("golf", "pullup", "push", "pick", "run")
        )
        each = 10 * self.times // len(actions)
        names = [[name for name in files if f"/{action}/" in name][:each] for action in actions]
        return self.archive("clips.zip", {name: files[name] for name in itertools.chain(*names)})


def _ply(mesh: Any) -> bytes:
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file_type="ply")


def requests(inputs: Inputs) -> dict[str, Workload]:
    """The operations that answer at once. The collection and the template come from `prepare`."""
    pair, cat, zoom = inputs.pair(), inputs.cat(1), inputs.zoom
    photo = {"image": pair["image"]}
    left, right = (
        inputs.enlarged(f"{side}.png", dataset(f"middlebury/cones/im{side}.png")) for side in "LR"
    )
    facade = facade_data.photo("artdeco", facade_data.names("artdeco", "test")[0])
    tests = [content for name, content in jhmdb.files("test").items() if name.endswith(".mp4")]
    clip = inputs.file("clip.mp4", long_clip(tests[::7], (320, 240), 40 * inputs.times))
    box = [round(zoom * edge) for edge in (50, 50, 400, 330)]
    values = {
        "boundary detect": photo | {"accept": "image/png"},
        "boundary contours": photo,
        "symmetry detect": photo,
        "descriptor describe": photo | {"accept": "application/x-npz"},
        "descriptor match": pair,
        "descriptor flow": pair | {"accept": "application/x-npz"},
        "descriptor stereo": {"image": left, "other": right, "accept": "application/x-npz"},
        "detection detect": photo,
        "detection align": photo | {"model": TEMPLATE, "box": box},
        "facade-parser parse": {"image": inputs.enlarged("facade.jpg", facade)},
        "mesh-retrieval describe": {"mesh": cat, "accept": "application/x-npz"},
        "mesh-retrieval correspond": {"mesh": cat, "other": inputs.cat(2)},
        "mesh-retrieval search": {"name": COLLECTION, "mesh": cat},
        "action recognize": {"video": clip},
    }
    return {title: Workload(each) for title, each in values.items()}


def jobs(inputs: Inputs) -> dict[str, Workload]:
    """The operations that are always jobs. Training is by the methods that need no PyTorch."""
    meshes, sets = inputs.meshes(), {}
    sets["boundary"] = {"dataset": inputs.outlines()}, {}
    sets["symmetry"] = {"dataset": inputs.masks()}, {"method": "mil"}
    sets["detection"] = {"dataset": inputs.horses(6 * inputs.times)}, {}
    sets["facade-parser"] = {"dataset": inputs.facades()}, {"method": "forest"}
    sets["mesh-retrieval"] = {"dataset": meshes}, {}
    sets["action"] = {"dataset": inputs.clips()}, {}
    values = {
        "mesh-retrieval add": {"name": COLLECTION, "meshes": meshes},
        "mesh-retrieval reindex": {"name": COLLECTION},
    }
    for service, (data, options) in sets.items():
        values[f"{service} evaluate"] = data
        values[f"{service} train"] = data | options | {"name": "trained"}
    return {title: Workload(each) for title, each in values.items()}


def bookkeeping(inputs: Inputs, client: Client) -> dict[str, Workload]:
    """The operations that have no size."""
    cat, person = inputs.cat(0), inputs.folder / "person.model"
    client.models.export("detection", "person").save(person)
    shape, model = {"name": SCRATCH, "id": cat.name}, {"service": "detection", "name": SCRATCH}

    def add() -> None:
        client.mesh_retrieval.add(SCRATCH, cat)

    def load() -> None:
        client.models.import_("detection", SCRATCH, person)

    return {
        "detection inspect": Workload({"accept": "image/png"}),
        "facade-parser classes": Workload({}),
        "facade-parser grammars": Workload({}),
        "mesh-retrieval list": Workload({"name": COLLECTION}),
        "mesh-retrieval get": Workload(shape | {"accept": "image/png"}, add),
        "mesh-retrieval update": Workload(shape | {"metadata": {"kind": "cat"}}, add),
        "mesh-retrieval remove": Workload(shape, add),
        "mesh-retrieval collections": Workload({}),
        "mesh-retrieval drop": Workload({"name": SCRATCH}, add),
        "models list": Workload({"service": "detection"}),
        "models get": Workload(model, load),
        "models export": Workload(model | {"accept": "application/zip"}, load),
        "models import": Workload(model | {"file": person}),
        "models delete": Workload(model, load),
    }


def prepare(inputs: Inputs, client: Client) -> None:
    """Store what the requests name."""
    client.mesh_retrieval.add(COLLECTION, inputs.meshes())
    if not any(card.name == TEMPLATE for card in client.models.list("detection").models):
        client.detection.train(inputs.horses(12), name=TEMPLATE, method="aam")
