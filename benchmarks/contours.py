"""Contour grouping: its speed beside the thesis's LP, closure, and its effect on precision.

`speed` takes 200 contours from BSDS500 test images with each solver, in CPU time, and `agreement`
compares their first contours on more. `circles` closes broken circles among clutter. `precision`
scores a strong and a weak detector on the test split, before and after grouping.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice

import cv2
import numpy as np

from benchmarks import bsds500
from benchmarks.baselines import Gradient
from shapewise_boundary import detection
from shapewise_boundary.contours import segments
from shapewise_boundary.contours.grouping import Contour, group
from shapewise_core.compute import parallel
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import read_image
from shapewise_core.settings import settings
from shapewise_core.vision import polylines
from shapewise_core.vision.curve_benchmark import count_matches, summarise

RADIUS, CENTRE = 100, np.array([240, 160])
RECALLS = (0.1, 0.3, 0.5, 0.7)


def broken_circle(random: np.random.Generator, gaps: int, clutter: int) -> np.ndarray:
    """An edge map of a circle less 30% of its length, in gaps of uneven size, and random lines."""
    edges = np.zeros((321, 481), np.uint8)
    shares = random.uniform(0.5, 1.5, (gaps, 2))
    turns = (shares / shares.sum(axis=0) * [0.7, 0.3]).cumsum()
    angles = 2 * np.pi * (np.append(0, turns[:-1]) + random.random())
    for start, stop in angles.reshape(-1, 2):
        arc = np.linspace(start, stop, 200)
        points = CENTRE + RADIUS * np.column_stack([np.cos(arc), np.sin(arc)])
        cv2.polylines(edges, [np.rint(points).astype(np.int32)], False, 255)
    for _ in range(clutter):
        start, angle = random.uniform(0, (481, 321)), random.uniform(0, np.pi)
        stop = start + random.uniform(8, 30) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(edges, start.astype(int), stop.astype(int), 255)
    return edges / np.float32(255)


def overlap_with_circle(contour: Contour) -> float:
    """The intersection of the two areas over their union."""
    drawn, true = np.zeros((2, 321, 481), np.uint8)
    cv2.fillPoly(drawn, [np.rint(contour.points).astype(np.int32)], 1)
    cv2.circle(true, CENTRE, RADIUS, 1, -1)
    return np.count_nonzero(drawn & true) / np.count_nonzero(drawn | true)


def print_circles(trials: int) -> None:
    clutters = (0, 50, 150, 300)
    print("Share of first contours that are closed and overlap the disc by 0.9, by clutter lines")
    print("| Gaps | " + " | ".join(map(str, clutters)) + " |", "|---" * 5 + "|", sep="\n")
    for gaps in (1, 3, 6, 12, 24):
        row = []
        for clutter in clutters:
            maps = [
                broken_circle(np.random.default_rng([1, n]), gaps, clutter) for n in range(trials)
            ]
            found = [group(segments.from_edges(one), closed=True, max_contours=1) for one in maps]
            row.append(np.mean([bool(one) and overlap_with_circle(one[0]) > 0.9 for one in found]))
        print(f"| {gaps} | " + " | ".join(f"{share:.2f}" for share in row) + " |")


def drawn(contours: list[Contour], shape: tuple[int, ...]) -> np.ndarray:
    """Each contour with its bridges, at the strength that its cost stands for."""
    strength = np.zeros(shape, np.float32)
    for contour in reversed(contours):
        points = np.rint(contour.points).astype(np.int32)
        cv2.polylines(strength, [points], contour.closed, float(np.exp(-contour.cost)))
    return strength


def before_and_after(pixels: np.ndarray, detector: detection.Detector) -> dict[str, np.ndarray]:
    found = detection.detect(pixels, detector)
    chains = polylines.trace(found.strength > segments.FLOOR, found.ridges)
    means = polylines.span_means(found.ridges.flat[chains.pixels], chains.spans)
    linked = np.zeros_like(found.ridges)
    linked.flat[chains.pixels] = np.repeat(means, np.diff(chains.starts))
    grouped = drawn(group(segments.from_image(pixels, detector), max_contours=200), linked.shape)
    return {
        "pixels": found.strength,
        "unbranched chains at their mean": linked,
        "200 contours": grouped,
        "pixels weighted by their contours": np.sqrt(
            found.strength * cv2.dilate(grouped, np.ones((3, 3), np.uint8))
        ),
    }


def print_precision(detectors: dict[str, detection.Detector], count: int | None) -> None:
    examples = bsds500.examples("test", count)
    print("| Detector | Map | ODS | AP | " + " | ".join(f"P at R {r}" for r in RECALLS) + " |")
    print("|---" * (4 + len(RECALLS)) + "|")
    for name, detector in detectors.items():
        counts: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for example in examples:
            for way, strength in before_and_after(example.pixels, detector).items():
                counts[way][example.name] = count_matches(strength, example.curves, thresholds=33)
        for way, images in counts.items():
            scores = summarise(images)
            _, recall, precision, _ = np.array(scores.curve)[::-1].T
            at_recalls = np.interp(RECALLS, recall[recall > 0], precision[recall > 0], right=np.nan)
            figures = " | ".join(f"{one:.3f}" for one in (scores.ods, scores.ap, *at_recalls))
            print(f"| {name} | {way} | {figures} |", flush=True)


def timed(work: Callable[[], list[Contour]]) -> tuple[list[Contour], float]:
    start = time.process_time()
    return work(), 1000 * (time.process_time() - start)


def print_speed(detector: detection.Detector, count: int) -> None:
    """On the first `count` images that hold 200 contours. The graph is built in both times."""
    print("| Image | Segments | sweep, ms | lp, ms | Ratio | First cost, each | Equal costs |")
    print("|---" * 7 + "|")
    pieces = (
        (path.stem, segments.from_image(read_image(path.read_bytes()).pixels, detector))
        for path in bsds500.photos("test")
    )
    full = (one for one in pieces if len(group(one[1], max_contours=200)) == 200)
    for name, one in islice(full, count):
        fast, fast_time = timed(partial(group, one, max_contours=200))
        slow, slow_time = timed(partial(group, one, max_contours=200, method="lp"))
        equal = sum(abs(a.cost - b.cost) < 1e-6 for a, b in zip(fast, slow, strict=False))
        times = f"{fast_time:.1f} | {slow_time:.0f} | {slow_time / fast_time:.0f}"
        costs = f"{fast[0].cost:.8f}, {slow[0].cost:.8f} | {equal} of {len(slow)}"
        print(f"| {name} | {len(one.ends)} | {times} | {costs} |", flush=True)


def print_agreement(detector: detection.Detector, count: int) -> None:
    differences = [
        abs(
            np.subtract(
                *(
                    group(one, closed=closed, max_contours=1, method=method)[0].cost
                    for method in ("sweep", "lp")
                )
            )
        )
        for example in bsds500.examples("test", count)
        for one in [segments.from_image(example.pixels, detector)]
        for closed in (None, True)
    ]
    print(
        f"Largest difference in the first cost, in {len(differences)} runs: {max(differences):.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "agreement", "circles", "precision"])
    parser.add_argument("--count", type=int, help="how many images, or circles of each kind")
    options = parser.parse_args()
    parallel.confine_libraries()
    settings().threads = 1

    detector = detection.load(ModelFile.shipped("shapewise_boundary"))
    match options.part:
        case "speed":
            print_speed(detector, options.count or 3)
        case "agreement":
            print_agreement(detector, options.count or 20)
        case "circles":
            print_circles(options.count or 30)
        case "precision":
            print_precision({"default": detector, "gradient": Gradient()}, options.count)


if __name__ == "__main__":
    main()
