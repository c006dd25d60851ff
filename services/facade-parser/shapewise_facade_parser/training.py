"""From a user's data set to a finished model: checked, trained, scored, and with its card."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.cards import amended
from shapewise_core.learning.methods import choose_method
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.learning.network.tuning import Pair, model_of
from shapewise_core.learning.splits import hold_out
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

Method = Literal["auto", "forest", "net"]

_NAMING_IMAGES = 12
_NAMING_OVERLAP = 0.25


def train(
    archive: Archive,
    *,
    method: Method = "auto",
    classes: Sequence[str] = (),
    steps: int | None = None,
    seed: int = 0,
) -> ModelFile:
    """Train on rectified ``images/`` beside ``labels/``.

    The ``val`` split, or else 15% of the images and at most 30, is held out to choose the grammar
    and score the model. A ``test`` split is never read. The method ``auto`` is ``net`` where
    PyTorch is installed. `classes` names the labels, as `label_files.find_classes` takes them.
    """
    chosen = choose_method(method, "forest", steps=steps)
    layout = layout_of(archive)
    if not layout.of("train") or len(entries := layout.of("train") + layout.of("val")) < 2:
        raise InvalidInputError(
            "training needs two labelled images or more, outside any folder named test: "
            "one to learn from and one to validate on"
        )
    with progress.portion(0, 0.02):
        dataset = Dataset.checked(archive, entries, classes)
    places = hold_out([entry.split for entry in entries], range(len(entries)), seed)
    taught = [entry for at, entry in enumerate(entries) if at not in places]
    held_out = [entries[at] for at in sorted(places)]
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
        file = _fitted(chosen, pairs, legend, steps, seed)
    file = replace(file, config={**file.config, **models.configuration(legend, height, "generic")})
    with progress.portion(0.93, 1):
        grammar, outcome = _best_grammar(replace(dataset, entries=held_out), models.load(file))

    plot = outcome.parse.plot(legend.names, "Validation images")
    return amended(
        replace(file, config={**file.config, "grammar": grammar}, plot=plot),
        data=f"{len(taught)} training and {len(held_out)} validation images",
        options={"method": chosen, "seed": seed, "grammar": grammar},
        scores=card_scores("validation", outcome),
        notes=(f"Classes: {', '.join(f'{k.value} {k.name}' for k in legend.classes)}.", *notes),
    )


def card_scores(split: str, outcome: evaluation.Outcome) -> dict[str, float]:
    """The figures of a model's card."""
    figures = {}
    for stage, scores in (("merits", outcome.merits), ("parse", outcome.parse)):
        figures[f"{split}_{stage}_pixel_accuracy"] = round(scores.pixel_accuracy, 4)
        figures[f"{split}_{stage}_class_accuracy"] = round(scores.mean_class_accuracy, 4)
    return figures


def _pair(dataset: Dataset, entry: LabelledFile, height: int) -> Pair:
    with naming(entry.images[0]):
        photo = parsing.read_photo(dataset.photo(entry), height)
    view = View.plain(photo.size).scaled(working_scale(photo.size, height))
    return view.warp(photo.pixels), view.warp(dataset.labels(entry), blend=False)


def _fitted(
    method: str, pairs: Sequence[Pair], legend: Legend, steps: int | None, seed: int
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
    return model_of(models.SERVICE, network, parent=generic, steps=steps, seed=seed)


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
