import numpy as np
import pytest

from shapewise_core.vision.drawing import INK, overlay


def test_lines_are_inked_by_strength_over_a_dimmed_photo():
    pixels = np.full((4, 5, 3), 100, np.uint8)
    strength = np.zeros((4, 5), np.float32)
    strength[1], strength[2] = 1.0, 0.35
    picture = overlay(pixels, strength)
    assert (picture[0] == 60).all()
    assert (picture[1] == INK).all()
    np.testing.assert_allclose(picture[2, 0], (np.array(INK) + 60) / 2, atol=1)
    assert (pixels == 100).all()


def test_lines_widen_on_a_large_photo():
    strength = np.zeros((9, 2400), np.float32)
    strength[4] = 1
    assert overlay(np.zeros((9, 2400, 3), np.uint8), strength)[:, 7, 0].nonzero()[0].size == 3


def test_a_map_of_another_size_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        overlay(np.zeros((4, 5, 3), np.uint8), np.zeros((5, 4), np.float32))
