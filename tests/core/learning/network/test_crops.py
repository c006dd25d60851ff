import numpy as np

from shapewise_core.learning.network.crops import Crops

BLOCKS = np.random.default_rng(0).integers(0, 2, (5, 7, 1), np.uint8).repeat(9, 0).repeat(9, 1)


def test_targets_and_extra_channels_move_with_the_pixels_and_keep_their_values():
    target = 200 * BLOCKS
    crops = Crops([(target.repeat(4, axis=2), target)], count=6, side=64, spin=1)
    pixels, targets = crops(np.random.default_rng(0))
    assert pixels.shape == (6, 64, 64, 4)
    np.testing.assert_allclose(pixels[..., 3:], targets, atol=1)
    assert np.abs(pixels[..., :1].astype(int) - targets).mean() > 2
    assert np.corrcoef(pixels[0, ..., 0].flat, targets[0].flat)[0, 1] > 0.99


def test_classes_are_not_blended():
    crops = Crops([(BLOCKS.repeat(3, axis=2), 9 * BLOCKS)], count=3, side=32, classes=True)
    assert set(crops(np.random.default_rng(0))[1].flat) == {0, 9}


def test_an_image_smaller_than_the_crop_fills_it():
    pair = np.zeros((1, 1, 3), np.uint8), np.full((1, 1, 1), 7, np.uint8)
    assert (Crops([pair], count=2, side=32)(np.random.default_rng(0))[1] == 7).all()
