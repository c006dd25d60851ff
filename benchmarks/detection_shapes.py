"""The detectors of shape on UIUC's cars and on horses, beside the DPM and trivial guesses."""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks import detection_data as data
from benchmarks import detection_scenes as scenes
from benchmarks.detection_speed import opencv, opencv_driver
from benchmarks.detection_training import SETS, all_point_ap, finder, pixels_of, score
from shapewise_core.compute import parallel
from shapewise_core.media.images import encode_png
from shapewise_detection import detection, shape_training, training
from shapewise_detection.dpm.search import Options
from shapewise_detection.shape_training import ShapeRecipe

TRAINERS = {
    "ism": lambda files: shape_training.train(files, "ism"),
    "ism+chamfer": lambda files: shape_training.train(
        files, "ism", recipe=ShapeRecipe(chamfer=True)
    ),
    "hierarchical": lambda files: shape_training.train(files, "hierarchical"),
    "dpm": training.train,
}


def trained(name, files):
    wall, cpu = time.perf_counter(), time.process_time()
    detector = detection.load(TRAINERS[name](files))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"  {name}: trained in {wall:.0f} s on {parallel.threads()} threads, {cpu:.0f} s CPU")
    return detector


def uiuc(methods, _):
    boxes, tests = SETS["uiuc"]()
    for name in methods:
        if "chamfer" not in name:  # The cars have no masks.
            score(finder(trained(name, data.coco("car", boxes))), "uiuc", tests)


def overlap(mask, other):
    return (mask & other).sum() / (mask | other).sum()


def mean_mask_in_true_box(training_paths, test_boxes):
    def cropped(path):
        x, y, width, height = cv2.boundingRect((mask := scenes.mask_of(path)).view(np.uint8))
        return cv2.resize(mask[y : y + height, x : x + width].astype(np.float32), (128, 128))

    mean, overlaps = np.mean(list(map(cropped, training_paths)), axis=0), []
    for path, [(x0, y0, x1, y1)] in test_boxes.items():
        guess = np.zeros_like(truth := scenes.mask_of(path))
        guess[y0:y1, x0:x1] = cv2.resize(mean, (x1 - x0, y1 - y0)) > 0.5
        overlaps.append(overlap(guess, truth))
    return np.mean(overlaps)


def mask_overlap(detector, path):
    """Of the best detection, without the true box."""
    guess = np.zeros_like(truth := scenes.mask_of(path))
    for found in detection.detect(pixels_of(path), [detector], Options(max_detections=1)):
        x0, y0, x1, y1 = found.region.corners
        guess[y0:y1, x0:x1] = found.region.mask()
    return overlap(guess, truth)


def cascade_milliseconds(peers, pictures):
    """OpenCV's, with its model of cars."""
    with tempfile.TemporaryDirectory() as folder, opencv_driver(peers) as driver:
        paths = [Path(folder, f"{index}.png") for index in range(len(pictures))]
        for path, pixels in zip(paths, pictures, strict=True):
            path.write_bytes(encode_png(pixels))
        return 1000 * np.mean(opencv(driver, "car", paths).seconds)


def horses(methods, peers):
    paths, test, backgrounds = (
        list(data.horses("train")),
        data.horses("test"),
        list(data.backgrounds()),
    )
    half = len(backgrounds) // 2
    pictures, boxes = scenes.in_clutter(list(test), backgrounds[half:])
    truth = dict(enumerate(boxes))
    middle = np.array([[*np.multiply(scenes.CANVAS, 0.3), *np.multiply(scenes.CANVAS, 0.7), 0]])
    print(f"  mean mask in the true box: IoU {mean_mask_in_true_box(paths, test):.3f}")
    print(f"  a box in the middle: AP in clutter {all_point_ap([middle] * len(boxes), truth):.3f}")
    if peers:
        print(f"  OpenCV's DPM cascade: {cascade_milliseconds(peers, pictures[::10]):.0f} ms")
    for name in methods:
        find = finder(detector := trained(name, scenes.horse_files(paths, backgrounds[:half])))
        start = time.process_time()
        found = [np.array(find(pixels)).reshape(-1, 5) for pixels in pictures]
        each = 1000 * (time.process_time() - start) / len(pictures)
        print(f"    AP in clutter {all_point_ap(found, truth):.3f}, {each:.0f} ms at 500x375")
        if name.startswith("ism"):
            print(f"    mask IoU {np.mean([mask_overlap(detector, path) for path in test]):.3f}")


def main():
    sets = {"uiuc": uiuc, "horses": horses}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=sets)
    parser.add_argument("--only", nargs="+", choices=TRAINERS, default=list(TRAINERS))
    parser.add_argument("--peers", type=Path, help="the folder of opencv_dpm.cpp")
    arguments = parser.parse_args()
    parallel.confine_libraries()
    for name in arguments.sets:
        print(name)
        sets[name](arguments.only, arguments.peers)


if __name__ == "__main__":
    main()
