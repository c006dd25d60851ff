"""The real service, through the running server."""

import base64
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from shapewise import Client
from shapewise_core.media.images import encode_png
from support.ribbons import bar, masked_bars
from support.server import zipped


def picture(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def detect(server, pixels, accept="application/json", **fields):
    files, headers = {"image": encode_png(pixels)}, {"Accept": accept}
    return server.http.post("/v1/symmetry/detect", files=files, data=fields, headers=headers)


def test_every_kind_of_answer_for_a_large_picture_shows_the_same_axis(server):
    pixels, place = bar(40, shape=(900, 1200))
    answer = detect(server, pixels).json()
    axis = answer["axes"][0]
    x, y = np.array([(point["x"], point["y"]) for point in axis["points"]]).T
    assert (answer["width"], answer["working_width"]) == (1200, 512)
    assert np.median(np.abs(place.imag[y.astype(int), x.astype(int)])) < 2
    assert np.median(axis["radii"]) == pytest.approx(40, abs=2)
    assert len(axis["radii"]) == len(x)

    strength = detect(server, pixels, "image/png").content
    assert strength == base64.b64decode(answer["strength"])
    assert np.median(np.abs(place.imag[picture(strength) > 127])) < 2
    assert picture(detect(server, pixels, "image/png", overlay=True).content).shape == pixels.shape

    drawing = ElementTree.fromstring(detect(server, pixels, "image/svg+xml").content)
    line = drawing.findall(".//{*}polyline")[-1]  # The strongest is drawn last.
    assert drawing.get("viewBox") == "0 0 1200 900"
    drawn = np.array([pair.split(",") for pair in line.get("points").split()], float)
    np.testing.assert_allclose(drawn, np.column_stack([x, y]) + 0.5, atol=0.011)

    npz = detect(server, pixels, "application/x-npz", scale=True, orientation=True).content
    arrays = np.load(io.BytesIO(npz))
    assert arrays["scale"][450, 600] == pytest.approx(40, rel=0.2)
    assert arrays["orientation"][450, 600] == pytest.approx(0.5, abs=0.1)


def test_train_on_masks_then_call_by_name_then_evaluate(server):
    files = {name: encode_png(file) for name, file in masked_bars(range(5)).items()}
    with Client(server.url, progress=False) as client:
        trained = client.symmetry.train(zipped(files), name="bars", method="mil")
        assert (trained.model, trained.card.method) == ("bars@1", "mil")
        assert client.symmetry.detect(files["images/0.png"], model="bars").axes
        assert client.symmetry.evaluate(zipped(files), model="bars", tolerance=0.02).ods > 0.8
