"""Measures and files, for a facade whose geometry is known."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from PIL import Image

from benchmarks import facade_drawings as drawings
from shapewise_core.media.images import Photo
from shapewise_facade_parser import measures, parsing
from shapewise_facade_parser.exports import cityjson, pictures, relief
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.legend import ECP, Legend
from shapewise_facade_parser.merits.maps import Labels

LABELS = drawings.parisian()
HEIGHT = 18.0
"""For 360 pixels, which makes each 5 cm."""


def parsed(labels, legend=ECP, grammar="haussmann", pixels=None, **options):
    pixels = drawings.photo(labels) if pixels is None else pixels
    photo = Photo(pixels, pixels.shape[1::-1])
    return parsing.parse(photo, Labels(labels, legend), syntax.shipped(grammar), **options)


@pytest.fixture(scope="module")
def facade():
    return parsed(LABELS)


def test_floors_columns_and_the_ratio_are_as_drawn(facade):
    survey = facade.survey
    assert (survey.floors, survey.attic_floors, survey.columns) == (6, 1, 3)
    assert survey.window_to_wall_ratio == 12 * 30 * 30 / (320 * 180)
    places = [(ECP.names[e.kind], e.floor, e.column) for e in survey.elements]
    assert places[:2] == [("shop", 0, None), ("door", 0, 2)]
    assert ("balcony", 3, None) in places
    windows = [place[1:] for place in places if place[0] == "window"]
    assert windows == [(f, c) for f in range(1, 5) for c in range(3)] + [(5, 0), (5, 2)]
    assert survey == measures.survey_of_labels(LABELS, ECP)
    assert facade.fit == pytest.approx(1)


def test_a_blank_ground_floor_counts_and_a_plinth_does_not():
    for extra, floors in [(10, 3), (32, 4)]:
        labels = np.pad(drawings.grid(3, 2), [(0, extra), (0, 0)], constant_values=drawings.WALL)
        assert measures.survey_of_labels(labels, ECP).floors == floors


def test_windows_that_a_transom_divides_are_one_floor():
    labels = drawings.grid(4, 2, pitch=60)
    labels[25:29] = drawings.WALL
    assert measures.survey_of_labels(labels, ECP).floors == 4


@pytest.mark.parametrize("grammar", ["haussmann", "generic"])
def test_sky_beside_a_building_is_not_taken_for_wall(facade, grammar):
    free = parsed(np.pad(LABELS, [(0, 0), (70, 30)], constant_values=drawings.SKY), grammar=grammar)
    assert free.survey.window_to_wall_ratio == facade.survey.window_to_wall_ratio
    labels = np.asarray(Image.open(io.BytesIO(pictures.labels_png(free))))
    assert np.array_equal(labels[:, 70:-30], LABELS)


def test_a_post_beside_a_building_does_not_widen_it(facade):
    labels = np.pad(LABELS, [(0, 0), (70, 30)], constant_values=drawings.SKY)
    labels[100:, 2:5] = drawings.WALL
    assert parsed(labels).survey.wall_area == facade.survey.wall_area


def test_merits_without_structure_fit_poorly():
    confetti = np.random.default_rng(0).integers(0, 2, (120, 120)).astype(np.uint8)
    assert parsed(confetti, grammar="toy").fit < 0.6
    blank = parsed(np.ones((120, 120), np.uint8))
    assert blank.fit == 0
    assert "fits poorly" in blank.notes[0]


def test_results_map_back_onto_a_photo_in_perspective():
    flat = drawings.grid(6, 4, pitch=80, bay=80)
    pixels, corners = drawings.seen_from_aside(drawings.photo(flat), yaw=25, pitch=15)
    truth = drawings.seen_from_aside(flat, yaw=25, pitch=15)[0].clip(max=len(ECP))
    facade = parsed(truth, grammar="toy", pixels=pixels, corners=corners.ravel())
    labels = np.asarray(Image.open(io.BytesIO(pictures.labels_png(facade))))
    assert (facade.survey.floors, facade.survey.columns) == (6, 4)
    assert facade.survey.window_to_wall_ratio == pytest.approx(0.25, abs=0.015)
    assert np.mean(labels[truth < 2] == truth[truth < 2]) > 0.98
    assert np.mean(labels[truth == len(ECP)] == 255) > 0.98


def test_the_label_png_has_the_legends_values_and_colours(facade):
    image = Image.open(io.BytesIO(pictures.labels_png(facade)))
    assert np.array_equal(image, LABELS)
    assert np.array_equal(image.convert("RGB"), ECP.colours[LABELS])


def test_the_svg_tiles_the_photo_and_keeps_names_as_text():
    legend = Legend.of(["window", "wall", '"><b>&'])
    labels = drawings.grid(2, 2)
    labels[-5:] = 2
    root = ElementTree.fromstring(pictures.drawing_svg(parsed(labels, legend, "generic")))
    areas = {
        group.get("class"): sum(
            np.ptp(
                [[*map(float, p.split(","))] for p in shape.get("points").split()], axis=0
            ).prod()
            for shape in group
        )
        for group in root
    }
    assert areas == dict(zip(legend.names, np.bincount(labels.ravel()), strict=True))


def test_the_gltf_stands_in_metres_with_a_depth_and_the_right_texture_for_each_class(facade):
    scene = trimesh.load(io.BytesIO(relief.gltf(facade, HEIGHT)), "glb", process=False)
    assert scene.bounds[:, :2] == pytest.approx(np.array([[0, 0], [9, 18]]))
    assert set(scene.geometry) == set(ECP.names) - {"sky", "chimney"}
    for name, mesh in scene.geometry.items():
        assert mesh.bounds[1, 2] == pytest.approx(relief.DEPTHS.get(name, 0))
        assert mesh.face_normals[0] == pytest.approx([0, 0, 1])
        middle = mesh.visual.uv[:4].mean(axis=0, keepdims=True)
        colour = trimesh.visual.uv_to_color(middle, mesh.visual.material.baseColorTexture)[0, :3]
        assert np.abs(colour - facade.photo.pixels[ECP.find(name) == LABELS].mean(0)).max() < 25


def test_the_cityjson_has_windows_and_doors_as_semantic_surfaces(facade):
    city = json.loads(cityjson.encode(facade, HEIGHT))
    vertices = np.array(city["vertices"]) * city["transform"]["scale"]
    building, balconies = city["CityObjects"].values()
    geometry = building["geometry"][0]
    surfaces, values = geometry["semantics"].values()
    areas = dict.fromkeys(["Window", "Door", "WallSurface", "RoofSurface"], 0)
    for (ring,), value in zip(geometry["boundaries"], values, strict=True):
        a, b, c, _ = vertices[ring]
        areas[surfaces[value]["type"]] -= np.cross(b - a, c - b)[1]  # Facing the street.
    assert areas["Window"] == pytest.approx(12 * 1.5**2 + 2)
    assert areas["Door"] == pytest.approx(35 * 55 / 400)
    assert sum(areas.values()) == pytest.approx(9 * 18)
    assert [len(surface["children"]) for surface in surfaces[:2]] == [13, 2]
    assert all(
        at in surfaces[s["parent"]]["children"] for at, s in enumerate(surfaces) if "parent" in s
    )
    assert building["attributes"]["storeysAboveGround"] == 6

    # What the official validator asks beyond the schema: no vertex is repeated or unused.
    used = np.concatenate([geometry["boundaries"], balconies["geometry"][0]["boundaries"]])
    assert len(np.unique(used)) == len(np.unique(vertices, axis=0)) == len(vertices)
