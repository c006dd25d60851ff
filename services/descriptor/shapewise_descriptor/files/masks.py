"""A caller's own segmentation, from a picture."""

import cv2
import numpy as np

from shapewise_core.media.images import read_labels, read_map
from shapewise_descriptor.dense.segmentation import Mask

_SAMPLED_PIXELS = 1 << 20


def read_mask(content: bytes) -> Mask:
    """A region per colour; or a soft matte, if most of the colours fill no region.

    Those are the in-between tones of a feathered, resized or JPEG mask.
    """
    labels = read_labels(content)
    every = max(1, labels.size // _SAMPLED_PIXELS)
    rows = np.arange(0, len(labels), every)
    here, below = labels[rows], labels[np.minimum(rows + 1, len(labels) - 1)]
    steady = cv2.erode(
        ((here == below) & (here == np.roll(here, 1, axis=1))).view(np.uint8),
        np.ones((1, 3), np.uint8),
    )
    tones, counts = np.unique(here, return_counts=True)
    solid = np.bincount(np.searchsorted(tones, here[steady > 0]), minlength=len(tones))
    if len(tones) <= 2 or np.mean(solid > counts / 3) > 0.5:
        return labels
    matte = read_map(content)
    return np.asarray((matte - matte.min()) / max(np.ptp(matte), 1e-6), np.float32)
