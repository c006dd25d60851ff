from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.learning.network.architecture import Architecture, Network, folded_channels
from shapewise_core.learning.network.inference import Predictor
from shapewise_core.settings import settings

ARCHITECTURE = Architecture(
    inputs=4, outputs=5, widths=(16, 32, 16), encoder_blocks=(1, 0, 1), decoder_blocks=(0, 1, 0)
)
UNTRAINED = Network.untrained(ARCHITECTURE)
NETWORK = Network(
    ARCHITECTURE,
    {
        name: np.random.default_rng(seed).normal(0, 0.08, array.shape).astype(np.float32)
        for seed, (name, array) in enumerate(UNTRAINED.weights.items())
    },
)


class PlainOperations:
    """Each step by its definition, on one image in double precision."""

    def convolve(self, layer, maps, skip, relu):
        padded = np.pad(maps, [(1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
        result = np.tensordot(windows, NETWORK.weights[f"{layer}.weight"], [(3, 4, 2), (0, 1, 2)])
        result += NETWORK.weights[f"{layer}.bias"] + (0 if skip is None else skip)
        return np.maximum(result, 0) if relu else result

    def halve(self, maps):
        return squares(maps).mean(axis=(2, 3))

    def merge(self, coarse, fine):
        return fine + coarse.repeat(2, 0).repeat(2, 1)[: fine.shape[0], : fine.shape[1]]


def squares(maps):
    even = np.pad(maps, [(0, maps.shape[0] % 2), (0, maps.shape[1] % 2), (0, 0)], "edge")
    return even.reshape(len(even) // 2, 2, -1, 2, maps.shape[2]).swapaxes(1, 2)


def plain_scores(pixels):
    cells = squares((pixels - 127.5) / 64)
    rows, columns = cells.shape[:2]
    folded = ARCHITECTURE.run(PlainOperations(), cells.reshape(rows, columns, folded_channels(4)))
    corners = folded[..., :20].reshape(rows, columns, 2, 2, 5).transpose(4, 0, 2, 1, 3)
    return corners.reshape(5, 2 * rows, 2 * columns)[:, : pixels.shape[0], : pixels.shape[1]]


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 4), np.uint8)


@examples(max_examples=25)
@given(st.integers(1, 50), st.integers(1, 50))
def test_scores_match_the_definition_at_any_size(height, width):
    pixels = noise(height, width)
    np.testing.assert_allclose(Predictor(NETWORK).scores(pixels), plain_scores(pixels), atol=1e-3)


def test_windows_leave_no_seams():
    pixels, predictor = noise(301, 437), Predictor(NETWORK)
    windowed = predictor.scores(pixels, window=260)
    np.testing.assert_allclose(windowed, predictor.scores(pixels), atol=2e-4)


def test_threads_and_concurrent_callers_do_not_change_the_answer(monkeypatch):
    pixels, predictor = noise(150, 170), Predictor(NETWORK)
    monkeypatch.setattr(settings(), "threads", 1)
    expected = predictor.scores(pixels)
    monkeypatch.setattr(settings(), "threads", 3)
    with ThreadPoolExecutor(4) as callers:
        for scores in callers.map(predictor.scores, [pixels] * 8):
            np.testing.assert_array_equal(scores, expected)


MODEL = ModelFile("any", "net", NETWORK.arrays(), NETWORK.config())


def test_a_model_file_keeps_the_network():
    network = Network.from_model(ModelFile.from_bytes(MODEL.to_bytes()))
    assert network.architecture == ARCHITECTURE
    for name, array in NETWORK.weights.items():
        np.testing.assert_allclose(network.weights[name], array, atol=3e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"widths": [16, 24, 16]}, "widths.1"),
        ({"widths": [16, 32]}, "one entry per level"),
        ({"widths": [16, 48, 16]}, "has shape"),
        ({"encoder_blocks": [2, 0, 1]}, "no array"),
        ({"encoder_blocks": [10**9, 0, 1]}, "encoder_blocks.0"),
    ],
)
def test_an_architecture_that_does_not_fit_is_refused(change, message):
    config = {"architecture": MODEL.config["architecture"] | change}
    with pytest.raises(InvalidInputError, match=message):
        Network.from_model(replace(MODEL, config=config))
