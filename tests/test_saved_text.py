"""Every text format gives the same result however an editor saved it."""

import unicodedata

import pytest

from shapewise_action.datasets import read_clips
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.box_datasets import read_box_dataset
from shapewise_facade_parser import datasets
from support import annotated, shapes

ACCENTS = {"flag": "café", "window": "fenêtre", "right": "à droite"}
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}


def boxes(archive):
    dataset = read_box_dataset(archive)
    return [(image.split, image.marks) for image in dataset.images], dataset.labels, dataset.notes


def classes(archive):
    return datasets.Dataset.checked(archive, datasets.layout_of(archive).entries, ()).classes


def actors(archive):
    return [(clip.action.lower(), str(clip.boxes)) for clip in read_clips(archive).clips]


FORMATS = {
    f"{read.__name__} {kind}": (read, files)
    for read, kinds in [
        (boxes, annotated.box_datasets()),
        (classes, annotated.facade_datasets()),
        (actors, annotated.action_datasets()),
    ]
    for kind, files in kinds.items()
    if kind not in ("masks", "palette")
}


def saved(files, save=str.encode, rename=str):
    def accented(text):
        for plain, word in ACCENTS.items():
            text = text.replace(plain, word)
        return text

    return shapes.zipped(
        {
            rename(accented(name)): (
                file if name.endswith((".png", ".mp4")) else save(accented(file.decode()))
            )
            for name, file in files.items()
        }
    )


@pytest.mark.parametrize("name", FORMATS)
def test_line_ends_marks_accents_and_the_case_of_file_names_change_nothing(name):
    read, files = FORMATS[name]
    clean = read(saved(files))
    assert any(word in str(clean) for word in ACCENTS.values())
    for how, save in SAVINGS.items():
        assert read(saved(files, save)) == clean, how
    assert read(saved(files, rename=str.upper)) == clean


@pytest.mark.parametrize("name", FORMATS)
def test_a_legacy_code_page_is_named_as_the_cause(name):
    read, files = FORMATS[name]
    with pytest.raises(InvalidInputError, match=r"line \d.*UTF-8"):
        read(saved(files, lambda text: text.encode("cp1252")))


def test_classes_that_differ_only_in_letter_case_are_pointed_out():
    files = annotated.box_datasets()["cvat"]
    files["annotations.xml"] = files["annotations.xml"].replace(b"flag", b"Flag", 1)
    assert read_box_dataset(files).notes == (
        "Flag and flag count as two classes: letter case matters.",
    )
