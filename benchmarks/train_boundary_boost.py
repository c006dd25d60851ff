"""Train boost models from zips laid out as BSDS500's download, and print time and memory.

The run on 300 images is the shipped model, which ``--ship`` rewrites. BSDS500's train and val
images are pooled for it, and training holds 30 of them out. The test split is never read.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from dataclasses import replace
from importlib import resources
from pathlib import Path

from benchmarks import bsds500
from shapewise_boundary.training import train
from shapewise_core.compute import parallel
from shapewise_core.media.archives import Archive

SHIPPED = Path(str(resources.files("shapewise_boundary"))) / "models" / "boost.model"


def measure(dataset: Path, images: int, target: Path | None) -> None:
    parallel.confine_libraries()
    start = time.monotonic()
    with dataset.open("rb") as file:
        model = train(Archive.from_zip(file))
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(
        f"| {images} | {parallel.threads()} | {time.monotonic() - start:.0f} "
        f"| {usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss / 2**20:.2f} "
        f"| {model.card.scores['validation_ods']:.3f} |",
        flush=True,
    )
    if target:
        data = f"{model.card.data}, from the train and val splits of {bsds500.CREDIT}"
        card = model.card.model_copy(update={"data": data, "terms": bsds500.TERMS})
        target.write_bytes(replace(model, card=card).to_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[20, 300])
    parser.add_argument("--ship", action="store_true", help="keep the model of 300 images")
    options = parser.parse_args()

    pooled = bsds500.photos("train") + bsds500.photos("val")
    print(
        "| Images | Threads | Wall s | CPU s | Peak GB | Held-out ODS |", "|---" * 6 + "|", sep="\n"
    )
    for images in options.images:
        with tempfile.TemporaryDirectory() as folder:
            dataset = Path(folder, "bsds500.zip")
            bsds500.write_download(dataset, {"train": pooled[:: len(pooled) // images][:images]})
            target = SHIPPED if options.ship and images == len(pooled) else None
            # A process each, so that each has a peak of its own.
            run = multiprocessing.get_context("spawn").Process(
                target=measure, args=(dataset, images, target)
            )
            run.start()
            run.join()
            if run.exitcode:
                raise SystemExit(run.exitcode)


if __name__ == "__main__":
    main()
