"""Matching, flow and stereo on the public pairs, each beside OpenCV and a trivial baseline.

The protocols are those of each data set's SOURCE.md.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from unittest import mock

import numpy as np

from benchmarks import alone, descriptor_pairs, peers
from benchmarks.data import dataset
from shapewise_core.compute.parallel import confine_libraries
from shapewise_core.media.images import read_image, read_labels
from shapewise_descriptor import costs, description, filling, matching, views
from shapewise_descriptor.dense.lanes import BYTE_SCALE, DIMENSIONS
from shapewise_descriptor.flow import optical_flow, sift_flow
from shapewise_descriptor.stereo import cameras, rectified, wide_baseline

MARGIN = 15
SCENES = ("boat", "graf", "leuven", "bikes")


def picture(name: str) -> np.ndarray:
    return read_image(dataset(name).read_bytes()).pixels


def protocol_grid(pixels: np.ndarray) -> np.ndarray:
    grid = views.pixel_grid(views.size_of(pixels))
    return grid[MARGIN:-MARGIN:4, MARGIN:-MARGIN:4].reshape(-1, 2)


def oxford_pair(scene: str, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first, second = (picture(f"oxford_affine/{scene}/img{n}.png") for n in (1, index))
    return first, second, np.loadtxt(dataset(f"oxford_affine/{scene}/H1to{index}p.txt"))


def share_matched(
    describe: Callable, first: np.ndarray, second: np.ndarray, truth: np.ndarray
) -> float:
    """The share of 1000 grid points whose nearest descriptor is within 5 px of the truth."""
    points, candidates = protocol_grid(first), protocol_grid(second)
    drawn, targets = queries_among(points, truth, views.size_of(second))
    return share_found(
        describe(first, points[drawn]), describe(second, candidates), candidates, targets
    )


def queries_among(
    points: np.ndarray, truth: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of 1000 points that the other image shows, and where it shows them."""
    targets = views.project(truth, points)
    within = (targets >= MARGIN) & (targets < np.subtract(size, MARGIN))
    drawn = np.random.default_rng(0).choice(np.flatnonzero(within.all(axis=1)), 1000, False)
    return drawn, targets[drawn]


def share_found(
    queries: np.ndarray, theirs: np.ndarray, candidates: np.ndarray, targets: np.ndarray
) -> float:
    nearest = (queries @ theirs.T - np.square(theirs).sum(axis=1) / 2).argmax(axis=1)
    return np.mean(np.linalg.norm(candidates[nearest] - targets, axis=1) <= 5)


def daisy(contrib: str, pixels: np.ndarray, points: np.ndarray, radius: int = 15) -> np.ndarray:
    [found] = alone.measure(partial(peers.daisy, radius), [(pixels, points)], contrib).outputs
    return found / (np.linalg.norm(found, axis=1, keepdims=True) + 1e-9)


def nearest_neighbours(contrib: str) -> None:
    def ours(kind: str) -> Callable:
        recipe = description.RECIPES[kind]
        return lambda pixels, points: (
            description.describe(pixels, recipe, points=points).descriptors
        )

    methods = {kind: ours(kind) for kind in description.RECIPES}
    methods["DAISY"] = lambda pixels, points: daisy(contrib, pixels, points)
    methods["the same place"] = lambda pixels, points: points
    print("% within 5 px, pairs 1-2 / 1-3 / 1-4 of", ", ".join(SCENES))
    for name, describe in methods.items():
        shares = [
            [100 * share_matched(describe, *oxford_pair(scene, n)) for n in (2, 3, 4)]
            for scene in SCENES
        ]
        print(f"  {name:16}", " | ".join(" / ".join(f"{s:.1f}" for s in row) for row in shares))


def homography_error(
    found: np.ndarray | None, first: np.ndarray, second: np.ndarray, truth: np.ndarray
) -> float:
    """The mean in pixels, over the overlap."""
    if found is None:
        return np.inf
    points = protocol_grid(first)
    points = points[views.inside(views.project(truth, points), views.size_of(second))]
    misses = views.project(found, points) - views.project(truth, points)
    return np.linalg.norm(misses, axis=1).mean()


