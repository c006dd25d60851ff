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


def describe(
    python: str, pixels: np.ndarray, points: np.ndarray, *, radius: int = 15, repeats: int = 1
) -> tuple[np.ndarray, float]:
    """Unit-length descriptors at the points of RGB pixels, and the least CPU time they took."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    np.savez(task := io.BytesIO(), grey=grey, points=points, radius=radius, repeats=repeats)
    done = subprocess.run(
        [python, __file__], input=task.getvalue(), capture_output=True, check=True
    )
    answer = np.load(io.BytesIO(done.stdout))
    return answer["descriptors"], float(answer["seconds"])


def _serve() -> None:
    cv2.setNumThreads(1)
    task = dict(np.load(io.BytesIO(sys.stdin.buffer.read())))
    keypoints = [cv2.KeyPoint(x, y, 1) for x, y in task["points"].tolist()]
    # Normalising each histogram is the paper's choice, and matches better than OpenCV's default.
    partial = cv2.xfeatures2d.DAISY_NRM_PARTIAL
    daisy, times = cv2.xfeatures2d.DAISY_create(float(task["radius"]), norm=partial), []
    for _ in range(task["repeats"]):
        start = time.process_time()
        _, descriptors = daisy.compute(task["grey"], keypoints)
        times.append(time.process_time() - start)
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-9
    np.savez(answer := io.BytesIO(), descriptors=descriptors, seconds=min(times))
    sys.stdout.buffer.write(answer.getvalue())


if __name__ == "__main__":
    _serve()
