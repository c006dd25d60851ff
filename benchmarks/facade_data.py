"""The public facade data sets, in the folder that SHAPEWISE_DATASETS names."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.data import dataset
from shapewise_core.media.archives import Archive

CREDITS = {
    "ecp": "the ECP facades (O. Teboul and others, CVPR 2011; labels by A. Martinovic, "
    "M. Mathias, J. Weissenberg and L. Van Gool, ECCV 2012)",
    "artdeco": "the ENPC Art-deco facades (R. Gadde, R. Marlet and N. Paragios, IJCV 2016)",
    "cmp": "the CMP Facade Database (R. Tylecek and R. Sara, GCPR 2013)",
}
UNLABELLED = 255
_VALIDATION_EVERY = 6


class Facade(NamedTuple):
    name: str
    pixels: np.ndarray
    labels: np.ndarray


def names(name: str, split: str) -> list[str]:
    """``train`` or ``test``; or ``val``, every sixth of ``train``, and ``fit``, the rest of it."""
    if not (table := dataset(name) / "split.csv").exists():
        return sorted(path.stem for path in (dataset(name) / "images").iterdir())
    rows = csv.DictReader(table.read_text().splitlines())
    stems = [row["name"] for row in rows if (row["split"] == "test") == (split == "test")]
    held_out = stems[::_VALIDATION_EVERY]
    return {"val": held_out, "fit": [s for s in stems if s not in held_out]}.get(split, stems)


def photo(name: str, stem: str) -> Path:
    return dataset(name) / "images" / f"{stem}.jpg"


def label(name: str, stem: str) -> Path:
    return dataset(name) / "labels" / f"{stem}.png"


def facades(name: str, split: str) -> list[Facade]:
    return [
        Facade(
            stem,
            np.array(Image.open(photo(name, stem)).convert("RGB")),
            np.array(Image.open(label(name, stem))),
        )
        for stem in names(name, split)
    ]


def archive(name: str, split: str) -> Archive:
    """One split, laid out as a user would send it."""
    paths = [find(name, stem) for stem in names(name, split) for find in (photo, label)]
    return Archive.from_paths({f"{path.parent.name}/{path.name}": path for path in paths})
