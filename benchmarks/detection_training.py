"""Train with default options and score on held-out images, beside dlib and a trivial guess."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import detection_data as data
from shapewise_core.compute import parallel
from shapewise_core.media.images import read_image
from shapewise_core.vision import box_benchmark
from shapewise_core.vision.box_benchmark import Case
from shapewise_detection import detection, evaluation, training
from shapewise_detection.dpm.search import Options

SETS = {
    "pennfudan": lambda: (data.pennfudan("train"), {"test": data.pennfudan("test")}),
    "horses": lambda: (data.horses("train"), {"test": data.horses("test") | data.backgrounds()}),
    "bicycles": lambda: (data.sysu("train", "bicycle"), {"test": data.sysu("test", "bicycle")}),
    "uiuc": lambda: (
        data.uiuc_training(),
        {"single-scale": data.uiuc_test(False), "multi-scale": data.uiuc_test(True)},
    ),
}


def pixels_of(path):
    return read_image(path.read_bytes()).pixels


def shapewise(boxes, keep=None):
    file = training.train(data.coco("object", boxes))
    if keep:
        keep.write_bytes(file.to_bytes())
    return finder(detection.load(file))


def finder(detector):
    options = Options(threshold=evaluation.THRESHOLD)
    return lambda pixels: [(*d.box, d.score) for d in detection.detect(pixels, [detector], options)]


def dlib_hog(boxes, keep=None):
    """dlib takes one box shape, so each box is given the median aspect ratio about its centre.

    It also refuses boxes smaller than its window, which are left out.
    """
    import dlib

    every = np.array([box for each in boxes.values() for box in each], float)
    ratio = np.median((every[:, 2] - every[:, 0]) / (every[:, 3] - every[:, 1]))
    side = min(80, np.percentile(np.sqrt(np.prod(every[:, 2:] - every[:, :2], axis=1)), 10))

    def usable(box):
        return np.sqrt((box[2] - box[0]) * (box[3] - box[1])) >= side

    def reshaped(x0, y0, x1, y1):
        half = np.sqrt((x1 - x0) * (y1 - y0) * np.array([ratio, 1 / ratio])) / 2
        centre = np.array([x0 + x1, y0 + y1]) / 2
        return dlib.rectangle(*np.rint([*(centre - half), *(centre + half - 1)]).astype(int))

    options = dlib.simple_object_detector_training_options()
    options.add_left_right_image_flips, options.C = True, 5
    options.num_threads, options.detection_window_size = parallel.threads(), int(side**2)
    detector = dlib.train_simple_object_detector(
        [pixels_of(path) for path in boxes],
        [[reshaped(*box) for box in each if usable(box)] for each in boxes.values()],
        options,
    )

    def find(pixels):
        run = dlib.fhog_object_detector.run_multiple
        found, scores, _ = run([detector], pixels, upsample_num_times=0, adjust_threshold=-1)
        pairs = zip(found, scores, strict=True)
        return [(r.left(), r.top(), r.right() + 1, r.bottom() + 1, score) for r, score in pairs]

    return find


def middle_of_the_image(boxes, keep=None):
    """The mean training box, as fractions of the image."""
    shares = [
        np.divide(box, np.tile(pixels_of(path).shape[1::-1], 2))
        for path, each in boxes.items()
        for box in each
    ]
    return lambda pixels: [(*np.mean(shares, axis=0) * np.tile(pixels.shape[1::-1], 2), 0)]


def all_point_ap(found, truth):
    cases = []
    for rows, boxes in zip(found, truth.values(), strict=True):
        none = np.zeros(len(boxes), bool)
        cases.append(Case(rows[:, :4], rows[:, 4], np.reshape(boxes, (-1, 4)), none, none))
    return box_benchmark.curve(cases).ap(None)


def recall_at_equal_error(found, truth, multi_scale):
    """UIUC's criterion. Boxes are scored as reported, which is clipped to the image."""
    outcomes = []
    for rows, cars in zip(found, truth.values(), strict=True):
        free = list(cars)
        for x0, y0, x1, y1, score in rows:
            misses = [
                (((y0 + y1) / 2 - row - 0.2 * width) / (0.1 * width)) ** 2
                + (((x0 + x1) / 2 - column - width / 2) / (0.25 * width)) ** 2
                + multi_scale * ((x1 - x0 - width) / (0.25 * width)) ** 2
                for row, column, width in free
            ]
            if hit := min(misses, default=2) <= 1:
                free.pop(int(np.argmin(misses)))
            outcomes.append((-score, hit))
    cars = sum(map(len, truth.values()))  # Recall equals precision after this many detections.
    return sum(hit for _, hit in sorted(outcomes)[:cars]) / cars


def score(find, name, tests):
    for split, truth in tests.items():
        images, start = [pixels_of(path) for path in truth], time.process_time()
        found = [np.array(find(pixels), float).reshape(-1, 5) for pixels in images]
        each = 1000 * (time.process_time() - start) / len(images)
        if name == "uiuc":
            recall = recall_at_equal_error(found, truth, split == "multi-scale")
            print(f"    {split}: recall at equal error {recall:.3f}, {each:.0f} ms each")
        else:
            print(f"    {split}: all-point AP {all_point_ap(found, truth):.3f}, {each:.0f} ms each")


def main():
    trainers = {"shapewise": shapewise, "dlib": dlib_hog, "trivial": middle_of_the_image}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--only", nargs="+", choices=trainers, default=list(trainers))
    parser.add_argument("--keep", type=Path, help="a folder to save the trained models in")
    arguments = parser.parse_args()
    parallel.confine_libraries()
    for name in arguments.sets:
        boxes, tests = SETS[name]()
        for trainer in arguments.only:
            wall, cpu = time.perf_counter(), time.process_time()
            try:
                find = trainers[trainer](boxes, arguments.keep and arguments.keep / f"{name}.model")
            except RuntimeError as refusal:
                print(f"{name}, {trainer}: refused ({' '.join(str(refusal).split())[:120]})")
                continue
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(
                f"{name}, {trainer}: {wall:.0f} s on {parallel.threads()} threads, {cpu:.0f} s CPU"
            )
            score(find, name, tests)


if __name__ == "__main__":
    main()
