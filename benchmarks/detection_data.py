"""The public detection sets, as the COCO archives that a user would upload."""

import json
import re
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import dataset
from shapewise_core.media.images import image_size
from shapewise_detection import detection


def released(name):
    """An imported detector: ``car`` from voc-release5, or ``car.xml`` in OpenCV's format."""
    path = f"opencv/{name}" if name.endswith(".xml") else f"voc-release5/{name}_final.mat"
    return detection.load(detection.read_model((dataset("dpm_models") / path).read_bytes()))


def voc_classes():
    paths = sorted(dataset("dpm_models/voc-release5").glob("*_final.mat"))
    return [path.stem.removesuffix("_final") for path in paths if "inria" not in path.name]


def coco(label, boxes_by_path):
    """The files of a data set of one class, from each image's [x0, y0, x1, y1] boxes."""
    files, images, annotations = {}, [], []
    for number, (path, boxes) in enumerate(boxes_by_path.items(), 1):
        files[name := f"images/{path.name}"] = path.read_bytes()
        width, height = image_size(files[name])
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for x0, y0, x1, y1 in boxes:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 1,
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": (x1 - x0) * (y1 - y0),
                    "iscrowd": 0,
                }
            )
    document = {"images": images, "annotations": annotations}
    document["categories"] = [{"id": 1, "name": label}]
    return files | {"instances.json": json.dumps(document).encode()}


def pennfudan(split):
    root, boxes = dataset("pennfudan"), {}
    for stem in (root / f"{split}.txt").read_text().split():
        text = (root / "Annotation" / f"{stem}.txt").read_text()
        found = np.array(re.findall(r"\((\d+), (\d+)\) - \((\d+), (\d+)\)", text), int)
        boxes[root / "images" / f"{stem}.jpg"] = (found - [1, 1, 0, 0]).tolist()
    return boxes


def horses(split):
    root, boxes = dataset("weizmann_horses"), {}
    for stem in (root / f"{split}.txt").read_text().split():
        x, y, w, h = cv2.boundingRect(cv2.imread(root / "masks" / f"{stem}.png", 0))
        boxes[root / "images" / f"{stem}.jpg"] = [[x, y, x + w, y + h]]
    return boxes


def backgrounds():
    """VOC 2007 pictures without people, road vehicles or mammals."""
    root = dataset("voc2007_trainval")
    names = (root / "negatives.txt").read_text().split()
    return {root / "images" / f"{Path(name).stem}.jpg": [] for name in names}


def sysu(split, label):
    """One class's boxes, with the other classes' pictures as background."""
    root = dataset("sysu_shapes")
    document = json.loads((root / f"{split}.json").read_text())
    paths = {image["id"]: root / image["file_name"] for image in document["images"]}
    boxes = {path: [] for path in paths.values()}
    for each in document["annotations"]:
        if (path := paths[each["image_id"]]).parent.name == label:
            x, y, w, h = each["bbox"]
            boxes[path].append([x, y, x + w, y + h])
    return boxes


def uiuc_training():
    paths = sorted(dataset("uiuc_cars/TrainImages").iterdir())
    return {path: [[0, 0, 100, 40]] if path.name.startswith("pos") else [] for path in paths}


def uiuc_test(multi_scale):
    """Each test image's cars as (row, column, width) of the top-left corner."""
    suffix, root, cars = "_Scale" * multi_scale, dataset("uiuc_cars"), {}
    for line in (root / f"trueLocations{suffix}.txt").read_text().strip().splitlines():
        number, _, rest = line.partition(":")
        places = [[*map(int, each.split(",")), 100][:3] for each in re.findall(r"\((.*?)\)", rest)]
        cars[root / f"TestImages{suffix}" / f"test-{number}.png"] = places
    return cars
