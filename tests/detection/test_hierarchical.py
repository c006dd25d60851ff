from dataclasses import replace

import cv2
import numpy as np
import pytest

from shapewise import Client
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.box_masks import extent
from shapewise_core.media.images import encode_png
from shapewise_core.vision.boxes import overlaps
from shapewise_detection import detection, shape_training
from shapewise_detection.dpm.search import Options
from shapewise_detection.ground_plane import GroundPlane
from shapewise_detection.hierarchical import a_star, knuth, lessons, tokens, training, weights
from shapewise_detection.hierarchical.a_star import ABSENT
from shapewise_detection.shape_training import ShapeRecipe
from support import creatures
from support.server import zipped


@pytest.fixture(scope="module")
def file():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lessons, "_CROPS_PER_OBJECT", 5)
        patch.setattr(lessons, "_COLLAGES", 10)
        patch.setattr(lessons, "_CROWDS", 10)
        patch.setattr(training, "_NEW_NEGATIVES", 400)
        return shape_training.train(creatures.dataset(12, masks=False), "hierarchical")


@pytest.fixture(scope="module")
def detector(file):
    return detection.load(file)


@pytest.fixture(scope="module")
def model(detector):
    return detector.shapes[0].model


def scene(*placed, shape=(300, 420), seed=5):
    return creatures.picture(np.random.default_rng(seed), shape, *placed)


@pytest.mark.parametrize("octave", [0, 1])
def test_a_bar_has_edge_tokens_on_its_sides_and_ridge_tokens_on_its_axis(octave):
    pixels = np.full((160, 240, 3), 200, np.uint8)
    pixels[68:92, 40:200] = 40
    ends, kinds, strengths = tokens.extract(pixels, 1)[octave]
    middle = (np.abs(ends[..., 0] - 120) < 60).all(axis=1) & (strengths > 0.35)
    for kind, distance in (("edge", 12), ("ridge", 0), ("step", 12)):
        own = ends[middle & (kinds == tokens.KINDS.index(kind))]
        assert np.abs(own[:, 1, 0] - own[:, 0, 0]).sum() > 60
        assert np.abs(own[..., 1] - 80) == pytest.approx(distance, abs=2)


def test_objects_of_any_size_and_facing_are_parsed_into_their_own_contours(detector):
    pixels, truths = scene(((90, 70), 100), ((270, 180), 230, 0, True))
    found = sorted(detection.detect(pixels, [detector]), key=lambda each: each.box)
    assert sorted(each.component for each in found) == [0, 1]
    for each, truth in zip(found, truths, strict=True):
        assert overlaps(np.array([each.box]), extent(truth > 0)[None]) > 0.75
        parts = [node for node in each.tree if node.parent == 0]
        assert (len(parts) >= 4, each.parts) == (True, tuple(node.box for node in parts))
        assert all(each.tree[node.parent] in parts for node in each.tree[1 + len(parts) :])
        outside, inside = (
            cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3)
            for side in (truth == 0, truth > 0)
        )
        for kind, distances in (("edge", outside + inside), ("ridge", outside)):
            lines = [line for n in each.tree if n.symbol.startswith(kind) for line in n.contours]
            x, y = np.rint(np.vstack(lines)).astype(int).T
            assert (len(lines) > 5, np.mean(distances[y, x] < 4) > 0.85) == (True, True)


def test_a_hidden_part_is_missing_and_the_rest_is_still_parsed(detector, model):
    pixels, [truth] = scene(((200, 150), 160))
    [whole] = detection.detect(pixels, [detector])
    assert not any(node.missing for node in whole.tree if node.parent == 0)
    pixels[:128] = pixels[-1, -1]
    [headless] = detection.detect(pixels, [detector], Options(max_detections=1))
    assert overlaps(np.array([headless.box]), extent(truth > 0)[None]) > 0.7
    assert headless.score < whole.score
    missing = [node for node in headless.tree if node.missing]
    assert any(node.parent == 0 and node.box[1] < 110 for node in missing)
    assert not any(node.contours for node in missing)


@pytest.mark.parametrize("seed", range(4))
def test_a_star_finds_knuths_optimum_whatever_the_weights(model, seed):
    random, grammar = np.random.default_rng(seed), model.grammar
    grammar = grammar._replace(
        weights=grammar.weights * random.uniform(0, 5, len(grammar.weights)).astype(np.float32),
        absence=np.where(random.random(len(grammar.absence)) < 0.3, -0.4, grammar.absence),
    )
    atlas = model.atlas_of(scene(*[((40, 35), 66)] * (seed % 2), shape=(70, 80), seed=seed)[0])
    [best], _, _ = a_star.parse(grammar, atlas, -np.inf, 1)
    optimum = knuth.lightest_derivation(grammar, atlas)
    assert (best.root, best.score) == (optimum.root, pytest.approx(optimum.score, abs=1e-4))


