from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as coco

from shapewise import Client
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.box_masks import extent
from shapewise_core.media.images import encode_png
from shapewise_core.vision.boxes import overlaps
from shapewise_detection import detection, shape_training
from shapewise_detection.dpm.search import Options
from shapewise_detection.ism import codebook, training, voting
from shapewise_detection.shape_training import ShapeRecipe
from support import creatures
from support.server import zipped


def train(files, **options):
    return shape_training.train(files, "ism", recipe=ShapeRecipe(**options))


@pytest.fixture(scope="module")
def file():
    return train(creatures.dataset(maps=True), chamfer=True, transfer="labels")


def scene(*placed, shape=(300, 420)):
    return creatures.picture(np.random.default_rng(5), shape, *placed)


def whole(region, shape, values):
    x0, y0, x1, y1 = region.corners
    full = np.zeros(shape, values.dtype)
    full[y0:y1, x0:x1] = values
    return full


def agreement(mask, other):
    return (mask & other).sum() / (mask | other).sum()


def test_objects_of_any_size_and_facing_are_segmented_and_their_parts_named(file):
    pixels, truths = scene(((90, 70), 100), ((270, 180), 210, 0, True))
    found = sorted(detection.detect(pixels, [detection.load(file)]), key=lambda each: each.box)
    assert [each.component for each in found] == [0, 1]
    for each, truth in zip(found, truths, strict=True):
        assert overlaps(np.array([each.box]), extent(truth > 0)[None]) > 0.75
        mask = whole(each.region, truth.shape, each.region.mask())
        assert agreement(mask, truth > 0) > 0.8
        parts = whole(each.region, truth.shape, each.region.annotated())
        for part in (creatures.BODY, creatures.HEAD, creatures.LEGS):
            assert agreement(parts == part, truth == part) > 0.55


def test_no_pixel_belongs_to_two_objects_however_low_the_threshold(file):
    pixels, _ = scene(((150, 130), 150), ((240, 165), 150))
    found = detection.detect(pixels, [detection.load(file)], Options(threshold=-3))
    claims = sum(whole(each.region, (300, 420), each.region.mask()).astype(int) for each in found)
    assert (len(found) > 2, claims.max()) == (True, 1)
    assert [each.score > -0.5 for each in found[:3]] == [True, True, False]


def test_polar_voting_finds_the_angle_and_values_are_averaged():
    files = creatures.dataset(maps=True)
    detector = detection.load(train(files, rotation=True, transfer="values"))
    for angle in (-150, -60, 35, 100):
        pixels, [truth] = scene(((120, 110), 140, angle), shape=(220, 240))
        [found] = detection.detect(pixels, [detector], Options(max_detections=1))
        assert (found.angle, found.component) == (pytest.approx(angle, abs=12), 0)
        values = whole(found.region, truth.shape, found.region.annotated())
        assert (values == truth)[truth > 0].mean() > 0.65


def test_through_the_server_masks_are_coco_and_the_ground_limits_size(server, file):
    pixels, [near, far] = scene(((110, 210), 180), ((320, 60), 110))
    image = encode_png(pixels.repeat(2, axis=0).repeat(2, axis=1))
    with Client(server.url, progress=False) as client:
        client.models.import_("detection", "beast", file.to_bytes())
        answer = client.detection.detect(image, model="beast")
        assert (len(answer.detections), answer.working_width) == (2, 640)
        _, top, _, foot = 2 * extent(near > 0)
        ground = {"horizon": 200, "height_ratio": (foot - top) / (foot - 200)}
        [found] = client.detection.detect(image, model="beast", **ground).json()["detections"]
        mask = coco.decode(found["mask"])[::2, ::2] > 0
        assert (agreement(mask, near > 0) > 0.8, agreement(mask, far > 0)) == (True, 0)
        assert client.detection.inspect(model="beast", accept="png").content.startswith(b"\x89PNG")
        scored = client.detection.evaluate(zipped(creatures.dataset(3)), model="beast")
        assert (scored.ap, bool(scored.results[0].segmentation.counts)) == (1, True)

        for options, message in (
            ({"method": "ism", "chamfer": True}, "chamfer needs masks"),
            ({"method": "ism", "parts": 3}, "parts: is not an option"),
            ({"rotation": True}, "rotation: is not an option"),
        ):
            with pytest.raises(InvalidInputError, match=message):
                client.detection.train(zipped(creatures.dataset(masks=False)), name="no", **options)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (creatures.dataset(9), {}, "beast has 9 boxes to train on, and needs 10"),
        (creatures.dataset(10) | {"masks/3.png": b"?"}, {}, "(?s)9 usable.*masks/3.png"),
        (creatures.dataset(10), {"transfer": "values"}, "transfer needs a picture in maps/"),
    ],
)
def test_what_cannot_work_is_refused_before_training(files, options, message, monkeypatch):
    monkeypatch.delattr(training, "learn")
    with pytest.raises(InvalidInputError, match=message):
        train(files, **options)


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (90, 90)])
def test_a_blank_or_tiny_picture_has_nothing(file, shape):
    assert not detection.detect(np.full((*shape, 3), 99, np.uint8), [detection.load(file)])


@pytest.mark.parametrize("name", ["starts", "sources", "poses"])
def test_a_model_whose_indices_are_wrong_is_refused(file, name):
    damaged = {f"0/{name}": file.arrays[f"0/{name}"] * 1000}
    with pytest.raises(InvalidInputError, match="do not fit"):
        detection.load(replace(file, arrays=file.arrays | damaged))


def test_soft_matching_gives_the_nearest_words():
    random = np.random.default_rng(0)
    book = codebook.Codebook.learn(descriptors := random.random((900, 128), np.float32) / 9, random)
    words, shares = book.match(descriptors)
    apart = (((descriptors @ book.projection)[:, None] - book.words) ** 2).sum(axis=2)
    nearest = np.sort(apart, axis=1)[:, : codebook.MATCHES]
    assert np.take_along_axis(apart, words, 1) == pytest.approx(nearest, abs=1e-5)
    weights = np.exp(-nearest / codebook._SOFTNESS)
    assert shares == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=1e-3)


def test_a_hypothesis_is_a_mode_of_all_the_votes_cast_one_by_one(file):
    model = detection.load(file).shapes[0].model
    matches, [best, *_] = model.propose(scene(((90, 70), 120), shape=(140, 180))[0])
    seen, votes = model.occurrences, []
    for point, match in zip(*np.nonzero(matches.shares >= voting._LEAST_SHARE), strict=True):
        word, scale = matches.words[point, match], matches.scales[point]
        first = 2 * word + best.mirrored
        for x, y, log, _ in seen.poses[slice(*seen.starts[first : first + 2])]:
            weight = matches.shares[point, match] * seen.weights[word]
            votes.append(
                [*matches.places[point] + scale * np.array([x, y]), np.log2(scale) + log, weight]
            )
    *poses, weights = np.transpose(votes)
    widths = np.array([2 ** best.pose[2] * voting._PLACE_BANDWIDTH] * 2 + [voting._SIZE_BANDWIDTH])
    offsets = (np.transpose(poses) - best.pose[:3]) / widths
    weights *= np.maximum(1 - (offsets**2).sum(axis=1), 0)
    assert best.weights.sum() == pytest.approx(weights.sum(), rel=0.03)
    assert abs(weights @ offsets / weights.sum()).max() < 0.03
