"""Retrieval on SHREC'11 and on man-made shapes, the thesis's table 3.1, and matching the cat."""

import argparse
import time

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks import man_made, shapes, train_mesh_default
from shapewise_core.compute import parallel
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.meshes import Mesh
from shapewise_core.runtime.registry import shipped_models
from shapewise_mesh_retrieval import cues, outlines, signatures, transformations
from shapewise_mesh_retrieval.correspondence import correspond
from shapewise_mesh_retrieval.description import describe
from shapewise_mesh_retrieval.embedding import Embedding, distances
from shapewise_mesh_retrieval.fast_marching import geodesic_distances
from shapewise_mesh_retrieval.spectrum import WEYL, Spectrum
from shapewise_mesh_retrieval.surface import Surface, repair
from shapewise_mesh_retrieval.vocabulary import Vocabulary

CHANGES = ("scale", "local_scale", "holes", "noise", "resample", "topology", "partial", "mixed")


def mean_average_precision(apart: np.ndarray, labels: np.ndarray, asked=slice(None)) -> float:
    order = np.argsort(apart - np.diag(np.full(len(apart), np.inf)), axis=1)[:, 1:]
    hits = labels[order] == labels[:, None]
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, len(apart))
    return float((precisions.sum(axis=1) / hits.sum(axis=1))[asked].mean())


def apart_by(embedding: Embedding, measured: list[cues.Cues]) -> np.ndarray:
    vectors = np.array([embedding.embed(one) for one in measured])
    return distances(vectors, vectors.T)


def retrieval(name: str, embedding: Embedding, labelled: list[tuple[str, Mesh]]):
    labels = np.array([label for label, _ in labelled])
    measured = parallel.map(outlines.cues_of, [mesh for _, mesh in labelled])
    spectra = np.exp([one.spectrum for one in measured])
    methods = {
        "default": apart_by(embedding, measured),
        "reweighted ShapeDNA": cdist(spectra, spectra),
        "chance": np.random.default_rng(0).random((len(labels),) * 2),
    }
    scores = (
        f"{key} {mean_average_precision(apart, labels):.3f}" for key, apart in methods.items()
    )
    print(f"{name}, mAP: {', '.join(scores)}")
    return labels, measured, methods["default"]


def thesis_signatures(surface: Surface) -> dict[str, np.ndarray]:
    """As in the thesis, the HKS is taken at fixed times on the shape at the size that it has."""
    _, spectrum = cues.working_spectrum(cues.outline(surface))
    drawn = spectrum.functions[cues.by_area(spectrum.mass, 512)]
    sampled = Spectrum(spectrum.values, drawn, spectrum.mass, spectrum.area)
    times = np.geomspace(9 / WEYL / cues.EIGENPAIRS, 4 / WEYL, 8) / spectrum.area
    heat = np.log(signatures.heat_kernel(sampled, times) / spectrum.area)
    return {"HKS": heat, "SI-HKS": signatures.sihks(sampled)}


def robustness(embedding: Embedding) -> None:
    """One right answer to each query, so average precision is one over its rank."""
    random = np.random.default_rng(1)

    def of_unit_area(mesh: Mesh) -> Surface:
        surface = repair(mesh).surface
        return Surface(surface.vertices / np.sqrt(surface.face_areas.sum()), surface.faces)

    def measured(surface: Surface) -> dict[str, np.ndarray]:
        return thesis_signatures(surface) | {
            "default": embedding.embed(cues.measure(cues.outline(surface)))
        }

    nulls = [of_unit_area(mesh) for _, mesh in shapes.shrec("test")[::4]]
    others = [of_unit_area(mesh) for _, mesh in man_made.shapes(man_made.HELD_OUT, 7, seed=2)]
    gallery = parallel.map(measured, nulls + others)
    words = {
        name: Vocabulary.learn(np.vstack([one[name][::4] for one in gallery]), 48, random)
        for name in ("HKS", "SI-HKS")
    }
    print(
        f"transformed copies of {len(nulls)} shapes among {len(gallery)}; mAP at strength 1 / 3 / 5"
    )
    means = []
    for change in CHANGES:
        row = []
        for strength in (0.2, 0.6, 1):
            copies = [getattr(transformations, change)(null, strength, random) for null in nulls]
            queries = parallel.map(measured, copies)
            apart = [
                cdist(
                    *([words[name].bag(one[name]) for one in side] for side in (queries, gallery)),
                    "cityblock",
                )
                for name in words
            ]
            asked, known = (
                np.array([one["default"] for one in side]) for side in (queries, gallery)
            )
            apart.append(distances(asked, known.T))
            row.append([(1 / (one <= one.diagonal()[:, None]).sum(axis=1)).mean() for one in apart])
        means.append(np.transpose(row))
    for change, table in zip((*CHANGES, "average"), (*means, np.mean(means, axis=0)), strict=True):
        cells = (" / ".join(f"{score:.2f}" for score in scores) for scores in table)
        print(f"  {change:12} HKS {next(cells)}   SI-HKS {next(cells)}   default {next(cells)}")


