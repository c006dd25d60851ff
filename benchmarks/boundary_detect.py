"""Quality and speed of the shipped boundary models, beside PiDiNet-tiny and a plain gradient.

Quality is on BSDS500's test split. Our times cover decoding a JPEG, detection and thinning;
PiDiNet's cover its network alone, on each of two runtimes. The large image is a mosaic of ten
test photos. Contenders take turns on each image, so that a change of load affects all alike.
"""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks import bsds500, peers
from benchmarks.baselines import Gradient
from shapewise_boundary.detection import Detector, detect, finder, load
from shapewise_core.arrays import Bytes, Floats
from shapewise_core.compute import parallel
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import read_image
from shapewise_core.settings import settings

PEER = "PiDiNet-tiny"


class PiDiNet:
    def __init__(self, path: Path, threads: int) -> None:
        self.on_onnxruntime = peers.pidinet(path, threads)
        self._net = cv2.dnn.readNet(str(path))
        self._threads = threads

    def on_opencv(self, blob: Floats) -> Floats:
        cv2.setNumThreads(self._threads)
        self._net.setInput(blob)
        boundary = self._net.forward()[0, 0]
        cv2.setNumThreads(1)
        return boundary

    def strength(self, pixels: Bytes) -> Floats:
        """Lightly blurred, as is usual before suppression."""
        return cv2.GaussianBlur(self.on_onnxruntime(peers.blob(pixels)), (3, 3), 0)


def shipped() -> dict[str, Detector]:
    files = Path(str(resources.files("shapewise_boundary")), "models").glob("*.model")
    return {file.stem: load(ModelFile.from_bytes(file.read_bytes())) for file in sorted(files)}


def mosaic(photos: list[bytes]) -> bytes:
    wide = [pixels for photo in photos if (pixels := read_image(photo).pixels).shape[0] == 321]
    pixels = np.hstack([np.vstack(wide[:5]), np.vstack(wide[5:10])])
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return jpeg.getvalue()


def median_times(
    detectors: dict[str, Detector], peer: PiDiNet, photos: list[bytes]
) -> dict[str, float]:
    """Milliseconds by contender. The first photo only warms up."""

    def whole(detector: Detector, photo: bytes) -> None:
        detect(read_image(photo).pixels, detector)

    times: dict[str, list[float]] = {}
    for photo in photos:
        blob = peers.blob(read_image(photo).pixels)
        runs: dict[str, Callable[[], object]] = {
            **{name: partial(whole, detector, photo) for name, detector in detectors.items()},
            f"{PEER}, onnxruntime": partial(peer.on_onnxruntime, blob),
            f"{PEER}, cv2.dnn": partial(peer.on_opencv, blob),
        }
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            times.setdefault(name, []).append(1000 * (time.perf_counter() - start))
    return {name: float(np.median(taken[1:])) for name, taken in times.items()}


def print_quality(detectors: dict[str, Detector]) -> None:
    examples = bsds500.examples("test")
    print("| Detector | ODS | OIS | AP | Best threshold |", "|---" * 5 + "|", sep="\n")
    for name, detector in detectors.items():
        scores = score(finder(detector), examples)
        figures = f"{scores.ods:.4f} | {scores.ois:.4f} | {scores.ap:.4f}"
        print(f"| {name} | {figures} | {scores.best.threshold:.2f} |", flush=True)


def print_speed(detectors: dict[str, Detector], peer_file: Path, count: int) -> None:
    photos = [path.read_bytes() for path in bsds500.photos("test")]
    # One shape, because cv2.dnn plans anew whenever the shape changes.
    wide = [photo for photo in photos if Image.open(io.BytesIO(photo)).width == 481]
    sets = {"481x321": wide[: count + 1], "962x1605": [mosaic(photos)] * 4}
    print(f"| Image | Threads | Detector | ms | Speed over {PEER} |", "|---" * 5 + "|", sep="\n")
    for size, images in sets.items():
        for threads in (1, 2):
            settings().threads = threads
            times = median_times(detectors, PiDiNet(peer_file, threads), images)
            peer = min(taken for name, taken in times.items() if name.startswith(PEER))
            for name, taken in times.items():
                print(f"| {size} | {threads} | {name} | {taken:.1f} | {peer / taken:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="holds pidinet_tiny.onnx")
    parser.add_argument("--only", choices=["quality", "speed"])
    parser.add_argument("--images", type=int, default=40, help="how many to time")
    options = parser.parse_args()
    parallel.confine_libraries()
    cv2.setNumThreads(1)

    detectors, peer_file = shipped() | {"gradient": Gradient()}, options.peers / "pidinet_tiny.onnx"
    if options.only != "speed":
        print_quality(detectors | {PEER: PiDiNet(peer_file, 1)})
        print()
    if options.only != "quality":
        print_speed(detectors, peer_file, options.images)


if __name__ == "__main__":
    main()