def test_a_star_builds_a_fraction_of_knuths_structures(model):
    pixels, [truth] = scene(((60, 50), 80), shape=(100, 130))
    clutter = cv2.resize(
        np.random.default_rng(0).integers(120, 256, (12, 16), np.uint8), (130, 100)
    )
    pixels[truth == 0] = clutter[truth == 0, None] // 64 * 64
    atlas = model.atlas_of(pixels)
    _, coarse, fine = a_star.parse(model.grammar, atlas, -np.inf, 1)
    assert 5 * (coarse + fine) < knuth.lightest_derivation(model.grammar, atlas).structures


def test_a_threshold_loses_no_parse_and_training_sees_the_same_scores(model):
    grammar = model.grammar._replace(absence=model.grammar.absence - 0.2)
    atlas = model.atlas_of(scene(((50, 40), 70), shape=(80, 100))[0])
    every = a_star.parse(grammar, atlas, -np.inf, len(atlas.roots), overlap=np.inf).found
    scores = np.array([each.score for each in every])
    assert (len(every), np.diff(scores).max() < 1e-4) == (len(atlas.roots), True)
    assert any((each.part_shifts == ABSENT).any() for each in every)
    summed = weights.features(grammar, atlas, every) @ weights.vector(grammar)
    assert summed == pytest.approx(scores, abs=1e-3)
    above = a_star.parse(grammar, atlas, scores[19:21].mean(), 100, overlap=np.inf).found
    assert [each.root for each in above] == [each.root for each in every[:20]]


def test_a_bag_is_explained_by_the_instance_that_no_negative_resembles(model):
    first = model.grammar._replace(layouts=0 * model.grammar.layouts, bias=np.zeros(1, np.float32))
    sought, decoy, other = instances = 10 * np.eye(3, len(weights.vector(first)), dtype=np.float32)
    instances[:, -1] = 1
    bags, negatives = [np.array([decoy, sought])] * 20, np.array([decoy, other] * 10)
    scores = instances @ weights.vector(weights.fit(first, first, bags, negatives, 0.1))
    assert scores == pytest.approx([1, -1, -1], abs=0.1)


@pytest.mark.parametrize("shape", [(1, 1), (3, 600), (600, 45), (200, 300)])
def test_a_blank_picture_has_no_objects(detector, shape):
    assert detection.detect(np.full((*shape, 3), 90, np.uint8), [detector]) == []


def test_the_ground_rules_out_sizes(detector):
    pixels, [near, _] = scene(((110, 210), 180), ((320, 60), 110))
    _, top, _, foot = box = extent(near > 0)
    ground = GroundPlane(100, (foot - top) / (foot - 100))
    [found] = detection.detect(pixels, [detector], Options(ground=ground))
    assert overlaps(np.array([found.box]), box[None]) > 0.75
    assert detection.detect(pixels, [detector], Options(ground=GroundPlane(900, 1))) == []


def test_through_the_server_the_tree_is_in_the_full_size_picture(server, file):
    pixels, [truth] = scene(((250, 170), 150))
    box = 2 * extent(truth > 0)
    with Client(server.url, progress=False) as client:
        client.models.import_("detection", "parsed", file.to_bytes())
        image = encode_png(pixels.repeat(2, axis=0).repeat(2, axis=1))
        [found] = client.detection.detect(image, model="parsed").json()["detections"]
        lines = [line for node in found["tree"] for line in node.get("contours", [])]
        points = np.array([(at["x"], at["y"]) for line in lines for at in line["points"]])
        assert np.percentile(points, [1, 99], axis=0).ravel() == pytest.approx(box, abs=25)
        with pytest.raises(InvalidInputError, match="9 boxes to train on"):
            client.detection.train(zipped(creatures.dataset(9)), name="no", method="hierarchical")


def test_what_cannot_be_learnt_is_refused():
    files = creatures.dataset(10, masks=False)
    with pytest.raises(InvalidInputError, match="chamfer: is not an option"):
        shape_training.train(files, "hierarchical", recipe=ShapeRecipe(chamfer=True))
    blank = encode_png(np.full((130, 160, 3), 90, np.uint8))
    with pytest.raises(InvalidInputError, match="in common"):
        shape_training.train(files | {f"images/{n}.png": blank for n in range(10)}, "hierarchical")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("contours", lambda values: 3 * values),
        ("halves", lambda values: 3 * values),
        ("regions", lambda values: values + 1),
        ("owners", lambda values: values[::-1]),
        ("kinds", lambda values: values + 1),
        ("weights", lambda values: -values),
        ("layouts", lambda values: values[1:]),
    ],
)
def test_a_damaged_model_is_refused_before_any_kernel_reads_it(file, name, change):
    arrays = file.arrays | {f"0/{name}": change(file.arrays[f"0/{name}"])}
    with pytest.raises(InvalidInputError, match=name):
        detection.load(replace(file, arrays=arrays))