def matching() -> None:
    """Each pose, shuffled, against the reference. A mirror-image match counts as wrong."""
    random = np.random.default_rng(0)
    reference, *poses = shapes.cats()
    surface = Surface(reference.vertices, reference.faces)
    samples, from_sample = [0], [geodesic_distances(surface, 0)]
    gaps = from_sample[0]
    while len(samples) < 1000:  # Farthest-point sampling.
        samples.append(int(gaps.argmax()))
        from_sample.append(geodesic_distances(surface, samples[-1]))
        gaps = np.minimum(gaps, from_sample[-1])
    from_sample = np.array(from_sample) / np.sqrt(surface.face_areas.sum())
    orders = [random.permutation(len(pose.vertices)) for pose in poses]
    places = [np.argsort(order) for order in orders]
    shuffled = [
        Mesh(pose.vertices[order], place[pose.faces].astype(np.int32))
        for pose, order, place in zip(poses, orders, places, strict=True)
    ]
    print(f"cat: true match among the nearest 20 of all {len(gaps):,} vertices (chance 0.3%)")
    for kind in ("hks", "sihks", "wks"):
        for context in (False, True):
            known, shares, start = (
                describe(reference, kind=kind, context=context),
                [],
                time.perf_counter(),
            )
            found = [describe(mesh, kind=kind, context=context) for mesh in shuffled]
            seconds = (time.perf_counter() - start) / len(found)
            for one, place in zip(found, places, strict=True):
                asked, rows = (
                    one.descriptors[place[samples]].astype(float),
                    known.descriptors.astype(float),
                )
                apart = np.square(rows).sum(axis=1) - 2 * asked @ rows.T
                shares.append(
                    ((apart < apart[np.arange(1000), samples, None]).sum(axis=1) < 20).mean()
                )
            print(f"  {kind}, context={context}: {np.mean(shares):.1%}, {seconds:.2f} s")
    for refine in (False, True):
        start = time.perf_counter()
        matches = [correspond(mesh, reference, refine=refine) for mesh in shuffled]
        seconds = (time.perf_counter() - start) / len(matches)
        errors = [
            from_sample[np.arange(1000), m[p[samples]]]
            for m, p in zip(matches, places, strict=True)
        ]
        print(f"  match, refine={refine}: geodesic error {np.mean(errors):.3f}, {seconds:.2f} s")
    print(f"  a random match: {from_sample.mean():.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["retrieval", "robustness", "matching"])
    parser.add_argument("--unseen", action="store_true", help="also train on half of the classes")
    arguments = parser.parse_args()
    parallel.confine_libraries()
    content = shipped_models("mesh-retrieval")["default"].read_bytes()
    embedding = Embedding.from_model(ModelFile.from_bytes(content))
    if "retrieval" in arguments.parts:
        labels, measured, apart = retrieval("SHREC'11", embedding, shapes.shrec("train", "test"))
        print(
            f"  test queries alone: {mean_average_precision(apart, labels, slice(480, None)):.3f}"
        )
        if arguments.unseen:
            seen = sorted(set(labels))[::2]
            apart = apart_by(Embedding.from_model(train_mesh_default.trained(set(seen))), measured)
            score = mean_average_precision(apart, labels, ~np.isin(labels, seen))
            print(f"  classes that a model never saw: {score:.3f}")
        retrieval("man-made", embedding, man_made.shapes(man_made.HELD_OUT, 20, seed=1))
    if "robustness" in arguments.parts:
        robustness(embedding)
    if "matching" in arguments.parts:
        matching()


if __name__ == "__main__":
    main()
