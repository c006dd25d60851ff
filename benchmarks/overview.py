"""The table that opens docs/benchmarks.md: quality, time and peak memory beside a peer.

Each contender runs on one thread in a process of its own, whose libraries count in its memory.
Shapewise is timed from a file's bytes to the whole answer, and a peer on decoded input.
"""

import argparse
import pickle
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np
import trimesh
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score

from benchmarks import (
    action_quality,
    alone,
    baselines,
    bsds500,
    descriptor_quality,
    detection_speed,
    facade_data,
    facade_speed,
    jhmdb,
    mesh_quality,
    peers,
    serving,
    shapes,
    symmax300,
)
from benchmarks.alone import Measured, measure
from benchmarks.data import dataset
from shapewise_action.datasets import read_clips
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.media.images import read_image, read_labels
from shapewise_core.media.video import read_video
from shapewise_core.vision.curve_maps import crests
from shapewise_symmetry.detection import TOLERANCE


class Row(NamedTuple):
    task: str
    quality: Callable[[Sequence[Any]], str]
    """Of a contender's outputs."""
    ours: Measured
    peer: str
    theirs: Measured
    baseline: str
    trivial: Sequence[Any]

    def __str__(self) -> str:
        def cells(run: Measured) -> str:
            figures = 1000 * median(run.seconds), run.megabytes
            return " | ".join([self.quality(run.outputs), *(f"{each:,.0f}" for each in figures)])

        trivial = f"{self.baseline}: {self.quality(self.trivial)}"
        return (
            f"| {self.task} | {cells(self.ours)} | {self.peer} | {cells(self.theirs)} | {trivial} |"
        )


def then(run: Measured, convert: Callable[[Any], Any]) -> Measured:
    return run._replace(outputs=list(map(convert, run.outputs)))


def ours(title: str, inputs: Sequence[tuple[Any, ...]], **options: Any) -> Measured:
    """Paths among the inputs are read before the clock starts."""
    read = (
        tuple(each.read_bytes() if isinstance(each, Path) else each for each in row)
        for row in inputs
    )
    return measure(partial(alone.operation, title, **options), read)


def peer(function: Callable, inputs: Sequence[tuple[Any, ...]]) -> Measured:
    """Paths among the inputs are decoded before the clock starts."""
    decoded = (
        tuple(pixels_of(each) if isinstance(each, Path) else each for each in row) for row in inputs
    )
    return measure(partial(peers.plain, function), decoded)


def pixels_of(path: Path) -> np.ndarray:
    return read_image(path.read_bytes()).pixels


def strength_of(answer: Any) -> np.ndarray:
    return read_image(answer.content).pixels[..., 0] / np.float32(255)


def best_f(examples: list, maps: Sequence[np.ndarray], **options: float) -> str:
    given = {each.pixels.tobytes(): found for each, found in zip(examples, maps, strict=True)}
    return f"{score(lambda pixels: given[pixels.tobytes()], examples, **options).ods:.3f}"


def boundaries(options: argparse.Namespace) -> Row:
    examples = bsds500.examples("test")
    network = partial(peers.pidinet, options.peers / "pidinet_tiny.onnx")
    theirs = measure(network, ((peers.blob(each.pixels),) for each in examples))
    found = ours("boundary detect", list(zip(bsds500.photos("test"))), accept="png")
    return Row(
        "Boundaries, BSDS500: ODS",
        partial(best_f, examples),
        then(found, strength_of),
        "PiDiNet-tiny",
        then(theirs, lambda raw: crests(cv2.GaussianBlur(raw, (3, 3), 0))),
        "gradient",
        [crests(baselines.Gradient().strength(each.pixels)) for each in examples],
    )


def axes(options: argparse.Namespace) -> Row:
    examples = symmax300.for_testing("per_segmentation")
    photos = [(bsds500.folder() / "images" / "val" / f"{each.name}.jpg",) for each in examples]
    return Row(
        "Symmetry axes, SYMMAX300: F",
        partial(best_f, examples, tolerance=TOLERANCE),
        then(ours("symmetry detect", photos, accept="png"), strength_of),
        "scikit-image's Sato",
        then(peer(peers.sato, photos), crests),
        "Laplacian",
        [crests(baselines.laplacian(each.pixels)) for each in examples],
    )


