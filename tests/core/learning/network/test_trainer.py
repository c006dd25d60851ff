from functools import partial

import numpy as np
import pytest

from shapewise_core.compute import checkpoints, progress
from shapewise_core.errors import CancelledError
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_core.learning.network.inference import Predictor

torch = pytest.importorskip("torch")

from shapewise_core.learning.network import autograd, trainable, trainer  # noqa: E402

ARCHITECTURE = Architecture(
    inputs=4, outputs=3, widths=(16, 16), encoder_blocks=(0, 1), decoder_blocks=(0, 0)
)


def blocks(random):
    """Squares of colour, whose class is the brightest of the last three channels."""
    pixels = random.integers(0, 256, (4, 4, 4, 4), np.uint8).repeat(4, 1).repeat(4, 2)
    return pixels, pixels[..., 1:].argmax(axis=3).astype(np.uint8)


def cross_entropy(logits, targets):
    return torch.nn.functional.cross_entropy(logits.flatten(0, 2), targets.flatten().long())


train = partial(trainer.train, batches=blocks, loss=cross_entropy)


def accuracy(network):
    pixels, classes = blocks(np.random.default_rng(99))
    return np.mean([Predictor(network).scores(crop).argmax(axis=0) for crop in pixels] == classes)


def test_gradients_match_pytorchs_own():
    def ours(maps, weight, bias):
        inner = autograd.convolve(autograd.halve(maps), weight)
        return autograd.convolve(autograd.merge(inner, maps), weight, bias, skip=maps, relu=True)

    def theirs(maps, weight, bias):
        functional = torch.nn.functional
        maps, weight = maps.permute(0, 3, 1, 2), weight.permute(3, 2, 0, 1)
        inner = functional.conv2d(functional.avg_pool2d(maps, 2), weight, padding=1)
        merged = functional.interpolate(inner, scale_factor=2) + maps
        return (
            (functional.conv2d(merged, weight, bias, padding=1) + maps).relu().permute(0, 2, 3, 1)
        )

    torch.manual_seed(0)
    leaves = [torch.randn(2, 10, 14, 16), torch.randn(3, 3, 16, 16) / 12, torch.randn(16)]
    leaves, direction = [leaf.requires_grad_() for leaf in leaves], torch.randn(2, 10, 14, 16)
    found, expected = (
        torch.autograd.grad(run(*leaves), leaves, direction) for run in (ours, theirs)
    )
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=1e-3)


def test_export_folds_whitening_and_normalisation(monkeypatch):
    monkeypatch.setattr(trainable, "_NORMALISATION_MOMENTUM", 1.0)
    pixels = np.random.default_rng(0).integers(0, 256, (1, 128, 128, 4), np.uint8)
    model = trainable.Trainable.from_scratch(ARCHITECTURE, pixels, seed=0)
    expected = model.scores(pixels)[0].detach().permute(2, 0, 1)
    np.testing.assert_allclose(Predictor(model.export()).scores(pixels[0]), expected, atol=1e-3)


def test_training_from_scratch_keeps_the_network_mirror_symmetric(monkeypatch):
    monkeypatch.setattr(trainable, "_whitening", lambda sample: torch.eye(144))

    def mirrored(random):
        pixels, classes = blocks(random)
        return tuple(np.concatenate([array, array[:, :, ::-1]]) for array in (pixels, classes))

    predictor = Predictor(train(ARCHITECTURE, batches=mirrored, steps=10, learning_rate=0.02))
    pixels = np.random.default_rng(1).integers(0, 256, (16, 16, 4), np.uint8)
    scores = predictor.scores(pixels)
    assert scores.std() > 0.05
    np.testing.assert_allclose(predictor.scores(pixels[:, ::-1]), scores[..., ::-1], atol=1e-3)


@pytest.mark.parametrize("start", [ARCHITECTURE, Network.untrained(ARCHITECTURE)])
def test_learns_classes_from_four_channels(start):
    assert accuracy(train(start, steps=200, learning_rate=0.02)) > 0.85


def test_a_cancelled_run_resumes_to_the_same_weights(monkeypatch):
    class Keeper(dict):
        put = dict.__setitem__

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    run, heard = partial(train, ARCHITECTURE, steps=12, learning_rate=0.02), []
    with checkpoints.kept_by(Keeper()), progress.watching(lambda _, done: heard.append(done)):
        stopping = progress.watching(
            lambda _, done: heard.append(done), cancelled=lambda: len(heard) == 5
        )
        with stopping, pytest.raises(CancelledError):
            run()
        resumed = run()
    assert heard == sorted(set(heard))
    assert heard[-1] == 1
    for name, array in run().weights.items():
        np.testing.assert_array_equal(resumed.weights[name], array)
