"""The smallest sound file or data set in each format that Shapewise reads for itself."""

import io
import json
from functools import cache

import numpy as np
from scipy.io import savemat

from benchmarks import facade_drawings
from shapewise_core.media.box_masks import run_lengths
from shapewise_core.media.class_images import encode_palette_png
from shapewise_core.media.curve_labels import outlines
from shapewise_core.media.images import encode_png
from shapewise_facade_parser.legend import ECP
from support import scenes, solids
from support.stored import sample

REGIONS = np.zeros((64, 64), np.uint8)
REGIONS[8:56, 10:30], REGIONS[20:50, 36:60] = 1, 2
FACADE = facade_drawings.grid(2, 2, pitch=34, bay=36)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def mat(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


def encoded(files):
    return {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}


def box_datasets():
    segmentations = [
        [[10, 8, 30, 8, 30, 56, 10, 56]],
        {"size": [64, 64], "counts": run_lengths(REGIONS == 1, (0, 0), (64, 64))},
        {"size": [64, 64], "counts": [1000, 1000, 2096]},
    ]
    common = {"image_id": 1, "category_id": 4, "bbox": [10, 8, 20, 48], "iscrowd": 0}
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 64, "height": 64}],
        "categories": [{"id": 4, "name": "flag"}],
        "annotations": [common | {"segmentation": each} for each in segmentations],
    }
    voc = """<annotation><filename>a.png</filename><size><width>64</width><height>64</height></size>
        <object><name>flag</name><difficult>0</difficult><bndbox><xmin>11</xmin><ymin>9</ymin>
        <xmax>30</xmax><ymax>56</ymax></bndbox></object></annotation>"""
    cvat = """<annotations><image name="a.png" width="64" height="64">
        <box label="flag" xtl="10" ytl="8" xbr="30" ybr="56"/>
        <polygon label="flag" points="36,20;60,20;60,50.5"/></image></annotations>"""
    yolo = "0 0.31 0.5 0.31 0.75\n0 0.56 0.31 0.94 0.31 0.94 0.78\n"
    labels = {
        "coco": {"boxes.json": json.dumps(coco)},
        "voc": {"Annotations/a.xml": voc, "ImageSets/Main/val.txt": "a\n"},
        "cvat": {"annotations.xml": cvat},
        "yolo": {"labels/a.txt": yolo, "data.yaml": "names:\n  0: flag\n  1: pole\n"},
        "darknet": {"labels/a.txt": yolo, "obj.names": "flag\n"},
        "masks": {"masks/a.png": encode_png(REGIONS), "maps/a.png": encode_png(REGIONS)},
    }
    image = {"images/a.png": sample("disc.png")}
    return {kind: image | encoded(files) for kind, files in labels.items()}


def curve_datasets():
    lines = outlines(REGIONS).astype(np.uint8)
    cells = np.array([{"Boundaries": lines, "Segmentation": REGIONS}] * 2, object)
    labels = {
        "lines": {"labels/a.png": encode_png(255 * lines)},
        "regions": {"masks/a.png": encode_png(REGIONS)},
        "bsds": {"groundTruth/a.mat": mat(groundTruth=cells)},
        "array": {"labels/a.mat": mat(gt=np.dstack([lines, lines]))},
    }
    return {kind: {"images/a.png": sample("disc.png")} | files for kind, files in labels.items()}


def facade_datasets():
    colours = encode_png(ECP.colours[FACADE])
    labels = {
        "grey": {"labels/a.png": encode_png(FACADE), "classes.txt": "window\nwall\n"},
        "palette": {"labels/a.png": encode_palette_png(FACADE, ECP.colours)},
        "cvat": {"labels/a.png": colours, "labelmap.txt": "window:255,0,0::\nwall:255,255,0::\n"},
    }
    image = {"images/a.png": sample("facade.png")}
    return {kind: image | encoded(files) for kind, files in labels.items()}


def action_datasets():
    boxes = {"right/a": [[50, 40, 90, 80], None, [53, 40, 93, 80]], "b.mp4": [50, 40, 90, 80]}
    clips = dict.fromkeys(["right/a.mp4", "down/b.mp4"], sample("clip.mp4"))
    return {"boxes": clips | encoded({"boxes.json": json.dumps(boxes)})}


def merits():
    planes = facade_drawings.certain(FACADE[::2, ::2], 2)
    return {
        "first.npy": npy(planes),
        "bytes.npy": npy(np.uint8(255 * planes.transpose(1, 2, 0))),
        "listed.npz": npz(merits=planes, classes=["window", "wall"]),
        "named.npz": npz(window=planes[0], wall=planes[1]),
        "labels.png": encode_png(FACADE),
    }


def points():
    places = np.array([[3, 4.5], [20, 30]])
    return encoded(
        {
            "table.csv": "# Corners\nid,x,y\n1,3,4.5\n2,20,30\n",
            "comma.csv": "x;y\n3;4,5\n20;30\n",
            "printed.txt": str(places),
            "objects.json": json.dumps({"points": [{"x": 3, "y": 4.5}, [20, 30]]}),
            "columns.json": json.dumps({"x": [3, 20], "y": [4.5, 30]}),
            "array.npy": npy(places),
            "arrays.npz": npz(points=places),
        }
    )


@cache
def calibrated_pair():
    """Two pictures, the first one's camera in each form, and the second one's."""
    images, (camera, other), _ = scenes.wall_and_panel((64, 48))
    parts = {"K": camera[:, :3], "R": np.eye(3), "t": np.array([0, 0, 6.0])}
    cameras = {
        "matrix.txt": "P\n" + "\n".join(" ".join(map(str, row)) for row in camera.tolist()),
        "parts.json": json.dumps({name: part.tolist() for name, part in parts.items()}),
        "matrix.npy": npy(camera),
        "parts.npz": npz(**parts),
    }
    return *map(encode_png, images), encoded(cameras), npy(other)


@cache
def meshes():
    mesh = solids.creature(0, subdivisions=1)
    return {f"a.{kind}": solids.exported(mesh, kind) for kind in ("obj", "off", "ply")} | {
        "a.npz": npz(**vars(mesh))
    }
