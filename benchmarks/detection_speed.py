"""Speed and AP beside OpenCV's cascade and voc-release5's output, and 20 models at once.

Times are CPU time without decoding. The OpenCV driver needs g++ and libopencv-contrib-dev.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import detection_data as data
from benchmarks.alone import Measured, with_peak
from benchmarks.data import dataset
from shapewise_core.compute import parallel
from shapewise_core.media.box_annotations import Mark, voc_sheet
from shapewise_core.media.images import read_image
from shapewise_core.media.xml_files import read_xml
from shapewise_core.vision import box_benchmark
from shapewise_detection import detection
from shapewise_detection.detections import Detection
from shapewise_detection.dpm.search import Options
from shapewise_detection.evaluation import case_of

THRESHOLD = -0.5
"""Built into the OpenCV models."""


def truth_for(model, count):
    """Penn-Fudan for the INRIA model. For the others, VOC images, those with the class first."""
    if model == "inriaperson":
        boxes = list(data.pennfudan("test").items())[:count]
        return {path: [Mark(model, tuple(box)) for box in each] for path, each in boxes}
    marks = {}
    for path in sorted(dataset("voc100/JPEGImages").iterdir()):
        xml = dataset("voc100/Annotations") / f"{path.stem}.xml"
        sheet = voc_sheet(xml.name, read_xml(xml.read_bytes()))
        marks[path] = [mark for mark in sheet.marks if mark.label == model]
    return dict(sorted(marks.items(), key=lambda pair: not pair[1])[:count])


@contextmanager
def opencv_driver(peers):
    with tempfile.TemporaryDirectory() as scratch:
        driver = Path(scratch, "opencv_dpm")
        libraries = ["-lopencv_dpm", "-lopencv_imgcodecs", "-lopencv_core"]
        source = [peers / "opencv_dpm.cpp", "-I/usr/include/opencv4"]
        subprocess.run(["g++", "-O2", *source, "-o", driver, *libraries], check=True)
        yield driver


def opencv(driver, model, paths):
    output, megabytes = with_peak([driver, dataset("dpm_models/opencv") / f"{model}.xml", *paths])
    seconds, found = [], defaultdict(list)
    for line in output.splitlines():
        kind, path, *numbers = line.split()
        if kind == "time":
            seconds.append(float(numbers[0]))
        else:
            found[path].append(Detection(model, float(numbers[0]), tuple(map(float, numbers[1:]))))
    return Measured([found[str(path)] for path in paths], seconds, megabytes)


def timed(images, detectors, options):
    detection.detect(images[0], detectors, options)
    start = time.process_time()
    found = [detection.detect(pixels, detectors, options) for pixels in images]
    return (time.process_time() - start) / len(images), found


def ap(found, truth):
    return box_benchmark.curve(list(map(case_of, found, truth.values()))).ap(None)


def against_opencv(peers, count):
    with opencv_driver(peers) as driver:
        for model in ("car", "bicycle", "person", "inriaperson"):
            truth = truth_for(model, count)
            images = [read_image(path.read_bytes()).pixels for path in truth]
            xml, mat = [data.released(f"{model}.xml")], [data.released(model)]
            theirs = opencv(driver, model, truth)
            rows = {"OpenCV cascade, 5 levels": (np.mean(theirs.seconds), theirs.outputs)}
            for title, detectors, options in [
                ("default, XML, 5 levels", xml, {}),
                ("exhaustive, XML, 5 levels", xml, {"method": "exhaustive"}),
                ("exhaustive, XML, 10 levels", xml, {"method": "exhaustive", "levels": 10}),
                (".mat, 10 levels, not enlarging", mat, {"enlarge": False}),
                *[(".mat, 10 levels, enlarging", mat, {})] * (model == "inriaperson"),
            ]:
                rows[title] = timed(images, detectors, Options(threshold=THRESHOLD, **options))
            whole = [[Detection(model, 0, (0, 0, *pixels.shape[1::-1]))] for pixels in images]
            print(f"{model}, {len(images)} images; whole-image box: AP {ap(whole, truth):.3f}")
            peer = next(iter(rows.values()))[0]
            for title, (seconds, found) in rows.items():
                speed = f"{1000 * seconds:6.1f} ms {peer / seconds:5.1f}x"
                print(f"  {title:32} {speed}  AP {ap(found, truth):.3f}")


def twenty_models(_, count):
    paths = sorted(dataset("voc100/JPEGImages").iterdir())[: min(count, 10)]
    images = [read_image(path.read_bytes()).pixels for path in paths]
    detectors = list(map(data.released, data.voc_classes()))
    for threshold in (None, -1):
        options = Options(threshold=threshold)
        together, _ = timed(images, detectors, options)
        alone = np.mean([timed(images, [each], options)[0] for each in detectors])
        print(
            f"threshold {threshold or 'default'}: one model {1000 * alone:.0f} ms on average, "
            f"all 20 {1000 * together:.0f} ms, {together / alone:.2f}x; "
            f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
        )


def exact_ap(_, count):
    """The whole test split at threshold -1, against voc-release5's own output."""
    truth, reference = truth_for("inriaperson", None), defaultdict(list)
    listing = dataset("dpm_models/reference/pennfudan_test_inriaperson.txt").read_text()
    for name, *numbers in map(str.split, listing.splitlines()):
        score, x0, y0, x1, y1 = map(float, numbers)
        reference[name].append(Detection("", score, (x0 - 1, y0 - 1, x1, y1)))
    print(f"voc-release5: all-point AP {ap([reference[path.name] for path in truth], truth):.4f}")
    images = [read_image(path.read_bytes()).pixels for path in truth]
    detectors = [data.released("inriaperson")]
    for method, regress in (("exhaustive", False), ("exhaustive", True), ("auto", True)):
        options = Options(method=method, threshold=-1, regress=regress)
        seconds, found = timed(images, detectors, options)
        print(f"{method}, regress={regress}: AP {ap(found, truth):.4f}, {1000 * seconds:.0f} ms")


def main():
    parts = {"twenty": twenty_models, "opencv": against_opencv, "inria": exact_ap}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--peers", type=Path, help="the folder of opencv_dpm.cpp")
    parser.add_argument("--images", type=int, default=20, help="the most images for each model")
    arguments = parser.parse_args()
    if arguments.part == "opencv" and not arguments.peers:
        parser.error("opencv needs --peers")
    parallel.confine_libraries()
    parts[arguments.part](arguments.peers, arguments.images)


if __name__ == "__main__":
    main()