def dense_descriptors(options: argparse.Namespace) -> Row:
    paths = [dataset(f"oxford_affine/boat/img{index}.png") for index in range(1, 5)]
    found = ours("descriptor describe", list(zip(paths)), step=4, accept="npz")
    points = found.outputs[0].arrays()["points"]
    theirs = measure(peers.daisy, [(pixels_of(path), points) for path in paths], options.contrib)

    def quality(described: Sequence[np.ndarray]) -> str:
        size, shares = pixels_of(paths[0]).shape[1::-1], []
        for index in (2, 3, 4):
            truth = descriptor_quality.oxford_pair("boat", index)[2]
            drawn, targets = descriptor_quality.queries_among(points, truth, size)
            pair = described[0][drawn], described[index - 1]
            shares.append(descriptor_quality.share_found(*pair, points, targets))
        return f"{100 * np.mean(shares):.0f}"

    return Row(
        "Dense descriptors, a turned and zoomed boat: % matched",
        quality,
        then(found, lambda answer: answer.arrays()["descriptors"]),
        "OpenCV's DAISY",
        then(theirs, lambda rows: rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)),
        "the same place",
        [points] * len(paths),
    )


def homographies(options: argparse.Namespace) -> Row:
    names = [(scene, index) for scene in descriptor_quality.SCENES for index in range(2, 7)]
    pairs = [
        tuple(dataset(f"oxford_affine/{scene}/img{n}.png") for n in (1, index))
        for scene, index in names
    ]

    def quality(found: Sequence[np.ndarray | None]) -> str:
        errors = [
            descriptor_quality.homography_error(each, *descriptor_quality.oxford_pair(*name))
            for each, name in zip(found, names, strict=True)
        ]
        return str(np.sum(np.less(errors, 3)))

    def matrix(answer: Any) -> np.ndarray | None:
        return np.reshape(answer.homography, (3, 3)) if answer.homography else None

    return Row(
        "Homographies, 20 Oxford pairs: within 3 px",
        quality,
        then(ours("descriptor match", pairs), matrix),
        "OpenCV's SIFT, MAGSAC",
        peer(peers.sift_homography, pairs),
        "identity",
        [np.eye(3)] * len(pairs),
    )


def flow(options: argparse.Namespace) -> Row:
    first, *later = sorted(dataset("motion_masks/cars9").glob("*.jpg"))
    pairs = [(first, frame) for frame in later]

    def quality(flows: Sequence[np.ndarray]) -> str:
        given = iter(flows)
        return f"{descriptor_quality.mask_dice(lambda *_: next(given), 'cars9'):.3f}"

    return Row(
        "Long-range flow, cars9: mask Dice",
        quality,
        then(ours("descriptor flow", pairs, accept="npz"), lambda answer: answer.arrays()["flow"]),
        "OpenCV's DIS",
        peer(peers.dis_flow, pairs),
        "no motion",
        [np.zeros((*pixels_of(first).shape[:2], 2), np.float32)] * len(pairs),
    )


def stereo(options: argparse.Namespace) -> Row:
    scene, most, repeats = "middlebury/cones", 59, 5
    pair = tuple(dataset(f"{scene}/im{side}.png") for side in "LR")
    found = ours("descriptor stereo", [pair] * repeats, max_disparity=most, accept="npz")
    return Row(
        "Stereo, cones: % off by over 2 px",
        lambda maps: (
            f"{100 * np.mean(descriptor_quality.disparity_errors(scene, maps[0]) > 2):.1f}"
        ),
        then(found, lambda answer: answer.arrays()["disparity"]),
        "OpenCV's SGBM",
        then(peer(peers.sgbm, [(*pair, most)] * repeats), descriptor_quality.filled),
        "half the range",
        [most / 2],
    )


def detection(options: argparse.Namespace) -> Row:
    model = "inriaperson"
    truth = detection_speed.truth_for(model, None)
    with detection_speed.opencv_driver(options.peers) as driver:
        theirs = detection_speed.opencv(driver, model, truth)
    alone.operation("models import")("detection", model, dataset(f"dpm_models/opencv/{model}.xml"))
    found = ours(
        "detection detect", list(zip(truth)), model=model, threshold=detection_speed.THRESHOLD
    )
    whole = [(0, 0, *pixels_of(path).shape[1::-1]) for path in truth]
    return Row(
        "People in Penn-Fudan, by OpenCV's INRIA model: AP",
        lambda detections: f"{detection_speed.ap(detections, truth):.3f}",
        then(found, lambda answer: answer.detections),
        "OpenCV's DPM cascade",
        theirs,
        "the whole image",
        [[detection_speed.Detection(model, 0, box)] for box in whole],
    )


