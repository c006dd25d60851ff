"""BSDS500 from its compact copy, in the folder that SHAPEWISE_DATASETS names."""

import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import savemat

from benchmarks.data import dataset
from shapewise_core.media.curve_datasets import CurveExample

CREDIT = (
    "BSDS500 (P. Arbelaez, M. Maire, C. Fowlkes and J. Malik, Contour Detection and Hierarchical "
    "Image Segmentation, IEEE TPAMI 33(5), 2011)"
)
TERMS = "BSDS500 is offered for non-commercial research and educational purposes."


def folder() -> Path:
    return dataset("bsds500")


def photos(split: str) -> list[Path]:
    return sorted((folder() / "images" / split).glob("*.jpg"))


def examples(split: str, count: int | None = None) -> list[CurveExample]:
    """The images of ``train``, ``val`` or ``test``, or the first `count` of them."""
    return [
        CurveExample(path.stem, np.array(Image.open(path).convert("RGB")), _truth(path)[..., 1] > 0)
        for path in photos(split)[:count]
    ]


def write_download(target: Path, splits: dict[str, list[Path]]) -> None:
    """Write a zip laid out as Berkeley's own, with these `photos` in each split."""
    with zipfile.ZipFile(target, "w") as archive:
        for split, paths in splits.items():
            for path in paths:
                cells = np.empty((1, len(truth := _truth(path))), object)
                cells[0] = [
                    {"Segmentation": one[..., 0].astype(np.uint16), "Boundaries": one[..., 1] > 0}
                    for one in truth
                ]
                savemat(mat := io.BytesIO(), {"groundTruth": cells}, do_compression=True)
                data = "BSR/BSDS500/data"
                archive.write(path, f"{data}/images/{split}/{path.name}")
                archive.writestr(f"{data}/groundTruth/{split}/{path.stem}.mat", mat.getvalue())


def _truth(photo: Path) -> np.ndarray:
    """(K, H, W, 3): red is the segment, green the boundary."""
    with Image.open(photo) as image:
        width, height = image.size
    with Image.open(folder() / "truth" / photo.parent.name / f"{photo.stem}.webp") as stacked:
        return np.asarray(stacked.convert("RGB")).reshape(-1, height, width, 3)
