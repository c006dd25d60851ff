import io
import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.archives import Archive
from shapewise_core.media.box_datasets import corners, read_box_dataset
from shapewise_core.media.images import encode_png, read_image

PICTURE = encode_png(np.zeros((50, 100), np.uint8))
BOX = [10, 5, 50, 25]
YOLO = b"0 0.3 0.3 0.4 0.4\n"


def coco(name="a.png", bbox=(10, 5, 40, 20), size=(100, 50), label="chat é"):
    return json.dumps(
        {
            "images": [{"id": 9, "file_name": name, "width": size[0], "height": size[1]}],
            "categories": [{"id": 4, "name": label}],
            "annotations": [{"image_id": 9, "category_id": 4, "bbox": bbox}],
        },
        ensure_ascii=False,
    )


def voc(box=(11, 6, 50, 25), name="a.png", extra=""):
    sides = "".join(
        f"<{t}>{v}</{t}>" for t, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    body = f"<object><name>chat é</name>{extra}<bndbox>{sides}</bndbox></object>"
    return f"<annotation><filename>{name}</filename>{body}</annotation>".encode()


@pytest.mark.parametrize(
    "labels",
    [
        {"set/notes/all.json": coco().encode()},
        {"all.json": coco("C:\\Users\\x\\images\\A.PNG").encode("utf-8-sig")},
        {"all.json": coco(bbox=["10", "5", "40", "20"]).encode("utf-16")},
        {"all.json": coco(bbox=(20, 10, 80, 40), size=(200, 100)).encode()},
        {"set/Annotations/a.xml": voc(name="before renaming.jpg")},
        {"set/Annotations/other.xml": voc(box=(10.0, 5.0, 50.0, 25.0))},
        {"set/labels/a.txt": YOLO, "set/classes.txt": "\ufeffchat é\r\n\r\n".encode()},
        {"set/images/a.txt": YOLO, "set/data.yaml": "names:\n  0: chat é".encode()},
        {"set/labels/a.txt": b"0 .1 .1 .5 .2 .3 .5", "d.yml": "names: [chat é, no]".encode()},
        {
            "annotations.xml": '<annotations><image name="a.png"><box label="chat é" xtl="10" '
            'ytl="5" xbr="50" ybr="25"/></image></annotations>'.encode()
        },
    ],
)
def test_every_way_to_write_one_box(labels):
    dataset = read_box_dataset({"set/images/a.png": PICTURE} | labels)
    (image,) = dataset.images
    assert (image.name, list(dataset.labels)) == ("set/images/a.png", ["chat é"])
    np.testing.assert_allclose(corners(image.of("chat é")), [BOX])


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("tool_reads_exif", [False, True])
def test_boxes_land_on_the_object_in_a_rotated_photo(orientation, tool_reads_exif):
    stored, exif = np.zeros((50, 100), np.uint8), Image.Exif()
    stored[5:25, 10:50], exif[ExifTags.Base.Orientation] = 255, orientation
    Image.fromarray(stored).save(photo := io.BytesIO(), "JPEG", exif=exif, quality=95)
    ys, xs = np.nonzero(read_image(photo.getvalue()).pixels[..., 0] > 127)
    x, y = int(xs.min()), int(ys.min())
    labels = coco("a.jpg", (x, y, 20, 40), (50, 100)) if tool_reads_exif else coco("a.jpg")
    (image,) = read_box_dataset({"a.jpg": photo.getvalue(), "a.json": labels.encode()}).images
    assert corners(image.marks).tolist() == [[x, y, x + 20, y + 40]]


def test_splits_come_from_folders_file_names_and_lists():
    def splits(files):
        return {i.name: (i.split, len(i.marks)) for i in read_box_dataset(files).images}

    yolo = {f"my_test/{split}/images/a.png": PICTURE for split in ("train", "valid")}
    yolo |= {"my_test/train/labels/a.txt": YOLO, "my_test/valid/labels/a.txt": YOLO * 2}
    yolo["my_test/train/images/empty.png"] = PICTURE
    assert list(splits(yolo).values()) == [("train", 1), ("train", 0), ("val", 2)]

    files = {f"{split}2017/a.png": PICTURE for split in ("train", "val")}
    files |= {
        f"annotations/instances_{split}2017.json": coco().encode() for split in ("train", "val")
    }
    assert splits(files) == {"train2017/a.png": ("train", 1), "val2017/a.png": ("val", 1)}

    files = {"a.png": PICTURE, "a.xml": voc(), "test.png": PICTURE, "test.xml": voc()}
    files["ImageSets/Main/val.txt"] = b"a\r\n"
    assert splits(files) == {"a.png": ("val", 1), "test.png": ("train", 1)}


def test_each_yolo_folder_uses_its_own_list_of_classes():
    files = {"a/classes.txt": b"cat\ndog", "b/classes.txt": b"dog\ncat"}
    files |= {"a/1.png": PICTURE, "a/1.txt": YOLO, "b/2.png": PICTURE, "b/2.txt": YOLO}
    assert [image.marks[0].label for image in read_box_dataset(files).images] == ["cat", "dog"]


def test_whatever_is_left_out_is_named():
    files = {f"{stem}.png": PICTURE for stem in "abcdef"} | {
        "a.xml": voc(extra="<difficult>1</difficult>"),
        "b.xml": voc((200, 6, 250, 25)),
        "c.xml": voc((90, 6, 150, 25)),
        "d.xml": voc()[:-9],
        "e.xml": voc(("nan", 6, 50, 25)),
        "g.xml": voc(name="g.png"),
        "h.xml": b'<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>',
    }
    dataset = read_box_dataset(files)
    assert [[mark.difficult for mark in i.marks] for i in dataset.images] == [[True], [], [False]]
    notes = "\n".join(dataset.notes)
    for named in (
        "b.png: the chat é box [199, 5, 250, 25] is outside the 100x50 image",
        "c.png: the chat é box [89, 5, 150, 25] reaches outside",
        "d.xml: the XML is truncated",
        "e.xml: not valid VOC",
        "Not used: d.png, e.png, f.png",
        "g.xml: its image g.png is missing",
        "h.xml: the XML declares entities",
    ):
        assert named in notes


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({}, "needs images with COCO, VOC or YOLO"),
        ({"a.json": coco().encode()[:-5]}, "a.json: the JSON is truncated"),
        ({"a.json": b'{"images": 3}'}, "'categories' is missing"),
        ({"a.json": coco(bbox=[1, 2]).encode()}, "annotation 1 is left out"),
        ({"a.json": coco(size=(50, 100)).encode()}, "100x50 but was labelled at 50x100"),
        ({"a.txt": b"0 30 15 40 20"}, "is outside the 100x50 image"),
        ({"a.txt": b"0 0.5 0.5"}, "line 1"),
        ({"a.txt": b"3" + YOLO[1:], "obj.names": b"cat"}, "class 3, which has no name"),
    ],
)
def test_a_data_set_without_usable_boxes_says_why(labels, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_box_dataset({"a.png": PICTURE} | labels)


def test_the_tools_exports_of_one_set_agree(datasets):
    pictures = dict(Archive.from_folder(datasets / "voc100" / "JPEGImages"))

    def boxes(folder):
        images = read_box_dataset(pictures | dict(Archive.from_folder(folder))).images
        marks = sorted(
            (i.name, m.label, np.round(m.corners).tolist()) for i in images for m in i.marks
        )
        return [mark[:2] for mark in marks], np.array([mark[2] for mark in marks])

    names, expected = boxes(datasets / "annotation_formats" / "cvat_coco")
    assert len(names) == 273
    for tool in ("cvat_voc", "cvat_yolo", "cvat_xml"):
        np.testing.assert_equal(boxes(datasets / "annotation_formats" / tool), (names, expected))
    np.testing.assert_equal(
        boxes(datasets / "voc100/Annotations"), (names, expected - [1, 1, 0, 0])
    )


def test_roboflow_and_label_studio(datasets):
    chess = read_box_dataset(Archive.from_folder(datasets / "annotation_formats" / "roboflow_coco"))
    assert [(image.split, image.id, image.size) for image in chess.images] == [
        ("test", 0, (2048, 1371))
    ]
    assert sum("is missing" in note for note in chess.notes) == 28

    files = dict(Archive.from_folder(datasets / "annotation_formats" / "labelstudio_yolo"))
    stems = [name[len("labels/") : -len(".txt")] for name in files if name.startswith("labels/")]
    desks = read_box_dataset(files | {f"images/{stem}.png": PICTURE for stem in stems})
    assert (len(desks.images), list(desks.labels)) == (len(stems), ["keybaord", "mouse"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"chat é"', '"\\ud800"', "surrogates"),
        ('"chat é"', "null", "has no name"),
        ('"id": 4', '"id": 1e999', "infinity"),
        ('"id": 9', f'"id": {2**63}', "63 bits"),
        ('"id": 9', f'"id": {"9" * 5000}', "damaged"),
        ("40, 20", "1e308, 20", "huge"),
    ],
    ids=lambda text: text[:12],
)
def test_values_that_no_answer_could_hold_are_refused(old, new, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_box_dataset({"a.png": PICTURE, "a.json": coco().replace(old, new).encode()})
