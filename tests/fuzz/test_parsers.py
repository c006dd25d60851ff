"""Changed files go through the operation that reads them, so what a parser lets in is also used."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewise_core.media.box_datasets import read_box_dataset
from shapewise_core.media.images import encode_png
from shapewise_detection.examples import read_examples
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.legend import ECP
from support import annotated, mutation, shapes
from support.fuzzing import answered_or_refused, assert_finite, examples
from support.mutation import one
from support.server import zipped
from support.stored import sample

FACADE_TYPES = ["json", "json", "svg", "glb", "cityjson", "npz"]
LENGTHS = ["", "", "", "[1px]", "[..1%]", "[30%..]", "[100%]", "[999999999px..]", "[10%..9px]"]


def changed(draw, files):
    name = one(draw, list(files))
    return mutation.file(draw, name, files[name])


def parse_facade(draw, client, **options):
    options = {"episodes": 5, "rectify": False, "accept": one(draw, FACADE_TYPES)} | options
    with answered_or_refused():
        assert_finite(client.facade_parser.parse(sample("facade.png"), **options))


@st.composite
def grammars(draw):
    """Right in syntax, whatever they derive."""
    names = ["A", "B", "C", "wall", "wall", "window", "window", "sky", "other", "nothing"]

    def alternative():
        parts = [one(draw, names) + one(draw, LENGTHS) for _ in range(one(draw, [0, 1, 2, 2, 2]))]
        split = f"{one(draw, 'xy')}: {' '.join(parts)}" if parts else one(draw, names)
        return split + one(draw, ["", "", "", " penalty 0.1", " penalty 999999999"])

    lines = [
        f"{parent} -> {' | '.join(alternative() for _ in range(draw(st.integers(1, 3))))}"
        for parent in "ABC"
    ]
    settings = ["tied A", "tied B C", "optional sky", "trim", "cut 999999999", "depth wall -9"]
    return "\n".join(lines + draw(st.lists(st.sampled_from(settings), max_size=3)))


@examples(40)
@given(grammar=grammars(), polish=st.booleans(), data=st.data())
def test_any_grammar(local, grammar, polish, data):
    merits = encode_png(annotated.FACADE)
    parse_facade(data.draw, local, grammar=grammar, merits=merits, polish=polish)


@examples(30)
@given(data=st.data())
def test_a_changed_grammar(local, data):
    grammar = changed(data.draw, {n: syntax.shipped_text(n).encode() for n in syntax.SHIPPED})
    parse_facade(data.draw, local, grammar_file=grammar, merits=encode_png(annotated.FACADE))


@examples(30)
@given(data=st.data())
def test_changed_merits_strokes_and_classes(local, data):
    draw, options = data.draw, {"model": "stored-net"}
    strokes = {"strokes.png": encode_png(ECP.colours[annotated.FACADE])}
    field, files = one(draw, [("merits", annotated.merits())] * 3 + [("strokes", strokes)])
    if draw(st.integers(0, 3)):
        options[field] = changed(draw, files)
    else:
        options[field] = one(draw, list(files.values()))
        options["classes"] = mutation.text(draw, "window=#ff0000,wall")
    parse_facade(draw, local, **options)


@pytest.mark.parametrize("kind", annotated.facade_datasets())
@examples(8)
@given(data=st.data())
def test_a_changed_facade_data_set(local, kind, data):
    dataset = zipped(mutation.files(data.draw, annotated.facade_datasets()[kind]))
    with answered_or_refused():
        assert_finite(local.facade_parser.evaluate(dataset, model="stored-net"))


@pytest.mark.parametrize("kind", annotated.box_datasets())
@examples(20)
@given(data=st.data())
def test_changed_boxes(local, kind, data):
    files = mutation.files(data.draw, annotated.box_datasets()[kind])
    with answered_or_refused():
        dataset = read_box_dataset(archive := shapes.zipped(files))
        for label in dataset.labels:
            read_examples(archive, dataset.images, label, [])
        assert_finite(local.detection.evaluate(zipped(files), model="stored-dpm"))


@pytest.mark.parametrize("kind", annotated.curve_datasets())
@examples(15)
@given(data=st.data())
def test_changed_curves(local, kind, data):
    dataset = zipped(mutation.files(data.draw, annotated.curve_datasets()[kind]))
    service = one(data.draw, [local.boundary, local.symmetry])
    labels = one(data.draw, ["auto", "auto", "lines", "regions"])
    with answered_or_refused():
        assert_finite(service.evaluate(dataset, model="stored-net", labels=labels, thresholds=3))


@examples(8)
@given(data=st.data())
def test_a_changed_action_data_set(local, data):
    dataset = zipped(mutation.files(data.draw, annotated.action_datasets()["boxes"]))
    with answered_or_refused():
        assert_finite(local.action.evaluate(dataset, model="stored-parts"))


@examples(50)
@given(data=st.data())
def test_changed_points(local, data):
    options = {"points": changed(data.draw, annotated.points()), "kind": "sift", "accept": "npz"}
    with answered_or_refused():
        assert_finite(local.descriptor.describe(sample("disc.png"), **options))


@examples(8)
@given(data=st.data())
def test_a_changed_camera(local, data):
    image, other, cameras, other_camera = annotated.calibrated_pair()
    options = {"camera": changed(data.draw, cameras), "other_camera": other_camera, "kind": "sift"}
    with answered_or_refused():
        local.descriptor.stereo(image, other, accept=one(data.draw, ["png", "ply"]), **options)


@examples(20)
@given(data=st.data())
def test_a_changed_mesh(local, data):
    mesh = changed(data.draw, annotated.meshes())
    with answered_or_refused():
        assert_finite(local.mesh_retrieval.search("stored", mesh))
