"""OpenCV's DAISY, run by an interpreter that has the contrib build.

As a script, it reads an .npz of `grey` and `points` on standard input and writes one of
`descriptors` and `seconds`. It imports nothing of Shapewise.
"""

import io
import subprocess
import sys
import time

import cv2
import numpy as np


def describe(python: str, pixels: np.ndarray, points: np.ndarray, radius: int = 15) -> np.ndarray:
    """Unit-length descriptors, each histogram normalised first: the way that matches best."""
    return _ask(python, pixels, points=points, radius=radius, norm="PARTIAL", repeats=1)[
        "descriptors"
    ]


def seconds(python: str, pixels: np.ndarray, points: np.ndarray, *, repeats: int) -> float:
    """The least CPU time, with nothing normalised: the quickest way."""
    return float(
        _ask(python, pixels, points=points, radius=15, norm="NONE", repeats=repeats)["seconds"]
    )


def _ask(python: str, pixels: np.ndarray, **options: object) -> np.lib.npyio.NpzFile:
    np.savez(task := io.BytesIO(), grey=cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), **options)
    done = subprocess.run(
        [python, __file__], input=task.getvalue(), capture_output=True, check=True
    )
    return np.load(io.BytesIO(done.stdout))


def _serve() -> None:
    cv2.setNumThreads(1)
    task = dict(np.load(io.BytesIO(sys.stdin.buffer.read())))
    keypoints = [cv2.KeyPoint(x, y, 1) for x, y in task["points"].tolist()]
    norm = getattr(cv2.xfeatures2d, f"DAISY_NRM_{task['norm']}")
    daisy, times = cv2.xfeatures2d.DAISY_create(float(task["radius"]), norm=norm), []
    for _ in range(task["repeats"]):
        start = time.process_time()
        _, descriptors = daisy.compute(task["grey"], keypoints)
        times.append(time.process_time() - start)
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-9
    np.savez(answer := io.BytesIO(), descriptors=descriptors, seconds=min(times))
    sys.stdout.buffer.write(answer.getvalue())


if __name__ == "__main__":
    _serve()
