"""Rebuild the shipped boundary network from BSDS500's train and val images.

It takes about an hour on one core. The test split is read only at the end, for the card.
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from importlib import resources
from pathlib import Path

from tqdm import tqdm

from benchmarks import bsds500
from shapewise_boundary import net
from shapewise_boundary.detection import finder, load
from shapewise_core.compute import checkpoints, parallel, progress
from shapewise_core.learning.curve_evaluation import score
from shapewise_core.learning.model_file import ModelFile

SHIPPED = Path(str(resources.files("shapewise_boundary"))) / "models" / "default.model"


class FolderKeeper:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def get(self, name: str) -> bytes | None:
        path = self._folder / name
        return path.read_bytes() if path.exists() else None

    def put(self, name: str, content: bytes) -> None:
        (partial := self._folder / "partial").write_bytes(content)
        partial.replace(self._folder / name)


def build() -> ModelFile:
    examples = bsds500.examples("train") + bsds500.examples("val")
    with progress.portion(0, 0.98):
        model = net.train(examples, from_scratch=True)
    with progress.portion(0.98, 0.99):
        threshold = round(score(finder(load(model)), examples[::3]).best.threshold, 3)
    model = replace(model, config={**model.config, "threshold": threshold})
    with progress.portion(0.99, 1):
        scores = score(finder(load(model)), bsds500.examples("test"))
    card = {
        "data": f"The {len(examples)} train and val images of {bsds500.CREDIT}",
        "terms": bsds500.TERMS,
        "scores": {"test_ods": scores.ods, "test_ois": scores.ois, "test_ap": scores.ap},
        "notes": (
            "No other images and no pretrained weights were used.",
            "The threshold that maps to 0.5 was chosen on a third of the training images.",
        ),
    }
    return replace(model, card=model.card.model_copy(update=card), plot=scores.plot("BSDS500 test"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument(
        "--checkpoints", type=Path, help="a folder in which a stopped run is kept, and resumed from"
    )
    options = parser.parse_args()
    parallel.confine_libraries()

    with ExitStack() as stack:
        bar = stack.enter_context(tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"))

        def show(stage: str, fraction: float) -> None:
            bar.set_description(stage, refresh=False)
            bar.update(fraction - bar.n)

        stack.enter_context(progress.watching(show))
        if options.checkpoints:
            stack.enter_context(checkpoints.kept_by(FolderKeeper(options.checkpoints)))
        model = build()
    options.output.write_bytes(model.to_bytes())
    print(model.card.scores)


if __name__ == "__main__":
    main()
