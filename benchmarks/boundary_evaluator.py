"""The evaluator's agreement with the official BSDS results, and its time beside pyEdgeEval's.

pyEdgeEval's matcher is GPL, so it runs in an environment of its own, whose Python is ``--peer``:
``python -m venv peer && peer/bin/pip install pyEdgeEval scipy scikit-image opencv-python-headless``
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time

import numpy as np

from benchmarks import bsds500
from shapewise_core.learning.curve_evaluation import evaluate_maps
from shapewise_core.media.archives import Archive
from shapewise_core.media.curve_labels import read_drawing
from shapewise_core.media.images import read_map
from shapewise_core.vision.curve_benchmark import count_matches, summarise

PEER = """
import json, sys, time
import numpy as np
from pyEdgeEval.common.binary_label import evaluate_boundaries_threshold_multiple_gts as evaluate
case = np.load(sys.argv[1])
thresholds = np.arange(1, case["count"] + 1) / (case["count"] + 1)
start = time.process_time()
counts = evaluate(thresholds, case["strength"].astype(float), list(case["truth"]))
print(json.dumps([time.process_time() - start, np.array(counts).T.tolist()]))
"""


def ours(strength: np.ndarray, truth: np.ndarray, count: int) -> tuple[float, np.ndarray]:
    start = time.process_time()
    counts = count_matches(strength, truth, thresholds=count)
    return time.process_time() - start, counts


def theirs(
    python: str, strength: np.ndarray, truth: np.ndarray, count: int
) -> tuple[float, np.ndarray]:
    with tempfile.NamedTemporaryFile(suffix=".npz") as case:
        np.savez(case.name, strength=strength, truth=truth, count=count)
        answer = subprocess.check_output([python, "-c", PEER, case.name], text=True)
    seconds, counts = json.loads(answer.splitlines()[-1])
    return seconds, np.array(counts, np.int64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python that has pyEdgeEval")
    parser.add_argument("--images", type=int, default=5, help="how many to time, at most 5")
    options = parser.parse_args()

    check = bsds500.folder() / "benchmark_check"
    official = np.loadtxt(check / "expected" / "eval_bdry.txt")[[3, 6, 7]]
    maps = Archive.from_folder(check / "png")
    scores = evaluate_maps(Archive.from_folder(check), maps, thresholds=5).scores
    found = np.array([scores.ods, scores.ois, scores.ap])
    print("| benchmark_check, 5 thresholds | ODS | OIS | AP |\n|---|---|---|---|")
    for name, row in (("official", official), ("Shapewise", found), ("gap", found - official)):
        print(f"| {name} | {' | '.join(f'{value:.4f}' for value in row)} |")

    cases = {
        name: (
            read_map(maps[name]),
            read_drawing((check / "groundTruth" / name).with_suffix(".mat").read_bytes()).curves,
        )
        for name in list(maps)[: options.images]
    }
    evaluators = {"Shapewise": ours}
    if options.peer:
        evaluators["pyEdgeEval"] = lambda *case: theirs(options.peer, *case)
    else:
        print("No --peer was given, so pyEdgeEval is left out.", file=sys.stderr)
    print("\n| 99 thresholds | CPU seconds per image | ODS | OIS | AP |\n|---|---|---|---|---|")
    for name, evaluator in evaluators.items():
        seconds, counts = zip(*(evaluator(*case, 99) for case in cases.values()), strict=True)
        scores = summarise(dict(zip(cases, counts, strict=True)))
        print(
            f"| {name} | {np.mean(seconds):.3f} "
            f"| {scores.ods:.4f} | {scores.ois:.4f} | {scores.ap:.4f} |"
        )


if __name__ == "__main__":
    main()
