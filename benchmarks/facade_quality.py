"""Score the shipped facade models, and a forest trained as a job would, on the public test sets."""

import argparse

import numpy as np

from benchmarks import bsds500, facade_data
from shapewise_core.compute import parallel
from shapewise_facade_parser import evaluation, parsing, training
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.merits import models

RUNS = {
    "ecp": ["default", "forest"],
    "artdeco": ["default", "forest"],
    "cmp": ["generic"],
    "ruemonge": ["default"],
}
OTHER_SCENES = 40


def row(name, scores):
    shares = (scores.pixel_accuracy, scores.mean_class_accuracy, scores.mean_iou)
    cells = [f"{100 * share:.1f}" for share in shares]
    right = f"{np.sum(scores.floor_errors == 0)} of {len(scores.floor_errors)}"
    print(f"| {name} | {' | '.join(cells)} | {right} | {scores.ratio_error:.3f} |", flush=True)


def score(name, split):
    archive = facade_data.archive(name, split)
    for method in RUNS[name]:
        if method == "forest":
            model = models.load(training.train(facade_data.archive(name, "train"), method=method))
        else:
            model = models.load(models.shipped(method))
        grammar = syntax.shipped(model.grammar)
        outcome = evaluation.evaluate(archive, model, grammar)[0]
        if method != "forest":
            totals = outcome.parse.confusion.sum(axis=1)
            wall, classes = 100 * totals.max() / totals.sum(), np.count_nonzero(totals)
            cells = f"{wall:.1f} | {100 / classes:.1f} | {wall / classes:.1f}"
            print(f"| {name}: all wall | {cells} | | |")
        row(f"{name}: `{method}` merits", outcome.merits)
        row(f"{name}: their parse by `{model.grammar}`", outcome.parse)
        if method != "forest":
            row(f"{name}: the parse of the true labels", outcome.ceiling)
        if name == "ruemonge":
            plain = evaluation.evaluate(archive, model, grammar, rectify=False)[0]
            row(f"{name}: the parse without rectification", plain.parse)


def fits(split):
    """How many photos each model takes for a facade."""
    sets = {
        name: [facade_data.photo(name, stem) for stem in facade_data.names(name, split)]
        for name in ("ecp", "cmp")
    } | {"BSDS500, of other things": bsds500.photos(split)[:OTHER_SCENES]}
    print("\n| Photos | Model | Taken for a facade | Median fit |\n|---|---|---|---|")
    for (name, paths), models_used in zip(
        sets.items(), ["default", "generic", "default generic"], strict=True
    ):
        for used in models_used.split():
            model = models.load(models.shipped(used))
            photos = (parsing.read_photo(path.read_bytes(), model.height) for path in paths)
            found = np.array(
                [parsing.parse(p, model, syntax.shipped(model.grammar)).fit for p in photos]
            )
            taken = f"{np.sum(found >= parsing.LEAST_FIT)} of {len(found)}"
            print(f"| {name} | `{used}` | {taken} | {np.median(found):.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*RUNS, "fit"])
    parser.add_argument("--split", default="test", choices=["val", "test"])
    options = parser.parse_args()
    parallel.confine_libraries()
    print("| | Pixels | Classes | IoU | Floors right | Ratio error |\n|---|---|---|---|---|---|")
    for part in options.parts:
        fits(options.split) if part == "fit" else score(part, options.split)


if __name__ == "__main__":
    main()
