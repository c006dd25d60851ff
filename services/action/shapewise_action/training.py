"""From a data set to a model with its card."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold

from shapewise_action import model as models
from shapewise_action import ranking
from shapewise_action.actor import ActorFinder
from shapewise_action.calibration import Calibration
from shapewise_action.datasets import Clip, read_clips
from shapewise_action.description import Description, Vocabulary
from shapewise_action.evaluation import Scores, confusion
from shapewise_action.examples import Example, extract
from shapewise_action.model import Recogniser
from shapewise_action.parts import PartModels, place
from shapewise_action.trajectories import Trajectories, mirrored
from shapewise_core.arrays import Floats, Longs
from shapewise_core.compute import parallel, progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.cards import amended
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.labelled_files import unused_note

LEAST_CLIPS = 3
LEAST_BOXED_CLIPS = 12
_FOLDS = 4
_COUNTER = re.compile(r"[ _-][A-Za-z]?\d+\.\w+$")
_MIRROR_CONFUSION = 0.5


def train(files: Mapping[str, bytes], *, seed: int = 0) -> ModelFile:
    """Learn from every clip that is not in a ``test`` folder."""
    clips = read_clips(files).of("train", "val")
    _check_counts(clips.clips, "clips")
    with progress.portion(0, 0.02):
        clips.check()
    with progress.portion(0.02, 0.65):
        examples = extract(clips)
    moving = {example.clip.name: example.clip for example in examples}
    _check_counts(list(moving.values()), "clips with motion", among=clips.clips)
    with progress.portion(0.65, 1):
        file = learn(examples, seed=seed)
    still = [f"{clip.name} (no motion)" for clip in clips.clips if clip.name not in moving]
    return amended(file, notes=(*clips.notes, *unused_note(still)))


def learn(examples: Sequence[Example], *, seed: int = 0) -> ModelFile:
    """The card's scores, and the calibration, come from cross-validating the part models."""
    actions, labels = np.unique([each.clip.action for each in examples], return_inverse=True)
    folds, notes = _folds(examples), []
    progress.report("learning where actors are", 0, 1)
    if (finder := _finder(examples, seed)) is None:
        finder = models.default().finder
        notes.append(
            f"Actors are found as by the default model. Learning that takes boxes on "
            f"{LEAST_BOXED_CLIPS} clips, with motion both inside and outside them."
        )
    actors = parallel.map(finder, [each.window for each in examples])
    tracks = [each.window.tracks for each in examples]
    with progress.portion(0.15, 0.25):
        vocabulary = Vocabulary.learn(tracks, actors, seed)
    if _direction_matters(vocabulary, tracks, labels):
        vocabulary = replace(vocabulary, either_way=False)
        notes.append("Some actions mirror each other, so left and right are told apart.")
    with progress.portion(0.3, 0.45):
        pairs = zip(tracks, actors, strict=True)
        seen = parallel.map(lambda pair: vocabulary.describe(*pair), pairs, stage="grouping")

    rounds = np.linspace(0.45, 1, folds.max() + 3)
    held_out = np.zeros((len(labels), len(actions)), np.float32)
    for fold in range(folds.max() + 1):
        with progress.portion(*rounds[fold : fold + 2]):
            _, scores, baseline = fit_parts(seen, labels, np.flatnonzero(folds != fold))
        held_out[folds == fold] = (scores - baseline)[folds == fold]
    with progress.portion(*rounds[-2:]):
        parts, _, baseline = fit_parts(seen, labels, np.arange(len(labels)))
    calibration = Calibration.learn(held_out, labels)
    validation = Scores.of(tuple(actions.tolist()), calibration(held_out), labels)
    calibration = calibration._replace(offsets=calibration.offsets - calibration.slope * baseline)

    card = Card(
        summary=f"Trajectory groups in a part model, for {', '.join(validation.actions)}.",
        data=f"{len({each.clip.name for each in examples})} clips.",
        options={"seed": str(seed)},
        scores={"validation_mean_class_accuracy": validation.mean_class_accuracy},
        notes=tuple(notes),
    )
    file = Recogniser(validation.actions, finder, vocabulary, parts, calibration).to_file()
    return replace(file, card=card, plot=validation.plot("Cross-validation"))


def _check_counts(clips: Sequence[Clip], what: str, among: Sequence[Clip] = ()) -> None:
    counts = Counter(clip.action for clip in clips)
    actions = sorted({clip.action for clip in (*clips, *among)})
    if len(actions) < 2:
        found = actions[0] if actions else "none"
        raise InvalidInputError(f"training needs folders for two actions or more; it found {found}")
    if few := [
        f"{action} has {counts[action]}" for action in actions if counts[action] < LEAST_CLIPS
    ]:
        raise InvalidInputError.listing(f"each action needs at least {LEAST_CLIPS} {what}", few)


def _folds(examples: Sequence[Example]) -> Longs:
    """Clips cut from one video are too alike to validate each other, so they share a fold.

    They are taken to be named alike up to a final counter, or failing that to sort together.
    """
    by_action: dict[str, set[str]] = {}
    for each in examples:
        by_action.setdefault(each.clip.action, set()).add(each.clip.name)
    count = min(_FOLDS, *map(len, by_action.values()))
    fold: dict[str, int] = {}
    for names in map(sorted, by_action.values()):
        sources = [_COUNTER.sub("", name) for name in names]
        if len(set(sources)) < count:
            fold |= {name: rank * count // len(names) for rank, name in enumerate(names)}
            continue
        for index, (_, held_out) in enumerate(GroupKFold(count).split(names, groups=sources)):
            fold |= {names[at]: index for at in held_out}
    return np.array([fold[each.clip.name] for each in examples])


def _finder(examples: Sequence[Example], seed: int) -> ActorFinder | None:
    boxed = [each for each in examples if np.isfinite(each.inside).any()]
    if len({each.clip.name for each in boxed}) < LEAST_BOXED_CLIPS:
        return None
    if not 0.02 < np.nanmean(np.concatenate([each.inside for each in boxed])) < 0.98:
        return None
    return ActorFinder.learn([each.window for each in boxed], [each.inside for each in boxed], seed)


def _direction_matters(
    vocabulary: Vocabulary, tracks: Sequence[Trajectories], labels: Longs
) -> bool:
    """Whether some two actions pass for each other in a mirror, as swipes left and right do."""
    whole = replace(vocabulary, either_way=False).whole
    classifier = RidgeClassifier(0.1).fit(parallel.map(whole, tracks), labels)
    guesses = classifier.predict(parallel.map(lambda each: whole(mirrored(each)), tracks))
    shares = confusion(labels, guesses, labels.max() + 1) / np.bincount(labels)[:, None]
    return bool(np.triu(np.minimum(shares, shares.T), 1).max() >= _MIRROR_CONFUSION)


def fit_parts(
    seen: Sequence[Description],
    labels: Longs,
    chosen: Longs,
    emphasis: ranking.Emphasis = ranking.USUAL,
) -> tuple[PartModels, Floats, Floats]:
    """Models from the chosen windows, every window's scores, and those of a typical negative.

    Ranking leaves each action's scores with an arbitrary zero, which the last makes comparable.
    """
    parts = ranking.learn([seen[index] for index in chosen], labels[chosen], emphasis)
    scores = place(parts, seen).scores
    negative = labels[chosen, None] != np.arange(scores.shape[1])
    return parts, scores, scores[chosen].mean(axis=0, where=negative)
