"""How well the test horses' masks overlap once a model learnt from boxes has registered them."""

import time
from dataclasses import replace

import cv2
import numpy as np

from benchmarks import detection_data as data
from benchmarks import detection_scenes as scenes
from benchmarks.detection_training import pixels_of
from shapewise_core.compute import parallel
from shapewise_detection import detection, shape_training
from shapewise_detection.aam.fitting import SIDE
from shapewise_detection.shape_training import ShapeRecipe


def overlaps(fields, masks):
    """The mean intersection over union of two registered masks, and of one with their consensus."""
    pairs = zip(fields, masks, strict=True)
    seen = np.array(
        [cv2.remap(mask.astype(np.float32), field, None, cv2.INTER_LINEAR) for field, mask in pairs]
    )
    flat = (seen > 0.5).reshape(len(seen), -1).astype(np.float32)
    flat = np.vstack([flat, flat.mean(axis=0) > 0.5])
    shared = flat @ flat.T
    ratios = shared / (shared.diagonal()[:, None] + shared.diagonal() - shared)
    return (
        f"{ratios[:-1, :-1][np.triu_indices(len(seen), 1)].mean():.3f} {ratios[-1, :-1].mean():.3f}"
    )


def main():
    parallel.confine_libraries()
    files, test = data.coco("horse", data.horses("train")), data.horses("test")
    pictures, masks = list(map(pixels_of, test)), list(map(scenes.mask_of, test))
    boxes = [np.array(box, float) for [box] in test.values()]
    grid = np.dstack(np.meshgrid(*[np.linspace(-0.09, 1.09, SIDE)] * 2))
    fields = [(box[:2] + grid * (box[2:] - box[:2]) - 0.5).astype(np.float32) for box in boxes]
    print("IoU between pairs, and with the mean mask")
    print(f"{'the boxes alone':16} {overlaps(fields, masks)}")
    usual = ShapeRecipe()
    for name, recipe in (
        ("affine", replace(usual, modes=0, articulated=False)),
        ("learnt modes", replace(usual, articulated=False)),
        ("and parts", usual),
    ):
        start = time.perf_counter()
        model = detection.load(shape_training.train(files, "aam", recipe=recipe)).shapes[0].model
        trained = time.perf_counter()
        fields = [model.align(*each).field for each in zip(pictures, boxes, strict=True)]
        each = 1000 * (time.perf_counter() - trained) / len(boxes)
        print(
            f"{name:16} {overlaps(fields, masks)}  {trained - start:.0f} s to train; {each:.0f} ms"
        )


if __name__ == "__main__":
    main()