def homographies(contrib: str) -> None:
    methods = {
        "match": lambda first, second: matching.match(first, second).homography,
        "OpenCV's SIFT": peers.sift_homography,
        "the identity": lambda first, second: np.eye(3),
    }
    print("Mean error in px over the overlap, pairs 1-2 to 1-6 of", ", ".join(SCENES))
    for name, fit in methods.items():
        errors, seconds = [], 0.0
        for first, second, truth in (oxford_pair(s, n) for s in SCENES for n in range(2, 7)):
            start, found = time.process_time(), fit(first, second)
            seconds += time.process_time() - start
            errors.append(homography_error(found, first, second, truth))
        print(
            f"  {name:14} {np.sum(np.less(errors, 3))} of 20 within 3 px, "
            f"median {np.median(errors):.2f}, {seconds / 20:.2f} s a pair:",
            *(f"{error:.1f}" for error in errors),
        )


def mask_dice(estimate: Callable, clip: str) -> float:
    frames = sorted(dataset(f"motion_masks/{clip}").glob("*.jpg"))
    first, *later = (read_image(frame.read_bytes()).pixels for frame in frames)
    mask, *later_masks = (
        read_labels(f.with_name(f"{f.stem}_mask.png").read_bytes()) > 0 for f in frames
    )
    return np.mean(
        [
            descriptor_pairs.dice(
                mask, descriptor_pairs.pulled_back(later_mask, estimate(first, frame))
            )
            for frame, later_mask in zip(later, later_masks, strict=True)
        ]
    )


def our_flow(kind: str, segmentation: str) -> Callable:
    recipe = replace(optical_flow.RECIPES[kind], segmentation=segmentation)
    return lambda first, second: optical_flow.estimate(first, second, recipe).flow


def print_dice(name: str, estimate: Callable) -> None:
    scores = (f"{mask_dice(estimate, clip):.3f}" for clip in ("cars9", "bmx-trees"))
    print(f"  {name:20}", *scores, flush=True)


def flows(contrib: str) -> None:
    print("Mask Dice on cars9 and bmx-trees")
    print_dice("sid-rot, eigen", our_flow("sid-rot", "eigen"))
    for kind, way in product(optical_flow.RECIPES, ("softmask", "none")):
        print_dice(f"{kind}, {way}", our_flow(kind, way))
    print_dice("OpenCV's DIS", peers.dis_flow)
    print_dice("no motion", lambda first, _: np.zeros((*first.shape[:2], 2), np.float32))


def flows_without_colour(contrib: str) -> None:
    """The paper's own energy, in which only the descriptor knows about regions."""
    print("Mask Dice on cars9 and bmx-trees, with no colour in the energy")
    data = sift_flow.DATA._replace(colour_weight=0.0, unseen=sift_flow.DATA.cap)
    smoothness = sift_flow.SMOOTHNESS._replace(at_contours=1.0)
    with mock.patch.multiple(sift_flow, DATA=data, SMOOTHNESS=smoothness):
        for way in ("softmask", "none"):
            print_dice(f"sid-rot, {way}", our_flow("sid-rot", way))


def filled(disparity: np.ndarray) -> np.ndarray:
    filling.from_behind(disparity, disparity >= 0)
    return disparity


def disparity_errors(scene: str, found: np.ndarray) -> np.ndarray:
    """At the pixels that are not occluded."""
    scale = int(dataset(f"{scene}/info.txt").read_text().split()[0])
    truth, mask = (picture(f"{scene}/{name}.png")[..., 0] for name in ("groundtruth", "nonocc"))
    return np.abs(found - truth / scale)[mask == 255]


