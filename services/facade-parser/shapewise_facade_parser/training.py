"""From a user's data set to a finished model: checked, trained, scored, and with its card."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import util
from typing import Any, Literal

import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.images import image_size
from shapewise_core.media.labelled_files import LabelledFile
from shapewise_facade_parser import evaluation, parsing
from shapewise_facade_parser.datasets import Dataset, for_each, layout_of
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.legend import ECP, Legend
from shapewise_facade_parser.merits import forest, models
from shapewise_facade_parser.merits.source import USUAL_HEIGHT, working_scale
from shapewise_facade_parser.views import View

Method = Literal["forest", "net"]
Pair = tuple[Bytes, Bytes]
"""Pixels and their class numbers."""

_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 30
_NAMING_IMAGES = 12
_NAMING_OVERLAP = 0.25


def train(
    archive: Archive,
    *,
    method: Method | None = None,
    classes: Sequence[str] = (),
    steps: int | None = None,
    seed: int = 0,
) -> ModelFile:
    """Train on rectified ``images/`` beside ``labels/``.

    The ``val`` split, or else 15% of the images and at most 30, is held out to choose the grammar
    and score the model. A ``test`` split is never read. `method` is by default ``net`` where
    PyTorch is installed. `classes` names the labels, as `label_files.find_classes` takes them.
    """
    has_torch = util.find_spec("torch") is not None
    method = method or ("net" if has_torch or steps else "forest")
    if method == "net" and not has_torch:
        raise InvalidInputError("method net needs PyTorch: install Shapewise's extra named torch")
    if method == "forest" and steps is not None:
        raise InvalidInputError("steps is an option of method net")
    layout = layout_of(archive)
    if not layout.of("train") or len(entries := layout.of("train") + layout.of("val")) < 2:
        raise InvalidInputError(
            "training needs two labelled images or more, outside any folder named test: "
            "one to learn from and one to validate on"
        )
    with progress.portion(0, 0.02):
        dataset = Dataset.checked(archive, entries, classes)
    taught, held_out = _hold_out(entries, seed)
    heights = [image_size(dataset.photo(entry))[1] for entry in taught]
    height = min(USUAL_HEIGHT, int(np.median(heights)))
    with progress.portion(0.02, 0.05):
        pairs = for_each(lambda entry: _pair(dataset, entry, height), taught, "reading images")

    legend, notes = dataset.classes.legend, layout.notes
    if not dataset.classes.named:
        legend, note = _named_by_likeness(legend, pairs)
        notes += (note,)
        dataset = replace(dataset, classes=dataset.classes._replace(legend=legend, named=True))
    with progress.portion(0.05, 0.93):
        file = _fitted(method, pairs, legend, steps, seed)
    file = replace(file, config={**file.config, **models.configuration(legend, height, "generic")})
    with progress.portion(0.93, 1):
        grammar, outcome = _best_grammar(replace(dataset, entries=held_out), models.load(file))

    card = {
        "data": f"{len(taught)} training and {len(held_out)} validation images",
        "options": {"method": method, "seed": str(seed), **file.card.options, "grammar": grammar},
        "scores": card_scores("validation", outcome),
        "notes": (f"Classes: {', '.join(f'{k.value} {k.name}' for k in legend.classes)}.", *notes),
    }
    config = {**file.config, "grammar": grammar}
    return replace(file, config=config, card=file.card.model_copy(update=card))


def card_scores(split: str, outcome: evaluation.Outcome) -> dict[str, float]:
    """The figures of a model's card."""
    return {
        f"{split}_{stage}_{measure}": round(getattr(getattr(outcome, stage), measure), 4)
        for stage in ("merits", "parse")
        for measure in ("pixel_accuracy", "class_accuracy")
    }


def _hold_out(entries: list[LabelledFile], seed: int) -> tuple[list[LabelledFile], ...]:
    held_out = {at for at, entry in enumerate(entries) if entry.split == "val"}
    if not held_out:
        count = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(entries))))
        held_out = set(np.random.default_rng(seed).permutation(len(entries))[:count].tolist())
    taught = [entry for at, entry in enumerate(entries) if at not in held_out]
    return taught, [entries[at] for at in sorted(held_out)]


def _pair(dataset: Dataset, entry: LabelledFile, height: int) -> Pair:
    with naming(entry.images[0]):
        photo = parsing.read_photo(dataset.photo(entry), height)
    view = View.plain(photo.size).scaled(working_scale(photo.size, height))
    return view.warp(photo.pixels), view.warp(dataset.labels(entry), blend=False)


def _fitted(
    method: Method, pairs: Sequence[Pair], legend: Legend, steps: int | None, seed: int
) -> ModelFile:
    if method == "forest":
        card = Card(summary=f"A random forest of {forest.TREES} trees.")
        return ModelFile(
            models.SERVICE, method, forest.train(pairs, len(legend), seed=seed), {}, card
        )

    from shapewise_facade_parser.merits import net_training

    generic = models.shipped("generic")
    steps = steps or min(2000, 300 + 15 * len(pairs))
    network = net_training.tune(generic, pairs, legend, steps=steps, seed=seed)
    card = Card(
        summary="A compact U-net, tuned from the generic model.",
        terms=generic.card.terms,
        options={"steps": str(steps)},
    )
    return ModelFile(models.SERVICE, method, network.arrays(), network.config(), card)


def _named_by_likeness(legend: Legend, pairs: Sequence[Pair]) -> tuple[Legend, str]:
    """Grammars and measures go by names, so name classes after the generic model's they cover."""
    generic = models.load(models.shipped("generic"))
    shared = np.zeros((len(legend) + 1, len(generic.legend)))
    for pixels, labels in pairs[:_NAMING_IMAGES]:
        np.add.at(shared, (labels, generic.classify(pixels).argmax(axis=0)), 1)
    shared = shared[:-1]
    overlaps = shared / np.maximum(shared.sum(0) + shared.sum(1, keepdims=True) - shared, 1)
    classes: list[Any] = list(legend.classes)
    guesses = []
    for name, column in zip(generic.legend.names, overlaps.T, strict=True):
        number = int(column.argmax())
        if column[number] == overlaps[number].max() >= _NAMING_OVERLAP:
            guesses.append(f"{classes[number].name} as {name}")
            classes[number] = classes[number].model_copy(update={"name": name})
    note = f"The classes came without names. By their look, took {', '.join(guesses) or 'none'}."
    return Legend.checked(classes), note + " To name them yourself, train with the field classes."


def _best_grammar(held_out: Dataset, model: models.Model) -> tuple[str, evaluation.Outcome]:
    roles = set(model.legend.roles)
    parisian = {"window", "wall", "roof", "shop"} <= roles <= set(ECP.roles)
    outcomes = {
        name: evaluation.score(held_out, model, syntax.shipped(name), rectify=False)
        for name in ["generic", "haussmann"][: 1 + parisian]
    }
    return max(outcomes.items(), key=lambda pair: pair[1].parse.pixel_accuracy)
