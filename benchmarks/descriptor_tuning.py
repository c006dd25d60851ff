"""Scores on the made-up and training pairs. Judge a change of any constant by these."""

from dataclasses import replace
from itertools import islice

import numpy as np

from benchmarks import descriptor_pairs as pairs
from benchmarks.descriptor_quality import share_matched
from shapewise_core.compute.parallel import confine_libraries
from shapewise_descriptor.description import RECIPES, Recipe, describe
from shapewise_descriptor.flow import optical_flow
from shapewise_descriptor.stereo import rectified

TUNING_LAYERS = 8


def share_on_objects(recipe: Recipe) -> float:
    """Of points on objects that move against their background, in pairs not tuned on."""
    shares, random = [], np.random.default_rng(0)
    held_out = islice(pairs.layers(2 * TUNING_LAYERS, reach=1), TUNING_LAYERS, None)
    for first, second, flow, visible, objects, _ in held_out:
        rows, columns = random.choice(np.argwhere(visible & objects), 500).T
        points = np.column_stack([columns, rows])
        queries = describe(first, recipe, points=points).descriptors
        grid, candidates = describe(second, recipe, step=4)
        nearest = (queries @ candidates.T - np.square(candidates).sum(axis=1) / 2).argmax(axis=1)
        shares.append(np.linalg.norm(grid[nearest] - points - flow[rows, columns], axis=1) <= 5)
    return np.mean(shares)


def main() -> None:
    confine_libraries()
    print("% of points on moving objects within 5 px: plain, softmask, eigen")
    for kind, recipe in RECIPES.items():
        ways = (replace(recipe, segmentation=way) for way in ("none", "softmask", "eigen"))
        print(f"  {kind:8}", *(f"{100 * share_on_objects(way):.1f}" for way in ways))

    def sid(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
        return describe(pixels, points=points).descriptors

    print(f"SID on warps: {100 * np.mean([share_matched(sid, *w) for w in pairs.warps()]):.1f}%")
    for name, frames in (
        ("layers", pairs.layers(TUNING_LAYERS, 1.5)),
        ("actors", pairs.actors(14)),
    ):
        dice = [
            pairs.dice(mask, pairs.pulled_back(later, optical_flow.estimate(first, second).flow))
            for first, second, *_, mask, later in frames
        ]
        print(f"Mask Dice on {name}: {np.mean(dice):.3f}")
    wrong = [
        np.mean(np.abs(rectified.disparity(left, right).disparity - truth)[visible] > 2)
        for left, right, truth, visible in pairs.stereo_layers(3)
    ]
    print(f"Bad-2 on layered stereo: {100 * np.mean(wrong):.2f}%")


if __name__ == "__main__":
    main()
