"""Merits from the caller, and labels as tools save them."""

import io

import numpy as np
import pytest
from PIL import Image

from benchmarks import facade_drawings as drawings
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.class_images import read_marks
from shapewise_core.media.npz import encode_npz
from shapewise_facade_parser import label_files
from shapewise_facade_parser.legend import CMP, ECP
from shapewise_facade_parser.merits import maps
from shapewise_facade_parser.merits.strokes import Strokes
from shapewise_facade_parser.views import View

LABELS = drawings.parisian()
MERITS = drawings.certain(LABELS)
PIXELS = drawings.photo(LABELS)
VIEW = View.plain(LABELS.shape[::-1])


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def png(picture, palette=None):
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    if palette is not None:
        image.putpalette(palette.tobytes())
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


SAVED_LABELS = {
    "palette": png(LABELS, ECP.colours),
    "colours": png(ECP.colours[LABELS]),
    "optimised palette": png(Image.fromarray(ECP.colours[LABELS]).quantize(16)),
    "with alpha": png(Image.fromarray(ECP.colours[LABELS]).convert("RGBA")),
    "grey": png(LABELS),
    "grey as colours": png(np.dstack([LABELS] * 3)),
    "16 bits": png(LABELS.astype(np.uint16)),
}


@pytest.mark.parametrize(
    "content",
    [
        npy(MERITS),
        npy(np.moveaxis(MERITS, 0, 2).astype(np.float64)),
        npy((255 * MERITS).astype(np.uint8)),
        npy(MERITS.astype(bool)),
        encode_npz(anything=MERITS.astype(np.float16)),
        encode_npz(**dict(zip(ECP.names[6::-1], MERITS[6::-1], strict=True))),
        *SAVED_LABELS.values(),
    ],
    ids=len,
)
def test_every_form_of_merits_gives_the_same(content):
    assert np.array_equal(maps.read(content, None, ECP, VIEW.size).merits(PIXELS, VIEW), MERITS)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (npy(MERITS[:3]), "each of 8 classes"),
        (npy(MERITS * 9 - 4), "send probabilities"),
        (npy(MERITS * np.nan), "send probabilities"),
        (npy(MERITS.swapaxes(1, 2)), "same proportions"),
        (npy(np.array([{}])), "plain array"),
        (npy(MERITS)[:500], "plain array"),
        (png(LABELS + 20), "value 21 is none of the classes"),
        (b"0.1,0.9", "not an image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_merits_are_refused(content, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        maps.read(content, None, ECP, VIEW.size)


@pytest.mark.parametrize("form", SAVED_LABELS)
def test_a_data_sets_classes_are_found_however_its_labels_are_saved(form):
    picture = read_marks(SAVED_LABELS[form])
    legend, by_colour, named = label_files.find_classes(label_files.census([picture]))
    numbers = label_files.class_numbers(picture, legend, by_colour=by_colour)
    assert named == ("grey" not in form and "bits" not in form)
    expected = ECP.names if named else [f"class_{value}" for value in range(7)]
    assert np.array_equal(np.array(legend.names)[numbers], np.array(expected)[LABELS])


def test_classes_keep_their_own_values_and_take_the_names_given():
    counts = label_files.census([read_marks(png(LABELS + 1, np.roll(CMP.colours, 1, axis=0)))])
    assert label_files.find_classes(counts).legend.classes == CMP.classes[:7]
    legend = label_files.find_classes(counts, list("abcdefg")).legend
    assert [(kind.name, kind.value) for kind in legend.classes[:2]] == [("a", 1), ("b", 2)]
    with pytest.raises(InvalidInputError, match="3 names"):
        label_files.find_classes(counts, list("abc"))


def painting(colours):
    picture = np.zeros((*LABELS.shape, 4), np.uint8)
    picture[:, 38:42] = np.c_[colours, [255] * len(colours)][LABELS[:, 38:42]]
    return read_marks(png(picture))


def test_a_few_strokes_classify_the_whole_photo():
    merits = Strokes(painting(ECP.colours), PIXELS, ECP).merits(PIXELS, VIEW)
    painted = LABELS != drawings.DOOR
    assert np.mean(merits.argmax(axis=0)[painted] == LABELS[painted]) > 0.99
    assert not merits[drawings.DOOR].any()
    assert merits.sum(axis=0) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("colours", "complaint"),
    [([[255, 0, 0]] * 8, "at least two classes"), ([[255, 0, 0], [9, 99, 9]] * 4, "#096309 is no")],
)
def test_strokes_that_say_too_little_are_refused(colours, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        Strokes(painting(colours), PIXELS, ECP)
