"""The thesis's table 5.1, and its speed-up for the best detections of 20 classes (figure 5.3).

The thesis's baseline combines parts by the scalar generalised distance transform (GDT) of
Felzenszwalb and Huttenlocher. It is timed here beside the vectorised one that Shapewise uses.
"""

import argparse
import time
from collections import defaultdict
from contextlib import contextmanager

import numba
import numpy as np

from benchmarks import detection_data as data
from benchmarks.data import dataset
from shapewise_core.compute import parallel
from shapewise_core.media.images import read_image
from shapewise_detection.dpm.matching import Matcher
from shapewise_detection.dpm.search import Options, Scene
from shapewise_detection.dpm.star import frame_of

THRESHOLDS = (-0.5, -0.7, -1.0)
P_ES = (0.05, 0.01)


@numba.njit(error_model="numpy")
def envelope_rows(scores, a, b):
    """The upper envelope of parabolas along each row, transposed."""
    rows, length = scores.shape
    result = np.empty((length, rows), np.float32)
    apexes, starts = np.empty(length, np.int64), np.empty(length + 1)
    for row in range(rows):
        line, last = scores[row], 0
        apexes[0], starts[0], starts[1] = 0, -np.inf, np.inf
        for q in range(1, length):
            while True:
                p = apexes[last]
                meets = (line[p] - line[q] + a * (q * q - p * p) + b * (q - p)) / (2 * a * (q - p))
                if meets > starts[last]:
                    break
                last -= 1
            last += 1
            apexes[last], starts[last], starts[last + 1] = q, meets, np.inf
        last = 0
        for x in range(length):
            while starts[last + 1] < x:
                last += 1
            move = apexes[last] - x
            result[x, row] = line[apexes[last]] - a * move * move - b * move
    return result


@contextmanager
def clock(totals, name):
    start = time.process_time()
    yield
    totals[name] += time.process_time() - start


def one_model(scene, model, gdt_only=False):
    """Seconds by (row, column) of the table."""
    matcher, seconds = scene.matchers[model], defaultdict(float)
    springs = np.concatenate([each.springs for each in matcher.mixture.components]).astype(float)
    for tick in scene.ticks[model]:
        levels = scene.levels(model, tick)
        frame = frame_of(matcher.star, levels.roots, levels.parts)
        with clock(seconds, ("part terms", "exact")):
            scores = matcher.pieces.scores(levels.roots), matcher.parts.scores(levels.parts)
        planes = np.ascontiguousarray(scores[1].transpose(2, 0, 1))
        with clock(seconds, ("combination", "scalar GDT")):
            for plane, (across, down) in zip(planes, springs, strict=False):
                envelope_rows(envelope_rows(plane, *across), *down)
        with clock(seconds, ("combination", "vector DT")):
            matcher.combine(*scores, levels.later, frame, "exhaustive", THRESHOLDS[0])
        if gdt_only:
            continue
        for threshold in THRESHOLDS:
            with clock(seconds, (threshold, "DTBB")):
                matcher.combine(*scores, levels.later, frame, "branch_and_bound", threshold)
        for p_e in P_ES:
            with clock(seconds, ("part terms", f"lookup, p_e {p_e}")):
                banks = zip((matcher.pieces, matcher.parts), levels.coded, strict=True)
                bounds = [bank.upper_bounds(coded, p_e) for bank, coded in banks]
            for threshold in THRESHOLDS:
                with clock(seconds, (threshold, f"DTBB on lookups, p_e {p_e}")):
                    matcher.combine_bounds(*bounds, levels, frame, threshold, p_e)
                with clock(seconds, (threshold, f"whole cascade, p_e {p_e}")):
                    matcher.match(levels, "cascade", threshold, p_e)
    return seconds


def table(images, matchers):
    """Each image goes to another model, in turn. Pyramid and quantisation are left out."""
    one_model(Scene(images[0][:99, :99], matchers, Options()), 0)
    runs = []
    for index, pixels in enumerate(images):
        scene = Scene(pixels, [matchers[index % len(matchers)]], Options())
        one_model(Scene(pixels[:48, :48], scene.matchers, Options()), 0)  # Makes its tables.
        runs.append(one_model(scene, 0))
    print(f"Table 5.1: ms for one model, mean and deviation over {len(runs)} images")
    for key in sorted(runs[0], key=lambda key: str(key[0]), reverse=True):
        values = 1000 * np.array([run[key] for run in runs])
        print(f"  {key[0]!s:12} {key[1]:28} {values.mean():8.1f} ± {values.std():.1f}")


def best_of_twenty(images, matchers):
    """The time to combine parts, as in the thesis; and that of the whole search."""
    seconds, combine = defaultdict(float), Matcher.combine
    for pixels in images:
        scene = Scene(pixels, matchers, Options())
        for model in range(len(matchers)):
            for (row, column), value in one_model(scene, model, gdt_only=True).items():
                seconds[f"{row}, {column}"] += value
        for best in (1, 10):

            def clocked(*arguments, name=f"combination, DTBB, best {best}"):
                with clock(seconds, name):
                    return combine(*arguments)

            Matcher.combine = clocked
            Scene(pixels, matchers, Options(method="branch_and_bound", max_detections=best)).best()
            Matcher.combine = combine
        with clock(seconds, "whole search, default method, best 1"):
            Scene(pixels, matchers, Options(max_detections=1)).best()
    print(
        f"Best of 20 classes: ms an image over {len(images)} images, and speed-up over scalar GDT"
    )
    for name, value in seconds.items():
        gain = seconds["combination, scalar GDT"] / value
        ratio = f"{gain:5.1f}x" if name.startswith("combination") else ""
        print(f"  {name:38} {1000 * value / len(images):8.1f} {ratio}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5, help="for the table")
    parser.add_argument("--best-images", type=int, default=2, help="for the best of 20")
    arguments = parser.parse_args()
    parallel.confine_libraries()
    matchers = [data.released(name).classes[0] for name in data.voc_classes()]
    paths = sorted(dataset("voc100/JPEGImages").iterdir())
    images = [read_image(path.read_bytes()).pixels for path in paths]
    table(images[: arguments.images], matchers)
    best_of_twenty(images[: arguments.best_images], matchers)


if __name__ == "__main__":
    main()