def facades(options: argparse.Namespace) -> Row:
    tests = facade_data.facades("ecp", "test")
    truth = np.concatenate([each.labels.ravel() for each in tests])
    photos = [(facade_data.photo("ecp", each.name),) for each in tests]
    forest = partial(pickle.loads, pickle.dumps(facade_speed.trained_forest().predict))

    def quality(labels: Sequence[np.ndarray]) -> str:
        right = np.concatenate([each.ravel() for each in labels]) == truth
        return f"{100 * right[truth != facade_data.UNLABELLED].mean():.1f}"

    return Row(
        "Facades, ECP: % of pixels",
        quality,
        then(
            ours("facade-parser parse", photos, accept="png"), lambda png: read_labels(png.content)
        ),
        "scikit-learn's forest",
        measure(forest, ((facade_speed.rows_of_features(each.pixels),) for each in tests)),
        "all wall",
        [np.full_like(truth, np.bincount(truth).argmax())],
    )


def spectra(options: argparse.Namespace) -> Row:
    cats = [(mesh.vertices, mesh.faces) for mesh in shapes.cats()]
    truth = np.sort([peers.lapy(*cat) for cat in cats])[:, 1:]
    found = ours("mesh-retrieval describe", list(zip(cats)), kind="hks", accept="npz")
    areas = [trimesh.Trimesh(*cat).area for cat in cats]
    return Row(
        "100 eigenpairs of 7,207 vertices: worst error against LaPy",
        lambda values: f"{np.abs(np.sort(values)[:, 1:] / truth - 1).max():.0e}",
        then(found, lambda answer: answer.arrays()["eigenvalues"]),
        "pyFM",
        peer(peers.pyfm, cats),
        "Weyl's law",
        [4 * np.pi * np.arange(100) / area for area in areas],
    )


def retrieval(options: argparse.Namespace) -> Row:
    labels, meshes = zip(*shapes.shrec("test"), strict=True)
    pairs = [(mesh.vertices, mesh.faces) for mesh in meshes]
    add = alone.operation("mesh-retrieval add")
    with tempfile.TemporaryDirectory() as folder:
        for index, pair in enumerate(pairs):
            trimesh.Trimesh(*pair, process=False).export(Path(folder, f"{index}.ply"))
        add("shrec", folder)
    found = ours("mesh-retrieval search", [("shrec", pair) for pair in pairs], k=len(pairs))

    def by_index(answer: Any) -> list[float]:
        return [m.distance for m in sorted(answer.matches, key=lambda m: int(Path(m.id).stem))]

    theirs = peer(partial(peers.lapy, count=30), pairs)
    areas = np.array([[trimesh.Trimesh(*pair).area] for pair in pairs])
    reweighted = np.sort(theirs.outputs)[:, 1:] * areas / np.arange(1, 30)
    return Row(
        "Shape search, SHREC'11's test split: mAP",
        lambda apart: (
            f"{mesh_quality.mean_average_precision(np.array(apart), np.array(labels)):.3f}"
        ),
        then(found, by_index),
        "LaPy's ShapeDNA",
        theirs._replace(outputs=cdist(reweighted, reweighted)),
        "chance",
        np.random.default_rng(0).random((len(pairs),) * 2),
    )


def actions(options: argparse.Namespace) -> Row:
    clips = read_clips(jhmdb.files("train", "test"))
    files = [clips.files[clip.name] for clip in clips.clips]
    labels = np.array([clip.action for clip in clips.clips])
    is_test = np.array([clip.split == "test" for clip in clips.clips])
    frames = ((action_quality.resnet_frames(read_video(file)),) for file in files)
    theirs = measure(peers.resnet, frames)
    found = ours("action recognize", [(files[index],) for index in np.flatnonzero(is_test)])
    return Row(
        "Actions, J-HMDB: % by class",
        lambda guesses: f"{100 * balanced_accuracy_score(labels[is_test], guesses):.1f}",
        then(found, lambda answer: answer.action),
        f"ResNet-50 on {peers.RESNET_FRAMES} frames",
        theirs._replace(outputs=action_quality.linear_guesses(theirs.outputs, labels, is_test)),
        "one answer",
        [labels[0]] * is_test.sum(),
    )


ROWS = {
    row.__name__: row
    for row in (
        boundaries, axes, dense_descriptors, homographies, flow, stereo,
        detection, facades, spectra, retrieval, actions,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="PiDiNet and the DPM driver")
    parser.add_argument("--contrib", required=True, help="a Python with opencv-contrib-python")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    options = parser.parse_args()
    print("| Task | Shapewise | ms | MB | Peer | Its score | ms | MB | Trivial |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        serving.configure(data_dir=Path(folder))
        for name in options.only:
            print(ROWS[name](options), flush=True)


if __name__ == "__main__":
    main()
