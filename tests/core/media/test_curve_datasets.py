import io

import numpy as np
import pytest
from PIL import Image

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.curve_datasets import CurveDataset, check_labels
from shapewise_core.media.labelled_files import find_layout
from support.shapes import zipped

PHOTO = np.zeros((120, 160, 3), np.uint8)
PHOTO[:, 100:] = 200
LINE = np.zeros((120, 160), np.uint8)
LINE[:, 99] = 255


def read(files, **options):
    archive = zipped(files)
    return CurveDataset(archive, check_labels(archive, find_layout(archive).entries, **options))


def splits(*names, **options):
    return {entry.name: entry.split for entry in find_layout(names, **options).entries}


@pytest.mark.parametrize(
    ("image", "label", "split"),
    [
        ("images/a.jpg", "labels/a.png", "train"),
        ("My set/v2/Images/a.JPG", "My set/v2/Labels/A.PNG", "train"),
        ("images/images/a.jpg", "images/labels/a.png", "train"),
        ("images/val/day 1/a.jpg", "labels/val/day 1/a.mat", "val"),
        ("valid/images/a.jpg", "valid/labels/a.png", "val"),
        ("train/images/test/a.jpg", "train/groundTruth/test/a.mat", "test"),
    ],
)
def test_pairs_files_in_the_usual_layouts(image, label, split):
    (entry,) = find_layout([image, label]).entries
    assert (entry.images, entry.labels, entry.split) == ((image,), (label,), split)


def test_the_test_images_in_the_bench_folder_of_bsds500_stay_out_of_training():
    layout = find_layout(
        [
            "BSR/BSDS500/data/groundTruth/test/2018.mat",
            "BSR/BSDS500/data/groundTruth/train/2092.mat",
            "BSR/BSDS500/data/images/test/2018.jpg",
            "BSR/BSDS500/data/images/train/2092.jpg",
            "BSR/bench/data/groundTruth/2018.mat",
            "BSR/bench/data/images/2018.jpg",
            "BSR/bench/data/png/2018.png",
            "BSR/documentation/amfm_pami2011.pdf",
        ]
    )
    assert [entry.name for entry in layout.of("train")] == ["2092"]
    assert len(layout.of("all")) == 2
    assert "BSR/bench/data/images/2018.jpg" in layout.notes[0]


def test_a_stem_may_recur_in_another_folder():
    assert splits("labels/train/1.png", "labels/test/1.png") == {
        "train/1": "train",
        "test/1": "test",
    }


def test_a_bare_folder_of_labels_serves_only_where_no_image_is_needed():
    assert splits("a.mat", "test/b.png", labels_alone=True) == {"a": "train", "b": "test"}
    with pytest.raises(InvalidInputError, match="images/ beside a folder labels/"):
        splits("a.mat", "test/b.png")


def test_one_error_lists_every_file_at_fault():
    files = {f"images/{name}.png": PHOTO for name in "abcdefg"}
    files |= {f"labels/{name}.png": LINE for name in "acdefgh"}
    files |= {"images/c.png": b"", "labels/c.png": b"text", "images/d.jpg": PHOTO}
    files |= {"labels/e.png": LINE.T.copy(), "labels/f.png": PHOTO}
    with pytest.raises(InvalidInputError) as caught:
        read(files)
    faults = str(caught.value).split("\n- ")[1:]
    starts = [
        "images/b.png: no label",
        "labels/c.png: the file is not an image",
        "images/c.png: the file is empty",
        "images/d.jpg and images/d.png share a name",
        "labels/e.png is 120x160 but images/e.png is 160x120; draw it",
        "labels/h.png: no image",
        "labels/f.png looks like regions",
    ]
    assert [fault[: len(start)] for fault, start in zip(faults, starts, strict=True)] == starts


def test_some_labels_may_be_blank_but_not_all():
    files = {"images/a.png": PHOTO, "labels/a.png": 0 * LINE}
    with pytest.raises(InvalidInputError, match="every label is blank"):
        read(files)
    examples = read(files | {"images/b.png": PHOTO, "labels/b.png": LINE})
    assert [example.curves.sum() for example in examples] == [0, 120]


def test_a_photo_stored_on_its_side_fits_an_upright_label():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PHOTO)).save(jpeg := io.BytesIO(), "JPEG", exif=exif)
    (example,) = read({"images/a.JPG": jpeg.getvalue(), "labels/a.png": LINE})
    assert np.abs(example.pixels.astype(int) - PHOTO).mean() < 2
    np.testing.assert_array_equal(example.curves, [LINE > 0])


def test_curves_shrink_with_their_photo_and_stay_whole():
    (example,) = read({"images/a.png": PHOTO, "labels/a.png": LINE}, max_side=40)
    assert example.pixels.shape == (30, 40, 3)
    assert np.argwhere(example.curves[0]).tolist() == [[y, 24] for y in range(30)]
