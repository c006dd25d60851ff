"""The command line of a long training run: a progress bar, checkpoints and the output file."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from shapewise_core.compute import checkpoints, parallel, progress
from shapewise_core.learning.model_file import ModelFile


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


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, help="by default, the shipped model's file")
    parser.add_argument(
        "--checkpoints", type=Path, help="a folder in which a stopped run is kept, and resumed from"
    )


def rebuild(build: Callable[[], ModelFile], options: argparse.Namespace, shipped: Path) -> None:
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
    (options.output or shipped).write_bytes(model.to_bytes())
    print(model.card.scores)
