"""What users would otherwise pick, on decoded RGB pixels or on arrays of vertices and faces.

Nothing here imports Shapewise, and each peer imports its own library when it is used.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

RESNET_FRAMES = 3


def plain(function: Callable) -> Callable:
    """A contender with nothing to load."""
    return function


def grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def blob(pixels: np.ndarray) -> np.ndarray:
    return cv2.dnn.blobFromImage(pixels, 1 / 255)


def pidinet(path: Path, threads: int = 1) -> Callable:
    """From a `blob` to the strength of boundaries, in onnxruntime."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads that spin would take a core from whoever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options)
    return lambda blob: session.run(None, {"rgb": blob})[0][0, 0]


def sato(pixels: np.ndarray) -> np.ndarray:
    """At four scales, in both polarities."""
    from skimage import filters

    tones = grey(pixels) / np.float32(255)
    both = [filters.sato(tones, sigmas=(2, 4, 8, 16), black_ridges=dark) for dark in (False, True)]
    return np.minimum(2 * np.maximum(*both), 1)


def daisy(radius: int = 15, norm: str = "PARTIAL") -> Callable:
    """Needs OpenCV's contrib build. `PARTIAL` matches best, and `NONE` is the quickest."""
    extractor = cv2.xfeatures2d.DAISY_create(
        radius, norm=getattr(cv2.xfeatures2d, f"DAISY_NRM_{norm}")
    )
    grids: dict[bytes, list[cv2.KeyPoint]] = {}  # Making these is not DAISY's work.

    def describe(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
        if (key := points.tobytes()) not in grids:
            grids.clear()
            grids[key] = [cv2.KeyPoint(x, y, 1) for x, y in points.tolist()]
        return extractor.compute(grey(pixels), grids[key])[1]

    return describe


def sift_matches(first: np.ndarray, second: np.ndarray, **options: float) -> np.ndarray:
    """(2, N, 2): OpenCV's SIFT keypoints that pass the ratio test."""
    sift = cv2.SIFT.create(**options)
    (ours, queries), (theirs, candidates) = (
        sift.detectAndCompute(grey(each), None) for each in (first, second)
    )
    pairs = cv2.FlannBasedMatcher().knnMatch(queries, candidates, 2)
    kept = [best for best, rival in pairs if best.distance < 0.75 * rival.distance]
    return np.array([(ours[m.queryIdx].pt, theirs[m.trainIdx].pt) for m in kept]).swapaxes(0, 1)


def sift_homography(first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    return cv2.findHomography(*sift_matches(first, second), cv2.USAC_MAGSAC, 3)[0]


def dis_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return dis.calc(grey(first), grey(second), None)


def sgbm(left: np.ndarray, right: np.ndarray, most: int) -> np.ndarray:
    """Padded so that the left border gets values. Holes are negative."""
    count, block = -(-(most + 1) // 16) * 16, 3
    matcher = cv2.StereoSGBM.create(
        0, count, block, 24 * block**2, 96 * block**2, 1, 0, 10, 100, 2, cv2.STEREO_SGBM_MODE_HH
    )
    padded = (
        cv2.copyMakeBorder(each, 0, 0, count, 0, cv2.BORDER_REPLICATE) for each in (left, right)
    )
    return matcher.compute(*padded)[:, count:].astype(np.float32) / 16


def pyfm(vertices: np.ndarray, faces: np.ndarray, count: int = 100) -> np.ndarray:
    """Eigenvalues, after also computing the HKS."""
    from pyFM.mesh import TriMesh
    from pyFM.signatures import mesh_HKS

    shape = TriMesh(vertices, faces).process(k=count, skip_normals=True)
    mesh_HKS(shape, 16)
    return shape.eigenvalues


def lapy(vertices: np.ndarray, faces: np.ndarray, count: int = 100) -> np.ndarray:
    """Eigenvalues, after also computing the HKS."""
    from lapy import Solver, TriaMesh

    values, functions = Solver(TriaMesh(vertices, faces), lump=True).eigs(k=count)
    functions**2 @ np.exp(-np.outer(values, np.geomspace(1e-3, 1, 16)))
    return values


def resnet() -> Callable:
    """From a clip's frames to the mean features of a few, which is how most would start."""
    import torch
    from transformers import ResNetModel

    torch.set_num_threads(1)
    network = ResNetModel.from_pretrained("microsoft/resnet-50").eval()

    @torch.inference_mode()
    def features(frames: np.ndarray) -> np.ndarray:
        chosen = frames[np.linspace(0, len(frames) - 1, 2 * RESNET_FRAMES + 1).astype(int)[1::2]]
        standard = (chosen / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        pooled = network(torch.tensor(standard).float().permute(0, 3, 1, 2)).pooler_output
        return pooled.mean(dim=0).flatten().numpy()

    return features
