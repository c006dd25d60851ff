import io
from dataclasses import replace
from itertools import product
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from shapewise import Client
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.box_masks import extent
from shapewise_core.media.images import encode_png
from shapewise_core.vision.boxes import overlaps
from shapewise_detection import detection, shape_training, sketches
from shapewise_detection.aam import articulation, fitting, modes, training
from shapewise_detection.shape_training import ShapeRecipe
from support import creatures

RECIPE = ShapeRecipe(modes=3)


@pytest.fixture(scope="module")
def file():
    return shape_training.train(creatures.dataset(masks=False), "aam", recipe=RECIPE)


def creature(seed, *pose):
    pixels, [labels] = creatures.picture(
        np.random.default_rng(seed), (200, 260), ((120, 95), *pose)
    )
    return pixels, labels, extent(labels > 0)


def test_corresponding_pixels_fall_on_the_same_parts_either_way_round(file):
    model, seen, boxed = detection.load(file).shapes[0].model, [], []
    for seed in range(6):
        pixels, labels, box = creature(seed, 110 + 10 * seed, 4 * seed - 10, seed % 2)
        fit = model.align(pixels, box)
        assert fit.mirrored == bool(seed % 2)
        seen.append(cv2.remap(labels, fit.field, None, cv2.INTER_NEAREST))
        x0, y0, x1, y1 = box.astype(int)
        inside = labels[y0:y1, x0:x1][:, :: (-1) ** seed]
        boxed.append(cv2.resize(inside, (64, 64), interpolation=cv2.INTER_NEAREST))

    def agreement(maps):
        pairs = [(a, b) for a, b in product(maps, maps) if a is not b]
        return np.mean([((a == b) & (a > 0)).sum() / ((a > 0) | (b > 0)).sum() for a, b in pairs])

    assert agreement(seen) > agreement(boxed) + 0.1


def test_through_the_server_with_and_without_a_box(server, file):
    pixels, labels, box = creature(9, 130)
    image, box = encode_png(pixels.repeat(4, axis=0).repeat(4, axis=1)), 4 * box
    on_object = (
        cv2.dilate(labels, np.ones((9, 9), np.uint8)).repeat(4, axis=0).repeat(4, axis=1) > 0
    )
    with Client(server.url) as client:
        client.models.import_("detection", "bendy", file.to_bytes())
        for options in ({"box": box.tolist()}, {}):
            answer = client.detection.align(image, model="bendy", **options)
            assert overlaps(np.array([answer.box]), box[None]) > 0.7
            assert {each.kind for each in answer.contours} == {"edge", "ridge"}
            points = [(round(p.y), round(p.x)) for each in answer.contours for p in each.points]
            assert np.mean([on_object[point] for point in points]) > 0.9
        form = {"model": "bendy", "box": str(box.tolist())}
        posted = server.http.post("/v1/detection/align", files={"image": image}, data=form)
        assert posted.json()["box"] == box.tolist()
        drawing = client.detection.align(image, model="bendy", accept="svg").content
        assert len(ElementTree.parse(io.BytesIO(drawing)).getroot()) == len(answer.contours)
        for options, message in (
            ({"model": "person"}, "method=aam"),
            ({"model": "bendy", "box": [5, 5, 2, 90]}, "x0, y0, x1, y1"),
            ({"model": "bendy", "box": [2000, 0, 2500, 90]}, "outside"),
            ({"model": "bendy", "label": "cat"}, "which of beast"),
        ):
            with pytest.raises(InvalidInputError, match=message):
                client.detection.align(image, **options)


def outlines(random, ring):
    canvas = np.full((150, 150, 3), 230, np.uint8)
    x, y = random.integers(72, 79, 2).tolist()
    if ring:
        cv2.circle(canvas, (x, y), 46, (30, 30, 30), 14)
    else:
        cv2.drawMarker(canvas, (x, y), (30, 30, 30), cv2.MARKER_CROSS, 90, 16)
    return sketches.patch(canvas, np.array([25.0, 25, 125, 125]))


def test_views_are_found_without_labels():
    random, rings = np.random.default_rng(0), np.arange(12) % 2
    patches = np.array([outlines(random, ring) for ring in rings])
    recipe = ShapeRecipe(views=2, modes=0, articulated=False)
    model = training.learn_from_patches(patches, np.zeros(12), recipe)
    views = [model.align_patch(each, np.array([0.0, 0, 9, 9])).view for each in patches]
    assert views in (rings.tolist(), (1 - rings).tolist())
    with pytest.raises(InvalidInputError, match="2 views need 16 boxes, not 14"):
        shape_training.train(creatures.dataset(), "aam", recipe=recipe)


def stripe(column):
    profile = np.exp(-0.5 * ((np.arange(fitting.SIDE) - column) / 1.3) ** 2)
    return np.tile(profile[:, None], (fitting.SIDE, 1, sketches.MAPS)).astype(np.float32)


def test_transport_moves_a_contour_but_does_not_squeeze_it():
    shift, squeeze = np.zeros((2, fitting.SIDE, fitting.SIDE, 2), np.float32)
    shift[..., 0], squeeze[..., 0] = 1, np.arange(fitting.SIDE) - 38
    moved, squeezed = modes.Transport(stripe(38))(np.array([shift, squeeze]))
    assert moved == pytest.approx(shift, abs=1e-3)
    assert np.diff(squeezed[30, :, 0])[[38, 15]] == pytest.approx([0, 1], abs=0.2)


def test_mean_shift_draws_contours_together_only_along_their_normals():
    offsets = np.array([-2, -1, 0, 1, 2])
    motions = modes.contour_motions(np.array([stripe(38 + offset) for offset in offsets]))
    assert motions[:, 38, 38, 0] == pytest.approx(offsets, abs=0.7)
    assert abs(motions[:, 38, 38, 1]).max() < 0.01


def test_belief_propagation_gives_the_exact_marginals_of_its_particles():
    random, parents = np.random.default_rng(0), np.array([0, 0, 1, 1])
    logs, joints = random.normal(size=(4, 5)), random.random((4, 5, 5))
    joint = np.einsum("a,b,c,d,ba,cb,db->abcd", *np.exp(logs), *joints[1:])
    exact = [joint.sum(axis=tuple({0, 1, 2, 3} - {part})) / joint.sum() for part in range(4)]
    assert articulation.propagate(logs, parents, joints) == pytest.approx(np.array(exact))


def test_blank_pictures_and_damaged_models(file):
    for shape in ((1, 1), (3, 500), (120, 120)):
        assert not detection.detect(np.zeros((*shape, 3), np.uint8), [detection.load(file)])
    damaged = {"0/0.parents": file.arrays["0/0.parents"] + 99}
    with pytest.raises(InvalidInputError, match="not a template"):
        detection.load(replace(file, arrays=file.arrays | damaged))
