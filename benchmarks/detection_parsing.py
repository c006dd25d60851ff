"""The hierarchical model on SYSU's shapes beside the DPM, and A* beside Knuth's derivation."""

import argparse
import time

import numpy as np

from benchmarks import detection_data as data
from benchmarks import detection_scenes as scenes
from benchmarks.detection_shapes import trained
from benchmarks.detection_training import all_point_ap, finder, middle_of_the_image, pixels_of
from shapewise_core.compute import parallel
from shapewise_core.vision.boxes import overlaps
from shapewise_detection.hierarchical import a_star, knuth
from shapewise_detection.hierarchical.model import MOST_OBJECTS

CLASSES = ("airplane", "bicycle", "car", "motorbike")
METHODS = ("hierarchical", "dpm", "trivial")
FALSE_PER_IMAGE = (0.3, 0.4)


def detection_rates(found, truth):
    """The share of the objects found before each number of false positives is exceeded."""
    outcomes = []
    for rows, boxes in zip(found, truth.values(), strict=True):
        free = np.ones(len(boxes))
        for score, shared in zip(
            rows[:, 4], overlaps(rows[:, :4], np.reshape(boxes, (-1, 4))), strict=True
        ):
            if hit := (shared * free >= 0.5).any():
                free[np.argmax(shared * free)] = 0
            outcomes.append((score, hit))
    hits = np.array([hit for _, hit in sorted(outcomes, key=lambda each: -each[0])], bool)
    objects, false = sum(map(len, truth.values())), np.cumsum(~hits) / len(truth)
    return [hits[false <= allowed].sum() / objects for allowed in FALSE_PER_IMAGE]


def sysu(arguments):
    for label in arguments.classes:
        boxes, truth = data.sysu("train", label), data.sysu("test", label)
        print(label)
        for name in arguments.only:
            if name == "trivial":
                find = middle_of_the_image(boxes)
            else:
                find = finder(trained(name, data.coco(label, boxes)))
            found = [np.array(find(pixels_of(path)), float).reshape(-1, 5) for path in truth]
            rates = " and ".join(f"{rate:.3f}" for rate in detection_rates(found, truth))
            print(f"    {name}: {rates} at {FALSE_PER_IMAGE}, AP {all_point_ap(found, truth):.3f}")


def compare(shape, pictures):
    """Both parsers find the best object; and A* also all above the model's own threshold."""
    grammar, rows = shape.model.grammar, []
    for pixels in (pictures[0][:60, :120], *pictures):  # The first compiles the kernels.
        atlas, start = shape.model.atlas_of(pixels), time.process_time()
        [best], coarse, fine = a_star.parse(grammar, atlas, -np.inf, 1)
        middle, optimum = time.process_time(), knuth.lightest_derivation(grammar, atlas)
        seconds = middle - start, time.process_time() - middle
        every = a_star.parse(grammar, atlas, shape.threshold, MOST_OBJECTS).fine_structures
        same = best.root == optimum.root and abs(best.score - optimum.score) < 1e-4
        rows.append((same, optimum.structures, coarse, fine, every, *seconds))
    same, oracle, coarse, fine, every, fast, slow = np.array(rows[1:]).T
    print(f"    the same optimum in {same.sum():.0f} of {len(pictures)} pictures")
    print(f"    Knuth: {oracle.mean():,.0f} structures, {1000 * slow.mean():.0f} ms")
    print(
        f"    A*: {coarse.mean():,.0f} coarse, {fine.mean():,.0f} fine, {1000 * fast.mean():.0f} ms"
    )
    ratios = oracle / (coarse + fine)
    print(f"    {oracle.sum() / (coarse + fine).sum():.1f}x fewer; at least {ratios.min():.1f}x")
    print(f"    A* for all objects above the threshold: {every.mean():,.0f} fine")


def search(_):
    print("UIUC cars")
    [cars] = trained("hierarchical", data.coco("car", data.uiuc_training())).shapes
    compare(cars, list(map(pixels_of, list(data.uiuc_test(False))[::17])))
    print("horses in clutter")
    backgrounds = list(data.backgrounds())
    half = len(backgrounds) // 2
    files = scenes.horse_files(list(data.horses("train")), backgrounds[:half])
    pictures, _ = scenes.in_clutter(list(data.horses("test"))[:3], backgrounds[half:])
    compare(trained("hierarchical", files).shapes[0], pictures[:3])


def main():
    parts = {"sysu": sysu, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--classes", nargs="+", choices=CLASSES, default=CLASSES)
    parser.add_argument("--only", nargs="+", choices=METHODS, default=METHODS)
    arguments = parser.parse_args()
    parallel.confine_libraries()
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
