"""What earlier releases stored, in ``tests/stored``, and the questions that are put to it."""

import json
from pathlib import Path

import cv2
import numpy as np

from shapewise_core.learning.model_file import ModelFile

FOLDER = Path(__file__).parents[1] / "stored"
STORE, SAMPLES = FOLDER / "store", FOLDER / "samples"
COLLECTION = "stored"
RECORD_KEY = "shapewise:job:"
QUEUE_KEY = "shapewise:queue:short"


def sample(name):
    return (SAMPLES / name).read_bytes()


def recorded(name):
    return json.loads((FOLDER / "answers" / f"{name}.json").read_text())


def model_path(service, method):
    return STORE / "models" / service / f"stored-{method}" / "1.model"


def model_file(service, method):
    return ModelFile.from_bytes(model_path(service, method).read_bytes())


def kinds():
    """The (service, method) of each stored model."""
    folders = sorted(STORE.glob("models/*/*"))
    return [(path.parent.name, path.name.removeprefix("stored-")) for path in folders]


def ask(client, service, method, model):
    """A model's answer as named numbers of about unit size, which rounding hardly moves."""
    match service:
        case "boundary":
            found = client.boundary.detect(sample("disc.png"), model=model, **_MAP).arrays()
            return {"strength": _pooled(found["strength"], np.max)}
        case "symmetry":
            options = _MAP | {"scale": True}
            found = client.symmetry.detect(sample("bar.png"), model=model, **options).arrays()
            octaves = np.average(np.log2(found["scale"]), weights=found["strength"] + 1e-6)
            return {"strength": _pooled(found["strength"]), "octaves": [float(octaves)]}
        case "detection":
            image = sample("flag.png" if method == "dpm" else "creature.png")
            found = client.detection.detect(image, model=model, max_detections=1).detections
            return {each.label: [each.score / 4, *np.divide(each.box, 100)] for each in found}
        case "facade-parser":
            options = {"model": model, "rectify": False, "accept": "npz"}
            found = client.facade_parser.parse(sample("facade.png"), **options).arrays()
            return dict(zip(found["classes"].tolist(), map(_pooled, found["merits"]), strict=True))
        case "action":
            scores = client.action.recognize(sample("clip.mp4"), model=model).scores
            return {action: [score] for action, score in scores.items()}
        case "mesh-retrieval":
            try:
                client.mesh_retrieval.add("asked", SAMPLES / "meshes", model=model)
                return nearest(client, "asked")
            finally:
                if "asked" in [
                    each.name for each in client.mesh_retrieval.collections().collections
                ]:
                    client.mesh_retrieval.drop("asked")


def nearest(client, collection):
    matches = client.mesh_retrieval.search(collection, sample("query.ply")).matches
    return {match.id: [match.distance] for match in matches}


_MAP = {"thin": False, "accept": "npz"}


def _pooled(plane, pool=np.mean):
    smooth = cv2.GaussianBlur(plane.astype(np.float32), None, 1)
    rows = np.array_split(smooth, 4)
    return [float(pool(cell)) for row in rows for cell in np.array_split(row, 4, axis=1)]
