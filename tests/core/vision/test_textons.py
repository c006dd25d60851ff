import numpy as np
import pytest
from scipy.spatial.distance import cdist

from shapewise_core.vision.textons import learn_textons, texton_map, texton_responses


@pytest.mark.parametrize("shape", [(1, 1), (3, 16), (20, 37)])
def test_each_pixel_takes_its_nearest_texton(shape):
    random = np.random.default_rng(0)
    image = random.random(shape, np.float32) * 255
    textons = random.normal(0, 0.2, (32, 10)).astype(np.float32)
    nearest = cdist(texton_responses(image), textons).argmin(axis=1)
    np.testing.assert_array_equal(texton_map(image, textons).ravel(), nearest)


def test_stripes_of_two_directions_share_no_texton():
    stripes = np.tile(np.float32([0, 0, 200, 200]), (32, 8))
    image = np.hstack([stripes, stripes.T])
    textons = learn_textons(texton_responses(image), 16, np.random.default_rng(0))
    labels = texton_map(image, textons)[6:-6]
    assert set(labels[:, 6:26].flat).isdisjoint(labels[:, 38:58].flat)


def test_a_plain_image_still_gives_as_many_textons_as_asked():
    responses = texton_responses(np.zeros((8, 8), np.float32))
    assert learn_textons(responses, 32, np.random.default_rng(0)).shape == (32, 10)
