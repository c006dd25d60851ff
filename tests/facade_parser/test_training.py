import io
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import facade_data
from benchmarks import facade_drawings as drawings
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.archives import Archive
from shapewise_core.media.images import encode_png, read_image
from shapewise_facade_parser import evaluation, parsing, training
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.merits import forest, models
from support.server import zipped

COLOURS = np.array([[10, 200, 200], [200, 30, 120]], np.uint8)
NAMES = ["window=#0ac8c8", "wall=#c81e78"]


def blocks(count=4, **extra):
    files = {}
    for number in range(count):
        labels = drawings.grid(2, 2, pitch=32 + 2 * number, bay=36)
        files[f"set/images/{number}.png"] = encode_png(drawings.photo(labels, seed=number))
        files[f"set/labels/{number}.png"] = encode_png(COLOURS[labels])
    return Archive.from_zip(io.BytesIO(zipped(files | extra)))


@pytest.fixture(scope="module")
def trees():
    return training.train(blocks(), method="forest", classes=NAMES)


def test_a_forest_learns_colour_coded_classes_and_is_scored_on_them(trees):
    outcome, split, _ = evaluation.evaluate(blocks(6), models.load(trees), syntax.shipped("toy"))
    assert split == "all"
    assert outcome.merits.pixel_accuracy > 0.93
    assert outcome.parse.floor_accuracy == 1
    assert outcome.ceiling.pixel_accuracy == 1
    assert outcome.ceiling.ratio_error < 0.005


def test_the_forests_kernel_agrees_with_a_plain_walk_down_its_trees(trees):
    pixels = drawings.photo(drawings.grid(1, 1), seed=9)
    found = models.load(trees).classify(pixels)
    nodes, described = trees.arrays["nodes"], forest.features(pixels)
    votes = np.zeros(2)
    for node in trees.arrays["roots"]:
        while nodes[node, 2] >= 0:
            feature, threshold, left, right = nodes[node]
            node = left if described[0, 0, feature] <= threshold else right
        votes += trees.arrays["posteriors"][node]
    assert found[:, 0, 0] == pytest.approx(votes / votes.sum(), abs=1e-5)


def test_a_model_whose_trees_loop_is_refused(trees):
    nodes = trees.arrays["nodes"].copy()
    nodes[0, 3] = 0
    with pytest.raises(InvalidInputError, match="trees are damaged"):
        models.load(replace(trees, arrays={**trees.arrays, "nodes": nodes}))


def test_the_network_is_tuned_to_a_new_class_list():
    pytest.importorskip("torch")
    archive = blocks(**{"set/labelmap.txt": "# CVAT\r\nvitre:10,200,200::\r\nmur:200,30,120::\r\n"})
    file = training.train(archive, method="net", steps=40)
    assert models.load(file).legend.names == ["vitre", "mur"]
    assert file.card.scores["validation_merits_class_accuracy"] > 0.85


def test_every_faulty_file_is_named_before_training():
    faults = {"set/images/lone.png": encode_png(COLOURS[None]), "set/labels/1.png": b"junk"}
    with pytest.raises(InvalidInputError, match=r"(?s)labels/1.png: the file is not.*lone.png: no"):
        training.train(blocks(**faults), method="forest")


def test_labels_of_other_classes_are_not_scored_as_the_models():
    with pytest.raises(InvalidInputError, match="are not the model's"):
        evaluation.evaluate(blocks(), models.load(models.shipped("default")), syntax.shipped("toy"))


def test_classes_without_names_are_named_by_their_look(datasets):
    files = {}
    for name, _, labels in facade_data.facades("ecp", "val")[:2]:
        files[f"images/{name}.jpg"] = facade_data.photo("ecp", name).read_bytes()
        files[f"labels/{name}.png"] = encode_png(np.uint8([9, 4, 2] + [4] * 253)[labels])
    file = training.train(Archive.from_zip(io.BytesIO(zipped(files))), method="forest")
    found = [(kind.value, kind.name) for kind in models.load(file).legend.classes]
    assert found == [(2, "balcony"), (4, "wall"), (9, "window")]


@pytest.mark.parametrize("name", ["default", "generic"])
def test_the_shipped_models_tell_a_facade_from_an_animal(datasets, name):
    model = models.load(models.shipped(name))
    building, animal = (
        parsing.parse(read_image(path.read_bytes()), model, syntax.shipped(model.grammar))
        for path in (
            facade_data.photo("ecp", "monge_2"),
            datasets / "bsds500/images/val/108005.jpg",
        )
    )
    assert (building.survey.floors, building.survey.columns) == (7, 7)
    assert building.fit > 0.8
    assert animal.fit < 0.3
