"""The shipped symmetry models beside scikit-image's Sato filter and a plain Laplacian.

`quality` is the best F on SYMMAX300's test split, with our thinning for every row. `speed` is on
BSDS500 photos: our times cover decoding, detection, thinning and the polylines, and Sato's its
filter alone, at four scales and in both polarities. `radii` compares the radii of the axes found
with the distance to the outlines that people drew, or that were generated.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from benchmarks import bsds500, drawn_shapes, peers, symmax300
from benchmarks.baselines import laplacian
from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import parallel
from shapewise_core.learning.curve_evaluation import Finder, score
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.ridges import distances
from shapewise_core.media.curve_datasets import CurveExample
from shapewise_core.media.images import read_image
from shapewise_core.settings import settings
from shapewise_core.vision.curve_maps import crests
from shapewise_symmetry.detection import TOLERANCE, Detector, detect, finder, load

PEER = "Sato"


def remembered(find: Finder) -> Finder:
    """The two annotations share their images."""
    maps: dict[bytes, Floats] = {}

    def recall(pixels: Bytes) -> Floats:
        if (key := pixels.tobytes()) not in maps:
            maps[key] = find(pixels)
        return maps[key]

    return recall


def print_quality(detectors: dict[str, Detector]) -> None:
    finders = {name: finder(detector) for name, detector in detectors.items()} | {
        PEER: lambda pixels: crests(peers.sato(pixels)),
        "Laplacian": lambda pixels: crests(laplacian(pixels)),
    }
    sets = [symmax300.for_testing(name) for name in symmax300.ANNOTATIONS]
    print(
        "| Detector | F, per_segmentation | Its threshold | F, human |", "|---" * 4 + "|", sep="\n"
    )
    for name, find in finders.items():
        first, second = map(partial(score, remembered(find), tolerance=TOLERANCE), sets)
        print(f"| {name} | {first.ods:.4f} | {first.best.threshold:.2f} | {second.ods:.4f} |")


def print_speed(detectors: dict[str, Detector], count: int, clock: Callable[[], float]) -> None:
    def whole(detector: Detector, photo: bytes) -> object:
        found = detect(read_image(photo).pixels, detector)
        return found.strength, found.axes()

    print(f"| Threads | Detector | ms | Speed over {PEER} |", "|---" * 4 + "|", sep="\n")
    for threads in (1, 2):
        settings().threads, times = threads, defaultdict(list)
        for photo in (path.read_bytes() for path in bsds500.photos("test")[: count + 1]):
            runs = {name: partial(whole, detector, photo) for name, detector in detectors.items()}
            for name, run in (runs | {PEER: partial(peers.sato, read_image(photo).pixels)}).items():
                start = clock()
                run()
                times[name].append(1000 * (clock() - start))
        medians = {name: np.median(taken[1:]) for name, taken in times.items()}  # One warms up.
        for name, taken in medians.items():
            print(f"| {threads} | {name} | {taken:.1f} | {medians[PEER] / taken:.1f} |")


def radius_errors(detector: Detector, examples: list[CurveExample]) -> np.ndarray:
    """(3, N) ratios to the truth, at points within two pixels of a true axis.

    Of the polylines' radii, of the map of scale, and of the one radius that fits all best.
    """
    rows = []
    for example in examples:
        found = detect(example.pixels, detector)
        to_axis, to_outline = distances(example.curves), distances(example.outlines)
        for axis in found.axes():
            x, y = np.rint(axis.points).astype(int).T
            nearest = to_axis[:, y, x].argmin(axis=0)
            away, depth = to_axis[nearest, y, x], to_outline[nearest, y, x]
            rows.append(np.array([axis.radii, found.scale[y, x], depth + away])[:, away <= 2])
    measured, mapped, true = np.concatenate(rows, axis=1)
    return np.array([measured, mapped, np.full_like(true, np.median(true))]) / np.maximum(true, 1)


def print_radii(detectors: dict[str, Detector]) -> None:
    outlines = {photo.name: photo.curves for photo in bsds500.examples("val")}
    random = np.random.default_rng(1)
    sets = {
        "SYMMAX300 test": [
            CurveExample(one.name, one.pixels, one.curves, outlines[one.name])
            for one in symmax300.for_testing("per_segmentation")[:30]
        ],
        "Generated shapes": [drawn_shapes.scene(random) for _ in range(20)],
    }
    print("Median relative error of the radius")
    print("| Images | Detector | Polylines | Map | One constant |", "|---" * 5 + "|", sep="\n")
    for images, examples in sets.items():
        for name, detector in detectors.items():
            errors = np.median(np.abs(radius_errors(detector, examples) - 1), axis=1)
            print(f"| {images} | {name} | " + " | ".join(f"{one:.0%}" for one in errors) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "speed", "radii"])
    parser.add_argument("--images", type=int, default=20, help="how many to time")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    parallel.confine_libraries()
    cv2.setNumThreads(1)

    detectors = {
        name: load(ModelFile.shipped("shapewise_symmetry", name)) for name in ("default", "mil")
    }
    match options.part:
        case "quality":
            print_quality(detectors)
        case "speed":
            clock = time.process_time if options.cpu_time else time.perf_counter
            print_speed(detectors, options.images, clock)
        case "radii":
            print_radii(detectors)


if __name__ == "__main__":
    main()
