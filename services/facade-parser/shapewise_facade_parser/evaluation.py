"""Scoring merits and parses against true labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes, Doubles, Longs
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.learning.splits import choose_split
from shapewise_core.media.archives import Archive
from shapewise_core.media.labelled_files import LabelledFile
from shapewise_core.vision import plots
from shapewise_facade_parser import parsing
from shapewise_facade_parser.datasets import Dataset, for_each, layout_of
from shapewise_facade_parser.grammar.rules import bind
from shapewise_facade_parser.grammar.syntax import Grammar
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.measures import Survey, survey_of_labels
from shapewise_facade_parser.merits.maps import Labels
from shapewise_facade_parser.merits.models import Model

_ORNAMENTS = ("cornice", "sill", "deco", "molding", "pillar")
"""These are wall, to a model that has no class for them."""


@dataclass(frozen=True)
class Scores:
    """Over all labelled pixels of all images. Means are over the classes that occur."""

    confusion: Longs
    """(true class, given class). The last column is no facade."""
    floor_errors: Longs
    """Of each image: floors found, less those in its labels."""
    ratio_errors: Doubles

    @property
    def pixel_accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def recalls(self) -> dict[int, float]:
        totals = self.confusion.sum(axis=1)
        return {int(k): float(self.confusion[k, k] / totals[k]) for k in np.flatnonzero(totals)}

    @property
    def mean_class_accuracy(self) -> float:
        return float(np.mean(list(self.recalls.values())))

    @property
    def mean_iou(self) -> float:
        present, both = list(self.recalls), self.confusion.diagonal()
        either = self.confusion.sum(axis=1) + self.confusion.sum(axis=0)[:-1] - both
        return float(np.mean(both[present] / either[present]))

    @property
    def floor_accuracy(self) -> float:
        return float(np.mean(self.floor_errors == 0))

    @property
    def ratio_error(self) -> float:
        """The mean absolute error of the window-to-wall ratio."""
        return float(np.abs(self.ratio_errors).mean())

    def plot(self, names: Sequence[str], title: str) -> bytes:
        """The confusion matrix, as a PNG."""
        shares = self.confusion[:, :-1] / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1)
        return plots.confusion(shares, names, f"{title}: {self.mean_class_accuracy:.1%}")


class Outcome(NamedTuple):
    """The best class of each pixel, the parse, and the parse of the true labels."""

    merits: Scores
    parse: Scores
    ceiling: Scores


def evaluate(
    archive: Archive,
    model: Model,
    grammar: Grammar,
    *,
    split: str = "",
    classes: Sequence[str] = (),
    rectify: bool = True,
) -> tuple[Outcome, str, list[str]]:
    """Score a model on `split`: by default the first of test, val and all. Gives notes too."""
    layout = layout_of(archive)
    split = choose_split(split, layout.of)
    dataset = Dataset.checked(archive, layout.of(split), classes)
    legend, notes = dataset.classes.legend, list(layout.notes)
    numbers = _translation(dataset, model.legend)
    if lacking := [
        name for name, n in zip(legend.names, numbers, strict=False) if n == numbers[-1]
    ]:
        notes.append(f"Not scored, since the model has no such class: {', '.join(lacking)}.")
    return score(dataset, model, grammar, rectify=rectify), split, notes


def score(dataset: Dataset, model: Model, grammar: Grammar, *, rectify: bool = True) -> Outcome:
    """Parse each facade of a data set, and compare at the size of its labels."""
    legend, numbers = model.legend, _translation(dataset, model.legend)
    with naming("grammar"):
        bind(grammar, legend)

    def compare(entry: LabelledFile) -> list[tuple[Longs, int, float]]:
        truth = numbers[dataset.labels(entry)]
        with naming(entry.images[0]):
            photo = parsing.read_photo(dataset.photo(entry), model.height)
            found = parsing.parse(photo, model, grammar, rectify=rectify)
            ideal = parsing.parse(photo, Labels(truth, legend), grammar, rectify=rectify)
        expected = survey_of_labels(
            found.view.warp(truth, blend=False, outside=len(legend)), legend
        )
        likeliest = found.merits.argmax(axis=0).astype(np.uint8)

        def errors(
            facade: parsing.Facade, labels: Bytes, survey: Survey
        ) -> tuple[Longs, int, float]:
            given = facade.view.unwarp(labels, (truth.shape[1], len(truth)), outside=len(legend))
            ratio = survey.window_to_wall_ratio - expected.window_to_wall_ratio
            return confusion(truth, given, len(legend)), survey.floors - expected.floors, ratio

        return [
            errors(found, likeliest, survey_of_labels(likeliest, legend)),
            errors(found, found.labels, found.survey),
            errors(ideal, ideal.labels, ideal.survey),
        ]

    results = for_each(compare, dataset.entries, "parsing")
    columns = [zip(*stage, strict=True) for stage in zip(*results, strict=True)]
    outcome = Outcome(*(Scores(np.sum(c, axis=0), np.array(f), np.array(r)) for c, f, r in columns))
    if not outcome.parse.confusion.any():
        raise InvalidInputError("no pixel of the images to score is labelled")
    return outcome


def confusion(truth: Bytes, given: Bytes, classes: int) -> Longs:
    """(classes, classes + 1) counts. Pixels whose truth is `classes` are unlabelled."""
    pairs = truth.astype(np.int32).ravel() * (classes + 1) + given.ravel()
    return np.bincount(pairs, minlength=(classes + 1) ** 2).reshape(classes + 1, -1)[:-1]


def _translation(dataset: Dataset, legend: Legend) -> Bytes:
    """The model's number for each of the data set's: by name, or else by colour or by value."""
    own, by_colour, named = dataset.classes
    by_name = [legend.find(name) if named else None for name in own.names]
    for number in np.flatnonzero(own.having(*_ORNAMENTS)):
        if by_name[number] is None:
            by_name[number] = legend.find("wall")
    colours = {kind.colour: number for number, kind in enumerate(legend.classes)}
    values = {kind.value: number for number, kind in enumerate(legend.classes)}
    candidates = [by_name, [colours.get(kind.colour) for kind in own.classes]]
    if not by_colour and not named:
        candidates.append([values.get(kind.value) for kind in own.classes])
    found = next((numbers for numbers in candidates if None not in numbers), by_name)
    if len(set(found) - {None}) < 2:
        raise InvalidInputError(
            f"the labels' classes ({', '.join(own.names)}) are not the model's "
            f"({', '.join(legend.names)}); name them in the field classes"
        )
    return np.array([len(legend) if n is None else n for n in [*found, None]], np.uint8)
