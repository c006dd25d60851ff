"""Rebuild the codebook of HOG cells that the lookup methods share."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import dataset
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.images import read_image
from shapewise_detection.dpm import hog, pyramid, quantisation

CELLS_PER_IMAGE = 800


def main():
    rng, samples = np.random.default_rng(0), []
    for path in sorted(dataset("voc2007_trainval/images").iterdir()):
        photo = read_image(path.read_bytes())
        grids = pyramid.build(photo.pixels, pyramid.root_ticks(photo.size, 2)).values()
        cells = np.concatenate([hog.inside(grid).reshape(-1, hog.CHANNELS) for grid in grids])
        samples.append(rng.choice(cells, CELLS_PER_IMAGE))
    cells = np.concatenate(samples)
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 30, 0)
    spread, _, centres = cv2.kmeans(
        cells, quantisation.WORDS - 2, None, stop, 1, cv2.KMEANS_PP_CENTERS
    )
    fixed = np.zeros((2, hog.CHANNELS), np.float32)
    fixed[0, hog.OUTSIDE] = 1
    card = Card(
        summary="256 HOG cells found by k-means, for looking up filter scores.",
        data="130 images of PASCAL VOC 2007 trainval (Everingham et al., IJCV 2010).",
        terms="The pictures are Flickr's, under their owners' terms. None is contained here.",
        scores={"train_mean_squared_error": spread / len(cells)},
    )
    file = ModelFile("detection", "codebook", {"words": np.vstack([fixed, centres])}, card=card)
    Path(quantisation.__file__).with_name("codebook.model").write_bytes(file.to_bytes())
    print(card.scores)


if __name__ == "__main__":
    main()
