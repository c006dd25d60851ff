"""J-HMDB: what each term of the model adds, beside a trivial baseline and an ImageNet network."""

import time
from itertools import pairwise

import cv2
import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import jhmdb, peers
from shapewise_action import evaluation, examples, model, ranking, training
from shapewise_action.datasets import read_clips
from shapewise_core.compute import parallel
from shapewise_core.media.video import read_video

SIZE = 320, 240
FASTEST_SHARE = 0.05


def flow_baseline(video, clip):
    """Histograms of flow in a 2x2 grid, and equation 4.13 for the fastest pixels."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    histogram, fastest = np.zeros(4 * 8), []
    y, x = np.mgrid[: SIZE[1] : 2, : SIZE[0] : 2]
    cells = y * 2 // SIZE[1] * 2 + x * 2 // SIZE[0]
    for before, after in pairwise(video.frames(SIZE, "gray")):
        flow = estimator.calc(before.pixels, after.pixels, None)[::2, ::2]
        speed, angle = cv2.cartToPolar(*cv2.split(flow - np.median(flow, axis=(0, 1))))
        bins = cells * 8 + (angle * 4 / np.pi).astype(int) % 8
        histogram += np.bincount(bins.ravel(), speed.ravel(), len(histogram))
        top = np.argpartition(-speed.ravel(), count := int(FASTEST_SHARE * speed.size))[:count]
        fastest.append(np.column_stack([x.flat[top], y.flat[top]]))
    located = evaluation.localisation(clip, 0, [np.stack(fastest, axis=1)], 0.5)
    return np.sqrt(histogram / histogram.sum()), located


def resnet_frames(video):
    return np.array([frame.pixels for frame in video.frames((298, 224), "rgb24")])


def linear_guesses(vectors, labels, is_test):
    classifier = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(0, 4, 9)))
    classifier.fit(np.array(vectors)[~is_test], labels[~is_test])
    return classifier.predict(np.array(vectors)[is_test])


def flow_row(clips, labels, is_test):
    start = time.process_time()
    vectors, located = zip(
        *(flow_baseline(read_video(clips.files[c.name]), c) for c in clips.clips), strict=True
    )
    milliseconds = (time.process_time() - start) / len(clips) * 1000
    accuracy = balanced_accuracy_score(labels[is_test], linear_guesses(vectors, labels, is_test))
    name = "global flow histograms; the fastest pixels"
    report(name, accuracy, np.mean(np.array(located)[is_test]), milliseconds)


def report(name, accuracy, localisation, milliseconds):
    print(f"{name:44} {accuracy:6.1%}  {localisation:.3f}  {milliseconds:.0f} ms a clip")


def ablation(clips):
    """The shipped model's actor finder and vocabulary, with the part models trained again."""
    shipped, found = model.default(), examples.extract(clips)
    labels = np.array([shipped.actions.index(each.clip.action) for each in found])
    is_test = np.array([each.clip.split == "test" for each in found])
    actors = parallel.map(shipped.finder, [each.window for each in found])
    seen = [
        shipped.vocabulary.describe(e.window.tracks, a) for e, a in zip(found, actors, strict=True)
    ]
    cropped = [
        s._replace(whole=shipped.vocabulary.whole(a.tracks))
        for s, a in zip(seen, actors, strict=True)
    ]
    for name, descriptions, emphasis in (
        ("whole-clip term alone", seen, ranking.WHOLE_ALONE),
        ("whole-clip term on the actor's trajectories", cropped, ranking.WHOLE_ALONE),
        ("with parts, without pairwise terms", seen, ranking.USUAL._replace(relations=0)),
        ("with parts and pairwise terms", seen, ranking.USUAL),
    ):
        _, scores, baseline = training.fit_parts(
            descriptions, labels, np.flatnonzero(~is_test), emphasis
        )
        guesses = (scores - baseline).argmax(axis=1)
        print(f"{name:44} {balanced_accuracy_score(labels[is_test], guesses[is_test]):6.1%}")


def main():
    parallel.confine_libraries()
    files = jhmdb.files("train", "test")
    clips = read_clips(files)
    labels = np.array([clip.action for clip in clips.clips])
    is_test = np.array([clip.split == "test" for clip in clips.clips])
    print(f"{'':44} accuracy, localisation, CPU time")
    flow_row(clips, labels, is_test)
    network = peers.resnet()
    vectors = [network(resnet_frames(read_video(clips.files[c.name]))) for c in clips.clips]
    accuracy = balanced_accuracy_score(labels[is_test], linear_guesses(vectors, labels, is_test))
    print(f"{'ResNet-50 and a linear classifier':44} {accuracy:6.1%}")
    start = time.process_time()
    outcome = evaluation.evaluate(files, model.default())
    milliseconds = (time.process_time() - start) / is_test.sum() * 1000
    scores = outcome.scores
    report("the shipped model", scores.mean_class_accuracy, outcome.localisation, milliseconds)
    print(f"{'its calibration error':44} {scores.calibration_error:6.1%}")
    ablation(clips)


if __name__ == "__main__":
    main()
