import io

import numpy as np
import pytest
from PIL import Image

from shapewise import Client
from shapewise.inputs import file_content
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.images import read_image

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)


@pytest.mark.parametrize(
    "picture",
    [
        PIXELS,
        PIXELS / 255,
        PIXELS.astype(np.float32),
        PIXELS.astype(np.int64),
        PIXELS.astype(np.uint16) * 257,
        np.asfortranarray(PIXELS),
        np.dstack([PIXELS, np.full((5, 7), 255, np.uint8)]),
        Image.fromarray(PIXELS),
        io.BytesIO(file_content(PIXELS)),
    ],
)
def test_one_picture_however_it_is_held(picture):
    assert (read_image(file_content(picture)).pixels == PIXELS).all()


@pytest.mark.parametrize(
    "array",
    [np.zeros(3), np.zeros((3, 9, 9)), np.zeros((0, 4)), np.full((2, 2), np.nan), -np.ones((2, 2))],
)
def test_what_is_not_a_picture_is_refused(array):
    with pytest.raises(InvalidInputError):
        file_content(array)


def test_an_array_of_numbers_is_not_taken_for_a_picture(server):
    points = [[0.5, 1.25], [6, 4]]
    with Client(server.url) as client:
        for given in (points, np.array(points)):
            assert (
                client.descriptor.describe(PIXELS, points=given).arrays()["points"].tolist()
                == points
            )
