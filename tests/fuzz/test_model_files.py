"""Changed model files are imported, and then run: a kernel trusts whatever was let in."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewise_core.errors import InvalidInputError
from support import mutation, stored
from support.fuzzing import answered_or_refused, assert_finite, examples
from support.mutation import one
from support.server import zipped
from support.stored import sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Absurd weights may overflow.


def saved(draw, service, method):
    """Written by hand, since the product would not write what JSON forbids."""
    file = mutation.model(draw, stored.model_file(service, method))
    header = json.loads(zipfile.ZipFile(stored.model_path(service, method)).read("model.json"))
    header["config"] = file.config
    if not draw(st.integers(0, 19)):
        header = mutation.value(draw, header)
    members = {"model.json": json.dumps(header)}
    for name, array in file.arrays.items():
        np.save(npy := io.BytesIO(), array)
        members[f"arrays/{name}.npy"] = npy.getvalue()
    return zipped(members)


def run(draw, client, service, method):
    match service:
        case "boundary":
            disc, options = sample("disc.png"), {"model": "odd", "overlay": True}
            yield client.boundary.detect(disc, orientation=True, accept="npz", **options)
            yield client.boundary.contours(image=disc, max_contours=3, **options)
        case "symmetry":
            options = {"overlay": True, "scale": True, "accept": one(draw, ["json", "npz"])}
            yield client.symmetry.detect(sample("bar.png"), model="odd", **options)
        case "detection":
            image = sample("flag.png" if method == "dpm" else "creature.png")
            options = {
                "method": one(draw, ["cascade", "exhaustive", "branch_and_bound", "lookup"]),
                "accept": one(draw, ["json", "json", "png"]),
                **one(draw, [{"max_detections": 2}, {"threshold": -1}]),
            }
            yield client.detection.detect(image, model="odd", **options)
            yield client.detection.inspect(model="odd", accept=options["accept"])
            if method == "aam":
                options = {"box": [30, 25, 120, 105], "accept": options["accept"]}
                yield client.detection.align(image, "odd", **options)
        case "facade-parser":
            options = {"episodes": 5, "rectify": False, "accept": one(draw, ["json", "npz", "svg"])}
            yield client.facade_parser.parse(sample("facade.png"), model="odd", **options)
        case "action":
            yield client.action.recognize(sample("clip.mp4"), model="odd")
        case "mesh-retrieval":
            yield client.mesh_retrieval.reindex(stored.COLLECTION, model="odd")
            yield client.mesh_retrieval.search(stored.COLLECTION, sample("query.ply"))


def import_and_run(draw, client, service, method, content):
    with answered_or_refused():
        assert_finite(client.models.import_(service, "odd", content))
        try:
            for result in run(draw, client, service, method):
                assert_finite(result)
        finally:
            client.models.delete(service, "odd")


@pytest.mark.parametrize(("service", "method"), stored.kinds())
@examples(8)
@given(data=st.data())
def test_a_changed_model(local, service, method, data):
    import_and_run(data.draw, local, service, method, saved(data.draw, service, method))


@pytest.mark.parametrize(
    ("service", "method", "name", "number"),
    [
        ("action", "parts", "group0.variances", 1e-44),
        ("detection", "aam", "0/0.basis", 9e5),
        ("detection", "aam", "0/0.centres", -500.0),
        ("detection", "aam", "0/0.spreads", 9e5),
        ("detection", "ism", "0/weights", -1.0),
    ],
)
def test_finite_values_that_would_break_a_run_are_refused(local, service, method, name, number):
    file = stored.model_file(service, method)
    file = replace(file, arrays={**file.arrays, name: np.full(file.arrays[name].shape, number)})
    with pytest.raises(InvalidInputError, match="the model's"):
        local.models.import_(service, "odd", file.to_bytes())


@pytest.mark.parametrize("name", ["opencv/inriaperson.xml", "voc-release5/inriaperson_final.mat"])
@examples(5)
@given(data=st.data())
def test_a_changed_part_model_of_another_program(local, datasets, name, data):
    content = mutation.file(data.draw, name, (datasets / "dpm_models" / name).read_bytes())
    import_and_run(data.draw, local, "detection", "dpm", content)
