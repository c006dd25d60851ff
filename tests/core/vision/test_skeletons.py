import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shapewise_core.vision.skeletons import skeleton, skeleton_changes

ANTICLOCKWISE = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]


def slow_skeleton(mask):
    """Guo and Hall's conditions, pixel by pixel."""
    image = np.pad(mask, 1)
    while True:
        before = image.copy()
        for turn in (0, 4):
            seen = image.copy()
            for row, column in np.argwhere(seen):
                x = [seen[row + dy, column + dx] for dy, dx in ANTICLOCKWISE] * 2
                crossings = sum(not x[i] and (x[i + 1] or x[i + 2]) for i in (0, 2, 4, 6))
                pairs = min(sum(x[i + j] or x[i + j + 1] for i in (0, 2, 4, 6)) for j in (0, 1))
                sheltered = (x[turn + 1] or x[turn + 2] or not x[turn + 7]) and x[turn]
                if crossings == 1 and 2 <= pairs <= 3 and not sheltered:
                    image[row, column] = False
        if (image == before).all():
            return image[1:-1, 1:-1]


@given(
    st.integers(1, 9),
    st.sampled_from([1, 2, 7, 63, 64, 65, 128]),
    st.sampled_from([0.3, 0.7, 0.95, 1.0]),
    st.integers(0, 1000),
)
def test_agrees_with_the_conditions_pixel_by_pixel(height, width, density, seed):
    mask = np.random.default_rng(seed).random((height, width)) < density
    np.testing.assert_array_equal(skeleton(mask), slow_skeleton(mask))


def test_a_bar_becomes_its_middle_line():
    bar = np.zeros((15, 100), bool)
    bar[5:10, 10:90] = True
    rows, columns = np.nonzero(skeleton(bar))
    assert set(rows) == {7}
    assert list(columns) == list(range(12, 88))


def test_changes_add_up_to_each_skeleton():
    field = np.random.default_rng(0).random((30, 70))
    masks = [field > level for level in (0.9, 0.5, 0.1, 0.6)]
    current = np.zeros(field.shape, bool)
    for mask, changed in zip(masks, skeleton_changes(masks), strict=True):
        current.flat[changed] ^= True
        np.testing.assert_array_equal(current, skeleton(mask))
