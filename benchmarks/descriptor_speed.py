"""The time of each operation beside OpenCV's, and the memory that a 12 MP photo takes."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from benchmarks import alone, peers
from benchmarks import descriptor_quality as quality
from shapewise_core.compute import parallel
from shapewise_descriptor import description, matching
from shapewise_descriptor.flow import optical_flow
from shapewise_descriptor.stereo import rectified, wide_baseline

LARGE_PHOTO = """
import resource, time, cv2
from benchmarks.descriptor_quality import picture
from shapewise_descriptor.description import describe
small = picture("oxford_affine/graf/img1.png")
describe(small)
large, start = cv2.resize(small, (4000, 3000)), time.perf_counter()
count = len(describe(large, step=4).points)
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(f"12 MP at step 4: {count:,} points in {seconds:.1f} s, {peak // 1024} MB at the peak")
"""


def least_seconds(action: Callable[[], object], repeats: int, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(repeats + 1):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contrib", required=True, help="a Python with opencv-contrib-python")
    contrib = parser.parse_args().contrib
    parallel.confine_libraries()
    cv2.setNumThreads(1)
    clock = time.process_time if parallel.threads() == 1 else time.perf_counter

    def timed(function: Callable, *inputs: object, repeats: int = 2, **options: object) -> float:
        return least_seconds(lambda: function(*inputs, **options), repeats, clock)

    def row(name: str, ours: float, peer: str = "", theirs: float = np.nan) -> None:
        beside = f"{peer:14} {1000 * theirs:6.0f} ms {theirs / ours:6.2f}x" if peer else ""
        print(f"{name:42} {1000 * ours:6.0f} ms   {beside}", flush=True)

    print(f"{parallel.threads()} thread(s); the peers have one")
    graf, turned, _ = quality.oxford_pair("graf", 2)
    points = description.describe(graf, step=4).points
    quickest = partial(peers.daisy, norm="NONE")
    daisy = min(alone.measure(quickest, [(graf, points)] * 10, contrib).seconds)
    recipes = {**description.RECIPES}
    recipes |= {
        f"sid, {way}": replace(recipes["sid"], segmentation=way) for way in ("softmask", "eigen")
    }
    for name, recipe in recipes.items():
        ours = timed(description.describe, graf, recipe, step=4, repeats=10)
        row(f"describe 800x640 at step 4: {name}", ours, "DAISY", daisy)

    pair = graf, turned
    row(
        "match 800x640",
        timed(matching.match, *pair),
        "SIFT, MAGSAC",
        timed(peers.sift_homography, *pair),
    )
    pair = tuple(quality.picture(f"motion_masks/cars9/{frame}.jpg") for frame in ("01", "30"))
    row("flow 640x480", timed(optical_flow.estimate, *pair), "DIS", timed(peers.dis_flow, *pair))
    pair = tuple(quality.picture(f"middlebury/cones/im{side}.png") for side in "LR")
    ours = timed(rectified.disparity, *pair, max_disparity=59)
    row("stereo 450x375, 60 disparities", ours, "SGBM", timed(peers.sgbm, *pair, 59))
    (first, camera), (second, other_camera) = quality.fountain(3), quality.fountain(8)
    row(
        "stereo 768x512 with cameras",
        timed(wide_baseline.depth, first, second, camera, other_camera, repeats=1),
    )
    subprocess.run([sys.executable, "-c", LARGE_PHOTO], check=True)


if __name__ == "__main__":
    main()