def disparities(contrib: str) -> None:
    methods = {
        "stereo": lambda left, right, most: (
            rectified.disparity(left, right, max_disparity=most).disparity
        ),
        "with no range given": lambda left, right, most: rectified.disparity(left, right).disparity,
        "OpenCV's SGBM": lambda *given: filled(peers.sgbm(*given)),
        "half the range": lambda left, right, most: most / 2,
    }
    print("Non-occluded bad-2 (bad-1) in % on cones and tsukuba")
    for name, estimate in methods.items():
        print(f"  {name:20}", end="")
        for scene in ("middlebury/cones", "middlebury/tsukuba"):
            most = int(dataset(f"{scene}/info.txt").read_text().split()[1])
            found = estimate(picture(f"{scene}/imL.png"), picture(f"{scene}/imR.png"), most)
            errors = disparity_errors(scene, found)
            print(f" {100 * np.mean(errors > 2):5.2f} ({100 * np.mean(errors > 1):.2f})", end="")
        print()


def fountain(view: int) -> tuple[np.ndarray, np.ndarray]:
    name = f"strecha/fountain-P11/{view:04}"
    return picture(f"{name}.png"), cameras.normalised(np.loadtxt(dataset(f"{name}_P.txt")))


def daisy_features(contrib: str, radius: int) -> Callable:
    """DAISY of both views, turned onto its 128 leading principal axes to fit the optimiser."""

    def features(first: views.View, second: views.View) -> list[costs.Features]:
        both = [
            daisy(contrib, view.pixels, views.pixel_grid(view.size).reshape(-1, 2), radius=radius)
            for view in (first, second)
        ]
        mean = both[0].mean(axis=0)
        axes = np.linalg.eigh(np.cov(both[0][::7].T))[1][:, -DIMENSIONS:]
        # A random turn spreads the variance evenly, so that L1 and bytes lose the least.
        axes = (
            axes @ np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS,) * 2))[0]
        ).astype(np.float32)
        packed = [
            ((each - mean) @ axes * BYTE_SCALE + 128.5).clip(0, 255).astype(np.uint8)
            for each in both
        ]
        return [
            costs.Features(each.reshape(*lab.shape[:2], DIMENSIONS), lab)
            for each, lab in zip(packed, costs.colours(first, second), strict=True)
        ]

    return features


def depths(contrib: str) -> None:
    default = wide_baseline.RECIPES["sid-rot"]
    recipes = {
        "sid-rot, softmask": default,
        "sid-rot, none": replace(default, segmentation="none"),
        "sid, softmask": wide_baseline.RECIPES["sid"],
        "DAISY, radius 15": daisy_features(contrib, 15),
        "DAISY, radius 8": daisy_features(contrib, 8),
    }
    print("% of neighbouring views' SIFT matches, in frame, whose depth is within 1%")
    for view, neighbour, other in ((3, 4, 8), (8, 7, 3)):
        (pixels, camera), (near, near_camera), (far, far_camera) = map(
            fountain, (view, neighbour, other)
        )
        points, partners = peers.sift_matches(pixels, near, contrastThreshold=0.01)
        inverse, misses = cameras.Pair.of(camera, near_camera).triangulate(points, partners)
        places = cameras.homogeneous(cameras.unproject(camera, points, 1 / inverse)) @ far_camera.T
        kept = (misses < 0.5) & views.inside(places[:, :2] / places[:, 2:], views.size_of(far))
        (columns, rows), inverse = np.rint(points[kept]).astype(int).T, inverse[kept]
        print(f"  view {view} from view {other}, {kept.sum()} points")
        found = {
            name: wide_baseline.depth(pixels, far, camera, far_camera, recipe).depth[rows, columns]
            for name, recipe in recipes.items()
        }
        for name, depth in (found | {"the median depth": 1 / np.median(inverse)}).items():
            print(f"    {name:20} {100 * np.mean(np.abs(depth * inverse - 1) < 0.01):.1f}")


def main() -> None:
    parts = {
        "describe": nearest_neighbours,
        "match": homographies,
        "flow": flows,
        "colourless": flows_without_colour,
        "rectified": disparities,
        "wide": depths,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contrib", required=True, help="a Python with opencv-contrib-python")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    confine_libraries()
    for name in options.only:
        parts[name](options.contrib)


if __name__ == "__main__":
    main()
