import numpy as np
import pytest

from shapewise_boundary.boost import training as boost
from shapewise_boundary.detection import detect, load
from shapewise_boundary.training import train
from shapewise_core.compute import checkpoints, progress
from shapewise_core.errors import CancelledError, InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.vision.curve_benchmark import count_matches, summarise
from support.shapes import disc_among_scratches, labelled_files, zipped

FILES = labelled_files(range(7)) | {"images/test/x.png": b"never", "labels/test/x.png": b"read"}


class Kept(dict):
    put = dict.__setitem__


@pytest.fixture(scope="module", autouse=True)
def short_fits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boost, "_FEWEST_STEPS", 600)
        yield


@pytest.fixture(scope="module")
def trained():
    fractions = []
    with progress.watching(lambda stage, fraction: fractions.append(fraction)):
        return train(zipped(FILES)), fractions


def f_at_one_half(model):
    detector = load(ModelFile.from_bytes(model.to_bytes()))
    counts = {
        example.name: count_matches(
            detect(example.pixels, detector).strength, example.curves, thresholds=1, tolerance=0.02
        )
        for example in map(disc_among_scratches, range(100, 105))
    }
    return summarise(counts).ods


def test_learns_the_labelled_edges_and_not_the_stronger_ones(trained):
    assert f_at_one_half(trained[0]) > 0.85


def test_the_card_says_what_was_done(trained):
    model, _ = trained
    assert model.card.data == "6 training and 1 validation images"
    assert model.card.scores["validation_ods"] > 0.7
    assert model.card.notes == ("The test split was not read (1 of 8 images).",)
    assert model.plot.startswith(b"\x89PNG")


def test_progress_runs_steadily_to_the_end(trained):
    steps = np.diff(trained[1])
    assert -0.02 < steps.min() <= steps.max() < 0.06
    assert trained[1][-1] == pytest.approx(1)


def test_resumes_after_a_crash_and_gives_the_same_model(trained):
    kept, stages = Kept(), []
    with checkpoints.kept_by(kept):
        with (
            progress.watching(
                lambda stage, _: stages.append(stage),
                cancelled=lambda: "describing context" in stages[-1:],
            ),
            pytest.raises(CancelledError),
        ):
            train(zipped(FILES))
        stages.clear()
        with progress.watching(lambda stage, _: stages.append(stage)):
            resumed = train(zipped(FILES))
    assert {"boosting", "describing boundaries"}.isdisjoint(stages)
    assert resumed.to_bytes() == trained[0].to_bytes()


def test_spectral_gradients_and_a_validation_split():
    files = labelled_files(range(5), "train/") | labelled_files([8, 9], "val/")
    model = train(zipped(files), spectral=True)
    assert model.card.data == "5 training and 2 validation images"
    assert model.config["spectral"]
    assert f_at_one_half(model) > 0.85


@pytest.mark.parametrize(
    ("files", "options", "complaint"),
    [
        (labelled_files([1]), {}, "at least two images"),
        (labelled_files([1, 2], "test/"), {}, "never trained on"),
        (FILES | {"labels/3.png": b"x"}, {}, "labels/3.png: the file is not an image"),
        (FILES, {"method": "forest"}, "must be one of auto, boost, net"),
        (FILES, {"steps": 10}, "steps is an option of method net"),
        (
            {name: file * ("labels" in name) for name, file in labelled_files([1, 2]).items()},
            {},
            "nothing to learn",
        ),
    ],
)
def test_refuses_what_it_cannot_train_on(files, options, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        train(zipped(files), **options)
